//! Whether anyone can see the window. Drawing one that is hidden wastes work, and can block the
//! game's loop for as long as it stays hidden.
//!
//! No system tells all of it. X11 and macOS send `Occluded`, Windows answers only whether the window
//! is minimised, and Wayland does neither: its compositor just stops asking for frames.

use std::time::{Duration, Instant};

use winit::event::WindowEvent;

/// How long a compositor that shows the window may take to ask for the next frame.
const PATIENCE: Duration = Duration::from_millis(100);
/// How long a surface is left alone after it has timed out, which itself blocks for a second.
const REST: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Visibility {
    pub is_minimised: bool,
    is_occluded: bool,
    /// When the oldest frame was presented that Wayland's compositor has not answered.
    unanswered_since: Option<Instant>,
    is_answer_overdue: bool,
    resting_until: Option<Instant>,
}

impl Visibility {
    pub fn is_visible(&self) -> bool {
        let is_resting = self.resting_until.is_some();
        !(self.is_minimised || self.is_occluded || self.is_answer_overdue || is_resting)
    }

    /// Takes in the events that have come until `now`, and removes the compositor's answer from
    /// them. That is a `RedrawRequested` which does not mean that the picture is out of date.
    pub fn update(&mut self, events: &mut Vec<WindowEvent>, now: Instant) {
        events.retain(|event| {
            match *event {
                WindowEvent::RedrawRequested if self.unanswered_since.take().is_some() => {
                    return false;
                }
                WindowEvent::Occluded(is_occluded) => {
                    (self.is_occluded, self.resting_until) = (is_occluded, None);
                }
                WindowEvent::RedrawRequested
                | WindowEvent::Focused(true)
                | WindowEvent::CursorEntered { .. } => self.resting_until = None,
                _ => {}
            }
            true
        });
        self.is_answer_overdue = self.unanswered_since.is_some_and(|since| now >= since + PATIENCE);
        self.resting_until.take_if(|until| now >= *until);
    }

    /// Notes that a frame was presented which the compositor will answer, once it has shown it.
    pub fn expect_answer(&mut self, now: Instant) {
        self.unanswered_since.get_or_insert(now);
    }

    /// For a surface that is lost, whose last frame may never have reached the compositor.
    pub fn expect_no_answer(&mut self) {
        (self.unanswered_since, self.is_answer_overdue) = (None, false);
    }

    /// Whether the compositor's answer has not come yet, and is not overdue.
    pub fn awaits_answer(&self) -> bool {
        self.unanswered_since.is_some() && !self.is_answer_overdue
    }

    /// Notes that the surface gave no picture in time, as some drivers do for a hidden window.
    pub fn surface_timed_out(&mut self, now: Instant) {
        self.resting_until = Some(now + REST);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_hidden_while_the_compositor_asks_for_no_frame() {
        let (mut visibility, start) = (Visibility::default(), Instant::now());
        for now in [start, start + PATIENCE / 2] {
            visibility.expect_answer(now);
            visibility.update(&mut Vec::new(), now);
            assert!(visibility.is_visible() && visibility.awaits_answer());
        }
        visibility.update(&mut Vec::new(), start + PATIENCE);
        assert!(!visibility.is_visible() && !visibility.awaits_answer());

        let mut events = vec![WindowEvent::RedrawRequested, WindowEvent::Focused(true)];
        visibility.update(&mut events, start + PATIENCE * 50);
        assert!(visibility.is_visible());
        assert_eq!(events, [WindowEvent::Focused(true)]);
    }

    #[test]
    fn a_surface_that_timed_out_rests_for_a_while_or_until_the_player_is_back() {
        let (mut visibility, start) = (Visibility::default(), Instant::now());
        for (mut events, later) in [(vec![], REST), (vec![WindowEvent::Focused(true)], REST / 2)] {
            visibility.surface_timed_out(start);
            visibility.update(&mut Vec::new(), start + REST / 2);
            assert!(!visibility.is_visible());
            visibility.update(&mut events, start + later);
            assert!(visibility.is_visible());
        }
    }
}
