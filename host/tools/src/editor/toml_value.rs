//! Values as new TOML, spelt as a person would.

use anyhow::{Result, bail};
use rekindle::Value;
use rekindle::prelude::Color;
use serde_json::Value as Json;
use toml_edit::{Array, InlineTable, Table};

use super::values::parts_mut;
use crate::json;

pub fn spell(value: &Value) -> Result<toml_edit::Value> {
    let mut value = value.clone();
    list_vectors(&mut value);
    from_json(&json::from_value(&value))
}

/// A value as a table, if it can be one. A vector then has its fields' names.
pub fn as_table(value: &Value) -> Option<Table> {
    [spell(value), from_json(&json::from_value(value))].into_iter().find_map(|it| match it {
        Ok(toml_edit::Value::InlineTable(table)) => Some(table.into_table()),
        _ => None,
    })
}

/// A colour as `#rrggbb` or `#rrggbbaa`, if that says it exactly.
pub fn hexadecimal(colour: &Value) -> Option<String> {
    let Color { r, g, b, a } = colour.to().ok()?;
    let digits = |part: f32| {
        let byte = (part * 255.0).round() as u8;
        (f32::from(byte) / 255.0 == part).then(|| format!("{byte:02x}"))
    };
    let parts = [r, g, b].into_iter().chain((a != 1.0).then_some(a));
    Some(format!("#{}", parts.map(digits).collect::<Option<String>>()?))
}

/// Makes lists of the structs whose fields are `x`, `y` and so on.
fn list_vectors(value: &mut Value) {
    match value {
        Value::Struct(fields)
            if fields.len() > 1
                && fields
                    .iter()
                    .map(|it| &it.0)
                    .eq(["x", "y", "z", "w"].into_iter().take(fields.len())) =>
        {
            *value = Value::List(fields.drain(..).map(|(_, part)| part).collect());
        }
        _ => parts_mut(value).into_iter().for_each(list_vectors),
    }
}

/// JSON spells values as these files do, but for the empty option and for very large numbers.
fn from_json(json: &Json) -> Result<toml_edit::Value> {
    Ok(match json {
        Json::Null => InlineTable::from_iter([("none", true)]).into(),
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => {
            match (number.as_i64(), number.as_f64().filter(|_| number.is_f64())) {
                (Some(whole), _) => whole.into(),
                (_, Some(fraction)) => fraction.into(),
                _ => number.to_string().into(),
            }
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Result<Array>>()?.into(),
        Json::Object(fields) if fields.contains_key(json::SERDE_KEY) => {
            bail!("a `#[reflect(serde)]` field cannot be written in TOML")
        }
        Json::Object(fields) => {
            let pair = |(key, it): (&String, _)| Ok((key.clone(), from_json(it)?));
            fields.iter().map(pair).collect::<Result<InlineTable>>()?.into()
        }
    })
}
