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
use rekindle_api::{Error, ErrorKind, Schedule as Phase};

use super::Exclusive;
use crate::cell_guard::CellGuard;
use crate::code::Failure;
use crate::code::activity::Current;
use crate::modules::schedule::{ALL_PHASES, Step, System, SystemBody};
use crate::modules::{fault_of, log_fault};

const BEFORE_FIXED: u32 = 0b111;
const FIXED: u32 = 0b111 << Phase::PreFixed as u32;
const AFTER_FIXED: u32 = ALL_PHASES & !(BEFORE_FIXED | FIXED);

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
            current.set(Some((*next).site));
            let status = (*next).direct.call();
            next = next.add(1);
            if status != Status::OK || next.addr() >= stop.get() {
                return (next.offset_from_unsigned(start), status);
            }
        }
    }
}

impl Exclusive<'_> {
    pub(super) fn not_nested(&self, call: &str) -> Result<(), Error> {
        if self.depth.get() == 1 {
            return Ok(());
        }
        Err(Error::of(
            ErrorKind::NotAllowed,
            format!(
                "`{call}` was called from a system or a module's method; only the embedder may call it, \
             between frames"
            ),
        ))
    }

    #[inline]
    pub fn update(&self, mut delta: f32) -> Result<(), Error> {
        let schedule = &self.modules.schedule;
        let usual = self.depth.get() == 1 && (0.0..=f32::MAX).contains(&delta);
        if !usual || schedule.has_work.get() || schedule.log_level.get() != log::max_level() {
            delta = self.before_frame(delta)?;
        }
        let mut clock = self.clock();
        let steps = clock.advance(delta);
        self.set_clock(clock);

        let outcome = self.run_frame(delta, steps);
        self.time.set(Time { phase: NO_PHASE, delta, ..self.time.get() });
        if schedule.has_work.get() {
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
        while let next @ 1.. = phases & self.modules.schedule.busy.get() {
            let phase = next.trailing_zeros();
            phases &= !1 << phase;
            self.run_phase(Phase::ALL[phase as usize], delta)?;
        }
        Ok(())
    }

    /// Does the work that has piled up, and gives the frame's length in the game's time.
    #[cold]
    fn before_frame(&self, delta: f32) -> Result<f32, Error> {
        self.not_nested("update")?;
        if !(0.0..=f32::MAX).contains(&delta) {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!(
                    "a frame's delta must be a finite number of seconds, and not negative; it is {delta}"
                ),
            ));
        }
        let schedule = &self.modules.schedule;
        self.follow_log_level();
        self.finish_removals();
        self.run_deferred();
        if schedule.unsettled.get() {
            self.wake_all().iter().try_for_each(|fault| self.report(fault))?;
            match self.has_fault_handler() {
                true => self.start().iter().for_each(log_fault),
                false => self.start_outside()?,
            }
            self.settle(None)?;
        }
        if schedule.timing.get() {
            self.modules.reset_times();
        }
        let loading = self.assets().receive();
        self.attend_to_scenes();
        self.assets().announce();
        if schedule.events.get() {
            let world = &mut self.own_state().world;
            world.begin_frame();
            schedule.events.set(world.has_events());
        }
        let quiet = !(schedule.events.get() || schedule.unsettled.get());
        if quiet {
            schedule.busy.set(schedule.plan.borrow().busy);
        }
        let scaled = self.scaled(delta);
        let has_work = !quiet || loading || schedule.timing.get() || self.has_deferred();
        schedule.has_work.set(has_work || scaled.is_some());
        Ok(scaled.unwrap_or(delta))
    }

    #[cold]
    fn after_frame(&self) {
        if self.modules.schedule.events.get() {
            self.own_state().world.end_frame();
        }
        self.finish_removals();
        self.run_deferred();
    }

    fn follow_log_level(&self) {
        if self.modules.schedule.log_level.replace(log::max_level()) != log::max_level() {
            for build in self.modules.all() {
                build.instance.follow_log_level();
            }
        }
    }

    /// `Systems::run`.
    pub fn run_one_phase(&self, phase: Phase) -> Result<(), Error> {
        if self.modules.schedule.running.get() & 1 << phase as u32 != 0 {
            return Err(Error::of(
                ErrorKind::NotAllowed,
                format!("{phase:?} is already running, and cannot run inside itself"),
            ));
        }
        if self.modules.transacting.get() {
            return Err(Error::of(
                ErrorKind::NotAllowed,
                "a phase cannot be run by a module that is leaving",
            ));
        }
        // The phase that this one runs inside must not go on to where this one's list ends.
        let _stop = ClearOnDrop(&self.modules.schedule.stop);
        let (outer, window) = (self.time.get(), self.own_state().world.event_clock.window);
        let outcome =
            self.run_phase(phase, if phase.is_fixed() { outer.fixed_delta } else { outer.delta });
        self.time.set(Time { phase: outer.phase, delta: outer.delta, ..self.time.get() });
        self.own_state().world.event_clock.window = window;
        outcome
    }

    fn run_phase(&self, phase: Phase, delta: f32) -> Result<(), Error> {
        let schedule = &self.modules.schedule;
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
        let _running = CellGuard::to(&schedule.running, schedule.running.get() | 1 << phase as u32);
        let (epoch, current) = (schedule.epoch.get(), &self.activity.0.frame);
        let (outer, mut outcome) = (current.get(), Ok(()));
        let (mut at, mut slow_steps) = (0, list.slow_steps.iter().copied().peekable());
        while at < list.steps.len() && outcome.is_ok() {
            let stale = schedule.epoch.get() != epoch;
            if stale || slow_steps.next_if_eq(&at).is_some() {
                outcome = self.run_with_care(&list.owners[at], stale);
                at += 1;
                continue;
            }
            let plain = &list.steps[at..slow_steps.peek().copied().unwrap_or(list.steps.len())];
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
        (system, run): &(Rc<System>, Rc<SystemBody>),
        stale: bool,
    ) -> Result<(), Error> {
        let mut run = match stale {
            true => {
                self.finish_removals();
                let Some(run) = self.modules.run_of(system) else { return Ok(()) };
                run
            }
            false => Rc::clone(run),
        };
        if let Some(condition) = &system.condition {
            self.activity.0.frame.set(Some(system.run.site));
            let epoch = self.modules.schedule.epoch.get();
            match condition.call(self.proof) {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(failure) => return self.fault(system, &system.run, failure),
            }
            // Even a condition can queue a command that removes a system or a module.
            if self.modules.schedule.epoch.get() != epoch {
                let Some(now) = self.modules.run_of(system) else { return Ok(()) };
                run = now;
            }
        }
        self.activity.0.frame.set(Some(run.site));
        let start = self.modules.schedule.timing.get().then(Instant::now);
        let outcome = run.callback.call(self.proof);
        start.inspect(|start| system.time.set(system.time.get() + start.elapsed()));
        outcome.map(drop).or_else(|failure| self.fault(system, &run, failure))
    }

    /// With an error boundary, pauses the module whose code failed. Without one, stops the phase.
    #[cold]
    fn fault(&self, system: &System, run: &SystemBody, failure: Failure) -> Result<(), Error> {
        let Some(build) = run.build.upgrade() else { return Ok(()) };
        self.give_back_resources(run.site);
        let fault = fault_of(&build, system.label(), failure);
        match (self.has_fault_handler(), build.is_root()) {
            (false, _) => {}
            (true, true) => self.modules.switch_system(system, false),
            (true, false) => self.modules.pause(&build, fault.message.clone()),
        }
        self.activity.0.frame.set(None);
        self.report(&fault)
    }

    /// Brings the plan up to date, and deals with the problems of one phase or all.
    #[cold]
    fn settle(&self, phase: Option<Phase>) -> Result<(), Error> {
        self.modules.replan();
        let problems: Vec<_> = (self.modules.schedule.plan.borrow().problems.iter())
            .filter(|problem| phase.is_none_or(|phase| phase == problem.phase))
            .map(|problem| (Rc::clone(&problem.systems[0]), problem.message.clone()))
            .collect();
        for (system, message) in problems {
            match system.build() {
                Some(build) if self.has_fault_handler() && !build.is_root() => {
                    if build.is_running() {
                        self.fault(&system, &system.run, Failure::new(message))?;
                    }
                }
                _ => return Err(Error::of(ErrorKind::Conflict, message)),
            }
        }
        self.modules.replan();
        Ok(())
    }
}

/// Sets a cell to 0 as a scope ends, even by a panic.
struct ClearOnDrop<'a>(&'a Cell<usize>);

impl Drop for ClearOnDrop<'_> {
    fn drop(&mut self) {
        self.0.set(0);
    }
}
