//! The keyboard, the mouse and the size of the window.

mod current;
mod key;
mod state;

use glam::Vec2;

pub use current::CurrentInput;
pub(crate) use current::InputCopy;
pub use key::Key;
pub use state::InputState;

use crate::{App, Reflect, Time};
use current::Sources;
use state::{Changes, Keys, has};

/// One thing that the player did. Read these where order or number matters, as in typing, and send
/// them to play the game from a test or a bot.
///
/// Places and sizes are in logical pixels, from the window's top left corner.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::InputEvent")]
#[non_exhaustive]
pub enum InputEvent {
    /// A key went down. One that stays down is not repeated.
    Press(Key),
    /// A key went up, or the window lost the focus.
    Release(Key),
    /// A key is still down: the keyboard repeats it, or it was pressed before the game was reset or
    /// restored. A text field treats this like a `Press` of Backspace or of an arrow.
    Hold(Key),
    /// A character was typed, by the player's own layout. It repeats while its key is down. A
    /// shortcut such as Ctrl+S types nothing.
    Text(char),
    /// The cursor moved, or left the window.
    Cursor(Option<Vec2>),
    /// The wheel turned by so many lines. Away from the player is positive `y`.
    Wheel(Vec2),
    /// The window has a new size.
    Resize(Vec2),
}

/// The player's input, from [`App::input`].
///
/// Each phase sees a press once. The fixed phases see it in the next step, whether that is in this
/// frame or a later one, and in no other.
///
/// ```
/// use rekindle::prelude::*;
///
/// let mut app = App::new();
/// app.add_modules(DefaultModules).insert_resource(0u32);
/// app.add_system(Schedule::FixedUpdate, |app| {
///     let jumps = app.input().pressed(Key::Space);
///     *app.get_resource_mut::<u32>().unwrap() += u32::from(jumps);
/// });
///
/// app.events.send(InputEvent::Press(Key::Space));
/// app.update(0.1);
/// assert_eq!((app.time.fixed_step, app.get_resource::<u32>()), (6, Some(&1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    held: Keys,
    changes: Changes,
    cursor: Option<Vec2>,
    window_size: Vec2,
}

impl Input {
    /// Whether a key is down. A tap counts for one frame or step, however short it was.
    #[inline]
    pub fn held(&self, key: Key) -> bool {
        has(&self.held, key) || self.pressed(key)
    }

    /// Whether a key has just gone down.
    #[inline]
    pub fn pressed(&self, key: Key) -> bool {
        has(&self.changes.pressed, key)
    }

    /// Whether a key has just gone up.
    #[inline]
    pub fn released(&self, key: Key) -> bool {
        has(&self.changes.released, key)
    }

    /// -1 while only the first key is held, 1 while only the second is, and else 0.
    #[inline]
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// Where the cursor is, in logical pixels from the top left corner, unless it is elsewhere.
    #[inline]
    pub fn cursor(&self) -> Option<Vec2> {
        self.cursor
    }

    /// How many lines the wheel has just turned. Away from the player is positive `y`.
    #[inline]
    pub fn wheel(&self) -> Vec2 {
        self.changes.wheel
    }

    /// The size of the window in logical pixels, which is never zero. Without a window it is the
    /// size that one would have.
    #[inline]
    pub fn window_size(&self) -> Vec2 {
        self.window_size
    }
}

/// Input.
impl App {
    /// The player's input, as the running phase sees it. It is a copy, and borrows nothing.
    /// Inside a query, use the field `app.input`.
    #[inline]
    #[track_caller]
    pub fn input(&self) -> Input {
        gather(&Sources::among(&self.resources), &self.time)
    }
}

/// The input at a moment, for both [`App::input()`] and the field of that name.
#[inline]
#[track_caller]
fn gather(resources: &Sources<'_>, time: &Time) -> Input {
    match resources.get::<InputState>() {
        Some(state) => state.seen_at(time),
        None => InputState::default().at_rest(),
    }
}
