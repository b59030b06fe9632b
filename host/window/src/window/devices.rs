//! From a window's events to the game's input.

use std::collections::BTreeSet;

use rekindle::glam::{DVec2, Vec2, vec2};
use rekindle::{InputEvent, InputQueue, Key};
use winit::dpi::PhysicalSize;
use winit::event::{MouseScrollDelta, WindowEvent};
use winit::keyboard::ModifiersState;

use super::keys;

/// How far a touchpad scrolls for one line of a wheel, in logical pixels.
const LINE: f64 = 40.0;

/// The keyboard and the mouse.
#[derive(Default)]
pub struct Devices {
    /// What the game was told is down. Keys that `ctl` holds are not the window's to release.
    held: BTreeSet<Key>,
    modifiers: ModifiersState,
    /// Whether the game was last told that the cursor is somewhere.
    pub has_cursor: bool,
}

impl Devices {
    /// Passes an event on. Of one that is `taken` by an overlay, only a release counts.
    pub fn pass(
        &mut self,
        event: &WindowEvent,
        taken: bool,
        size: PhysicalSize<u32>,
        scale: f64,
        input: &mut InputQueue,
    ) {
        let logical = |x, y| DVec2::new(x, y) / scale;
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } => {
                let (key, down) = (keys::of_keyboard(event.physical_key), event.state.is_pressed());
                // With the focus come presses of whatever is down, such as the Tab of Alt-Tab.
                let ignored = taken || is_synthetic;
                match event.repeat {
                    true if ignored => {}
                    true => self.repeat(key, input),
                    false => self.key(key, down, ignored, input),
                }
                if let Some(text) = event.text.as_deref().filter(|_| down && !ignored) {
                    self.type_text(text, input);
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { state, button, .. } => {
                self.key(keys::of_mouse(button), state.is_pressed(), taken, input);
            }
            WindowEvent::CursorMoved { position, .. } => {
                // While a button is down, the system also tells of moves outside the window.
                let is_inside = (0.0..size.width.into()).contains(&position.x)
                    && (0.0..size.height.into()).contains(&position.y);
                let place = logical(position.x, position.y).as_vec2();
                self.place_cursor(Some(place).filter(|_| is_inside && !taken), input);
            }
            WindowEvent::CursorLeft { .. } => self.place_cursor(None, input),
            WindowEvent::MouseWheel { delta, .. } if !taken => {
                input.push(InputEvent::Wheel(match delta {
                    MouseScrollDelta::LineDelta(x, y) => vec2(x, y),
                    MouseScrollDelta::PixelDelta(by) => (logical(by.x, by.y) / LINE).as_vec2(),
                }));
            }
            WindowEvent::Focused(false) => {
                let held = std::mem::take(&mut self.held);
                held.into_iter().for_each(|key| input.push(InputEvent::Release(key)));
            }
            _ => {}
        }
    }

    fn place_cursor(&mut self, place: Option<Vec2>, input: &mut InputQueue) {
        self.has_cursor = place.is_some();
        input.push(InputEvent::Cursor(place));
    }

    /// A repeat is a `Hold`, which changes nothing about a key that is already down.
    fn repeat(&self, key: Option<Key>, input: &mut InputQueue) {
        if let Some(key) = key.filter(|key| self.held.contains(key)) {
            input.push(InputEvent::Hold(key));
        }
    }

    fn type_text(&self, text: &str, input: &mut InputQueue) {
        if !is_shortcut(self.modifiers, std::env::consts::OS) {
            for letter in text.chars().filter(|letter| !letter.is_control()) {
                input.push(InputEvent::Text(letter));
            }
        }
    }

    fn key(&mut self, key: Option<Key>, down: bool, ignore_press: bool, input: &mut InputQueue) {
        match key {
            Some(key) if down && !ignore_press && self.held.insert(key) => {
                input.push(InputEvent::Press(key));
            }
            Some(key) if !down && self.held.remove(&key) => input.push(InputEvent::Release(key)),
            _ => {}
        }
    }
}

/// Whether a key that is pressed with these modifiers is a command, and types nothing. winit counts
/// AltGr as none of them.
fn is_shortcut(modifiers: ModifiersState, system: &str) -> bool {
    let (control, alt) = (modifiers.control_key(), modifiers.alt_key());
    modifiers.super_key()
        || match system {
            // Option types letters.
            "macos" => control,
            // Ctrl and Alt together stand for AltGr.
            "windows" => control != alt,
            _ => control || alt,
        }
}

#[cfg(test)]
mod tests {
    use rekindle::{App, Embed};
    use winit::event::DeviceId;

    use super::*;

    #[test]
    fn shortcuts_type_nothing_and_each_system_keeps_its_way_to_more_letters() {
        use ModifiersState as Keys;

        for (keys, expected) in [
            (Keys::SHIFT, [false, false, false]),
            (Keys::CONTROL, [true, true, true]),
            (Keys::SUPER, [true, true, true]),
            (Keys::ALT, [true, true, false]),
            (Keys::CONTROL | Keys::ALT, [true, false, true]),
        ] {
            let found = ["linux", "windows", "macos"].map(|system| is_shortcut(keys, system));
            assert_eq!(found, expected, "{keys:?}");
        }
    }

    #[test]
    fn only_a_key_that_the_game_saw_go_down_repeats() {
        let (mut devices, mut input) = (Devices::default(), InputQueue::default());
        devices.key(Some(Key::Backspace), true, false, &mut input);
        devices.repeat(Some(Key::Backspace), &mut input);
        devices.repeat(Some(Key::Tab), &mut input);
        let expected = [InputEvent::Press(Key::Backspace), InputEvent::Hold(Key::Backspace)];
        assert_eq!(input.take(&App::new()), expected);
    }

    #[test]
    fn a_cursor_that_is_dragged_out_of_the_window_has_no_place() {
        let (mut devices, mut input, app) = (Devices::default(), InputQueue::default(), App::new());
        for (position, expected) in [
            ((199.0, 0.0), Some(vec2(99.5, 0.0))),
            ((200.0, 0.0), None),
            ((5.0, 100.0), None),
            ((-1.0, 5.0), None),
        ] {
            let (device_id, position) = (DeviceId::dummy(), position.into());
            let event = WindowEvent::CursorMoved { device_id, position };
            devices.pass(&event, false, PhysicalSize::new(200, 100), 2.0, &mut input);
            assert_eq!(input.take(&app), [InputEvent::Cursor(expected)]);
        }
    }
}
