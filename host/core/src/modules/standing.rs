//! Whether a module runs: disabling it, and pausing it after a fault.

use std::rc::Rc;

use rekindle_api::__host::Root;
use rekindle_api::{Error, ErrorKind, ModuleInfo, ModuleState};

use super::{Build, Modules};
use crate::code::Failure;
use crate::code::logging::say;
use crate::nearest;
use crate::notice::Fault;

impl Modules {
    /// Enabling also ends a pause, and lifts any bars.
    pub fn set_enabled(&self, build: &Build, enabled: bool) {
        build.enabled.set(enabled);
        if enabled {
            self.disabled.borrow_mut().remove(build.name());
            build.fault.take();
            build.origin().bars.set(None);
        } else {
            self.disabled.borrow_mut().insert(build.name().into());
        }
        self.schedule.invalidate();
    }

    /// Has a module that is removed come back enabled, should it be added again.
    pub fn forget_disabling(&self, name: &str) {
        self.disabled.borrow_mut().remove(name);
    }

    /// Keeps a module that has been renamed disabled, if it was.
    pub fn follow_renaming(&self, former: &str, build: &Build) {
        let mut disabled = self.disabled.borrow_mut();
        if disabled.remove(former) {
            disabled.insert(build.name().into());
            build.enabled.set(false);
        }
    }

    pub fn pause(&self, build: &Build, message: String) {
        build.fault.replace(Some(message));
        self.schedule.invalidate();
    }

    /// Pauses a module now, or when it next comes in.
    pub fn pause_module(&self, name: &str, message: String) {
        match self.find(name) {
            Some(build) => self.pause(&build, message),
            None => drop(self.paused.borrow_mut().insert(name.into(), message)),
        }
    }

    /// The pause that a module was given before it came in.
    pub fn take_pause(&self, name: &str) -> Option<String> {
        self.paused.borrow_mut().remove(name)
    }

    pub fn no_module(&self, name: &str) -> Error {
        let builds = self.builds();
        let others = nearest(name, builds.iter().skip(1).map(|build| build.name()));
        Error::of(ErrorKind::NotFound, format!("there is no module `{name}`{others}"))
    }

    pub fn infos(&self) -> Vec<ModuleInfo> {
        let info = |build: &Rc<Build>| {
            let state = match (build.fault.borrow().clone(), build.enabled.get()) {
                (Some(message), _) => ModuleState::Faulted(message),
                (None, true) => ModuleState::Running,
                (None, false) => ModuleState::Disabled,
            };
            let path = build.origin().path().map(|path| path.to_string_lossy().into_owned());
            let metadata = build.origin().metadata.clone();
            ModuleInfo::new(build.name().into(), state, path, build.reloads.get(), metadata)
        };
        let builds = self.builds();
        builds.iter().filter(|b| b.name() != Root::NAME && !b.doomed.get()).map(info).collect()
    }
}

pub fn fault_of(build: &Build, system: &str, failure: Failure) -> Fault {
    let Failure { message, location, backtrace } = failure;
    Fault { module: build.name().into(), system: system.into(), message, location, backtrace }
}

pub fn log_fault(fault: &Fault) {
    say!(error, target: &fault.module, "{fault}");
}
