//! What the `rekindle` binary and [`Settings`](crate::Settings) need beyond the API.

use rekindle_api::{Error, Value};

use super::{Host, with_game};
use crate::assets::AssetStanding;
use crate::code::activity::Activity;
use crate::migrate::Precedence;
use crate::reconcile::Overrides;
use crate::snapshot;
use crate::state::Assignment;

#[doc(hidden)]
impl Host<'_> {
    /// Which module's code is running, for a watchdog or a signal handler.
    #[track_caller]
    pub fn activity(&mut self) -> Activity {
        with_game(self.0, |game| game.activity.clone())
    }

    /// Has a module come in without the code in which it has ended a process, if that is its
    /// loaders or its types' `Drop`. Enabling the module ends that.
    pub fn bar(&mut self, module: &str, what: &str) {
        with_game(self.0, |game| {
            game.modules.barred.borrow_mut().insert(module.into(), what.into())
        });
    }

    /// Says that the state lives on in another process, so that the game's end is not its values' end.
    pub fn hand_over(&mut self) {
        with_game(self.0, |game| game.own_state().world.mark_as_copied());
    }

    /// Follows the assets' files while no frames run, and says whether a load has finished.
    pub fn follow_assets(&mut self) -> bool {
        with_game(self.0, |game| game.assets().follow())
    }

    /// Whether a scene file may have been saved, and has come to rest.
    pub fn are_scenes_due(&mut self) -> bool {
        with_game(self.0, |game| game.assets.scenes.is_due())
    }

    /// Merges such files. Frames do that by themselves only until `note_assets` is first called.
    pub fn follow_scene_files(&mut self) {
        with_game(self.0, |game| game.follow_scene_files());
    }

    /// Waits for the assets that are being loaded, and lists those whose loaders have refused their files.
    pub fn broken_assets(&mut self) -> Vec<String> {
        with_game(self.0, |game| {
            game.assets().keep_in_step();
            game.assets().broken()
        })
    }

    /// Waits for the assets that are being loaded, unless a loader seems stuck.
    pub fn keep_assets_in_step(&mut self) {
        with_game(self.0, |game| game.assets().keep_in_step());
    }

    /// Sets initial values of resources that go before every module's, by addresses such as
    /// `Stats.turns`. A change counts as an edit to `build` does, and shows at once.
    ///
    /// An entry whose resource no module declares waits for one. If any other does not fit, the
    /// former entries stay, and the error has its position.
    #[track_caller]
    pub fn set_overrides(&mut self, entries: Vec<(String, Value)>) -> Result<(), (usize, Error)> {
        let outcome =
            with_game(self.0, |game| game.set_overrides(Overrides { entries, unknown: false }));
        outcome.map_err(|misfit| (misfit.position, misfit.error))
    }

    /// Says that the settings cannot be read. Until the next `set_overrides`, no difference in a
    /// resource's initial value counts as an edit, since an override may be missing from it.
    #[track_caller]
    pub fn doubt_overrides(&mut self) {
        with_game(self.0, |game| game.overrides.borrow_mut().unknown = true);
    }

    /// The positions of the overrides that have no effect now, each with the reason.
    #[track_caller]
    pub fn unused_overrides(&mut self) -> Vec<(usize, Error)> {
        let unused = with_game(self.0, |game| game.unused_overrides());
        unused.into_iter().map(|it| (it.position, it.error)).collect()
    }

    /// The first override that does not fit its resource, with its position. None has an effect then.
    #[track_caller]
    pub fn misfit_override(&mut self) -> Option<(usize, Error)> {
        let misfit =
            with_game(self.0, |game| game.unused_overrides()).into_iter().find(|it| it.misfits);
        misfit.map(|it| (it.position, it.error))
    }

    /// Suspends all modules, as the game's end would, and says whether any may have changed the state.
    pub fn suspend(&mut self) -> bool {
        with_game(self.0, |game| game.suspend_and_watch(&game.modules.all()))
    }

    /// Follows the folder of slots, begins to store the persistent resources if they have changed, and says whether
    /// they had.
    pub fn tend_saves(&mut self) -> bool {
        with_game(self.0, |game| {
            game.saves.slots.borrow_mut().follow_folder();
            game.store_persistent_later()
        })
    }

    /// Fails if a snapshot of the game as it is could not be opened again.
    pub fn check_readable(&mut self) -> Result<(), Error> {
        with_game(self.0, |game| snapshot::check_readable(&game.own_state()))
    }
}

/// Running frames again.
#[doc(hidden)]
impl Host<'_> {
    /// Gives `out` a snapshot in parts. Columns that have not changed give the same parts.
    pub fn snapshot_parts(&mut self, out: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        with_game(self.0, |game| game.snapshot(out))
    }

    /// Gives `out` the name and the hash of each type that has values.
    pub fn digest(&mut self, out: &mut dyn FnMut(&str, u64)) -> Result<(), Error> {
        with_game(self.0, |game| snapshot::digest(&game.own_state(), game.time.get(), out))
    }

    /// As `App::restore`, for a moment of this very game: an edit since then wins over play. Persistent resources are
    /// as they were then, and are not stored, until `return_to_present`.
    pub fn restore_past(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        with_game(self.0, |game| game.restore(snapshot, Precedence::Edit))
    }

    /// Puts the player's persistent resources in the place of the past's, and says whether any differed.
    pub fn return_to_present(&mut self) -> bool {
        with_game(self.0, |game| game.return_to_present())
    }

    /// Gives `out` a snapshot of the same moment, migrated to the running builds. One that is upgraded
    /// after each reload follows every migration, as the live game does.
    pub fn upgrade_snapshot(
        &mut self,
        snapshot: &[u8],
        out: &mut dyn FnMut(&[u8]),
    ) -> Result<(), Error> {
        with_game(self.0, |game| game.upgraded(snapshot, out))
    }

    /// For each value that was set by address soon after a snapshot, what that amounts to now, if a
    /// migration makes it something else. The snapshot is the one from before its upgrade.
    pub fn upgrade_assignments(
        &mut self,
        snapshot: &[u8],
        all: &[Assignment],
    ) -> Result<Vec<Option<Vec<Assignment>>>, Error> {
        with_game(self.0, |game| game.upgraded_assignments(snapshot, all))
    }

    /// Says whether the frames that run are the past's. What those save goes to no file.
    pub fn set_repeating(&mut self, repeating: bool) {
        with_game(self.0, |game| game.saves.set_repeating(repeating));
    }

    /// Whether a module has loaded a file since this was last asked.
    pub fn take_loads(&mut self) -> bool {
        with_game(self.0, |game| game.saves.has_loaded.take())
    }

    /// Takes back `App::exit`.
    pub fn cancel_exit(&mut self) {
        with_game(self.0, |game| game.exit_code.set(None));
    }

    /// Takes in the assets that have been loaded, and lists those whose standing has changed. From
    /// the first call on, frames no longer do this by themselves.
    pub fn note_assets(&mut self) -> Vec<AssetStanding> {
        with_game(self.0, |game| {
            [game.assets().note_standings(), game.saves.slots.borrow_mut().note_standings()]
                .concat()
        })
    }

    /// How all assets stood when they were last noted or imposed.
    pub fn noted_assets(&mut self) -> Vec<AssetStanding> {
        with_game(self.0, |game| {
            [game.assets().noted_standings(), game.saves.slots.borrow().noted_standings()].concat()
        })
    }

    /// Has modules see assets as they were noted, until the next `note_assets`. With `afresh`,
    /// earlier standings are forgotten.
    pub fn impose_assets(&mut self, standings: &[AssetStanding], afresh: bool) {
        with_game(self.0, |game| {
            let assets = game.saves.slots.borrow_mut().impose_standings(standings, afresh);
            game.assets().impose_standings(&assets, afresh);
        });
    }

    /// Whether an asset's file has been edited since this was last asked.
    pub fn take_asset_edits(&mut self) -> bool {
        with_game(self.0, |game| game.assets().take_edits())
    }
}
