//! Hides and grabs the cursor as the game asks, whenever the player does not need it for something else.

use rekindle::MouseCursor;
use winit::window::{CursorGrabMode, Window as Native};

#[derive(Default)]
pub struct Cursor {
    pub wanted: MouseCursor,
    pub has_focus: bool,
    /// Whether the host's tools need the cursor.
    pub is_kept_free: bool,
    applied: MouseCursor,
    has_warned: bool,
}

impl Cursor {
    fn is_the_games(&self) -> bool {
        self.has_focus && !self.is_kept_free
    }

    /// Whether the mouse's motion is meant for the game. `is_over_game` is about the cursor.
    pub fn passes_motion(&self, is_over_game: bool) -> bool {
        if self.wanted.grabbed { self.is_the_games() } else { self.has_focus && is_over_game }
    }

    pub fn apply(&mut self, native: &Native) {
        let grabbed = self.wanted.grabbed && self.is_the_games();
        let hidden = grabbed || self.wanted.hidden && self.is_the_games();
        if std::mem::replace(&mut self.applied.hidden, hidden) != hidden {
            native.set_cursor_visible(!hidden);
        }
        if grabbed == self.applied.grabbed {
            return;
        }
        let set = |mode| native.set_cursor_grab(mode);
        let outcome = match grabbed {
            // X11 cannot lock the cursor, and macOS cannot confine it.
            true => set(CursorGrabMode::Locked).or_else(|_| set(CursorGrabMode::Confined)),
            false => set(CursorGrabMode::None),
        };
        // Another program may hold the cursor for a moment, so the next call tries again.
        match outcome {
            Ok(()) => self.applied.grabbed = grabbed,
            Err(error) if !std::mem::replace(&mut self.has_warned, true) => {
                log::warn!("the cursor cannot be grabbed for now: {error}");
            }
            Err(_) => {}
        }
    }
}
