//! The input that [`InputState`] has no room for: each gamepad, the mouse's motion, and the keys that are taken.
//!
//! Compiled plugins share this memory, so it is `repr(C)` and plain.

use glam::Vec2;

use super::state::{Changes, Keys, has, put};
use super::{Input, InputEvent, InputState, Key};
use crate::{Reflect, Schedule, Time};

/// How far a stick or a trigger goes before it is down, and how far back before it is up again. The gap keeps a
/// trembling hand from pressing it over and over.
const DOWN_AT: f32 = 0.5;
const UP_BELOW: f32 = 0.35;

/// How far each of [`Key::GAMEPAD`] is down, with room for more.
type Values = [f32; 32];

/// The resource behind [`App::gamepad`](crate::App::gamepad) and [`Input::motion`]. A game has it from the first
/// event that needs it.
///
/// Its changes are marked with the frame and the step that see them, so a frame without events need not touch it.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::DeviceState")]
#[repr(C)]
pub struct DeviceState {
    frame_number: u64,
    step_number: u64,
    frame: DeviceChanges,
    step: DeviceChanges,
    /// The keys that are down, and hidden from the game until they go up.
    taken: Keys,
    pads: [Pad; Input::MAX_GAMEPADS as usize],
}

/// What has happened since the last frame, or since the last fixed step.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::DeviceChanges")]
#[repr(C)]
struct DeviceChanges {
    motion: Vec2,
    /// For each gamepad, a bit for each of [`Key::GAMEPAD`].
    pressed: [u32; Input::MAX_GAMEPADS as usize],
    released: [u32; Input::MAX_GAMEPADS as usize],
}

#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Pad")]
#[repr(C)]
struct Pad {
    is_connected: bool,
    /// A bit for each of [`Key::GAMEPAD`].
    down: u32,
    values: Values,
}

/// The part of an [`Input`] that comes from a [`DeviceState`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SeenDevices {
    pub motion: Vec2,
    pub taken: Keys,
    pub values: Values,
}

/// For the `rekindle` crate. Not part of the API.
impl DeviceState {
    /// Whether an [`InputState`] alone would lose something of an event.
    #[doc(hidden)]
    pub fn is_needed_for(event: &InputEvent) -> bool {
        use InputEvent::{Motion, Pad, PadConnected, PadHold};

        matches!(event, Motion(_) | PadConnected(_) | Pad { .. } | PadHold { .. })
    }

    /// Whether a control of a gamepad goes down or up for neither of two values, or alike for both.
    #[doc(hidden)]
    pub fn are_alike(one: f32, other: f32) -> bool {
        let band = |value: f32| (value >= UP_BELOW, value >= DOWN_AT);
        band(one) == band(other)
    }

    /// Readies it for the events of a frame.
    #[doc(hidden)]
    pub fn begin_frame(&mut self, time: &Time) {
        (self.frame_number, self.frame) = (time.frame, DeviceChanges::default());
        let next = time.fixed_step.wrapping_add(1);
        if std::mem::replace(&mut self.step_number, next) != next {
            self.step = DeviceChanges::default();
        }
    }

    /// Applies an event to both halves of the input.
    #[doc(hidden)]
    pub fn apply(&mut self, keys: &mut InputState, event: InputEvent) {
        match event {
            InputEvent::Press(key) | InputEvent::Hold(key) if has(&self.taken, key) => {}
            InputEvent::Release(key) if put(&mut self.taken, key, false) => {}
            InputEvent::Motion(by) if by.is_finite() => {
                self.frame.motion += by;
                self.step.motion += by;
            }
            InputEvent::Pad { pad, key, value } => {
                self.move_control(keys, pad.into(), value, InputEvent::Press(key));
            }
            InputEvent::PadHold { pad, key, value } => {
                self.move_control(keys, pad.into(), value, InputEvent::Hold(key));
            }
            InputEvent::PadConnected(pad) if pad < Input::MAX_GAMEPADS => {
                self.pads[usize::from(pad)].is_connected = true;
            }
            InputEvent::PadDisconnected(pad) if pad < Input::MAX_GAMEPADS => {
                for &key in Key::GAMEPAD {
                    self.move_control(keys, pad.into(), 0.0, InputEvent::Hold(key));
                }
                self.pads[usize::from(pad)].is_connected = false;
            }
            _ => keys.apply(event),
        }
    }

    /// The events that make its gamepads stand as those of `real` do, without a press.
    #[doc(hidden)]
    pub fn events_to_match(&self, real: &Self) -> Vec<InputEvent> {
        let mut events = Vec::new();
        for (pad, (own, real)) in (0..).zip(self.pads.iter().zip(&real.pads)) {
            match (own.is_connected, real.is_connected) {
                (true, false) => events.push(InputEvent::PadDisconnected(pad)),
                (false, true) => events.push(InputEvent::PadConnected(pad)),
                _ => {}
            }
            for (place, &key) in Key::GAMEPAD.iter().enumerate() {
                if real.is_connected && own.values[place] != real.values[place] {
                    events.push(InputEvent::PadHold { pad, key, value: real.values[place] });
                }
            }
        }
        events
    }
}

impl DeviceState {
    /// Moves a control of one gamepad. `going_down` is the `Press` or the `Hold` that the key gets if this gamepad
    /// is the first to have it down.
    fn move_control(
        &mut self,
        keys: &mut InputState,
        pad: usize,
        value: f32,
        going_down: InputEvent,
    ) {
        let (InputEvent::Press(key) | InputEvent::Hold(key)) = going_down else { return };
        let Some(place) = key.place_on_pad() else { return };
        let Some(own) = self.pads.get_mut(pad).filter(|_| value.is_finite()) else { return };
        let (bit, is_press) = (1 << place, going_down == InputEvent::Press(key));
        let was_down = own.down & bit != 0;
        let is_down = value >= if is_press && !was_down { DOWN_AT } else { UP_BELOW };
        (own.is_connected, own.values[place]) = (true, value.clamp(0.0, 1.0));
        if is_down == was_down {
            return;
        }
        own.down ^= bit;
        if !has(&self.taken, key) {
            for changes in [&mut self.frame, &mut self.step] {
                if !is_down {
                    changes.released[pad] |= bit;
                } else if is_press {
                    changes.pressed[pad] |= bit;
                }
            }
        }
        if is_down {
            self.apply(keys, going_down);
        } else if self.pads.iter().all(|other| other.down & bit == 0) {
            self.apply(keys, InputEvent::Release(key));
        }
    }

    pub(super) fn take(&mut self, keys: &mut InputState, key: Key) {
        if keys.forget(key) {
            put(&mut self.taken, key, true);
        }
        let Some(place) = key.place_on_pad() else { return };
        for changes in [&mut self.frame, &mut self.step] {
            for bits in changes.pressed.iter_mut().chain(&mut changes.released) {
                *bits &= !(1 << place);
            }
        }
    }

    fn changes_at(&self, time: &Time) -> DeviceChanges {
        let (changes, is_due) = match time.phase() {
            Some(phase) if phase.is_fixed() => (&self.step, time.fixed_step == self.step_number),
            // This phase runs before the frame's events are summed up, so it sees those of the frame before.
            Some(Schedule::First) => (&self.frame, time.frame.wrapping_sub(1) == self.frame_number),
            _ => (&self.frame, time.frame == self.frame_number),
        };
        if is_due { *changes } else { DeviceChanges::default() }
    }

    /// All gamepads as one, and the mouse.
    pub(super) fn seen_at(&self, time: &Time) -> SeenDevices {
        let mut values = Values::default();
        for pad in self.pads.iter().filter(|pad| pad.is_connected) {
            for (most, own) in values.iter_mut().zip(pad.values) {
                *most = most.max(own);
            }
        }
        SeenDevices { motion: self.changes_at(time).motion, taken: self.taken, values }
    }

    /// One gamepad alone.
    pub(super) fn pad_seen_at(&self, pad: usize, time: &Time, window_size: Vec2) -> Option<Input> {
        let own = self.pads.get(pad).filter(|own| own.is_connected)?;
        let keys_of = |bits: u32| {
            let mut keys = Keys::default();
            for (place, &key) in Key::GAMEPAD.iter().enumerate() {
                put(&mut keys, key, bits & 1 << place != 0 && !has(&self.taken, key));
            }
            keys
        };
        let DeviceChanges { pressed, released, .. } = self.changes_at(time);
        let (pressed, released) = (keys_of(pressed[pad]), keys_of(released[pad]));
        Some(Input {
            held: keys_of(own.down),
            changes: Changes { pressed, released, wheel: Vec2::ZERO },
            cursor: None,
            window_size,
            devices: SeenDevices { motion: Vec2::ZERO, taken: self.taken, values: own.values },
        })
    }
}
