//! A value of any reflected type, without that type.

use std::fmt;

use super::Schema;
use super::packed::{MAX_DEPTH, Reader, Writer, pack, too_deep, unpack};
use crate::{Entity, Error, Reflect};

/// A value of any reflected type, with the names of its fields and variants.
///
/// ```
/// use rekindle_api::prelude::*;
///
/// let value = Value::of(&Transform::from_xyz(1.0, 2.0, 3.0));
/// assert_eq!(value.get("translation.y"), Some(&Value::F32(2.0)));
/// assert_eq!(value.get("translation.y").unwrap().to::<u8>(), Ok(2));
/// ```
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// Any integer that fits an `i128`.
    Int(i128),
    /// A larger one.
    BigUint(u128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `char`.
    Char(char),
    /// A `String`.
    String(String),
    /// An entity's id.
    Entity(Entity),
    /// An `Option`.
    Option(Option<Box<Value>>),
    /// An array, a list or a set.
    List(Vec<Value>),
    /// A map's keys and values.
    Map(Vec<(Value, Value)>),
    /// A struct's or a tuple's fields.
    Struct(Vec<(String, Value)>),
    /// An enum's variant and its fields.
    Variant(String, Vec<(String, Value)>),
    /// A `#[reflect(serde)]` field, as MessagePack.
    Serde(Vec<u8>),
}

impl Value {
    /// The neutral form of `value`.
    pub fn of<T: Reflect>(value: &T) -> Self {
        Schema::of::<T>()
            .read(0, &mut Reader::new(&pack(value)))
            .expect("a type packs as its schema says")
    }

    /// Converts to `T`. Fields match by name, and numbers convert where they fit.
    pub fn to<T: Reflect>(&self) -> Result<T, Error> {
        let mut out = Writer::default();
        Schema::of::<T>().write(0, self, &mut out)?;
        unpack(&out.bytes)
    }

    /// The part at a path of field names, indices and map keys, such as `items.0.name`. An
    /// `Option` that holds something is looked through. A key may have dots in it, and the longest
    /// that fits counts.
    pub fn get(&self, mut path: &str) -> Option<&Self> {
        let mut value = self;
        while !path.is_empty() {
            value = value.present()?;
            let (at, rest) = value.position(path)?;
            (value, path) = (value.part(at), rest);
        }
        Some(value)
    }

    /// As [`get`](Self::get), for writing.
    pub fn get_mut(&mut self, mut path: &str) -> Option<&mut Self> {
        let mut value = self;
        while !path.is_empty() {
            while let Self::Option(inner) = value {
                value = inner.as_mut()?;
            }
            let at;
            (at, path) = value.position(path)?;
            value = match value {
                Self::List(items) => &mut items[at],
                Self::Map(entries) => &mut entries[at].1,
                Self::Struct(fields) | Self::Variant(_, fields) => &mut fields[at].1,
                _ => return None,
            };
        }
        Some(value)
    }

    /// The keys that [`get`](Self::get) takes one level down.
    pub fn keys(&self) -> Vec<String> {
        match self.present() {
            Some(Self::List(items)) => (0..items.len()).map(|at| at.to_string()).collect(),
            Some(Self::Map(entries)) => entries.iter().map(|(key, _)| key.as_key()).collect(),
            Some(Self::Struct(fields) | Self::Variant(_, fields)) => {
                fields.iter().map(|(name, _)| name.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn present(&self) -> Option<&Self> {
        match self {
            Self::Option(inner) => inner.as_ref()?.present(),
            value => Some(value),
        }
    }

    /// The position of the part that a path begins with, and the rest of that path.
    fn position<'a>(&self, path: &'a str) -> Option<(usize, &'a str)> {
        let after = |(at, key): (usize, &str)| Some((at, path_after(key, path)?));
        match self {
            Self::List(items) => {
                let key = path.split('.').next()?;
                after((key.parse().ok().filter(|&at| at < items.len())?, key))
            }
            Self::Map(entries) => {
                let fitting =
                    entries.iter().enumerate().filter_map(|(at, it)| after((at, &it.0.as_key())));
                fitting.min_by_key(|(_, rest)| rest.len())
            }
            Self::Struct(fields) | Self::Variant(_, fields) => {
                fields.iter().map(|(name, _)| name.as_str()).enumerate().find_map(after)
            }
            _ => None,
        }
    }

    fn part(&self, at: usize) -> &Self {
        match self {
            Self::List(items) => &items[at],
            Self::Map(entries) => &entries[at].1,
            Self::Struct(fields) | Self::Variant(_, fields) => &fields[at].1,
            Self::Option(Some(inner)) => inner,
            leaf => leaf,
        }
    }

    /// Whether it holds no more than so many boxes and lists inside each other.
    fn nests_within(&self, depth: u32) -> bool {
        let within = |part: &Self| part.nests_within(depth - 1);
        match self {
            Self::Option(Some(inner)) => depth > 0 && within(inner),
            Self::List(items) => depth > 0 && items.iter().all(within),
            Self::Map(all) => depth > 0 && all.iter().all(|(k, v)| within(k) && within(v)),
            Self::Struct(all) | Self::Variant(_, all) => {
                depth > 0 && all.iter().all(|(_, value)| within(value))
            }
            Self::Serde(_) => depth > 0,
            _ => true,
        }
    }

    fn fmt_leaf(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::BigUint(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Char(value) => write!(f, "{value:?}"),
            Self::String(value) => write!(f, "{value:?}"),
            Self::Entity(value) => write!(f, "{value}"),
            Self::Serde(bytes) => write!(f, "<{} bytes of serde data>", bytes.len()),
            _ => f.write_str("None"),
        }
    }

    /// How a path spells it, as a map's key.
    #[doc(hidden)]
    pub fn as_key(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            Self::Char(letter) => letter.to_string(),
            other => other.to_string(),
        }
    }
}

/// Prints much as Rust source would.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((open, close), count) = match self {
            Self::Option(Some(_)) => (("Some(", ")"), 1),
            Self::List(items) => (("[", "]"), items.len()),
            Self::Map(entries) => (("{", "}"), entries.len()),
            Self::Variant(name, all) if all.is_empty() => return f.write_str(name),
            Self::Struct(all) | Self::Variant(_, all) => {
                (if is_tuple(all) { ("(", ")") } else { ("{ ", " }") }, all.len())
            }
            leaf => return leaf.fmt_leaf(f),
        };
        if let Self::Variant(name, _) = self {
            f.write_str(name)?;
        }
        f.write_str(open)?;
        for at in 0..count {
            f.write_str(if at == 0 { "" } else { ", " })?;
            match self {
                Self::Map(entries) => write!(f, "{}: ", entries[at].0)?,
                Self::Struct(all) | Self::Variant(_, all) if !is_tuple(all) => {
                    write!(f, "{}: ", all[at].0)?;
                }
                _ => {}
            }
            self.part(at).fmt(f)?;
        }
        f.write_str(close)
    }
}

/// What follows `key` in a path that begins with it. A path cannot end in a dot.
pub fn path_after<'a>(key: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(key)? {
        "" => Some(""),
        rest => rest.strip_prefix('.').filter(|rest| !rest.is_empty()),
    }
}

fn is_tuple(fields: &[(String, Value)]) -> bool {
    fields.first().is_none_or(|(name, _)| name == "0")
}

/// Packs a value, unless it nests too deeply for that.
pub fn pack_value(value: &Value) -> Result<Vec<u8>, Error> {
    if value.nests_within(MAX_DEPTH) { Ok(pack(value)) } else { Err(too_deep()) }
}
