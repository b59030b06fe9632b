//! Reconciles the state in a snapshot with the running builds.

use rekindle_abi::TypeIndex;
use rekindle_api::Error;

use super::Exclusive;
use super::transaction::{Occasion, Request};
use crate::migrate::Precedence;
use crate::modules::Build;
use crate::reconcile::{identify, upgrade};
use crate::snapshot::{Contents, read, write};
use crate::state::types::Entry;
use crate::state::{Assignment, State};

impl Exclusive<'_> {
    /// `precedence` says what wins where both play and an edit since have changed a value.
    pub fn restore(&self, bytes: &[u8], precedence: Precedence) -> Result<(), Error> {
        let contents = Contents::of(bytes)?;
        let mut state = Box::new(self.read_state(&contents, precedence)?);
        state.free_unmentioned_assets(bytes, &self.own_state());
        let stale: Vec<_> = self
            .modules
            .builds()
            .iter()
            .filter(|b| self.must_rebuild(b, &state))
            .map(|b| b.id)
            .collect();
        let arrivals = self.modules.rebuilds(|build| stale.contains(&build.id))?;
        let occasion = Occasion::Restore(state, contents.clock());
        let goes_back = precedence == Precedence::Edit;
        self.transact(Request { arrivals, occasion, goes_back, ..Request::default() }).into_result()
    }

    fn read_state(&self, contents: &Contents<'_>, precedence: Precedence) -> Result<State, Error> {
        let mut state = read(contents, &self.own_state(), &self.modules.builds(), precedence)?;
        if precedence == Precedence::Play {
            self.strip_persistent(&mut state);
        }
        Ok(state)
    }

    /// A snapshot of the same moment as the running builds would have taken it. The game is untouched.
    pub fn upgraded(&self, bytes: &[u8], out: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let contents = Contents::of(bytes)?;
        self.with_upgraded(&contents, Precedence::Edit, |state| write(state, contents.clock(), out))
    }

    /// Fails if a player's save does not fit the running builds. The game is untouched.
    pub fn rehearse_restore(&self, bytes: &[u8]) -> Result<(), Error> {
        self.with_upgraded(&Contents::of(bytes)?, Precedence::Play, |_| Ok(()))
    }

    fn with_upgraded(
        &self,
        contents: &Contents<'_>,
        precedence: Precedence,
        then: impl FnOnce(&State) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut state = self.read_state(contents, precedence)?;
        let outcome = upgrade(
            &mut state,
            &self.modules.all(),
            &self.overrides.borrow(),
            &self.activity.0.frame,
            &|path| self.assets.scene_file(path),
        )
        .and_then(|()| then(&state));
        state.world.mark_as_copied();
        outcome
    }

    /// For each value that was set by address soon after a snapshot, what that amounts to for the running
    /// builds, if a migration makes it something else.
    pub fn upgraded_assignments(
        &self,
        bytes: &[u8],
        all: &[Assignment],
    ) -> Result<Vec<Option<Vec<Assignment>>>, Error> {
        let live = self.own_state();
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut past =
            read(&Contents::of(bytes)?, &live, &self.modules.builds(), Precedence::Edit)?;
        past.world.mark_as_copied();
        Ok(all.iter().map(|one| past.upgraded_assignment(&live, one)).collect())
    }

    /// Whether a build could not go on in a restored state, and `build` must run again: its
    /// closures may hold ids or layers that are others there, `start` or `resume` would add things twice, or
    /// its library may hold a type of the snapshot that it has not used yet.
    fn must_rebuild(&self, build: &Build, next: &State) -> bool {
        let Some(declaration) = build.declaration.get() else { return false };
        let live = self.own_state();
        let mut layers = live.layers.all().iter().filter(|layer| layer.holders.contains(&build.id));
        let unused = |(ty, entry): (TypeIndex, &Entry)| {
            entry.homes.contains(&build.id) && entry.users.is_empty() && next.world.count(ty) > 0
        };
        let ids = declaration.scene.entities.iter().map(|entity| &entity.id);
        build.grew_in_resume.get().is_some()
            || (build.grew_in_start.get() && !next.records[build.id].started)
            || declaration.scene.entities != next.records[build.id].base.declared.entities
            || identify(next, &[(build.id, &declaration.scene)], &self.modules.builds())[0]
                .iter()
                .ne(ids)
            || layers.any(|layer| next.layers.find(&layer.name) != Some(layer.number))
            || (build.origin().library.is_some() && next.types.iter().any(unused))
    }
}
