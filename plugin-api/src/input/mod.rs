//! The keyboard, the mouse, gamepads and the window.

mod action;
mod current;
mod devices;
mod key;
mod state;
mod window;

use glam::Vec2;

pub use action::{Action, Bindings, Control, DeclaredAction};
pub use current::CurrentInput;
pub(crate) use current::InputCopy;
pub use devices::DeviceState;
pub use key::Key;
pub use state::InputState;
pub use window::{GameWindow, MouseCursor};

use crate::{App, Reflect, Time};
use current::Sources;
use devices::SeenDevices;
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
    /// The mouse moved, as [`Input::motion`] tells it.
    Motion(Vec2),
    /// The gamepad of this number was plugged in.
    PadConnected(u8),
    /// It was unplugged, which lets go of all its controls.
    PadDisconnected(u8),
    /// A control of a gamepad moved. No `Press` or `Release` comes with this.
    Pad {
        /// The gamepad's number. It counts as plugged in from now on.
        pad: u8,
        /// One of [`Key::GAMEPAD`].
        key: Key,
        /// How far it is down, from 0 to 1.
        value: f32,
    },
    /// As `Pad`, but it had moved before the game was reset or restored, so nothing is pressed.
    #[expect(missing_docs, reason = "they are those of `Pad`")]
    PadHold { pad: u8, key: Key, value: f32 },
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
    devices: SeenDevices,
}

impl Input {
    /// How many gamepads a game can have. They are numbered from 0.
    pub const MAX_GAMEPADS: u8 = 8;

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

    /// How far a key is down: 0 or 1, or anything between for a trigger or a stick.
    #[inline]
    pub fn value(&self, key: Key) -> f32 {
        match key.place_on_pad().map(|place| self.devices.values[place]) {
            Some(value) if value > 0.0 && !self.is_taken(key) => value,
            _ => f32::from(self.held(key)),
        }
    }

    /// Whether a key is down, but has been [taken](App::take_key) from the game.
    #[inline]
    pub fn is_taken(&self, key: Key) -> bool {
        has(&self.devices.taken, key)
    }

    /// The [`value`](Self::value) of the second key less that of the first, so from -1 to 1.
    #[inline]
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        self.value(positive) - self.value(negative)
    }

    /// Where the cursor is, in logical pixels from the top left corner, unless it is elsewhere.
    #[inline]
    pub fn cursor(&self) -> Option<Vec2> {
        self.cursor
    }

    /// How far the mouse has just moved, with Y down. It goes on at the screen's edge and while the cursor is
    /// [grabbed](MouseCursor::grabbed). The unit is the device's, and about a pixel.
    #[inline]
    pub fn motion(&self) -> Vec2 {
        self.devices.motion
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
    /// The player's input, as the running phase sees it. It is a copy, and borrows nothing. All gamepads count as one.
    /// Inside a query, use the field `app.input`.
    #[inline]
    #[track_caller]
    pub fn input(&self) -> Input {
        gather(&Sources::among(&self.resources), &self.time)
    }

    /// The input of one gamepad alone, while it is plugged in. Each gets the lowest number that is free.
    #[track_caller]
    pub fn gamepad(&self, number: u8) -> Option<Input> {
        let devices = self.resources.get::<DeviceState>()?;
        devices.pad_seen_at(number.into(), &self.time, self.input().window_size)
    }

    /// Hides a key from all later systems until it goes up, as a menu does with what it has used. Call this in the
    /// `Input` phase. The [`InputEvent`]s stay as they are.
    #[track_caller]
    pub fn take_key(&mut self, key: Key) {
        if !self.resources.contains::<DeviceState>() {
            self.resources.init::<DeviceState>();
        }
        let both = self.resources.get_many::<(&mut DeviceState, &mut InputState)>();
        if let Some((devices, keys)) = both {
            devices.take(keys, key);
        }
    }

    /// As [`take_key`](Self::take_key), for what the wheel has turned in this frame.
    #[track_caller]
    pub fn take_wheel(&mut self) {
        if let Some(keys) = self.resources.get_mut::<InputState>() {
            keys.forget_wheel();
        }
    }
}

/// The input at a moment, for both [`App::input()`] and the field of that name.
#[inline]
#[track_caller]
fn gather(resources: &Sources<'_>, time: &Time) -> Input {
    let mut input = match resources.get::<InputState>() {
        Some(state) => state.seen_at(time),
        None => InputState::default().at_rest(),
    };
    if let Some(devices) = resources.get::<DeviceState>() {
        input.devices = devices.seen_at(time);
    }
    input
}
