//! What the game remembers of a module, whether or not it is running.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};

use super::ModuleId;
use super::types::Values;
use crate::migrate::Precedence;
use crate::store::show;

/// The entities that a `build` spawned, as it left them.
#[derive(Clone, Default)]
pub struct Declared {
    /// In the order of spawning.
    pub entities: Rc<[DeclaredEntity]>,
    pub columns: BTreeMap<TypeIndex, Rc<Values>>,
    /// A hash of the library that declares them, or 0 for a linked module.
    pub source: u64,
}

#[derive(Clone, PartialEq)]
pub struct DeclaredEntity {
    /// `NONE` for one that `build` despawned again, which only keeps its place in the order.
    pub id: Entity,
    /// The name that it was spawned with, by which the next build's is matched to it.
    pub key: Rc<str>,
    pub name: Rc<str>,
    pub parent: Entity,
}

impl DeclaredEntity {
    /// Its name, or else its id.
    pub fn label(&self) -> String {
        if self.name.is_empty() { show(self.id).to_string() } else { self.name.to_string() }
    }
}

impl Declared {
    /// Whether the two have the same entities and values, whatever code they came from.
    pub fn says_the_same(&self, other: &Self) -> bool {
        self.entities == other.entities && self.columns == other.columns
    }

    /// Whether both come from the same code, so that no value differs because of an edit.
    pub fn has_source_of(&self, other: &Self) -> bool {
        self.source != 0 && self.source == other.source
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty() && self.columns.is_empty()
    }

    /// What it says of the chosen entities.
    pub fn filtered(&self, chosen: impl Fn(Entity) -> bool) -> Self {
        let columns = self.columns.iter().map(|(&ty, all)| (ty, Rc::new(all.filtered(&chosen))));
        Self {
            entities: self.entities.iter().filter(|entity| chosen(entity.id)).cloned().collect(),
            columns: columns.filter(|(_, all)| !all.keys().is_empty()).collect(),
            source: self.source,
        }
    }
}

/// All that the next declaration of some entities is compared with.
#[derive(Clone, Default)]
pub struct SceneBase {
    /// The last declaration.
    pub declared: Declared,
    /// What earlier ones had and it lacks, by the edit that took it, oldest first.
    pub withdrawn: Vec<Declared>,
    /// The entities, or with a type the components, that were in the game before they were declared.
    /// They stay when they are declared no longer.
    pub found: BTreeSet<(Entity, Option<TypeIndex>)>,
    /// The names and parents that edits have replaced, by entity and by what was declared until then.
    pub names: BTreeMap<(Entity, Rc<str>), Overruled<Rc<str>>>,
    pub parents: BTreeMap<(Entity, Entity), Overruled<Entity>>,
    /// Oldest first.
    pub casts: Vec<Cast>,
    pub precedence: Precedence,
}

/// The entities that some earlier declarations have had, in their order.
#[derive(Clone)]
pub struct Cast {
    /// One for each of those declarations.
    pub digests: Vec<u64>,
    pub ids: Rc<[Entity]>,
}

/// A name or a parent that an edit has replaced.
#[derive(Clone)]
pub struct Overruled<T> {
    pub live: T,
    /// The entity's position among its parent's children.
    pub position: u32,
    /// What took its place.
    pub successor: T,
}

impl SceneBase {
    /// The withdrawn declarations, oldest first, and then the last one.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = &Declared> {
        self.withdrawn.iter().chain([&self.declared])
    }

    pub fn layers_mut(&mut self) -> impl Iterator<Item = &mut Declared> {
        self.withdrawn.iter_mut().chain([&mut self.declared])
    }

    /// Forgets all that was ever declared of the chosen entities.
    pub fn forget(&mut self, chosen: impl Fn(Entity) -> bool) {
        self.layers_mut().for_each(|layer| *layer = layer.filtered(|entity| !chosen(entity)));
        self.withdrawn.retain(|layer| !layer.is_empty());
        self.found.retain(|&(entity, _)| !chosen(entity));
        self.names.retain(|&(entity, _), _| !chosen(entity));
        self.parents.retain(|&(entity, _), _| !chosen(entity));
    }

    /// Takes over what another source has declared of the chosen entities.
    pub fn take_over(&mut self, other: &mut Self, chosen: impl Fn(Entity) -> bool) {
        let layers = other.layers().map(|layer| layer.filtered(&chosen));
        self.withdrawn.extend(layers.filter(|layer| !layer.is_empty()));
        self.found.extend(other.found.iter().filter(|found| chosen(found.0)));
        other.forget(chosen);
    }

    /// Forgets what was declared of one type, or has it count as another's.
    pub fn move_type(&mut self, from: TypeIndex, to: Option<TypeIndex>) {
        for layer in self.layers_mut() {
            let column = layer.columns.remove(&from);
            layer.columns.extend(to.zip(column));
        }
        let found: Vec<_> = self.found.extract_if(.., |&(_, ty)| ty == Some(from)).collect();
        self.found.extend(found.into_iter().filter_map(|(entity, _)| Some((entity, Some(to?)))));
    }
}

#[derive(Clone, Default)]
pub struct Record {
    pub name: String,
    /// The names that it has had, or says that it has.
    pub formerly: Vec<String>,
    /// Whether it has been part of this game, and has not been removed for good.
    pub joined: bool,
    pub started: bool,
    /// What its builds have declared.
    pub base: SceneBase,
}

#[derive(Clone, Default)]
pub struct Records(Vec<Record>);

impl Records {
    pub fn find(&self, name: &str) -> Option<ModuleId> {
        self.0.iter().position(|record| record.name == name).map(|at| at as ModuleId)
    }

    pub fn intern(&mut self, name: &str) -> ModuleId {
        self.find(name).unwrap_or_else(|| {
            self.0.push(Record { name: name.into(), ..Record::default() });
            self.0.len() as ModuleId - 1
        })
    }

    /// Forgets all of a module but its number.
    pub fn clear(&mut self, id: ModuleId) {
        self[id] = Record { name: std::mem::take(&mut self[id].name), ..Record::default() };
    }

    /// Gives a module another name. A record that had that name gets the former one.
    pub fn rename(&mut self, id: ModuleId, name: &str) {
        let former = self[id].name.clone();
        if let Some(other) = self.find(name) {
            self[other].name.clone_from(&former);
        }
        self[id].name = name.into();
        self.add_former_name(id, former);
    }

    pub fn add_former_name(&mut self, id: ModuleId, former: String) {
        let Record { name, formerly, .. } = &mut self[id];
        formerly.push(former);
        formerly.retain(|other| other != name);
        formerly.sort_unstable();
        formerly.dedup();
    }

    pub fn iter(&self) -> impl Iterator<Item = (ModuleId, &Record)> {
        (0..).zip(&self.0)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.0.iter_mut()
    }
}

impl std::ops::Index<ModuleId> for Records {
    type Output = Record;

    fn index(&self, id: ModuleId) -> &Record {
        &self.0[id as usize]
    }
}

impl std::ops::IndexMut<ModuleId> for Records {
    fn index_mut(&mut self, id: ModuleId) -> &mut Record {
        &mut self.0[id as usize]
    }
}
