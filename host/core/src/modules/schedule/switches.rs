//! Which systems are switched off. That outlasts their builds.
//!
//! A named system is known by its name. An unnamed one is known by its function, and a closure by
//! what little shows of it, among the others of its module as a diff would match them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::System;
use crate::migrate::{Alignment, Mark, mark_of, shared_marks};
use crate::modules::Build;
use crate::notice::{Change, ChangeKind};
use crate::state::ModuleId;

/// How many systems of a module's earlier builds are remembered.
const MAX_ABSENT: usize = 256;

#[derive(Default)]
pub struct Switches {
    /// By the systems' own names.
    off: RefCell<HashSet<Rc<str>>>,
    /// The unnamed systems of each module's last build that no later one has claimed, and those of
    /// its earlier builds that were off, or could be mistaken for such.
    absent: RefCell<HashMap<ModuleId, Vec<Sketch>>>,
}

/// An unnamed system, as it is compared with those of another build.
struct Sketch {
    label: Rc<str>,
    /// Equal for those that may be one: the function's name, or for a closure its phase.
    kind: Mark,
    /// The path of its function.
    path: Option<Rc<str>>,
    marks: Vec<Mark>,
    declared: bool,
    off: bool,
    /// Whether it is of the module's last build.
    recent: bool,
}

fn kind_of(system: &System) -> Mark {
    system.function_names().first().map_or(system.phase as Mark, |name| mark_of(name.as_bytes()))
}

fn unnamed_systems(build: &Build) -> Vec<Rc<System>> {
    build.ledger.borrow().systems().iter().filter(|system| !system.is_named).cloned().collect()
}

/// The marks of each unnamed system of a build, in order.
fn marks_of(build: &Build) -> Vec<Vec<Mark>> {
    let ledger = build.ledger.borrow();
    let line = |at: usize| Some(ledger.systems().get(at)?.made_from.as_ref()?.line);
    let marks = |(at, system): (usize, &Rc<System>)| {
        let mut traits =
            vec![format!("{:?}", system.phase), format!("priority {}", system.priority)];
        traits.extend(system.constraints.iter().map(|it| format!("{} {}", it.before, it.other)));
        if let Some(made_from) = &system.made_from {
            traits.extend([made_from.path.to_string(), format!("captures {}", made_from.captured)]);
        }
        // The distance to the next system tells how long a closure is.
        if let (Some(own), Some(next), []) = (line(at), line(at + 1), system.function_names()) {
            traits.push(format!("lines {}", next.wrapping_sub(own)));
        }
        let mut marks: Vec<_> = traits.iter().map(|it| mark_of(it.as_bytes())).collect();
        marks.sort_unstable();
        marks
    };
    ledger.systems().iter().enumerate().filter(|(_, system)| !system.is_named).map(marks).collect()
}

impl Switches {
    pub fn is_off(&self, system: &System) -> bool {
        self.off.borrow().contains(&system.name)
    }

    pub(super) fn set(&self, system: &System, on: bool) {
        match on {
            true => self.off.borrow_mut().remove(&system.name),
            false => self.off.borrow_mut().insert(Rc::clone(&system.name)),
        };
    }

    /// Forgets all about a module that goes for good.
    pub fn forget(&self, build: &Build) {
        self.off.borrow_mut().retain(|name| build.ledger.borrow().system(name).is_none());
        self.absent.borrow_mut().remove(&build.id);
    }

    /// Takes note of the unnamed systems of a build that leaves, whose names mean nothing after it.
    pub fn put_away(&self, build: &Build) {
        let sketch = |(system, marks): (Rc<System>, _)| Sketch {
            label: Rc::clone(system.label()),
            kind: kind_of(&system),
            path: system.function_names().last().cloned(),
            marks,
            declared: system.declared,
            off: self.off.borrow_mut().remove(&system.name),
            recent: true,
        };
        let mut all: Vec<_> =
            unnamed_systems(build).into_iter().zip(marks_of(build)).map(sketch).collect();
        let mut absent = self.absent.borrow_mut();
        let mut earlier = absent.remove(&build.id).unwrap_or_default();
        let kinds_off: Vec<_> = earlier.iter().filter(|it| it.off).map(|it| it.kind).collect();
        earlier.retain(|sketch| kinds_off.contains(&sketch.kind));
        all.extend(
            earlier.into_iter().take(MAX_ABSENT).map(|sketch| Sketch { recent: false, ..sketch }),
        );
        absent.insert(build.id, all);
    }

    /// Switches off those systems of a new build that were off, and says how it differs from `old`.
    pub fn hand_to(&self, build: &Build, old: Option<&Build>) -> Vec<Change> {
        let (systems, marks) = (unnamed_systems(build), marks_of(build));
        let absent = self.absent.borrow_mut().remove(&build.id).unwrap_or_default();
        let (recent, mut rest): (Vec<_>, Vec<_>) =
            absent.into_iter().partition(|it| it.recent && it.declared);
        let old_marks: Vec<_> = recent.iter().map(|sketch| sketch.marks.clone()).collect();
        let mut alignment = Alignment::of_equals(&old_marks, &marks);
        alignment.pair_alike(|from, to| recent[from].kind == kind_of(&systems[to]));

        let mut changes = old.map(|old| self.named_changes(old, build)).unwrap_or_default();
        let count = |kind| {
            (
                recent.iter().filter(|it| it.kind == kind).count(),
                systems.iter().filter(|it| kind_of(it) == kind).count(),
            )
        };
        for ((system, marks), source) in systems.iter().zip(&marks).zip(&alignment.sources) {
            let Some(source) = source.map(|at| &recent[at]) else {
                let may_be = |it: &Sketch| {
                    it.declared
                        && it.kind == kind_of(system)
                        && it.path.as_ref() == system.function_names().last()
                };
                let candidates = (0..rest.len()).rev().filter(|&at| may_be(&rest[at]));
                let returned = candidates.max_by_key(|&at| shared_marks(&rest[at].marks, marks));
                self.set(system, returned.is_none_or(|at| !rest.remove(at).off));
                changes.push(Change::new(ChangeKind::SystemAdded, &**system.label(), ""));
                continue;
            };
            self.set(system, !source.off);
            if source.off
                && let (before, now) = count(source.kind)
                && before != now
            {
                let hint = format!(
                    "it is taken for `{}`, which was off; give it a name to be sure",
                    source.label
                );
                changes.push(Change::new(ChangeKind::Hint, &**system.label(), hint));
            }
        }
        let gone = alignment.unpaired_old();
        for (_, sketch) in
            recent.into_iter().enumerate().filter(|(at, _)| gone.binary_search(at).is_ok())
        {
            changes.push(removal(&sketch.label, sketch.off));
            rest.push(sketch);
        }
        self.absent.borrow_mut().insert(build.id, rest);
        if old.is_some() { changes } else { Vec::new() }
    }

    /// Switches off an unnamed system that is added outside `build`, if it was off in the last build.
    pub(super) fn recognise(&self, build: &Build, system: &System) {
        let mut absent = self.absent.borrow_mut();
        let Some(all) = absent.get_mut(&build.id).filter(|_| !system.is_named) else { return };
        if let Some(at) = all.iter().position(|it| !it.declared && it.kind == kind_of(system)) {
            self.set(system, !all.remove(at).off);
        }
    }

    /// The named systems that the `build` of only one of the two has added.
    fn named_changes(&self, old: &Build, new: &Build) -> Vec<Change> {
        let only_in = |has: &Build, lacks: &Build| -> Vec<_> {
            let (has, lacks) = (has.ledger.borrow(), lacks.ledger.borrow());
            let named = has.systems().iter().filter(|system| system.declared && system.is_named);
            named.filter(|system| lacks.system(&system.name).is_none()).cloned().collect()
        };
        let added = only_in(new, old)
            .into_iter()
            .map(|it| Change::new(ChangeKind::SystemAdded, &*it.name, ""));
        added.chain(only_in(old, new).iter().map(|it| removal(&it.name, self.is_off(it)))).collect()
    }
}

fn removal(system: &str, was_off: bool) -> Change {
    let detail =
        if was_off { "it was off; if it has been renamed, switch it off again" } else { "" };
    Change::new(ChangeKind::SystemRemoved, system, detail)
}
