//! Which type, field or variant of a new version continues which of the old.

use rekindle_api::schema::{Kind, Node, Schema};
use rustc_hash::FxHashMap;

use super::{Renamings, base_name};

/// A field's or a variant's name, its former names, and the name of a field's type.
pub(super) type Names<'a> = (&'a String, &'a [String], &'a str);

/// For each new field or variant, the old one that it continues.
///
/// 1. A former name that is newly given comes first, so that names can be swapped or used again.
///    One that the old version already gave has done its work.
/// 2. Then a renaming that is undone: the old one said `was = "x"`, and is itself called `x` again.
/// 3. Then the name.
/// 4. Then a name that it has had before or since.
pub(super) fn pair_up(
    old: &[Names<'_>],
    new: &[Names<'_>],
    renamings: &Renamings,
) -> Vec<Option<usize>> {
    let positions: FxHashMap<_, _> = old.iter().enumerate().map(|(at, old)| (old.0, at)).collect();
    let mut taken = vec![false; old.len()];
    let mut take = |at: usize| (!std::mem::replace(&mut taken[at], true)).then_some(at);

    let mut matched = Vec::new();
    for &(name, was, _) in new {
        let spent = positions.get(name).map_or(&[][..], |&at| old[at].1);
        let newly_given = was.iter().filter(|former| !spent.contains(former));
        matched
            .push(newly_given.filter_map(|former| positions.get(former)).find_map(|&at| take(at)));
    }
    for (old_at, &(old_name, was, ty)) in
        old.iter().enumerate().filter(|(_, old)| !old.1.is_empty())
    {
        let is_gone = |name| new.iter().all(|new| new.0 != name);
        let is_claimed =
            old.iter().any(|&(other, was, _)| was.contains(old_name) && is_gone(other));
        let namesake = new.iter().position(|&(name, ..)| name == old_name && !is_claimed);
        // Where both names are still there, only its place or its type tells an undone swap from
        // one whose attributes were dropped.
        let is_undone = |at: usize| {
            let is_no_heir = |namesake: usize| {
                let has_its_type = new[at].2 == ty && new[namesake].2 != ty;
                new[namesake].1 != was && (at == old_at || has_its_type)
            };
            was.contains(new[at].0) && namesake.is_none_or(is_no_heir)
        };
        if let Some(at) = (0..new.len()).find(|&at| matched[at].is_none() && is_undone(at)) {
            matched[at] = take(old_at);
        }
    }
    for (&(name, ..), found) in new.iter().zip(&mut matched) {
        *found = found.or_else(|| take(*positions.get(name)?));
    }
    // A name that was given up on the way may be in use again, so the latest ones choose first.
    let mut open: Vec<_> = (0..new.len()).filter(|&at| matched[at].is_none()).collect();
    open.sort_by_cached_key(|&at| renamings.was_given_up(new[at].0));
    for to in open {
        let is_linked = |&at: &usize| renamings.join(old[at].0, new[to].0);
        matched[to] = (0..old.len()).filter(is_linked).find_map(&mut take);
    }
    matched
}

/// Whether a struct or an enum within a new version is one within the old, perhaps renamed or moved.
pub(super) fn continues(schemas: [&Schema; 2], old: &Node, new: &Node) -> bool {
    let (old_name, new_name) = (base_name(&old.name), base_name(&new.name));
    let says = |node: &Node, former: &str| node.was.iter().any(|was| was == former);
    let tuples = old.name.starts_with('(') && new.name.starts_with('(');
    if tuples || old_name == new_name || says(new, old_name) || says(old, new_name) {
        return true;
    }
    // With no word from its author: the one has gone, the other has come, and they are alike.
    let has =
        |schema: &Schema, name: &str| schema.nodes.iter().any(|it| base_name(&it.name) == name);
    let replaced = !has(schemas[1], old_name) && !has(schemas[0], new_name);
    let moved = old_name.rsplit("::").next() == new_name.rsplit("::").next();
    let named = member_names(old).first().is_some_and(|&first| first != "0");
    let alike = likeness(old, new);
    replaced && !old.whole && !new.whole && (moved && alike >= 0.5 || named && alike == 1.0)
}

fn member_names(node: &Node) -> Vec<&str> {
    match &node.kind {
        Kind::Struct(fields) => fields.iter().map(|field| &*field.name).collect(),
        Kind::Enum(variants) => variants.iter().map(|variant| &*variant.name).collect(),
        _ => Vec::new(),
    }
}

/// The share of the names of their fields or variants that two types have in common, from 0 to 1.
pub fn likeness(one: &Node, other: &Node) -> f32 {
    if std::mem::discriminant(&one.kind) != std::mem::discriminant(&other.kind) {
        return 0.0;
    }
    let (ours, theirs) = (member_names(one), member_names(other));
    let shared = ours.iter().filter(|name| theirs.contains(name)).count();
    match ours.len().max(theirs.len()) {
        0 => 1.0,
        most => shared as f32 / most as f32,
    }
}

/// Whether two types have the same fields or variants with parts of the same types, whatever they
/// themselves are called.
pub fn same_members(one: &Schema, other: &Schema) -> bool {
    let parts = |schema: &Schema| -> Vec<String> {
        let name = |part| if part == 0 { String::new() } else { schema.node(part).short_name() };
        schema.root().kind.parts().into_iter().map(name).collect()
    };
    likeness(one.root(), other.root()) == 1.0 && parts(one) == parts(other)
}
