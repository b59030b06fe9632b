//! Registers types. Outside `build`, that is a transaction of one type.
//!
//! It may happen while the caller borrows other state, so it moves nothing but that type's values.

use std::collections::BTreeMap;
use std::sync::Arc;

use rekindle_abi::{Registration, TypeIndex};
use rekindle_api::{Error, ErrorKind};

use super::agreement::agree;
use super::{Misfits, TypeChange, TypeOutcome, TypePlan, find_renames};
use crate::code::logging::say;
use crate::modules::{Build, Modules};
use crate::notice::ChangeKind;
use crate::state::types::{User, can_coexist, is_version, version_name};
use crate::state::{ROOT, StateCell};
use crate::store::Repr;

/// Registers types for the builds of one game.
pub struct Registrar<'a> {
    pub state: &'a StateCell,
    pub modules: &'a Modules,
}

impl Registrar<'_> {
    pub fn register(
        &self,
        build: &Build,
        repr: Arc<Repr>,
        why: Registration,
    ) -> Result<TypeIndex, Error> {
        if why != Registration::EVENT || self.modules.building.get() {
            return self.register_exactly(build, repr, why);
        }
        let (name, state) = (version_name(&repr), self.state.get()?);
        let used = state.versions_of(repr.name()).filter(|it| state.types[it.0].is_in_use());
        let used: Vec<_> = used.map(|(_, other)| other).collect();
        let fits =
            !repr.traits.opaque && used.iter().all(|it| can_coexist(&it.schema, &repr.schema));
        let alone = used.iter().all(|other| !is_version(other.name()));
        let has_own = fits && state.types.find(&name).is_some();
        drop(state);
        if !fits && !alone {
            return Err(Error::of(
                ErrorKind::Conflict,
                format!(
                    "`{}` and other modules have versions of the event `{}` that differ by more than \
                 additions; build them from the same source",
                    build.name(),
                    repr.name()
                ),
            ));
        }
        if !has_own {
            match self.register_exactly(build, Arc::clone(&repr), why) {
                Err(_) if fits => {}
                outcome => return outcome,
            }
        }
        let repr = Arc::into_inner(repr).expect("a type that was refused is held nowhere");
        self.register_exactly(build, repr.renamed(name)?, why)
    }

    /// Registers it under its own name, in the one version that all its users share.
    fn register_exactly(
        &self,
        build: &Build,
        repr: Arc<Repr>,
        why: Registration,
    ) -> Result<TypeIndex, Error> {
        let mut guard = self.state.get_mut()?;
        let state = &mut *guard;
        let ty = state.types.intern(repr.name());
        state.world.cover(ty);
        if let Some(staging) = &mut state.staging {
            staging.register(ty, &repr, why != Registration::OFFER)?;
            if state.world.repr(ty).is_none() && why != Registration::OFFER {
                state.world.retype(ty, &repr, None);
            }
            return Ok(ty);
        }

        let (before, module) = (state.types[ty].users.clone(), build.id);
        let own = before.iter().find(|user| user.module == module);
        if own.is_some_and(|own| own.strong && !own.repr.shares_with(&repr)) {
            return Err(Error::of(
                ErrorKind::Conflict,
                format!("two types have the identity `{}`; rename one", repr.name()),
            ));
        }
        let strong =
            module != ROOT || why == Registration::DECLARE || own.is_some_and(|own| own.strong);
        let others = before.iter().filter(|user| user.module != module).cloned();
        let users =
            [User { module, repr: Arc::clone(&repr), strong }].into_iter().chain(others).collect();
        let live = state.world.repr(ty).map(|repr| &**repr);
        let (exact, was_in_use) = (why != Registration::EVENT, state.types[ty].is_in_use());
        let varies = !exact && state.may_vary(ty);
        let users =
            agree(state, live, users, &self.modules.builds(), |other| other == module, varies);
        let users = users.map_err(|refusal| Error::of(ErrorKind::Conflict, refusal.reason))?;
        if users[0].module != module {
            return Err(Error::of(
                ErrorKind::Conflict,
                format!("a plugin has another version of `{}` than the host", repr.name()),
            ));
        }

        // A build that is leaving renames nothing: an arriving one may have the former name.
        let may_rename = before.is_empty() && !self.modules.transacting.get();
        let is_vacated =
            |from, _: &User| Ok::<_, Error>(may_rename && state.types[from].users.is_empty());
        let renames = find_renames(state, &BTreeMap::from([(ty, users.clone())]), is_vacated)?;
        let misfits = if build.forced.get() { Misfits::Reset } else { Misfits::Refuse };
        let mut plan = TypePlan { changes: BTreeMap::new(), renames, misfits };
        // Values that are in use stay where they are, since the caller may be borrowing them.
        if live.is_some_and(|live| live.code().is_some() && live.shares_with(&repr)) {
            plan.renames.clear();
            let outcome = TypeOutcome::Carried(Vec::new());
            plan.changes.insert(ty, TypeChange { ty, users: users.clone(), outcome });
        } else {
            plan.carry(state, ty, users.clone());
        }
        let mut changes = Vec::new();
        for change in plan.changes.values_mut() {
            change
                .migrations_mut()
                .iter_mut()
                .try_for_each(|migration| migration.convert(&state.world, false))?;
            changes = change.changes(state);
        }
        let evicted: Vec<_> = before
            .iter()
            .filter(|old| users.iter().all(|user| user.module != old.module))
            .collect();
        let old = state.change_types(plan).old;
        // The embedder's reads pin nothing, and what it stores shows by itself.
        state.types[ty].exact |= exact && strong;
        state.join_versions(|other| other == ty && !was_in_use);
        drop((old, guard));

        if evicted.iter().any(|user| user.module == ROOT) {
            self.modules.root().instance.forget_types();
        }
        for change in changes.iter().filter(|change| change.kind != ChangeKind::TypeRestored) {
            say!(info, target: build.name(), "{change}");
        }
        Ok(ty)
    }
}
