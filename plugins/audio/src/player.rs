//! Has the mixer follow the game.
//!
//! Nothing flows the other way: the game's state is the same with any device or none.

use std::collections::{HashMap, HashSet};

use rekindle_api::prelude::*;
use rekindle_api::{AssetServer, Scene};
use rekindle_audio_types::{AudioSettings, AudioSource, PlaySound, Sound};

use crate::clips::Clips;
use crate::ears::Ears;
use crate::mixer::{MAX_VOICES, Mixer};
use crate::output::Output;
use crate::valid;
use crate::voice::{Tone, Voice};

/// How many one-shots play at once. The rest of the mixer is kept for sources.
const MAX_SHOTS: usize = 128;

/// Where the mixer stood when the last build left. It is empty but from `suspend` to `resume`.
#[derive(Reflect, Default)]
pub struct Handover {
    /// With what each component held, since the reload itself may edit it.
    sources: Vec<(Entity, Cue, f64)>,
    shots: Vec<(PlaySound, f64)>,
}

pub struct Player {
    output: Output,
    voices: Voices,
    /// What has been reported and is still wrong. [`Entity::NONE`] stands for the settings.
    reported: HashSet<Entity>,
}

struct Voices {
    clips: Clips,
    sources: HashMap<Entity, Source>,
    shots: Vec<(PlaySound, Voice)>,
    has_overflowed: bool,
}

struct Source {
    voice: Voice,
    /// As the last frame left the component. Any other is the game's edit.
    expected: Cue,
}

/// A sound and a position in it.
type Cue = (Handle<Sound>, f64);

impl Player {
    pub fn new(output: Output, clips: Clips) -> Self {
        let voices =
            Voices { clips, sources: HashMap::new(), shots: Vec::new(), has_overflowed: false };
        Self { output, voices, reported: HashSet::new() }
    }
}

pub fn play(app: &mut App) {
    let (is_seeking, delta) = (app.is_seeking(), app.real_delta());
    let settings = app.resources.get::<AudioSettings>().copied().unwrap_or_default();
    let Transient(player) = app.resources.get_mut::<Transient<Player>>().expect("`build` made it");
    let Player { output, voices, reported } = player;

    let settings = report_problems(&app.scene, settings, reported);
    if is_seeking {
        output.close();
    }
    match (!is_seeking).then(|| output.begin_frame()).flatten() {
        Some(mixer) => {
            let stage = Stage { assets: &app.assets, ears: Ears::find(&app.scene, settings) };
            let has_room = voices.follow_sources(&stage, mixer, &app.scene, delta)
                & voices.follow_shots(&stage, mixer, app.events.read());
            if !has_room && !std::mem::replace(&mut voices.has_overflowed, true) {
                warn!(
                    "some sounds are left out: {MAX_VOICES} play at once, {MAX_SHOTS} of them one-shots"
                );
            }
        }
        None => {
            voices.sources.clear();
            voices.shots.clear();
        }
    }
    output.end_frame(delta);

    for source in app.scene.query::<&mut AudioSource>().filter(|source| is_running(source)) {
        source.position = advanced(source, delta);
    }
}

fn is_running(source: &AudioSource) -> bool {
    !source.paused && valid::source(source).is_ok()
}

fn advanced(source: &AudioSource, delta: f32) -> f64 {
    source.position + f64::from(delta) * f64::from(source.pitch)
}

/// Tells of each once, and gives the settings to use.
fn report_problems(
    scene: &Scene,
    settings: AudioSettings,
    reported: &mut HashSet<Entity>,
) -> AudioSettings {
    let before = std::mem::take(reported);
    let mut is_news = |entity| reported.insert(entity) && !before.contains(&entity);
    for (entity, source) in scene.query_ref::<(Entity, &AudioSource)>() {
        if let Some(problem) = valid::source(source).err().filter(|_| is_news(entity)) {
            match scene.name(entity).filter(|name| !name.is_empty()) {
                Some(name) => error!("`{name}` ({entity}) is silent until it is mended: {problem}"),
                None => error!("entity {entity} is silent until it is mended: {problem}"),
            }
        }
    }
    let Err(problem) = valid::settings(&settings) else { return settings };
    if is_news(Entity::NONE) {
        error!("the default settings are used: {problem}");
    }
    AudioSettings::default()
}

struct Stage<'a> {
    assets: &'a AssetServer,
    ears: Ears,
}

/// Each of these says whether there was room for all.
impl Voices {
    fn follow_sources(
        &mut self,
        stage: &Stage<'_>,
        mixer: &mut Mixer,
        scene: &Scene,
        delta: f32,
    ) -> bool {
        self.sources.retain(|&entity, known| {
            scene.get::<AudioSource>(entity).is_some_and(|source| {
                let revived = source.looping && known.voice.position().is_none();
                is_running(source) && known.expected == (source.sound, source.position) && !revived
            })
        });
        let mut has_room = true;
        let all = scene.query_ref::<(Entity, &AudioSource)>();
        for (entity, source) in all.filter(|(_, source)| is_running(source)) {
            let known = self.sources.entry(entity).or_insert_with(|| Source {
                voice: Voice::Waiting(source.position),
                expected: (source.sound, source.position),
            });
            known.expected.1 = advanced(source, delta);
            let Some(clip) = self.clips.get(stage.assets, source.sound) else { continue };
            let place = source.spatial.then(|| scene.world_matrix(entity).w_axis.truncate());
            let tone = stage.ears.hear(source.volume, source.pitch, place);
            has_room &= known.voice.follow(mixer, clip, Tone { looping: source.looping, ..tone });
        }
        has_room
    }

    fn follow_shots(&mut self, stage: &Stage<'_>, mixer: &mut Mixer, new: &[PlaySound]) -> bool {
        let mut has_room = true;
        self.shots.retain(|(_, voice)| voice.position().is_some());
        for shot in new {
            match valid::shot(shot) {
                Ok(()) if self.shots.len() == MAX_SHOTS => has_room = false,
                Ok(()) => self.shots.push((*shot, Voice::Waiting(0.0))),
                Err(problem) => error!("a sound is not played: {problem}"),
            }
        }
        self.shots.retain_mut(|(shot, voice)| {
            let Some(clip) = self.clips.get(stage.assets, shot.sound) else {
                return stage.assets.state(shot.sound) == LoadState::Loading;
            };
            let tone = stage.ears.hear(shot.volume, shot.pitch, shot.place);
            has_room &= voice.follow(mixer, clip, tone);
            true
        });
        has_room
    }
}

/// Ends the device's thread, and notes what was playing.
pub fn suspend(app: &mut App) {
    let Some(Transient(player)) = app.resources.get_mut::<Transient<Player>>() else { return };
    player.output.close();
    let Voices { sources, shots, .. } = &mut player.voices;
    let heard = |(entity, it): (_, Source)| Some((entity, it.expected, it.voice.position()?));
    let handover = Handover {
        sources: sources.drain().filter_map(heard).collect(),
        shots: shots.drain(..).filter_map(|(shot, it)| Some((shot, it.position()?))).collect(),
    };
    if let Some(slot) = app.resources.get_mut::<Handover>() {
        *slot = handover;
    }
}

/// Goes on with what was playing. The next frame opens the device.
pub fn resume(app: &mut App) {
    let both = app.resources.get_many::<(&mut Handover, &mut Transient<Player>)>();
    let Some((handover, Transient(player))) = both else { return };
    let Handover { sources, shots } = std::mem::take(handover);
    player.voices.shots.extend(shots.into_iter().map(|(shot, at)| (shot, Voice::Waiting(at))));
    for (entity, expected, heard) in sources {
        player.voices.sources.insert(entity, Source { voice: Voice::Waiting(heard), expected });
    }
}
