//! Looking into the schedule, and changing it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use rekindle_api::__host::{PREVIOUS_SYSTEM, Writer};
use rekindle_api::{Error, ErrorKind, Reflect, Schedule as Phase, SystemInfo};

use super::order::Order;
use super::{NewSystem, System, SystemBody, find_system, resolve};
use crate::code::Callback;
use crate::code::activity::BuildStatus;
use crate::modules::{Build, Modules};
use crate::nearest;

impl Modules {
    /// The builds as a caller sees them: in `build`, its own stands in for the one it replaces.
    fn builds_for(&self, caller: &Build) -> Vec<Rc<Build>> {
        let mut builds = self.all();
        builds.retain(|build| !build.doomed.get());
        if self.building.get() {
            builds.retain(|build| !build.belongs_to(caller));
            builds.extend(caller.weak().upgrade());
            crate::modules::dependencies::sort_builds(&mut builds);
        }
        builds
    }

    /// The system with this very name, even if a module has removed it for the time being.
    fn any_system(&self, caller: &Build, name: &str) -> Option<Rc<System>> {
        let builds = self.builds();
        let others =
            builds.iter().filter(|build| !(self.building.get() && build.belongs_to(caller)));
        let mut all = others.map(|build| &**build).chain([caller]);
        all.find_map(|build| build.ledger.borrow().system(name).cloned())
    }

    fn system(&self, caller: &Build, name: &str) -> Option<Rc<System>> {
        let builds = self.builds_for(caller);
        find_system(&builds, name).filter(|system| !system.is_hidden(&builds))
    }

    fn no_system(&self, name: &str) -> Error {
        let builds = self.builds();
        let all = resolve(&builds, false).systems;
        let namesakes =
            all.iter().filter(|it| it.function_names().iter().any(|own| **own == *name));
        let namesakes: Vec<_> =
            namesakes.filter_map(|it| it.names(&builds).next()).take(8).collect();
        if namesakes.len() > 1 {
            let all = namesakes.join("`, `");
            return Error::of(
                ErrorKind::Conflict,
                format!("several systems are made from a `{name}`; name one of `{all}`"),
            );
        }
        let others = nearest(name, all.iter().map(|system| system.label()));
        Error::of(ErrorKind::NotFound, format!("there is no system `{name}`{others}"))
    }

    pub fn phase_of(&self, caller: &Build, name: &str) -> Option<Phase> {
        self.system(caller, name).map(|system| system.phase)
    }

    /// Puts a system in the caller's ledger. Outside `build`, it is returned to be registered.
    pub fn add_system(
        &self,
        caller: &Build,
        mut new: NewSystem,
    ) -> Result<Option<Rc<System>>, Error> {
        self.check_changeable(caller)?;
        if let Some(constraint) = new.constraints.iter_mut().find(|it| it.other == PREVIOUS_SYSTEM)
            && let Some(previous) = caller.ledger.borrow().systems().last()
        {
            constraint.other = previous.name.to_string();
        }
        let is_named = new.name.is_some();
        let name: Rc<str> = match new.name {
            Some(name) if name.trim().is_empty() => {
                return Err(Error::of(
                    ErrorKind::Invalid,
                    "a system's name is empty; give it one, or leave `named` out",
                ));
            }
            Some(name) => name.into(),
            None => self.made_up_name(caller).into(),
        };
        let taken = match self.building.get() {
            true => caller.ledger.borrow().system(&name).cloned(),
            false => self.any_system(caller, &name),
        };
        if let Some(owner) = taken.and_then(|system| system.build()) {
            return Err(name_taken(&name, &owner));
        }
        let function =
            new.made_from.as_ref().and_then(|it| it.function.as_ref()).filter(|_| !is_named);
        let system = Rc::new(System {
            run: run_of(caller, function.map_or(&name, |[short, _]| short), new.run),
            name,
            is_named,
            made_from: new.made_from,
            declared: self.building.get(),
            phase: new.phase,
            priority: new.priority,
            added: self.next(),
            constraints: new.constraints,
            condition: new.condition,
            on_register: new.on_register,
            on_unregister: new.on_unregister,
            registered: Cell::new(None),
            removed: Cell::new(false),
            time: Cell::default(),
        });
        caller.ledger.borrow_mut().add_system(&system);
        if self.building.get() {
            return Ok(None);
        }
        self.schedule.switches.recognise(caller, &system);
        if caller.is_root() {
            self.epoch.update(|epoch| epoch + 1);
        }
        self.schedule.invalidate();
        Ok(Some(system))
    }

    /// Fails if the schedule is frozen. Whether a new build may come in at all is decided when it is complete.
    fn check_changeable(&self, caller: &Build) -> Result<(), Error> {
        if self.building.get() { frozen_by(caller) } else { self.frozen_for(caller) }
    }

    fn made_up_name(&self, caller: &Build) -> String {
        let mut ledger = caller.ledger.borrow_mut();
        loop {
            ledger.unnamed += 1;
            let name = format!("{}#{}", caller.name(), ledger.unnamed);
            if ledger.system(&name).is_none() {
                return name;
            }
        }
    }

    /// Gives the system, if there was one. Outside `build`, it is then to be unregistered.
    pub fn remove_system(&self, caller: &Build, name: &str) -> Result<Option<Rc<System>>, Error> {
        self.check_changeable(caller)?;
        let system = self.system(caller, name);
        let owner = system.as_ref().and_then(|system| system.build());
        let own = caller.is_root() || owner.is_some_and(|owner| owner.id == caller.id);
        // A build's removal also holds for a system that comes later, whatever the order of loading.
        if !own && (system.is_some() || self.building.get()) {
            caller.ledger.borrow_mut().removed.insert(name.into());
        }
        let Some(system) = system else { return Ok(None) };
        if own {
            self.delete_system(&system);
            let replacement = caller.ledger.borrow_mut().replaced.remove(name);
            drop(replacement);
        }
        if !self.building.get() {
            if own {
                self.switch_system(&system, true);
            }
            self.schedule.clear();
        }
        Ok(Some(system))
    }

    pub fn delete_system(&self, system: &Rc<System>) {
        if system.removed.replace(true) {
            return;
        }
        system.build().inspect(|build| build.ledger.borrow_mut().remove_system(system));
        self.schedule.invalidate();
    }

    pub fn replace_system(&self, caller: &Build, name: &str, run: Callback) -> Result<(), Error> {
        if self.building.get() {
            frozen_by(caller)?;
        } else {
            self.frozen_for(caller)?;
            self.system(caller, name).ok_or_else(|| self.no_system(name))?;
        }
        let former =
            caller.ledger.borrow_mut().replaced.insert(name.into(), run_of(caller, name, run));
        self.schedule.invalidate();
        drop(former);
        Ok(())
    }

    pub fn set_system_enabled(&self, name: &str, enabled: bool) -> Result<(), Error> {
        let root = self.builds().first().cloned().ok_or_else(|| self.no_system(name))?;
        self.frozen_for(&root)?;
        let system = self.system(&root, name).ok_or_else(|| self.no_system(name))?;
        self.switch_system(&system, enabled);
        Ok(())
    }

    pub fn switch_system(&self, system: &System, enabled: bool) {
        self.schedule.switches.set(system, enabled);
        self.schedule.invalidate();
    }

    pub fn freeze(&self, caller: &Build) -> Result<(), Error> {
        if !self.building.get() {
            first_problem(&resolve(&self.builds_for(caller), true), None)?;
        }
        caller.ledger.borrow_mut().froze = true;
        Ok(())
    }

    /// Fails if the schedule is frozen, as the caller sees it.
    pub fn frozen_for(&self, caller: &Build) -> Result<(), Error> {
        frozen_by(caller)?;
        let builds = self.builds();
        let mut others = builds.iter().filter(|b| !(self.building.get() && b.belongs_to(caller)));
        others.try_for_each(|build| frozen_by(build))
    }

    /// Fails if a build that is not among these has frozen the schedule.
    pub fn frozen_but_for(&self, these: &[Rc<Build>]) -> Result<(), Error> {
        let builds = self.builds();
        let mut others = builds.iter().filter(|build| !these.iter().any(|b| Rc::ptr_eq(b, build)));
        others.try_for_each(|build| frozen_by(build))
    }

    pub fn set_timing(&self, on: bool) -> Result<(), Error> {
        if on {
            first_problem(&resolve(&self.builds(), false), None)?;
        } else {
            self.reset_times();
        }
        self.schedule.timing.set(on);
        self.schedule.invalidate();
        Ok(())
    }

    pub fn reset_times(&self) {
        for build in self.builds().iter() {
            build
                .ledger
                .borrow()
                .systems()
                .iter()
                .for_each(|system| system.time.set(Duration::ZERO));
        }
    }

    /// A packed `Vec<SystemInfo>`.
    pub fn system_infos(
        &self,
        caller: &Build,
        phase: Option<Phase>,
        strict: bool,
    ) -> Result<Vec<u8>, Error> {
        let builds = self.builds_for(caller);
        let mut order = resolve(&builds, !self.building.get());
        if strict {
            first_problem(&order, phase)?;
        }
        order.systems.retain(|system| phase.is_none_or(|phase| phase == system.phase));
        let mut out = Writer::default();
        out.number(order.systems.len());
        // One entry is filled in again and again, so that a long list allocates no more than a short.
        let mut info =
            SystemInfo::new(String::new(), String::new(), Phase::First, true, Duration::ZERO);
        for system in order.systems {
            system.names(&builds).next().unwrap_or_default().clone_into(&mut info.name);
            info.module.clone_from(&system.run.site.module);
            (info.phase, info.time) = (system.phase, system.time.get());
            info.enabled = !self.schedule.switches.is_off(&system);
            info.encode(&mut out);
        }
        Ok(out.bytes)
    }
}

fn run_of(build: &Build, name: &str, callback: Callback) -> Rc<SystemBody> {
    Rc::new(SystemBody {
        callback,
        build: build.weak(),
        site: build.site(name, BuildStatus::Running),
    })
}

fn frozen_by(build: &Build) -> Result<(), Error> {
    if !build.ledger.borrow().froze {
        return Ok(());
    }
    let name = build.name();
    Err(Error::of(
        ErrorKind::NotAllowed,
        format!("the schedule was frozen by `{name}`; change it before it is frozen"),
    ))
}

pub fn name_taken(name: &str, owner: &Build) -> Error {
    let owner = owner.name();
    Error::of(
        ErrorKind::Conflict,
        format!("there is already a system `{name}`, in `{owner}`; give each its own name"),
    )
}

fn first_problem(order: &Order, phase: Option<Phase>) -> Result<(), Error> {
    let problem = order.problems.iter().find(|problem| phase.is_none_or(|p| p == problem.phase));
    problem.map_or(Ok(()), |problem| Err(Error::of(ErrorKind::Conflict, &problem.message)))
}
