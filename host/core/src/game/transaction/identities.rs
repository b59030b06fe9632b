//! Which module of the game a new build is, and which entities it spawns.
//!
//! A `build` needs both before it runs: its closures and its values keep the ids that it is given.
//! Only what it declares shows what is right, though. So it first runs on the guess that it is the
//! module of its name, and spawns what the last build did. Where that was wrong, it runs again.

use std::collections::HashMap;
use std::rc::Rc;

use rekindle_abi::Entity;

use super::Transaction;
use crate::modules::{Arrival, Build, Refusal, Verdict};
use crate::notice::{Change, ChangeKind};
use crate::reconcile::{Candidate, Report, identify, only_repeats, resembles};
use crate::state::{Declared, IdsByName, ModuleId, Record};
use crate::store::NONE;

/// What has been found out about the builds of a transaction.
#[derive(Default)]
pub struct Identities {
    pub renamed: Vec<Renaming>,
    ids: HashMap<ModuleId, IdsByName>,
}

/// A build that continues a module of another name.
pub struct Renaming {
    pub arrival: usize,
    name: String,
    module: ModuleId,
}

fn ids_by_name(declared: &Declared, ids: impl Iterator<Item = Entity>) -> IdsByName {
    let (mut all, mut ids) = (IdsByName::new(), ids);
    for batch in declared.entities.chunk_by(|a, b| a.key == b.key) {
        all.entry(Rc::clone(&batch[0].key)).or_default().extend(ids.by_ref().take(batch.len()));
    }
    all
}

impl Transaction<'_> {
    /// The number of the module that a build of this name is.
    pub(super) fn module_called(&self, name: &str) -> ModuleId {
        let renaming = self.identities.renamed.iter().find(|renaming| renaming.name == name);
        renaming.map_or_else(|| self.game.own_state().records.intern(name), |it| it.module)
    }

    pub(super) fn ids_for(&mut self, module: ModuleId) -> IdsByName {
        let as_last_time = || {
            let declared = &self.game.own_state().records[module].base.declared;
            ids_by_name(declared, declared.entities.iter().map(|entity| entity.id))
        };
        match self.is_reset() {
            true => IdsByName::new(),
            false => self.identities.ids.remove(&module).unwrap_or_else(as_last_time),
        }
    }

    /// Builds the candidates again if they were taken for other modules, or given other entities' ids.
    pub(super) fn follow_identities(&mut self) {
        if self.is_reset() || self.candidates.is_empty() {
            return;
        }
        if self.is_change() && self.find_renamed_modules() {
            self.build_again();
        }
        if self.find_entities() {
            self.build_again();
        }
    }

    fn find_renamed_modules(&mut self) -> bool {
        let (leaving, running) = (self.leaving(), self.game.modules.all());
        let (state, before) = (self.game.own_state(), self.identities.renamed.len());
        for candidate @ Candidate { build, replaces, arrival, .. } in &self.candidates {
            let (own, name) = (&state.records[build.id], build.name());
            let said = build.declaration.get().map_or(&[][..], |it| &it.former_names);
            let is_free = |id: ModuleId| {
                let is_it = |other: &Rc<Build>| other.id == id;
                (leaving.iter().any(is_it) || !running.iter().any(is_it))
                    && self.candidates.iter().all(|other| other.build.id != id)
                    && self.identities.renamed.iter().all(|other| other.module != id)
            };
            let continues = |id: ModuleId, other: &Record| {
                // A former name that this game has already seen has done its work.
                let is_said = said.contains(&other.name) && !own.formerly.contains(&other.name);
                let is_undone = other.formerly.iter().any(|former| former == name);
                let has_its_file = replaces.as_ref().is_some_and(|old| old.id == id);
                let is_like_it = || {
                    let old_crate = replaces.as_ref().and_then(|old| old.origin().crate_name());
                    old_crate.is_some_and(|it| Some(it) == build.origin().crate_name())
                        || resembles(&state, candidate, id)
                };
                match own.joined {
                    true => is_said && only_repeats(&state, build.id, id),
                    false => is_said || is_undone || (has_its_file && is_like_it()),
                }
            };
            let mut others =
                state.records.iter().filter(|&(id, other)| other.joined && is_free(id));
            if own.name == name
                && let Some((module, _)) = others.find(|&(id, other)| continues(id, other))
            {
                self.identities.renamed.push(Renaming {
                    arrival: *arrival,
                    name: name.into(),
                    module,
                });
            }
        }
        self.identities.renamed.len() > before
    }

    /// Notes the right ids for the next builds, and says whether any candidate has had a wrong one.
    fn find_entities(&mut self) -> bool {
        let scenes = self
            .candidates
            .iter()
            .filter_map(|it| Some((it.build.id, &it.build.declaration.get()?.scene)));
        let scenes: Vec<_> = scenes.collect();
        // A module that goes gives up its spawns, which another may have taken over.
        let nothing = Declared::default();
        let departures = self.request.departures.iter().map(|old| old.id);
        let giving_up = departures.filter(|&id| scenes.iter().all(|scene| scene.0 != id));
        let all: Vec<_> =
            scenes.iter().copied().chain(giving_up.map(|id| (id, &nothing))).collect();
        let found = identify(&self.game.own_state(), &all, &self.game.modules.builds());
        let is_right =
            |(candidate, ((_, scene), ids)): (&Candidate, (&(_, &Declared), &Vec<Entity>))| {
                let mut reserved = candidate.staged.reserved.iter();
                scene.entities.iter().zip(ids).all(|(entity, &id)| {
                    entity.id == id || (id == NONE && reserved.any(|&new| new == entity.id))
                })
            };
        if self.candidates.iter().zip(scenes.iter().zip(&found)).all(is_right) {
            return false;
        }
        for ((module, scene), ids) in scenes.into_iter().zip(found) {
            self.identities.ids.insert(module, ids_by_name(scene, ids.into_iter()));
        }
        true
    }

    fn build_again(&mut self) {
        let mut arrivals = Vec::new();
        for family in self.candidates.chunk_by(|a, b| a.arrival == b.arrival) {
            let Candidate { build, arrival, replaces, .. } = &family[0];
            match build.instance.sibling() {
                Ok(instance) => {
                    let (rank, ancestors) = (build.rank.clone(), build.ancestors.clone());
                    arrivals.push((
                        *arrival,
                        Arrival { instance, rank, ancestors, replaces: replaces.clone() },
                    ));
                }
                Err(failure) => {
                    let reason = format!("the plugin failed to make its module again: {failure}");
                    self.outcome.refusals[*arrival] = Some(Refusal::new(Verdict::Rejected, reason));
                }
            }
        }
        while let Some(candidate) = self.candidates.pop() {
            self.game.withdraw(candidate);
        }
        self.build_all(arrivals);
    }

    /// The modules that a renamed one has been taken for meanwhile, and whose place it takes.
    pub(super) fn stand_ins(&self) -> Vec<ModuleId> {
        let records = &self.game.own_state().records;
        let namesakes = self.identities.renamed.iter().filter_map(|it| records.find(&it.name));
        namesakes.filter(|&id| records[id].joined).collect()
    }

    /// Gives the records of renamed modules their new names.
    pub(super) fn rename_modules(&mut self, report: &mut Report) {
        self.request.forget.extend(self.stand_ins());
        for Renaming { name, module, .. } in self.identities.renamed.drain(..) {
            let records = &mut self.game.own_state().records;
            let former = records[module].name.clone();
            records.rename(module, &name);
            for candidate in self.candidates.iter().filter(|it| it.build.id == module) {
                self.game.modules.follow_renaming(&former, &candidate.build);
            }
            report
                .add(module, Change::new(ChangeKind::ModuleRenamed, name, format!("was {former}")));
        }
    }
}
