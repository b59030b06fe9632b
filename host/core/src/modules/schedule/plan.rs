//! The lists that a frame walks, worked out from the ledgers of the running builds.

use std::rc::Rc;

use rekindle_api::Schedule as Phase;

use super::order::Problem;
use super::{System, SystemBody, resolve};
use crate::code::Direct;
use crate::code::activity::CodeSite;
use crate::modules::{Build, Modules};

/// The systems that may run, in order.
#[derive(Default)]
pub struct RunOrder {
    epoch: u64,
    pub phases: [Option<Rc<Steps>>; Phase::ALL.len()],
    /// A bit for each phase that has steps.
    pub busy: u32,
    pub problems: Vec<Problem>,
}

#[derive(Default)]
pub struct Steps {
    /// The inner loop reads only these.
    pub steps: Vec<Step>,
    /// What keeps each step's closure.
    pub owners: Vec<(Rc<System>, Rc<SystemBody>)>,
    /// The positions of the steps that take more than a call, in rising order.
    pub slow_steps: Vec<usize>,
}

pub struct Step {
    pub direct: Direct,
    pub site: &'static CodeSite,
}

impl Modules {
    /// Makes the plan anew if it is out of date.
    pub fn replan(&self) {
        let schedule = &self.schedule;
        // Dropping the former plan may drop closures, so it is not borrowed then.
        while schedule.plan.borrow().epoch != schedule.epoch.get() {
            let order = resolve(&self.builds(), true);
            let mut plan = RunOrder {
                epoch: schedule.epoch.get(),
                problems: order.problems,
                ..RunOrder::default()
            };
            let editors = if self.has_editors() { self.all() } else { Vec::new() };
            for systems in order.systems.chunk_by(|a, b| a.phase == b.phase) {
                let mut list = Steps::default();
                for (system, run) in systems
                    .iter()
                    .filter_map(|s| Some((Rc::clone(s), self.run_under(s, &editors)?)))
                {
                    let plain = system.condition.is_none() && Rc::ptr_eq(&run, &system.run);
                    if !plain || schedule.timing.get() {
                        list.slow_steps.push(list.steps.len());
                    }
                    list.steps.push(Step { direct: run.callback.direct(), site: run.site });
                    list.owners.push((system, run));
                }
                plan.busy |= 1 << systems[0].phase as u32;
                plan.phases[systems[0].phase as usize] = Some(Rc::new(list));
            }
            drop(schedule.plan.replace(plan));
        }
        let waking = self.builds().iter().any(|build| !build.awake.get() && !build.is_faulted());
        let problems = !schedule.plan.borrow().problems.is_empty();
        schedule.unsettled.set(problems || waking || !schedule.started.get());
    }

    /// What a system runs now, if it may run.
    pub fn run_of(&self, system: &System) -> Option<Rc<SystemBody>> {
        self.run_under(system, &self.builds())
    }

    /// The same, given all builds, or none if none has removed or replaced systems.
    fn run_under(&self, system: &System, builds: &[Rc<Build>]) -> Option<Rc<SystemBody>> {
        let due = system.registered.get().is_some() || system.on_register.is_none();
        let off = self.schedule.switches.is_off(system);
        if system.removed.get() || !due || off || !system.build()?.is_running() {
            return None;
        }
        let mut run = Rc::clone(&system.run);
        for build in builds.iter().filter(|build| !build.doomed.get()) {
            let ledger = build.ledger.borrow();
            if ledger.removed.is_empty() && ledger.replaced.is_empty() {
                continue;
            }
            for name in system.names(builds) {
                if ledger.removed.contains(name) {
                    return None;
                }
                if let Some(replacement) = ledger.replaced.get(name).filter(|_| build.is_running())
                {
                    run = Rc::clone(replacement);
                }
            }
        }
        Some(run)
    }
}
