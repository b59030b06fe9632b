//! Modules that have left with a dependency, and come back with it.

use std::rc::Rc;

use super::check::unmet;
use crate::boundary::{Instance, Origin};
use crate::game::Game;
use crate::logging::say;
use crate::modules::{Build, ModuleId, Rank};
use crate::notice::Notice;
use crate::reload::{Arrival, Request, Verdict};

/// A module that waits. Its state is parked.
pub struct Held {
    /// It never runs, and only makes the instances that are tried.
    pub instance: Instance,
    pub reason: String,
    rank: Rank,
    ancestors: Vec<ModuleId>,
}

impl Held {
    fn notice(&self, verdict: Verdict) -> Notice {
        let origin = &self.instance.origin;
        let path = origin.path().unwrap_or(origin.module.as_ref()).to_owned();
        let reason = self.reason.clone();
        match verdict {
            Verdict::Waiting => Notice::Waiting { path, reason },
            _ => Notice::Rejected { path, reason },
        }
    }

    /// The library that exports it, if it is a plugin's own module.
    #[cfg(feature = "plugins")]
    pub fn library(&self) -> Option<&std::sync::Arc<crate::boundary::Library>> {
        self.instance.origin.library.as_ref().filter(|_| self.ancestors.is_empty())
    }
}

fn lack(module: &Origin, builds: &[Rc<Build>]) -> Option<String> {
    unmet(module, |name| builds.iter().find(|it| it.name() == name).map(|it| &**it.origin()))
}

impl Game {
    /// Holds those of the `leaving` builds that go only for want of a dependency, and says so.
    /// `asked` tells the others.
    pub fn hold_dependents(
        &self,
        leaving: &[Rc<Build>],
        next: &[Rc<Build>],
        asked: impl Fn(&Build) -> bool,
    ) -> Vec<Notice> {
        // A module that another has added is that one's to add again.
        let orphan = |ancestors: &[ModuleId]| leaving.iter().any(|old| ancestors.contains(&old.id));
        let superseded =
            |held: &Held| next.iter().any(|it| it.name() == held.instance.origin.module);
        let mut all = self.modules.held.take();
        all.retain(|held| !orphan(&held.ancestors) && !superseded(held));

        let mut notices = Vec::new();
        for old in
            leaving.iter().filter(|old| !asked(old) && !old.doomed.get() && !orphan(&old.ancestors))
        {
            let Some(reason) = lack(old.origin(), next) else { continue };
            match old.instance.sibling() {
                Ok(instance) => {
                    let (rank, ancestors) = (old.rank.clone(), old.ancestors.clone());
                    let held = Held { instance, reason, rank, ancestors };
                    notices.push(held.notice(Verdict::Waiting));
                    all.push(held);
                }
                Err(failure) => failure.log(old.name(), "making the module anew"),
            }
        }
        self.modules.held.replace(all);
        notices
    }

    /// Brings back the held modules that have what they need. Each that comes in tries the rest.
    pub fn release_dependents(&self) {
        let mut refused = Vec::new();
        while let Some(mut held) = self.next_ready() {
            let outcome = match held.instance.sibling() {
                Ok(instance) => {
                    // A linked module's dependency has just been added, and must come first.
                    let rank = match held.rank.family().is_none() && held.ancestors.is_empty() {
                        true => Rank::linked(self.modules.next()),
                        false => held.rank.clone(),
                    };
                    let ancestors = held.ancestors.clone();
                    let arrivals = vec![Arrival { instance, rank, ancestors, replaces: None }];
                    self.transact(Request { arrivals, ..Request::default() })
                }
                Err(failure) => {
                    failure.log(&held.instance.origin.module, "making the module anew");
                    continue;
                }
            };
            outcome.error.inspect(|error| say!(error, target: "rekindle", "{error}"));
            if let Some(refusal) = outcome.refusals.into_iter().flatten().next() {
                if std::mem::replace(&mut held.reason, refusal.reason) != held.reason {
                    self.notify(&held.notice(refusal.verdict));
                }
                refused.push(held);
            }
        }
        // Another module's `start` may have removed a parent meanwhile.
        let running = |id: &ModuleId| self.modules.builds().iter().any(|build| build.id == *id);
        refused.retain(|held| held.ancestors.iter().all(running));
        self.modules.held.borrow_mut().extend(refused);
    }

    fn next_ready(&self) -> Option<Held> {
        let (mut all, builds) = (self.modules.held.borrow_mut(), self.modules.builds());
        let at = all.iter().position(|held| lack(&held.instance.origin, &builds).is_none())?;
        Some(all.remove(at))
    }

    /// Gives up a held module.
    pub fn drop_held(&self, name: &str) {
        let mut all = self.modules.held.take();
        all.retain(|held| held.instance.origin.module != name);
        self.modules.held.replace(all);
    }
}
