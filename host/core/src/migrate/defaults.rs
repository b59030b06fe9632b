//! The values that new fields take.

use rekindle_api::__host::Writer;
use rekindle_api::schema::Kind;
use rekindle_api::{Error, ErrorKind};

use super::{Migration, split};

/// Past this, an enum's first variant is taken to contain itself without end.
const MAX_DEPTH: u32 = 64;

pub(super) struct Default {
    bytes: Vec<u8>,
    /// False if it holds an enum without a `Default`, whose first variant stands in.
    proper: bool,
}

impl Migration {
    /// Whether a value is the default of its node.
    pub(super) fn is_default(&self, node: u32, value: &[u8]) -> bool {
        self.default_at(node, None).is_ok_and(|(default, proper)| proper && default == value)
    }

    /// The default of the whole type, if it has one.
    pub fn default_value(&self) -> Result<Option<&[u8]>, Error> {
        self.default_at(0, None).map(|(bytes, proper)| proper.then_some(bytes))
    }

    /// The default of a node, and whether it is a proper one. A field of a struct that has a
    /// `Default` takes its value from there.
    pub fn default_at(
        &self,
        node: u32,
        field_of: Option<(u32, usize)>,
    ) -> Result<(&[u8], bool), Error> {
        let schema = &self.target.schema;
        if let Some((owner, at)) = field_of
            && schema.node(owner).has_default
            && let Kind::Struct(fields) = &schema.node(owner).kind
        {
            return Ok((split(schema, fields, &self.default(owner, 0)?.bytes)?[at], true));
        }
        self.default(node, 0).map(|default| (&default.bytes[..], default.proper))
    }

    fn default(&self, node: u32, depth: u32) -> Result<&Default, Error> {
        let cell = &self.defaults[node as usize];
        match cell.get() {
            Some(known) => Ok(known),
            None => self.make_default(node, depth).map(|made| cell.get_or_init(|| made)),
        }
    }

    fn make_default(&self, at: u32, depth: u32) -> Result<Default, Error> {
        let node = self.target.schema.node(at);
        let own =
            self.target.code().map_or(Ok(None), |code| code.default_of(at)).map_err(|failure| {
                Error::of(
                    ErrorKind::Fault,
                    format!("the `Default` of `{}` panicked: {failure}", node.short_name()),
                )
            })?;
        if let Some(bytes) = own {
            return Ok(Default { bytes, proper: true });
        }
        let (mut out, mut proper) = (Writer::default(), true);
        let parts = match &node.kind {
            Kind::Struct(fields) if !fields.is_empty() => node.kind.parts(),
            Kind::Box(inner) => vec![*inner],
            Kind::Array(item, len @ 1..) => vec![*item; *len as usize],
            Kind::Enum(variants) if depth < MAX_DEPTH && !variants.is_empty() => {
                let tag =
                    variants.iter().position(|variant| variant.fields.is_empty()).unwrap_or(0);
                out.number(tag);
                proper = false;
                variants[tag].fields.iter().map(|field| field.node).collect()
            }
            Kind::Enum(_) | Kind::Serde => {
                let name = node.short_name();
                return Err(Error::of(
                    ErrorKind::Invalid,
                    format!("a `{name}` is needed, and it has no `Default`; give it one"),
                ));
            }
            leaf => {
                out.bytes.resize(zeros(leaf), 0);
                Vec::new()
            }
        };
        for part in parts {
            let part = self.default(part, depth + 1)?;
            out.raw(&part.bytes);
            proper &= part.proper;
        }
        Ok(Default { bytes: out.bytes, proper })
    }
}

/// How many zeros are the packed form of a number's zero, or of something empty.
fn zeros(kind: &Kind) -> usize {
    match kind {
        Kind::Int(width) | Kind::Uint(width) => usize::from(*width),
        Kind::Char | Kind::F32 => 4,
        Kind::F64 | Kind::Entity => 8,
        _ => 1,
    }
}
