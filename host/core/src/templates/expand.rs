//! Writes a template out: each node with all that it inherits, and each value packed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::TypeIndex;
use rekindle_api::__host::{Writer, pack};
use rekindle_api::{Entity, Error, ErrorKind, Reflect, Value, WorldTransform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::KnownType;
use super::{Flaw, Sources};
use crate::nearest;
use crate::state::templates::{Content, Setting, Template, TemplateSource, local, with_references};
use crate::state::types::{FileRules, Spelling, Values, patched_as};
use crate::state::{Declared, DeclaredEntity};
use crate::store::{Column, NONE, show};

/// Its local ids are the positions of its nodes.
pub struct Expansion {
    pub nodes: Vec<Node>,
}

#[derive(Clone)]
pub struct Node {
    name: Rc<str>,
    /// The top node has its own position.
    parent: u32,
    values: Vec<(Rc<KnownType>, Vec<u8>)>,
    /// The outermost source that has it, and its position there.
    pub written: (Rc<TemplateSource>, usize),
}

/// An expansion while one source is laid over it.
struct Overlay<'a> {
    source: &'a Rc<TemplateSource>,
    nodes: &'a mut Vec<Node>,
    /// The position of each of the source's nodes in `nodes`.
    positions: Vec<u32>,
    /// The children that no node of this source has made or taken, by parent and name.
    inherited: FxHashMap<(u32, Rc<str>), u32>,
}

impl Sources {
    /// The source must have passed its [survey](Self::survey).
    pub fn expand(&mut self, source: &Rc<TemplateSource>) -> Result<Rc<Expansion>, Flaw> {
        if let Some(known) = self.expansions.get(&source.origin) {
            return known.clone();
        }
        let top = Node {
            name: "".into(),
            parent: 0,
            values: Vec::new(),
            written: (Rc::clone(source), 0),
        };
        let mut nodes = vec![top];
        let outcome =
            self.layers(source).iter().try_for_each(|layer| self.lay_over(layer, &mut nodes));
        let outcome = outcome.map(|()| Rc::new(Expansion { nodes }));
        self.expansions.insert(source.origin.clone(), outcome.clone());
        outcome
    }

    fn lay_over(&mut self, source: &Rc<TemplateSource>, nodes: &mut Vec<Node>) -> Result<(), Flaw> {
        let mut used = BTreeMap::new();
        for (named, mentions) in &source.uses {
            let inner = self.used_by(source, named, mentions.line)?;
            used.insert(named, self.expand(&inner).map_err(|flaw| flaw.within(source))?);
        }
        let mut overlay =
            Overlay { source, nodes, positions: Vec::new(), inherited: FxHashMap::default() };
        overlay.inherit(1);
        for (at, node) in source.nodes.iter().enumerate() {
            let position = overlay.place(at);
            if let Some(named) = &node.uses {
                overlay.copy_in(position, &used[named]);
            }
        }

        let Overlay { nodes, positions, .. } = overlay;
        let names = Names {
            source,
            positions: &positions,
            family: nodes.iter().map(|it| (it.parent, Rc::clone(&it.name))).collect(),
            index: OnceCell::new(),
        };
        for (node, &position) in source.nodes.iter().zip(&positions) {
            for setting in &node.settings {
                let Ok(known) = self.types.find(&setting.ty) else { continue };
                let node = &mut nodes[position as usize];
                let packed = match &setting.content {
                    Content::Packed(packed) => with_references(&known.repr.schema, packed, |at| {
                        local(positions[at as usize])
                    })
                    .into(),
                    Content::Written(path, given) => {
                        let rules = FileRules {
                            defaults: known.defaults(),
                            entity_called: &|name| names.find(name),
                        };
                        let mut spelling = Spelling::with(rules);
                        let packed =
                            write(&mut spelling, &known, node.value(known.ty), path, given);
                        self.assets.append(&mut spelling.assets);
                        packed.map_err(|error| {
                            flaw_in(source, setting, &spelling.failed_at, &error)
                        })?
                    }
                };
                node.set(known, packed);
            }
        }
        Ok(())
    }

    /// The nodes as a declaration, with the local ids `ids`. Each child gets a `WorldTransform`.
    pub fn declared(&mut self, expansion: &Expansion, ids: &[u32]) -> Declared {
        let placed = self.types.find(&WorldTransform::type_name().into()).ok();
        let unplaced = pack(&WorldTransform::default());
        let (mut entities, mut columns) = (Vec::new(), BTreeMap::<_, Values>::new());
        for (at, node) in expansion.nodes.iter().enumerate() {
            let (id, is_top) = (local(ids[at]), at == 0);
            entities.push(DeclaredEntity {
                id,
                key: if is_top { Template::TOP_KEY.into() } else { Rc::clone(&node.name) },
                name: Rc::clone(&node.name),
                parent: if is_top { NONE } else { local(ids[node.parent as usize]) },
            });
            let implied = placed.iter().filter(|placed| !is_top && node.value(placed.ty).is_none());
            let values = node.values.iter().map(|(known, packed)| (known, packed));
            for (known, packed) in values.chain(implied.map(|placed| (placed, &unplaced))) {
                let schema = &known.repr.schema;
                let packed = with_references(schema, packed, |at| {
                    ids.get(at as usize).copied().map_or(NONE, local)
                });
                columns
                    .entry(known.ty)
                    .or_insert_with(|| Values::new(schema, 0))
                    .extend(&[id], &packed);
            }
        }
        let columns = columns.into_iter().map(|(ty, values)| (ty, Rc::new(values)));
        Declared { entities: entities.into(), columns: columns.collect(), source: 0 }
    }
}

impl Expansion {
    /// Whether each node but the top has a name of its own.
    pub fn has_unique_names(&self) -> bool {
        let mut names = FxHashSet::default();
        self.nodes[1..].iter().all(|node| !node.name.is_empty() && names.insert(&node.name))
    }

    /// Whether a declaration has the same names and parents, in the same order.
    pub fn has_shape_of(&self, declared: &Declared) -> bool {
        let others = &declared.entities;
        let is_same = |(node, other): (&Node, &DeclaredEntity)| {
            node.name == other.name && others[node.parent as usize].id == other.parent
        };
        self.nodes.len() == others.len() && self.nodes.iter().zip(&**others).skip(1).all(is_same)
    }
}

impl Node {
    fn value(&self, ty: TypeIndex) -> Option<&[u8]> {
        self.values.iter().find(|(known, _)| known.ty == ty).map(|(_, packed)| &packed[..])
    }

    fn set(&mut self, known: Rc<KnownType>, packed: Vec<u8>) {
        self.values.retain(|(other, _)| other.ty != known.ty);
        self.values.push((known, packed));
    }
}

impl Overlay<'_> {
    /// Notes the nodes from this position on as inherited.
    fn inherit(&mut self, first: usize) {
        let named =
            (first as u32..).zip(&self.nodes[first..]).filter(|(_, node)| !node.name.is_empty());
        for (position, node) in named {
            self.inherited.entry((node.parent, Rc::clone(&node.name))).or_insert(position);
        }
    }

    /// Finds or makes the node for one of the source's.
    fn place(&mut self, at: usize) -> u32 {
        let (node, written) = (&self.source.nodes[at], (Rc::clone(self.source), at));
        let parent = self.positions.get(node.parent as usize).copied();
        let found = parent
            .map_or(Some(0), |parent| self.inherited.remove(&(parent, Rc::clone(&node.name))));
        let position = found.unwrap_or(self.nodes.len() as u32);
        match (found, parent) {
            (None, Some(parent)) => self.nodes.push(Node {
                name: Rc::clone(&node.name),
                parent,
                values: Vec::new(),
                written,
            }),
            _ if self.source.amends => {}
            _ => self.nodes[position as usize].written = written,
        }
        self.positions.push(position);
        position
    }

    /// Gives a node the values and the descendants of another template's top.
    fn copy_in(&mut self, position: u32, inner: &Expansion) {
        let first = self.nodes.len();
        let moved = |at: u32| if at == 0 { position } else { first as u32 + at - 1 };
        let copy = |(known, packed): &(Rc<KnownType>, Vec<u8>)| {
            (
                Rc::clone(known),
                with_references(&known.repr.schema, packed, |at| local(moved(at))).into_owned(),
            )
        };
        for (known, packed) in inner.nodes[0].values.iter().map(copy) {
            self.nodes[position as usize].set(known, packed);
        }
        self.nodes.extend(inner.nodes[1..].iter().map(|node| Node {
            name: Rc::clone(&node.name),
            parent: moved(node.parent),
            values: node.values.iter().map(copy).collect(),
            written: node.written.clone(),
        }));
        self.inherit(first);
    }
}

/// The entities that a source's values can name.
struct Names<'a> {
    source: &'a TemplateSource,
    positions: &'a [u32],
    /// The parent and the name of each node of the expansion.
    family: Vec<(u32, Rc<str>)>,
    /// By parent and name, and for the source's own nodes by name alone. There is no position where several share a
    /// key.
    index: OnceCell<FxHashMap<NameKey, Option<u32>>>,
}

type NameKey = (Option<u32>, Rc<str>);

impl Names<'_> {
    fn index(&self) -> &FxHashMap<NameKey, Option<u32>> {
        self.index.get_or_init(|| {
            let own = self
                .source
                .nodes
                .iter()
                .zip(self.positions)
                .map(|(node, &at)| ((None, Rc::clone(&node.name)), at));
            let below = (0..)
                .zip(&self.family)
                .skip(1)
                .map(|(at, (parent, name))| ((Some(*parent), Rc::clone(name)), at));
            let mut index = FxHashMap::default();
            for (key, at) in own.chain(below) {
                index.entry(key).and_modify(|only| *only = None).or_insert(Some(at));
            }
            index.entry((None, self.source.origin.short_name().into())).or_insert(Some(0));
            index
        })
    }

    /// An entity by its name, or by the names on the way to it, as in `tank/barrel`.
    fn find(&self, text: &str) -> Result<Entity, Error> {
        if text.is_empty() {
            return Ok(Entity::NONE);
        }
        let index = self.index();
        let step = |above: Option<u32>, name: &str| {
            let inherited = || index.get(&(Some(0), name.into())).filter(|_| above.is_none());
            match index.get(&(above, name.into())).or_else(inherited) {
                Some(&Some(at)) => Ok(Some(at)),
                Some(None) => Err(Error::of(
                    ErrorKind::Conflict,
                    format!("several entities are called `{name}`; give one a name of its own"),
                )),
                None => {
                    let others =
                        index.keys().filter(|(parent, name)| *parent == above && !name.is_empty());
                    Err(Error::of(
                        ErrorKind::NotFound,
                        format!(
                            "there is no entity `{name}`{}",
                            nearest(name, others.map(|key| &key.1))
                        ),
                    ))
                }
            }
        };
        let found = match index.contains_key(&(None, text.into())) {
            true => step(None, text)?,
            false => text.split('/').try_fold(None, step)?,
        };
        Ok(show(found.map_or(NONE, local)))
    }
}

/// Packs a value that is written over the one `below`, or else over the type's default.
fn write(
    spelling: &mut Spelling<'_>,
    known: &KnownType,
    below: Option<&[u8]>,
    path: &str,
    given: &Value,
) -> Result<Vec<u8>, Error> {
    let (repr, mut out) = (&known.repr, Writer::default());
    if path.is_empty() {
        spelling.write((&repr.schema, 0), given, below, &mut out)?;
    } else {
        let lacking = || {
            Error::of(
                ErrorKind::Invalid,
                "there is no such component to change, and it has no default",
            )
        };
        let below = below.or(known.defaults().default_value()?).ok_or_else(lacking)?;
        out.bytes = patched_as(spelling, &repr.schema, below, path, given)?;
    }
    if repr.traits.serde {
        Column::decode_copy(repr, &out.bytes, 1)?;
    }
    Ok(out.bytes)
}

/// `failed_at` has the names on the way to the wrong value, the innermost first.
fn flaw_in(
    source: &TemplateSource,
    setting: &Setting,
    failed_at: &[String],
    error: &Error,
) -> Flaw {
    let names: Vec<_> = failed_at.iter().rev().map(String::as_str).collect();
    let line_of =
        |depth| setting.field_lines.iter().find(|(path, _)| *path == names[..depth].join("."));
    let line = (1..=names.len()).rev().find_map(line_of).map_or(setting.line, |(_, line)| *line);
    Flaw::at(source, line, format!("in `{}`, {error}", setting.ty))
}
