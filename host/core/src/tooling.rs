//! What the `rekindle` binary and [`Settings`](crate::Settings) need beyond the API.

use rekindle_api::{Error, Value};

use crate::activity::Activity;
use crate::assets::AssetStanding;
use crate::embed::{Host, with_game};
use crate::game::Game;

#[doc(hidden)]
impl Host<'_> {
    /// Which module's code is running, for a watchdog or a signal handler.
    #[track_caller]
    pub fn activity(&mut self) -> Activity {
        with_game(self.0, |game| game.activity.clone())
    }

    /// Follows the assets' files while no frames run, and says whether a load has finished.
    pub fn follow_assets(&mut self) -> bool {
        with_game(self.0, Game::follow_assets)
    }

    /// Waits for the assets that are being loaded, unless a loader seems stuck.
    pub fn keep_assets_in_step(&mut self) {
        with_game(self.0, Game::keep_assets_in_step);
    }

    /// Sets initial values of resources that go before every module's, by addresses such as
    /// `Stats.turns`. A change counts as an edit to `build` does, and shows at once.
    ///
    /// An entry whose resource no module declares waits for one. If any other does not fit, the
    /// former entries stay, and the error has its position.
    #[track_caller]
    pub fn set_overrides(&mut self, overrides: Vec<(String, Value)>) -> Result<(), (usize, Error)> {
        with_game(self.0, |game| game.set_overrides(overrides))
    }

    /// The positions of the overrides that have no effect now, each with the reason.
    #[track_caller]
    pub fn unused_overrides(&mut self) -> Vec<(usize, Error)> {
        with_game(self.0, Game::unused_overrides)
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
        with_game(self.0, |game| game.digest(out))
    }

    /// Takes back `App::exit`.
    pub fn cancel_exit(&mut self) {
        with_game(self.0, |game| game.exit_code.set(None));
    }

    /// Takes in the assets that have been loaded, and lists those whose standing has changed. From
    /// the first call on, frames no longer do this by themselves.
    pub fn note_assets(&mut self) -> Vec<AssetStanding> {
        with_game(self.0, Game::note_assets)
    }

    /// How all assets stood when they were last noted or imposed.
    pub fn noted_assets(&mut self) -> Vec<AssetStanding> {
        with_game(self.0, Game::noted_assets)
    }

    /// Has modules see assets as they were noted, until the next `note_assets`. With `afresh`,
    /// earlier standings are forgotten.
    pub fn impose_assets(&mut self, standings: &[AssetStanding], afresh: bool) {
        with_game(self.0, |game| game.impose_assets(standings, afresh));
    }

    /// Whether an asset's file has been edited since this was last asked.
    pub fn take_asset_edits(&mut self) -> bool {
        with_game(self.0, Game::take_asset_edits)
    }
}
