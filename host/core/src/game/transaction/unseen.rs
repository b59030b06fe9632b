//! Swaps that the game cannot see: an optimised build for the running one, from the same source.
//!
//! Such a swap is a reload that is made only if it would change nothing. The new `build` runs as usual, and
//! is then compared with the old build as that is now. No other code of either runs: no `suspend`, no
//! `resume`, and no hook.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Stage;

use super::Transaction;
use super::plan::Plan;
use crate::game::Exclusive;
use crate::modules::{Build, Holding};
use crate::notice::ChangeKind;

impl Exclusive<'_> {
    /// What rules out an unseen swap of a build and those that it has added, whatever were to follow them.
    #[cfg(feature = "plugins")]
    pub fn obstacle_to_swap(&self, head: &Build) -> Option<String> {
        if head.origin().library.as_ref().is_some_and(|library| library.has_threads()) {
            return Some("it has a thread running".into());
        }
        self.modules.family(head).iter().find_map(|build| {
            let holdings = self.holdings_of(build);
            if holdings.is_empty() {
                let reason = "its `rekindle-api` is too old to say what a swap would lose; run `rekindle upgrade`";
                return Some(reason.into());
            }
            if build.is_faulted() {
                return Some(format!("`{}` is paused", build.name()));
            }
            holdings.into_iter().find(|it| it.bytes.is_none()).map(|it| it.reason)
        })
    }

    fn holdings_of(&self, build: &Build) -> Vec<Holding> {
        let asked = build.instance.invoke(Stage::SHOW_HOLDINGS, self.proof);
        let holdings = build.holdings.take();
        if asked.is_ok() { holdings } else { Vec::new() }
    }
}

impl Transaction<'_> {
    /// What the game would notice if this plan took effect.
    pub(super) fn visible_change(&self, plan: &Plan, leaving: &[Rc<Build>]) -> Option<String> {
        if leaving.len() != self.candidates.len() {
            return Some("it has added or removed modules since its `build`".into());
        }
        leaving.iter().find_map(|old| {
            let Some(new) = self.successor(old).filter(|new| has_same_ledger(old, new)) else {
                return Some(
                    "its systems, services, loaders or assets are not those of `build`".into(),
                );
            };
            let changes = plan.report.of(old.id);
            if let Some(change) = changes.iter().find(|change| change.kind != ChangeKind::Hint) {
                return Some(format!("its `build` gives something else each time ({change})"));
            }
            let mut fresh = self.game.holdings_of(new).into_iter();
            let mut held = self.game.holdings_of(old).into_iter();
            let lost = held.find(|held| fresh.next().as_ref() != Some(held));
            lost.or(fresh.next()).map(|it| it.reason)
        })
    }

    /// Has the new builds go on where the old ones are, so that neither `suspend` nor `resume` runs, and no
    /// asset is loaded again.
    pub(super) fn take_over(&self, leaving: &[Rc<Build>]) {
        let state = &mut *self.game.own_state();
        for old in leaving {
            let Some(new) = self.successor(old) else { continue };
            old.awake.set(false);
            new.awake.set(true);
            let (old, new) = (old.ledger.borrow(), new.ledger.borrow());
            for (old, new) in old.loaders.iter().zip(&new.loaders) {
                let (old, new) = (Arc::downgrade(old), Arc::downgrade(new));
                for (ty, _) in state.types.iter() {
                    let assets = state.world.assets_mut(ty).values_mut();
                    for asset in assets.filter(|it| it.ticket.is_none() && it.loader.ptr_eq(&old)) {
                        asset.loader = new.clone();
                    }
                }
            }
        }
        self.game.modules.schedule.invalidate();
    }

    fn successor(&self, old: &Build) -> Option<&Build> {
        self.candidates.iter().map(|candidate| &*candidate.build).find(|new| new.id == old.id)
    }
}

fn has_same_ledger(old: &Build, new: &Build) -> bool {
    let (old, new) = (old.ledger.borrow(), new.ledger.borrow());
    let mut systems = old.systems().iter().zip(new.systems());
    old.systems().len() == new.systems().len()
        && systems.all(|(old, new)| old.declared && old.name == new.name && old.phase == new.phase)
        && old.removed == new.removed
        && old.transient_assets.is_empty()
        && (old.assets.iter().map(|(key, it)| (key, it.hash))).eq(new.assets.iter().map(|(key, it)| (key, it.hash)))
        // Whether a replacement is still the one from `build` cannot be told.
        && old.replaced.is_empty()
        && (old.froze, old.loaders.len(), old.services.len())
            == (new.froze, new.loaders.len(), new.services.len())
}
