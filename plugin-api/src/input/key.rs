//! Keys, mouse buttons and the controls of a gamepad.

use std::fmt;
use std::str::FromStr;

use crate::{Error, ErrorKind, Reflect};

macro_rules! keys {
    ($($key:ident)*) => {
        /// A key, a mouse button, or a control of a gamepad: a button, a trigger or one direction of a stick.
        ///
        /// A key is a place on the keyboard, named after what a US layout has there, so `W`, `A`,
        /// `S` and `D` lie together on any layout. For what was typed, read
        /// [`InputEvent::Text`](crate::InputEvent::Text).
        ///
        /// A gamepad's buttons are places too: `PadSouth` is the lowest of the four on the right,
        /// whatever is printed on it.
        #[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[reflect(name = "rekindle::Key")]
        #[repr(u8)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Key {
            $($key),*
        }

        impl Key {
            /// Every key, in order.
            pub const ALL: &[Self] = &[$(Self::$key),*];

            /// Its name, as in Rust.
            pub const fn name(self) -> &'static str {
                [$(stringify!($key)),*][self as usize]
            }
        }
    };
}

// Compiled plugins know keys by position, so new ones go at the end.
keys! {
    A B C D E F G H I J K L M N O P Q R S T U V W X Y Z Digit0 Digit1 Digit2 Digit3 Digit4 Digit5
    Digit6 Digit7 Digit8 Digit9 Left Right Up Down Space Enter Escape Tab Backspace Insert Delete
    Home End PageUp PageDown ShiftLeft ShiftRight ControlLeft ControlRight AltLeft AltRight
    SuperLeft SuperRight CapsLock Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon
    Quote Comma Period Slash IntlBackslash F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 PrintScreen
    ScrollLock Pause ContextMenu NumLock Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6
    Numpad7 Numpad8 Numpad9 NumpadAdd NumpadSubtract NumpadMultiply NumpadDivide NumpadDecimal
    NumpadEnter MouseLeft MouseRight MouseMiddle MouseBack MouseForward
    PadSouth PadEast PadWest PadNorth PadUp PadDown PadLeft PadRight PadSelect PadStart PadHome
    LeftBumper RightBumper LeftTrigger RightTrigger LeftStickButton RightStickButton
    LeftStickUp LeftStickDown LeftStickLeft LeftStickRight
    RightStickUp RightStickDown RightStickLeft RightStickRight
}

impl Key {
    /// Those of a gamepad, in order.
    pub const GAMEPAD: &[Self] = {
        let up_to_the_last = Self::ALL.split_at(Self::RightStickRight as usize + 1).0;
        up_to_the_last.split_at(Self::PadSouth as usize).1
    };

    /// Whether it is on a gamepad.
    pub const fn is_gamepad(self) -> bool {
        self.place_on_pad().is_some()
    }

    /// Its position in [`GAMEPAD`](Self::GAMEPAD).
    pub(super) const fn place_on_pad(self) -> Option<usize> {
        let place = (self as usize).wrapping_sub(Self::PadSouth as usize);
        if place < Self::GAMEPAD.len() { Some(place) } else { None }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads a name in any case, with or without `-` and `_`. A bare digit is that of the top row.
impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plain = text.trim().replace(['-', '_'], "");
        let is_meant = |key: &&Self| {
            key.name().eq_ignore_ascii_case(&plain)
                || key.name().strip_prefix("Digit") == Some(&plain)
        };
        let found = Self::ALL.iter().find(is_meant).copied();
        found.ok_or_else(|| Error::of(ErrorKind::NotFound, format!("there is no key `{text}`")))
    }
}
