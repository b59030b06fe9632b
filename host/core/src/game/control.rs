//! Adding, removing, enabling and resetting modules.

use std::rc::Rc;

use rekindle_api::__host::Root;
use rekindle_api::{Error, ModuleInfo, ModuleState};

use super::{Build, Deferred, Rank};
use crate::boundary::Instance;
use crate::game::Game;
use crate::logging::say;
use crate::migrate::Precedence;
use crate::nearest;
use crate::reload::{Arrival, Occasion, Request};
use crate::schedule::Clock;
use crate::snapshot;

impl Game {
    pub fn add_module(&self, caller: &Build, instance: Instance) -> Result<(), Error> {
        if let Some(staging) = &mut self.own_state().staging {
            staging.children.push(instance);
            return Ok(());
        }
        if self.modules.transacting.get() || caller.doomed.get() {
            return Err(Error::new("a module cannot be added by one that is leaving"));
        }
        let arrival = self.arrival_from(caller, instance);
        self.transact(Request { arrivals: vec![arrival], ..Request::default() }).into_result()
    }

    /// A module that `parent` adds.
    pub fn arrival_from(&self, parent: &Build, instance: Instance) -> Arrival {
        let added = self.modules.next();
        let (rank, ancestors) = match parent.is_root() {
            true => (Rank::linked(added), Vec::new()),
            false => (parent.rank.child(added), [&parent.ancestors[..], &[parent.id]].concat()),
        };
        Arrival { instance, rank, ancestors, replaces: None }
    }

    /// Swaps a running module for another of its name.
    pub fn reload_module(&self, instance: Instance, force: bool) -> Result<(), Error> {
        let name = &instance.origin.module;
        let old = self.modules.find(name).ok_or_else(|| self.no_module(name))?;
        let arrivals = vec![Arrival::in_place_of(old, instance)];
        self.transact(Request { arrivals, force, ..Request::default() }).into_result()
    }

    pub fn no_module(&self, name: &str) -> Error {
        let builds = self.modules.builds();
        let others = nearest(name, builds.iter().skip(1).map(|build| build.name()));
        Error::new(format!("there is no module `{name}`{others}"))
    }

    pub fn remove_module(&self, name: &str) -> Result<bool, Error> {
        let Some(build) = self.modules.find(name) else {
            let parked =
                self.parked_modules().iter().any(|&id| self.own_state().records[id].name == name);
            let removable = parked && !self.modules.transacting.get();
            return if removable {
                self.drop_held(name);
                self.discard_parked(Some(name)).map(|_| true)
            } else {
                Ok(false)
            };
        };
        let family = self.modules.family(&build);
        self.frozen_but_for(&family)?;
        family.into_iter().for_each(|member| member.doomed.set(true));
        drop(build);
        self.schedule.invalidate();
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
                self.modules.disabled.borrow_mut().remove(member.name());
            }
            let build = head.weak();
            self.transact(Request { departures: vec![head], forget, ..Request::default() }).log();
            // A removal that has failed would fail again. Its systems stay off all the same.
            if build.upgrade().is_some_and(|build| !build.gone.get()) {
                return;
            }
        }
    }

    pub fn set_module_enabled(&self, name: &str, enabled: bool) -> Result<bool, Error> {
        let Some(build) = self.modules.find(name) else { return Ok(false) };
        build.enabled.set(enabled);
        if enabled {
            self.modules.disabled.borrow_mut().remove(name);
            build.fault.take();
            let had_no_loaders = build.origin().bars.holds_loaders();
            build.origin().bars.set(None);
            if had_no_loaders {
                drop(self.state_mut()?);
                self.refresh_assets();
            }
            self.schedule.ask_for_chores();
        } else {
            self.modules.disabled.borrow_mut().insert(name.into());
        }
        self.schedule.invalidate();
        Ok(true)
    }

    /// Keeps a module that has been renamed disabled, if it was.
    pub fn follow_renaming(&self, former: &str, build: &Build) {
        let mut disabled = self.modules.disabled.borrow_mut();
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
        match self.modules.find(name) {
            Some(build) => self.pause(&build, message),
            None => drop(self.modules.paused.borrow_mut().insert(name.into(), message)),
        }
    }

    /// The pause that a module was given before it came in.
    pub fn take_pause(&self, name: &str) -> Option<String> {
        self.modules.paused.borrow_mut().remove(name)
    }

    pub fn module_infos(&self) -> Result<Vec<ModuleInfo>, Error> {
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
        let builds = self.modules.builds();
        Ok(builds.iter().filter(|b| b.name() != Root::NAME && !b.doomed.get()).map(info).collect())
    }

    /// Whether a call comes from the embedder between frames, so that no module is on the stack.
    pub fn is_at_rest(&self) -> bool {
        self.depth.get() == 1
    }

    pub fn defer(&self, work: Deferred) {
        self.modules.deferred.borrow_mut().push_back(work);
        self.schedule.ask_for_chores();
    }

    pub fn has_deferred(&self) -> bool {
        !self.modules.deferred.borrow().is_empty()
    }

    pub fn has_deferred_save(&self) -> bool {
        self.modules.deferred.borrow().iter().any(|work| matches!(work, Deferred::Save(_)))
    }

    /// Writes the saves that were asked for, now that the game ends and its modules are suspended.
    pub(super) fn finish_saves(&self) {
        for work in self.modules.deferred.take() {
            if let Deferred::Save(path) = work
                && let Err(error) = self.save_now(&path)
            {
                say!(error, target: "rekindle", "the game could not be saved: {error}");
            }
        }
    }

    pub fn request_reset(&self, name: Option<String>) -> Result<bool, Error> {
        if name.as_ref().is_some_and(|name| self.modules.find(name).is_none()) {
            return Ok(false);
        }
        match self.is_at_rest() {
            true => self.reset(name.as_deref())?,
            false => self.defer(Deferred::Reset(name)),
        }
        Ok(true)
    }

    pub fn request_restore(&self, bytes: &[u8]) -> Result<(), Error> {
        if self.is_at_rest() {
            return self.restore(bytes, Precedence::Play);
        }
        snapshot::check(bytes).map(|()| self.defer(Deferred::Restore(bytes.into())))
    }

    /// Does what systems asked for. What that asks for in turn waits for the next time.
    pub fn run_deferred(&self) {
        for work in self.modules.deferred.take() {
            let (what, outcome) = match work {
                Deferred::Reset(name) => ("reset", self.reset(name.as_deref())),
                Deferred::Restore(bytes) => ("restored", self.restore(&bytes, Precedence::Play)),
                Deferred::Save(path) => ("saved", self.save_whole(&path)),
                Deferred::Load(path) => ("restored", self.load_now(&path)),
            };
            if let Err(error) = outcome {
                say!(error, target: "rekindle", "the game could not be {what}: {error}");
            }
        }
    }

    /// Builds a module, or all, anew and as for a first load.
    fn reset(&self, name: Option<&str>) -> Result<(), Error> {
        let chosen =
            |build: &Build| name.map_or(build.ancestors.is_empty(), |name| build.name() == name);
        let arrivals = self.rebuilds(chosen)?;
        let occasion = match name {
            Some(_) => Occasion::Reset,
            None => Occasion::ResetAll(Clock::START.stepping_as(self.clock())),
        };
        self.transact(Request { arrivals, occasion, force: true, ..Request::default() })
            .into_result()
    }

    /// A second instance of each chosen module, unless one of its ancestors is chosen too.
    pub fn rebuilds(&self, chosen: impl Fn(&Build) -> bool) -> Result<Vec<Arrival>, Error> {
        let mut all = self.modules.all();
        all.retain(|build| !build.is_root() && !build.doomed.get() && chosen(build));
        let heads =
            all.iter().filter(|build| all.iter().all(|other| !build.ancestors.contains(&other.id)));
        heads.map(|old| Ok(Arrival::in_place_of(Rc::clone(old), old.instance.sibling()?))).collect()
    }
}
