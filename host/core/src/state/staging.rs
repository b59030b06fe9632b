//! The world of its own that a `build` runs against, and the record of what it declares.
//!
//! While `build` runs, an empty world stands in for the live one. So `spawn("hero", Health(100))` makes no
//! second hero: it makes one in the empty world, under the id that the live hero has. Afterwards that world
//! is packed into a [`Declaration`], which is compared with the last one to find what was edited.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::schema::Schema;
use rekindle_api::{Error, ErrorKind};
use rustc_hash::FxHashMap;

use super::templates::{Drafts, TemplateSource, Use};
use super::types::{User, Values, include, is_listable};
use super::{Declared, DeclaredEntity, ModuleId, State, not_in_build};
use crate::code::Instance;
use crate::store::{Column, NONE, Repr, World};

/// The ids that entities are to get, by the names that they are spawned with and in order.
pub type IdsByName = HashMap<Rc<str>, VecDeque<Entity>>;

/// What a `build` declared, in a form that depends on no code.
pub struct Declaration {
    pub scene: Declared,
    pub resources: Vec<Initial>,
    /// The prefabs that it declares or amends.
    pub prefabs: Vec<Rc<TemplateSource>>,
    /// The entities that are instances of a prefab or a scene file, by their positions in `scene`.
    pub instances: Vec<(usize, Use)>,
    /// Where in the source its entities are spawned, by id.
    pub places: Vec<(Entity, Rc<str>, u32)>,
    /// What `Module::was` gives.
    pub former_names: Vec<String>,
    /// The shapes and schemas of the known types that its library holds, used or not.
    pub catalogue: FxHashMap<String, (u64, Arc<Schema>)>,
}

/// A resource's initial value.
pub struct Initial {
    pub ty: TypeIndex,
    /// False if it is to count only where no other module gives one.
    pub replaces: bool,
    pub value: Rc<Values>,
}

/// What a `build` made, and what it took from the live game and must give back if it is refused.
#[derive(Default)]
pub struct Staged {
    pub world: World,
    pub types: BTreeMap<TypeIndex, User>,
    pub assets: Vec<(TypeIndex, String)>,
    pub reserved: Vec<Entity>,
    pub layers: Vec<u32>,
    /// All the layers that it has asked for.
    pub declared_layers: Vec<u32>,
}

/// The state of a running `build`.
#[derive(Default)]
pub struct Staging {
    pub module: ModuleId,
    /// The module whose file this build's has replaced.
    pub predecessor: Option<ModuleId>,
    pub former_names: Vec<String>,
    /// The types that it had registered when it was asked to offer all its others.
    pub known: Option<BTreeSet<TypeIndex>>,
    /// Its `world` is the live one for now, since modules see the other.
    pub staged: Staged,
    /// The ids that its entities are to have, by name and in order. `NONE` asks for a new one.
    pub former_ids: IdsByName,
    pub spawned: Vec<(Entity, Rc<str>)>,
    /// The resources from `init_resource`, and the values of those that another module's hides.
    pub init_only: BTreeMap<TypeIndex, Option<Column>>,
    /// The worlds of the builds that ran before it in this transaction.
    pub earlier: Vec<World>,
    /// A resource that it looked for in vain.
    pub missed: Option<String>,
    pub children: Vec<Instance>,
    pub drafts: Drafts,
}

impl Staging {
    pub fn register(&mut self, ty: TypeIndex, repr: &Arc<Repr>, strong: bool) -> Result<(), Error> {
        self.staged.world.cover(ty);
        let module = self.module;
        let user = self.staged.types.entry(ty).or_insert_with(|| User {
            module,
            repr: Arc::clone(repr),
            strong,
        });
        user.strong |= strong;
        match user.repr.shares_with(repr) {
            true => Ok(()),
            false => Err(Error::of(
                ErrorKind::Conflict,
                format!("two types have the identity `{}`; rename one", repr.name()),
            )),
        }
    }

    pub fn add_former_name(&mut self, name: &str) {
        self.former_names.push(name.into());
    }

    pub fn request_asset(&mut self, ty: TypeIndex, path: String) {
        self.staged.assets.push((ty, path));
    }

    pub fn declaration(&mut self, source: u64) -> Result<Declaration, Error> {
        let world = &mut self.staged.world;
        for (&ty, hidden) in self.init_only.iter_mut().filter(|(_, hidden)| hidden.is_some()) {
            world.set_resource(ty, hidden.take());
        }
        let entity = |&(id, ref key): &(Entity, Rc<str>)| {
            let name = world.names.get(id).unwrap_or_default();
            DeclaredEntity {
                id: if world.contains(id) { id } else { NONE },
                key: Rc::clone(key),
                name: if name == &**key { Rc::clone(key) } else { name.into() },
                parent: world.hierarchy.parent(id).unwrap_or(NONE),
            }
        };
        let mut scene = Declared {
            entities: self.spawned.iter().map(entity).collect(),
            source,
            ..Declared::default()
        };
        let mut resources = Vec::new();
        for (ty, repr) in world.types() {
            let [mut components, mut resource] = [(); 2].map(|()| Values::new(&repr.schema, 0));
            for (keys, column) in world.columns(ty) {
                if keys == [NONE] { &mut resource } else { &mut components }
                    .extend(keys, &column.packed()?);
            }
            if !components.keys().is_empty() {
                scene.columns.insert(ty, Rc::new(components));
            }
            if !resource.keys().is_empty() {
                resources.push(Initial {
                    ty,
                    replaces: !self.init_only.contains_key(&ty),
                    value: Rc::new(resource),
                });
            }
        }
        let shape = |User { repr, .. }: &User| {
            (repr.name().to_owned(), (repr.traits.shape, Arc::clone(&repr.schema)))
        };
        let types = self.staged.types.iter();
        let known = types.filter(|(ty, _)| self.known.as_ref().is_none_or(|all| all.contains(ty)));
        let mut drafts = std::mem::take(&mut self.drafts);
        let positions =
            scene.entities.iter().enumerate().take_while(|_| !drafts.instances.is_empty());
        let instances =
            positions.filter_map(|(at, it)| Some((at, drafts.instances.get(&it.id)?.clone())));
        Ok(Declaration {
            instances: instances.collect(),
            places: std::mem::take(&mut drafts.places),
            prefabs: drafts.finish(self.module, source)?,
            scene,
            resources,
            former_names: std::mem::take(&mut self.former_names),
            catalogue: known.map(|(_, user)| shape(user)).collect(),
        })
    }
}

/// The calls that mean something else while a `build` runs.
impl State {
    pub fn begin_staging(&mut self, mut staging: Staging) {
        self.world.swap(&mut staging.staged.world);
        self.staging = Some(Box::new(staging));
    }

    /// Whether a `build` has left out a type of which its module has values.
    pub fn misses_types(&mut self) -> bool {
        let Some(staging) = &self.staging else { return false };
        let is_its_own =
            |home: &ModuleId| [Some(staging.module), staging.predecessor].contains(&Some(*home));
        let misses = self.types.iter().any(|(ty, entry)| {
            !staging.staged.types.contains_key(&ty)
                && entry.homes.iter().any(is_its_own)
                && self.live().repr(ty).is_some_and(|repr| is_listable(repr))
                && self.live().count(ty) > 0
        });
        if let Some(staging) = self.staging.as_mut().filter(|_| misses) {
            staging.known = Some(staging.staged.types.keys().copied().collect());
        }
        misses
    }

    pub fn end_staging(&mut self) -> Box<Staging> {
        let mut staging = self.staging.take().expect("a build is running");
        self.world.swap(&mut staging.staged.world);
        staging
    }

    /// The game's own world, also while a `build` sees another.
    pub fn live(&self) -> &World {
        self.staging.as_ref().map_or(&self.world, |staging| &staging.staged.world)
    }

    /// Sets an id aside. A `build` gets the one that the last had for this name and turn.
    #[inline]
    pub fn reserve(&mut self, name: &str) -> Entity {
        let Some(staging) = &mut self.staging else { return self.world.reserve() };
        let former = staging.former_ids.get_mut(name).and_then(VecDeque::pop_front);
        let entity = former.filter(|&id| id != NONE).unwrap_or_else(|| {
            let fresh = staging.staged.world.reserve();
            staging.staged.reserved.push(fresh);
            fresh
        });
        let repeated = staging.spawned.last().map(|last| &last.1).filter(|last| ***last == *name);
        staging.spawned.push((entity, repeated.map_or_else(|| name.into(), Rc::clone)));
        self.world.reserve_as(entity);
        entity
    }

    /// Fails if a `build` is about to change an entity of the live game.
    #[inline]
    pub fn within_reach(&self, entity: Entity) -> Result<(), Error> {
        let Some(staging) = &self.staging else { return Ok(()) };
        let own =
            || self.world.contains(entity) || staging.spawned.iter().any(|own| own.0 == entity);
        match !self.live().contains(entity) || own() {
            true => Ok(()),
            false => Err(not_in_build("changing an entity that this `build` did not spawn")),
        }
    }

    /// Whether a `build` is running, and the live game has another module's resource of this type.
    pub fn is_anothers(&self, ty: TypeIndex) -> bool {
        self.staging.as_ref().is_some_and(|staging| {
            let others = self.types[ty].owners.iter().any(|&owner| owner != staging.module);
            others && self.live().value(NONE, ty).is_some()
        })
    }

    /// Another module's resource, for a `build` to read.
    fn anothers(&self, ty: TypeIndex) -> Option<&Column> {
        let (staging, repr) = (self.staging.as_ref()?, self.world.repr(ty)?);
        let live = self.is_anothers(ty).then(|| self.live());
        let worlds = live.into_iter().chain(staging.earlier.iter().rev());
        let mut resources = worlds.filter_map(|world| Some(world.value(NONE, ty)?.0));
        resources.find(|column| column.repr().shares_with(repr) && !repr.traits.opaque)
    }

    pub fn borrow_resource(
        &mut self,
        ty: TypeIndex,
        write: bool,
    ) -> Result<Option<*mut u8>, Error> {
        let anothers = self.anothers(ty).map(|column| column.at(0));
        let Some(staging) = &mut self.staging else { return Ok(None) };
        let name = || self.world.repr(ty).map(|repr| repr.short_name()).unwrap_or_default();
        match (anothers, write) {
            (None, _) => staging.missed = Some(name()),
            (Some(_), false) => {}
            (Some(_), true) => {
                let Some(own) = staging.init_only.get_mut(&ty).and_then(Option::take) else {
                    return Err(not_in_build(&format!(
                        "changing another module's resource `{}`",
                        name()
                    )));
                };
                let address = own.at(0);
                self.world.set_resource(ty, Some(own));
                return Ok(Some(address));
            }
        }
        Ok(anothers)
    }

    /// Inserts the value that `take` gives, and says whether it was called.
    pub fn insert_resource(
        &mut self,
        module: ModuleId,
        ty: TypeIndex,
        replace: bool,
        take: impl FnOnce(&Arc<Repr>) -> Column,
    ) -> bool {
        let (present, hidden) = (self.world.value(NONE, ty).is_some(), self.anothers(ty).is_some());
        let repr = self.repr_for(module, ty);
        match &mut self.staging {
            None => {
                self.types.hold(module, &[ty]);
                include(&mut self.types[ty].owners, module);
            }
            Some(staging) if replace => drop(staging.init_only.remove(&ty)),
            Some(_) if present => {}
            Some(staging) if hidden => {
                staging.init_only.insert(ty, Some(take(&repr)));
                return true;
            }
            Some(staging) => drop(staging.init_only.insert(ty, None)),
        }
        (replace || !present).then(|| self.world.set_resource(ty, Some(take(&repr)))).is_some()
    }

    pub fn remove_resource(&mut self, ty: TypeIndex) -> Result<Option<Column>, Error> {
        if self.staging.is_some() && self.world.value(NONE, ty).is_none() {
            self.borrow_resource(ty, true)?;
        }
        Ok(self.world.set_resource(ty, None))
    }

    pub fn register_layer(&mut self, module: ModuleId, name: &str) -> Result<u32, Error> {
        let (number, is_new) = self.layers.register(module, name, self.staging.is_some())?;
        if let Some(Staging { staged, .. }) = self.staging.as_deref_mut() {
            staged.declared_layers.push(number);
            if is_new {
                staged.layers.push(number);
            }
        }
        Ok(number)
    }
}
