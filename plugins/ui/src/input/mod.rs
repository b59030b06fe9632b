//! The system `ui.input`: from the player's input to acts on the widgets of the last frame. What it uses, it takes from
//! the game.

mod focus;
mod keys;
mod mouse;
mod typing;

use rekindle_api::prelude::*;
use rekindle_ui_types::UiEvent;
use rekindle_ui_types::protocol::Act;

use crate::look::Look;
use crate::state::{Role, Target, UiState};

const SECONDS_TO_LISTEN: f32 = 5.0;

/// One run of the system.
struct Reader<'a> {
    app: &'a mut App,
    state: &'a mut UiState,
    /// As it was before anything was taken in this frame.
    input: Input,
    look: Look,
    /// The length of this frame.
    seconds: f32,
}

pub fn read(app: &mut App) {
    let Some(mut state) = app.get_resource_mut::<UiState>().map(std::mem::take) else { return };
    (state.acts, state.going_back) = (Vec::new(), None);
    let (input, look, seconds) = (app.input(), Look::of(app), app.real_delta());
    let reader = &mut Reader { app, state: &mut state, input, look, seconds };
    if !listen(reader) {
        mouse::read(reader);
        typing::read(reader);
        keys::read(reader);
    }
    if let Some(place) = app.get_resource_mut() {
        *place = state;
    }
}

/// Gives the next key to the binding that waits for one, and says whether there is such a binding.
fn listen(reader: &mut Reader<'_>) -> bool {
    let Some((id, seconds)) = reader.state.listening.take() else { return false };
    let reachable = &reader.state.panels[reader.state.front_menu().unwrap_or(0)..];
    if reachable.iter().all(|panel| panel.target(id).is_none()) {
        return false;
    }
    let pressed = reader.pressed();
    pressed.iter().for_each(|&key| reader.app.take_key(key));
    reader.app.take_wheel();
    match pressed.first() {
        Some(Key::Escape) => reader.app.events.send(UiEvent::Back),
        Some(&key) => reader.act(id, Act::Bind(key)),
        None if seconds > reader.seconds => {
            reader.state.listening = Some((id, seconds - reader.seconds))
        }
        None => {}
    }
    true
}

impl Reader<'_> {
    fn pressed(&self) -> Vec<Key> {
        Key::ALL.iter().copied().filter(|&key| self.input.pressed(key)).collect()
    }

    /// The widget that gets the keys.
    fn focused(&self) -> Option<&Target> {
        let panel = &self.state.panels[self.state.active()?];
        panel.target(panel.focus?)
    }

    fn act(&mut self, id: u64, act: Act) {
        self.state.acts.push((id, act));
        self.app.events.send(UiEvent::Used);
    }

    /// Does what a click or Enter does to a widget.
    fn use_widget(&mut self, id: u64) {
        match self.state.panels.iter().find_map(|panel| panel.target(id)).map(|it| &it.role) {
            Some(Role::Button | Role::TextField { .. }) => self.act(id, Act::Use),
            Some(Role::Binding) => {
                self.state.listening = Some((id, SECONDS_TO_LISTEN));
                self.app.events.send(UiEvent::Used);
            }
            Some(Role::Slider { .. }) | None => {}
        }
    }

    fn set_focus(&mut self, panel: usize, id: u64) {
        if self.state.panels[panel].focus.replace(id) != Some(id) {
            self.state.caret = None;
            self.app.events.send(UiEvent::Moved);
        }
    }
}
