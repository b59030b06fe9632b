//! The prefabs and the instances that a running `build` has declared so far.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::{Error, ErrorKind, Value};
use rustc_hash::FxHashMap;

use super::{
    Content, IN_FILE, Place, Setting, SourceNode, TemplateSource, Use, is_local, local,
    with_references,
};
use crate::state::ModuleId;
use crate::store::{Given, NONE, Repr};

#[derive(Default)]
pub struct Drafts {
    prefabs: Vec<Draft>,
    /// For each local id that has been given out, the positions of its prefab and of its node.
    nodes: Vec<(usize, u32)>,
    /// Why a value could not be kept. The call that brought it had taken it, and so could not fail.
    failure: Option<Error>,
    pub instances: FxHashMap<Entity, Use>,
    pub places: Vec<(Entity, Rc<str>, u32)>,
}

struct Draft {
    name: Rc<str>,
    amends: bool,
    nodes: Vec<SourceNode>,
}

fn invalid(message: String) -> Error {
    Error::of(ErrorKind::Invalid, message)
}

impl Drafts {
    pub fn add(&mut self, name: &str, amends: bool) -> Result<Entity, Error> {
        if name.is_empty() || (name.contains(IN_FILE) && !amends) {
            return Err(invalid(format!(
                "a prefab cannot be called {name:?}; give it a name without `{IN_FILE}`"
            )));
        }
        self.prefabs.push(Draft { name: name.into(), amends, nodes: Vec::new() });
        Ok(self.add_node(self.prefabs.len() - 1, 0, ""))
    }

    pub fn add_child(&mut self, parent: Entity, name: &str) -> Result<Entity, Error> {
        let (prefab, parent) = self.position(parent)?;
        Ok(self.add_node(prefab, parent, name))
    }

    fn add_node(&mut self, prefab: usize, parent: u32, name: &str) -> Entity {
        let nodes = &mut self.prefabs[prefab].nodes;
        self.nodes.push((prefab, nodes.len() as u32));
        nodes.push(SourceNode {
            name: name.into(),
            parent,
            uses: None,
            settings: Vec::new(),
            place: Place::Code(None),
        });
        local(self.nodes.len() as u32 - 1)
    }

    fn position(&self, node: Entity) -> Result<(usize, u32), Error> {
        let found = self.nodes.get(node.index as usize).filter(|_| is_local(node));
        found
            .copied()
            .ok_or_else(|| invalid("this is no node of a prefab that this `build` declares".into()))
    }

    fn node(&mut self, node: Entity) -> Result<&mut SourceNode, Error> {
        let (prefab, at) = self.position(node)?;
        Ok(&mut self.prefabs[prefab].nodes[at as usize])
    }

    pub fn extend(&mut self, node: Entity, prefab: &str) -> Result<(), Error> {
        match &mut self.node(node)?.uses {
            Some(other) => Err(invalid(format!(
                "this extends `{}` already, and cannot extend `{prefab}` too",
                other.name()
            ))),
            uses => {
                *uses = Some(Use::Prefab(prefab.into()));
                Ok(())
            }
        }
    }

    pub fn insert(
        &mut self,
        node: Entity,
        given: Given<'_>,
        repr_of: impl Fn(TypeIndex) -> Arc<Repr>,
    ) -> Result<(), Error> {
        let (prefab, at) = self.position(node)?;
        for (&ty, packed) in given.types().iter().zip(given.into_packed(&repr_of)) {
            let repr = repr_of(ty);
            match packed.and_then(|packed| self.by_positions(prefab, &repr, &packed)) {
                Ok(packed) => self.prefabs[prefab].nodes[at as usize]
                    .settings
                    .push(setting(repr.name(), Content::Packed(packed))),
                Err(error) => self.failure = self.failure.take().or(Some(error)),
            }
        }
        Ok(())
    }

    /// A value that refers to its prefab's nodes by their positions.
    fn by_positions(&self, prefab: usize, repr: &Repr, packed: &[u8]) -> Result<Vec<u8>, Error> {
        let mut is_foreign = false;
        let packed =
            with_references(&repr.schema, packed, |node| match self.nodes.get(node as usize) {
                Some(&(its_prefab, at)) if its_prefab == prefab => local(at),
                _ => {
                    is_foreign = true;
                    NONE
                }
            });
        if is_foreign {
            let (ty, name) = (repr.short_name(), &self.prefabs[prefab].name);
            return Err(invalid(format!(
                "the `{ty}` of the prefab `{name}` has the id of a part of another prefab"
            )));
        }
        Ok(packed.into())
    }

    pub fn set(&mut self, node: Entity, address: &str, value: Value) -> Result<(), Error> {
        let (ty, path) = address.split_once('.').unwrap_or((address, ""));
        self.node(node)?.settings.push(setting(ty, Content::Written(path.into(), value)));
        Ok(())
    }

    pub fn place(&mut self, entity: Entity, file: &str, line: u32) {
        let repeated = self.places.last().map(|last| &last.1).filter(|last| ***last == *file);
        let file = repeated.map_or_else(|| file.into(), Rc::clone);
        if !is_local(entity) {
            self.places.push((entity, file, line));
        } else if let Ok(node) = self.node(entity) {
            node.place = Place::Code(Some((file, line)));
        }
    }

    /// `library` is a hash of the module's, or 0 for a linked one.
    pub fn finish(self, module: ModuleId, library: u64) -> Result<Vec<Rc<TemplateSource>>, Error> {
        let source = |Draft { name, amends, nodes }| {
            Rc::new(TemplateSource {
                amends,
                ..TemplateSource::new(Use::Prefab(name), Some((module, library)), nodes)
            })
        };
        self.failure.map_or_else(|| Ok(self.prefabs.into_iter().map(source).collect()), Err)
    }
}

fn setting(ty: &str, content: Content) -> Setting {
    Setting { ty: ty.into(), content, line: 0, field_lines: Vec::new() }
}
