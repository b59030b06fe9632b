//! Runs each [Rhai](https://rhai.rs) file in `assets/scripts` as a system.
//!
//! ```rhai
//! for top in query("Transform", "Spin") {
//!     top.Transform.rotation *= rotation_y(top.Spin.speed * time.delta);
//! }
//! ```
//!
//! Add [`Scripts`] to a game, or load this crate's library as a plugin.

mod convert;
mod game;
mod language;
mod limits;
mod math;
mod renames;
mod roster;
mod run;
mod script;

use rekindle_api::prelude::*;

pub use rekindle_scripts_types::{ScriptFailed, ScriptSettings};

/// The module `scripts`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scripts;

impl Module for Scripts {
    fn name(&self) -> &'static str {
        "scripts"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<ScriptSettings>().init_resource::<run::ScriptState>();
        app.events.register::<ScriptFailed>();
        app.assets.add_loader(&["rhai"], script::Script::load);
        app.assets.add_folder_loader(roster::ScriptFolder::of);
        app.add_system(Schedule::First, roster::follow).named("scripts.follow").priority(i32::MIN);
    }

    fn resume(&self, app: &mut App) {
        roster::follow(app);
    }

    fn suspend(&self, app: &mut App) {
        roster::dismiss(app);
    }
}

export_module!(Scripts);
