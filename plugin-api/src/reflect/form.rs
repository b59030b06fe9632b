//! Between the packed form and [`Value`].
//!
//! Writing is lenient, so that values typed by people fit: text stands for a variant, an entity or
//! a number, a list for a struct, and a bare value for `Some` of it.

use std::borrow::Cow;

use super::packed::{Depth, Reader, Writer};
use super::schema::read_tag;
use super::{Field, Kind, Node, Reflect, Schema, Value, Variant};
use crate::{Entity, Error, ErrorKind, InlineString};

type Fields = Vec<(String, Value)>;

/// The functions that recurse are kept small, and clear of iterators' adapters, for the stack of
/// an unoptimised build.
impl Schema {
    /// Unpacks one value of a node.
    #[doc(hidden)]
    pub fn read(&self, node: u32, input: &mut Reader<'_>) -> Result<Value, Error> {
        self.read_at(node, input, Depth::default())
    }

    fn read_at(&self, node: u32, input: &mut Reader<'_>, depth: Depth) -> Result<Value, Error> {
        let kind = &self.node(node).kind;
        let depth = depth.inside(kind)?;
        match *kind {
            Kind::Struct(ref fields) if !fields.is_empty() => {
                self.read_fields(fields, input, depth).map(|all| struct_of(self.node(node), all))
            }
            Kind::Enum(ref variants) => {
                let Variant { name, fields, .. } = &variants[read_tag(variants, input)?];
                self.read_fields(fields, input, depth).map(|all| Value::Variant(name.clone(), all))
            }
            Kind::Option(inner) if bool::decode(input)? => {
                self.read_at(inner, input, depth).map(|value| Value::Option(Some(value.into())))
            }
            Kind::Box(inner) => self.read_at(inner, input, depth),
            Kind::Array(item, len @ 1..) => self.read_items(item, len, input, depth),
            Kind::List(item) | Kind::Set(item) => {
                self.read_items(item, input.count()? as u64, input, depth)
            }
            Kind::Map(key, value) => self.read_entries([key, value], input, depth),
            _ => read_leaf(kind, input),
        }
    }

    fn read_items(
        &self,
        item: u32,
        len: u64,
        input: &mut Reader<'_>,
        depth: Depth,
    ) -> Result<Value, Error> {
        let mut items = Vec::new();
        for _ in 0..len {
            items.push(self.read_at(item, input, depth)?);
        }
        Ok(Value::List(items))
    }

    fn read_entries(
        &self,
        [key, value]: [u32; 2],
        input: &mut Reader<'_>,
        depth: Depth,
    ) -> Result<Value, Error> {
        let mut entries = Vec::new();
        for _ in 0..input.count()? {
            entries.push((self.read_at(key, input, depth)?, self.read_at(value, input, depth)?));
        }
        Ok(Value::Map(entries))
    }

    fn read_fields(
        &self,
        fields: &[Field],
        input: &mut Reader<'_>,
        depth: Depth,
    ) -> Result<Fields, Error> {
        let mut values = Vec::with_capacity(fields.len());
        for field in fields {
            values.push((field.name.clone(), self.read_at(field.node, input, depth)?));
        }
        Ok(values)
    }

    /// Packs `value` as a node, or says why it does not fit.
    #[doc(hidden)]
    pub fn write(&self, node: u32, value: &Value, out: &mut Writer) -> Result<(), Error> {
        self.write_at(node, value, out, Depth::default())
    }

    fn write_at(
        &self,
        at: u32,
        value: &Value,
        out: &mut Writer,
        depth: Depth,
    ) -> Result<(), Error> {
        let node = self.node(at);
        let depth = depth.inside(&node.kind)?;
        match (&node.kind, value) {
            (Kind::Option(_), Value::Option(None)) => false.encode(out),
            (&Kind::Option(inner), value) => {
                true.encode(out);
                let value = if let Value::Option(Some(value)) = value { value } else { value };
                return self.write_at(inner, value, out, depth);
            }
            (&Kind::Box(inner), value) => return self.write_at(inner, value, out, depth),
            (Kind::Struct(fields), Value::String(text)) if node.name == InlineString::IDENTITY => {
                return self.write_inline(fields, text, out, depth);
            }
            (Kind::Struct(fields), value) => {
                self.write_fields(&node.name, fields, Given::Whole(value), out, depth)?;
                if fields.is_empty() {
                    out.nothing();
                }
            }
            (Kind::Enum(variants), value) => {
                let (tag, payload) = variant_of(&node.name, variants, value)?;
                let Variant { name, fields, .. } = &variants[tag];
                out.number(tag);
                return self.write_fields(name, fields, payload, out, depth);
            }
            (Kind::Array(_, 0), Value::List(items)) if items.is_empty() => out.nothing(),
            (&Kind::Array(item, len), Value::List(items)) if items.len() as u64 == len => {
                return self.write_items(item, items, out, depth);
            }
            (&Kind::List(item), Value::List(items)) => {
                out.number(items.len());
                return self.write_items(item, items, out, depth);
            }
            (Kind::Set(_), Value::List(_)) | (Kind::Map(..), _) => {
                return self.write_sorted(node, value, out, depth);
            }
            (leaf, value) => {
                return write_leaf(leaf, value, out).ok_or_else(|| misfit(&node.name, value));
            }
        }
        Ok(())
    }

    fn write_items(
        &self,
        item: u32,
        items: &[Value],
        out: &mut Writer,
        depth: Depth,
    ) -> Result<(), Error> {
        for value in items {
            self.write_at(item, value, out, depth)?;
        }
        Ok(())
    }

    fn write_inline(
        &self,
        fields: &[Field],
        text: &str,
        out: &mut Writer,
        depth: Depth,
    ) -> Result<(), Error> {
        let given = InlineString::to_fields(text)?;
        self.write_fields(InlineString::IDENTITY, fields, Given::Fields(&given), out, depth)
    }

    /// Packs a set or a map.
    fn write_sorted(
        &self,
        node: &Node,
        value: &Value,
        out: &mut Writer,
        depth: Depth,
    ) -> Result<(), Error> {
        let parts = entry_parts(&node.kind, value).ok_or_else(|| misfit(&node.name, value))?;
        let (nodes, mut entries) = (node.kind.parts(), Vec::new());
        for entry in parts.chunks(nodes.len()) {
            let mut aside = Writer::default();
            for (&node, part) in nodes.iter().zip(entry) {
                self.write_at(node, part, &mut aside, depth)?;
            }
            entries.push(aside.bytes);
        }
        out.sorted(entries);
        Ok(())
    }

    fn write_fields(
        &self,
        owner: &str,
        fields: &[Field],
        given: Given<'_>,
        out: &mut Writer,
        depth: Depth,
    ) -> Result<(), Error> {
        for (field, value) in fields.iter().zip(&field_values(owner, fields, given)?) {
            self.write_at(field.node, value, out, depth)
                .map_err(|error| Error::of(error.kind(), format!("{}: {error}", field.name)))?;
        }
        Ok(())
    }
}

fn struct_of(node: &Node, fields: Fields) -> Value {
    let text = (node.name == InlineString::IDENTITY).then(|| InlineString::from_fields(&fields));
    text.flatten().unwrap_or(Value::Struct(fields))
}

/// What stands for the fields of a struct or a variant.
#[derive(Clone, Copy)]
enum Given<'a> {
    Whole(&'a Value),
    Fields(&'a [(String, Value)]),
}

/// The value of each field.
fn field_values<'a>(
    owner: &str,
    fields: &[Field],
    given: Given<'a>,
) -> Result<Vec<Cow<'a, Value>>, Error> {
    let names = || fields.iter().map(|f| f.name.as_str()).collect::<Vec<_>>().join(", ");
    let newtype = matches!(fields, [only] if only.name == "0");
    let named = match given {
        Given::Fields(named) => named,
        Given::Whole(Value::Struct(named)) => named,
        Given::Whole(value) if newtype => return Ok(vec![Cow::Borrowed(value)]),
        Given::Whole(Value::List(items)) if items.len() == fields.len() => {
            return Ok(items.iter().map(Cow::Borrowed).collect());
        }
        Given::Whole(Value::Option(None)) if fields.is_empty() => &[],
        Given::Whole(value) => {
            let has = if fields.is_empty() { "no fields; write `{}`".into() } else { names() };
            return Err(Error::of(
                ErrorKind::Invalid,
                format!("{}, which has {has}", misfit(owner, value)),
            ));
        }
    };
    if newtype && !matches!(named, [(name, _)] if name == "0") {
        return Ok(vec![Cow::Owned(Value::Struct(named.into()))]);
    }
    if let Some((name, _)) = named.iter().find(|g| fields.iter().all(|f| f.name != g.0)) {
        return Err(Error::of(
            ErrorKind::Invalid,
            format!("`{owner}` has no field `{name}`; it has {}", names()),
        ));
    }
    let value = |field: &Field| match named.iter().find(|g| g.0 == field.name) {
        Some((_, value)) => Ok(Cow::Borrowed(value)),
        None => Err(Error::of(
            ErrorKind::Invalid,
            format!("`{owner}` needs its field `{}`", field.name),
        )),
    };
    fields.iter().map(value).collect()
}

fn misfit(name: &str, value: &Value) -> Error {
    let text = value.to_string();
    let short: String = text.chars().take(60).collect();
    let cut = if short.len() < text.len() { "…" } else { "" };
    Error::of(ErrorKind::Invalid, format!("{short}{cut} does not fit `{name}`"))
}

/// The tag and the payload that `value` stands for.
fn variant_of<'a>(
    owner: &str,
    variants: &[Variant],
    value: &'a Value,
) -> Result<(usize, Given<'a>), Error> {
    let (name, payload) = match value {
        Value::Variant(name, fields) => (name, Given::Fields(fields)),
        Value::String(name) => (name, Given::Fields(&[])),
        Value::Struct(fields) if fields.len() == 1 => (&fields[0].0, Given::Whole(&fields[0].1)),
        other => return Err(misfit(owner, other)),
    };
    let tag = variants.iter().position(|variant| variant.name == *name).ok_or_else(|| {
        let names: Vec<_> = variants.iter().map(|variant| variant.name.as_str()).collect();
        Error::of(
            ErrorKind::Invalid,
            format!("`{owner}` has no variant `{name}`; it has {}", names.join(", ")),
        )
    })?;
    Ok((tag, payload))
}

/// A set's items, or a map's keys and values in turn.
fn entry_parts<'a>(kind: &Kind, value: &'a Value) -> Option<Vec<Cow<'a, Value>>> {
    let pair = |entry: &'a Value| match entry {
        Value::List(pair) if pair.len() == 2 => Some([&pair[0], &pair[1]].map(Cow::Borrowed)),
        _ => None,
    };
    let field = |(key, value): &'a (String, Value)| {
        [Cow::Owned(Value::String(key.clone())), Cow::Borrowed(value)]
    };
    Some(match (kind, value) {
        (Kind::Set(_), Value::List(items)) => items.iter().map(Cow::Borrowed).collect(),
        (_, Value::Map(all)) => all.iter().flat_map(|(k, v)| [k, v]).map(Cow::Borrowed).collect(),
        (_, Value::Struct(fields)) => fields.iter().flat_map(field).collect(),
        (_, Value::List(all)) => all.iter().map(pair).collect::<Option<Vec<_>>>()?.into_flattened(),
        _ => return None,
    })
}

/// Reads a value that has no parts.
fn read_leaf(kind: &Kind, input: &mut Reader<'_>) -> Result<Value, Error> {
    Ok(match kind {
        Kind::Option(_) => Value::Option(None),
        Kind::Struct(_) => input.nothing().map(|()| Value::Struct(Vec::new()))?,
        Kind::Array(..) => input.nothing().map(|()| Value::List(Vec::new()))?,
        Kind::Bool => Value::Bool(bool::decode(input)?),
        Kind::Char => Value::Char(char::decode(input)?),
        Kind::Int(width) | Kind::Uint(width) => {
            let bytes = input.raw(usize::from(*width))?;
            let negative = matches!(kind, Kind::Int(_)) && bytes.last() >= Some(&0x80);
            let mut wide = [if negative { 0xff } else { 0 }; 16];
            wide[..bytes.len()].copy_from_slice(bytes);
            match i128::from_le_bytes(wide) {
                number if number < 0 && !negative => Value::BigUint(number as u128),
                number => Value::Int(number),
            }
        }
        Kind::F32 => Value::F32(f32::decode(input)?),
        Kind::F64 => Value::F64(f64::decode(input)?),
        Kind::String => Value::String(String::decode(input)?),
        Kind::Entity => Value::Entity(Entity::decode(input)?),
        _ => Value::Serde(input.counted()?.to_vec()),
    })
}

fn write_leaf(kind: &Kind, value: &Value, out: &mut Writer) -> Option<()> {
    match (kind, value) {
        (Kind::Bool, Value::Bool(value)) => value.encode(out),
        (Kind::Char, Value::Char(value)) => value.encode(out),
        (Kind::String, Value::String(value)) => value.encode(out),
        (Kind::String, Value::Char(value)) => value.to_string().encode(out),
        (Kind::Entity, Value::Entity(value)) => value.encode(out),
        (Kind::Entity, Value::Option(None)) => Entity::NONE.encode(out),
        (Kind::Serde, Value::Serde(bytes)) => out.counted(bytes),
        (Kind::F32, Value::F32(value)) => value.encode(out),
        (Kind::F64, Value::F64(value)) => value.encode(out),
        (Kind::Bool, Value::String(text)) => text.parse::<bool>().ok()?.encode(out),
        (Kind::Char, Value::String(text)) => text.parse::<char>().ok()?.encode(out),
        (Kind::Entity, Value::String(text)) => text.parse::<Entity>().ok()?.encode(out),
        (Kind::Int(_) | Kind::Uint(_) | Kind::F32 | Kind::F64, Value::String(text)) => {
            let integer = text.parse().map(Value::Int).or(text.parse().map(Value::BigUint));
            write_leaf(kind, &integer.or(text.parse().map(Value::F64)).ok()?, out)?;
        }
        (Kind::F32, Value::Int(value)) => (*value as f32).encode(out),
        (Kind::F32, Value::BigUint(value)) => (*value as f32).encode(out),
        (Kind::F32, Value::F64(value)) => {
            let nearest = *value as f32;
            (nearest.is_finite() == value.is_finite()).then(|| nearest.encode(out))?;
        }
        (Kind::F64, Value::Int(value)) => (*value as f64).encode(out),
        (Kind::F64, Value::BigUint(value)) => (*value as f64).encode(out),
        (Kind::F64, Value::F32(value)) => f64::from(*value).encode(out),
        (Kind::Int(_) | Kind::Uint(_), Value::F32(value)) => {
            write_leaf(kind, &Value::F64(f64::from(*value)), out)?;
        }
        (Kind::Int(_) | Kind::Uint(_), Value::F64(value)) if value.fract() == 0.0 => {
            let limit = 2f64.powi(127);
            let whole = if (-limit..limit).contains(value) {
                Value::Int(*value as i128)
            } else {
                (0.0..2.0 * limit).contains(value).then_some(Value::BigUint(*value as u128))?
            };
            write_leaf(kind, &whole, out)?;
        }
        (Kind::Uint(16), Value::BigUint(value)) => value.encode(out),
        (Kind::Int(width) | Kind::Uint(width), Value::Int(value)) => {
            let spare = 128 - 8 * u32::from(*width);
            let fits = match kind {
                Kind::Int(_) => (value << spare) >> spare == *value,
                _ => *value >= 0 && value.leading_zeros() >= spare,
            };
            fits.then(|| out.raw(&value.to_le_bytes()[..usize::from(*width)]))?;
        }
        _ => return None,
    }
    Some(())
}
