//! Sprout with its plugins linked, and only the keys that a player has.

pub mod bot;

use rekindle::prelude::*;
use rekindle_audio::{Audio, OfflineAudio};
use rekindle_physics_types::CharacterController;
use sprout::Screen;

/// Fails the test in which a module or a file is complained of.
struct Strict;

impl log::Log for Strict {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        panic!("{}", record.args());
    }

    fn flush(&self) {}
}

pub struct Game {
    pub app: App,
    pub audio: OfflineAudio,
    down: Vec<Key>,
}

impl Game {
    pub fn new() -> Self {
        if log::set_logger(&Strict).is_ok() {
            log::set_max_level(log::LevelFilter::Warn);
        }
        let (mut app, audio) = (App::new(), Audio::offline());
        app.host().set_asset_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets"));
        app.add_modules(DefaultModules).add_module(rekindle_media::Media::default());
        app.add_modules((rekindle_animation::Animations, audio.clone(), rekindle_physics::Physics));
        app.add_modules((rekindle_tiles::Tiles, rekindle_ui::UiEngine, sprout::Sprout));
        let mut game = Self { app, audio, down: Vec::new() };
        (0..5).for_each(|_| game.frame(&[]));
        game
    }

    /// Runs a frame with just these keys down. Files take no time to load, so each run is the same.
    pub fn frame(&mut self, down: &[Key]) {
        for &key in self.down.iter().filter(|key| !down.contains(key)) {
            self.app.events.send(event(key, false));
        }
        for &key in down.iter().filter(|key| !self.down.contains(key)) {
            self.app.events.send(event(key, true));
        }
        self.down = down.to_vec();
        self.app.host().wait_for_assets();
        self.app.update(1.0 / 60.0);
    }

    /// Presses these keys, one after the other.
    pub fn tap(&mut self, keys: &[Key]) {
        for &key in keys {
            self.frame(&[key]);
            (0..5).for_each(|_| self.frame(&[]));
        }
    }

    pub fn screen(&self) -> Screen {
        self.app.state()
    }

    /// The hero's place, and whether it stands.
    pub fn hero(&self) -> Option<(Vec3, bool)> {
        let hero = self.app.scene.single_ref::<(&Transform, &CharacterController)>().ok()?;
        Some((hero.0.translation, hero.1.grounded))
    }

    pub fn is_hero_down(&self) -> bool {
        self.app.scene.find("hero").is_some() && self.hero().is_none()
    }

    pub fn shows(&self, words: &str) -> bool {
        let scene = &self.app.scene;
        scene.query_ref::<&Text>().any(|it| it.text.to_string() == words)
            || scene.query_ref::<&LongText>().any(|it| it.0 == words)
    }
}

fn event(key: Key, is_down: bool) -> InputEvent {
    match key {
        Key::PadRight | Key::PadSouth => InputEvent::Pad { pad: 0, key, value: is_down.into() },
        _ if is_down => InputEvent::Press(key),
        _ => InputEvent::Release(key),
    }
}
