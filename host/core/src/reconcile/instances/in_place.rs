//! Makes an edit to plain fields on many instances at once, with the outcome that the merge would have.
//!
//! A value that play has left alone just gets the new bytes. Where the edit is to one field, so does any other, and
//! what they all had is parked as one part. Later edits note their own values as that part's successor, and the one
//! that undoes them all gives the part back. Whatever has more of a past than that is left to the merge.

use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::schema::Schema;
use rustc_hash::FxHashSet;

use crate::migrate::{MAX_AT_A_PLACE, Precedence, Whereabouts};
use crate::state::State;
use crate::state::types::{ParkedPart, Values};
use crate::store::FieldPatch;

pub struct InPlace {
    ty: TypeIndex,
    /// For the values as they will lie once the type has its next code.
    pub patch: FieldPatch,
    /// The entities that get the new value.
    pub edited: Vec<Entity>,
    /// What play had made of some of them.
    parked: Option<ParkedPart>,
    /// The parked values that the edit has to do with.
    moves: Vec<Move>,
}

/// Some pieces of a part whose pieces share their place.
struct Move {
    from: Whereabouts,
    values: Values,
    /// Their next place, unless they come back.
    to: Option<Whereabouts>,
}

impl InPlace {
    /// Plans it for all `members` that can do without the merge, and leaves the others in that list. `live` is the
    /// patch for the values as they lie now.
    pub fn plan(
        state: &State,
        (ty, schema): (TypeIndex, &Arc<Schema>),
        [live, patch]: [FieldPatch; 2],
        precedence: Precedence,
        members: &mut Vec<Entity>,
    ) -> Self {
        let parts = state.types[ty].parked.iter().rev().filter(|part| !part.is_top_field());
        let Some((path, node, [before, after])) =
            live.only_field().filter(|_| precedence == Precedence::Edit)
        else {
            let mut edited = without(members, parts.flat_map(|part| part.values.keys()).collect());
            members.append(&mut state.world.sift(&mut edited, ty, &live));
            return Self { ty, patch, edited, parked: None, moves: Vec::new() };
        };
        let place = |initial: &[u8], successor| {
            Whereabouts::edited_field(path, (schema, node), initial, successor)
        };
        let undone = place(after, before);

        let (mut with_a_past, mut replaced_by_before) = (FxHashSet::default(), Vec::new());
        for part in parts {
            match part.shared_place() {
                Some(shared) if shared.has_successor_of(&undone) => {
                    replaced_by_before.push((shared, part))
                }
                Some(shared) if shared.initial() != Some(after) => {}
                _ => with_a_past.extend(part.values.keys()),
            }
        }

        let mut edited = without(members, with_a_past);
        let (mut played, mut moves) = (state.world.sift(&mut edited, ty, &live), Vec::new());
        // Only the merge can choose among several former values.
        if replaced_by_before.len() > 1 && !edited.is_empty() {
            let keys = replaced_by_before.iter().flat_map(|it| it.1.values.keys());
            let mut seen = FxHashSet::default();
            let repeated = FxHashSet::from_iter(keys.filter(|&key| !seen.insert(key)));
            members.extend(edited.extract_if(.., |member| repeated.contains(member)));
        }
        for (from, part) in replaced_by_before {
            let to = from
                .initial()
                .filter(|&initial| initial != after)
                .map(|initial| place(initial, after));
            moves.push(Move { values: pieces_of(part, &mut edited, to.is_none()), from, to });
        }
        let (keys, packed) = state.world.read_fields(&mut played, ty, &live);
        let mut former = Values::new(schema, node);
        former.extend(&keys, &packed);
        edited.extend(&keys);
        members.append(&mut played);
        let parked = (!keys.is_empty()).then(|| ParkedPart::sharing(place(before, after), former));
        Self { ty, patch, edited, parked, moves }
    }

    /// The entities that get a former value back.
    pub fn restored(&self) -> impl Iterator<Item = &Entity> {
        self.moves.iter().filter(|it| it.to.is_none()).flat_map(|it| it.values.keys())
    }

    pub fn apply(self, state: &mut State) {
        let Self { ty, patch, edited, parked, moves } = self;
        state.world.patch(&edited, ty, &patch);
        let parts = &mut state.types[ty].parked;
        for Move { from, values, to } in moves {
            let Some(&first) = values.keys().first() else { continue };
            if to.is_none() {
                state.world.patch_each(values.keys(), values.packed(), ty, &patch);
            }
            let is_it = |part: &ParkedPart| {
                part.shared_place().as_ref() == Some(&from) && part.bytes_of(first).is_some()
            };
            let Some(at) = parts.iter().rposition(is_it) else { continue };
            let is_used_up = parts[at].values.keys().len() == values.keys().len();
            let rest = if is_used_up {
                None
            } else {
                parts[at].filtered(|key| values.keys().binary_search(&key).is_err())
            };
            parts.splice(
                at..=at,
                rest.into_iter().chain(to.map(|to| ParkedPart::sharing(to, values))),
            );
        }
        if let Some(part) = parked {
            make_room(parts, &part);
            parts.push(part);
        }
    }
}

/// Takes all entities out of a list but those that are to stay, and returns them sorted.
fn without(entities: &mut Vec<Entity>, staying: FxHashSet<&Entity>) -> Vec<Entity> {
    let mut taken = std::mem::take(entities);
    if !staying.is_empty() {
        entities.extend(taken.extract_if(.., |entity| staying.contains(entity)));
    }
    taken.sort_unstable();
    taken
}

/// The pieces that the entities of a sorted list have in a part. If those `come_back`, the entities leave the list.
fn pieces_of(part: &ParkedPart, entities: &mut Vec<Entity>, come_back: bool) -> Values {
    let (keys, packed) = (part.values.keys(), part.values.packed());
    let mut pieces =
        keys.iter().zip(packed.chunks_exact(packed.len() / keys.len().max(1))).peekable();
    let mut found = Values::new(&part.values.schema, part.values.node);
    entities.retain(|entity| {
        while pieces.next_if(|(key, _)| *key < entity).is_some() {}
        let Some((_, bytes)) = pieces.next_if(|(key, _)| *key == entity) else { return true };
        found.extend(&[*entity], bytes);
        !come_back
    });
    found
}

/// Drops what the oldest edit to a field has parked, once there are too many. One edit may have made several parts.
fn make_room(parts: &mut Vec<ParkedPart>, new: &ParkedPart) {
    // An edit is known by the initial value that it has replaced.
    let edit_of = |part: &ParkedPart| {
        part.shared_place().filter(|_| part.name == new.name)?.initial().map(Vec::from)
    };
    let mut edits = Vec::from_iter(parts.iter().chain([new]).filter_map(edit_of));
    edits.dedup();
    if edits.len() > MAX_AT_A_PLACE {
        let mut is_oldest = true;
        parts.retain(|part| {
            let Some(edit) = edit_of(part) else { return true };
            is_oldest &= edit == edits[0];
            !is_oldest
        });
    }
}
