//! The ids by which a template's values refer to its nodes.

use std::borrow::Cow;

use rekindle_abi::Entity;
use rekindle_api::__host::Reader;
use rekindle_api::schema::{Field, Kind, Schema};
use rekindle_api::{Error, Reflect};

use super::NodeId;
use crate::store::raw;

/// No entity lives to have this generation.
const LOCAL: u32 = u32::MAX;

/// The id that stands for a node.
pub fn local(node: NodeId) -> Entity {
    Entity { index: node, generation: LOCAL }
}

pub fn is_local(entity: Entity) -> bool {
    entity.generation == LOCAL
}

/// Replaces the local id that `packed` begins with.
pub(super) fn replace(packed: &mut [u8], entity_of: impl FnOnce(NodeId) -> Entity) {
    let ([index, generation, ..], _) = packed.as_chunks_mut() else { return };
    let entity = entity_of(u32::from_le_bytes(*index));
    (*index, *generation) = (entity.index.to_le_bytes(), entity.generation.to_le_bytes());
}

/// A packed value with other ids in the place of its local ones.
pub fn with_references<'a>(
    schema: &Schema,
    packed: &'a [u8],
    mut entity_of: impl FnMut(NodeId) -> Entity,
) -> Cow<'a, [u8]> {
    let mut value = Cow::Borrowed(packed);
    for offset in offsets(schema, packed) {
        replace(&mut value.to_mut()[offset..], &mut entity_of);
    }
    value
}

pub fn has_references(schema: &Schema, packed: &[u8]) -> bool {
    !offsets(schema, packed).is_empty()
}

/// Gives each id of a packed value, local or not, another.
pub fn replace_ids(schema: &Schema, packed: &mut [u8], other: impl Fn(Entity) -> Entity) {
    for (offset, id) in ids(schema, packed) {
        replace(&mut packed[offset..], |_| other(id));
    }
}

/// Where the local ids of a packed value are.
pub(super) fn offsets(schema: &Schema, packed: &[u8]) -> Vec<usize> {
    if !packed.array_windows().any(|bytes| *bytes == LOCAL.to_le_bytes()) {
        return Vec::new();
    }
    ids(schema, packed)
        .into_iter()
        .filter(|&(_, id)| is_local(id))
        .map(|(offset, _)| offset)
        .collect()
}

/// The ids of a packed value, with their offsets.
fn ids(schema: &Schema, packed: &[u8]) -> Vec<(usize, Entity)> {
    let mut search = Search { schema, input: Reader::new(packed), found: Vec::new() };
    // A value that has been checked can be read.
    let _ = search.value(0);
    search.found.into_iter().map(|(left, id)| (packed.len() - left, id)).collect()
}

struct Search<'a> {
    schema: &'a Schema,
    input: Reader<'a>,
    /// Each id, with how many bytes there are from its start to the end.
    found: Vec<(usize, Entity)>,
}

impl Search<'_> {
    fn value(&mut self, node: u32) -> Result<(), Error> {
        match self.schema.node(node).kind {
            Kind::Entity => {
                let left = self.input.rest().len();
                Reflect::decode(&mut self.input).map(|id| self.found.push((left, raw(id))))
            }
            Kind::Struct(ref fields) if !fields.is_empty() => self.fields(fields),
            Kind::Enum(ref variants) => {
                self.input.number().and_then(|tag| self.fields(&variants[tag].fields))
            }
            Kind::Box(inner) => self.value(inner),
            Kind::Option(inner) => bool::decode(&mut self.input)
                .and_then(|is_some| self.items(&[inner], is_some.into())),
            Kind::Array(item, len @ 1..) => self.items(&[item], len as usize),
            Kind::List(item) | Kind::Set(item) => {
                self.input.count().and_then(|len| self.items(&[item], len))
            }
            Kind::Map(key, item) => {
                self.input.count().and_then(|len| self.items(&[key, item], len))
            }
            _ => self.schema.skip(node, &mut self.input).map(drop),
        }
    }

    fn fields(&mut self, fields: &[Field]) -> Result<(), Error> {
        fields.iter().try_for_each(|field| self.value(field.node))
    }

    fn items(&mut self, nodes: &[u32], count: usize) -> Result<(), Error> {
        (0..count).try_for_each(|_| nodes.iter().try_for_each(|&node| self.value(node)))
    }
}
