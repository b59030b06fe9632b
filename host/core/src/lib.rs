//! The Rekindle game host as a library: embed it, link a game statically, or test a plugin.
//!
//! ```
//! use rekindle::prelude::*;
//!
//! struct Heartbeat;
//!
//! impl Module for Heartbeat {
//!     fn name(&self) -> &'static str {
//!         "heartbeat"
//!     }
//!
//!     fn build(&self, app: &mut App) {
//!         app.insert_resource(0u64);
//!         app.add_system(Schedule::Update, |app| *app.get_resource_mut::<u64>().unwrap() += 1);
//!     }
//! }
//!
//! let mut app = App::new();
//! app.add_modules(DefaultModules).add_module(Heartbeat);
//! app.update(1.0 / 60.0);
//! assert_eq!(app.get_resource::<u64>(), Some(&1));
//! ```
//!
//! All of `rekindle-api` is here too. [`Embed`] and [`Host`] add what only the owner of a game may
//! do. A [`Runner`] is the loop of `rekindle run`: with the default feature `plugins`, it loads and
//! reloads libraries.

mod asset_path;
mod assets;
mod cell_guard;
mod code;
mod defaults;
mod game;
mod migrate;
mod modules;
mod nearest;
mod notice;
mod player;
mod plugins;
mod problem;
mod reconcile;
mod runner;
mod snapshot;
#[cfg(feature = "standalone")]
#[doc(hidden)]
pub mod standalone;
mod state;
mod store;
mod templates;
mod toml_text;

pub use rekindle_api::*;

pub use defaults::DefaultModules;
pub use game::{Embed, Host};
pub use notice::{Change, ChangeKind, Fault, Notice};
#[cfg(feature = "plugins")]
pub use plugins::Plugins;
pub use problem::{Problem, ProblemState};
pub use runner::{FrameInput, InputQueue, Runner, RunnerOptions, Settings, Tick, WindowSettings};
pub use snapshot::Snapshot;
pub use state::types::{Parked, ParkedKind};

// For the host's other crates, which ask for this very version. Not part of the API.
#[doc(hidden)]
pub use {
    assets::AssetStanding,
    code::activity::{Activity, BuildStatus, CodeSite, Job, Progress},
    game::{Origin, Provenance},
    migrate::outline,
    nearest::nearest,
    runner::{Frontend, Headless, LiveSettings, Pace, USUAL_LOG, no_window},
    snapshot::Outline,
    state::templates::Step,
};
#[cfg(feature = "plugins")]
#[doc(hidden)]
pub use {
    assets::ModFolder,
    plugins::{PluginBuild, Spent, Swap},
    rekindle_loader as loader,
    runner::{ModOptions, folders_in, mods_without_code},
};
#[cfg(feature = "events")]
#[doc(hidden)]
pub use {
    player::data_dir,
    runner::{console, event},
};

/// What nearly every game uses.
pub mod prelude {
    /// The derive's code looks for this name.
    #[doc(hidden)]
    pub use rekindle_api;
    pub use rekindle_api::prelude::*;

    pub use crate::{DefaultModules, Embed};
}

/// Runs the examples of the guide for plugin authors.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/plugins.md")]
struct Guide;

/// Compiles the example of the page on prefabs.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/scenes.md")]
struct Scenes;

/// Compiles the example of the page on saves.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/saves.md")]
struct Saves;

/// Compiles the examples of the page on input.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/input.md")]
struct InputPage;

/// Runs the examples of the page on game states.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/game-states.md")]
struct GameStates;

/// Runs the examples of the page on time.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/time.md")]
struct Timers;

/// Compiles the examples of the page on the `App`.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/app.md")]
struct TheApp;
