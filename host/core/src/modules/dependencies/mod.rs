//! Modules that build on others.
//!
//! The running builds always have what they depend on. A build that would break that waits, and a
//! module that goes takes its dependents along, to be `held` until it is back.

mod check;
mod held;
mod order;

use std::rc::Rc;

use rekindle_api::Dependency;
use rustc_hash::FxHashSet;

use super::{Build, Modules};
use crate::code::Origin;
pub use check::{Expected, check_all};
pub use held::Held;
pub use order::{order_arrivals, sort_builds};

fn required(module: &Origin) -> impl Iterator<Item = &Dependency> {
    module.metadata.dependencies.iter().filter(|dependency| !dependency.optional)
}

impl Modules {
    /// The running builds that go when `heads` do, in module order: those, the ones that they have
    /// added, and the ones that require any of them and have no `successor` for it.
    pub fn going_with(
        &self,
        heads: &[&Rc<Build>],
        successor: impl Fn(&str) -> bool,
    ) -> Vec<Rc<Build>> {
        let builds = self.builds();
        let mut heads = heads.to_vec();
        loop {
            let (going, staying): (Vec<_>, Vec<_>) =
                builds.iter().partition(|build| heads.iter().any(|head| build.belongs_to(head)));
            let lost: FxHashSet<_> =
                going.iter().map(|build| build.name()).filter(|name| !successor(name)).collect();
            let stranded =
                |build: &&Rc<Build>| required(build.origin()).any(|it| lost.contains(&*it.name));
            let before = heads.len();
            heads.extend(staying.into_iter().filter(stranded));
            if heads.len() == before {
                return going.into_iter().cloned().collect();
            }
        }
    }
}
