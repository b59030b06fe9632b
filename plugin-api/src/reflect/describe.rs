//! Builds schemas.

use std::any::TypeId;

use super::code::{About, Case, Code, Derived, Member, Shape};
use super::packed::Writer;
use super::schema::HOOK_MARK;
use super::{Field, Kind, Node, Reflect, Schema, Value, Variant};
use crate::Error;
use crate::link::catalogue;

/// Packs a type's default value.
pub type PackDefault = fn(&mut Writer);

/// Packs what a hook makes of an old value, or returns false.
pub type Hook = fn(&Value, &mut Writer) -> bool;

/// The code behind a node.
#[derive(Clone, Copy)]
pub(crate) struct Glue {
    pub id: TypeId,
    pub rust_name: &'static str,
    pub serde: bool,
    pub is_derived: bool,
    pub default: Option<PackDefault>,
    pub hook: Option<Hook>,
}

/// A schema in the making.
pub struct Describer {
    pub(crate) schema: Schema,
    pub(crate) glue: Vec<Glue>,
}

/// What a type says about itself.
pub struct Described {
    node: Node,
    default: Option<PackDefault>,
    hook: Option<Hook>,
}

impl Describer {
    pub(crate) fn describe(code: &Code) -> Self {
        let mut describer = Self { schema: Schema { nodes: Vec::new() }, glue: Vec::new() };
        describer.node_of(code);
        describer
    }

    /// The node of `T`, which is added if it is new.
    pub fn node<T: Reflect>(&mut self) -> u32 {
        self.node_of(T::REFLECT_CODE)
    }

    fn node_of(&mut self, code: &Code) -> u32 {
        let (id, serde) = ((code.id)(), matches!(code.about, About::Serde { .. }));
        if let Some(known) = self.glue.iter().position(|glue| (glue.id, glue.serde) == (id, serde))
        {
            return known as u32;
        }
        // The node has its place before its parts are described, since they may refer to it.
        let index = self.glue.len();
        let (rust_name, is_derived) = ((code.rust_name)(), code.identity().is_some());
        let glue = Glue { id, rust_name, serde, is_derived, default: None, hook: None };
        self.glue.push(glue);
        self.schema.nodes.push(Described::new(Kind::Bool).node);
        let Described { node, default, hook } = code.describe(self);
        self.glue[index] = Glue { default, hook, ..glue };
        self.schema.nodes[index] = Node {
            name: code.name(),
            size: code.layout.size() as u64,
            align: code.layout.align() as u64,
            has_default: default.is_some(),
            has_hook: hook.is_some(),
            ..node
        };
        index as u32
    }

    /// Whether a node is a derived type, or has one in it.
    pub(super) fn has_derived_part(&self, node: u32) -> bool {
        // Only a derived type can contain itself, so this ends.
        self.glue[node as usize].is_derived
            || self.schema.node(node).kind.parts().into_iter().any(|it| self.has_derived_part(it))
    }

    fn fields(&mut self, members: &[Member]) -> Vec<Field> {
        let mut fields = Vec::new();
        for member @ &Member(name, was, code, offset) in members {
            if !member.is_skipped() {
                fields.push(field(name, was, self.node_of(code), offset));
            }
        }
        fields
    }

    fn derived(&mut self, derived: &Derived) -> Described {
        let skips = |members: &[Member]| members.iter().any(Member::is_skipped);
        let mut described = match derived.shape {
            Shape::Struct(members) => {
                Described::structure(self.fields(members)).hiding(skips(members))
            }
            Shape::Enum { cases, repr, tags } => {
                let mut variants = Vec::new();
                for &Case(name, was, members) in cases {
                    variants.push(variant(name, was, self.fields(members)));
                }
                Described::enumeration(variants, format!("{repr}{tags:?}"))
                    .hiding(cases.iter().any(|Case(_, _, members)| skips(members)))
            }
        };
        if let Some((name, hook)) = derived.hook {
            described.node.was.push(format!("{HOOK_MARK}{name}"));
            described.hook = Some(hook);
        }
        described.defaulting(derived.default).formerly(&derived.identity)
    }
}

impl Code {
    /// The type's identity.
    pub(crate) fn name(&self) -> String {
        match &self.about {
            About::Derived(derived) => derived.identity.name(&(derived.arguments)()),
            About::Handwritten { name, .. } => name(),
            About::Serde { .. } | About::Skipped => (self.rust_name)().to_owned(),
        }
    }

    /// What the type is made of. Its parts are added to the schema.
    pub fn describe(&self, schema: &mut Describer) -> Described {
        match self.about {
            About::Derived(ref derived) => schema.derived(derived),
            About::Handwritten { describe, .. } => describe(schema),
            About::Serde { default, hook } => {
                Described { default, hook: Some(hook), ..Described::new(Kind::Serde) }
            }
            About::Skipped => unreachable!("a skipped field is in no schema"),
        }
    }
}

impl Described {
    pub(crate) fn new(kind: Kind) -> Self {
        let node = Node {
            name: String::new(),
            was: Vec::new(),
            kind,
            size: 0,
            align: 1,
            repr: String::new(),
            hides_fields: false,
            whole: false,
            has_default: false,
            has_hook: false,
        };
        Self { node, default: None, hook: None }
    }

    /// A struct.
    pub fn structure(fields: Vec<Field>) -> Self {
        Self::new(Kind::Struct(fields))
    }

    /// An enum.
    pub fn enumeration(variants: Vec<Variant>, repr: String) -> Self {
        Self::new(Kind::Enum(variants)).represented(repr)
    }

    /// Marks a layout that the offsets do not describe.
    pub(crate) fn represented(mut self, repr: String) -> Self {
        self.node.repr = repr;
        self
    }

    pub(crate) fn whole(mut self) -> Self {
        self.node.whole = true;
        self
    }

    /// Says whether it has skipped fields.
    pub(crate) fn hiding(mut self, hides: bool) -> Self {
        self.node.hides_fields = hides;
        self
    }

    /// Gives its default value.
    pub(crate) fn defaulting(mut self, default: Option<PackDefault>) -> Self {
        self.default = default;
        self
    }

    /// Gives its former names.
    pub fn formerly(mut self, identity: &Identity) -> Self {
        self.node.was.splice(..0, identity.former_names());
        self
    }
}

/// The parts of a derived type's name.
#[derive(Clone, Copy)]
pub struct Identity {
    /// The path of its Rust module.
    pub module: &'static str,
    /// Its Rust name.
    pub ident: &'static str,
    /// The name that an attribute chose, or nothing.
    pub chosen: &'static str,
    /// Its former names, as written.
    pub was: &'static [&'static str],
}

impl Identity {
    /// The identity, with these generic arguments.
    pub fn name(&self, arguments: &[String]) -> String {
        let base = match self.chosen {
            "" if catalogue::has_namesake(self) => format!("{}::{}", self.module, self.ident),
            "" => self.in_own_crate(self.ident),
            chosen => chosen.to_owned(),
        };
        if arguments.is_empty() { base } else { format!("{base}<{}>", arguments.join(", ")) }
    }

    /// A former name without a crate may have been chosen, or may have been in this crate.
    pub(crate) fn former_names(&self) -> Vec<String> {
        let bare = self.was.iter().filter(|name| !name.contains("::"));
        let written = self.was.iter().map(|name| (*name).to_owned());
        bare.map(|name| self.in_own_crate(name)).chain(written).collect()
    }

    fn in_own_crate(&self, name: &str) -> String {
        format!("{}::{name}", self.crate_name())
    }

    pub(crate) fn crate_name(&self) -> &'static str {
        self.module.split("::").next().unwrap_or_default()
    }
}

/// A field.
pub fn field(name: &str, was: &[&str], node: u32, offset: usize) -> Field {
    Field { name: name.to_owned(), was: owned(was), node, offset: offset as u64 }
}

/// A variant.
pub fn variant(name: &str, was: &[&str], fields: Vec<Field>) -> Variant {
    Variant { name: name.to_owned(), was: owned(was), fields }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

/// The error for a tag past the last variant.
pub fn no_variant(tag: usize) -> Error {
    Error::new(format!("an enum has no variant number {tag}"))
}
