//! Works out the next state beside the live one.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Entity;
use rekindle_api::Error;
use rustc_hash::FxHashSet;

use super::{
    Candidate, Edits, Overrides, Reconciled, Report, Sources, effective, merge_resources,
    merge_scene,
};
use crate::code::activity::{BuildStatus, CodeSite, Current};
use crate::code::logging::say;
use crate::modules::schedule::{ProblemKind, find_system, name_taken, resolve};
use crate::modules::{Build, Refusal, Verdict};
use crate::notice::{Change, ChangeKind};
use crate::state::{Declared, ModuleId, SceneBase, State};
use crate::store::{Column, NONE};
use crate::templates::FileVersions;

/// Gives a scene file by its path in the asset folder.
pub type ReadScene<'a> = &'a dyn Fn(&str) -> FileVersions;

/// What a plan is made from.
pub struct Scope<'a> {
    pub state: &'a State,
    pub candidates: &'a [Candidate],
    pub leaving: &'a [Rc<Build>],
    pub next: &'a [Rc<Build>],
    pub forget: &'a [ModuleId],
    pub overrides: &'a Overrides,
    pub force: bool,
    /// Whether the candidates start afresh.
    pub fresh: bool,
    /// Whether the state comes from a snapshot, so that every build must be reconciled with it.
    pub restoring: bool,
    /// Whether all entities go.
    pub wipes: bool,
    pub activity: &'a Current,
    pub read_scene: ReadScene<'a>,
}

impl Scope<'_> {
    pub fn candidate(&self, module: ModuleId) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.build.id == module)
    }

    pub fn leaves(&self, module: ModuleId) -> bool {
        self.leaving.iter().any(|build| build.id == module)
    }

    /// Whether a module's declaration is merged with the state.
    pub fn merges(&self, module: ModuleId) -> bool {
        self.restoring || self.candidate(module).is_some()
    }

    /// Whether there is nothing that could be refused, as when a module only leaves.
    pub fn is_inevitable(&self) -> bool {
        self.candidates.is_empty() && !self.restoring
    }

    /// Runs code of a module's types, as that module's doing.
    pub fn migrating<R>(&self, module: ModuleId, work: impl FnOnce() -> R) -> R {
        let build = self.next.iter().chain(self.leaving).find(|build| build.id == module);
        let status = match self.candidate(module) {
            Some(_) => BuildStatus::Arriving,
            None if self.leaves(module) => BuildStatus::Leaving,
            None => BuildStatus::Running,
        };
        match build.filter(|build| !build.is_root()) {
            Some(build) => self.activity.during(build.site(CodeSite::MIGRATE, status), work),
            None => work(),
        }
    }
}

impl Sources for Scope<'_> {
    fn is_staged(&self, module: ModuleId) -> bool {
        self.candidate(module).is_some()
    }

    fn is_reset(&self, module: ModuleId) -> bool {
        self.fresh && self.is_staged(module)
    }

    fn is_forgotten(&self, module: ModuleId) -> bool {
        self.forget.contains(&module)
    }

    fn is_missing(&self, module: ModuleId) -> bool {
        let runs = self.next.iter().any(|build| build.id == module);
        self.state.records[module].joined && !runs && !self.is_forgotten(module)
    }

    fn run(
        &self,
        module: ModuleId,
        work: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self.migrating(module, work) {
            Err(error) if self.is_inevitable() => {
                say!(error, target: "rekindle", "{error}");
                Ok(())
            }
            outcome => outcome,
        }
    }
}

impl Scope<'_> {
    /// Works out all that is to change in the state, given the scenes that modules now declare.
    pub fn reconcile(
        &self,
        scenes: &[(ModuleId, &Declared)],
        report: &mut Report,
    ) -> Result<Reconciled, Refusal> {
        let state = self.state;
        let rejected =
            |(module, error): (ModuleId, Error)| Refusal::of(module, Verdict::Rejected, error);
        let mut types = self.plan_types(report)?;
        self.hint_at_renamed_types(&types, report);

        // What is merged is found out first, and told after the changes to types.
        let mut edits = Report::default();
        let (initials, _) = effective(state, self.next, self.overrides, |_, ty| {
            Arc::clone(types.target(state, ty))
        });
        let mut resources =
            merge_resources(state, &mut types, &initials, self).map_err(rejected)?;
        resources.changes.drain(..).for_each(|(module, change)| edits.add(module, change));

        let assets = initials.values().flat_map(|initial| initial.assets.clone()).collect();
        let mut reconciled =
            Reconciled { types, edits: Edits { resources, assets, ..Edits::default() } };
        self.hand_over_entities(scenes, &mut reconciled.edits, &mut edits);
        let templates = self.plan_templates(&reconciled.types, scenes, &[], &mut edits)?;
        let wishes = templates.as_ref().map(|plan| self.follow_wishes(plan, &mut reconciled));
        for &(module, declared) in scenes {
            let merged = self
                .migrating(module, || self.scene(module, declared, &mut reconciled, &mut edits));
            merged.map_err(|error| rejected((module, error)))?;
        }
        if let Some((templates, wishes)) = templates.zip(wishes) {
            self.merge_instances(templates, wishes, &mut reconciled, &mut edits)?;
        }
        self.convert(&mut reconciled.types, report)?;
        report.append(edits);
        Ok(reconciled)
    }

    /// Moves the bases of the entities that one module declares and another has declared before.
    fn hand_over_entities(
        &self,
        scenes: &[(ModuleId, &Declared)],
        into: &mut Edits,
        report: &mut Report,
    ) {
        let records = &self.state.records;
        for &(module, declared) in scenes {
            if self.fresh || declared.entities == records[module].base.declared.entities {
                continue;
            }
            let ids: FxHashSet<_> = declared.entities.iter().map(|entity| entity.id).collect();
            let is_claimed = |id: Entity| id != NONE && ids.contains(&id);
            for (other, record) in records.iter().filter(|&(other, _)| other != module) {
                let entities = record.base.layers().flat_map(|layer| &*layer.entities);
                let claimed: Vec<_> = entities.filter(|entity| is_claimed(entity.id)).collect();
                if claimed.is_empty() {
                    continue;
                }
                for entity in claimed {
                    into.owners.push((entity.id, module));
                    let detail = format!("`{}` spawned it", record.name);
                    report
                        .add(module, Change::new(ChangeKind::EntityMoved, entity.label(), detail));
                }
                let mut take =
                    |id| into.bases.remove(&id).unwrap_or_else(|| records[id].base.clone());
                let (mut ours, mut theirs) = (take(module), take(other));
                ours.take_over(&mut theirs, is_claimed);
                into.bases.extend([(module, ours), (other, theirs)]);
            }
        }
    }

    fn scene(
        &self,
        module: ModuleId,
        declared: &Declared,
        into: &mut Reconciled,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (record, nothing) = (&self.state.records[module], SceneBase::default());
        let old = if self.fresh {
            &nothing
        } else {
            into.edits.bases.get(&module).unwrap_or(&record.base)
        };
        let mut edits = merge_scene(self.state, &mut into.types, old, declared)?;
        for entity in edits.added.iter().filter(|_| record.joined && !self.fresh) {
            report.add(module, Change::new(ChangeKind::EntityAdded, entity.label(), ""));
        }
        edits.changes.drain(..).for_each(|change| report.add(module, change));

        // Without a staged world, the components that are to be added are made from the declaration.
        let has_additions = !edits.added.is_empty() || !edits.additions.is_empty();
        if has_additions && !self.is_staged(module) {
            let added: FxHashSet<_> = edits.added.iter().map(|entity| entity.id).collect();
            let additions: FxHashSet<_> = edits.additions.drain(..).collect();
            for (&ty, column) in &declared.columns {
                let is_wanted =
                    |entity| added.contains(&entity) || additions.contains(&(entity, ty));
                for (entity, packed) in column.iter().filter(|it| is_wanted(it.0)) {
                    let value = Column::decode_copy(into.types.target(self.state, ty), packed, 1)?;
                    into.edits.values.push((entity, ty, value));
                }
            }
        }
        into.edits.scenes.insert(module, edits);
        Ok(())
    }
}

impl Scope<'_> {
    /// A plugin waits for the systems that it names. A linked module's may be added after it.
    pub fn check_schedule(&self, may_wait: bool) -> Result<(), Refusal> {
        if self.candidates.is_empty() {
            return Ok(());
        }
        let owner = |name: &str, but: ModuleId| {
            let mut others = self.next.iter().filter(|build| build.id != but);
            others.find(|build| build.ledger.borrow().system(name).is_some())
        };
        for Candidate { build, .. } in self.candidates.iter().rev() {
            let ledger = build.ledger.borrow();
            for system in ledger.systems() {
                if let Some(owner) = owner(&system.name, build.id) {
                    return Err(Refusal::of(
                        build.id,
                        Verdict::Clash,
                        name_taken(&system.name, owner),
                    ));
                }
            }
            let absent =
                ledger.replaced.keys().filter(|name| find_system(self.next, name).is_none()).min();
            if let Some(name) = absent.filter(|_| may_wait) {
                let reason = format!(
                    "`{}` replaces `{name}`, and there is no system of that name",
                    build.name()
                );
                return Err(Refusal::of(build.id, Verdict::Waiting, reason));
            }
        }
        for problem in resolve(self.next, false).problems {
            let builds = || problem.systems.iter().filter_map(|system| system.build());
            let Some(culprit) = builds().find(|build| self.candidate(build.id).is_some()) else {
                continue;
            };
            let verdict = match problem.kind {
                ProblemKind::Missing if culprit.origin().library.is_none() || !may_wait => continue,
                ProblemKind::Missing => Verdict::Waiting,
                _ if builds().all(|build| build.id == culprit.id) => Verdict::Rejected,
                _ => Verdict::Clash,
            };
            return Err(Refusal::of(culprit.id, verdict, problem.message));
        }
        Ok(())
    }
}
