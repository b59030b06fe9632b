//! Decides which types may share memory.
//!
//! A schema alone cannot prove a layout: the compiler chooses how enums and collections are laid
//! out, and heap memory must go back to the allocator that it came from.

use std::hash::{Hash, Hasher};

use rekindle_api::schema::{Field, Kind, Schema};
use xxhash_rust::xxh3::Xxh3Default;

use crate::code::TypeCode;

/// What follows from a schema.
#[derive(Clone, Copy)]
pub struct Traits {
    /// Equal for schemas with the same names and kinds, whatever their layouts.
    pub shape: u64,
    /// It has fields that the host cannot see into, which may point into its library.
    pub opaque: bool,
    /// It has maps or sets, which depend on their keys' code and may point into a library.
    pub maps: bool,
    /// Some of those keys have parts, so the plugin's code may say which are equal.
    pub custom_keys: bool,
    /// It has `serde` fields.
    pub serde: bool,
    pub heap: bool,
    /// Its offsets say where every byte is.
    pub described: bool,
}

impl Traits {
    pub fn of(schema: &Schema) -> Self {
        let any = |test: fn(&Kind) -> bool| schema.nodes.iter().any(|node| test(&node.kind));
        let serde = any(|kind| *kind == Kind::Serde);
        let opaque = serde || schema.nodes.iter().any(|node| node.hides_fields);
        let has_custom_key = |kind: &Kind| match *kind {
            Kind::Set(key) | Kind::Map(key, _) => {
                !schema.node(key).whole && !schema.node(key).kind.parts().is_empty()
            }
            _ => false,
        };
        let heap = any(|kind| kind.is_indirect() || *kind == Kind::String);
        let private = any(|kind| matches!(kind, Kind::Enum(_) | Kind::Option(_)))
            || schema.nodes.iter().any(|node| !node.repr.is_empty());
        Self {
            shape: digest(schema, Detail::Shape).finish(),
            opaque,
            maps: any(|kind| matches!(kind, Kind::Set(_) | Kind::Map(..))),
            custom_keys: schema.nodes.iter().any(|node| has_custom_key(&node.kind)),
            serde,
            heap,
            described: !(opaque || heap || private),
        }
    }
}

/// Equal only for types whose values either's code can use and drop.
pub fn fingerprint(schema: &Schema, traits: Traits, code: &TypeCode) -> u128 {
    let mut hasher = digest(schema, if traits.described { Detail::Offsets } else { Detail::All });
    if !traits.described {
        code.origin.compiler.hash(&mut hasher);
    }
    if traits.opaque {
        (code.origin.image(), code.local_id()).hash(&mut hasher);
    }
    if traits.heap && code.origin.own_allocator {
        code.origin.image().hash(&mut hasher);
    }
    hasher.digest128()
}

#[derive(PartialEq)]
enum Detail {
    Shape,
    /// Where offsets place every part, the parts' own alignments say nothing more. That lets
    /// `Transform` be shared with a plugin whose `Quat` has glam's `scalar-math`.
    Offsets,
    All,
}

fn digest(schema: &Schema, detail: Detail) -> Xxh3Default {
    let layout = detail != Detail::Shape;
    let mut hasher = Xxh3Default::new();
    let fields = |fields: &[Field], hasher: &mut Xxh3Default| {
        fields.len().hash(hasher);
        for field in fields {
            (&field.name, field.node, layout.then_some(field.offset)).hash(hasher);
        }
    };
    for (at, node) in schema.nodes.iter().enumerate() {
        (&node.name, std::mem::discriminant(&node.kind), node.hides_fields).hash(&mut hasher);
        let align = (at == 0 || detail == Detail::All).then_some(node.align);
        layout.then_some((node.size, align, &node.repr)).hash(&mut hasher);
        match &node.kind {
            Kind::Struct(all) => fields(all, &mut hasher),
            Kind::Enum(variants) => {
                variants.len().hash(&mut hasher);
                for variant in variants {
                    variant.name.hash(&mut hasher);
                    fields(&variant.fields, &mut hasher);
                }
            }
            Kind::Int(width) | Kind::Uint(width) => width.hash(&mut hasher),
            Kind::Array(item, len) => (item, len).hash(&mut hasher),
            other => other.parts().hash(&mut hasher),
        }
    }
    hasher
}
