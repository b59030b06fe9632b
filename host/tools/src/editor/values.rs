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
pub fn replace_entities(value: &mut Value, replace: &mut dyn FnMut(Entity) -> Value) {
    match value {
        Value::Entity(entity) => *value = replace(*entity),
        _ => parts_mut(value).into_iter().for_each(|part| replace_entities(part, replace)),
    }
}

/// Has a value refer to other entities in the place of some.
pub fn redirect(value: &mut Value, others: &BTreeMap<Entity, Entity>) {
    replace_entities(value, &mut |entity| {
        Value::Entity(others.get(&entity).copied().unwrap_or(entity))
    });
}

/// The path in `declared` of the part that has `path` in `live`. There is none for an item of a list that has grown or
/// shrunk, unless it is still as it is declared.
pub fn same_part(path: &str, mut live: &Value, mut declared: &Value) -> Option<String> {
    let mut keys = Vec::from_iter(path.split('.').map(str::to_owned));
    for key in &mut keys {
        while let (Value::Option(Some(one)), Value::Option(Some(other))) = (live, declared) {
            (live, declared) = (one, other);
        }
        let Some(part) = live.get(key) else { break };
        if let (Value::List(items), Value::List(initial)) = (live, declared) {
            *key = same_item(key.parse().ok()?, items, initial)?.to_string();
        }
        let Some(other) = declared.get(key) else { break };
        (live, declared) = (part, other);
    }
    Some(keys.join("."))
}

fn same_item(at: usize, live: &[Value], declared: &[Value]) -> Option<usize> {
    let [mut live, mut declared] = [live, declared].map(|all| Vec::from_iter(all.iter().map(pack)));
    let equals = Vec::from_iter((0..declared.len()).filter(|&other| declared[other] == live[at]));
    live.sort_unstable();
    declared.sort_unstable();
    let is_changed_in_place = live.len() == declared.len() && live != declared;
    match equals[..] {
        _ if is_changed_in_place || equals.contains(&at) => Some(at),
        [only] => Some(only),
        _ => None,
    }
}
