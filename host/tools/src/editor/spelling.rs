//! Changes the TOML for a value from one that means `old` to one that means `new`, touching as little as it can.
//!
//! Say a file has `Transform = { translation = [4, 0, 0] } # the gate`, and x is to be 6.5. Only the `4` is replaced.
//! Were the scale to change too, `scale` would be added to the table, and `rotation` still left out.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rekindle::Value;
use rekindle::prelude::{Color, Reflect};
use rekindle::schema::{Field, Kind, Node, Schema};
use toml_edit::{Array, InlineTable, Item, Table, TableLike};

use super::arrays;
use super::changes::joined;
use super::toml_value::{as_table, hexadecimal, spell};
use super::values::is_same;

/// The entries that have been added to one component's TOML, by their paths, each with the value that held without it.
pub type Additions = BTreeMap<String, Value>;

/// A place within a value, and within its TOML.
#[derive(Clone)]
pub struct Place<'a> {
    schema: &'a Schema,
    node: u32,
    path: String,
    additions: &'a RefCell<Additions>,
}

impl<'a> Place<'a> {
    pub fn root(schema: &'a Schema, additions: &'a RefCell<Additions>) -> Self {
        Self { schema, node: 0, path: String::new(), additions }
    }

    fn within(&self, node: u32, key: &str) -> Self {
        Self { node, path: joined(&self.path, key), ..*self }
    }
}

/// Writes a value under `key`. `old` is what the table's entry means, or what holds without one. An entry that was
/// added goes again when it is to say what held without it, so that the value follows its prefab as before.
pub fn write(
    table: &mut dyn TableLike,
    key: &str,
    place: &Place<'_>,
    old: Option<&Value>,
    new: &Value,
) -> Result<()> {
    if !table.contains_key(key) {
        place.additions.borrow_mut().extend(old.map(|old| (place.path.clone(), old.clone())));
        let is_partial = old.is_some() && has_named_fields(place.schema.node(place.node));
        let first = if is_partial { InlineTable::new().into() } else { spell(new)? };
        insert(table, key, first);
        if !is_partial {
            return Ok(());
        }
    } else if is_same(place.additions.borrow().get(&place.path), Some(new)) {
        remove(table, key);
        return Ok(());
    }
    let Some((mut key, item)) = table.get_key_value_mut(key) else { return Ok(()) };
    let had_heading = !item.is_value();
    change(item, place, old, new)?;
    if had_heading && item.is_value() {
        key.fmt();
    }
    Ok(())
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

/// Removes an entry, and leaves the space before an inline table's brace.
fn remove(table: &mut dyn TableLike, key: &str) {
    let removed = table.remove(key);
    let suffix = removed.as_ref().and_then(|it| it.as_value()?.decor().suffix()?.as_str());
    if suffix == Some(" ")
        && let Some(last) = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut())
    {
        last.decor_mut().set_suffix(" ");
    }
}

fn change(item: &mut Item, place: &Place<'_>, old: Option<&Value>, new: &Value) -> Result<()> {
    if is_same(old, Some(new)) {
        return Ok(());
    }
    let node = place.schema.node(place.node);
    match (&node.kind, old, new) {
        (&Kind::Box(inner), ..) => change(item, &place.within(inner, ""), old, new),
        (&Kind::Option(inner), Some(Value::Option(Some(old))), Value::Option(Some(new))) => {
            change(item, &place.within(inner, ""), Some(old), new)
        }
        _ if item.is_str() && node.name == Color::type_name() => {
            replace(item, &hexadecimal(new).map_or_else(|| new.clone(), Value::String))
        }
        (Kind::Struct(fields), Some(Value::Struct(old)), Value::Struct(new)) => {
            change_fields(item, (place, fields), old, new)
        }
        (
            &(Kind::List(inner) | Kind::Array(inner, _)),
            Some(Value::List(old)),
            Value::List(new),
        ) if length(item) == Some(old.len())
            && (item.is_array()
                || (!new.is_empty() && new.iter().all(|it| as_table(it).is_some()))) =>
        {
            change_items(item, (place, inner), old, new)
        }
        (Kind::Enum(variants), Some(Value::Variant(before, old)), Value::Variant(name, new))
            if before == name
                && item.get(name).is_some()
                && let Some(variant) = variants.iter().find(|it| it.name == *name) =>
        {
            // A variant's field that is left out has no value from below, so none is ever left out again.
            let additions = RefCell::default();
            change_fields(
                &mut item[name],
                (&Place::root(place.schema, &additions), &variant.fields),
                old,
                new,
            )
        }
        (&Kind::Map(_, inner), Some(Value::Map(old)), Value::Map(new))
            if let Some(table) = item.as_table_like_mut()
                && old.iter().all(|(key, _)| table.contains_key(&key.as_key())) =>
        {
            change_entries(table, (place, inner), old, new)
        }
        _ => replace(item, new),
    }
}

fn change_fields(
    item: &mut Item,
    (place, fields): (&Place<'_>, &[Field]),
    old: &[(String, Value)],
    new: &[(String, Value)],
) -> Result<()> {
    let is_listed = length(item) == Some(fields.len());
    let is_bare = matches!(fields, [only] if only.name == "0")
        && item.as_table_like().is_none_or(|table| !table.contains_key("0"));
    if !(is_bare || is_listed || item.is_table_like()) {
        return replace(item, &Value::Struct(new.into()));
    }
    for (at, (field, ((_, old), (_, new)))) in fields.iter().zip(old.iter().zip(new)).enumerate() {
        let place = place.within(field.node, &field.name);
        match item.as_table_like_mut() {
            _ if is_same(Some(old), Some(new)) => {}
            _ if is_bare => change(item, &place, Some(old), new)?,
            Some(table) => {
                let key = key_of(table, field);
                write(table, &key, &place, Some(old), new)?;
            }
            None => change(&mut item[at], &place, Some(old), new)?,
        }
    }
    Ok(())
}

/// The items that both lists end with stay as they are. Of the others, the last are added or removed.
fn change_items(
    list: &mut Item,
    (place, node): (&Place<'_>, u32),
    old: &[Value],
    new: &[Value],
) -> Result<()> {
    let from_the_end = old.iter().rev().zip(new.iter().rev());
    let shared = from_the_end.take_while(|(old, new)| is_same(Some(old), Some(new))).count();
    let (old, new) = (&old[..old.len() - shared], &new[..new.len() - shared]);
    for (at, (old, new)) in old.iter().zip(new).enumerate() {
        change(&mut list[at], &place.within(node, &at.to_string()), Some(old), new)?;
    }
    for at in (new.len()..old.len()).rev() {
        match list {
            Item::ArrayOfTables(tables) => drop(tables.remove(at)),
            _ => list.as_array_mut().into_iter().for_each(|array| arrays::remove(array, at)),
        }
    }
    for (at, new) in new.iter().enumerate().skip(old.len()) {
        match (&mut *list, as_table(new)) {
            (Item::ArrayOfTables(tables), Some(mut table)) => {
                let mut all = Vec::from_iter(std::mem::take(tables));
                table.set_position(all.get(at).and_then(Table::position));
                all.insert(at, table);
                tables.extend(all);
            }
            _ => arrays::insert(list.as_array_mut().context("it is no list")?, at, spell(new)?),
        }
    }
    Ok(())
}

fn change_entries(
    table: &mut dyn TableLike,
    (place, node): (&Place<'_>, u32),
    old: &[(Value, Value)],
    new: &[(Value, Value)],
) -> Result<()> {
    let mut old = BTreeMap::from_iter(old.iter().map(|(key, value)| (key.as_key(), value)));
    for (key, new) in new.iter().map(|(key, value)| (key.as_key(), value)) {
        write(table, &key, &place.within(node, &key), old.remove(&key), new)?;
    }
    old.keys().for_each(|key| remove(table, key));
    Ok(())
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
            table.set_position(old.and_then(Table::position));
            table.set_dotted(old.is_some_and(Table::is_dotted));
            Item::Table(table)
        }
        value => Item::Value(value),
    };
    Ok(())
}
