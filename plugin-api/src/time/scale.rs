//! Slowing the game's time, hurrying it, and stopping it.

use crate::link::{answer, call};
use crate::{App, Reflect};

/// The identity of [`TimeScale`].
pub const TIME_SCALE: &str = "rekindle::TimeScale";

/// How fast the game's time runs. Without this resource it runs as real time does.
///
/// The host multiplies each frame's length by the factor, so that all of [`Time`](crate::Time) and
/// the number of fixed steps follow it.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::TimeScale")]
#[repr(C)]
pub struct TimeScale {
    /// Seconds of play in each real second, from the next frame on. At 0 no fixed step runs.
    #[reflect(range = 0.0..=4.0)]
    pub factor: f32,
    /// Real seconds in this frame. The host sets it.
    pub real_delta: f32,
}

impl Default for TimeScale {
    fn default() -> Self {
        Self { factor: 1.0, real_delta: 0.0 }
    }
}

/// The time scale.
impl App {
    /// Sets the [`TimeScale`]'s factor: 0.5 for slow motion, 0 for a pause, and 1 for real time.
    ///
    /// # Panics
    /// If it is negative or not finite.
    #[track_caller]
    pub fn set_time_scale(&mut self, factor: f32) {
        assert!(
            (0.0..=f32::MAX).contains(&factor),
            "the time scale must be a finite number, and not negative; it is {factor}"
        );
        // What `build` declares must not depend on the frame in which it runs.
        let real_delta = if self.link().building.get() { 0.0 } else { self.real_delta() };
        self.resources.insert(TimeScale { factor, real_delta });
    }

    /// Seconds in this frame whatever the time scale, for what moves during a pause. It is not for
    /// the fixed phases.
    #[track_caller]
    pub fn real_delta(&self) -> f32 {
        self.resources.get::<TimeScale>().map_or(self.time.delta, |scale| scale.real_delta)
    }
}

/// Whether the time scale has stopped the game. Asking does not make its type known to a game that
/// has no use for it.
pub fn is_time_stopped(app: &App) -> bool {
    let link = app.link();
    app.time.delta == 0.0
        && answer(call!(link.types.knows(TIME_SCALE))) == Ok(true)
        && app.resources.get::<TimeScale>().is_some_and(|scale| scale.factor == 0.0)
}
