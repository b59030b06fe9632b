//! Small hashes by which a value is recognised later, and the comparing of `serde` fields.
//!
//! Serde writes a `HashMap` or a `HashSet` in an order that differs from run to run, so the bytes of
//! such a field say nothing by themselves.

use rekindle_api::__host::{Reader, pack};
use rekindle_api::Value;
use rekindle_api::schema::{Kind, Node, Schema};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::essence::essence;
use super::split;

/// A hash of a value, or of one field of it. Snapshots hold these.
pub type Mark = u32;

/// Whether the order of the items of a list in a `serde` field counts. That of a map never does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Counts,
    Ignored,
}

pub fn mark_of(bytes: &[u8]) -> Mark {
    xxh3_64(bytes) as Mark
}

/// A mark for each field of a struct, or one for any other value. They are sorted.
pub(super) fn marks(schema: &Schema, node: u32, packed: &[u8]) -> Vec<Mark> {
    let Node { kind: Kind::Struct(fields), whole: false, .. } = schema.node(node) else {
        return vec![essence(schema, node, packed) as Mark];
    };
    let parts = fields.iter().zip(split(schema, fields, packed).unwrap_or_default());
    let mut marks: Vec<_> =
        parts.map(|(field, part)| field_mark(schema, &field.name, field.node, part)).collect();
    marks.sort_unstable();
    marks
}

pub(super) fn field_mark(schema: &Schema, name: &str, node: u32, packed: &[u8]) -> Mark {
    xxh3_64_with_seed(name.as_bytes(), essence(schema, node, packed)) as Mark
}

/// A hash of a whole value, in which the order of the lists in its `serde` fields does not count.
pub fn unordered_digest(schema: &Schema, packed: &[u8]) -> u64 {
    digest(schema, 0, packed, Order::Ignored)
}

/// A hash that is equal for equal values.
pub(super) fn digest(schema: &Schema, node: u32, packed: &[u8], order: Order) -> u64 {
    let kind = &schema.node(node).kind;
    let is_leaf = *kind != Kind::Serde && kind.parts().is_empty();
    if is_leaf || schema.nodes.iter().all(|node| node.kind != Kind::Serde) {
        return xxh3_64(packed);
    }
    let value = schema.read(node, &mut Reader::new(packed));
    value.map_or_else(|_| xxh3_64(packed), |value| digest_of_value(&value, order))
}

fn digest_of_value(value: &Value, order: Order) -> u64 {
    let part = |value| digest_of_value(value, order);
    match value {
        Value::Serde(bytes) => {
            message(bytes).map_or_else(|| xxh3_64(bytes), |it| digest_of(&it, order))
        }
        Value::Option(inner) => in_order(1, inner.iter().map(|inner| part(inner))),
        Value::List(items) => in_order(2, items.iter().map(part)),
        Value::Map(all) => in_any_order(all.iter().map(|(k, v)| in_order(3, [part(k), part(v)]))),
        Value::Struct(fields) => in_order(4, fields.iter().map(|(_, field)| part(field))),
        Value::Variant(name, fields) => {
            in_order(xxh3_64(name.as_bytes()), fields.iter().map(|(_, field)| part(field)))
        }
        leaf => xxh3_64(&pack(leaf)),
    }
}

fn message(mut bytes: &[u8]) -> Option<rmpv::Value> {
    rmpv::decode::read_value(&mut bytes).ok()
}

fn digest_of(message: &rmpv::Value, order: Order) -> u64 {
    let part = |value| digest_of(value, order);
    match message {
        rmpv::Value::Array(items) if order == Order::Counts => in_order(5, items.iter().map(part)),
        rmpv::Value::Array(items) => in_any_order(items.iter().map(part)),
        rmpv::Value::Map(all) => {
            in_any_order(all.iter().map(|(key, value)| in_order(6, [part(key), part(value)])))
        }
        leaf => {
            let mut bytes = Vec::new();
            rmpv::encode::write_value(&mut bytes, leaf).expect("a `Vec` takes any bytes");
            xxh3_64(&bytes)
        }
    }
}

fn in_order(seed: u64, parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(seed, |hash, part| xxh3_64_with_seed(&part.to_le_bytes(), hash))
}

fn in_any_order(parts: impl Iterator<Item = u64>) -> u64 {
    in_order(7, [parts.fold(0, u64::wrapping_add)])
}

/// Whether the packed `serde` field `new` has all that `old` has.
pub(super) fn serde_covers(new: &[u8], old: &[u8]) -> bool {
    let read = |packed| message(Reader::new(packed).counted().ok()?);
    new == old || read(new).zip(read(old)).is_some_and(|(new, old)| covers(&new, &old))
}

fn covers(new: &rmpv::Value, old: &rmpv::Value) -> bool {
    let hash = |value| digest_of(value, Order::Ignored);
    match (new, old) {
        (rmpv::Value::Map(new), rmpv::Value::Map(old)) => {
            let by_key: FxHashMap<_, _> =
                new.iter().map(|(key, value)| (hash(key), value)).collect();
            old.iter().all(|(key, old)| by_key.get(&hash(key)).is_some_and(|new| covers(new, old)))
        }
        (rmpv::Value::Array(ours), rmpv::Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).all(|(new, old)| covers(new, old)) || hash(new) == hash(old)
        }
        _ => hash(new) == hash(old),
    }
}
