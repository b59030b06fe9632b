//! Modules.

use std::any::Any;

use crate::{App, Error, Metadata, Reflect};

/// A part of a game that is added, disabled, reloaded and removed as one.
///
/// All that it registers, in these methods or later from its systems, goes when it does.
pub trait Module: Any {
    /// Its name, which no other module of the game has.
    fn name(&self) -> &'static str;

    /// Its former names. It takes over the state that a module of such a name has left.
    fn was(&self) -> &'static [&'static str] {
        &[]
    }

    /// Its version, description, licence and dependencies. The first three come from `Cargo.toml`
    /// unless they are given here.
    fn metadata(&self) -> Metadata {
        Metadata::new()
    }

    /// Declares systems, types, loaders, and initial resources and entities. It runs at every load
    /// and reload, and the host merges what it declares with the running game.
    ///
    /// It sees its own resources and entities as on a first load, and may read other modules'
    /// resources. Changing anything else belongs in [`start`](Self::start).
    fn build(&self, app: &mut App);

    /// Runs once, when the module first joins this game. It is for set-up that should not repeat,
    /// and for anything random.
    fn start(&self, app: &mut App) {
        let _ = app;
    }

    /// Runs after every load, reload, save and restore, once the old build's values are gone. It is for
    /// opening sockets and devices, starting threads, and adding systems that depend on state.
    fn resume(&self, app: &mut App) {
        let _ = app;
    }

    /// Runs before a build goes, once that is certain, and before a save or a restore. It undoes
    /// [`resume`](Self::resume), and puts into the state what is to outlast the build.
    fn suspend(&self, app: &mut App) {
        let _ = app;
    }
}

/// Several modules that are added together, such as a tuple of them.
pub trait ModuleGroup {
    /// Adds each, and stops at the first that fails.
    fn add_to(self, app: &mut App) -> Result<(), Error>;
}

macro_rules! group {
    ($($module:ident $index:tt),+) => {
        impl<$($module: Module),+> ModuleGroup for ($($module,)+) {
            fn add_to(self, app: &mut App) -> Result<(), Error> {
                $(app.try_add_module(self.$index)?;)+
                Ok(())
            }
        }
    };
}

for_tuples!(group);

/// A module of the game.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModuleInfo {
    /// Its name.
    pub name: String,
    /// Whether its systems run.
    pub state: ModuleState,
    /// The file that it was loaded from, if it is a plugin.
    pub path: Option<String>,
    /// How often it has been reloaded.
    pub reloads: u64,
    /// What it says of itself.
    pub metadata: Metadata,
}

/// Whether a module's systems run.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ModuleState {
    /// They do.
    Running,
    /// They were switched off.
    Disabled,
    /// It failed with this message, and is paused until its next build or until it is enabled.
    Faulted(String),
}

impl ModuleInfo {
    #[doc(hidden)]
    pub fn new(
        name: String,
        state: ModuleState,
        path: Option<String>,
        reloads: u64,
        metadata: Metadata,
    ) -> Self {
        Self { name, state, path, reloads, metadata }
    }
}
