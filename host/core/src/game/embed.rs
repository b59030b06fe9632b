//! What only the program that owns the game may do.

use std::path::Path;

use rekindle_api::__host::Root;
use rekindle_api::{App, Entity, Error, Module};

use super::saves::Place;
use super::{Exclusive, Owner};
use crate::code::{Instance, failure};
use crate::notice::{Fault, Notice};
use crate::problem::Problem;
use crate::state::types::Parked;

/// Makes and steers an [`App`]. It is a trait so that plugins compile none of the host.
pub trait Embed: Sized + sealed::Sealed {
    /// An empty game. Dropping it tears its modules down, in reverse order.
    fn new() -> Self;

    /// What only the owner of the game may do.
    ///
    /// # Panics
    /// Its methods panic on the `App` that a system or a module is given.
    fn host(&mut self) -> Host<'_>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for rekindle_api::App {}
}

impl Embed for App {
    fn new() -> Self {
        Instance::embed(Owner::new)
    }

    fn host(&mut self) -> Host<'_> {
        Host(self)
    }
}

/// Runs `call` with the game of the embedder's `App`, as an exclusive call.
#[track_caller]
pub(crate) fn with_game<R>(app: &mut App, call: impl FnOnce(&Exclusive<'_>) -> R) -> R {
    /// Keeps a panic of the host's own from passing in silence.
    struct Telling;
    impl Drop for Telling {
        fn drop(&mut self) {
            if std::thread::panicking() {
                failure::log_uncollected();
            }
        }
    }

    let outcome = Root::exclusive(app, |owner| {
        let Owner(game) = owner?.downcast_ref()?;
        let _telling = Telling;
        Some(game.exclusive(&game.modules.root(), call))
    });
    outcome.expect(
        "only the `App` from `App::new` may do this, and not the one that a module is given",
    )
}

/// The owner's side of an [`App`], from [`Embed::host`].
#[derive(Debug)]
pub struct Host<'a>(pub(crate) &'a mut App);

/// Faults, news and frames.
impl Host<'_> {
    /// Has a panic in a system pause its module and go to `boundary`, while the others go on.
    /// Without a boundary, it stops the frame and reaches the caller of `update`.
    #[track_caller]
    pub fn set_error_boundary(&mut self, boundary: impl FnMut(&Fault) + 'static) {
        with_game(self.0, |game| game.set_fault_handler(Box::new(boundary)));
    }

    /// Has `listener` told when modules and plugins come, go or are refused.
    #[track_caller]
    pub fn on_notice(&mut self, listener: impl FnMut(&Notice) + 'static) {
        with_game(self.0, |game| game.set_listener(Box::new(listener)));
    }

    /// Pauses a module as a fault would, until its next build or until it is enabled. One that is
    /// not there yet comes in paused, and does not start or resume until then.
    #[track_caller]
    pub fn pause_module(&mut self, name: &str, message: impl Into<String>) {
        with_game(self.0, |game| game.modules.pause_module(name, message.into()));
    }

    /// Sets what [`App::is_seeking`](crate::App::is_seeking) says.
    #[track_caller]
    pub fn set_seeking(&mut self, seeking: bool) {
        with_game(self.0, |game| game.activity.progress().set_seeking(seeking));
    }
}

/// Modules and their state.
impl Host<'_> {
    /// Puts a linked module in the place of the one of its name, just as a plugin is reloaded.
    /// With `force`, values that fit nowhere are reset. If it fails, the game is as it was.
    #[track_caller]
    pub fn reload_module(&mut self, module: impl Module, force: bool) -> Result<(), Error> {
        with_game(self.0, |game| game.reload_module(Instance::linked(module), force))
    }

    /// The identities of an entity's components, in order of name.
    #[track_caller]
    pub fn components(&mut self, entity: Entity) -> Vec<String> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let slot = state.world.slot(crate::store::raw(entity));
            let types =
                slot.iter().flat_map(|slot| state.world.tables()[slot.table as usize].types());
            let mut names: Vec<_> = types.map(|&ty| state.types[ty].name.clone()).collect();
            names.sort();
            names
        })
    }

    /// The state that waits for code which is gone, by name.
    #[track_caller]
    pub fn parked(&mut self) -> Vec<Parked> {
        with_game(self.0, |game| game.parked())
    }

    /// Drops the parked state of this name, or all of it, and says how many entries that was. It
    /// fails if nothing has the name.
    #[track_caller]
    pub fn discard_parked(&mut self, name: Option<&str>) -> Result<usize, Error> {
        with_game(self.0, |game| game.discard_parked(name))
    }

    /// Puts the parked entities of this name or id back, as if `start` had spawned them, and says how
    /// many that was. It fails if there is none.
    #[track_caller]
    pub fn unpark(&mut self, name: &str) -> Result<usize, Error> {
        with_game(self.0, |game| game.own_state().unpark(name))
    }

    /// As [`App::save`](crate::App::save), between the `suspend` and the `resume` of all modules, so
    /// that the file also has what they hold outside the state.
    #[track_caller]
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        with_game(self.0, |game| game.save_whole(&Place::File(path.as_ref().into())))
    }
}

/// What the player keeps.
impl Host<'_> {
    /// Sets the folder of [persistent resources](App::persistent) and [slots](App::save_slot), and brings in what
    /// it holds. It is made when there is something to store. Without one, both last only as long as the game.
    #[track_caller]
    pub fn set_save_dir(&mut self, dir: impl AsRef<Path>) {
        let dir = std::path::absolute(&dir).unwrap_or_else(|_| dir.as_ref().into());
        with_game(self.0, |game| {
            game.saves.slots.borrow_mut().set_dir(&dir);
            game.open_persistent(&dir);
        });
    }

    /// Stores the persistent resources now, if they have changed. A [`Runner`](crate::Runner) does that as the game
    /// runs, and so does the end of any game.
    #[track_caller]
    pub fn store_persistent(&mut self) -> Result<(), Error> {
        with_game(self.0, |game| game.store_persistent())
    }
}

/// Assets.
impl Host<'_> {
    /// Sets the asset folder, which is `assets` at first.
    #[track_caller]
    pub fn set_asset_dir(&mut self, dir: impl AsRef<Path>) {
        with_game(self.0, |game| {
            game.assets().set_dir(dir.as_ref());
            game.follow_scene_files();
        });
    }

    /// Sets whether assets are loaded again when their files change. They are at first, unless
    /// the feature `plugins` is off.
    #[track_caller]
    pub fn set_asset_watching(&mut self, on: bool) {
        with_game(self.0, |game| game.assets().set_watching(on));
    }

    /// Reads the scene files again, and merges those that have changed. A game whose assets are watched does this by
    /// itself.
    #[track_caller]
    pub fn reload_scenes(&mut self) {
        with_game(self.0, |game| {
            game.assets.scenes.note_changes_to_all();
            game.follow_scene_files();
        });
    }

    /// The scene files that are not in the game as they stand.
    #[track_caller]
    pub fn scene_problems(&mut self) -> Vec<Problem> {
        with_game(self.0, |game| game.scene_problems())
    }

    /// Waits until no asset is being loaded.
    #[track_caller]
    pub fn wait_for_assets(&mut self) {
        with_game(self.0, |game| game.assets().take_loaded(true));
    }
}
