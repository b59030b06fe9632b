//! Systems that are added together.

use std::panic::Location;

use super::{Need, Order, Schedule, Side, SystemBuilder, SystemList, SystemRef};
use crate::App;
use crate::link::callback::{Closure, Condition};

/// In a constraint, stands for the system that its module has added just before.
pub const PREVIOUS_SYSTEM: &str = "#previous";

/// The schedule.
impl App {
    /// Adds a tuple of systems to a phase, where they run in that order.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// # fn steer(_: &mut App) {}
    /// # fn walk(_: &mut App) {}
    /// # fn follow(_: &mut App) {}
    /// # fn build(app: &mut App) {
    /// app.add_system(Schedule::Update, follow).after(walk);
    /// app.add_systems(Schedule::Update, (steer, walk));
    /// # }
    /// ```
    #[track_caller]
    pub fn add_systems(&mut self, phase: Schedule, systems: impl SystemList) -> SystemGroup<'_> {
        let mut runs = Vec::new();
        systems.collect(self, &mut runs);
        SystemGroup::new(self, phase, runs)
    }
}

/// Describes the systems of [`App::add_systems`], and adds them when dropped. Each method is that
/// of a [`SystemBuilder`], for each of them.
pub struct SystemGroup<'a> {
    app: &'a mut App,
    caller: &'static Location<'static>,
    phase: Schedule,
    order: Order,
    members: Vec<(Closure, Vec<Condition>)>,
}

impl<'a> SystemGroup<'a> {
    #[track_caller]
    fn new(app: &'a mut App, phase: Schedule, runs: Vec<Closure>) -> Self {
        let members = runs.into_iter().map(|run| (run, Vec::new())).collect();
        Self { app, caller: Location::caller(), phase, order: Order::default(), members }
    }

    /// Runs them after systems of the same phase, which must exist.
    pub fn after<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::After, others.names(), Need::Required);
        self
    }

    /// Runs them before systems of the same phase, which must exist.
    pub fn before<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::Before, others.names(), Need::Required);
        self
    }

    /// Runs them after systems of the same phase, whenever those exist.
    pub fn after_if_present<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::After, others.names(), Need::Optional);
        self
    }

    /// Runs them before systems of the same phase, whenever those exist.
    pub fn before_if_present<M>(mut self, others: impl SystemRef<M>) -> Self {
        self.order.constrain(Side::Before, others.names(), Need::Optional);
        self
    }

    /// Lower runs first, where no constraint decides. The default is 0.
    pub fn priority(mut self, priority: i32) -> Self {
        self.order.priority = priority;
        self
    }

    /// Runs each only when `condition` holds. Each has a copy of it, which is asked at its turn.
    pub fn run_if(mut self, condition: impl FnMut(&App) -> bool + Clone + 'static) -> Self {
        for at in 0..self.members.len() {
            self.members[at].1.push(Condition::new(self.app.access.shared(), condition.clone()));
        }
        self
    }
}

impl Drop for SystemGroup<'_> {
    fn drop(&mut self) {
        for (at, (run, conditions)) in self.members.drain(..).enumerate() {
            let mut system = SystemBuilder::new(self.app, self.phase, run, self.caller);
            system.conditions = conditions;
            system.order = self.order.clone();
            if at > 0 {
                system.order.constrain(Side::After, vec![PREVIOUS_SYSTEM.into()], Need::Optional);
            }
        }
    }
}
