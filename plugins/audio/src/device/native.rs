//! A stream through cpal: to WASAPI on Windows, and to Core Audio on macOS.
//!
//! On Windows, dropping a stream joins its thread and takes back its callbacks, so the plugin can be
//! unloaded. On macOS it stops the sound, and cpal's three threads that watch the device end soon
//! after. That is safe because macOS never unloads a Rust plugin.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cpal::ErrorKind;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::{Render, channels};

/// A stream that ends sooner than this is not replaced at once, since the next would end too.
const STEADY: Duration = Duration::from_secs(1);

pub struct Device {
    stream: Option<Stream>,
    render: Arc<Mutex<dyn Render>>,
}

struct Stream {
    _playing: cpal::Stream,
    opened: Instant,
    ending: Arc<OnceLock<Ending>>,
}

#[derive(Clone)]
enum Ending {
    Device(String),
    Panic,
}

impl Device {
    /// Opens the device on this thread. cpal keeps a COM object for good, which a thread of its own
    /// would take the ground from under by ending.
    pub fn open(render: impl Render) -> Result<Self, String> {
        let render: Arc<Mutex<dyn Render>> = Arc::new(Mutex::new(render));
        Ok(Self { stream: Some(Stream::open(Arc::clone(&render))?), render })
    }

    /// Why it has stopped, if it has. Where another device has become the default, as when
    /// headphones are plugged in, the sound goes on there instead.
    pub fn failure(&mut self) -> Option<String> {
        let ending = self.stream.as_ref()?.ending.get()?.clone();
        let was_steady = self.stream.take()?.opened.elapsed() >= STEADY;
        match ending {
            Ending::Panic => Some("the mixer panicked".into()),
            Ending::Device(reason) if !was_steady => Some(reason),
            Ending::Device(reason) => {
                self.stream = Stream::open(Arc::clone(&self.render)).ok();
                self.stream.is_none().then_some(reason)
            }
        }
    }
}

impl Stream {
    fn open(render: Arc<Mutex<dyn Render>>) -> Result<Self, String> {
        let device = cpal::default_host().default_output_device();
        let device = device.ok_or("the system has no output device")?;
        // The device's own rate and channels, since on macOS cpal would switch the hardware to any
        // others. Both systems convert from `f32` to whatever samples the hardware takes.
        let config = device.default_output_config().map_err(failed)?.config();
        let (channels, sample_rate) = (usize::from(config.channels), config.sample_rate);

        let ending = Arc::new(OnceLock::new());
        let (mixer_ending, device_ending) = (Arc::clone(&ending), Arc::clone(&ending));
        let fill = move |samples: &mut [f32], _: &_| {
            let mut render = render.lock().unwrap_or_else(PoisonError::into_inner);
            let mix = || channels::fill(samples, channels, |frames| render(frames, sample_rate));
            // A panic must not unwind into the system's code.
            if panic::catch_unwind(AssertUnwindSafe(mix)).is_err() {
                let _ = mixer_ending.set(Ending::Panic);
            }
        };
        let on_error = move |error: cpal::Error| match error.kind() {
            // The stream plays on after these.
            ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied | ErrorKind::Xrun => {}
            _ => _ = device_ending.set(Ending::Device(failed(error))),
        };
        let stream = device.build_output_stream(config, fill, on_error, None).map_err(failed)?;
        stream.play().map_err(failed)?;
        Ok(Self { _playing: stream, opened: Instant::now(), ending })
    }
}

fn failed(error: cpal::Error) -> String {
    format!("the output device failed: {error}")
}
