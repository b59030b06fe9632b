//! Brings back the modules that have left with a dependency.

use super::Exclusive;
use super::transaction::Request;
use crate::code::logging::say;
use crate::modules::{Arrival, Rank};
use crate::state::ModuleId;

impl Exclusive<'_> {
    /// Brings back the held modules that have what they need. Each that comes in tries the rest.
    pub fn release_dependents(&self) {
        let mut refused = Vec::new();
        while let Some(mut held) = self.modules.next_ready() {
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
}
