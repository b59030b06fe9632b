//! Modules that have left with a dependency, and come back with it.

use std::rc::Rc;

use super::check::unmet;
use crate::code::{Instance, Origin};
use crate::modules::{Build, Modules, Rank, Verdict};
use crate::notice::Notice;
use crate::state::ModuleId;

/// A module that waits. Its state is parked.
pub struct Held {
    /// It never runs, and only makes the instances that are tried.
    pub instance: Instance,
    pub reason: String,
    pub rank: Rank,
    pub ancestors: Vec<ModuleId>,
}

impl Held {
    pub fn notice(&self, verdict: Verdict) -> Notice {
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
    pub fn library(&self) -> Option<&std::sync::Arc<crate::code::Library>> {
        self.instance.origin.library.as_ref().filter(|_| self.ancestors.is_empty())
    }
}

fn lack(module: &Origin, builds: &[Rc<Build>]) -> Option<String> {
    unmet(module, |name| builds.iter().find(|it| it.name() == name).map(|it| &**it.origin()))
}

impl Modules {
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
        let mut all = self.held.take();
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
        self.held.replace(all);
        notices
    }

    /// Takes out a held module that has what it needs.
    pub fn next_ready(&self) -> Option<Held> {
        let (mut all, builds) = (self.held.borrow_mut(), self.builds());
        let at = all.iter().position(|held| lack(&held.instance.origin, &builds).is_none())?;
        Some(all.remove(at))
    }

    /// Gives up a held module.
    pub fn drop_held(&self, name: &str) {
        let mut all = self.held.take();
        all.retain(|held| held.instance.origin.module != name);
        self.held.replace(all);
    }
}
