//! The transaction through which builds come and go.
//!
//! Loading, reloading, removing, resetting and restoring are all [`Exclusive::transact`]:
//!
//! 1. Each new build runs against a staging area (`building`), and once more if it turns out to be
//!    another module, or to spawn other entities, than it was taken for (`identities`).
//! 2. A plan works out the whole of the next state beside the live one (`plan`). A build that
//!    stands in its way is refused, and the plan is made again without it.
//! 3. The builds that leave are suspended.
//! 4. The plan is committed, which cannot fail (`commit`).
//! 5. The old builds and their values are dropped, and then the new ones start and resume.

mod building;
mod commit;
mod handover;
mod identities;
mod plan;
mod unseen;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::{Rc, Weak};
use std::time::Instant;

use rekindle_api::Error;

use super::Exclusive;
use crate::cell_guard::CellGuard;
use crate::code::logging::say;
use crate::modules::{Arrival, Build, Refusal, Verdict, log_fault};
use crate::notice::Notice;
use crate::reconcile::Candidate;
use crate::state::{Clock, ModuleId, State};
use identities::Identities;
use plan::Plan;

#[derive(Default)]
pub struct Request {
    pub arrivals: Vec<Arrival>,
    /// Builds that go with no successor, and with those that they have added.
    pub departures: Vec<Rc<Build>>,
    /// Modules whose state goes for good. That of other departures is parked.
    pub forget: Vec<ModuleId>,
    /// Whether values that fit nowhere are reset.
    pub force: bool,
    pub occasion: Occasion,
    /// When the frame loop was first held up for this, if earlier than now.
    pub since: Option<Instant>,
    /// Whether the arrivals replace builds that have been [emptied](handover) already.
    pub refills: bool,
    /// Whether it is to be refused unless the game [cannot see it](unseen).
    pub unseen: bool,
    /// Whether it restores a moment of this very game, with the persistent resources as they were then.
    pub goes_back: bool,
}

/// On any occasion but a change, one refusal refuses all.
#[derive(Default)]
pub enum Occasion {
    /// Modules are added, reloaded or removed.
    #[default]
    Change,
    /// The arrivals start afresh.
    Reset,
    /// So does everything else.
    ResetAll(Clock),
    /// This takes the place of the game's state.
    Restore(Box<State>, Clock),
}

#[must_use]
pub struct Outcome {
    /// For each arrival, why it was refused.
    pub refusals: Vec<Option<Refusal>>,
    /// What else failed: the whole request, or a new build's `start` where there is no boundary.
    pub error: Option<Error>,
}

impl Outcome {
    pub fn into_result(self) -> Result<(), Error> {
        let refusal = self.refusals.into_iter().flatten().next();
        refusal.map(Error::from).or(self.error).map_or(Ok(()), Err)
    }

    pub fn log(self) {
        if let Err(error) = self.into_result() {
            say!(error, target: "rekindle", "{error}");
        }
    }
}

/// A request that is under way.
struct Transaction<'a> {
    game: &'a Exclusive<'a>,
    request: Request,
    candidates: Vec<Candidate>,
    identities: Identities,
    /// The builds that have let go of their `Transient`s for their successors.
    emptied: Vec<Weak<Build>>,
    outcome: Outcome,
}

impl Exclusive<'_> {
    /// None of the builds that leave may be on the stack.
    pub fn transact(&self, mut request: Request) -> Outcome {
        let since = request.since.unwrap_or_else(Instant::now);
        let arrivals = std::mem::take(&mut request.arrivals);
        let outcome = Outcome { refusals: vec![None; arrivals.len()], error: None };
        let mut transaction = Transaction {
            game: self,
            request,
            candidates: Vec::new(),
            identities: Identities::default(),
            emptied: Vec::new(),
            outcome,
        };

        let transacting = CellGuard::to(&self.modules.transacting, true);
        let run = catch_unwind(AssertUnwindSafe(|| transaction.run(arrivals)));
        let mut notices = run.unwrap_or_else(|payload| {
            // The state may be half-changed. Registering a type again checks its layout anew.
            self.modules.all().iter().for_each(|build| build.instance.forget_types());
            resume_unwind(payload)
        });
        let Transaction { mut request, mut outcome, emptied, .. } = transaction;
        let is_restore = matches!(request.occasion, Occasion::Restore(..));
        if let Occasion::Restore(refused, _) = &mut request.occasion {
            refused.world.mark_as_copied();
        }
        self.taken.forget();
        drop(request);
        self.own_state().sweep_types();
        self.bring_in_persistent();
        drop(transacting);
        self.refill(&emptied);

        // These come first, since a `resume` may add such a module again.
        let removals = notices.extract_if(.., |notice| matches!(notice, Notice::Removed { .. }));
        removals.for_each(|notice| self.notify(&notice));
        if self.assets().follow_mods(&self.modules.all()) {
            self.follow_scene_files();
        }
        self.settle_templates(&[]);
        self.assets().follow_made();
        self.assets().load_wanted();
        let faults = self.wake_all();
        self.register_systems(None).iter().for_each(log_fault);
        self.modules.replan();
        self.assets().refresh();
        for notice in &mut notices {
            if let Notice::Reloaded { pause, .. } = notice {
                *pause = since.elapsed();
            }
            self.notify(notice);
        }
        self.tell_rivalries();
        // A stored game is opened before its plugins come, with the types and prefabs that its files name.
        if !(is_restore && self.lacks_a_module()) {
            self.tell_scene_flaws();
        }
        outcome.error =
            outcome.error.or(faults.iter().try_for_each(|fault| self.report(fault)).err());
        if outcome.refusals.iter().any(Option::is_none) {
            self.release_dependents();
        }
        outcome
    }
}

impl Transaction<'_> {
    fn run(&mut self, arrivals: Vec<Arrival>) -> Vec<Notice> {
        self.swap_states();
        self.build_all((0..).zip(arrivals).collect());
        let plan = self.plan_what_fits();
        self.swap_states();
        let Some(plan) = plan else { return Vec::new() };

        let leaving = self.leaving();
        if self.request.unseen {
            if let Some(change) = self.visible_change(&plan, &leaving) {
                drop(plan);
                return self
                    .refuse_all(&Refusal::new(Verdict::Rejected, change))
                    .unwrap_or_default();
            }
            self.take_over(&leaving);
        }
        let touched = self.suspend(&leaving);
        self.game.put_persistent_aside(!self.is_change() && !self.request.goes_back);
        self.swap_states();
        // What `suspend` changed must come along too, and there is no way back by now.
        let plan = match touched {
            false => plan,
            true => {
                drop(plan);
                match self.plan(true) {
                    Ok(plan) => plan,
                    Err(refusal) => return self.refuse_all(&refusal).unwrap_or_default(),
                }
            }
        };
        self.commit(plan, leaving)
    }

    /// In a restore, changes the live state for the restored one, or back.
    fn swap_states(&mut self) {
        if let Occasion::Restore(other, _) = &mut self.request.occasion {
            self.game.own_state().swap(other);
        }
    }

    fn is_change(&self) -> bool {
        matches!(self.request.occasion, Occasion::Change)
    }

    fn is_restore(&self) -> bool {
        matches!(self.request.occasion, Occasion::Restore(..))
    }

    fn is_reset(&self) -> bool {
        matches!(self.request.occasion, Occasion::Reset | Occasion::ResetAll(_))
    }

    fn plan_what_fits(&mut self) -> Option<Plan> {
        loop {
            self.follow_identities();
            let refused = self.outcome.refusals.iter().flatten().next().cloned();
            if let Some(refusal) =
                refused.filter(|_| self.candidates.is_empty() || !self.is_change())
            {
                return self.refuse_all(&refusal);
            }
            let refusal = match self.plan(self.request.force) {
                Ok(plan) => return Some(plan),
                Err(refusal) => refusal,
            };
            let blamed = |candidate: &&Candidate| {
                let family =
                    candidate.replaces.iter().flat_map(|old| self.game.modules.family(old));
                family
                    .map(|old| old.id)
                    .chain([candidate.build.id])
                    .any(|id| Some(id) == refusal.module)
            };
            let culprit = self.candidates.iter().rfind(blamed);
            let is_mod = |candidate: &&Candidate| candidate.build.rank.is_mod;
            let last_mod = self.candidates.iter().rfind(is_mod).filter(|_| self.is_change());
            match culprit {
                // No mod keeps the game's own modules out. It is tried again once they are in.
                Some(own)
                    if !is_mod(&own)
                        && let Some(last) = last_mod =>
                {
                    self.refuse(last.arrival, Refusal { verdict: Verdict::Clash, ..refusal })
                }
                Some(culprit) => self.refuse(culprit.arrival, refusal),
                None => return self.refuse_all(&refusal),
            }
        }
    }

    /// Drops an arrival's build, with those that it added.
    fn refuse(&mut self, arrival: usize, refusal: Refusal) {
        self.outcome.refusals[arrival] = Some(refusal);
        let refused: Vec<_> = self.candidates.extract_if(.., |c| c.arrival == arrival).collect();
        refused.into_iter().rev().for_each(|candidate| self.game.withdraw(candidate));
        self.identities.renamed.retain(|renaming| renaming.arrival != arrival);
    }

    fn refuse_all<T>(&mut self, refusal: &Refusal) -> Option<T> {
        while let Some(last) = self.candidates.last() {
            self.refuse(last.arrival, refusal.clone());
        }
        if self.outcome.refusals.is_empty() {
            self.outcome.error = Some(refusal.clone().into());
        }
        None
    }

    /// The running builds that go, in module order.
    fn leaving(&self) -> Vec<Rc<Build>> {
        let replaced = self.candidates.iter().filter_map(|candidate| candidate.replaces.as_ref());
        let heads: Vec<_> = replaced.chain(&self.request.departures).collect();
        let successor = |name: &str| self.candidates.iter().any(|it| it.build.name() == name);
        self.game.modules.going_with(&heads, successor)
    }

    /// Runs the last code of the builds that leave, and says whether that may have changed the
    /// state that the plan was made from.
    fn suspend(&self, leaving: &[Rc<Build>]) -> bool {
        let game = self.game;
        let all = self.is_restore().then(|| game.modules.all());
        game.suspend_and_watch(all.as_deref().unwrap_or(leaving));
        game.unregister_systems(leaving);
        game.touched.get() && !self.is_restore()
    }
}
