//! The parked parts of a type's values, kept in columns between migrations.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Entity;
use rekindle_api::__host::{Reader, Writer, pack};
use rekindle_api::{Error, Reflect};
use rustc_hash::FxHashMap;

use super::Values;
use crate::migrate::{Piece, Whereabouts};

/// The turn of a place that all pieces of a part share. They are then the latest of their entities.
const SHARED: u32 = u32::MAX;

/// The pieces of one name and type, over all values. An entity may have several, or none.
#[derive(Clone)]
pub struct ParkedPart {
    /// The names on the way to it, as in `items.count`. It is empty for the value itself.
    pub name: String,
    pub values: Rc<Values>,
    /// For each piece: its turn among those of its entity, and its [`Whereabouts`], packed. It is
    /// empty for a field of the value itself, where the name says all. It has only one if that is [`SHARED`].
    pub places: Rc<[u8]>,
}

impl ParkedPart {
    /// Pieces of one size that have the same whereabouts, in the order of their keys.
    pub fn sharing(whereabouts: Whereabouts, values: Values) -> Self {
        Self {
            name: whereabouts.label(),
            values: Rc::new(values),
            places: pack(&(SHARED, whereabouts)).into(),
        }
    }

    pub fn shared_place(&self) -> Option<Whereabouts> {
        self.each_place()
            .next()
            .filter(|(turn, _)| *turn == SHARED)
            .map(|(_, whereabouts)| whereabouts)
    }

    /// The piece of an entity, in a part whose pieces share their place.
    pub fn bytes_of(&self, key: Entity) -> Option<&[u8]> {
        let (keys, packed) = (self.values.keys(), self.values.packed());
        let row = keys.binary_search(&key).ok()?;
        packed.chunks_exact(packed.len() / keys.len()).nth(row)
    }

    pub fn is_top_field(&self) -> bool {
        self.places.is_empty()
    }

    /// Whether its pieces are values that others have replaced, and not fields or items.
    pub fn has_former_values(&self) -> bool {
        self.each_place().next().is_some_and(|(_, whereabouts)| whereabouts.is_former_value())
    }

    fn each_place(&self) -> impl Iterator<Item = (u32, Whereabouts)> {
        let next = |input: &mut Reader<'_>| <(u32, Whereabouts)>::decode(input).ok();
        let mut input = Reader::new(&self.places);
        let shared = match self.is_top_field() {
            true => Some((0, Whereabouts::top_field(&self.name))),
            false => next(&mut Reader::new(&self.places)).filter(|(turn, _)| *turn == SHARED),
        };
        std::iter::from_fn(move || shared.clone().or_else(|| next(&mut input)))
    }

    /// Checks a part that came from outside.
    pub fn validate(&self) -> Result<(), Error> {
        let (Values { schema, node, .. }, count) = (&*self.values, self.values.keys().len());
        let is_readable = |initial: &[u8]| schema.skip(*node, &mut Reader::new(initial)).is_ok();
        let sound =
            self.each_place().take(count).filter(|it| it.1.initial().is_none_or(is_readable));
        let has_one_size = || {
            self.values.iter().all(|(_, bytes)| bytes.len() * count == self.values.packed().len())
        };
        let can_be_searched =
            self.shared_place().is_none() || (self.values.keys().is_sorted() && has_one_size());
        match sound.count() == count && can_be_searched {
            true => Ok(()),
            false => Err(Error::new("some parked values have no place")),
        }
    }

    /// The pieces of the chosen keys, if there are any.
    pub fn filtered(&self, chosen: impl Fn(Entity) -> bool) -> Option<Self> {
        let keys = self.values.keys();
        if keys.iter().all(|&key| chosen(key)) {
            return (!keys.is_empty()).then(|| self.clone());
        }
        let mut places = Writer::default();
        if self.is_top_field() || self.shared_place().is_some() {
            places.raw(&self.places);
        } else {
            let kept = keys.iter().zip(self.each_place()).filter(|(key, _)| chosen(**key));
            kept.for_each(|(_, place)| place.encode(&mut places));
        }
        let values = Rc::new(self.values.filtered(chosen));
        (!values.keys().is_empty()).then(|| Self {
            name: self.name.clone(),
            values,
            places: places.bytes.into(),
        })
    }

    /// Each entity's pieces, in their order.
    pub fn by_entity(parts: &[Self]) -> FxHashMap<Entity, Vec<Piece>> {
        let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for part in parts {
            let Values { schema, node, .. } = &*part.values;
            for ((key, bytes), (turn, whereabouts)) in part.values.iter().zip(part.each_place()) {
                let piece = Piece {
                    whereabouts,
                    schema: Arc::clone(schema),
                    node: *node,
                    bytes: bytes.into(),
                };
                all.entry(key).or_default().push((turn, piece));
            }
        }
        let in_order = |(key, mut pieces): (_, Vec<(u32, Piece)>)| {
            pieces.sort_by_key(|&(turn, _)| turn);
            (key, pieces.into_iter().map(|(_, piece)| piece).collect())
        };
        all.into_iter().map(in_order).collect()
    }
}

/// Gathers pieces into parts.
#[derive(Default)]
pub struct Parking(Vec<Gathering>);

struct Gathering {
    name: String,
    /// Whether its pieces are fields of the value itself, and whether they are former values.
    sort: (bool, bool),
    values: Values,
    places: Writer,
}

impl Parking {
    pub fn add(&mut self, key: Entity, pieces: Vec<Piece>) {
        for (turn, Piece { whereabouts, schema, node, bytes }) in (1u32..).zip(pieces) {
            let name = whereabouts.label();
            let sort = (whereabouts.is_top_field(), whereabouts.is_former_value());
            let takes_it = |it: &Gathering| {
                (&it.name, it.sort, it.values.node) == (&name, sort, node)
                    && (Arc::ptr_eq(&it.values.schema, &schema) || it.values.schema == schema)
            };
            let at = self.0.iter().position(takes_it).unwrap_or(self.0.len());
            if at == self.0.len() {
                let (values, places) = (Values::new(&schema, node), Writer::default());
                self.0.push(Gathering { name, sort, values, places });
            }
            // The next piece is likely to have this very schema, which is quick to compare.
            self.0[at].values.schema = schema;
            self.0[at].values.extend(&[key], &bytes);
            if !sort.0 {
                (turn, whereabouts).encode(&mut self.0[at].places);
            }
        }
    }

    pub fn into_parts(self) -> impl Iterator<Item = ParkedPart> {
        self.0.into_iter().map(|Gathering { name, values, places, .. }| ParkedPart {
            name,
            values: Rc::new(values),
            places: places.bytes.into(),
        })
    }
}
