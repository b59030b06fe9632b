//! Runs each new `build` against a world of its own.

use std::collections::VecDeque;
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Stage;
use rekindle_api::__host::Root;

use super::Transaction;
use crate::cell_guard::CellGuard;
use crate::code::activity::BuildStatus::Arriving;
use crate::game::Exclusive;
use crate::modules::dependencies::{Expected, order_arrivals};
use crate::modules::{Arrival, Build, Refusal, Verdict};
use crate::reconcile::Candidate;
use crate::state::Staging;

impl Transaction<'_> {
    /// Builds arrivals, each of which comes with its position in the request.
    pub(super) fn build_all(&mut self, arrivals: Vec<(usize, Arrival)>) {
        let (positions, arrivals): (Vec<_>, Vec<_>) = arrivals.into_iter().unzip();
        let mut expected = Expected::new(&self.game.modules.builds(), &arrivals);
        for (turn, arrival) in order_arrivals(arrivals, &self.game.modules) {
            let at = positions[turn];
            let mut pending = VecDeque::from([arrival]);
            let mut leaving = pending[0].replaces.as_ref().map(|old| self.game.modules.family(old));
            let mut built = Vec::new();
            while let Some(arrival) = pending.pop_front() {
                let module = Arc::clone(&arrival.instance.origin);
                let admitted = expected.admit(&module, &built);
                match admitted
                    .and_then(|()| self.build(at, arrival, leaving.get_or_insert_default()))
                {
                    Ok(children) => pending.extend(children),
                    Err(refusal) => {
                        let again = self.second_try(at, &refusal);
                        self.refuse(at, refusal);
                        if again.is_some() {
                            self.outcome.refusals[at] = None;
                        }
                        built.clear();
                        pending = again.into_iter().collect();
                        continue;
                    }
                }
                built.push(module);
            }
            built.iter().for_each(|module| expected.built(module));
        }
    }

    /// Makes a candidate, and returns the modules that it adds.
    fn build(
        &mut self,
        at: usize,
        arrival: Arrival,
        leaving: &[Rc<Build>],
    ) -> Result<Vec<Arrival>, Refusal> {
        let (game, Arrival { instance, rank, ancestors, replaces }) = (self.game, arrival);
        self.check_name(&instance.origin.module, leaving)?;
        let id = self.module_called(&instance.origin.module);
        let build = Build::new(&game.modules, instance, id, rank, ancestors);
        build.forced.set(self.request.force && self.is_change());

        let staging = Staging {
            module: id,
            predecessor: replaces.as_ref().map(|old| old.id),
            former_ids: self.ids_for(id),
            earlier: self.candidates.iter_mut().map(|it| take(&mut it.staged.world)).collect(),
            ..Staging::default()
        };
        game.own_state().begin_staging(staging);
        let building = CellGuard::to(&game.modules.building, true);
        let (ran, staging, declaration) =
            game.activity.0.frame.during(build.site("build", Arriving), || {
                let ran = game
                    .attach(&build)
                    .and_then(|()| build.instance.invoke(Stage::BUILD, game.proof));
                let mut staging = game.own_state().end_staging();
                let declaration = staging.declaration(build.origin().file_hash());
                (ran, staging, declaration)
            });
        drop(building);

        let Staging { staged, earlier, missed, children, .. } = *staging;
        for (candidate, world) in self.candidates.iter_mut().zip(earlier) {
            candidate.staged.world = world;
        }
        self.candidates.push(Candidate { staged, build: Rc::clone(&build), arrival: at, replaces });
        let name = build.name();
        if let Err(failure) = ran {
            let backtrace =
                failure.backtrace.as_ref().map(|text| format!("\n{text}")).unwrap_or_default();
            let failed = format!("the `build` of `{name}` failed: {failure}{backtrace}");
            return Err(match missed {
                None => Refusal::new(Verdict::Rejected, failed),
                Some(resource) => Refusal::new(
                    Verdict::Waiting,
                    format!(
                        "no module has inserted the resource `{resource}`, and without it {failed}"
                    ),
                ),
            });
        }
        let declaration = declaration.map_err(|error| {
            Refusal::new(
                Verdict::Rejected,
                format!("a value from the `build` of `{name}` cannot be kept: {error}"),
            )
        })?;
        build.declaration.get_or_init(|| declaration);
        Ok(children.into_iter().map(|child| game.modules.arrival_from(&build, child)).collect())
    }

    fn check_name(&self, name: &str, leaving: &[Rc<Build>]) -> Result<(), Refusal> {
        if name.trim().is_empty() || name == Root::NAME {
            let reason = format!(
                "a module cannot be called {name:?}; have `Module::name` return another name"
            );
            return Err(Refusal::new(Verdict::Rejected, reason));
        }
        let builds = self.game.modules.builds();
        let staying = builds.iter().filter(|build| leaving.iter().all(|old| old.id != build.id));
        let mut all = staying.chain(self.candidates.iter().map(|candidate| &candidate.build));
        let Some(holder) = all.find(|build| build.name() == name) else { return Ok(()) };
        let from = holder.origin().path().map(|path| format!(", from {}", path.display()));
        let from = from.unwrap_or_default();
        let reason =
            format!("there is already a module `{name}`{from}; remove or rename one of the two");
        Err(Refusal::new(Verdict::Clash, reason))
    }
}

impl Exclusive<'_> {
    /// Gives back what a candidate took from the live game, and drops it.
    pub(super) fn withdraw(&self, candidate: Candidate) {
        let Candidate { mut staged, build, .. } = candidate;
        let mut state = self.own_state();
        // Its values then repeat those that an earlier build has put in the game.
        if state.records[build.id].joined {
            staged.world.mark_as_copied();
        }
        staged.reserved.iter().rev().for_each(|&entity| state.world.unreserve(entity));
        state.layers.release(build.id, |layer| staged.layers.contains(&layer));
        drop(state);
        build.gone.set(true);
        self.activity.0.frame.during(build.site("teardown", Arriving), || drop((staged, build)));
    }
}
