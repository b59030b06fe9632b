//! Which control of a gamepad each of the kernel's codes stands for.

use evdev::{AbsoluteAxisCode as Axis, KeyCode};
use rekindle::Key;

use super::Change;

/// The makers whose drivers name the four buttons by their places. Others send `BTN_X` for the left one, as it is
/// labelled on an Xbox controller, and that is the code of `BTN_NORTH`.
const SONY: u16 = 0x054c;
const NINTENDO: u16 = 0x057e;

/// What a device says.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Button(KeyCode, bool),
    Axis(Axis, i32),
}

pub struct Layout {
    names_by_place: bool,
    /// Each axis that the device has, with its least and its greatest value.
    ranges: Vec<(Axis, i32, i32)>,
}

impl Layout {
    pub fn new(vendor: u16, ranges: Vec<(Axis, i32, i32)>) -> Self {
        Self { names_by_place: [SONY, NINTENDO].contains(&vendor), ranges }
    }

    pub(super) fn translate(&self, reading: Reading, mut tell: impl FnMut(Change)) {
        let (axis, value) = match reading {
            Reading::Axis(axis, value) => (axis, value),
            Reading::Button(code, is_down) => {
                if let Some(key) = self.key_of(code) {
                    tell(Change::Button(key, is_down.into()));
                }
                return;
            }
        };
        let range = self.ranges.iter().find(|&&(it, least, most)| it == axis && least < most);
        let Some(&(_, least, most)) = range else { return };
        let share = ((value as f32 - least as f32) / (most as f32 - least as f32)).clamp(0.0, 1.0);
        // The kernel's Y is down.
        let signed = share * 2.0 - 1.0;
        match self.usual_axis(axis) {
            Axis::ABS_X => tell(Change::StickX(0, signed)),
            Axis::ABS_Y => tell(Change::StickY(0, -signed)),
            Axis::ABS_RX => tell(Change::StickX(1, signed)),
            Axis::ABS_RY => tell(Change::StickY(1, -signed)),
            Axis::ABS_Z => tell(Change::Button(Key::LeftTrigger, share)),
            Axis::ABS_RZ => tell(Change::Button(Key::RightTrigger, share)),
            Axis::ABS_HAT0X => {
                tell(Change::Button(Key::PadLeft, (-signed).max(0.0)));
                tell(Change::Button(Key::PadRight, signed.max(0.0)));
            }
            Axis::ABS_HAT0Y => {
                tell(Change::Button(Key::PadUp, (-signed).max(0.0)));
                tell(Change::Button(Key::PadDown, signed.max(0.0)));
            }
            _ => {}
        }
    }

    /// The code that most drivers have for an axis. A gamepad that only has the generic driver, as over Bluetooth, has
    /// its right stick on Z and RZ, and pedals for triggers.
    fn usual_axis(&self, axis: Axis) -> Axis {
        let is_generic = self.ranges.iter().all(|range| range.0 != Axis::ABS_RX);
        match axis {
            Axis::ABS_Z if is_generic => Axis::ABS_RX,
            Axis::ABS_RZ if is_generic => Axis::ABS_RY,
            Axis::ABS_BRAKE => Axis::ABS_Z,
            Axis::ABS_GAS => Axis::ABS_RZ,
            _ => axis,
        }
    }

    fn key_of(&self, code: KeyCode) -> Option<Key> {
        // A trigger with an axis may have a button too, which would make it jump to its end.
        let lacks = |axis| self.ranges.iter().all(|range| self.usual_axis(range.0) != axis);
        Some(match code {
            KeyCode::BTN_SOUTH => Key::PadSouth,
            KeyCode::BTN_EAST => Key::PadEast,
            KeyCode::BTN_NORTH if self.names_by_place => Key::PadNorth,
            KeyCode::BTN_WEST if self.names_by_place => Key::PadWest,
            KeyCode::BTN_NORTH => Key::PadWest,
            KeyCode::BTN_WEST => Key::PadNorth,
            KeyCode::BTN_DPAD_UP => Key::PadUp,
            KeyCode::BTN_DPAD_DOWN => Key::PadDown,
            KeyCode::BTN_DPAD_LEFT => Key::PadLeft,
            KeyCode::BTN_DPAD_RIGHT => Key::PadRight,
            KeyCode::BTN_SELECT => Key::PadSelect,
            KeyCode::BTN_START => Key::PadStart,
            KeyCode::BTN_MODE => Key::PadHome,
            KeyCode::BTN_TL => Key::LeftBumper,
            KeyCode::BTN_TR => Key::RightBumper,
            KeyCode::BTN_TL2 if lacks(Axis::ABS_Z) => Key::LeftTrigger,
            KeyCode::BTN_TR2 if lacks(Axis::ABS_RZ) => Key::RightTrigger,
            KeyCode::BTN_THUMBL => Key::LeftStickButton,
            KeyCode::BTN_THUMBR => Key::RightStickButton,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(vendor: u16, axes: &[Axis]) -> Layout {
        let ranges = axes.iter().map(|&axis| (axis, 0, 200)).chain([(Axis::ABS_HAT0Y, -1, 1)]);
        Layout::new(vendor, ranges.collect())
    }

    fn changes(layout: &Layout, reading: Reading) -> Vec<Change> {
        let mut all = Vec::new();
        layout.translate(reading, |change| all.push(change));
        all
    }

    #[test]
    fn each_family_of_gamepads_has_its_controls_in_the_same_places() {
        let usual = [Axis::ABS_Y, Axis::ABS_RX, Axis::ABS_Z, Axis::ABS_RZ];
        let (xbox, sony) = (layout(0x045e, &usual), layout(SONY, &usual));
        let wireless = layout(0x045e, &[Axis::ABS_Z, Axis::ABS_RZ, Axis::ABS_GAS, Axis::ABS_BRAKE]);
        let nintendo = layout(NINTENDO, &[Axis::ABS_RX]);
        let down = |code| Reading::Button(code, true);
        for (layout, reading, expected) in [
            (&xbox, down(KeyCode::BTN_NORTH), Change::Button(Key::PadWest, 1.0)),
            (&sony, down(KeyCode::BTN_WEST), Change::Button(Key::PadWest, 1.0)),
            (&nintendo, down(KeyCode::BTN_TL2), Change::Button(Key::LeftTrigger, 1.0)),
            (&xbox, Reading::Axis(Axis::ABS_Y, 0), Change::StickY(0, 1.0)),
            (&xbox, Reading::Axis(Axis::ABS_Z, 50), Change::Button(Key::LeftTrigger, 0.25)),
            (&wireless, Reading::Axis(Axis::ABS_Z, 50), Change::StickX(1, -0.5)),
            (&wireless, Reading::Axis(Axis::ABS_GAS, 999), Change::Button(Key::RightTrigger, 1.0)),
        ] {
            assert_eq!(changes(layout, reading), [expected], "{reading:?}");
        }
        assert_eq!(changes(&sony, down(KeyCode::BTN_TL2)), []);
        assert_eq!(changes(&nintendo, Reading::Axis(Axis::ABS_Z, 1)), []);
        let up = [Change::Button(Key::PadUp, 1.0), Change::Button(Key::PadDown, 0.0)];
        assert_eq!(changes(&sony, Reading::Axis(Axis::ABS_HAT0Y, -1)), up);
    }
}
