//! The system's default device, which asks for no more sound once the `Device` is dropped.

#[cfg(any(test, not(target_os = "linux")))]
mod channels;
#[cfg(not(target_os = "linux"))]
mod native;
#[cfg(target_os = "linux")]
mod pulse;
#[cfg(target_os = "linux")]
mod socket;

#[cfg(not(target_os = "linux"))]
pub use native::Device;
#[cfg(target_os = "linux")]
pub use pulse::Device;

/// Fills stereo frames, of which the device plays so many a second.
pub trait Render: FnMut(&mut [[f32; 2]], u32) + Send + 'static {}

impl<F: FnMut(&mut [[f32; 2]], u32) + Send + 'static> Render for F {}
