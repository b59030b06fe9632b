//! When frames run, and how long they count as.

use std::time::{Duration, Instant};

/// The most that one frame advances the game by, after a breakpoint or a sleep.
const MAX_DELTA: Duration = Duration::from_millis(250);
/// The time between turns of a loop that runs no frames.
const IDLE: Duration = Duration::from_millis(100);
/// What a frame counts as where nothing else says.
const USUAL_DELTA: f32 = 1.0 / 60.0;

pub struct Clock {
    pub paused: bool,
    /// How many frames this run has had.
    pub frames: u64,
    period: Option<Duration>,
    constant_delta: Option<f32>,
    /// When the last frame began and when the next is due, unless a pause lies between them.
    pace: Option<(Instant, Instant)>,
}

impl Clock {
    pub fn new(fps: u32, constant_delta: Option<f32>) -> Self {
        let period = Duration::from_secs(1).checked_div(fps);
        Self { paused: false, frames: 0, period, constant_delta, pace: None }
    }

    /// The delta of a frame to run now, or else how long to wait.
    pub fn tick(&mut self, now: Instant, ready: bool, stepping: bool) -> Result<f32, Duration> {
        let nominal = self.period.map_or(USUAL_DELTA, |period| period.as_secs_f32());
        let period = self.period.unwrap_or_default();
        let measured = match self.pace {
            _ if !ready || self.paused || stepping => {
                self.pace = None;
                (ready && stepping).then_some(nominal).ok_or(IDLE)?
            }
            None => {
                self.pace = Some((now, now + period));
                nominal
            }
            Some((_, due)) if now < due => return Err(due - now),
            Some((last, due)) => {
                // A late frame is made up for, but never by a burst.
                self.pace = Some((now, (due + period).max(now)));
                (now - last).min(MAX_DELTA.max(period)).as_secs_f32()
            }
        };
        self.frames += 1;
        Ok(self.constant_delta.unwrap_or(measured))
    }

    /// Has the frame that has just begun last this long, unless the game runs flat out.
    pub fn pace_by(&mut self, delta: f32) {
        if let (Some((_, due)), Some(period)) = (&mut self.pace, self.period) {
            let delta = Duration::from_secs_f32(delta.min(MAX_DELTA.max(period).as_secs_f32()));
            *due = (*due + delta).checked_sub(period).unwrap_or(*due);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn late_frames_do_not_slow_the_rate() {
        let (mut clock, start) = (Clock::new(10, None), Instant::now());
        assert_eq!(clock.tick(start, true, false), Ok(0.1));
        assert_eq!(clock.tick(start + ms(125), true, false), Ok(0.125));
        assert_eq!(clock.tick(start + ms(130), true, false), Err(ms(70)));
    }

    #[test]
    fn a_long_gap_is_neither_played_nor_caught_up() {
        let (mut clock, start) = (Clock::new(10, None), Instant::now());
        clock.tick(start, true, false).unwrap();
        let later = start + ms(60_000);
        assert_eq!(clock.tick(later, true, false), Ok(0.25));
        assert_eq!(clock.tick(later, true, false), Ok(0.0));
        assert_eq!(clock.tick(later, true, false), Err(ms(100)));
    }

    #[test]
    fn a_pause_takes_no_time_from_the_game() {
        let (mut clock, start) = (Clock::new(10, None), Instant::now());
        clock.tick(start, true, false).unwrap();
        clock.paused = true;
        assert_eq!(clock.tick(start + ms(200), true, false), Err(IDLE));
        assert_eq!(clock.tick(start + ms(300), true, true), Ok(0.1));
        clock.paused = false;
        assert_eq!(clock.tick(start + ms(900), true, false), Ok(0.1));
        assert_eq!(clock.frames, 3);
    }
}
