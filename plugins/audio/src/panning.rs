//! Moves a sound between the ears. Kira's own panning makes the near channel louder than the sound
//! is, which clips, and drops what the far channel holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use kira::Frame;
use kira::info::Info;
use kira::sound::{Sound, SoundData};

/// The seconds in which a sound can go from one ear to the other.
const GLIDE: f32 = 0.01;

/// From -1 on the left to 1 on the right. The game sets it, and the mixer's thread reads it.
#[derive(Clone)]
pub struct Pan(Arc<AtomicU32>);

impl Pan {
    pub fn new(pan: f32) -> Self {
        Self(Arc::new(AtomicU32::new(pan.to_bits())))
    }

    pub fn set(&self, pan: f32) {
        self.0.store(pan.to_bits(), Ordering::Relaxed);
    }

    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Ordering::Relaxed)).clamp(-1.0, 1.0)
    }
}

/// A sound that is to be played where its [`Pan`] says.
pub struct Panned<D>(pub D, pub Pan);

impl<D: SoundData> SoundData for Panned<D> {
    type Error = D::Error;
    type Handle = D::Handle;

    fn into_sound(self) -> Result<(Box<dyn Sound>, D::Handle), D::Error> {
        let Self(data, target) = self;
        let (sound, handle) = data.into_sound()?;
        Ok((Box::new(Gliding { sound, pan: target.get(), target }), handle))
    }
}

struct Gliding {
    sound: Box<dyn Sound>,
    pan: f32,
    target: Pan,
}

impl Sound for Gliding {
    fn on_start_processing(&mut self) {
        self.sound.on_start_processing();
    }

    fn process(&mut self, out: &mut [Frame], dt: f64, info: &Info) {
        self.sound.process(out, dt, info);
        let (target, stride) = (self.target.get(), 2.0 * dt as f32 / GLIDE);
        if self.pan == 0.0 && target == 0.0 {
            return;
        }
        for frame in out {
            self.pan = target.clamp(self.pan - stride, self.pan + stride);
            *frame = pan(*frame, self.pan);
        }
    }

    fn finished(&self) -> bool {
        self.sound.finished()
    }
}

/// The far channel fades, and joins the near one in an average, so no peak grows.
fn pan(Frame { left, right }: Frame, pan: f32) -> Frame {
    let amount = pan.abs();
    let near = |near: f32, far: f32| (near + far * amount) / (1.0 + amount);
    let far = |far: f32| far * (1.0 - amount).sqrt();
    if pan < 0.0 {
        Frame::new(near(left, right), far(right))
    } else {
        Frame::new(far(left), near(right, left))
    }
}
