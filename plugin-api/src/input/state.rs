//! Input as the game keeps it. Compiled plugins share this memory, so it is `repr(C)` and plain.

use glam::Vec2;

use super::devices::SeenDevices;
use super::{Input, InputEvent, Key};
use crate::{Reflect, Schedule, Time};

/// A bit for each [`Key`].
pub(super) type Keys = [u8; 32];

pub(super) fn has(keys: &Keys, key: Key) -> bool {
    keys[key as usize / 8] & 1 << (key as u8 % 8) != 0
}

/// Sets a key's bit, and says whether that changed it.
pub(super) fn put(keys: &mut Keys, key: Key, on: bool) -> bool {
    let changes = has(keys, key) != on;
    keys[key as usize / 8] ^= u8::from(changes) << (key as u8 % 8);
    changes
}

/// The resource behind [`App::input`](crate::App::input). The system `core.input` keeps it, from
/// the [`InputEvent`]s alone.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::InputState")]
#[repr(C)]
pub struct InputState {
    /// The fixed step that sees `step`.
    step_number: u64,
    window_size: Vec2,
    cursor: Vec2,
    has_cursor: bool,
    held: Keys,
    frame: Changes,
    step: Changes,
}

/// What has happened since the last frame, or since the last fixed step.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::InputChanges")]
#[repr(C)]
pub(super) struct Changes {
    pub pressed: Keys,
    pub released: Keys,
    pub wheel: Vec2,
}

impl Default for InputState {
    fn default() -> Self {
        Self {
            step_number: 0,
            window_size: Vec2::new(1280.0, 720.0),
            cursor: Vec2::ZERO,
            has_cursor: false,
            held: Keys::default(),
            frame: Changes::default(),
            step: Changes::default(),
        }
    }
}

/// For the `rekindle` crate. Not part of the API.
impl InputState {
    /// Forgets what the last frame saw, and what a fixed step has seen.
    #[doc(hidden)]
    #[inline]
    pub fn begin_frame(&mut self, time: &Time) {
        self.frame = Changes::default();
        let next = time.fixed_step.wrapping_add(1);
        if std::mem::replace(&mut self.step_number, next) != next {
            self.step = Changes::default();
        }
    }

    #[doc(hidden)]
    pub fn apply(&mut self, event: InputEvent) {
        let both = [&mut self.frame, &mut self.step].into_iter();
        match event {
            InputEvent::Press(key) if put(&mut self.held, key, true) => {
                both.for_each(|changes| _ = put(&mut changes.pressed, key, true));
            }
            InputEvent::Release(key) if put(&mut self.held, key, false) => {
                both.for_each(|changes| _ = put(&mut changes.released, key, true));
            }
            InputEvent::Hold(key) => _ = put(&mut self.held, key, true),
            InputEvent::Wheel(lines) if lines.is_finite() => {
                both.for_each(|changes| changes.wheel += lines);
            }
            InputEvent::Cursor(place) => {
                let place = place.filter(|place| place.is_finite());
                (self.has_cursor, self.cursor) = (place.is_some(), place.unwrap_or_default());
            }
            InputEvent::Resize(size) if size.is_finite() && size.min_element() > 0.0 => {
                self.window_size = size;
            }
            _ => {}
        }
    }

    /// What is so now, without what has just happened.
    #[doc(hidden)]
    #[inline]
    pub fn at_rest(&self) -> Input {
        let cursor = self.has_cursor.then_some(self.cursor);
        let (changes, devices) = (Changes::default(), SeenDevices::default());
        Input { held: self.held, changes, cursor, window_size: self.window_size, devices }
    }

    /// Makes it as if a key had not been touched, and says whether it was down.
    pub(super) fn forget(&mut self, key: Key) -> bool {
        for changes in [&mut self.frame, &mut self.step] {
            put(&mut changes.pressed, key, false);
            put(&mut changes.released, key, false);
        }
        put(&mut self.held, key, false)
    }

    /// Makes it as if the wheel had not been turned in this frame.
    pub(super) fn forget_wheel(&mut self) {
        self.step.wheel -= std::mem::take(&mut self.frame.wheel);
    }

    #[inline]
    pub(super) fn seen_at(&self, time: &Time) -> Input {
        let changes = match time.phase().is_some_and(Schedule::is_fixed) {
            false => self.frame,
            true if time.fixed_step == self.step_number => self.step,
            true => Changes::default(),
        };
        Input { changes, ..self.at_rest() }
    }
}
