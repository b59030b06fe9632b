//! What a game needs to use the `audio` plugin, without compiling its mixer.
//!
//! ```
//! use rekindle_api::prelude::*;
//! use rekindle_audio_types::{AudioSource, PlaySound};
//!
//! fn build(app: &mut App) {
//!     app.scene.spawn("music", AudioSource::looping(app.assets.load("theme.ogg")));
//!
//!     let tick = app.assets.load("tick.wav");
//!     app.add_system(Schedule::Update, move |app| {
//!         if app.time.frame.is_multiple_of(60) {
//!             app.events.send(PlaySound::new(tick).with_volume(0.5));
//!         }
//!     });
//! }
//! ```

use rekindle_api::prelude::*;

/// An asset: decoded sound. The plugin loads it from `.wav`, `.ogg`, `.mp3` and `.flac` files, and a
/// loader of your own can make it from others.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Sound {
    /// Frames a second.
    pub sample_rate: u32,
    /// The left and the right sample of each frame, from -1 to 1.
    pub frames: Vec<[f32; 2]>,
}

impl Sound {
    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        self.frames.len() as f64 / f64::from(self.sample_rate.max(1))
    }
}

/// Send this to play a sound once, from its start to its end.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlaySound {
    /// What to play. If it is still loading, it plays when it arrives.
    pub sound: Handle<Sound>,
    /// Multiplies its amplitude, from 0 to 100.
    pub volume: f32,
    /// Multiplies its speed and its pitch, from 0.01 to 100. 2 is an octave up.
    pub pitch: f32,
    /// Its place in the world, if it is to be panned and to fade with distance.
    pub place: Option<Vec3>,
}

impl PlaySound {
    /// The sound as it was recorded.
    pub const fn new(sound: Handle<Sound>) -> Self {
        Self { sound, volume: 1.0, pitch: 1.0, place: None }
    }

    /// The same, at another volume.
    #[must_use]
    pub const fn with_volume(self, volume: f32) -> Self {
        Self { volume, ..self }
    }

    /// The same, at another pitch.
    #[must_use]
    pub const fn with_pitch(self, pitch: f32) -> Self {
        Self { pitch, ..self }
    }

    /// The same, from a place in the world.
    #[must_use]
    pub const fn at(self, place: Vec3) -> Self {
        Self { place: Some(place), ..self }
    }
}

impl Default for PlaySound {
    fn default() -> Self {
        Self::new(Handle::NONE)
    }
}

/// A component that plays a sound for as long as it is there. Edits take effect as it plays.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct AudioSource {
    /// What to play.
    pub sound: Handle<Sound>,
    /// The seconds of the sound that have been played, counting on through loops and past the end.
    /// Set it to seek.
    ///
    /// It follows the frames' lengths before the time scale, so it is the same with any device or none.
    pub position: f64,
    /// Multiplies its amplitude, from 0 to 100.
    pub volume: f32,
    /// Multiplies its speed and its pitch, from 0 to 100. 2 is an octave up.
    pub pitch: f32,
    /// Whether it starts again at its end.
    pub looping: bool,
    /// Whether it holds its position, in silence.
    pub paused: bool,
    /// Whether it is panned and fades by the entity's place in the world.
    pub spatial: bool,
}

impl AudioSource {
    /// Plays a sound once.
    pub const fn new(sound: Handle<Sound>) -> Self {
        let (looping, paused, spatial) = (false, false, false);
        Self { sound, position: 0.0, volume: 1.0, pitch: 1.0, looping, paused, spatial }
    }

    /// Plays a sound over and over.
    pub const fn looping(sound: Handle<Sound>) -> Self {
        Self { looping: true, ..Self::new(sound) }
    }

    /// Whether it has played `sound` to the end.
    pub fn is_finished(&self, sound: &Sound) -> bool {
        !self.looping && self.position >= sound.duration()
    }
}

impl Default for AudioSource {
    fn default() -> Self {
        Self::new(Handle::NONE)
    }
}

/// A component for the entity that hears placed sounds, with +X to its right. Without one, the
/// first [`Camera`] hears them, or else the world's origin.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AudioListener;

/// The resource that configures all sound. Insert your own in `build`, or set it in
/// `rekindle.toml`.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct AudioSettings {
    /// Multiplies every sound's volume, from 0 to 100.
    pub volume: f32,
    /// How far a placed sound carries at its full volume: 10 by default. At twice that distance it
    /// has half its amplitude.
    pub range: f32,
}

impl Default for AudioSettings {
    fn default() -> Self {
        Self { volume: 1.0, range: 10.0 }
    }
}
