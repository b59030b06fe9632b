//! Runs frames and phases.
//!
//! A steady frame only walks the lists of a plan. Whatever changes what may run advances the
//! schedule's epoch, and the rest of that phase then checks each system before it runs.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use rekindle_abi::{NO_PHASE, Status, Time};
use rekindle_api::{Error, Schedule as Phase};

use super::order::Problem;
use super::{ALL_PHASES, Run, System, resolve};
use crate::activity::{Current, Doing};
use crate::boundary::{Direct, Failure};
use crate::game::{Game, Setting};
use crate::modules::{Build, fault_of, log_fault};

const BEFORE_FIXED: u32 = 0b111;
const FIXED: u32 = 0b111 << Phase::PreFixed as u32;
const AFTER_FIXED: u32 = ALL_PHASES & !(BEFORE_FIXED | FIXED);

/// The systems that may run, in order.
#[derive(Default)]
pub(super) struct Plan {
    epoch: u64,
    phases: [Option<Rc<Steps>>; Phase::ALL.len()],
    /// A bit for each phase that has steps.
    busy: u32,
    problems: Vec<Problem>,
}

#[derive(Default)]
struct Steps {
    /// The inner loop reads only these.
    steps: Vec<Step>,
    /// What keeps each step's closure.
    owners: Vec<(Rc<System>, Rc<Run>)>,
    /// The positions of the steps that take more than a call, in rising order.
    fussy: Vec<usize>,
}

struct Step {
    direct: Direct,
    doing: &'static Doing,
}

/// Calls steps until one does not say `OK`, or `stop` is cleared. It gives how many ran, and the
/// last one's status. One comparison with `stop` serves both for that and for the list's end.
///
/// # Safety
/// There must be a step, and each must be fit to call until `stop` is cleared.
#[inline(always)]
unsafe fn run_plainly(steps: &[Step], stop: &Cell<usize>, current: &Current) -> (usize, Status) {
    let Range { start, end } = steps.as_ptr_range();
    stop.set(end.addr());
    let mut next = start;
    // SAFETY: `stop` is the list's end or 0, so `next` stays within the list.
    unsafe {
        loop {
            current.set(Some((*next).doing));
            let status = (*next).direct.call();
            next = next.add(1);
            if status != Status::OK || next.addr() >= stop.get() {
                return (next.offset_from_unsigned(start), status);
            }
        }
    }
}

impl Game {
    pub(super) fn not_nested(&self, call: &str) -> Result<(), Error> {
        if self.depth.get() == 1 {
            return Ok(());
        }
        Err(Error::new(format!(
            "`{call}` was called from a system or a module's method; only the embedder may call it, \
             between frames"
        )))
    }

    #[inline]
    pub fn update(&self, delta: f32) -> Result<(), Error> {
        let schedule = &self.schedule;
        let usual = self.depth.get() == 1 && (0.0..=f32::MAX).contains(&delta);
        if !usual || schedule.chores.get() || schedule.log_level.get() != log::max_level() {
            self.before_frame(delta)?;
        }
        let mut clock = self.clock();
        let steps = clock.advance(delta);
        self.set_clock(clock);

        let outcome = self.run_frame(delta, steps);
        self.time.set(Time { phase: NO_PHASE, delta, ..self.time.get() });
        if schedule.chores.get() {
            self.after_frame();
        }
        outcome
    }

    #[inline]
    fn run_frame(&self, delta: f32, steps: u32) -> Result<(), Error> {
        self.run_phases(BEFORE_FIXED, delta)?;
        for _ in 0..steps {
            let time = self.time.get();
            self.time.set(Time { fixed_step: time.fixed_step.wrapping_add(1), ..time });
            self.run_phases(FIXED, time.fixed_delta)?;
        }
        self.run_phases(AFTER_FIXED, delta)
    }

    #[inline(always)]
    fn run_phases(&self, mut phases: u32, delta: f32) -> Result<(), Error> {
        while let next @ 1.. = phases & self.schedule.busy.get() {
            let phase = next.trailing_zeros();
            phases &= !1 << phase;
            self.run_phase(Phase::ALL[phase as usize], delta)?;
        }
        Ok(())
    }

    #[cold]
    fn before_frame(&self, delta: f32) -> Result<(), Error> {
        self.not_nested("update")?;
        if !(0.0..=f32::MAX).contains(&delta) {
            return Err(Error::new(format!(
                "a frame's delta must be a finite number of seconds, and not negative; it is {delta}"
            )));
        }
        let schedule = &self.schedule;
        self.follow_log_level();
        self.finish_removals();
        self.run_deferred();
        if schedule.unsettled.get() {
            self.wake_all().iter().try_for_each(|fault| self.report(fault))?;
            match self.has_boundary() {
                true => self.start().iter().for_each(log_fault),
                false => self.start_outside()?,
            }
            self.settle(None)?;
        }
        if schedule.timing.get() {
            self.reset_times();
        }
        let loading = self.receive_assets();
        self.announce_assets();
        if schedule.events.get() {
            let world = &mut self.own_state().world;
            world.begin_frame();
            schedule.events.set(world.has_events());
        }
        let quiet = !(schedule.events.get() || schedule.unsettled.get());
        if quiet {
            schedule.busy.set(schedule.plan.borrow().busy);
        }
        schedule.chores.set(!quiet || loading || schedule.timing.get() || self.has_deferred());
        Ok(())
    }

    #[cold]
    fn after_frame(&self) {
        if self.schedule.events.get() {
            self.own_state().world.end_frame();
        }
        self.finish_removals();
        self.run_deferred();
    }

    fn follow_log_level(&self) {
        if self.schedule.log_level.replace(log::max_level()) != log::max_level() {
            for build in self.modules.all() {
                let _ = build.instance.invoke(rekindle_abi::Stage::LOG_LEVEL);
            }
        }
    }

    /// `Systems::run`.
    pub fn run_one_phase(&self, phase: Phase) -> Result<(), Error> {
        if self.schedule.running.get() & 1 << phase as u32 != 0 {
            return Err(Error::new(format!(
                "{phase:?} is already running, and cannot run inside itself"
            )));
        }
        if self.modules.transacting.get() {
            return Err(Error::new("a phase cannot be run by a module that is leaving"));
        }
        let (outer, window) = (self.time.get(), self.own_state().world.event_clock.window);
        let outcome =
            self.run_phase(phase, if phase.is_fixed() { outer.fixed_delta } else { outer.delta });
        self.time.set(Time { phase: outer.phase, delta: outer.delta, ..self.time.get() });
        self.own_state().world.event_clock.window = window;
        self.schedule.stop.set(0);
        outcome
    }

    fn run_phase(&self, phase: Phase, delta: f32) -> Result<(), Error> {
        let schedule = &self.schedule;
        if schedule.unsettled.get() {
            self.settle(Some(phase))?;
        }
        if schedule.events.get() {
            self.own_state().world.begin_phase(phase);
        }
        let Some(list) = schedule.plan.borrow().phases[phase as usize].clone() else {
            return Ok(());
        };
        self.time.set(Time { phase: phase as u32, delta, ..self.time.get() });
        let _running = Setting::to(&schedule.running, schedule.running.get() | 1 << phase as u32);
        let (epoch, current) = (schedule.epoch.get(), &self.activity.0.frame);
        let (outer, mut outcome) = (current.get(), Ok(()));
        let (mut at, mut fussy) = (0, list.fussy.iter().copied().peekable());
        while at < list.steps.len() && outcome.is_ok() {
            let stale = schedule.epoch.get() != epoch;
            if stale || fussy.next_if_eq(&at).is_some() {
                outcome = self.run_with_care(&list.owners[at], stale);
                at += 1;
                continue;
            }
            let plain = &list.steps[at..fussy.peek().copied().unwrap_or(list.steps.len())];
            // SAFETY: the list keeps the closures, and the plan is up to date. Only this phase runs
            // them, and it does not run inside itself.
            let (ran, status) = unsafe { run_plainly(plain, &schedule.stop, current) };
            at += ran;
            if status == Status::FAILED {
                let (system, run) = &list.owners[at - 1];
                outcome = self.fault(system, run, Failure::take());
            }
        }
        current.set(outer);
        if schedule.epoch.get() != epoch {
            drop(list);
            self.finish_removals();
        }
        outcome
    }

    #[inline(never)]
    fn run_with_care(
        &self,
        (system, run): &(Rc<System>, Rc<Run>),
        stale: bool,
    ) -> Result<(), Error> {
        let mut run = match stale {
            true => {
                self.finish_removals();
                let Some(run) = self.run_of(system) else { return Ok(()) };
                run
            }
            false => Rc::clone(run),
        };
        if let Some(condition) = &system.condition {
            self.activity.0.frame.set(Some(system.run.doing));
            let epoch = self.schedule.epoch.get();
            match condition.call() {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(failure) => return self.fault(system, &system.run, failure),
            }
            // Even a condition can queue a command that removes a system or a module.
            if self.schedule.epoch.get() != epoch {
                let Some(now) = self.run_of(system) else { return Ok(()) };
                run = now;
            }
        }
        self.activity.0.frame.set(Some(run.doing));
        let start = self.schedule.timing.get().then(Instant::now);
        let outcome = run.callback.call();
        start.inspect(|start| system.time.set(system.time.get() + start.elapsed()));
        outcome.map(drop).or_else(|failure| self.fault(system, &run, failure))
    }

    /// What a system runs now, if it may run.
    fn run_of(&self, system: &System) -> Option<Rc<Run>> {
        self.run_under(system, &self.modules.builds())
    }

    /// The same, given all builds, or none if none has removed or replaced systems.
    fn run_under(&self, system: &System, builds: &[Rc<Build>]) -> Option<Rc<Run>> {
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

    /// With an error boundary, pauses the module whose code failed. Without one, stops the phase.
    #[cold]
    fn fault(&self, system: &System, run: &Run, failure: Failure) -> Result<(), Error> {
        let Some(build) = run.build.upgrade() else { return Ok(()) };
        self.give_back_resources(run.doing);
        let fault = fault_of(&build, system.label(), failure);
        match (self.has_boundary(), build.is_root()) {
            (false, _) => {}
            (true, true) => self.switch_system(system, false),
            (true, false) => self.pause(&build, fault.message.clone()),
        }
        self.activity.0.frame.set(None);
        self.report(&fault)
    }

    /// Brings the plan up to date, and deals with the problems of one phase or all.
    #[cold]
    fn settle(&self, phase: Option<Phase>) -> Result<(), Error> {
        self.replan();
        let problems: Vec<_> = (self.schedule.plan.borrow().problems.iter())
            .filter(|problem| phase.is_none_or(|phase| phase == problem.phase))
            .map(|problem| (Rc::clone(&problem.systems[0]), problem.message.clone()))
            .collect();
        for (system, message) in problems {
            match system.build() {
                Some(build) if self.has_boundary() && !build.is_root() => {
                    if build.is_running() {
                        self.fault(&system, &system.run, Failure::new(message))?;
                    }
                }
                _ => return Err(Error::new(message)),
            }
        }
        self.replan();
        Ok(())
    }

    /// Makes the plan anew if it is out of date.
    pub fn replan(&self) {
        let schedule = &self.schedule;
        // Dropping the former plan may drop closures, so it is not borrowed then.
        while schedule.plan.borrow().epoch != schedule.epoch.get() {
            let order = resolve(&self.modules.builds(), true);
            let mut plan =
                Plan { epoch: schedule.epoch.get(), problems: order.problems, ..Plan::default() };
            let editors = if self.modules.has_editors() { self.modules.all() } else { Vec::new() };
            for systems in order.systems.chunk_by(|a, b| a.phase == b.phase) {
                let mut list = Steps::default();
                for (system, run) in systems
                    .iter()
                    .filter_map(|s| Some((Rc::clone(s), self.run_under(s, &editors)?)))
                {
                    let plain = system.condition.is_none() && Rc::ptr_eq(&run, &system.run);
                    list.fussy
                        .extend((!plain || schedule.timing.get()).then_some(list.steps.len()));
                    list.steps.push(Step { direct: run.callback.direct(), doing: run.doing });
                    list.owners.push((system, run));
                }
                plan.busy |= 1 << systems[0].phase as u32;
                plan.phases[systems[0].phase as usize] = Some(Rc::new(list));
            }
            drop(schedule.plan.replace(plan));
        }
        let waking =
            self.modules.builds().iter().any(|build| !build.awake.get() && !build.is_faulted());
        let problems = !schedule.plan.borrow().problems.is_empty();
        schedule.unsettled.set(problems || waking || !schedule.started.get());
    }
}
