//! Changes the TOML for a value from one that means `old` to one that means `new`, touching as little as it can.
//!
//! Say a file has `Transform = { translation = [4, 0, 0] } # the gate`, and x is to be 6.5. Only the `4` is replaced.
//! Were the scale to change too, `scale` would be added to the table, and `rotation` still left out.

use anyhow::{Result, bail};
use rekindle::Value;
use rekindle::schema::{Field, Kind, Node, Schema};
use serde_json::Value as Json;
use toml_edit::{Array, InlineTable, Item, TableLike};

use super::values::{is_same, parts_mut};
use crate::json;

/// Writes a value of a node under `key`. `old` is what the table's entry means, or what holds without one.
pub fn write(
    table: &mut dyn TableLike,
    key: &str,
    (schema, node): (&Schema, u32),
    old: Option<&Value>,
    new: &Value,
) -> Result<()> {
    if !table.contains_key(key) {
        let is_partial = old.is_some() && has_named_fields(schema.node(node));
        let first = if is_partial { InlineTable::new().into() } else { spell(new)? };
        insert(table, key, first);
        if !is_partial {
            return Ok(());
        }
    }
    table.get_mut(key).map_or(Ok(()), |item| change(item, (schema, node), old, new))
}

pub fn has_named_fields(node: &Node) -> bool {
    matches!(&node.kind, Kind::Struct(all) if !node.whole && all.first().is_none_or(|it| it.name != "0"))
}

/// Adds a last entry, with the space before an inline table's brace after it.
pub fn insert(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    if let Some(last) = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut())
        && last.decor().suffix().and_then(|it| it.as_str()) == Some(" ")
    {
        last.decor_mut().set_suffix("");
    }
    value.decor_mut().clear();
    table.insert(key, Item::Value(value));
}

fn change(
    item: &mut Item,
    (schema, node): (&Schema, u32),
    old: Option<&Value>,
    new: &Value,
) -> Result<()> {
    if is_same(old, Some(new)) {
        return Ok(());
    }
    let listed = length(item);
    match (&schema.node(node).kind, old, new) {
        (&Kind::Box(inner), ..) => change(item, (schema, inner), old, new),
        (&Kind::Option(inner), Some(Value::Option(Some(old))), Value::Option(Some(new))) => {
            change(item, (schema, inner), Some(old), new)
        }
        (Kind::Struct(fields), Some(Value::Struct(old)), Value::Struct(new)) => {
            let parts = fields.iter().zip(old.iter().zip(new).map(|(old, new)| (&old.1, &new.1)));
            match (&fields[..], item.as_table_like_mut()) {
                ([only], table)
                    if only.name == "0"
                        && table.as_ref().is_none_or(|it| !it.contains_key("0")) =>
                {
                    change(item, (schema, only.node), Some(&old[0].1), &new[0].1)
                }
                (_, Some(table)) => parts
                    .filter(|(_, (old, new))| !is_same(Some(old), Some(new)))
                    .try_for_each(|(field, (old, new))| {
                        let key = key_of(table, field);
                        write(table, &key, (schema, field.node), Some(old), new)
                    }),
                _ if listed == Some(fields.len()) => {
                    parts.enumerate().try_for_each(|(at, (field, (old, new)))| {
                        change(&mut item[at], (schema, field.node), Some(old), new)
                    })
                }
                _ => replace(item, &Value::Struct(new.clone())),
            }
        }
        (
            &(Kind::List(inner) | Kind::Array(inner, _)),
            Some(Value::List(old)),
            Value::List(new),
        ) if listed == Some(old.len()) && old.len() == new.len() => {
            let mut pairs = old.iter().zip(new).enumerate();
            pairs.try_for_each(|(at, (old, new))| {
                change(&mut item[at], (schema, inner), Some(old), new)
            })
        }
        _ => replace(item, new),
    }
}

/// How many items a list has, whichever way it is written.
pub fn length(item: &Item) -> Option<usize> {
    item.as_array().map(Array::len).or(item.as_array_of_tables().map(|all| all.len()))
}

/// Has the entities within a value of a node that are called by the first name be called by the second.
pub fn rename_entity(
    item: &mut Item,
    (schema, node): (&Schema, u32),
    names: [&str; 2],
) -> Result<()> {
    let in_fields = |item: &mut Item, fields: &[Field]| {
        fields.iter().enumerate().try_for_each(|(at, field)| {
            let key = item
                .as_table_like()
                .map(|table| key_of(table, field))
                .filter(|key| item.get(key).is_some());
            let part = match key {
                Some(key) => &mut item[&key],
                None if fields.len() == 1 && field.name == "0" => &mut *item,
                None if length(item) == Some(fields.len()) => &mut item[at],
                None => return Ok(()),
            };
            rename_entity(part, (schema, field.node), names)
        })
    };
    match &schema.node(node).kind {
        Kind::Entity => {
            let rest = item.as_str().and_then(|text| text.strip_prefix(names[0]));
            let renamed = rest
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                .map(|rest| format!("{}{rest}", names[1]));
            renamed.map_or(Ok(()), |text| replace(item, &Value::String(text)))
        }
        Kind::Struct(fields) => in_fields(item, fields),
        Kind::Enum(variants) => variants.iter().try_for_each(|it| {
            item.as_table_like_mut()
                .and_then(|all| all.get_mut(&it.name))
                .map_or(Ok(()), |part| in_fields(part, &it.fields))
        }),
        &(Kind::Box(inner) | Kind::Option(inner)) => rename_entity(item, (schema, inner), names),
        &(Kind::List(inner) | Kind::Set(inner) | Kind::Array(inner, _)) => (0..length(item)
            .unwrap_or(0))
            .try_for_each(|at| rename_entity(&mut item[at], (schema, inner), names)),
        _ => Ok(()),
    }
}

/// A field's key in a table, which may be a former name.
fn key_of(table: &dyn TableLike, field: &Field) -> String {
    let mut names = std::iter::once(&field.name).chain(field.former_names());
    names.find(|name| table.contains_key(name)).unwrap_or(&field.name).clone()
}

/// Puts a value in the place of an item, between the same spaces and before the same comment.
pub fn replace(item: &mut Item, new: &Value) -> Result<()> {
    let mut value = spell(new)?;
    if let Some(old) = item.as_value() {
        // A whole number stays written as one.
        let whole =
            value.as_float().filter(|it| old.is_integer() && it.fract() == 0.0 && it.abs() < 1e15);
        value = whole.map_or(value, |whole| (whole as i64).into());
        *value.decor_mut() = old.decor().clone();
    }
    *item = match value {
        toml_edit::Value::InlineTable(table) if item.is_table() => {
            let (mut table, old) = (table.into_table(), item.as_table());
            *table.decor_mut() = old.map(|it| it.decor().clone()).unwrap_or_default();
            table.set_position(old.and_then(toml_edit::Table::position));
            table.set_dotted(old.is_some_and(toml_edit::Table::is_dotted));
            Item::Table(table)
        }
        value => Item::Value(value),
    };
    Ok(())
}

fn spell(value: &Value) -> Result<toml_edit::Value> {
    let mut value = value.clone();
    list_vectors(&mut value);
    from_json(&json::from_value(&value))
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
