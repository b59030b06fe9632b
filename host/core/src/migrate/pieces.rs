//! The parts of a value that have no place in it now.
//!
//! A run hands each part of a value the pieces that lie within that part. So a piece's path loses
//! a hop on the way down, and gets one on the way up, under the names of the new version.

use std::ops::Range;
use std::sync::Arc;

use rekindle_api::Reflect;
use rekindle_api::schema::{Field, Schema};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::marks::marks;
use super::{Mark, mark_of};

/// How many former values wait at one place. The oldest makes way.
pub const MAX_AT_A_PLACE: usize = 8;

/// A packed value that waits, with the schema that it had.
#[derive(Clone)]
pub struct Piece {
    pub whereabouts: Whereabouts,
    pub schema: Arc<Schema>,
    pub node: u32,
    pub bytes: Vec<u8>,
}

/// Where a piece belongs. Its packed form is part of the snapshot format.
#[derive(Reflect, Clone, PartialEq)]
pub struct Whereabouts {
    /// The way to its place from the top of the value, with the first hop last.
    pub(super) path: Vec<Hop>,
    pub(super) role: Role,
}

/// One step into a value.
#[derive(Reflect, Clone, PartialEq, Eq, Hash)]
pub(super) enum Hop {
    Field(String),
    Variant(String),
    /// An item, by where it was, in how long a list, and what it looked like.
    Item {
        position: u64,
        len: u64,
        marks: Vec<Mark>,
    },
    /// An item of a set or a key of a map, by its mark.
    Key(Mark),
    /// The value under such a key.
    Entry(Mark),
    /// Into another piece at this place, by its name and its mark.
    Piece(String, Mark),
}

#[derive(Reflect, Clone, PartialEq)]
pub(super) enum Role {
    /// The struct or the variant at its place lacks the field of this name.
    Member(String),
    /// The same, for a field that still had its initial value.
    Untouched(String),
    /// The array at its place is too short for the item of this number.
    Item(String),
    /// Another value has taken its place.
    Former {
        cause: Cause,
        /// The initial value that it went with, in its own type, if `build` declared one.
        initial: Option<Vec<u8>>,
        /// The marks of that other value, which tell whether play has changed it since.
        successor: Vec<Mark>,
        /// If a hook made it, the marks of the fields that are still as the hook left them.
        from_hook: Vec<Mark>,
    },
    /// As a member, for a field with its initial value, in which an edit has replaced something.
    Edited(String, Vec<u8>),
}

/// Why a value had to make way, which decides when it comes back.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// Its initial value was edited. It comes back when that is as before.
    Edited,
    /// It is an initial value whose edit left the live one alone, in a stored game. So does its undo.
    Outranked,
    /// It did not fit its new type exactly. It comes back when it does.
    Unfit,
    /// A hook made another value of it. It comes back, field by field, with its type.
    Hooked,
    /// An older value came back. It comes back, field by field, with its type.
    Displaced,
}

impl Whereabouts {
    /// Those of a field that the value itself lacks.
    pub fn top_field(name: &str) -> Self {
        Self { path: Vec::new(), role: Role::Member(name.into()) }
    }

    /// Those of what an edit from `before` to `after` has replaced in a field of a node, at a path such as `.a.b`.
    pub fn edited_field(
        path: &str,
        (schema, node): (&Schema, u32),
        before: &[u8],
        after: &[u8],
    ) -> Self {
        let hops =
            path.rsplit('.').filter(|name| !name.is_empty()).map(|name| Hop::Field(name.into()));
        let (initial, successor) = (Some(before.into()), marks(schema, node, after));
        Self {
            path: hops.collect(),
            role: Role::Former { cause: Cause::Edited, initial, successor, from_hook: Vec::new() },
        }
    }

    /// Whether the same value has taken the place of both, as far as is known.
    pub fn has_successor_of(&self, other: &Self) -> bool {
        let successors = (&self.role, &other.role);
        self.path == other.path
            && matches!(successors, (Role::Former { successor: a, .. }, Role::Former { successor: b, .. }) if a == b)
    }

    pub fn is_top_field(&self) -> bool {
        self.path.is_empty() && matches!(self.role, Role::Member(_))
    }

    pub fn is_former_value(&self) -> bool {
        matches!(self.role, Role::Former { .. })
    }

    /// The packed initial value that it went with.
    pub fn initial(&self) -> Option<&[u8]> {
        match &self.role {
            Role::Former { initial, .. } => initial.as_deref(),
            Role::Edited(_, initial) => Some(initial),
            _ => None,
        }
    }

    /// The names on the way to it, as in `items.count`.
    pub fn label(&self) -> String {
        let hops = self.path.iter().rev().filter_map(|hop| match hop {
            Hop::Field(name) | Hop::Variant(name) | Hop::Piece(name, _) => Some(name.as_str()),
            _ => None,
        });
        let mut names: Vec<_> = hops.chain([self.name()]).filter(|name| !name.is_empty()).collect();
        // The items that an array has lost go by its name, however many they are.
        if matches!(self.role, Role::Item(_)) {
            names.pop();
        }
        names.join(".")
    }

    /// Empty for a former value.
    fn name(&self) -> &str {
        match &self.role {
            Role::Member(name)
            | Role::Untouched(name)
            | Role::Edited(name, _)
            | Role::Item(name) => name,
            Role::Former { .. } => "",
        }
    }
}

impl Role {
    /// That of a field which is gone, given its base and the pieces within it.
    pub(super) fn of_field(name: &str, value: &[u8], base: Option<&[u8]>, inner: &Pieces) -> Self {
        let is_replaced = |piece: &Piece| {
            matches!(piece.whereabouts.role, Self::Former { cause: Cause::Edited, .. })
        };
        match base {
            Some(base) if inner.0.iter().any(is_replaced) => Self::Edited(name.into(), base.into()),
            Some(base) if base == value && inner.is_empty() => Self::Untouched(name.into()),
            _ => Self::Member(name.into()),
        }
    }
}

impl Piece {
    pub(super) fn new(role: Role, schema: &Arc<Schema>, node: u32, bytes: &[u8]) -> Self {
        let whereabouts = Whereabouts { path: Vec::new(), role };
        Self { whereabouts, schema: Arc::clone(schema), node, bytes: bytes.into() }
    }

    /// Its role, if this very place is its own.
    pub(super) fn role_here(&self) -> Option<&Role> {
        self.whereabouts.path.is_empty().then_some(&self.whereabouts.role)
    }

    /// The marks of the value that has taken its place, if it is a former one.
    pub(super) fn successor(&self) -> &[Mark] {
        if let Role::Former { successor, .. } = &self.whereabouts.role { successor } else { &[] }
    }

    pub(super) fn first_hop(&self) -> Option<&Hop> {
        self.whereabouts.path.last()
    }

    /// The hop that leads to the pieces within this one.
    fn hop_into(&self) -> Hop {
        let of_type = mark_of(self.schema.node(self.node).name.as_bytes());
        let mark = xxh3_64_with_seed(&self.bytes, of_type.into()) as Mark;
        Hop::Piece(self.whereabouts.name().into(), mark)
    }

    /// Whether it is a former value of this place or lies within one. Any other piece is a part of
    /// the value that is here now.
    pub(super) fn is_of_the_past(&self) -> bool {
        match self.first_hop() {
            None => self.whereabouts.is_former_value(),
            Some(hop) => matches!(hop, Hop::Piece(name, _) if name.is_empty()),
        }
    }
}

/// The pieces at and within one place, oldest first.
#[derive(Clone, Default)]
pub(super) struct Pieces(pub Vec<Piece>);

impl Pieces {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes out those whose first hop is chosen, each with that hop.
    pub fn take_hops(&mut self, chosen: impl Fn(&Hop) -> bool) -> Vec<(Hop, Piece)> {
        let taken = self.0.extract_if(.., |piece| piece.first_hop().is_some_and(&chosen));
        taken.filter_map(|mut piece| Some((piece.whereabouts.path.pop()?, piece))).collect()
    }

    /// Takes out those that lie within a part.
    pub fn take_within(&mut self, part: impl Fn(&Hop) -> bool) -> Self {
        Self(self.take_hops(part).into_iter().map(|(_, piece)| piece).collect())
    }

    /// Takes out those that lie within each of these fields.
    pub fn take_within_fields(&mut self, fields: &[Field]) -> Vec<Self> {
        let within = |field: &Field| {
            self.take_within(|hop| matches!(hop, Hop::Field(it) if *it == field.name))
        };
        fields.iter().map(within).collect()
    }

    /// Adds the pieces of a part.
    pub fn put_within(&mut self, inner: Self, part: impl FnOnce() -> Hop) {
        if !inner.is_empty() {
            let hop = part();
            for mut piece in inner.0 {
                piece.whereabouts.path.push(hop.clone());
                self.0.push(piece);
            }
        }
    }

    /// Takes out those that are parts of the value that is here now.
    pub fn take_present(&mut self) -> Self {
        Self(self.0.extract_if(.., |piece| !piece.is_of_the_past()).collect())
    }

    /// Takes out those that follow the value here into a collection. An initial value is edited as a
    /// whole, so what such an edit has replaced stays.
    pub fn take_for_wrapping(&mut self) -> Self {
        let mut taken = std::mem::take(self);
        let was_edited = |piece: &Piece| {
            matches!(piece.role_here(), Some(Role::Former { cause: Cause::Edited, .. }))
        };
        while let Some(at) = taken.0.iter().position(was_edited) {
            let (piece, inner) = taken.unpark(at);
            self.put_member(piece, inner);
        }
        taken
    }

    /// Adds a piece at this place, with those that lie within it.
    pub fn park(&mut self, piece: Piece, inner: Self) {
        let is_rival = |other: &Piece| {
            other.role_here().is_some() && other.whereabouts.name() == piece.whereabouts.name()
        };
        let rivals: Vec<_> = (0..self.0.len()).filter(|&at| is_rival(&self.0[at])).collect();
        if rivals.len() >= MAX_AT_A_PLACE {
            self.unpark(rivals[0]);
        }
        self.put_member(piece, inner);
    }

    /// As [`park`](Self::park), for a piece that no other at this place has the name of.
    pub fn put_member(&mut self, piece: Piece, inner: Self) {
        self.put_within(inner, || piece.hop_into());
        self.0.push(piece);
    }

    /// Takes out a piece at this place, with those that lie within it.
    pub fn unpark(&mut self, at: usize) -> (Piece, Self) {
        let piece = self.0.remove(at);
        if self.is_empty() {
            return (piece, Self::default());
        }
        let hop = piece.hop_into();
        (piece, self.take_within(|other| *other == hop))
    }

    /// Whether each of these items of an array is parked.
    pub fn has_items(&self, wanted: Range<usize>) -> bool {
        let parked = self.0.iter().filter_map(|piece| match piece.role_here() {
            Some(Role::Item(name)) => name.parse().ok(),
            _ => None,
        });
        parked.filter(|at| wanted.contains(at)).collect::<FxHashSet<usize>>().len() == wanted.len()
    }

    /// Takes out the items that an array has lost, by position, each with the pieces within it.
    pub fn take_items(&mut self, wanted: Range<usize>) -> FxHashMap<usize, (Piece, Self)> {
        let position = |name: &str| name.parse().ok().filter(|at| wanted.contains(at));
        let is_wanted = |piece: &mut Piece| {
            matches!(piece.role_here(), Some(Role::Item(_)))
                && position(piece.whereabouts.name()).is_some()
        };
        let items = self.0.extract_if(.., is_wanted);
        let by_position =
            |piece: Piece| Some((position(piece.whereabouts.name())?, (piece, Self::default())));
        let mut items: FxHashMap<_, _> = items.filter_map(by_position).collect();
        let into_item = |hop: &Hop| match hop {
            Hop::Piece(name, _) => position(name),
            _ => None,
        };
        for (hop, piece) in self.take_hops(|hop| into_item(hop).is_some()) {
            if let Some((_, inner)) = into_item(&hop).and_then(|at| items.get_mut(&at)) {
                inner.0.push(piece);
            }
        }
        items
    }

    /// The position of the latest field that is chosen, given its name.
    pub fn member(&self, chosen: impl Fn(&str, &Piece) -> bool) -> Option<usize> {
        self.0.iter().rposition(|piece| match piece.role_here() {
            Some(Role::Member(name) | Role::Untouched(name) | Role::Edited(name, _)) => {
                chosen(name, piece)
            }
            _ => false,
        })
    }
}
