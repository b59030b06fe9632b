//! Where the mixer's sound goes: to a device, or into memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rekindle_api::prelude::*;

use crate::device::Device;
use crate::mixer::{Mixer, SAMPLE_RATE};

/// The time between looks for a device, while there is none.
const RETRY: Duration = Duration::from_secs(2);
/// How long a device plays on without a frame. That outlasts a reload or a slow frame, but a game
/// that is paused falls silent.
const COAST: Duration = Duration::from_secs(1);

pub type Recording = Rc<RefCell<Vec<[f32; 2]>>>;

pub struct Output {
    sink: Sink,
    mixer: Option<Mixer>,
}

enum Sink {
    Device {
        device: Option<Device>,
        tried: Option<Instant>,
        last_frame: LastFrame,
    },
    /// With the part of a sample that the frames so far have left over.
    Memory(Recording, f64),
}

#[derive(Clone)]
struct LastFrame(Arc<Mutex<Instant>>);

impl LastFrame {
    fn time(&self) -> MutexGuard<'_, Instant> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output {
    pub fn device() -> Self {
        let last_frame = LastFrame(Arc::new(Mutex::new(Instant::now())));
        Self { sink: Sink::Device { device: None, tried: None, last_frame }, mixer: None }
    }

    pub fn memory(recording: Recording) -> Self {
        Self { sink: Sink::Memory(recording, 0.0), mixer: None }
    }

    /// The mixer for this frame, unless there is no device. It is another one only after a frame
    /// without, or after [`close`](Self::close).
    pub fn begin_frame(&mut self) -> Option<&mut Mixer> {
        let Sink::Device { device, tried, last_frame } = &mut self.sink else {
            return Some(self.mixer.get_or_insert_with(Mixer::new));
        };
        let gap = std::mem::replace(&mut *last_frame.time(), Instant::now()).elapsed();
        if let Some(reason) = device.as_mut().and_then(Device::failure) {
            report(&reason);
            (*device, self.mixer) = (None, None);
        } else if device.is_some() && gap > COAST {
            // The device ran ahead of the game, so all starts again from where the game is.
            self.close();
        } else if device.is_none() && tried.is_none_or(|time| time.elapsed() >= RETRY) {
            *tried = Some(Instant::now());
            let mixer = Mixer::new();
            let (tap, latest) = (mixer.tap().clone(), last_frame.clone());
            let render = move |frames: &mut [[f32; 2]], sample_rate| {
                let is_running = latest.time().elapsed() <= COAST;
                if is_running { tap.render(frames, sample_rate) } else { frames.fill([0.0; 2]) }
            };
            match Device::open(render) {
                Ok(opened) => (*device, self.mixer) = (Some(opened), Some(mixer)),
                Err(reason) => report(&reason),
            }
            // Or a device that is slow to open would seem to have run ahead, and be opened again.
            *last_frame.time() = Instant::now();
        }
        self.mixer.as_mut()
    }

    /// A device takes its sound by its own clock. Memory gets it by the game's.
    pub fn end_frame(&mut self, seconds: f32) {
        let Sink::Memory(recording, left_over) = &mut self.sink else { return };
        let due = *left_over + f64::from(seconds) * f64::from(SAMPLE_RATE);
        *left_over = due - due.round();
        let mut recording = recording.borrow_mut();
        let start = recording.len();
        recording.resize(start + due.round() as usize, [0.0; 2]);
        if let Some(mixer) = &self.mixer {
            mixer.tap().render(&mut recording[start..], SAMPLE_RATE);
        }
    }

    /// Ends the device's thread. The voices' positions are then final.
    pub fn close(&mut self) {
        if let Sink::Device { device, tried, .. } = &mut self.sink
            && let Some(mut device) = device.take()
        {
            match device.failure() {
                Some(reason) => report(&reason),
                None => *tried = None,
            }
        }
        if let Some(mixer) = self.mixer.take() {
            mixer.tap().settle();
        }
    }
}

fn report(reason: &str) {
    // A restore may run `build` again, but it leaves a static alone.
    static SAID: AtomicBool = AtomicBool::new(false);
    if !SAID.swap(true, Ordering::Relaxed) {
        warn!("there is no sound device, so the game is silent: {reason}");
    }
}
