//! Makes instances.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::{Writer, pack, unpack};
use rekindle_api::glam::Mat4;
use rekindle_api::schema::{Kind, Schema};
use rekindle_api::{Error, ErrorKind, Reflect, Transform, Value, WorldTransform};
use rustc_hash::FxHashMap;

use super::references::{offsets, replace};
use super::{IN_FILE, NodeId, Override, TOP, Tag, Template, TemplateId, Use};
use crate::migrate::Migration;
use crate::nearest;
use crate::state::types::Values;
use crate::state::{ModuleId, State, not_in_build};
use crate::store::{Column, Given, Mould, NONE, Owner, Repr, show};

/// A template in the form that is quickest to copy.
pub(super) struct Ready {
    template: Rc<Template>,
    name: Rc<str>,
    /// By a node's position in the template.
    moulds: Vec<Vec<Mould>>,
    positions: FxHashMap<NodeId, usize>,
    /// Whether any value refers to a node.
    has_references: bool,
}

impl Ready {
    fn new(state: &State, template: &Rc<Template>) -> Result<Self, Error> {
        let declared = &template.base.declared;
        let mut ready = Self {
            template: Rc::clone(template),
            name: template.origin.short_name().into(),
            moulds: declared.entities.iter().map(|_| Vec::new()).collect(),
            positions: declared.entities.iter().map(|node| node.id.index).zip(0..).collect(),
            has_references: false,
        };
        for (&ty, values) in &declared.columns {
            let Some(repr) = state.world.repr(ty) else { continue };
            match values.schema == repr.schema {
                true => ready.add(ty, repr, values)?,
                false => ready.add(ty, repr, &converted(state, ty, repr, values)?)?,
            }
        }
        Ok(ready)
    }

    fn add(&mut self, ty: TypeIndex, repr: &Arc<Repr>, values: &Values) -> Result<(), Error> {
        let decode =
            || Column::decode_copy(repr, values.packed(), values.keys().len()).map(Rc::new);
        let column = Mould::can_copy(repr).then(decode).transpose()?;
        let may_refer = repr.schema.nodes.iter().any(|node| node.kind == Kind::Entity);
        for (row, (node, packed)) in values.iter().enumerate() {
            let Some(&at) = self.positions.get(&node.index) else { continue };
            let references = if may_refer { offsets(&repr.schema, packed) } else { Vec::new() };
            self.has_references |= !references.is_empty();
            self.moulds[at].push(match &column {
                Some(column) if references.is_empty() => Mould::copied(ty, column, row),
                _ => Mould::unpacked(ty, packed, references),
            });
        }
        Ok(())
    }
}

/// Values of an earlier version of a type, which a template keeps while its file is broken.
fn converted(
    state: &State,
    ty: TypeIndex,
    repr: &Arc<Repr>,
    old: &Values,
) -> Result<Values, Error> {
    let migration = Migration::after(state.types[ty].renamings.clone(), &old.schema, repr);
    let (mut new, mut out) = (Values::new(&repr.schema, 0), Writer::default());
    old.iter().try_for_each(|(_, packed)| migration.convert(packed, &mut out).map(drop))?;
    new.extend(old.keys(), &out.bytes);
    Ok(new)
}

impl State {
    /// The template that a prefab's name spawns.
    #[inline(always)]
    pub fn offered(&self, name: &str) -> Result<TemplateId, Error> {
        match self.templates.offers.get(name) {
            Some(&Ok(id)) => Ok(id),
            _ => Err(self.no_prefab(name)),
        }
    }

    #[cold]
    fn no_prefab(&self, name: &str) -> Error {
        if let Some(Err(error)) = self.templates.offers.get(name) {
            return error.clone();
        }
        let mut hint = nearest(name, self.prefab_names());
        if hint.is_empty() || name.contains(IN_FILE) {
            hint += "; one from a file can be spawned once that scene has been";
        }
        Error::of(ErrorKind::NotFound, format!("there is no prefab `{name}`{hint}"))
    }

    /// The shortest name of each prefab that can be spawned, sorted.
    pub fn prefab_names(&self) -> Vec<String> {
        let offers = &self.templates.offers;
        let has_shorter = |name: &str, offer| {
            name.rsplit_once(IN_FILE).is_some_and(|(_, short)| offers.get(short) == Some(offer))
        };
        let sound =
            offers.iter().filter(|(name, offer)| offer.is_ok() && !has_shorter(name, *offer));
        let mut names: Vec<_> = sound.map(|(name, _)| name.to_string()).collect();
        names.sort_unstable();
        names
    }

    #[inline(always)]
    fn ready(&mut self, id: TemplateId) -> Result<Rc<Ready>, Error> {
        match self.templates.ready.get(id as usize) {
            Some(Some(ready)) => Ok(Rc::clone(ready)),
            _ => self.make_ready(id),
        }
    }

    #[cold]
    fn make_ready(&mut self, id: TemplateId) -> Result<Rc<Ready>, Error> {
        let ready = Rc::new(Ready::new(self, &self.templates.all[id as usize])?);
        self.templates.ready.resize(self.templates.all.len(), None);
        Ok(Rc::clone(self.templates.ready[id as usize].insert(ready)))
    }

    /// Spawns an instance under a reserved id, or with `NONE` a new one. The `given` components are its own.
    #[inline]
    pub fn instantiate(
        &mut self,
        id: TemplateId,
        (top, owner): (Entity, ModuleId),
        given: Given<'_>,
    ) -> Result<Entity, Error> {
        let types = given.types();
        let is_it = |set: &Rc<[Override]>| {
            set.len() == types.len()
                && set.iter().zip(types).all(|(it, &ty)| it.ty == ty && it.path.is_empty())
        };
        let overrides = match self.templates.overrides.iter().position(is_it) {
            Some(known) => known as u32,
            None => self
                .templates
                .intern(&Vec::from_iter(types.iter().map(|&ty| Override { ty, path: "".into() }))),
        };
        let ready = self.ready(id)?;
        let tag = Tag { template: id, node: TOP, top, overrides };
        let spawned = self.fill(&ready, tag, owner, given)?;
        match top {
            NONE => self.world.names.add(spawned, Rc::clone(&ready.name)),
            reserved => self.world.names.set(reserved, &ready.name),
        }
        Ok(spawned)
    }

    /// In `build`, spawns only the top of an instance. The host fills it once the build has been accepted.
    pub fn declare_instance(
        &mut self,
        named: Use,
        (top, owner): (Entity, ModuleId),
        given: Given<'_>,
    ) -> Result<Entity, Error> {
        let top = if top == NONE { self.reserve(named.short_name()) } else { top };
        self.world.stamp((top, owner), given, &[], &|_| {})?;
        self.world.names.set(top, named.short_name());
        self.staging
            .iter_mut()
            .for_each(|staging| _ = staging.drafts.instances.insert(top, named.clone()));
        Ok(top)
    }

    /// Makes an entity of the scene the top of an instance. It keeps its components, which `overrides` lists.
    pub fn fill_instance(
        &mut self,
        id: TemplateId,
        top: Entity,
        overrides: &[Override],
    ) -> Result<(), Error> {
        let (ready, owner) = (self.ready(id)?, self.world.owner(top).unwrap_or_default());
        let tag = Tag { template: id, node: TOP, top, overrides: self.templates.intern(overrides) };
        self.fill(&ready, tag, owner, Given::NOTHING).map(drop)
    }

    #[inline(always)]
    fn fill(
        &mut self,
        ready: &Ready,
        tag: Tag,
        owner: Owner,
        given: Given<'_>,
    ) -> Result<Entity, Error> {
        if ready.moulds.len() == 1 && !ready.has_references {
            let top = self.world.stamp((tag.top, owner), given, &ready.moulds[0], &|_| {})?;
            self.templates.tags.insert(top, Tag { top, ..tag });
            return Ok(top);
        }
        self.fill_tree(ready, tag, owner, given)
    }

    fn fill_tree(
        &mut self,
        ready: &Ready,
        tag: Tag,
        owner: Owner,
        given: Given<'_>,
    ) -> Result<Entity, Error> {
        let top = if tag.top == NONE { self.world.reserve() } else { tag.top };
        let ids: Vec<_> = [top]
            .into_iter()
            .chain(ready.moulds[1..].iter().map(|_| self.world.reserve()))
            .collect();
        let entity_of = |node| ready.positions.get(&node).map_or(NONE, |&at| ids[at]);
        let refer = |packed: &mut [u8]| replace(packed, entity_of);
        // The top comes last, since nothing may fail once it has taken what is given.
        let stamped = (1..ids.len()).chain([0]).try_for_each(|at| {
            let given = if at == 0 { given } else { Given::NOTHING };
            self.world.stamp((ids[at], owner), given, &ready.moulds[at], &refer).map(drop)
        });
        if let Err(error) = stamped {
            for &id in ids[1..].iter().rev() {
                self.world.despawn(id);
                self.world.unreserve(id);
            }
            self.world.unreserve(top);
            return Err(error);
        }
        self.templates.tags.insert(top, Tag { top, ..tag });
        for (node, &id) in ready.template.base.declared.entities.iter().zip(&ids).skip(1) {
            self.templates.tags.insert(id, Tag { node: node.id.index, top, overrides: 0, ..tag });
            self.world.names.set(id, &node.name);
            // A snapshot may claim any parent.
            let _ = self.world.set_parent(id, entity_of(node.parent.index));
        }
        self.place_in_world(&ids[1..]);
        Ok(top)
    }

    /// Spawns one node of an instance under a reserved id, with no name and no parent yet.
    pub fn spawn_member(
        &mut self,
        entity: Entity,
        tag: Tag,
        owner: Owner,
        entity_of: &dyn Fn(NodeId) -> Entity,
    ) -> Result<(), Error> {
        let ready = self.ready(tag.template)?;
        let moulds = &ready.moulds[ready.positions[&tag.node]];
        self.world
            .stamp((entity, owner), Given::NOTHING, moulds, &|packed| replace(packed, entity_of))?;
        self.templates.tags.insert(entity, tag);
        Ok(())
    }

    /// Spawns a prefab whose own fields are given by name, as in `{Coin: {worth: 50}}`.
    pub fn instantiate_with(
        &mut self,
        owner: ModuleId,
        prefab: &str,
        overrides: &Value,
    ) -> Result<Entity, Error> {
        if self.staging.is_some() {
            return Err(not_in_build("giving an instance its overrides by name"));
        }
        let Value::Struct(components) = overrides else {
            return Err(Error::of(
                ErrorKind::Invalid,
                "give the overrides as components by their types' names",
            ));
        };
        let top = self.instantiate(self.offered(prefab)?, (NONE, owner), Given::NOTHING)?;
        let mut own = Vec::new();
        for (name, given) in components {
            if let Err(error) =
                self.override_with(owner, &format!("{}/{name}", show(top)), given, &mut own)
            {
                self.world.despawn(top);
                return Err(Error::of(error.kind(), format!("nothing was spawned: {error}")));
            }
        }
        own.sort_unstable();
        let (tag, overrides) = (self.templates.tags.get(top), self.templates.intern(&own));
        tag.into_iter().for_each(|tag| self.templates.tags.insert(top, Tag { overrides, ..tag }));
        self.place_in_world(&self.world.family(top)[1..]);
        Ok(top)
    }

    fn override_with(
        &mut self,
        module: ModuleId,
        address: &str,
        given: &Value,
        own: &mut Vec<Override>,
    ) -> Result<(), Error> {
        let (entity, ty, path) = self.locate(address)?;
        match self.world.value(entity, ty).filter(|_| path.is_empty()) {
            Some((column, _)) => add_overrides(&column.repr().schema, (ty, 0), "", given, own),
            None => own.push(Override { ty, path: path.into() }),
        }
        self.set_value(module, address, given)
    }

    /// Gives new children their [`WorldTransform`]s, which would else be wrong until the frame's end. Parents come
    /// first in the list.
    pub fn place_in_world(&mut self, children: &[Entity]) {
        let (Some(own), Some(placed)) =
            (self.types.find("rekindle::Transform"), self.types.find("rekindle::WorldTransform"))
        else {
            return;
        };
        let world = &mut self.world;
        let mut known: FxHashMap<Entity, Mat4> = FxHashMap::default();
        for &child in children {
            let matrix_of = |entity| {
                read::<Transform>(world.packed(entity, own))
                    .map_or(Mat4::IDENTITY, |it| it.matrix())
            };
            let Some(parent) = world.hierarchy.parent(child) else { continue };
            let above = *known.entry(parent).or_insert_with(|| {
                let line =
                    std::iter::successors(Some(parent), |&entity| world.hierarchy.parent(entity));
                line.fold(Mat4::IDENTITY, |below, entity| matrix_of(entity) * below)
            });
            let matrix = above * matrix_of(child);
            if !world.hierarchy.children(child).is_empty() {
                known.insert(child, matrix);
            }
            let repr = world.value(child, placed).map(|(column, _)| column.repr());
            if let Some(Ok(value)) =
                repr.map(|repr| Column::decode(repr, &pack(&WorldTransform { matrix }), 1))
            {
                world.put(child, placed, value);
            }
        }
    }
}

fn read<T: Reflect>(packed: Result<Option<Vec<u8>>, Error>) -> Option<T> {
    unpack(&packed.ok()??).ok()
}

/// Adds the fields that a value gives, down to those that merge whole.
fn add_overrides(
    schema: &Schema,
    (ty, at): (TypeIndex, u32),
    path: &str,
    given: &Value,
    own: &mut Vec<Override>,
) {
    let node = schema.node(at);
    let (Kind::Struct(fields), Value::Struct(named), false) = (&node.kind, given, node.whole)
    else {
        return own.push(Override { ty, path: path.into() });
    };
    for (name, part) in named {
        match fields.iter().find(|field| field.name == *name) {
            Some(field) => {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                add_overrides(schema, (ty, field.node), &path, part, own);
            }
            None => own.push(Override { ty, path: path.into() }),
        }
    }
}
