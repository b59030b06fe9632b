//! Between the game's values and a script's. A value that goes there and back is unchanged.

use rekindle_api::prelude::*;
use rhai::{Array, Dynamic, ImmutableString, Map};

use crate::language::ScriptResult;

/// How deeply a script's lists and maps may nest on their way to the game.
const MAX_DEPTH: u32 = 32;

/// How many items one of them may have then, and how many bytes a text.
const MAX_ITEMS: usize = 1 << 20;
const MAX_TEXT: usize = 1 << 24;

/// A value that Rhai has no type for, such as a large `u64`. A script can only pass it on.
#[derive(Clone, PartialEq)]
pub struct Opaque(pub Value);

pub fn to_script(value: Value) -> Dynamic {
    match value {
        Value::Bool(value) => value.into(),
        Value::Int(value) if i64::try_from(value).is_ok() => (value as i64).into(),
        Value::F32(value) => f64::from(value).into(),
        Value::F64(value) => value.into(),
        Value::Char(value) => value.into(),
        Value::String(value) => value.into(),
        Value::Entity(entity) => Dynamic::from(entity),
        Value::Option(None) => Dynamic::UNIT,
        Value::Option(Some(inner)) if !is_optional(&inner) => to_script(*inner),
        Value::List(items) => Dynamic::from_array(items.into_iter().map(to_script).collect()),
        Value::Map(entries) => map(entries),
        Value::Struct(fields) => vector(&fields).unwrap_or_else(|| record(fields)),
        Value::Variant(name, fields) if fields.is_empty() => name.into(),
        Value::Variant(name, fields) => Map::from([(name.into(), record(fields))]).into(),
        other => Dynamic::from(Opaque(other)),
    }
}

/// Whether a script could get it as `()`, which inside a `Some` would come back as `None`.
fn is_optional(value: &Value) -> bool {
    match value {
        Value::Struct(fields) => {
            matches!(&fields[..], [(name, only)] if name == "0" && is_optional(only))
        }
        value => matches!(value, Value::Option(_)),
    }
}

fn map(entries: Vec<(Value, Value)>) -> Dynamic {
    let text = |key: &Value| if let Value::String(key) = key { Some(key.into()) } else { None };
    match entries.iter().map(|(key, _)| text(key)).collect::<Option<Vec<_>>>() {
        Some(keys) => {
            let values = entries.into_iter().map(|(_, value)| to_script(value));
            keys.into_iter().zip(values).collect::<Map>().into()
        }
        None => {
            let pair = |(key, value)| Dynamic::from_array(vec![to_script(key), to_script(value)]);
            Dynamic::from_array(entries.into_iter().map(pair).collect())
        }
    }
}

fn record(mut fields: Vec<(String, Value)>) -> Dynamic {
    if fields.first().is_none_or(|(name, _)| name != "0") {
        let field = |(name, value): (String, Value)| (name.into(), to_script(value));
        return fields.into_iter().map(field).collect::<Map>().into();
    }
    match fields.len() {
        1 => to_script(fields.remove(0).1),
        _ => Dynamic::from_array(fields.into_iter().map(|(_, value)| to_script(value)).collect()),
    }
}

fn vector(fields: &[(String, Value)]) -> Option<Dynamic> {
    let mut parts = [0.0; 4];
    for ((name, value), (part, axis)) in
        fields.iter().zip(parts.iter_mut().zip(["x", "y", "z", "w"]))
    {
        *part = match *value {
            Value::F32(number) if name == axis => number.into(),
            Value::F64(number) if name == axis => number,
            _ => return None,
        };
    }
    match fields.len() {
        2 => Some(Dynamic::from(DVec2::from_slice(&parts))),
        3 => Some(Dynamic::from(DVec3::from_slice(&parts))),
        4 => Some(Dynamic::from(DQuat::from_array(parts))),
        _ => None,
    }
}

/// What a script's `#{…}` becomes.
#[derive(Clone, Copy)]
pub enum Maps {
    /// For the game's types, which take a struct for a struct, a map or a variant.
    AsStructs,
    /// For `state`, where `#{x: 1.0, y: 2.0}` must not come back as a vector.
    AsMaps,
}

pub fn to_game(value: &Dynamic, maps: Maps) -> ScriptResult<Value> {
    within(value, maps, MAX_DEPTH)
}

fn within(value: &Dynamic, maps: Maps, depth: u32) -> ScriptResult<Value> {
    let part = |part: &Dynamic| match depth {
        0 => Err(format!("a value nests more than {MAX_DEPTH} lists or maps deep").into()),
        _ => within(part, maps, depth - 1),
    };
    check_size(value)?;
    if let Some(items) = value.read_lock::<Array>() {
        return items.iter().map(part).collect::<ScriptResult<_>>().map(Value::List);
    }
    if let Some(map) = value.read_lock::<Map>() {
        let fields = map.iter().map(|(name, value)| Ok((name.to_string(), part(value)?)));
        let fields = fields.collect::<ScriptResult<Vec<_>>>()?;
        let entry = |(name, value)| (Value::String(name), value);
        return Ok(match maps {
            Maps::AsStructs => Value::Struct(fields),
            Maps::AsMaps => Value::Map(fields.into_iter().map(entry).collect()),
        });
    }
    leaf(value).ok_or_else(|| {
        let kind = value.type_name().rsplit("::").next().unwrap_or_default();
        format!("the game cannot hold a `{kind}`; use numbers, text, lists and maps").into()
    })
}

/// Keeps what a script stores from growing without end, a little in each run.
fn check_size(value: &Dynamic) -> ScriptResult<()> {
    let items = value.read_lock::<Array>().map(|list| list.len());
    if items.or_else(|| value.read_lock::<Map>().map(|map| map.len())) > Some(MAX_ITEMS) {
        return Err(format!("the game takes a list or a map of at most {MAX_ITEMS} items").into());
    }
    if value.read_lock::<ImmutableString>().is_some_and(|text| text.len() > MAX_TEXT) {
        return Err(format!("the game takes a text of at most {MAX_TEXT} bytes").into());
    }
    Ok(())
}

fn leaf(value: &Dynamic) -> Option<Value> {
    fn of<T: Clone + 'static>(value: &Dynamic, make: fn(&T) -> Value) -> Option<Value> {
        value.read_lock::<T>().map(|found| make(&found))
    }
    fn floats(parts: &[f64]) -> Value {
        let field = |(axis, &part): (&str, _)| (axis.to_owned(), Value::F64(part));
        Value::Struct(["x", "y", "z", "w"].into_iter().zip(parts).map(field).collect())
    }
    of(value, |&number| Value::F64(number))
        .or_else(|| of(value, |&number: &i64| Value::Int(number.into())))
        .or_else(|| of(value, |&flag| Value::Bool(flag)))
        .or_else(|| of(value, |&letter| Value::Char(letter)))
        .or_else(|| of(value, |text: &ImmutableString| Value::String(text.to_string())))
        .or_else(|| of(value, |(): &()| Value::Option(None)))
        .or_else(|| of(value, |&entity| Value::Entity(entity)))
        .or_else(|| of(value, |vector: &DVec2| floats(&vector.to_array())))
        .or_else(|| of(value, |vector: &DVec3| floats(&vector.to_array())))
        .or_else(|| of(value, |rotation: &DQuat| floats(&rotation.to_array())))
        .or_else(|| of(value, |Opaque(value)| value.clone()))
}
