//! The gamepads of Windows and macOS, through gilrs. On Linux that crate cannot be built without libudev.

use gilrs::ev::filter::{Filter, axis_dpad_to_button};
use gilrs::{Axis, Button, EventType, Gilrs, GilrsBuilder};
use rekindle::Key;

use super::{Change, Source};

struct Pads {
    gilrs: Gilrs,
    /// Those that were there from the start, for which no event need come.
    untold: Vec<usize>,
}

pub(super) fn source() -> Result<Box<dyn Source>, String> {
    // Its own filters would add a second dead zone.
    let builder = GilrsBuilder::new().with_default_filters(false).with_force_feedback(false);
    let gilrs = builder.set_update_state(false).build().map_err(|error| error.to_string())?;
    let untold = gilrs.gamepads().map(|(id, _)| id.into()).collect();
    Ok(Box::new(Pads { gilrs, untold }))
}

impl Source for Pads {
    fn poll(&mut self, tell: &mut dyn FnMut(usize, Change)) {
        self.untold.drain(..).for_each(|device| tell(device, Change::Connected));
        let gilrs = &mut self.gilrs;
        while let Some(event) = gilrs.next_event().filter_ev(&axis_dpad_to_button, gilrs) {
            // The filter reads this state, and needs it to follow what the filter has made of each event.
            gilrs.update(&event);
            if let Some(change) = change_of(event.event) {
                tell(event.id.into(), change);
            }
        }
    }
}

fn change_of(event: EventType) -> Option<Change> {
    Some(match event {
        EventType::Connected => Change::Connected,
        EventType::Disconnected => Change::Disconnected,
        // One of these follows each press and each release.
        EventType::ButtonChanged(button, value, _) => Change::Button(key_of(button)?, value),
        EventType::AxisChanged(Axis::LeftStickX, x, _) => Change::StickX(0, x),
        EventType::AxisChanged(Axis::LeftStickY, y, _) => Change::StickY(0, y),
        EventType::AxisChanged(Axis::RightStickX, x, _) => Change::StickX(1, x),
        EventType::AxisChanged(Axis::RightStickY, y, _) => Change::StickY(1, y),
        _ => return None,
    })
}

fn key_of(button: Button) -> Option<Key> {
    Some(match button {
        Button::South => Key::PadSouth,
        Button::East => Key::PadEast,
        Button::West => Key::PadWest,
        Button::North => Key::PadNorth,
        Button::DPadUp => Key::PadUp,
        Button::DPadDown => Key::PadDown,
        Button::DPadLeft => Key::PadLeft,
        Button::DPadRight => Key::PadRight,
        Button::Select => Key::PadSelect,
        Button::Start => Key::PadStart,
        Button::Mode => Key::PadHome,
        Button::LeftTrigger => Key::LeftBumper,
        Button::RightTrigger => Key::RightBumper,
        Button::LeftTrigger2 => Key::LeftTrigger,
        Button::RightTrigger2 => Key::RightTrigger,
        Button::LeftThumb => Key::LeftStickButton,
        Button::RightThumb => Key::RightStickButton,
        Button::C | Button::Z | Button::Unknown => return None,
    })
}
