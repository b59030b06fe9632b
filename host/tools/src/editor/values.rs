//! Comparing values, and reaching into them.

use std::collections::BTreeMap;

use rekindle::__host::pack;
use rekindle::{Entity, Value};

/// Whether two values have the same bits, so that what is not a number equals itself.
pub fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    one.map(pack) == other.map(pack)
}

pub fn parts_mut(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Option(Some(inner)) => vec![inner],
        Value::List(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().flat_map(|(key, item)| [key, item]).collect(),
        Value::Struct(fields) | Value::Variant(_, fields) => {
            fields.iter_mut().map(|it| &mut it.1).collect()
        }
        _ => Vec::new(),
    }
}

/// Puts a value in the place of each entity within one.
pub fn replace_entities(value: &mut Value, replace: &dyn Fn(Entity) -> Value) {
    match value {
        Value::Entity(entity) => *value = replace(*entity),
        _ => parts_mut(value).into_iter().for_each(|part| replace_entities(part, replace)),
    }
}

/// Has a value refer to other entities in the place of some.
pub fn redirect(value: &mut Value, others: &BTreeMap<Entity, Entity>) {
    replace_entities(value, &|entity| {
        Value::Entity(others.get(&entity).copied().unwrap_or(entity))
    });
}
