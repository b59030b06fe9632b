//! Ports, locks and devices, which only one build can have at a time.
//!
//! A new `build` runs while the old build is still there, so that a refusal costs nothing. If it fails
//! because something is in use, the old build lets go of its `Transient`s, and the new one gets a second
//! try. Should it be refused after all, the old build is built again.

use std::rc::Weak;

use rekindle_abi::Stage;

use super::{Request, Transaction};
use crate::code::activity::BuildStatus::Leaving;
use crate::code::logging::say;
use crate::game::Exclusive;
use crate::modules::{Arrival, Build, Refusal};

/// How a panic's message shows an `io::Error` that says that something is in use.
const IN_USE: [&str; 8] = [
    "AddrInUse",
    "ResourceBusy",
    "WouldBlock",
    "in use",
    "resource busy",
    "would block",
    "is locked",
    "Only one usage of each socket address",
];

impl Transaction<'_> {
    /// A second instance of an arrival whose `build` has just failed, if the build that it replaces
    /// may have been in its way and no longer is.
    pub(super) fn second_try(&mut self, arrival: usize, refusal: &Refusal) -> Option<Arrival> {
        let is_in_use = IN_USE.iter().any(|words| refusal.reason.contains(words));
        if !is_in_use || self.is_restore() || self.request.refills || self.request.unseen {
            return None;
        }
        let head = self.candidates.iter().find(|candidate| candidate.arrival == arrival)?;
        let old = head.replaces.clone()?;
        if self.emptied.iter().any(|build| build.ptr_eq(&old.weak())) {
            return None;
        }
        let (rank, ancestors) = (head.build.rank.clone(), head.build.ancestors.clone());
        let instance = head.build.instance.sibling().ok()?;
        self.game.empty(&old);
        self.emptied.push(old.weak());
        Some(Arrival { instance, rank, ancestors, replaces: Some(old) })
    }
}

impl Exclusive<'_> {
    /// Has a build, and those that it added, let go of all that the host cannot see.
    fn empty(&self, head: &Build) {
        let family = self.modules.family(head);
        self.suspend(&family);
        self.unregister_systems(&family);
        for build in family.iter().rev() {
            let let_go = || build.instance.invoke(Stage::LET_GO, self.proof);
            if let Err(failure) =
                self.activity.0.frame.during(build.site("teardown", Leaving), let_go)
            {
                failure.log(build.name(), "dropping a `Transient`");
            }
        }
    }

    /// Builds again those of the `emptied` builds whose successors were refused.
    pub(super) fn refill(&self, emptied: &[Weak<Build>]) {
        let staying = emptied.iter().filter_map(Weak::upgrade).filter(|build| !build.gone.get());
        let ids: Vec<_> = staying.map(|build| build.id).collect();
        if ids.is_empty() {
            return;
        }
        // They must not resume as they are, should their own `build` fail now too.
        for build in self.modules.all().iter().filter(|build| ids.contains(&build.id)) {
            self.modules
                .pause(build, "it has dropped its `Transient`s, and cannot make them again".into());
        }
        match self.modules.rebuilds(|build| ids.contains(&build.id)) {
            Ok(arrivals) => {
                self.transact(Request { arrivals, refills: true, ..Request::default() }).log()
            }
            Err(error) => say!(error, target: "rekindle", "{error}"),
        }
    }
}
