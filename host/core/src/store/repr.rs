//! How the values of a type lie in memory, and who can read them.

use std::alloc::Layout;
use std::sync::Arc;

use rekindle_api::Error;
use rekindle_api::schema::{Field, Kind, Schema};

use super::fingerprint::{Traits, fingerprint};
use super::flat::Flat;
use crate::code::TypeCode;

pub struct Repr {
    pub schema: Arc<Schema>,
    pub traits: Traits,
    pub(super) layout: Layout,
    pub(super) form: Form,
    /// Absent where the layout is the host's own.
    fingerprint: Option<u128>,
    /// Absent once the type is parked.
    code: Option<TypeCode>,
}

pub(super) enum Form {
    /// Plain bytes, which need no code.
    Flat(Flat),
    /// Values that only the type's code can pack and drop.
    Native,
    /// Each value is packed in a `Box<[u8]>`.
    Boxed,
}

impl Repr {
    /// A type as a module lays it out.
    pub fn of(code: TypeCode, schema: Schema) -> Result<Arc<Self>, Error> {
        let (root, traits) = (schema.root(), Traits::of(&schema));
        let layout = Layout::from_size_align(root.size as usize, root.align as usize)
            .ok()
            .filter(|layout| *layout == layout.pad_to_align())
            .ok_or_else(|| Error::new(format!("`{}` has an impossible layout", root.name)))?;
        let within = |flat: &Flat| flat.runs.iter().all(|run| run.from + run.len <= layout.size());
        let flat = (traits.described && !code.needs_drop()).then(|| Flat::of(&schema)).flatten();
        Ok(Arc::new(Self {
            form: flat.filter(within).map_or(Form::Native, Form::Flat),
            fingerprint: Some(fingerprint(&schema, traits, &code)),
            schema: Arc::new(schema),
            traits,
            layout,
            code: Some(code),
        }))
    }

    /// A type that no module has, whose values the host keeps packed.
    pub fn packed(schema: Arc<Schema>) -> Arc<Self> {
        let (layout, form) = match Flat::of_packed(&schema) {
            Some(flat) => (
                Layout::array::<u8>(flat.packed_size).expect("flat values are small"),
                Form::Flat(flat),
            ),
            None => (Layout::new::<Box<[u8]>>(), Form::Boxed),
        };
        let traits = Traits::of(&schema);
        Arc::new(Self { schema, traits, layout, form, fingerprint: None, code: None })
    }

    /// The same type without its code. Plain values can stay as they are.
    pub fn parked(self: &Arc<Self>) -> Arc<Self> {
        match &self.form {
            _ if self.code.is_none() => Arc::clone(self),
            Form::Flat(flat) => Arc::new(Self {
                schema: Arc::clone(&self.schema),
                form: Form::Flat(flat.clone()),
                code: None,
                ..**self
            }),
            _ => Self::packed(Arc::clone(&self.schema)),
        }
    }

    /// Equal for types that share their values. Absent where the layout is the host's own.
    pub fn fingerprint(&self) -> Option<u128> {
        self.fingerprint
    }

    /// The same type and code under another identity, with no former ones.
    pub fn renamed(self, name: String) -> Result<Arc<Self>, Error> {
        let mut schema = Arc::unwrap_or_clone(self.schema);
        (schema.nodes[0].name, schema.nodes[0].was) = (name, Vec::new());
        Self::of(self.code.expect("only a type with code is renamed"), schema)
    }

    pub fn name(&self) -> &str {
        &self.schema.root().name
    }

    pub fn short_name(&self) -> String {
        self.schema.root().short_name()
    }

    pub fn code(&self) -> Option<&TypeCode> {
        self.code.as_ref()
    }

    /// Whether values of either are values of the other.
    #[inline]
    pub fn shares_with(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.fingerprint.is_some_and(|f| Some(f) == other.fingerprint)
    }

    /// Whether the two have one shape, and give the same former names and hooks.
    pub fn is_same_version(&self, other: &Self) -> bool {
        self.traits.shape == other.traits.shape && self.former_names().eq(other.former_names())
    }

    fn former_names(&self) -> impl Iterator<Item = &[String]> {
        self.schema.nodes.iter().flat_map(|node| {
            let (fields, variants) = match &node.kind {
                Kind::Struct(fields) => (&fields[..], &[][..]),
                Kind::Enum(variants) => (&[][..], &variants[..]),
                _ => Default::default(),
            };
            let fields = fields.iter().chain(variants.iter().flat_map(|variant| &variant.fields));
            let members = fields.map(Field::former_names).chain(variants.iter().map(|it| &*it.was));
            members.chain([&*node.was])
        })
    }

    /// Whether its values are plain bytes at the offsets that its schema gives.
    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Flat(_)) && self.fingerprint.is_some()
    }

    /// The size of every packed value, if it has one.
    pub fn packed_size(&self) -> Option<usize> {
        match &self.form {
            Form::Flat(flat) => Some(flat.packed_size),
            _ => None,
        }
    }

    pub(super) fn needs_drop(&self) -> bool {
        match self.form {
            Form::Flat(_) => false,
            Form::Native => self.native().needs_drop(),
            Form::Boxed => true,
        }
    }

    pub(super) fn native(&self) -> &TypeCode {
        self.code.as_ref().expect("a native type has its code")
    }
}
