//! The part of a value at a path such as `items.0.name`, reached without unpacking the rest.

use std::ops::Range;

use rekindle_api::__host::{Reader, Writer, path_after};
use rekindle_api::schema::{Field, Kind, Schema};
use rekindle_api::{Error, ErrorKind, Reflect, Value};

use super::Spelling;
use crate::nearest;

/// The smallest part of a packed value that is sure to hold what a path leads to.
struct Narrowed<'a> {
    node: u32,
    bytes: Range<usize>,
    /// The path up to that part, and the path within it.
    above: &'a str,
    below: &'a str,
}

impl<'a> Narrowed<'a> {
    fn to(schema: &Schema, packed: &[u8], path: &'a str) -> Result<Self, Error> {
        let (mut node, mut input, mut below) = (0, Reader::new(packed), path);
        while !below.is_empty() {
            let mut inside = input;
            let Some((part, rest)) = enter(schema, node, &mut inside, below)? else { break };
            (node, input, below) = (part, inside, rest);
        }
        let start = packed.len() - input.rest().len();
        let bytes = start..start + schema.skip(node, &mut input)?.len();
        let above = path[..path.len() - below.len()].trim_end_matches('.');
        Ok(Self { node, bytes, above, below })
    }

    fn read(&self, schema: &Schema, packed: &[u8]) -> Result<Value, Error> {
        schema.read(self.node, &mut Reader::new(&packed[self.bytes.clone()]))
    }

    /// The error for a path that leads nowhere within the part's `value`.
    fn no_part(&self, schema: &Schema, mut value: &Value) -> Error {
        let mut reached = schema.root().short_name();
        if !self.above.is_empty() {
            reached = format!("{reached}.{}", self.above);
        }
        for key in self.below.split('.') {
            let Some(part) = value.get(key).filter(|_| !key.is_empty()) else {
                let others = nearest(key, value.keys());
                return Error::of(
                    ErrorKind::NotFound,
                    format!("`{reached}` has no part `{key}`{others}"),
                );
            };
            (value, reached) = (part, format!("{reached}.{key}"));
        }
        Error::of(ErrorKind::NotFound, format!("there is nothing at `{reached}`"))
    }
}

/// Moves `input` to the part of a node's value that a path begins with, and gives that part's node and
/// the rest of the path.
fn enter<'a>(
    schema: &Schema,
    node: u32,
    input: &mut Reader<'_>,
    path: &'a str,
) -> Result<Option<(u32, &'a str)>, Error> {
    let (item, len) = match schema.node(node).kind {
        Kind::Struct(ref fields) if !schema.node(node).whole => {
            return enter_field(schema, fields, input, path);
        }
        Kind::Enum(ref variants) => {
            let fields = variants.get(input.number()?).map_or(&[][..], |it| &it.fields);
            return enter_field(schema, fields, input, path);
        }
        Kind::Option(inner) => return Ok(bool::decode(input)?.then_some((inner, path))),
        Kind::Box(inner) => return Ok(Some((inner, path))),
        Kind::Map(key, value) => return enter_entry(schema, [key, value], input, path),
        Kind::Array(item, len) => (item, len),
        Kind::List(item) => (item, input.count()? as u64),
        _ => return Ok(None),
    };
    let key = path.split('.').next().unwrap_or(path);
    let index = key.parse::<u64>().ok().filter(|&index| index < len);
    let Some((index, rest)) = index.zip(path_after(key, path)) else { return Ok(None) };
    (0..index).try_for_each(|_| schema.skip(item, input).map(drop))?;
    Ok(Some((item, rest)))
}

fn enter_field<'a>(
    schema: &Schema,
    fields: &[Field],
    input: &mut Reader<'_>,
    path: &'a str,
) -> Result<Option<(u32, &'a str)>, Error> {
    let numbered = || fields.iter().enumerate();
    let by_name = numbered().find_map(|(at, field)| Some((at, path_after(&field.name, path)?)));
    let by_former_name = || {
        numbered().find_map(|(at, field)| {
            Some((at, field.former_names().iter().find_map(|name| path_after(name, path))?))
        })
    };
    let Some((at, rest)) = by_name.or_else(by_former_name) else { return Ok(None) };
    fields[..at].iter().try_for_each(|field| schema.skip(field.node, input).map(drop))?;
    Ok(Some((fields[at].node, rest)))
}

/// A key may have dots in it. Of those that the path begins with, the longest counts.
fn enter_entry<'a>(
    schema: &Schema,
    [key, value]: [u32; 2],
    input: &mut Reader<'_>,
    path: &'a str,
) -> Result<Option<(u32, &'a str)>, Error> {
    let (mut entries, mut found) = (*input, None::<&str>);
    for _ in 0..entries.count()? {
        let rest = path_after(&schema.read(key, &mut entries)?.as_key(), path);
        if rest.is_some_and(|rest| found.is_none_or(|found| rest.len() < found.len())) {
            (*input, found) = (entries, rest);
        }
        schema.skip(value, &mut entries)?;
    }
    Ok(found.map(|rest| (value, rest)))
}

/// The part of a packed value at a path, or else a function that says why there is none.
pub fn part_at<'a>(
    schema: &'a Schema,
    packed: &[u8],
    path: &'a str,
) -> Result<Result<Value, impl FnOnce() -> Error + use<'a>>, Error> {
    let part = Narrowed::to(schema, packed, path)?;
    let value = part.read(schema, packed)?;
    if part.below.is_empty() {
        return Ok(Ok(value));
    }
    Ok(value.get(part.below).cloned().ok_or(move || part.no_part(schema, &value)))
}

/// The node of the part at a path, unless that lies within a value that is one thing.
pub fn node_at(schema: &Schema, packed: &[u8], path: &str) -> Option<u32> {
    Narrowed::to(schema, packed, path)
        .ok()
        .filter(|part| part.below.is_empty())
        .map(|part| part.node)
}

/// A packed value with `given` at a path. Fields that `given` leaves out stay as they are.
pub fn patched(
    schema: &Schema,
    packed: &[u8],
    path: &str,
    given: &Value,
) -> Result<Vec<u8>, Error> {
    patched_as(&mut Spelling::default(), schema, packed, path, given)
}

/// The same, for a caller that has rules of its own, or that loads the assets which `given` names.
pub fn patched_as(
    spelling: &mut Spelling<'_>,
    schema: &Schema,
    packed: &[u8],
    path: &str,
    given: &Value,
) -> Result<Vec<u8>, Error> {
    let (part, mut out) = (Narrowed::to(schema, packed, path)?, Writer::default());
    out.raw(&packed[..part.bytes.start]);
    if part.below.is_empty() {
        spelling.write((schema, part.node), given, Some(&packed[part.bytes.clone()]), &mut out)?;
    } else {
        let mut value = part.read(schema, packed)?;
        let mut otherwise = None;
        if let Some(place) = value.get_mut(part.below) {
            overlay(place, given);
        } else {
            let no_part = part.no_part(schema, &value);
            let Value::Map(entries) = &mut value else { return Err(no_part) };
            entries.push((Value::String(part.below.into()), given.clone()));
            // A new key with a dot in it may be a misspelt key with a field after it.
            otherwise = part.below.contains('.').then_some(no_part);
        }
        let written = spelling.write((schema, part.node), &value, None, &mut out);
        written.map_err(|error| otherwise.unwrap_or(error))?;
    }
    out.raw(&packed[part.bytes.end..]);
    Ok(out.bytes)
}

fn overlay(value: &mut Value, given: &Value) {
    match (value, given) {
        (Value::Struct(fields), Value::Struct(some))
            if some.iter().all(|(name, _)| fields.iter().any(|field| field.0 == *name)) =>
        {
            for (name, field) in fields {
                some.iter().filter(|part| part.0 == *name).for_each(|part| overlay(field, &part.1));
            }
        }
        (value, given) => value.clone_from(given),
    }
}

/// The node and the offset in memory of the field at a path, if that goes only through structs whose
/// layout is known.
pub fn field_in_memory(schema: &Schema, mut path: &str) -> Option<(u32, usize)> {
    let (mut node, mut offset) = (0, 0usize);
    while !path.is_empty() {
        let above = schema.node(node);
        let Kind::Struct(fields) = &above.kind else { return None };
        if above.whole || above.hides_fields || !above.repr.is_empty() {
            return None;
        }
        let (field, rest) = fields.iter().find_map(|it| Some((it, path_after(&it.name, path)?)))?;
        (node, offset, path) =
            (field.node, offset.checked_add(field.offset.try_into().ok()?)?, rest);
    }
    Some((node, offset))
}
