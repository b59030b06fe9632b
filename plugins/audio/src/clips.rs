//! From files to `Sound` assets, and from those to what the mixer plays.
//!
//! The mixer's thread cannot read the assets themselves, which the host replaces between frames, so
//! it has copies.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kira::Frame;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use rekindle_api::AssetServer;
use rekindle_api::prelude::*;
use rekindle_audio_types::Sound;

use crate::decode::{check, decode};

/// Copying a sound of more frames than this would hold up the game.
const LONG: usize = 1 << 19;
/// How many copies of long sounds wait for their first playing.
const MAX_SPARES: usize = 4;

/// The loader. It copies long sounds ahead, while it is still off the frame thread.
#[derive(Clone, Default)]
pub struct Decoder {
    /// Each copy, with the address of its asset's frames.
    spares: Arc<Mutex<VecDeque<(usize, StaticSoundData)>>>,
}

impl Decoder {
    pub fn decode(&self, file: &[u8]) -> Result<Sound, String> {
        let sound = decode(file)?;
        if sound.frames.len() > LONG {
            let spare = (sound.frames.as_ptr().addr(), copy(&sound));
            let mut spares = self.spares();
            spares.push_front(spare);
            spares.truncate(MAX_SPARES);
        }
        Ok(sound)
    }

    fn take_spare(&self, sound: &Sound) -> Option<StaticSoundData> {
        let mut spares = self.spares();
        let at = spares.iter().position(|(address, _)| *address == sound.frames.as_ptr().addr())?;
        // Another loader's sound may have come to that address since.
        spares.remove(at).map(|(_, data)| data).filter(|data| agree(data, sound, 1009))
    }

    fn spares(&self) -> MutexGuard<'_, VecDeque<(usize, StaticSoundData)>> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The copies of the sounds that have been played.
pub struct Clips {
    decoder: Decoder,
    all: HashMap<Handle<Sound>, Clip>,
}

#[derive(Default)]
struct Clip {
    version: u64,
    data: Option<StaticSoundData>,
}

impl Clips {
    pub fn new(decoder: Decoder) -> Self {
        Self { decoder, all: HashMap::new() }
    }

    /// The latest good version of a sound.
    pub fn get(&mut self, assets: &AssetServer, handle: Handle<Sound>) -> Option<&StaticSoundData> {
        let (sound, info) = (assets.get(handle)?, assets.info(handle)?);
        let clip = self.all.entry(handle).or_default();
        if std::mem::replace(&mut clip.version, info.version) != info.version {
            if let Err(reason) = check(sound) {
                error!("`{}` cannot be played: {reason}", info.path);
            } else if let Some(spare) = self.decoder.take_spare(sound) {
                clip.data = Some(spare);
            } else if !clip.data.as_ref().is_some_and(|data| agree(data, sound, 1)) {
                clip.data = Some(copy(sound));
            }
        }
        clip.data.as_ref()
    }
}

fn copy(sound: &Sound) -> StaticSoundData {
    StaticSoundData {
        sample_rate: sound.sample_rate,
        frames: sound.frames.iter().map(frame).collect(),
        settings: StaticSoundSettings::default(),
        slice: None,
    }
}

/// Whether `data` is a copy of `sound`, going by every so many frames.
fn agree(data: &StaticSoundData, sound: &Sound, stride: usize) -> bool {
    let ours = data.frames.iter().step_by(stride).copied();
    (data.sample_rate, data.frames.len()) == (sound.sample_rate, sound.frames.len())
        && ours.eq(sound.frames.iter().step_by(stride).map(frame))
}

/// One NaN would silence every other sound too.
fn frame(samples: &[f32; 2]) -> Frame {
    let [left, right] = samples.map(|sample| if sample.abs() <= 1e3 { sample } else { 0.0 });
    Frame::new(left, right)
}
