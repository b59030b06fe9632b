//! Starting, resuming, suspending and dropping builds.

use std::collections::HashSet;
use std::rc::Rc;

use rekindle_abi::Stage;
use rekindle_api::__host::Root;

use super::transaction::Request;
use super::{Exclusive, Game};
use crate::cell_guard::CellGuard;
use crate::code::Instance;
use crate::code::activity::BuildStatus::{Leaving, Running};
use crate::modules::{Build, Mark, Rank, fault_of, log_fault};
use crate::notice::Fault;
use crate::state::State;

impl Game {
    pub fn add_root(self: &Rc<Self>, instance: Instance) {
        self.modules.game.set(Rc::as_ptr(self).cast());
        let id = self.state.own().records.intern(Root::NAME);
        let root = Build::new(&self.modules, instance, id, Rank::linked(0), Vec::new());
        self.attach(&root).expect("the host has the tables of its own API");
        root.awake.set(true);
        self.modules.set(vec![root]);
    }

    pub fn tear_down(&self) {
        let root = self.modules.root();
        self.exclusive(&root, |game| {
            game.modules.transacting.set(true);
            let all = game.modules.all();
            game.suspend(&all);
            game.finish_saves();
            game.finish_persistent();
            game.unregister_systems(&all);
            game.assets.stop();
            drop(game.modules.held.take());
            game.modules.set(Vec::new());
            game.retire(all);
            let mut state = State::default();
            game.own_state().swap(&mut state);
        });
    }
}

impl Exclusive<'_> {
    /// Starts and resumes the builds that have not been, in module order. Those that fail are
    /// paused, and their faults returned.
    #[must_use]
    pub fn wake_all(&self) -> Vec<Fault> {
        let in_use = |build: &Rc<Build>| !build.is_root() && build.calling.get();
        let nested = self.modules.waking.get() || self.modules.builds().iter().any(in_use);
        let _waking = CellGuard::to(&self.modules.waking, true);
        let mut faults = Vec::new();
        for build in self.modules.all() {
            if build.awake.get() || build.is_faulted() || build.gone.get() || build.doomed.get() {
                continue;
            }
            // Resuming it again drops the modules that it added, which may be on the stack.
            if nested && build.grew_in_resume.get().is_some() {
                continue;
            }
            build.awake.set(true);
            faults.extend(self.wake(&build).err());
            self.modules.schedule.invalidate();
        }
        faults
    }

    fn wake(&self, build: &Build) -> Result<(), Fault> {
        let run = |stage, name| {
            let mark = build.mark(self.modules.next());
            let outcome = self
                .activity
                .0
                .frame
                .during(build.site(name, Running), || build.instance.invoke(stage, self.proof));
            outcome.map_err(|failure| {
                build.awake.set(false);
                self.give_back_resources(build.site(name, Running));
                self.modules.pause(build, failure.message.clone());
                self.take_back(build, mark);
                fault_of(build, name, failure)
            })
        };
        let size = || {
            let ledger = build.ledger.borrow();
            (
                ledger.systems().len(),
                ledger.loaders.len(),
                ledger.services.len(),
                self.modules.family(build).len(),
            )
        };
        if !self.own_state().records[build.id].started {
            let before = size();
            run(Stage::START, "start")?;
            build.grew_in_start.set(size() != before);
            self.own_state().records[build.id].started = true;
        }
        self.register_systems(Some(build)).into_iter().for_each(|fault| log_fault(&fault));
        // It has been resumed before if a reload was refused after `suspend`.
        build.grew_in_resume.take().into_iter().for_each(|mark| self.take_back(build, mark));
        // That may have woken another module, which has removed this one.
        if build.gone.get() {
            return Ok(());
        }
        let (before, mark) = (size(), build.mark(self.modules.next()));
        run(Stage::RESUME, "resume")?;
        build.grew_in_resume.set((size() != before).then_some(mark));
        Ok(())
    }

    /// Undoes what a build has added since a `start` or `resume` began which is to run again.
    fn take_back(&self, build: &Build, Mark { counter: mark, loaders, services }: Mark) {
        self.modules.withdraw_services(build, services);
        self.withdraw_systems(build, mark);
        let added: Vec<_> = build.ledger.borrow_mut().loaders.drain(loaders..).collect();
        drop(added);
        let mut departures = self.modules.family(build);
        departures.retain(|other| other.id != build.id && other.rank.is_since(mark));
        if !departures.is_empty() {
            self.transact(Request { departures, ..Request::default() }).log();
        }

        // Before it has started, a module can have spawned only in `build` and `start`.
        let State { world, records, .. } = &mut *self.own_state();
        if !records[build.id].started {
            let declared: HashSet<_> =
                records[build.id].base.declared.entities.iter().map(|e| e.id).collect();
            let mut spawned = world.owned(|owner| owner == build.id);
            spawned.retain(|entity| !declared.contains(entity));
            spawned.into_iter().for_each(|entity| world.despawn_alone(entity));
        }
    }

    /// Suspends builds, in reverse. A failure is logged, and stops nothing.
    pub fn suspend(&self, builds: &[Rc<Build>]) {
        for build in
            builds.iter().rev().filter(|build| !build.is_root() && build.awake.replace(false))
        {
            self.modules.schedule.invalidate();
            let site = build.site("suspend", Leaving);
            if let Err(failure) = self
                .activity
                .0
                .frame
                .during(site, || build.instance.invoke(Stage::SUSPEND, self.proof))
            {
                failure.log(build.name(), "`suspend`");
            }
        }
        self.modules.schedule.invalidate();
    }

    /// As [`suspend`](Self::suspend), and says whether any of them has called the host.
    pub fn suspend_and_watch(&self, builds: &[Rc<Build>]) -> bool {
        // With its types forgotten, a build cannot reach any value without a call to the host.
        builds.iter().for_each(|build| build.instance.forget_types());
        self.touched.set(false);
        self.suspend(builds);
        self.touched.get()
    }

    /// Drops builds that have left the list, in reverse: their closures, then their instances.
    pub fn retire(&self, builds: Vec<Rc<Build>>) {
        self.modules.schedule.clear();
        self.modules.forget_routes();
        for build in builds.into_iter().rev() {
            build.gone.set(true);
            self.activity.0.frame.during(build.site("teardown", Leaving), || {
                drop(build.ledger.take());
                drop(build);
            });
        }
    }
}
