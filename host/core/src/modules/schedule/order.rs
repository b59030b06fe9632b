//! Puts systems in order: by constraints, then priority, module order and the order of adding.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::rc::Rc;

use rekindle_api::Schedule as Phase;
use rustc_hash::FxHashMap;

use super::{Standing, System};
use crate::code::logging::say;
use crate::modules::Build;
use crate::modules::sorting::lowest_first;
use crate::nearest;

#[derive(Default)]
pub struct Order {
    /// Phase by phase. Where there are problems, it is as close as can be.
    pub systems: Vec<Rc<System>>,
    pub problems: Vec<Problem>,
}

pub struct Problem {
    pub kind: ProblemKind,
    pub phase: Phase,
    pub message: String,
    /// The systems that cause it, the likeliest culprit first.
    pub systems: Vec<Rc<System>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ProblemKind {
    Missing,
    OtherPhase,
    Cycle,
}

/// The order of these builds' systems. If it is the `live` one, constraints that it meets may
/// later lapse with no more than a warning.
pub fn resolve(builds: &[Rc<Build>], live: bool) -> Order {
    let ledgers: Vec<_> = builds.iter().map(|build| build.ledger.borrow()).collect();
    let mut keyed = Vec::new();
    for (position, (build, ledger)) in builds.iter().zip(&ledgers).enumerate() {
        keyed.extend(ledger.systems().iter().map(|system| {
            // The embedder's systems take their places between the modules that it adds.
            let rank = if build.is_root() { system.added } else { build.rank.added() };
            ((system.phase, system.priority, rank, position as u32), system)
        }));
    }
    keyed.sort_by_key(|&(key, _)| key);
    let systems: Vec<_> = keyed.into_iter().map(|(_, system)| system).collect();

    let mut problems = Vec::new();
    let edges = edges(&systems, live, &mut problems);
    let sorted = sort(&systems, edges, &mut problems);
    // A system that another module has removed still orders those around it.
    let has_removers = ledgers.iter().any(|ledger| !ledger.removed.is_empty());
    let is_shown = |system: &&Rc<System>| !(has_removers && system.is_hidden(builds));
    let mut systems: Vec<_> =
        sorted.into_iter().map(|at| systems[at]).filter(is_shown).cloned().collect();
    if !problems.is_empty() {
        systems.sort_by_key(|system| system.phase);
    }
    Order { systems, problems }
}

/// The pairs of positions of which the first runs before the second.
fn edges(systems: &[&Rc<System>], live: bool, problems: &mut Vec<Problem>) -> Vec<(u32, u32)> {
    let positions: FxHashMap<&str, (u32, Phase)> =
        (0..).zip(systems).map(|(at, system)| (&*system.name, (at, system.phase))).collect();
    // Those made from a function, each with whether it is the only one, in its phase or in any.
    let mut by_function: FxHashMap<(&str, Option<Phase>), (_, bool)> = FxHashMap::default();
    for (at, system) in (0..).zip(systems) {
        for name in system.function_names() {
            for phase in [Some(system.phase), None] {
                let entry = by_function.entry((name, phase));
                entry.and_modify(|it| it.1 = false).or_insert(((at, system.phase), true));
            }
        }
    }
    // A constraint that was given a function has its path, and is on each system made from that.
    let by_path = LazyCell::new(|| {
        let mut all: FxHashMap<&str, Vec<(u32, Phase)>> = FxHashMap::default();
        for (at, system) in (0..).zip(systems) {
            if let Some(path) = system.function_path() {
                all.entry(path).or_default().push((at, system.phase));
            }
        }
        all
    });
    let mut edges = Vec::new();
    for (at, &system) in (0..).zip(systems) {
        for constraint in &system.constraints {
            let (name, other, phase) = (system.label(), &constraint.other, system.phase);
            let side = if constraint.before { "before" } else { "after" };
            let made_from_it = || {
                [Some(phase), None].into_iter().find_map(|phase| by_function.get(&(other, phase)))
            };
            let found = positions.get(&**other).copied();
            let with_its_path = match found {
                None if other.contains("::") => {
                    by_path.get(&**other).map_or(&[][..], Vec::as_slice)
                }
                _ => &[],
            };
            let mut targets =
                with_its_path.iter().copied().filter(|it| it.1 == phase && it.0 != at);
            let found = found.or_else(|| targets.next()).or(with_its_path.first().copied());
            let found = found.or_else(|| made_from_it().filter(|it| it.1).map(|it| it.0));
            let mut problem =
                |kind, message, systems| problems.push(Problem { kind, phase, message, systems });
            match (found, constraint.standing.get()) {
                (Some((target, its_phase)), _) if its_phase == phase => {
                    for target in targets.map(|it| it.0).chain([target]) {
                        edges.push(if constraint.before { (at, target) } else { (target, at) });
                    }
                    if live {
                        constraint.standing.set(Standing::Met);
                    }
                }
                (None, _) if constraint.optional => {}
                (_, Standing::Met) if live => {
                    constraint.standing.set(Standing::Lapsed);
                    say!(
                        warn,
                        target: "rekindle",
                        "`{name}` is to run {side} `{other}`, which has left {phase:?}; it runs on without it"
                    );
                }
                (_, Standing::Met | Standing::Lapsed) => {}
                (None, Standing::Unmet) if made_from_it().is_some() => {
                    let message = format!(
                        "`{name}` is to run {side} `{other}`, and several systems are made from a \
                         function of that name; give the one that is meant a name with `named`"
                    );
                    problem(ProblemKind::Missing, message, vec![Rc::clone(system)]);
                }
                (None, Standing::Unmet) => {
                    let others =
                        systems.iter().map(|other| other.label()).filter(|other| *other != name);
                    let hint = nearest(other, others.take(1000));
                    let message = format!(
                        "`{name}` is to run {side} `{other}`, and there is no such system{hint}"
                    );
                    problem(ProblemKind::Missing, message, vec![Rc::clone(system)]);
                }
                (Some((target, its_phase)), Standing::Unmet) => {
                    let message = format!(
                        "`{name}` in {phase:?} is to run {side} `{other}`, which is in another phase, \
                         {its_phase:?}; phases have a fixed order, so drop the constraint or move a system"
                    );
                    let both = vec![Rc::clone(system), Rc::clone(systems[target as usize])];
                    problem(ProblemKind::OtherPhase, message, both);
                }
            }
        }
    }
    edges
}

/// Always takes the first system that has nothing left to wait for.
fn sort(
    systems: &[&Rc<System>],
    edges: Vec<(u32, u32)>,
    problems: &mut Vec<Problem>,
) -> Vec<usize> {
    let (mut sorted, waits) = lowest_first(systems.len(), &edges);
    let stuck: Vec<_> = (0..systems.len()).filter(|&at| waits[at] > 0).collect();
    for phase in stuck.chunk_by(|&a, &b| systems[a].phase == systems[b].phase) {
        let blocked = edges.iter().filter(|&&(from, _)| waits[from as usize] > 0);
        let before = blocked.map(|&(from, to)| (to as usize, from as usize)).collect();
        problems.push(cycle(systems, phase[0], &before));
    }
    sorted.extend(stuck);
    sorted
}

/// Follows `before` from a system that is stuck until it comes round.
fn cycle(systems: &[&Rc<System>], start: usize, before: &FxHashMap<usize, usize>) -> Problem {
    let back = |at| std::iter::successors(Some(at), |at| before.get(at).copied());
    let inside = back(start).nth(before.len()).expect("what is stuck waits for something stuck");
    let mut members: Vec<_> = back(inside).skip(1).take_while(|&at| at != inside).collect();
    members.push(inside);
    members.reverse();
    let earliest = (0..members.len()).min_by_key(|&at| members[at]).unwrap_or(0);
    members.rotate_left(earliest);

    let names: Vec<_> = members
        .iter()
        .chain(&members[..1])
        .map(|&at| format!("`{}`", systems[at].label()))
        .collect();
    let phase = systems[start].phase;
    let message = format!(
        "systems in {phase:?} form a cycle: {}; drop one of these constraints",
        names.join(" before ")
    );
    let mut systems: Vec<_> = members.into_iter().map(|at| Rc::clone(systems[at])).collect();
    systems.sort_by_key(|system| Reverse(system.added));
    Problem { kind: ProblemKind::Cycle, phase, message, systems }
}
