//! Modules that are about to come in, and why one may not.

use std::rc::Rc;

use rekindle_api::{Error, ErrorKind};

use super::{Build, Modules, Rank};
use crate::code::Instance;
use crate::state::ModuleId;

/// An instance that is to become a build.
pub struct Arrival {
    pub instance: Instance,
    pub rank: Rank,
    pub ancestors: Vec<ModuleId>,
    pub replaces: Option<Rc<Build>>,
}

impl Arrival {
    pub fn in_place_of(old: Rc<Build>, instance: Instance) -> Self {
        Self {
            instance,
            rank: old.rank.clone(),
            ancestors: old.ancestors.clone(),
            replaces: Some(old),
        }
    }
}

/// Why a build did not come in.
#[derive(Clone)]
pub struct Refusal {
    pub verdict: Verdict,
    pub reason: String,
    /// The culprit, if there is just one.
    pub module: Option<ModuleId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Rejected,
    /// It is rejected for now, for something that another module has.
    Clash,
    Waiting,
}

impl Refusal {
    pub fn new(verdict: Verdict, reason: impl ToString) -> Self {
        Self { verdict, reason: reason.to_string(), module: None }
    }

    pub fn of(module: ModuleId, verdict: Verdict, reason: impl ToString) -> Self {
        Self { module: Some(module), ..Self::new(verdict, reason) }
    }
}

impl Modules {
    /// A module that `parent` adds.
    pub fn arrival_from(&self, parent: &Build, instance: Instance) -> Arrival {
        let added = self.next();
        let (rank, ancestors) = match parent.is_root() {
            true => (Rank::linked(added), Vec::new()),
            false => (parent.rank.child(added), [&parent.ancestors[..], &[parent.id]].concat()),
        };
        Arrival { instance, rank, ancestors, replaces: None }
    }

    /// A second instance of each chosen module, unless one of its ancestors is chosen too.
    pub fn rebuilds(&self, chosen: impl Fn(&Build) -> bool) -> Result<Vec<Arrival>, Error> {
        let mut all = self.all();
        all.retain(|build| !build.is_root() && !build.doomed.get() && chosen(build));
        let heads =
            all.iter().filter(|build| all.iter().all(|other| !build.ancestors.contains(&other.id)));
        heads.map(|old| Ok(Arrival::in_place_of(Rc::clone(old), old.instance.sibling()?))).collect()
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let kind = match refusal.verdict {
            Verdict::Rejected => ErrorKind::Rejected,
            Verdict::Clash => ErrorKind::Conflict,
            Verdict::Waiting => ErrorKind::Unavailable,
        };
        Self::of(kind, refusal.reason)
    }
}
