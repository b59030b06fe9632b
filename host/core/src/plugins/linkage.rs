//! What a plugin's library says of itself, for `rekindle check`.

use std::path::Path;

use rekindle_api::App;

use super::Plugins;
use crate::game::with_game;

/// How a running plugin is joined to the host.
#[derive(Clone, Debug)]
pub struct Linkage {
    /// The module that it exports.
    pub module: String,
    /// The crate that its entry is named after.
    pub crate_name: String,
    /// The version of the ABI that it was built for.
    pub abi: String,
    /// The tables that it needs.
    pub tables: Vec<String>,
    /// What built it.
    pub compiler: String,
}

impl Plugins {
    /// Describes the running build of a file, if there is one.
    #[doc(hidden)]
    pub fn linkage(&self, app: &mut App, path: &Path) -> Option<Linkage> {
        with_game(app, |game| {
            let builds = game.modules().all();
            let mut exported = builds.iter().filter(|build| build.ancestors.is_empty());
            let origin = exported.find(|build| build.origin().path() == Some(path))?.origin();
            let library = origin.library.as_ref()?;
            Some(Linkage {
                module: origin.module.clone(),
                crate_name: library.crate_name().into(),
                abi: library.version().to_string(),
                tables: library.tables(),
                compiler: origin.compiler.clone(),
            })
        })
    }
}
