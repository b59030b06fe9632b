//! A mod. `rekindle dev` runs the game with it, and shows each edit when you save.
//!
//! - The crate `game` has the game's types, events and services. `game/src/lib.rs` also lists its systems and prefabs.
//! - A file in `assets` has the path `{{package}}:FILE`.
//! - A file in `overrides` takes the place of the game's asset of the same path.

use rekindle_api::prelude::*;

pub struct Mod;

impl Module for Mod {
    fn name(&self) -> &'static str {
        "{{package}}"
    }

    fn build(&self, app: &mut App) {
        let greeting = Text::new("{{package}} is here", 24.0);
        let place = Transform::from_xyz(0.0, -90.0, 0.0);
        app.scene.spawn("greeting", (place, OnScreen::at(Anchor::BOTTOM), greeting));
    }
}

export_module!(Mod);
