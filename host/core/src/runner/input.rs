//! From the devices to the game.

use rekindle_api::{App, DeviceState, InputEvent, InputState, Key};

/// Gathers a host's input between frames.
///
/// A game that is reset or restored has the keys and the window of another time. The queue knows
/// how the devices really stand, and makes up the difference, so that no key sticks.
///
/// ```
/// use rekindle::{InputQueue, prelude::*};
///
/// let (mut app, mut queue) = (App::new(), InputQueue::default());
/// app.add_modules(DefaultModules);
///
/// queue.push(InputEvent::Press(Key::Space));
/// queue.take(&app).into_iter().for_each(|event| app.events.send(event));
/// app.update(1.0 / 60.0);
/// assert!(app.input().pressed(Key::Space));
/// ```
#[derive(Debug, Default)]
pub struct InputQueue {
    pending: Vec<InputEvent>,
    /// The devices as they were before what is pending.
    keys: InputState,
    devices: DeviceState,
    /// The frame that the last events were for.
    frame: Option<u64>,
}

impl InputQueue {
    /// Adds an event for the next frame.
    pub fn push(&mut self, event: InputEvent) {
        use InputEvent::{Resize, Wheel};

        let is_old = |size| {
            size == self.keys.at_rest().window_size()
                && !self.pending.iter().any(|event| matches!(event, Resize(_)))
        };
        if matches!(event, Resize(size) if is_old(size)) || self.join_movement(event) {
            return;
        }
        match (self.pending.last_mut(), event) {
            (Some(last @ Resize(_)), Resize(_)) => *last = event,
            (Some(Wheel(sum)), Wheel(lines)) => *sum += lines,
            _ => self.pending.push(event),
        }
    }

    /// Joins a movement to an earlier one of the same thing, if only movements lie between and no press is lost. So
    /// a mouse or a stick does not fill the queue of a paused game.
    fn join_movement(&mut self, event: InputEvent) -> bool {
        use InputEvent::{Cursor, Motion, Pad};

        for earlier in self.pending.iter_mut().rev() {
            match (earlier, event) {
                (Cursor(place), Cursor(new)) => *place = new,
                (Motion(sum), Motion(by)) => *sum += by,
                (Pad { pad, key, value }, Pad { pad: new_pad, key: new_key, value: new })
                    if (*pad, *key) == (new_pad, new_key) =>
                {
                    if !DeviceState::are_alike(*value, new) {
                        return false;
                    }
                    *value = new;
                }
                (Cursor(_) | Motion(_) | Pad { .. }, Cursor(_) | Motion(_) | Pad { .. }) => {
                    continue;
                }
                _ => return false,
            }
            return true;
        }
        false
    }

    /// The events to send before the game's next frame.
    pub fn take(&mut self, app: &App) -> Vec<InputEvent> {
        let follows = self.frame.replace(app.time.frame.wrapping_add(1)) == Some(app.time.frame);
        let mut events = if follows { Vec::new() } else { self.difference(app) };
        self.note_pending();
        events.append(&mut self.pending);
        events
    }

    /// Drops the events that wait. The next frame is told only how the devices stand.
    pub fn resync(&mut self) {
        self.note_pending();
        self.pending.clear();
        self.frame = None;
    }

    fn note_pending(&mut self) {
        self.pending.iter().for_each(|&event| self.devices.apply(&mut self.keys, event));
    }

    fn difference(&self, app: &App) -> Vec<InputEvent> {
        let Some(game) = app.get_resource::<InputState>().map(InputState::at_rest) else {
            return Vec::new();
        };
        let (real, seen) = (self.keys.at_rest(), app.input());
        let devices = app.get_resource::<DeviceState>().copied().unwrap_or_default();
        let mut events = devices.events_to_match(&self.devices);
        for &key in Key::ALL {
            match (game.held(key) || seen.is_taken(key), real.held(key)) {
                (false, true) => events.push(InputEvent::Hold(key)),
                (true, false) => events.push(InputEvent::Release(key)),
                _ => {}
            }
        }
        if game.cursor() != real.cursor() {
            events.push(InputEvent::Cursor(real.cursor()));
        }
        if game.window_size() != real.window_size() {
            events.push(InputEvent::Resize(real.window_size()));
        }
        events
    }
}
