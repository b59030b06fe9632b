//! Adding, removing, enabling and resetting modules.

use std::rc::Rc;

use rekindle_api::{Error, ErrorKind};

use super::transaction::{Occasion, Request};
use super::{Exclusive, Game};
use crate::code::Instance;
use crate::modules::{Arrival, Build};
use crate::state::Clock;

impl Game {
    pub fn set_module_enabled(&self, name: &str, enabled: bool) -> Result<bool, Error> {
        let Some(build) = self.modules.find(name) else { return Ok(false) };
        let frees_loaders = enabled && build.origin().bars.holds_loaders();
        if frees_loaders {
            // Loading takes the state, which a value's own code may be holding.
            drop(self.state_mut()?);
        }
        self.modules.set_enabled(&build, enabled);
        if frees_loaders {
            self.assets().refresh();
        }
        Ok(true)
    }
}

impl Exclusive<'_> {
    pub fn add_module(&self, caller: &Build, instance: Instance) -> Result<(), Error> {
        if let Some(staging) = &mut self.own_state().staging {
            staging.children.push(instance);
            return Ok(());
        }
        if self.modules.transacting.get() || caller.doomed.get() {
            return Err(Error::of(
                ErrorKind::NotAllowed,
                "a module cannot be added by one that is leaving",
            ));
        }
        let arrival = self.modules.arrival_from(caller, instance);
        self.transact(Request { arrivals: vec![arrival], ..Request::default() }).into_result()
    }

    /// Swaps a running module for another of its name.
    pub fn reload_module(&self, instance: Instance, force: bool) -> Result<(), Error> {
        let name = &instance.origin.module;
        let old = self.modules.find(name).ok_or_else(|| self.modules.no_module(name))?;
        let arrivals = vec![Arrival::in_place_of(old, instance)];
        self.transact(Request { arrivals, force, ..Request::default() }).into_result()
    }

    pub fn remove_module(&self, name: &str) -> Result<bool, Error> {
        let Some(build) = self.modules.find(name) else {
            let parked =
                self.parked_modules().iter().any(|&id| self.own_state().records[id].name == name);
            let removable = parked && !self.modules.transacting.get();
            return if removable {
                self.modules.drop_held(name);
                self.discard_parked(Some(name)).map(|_| true)
            } else {
                Ok(false)
            };
        };
        let family = self.modules.family(&build);
        self.modules.frozen_but_for(&family)?;
        family.into_iter().for_each(|member| member.doomed.set(true));
        drop(build);
        self.modules.schedule.invalidate();
        self.finish_removals();
        Ok(true)
    }

    /// Removes the doomed builds that are no longer on the stack.
    pub fn finish_removals(&self) {
        while !self.modules.transacting.get() {
            let off_stack = |build: &&Rc<Build>| {
                let busy = |member: &Rc<Build>| member.calling.get();
                build.doomed.get() && !self.modules.going_with(&[build], |_| false).iter().any(busy)
            };
            let Some(head) = self.modules.builds().iter().rfind(off_stack).cloned() else { return };
            let forget: Vec<_> = self.modules.family(&head).iter().map(|build| build.id).collect();
            for member in self.modules.family(&head) {
                self.modules.forget_disabling(member.name());
            }
            let build = head.weak();
            self.transact(Request { departures: vec![head], forget, ..Request::default() }).log();
            // A removal that has failed would fail again. Its systems stay off all the same.
            if build.upgrade().is_some_and(|build| !build.gone.get()) {
                return;
            }
        }
    }

    /// Builds a module, or all, anew and as for a first load.
    pub(super) fn reset(&self, name: Option<&str>) -> Result<(), Error> {
        let chosen =
            |build: &Build| name.map_or(build.ancestors.is_empty(), |name| build.name() == name);
        let arrivals = self.modules.rebuilds(chosen)?;
        let occasion = match name {
            Some(_) => Occasion::Reset,
            None => Occasion::ResetAll(Clock::START.stepping_as(self.clock())),
        };
        self.transact(Request { arrivals, occasion, force: true, ..Request::default() })
            .into_result()
    }
}
