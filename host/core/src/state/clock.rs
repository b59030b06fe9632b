//! Time, and the fixed timestep.

use rekindle_abi::{NO_PHASE, Time};

/// The most fixed steps in one frame. Time beyond them is dropped, so that a stall does not lead to
/// longer and longer frames.
const MAX_STEPS: u32 = 8;

/// Deltas are `f32`s, so one that is meant to be a whole number of steps may fall just short.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Clock {
    pub time: Time,
    pub accumulator: f64,
}

impl Clock {
    pub const START: Self = Self {
        time: Time {
            delta: 0.0,
            phase: NO_PHASE,
            fixed_delta: 1.0 / 60.0,
            overstep: 0.0,
            elapsed: 0.0,
            frame: 0,
            fixed_step: 0,
        },
        accumulator: 0.0,
    };

    /// The same, with the other's timestep.
    pub fn stepping_as(mut self, other: Self) -> Self {
        self.time.fixed_delta = other.time.fixed_delta;
        self
    }

    /// Begins a frame, and gives its number of fixed steps.
    #[inline]
    pub fn advance(&mut self, delta: f32) -> u32 {
        let step = f64::from(self.time.fixed_delta);
        let (mut left, mut steps) = (self.accumulator + f64::from(delta), 0);
        while left >= step * (1.0 - TOLERANCE) {
            if steps == MAX_STEPS {
                left %= step;
                break;
            }
            (left, steps) = (left - step, steps + 1);
        }
        self.accumulator = if left > 0.0 { left } else { 0.0 };
        self.time.delta = delta;
        self.time.overstep = self.accumulator as f32 / self.time.fixed_delta;
        self.time.elapsed += f64::from(delta);
        self.time.frame = self.time.frame.wrapping_add(1);
        steps
    }
}
