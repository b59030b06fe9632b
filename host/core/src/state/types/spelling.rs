//! Packs values as people write them, over the values that they change.
//!
//! `Schema::write` takes a whole value. This adds what needs the host: a field that is left out keeps the value
//! below it, a handle is a path, and a colour may be hexadecimal. A scene file also has defaults, former names and the names of entities.

use rekindle_api::__host::{Reader, Writer};
use rekindle_api::schema::{Field, Kind, Schema, Variant};
use rekindle_api::{Color, Entity, Error, ErrorKind, Reflect, Value};

use super::handles::{AssetRequest, asset_type, number_of};
use crate::migrate::Migration;
use crate::nearest;

/// Deeper parts are left to `Schema::write`, which has limits of its own.
const MAX_DEPTH: usize = 96;

/// What only the declarations of prefabs and scenes may do.
#[derive(Clone, Copy)]
pub struct FileRules<'a> {
    /// Has the defaults of the type and its parts.
    pub defaults: &'a Migration,
    pub entity_called: &'a dyn Fn(&str) -> Result<Entity, Error>,
}

#[derive(Default)]
pub struct Spelling<'a> {
    pub rules: Option<FileRules<'a>>,
    /// The files that handles have named.
    pub assets: Vec<AssetRequest>,
    /// After a failure, the names on the way to its place, the innermost first.
    pub failed_at: Vec<String>,
    depth: usize,
}

impl<'a> Spelling<'a> {
    pub fn with(rules: FileRules<'a>) -> Self {
        Self { rules: Some(rules), ..Self::default() }
    }

    /// Packs `given` as a node. `below` is the packed value that it changes.
    pub fn write(
        &mut self,
        (schema, node): (&Schema, u32),
        given: &Value,
        below: Option<&[u8]>,
        out: &mut Writer,
    ) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return schema.write(node, given, out);
        }
        self.depth += 1;
        let outcome = self.write_part(schema, node, given, below, out);
        self.depth -= 1;
        outcome
    }

    fn write_part(
        &mut self,
        schema: &Schema,
        at: u32,
        given: &Value,
        below: Option<&[u8]>,
        out: &mut Writer,
    ) -> Result<(), Error> {
        let node = schema.node(at);
        match (&node.kind, given) {
            (Kind::Struct(_), Value::String(_) | Value::Int(_)) if asset_type(node).is_some() => {
                match (given, asset_type(node)) {
                    (Value::String(text), Some(ty)) => {
                        number_of(ty, text, &mut self.assets)?.encode(out)
                    }
                    _ => given.to::<u64>()?.encode(out),
                }
                Ok(())
            }
            (Kind::Struct(_), Value::String(text)) if node.name == "rekindle::Color" => {
                schema.write(at, &Value::of(&colour(text)?), out)
            }
            (Kind::Entity, Value::String(name)) if let Some(rules) = self.rules => {
                (rules.entity_called)(name).map(|entity| entity.encode(out))
            }
            (Kind::Struct(fields), _) if !fields.is_empty() => match self.parts_of(fields, given) {
                Some(parts) => {
                    self.write_fields(schema, Owner::Struct(at, fields), &parts, below, out)
                }
                None => schema
                    .write(at, given, out)
                    .map_err(|error| self.with_hint(error, fields, given)),
            },
            (Kind::Enum(variants), _)
                if let Some((tag, parts)) = self.variant_of(variants, given) =>
            {
                out.number(tag);
                self.write_fields(schema, Owner::Variant(&variants[tag]), &parts, None, out)
            }
            (&Kind::Box(inner), _) => self.write((schema, inner), given, below, out),
            (Kind::Option(_), Value::Struct(parts))
                if parts[..] == [("none".into(), Value::Bool(true))] =>
            {
                schema.write(at, &Value::Option(None), out)
            }
            (&Kind::Option(inner), _) if *given != Value::Option(None) => {
                true.encode(out);
                let given = if let Value::Option(Some(given)) = given { given } else { given };
                self.write((schema, inner), given, None, out)
            }
            (&Kind::List(item), Value::List(items)) => {
                out.number(items.len());
                items.iter().try_for_each(|given| self.write((schema, item), given, None, out))
            }
            (&Kind::Array(item, len @ 1..), Value::List(items)) if items.len() as u64 == len => {
                items.iter().try_for_each(|given| self.write((schema, item), given, None, out))
            }
            (Kind::Set(_) | Kind::Map(..), _)
                if let Some(entries) = entries_of(&node.kind, given) =>
            {
                self.write_entries(schema, &node.kind.parts(), entries, out)
            }
            _ => schema.write(at, given, out),
        }
    }

    fn is_called(&self, name: &str, own: &str, former: &[String]) -> bool {
        name == own || (self.rules.is_some() && former.iter().any(|it| it == name))
    }

    /// The value that is given for each field, if all that is given has a field.
    fn parts_of<'v>(&self, fields: &[Field], given: &'v Value) -> Option<Vec<Option<&'v Value>>> {
        let is_newtype = matches!(fields, [only] if only.name == "0");
        match given {
            Value::Struct(named) => {
                self.named_parts(fields, named).or_else(|| is_newtype.then(|| vec![Some(given)]))
            }
            _ if is_newtype => Some(vec![Some(given)]),
            Value::List(items) if items.len() == fields.len() => {
                Some(items.iter().map(Some).collect())
            }
            _ => None,
        }
    }

    fn named_parts<'v>(
        &self,
        fields: &[Field],
        named: &'v [(String, Value)],
    ) -> Option<Vec<Option<&'v Value>>> {
        let mut parts = vec![None; fields.len()];
        for (name, value) in named {
            let formerly =
                || fields.iter().position(|it| self.is_called(name, &it.name, it.former_names()));
            parts[fields.iter().position(|it| it.name == *name).or_else(formerly)?] = Some(value);
        }
        Some(parts)
    }

    fn variant_of<'v>(
        &self,
        variants: &[Variant],
        given: &'v Value,
    ) -> Option<(usize, Vec<Option<&'v Value>>)> {
        let name = match given {
            Value::Variant(name, _) | Value::String(name) => name,
            Value::Struct(only) if only.len() == 1 => &only[0].0,
            _ => return None,
        };
        let formerly = || variants.iter().position(|it| self.is_called(name, &it.name, &it.was));
        let tag = variants.iter().position(|it| it.name == *name).or_else(formerly)?;
        let fields = &variants[tag].fields;
        let parts = match given {
            Value::Variant(_, named) => self.named_parts(fields, named)?,
            Value::Struct(only) => self.parts_of(fields, &only[0].1)?,
            _ => vec![None; fields.len()],
        };
        Some((tag, parts))
    }

    fn write_fields(
        &mut self,
        schema: &Schema,
        owner: Owner<'_>,
        parts: &[Option<&Value>],
        below: Option<&[u8]>,
        out: &mut Writer,
    ) -> Result<(), Error> {
        let (name, fields, own_node) = match owner {
            Owner::Struct(node, fields) => (&schema.node(node).name, fields, Some(node)),
            Owner::Variant(variant) => (&variant.name, &variant.fields[..], None),
        };
        let rules = self.rules;
        let default_of = |node| {
            let default = rules.map(|rules| rules.defaults.default_at(node, None));
            default.and_then(Result::ok).filter(|(_, is_proper)| *is_proper).map(|(bytes, _)| bytes)
        };
        let mut below = below.or_else(|| default_of(own_node?)).map(Reader::new);
        for (field, given) in fields.iter().zip(parts) {
            let under = below.as_mut().map(|input| schema.skip(field.node, input)).transpose()?;
            match (given, under.or_else(|| default_of(field.node))) {
                (Some(given), under) => {
                    self.write((schema, field.node), given, under, out).map_err(|error| {
                        self.failed_at.push(field.name.clone());
                        Error::of(error.kind(), format!("{}: {error}", field.name))
                    })?
                }
                (None, Some(under)) => out.raw(under),
                (None, None) => {
                    return Err(Error::of(
                        ErrorKind::Invalid,
                        format!("`{name}` needs its field `{}`", field.name),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Packs a set or a map. `nodes` are those of an entry's parts.
    fn write_entries(
        &mut self,
        schema: &Schema,
        nodes: &[u32],
        entries: Vec<(Value, Option<&Value>)>,
        out: &mut Writer,
    ) -> Result<(), Error> {
        let mut packed = Vec::new();
        for (key, item) in entries {
            let mut entry = Writer::default();
            for (&node, part) in nodes.iter().zip([Some(&key), item].into_iter().flatten()) {
                self.write((schema, node), part, None, &mut entry)?;
            }
            packed.push(entry.bytes);
        }
        out.sorted(packed);
        Ok(())
    }

    /// Adds the nearest name to the error about a field that a struct lacks.
    fn with_hint(&mut self, error: Error, fields: &[Field], given: &Value) -> Error {
        let Value::Struct(named) = given else { return error };
        let is_unknown = |name: &&String| {
            !fields.iter().any(|it| self.is_called(name, &it.name, it.former_names()))
        };
        let Some(name) = named.iter().map(|(name, _)| name).find(is_unknown) else { return error };
        self.failed_at.push(name.clone());
        let hint = nearest(name, fields.iter().map(|field| &field.name));
        if hint.ends_with('?') { Error::of(error.kind(), format!("{error}{hint}")) } else { error }
    }
}

#[derive(Clone, Copy)]
enum Owner<'a> {
    Struct(u32, &'a [Field]),
    Variant(&'a Variant),
}

/// From `#ff8000`, or with an opacity `#ff800080`.
fn colour(text: &str) -> Result<Color, Error> {
    let digits =
        text.strip_prefix('#').filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
    match digits.map(|digits| (digits.len(), u32::from_str_radix(digits, 16))) {
        Some((6, Ok(rgb))) => Ok(Color::hex(rgb)),
        Some((8, Ok(rgba))) => Ok(Color::hex(rgba >> 8).with_alpha(f32::from(rgba as u8) / 255.0)),
        _ => Err(Error::of(
            ErrorKind::Invalid,
            format!("{text:?} is no colour; write one such as \"#ff8000\""),
        )),
    }
}

/// A set's items, or a map's keys with their values.
fn entries_of<'v>(kind: &Kind, given: &'v Value) -> Option<Vec<(Value, Option<&'v Value>)>> {
    let pair = |entry: &'v Value| match entry {
        Value::List(pair) if pair.len() == 2 => Some((pair[0].clone(), Some(&pair[1]))),
        _ => None,
    };
    match (kind, given) {
        (Kind::Set(_), Value::List(items)) => {
            Some(items.iter().map(|it| (it.clone(), None)).collect())
        }
        (Kind::Set(_), _) => None,
        (_, Value::Map(all)) => Some(all.iter().map(|(key, it)| (key.clone(), Some(it))).collect()),
        (_, Value::Struct(all)) => {
            Some(all.iter().map(|(key, it)| (Value::String(key.clone()), Some(it))).collect())
        }
        (_, Value::List(all)) => all.iter().map(pair).collect(),
        _ => None,
    }
}
