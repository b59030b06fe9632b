//! A game that is one system, and a player who reads the screen.

pub use InputEvent::{Cursor, Hold, Press, Release, Wheel};
pub use rekindle::prelude::*;
use rekindle_media::Media;
use rekindle_ui::UiEngine;
pub use rekindle_ui_types::{Panel, UiEvent, UiTheme};

pub const STEP: f32 = 1.0 / 60.0;
pub const JUMP: Action = Action::new("jump", &[Key::Space, Key::PadSouth]);

/// What the panels of a test show and change.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub notes: Vec<String>,
    pub page: u32,
    pub volume: f32,
    pub is_on: bool,
    pub name: String,
}

pub fn model(app: &mut App) -> &mut Model {
    app.get_resource_mut().unwrap()
}

/// A button that leaves a note.
pub fn button(ui: &mut rekindle_ui_types::Ui, app: &mut App, label: &str) {
    if ui.button(label) {
        model(app).notes.push(label.into());
    }
}

/// A menu with each kind of widget that takes input.
pub fn options(app: &mut App) {
    Panel::menu("Options").show(app, |ui, app| {
        ui.slider("Volume", &mut model(app).volume, 0.0..=1.0);
        ui.toggle("Full screen", &mut model(app).is_on);
        if ui.text_field("Name", &mut model(app).name) {
            model(app).notes.push("entered".into());
        }
        ui.binding(app, "Jump", JUMP);
        ui.scroll(160.0, |ui| (1..=12).for_each(|slot| button(ui, app, &format!("Slot {slot}"))));
        ui.row(|ui| ["Apply", "Back"].map(|label| button(ui, app, label)));
    });
}

#[derive(Clone, Copy)]
pub struct Game(pub fn(&mut App));

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<Model>().add_actions(&[JUMP]).add_system(Schedule::Update, self.0);
    }
}

pub fn app_with(system: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_modules(DefaultModules).add_modules((Media::default(), UiEngine, Game(system)));
    app
}

pub fn tap(key: Key) -> [InputEvent; 2] {
    [Press(key), Release(key)]
}

pub struct Player(pub App);

impl Player {
    /// With its first frame run.
    pub fn new(system: fn(&mut App)) -> Self {
        let mut player = Self(app_with(system));
        player.frame(&[]);
        player
    }

    pub fn frame(&mut self, events: &[InputEvent]) {
        events.iter().for_each(|&event| self.0.events.send(event));
        self.0.update(STEP);
    }

    /// Taps keys, each in a frame of its own.
    pub fn tap(&mut self, keys: &[Key]) {
        keys.iter().for_each(|&key| self.frame(&tap(key)));
    }

    pub fn write(&mut self, text: &str) {
        self.frame(&Vec::from_iter(text.chars().map(InputEvent::Text)));
    }

    pub fn click_at(&mut self, place: Vec2) {
        self.frame(&[Cursor(Some(place)), Press(Key::MouseLeft)]);
        self.frame(&[Release(Key::MouseLeft)]);
    }

    #[track_caller]
    pub fn click(&mut self, words: &str) {
        self.click_at(self.place_of(words).unwrap_or_else(|| panic!("{words:?} does not show")));
    }

    /// The point that a text is aligned to, if it shows.
    pub fn place_of(&self, words: &str) -> Option<Vec2> {
        let mut texts = self.0.scene.query_ref::<(&Text, &Transform)>();
        texts.find(|(text, _)| &*text.text == words).map(|(_, place)| place.translation.truncate())
    }

    /// The label of the button that is lit.
    pub fn lit(&self) -> String {
        let texts = self.0.scene.query_ref::<&Text>();
        let lit = texts.filter(|text| text.color == UiTheme::default().text_on_accent);
        Vec::from_iter(lit.map(|text| text.text.to_string())).join(" and ")
    }

    pub fn model(&mut self) -> &mut Model {
        model(&mut self.0)
    }

    /// The notes since the last call.
    pub fn notes(&mut self) -> String {
        std::mem::take(&mut self.model().notes).join(", ")
    }
}
