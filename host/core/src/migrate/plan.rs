//! Works out the steps from one schema to another.

use std::cell::Cell;
use std::sync::Arc;

use rekindle_api::schema::{Field, Kind, Node, Schema, Variant};
use rustc_hash::FxHashMap;

use super::hooks::{is_fresh, is_spent};
use super::likeness::{Names, continues, pair_up};
use super::notes::Note;
use super::{Count, FieldMap, How, Migration, Renamings, Step, base_name};
use crate::notice::{Change, ChangeKind};
use crate::store::Repr;

impl Migration {
    /// Between two versions of a type, whatever they are called.
    pub fn new(old: &Arc<Schema>, target: &Arc<Repr>) -> Self {
        Self::after(Renamings::default(), old, target)
    }

    /// The same, for a type that has been through some renamings.
    pub fn after(renamings: Renamings, old: &Arc<Schema>, target: &Arc<Repr>) -> Self {
        Self::of_nodes(old, 0, target, 0, renamings)
    }

    /// Between a node of one schema and a node of another.
    pub(super) fn of_nodes(
        old: &Arc<Schema>,
        from: u32,
        target: &Arc<Repr>,
        to: u32,
        renamings: Renamings,
    ) -> Self {
        let (pairs, known, notes) = Default::default();
        let mut planner =
            Planner { old, new: &target.schema, renamings: &renamings, pairs, known, notes };
        planner.step(from, to);
        let mut steps = Vec::new();
        while let Some(&(old, new)) = planner.pairs.get(steps.len()) {
            let (how, same) = planner.how(old, new);
            steps.push(Step { old, new, verbatim: same && !matches!(how, How::Serde), same, how });
        }
        settle(&mut steps);
        steps.iter().for_each(|step| planner.note_idle_hook(step));
        Self {
            defaults: target.schema.nodes.iter().map(|_| Default::default()).collect(),
            notes: planner.notes,
            old: Arc::clone(old),
            target: Arc::clone(target),
            renamings,
            steps,
            side_migrations: Default::default(),
        }
    }
}

/// Passes differences up to the steps that contain them.
fn settle(steps: &mut [Step]) {
    let mut users = vec![Vec::new(); steps.len()];
    for (at, step) in steps.iter().enumerate() {
        let of = |map: &FieldMap| map.sources.iter().flatten().map(|source| source.1).collect();
        let parts: Vec<usize> = match &step.how {
            How::Struct(map) => of(map),
            How::Enum(variants) => variants.iter().flatten().flat_map(|(_, all)| of(all)).collect(),
            How::Boxed(part) | How::Items(.., part) => vec![*part],
            How::Map(key, value) => vec![*key, *value],
            _ => Vec::new(),
        };
        parts.into_iter().for_each(|part| users[part].push(at));
    }
    let mut pending: Vec<_> = (0..steps.len()).collect();
    while let Some(part) = pending.pop() {
        let Step { same, verbatim, .. } = steps[part];
        for &at in &users[part] {
            let user = &mut steps[at];
            if (user.same && !same) || (user.verbatim && !verbatim) {
                (user.same, user.verbatim) = (user.same && same, user.verbatim && verbatim);
                pending.push(at);
            }
        }
    }
}

struct Planner<'a> {
    old: &'a Schema,
    new: &'a Schema,
    renamings: &'a Renamings,
    pairs: Vec<(u32, u32)>,
    known: FxHashMap<(u32, u32), usize>,
    notes: Vec<Note>,
}

impl Planner<'_> {
    fn step(&mut self, old: u32, new: u32) -> usize {
        *self.known.entry((old, new)).or_insert_with(|| {
            self.pairs.push((old, new));
            self.pairs.len() - 1
        })
    }

    fn note(&mut self, kind: ChangeKind, subject: String, detail: String) {
        self.notes.push(Note::Always(Change::new(kind, subject, detail)));
    }

    /// The conversion, and whether it keeps the shape at this level.
    fn how(&mut self, from: u32, to: u32) -> (How, bool) {
        let (old, new) = (self.old.node(from), self.new.node(to));
        // The caller knows the two roots to be one type.
        let one_type = || (from, to) == (0, 0) || continues([self.old, self.new], old, new);
        match (wrapped(self.old, old, new), wrapped(self.new, new, old)) {
            _ if new.has_hook || (from, to) == (0, 0) => {}
            (Some(inner), None) => return (How::Boxed(self.step(inner, to)), false),
            (None, Some(inner)) => return (How::Boxed(self.step(from, inner)), false),
            _ => {}
        }
        match (&old.kind, &new.kind) {
            (Kind::Box(a), Kind::Box(b)) => (How::Boxed(self.step(*a, *b)), true),
            (Kind::Box(a), _) => (How::Boxed(self.step(*a, to)), false),
            (_, Kind::Box(b)) => (How::Boxed(self.step(from, *b)), false),
            (Kind::Struct(a), Kind::Struct(b)) if one_type() => {
                let (map, same) = self.fields(&new.short_name(), a, b);
                self.note_spent_hook(old, new, &map);
                if is_fresh(old, new) {
                    self.withdraw_guesses(&map);
                }
                (How::Struct(map), same)
            }
            (Kind::Enum(a), Kind::Enum(b)) if one_type() => self.variants(&new.short_name(), a, b),
            (Kind::Map(k, v), Kind::Map(l, w)) => {
                (How::Map(self.step(*k, *l), self.step(*v, *w)), true)
            }
            (Kind::Serde, Kind::Serde) => (How::Serde, true),
            (a, b) if items(a).is_some() || items(b).is_some() => self.sequence(from, to),
            (Kind::Struct(_) | Kind::Enum(_) | Kind::Map(..), _) => (How::Misfit, false),
            (a, b) if a == b => (How::Copy, true),
            (a, b) if is_number(a) && is_number(b) => (How::Number, false),
            _ => (How::Misfit, false),
        }
    }

    fn sequence(&mut self, from: u32, to: u32) -> (How, bool) {
        let (old, new) = (self.old.node(from), self.new.node(to));
        let (one, only) = ((Count::One, from), (Count::One, to));
        let (a, b) = match (items(&old.kind), items(&new.kind)) {
            (Some(a), Some(b)) if self.new.node(b.1).name == old.name && a.1 != from => (one, b),
            (Some(a), Some(_)) if self.old.node(a.1).name == new.name => (a, only),
            (Some(a), Some(b)) if (a.0 == Count::Option) != (b.0 == Count::Option) => {
                match layers(self.old, from).cmp(&layers(self.new, to)) {
                    std::cmp::Ordering::Less => (one, b),
                    std::cmp::Ordering::Equal => (a, b),
                    std::cmp::Ordering::Greater => (a, only),
                }
            }
            (a, b) => (a.unwrap_or(one), b.unwrap_or(only)),
        };
        match (a.0, b.0) {
            (Count::Set, Count::Set) => {}
            (Count::Set, _) | (_, Count::Set) => return (How::Misfit, false),
            _ => {}
        }
        (How::Items(a.0, b.0, self.step(a.1, b.1)), a.0 == b.0)
    }

    /// A hook that has done its work is not asked about a field that is retyped, so say that.
    fn note_spent_hook(&mut self, old: &Node, new: &Node, map: &FieldMap) {
        let retyped = |&(_, step): &(usize, usize)| {
            let (from, to) = self.pairs[step];
            base_name(&self.old.node(from).name) != base_name(&self.new.node(to).name)
        };
        if new.has_hook && is_spent(old, new) && map.sources.iter().flatten().any(retyped) {
            let hint = "its `migrate` hook has done its work, and is not asked about values that \
                        convert by themselves; to run it on them, undo this edit, and make it again \
                        with another name for the hook";
            self.note(ChangeKind::Hint, new.short_name(), hint.into());
        }
    }

    /// A hook says itself what becomes of the fields that have gone.
    fn withdraw_guesses(&mut self, map: &FieldMap) {
        for &(_, note) in &map.gone {
            if let Note::Gone { hint, .. } = &mut self.notes[note] {
                *hint = None;
            }
        }
    }

    /// Tells of a hook that has come without a change for it to make.
    fn note_idle_hook(&mut self, step: &Step) {
        let (old, new) = (self.old.node(step.old), self.new.node(step.new));
        if step.same && new.kind != Kind::Serde && is_fresh(old, new) {
            let hint = "its new `migrate` hook has not run, since the fields are as before; take it \
                        out, and add it in the same save that renames or retypes a field";
            self.note(ChangeKind::Hint, new.short_name(), hint.into());
        }
    }

    fn fields(&mut self, owner: &str, old: &[Field], new: &[Field]) -> (FieldMap, bool) {
        fn names<'a>(schema: &'a Schema, all: &'a [Field]) -> Vec<Names<'a>> {
            all.iter()
                .map(|it| (&it.name, it.former_names(), &*schema.node(it.node).name))
                .collect()
        }
        let matched = pair_up(&names(self.old, old), &names(self.new, new), self.renamings);
        let mut map =
            FieldMap { sources: Vec::new(), first_note: self.notes.len(), gone: Vec::new() };
        for (field, at) in new.iter().zip(&matched) {
            map.sources.push(at.map(|at| (at, self.step(old[at].node, field.node))));
            self.notes.push(Note::Present {
                subject: format!("{owner}.{}", field.name),
                added: at.is_none().then(|| self.new.node(field.node).short_name()),
                restored: Cell::new(0),
            });
        }
        let mut added = Vec::new();
        for (field, at) in new.iter().zip(&matched) {
            match at {
                Some(at) => self.note_kept_field(owner, &old[*at], field),
                None => added.push(field),
            }
        }
        for (at, field) in old.iter().enumerate().filter(|(at, _)| !matched.contains(&Some(*at))) {
            let (subject, hint) =
                (format!("{owner}.{}", field.name), self.guess(owner, field, &mut added));
            map.gone.push((at, self.notes.len()));
            self.notes.push(Note::Gone { subject, hint, parked: Cell::new(0) });
        }
        let kept =
            |(at, field): (usize, &Field)| matched[at] == Some(at) && old[at].name == field.name;
        (map, old.len() == new.len() && new.iter().enumerate().all(kept))
    }

    fn note_kept_field(&mut self, owner: &str, former: &Field, field: &Field) {
        let subject = || format!("{owner}.{}", field.name);
        if former.name != field.name {
            self.note(ChangeKind::FieldRenamed, subject(), format!("was {}", former.name));
        }
        let (before, now) = (self.old.node(former.node), self.new.node(field.node));
        if before.name != now.name {
            let detail = match (before.short_name(), now.short_name()) {
                (from, to) if from == to => format!("from {} to {}", before.name, now.name),
                (from, to) => format!("from {from} to {to}"),
            };
            self.note(ChangeKind::FieldConverted, subject(), detail);
        }
    }

    /// The hint for a field that has gone, if one of those that were `added` could hold its values.
    fn guess(&self, owner: &str, gone: &Field, added: &mut Vec<&Field>) -> Option<Change> {
        let before = self.old.node(gone.node);
        let same_type =
            |field: &&Field| self.new.node(field.node).short_name() == before.short_name();
        let both_numbers =
            |field: &&Field| is_number(&before.kind) && is_number(&self.new.node(field.node).kind);
        let heir =
            added.iter().position(same_type).or_else(|| added.iter().position(both_numbers))?;
        let hint =
            format!("if this is `{0}` renamed, give it #[reflect(was = \"{0}\")]", gone.name);
        Some(Change::new(ChangeKind::Hint, format!("{owner}.{}", added.remove(heir).name), hint))
    }

    fn variants(&mut self, owner: &str, old: &[Variant], new: &[Variant]) -> (How, bool) {
        fn names(all: &[Variant]) -> Vec<Names<'_>> {
            all.iter().map(|variant| (&variant.name, &*variant.was, "")).collect()
        }
        let matched = pair_up(&names(old), &names(new), self.renamings);
        let mut same = old.len() == new.len();
        let mut targets: Vec<_> = old.iter().map(|_| None).collect();
        for (tag, (variant, at)) in new.iter().zip(matched).enumerate() {
            let subject = format!("{owner}::{}", variant.name);
            let Some(at) = at else {
                self.note(ChangeKind::VariantAdded, subject, String::new());
                same = false;
                continue;
            };
            let (map, same_fields) = self.fields(&subject, &old[at].fields, &variant.fields);
            if old[at].name != variant.name {
                self.note(ChangeKind::VariantRenamed, subject, format!("was {}", old[at].name));
            }
            same &= same_fields && at == tag && old[at].name == variant.name;
            targets[at] = Some((tag, map));
        }
        for (variant, _) in old.iter().zip(&targets).filter(|(_, target)| target.is_none()) {
            self.note(
                ChangeKind::VariantRemoved,
                format!("{owner}::{}", variant.name),
                String::new(),
            );
        }
        (How::Enum(targets), same)
    }
}

/// The one field of a struct such as `Gold(u32)`, if that has the type of `other`, or both are numbers.
fn wrapped(schema: &Schema, node: &Node, other: &Node) -> Option<u32> {
    let Kind::Struct(fields) = &node.kind else { return None };
    let [field] = &fields[..] else { return None };
    let inner = schema.node(field.node);
    let holds_it = inner.name == other.name || (is_number(&inner.kind) && is_number(&other.kind));
    (field.name == "0" && !node.whole && node.name != other.name && holds_it).then_some(field.node)
}

fn is_number(kind: &Kind) -> bool {
    matches!(kind, Kind::Int(_) | Kind::Uint(_) | Kind::F32 | Kind::F64)
}

pub(super) fn items(kind: &Kind) -> Option<(Count, u32)> {
    match *kind {
        Kind::Option(item) => Some((Count::Option, item)),
        Kind::Array(item, len) => Some((Count::Fixed(len), item)),
        Kind::List(item) => Some((Count::List, item)),
        Kind::Set(item) => Some((Count::Set, item)),
        _ => None,
    }
}

/// How many options and lists lie around a type's innermost item.
fn layers(schema: &Schema, node: u32) -> usize {
    let inner = |&node: &u32| match &schema.node(node).kind {
        Kind::Box(inner) => Some(*inner),
        kind => items(kind).map(|(_, item)| item),
    };
    let nodes = std::iter::successors(Some(node), inner).take(schema.nodes.len());
    nodes.filter(|&node| items(&schema.node(node).kind).is_some()).count()
}
