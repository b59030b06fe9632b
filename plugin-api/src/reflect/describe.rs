//! Builds schemas. This is what the derive's code calls.

use std::any::TypeId;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::packed::{Reader, Writer};
use super::schema::HOOK_MARK;
use super::{Field, Kind, Node, Reflect, Schema, Value, Variant, dismantle};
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
    pub(crate) fn describe<T: Reflect>() -> Self {
        let mut describer = Self { schema: Schema { nodes: Vec::new() }, glue: Vec::new() };
        describer.node::<T>();
        describer
    }

    /// The node of `T`, which is added if it is new.
    pub fn node<T: Reflect>(&mut self) -> u32 {
        self.add(glue::<T>(false), std::alloc::Layout::new::<T>(), T::type_name, &T::describe)
    }

    /// The node of a field that is carried through serde.
    fn serde_node<T: Serde>(&mut self, default: Option<PackDefault>) -> u32 {
        // The hook gives the host what today's type makes of an old value, if it can read that.
        let hook: Hook = |old, out| match old {
            Value::Serde(bytes) => T::from_bytes(bytes).map(|value| value.pack(out)).is_ok(),
            _ => false,
        };
        let name = || std::any::type_name::<T>().to_owned();
        self.add(glue::<T>(true), std::alloc::Layout::new::<T>(), name, &|_| {
            Described::new(Kind::Serde).defaulting(default).hook(hook)
        })
    }

    fn add(
        &mut self,
        glue: Glue,
        layout: std::alloc::Layout,
        name: fn() -> String,
        describe: &dyn Fn(&mut Self) -> Described,
    ) -> u32 {
        if let Some(known) = self.glue.iter().position(|g| (g.id, g.serde) == (glue.id, glue.serde))
        {
            return known as u32;
        }
        let index = self.glue.len();
        self.glue.push(glue);
        self.schema.nodes.push(Described::new(Kind::Bool).node);
        let Described { node, default, hook } = describe(self);
        self.glue[index] = Glue { default, hook, ..glue };
        self.schema.nodes[index] = Node {
            name: name(),
            size: layout.size() as u64,
            align: layout.align() as u64,
            has_default: default.is_some(),
            has_hook: hook.is_some(),
            ..node
        };
        index as u32
    }
}

fn glue<T: 'static>(serde: bool) -> Glue {
    let rust_name = std::any::type_name::<T>();
    Glue { id: TypeId::of::<T>(), rust_name, serde, default: None, hook: None }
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
    pub fn hiding(mut self, hides: bool) -> Self {
        self.node.hides_fields = hides;
        self
    }

    /// Gives its default value.
    pub fn defaulting(mut self, default: Option<PackDefault>) -> Self {
        self.default = default;
        self
    }

    fn hook(mut self, hook: Hook) -> Self {
        self.hook = Some(hook);
        self
    }

    /// Gives its `migrate` hook, and the name of that function.
    pub fn migrating(mut self, name: &str, hook: Hook) -> Self {
        self.node.was.push(format!("{HOOK_MARK}{name}"));
        self.hook(hook)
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

/// An enum's `repr` and explicit discriminants, as text.
pub fn representation(repr: &str, tags: &[(usize, i128)]) -> String {
    format!("{repr}{tags:?}")
}

/// The error for a tag past the last variant.
pub fn no_variant(tag: usize) -> Error {
    Error::new(format!("an enum has no variant number {tag}"))
}

/// Packs `T::default()`.
pub fn pack_default<T: Reflect + Default>(out: &mut Writer) {
    pack_and_dismantle(T::default(), out);
}

/// Packs a value that is to live on in what the host makes of the bytes.
fn pack_and_dismantle<T: Reflect>(value: T, out: &mut Writer) {
    value.encode(out);
    dismantle(value);
}

/// Packs what `hook` makes of `old`.
pub fn run_hook<T: Reflect>(hook: fn(&Value) -> Option<T>, old: &Value, out: &mut Writer) -> bool {
    hook(old).map(|value| pack_and_dismantle(value, out)).is_some()
}

/// A type that says `#[reflect(default)]`.
#[diagnostic::on_unimplemented(
    message = "`#[reflect(default)]` takes new fields from `Default`, and `{Self}` has none",
    note = "implement `Default` for it, or remove the attribute"
)]
pub trait Defaulted {
    /// Packs its default.
    fn pack(out: &mut Writer);
}

#[diagnostic::do_not_recommend]
impl<T: Reflect + Default> Defaulted for T {
    fn pack(out: &mut Writer) {
        pack_default::<T>(out);
    }
}

/// The type of a `#[reflect(skip)]` field.
#[diagnostic::on_unimplemented(
    message = "a skipped field is reset to its `Default`, and `{Self}` has none",
    note = "implement `Default` for it, or wrap it in an `Option`"
)]
pub trait Skipped: 'static {
    /// Its value after a reload.
    fn fresh() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default + 'static> Skipped for T {
    fn fresh() -> Self {
        Self::default()
    }
}

/// The type of a `#[reflect(serde)]` field.
///
/// # Safety
/// The host trusts its node with the field's memory. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a `serde` field needs `Serialize` and `Deserialize`, and `{Self}` lacks them",
    note = "derive both for it, or use `#[reflect(skip)]` to reset it at each reload"
)]
pub unsafe trait Serde: Sized + 'static {
    /// Its node, which is added if it is new.
    fn node_in(schema: &mut Describer, default: Option<PackDefault>) -> u32 {
        schema.serde_node::<Self>(default)
    }

    /// Packs it.
    fn pack(&self, out: &mut Writer);

    /// Reads it from MessagePack.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error>;

    /// Unpacks it.
    fn unpack(input: &mut Reader<'_>) -> Result<Self, Error> {
        Self::from_bytes(input.counted()?)
    }
}

// SAFETY: its node is one that the host does not look into.
#[diagnostic::do_not_recommend]
unsafe impl<T: Serialize + DeserializeOwned + 'static> Serde for T {
    fn pack(&self, out: &mut Writer) {
        match rmp_serde::to_vec_named(self) {
            Ok(bytes) => out.counted(&bytes),
            Err(error) => panic!("`{}` did not serialise: {error}", std::any::type_name::<T>()),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let name = std::any::type_name::<T>();
        rmp_serde::from_slice(bytes)
            .map_err(|error| Error::new(format!("`{name}` did not deserialise: {error}")))
    }
}

/// Finds out whether `T` has a `Default`: a method call on `&Probe` prefers [`HasDefault`].
pub struct Probe<T, Packing>(PhantomData<(T, Packing)>);

impl<T, Packing> Probe<T, Packing> {
    /// The probe.
    pub const NEW: Self = Self(PhantomData);
}

/// Pack through `Reflect`.
pub struct ByReflect;

/// Pack through serde.
pub struct BySerde;

/// See [`Probe`].
pub trait HasDefault {
    /// The function that packs the default.
    fn default_packer(&self) -> Option<PackDefault>;
}

impl<T: Reflect + Default> HasDefault for Probe<T, ByReflect> {
    fn default_packer(&self) -> Option<PackDefault> {
        Some(pack_default::<T>)
    }
}

impl<T: Serde + Default> HasDefault for Probe<T, BySerde> {
    fn default_packer(&self) -> Option<PackDefault> {
        Some(|out| T::default().pack(out))
    }
}

/// See [`Probe`].
pub trait LacksDefault {
    /// Nothing.
    fn default_packer(&self) -> Option<PackDefault> {
        None
    }
}

impl<T, Packing> LacksDefault for &Probe<T, Packing> {}
