//! Runs `build` against a world of its own, and records what it declares.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, Stage, TypeIndex};
use rekindle_api::__host::Root;
use rekindle_api::Error;
use rekindle_api::schema::Schema;
use rustc_hash::FxHashMap;

use super::identities::Ids;
use super::users::is_listable;
use super::{Arrival, Refusal, Transaction, Verdict};
use crate::activity::Stage::Arriving;
use crate::boundary::Instance;
use crate::dependencies::{Expected, order_arrivals};
use crate::game::{Game, Setting, State, not_in_build};
use crate::modules::{Build, Declared, DeclaredEntity, ModuleId};
use crate::store::{Column, NONE, Repr, World};
use crate::types::{User, Values, include};

/// What a `build` declared, in a form that depends on no code.
pub struct Declaration {
    pub scene: Declared,
    pub resources: Vec<Initial>,
    /// What `Module::was` gives.
    pub former_names: Vec<String>,
    /// The shapes and schemas of the known types that its library holds, used or not.
    pub catalogue: FxHashMap<String, (u64, Arc<Schema>)>,
}

/// A resource's initial value.
pub struct Initial {
    pub ty: TypeIndex,
    /// False if it is to count only where no other module gives one.
    pub insists: bool,
    pub value: Rc<Values>,
}

/// A build that has run, and has not been accepted yet.
pub(super) struct Candidate {
    pub staged: Staged,
    pub build: Rc<Build>,
    /// The position of the arrival that it is, or that added it.
    pub arrival: usize,
    pub replaces: Option<Rc<Build>>,
}

/// What a `build` made, and what it took from the live game and must give back if it is refused.
#[derive(Default)]
pub(super) struct Staged {
    pub world: World,
    pub types: BTreeMap<TypeIndex, User>,
    pub assets: Vec<(TypeIndex, String)>,
    pub reserved: Vec<Entity>,
    layers: Vec<u32>,
    /// All the layers that it has asked for.
    pub declared_layers: Vec<u32>,
}

/// The state of a running `build`.
#[derive(Default)]
pub struct Staging {
    module: ModuleId,
    /// The module whose file this build's has replaced.
    predecessor: Option<ModuleId>,
    former_names: Vec<String>,
    /// The types that it had registered when it was asked to offer all its others.
    known: Option<BTreeSet<TypeIndex>>,
    /// Its `world` is the live one for now, since modules see the other.
    staged: Staged,
    /// The ids that its entities are to have, by name and in order. `NONE` asks for a new one.
    former_ids: Ids,
    spawned: Vec<(Entity, Rc<str>)>,
    /// The resources from `init_resource`, and the values of those that another module's hides.
    modest: BTreeMap<TypeIndex, Option<Column>>,
    /// The builds that ran before it in this transaction.
    earlier: Vec<Candidate>,
    /// A resource that it looked for in vain.
    missed: Option<String>,
    pub children: Vec<Instance>,
}

impl Transaction<'_> {
    /// Builds arrivals, each of which comes with its position in the request.
    pub(super) fn build_all(&mut self, arrivals: Vec<(usize, Arrival)>) {
        let (positions, arrivals): (Vec<_>, Vec<_>) = arrivals.into_iter().unzip();
        let mut expected = Expected::new(&self.game.modules.builds(), &arrivals);
        for (turn, arrival) in order_arrivals(arrivals, &self.game.modules) {
            let at = positions[turn];
            let mut pending = VecDeque::from([arrival]);
            let mut leaving = pending[0].replaces.as_ref().map(|old| self.game.modules.family(old));
            let mut built = Vec::new();
            while let Some(arrival) = pending.pop_front() {
                let module = Arc::clone(&arrival.instance.origin);
                let admitted = expected.admit(&module, &built);
                match admitted
                    .and_then(|()| self.build(at, arrival, leaving.get_or_insert_default()))
                {
                    Ok(children) => pending.extend(children),
                    Err(refusal) => {
                        let again = self.second_try(at, &refusal);
                        self.refuse(at, refusal);
                        if again.is_some() {
                            self.outcome.refusals[at] = None;
                        }
                        built.clear();
                        pending = again.into_iter().collect();
                        continue;
                    }
                }
                built.push(module);
            }
            built.iter().for_each(|module| expected.built(module));
        }
    }

    /// Makes a candidate, and returns the modules that it adds.
    fn build(
        &mut self,
        at: usize,
        arrival: Arrival,
        leaving: &[Rc<Build>],
    ) -> Result<Vec<Arrival>, Refusal> {
        let (game, Arrival { instance, rank, ancestors, replaces }) = (self.game, arrival);
        self.check_name(&instance.origin.module, leaving)?;
        let id = self.module_called(&instance.origin.module);
        let build = Build::new(game, instance, id, rank, ancestors);
        build.forced.set(self.request.force && self.is_change());

        let staging = Staging {
            module: id,
            predecessor: replaces.as_ref().map(|old| old.id),
            former_ids: self.ids_for(id),
            earlier: std::mem::take(&mut self.candidates),
            ..Staging::default()
        };
        game.own_state().begin_staging(staging);
        let building = Setting::to(&game.building, true);
        let (ran, staging, declaration) =
            game.activity.0.frame.during(build.doing("build", Arriving), || {
                let ran = Instance::attach(&build, game)
                    .and_then(|()| build.instance.invoke(Stage::BUILD));
                let mut staging = game.own_state().end_staging();
                let declaration = staging.declaration(build.origin().code_hash());
                (ran, staging, declaration)
            });
        drop(building);

        let Staging { staged, earlier, missed, children, .. } = *staging;
        self.candidates = earlier;
        self.candidates.push(Candidate { staged, build: Rc::clone(&build), arrival: at, replaces });
        let name = build.name();
        if let Err(failure) = ran {
            let backtrace =
                failure.backtrace.as_ref().map(|text| format!("\n{text}")).unwrap_or_default();
            let failed = format!("the `build` of `{name}` failed: {failure}{backtrace}");
            return Err(match missed {
                None => Refusal::new(Verdict::Rejected, failed),
                Some(resource) => Refusal::new(
                    Verdict::Waiting,
                    format!(
                        "no module has inserted the resource `{resource}`, and without it {failed}"
                    ),
                ),
            });
        }
        let declaration = declaration.map_err(|error| {
            Refusal::new(
                Verdict::Rejected,
                format!("a value from the `build` of `{name}` cannot be kept: {error}"),
            )
        })?;
        build.declaration.get_or_init(|| declaration);
        Ok(children.into_iter().map(|child| game.arrival_from(&build, child)).collect())
    }

    fn check_name(&self, name: &str, leaving: &[Rc<Build>]) -> Result<(), Refusal> {
        if name.trim().is_empty() || name == Root::NAME {
            let reason = format!(
                "a module cannot be called {name:?}; have `Module::name` return another name"
            );
            return Err(Refusal::new(Verdict::Rejected, reason));
        }
        let builds = self.game.modules.builds();
        let staying = builds.iter().filter(|build| leaving.iter().all(|old| old.id != build.id));
        let mut all = staying.chain(self.candidates.iter().map(|candidate| &candidate.build));
        let Some(holder) = all.find(|build| build.name() == name) else { return Ok(()) };
        let from = holder.origin().path().map(|path| format!(", from {}", path.display()));
        let from = from.unwrap_or_default();
        let reason =
            format!("there is already a module `{name}`{from}; remove or rename one of the two");
        Err(Refusal::new(Verdict::Clash, reason))
    }
}

impl Candidate {
    /// Gives back what it took from the live game, and drops it.
    pub fn withdraw(self, game: &Game) {
        let Self { mut staged, build, .. } = self;
        let mut state = game.own_state();
        // Its values then repeat those that an earlier build has put in the game.
        if state.records[build.id].joined {
            staged.world.mark_as_copied();
        }
        staged.reserved.iter().rev().for_each(|&entity| state.world.unreserve(entity));
        state.layers.release(build.id, |layer| staged.layers.contains(&layer));
        drop(state);
        build.gone.set(true);
        game.activity.0.frame.during(build.doing("teardown", Arriving), || drop((staged, build)));
    }
}

impl Staging {
    pub(super) fn register(
        &mut self,
        ty: TypeIndex,
        repr: &Arc<Repr>,
        strong: bool,
    ) -> Result<(), Error> {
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
            false => Err(Error::new(format!(
                "two types have the identity `{}`; rename one",
                repr.name()
            ))),
        }
    }

    pub fn add_former_name(&mut self, name: &str) {
        self.former_names.push(name.into());
    }

    pub fn request_asset(&mut self, ty: TypeIndex, path: String) {
        self.staged.assets.push((ty, path));
    }

    fn declaration(&mut self, source: u64) -> Result<Declaration, Error> {
        let world = &mut self.staged.world;
        for (&ty, hidden) in self.modest.iter_mut().filter(|(_, hidden)| hidden.is_some()) {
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
                    insists: !self.modest.contains_key(&ty),
                    value: Rc::new(resource),
                });
            }
        }
        let shape = |User { repr, .. }: &User| {
            (repr.name().to_owned(), (repr.traits.shape, Arc::clone(&repr.schema)))
        };
        let types = self.staged.types.iter();
        let known = types.filter(|(ty, _)| self.known.as_ref().is_none_or(|all| all.contains(ty)));
        Ok(Declaration {
            scene,
            resources,
            former_names: std::mem::take(&mut self.former_names),
            catalogue: known.map(|(_, user)| shape(user)).collect(),
        })
    }
}

/// The calls that mean something else while a `build` runs.
impl State {
    fn begin_staging(&mut self, mut staging: Staging) {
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

    fn end_staging(&mut self) -> Box<Staging> {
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
        let worlds = live.into_iter().chain(staging.earlier.iter().rev().map(|c| &c.staged.world));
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
                let Some(own) = staging.modest.get_mut(&ty).and_then(Option::take) else {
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
            Some(staging) if replace => drop(staging.modest.remove(&ty)),
            Some(_) if present => {}
            Some(staging) if hidden => {
                staging.modest.insert(ty, Some(take(&repr)));
                return true;
            }
            Some(staging) => drop(staging.modest.insert(ty, None)),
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
