//! Makes an edit to plain fields on many instances at once, with the outcome that the merge would have.
//!
//! A value that play has left alone just gets the new bytes. Where the edit is to one field, so does any other, and
//! what they all had is parked as one part. The edit's undo gives that part back. Whatever has more of a past than
//! that is left to the merge.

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
    /// The former values that come back, by the place that they share.
    recalled: Vec<(Whereabouts, Values)>,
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
        let field = live.only_field().filter(|_| precedence == Precedence::Edit);
        let place = |[before, after]: [&[u8]; 2]| {
            field.map(|(path, node, _)| {
                Whereabouts::edited_field(path, (schema, node), before, after)
            })
        };
        let [made, undone] = field.map_or([None, None], |(.., [before, after])| {
            [place([before, after]), place([after, before])]
        });

        let (mut with_a_past, mut due) = (FxHashSet::<Entity>::default(), Vec::new());
        for part in state.types[ty].parked.iter().rev().filter(|part| !part.is_top_field()) {
            let is_due =
                |it: &Whereabouts| field.is_none_or(|(.., [_, after])| it.initial() == Some(after));
            match part.shared_place() {
                Some(shared) if Some(&shared) == undone.as_ref() => due.push((shared, part)),
                Some(shared) if !is_due(&shared) => {}
                _ => with_a_past.extend(part.values.keys()),
            }
        }
        let mut edited = std::mem::take(members);
        if !with_a_past.is_empty() {
            members.extend(edited.extract_if(.., |member| with_a_past.contains(member)));
        }
        if !edited.is_sorted() {
            edited.sort_unstable();
        }

        let mut played = state.world.sift(&mut edited, ty, &live);
        let recalled = due
            .into_iter()
            .map(|(shared, part)| (shared, take_pieces(part, &mut edited)))
            .collect();
        let parked = made.zip(field).and_then(|(made, (_, node, _))| {
            let (keys, packed) = state.world.read_fields(&mut played, ty, &live);
            let mut values = Values::new(schema, node);
            values.extend(&keys, &packed);
            edited.extend(&keys);
            (!keys.is_empty()).then(|| ParkedPart::sharing(made, values))
        });
        members.append(&mut played);
        Self { ty, patch, edited, parked, recalled }
    }

    /// The entities that get a former value back.
    pub fn restored(&self) -> impl Iterator<Item = &Entity> {
        self.recalled.iter().flat_map(|(_, values)| values.keys())
    }

    pub fn apply(self, state: &mut State) {
        let Self { ty, patch, edited, parked, recalled } = self;
        state.world.patch(&edited, ty, &patch);
        let parts = &mut state.types[ty].parked;
        for (place, values) in recalled {
            let Some(&first) = values.keys().first() else { continue };
            state.world.patch_each(values.keys(), values.packed(), ty, &patch);
            let is_it = |part: &ParkedPart| {
                part.shared_place().as_ref() == Some(&place) && part.bytes_of(first).is_some()
            };
            let Some(at) = parts.iter().rposition(is_it) else { continue };
            let is_used_up = parts[at].values.keys().len() == values.keys().len();
            let rest = if is_used_up {
                None
            } else {
                parts[at].filtered(|key| values.keys().binary_search(&key).is_err())
            };
            parts.splice(at..=at, rest);
        }
        if let Some(part) = parked {
            make_room(parts, &part);
            parts.push(part);
        }
    }
}

/// Takes the entities that have a piece in a part out of a sorted list, and gives their pieces.
fn take_pieces(part: &ParkedPart, entities: &mut Vec<Entity>) -> Values {
    let (keys, packed) = (part.values.keys(), part.values.packed());
    let mut pieces =
        keys.iter().zip(packed.chunks_exact(packed.len() / keys.len().max(1))).peekable();
    let mut taken = Values::new(&part.values.schema, part.values.node);
    entities.retain(|entity| {
        while pieces.next_if(|(key, _)| *key < entity).is_some() {}
        let piece = pieces.next_if(|(key, _)| *key == entity);
        piece.inspect(|(_, bytes)| taken.extend(&[*entity], bytes)).is_none()
    });
    taken
}

/// Drops what the oldest edit to a field has parked, once there are too many. One edit may have made several parts.
fn make_room(parts: &mut Vec<ParkedPart>, new: &ParkedPart) {
    let is_rival = |part: &ParkedPart| part.name == new.name && part.shared_place().is_some();
    let mut edits = Vec::from_iter(
        parts.iter().filter(|part| is_rival(part)).chain([new]).map(|part| part.places.clone()),
    );
    edits.dedup();
    if edits.len() > MAX_AT_A_PLACE {
        let mut is_oldest = true;
        parts.retain(|part| {
            is_oldest &= !is_rival(part) || part.places == edits[0];
            !(is_oldest && is_rival(part))
        });
    }
}
