//! How a type is named in a definition. Each method gives nothing for one that cannot be written.

use rekindle::schema::Kind;

use super::types::{Type, generic_path, is_fit_for_a_key, is_rekindles};
use super::{Definitions, identifier};

impl Definitions<'_> {
    /// The last word of a path that is in scope, unless one of the game's types hides it there.
    fn unless_hidden(&self, path: &str, module: &str) -> String {
        let short = path.rsplit("::").next().unwrap_or(path);
        let is_hidden = self.types.values().any(|(_, it)| it.module == module && it.name == short);
        if is_hidden { format!("::{path}") } else { short.into() }
    }

    /// A struct or an enum, by its identity.
    fn named(&self, identity: &str, module: &str) -> Option<String> {
        if let Some((_, path)) = self.types.get(identity) {
            let is_here = path.module == module;
            return Some(if is_here {
                path.name.clone()
            } else {
                format!("crate::{}::{}", path.module, path.name)
            });
        }
        let (krate, name) = identity.split_once("::")?;
        let name = identifier(name)?;
        match krate {
            "glam" => Some(self.unless_hidden(&format!("rekindle_api::glam::{name}"), module)),
            "rekindle" => Some(format!("::rekindle_api::{name}")),
            "rekindle_api" if ["Slot", "Value"].contains(&&*name) => {
                Some(format!("::rekindle_api::{name}"))
            }
            _ if is_rekindles(identity) && krate.ends_with("_types") => {
                Some(format!("::{identity}"))
            }
            _ => None,
        }
    }

    pub(super) fn spelled(&self, ty: Type<'_>, module: &str) -> Option<String> {
        let (name, part) = (&ty.node.name, |index| self.spelled(ty.part(index), module));
        let known = |path: &str| self.unless_hidden(path, module);
        let collection = || match name.split('<').next()? {
            "Vec" => Some(known("std::vec::Vec")),
            other @ ("VecDeque" | "BinaryHeap" | "BTreeSet" | "BTreeMap" | "HashSet"
            | "HashMap")
                if !ty.node.hides_fields =>
            {
                Some(known(&format!("std::collections::{other}")))
            }
            _ => None,
        };
        let key = |index| {
            is_fit_for_a_key(ty.part(index), name.starts_with("BTree")).then(|| part(index))?
        };
        Some(match ty.node.kind {
            Kind::Bool => "bool".into(),
            Kind::Char => "char".into(),
            Kind::F32 => "f32".into(),
            Kind::F64 => "f64".into(),
            Kind::Int(_) | Kind::Uint(_) => identifier(name)?,
            Kind::String if name == "PathBuf" => "::std::path::PathBuf".into(),
            Kind::String => known("std::string::String"),
            Kind::Entity => known("rekindle_api::Entity"),
            Kind::Option(inner) => format!("{}<{}>", known("std::option::Option"), part(inner)?),
            Kind::Box(inner) => format!("{}<{}>", known("std::boxed::Box"), part(inner)?),
            Kind::Array(item, length) => format!("[{}; {length}]", part(item)?),
            Kind::List(item) => format!("{}<{}>", collection()?, part(item)?),
            Kind::Set(item) => format!("{}<{}>", collection()?, key(item)?),
            Kind::Map(from, to) => format!("{}<{}, {}>", collection()?, key(from)?, part(to)?),
            Kind::Struct(ref fields) if name.starts_with('(') => {
                let parts =
                    fields.iter().map(|field| part(field.node)).collect::<Option<Vec<_>>>()?;
                format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
            }
            Kind::Struct(ref fields) if let Some(path) = generic_path(name) => {
                format!("{path}<{}>", part(fields.first()?.node)?)
            }
            Kind::Struct(_) if name == "Duration" => "::std::time::Duration".into(),
            Kind::Struct(_) | Kind::Enum(_) => {
                match name.strip_prefix("Handle<").and_then(|it| it.strip_suffix('>')) {
                    Some(asset) => {
                        format!("{}<{}>", known("rekindle_api::Handle"), self.named(asset, module)?)
                    }
                    None => self.named(name, module)?,
                }
            }
            _ => return None,
        })
    }
}
