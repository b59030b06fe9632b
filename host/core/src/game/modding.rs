//! What the tools for mods need of a game.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rekindle_abi::Stage;
use rekindle_api::schema::Schema;

use super::{Exclusive, Host, with_game};
use crate::assets::ModFolder;
use crate::migrate::Migration;
use crate::store::Traits;

impl Exclusive<'_> {
    /// Has each plugin that comes from outside this folder count as a mod.
    pub fn set_own_dir(&self, dir: &Path) {
        self.modules.own_dir.replace(Some(dir.into()));
    }

    pub fn set_fixed_mods(&self, without_code: Vec<ModFolder>, project: Option<ModFolder>) {
        self.assets().set_fixed_mods(without_code, project);
        self.follow_mods();
    }

    pub fn expect_mods(&self, mods: Vec<ModFolder>) {
        self.assets().expect_mods(mods);
        self.follow_mods();
    }

    fn follow_mods(&self) {
        if self.assets().follow_mods(&self.modules.all()) {
            self.follow_scene_files();
        }
        self.assets().refresh();
        self.tell_rivalries();
    }
}

#[doc(hidden)]
impl Host<'_> {
    /// The files that their loaders have refused, and the scene files that are not in the game, each with the reason.
    pub fn unusable_files(&mut self) -> Vec<(PathBuf, String)> {
        with_game(self.0, |game| {
            let mut files =
                Vec::from_iter(game.scene_problems().into_iter().map(|it| (it.path, it.reason)));
            let state = game.own_state();
            let assets = state.world.types().flat_map(|(ty, _)| state.world.assets(ty).values());
            for asset in assets.filter(|asset| asset.hash.is_some() && asset.ticket.is_none()) {
                files.extend(
                    asset.error.clone().map(|error| (game.assets.file_of(&asset.path), error)),
                );
            }
            files
        })
    }

    /// Sets the mods that have no library.
    pub fn set_mods_without_code(&mut self, mods: Vec<ModFolder>) {
        with_game(self.0, |game| game.set_fixed_mods(mods, None));
    }

    /// In a moddable game, all the types that a module's library holds, used or not.
    pub fn types_held_by(&mut self, module: &str) -> Vec<Arc<Schema>> {
        with_game(self.0, |game| {
            let build = game.modules.find(module);
            let declarations = build.iter().filter_map(|build| build.declaration.get());
            let mut all = Vec::from_iter(
                declarations.flat_map(|it| it.catalogue.values()).map(|it| Arc::clone(&it.1)),
            );
            all.sort_by(|a, b| a.root().name.cmp(&b.root().name));
            all
        })
    }

    /// Has the modules register those of them that can be shared.
    pub fn register_held_types(&mut self) {
        with_game(self.0, |game| {
            let builds = game.modules.all();
            let held = builds
                .iter()
                .filter_map(|build| build.declaration.get())
                .flat_map(|it| &it.catalogue);
            let shared = held.filter(|(_, (_, schema))| !Traits::of(schema).opaque);
            let former =
                game.scenes.wanted_types.replace(shared.map(|(name, _)| name.clone()).collect());
            for build in builds.iter().filter(|build| build.origin().path().is_some()) {
                if let Err(failure) = build.instance.invoke(Stage::REGISTER_WANTED, game.proof) {
                    failure.log(build.name(), "registering its types");
                }
            }
            game.scenes.wanted_types.replace(former);
        });
    }

    /// The packed value of a registered type's own `Default`.
    pub fn packed_default(&mut self, name: &str) -> Option<Vec<u8>> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let repr = state
                .world
                .repr(state.types.find(name)?)
                .filter(|it| it.schema.root().has_default)?;
            Migration::new(&repr.schema, repr).default_value().ok()?.map(<[u8]>::to_vec)
        })
    }
}
