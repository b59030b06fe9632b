//! Systems.

use rekindle_abi::{NO_PHASE, Sink, Str, SystemDesc};
use rekindle_api::{Error, ErrorKind, Schedule};

use super::{give, table, text};
use crate::code::Callback;
use crate::modules::Build;
use crate::modules::schedule::{Constraint, NewSystem};

table! {
    SCHEDULE: Schedule, |game, build|

    fn add(system: *const SystemDesc) {
        // SAFETY: the description is valid for the call, and hands its callbacks over.
        let system = unsafe { take_system(&*system, build) }?;
        game.exclusive(build, |game| game.add_system(build, system))
    }

    fn remove(name: Str) {
        game.exclusive(build, |game| game.remove_system(build, text!(name)))
    }

    fn replace(name: Str, run: rekindle_abi::Callback) {
        // SAFETY: the caller hands the callback over.
        let run = unsafe { Callback::new(run, build.origin()) }.ok_or_else(nothing_to_run)?;
        game.modules.replace_system(build, text!(name), run)
    }

    fn set_enabled(name: Str, enabled: bool) {
        game.modules.outside_build("enabling or disabling a system")?;
        game.modules.set_system_enabled(text!(name), enabled)
    }

    fn run_phase(phase: u32) {
        game.modules.outside_build("running a phase")?;
        game.exclusive(build, |game| game.run_one_phase(phase_at(phase)?))
    }

    fn freeze() {
        game.modules.freeze(build)
    }

    fn is_frozen() {
        Ok(game.modules.frozen_for(build).is_err())
    }

    fn set_timing(on: bool) {
        game.modules.outside_build("switching the timing of systems")?;
        game.modules.set_timing(on)
    }

    fn is_timing() {
        Ok(game.modules.schedule.is_timing())
    }

    fn reset_times() {
        game.modules.reset_times();
        Ok(())
    }

    fn phase_of(name: Str, out: *mut u32) {
        give!(out, game.modules.phase_of(build, text!(name)).map(|phase| phase as u32))
    }

    fn list(phase: u32, strict: bool, out: Sink) {
        let phase = (phase != NO_PHASE).then(|| phase_at(phase)).transpose()?;
        let packed = game.modules.system_infos(build, phase, strict)?;
        // SAFETY: a sink is valid for the call.
        unsafe { out.put(&packed) };
        Ok(())
    }
}

/// # Safety
/// The description must be being handed over by this build.
pub(super) unsafe fn take_system(desc: &SystemDesc, build: &Build) -> Result<NewSystem, Error> {
    // SAFETY: its texts are valid for the call, and its callbacks are the host's from now on.
    unsafe {
        let [run, condition, on_register, on_unregister] =
            [desc.run, desc.condition, desc.on_register, desc.on_unregister]
                .map(|raw| Callback::new(raw, build.origin()));
        let constraints = desc.constraints.get().iter();
        Ok(NewSystem {
            name: (!desc.name.ptr.is_null()).then(|| desc.name.text().into_owned()),
            made_from: None,
            phase: phase_at(desc.phase)?,
            priority: desc.priority,
            constraints: constraints
                .map(|c| Constraint::new(c.other.text().into(), c.before, c.optional))
                .collect(),
            run: run.ok_or_else(nothing_to_run)?,
            condition,
            on_register,
            on_unregister,
        })
    }
}

fn phase_at(number: u32) -> Result<Schedule, Error> {
    let phase = Schedule::ALL.get(number as usize).copied();
    phase.ok_or_else(|| {
        Error::of(ErrorKind::Invalid, format!("there is no phase {number}; they run from 0 to 9"))
    })
}

fn nothing_to_run() -> Error {
    Error::of(ErrorKind::Invalid, "a system needs a function to run")
}
