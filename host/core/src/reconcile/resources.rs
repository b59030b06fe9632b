//! Merges the initial values of resources into the live ones.
//!
//! Only a change to what one module declares is an edit. When the module whose value counts is
//! missing for a while, another's value counts in its place, and its own base lies *dormant* until
//! it is back. Neither changes the live value.

use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::TypeIndex;
use rekindle_api::Error;

use super::column_migration::Base;
use super::overrides::Effective;
use super::{TypePlan, hint_if_unsteady};
use crate::migrate::Precedence;
use crate::notice::Change;
use crate::state::types::ResourceBase;
use crate::state::{ModuleId, State};
use crate::store::{Column, NONE};

/// How the modules that declare resources stand in a transaction.
pub trait Sources {
    /// Whether its new build has the declared values in a world of its own.
    fn is_staged(&self, module: ModuleId) -> bool;
    /// Whether it starts afresh.
    fn is_reset(&self, module: ModuleId) -> bool;
    /// Whether it goes for good.
    fn is_forgotten(&self, module: ModuleId) -> bool;
    /// Whether it will not be running, and may come back.
    fn is_missing(&self, module: ModuleId) -> bool;
    /// Runs the code of its types, and says whether a failure of that stops the transaction.
    fn run(
        &self,
        module: ModuleId,
        work: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error>;
}

/// What is to be done to the resources once their types have changed, in this order.
#[derive(Default)]
pub struct ResourceEdits {
    pub deletions: Vec<TypeIndex>,
    /// The values that move over from a module's staged world.
    pub adoptions: Vec<(ModuleId, TypeIndex)>,
    pub values: Vec<(TypeIndex, Column)>,
    /// For next time: each one's base, and its dormant ones.
    pub bases: Vec<(TypeIndex, ResourceBase, Vec<ResourceBase>)>,
    pub changes: Vec<(ModuleId, Change)>,
}

/// A failure comes with the module whose value it is about.
pub fn merge_resources(
    state: &State,
    types: &mut TypePlan,
    initials: &BTreeMap<TypeIndex, Effective>,
    sources: &dyn Sources,
) -> Result<ResourceEdits, (ModuleId, Error)> {
    let mut merge = Merge { state, types, sources, edits: ResourceEdits::default() };
    let abandons = |&module: &ModuleId| sources.is_reset(module) || sources.is_forgotten(module);
    for (ty, entry) in state.types.iter().filter(|(ty, _)| !initials.contains_key(ty)) {
        if !entry.owners.is_empty() && entry.owners.iter().all(abandons) {
            merge.edits.deletions.push(ty);
        }
    }
    for (&ty, initial) in initials {
        if merge.is_settled(ty, initial) {
            continue;
        }
        let outcome = sources.run(initial.module, &mut || merge.resource(ty, initial));
        outcome.map_err(|error| (initial.module, error))?;
    }
    Ok(merge.edits)
}

struct Merge<'a> {
    state: &'a State,
    types: &'a mut TypePlan,
    sources: &'a dyn Sources,
    edits: ResourceEdits,
}

impl Merge<'_> {
    /// Whether this very declaration has been merged already, as those of the modules that stay have.
    fn is_settled(&self, ty: TypeIndex, initial: &Effective) -> bool {
        let entry = &self.state.types[ty];
        entry.base.as_ref().is_some_and(|base| Rc::ptr_eq(&base.value, &initial.value))
            && entry.dormant.is_empty()
            && !self.types.changes.contains_key(&ty)
            && !entry.owners.iter().any(|&owner| self.sources.is_reset(owner))
    }

    fn resource(&mut self, ty: TypeIndex, initial: &Effective) -> Result<(), Error> {
        let (state, module) = (self.state, initial.module);
        let formers = self.types.sources(ty);
        let entry =
            formers.iter().map(|&from| &state.types[from]).find(|entry| entry.base.is_some());
        let next = ResourceBase {
            module: Some(module),
            value: initial.value.clone(),
            source: initial.source,
            precedence: Precedence::Edit,
        };
        let absent =
            entry.is_none() && formers.iter().all(|&from| state.world.value(NONE, from).is_none());
        let mut owners = state.types[ty].owners.iter().chain([&module]);
        if absent || owners.any(|&owner| self.sources.is_reset(owner)) {
            self.edits.bases.push((ty, next, Vec::new()));
            return self.insert(ty, initial);
        }

        let (mut base, mut dormant) = (None, Vec::new());
        if let Some(entry) = entry {
            dormant.clone_from(&entry.dormant);
            base = self.base_for(module, entry.base.clone(), &entry.owners, &mut dormant);
        }
        if initial.in_doubt && base.is_some() {
            return self.merge(ty, initial, None);
        }
        self.edits.bases.push((ty, next, dormant));
        // The same code and settings make no edit, even if `build` gives another value each time.
        if let Some(base) = base.take_if(|base| base.source != 0 && base.source == initial.source) {
            self.edits
                .changes
                .extend(hint_if_unsteady(&base.value, &initial.value).map(|hint| (module, hint)));
        }
        self.merge(ty, initial, base.as_ref())
    }

    /// The base that a module's value is to be compared with, if any can show an edit.
    fn base_for(
        &self,
        module: ModuleId,
        last: Option<ResourceBase>,
        owners: &[ModuleId],
        dormant: &mut Vec<ResourceBase>,
    ) -> Option<ResourceBase> {
        let own = dormant.extract_if(.., |base| base.module == Some(module)).last();
        dormant.retain(|base| base.module.is_some_and(|owner| self.sources.is_missing(owner)));
        let mut last = last?;
        let is_missing = |&owner: &ModuleId| owner != module && self.sources.is_missing(owner);
        // A snapshot of 0.1.0 does not say whose value counted.
        last.module = last.module.or_else(|| owners.iter().copied().find(is_missing));
        if last.module.as_ref().is_some_and(is_missing) && owners.contains(&module) {
            dormant.push(last);
            return own;
        }
        own.or(Some(last))
    }

    fn insert(&mut self, ty: TypeIndex, initial: &Effective) -> Result<(), Error> {
        let staged = self.sources.is_staged(initial.module);
        self.edits.deletions.push(ty);
        if staged {
            self.edits.adoptions.push((initial.module, ty));
        }
        if initial.overridden || !staged {
            let value =
                Column::decode(self.types.target(self.state, ty), initial.value.packed(), 1)?;
            self.edits.values.push((ty, value));
        }
        Ok(())
    }

    fn merge(
        &mut self,
        ty: TypeIndex,
        initial: &Effective,
        base: Option<&ResourceBase>,
    ) -> Result<(), Error> {
        if !self.types.reshapes(ty) && base.is_none_or(|base| base.value == initial.value) {
            return Ok(());
        }
        let name = self.types.target(self.state, ty).short_name();
        // Without a value, it is the game that has removed it.
        let Some(migration) = self.types.migration_of(self.state, NONE, ty) else { return Ok(()) };
        let precedence = base.map_or(Precedence::Edit, |base| base.precedence);
        let base =
            base.map(|base| Base { schema: &base.value.schema, packed: base.value.packed() });
        for remark in migration.merge(
            &self.state.world,
            (NONE, false),
            base,
            initial.value.packed(),
            precedence,
        )? {
            let change = Change::new(remark.kind, format!("{name}{}", remark.path), remark.detail);
            self.edits.changes.push((initial.module, change));
        }
        Ok(())
    }
}
