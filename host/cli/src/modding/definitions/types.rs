//! The types in a game's schemas, and whose they are.

use rekindle::schema::{Kind, Node, Schema};

/// Those whose types a mod takes from Rekindle's own crates.
pub const ENGINES: [&str; 6] = ["animation", "audio", "physics", "scripts", "tiles", "ui"];

/// A node, with the schema that its parts are in.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub schema: &'a Schema,
    pub node: &'a Node,
}

impl<'a> Type<'a> {
    pub fn root(schema: &'a Schema) -> Self {
        Self { schema, node: schema.root() }
    }

    pub fn part(self, index: u32) -> Self {
        Self { node: self.schema.node(index), ..self }
    }

    /// Itself, and all that it is made of.
    pub fn within(self) -> Vec<Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&ty) = all.get(next) {
            for part in ty.node.kind.parts().into_iter().map(|index| self.part(index)) {
                if all.iter().all(|known| !std::ptr::eq(known.node, part.node)) {
                    all.push(part);
                }
            }
            next += 1;
        }
        all
    }

    /// Whether it is a struct or an enum that only the game has a definition of.
    pub fn is_the_games(self) -> bool {
        let name = &self.node.name;
        matches!(self.node.kind, Kind::Struct(_) | Kind::Enum(_))
            && !(name.starts_with('(') || name.starts_with("Handle<") || name == "Duration")
            && !(name.starts_with("glam::") || is_rekindles(name) || generic_path(name).is_some())
    }
}

/// The path of a generic struct of std or Rekindle, by its identity. The type of such a struct's first
/// field is its argument.
pub fn generic_path(identity: &str) -> Option<&'static str> {
    Some(match identity.split_once('<')?.0 {
        "Range" => "::std::ops::Range",
        "RangeInclusive" => "::std::ops::RangeInclusive",
        "Reverse" => "::std::cmp::Reverse",
        "rekindle::During" => "::rekindle_api::During",
        "rekindle::Tween" => "::rekindle_api::Tween",
        _ => return None,
    })
}

pub fn is_rekindles(name: &str) -> bool {
    let krate = name.split("::").next().unwrap_or_default();
    let is_engine = |engine: &&str| {
        krate.strip_suffix("_types").unwrap_or(krate) == format!("rekindle_{engine}")
    };
    ["rekindle", "rekindle_api"].contains(&krate) || ENGINES.iter().any(is_engine)
}

/// Whether `Hash`, or `Ord` for a map that `is_sorted`, can be derived for all of a type.
pub fn is_fit_for_a_key(key: Type<'_>, is_sorted: bool) -> bool {
    key.within().into_iter().all(|ty| match ty.node.kind {
        Kind::F32 | Kind::F64 | Kind::Set(_) | Kind::Map(..) => false,
        _ if ty.node.name.starts_with("BinaryHeap<") => false,
        _ if ty.node.name.starts_with("Range") && generic_path(&ty.node.name).is_some() => {
            !is_sorted
        }
        _ if ty.node.name.starts_with("glam::") || ty.node.name == "rekindle::Key" => !is_sorted,
        _ => !is_rekindles(&ty.node.name) && !ty.node.name.starts_with("Handle<"),
    })
}
