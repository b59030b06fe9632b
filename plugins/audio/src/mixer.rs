//! Kira's mixer, rendered by whoever holds its tap.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kira::backend::{Backend, Renderer};
use kira::sound::SoundData;
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings};

/// The rate of sound that goes to memory, or to a server that takes any.
pub const SAMPLE_RATE: u32 = 48_000;
/// How many sounds can play at once.
pub const MAX_VOICES: usize = 512;

pub struct Mixer {
    manager: AudioManager<Unplugged>,
    tap: Tap,
}

impl Mixer {
    pub fn new() -> Self {
        let Ok(mut manager) = AudioManager::<Unplugged>::new(AudioManagerSettings {
            main_track_builder: MainTrackBuilder::new().sound_capacity(MAX_VOICES),
            ..AudioManagerSettings::default()
        });
        let renderer = manager.backend_mut().0.take().expect("kira starts its backend");
        Self { manager, tap: Tap(Arc::new(Mutex::new(renderer))) }
    }

    /// Gives nothing if it is full.
    pub fn play<D: SoundData>(&mut self, data: D) -> Option<D::Handle> {
        self.manager.play(data).ok()
    }

    pub fn tap(&self) -> &Tap {
        &self.tap
    }
}

/// Where the mixed sound comes out.
#[derive(Clone)]
pub struct Tap(Arc<Mutex<Renderer>>);

impl Tap {
    /// Kira resamples each sound anyway, so it mixes straight at the rate that is asked for.
    pub fn render(&self, frames: &mut [[f32; 2]], sample_rate: u32) {
        let mut renderer = self.lock();
        renderer.on_change_sample_rate(sample_rate);
        renderer.on_start_processing();
        renderer.process(frames.as_flattened_mut(), 2);
    }

    /// Brings the handles' positions up to the end of what has been rendered.
    pub fn settle(&self) {
        self.lock().on_start_processing();
    }

    fn lock(&self) -> MutexGuard<'_, Renderer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A backend that only takes delivery of the renderer.
struct Unplugged(Option<Renderer>);

impl Backend for Unplugged {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use kira::sound::static_sound::StaticSoundData;

    use super::*;

    #[test]
    fn a_sound_has_its_pitch_and_its_length_at_any_rate() {
        let tone = |at| kira::Frame::from_mono((at as f32 / 22_050.0 * 440.0 * TAU).sin());
        for rate in [16_000, 44_100, 96_000] {
            let mut mixer = Mixer::new();
            let frames = (0..11_025).map(tone).collect();
            let settings = Default::default();
            mixer.play(StaticSoundData { sample_rate: 22_050, frames, settings, slice: None });
            let mut second = vec![[0.0; 2]; rate as usize];
            second.chunks_mut(441).for_each(|block| mixer.tap().render(block, rate));

            let waves = second.windows(2).filter(|it| it[0][0] < 0.5 && it[1][0] >= 0.5).count();
            let end = second.iter().rposition(|frame| frame[0].abs() > 0.1).unwrap();
            assert_eq!(
                (waves, (end as f32 * 1000.0 / rate as f32).round()),
                (220, 500.0),
                "{rate}"
            );
        }
    }
}
