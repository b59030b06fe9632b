//! A prefab or a scene as it is written, in `build` or in a file.

use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_api::__host::Writer;
use rekindle_api::{Reflect, Value};
use xxhash_rust::xxh3::Xxh3Default;

use super::IN_FILE;
use crate::state::ModuleId;

/// A prefab by its name, or a scene by its path.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Prefab(Rc<str>),
    Scene(Rc<str>),
}

impl Use {
    pub fn name(&self) -> &Rc<str> {
        let (Self::Prefab(name) | Self::Scene(name)) = self;
        name
    }

    /// What its instances are called.
    pub fn short_name(&self) -> &str {
        match self {
            Self::Prefab(name) => name.rsplit(IN_FILE).next().unwrap_or(name),
            Self::Scene(path) => path,
        }
    }

    /// The path of the file that it names.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Prefab(name) => name.rsplit_once(IN_FILE).map(|(path, _)| path),
            Self::Scene(path) => Some(path),
        }
    }
}

/// One step from a TOML table to a table within it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Into the value of a key.
    Key(Rc<str>),
    /// Into an item of a list.
    Item(usize),
}

/// Where a node is written.
#[derive(Clone)]
pub enum Place {
    /// In a source file and at a line, if the module has said so.
    Code(Option<(Rc<str>, u32)>),
    Table {
        steps: Vec<Step>,
        line: usize,
    },
}

pub struct SourceNode {
    pub name: Rc<str>,
    /// The position of an earlier node. The first node has its own.
    pub parent: u32,
    /// What it starts from.
    pub uses: Option<Use>,
    pub settings: Vec<Setting>,
    pub place: Place,
}

/// What a node says of one component.
pub struct Setting {
    /// The type's name, as it is written.
    pub ty: Rc<str>,
    pub content: Content,
    /// In a file: its line, and those of its fields that are on others, by their paths.
    pub line: usize,
    pub field_lines: Vec<(String, usize)>,
}

pub enum Content {
    /// The whole value. Its local ids are the positions of nodes.
    Packed(Vec<u8>),
    /// A value for the part at a path. What it leaves out is inherited, or else the default.
    Written(String, Value),
}

pub struct TemplateSource {
    /// Its full name. That of an amendment is as it is written.
    pub origin: Use,
    pub amends: bool,
    /// The module that declares it, with a hash of its library or 0. A file has none.
    pub module: Option<(ModuleId, u64)>,
    /// The first is the top one.
    pub nodes: Vec<SourceNode>,
    /// A hash of all that the nodes say.
    pub digest: u64,
    /// Roughly how many bytes their values have.
    pub weight: usize,
    /// What they start from, and the types that they name.
    pub uses: BTreeMap<Use, Mentions>,
    pub types: BTreeMap<Rc<str>, Mentions>,
}

/// The nodes that name one thing.
#[derive(Clone, Copy, Default)]
pub struct Mentions {
    pub count: usize,
    /// In a file, the line of the first.
    pub line: usize,
    /// Whether any of them may leave fields of the type to their defaults.
    pub needs_defaults: bool,
}

impl SourceNode {
    pub fn line(&self) -> usize {
        if let Place::Table { line, .. } = self.place { line } else { 0 }
    }
}

impl TemplateSource {
    pub fn new(origin: Use, module: Option<(ModuleId, u64)>, nodes: Vec<SourceNode>) -> Self {
        let (mut uses, mut types) = (BTreeMap::new(), BTreeMap::new());
        let (mut hasher, mut weight, mut out) = (Xxh3Default::new(), 0, Writer::default());
        for node in &nodes {
            out.counted(node.name.as_bytes());
            out.number(node.parent as usize);
            out.counted(node.uses.as_ref().map_or("", |it| it.name()).as_bytes());
            if let Some(used) = &node.uses {
                uses.entry(used.clone())
                    .or_insert(Mentions { line: node.line(), ..Mentions::default() })
                    .count += 1;
            }
            out.number(node.settings.len());
            for Setting { ty, content, line, .. } in &node.settings {
                let mentions = types
                    .entry(Rc::clone(ty))
                    .or_insert(Mentions { line: *line, ..Mentions::default() });
                mentions.count += 1;
                out.counted(ty.as_bytes());
                match content {
                    Content::Packed(packed) => out.counted(packed),
                    Content::Written(path, value) => {
                        mentions.needs_defaults = true;
                        out.counted(path.as_bytes());
                        value.encode(&mut out);
                    }
                }
            }
            hasher.update(&out.bytes);
            weight += out.bytes.len();
            out.bytes.clear();
        }
        Self { origin, amends: false, module, nodes, digest: hasher.digest(), weight, uses, types }
    }

    /// The path of the file that it is written in.
    pub fn file(&self) -> Option<&str> {
        self.origin.file().filter(|_| self.module.is_none())
    }
}
