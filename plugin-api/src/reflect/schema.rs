//! The description of a type.

use super::describe::Describer;
use super::packed::{Depth, Reader};
use crate::{Error, Reflect};

/// How deeply types may nest without a box or a collection between them.
const MAX_INLINE_DEPTH: u32 = 32;

/// Begins the entry of [`Node::was`] that names a hook. No type's name can begin so.
pub(super) const HOOK_MARK: &str = "migrate = ";

/// Begins the entry of [`Field::was`] that gives a range. No field's name can begin so.
const RANGE_MARK: &str = "range = ";

/// A type and all the types in it. Node 0 is the type itself, and nodes refer to each other by
/// index, so a type can be recursive.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schema {
    /// Each type, once.
    pub nodes: Vec<Node>,
}

/// One type in a [`Schema`].
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Its identity.
    pub name: String,
    /// Its former identities, without generic arguments. A last entry `migrate = NAME` names its
    /// hook.
    pub was: Vec<String>,
    /// What it is made of.
    pub kind: Kind,
    /// Its size in memory.
    pub size: u64,
    /// Its alignment in memory.
    pub align: u64,
    /// For an enum, text that differs when its tags are stored differently.
    pub repr: String,
    /// Whether it has skipped fields.
    pub hides_fields: bool,
    /// Whether a value of it is one thing, not to be merged field by field.
    pub whole: bool,
    /// Whether its code can make a default value.
    pub has_default: bool,
    /// Whether it has a `migrate` hook.
    pub has_hook: bool,
}

/// What a type is made of. Numbers are indices of [`Schema::nodes`] unless they say otherwise.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// `bool`.
    Bool,
    /// `char`.
    Char,
    /// A signed integer of so many bytes.
    Int(u8),
    /// An unsigned integer of so many bytes.
    Uint(u8),
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `String`.
    String,
    /// [`Entity`](crate::Entity).
    Entity,
    /// A struct or a tuple. Fields without names are called `0`, `1` and so on.
    Struct(Vec<Field>),
    /// An enum.
    Enum(Vec<Variant>),
    /// An `Option`.
    Option(u32),
    /// A `Box`.
    Box(u32),
    /// An array, and its length.
    Array(u32, u64),
    /// A `Vec` or a `VecDeque`.
    List(u32),
    /// A set.
    Set(u32),
    /// A map, from keys to values.
    Map(u32, u32),
    /// A `#[reflect(serde)]` field, as MessagePack.
    Serde,
}

/// A field of a struct or a variant.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its former names. A last entry `range = LOW..=HIGH` gives its [`range`](Self::range).
    pub was: Vec<String>,
    /// Its type.
    pub node: u32,
    /// Where it lies in a struct. It is 0 in a variant, and where the layout is private.
    pub offset: u64,
}

/// A variant of an enum.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// Its former names.
    pub was: Vec<String>,
    /// Its payload.
    pub fields: Vec<Field>,
}

impl Schema {
    /// The schema of `T`.
    pub fn of<T: Reflect>() -> Self {
        Describer::describe(T::REFLECT_CODE).schema
    }

    /// The type itself.
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// The node at `index`.
    pub fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }

    /// The fields of the type, if it is a struct.
    pub fn fields(&self) -> &[Field] {
        match &self.root().kind {
            Kind::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// Checks a schema that came from outside, so that walking it is safe and ends.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Error> {
        if self.nodes.is_empty() {
            return Err(Error::new("a schema is empty"));
        }
        for node in &self.nodes {
            let bad_width = matches!(node.kind, Kind::Int(bytes) | Kind::Uint(bytes)
                if !bytes.is_power_of_two() || bytes > 16);
            if bad_width || node.kind.parts().iter().any(|&part| part as usize >= self.nodes.len())
            {
                return Err(Error::new(format!("the schema of `{}` is malformed", node.name)));
            }
        }
        // Each round settles the types that are one level deeper. A cycle never settles.
        let mut settled = vec![false; self.nodes.len()];
        for _ in 0..MAX_INLINE_DEPTH {
            let ready = |node: &Node| {
                node.kind.is_indirect() || node.kind.parts().iter().all(|&p| settled[p as usize])
            };
            settled = self.nodes.iter().map(ready).collect();
            if settled.iter().all(|&done| done) {
                return Ok(());
            }
        }
        let name = &self.root().name;
        Err(Error::new(format!("`{name}` nests types more than {MAX_INLINE_DEPTH} deep")))
    }

    /// Reads past one packed value of a node, and returns its bytes.
    #[doc(hidden)]
    pub fn skip<'a>(&self, node: u32, input: &mut Reader<'a>) -> Result<&'a [u8], Error> {
        let start = input.rest();
        self.walk(node, input, Depth::default())?;
        Ok(&start[..start.len() - input.rest().len()])
    }

    fn walk(&self, node: u32, input: &mut Reader<'_>, depth: Depth) -> Result<(), Error> {
        let kind = &self.node(node).kind;
        let depth = depth.inside(kind)?;
        let (fields, count, item, second): (&[Field], _, _, _) = match *kind {
            Kind::Struct(ref all) if !all.is_empty() => (all, 0, 0, None),
            Kind::Enum(ref variants) => (&variants[read_tag(variants, input)?].fields, 0, 0, None),
            Kind::Option(inner) => (&[], bool::decode(input)?.into(), inner, None),
            Kind::Box(inner) => (&[], 1, inner, None),
            Kind::Array(item, len @ 1..) => (&[], len, item, None),
            Kind::List(item) | Kind::Set(item) => (&[], input.count()? as u64, item, None),
            Kind::Map(key, value) => (&[], input.count()? as u64, key, Some(value)),
            _ => return skip_leaf(kind, input),
        };
        for field in fields {
            self.walk(field.node, input, depth)?;
        }
        for _ in 0..count {
            self.walk(item, input, depth)?;
            if let Some(second) = second {
                self.walk(second, input, depth)?;
            }
        }
        Ok(())
    }
}

fn skip_leaf(kind: &Kind, input: &mut Reader<'_>) -> Result<(), Error> {
    match kind {
        Kind::Bool => bool::decode(input).map(drop),
        Kind::Char => char::decode(input).map(drop),
        Kind::Int(bytes) | Kind::Uint(bytes) => input.raw(usize::from(*bytes)).map(drop),
        Kind::F32 => input.raw(4).map(drop),
        Kind::F64 | Kind::Entity => input.raw(8).map(drop),
        Kind::String => input.text().map(drop),
        Kind::Serde => input.counted().map(drop),
        _ => input.nothing(),
    }
}

pub(super) fn read_tag(variants: &[Variant], input: &mut Reader<'_>) -> Result<usize, Error> {
    let tag = input.number()?;
    if tag < variants.len() { Ok(tag) } else { Err(super::describe::no_variant(tag)) }
}

impl Node {
    /// The name of its `migrate` hook, where that is known.
    #[doc(hidden)]
    pub fn hook_name(&self) -> Option<&str> {
        self.was.last()?.strip_prefix(HOOK_MARK)
    }

    /// Its former identities.
    #[doc(hidden)]
    pub fn former_names(&self) -> &[String] {
        &self.was[..self.was.len() - usize::from(self.hook_name().is_some())]
    }

    /// Its identity without the names of crates, such as `Vec<Spin>`.
    pub fn short_name(&self) -> String {
        let words = self.name.split_inclusive(|c: char| "<>()[],; ".contains(c));
        words.map(|word| word.rsplit("::").next().unwrap_or(word)).collect()
    }
}

impl Field {
    /// The values that `#[reflect(range = …)]` has editors offer for it.
    pub fn range(&self) -> Option<std::ops::RangeInclusive<f64>> {
        let (low, high) = self.was.last()?.strip_prefix(RANGE_MARK)?.split_once("..=")?;
        Some(low.parse().ok()?..=high.parse().ok()?)
    }

    /// Its former names alone.
    #[doc(hidden)]
    pub fn former_names(&self) -> &[String] {
        let has_range = self.was.last().is_some_and(|last| last.starts_with(RANGE_MARK));
        &self.was[..self.was.len() - usize::from(has_range)]
    }
}

impl Kind {
    /// The nodes that it is made of.
    pub fn parts(&self) -> Vec<u32> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| field.node).collect(),
            Self::Enum(variants) => {
                variants.iter().flat_map(|variant| &variant.fields).map(|f| f.node).collect()
            }
            Self::Option(part)
            | Self::Box(part)
            | Self::Array(part, _)
            | Self::List(part)
            | Self::Set(part) => vec![*part],
            Self::Map(key, value) => vec![*key, *value],
            _ => Vec::new(),
        }
    }

    /// Whether its parts lie on the heap.
    pub fn is_indirect(&self) -> bool {
        matches!(self, Self::Box(_) | Self::List(_) | Self::Set(_) | Self::Map(..))
    }
}
