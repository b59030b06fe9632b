//! Sound and music, mixed by kira.
//!
//! Games depend on [`rekindle_audio_types`], and need this crate only to link the module into a test
//! or a program of their own. [`Audio::offline`] lets a test hear the game.

mod clips;
mod decode;
mod device;
mod ears;
mod mixer;
mod output;
mod panning;
mod player;
mod valid;
mod voice;

use rekindle_api::prelude::*;
use rekindle_audio_types::{AudioListener, AudioSettings, AudioSource, PlaySound};

use clips::{Clips, Decoder};
use output::{Output, Recording};
use player::{Handover, Player};

/// The module `audio`, which plays on the system's default device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Audio;

impl Audio {
    /// The same module without a device: each frame renders its own length of sound into memory.
    ///
    /// ```
    /// use rekindle::prelude::*;
    /// use rekindle_audio::Audio;
    ///
    /// let (mut app, audio) = (App::new(), Audio::offline());
    /// app.add_module(audio.clone());
    /// app.update(0.25);
    /// assert_eq!(audio.take(), vec![[0.0, 0.0]; 12_000]);
    /// ```
    pub fn offline() -> OfflineAudio {
        OfflineAudio(Recording::default())
    }
}

impl Module for Audio {
    fn name(&self) -> &'static str {
        "audio"
    }

    fn build(&self, app: &mut App) {
        build(app, Output::device());
    }

    fn resume(&self, app: &mut App) {
        player::resume(app);
    }

    fn suspend(&self, app: &mut App) {
        player::suspend(app);
    }
}

export_module!(Audio);

/// What [`Audio::offline`] gives. Its clones share one recording.
#[derive(Clone)]
pub struct OfflineAudio(Recording);

impl std::fmt::Debug for OfflineAudio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OfflineAudio").finish_non_exhaustive()
    }
}

impl OfflineAudio {
    /// Frames a second.
    pub const SAMPLE_RATE: u32 = mixer::SAMPLE_RATE;

    /// The left and the right sample of each frame that was rendered since the last call.
    pub fn take(&self) -> Vec<[f32; 2]> {
        self.0.take()
    }
}

impl Module for OfflineAudio {
    fn name(&self) -> &'static str {
        Audio.name()
    }

    fn metadata(&self) -> Metadata {
        Metadata::new().version(env!("CARGO_PKG_VERSION"))
    }

    fn build(&self, app: &mut App) {
        build(app, Output::memory(self.0.clone()));
    }

    fn resume(&self, app: &mut App) {
        Audio.resume(app);
    }

    fn suspend(&self, app: &mut App) {
        Audio.suspend(app);
    }
}

fn build(app: &mut App, output: Output) {
    app.register_type::<AudioSource>().register_type::<AudioListener>();
    app.events.register::<PlaySound>();
    app.init_resource::<AudioSettings>().insert_resource(Handover::default());
    let decoder = Decoder::default();
    app.insert_resource(Transient(Player::new(output, Clips::new(decoder.clone()))));
    app.assets.add_loader(decode::ENDINGS, move |file| decoder.decode(file));
    app.add_system(Schedule::Last, player::play).named("audio.play");
}
