//! Hashes of what values say, which hold across most edits to their types.
//!
//! Fields and variants count by name, in any order. A number is the same in any type that holds it
//! exactly, and so is a value in an `Option` or a `Box`.

use rekindle_api::__host::{Reader, pack};
use rekindle_api::schema::{Field, Kind, Schema};
use rekindle_api::{Entity, Error, Reflect, Value};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Mark;
use super::marks::{Order, digest};

/// The hash of a value that has been checked.
pub(super) fn essence(schema: &Schema, node: u32, packed: &[u8]) -> u64 {
    let mut walk = Walk { schema, input: Reader::new(packed), entities: None };
    walk.value(node).unwrap_or_else(|_| xxh3_64(packed))
}

/// A part of a value that is no struct.
pub struct Leaf {
    /// A mark of its path and its value.
    pub mark: Mark,
    /// One of its path and its type.
    pub place: Mark,
}

/// Adds the leaves of a value. The ids in it say nothing of the value, and go to `entities`.
pub fn add_leaves(
    schema: &Schema,
    packed: &[u8],
    leaves: &mut Vec<Leaf>,
    entities: &mut Vec<Entity>,
) {
    let mut walk = Walk { schema, input: Reader::new(packed), entities: Some(entities) };
    // A value that has been checked can be read.
    let _ = walk.leaves(0, 0, leaves);
}

fn joined(one: u64, other: u64) -> u64 {
    xxh3_64_with_seed(&one.to_le_bytes(), other)
}

struct Walk<'a, 'e> {
    schema: &'a Schema,
    input: Reader<'a>,
    entities: Option<&'e mut Vec<Entity>>,
}

impl Walk<'_, '_> {
    fn leaves(&mut self, node: u32, path: u64, leaves: &mut Vec<Leaf>) -> Result<(), Error> {
        match &self.schema.node(node).kind {
            Kind::Struct(fields) if !fields.is_empty() && !self.schema.node(node).whole => {
                for field in fields {
                    self.leaves(
                        field.node,
                        xxh3_64_with_seed(field.name.as_bytes(), path),
                        leaves,
                    )?;
                }
            }
            Kind::Struct(fields) if fields.is_empty() => drop(self.value(node)?),
            _ => leaves.push(Leaf {
                mark: joined(self.value(node)?, path) as Mark,
                place: xxh3_64_with_seed(self.schema.node(node).name.as_bytes(), path) as Mark,
            }),
        }
        Ok(())
    }

    fn value(&mut self, node: u32) -> Result<u64, Error> {
        match &self.schema.node(node).kind {
            Kind::Struct(fields) if !fields.is_empty() => self.fields(fields),
            Kind::Enum(variants) => {
                let variant = &variants[self.input.number()?];
                Ok(xxh3_64_with_seed(variant.name.as_bytes(), self.fields(&variant.fields)?))
            }
            Kind::Box(inner) => self.value(*inner),
            Kind::Option(inner) => match bool::decode(&mut self.input)? {
                true => self.value(*inner),
                false => Ok(0),
            },
            Kind::Array(item, len @ 1..) => self.list(*item, *len as usize),
            Kind::List(item) => self.input.count().and_then(|len| self.list(*item, len)),
            Kind::Set(key) => self.entries(*key, None),
            Kind::Map(key, item) => self.entries(*key, Some(*item)),
            _ => self.leaf(node),
        }
    }

    fn fields(&mut self, fields: &[Field]) -> Result<u64, Error> {
        let mut sum = 0u64;
        for field in fields {
            sum =
                sum.wrapping_add(xxh3_64_with_seed(field.name.as_bytes(), self.value(field.node)?));
        }
        Ok(sum)
    }

    fn list(&mut self, item: u32, len: usize) -> Result<u64, Error> {
        let mut hash = 1;
        for _ in 0..len {
            hash = joined(self.value(item)?, hash);
        }
        Ok(hash)
    }

    fn entries(&mut self, key: u32, item: Option<u32>) -> Result<u64, Error> {
        let mut sum = 2u64;
        for _ in 0..self.input.count()? {
            let (key, item) = (self.value(key)?, item.map_or(Ok(0), |item| self.value(item))?);
            sum = sum.wrapping_add(joined(key, item));
        }
        Ok(sum)
    }

    fn leaf(&mut self, node: u32) -> Result<u64, Error> {
        if self.schema.node(node).kind == Kind::Serde {
            let packed = self.schema.skip(node, &mut self.input)?;
            return Ok(digest(self.schema, node, packed, Order::Ignored));
        }
        let whole = |number: i128| xxh3_64(&number.to_le_bytes());
        let float = |number: f64| match number as i128 {
            exact if exact as f64 == number => whole(exact),
            _ => xxh3_64(&number.to_le_bytes()),
        };
        Ok(match (self.schema.read(node, &mut self.input)?, &mut self.entities) {
            (Value::Int(number), _) => whole(number),
            (Value::F32(number), _) => float(number.into()),
            (Value::F64(number), _) => float(number),
            (Value::Entity(id), Some(entities)) => {
                entities.push(id);
                3
            }
            (other, _) => xxh3_64(&pack(&other)),
        })
    }
}
