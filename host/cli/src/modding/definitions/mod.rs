//! Rust definitions of a game's types, from their schemas.
//!
//! Each has the identity, the parts and the order of the game's own, so the same compiler lays it out alike. The host
//! compares the two when the mod loads.

mod items;
mod spelling;
mod types;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::check::Survey;
pub use types::ENGINES;
use types::Type;

/// A name as Rust takes it, if it can.
fn identifier(name: &str) -> Option<String> {
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    // The parser knows only the keywords of earlier editions.
    let spellings =
        [name.to_owned(), format!("r#{name}")].into_iter().skip(usize::from(name == "gen"));
    spellings.filter(|_| is_word).find(|spelling| syn::parse_str::<syn::Ident>(spelling).is_ok())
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
