//! Optimised builds, which take the place of running ones unseen.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::App;

use super::Plugins;
use super::files::Files;
use super::stager::StagerCommand;
use crate::code::Library;
use crate::code::activity::BuildStatus::Arriving;
use crate::game::{Exclusive, LOOKUP, Request, with_game};
use crate::modules::{Arrival, Build};

/// What has come of an optimised build.
#[derive(Debug)]
pub struct Swap {
    /// The plugin's own file.
    pub path: PathBuf,
    /// Why the running build stays, if it does.
    pub outcome: Result<(), String>,
}

/// An optimised build that the staging thread has tried to open.
pub struct Optimised {
    pub original: Arc<Library>,
    pub opened: Result<Arc<Library>, String>,
}

#[doc(hidden)]
impl Plugins {
    /// Why no optimised build of a file could be swapped in unseen, where that is known beforehand.
    pub fn obstacle_to_swap(&self, app: &mut App, path: &Path) -> Option<String> {
        with_game(app, |game| game.obstacle_to_swap(&*self.files.settled_build(game, path)?))
    }

    /// Offers the library at `file` as an optimised build of the one that is running from `path`. The caller
    /// answers for their having the same source, and for their statics. [`take_swaps`](Self::take_swaps)
    /// tells the outcome, unless a newer build has overtaken it.
    pub fn offer_optimised(&mut self, app: &mut App, path: &Path, file: PathBuf) {
        let running = with_game(app, |game| self.files.settled_build(game, path));
        let original = running.and_then(|build| build.origin().library.clone());
        if let Some(original) = original.filter(|library| !library.is_optimised()) {
            self.send(StagerCommand::Optimised { file, original });
        }
    }

    /// What has come of optimised builds since the last call.
    pub fn take_swaps(&mut self) -> Vec<Swap> {
        std::mem::take(&mut self.files.swaps)
    }

    /// Whether the build that is running from a file is an optimised one that was swapped in.
    pub fn is_optimised(&self, app: &mut App, path: &Path) -> bool {
        with_game(app, |game| {
            let builds = game.modules().all();
            let mut libraries = builds.iter().filter_map(|build| build.origin().library.as_ref());
            libraries.any(|library| library.source() == path && library.is_optimised())
        })
    }
}

impl Files {
    pub(super) fn swap_in(
        &mut self,
        game: &Exclusive<'_>,
        Optimised { original, opened }: Optimised,
    ) {
        let path = original.source().to_owned();
        let running = self.settled_build(game, &path);
        let Some(old) = running.filter(|build| build.origin().image() == original.id()) else {
            return;
        };
        let outcome = opened.and_then(|library| {
            swap(game, old, &library)?;
            self.note_stand_in(&library);
            Ok(())
        });
        self.swaps.push(Swap { path, outcome });
    }
}

fn swap(game: &Exclusive<'_>, old: Rc<Build>, library: &Arc<Library>) -> Result<(), String> {
    if let Some(obstacle) = game.obstacle_to_swap(&old) {
        return Err(obstacle);
    }
    let instance =
        game.activity().0.frame.during(old.site("open", Arriving), || library.instantiate(LOOKUP));
    let instance = instance.map_err(|failure| failure.to_string())?;
    let rank = old.rank.clone();
    let arrivals = vec![Arrival { instance, rank, ancestors: Vec::new(), replaces: Some(old) }];
    let outcome = game.transact(Request { arrivals, unseen: true, ..Request::default() });
    outcome.into_result().map_err(|error| error.to_string())
}
