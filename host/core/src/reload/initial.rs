//! Reconciles what builds declare with the live resources and entities.
//!
//! Each value has three versions: the live one, the one that was last declared (its base), and the
//! one that is declared now. What differs between the last two is an edit, and wins.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::Writer;
use rekindle_api::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lane::{Lane, Misfits};
use super::overrides::effective;
use super::plan::Scope;
use super::report::Report;
use super::retype::{Fate, TypeChange};
use super::{Refusal, Verdict};
use crate::logging::say;
use crate::migrate::{Edit, Migration, merge};
use crate::modules::{Build, Declared, DeclaredEntity, ModuleId};
use crate::notice::{Change, ChangeKind};
use crate::store::{Column, NONE, Repr};
use crate::types::Values;

/// What is done to the world once its types have changed, in this order. `NONE` is the resource.
#[derive(Default)]
pub(super) struct Edits {
    pub deletions: Vec<(Entity, TypeIndex)>,
    /// The values that move over from a module's staged world, beside its new entities.
    pub adoptions: FxHashSet<(ModuleId, Entity, TypeIndex)>,
    pub values: Vec<(Entity, TypeIndex, Column)>,
    pub names: Vec<(Entity, Rc<str>)>,
    pub parents: Vec<(Entity, Entity)>,
    pub despawns: Vec<Entity>,
    /// The bases for next time.
    pub resource_bases: Vec<(TypeIndex, Rc<Values>)>,
    pub scene_bases: Vec<(ModuleId, Declared)>,
}

struct Reconciler<'a> {
    scope: &'a Scope<'a>,
    changes: FxHashMap<TypeIndex, &'a TypeChange>,
    edits: Edits,
    report: &'a mut Report,
}

impl Scope<'_> {
    pub fn plan_edits(&self, types: &[TypeChange], report: &mut Report) -> Result<Edits, Refusal> {
        let changes = types.iter().map(|change| (change.ty, change)).collect();
        let mut reconciler = Reconciler { scope: self, changes, edits: Edits::default(), report };
        reconciler.resources()?;
        for build in self.merging() {
            let merged = self.migrating(build.id, || reconciler.scene(build));
            merged.map_err(|error| Refusal::of(build.id, Verdict::Rejected, error))?;
        }
        Ok(reconciler.edits)
    }
}

impl<'a> Reconciler<'a> {
    /// The repr that a type which has users will have.
    fn target(&self, ty: TypeIndex) -> &'a Arc<Repr> {
        let changed =
            self.changes.get(&ty).and_then(|change| change.users.first()).map(|user| &user.repr);
        changed.or(self.scope.state.world.repr(ty)).expect("a declared type has a user")
    }

    fn lanes(&self, ty: TypeIndex) -> Option<&'a [Lane]> {
        match &self.changes.get(&ty)?.fate {
            Fate::Carried(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// The types whose values will be this one's, in order of precedence.
    fn sources(&self, ty: TypeIndex) -> Vec<TypeIndex> {
        self.lanes(ty).map_or(vec![ty], |lanes| lanes.iter().map(|lane| lane.from).collect())
    }

    fn note(&mut self, module: ModuleId, kind: ChangeKind, subject: String, detail: &str) {
        self.report.add(module, Change::new(kind, subject, detail));
    }

    fn resources(&mut self) -> Result<(), Refusal> {
        let (scope, types) = (self.scope, &self.scope.state.types);
        let (initials, _) =
            effective(scope.next, scope.overrides, |_, ty| Arc::clone(self.target(ty)));
        let resets = |module: &ModuleId| scope.fresh && scope.candidate(*module).is_some();
        let abandons = |module: &ModuleId| resets(module) || scope.forget.contains(module);
        for (ty, entry) in types.iter().filter(|(ty, _)| !initials.contains_key(ty)) {
            if !entry.owners.is_empty() && entry.owners.iter().all(abandons) {
                self.edits.deletions.push((NONE, ty));
            }
        }
        for (ty, initial) in initials {
            let module = initial.module;
            let staged = scope.candidate(module).is_some();
            let as_before =
                types[ty].base.as_ref().is_some_and(|it| Rc::ptr_eq(it, &initial.value));
            if as_before && !scope.fresh && self.lanes(ty).is_none() {
                continue;
            }
            let sources = self.sources(ty);
            let bases: Vec<_> =
                sources.iter().filter_map(|&from| types[from].base.as_deref()).collect();
            let absent = bases.is_empty()
                && sources.iter().all(|&from| scope.state.world.value(NONE, from).is_none());
            let merged = scope.migrating(module, || {
                if !absent && !resets(&module) && !types[ty].owners.iter().any(resets) {
                    return self.merge(module, ty, &bases, &initial.value);
                }
                self.edits.deletions.push((NONE, ty));
                self.edits.adoptions.extend(staged.then_some((module, NONE, ty)));
                if initial.overridden || !staged {
                    self.put(NONE, ty, initial.value.packed())
                } else {
                    Ok(())
                }
            });
            match merged {
                Err(error) if scope.is_inevitable() => say!(error, target: "rekindle", "{error}"),
                Err(error) => return Err(Refusal::of(module, Verdict::Rejected, error)),
                Ok(()) => {}
            }
            self.edits.resource_bases.push((ty, initial.value));
        }
        Ok(())
    }

    fn scene(&mut self, build: &Build) -> Result<(), Error> {
        let (module, state) = (build.id, self.scope.state);
        let Some(mut new) = build.declaration.get().map(|all| all.scene.clone()) else {
            return Ok(());
        };
        let old = if self.scope.fresh { &Declared::default() } else { &state.records[module].base };
        if old.entities != new.entities {
            self.entities(module, old, &new);
        }
        if !old.entities.is_empty() {
            for (&ty, declared) in &new.columns {
                let sources = self.sources(ty);
                let bases: Vec<_> = sources
                    .iter()
                    .filter_map(|from| old.columns.get(from))
                    .map(|base| &**base)
                    .collect();
                self.merge(module, ty, &bases, declared)?;
            }
            self.withdrawn(module, old, &mut new);
        }
        self.edits.scene_bases.push((module, new));
        Ok(())
    }

    fn entities(&mut self, module: ModuleId, old: &Declared, new: &Declared) {
        let mut former: FxHashMap<_, _> =
            old.entities.iter().map(|entity| (entity.id, entity)).collect();
        let reloading = self.scope.state.records[module].joined && !self.scope.fresh;
        let label = |entity: &DeclaredEntity| match &*entity.name {
            "" => crate::store::show(entity.id).to_string(),
            name => name.to_owned(),
        };
        let mut moved = FxHashSet::default();
        for entity in new.entities.iter().filter(|entity| entity.id != NONE) {
            let before = former.remove(&entity.id);
            if before.is_none() && reloading {
                self.note(module, ChangeKind::EntityAdded, label(entity), "");
            }
            if before.map_or("", |before| &before.name) != &*entity.name {
                self.edits.names.push((entity.id, Rc::clone(&entity.name)));
            }
            if before.map_or(NONE, |before| before.parent) != entity.parent {
                self.edits.parents.push((entity.id, NONE));
                moved.insert(entity.id);
            }
        }
        let links =
            self.scope.candidate(module).map(|candidate| candidate.staged.world.hierarchy.links());
        self.edits
            .parents
            .extend(links.into_iter().flatten().filter(|(child, _)| moved.contains(child)));
        for entity in old.entities.iter().filter(|entity| former.contains_key(&entity.id)) {
            if self.scope.state.world.contains(entity.id) {
                self.note(module, ChangeKind::EntityRemoved, label(entity), "");
                self.edits.despawns.push(entity.id);
            }
        }
    }

    /// Takes off the components that `build` no longer gives. Those of a type that is parked stay,
    /// and so does their base.
    fn withdrawn(&mut self, module: ModuleId, old: &Declared, new: &mut Declared) {
        let state = self.scope.state;
        let ids = std::cell::LazyCell::new(|| {
            new.entities.iter().map(|e| e.id).collect::<FxHashSet<_>>()
        });
        for (&from, base) in &old.columns {
            let heir = self
                .changes
                .keys()
                .find(|&&ty| self.lanes(ty).is_some_and(|all| all.iter().any(|l| l.from == from)));
            let ty = heir.copied().unwrap_or(from);
            if self
                .changes
                .get(&ty)
                .map_or(&state.types[ty].users, |change| &change.users)
                .is_empty()
            {
                new.columns.insert(ty, Rc::clone(base));
                continue;
            }
            let kept = new.columns.get(&ty).map_or(&[][..], |declared| declared.keys());
            if kept == base.keys() {
                continue;
            }
            let kept: FxHashSet<_> = kept.iter().collect();
            for &key in base.keys().iter().filter(|key| !kept.contains(key) && ids.contains(key)) {
                if state.world.value(key, from).is_some() {
                    self.note(module, ChangeKind::ComponentRemoved, self.address(key, ty), "");
                    self.edits.deletions.push((key, ty));
                }
            }
        }
    }

    fn address(&self, key: Entity, ty: TypeIndex) -> String {
        let name = self.target(ty).short_name();
        if key == NONE { name } else { format!("{}/{name}", self.scope.state.world.label(key)) }
    }

    fn put(&mut self, key: Entity, ty: TypeIndex, packed: &[u8]) -> Result<(), Error> {
        Column::decode(self.target(ty), packed, 1)
            .map(|value| self.edits.values.push((key, ty, value)))
    }

    /// Merges the declared values of one type, but for those of new entities.
    fn merge(
        &mut self,
        module: ModuleId,
        ty: TypeIndex,
        bases: &[&Values],
        declared: &Values,
    ) -> Result<(), Error> {
        let (state, target) = (self.scope.state, self.target(ty));
        let lanes = self.lanes(ty);
        let reshaped = lanes.is_some_and(|lanes| lanes.iter().any(Lane::reshapes));
        if !reshaped && bases == [declared] {
            return Ok(());
        }
        let unchanged = lanes.is_none().then(|| Lane::plan(state, ty, target)).transpose()?;
        let lanes = lanes.unwrap_or(unchanged.as_slice());
        let bases: Vec<(_, FxHashMap<_, _>)> = bases
            .iter()
            .map(|base| (Migration::new(&base.schema, target), base.iter().collect()))
            .collect();
        let mut misfits = Misfits::new(self.scope.force);

        for (key, value) in
            declared.iter().filter(|&(key, _)| key == NONE || state.world.contains(key))
        {
            let base = bases.iter().find_map(|(migration, all)| Some((migration, *all.get(&key)?)));
            let Some(lane) = lanes.iter().find(|lane| state.world.value(key, lane.from).is_some())
            else {
                // With a base, it is the game that has removed it.
                if base.is_none() {
                    self.note(module, ChangeKind::ComponentAdded, self.address(key, ty), "");
                    match self.scope.candidate(module) {
                        Some(_) => drop(self.edits.adoptions.insert((module, key, ty))),
                        None => self.put(key, ty, value)?,
                    }
                }
                continue;
            };
            let (base, lost) = match base {
                Some((migration, base)) => migration.convert_initial(base, value)?,
                None => (value.to_vec(), Vec::new()),
            };
            if base == value && lost.is_empty() && !lane.reshapes() {
                continue;
            }
            let mut live = Writer::default();
            let mut unfit = match state.world.packed(key, lane.from) {
                Err(_) if self.scope.force => (live.raw(value), Vec::new()).1,
                packed => {
                    lane.carry(Some(key), &packed?.unwrap_or_default(), Some(value), &mut live)?
                }
            };
            let (merged, edits) = merge(&target.schema, [&live.bytes, &base, value], &lost)?;
            let overruled: Vec<_> = unfit
                .extract_if(.., |misfit| edits.iter().any(|edit| misfit.is_within(&edit.path)))
                .collect();
            misfits.judge(&state.world, key, target, unfit)?;
            self.put(key, ty, &merged)?;
            for Edit { path, mut value } in edits {
                if overruled.iter().any(|misfit| misfit.is_within(&path)) {
                    value += ", in place of a live value that does not convert";
                }
                self.note(module, ChangeKind::ValueEdited, self.address(key, ty) + &path, &value);
            }
        }
        misfits.into_changes().for_each(|change| self.report.add(module, change));
        Ok(())
    }
}
