//! Counting seconds.

use super::{TOLERANCE, has_lasted, share_of};
use crate::Reflect;

/// Counts seconds, once or again and again. Keep it in a component or a resource, and tick it.
///
/// ```
/// # use rekindle_api::prelude::*;
/// let mut fuse = Timer::once(1.0);
/// assert!(!fuse.tick(0.75));
/// assert!(fuse.tick(0.75));
/// assert!(!fuse.tick(0.75) && fuse.is_finished());
/// ```
///
/// The default lasts no time, so it is finished.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Timer")]
#[repr(C)]
pub struct Timer {
    elapsed: f64,
    /// How long it runs. Changing this keeps the time that has passed.
    pub seconds: f32,
    /// Whether it starts again each time that it runs out.
    pub repeats: bool,
    /// Whether it does not repeat, and a tick has reported its end.
    has_fired: bool,
}

impl Timer {
    /// One that runs out after so many seconds.
    pub const fn once(seconds: f32) -> Self {
        Self { elapsed: 0.0, seconds, repeats: false, has_fired: false }
    }

    /// One that runs out every so many seconds, and carries over the time that is left.
    pub const fn repeating(seconds: f32) -> Self {
        Self { repeats: true, ..Self::once(seconds) }
    }

    /// Lets time pass, and says whether the timer has run out in it.
    pub fn tick(&mut self, delta: f32) -> bool {
        self.tick_count(delta) > 0
    }

    /// As [`tick`](Self::tick), and says how often. A repeating timer of no length runs out once
    /// in each tick.
    pub fn tick_count(&mut self, delta: f32) -> u32 {
        if self.has_fired && !self.repeats {
            return 0;
        }
        self.elapsed += f64::from(delta.max(0.0));
        if !has_lasted(self.elapsed, self.seconds) {
            return 0;
        }
        let seconds = f64::from(self.seconds.max(0.0));
        if !self.repeats || seconds == 0.0 {
            (self.elapsed, self.has_fired) = (seconds, !self.repeats);
            return 1;
        }
        let count = (self.elapsed / seconds + TOLERANCE).floor().max(1.0);
        self.elapsed = (self.elapsed - count * seconds).max(0.0);
        count as u32
    }

    /// Starts it from 0.
    pub fn restart(&mut self) {
        (self.elapsed, self.has_fired) = (0.0, false);
    }

    /// Whether it has run out for good. A repeating one never has.
    pub fn is_finished(&self) -> bool {
        !self.repeats && (self.has_fired || has_lasted(self.elapsed, self.seconds))
    }

    /// The share of its time that has passed, from 0 to 1.
    pub fn share(&self) -> f32 {
        if self.is_finished() { 1.0 } else { share_of(self.elapsed, self.seconds) }
    }

    /// The seconds until it runs out.
    pub fn remaining(&self) -> f32 {
        if self.is_finished() { 0.0 } else { (self.seconds - self.elapsed as f32).max(0.0) }
    }
}
