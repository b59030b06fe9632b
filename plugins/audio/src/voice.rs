//! One sound in the mixer.

use std::sync::Arc;

use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle, StaticSoundSettings};
use kira::sound::{PlaybackState, Region};
use kira::{Decibels, Frame, PlaybackRate, Tween};

use crate::mixer::Mixer;
use crate::panning::{Pan, Panned};

/// How a sound is to be played now.
#[derive(Clone, Copy, PartialEq)]
pub struct Tone {
    pub gain: f32,
    pub pitch: f32,
    /// From -1 on the left to 1 on the right.
    pub pan: f32,
    pub looping: bool,
}

impl Tone {
    fn volume(self) -> Decibels {
        Decibels((20.0 * self.gain.log10()).max(Decibels::SILENCE.0))
    }

    fn rate(self) -> PlaybackRate {
        // Kira plays backwards at -0.
        PlaybackRate(self.pitch.abs().into())
    }

    fn loop_region(self) -> Option<Region> {
        self.looping.then(|| Region::from(..))
    }
}

pub enum Voice {
    /// It will start from this second, once its sound has loaded.
    Waiting(f64),
    Playing(Playing),
    Ended,
}

/// It fades out when it is dropped.
pub struct Playing {
    handle: StaticSoundHandle,
    frames: Arc<[Frame]>,
    pan: Pan,
    tone: Tone,
}

impl Voice {
    /// The second of its sound that the mixer has reached.
    pub fn position(&self) -> Option<f64> {
        match self {
            Self::Waiting(position) => Some(*position),
            Self::Playing(playing) if playing.handle.state() != PlaybackState::Stopped => {
                Some(playing.handle.position())
            }
            Self::Playing(_) | Self::Ended => None,
        }
    }

    /// Plays `clip` in this tone. If the clip is another than before, it takes over at the same
    /// position. This returns false if the mixer has no room.
    #[must_use]
    pub fn follow(&mut self, mixer: &mut Mixer, clip: &StaticSoundData, tone: Tone) -> bool {
        let Some(position) = self.position() else {
            *self = Self::Ended;
            return true;
        };
        if let Self::Playing(playing) = self
            && Arc::ptr_eq(&playing.frames, &clip.frames)
        {
            playing.retune(tone);
            return true;
        }
        *self = Self::Ended;
        let length = clip.frames.len() as f64 / f64::from(clip.sample_rate);
        if position >= length && !tone.looping {
            return true;
        }
        let start = position % length;
        let settings = StaticSoundSettings::new()
            .start_position(start)
            // Entering in mid-wave would click.
            .fade_in_tween((start > 0.0).then(Tween::default))
            .volume(tone.volume())
            .playback_rate(tone.rate())
            .loop_region(tone.loop_region());
        let pan = Pan::new(tone.pan);
        let sound = Panned(clip.with_settings(settings), pan.clone());
        let Some(handle) = mixer.play(sound) else { return false };
        *self = Self::Playing(Playing { handle, frames: Arc::clone(&clip.frames), pan, tone });
        true
    }
}

impl Playing {
    fn retune(&mut self, tone: Tone) {
        if std::mem::replace(&mut self.tone, tone) != tone {
            self.handle.set_volume(tone.volume(), Tween::default());
            self.handle.set_playback_rate(tone.rate(), Tween::default());
            self.pan.set(tone.pan);
            self.handle.set_loop_region(tone.loop_region());
        }
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.handle.stop(Tween::default());
    }
}
