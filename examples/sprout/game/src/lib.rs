//! A platformer with three levels, menus, a cutscene and saved progress.

mod hero;
mod menus;
mod story;
mod world;

use rekindle_api::prelude::*;
use rekindle_audio_types::PlaySound;

/// The levels' names. The first is in `level1.scene.toml`.
const LEVELS: [&str; 3] = ["Clover Meadow", "Glowworm Cave", "Sundown Ridge"];

/// Where the game is.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    /// The title and its menu.
    Title,
    /// A level, from 1.
    Level(usize),
    /// The cutscene, and the last menu.
    Ending,
}

/// What the player has achieved. It lasts from one run to the next.
#[derive(Reflect, Default, Debug)]
pub struct Progress {
    /// For each level that has been finished, the most seeds that were found in it.
    pub seeds: Vec<u32>,
}

/// The module `sprout`.
pub struct Sprout;

impl Module for Sprout {
    fn name(&self) -> &'static str {
        "sprout"
    }

    fn build(&self, app: &mut App) {
        app.persistent::<Progress>();
        app.spawn_scene("cast.scene.toml");

        app.add_state(Screen::Title);
        app.on_enter(Screen::Title, load_scene);
        app.on_enter(Screen::Level, load_scene);
        app.on_enter(Screen::Ending, load_scene);

        hero::build(app);
        world::build(app);
        story::build(app);
        menus::build(app);
    }
}

export_module!(Sprout);

/// Each screen is a scene file, which goes when the screen is left.
fn load_scene(app: &mut App) {
    let screen: Screen = app.state();
    let scene = match screen {
        Screen::Title => app.spawn_scene("title.scene.toml"),
        Screen::Level(number) => app.spawn_scene(&format!("level{number}.scene.toml")),
        Screen::Ending => app.spawn_scene("ending.scene.toml"),
    };
    app.scene.insert(scene, During(screen));
}

/// The event that plays a file of `assets/sounds`.
fn sound(assets: &rekindle_api::AssetServer, name: &str) -> PlaySound {
    PlaySound::new(assets.load(&format!("sounds/{name}.wav")))
}
