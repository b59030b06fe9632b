//! Systems' register and unregister hooks.

use std::cmp::Reverse;
use std::rc::Rc;

use rekindle_api::{Error, ErrorKind};

use super::Exclusive;
use crate::code::activity::BuildStatus;
use crate::modules::schedule::{NewSystem, System};
use crate::modules::{Build, fault_of, log_fault};
use crate::notice::Fault;

impl Exclusive<'_> {
    pub fn add_system(&self, caller: &Build, new: NewSystem) -> Result<(), Error> {
        let Some(system) = self.modules.add_system(caller, new)? else { return Ok(()) };
        self.register(&system).map_err(|fault| Error::of(ErrorKind::Fault, fault.to_string()))
    }

    pub fn remove_system(&self, caller: &Build, name: &str) -> Result<bool, Error> {
        let Some(system) = self.modules.remove_system(caller, name)? else { return Ok(false) };
        if !self.modules.building.get() {
            self.unregister(&system);
        }
        Ok(true)
    }

    /// `App::start`.
    pub fn start_outside(&self) -> Result<(), Error> {
        self.not_nested("start")?;
        let mut faults = self.start().into_iter();
        let first = faults.next();
        faults.for_each(|fault| log_fault(&fault));
        first.map_or(Ok(()), |fault| Err(Error::of(ErrorKind::Fault, fault.to_string())))
    }

    /// Runs the register hooks, if that has not happened, and returns those that failed.
    pub(super) fn start(&self) -> Vec<Fault> {
        if self.modules.schedule.started.replace(true) {
            Vec::new()
        } else {
            self.register_systems(None)
        }
    }

    /// Registers the systems of one build or all, in the order of adding.
    #[must_use]
    pub fn register_systems(&self, only: Option<&Build>) -> Vec<Fault> {
        let mut builds = self.modules.all();
        builds.retain(|build| {
            self.modules.schedule.started.get() && only.is_none_or(|only| only.id == build.id)
        });
        let mut systems = systems_of(&builds);
        drop(builds);
        systems.sort_by_key(|system| system.added);
        systems.iter().filter_map(|system| self.register(system).err()).collect()
    }

    /// Runs a system's register hook if it is due. If that fails, the system is removed.
    pub(super) fn register(&self, system: &Rc<System>) -> Result<(), Fault> {
        let Some(build) = system.build().filter(|build| build.awake.get() && !build.gone.get())
        else {
            return Ok(());
        };
        let due = self.modules.schedule.started.get() && system.registered.get().is_none();
        if !due || system.removed.get() || system.is_hidden(&self.modules.builds()) {
            return Ok(());
        }
        // Set first, since the hook may remove its system or have all systems registered.
        system.registered.set(Some(self.modules.next()));
        if let Some(hook) = &system.on_register
            && let Err(mut failure) =
                self.activity.0.frame.during(system.run.site, || hook.call(self.proof))
        {
            system.registered.take();
            self.modules.delete_system(system);
            failure.message = format!("its register hook said: {}", failure.message);
            return Err(fault_of(&build, system.label(), failure));
        }
        self.modules.schedule.invalidate();
        Ok(())
    }

    /// Unregisters the systems of builds that are leaving, in the reverse of their registering.
    pub fn unregister_systems(&self, builds: &[Rc<Build>]) {
        self.unregister_all(systems_of(builds));
    }

    /// Removes the systems that a build has added since `mark`.
    pub fn withdraw_systems(&self, build: &Build, mark: u64) {
        let mut systems = build.ledger.borrow().systems().to_vec();
        systems.retain(|system| system.added > mark);
        systems.iter().for_each(|system| self.modules.delete_system(system));
        self.unregister_all(systems);
    }

    /// Unregisters the systems that a new build has removed.
    pub fn unregister_hidden(&self) {
        if !self.modules.has_editors() {
            return;
        }
        let mut systems = systems_of(&self.modules.all());
        systems.retain(|system| system.is_hidden(&self.modules.builds()));
        self.unregister_all(systems);
    }

    fn unregister_all(&self, mut systems: Vec<Rc<System>>) {
        systems.sort_by_key(|system| Reverse(system.registered.get()));
        systems.iter().for_each(|system| self.unregister(system));
    }

    pub(super) fn unregister(&self, system: &System) {
        if system.registered.take().is_some()
            && let Some(hook) = &system.on_unregister
            && let Some(build) = system.build().filter(|build| !build.gone.get())
        {
            let site = build.site(system.label(), BuildStatus::Leaving);
            if let Err(failure) = self.activity.0.frame.during(site, || hook.call(self.proof)) {
                failure.log(build.name(), &format!("the unregister hook of `{}`", system.label()));
            }
        }
    }
}

fn systems_of(builds: &[Rc<Build>]) -> Vec<Rc<System>> {
    builds.iter().flat_map(|build| build.ledger.borrow().systems().to_vec()).collect()
}
