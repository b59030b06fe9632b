//! Rust definitions of a game's types, from their schemas.
//!
//! Each has the identity, the parts and the order of the game's own, so the same compiler lays it out alike. The host
//! compares the two when the mod loads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rekindle::__host::Reader;
use rekindle::schema::{Field, Kind, Node, Schema};

use crate::check::{GameType, Survey};

/// Those whose types a mod takes from Rekindle's own crates.
pub const ENGINES: [&str; 3] = ["audio", "physics", "scripts"];
/// The types of the API that are `Copy` and `PartialEq`, as far as that matters here.
const PLAIN: [&str; 2] = ["rekindle::Color", "rekindle::Transform"];

/// A node, with the schema that its parts are in.
#[derive(Clone, Copy)]
struct Type<'a> {
    schema: &'a Schema,
    node: &'a Node,
}

impl<'a> Type<'a> {
    fn root(schema: &'a Schema) -> Self {
        Self { schema, node: schema.root() }
    }

    fn part(self, index: u32) -> Self {
        Self { node: self.schema.node(index), ..self }
    }

    /// Itself, and all that it is made of.
    fn within(self) -> Vec<Self> {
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
    fn is_the_games(self) -> bool {
        let name = &self.node.name;
        matches!(self.node.kind, Kind::Struct(_) | Kind::Enum(_))
            && !(name.starts_with('(') || name.starts_with("Handle<") || name == "Duration")
            && !(name.starts_with("glam::") || is_rekindles(name))
    }
}

fn is_rekindles(name: &str) -> bool {
    let krate = name.split("::").next().unwrap_or_default();
    let is_engine = |engine: &&str| {
        krate.strip_suffix("_types").unwrap_or(krate) == format!("rekindle_{engine}")
    };
    ["rekindle", "rekindle_api"].contains(&krate) || ENGINES.iter().any(is_engine)
}

/// A name as Rust takes it, if it can.
fn identifier(name: &str) -> Option<String> {
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    // The parser knows only the keywords of earlier editions.
    let spellings =
        [name.to_owned(), format!("r#{name}")].into_iter().skip(usize::from(name == "gen"));
    spellings.filter(|_| is_word).find(|spelling| syn::parse_str::<syn::Ident>(spelling).is_ok())
}

fn is_tuple(fields: &[Field]) -> bool {
    fields.iter().enumerate().all(|(at, field)| field.name == at.to_string())
}

/// Where a definition stands: in a module that is named after its crate, under a name of its own.
#[derive(Clone, PartialEq)]
struct Path {
    module: String,
    name: String,
}

pub struct Definitions<'a> {
    survey: &'a Survey,
    /// By identity.
    types: BTreeMap<&'a str, (Type<'a>, Path)>,
    /// The identities of the game's types that cannot be shared.
    pub left_out: Vec<String>,
}

impl<'a> Definitions<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        let services =
            survey.services.iter().flat_map(|service| [&service.request, &service.reply]);
        let schemas = survey.types.iter().map(|it| &it.schema).chain(services);
        let all =
            schemas.flat_map(|schema| Type::root(schema).within()).filter(|ty| ty.is_the_games());
        let mut definitions = Self { survey, types: BTreeMap::new(), left_out: Vec::new() };
        for (name, ty) in BTreeMap::from_iter(all.map(|ty| (&*ty.node.name, ty))) {
            let path = definitions.free_path(name);
            definitions.types.insert(name, (ty, path));
        }
        // One that is left out takes those along that hold it.
        while let Some(name) = definitions.first_unwritable() {
            definitions.types.remove(name);
            definitions.left_out.push(name.into());
        }
        definitions.left_out.sort();
        definitions
    }

    fn first_unwritable(&self) -> Option<&'a str> {
        self.types
            .iter()
            .find(|(_, (ty, path))| self.definition(*ty, path).is_none())
            .map(|(name, _)| *name)
    }

    /// `game::Timer<f32>` becomes `game::TimerF32`.
    fn free_path(&self, identity: &str) -> Path {
        let base = identity.split('<').next().unwrap_or_default();
        let (place, own) = base.rsplit_once("::").unwrap_or(("", base));
        let arguments = identity[base.len()..]
            .split(|letter: char| !letter.is_alphanumeric() && letter != ':' && letter != '_');
        let mut name = String::new();
        for word in [own].into_iter().chain(arguments.filter_map(|it| it.rsplit("::").next())) {
            let mut letters =
                word.chars().filter(|letter| letter.is_alphanumeric() || *letter == '_');
            name.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
        }
        let module = identifier(&place.replace("::", "_")).unwrap_or_else(|| "others".into());
        let name = identifier(&name).unwrap_or_else(|| "Type".into());
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let mut paths = [name.clone()]
            .into_iter()
            .chain(numbered)
            .map(|name| Path { module: module.clone(), name });
        paths
            .find(|path| self.types.values().all(|(_, other)| other != path))
            .expect("there is no end of numbers")
    }

    /// All definitions, in their modules.
    pub fn source(&self) -> String {
        let mut modules = BTreeMap::<&str, String>::new();
        for (ty, path) in self.types.values() {
            let items = self.definition(*ty, path).into_iter().chain(self.default(ty.node, path));
            for item in items.chain(self.service(ty.node, path)) {
                *modules.entry(&path.module).or_default() += &format!("\n{item}");
            }
        }
        let mut text = String::new();
        for (module, items) in modules {
            let items =
                format!("use std::collections::*;\n\nuse rekindle_api::prelude::*;\n{items}");
            let _ = write!(
                text,
                "\npub use self::{module}::*;\npub mod {module} {{\n{}}}\n",
                indented(&items)
            );
        }
        text
    }
}

fn indented(text: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

/// Naming types. Each method gives nothing for one that cannot be written.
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

    fn spelled(&self, ty: Type<'_>, module: &str) -> Option<String> {
        let (name, part) = (&ty.node.name, |index| self.spelled(ty.part(index), module));
        let known = |path: &str| self.unless_hidden(path, module);
        let collection = || match name.split('<').next()? {
            "Vec" => Some(known("std::vec::Vec")),
            other @ ("VecDeque" | "BTreeSet" | "BTreeMap" | "HashSet" | "HashMap")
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

/// Whether `Hash`, or `Ord` for a map that `is_sorted`, can be derived for all of a type.
fn is_fit_for_a_key(key: Type<'_>, is_sorted: bool) -> bool {
    key.within().into_iter().all(|ty| match ty.node.kind {
        Kind::F32 | Kind::F64 | Kind::Set(_) | Kind::Map(..) => false,
        _ if ty.node.name.starts_with("glam::") || ty.node.name == "rekindle::Key" => !is_sorted,
        _ => !is_rekindles(&ty.node.name) && !ty.node.name.starts_with("Handle<"),
    })
}

/// Writing definitions.
impl Definitions<'_> {
    fn definition(&self, ty: Type<'_>, Path { module, name }: &Path) -> Option<String> {
        let (repr, body) = match &ty.node.kind {
            _ if ty.node.hides_fields => return None,
            Kind::Struct(fields) => {
                let end = if is_tuple(fields) { ";" } else { "" };
                (
                    struct_repr(ty, fields),
                    format!("struct {name}{}{end}", self.fields(ty, fields, "pub ", module)?),
                )
            }
            Kind::Enum(variants) => {
                let (repr, tags) = enum_repr(&ty.node.repr)?;
                let mut lines = String::new();
                for (at, variant) in variants.iter().enumerate() {
                    let (name, fields) =
                        (identifier(&variant.name)?, self.fields(ty, &variant.fields, "", module)?);
                    let tag = tags.get(&at).map(|tag| format!(" = {tag}")).unwrap_or_default();
                    lines += &format!("{name}{fields}{tag},\n");
                }
                (repr, format!("enum {name} {{\n{}}}", indented(&lines)))
            }
            _ => return None,
        };
        let is_resource = self.game_type(ty.node).is_some_and(|it| it.is_resource);
        let mut text = String::from(if is_resource { "/// A resource.\n" } else { "" });
        let _ = writeln!(
            text,
            "#[derive({})]\n#[reflect(identity = {:?})]",
            self.derives(ty).join(", "),
            ty.node.name
        );
        repr.iter().for_each(|hints| _ = writeln!(text, "#[repr({hints})]"));
        Some(format!("{text}pub {body}\n"))
    }

    fn fields(
        &self,
        ty: Type<'_>,
        fields: &[Field],
        visibility: &str,
        module: &str,
    ) -> Option<String> {
        let types = fields.iter().map(|field| self.spelled(ty.part(field.node), module));
        let types = types.collect::<Option<Vec<_>>>()?;
        if fields.is_empty() {
            return Some(String::new());
        }
        if is_tuple(fields) {
            return Some(format!(
                "({})",
                Vec::from_iter(types.iter().map(|ty| format!("{visibility}{ty}"))).join(", ")
            ));
        }
        let line = |(field, ty): (&Field, String)| {
            Some(format!("{visibility}{}: {ty},\n", identifier(&field.name)?))
        };
        Some(format!(
            " {{\n{}}}",
            indented(&fields.iter().zip(types).map(line).collect::<Option<String>>()?)
        ))
    }

    fn derives(&self, ty: Type<'_>) -> Vec<&'static str> {
        let parts = ty.within();
        let is_plain =
            parts.iter().all(|it| !is_rekindles(&it.node.name) || PLAIN.contains(&&*it.node.name));
        let has_heap =
            parts.iter().any(|it| it.node.kind.is_indirect() || it.node.kind == Kind::String);
        let mut keyed = BTreeSet::new();
        for holder in self.types.values().flat_map(|(other, _)| other.within()) {
            if let Kind::Set(key) | Kind::Map(key, _) = holder.node.kind
                && holder.part(key).within().iter().any(|it| it.node.name == ty.node.name)
            {
                keyed.insert(holder.node.name.starts_with("BTree"));
            }
        }
        let is_key = |is_sorted| keyed.contains(&is_sorted) && is_fit_for_a_key(ty, is_sorted);
        let traits = [
            ("Reflect, Clone", true),
            ("Copy", is_plain && !has_heap),
            ("Debug", true),
            ("PartialEq", is_plain || is_key(false) || is_key(true)),
            ("Eq", is_key(false) || is_key(true)),
            ("Hash", is_key(false)),
            ("PartialOrd, Ord", is_key(true)),
        ];
        traits.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name).collect()
    }

    fn game_type(&self, node: &Node) -> Option<&GameType> {
        self.survey.types.iter().find(|it| it.schema.root().name == node.name)
    }

    /// The game's own default, from its packed form, since other crates' types cannot all be spelled out.
    fn default(&self, node: &Node, Path { name, .. }: &Path) -> Option<String> {
        let GameType { schema, default, .. } = self.game_type(node)?;
        let packed = default.as_ref()?;
        let value = schema.read(0, &mut Reader::new(packed)).ok()?.to_string();
        let shown = String::from_iter(
            value.chars().take(200).map(|it| if it.is_control() { ' ' } else { it }),
        );
        Some(format!(
            "impl ::std::default::Default for {name} {{\n    // {shown}\n    fn default() -> Self {{\n        \
             ::rekindle_api::__host::unpack(b\"{}\").expect(\"the game has packed it\")\n    }}\n}}\n",
            packed.escape_ascii()
        ))
    }

    fn service(&self, node: &Node, Path { module, name }: &Path) -> Option<String> {
        let service = self.survey.services.iter().find(|service| service.name == node.name)?;
        let reply = self.spelled(Type::root(&service.reply), module)?;
        Some(format!("impl ::rekindle_api::Service for {name} {{\n    type Reply = {reply};\n}}\n"))
    }
}

/// A schema does not say whether a struct is `repr(C)`, but its offsets do where that matters.
fn struct_repr(ty: Type<'_>, fields: &[Field]) -> Vec<String> {
    let (mut end, mut align, mut is_in_order) = (0_u64, 1, true);
    for field in fields {
        let part = ty.part(field.node).node;
        is_in_order &= field.offset == end.next_multiple_of(part.align.max(1));
        (end, align) = (field.offset + part.size, align.max(part.align));
    }
    let in_order = (is_in_order && fields.len() > 1).then(|| "C".to_owned());
    in_order
        .into_iter()
        .chain((ty.node.align > align).then(|| format!("align({})", ty.node.align)))
        .collect()
}

/// The `repr` attributes and the explicit discriminants in text such as `u8,[(0, 5), (2, 9)]`.
fn enum_repr(text: &str) -> Option<(Vec<String>, BTreeMap<usize, i128>)> {
    let (hints, tags) = text.split_once('[')?;
    if !hints.chars().all(|letter| letter.is_ascii_alphanumeric() || " ,()".contains(letter)) {
        return None;
    }
    let numbers = Vec::from_iter(tags.split(['(', ')', ',', ' ', ']']).filter(|it| !it.is_empty()));
    let tags =
        numbers.chunks(2).map(|pair| Some((pair[0].parse().ok()?, pair.get(1)?.parse().ok()?)));
    // The derive keeps the text as it is written, with a comma after each attribute's.
    let attributes = hints.replace(", ", "\0");
    let attributes = attributes.split_terminator(',').map(|it| it.replace('\0', ", "));
    Some((attributes.collect(), tags.collect::<Option<_>>()?))
}
