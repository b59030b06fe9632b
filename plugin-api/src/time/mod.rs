//! The clock, and what counts its seconds.

mod ease;
mod scale;
mod timer;
mod tween;

pub use ease::Ease;
pub use scale::{TIME_SCALE, TimeScale, is_time_stopped};
pub use timer::Timer;
pub(crate) use tween::part_way;
pub use tween::{Tween, Tweenable};

use crate::Schedule;

/// Deltas are `f32`s, so those that are meant to add up to a length may fall short by this share.
const TOLERANCE: f64 = 1e-6;

/// Whether something of so many seconds is over.
pub(crate) fn has_lasted(elapsed: f64, seconds: f32) -> bool {
    elapsed >= f64::from(seconds) * (1.0 - TOLERANCE)
}

/// How much of so many seconds has passed, from 0 to 1.
pub(crate) fn share_of(elapsed: f64, seconds: f32) -> f32 {
    if has_lasted(elapsed, seconds) { 1.0 } else { (elapsed / f64::from(seconds)) as f32 }
}

/// The game's clock, as it stood when this system began. Changing it changes nothing else.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Time {
    /// Seconds in this frame, after the [`TimeScale`]. In the three fixed phases it is the fixed step.
    pub delta: f32,
    pub(crate) phase: u32,
    /// Seconds in a fixed step.
    pub fixed_delta: f32,
    /// The fraction of a step that is left over after this frame's fixed steps, from 0 to 1. Use
    /// it to interpolate between the last two steps.
    pub overstep: f32,
    /// Seconds of play, this frame included.
    pub elapsed: f64,
    /// The number of this frame, from 1. It is 0 before the first.
    pub frame: u64,
    /// The number of the running or the latest fixed step, from 1. It is 0 before the first.
    pub fixed_step: u64,
}

impl Time {
    /// The phase that is running, if any.
    pub fn phase(&self) -> Option<Schedule> {
        Schedule::ALL.get(self.phase as usize).copied()
    }
}
