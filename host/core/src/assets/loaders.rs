//! Which loader reads which asset.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use rekindle_api::{Error, ErrorKind};

use super::{AssetAccess, folder};
use crate::asset_path::files_and_parts;
use crate::modules::Build;
use crate::store::{Asset, Loader};

/// Whether a loader is for a file with this name.
pub(super) fn reads(loader: &Loader, file: &str) -> bool {
    let file = file.to_lowercase();
    let fits = |ending: &String| {
        file.strip_suffix(ending).is_some_and(|stem| stem.ends_with('.') || ending == "/")
    };
    loader.extensions.iter().any(fits)
}

impl AssetAccess<'_> {
    pub fn add_loader(&self, caller: &Build, loader: Loader) -> Result<(), Error> {
        if loader.extensions.is_empty() {
            return Err(Error::of(
                ErrorKind::Invalid,
                "a loader needs at least one file ending, such as \"png\"",
            ));
        }
        let ty = self.state.get()?.types.find(loader.repr.name());
        self.state.get_mut()?.types.hold(caller.id, ty.as_slice());
        caller.ledger.borrow_mut().loaders.push(Arc::new(loader));
        if !self.modules.building.get() {
            self.refresh();
        }
        Ok(())
    }

    /// The files in the game's asset folder that a loader makes this type from, and the names of those made in code.
    pub fn files_for(&self, ty: &str) -> Vec<String> {
        let files = folder::files_in(&self.assets.dir.borrow(), "").unwrap_or_default();
        let mut files = Vec::from_iter(files);
        files.retain(|path| self.loader_for(ty, path).is_some());
        let state = self.state.own();
        let assets =
            state.types.find(ty).into_iter().flat_map(|ty| state.world.assets(ty).values());
        files.extend(assets.filter(|asset| asset.made.is_some()).map(|asset| asset.path.clone()));
        files
    }

    pub(super) fn loader_of(&self, ty: &str, asset: &Asset) -> Option<Arc<Loader>> {
        match asset.made {
            Some(_) => self.last_loader(ty, Loader::reads_contents),
            None => self.loader_for(ty, &asset.path),
        }
    }

    /// The loader that makes this type from a file, or from a part of one.
    pub(super) fn loader_for(&self, ty: &str, path: &str) -> Option<Arc<Loader>> {
        files_and_parts(path).find_map(|(file, _)| self.last_loader(ty, |it| reads(it, file)))
    }

    /// The last in module order that makes this type, and fits.
    fn last_loader(&self, ty: &str, fits: impl Fn(&Loader) -> bool) -> Option<Arc<Loader>> {
        let fits = |loader: &&Arc<Loader>| loader.repr.name() == ty && fits(loader);
        let builds = self.modules.builds();
        builds.iter().rev().find_map(|it| it.ledger.borrow().loaders.iter().rfind(fits).cloned())
    }

    /// The loaders for contents that are made in code, in module order.
    pub(super) fn makers(&self) -> Vec<Weak<Loader>> {
        let mut makers = Vec::new();
        for build in self.modules.builds().iter() {
            let loaders = &build.ledger.borrow().loaders;
            makers.extend(loaders.iter().filter(|it| it.reads_contents()).map(Arc::downgrade));
        }
        makers
    }

    /// Says that no loader fits, and which endings would work.
    pub(super) fn no_loader(&self, ty: &str, path: &str) -> String {
        let mut endings = BTreeSet::new();
        for build in self.modules.builds().iter() {
            for loader in build.ledger.borrow().loaders.iter().filter(|it| it.repr.name() == ty) {
                endings.extend(loader.extensions.iter().filter_map(
                    |ending| match ending.as_str() {
                        "*" => None,
                        "/" => Some("`/`".to_owned()),
                        ending => Some(format!("`.{ending}`")),
                    },
                ));
            }
        }
        let cause = format!("no loader makes a `{ty}` from `{path}`");
        if endings.is_empty() {
            return format!("{cause}; add one for its ending");
        }
        format!("{cause}; the endings that work are {}", Vec::from_iter(endings).join(", "))
    }
}
