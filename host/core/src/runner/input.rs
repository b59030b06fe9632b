//! From the devices to the game.

use rekindle_api::{App, InputEvent, InputState, Key};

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
    devices: InputState,
    /// The frame that the last events were for.
    frame: Option<u64>,
}

impl InputQueue {
    /// Adds an event for the next frame.
    pub fn push(&mut self, event: InputEvent) {
        use InputEvent::{Cursor, Resize, Wheel};

        let is_old = |size| {
            size == self.devices.at_rest().window_size()
                && !self.pending.iter().any(|event| matches!(event, Resize(_)))
        };
        if matches!(event, Resize(size) if is_old(size)) {
            return;
        }
        match (self.pending.last_mut(), event) {
            (Some(last @ Cursor(_)), Cursor(_)) | (Some(last @ Resize(_)), Resize(_)) => {
                *last = event;
            }
            (Some(Wheel(sum)), Wheel(lines)) => *sum += lines,
            _ => self.pending.push(event),
        }
    }

    /// The events to send before the game's next frame.
    pub fn take(&mut self, app: &App) -> Vec<InputEvent> {
        let follows = self.frame.replace(app.time.frame.wrapping_add(1)) == Some(app.time.frame);
        let mut events = if follows { Vec::new() } else { self.difference(app) };
        self.pending.iter().for_each(|&event| self.devices.apply(event));
        events.append(&mut self.pending);
        events
    }

    /// Drops the events that wait. The next frame is told only how the devices stand.
    pub fn resync(&mut self) {
        self.pending.drain(..).for_each(|event| self.devices.apply(event));
        self.frame = None;
    }

    fn difference(&self, app: &App) -> Vec<InputEvent> {
        let Some(game) = app.get_resource::<InputState>().map(InputState::at_rest) else {
            return Vec::new();
        };
        let real = self.devices.at_rest();
        let keys = Key::ALL.iter().filter(|&&key| game.held(key) != real.held(key));
        let keys = keys.map(|&key| match real.held(key) {
            true => InputEvent::Hold(key),
            false => InputEvent::Release(key),
        });
        let (cursor, size) = (real.cursor(), real.window_size());
        keys.chain((game.cursor() != cursor).then_some(InputEvent::Cursor(cursor)))
            .chain((game.window_size() != size).then_some(InputEvent::Resize(size)))
            .collect()
    }
}
