//! When frames run, and how long they count as.

use std::time::{Duration, Instant};

use super::RunnerOptions;

/// The most that one frame advances the game by, after a breakpoint or a sleep.
const MAX_DELTA: Duration = Duration::from_millis(250);
/// What a frame counts as where nothing else says.
const USUAL_DELTA: f32 = 1.0 / 60.0;

/// What one turn of a loop comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tick {
    /// A frame of so many seconds.
    Frame(f32),
    /// No frame is due for so long.
    Wait(Duration),
}

/// Spaces frames evenly, and counts them.
pub struct Pace {
    /// How many frames this run has had.
    pub frames: u64,
    frame_limit: Option<u64>,
    /// Absent for a game that runs flat out.
    period: Option<Duration>,
    constant_delta: Option<f32>,
    /// Absent at first, and after an interruption.
    rhythm: Option<Rhythm>,
    /// How many frames this process has had. A run may have begun in another.
    own_frames: u64,
}

#[derive(Clone, Copy)]
struct Rhythm {
    last_began: Instant,
    next_due: Instant,
}

impl Pace {
    pub(super) fn new(options: &RunnerOptions) -> Self {
        Self {
            frames: 0,
            frame_limit: options.frame_limit,
            period: Duration::from_secs(1).checked_div(options.fps),
            constant_delta: options.constant_delta,
            rhythm: None,
            own_frames: 0,
        }
    }

    /// Begins a frame if one is due.
    pub(super) fn tick(&mut self, now: Instant) -> Tick {
        let period = self.period.unwrap_or_default();
        let (passed, next_due) = match self.rhythm {
            None => (self.nominal_delta(), now + period),
            Some(Rhythm { next_due, .. }) if now < next_due => return Tick::Wait(next_due - now),
            Some(Rhythm { last_began, next_due }) => {
                let passed = (now - last_began).min(MAX_DELTA.max(period));
                // A late frame is made up for, but never by a burst.
                (passed.as_secs_f32(), (next_due + period).max(now))
            }
        };
        self.rhythm = Some(Rhythm { last_began: now, next_due });
        Tick::Frame(self.count_frame(passed))
    }

    /// Begins a frame out of turn, and gives its delta.
    pub(super) fn step(&mut self) -> f32 {
        self.interrupt();
        self.count_frame(self.nominal_delta())
    }

    /// Says that the time until the next frame is a pause, and none of the game's.
    pub fn interrupt(&mut self) {
        self.rhythm = None;
    }

    /// Has the frame that has just begun last this long, unless the game runs flat out.
    pub fn stretch_frame(&mut self, seconds: f32) {
        if let (Some(Rhythm { next_due, .. }), Some(period)) = (&mut self.rhythm, self.period) {
            let length = Duration::from_secs_f32(seconds.min(MAX_DELTA.max(period).as_secs_f32()));
            *next_due = (*next_due + length).checked_sub(period).unwrap_or(*next_due);
        }
    }

    pub(super) fn is_limited(&self) -> bool {
        self.frame_limit.is_some()
    }

    pub(super) fn is_over(&self) -> bool {
        self.frame_limit.is_some_and(|limit| self.frames >= limit)
    }

    /// Whether the frame that has just begun is to wait for the assets that are being loaded.
    ///
    /// Each does where the wall clock has no say in the game. So does the first of a limited run, which
    /// then gets to what a folder holds, such as scripts, however short it is.
    pub(super) fn waits_for_assets(&self) -> bool {
        let is_repeatable = self.period.is_none() && self.constant_delta.is_some();
        is_repeatable || (self.is_limited() && self.own_frames == 1)
    }

    fn nominal_delta(&self) -> f32 {
        self.period.map_or(USUAL_DELTA, |period| period.as_secs_f32())
    }

    fn count_frame(&mut self, passed: f32) -> f32 {
        self.frames += 1;
        self.own_frames += 1;
        self.constant_delta.unwrap_or(passed)
    }
}

#[cfg(test)]
mod tests {
    use super::Tick::{Frame, Wait};
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// Ten frames a second, of which the first has run.
    fn begun() -> (Pace, Instant) {
        let mut pace = Pace::new(&RunnerOptions { fps: 10, ..RunnerOptions::default() });
        let start = Instant::now();
        assert_eq!(pace.tick(start), Frame(0.1));
        (pace, start)
    }

    #[test]
    fn late_frames_do_not_slow_the_rate() {
        let (mut pace, start) = begun();
        assert_eq!(pace.tick(start + ms(125)), Frame(0.125));
        assert_eq!(pace.tick(start + ms(130)), Wait(ms(70)));
    }

    #[test]
    fn a_long_gap_is_neither_played_nor_caught_up() {
        let (mut pace, start) = begun();
        let later = start + ms(60_000);
        assert_eq!(pace.tick(later), Frame(0.25));
        assert_eq!(pace.tick(later), Frame(0.0));
        assert_eq!(pace.tick(later), Wait(ms(100)));
    }

    #[test]
    fn a_pause_takes_no_time_from_the_game() {
        let (mut pace, start) = begun();
        pace.interrupt();
        assert_eq!(pace.tick(start + ms(200)), Frame(0.1));
        assert_eq!(pace.step(), 0.1);
        assert_eq!(pace.tick(start + ms(900)), Frame(0.1));
        assert_eq!(pace.frames, 4);
    }
}
