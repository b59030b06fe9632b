//! Makes a state from a snapshot.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, NO_PHASE, Time, TypeIndex};
use rekindle_api::{Error, ErrorKind};

use super::Contents;
use super::annex::{self, ModuleNotes, SceneNotes, Source, TypeNotes};
use super::format::{self, Module, Stored, Type, damaged};
use crate::migrate::{Migration, Precedence};
use crate::modules::Build;
use crate::state::types::{Entry, ParkedPart, ResourceBase, Values, include};
use crate::state::{
    Cast, Clock, Declared, DeclaredEntity, Layer, ModuleId, Overruled, ROOT, SceneBase, State,
};
use crate::store::{Column, Entities, EventQueue, Link, NONE, ParkedEntity, Repr, raw};
use crate::{asset_path, assets};

impl Contents<'_> {
    pub fn clock(&self) -> Clock {
        let format::Clock { frame, fixed_step, elapsed, accumulator, delta, fixed_delta } =
            self.head.clock;
        let overstep = accumulator as f32 / fixed_delta;
        Clock {
            time: Time {
                delta,
                phase: NO_PHASE,
                fixed_delta,
                overstep,
                elapsed,
                frame,
                fixed_step,
            },
            accumulator,
        }
    }
}

pub(super) struct Reading<'a> {
    contents: &'a Contents<'a>,
    pub state: State,
    precedence: Precedence,
    /// What the snapshot's numbers stand for here.
    modules: Vec<ModuleId>,
    pub types: Vec<(TypeIndex, Arc<Repr>)>,
}

/// The state has the numbers that the `live` one has for types and modules.
pub fn read(
    contents: &Contents<'_>,
    live: &State,
    builds: &[Rc<Build>],
    precedence: Precedence,
) -> Result<State, Error> {
    let (Contents { head, annex, .. }, mut state) = (contents, emptied(live));
    let modules = find_modules(contents, &mut state, live, builds);
    let mut reading = Reading { contents, state, precedence, modules, types: Vec::new() };
    for (stored, notes) in head.types.iter().zip(&annex.types) {
        reading.ty(stored, notes)?;
    }
    for (at, (stored, notes)) in head.modules.iter().zip(&annex.modules).enumerate() {
        reading.module(reading.modules[at], stored, notes)?;
    }
    reading.scene()?;
    reading.templates(&annex.templates)?;
    reading.check_declared_ids()?;
    for stored in &annex.made_assets {
        let made = crate::state::MadeInPlay {
            contents: stored.contents.as_deref().map(crate::store::Contents::new),
            declared: stored.declared,
            is_opened: stored.is_opened || precedence == Precedence::Play,
            module: reading.modules[stored.module as usize],
        };
        let name = asset_path::normal(&stored.name).map_err(damaged)?;
        reading.state.made_assets.insert((stored.ty.clone(), name), made);
    }
    for layer in &head.layers {
        let holders = reading.modules(&layer.holders);
        if !reading.state.layers.restore(Layer { holders, ..layer.clone() }) {
            return Err(damaged("two layers have one name or number"));
        }
    }
    let mut state = reading.state;
    for layer in live.layers.all().iter().filter(|layer| layer.holders.contains(&ROOT)) {
        state.layers.restore(Layer { holders: vec![ROOT], ..layer.clone() });
    }
    state.world.event_clock = head.events;
    Ok(state)
}

/// The module that each of the snapshot's is. A running one may have been renamed since, or back.
fn find_modules(
    contents: &Contents<'_>,
    state: &mut State,
    live: &State,
    builds: &[Rc<Build>],
) -> Vec<ModuleId> {
    let stored = &contents.head.modules;
    let mut strangers: Vec<_> =
        builds.iter().filter(|it| stored.iter().all(|m| m.name != it.name())).collect();
    let mut ids = Vec::new();
    for (Module { name, .. }, notes) in stored.iter().zip(&contents.annex.modules) {
        let continues = |build: &&Rc<Build>| {
            live.records[build.id].formerly.contains(name)
                || notes.formerly.iter().any(|it| it == build.name())
        };
        let is_running = builds.iter().any(|build| build.name() == name);
        ids.push(match strangers.iter().position(continues).filter(|_| !is_running) {
            Some(at) => {
                let id = strangers.remove(at).id;
                state.records.add_former_name(id, name.clone());
                id
            }
            None => state.records.intern(name),
        });
    }
    ids
}

impl Reading<'_> {
    fn modules(&self, numbers: &[u32]) -> Vec<ModuleId> {
        numbers.iter().map(|&number| self.modules[number as usize]).collect()
    }

    fn values(&self, stored: &Stored) -> Result<Rc<Values>, Error> {
        self.contents.values(stored).map(Rc::new)
    }

    fn precedence(&self, source: Source) -> Precedence {
        if source.opened { Precedence::Play } else { self.precedence }
    }

    fn resource_base(&self, source: Source, value: &Stored) -> Result<ResourceBase, Error> {
        let (module, precedence) =
            (source.module.map(|at| self.modules[at as usize]), self.precedence(source));
        Ok(ResourceBase { module, value: self.values(value)?, source: source.hash, precedence })
    }

    fn parked_parts(&self, stored: &Type, notes: &TypeNotes) -> Result<Vec<ParkedPart>, Error> {
        let fields = stored.parked_fields.iter().map(|(name, values)| (name, values, &[][..]));
        let parts =
            notes.parked_parts.iter().map(|(name, values, places)| (name, values, &places[..]));
        let part = |(name, values, places): (&String, _, &[u8])| {
            let part = ParkedPart {
                name: name.clone(),
                values: self.values(values)?,
                places: places.into(),
            };
            part.validate().map(|()| part).map_err(damaged)
        };
        fields.chain(parts).map(part).collect()
    }

    fn ty(&mut self, stored: &Type, notes: &TypeNotes) -> Result<(), Error> {
        let schema = &self.contents.schemas[stored.schema as usize];
        let ty = self.state.types.intern(&schema.root().name);
        // Values that a running build can read as they are need not be parked on the way.
        let packed = Repr::packed(Arc::clone(schema));
        let is_readable = |repr: &&Arc<Repr>| {
            repr.is_same_version(&packed)
                && !repr.traits.custom_keys
                && Migration::new(schema, repr).is_verbatim()
        };
        let repr = self.state.world.repr(ty).filter(is_readable).cloned().unwrap_or(packed);
        self.state.world.retype(ty, &repr, None);

        let parked = self.parked_parts(stored, notes)?;
        let base = stored
            .declared
            .as_ref()
            .map(|it| self.resource_base(notes.declared_by, it))
            .transpose()?;
        let dormant = notes.dormant.iter().map(|(source, it)| self.resource_base(*source, it));
        let dormant = dormant.collect::<Result<_, _>>()?;
        let (homes, owners) = (self.modules(&stored.homes), self.modules(&stored.owners));
        let entry = &mut self.state.types[ty];
        homes.into_iter().for_each(|home| _ = include(&mut entry.homes, home));
        (entry.owners, entry.base, entry.dormant, entry.parked) = (owners, base, dormant, parked);

        entry.renamings = notes.renamings.clone();

        let world = &mut self.state.world;
        world.set_resource(
            ty,
            stored.resource.as_ref().map(|packed| decode(&repr, packed, 1)).transpose()?,
        );
        if let Some(events) = &stored.events {
            let stamped = decode(&repr, &events.stamped, events.stamps.len())?;
            let unstamped = decode(&repr, &events.unstamped, events.unstamped_count as usize)?;
            let queue = EventQueue::restored(
                stamped,
                events.stamps.clone(),
                unstamped,
                &self.contents.head.events,
            );
            world.set_events(ty, Some(queue.map_err(damaged)?));
        }
        if let Some(Stored { keys, packed, .. }) =
            notes.parked_components.as_ref().filter(|it| !it.keys.is_empty())
        {
            let values = decode(&repr, packed, keys.len())?;
            let keys = keys.iter().copied().map(raw).collect();
            world.restore_parked_components(ty, keys, values).map_err(damaged)?;
        }
        for (at, path) in stored.assets.iter().enumerate() {
            let asset = assets::request(world, ty, asset_path::normal(path).map_err(damaged)?);
            if let Some(seen) = notes.assets.get(at) {
                (asset.version, asset.digest, asset.announced) =
                    (seen.version, seen.digest, seen.announced);
            }
        }
        self.types.push((ty, repr));
        Ok(())
    }

    fn declared(
        &self,
        entities: &[format::Declared],
        components: &[(u32, Stored)],
        source: u64,
    ) -> Result<Declared, Error> {
        let entities = entities.iter().map(|entity| DeclaredEntity {
            id: raw(entity.id),
            key: entity.key.as_str().into(),
            name: entity.name.as_str().into(),
            parent: raw(entity.parent),
        });
        let column =
            |(ty, all): &(u32, Stored)| Ok((self.types[*ty as usize].0, self.values(all)?));
        let columns = components.iter().map(column).collect::<Result<_, Error>>()?;
        Ok(Declared { entities: entities.collect(), columns, source })
    }

    /// A base whose last declaration has these entities and components.
    pub fn base(
        &self,
        entities: &[format::Declared],
        components: &[(u32, Stored)],
        scene: &SceneNotes,
    ) -> Result<SceneBase, Error> {
        let withdrawn =
            scene.withdrawn.iter().map(|it| self.declared(&it.entities, &it.components, 0));
        let found = scene
            .found
            .iter()
            .map(|&(entity, ty)| (raw(entity), ty.map(|at| self.types[at as usize].0)));
        let casts = scene.casts.iter().map(|(digests, ids)| Cast {
            digests: digests.clone(),
            ids: ids.iter().copied().map(raw).collect(),
        });
        Ok(SceneBase {
            declared: self.declared(entities, components, scene.declared_by.hash)?,
            withdrawn: withdrawn.collect::<Result<_, _>>()?,
            found: found.collect(),
            names: overruled(&scene.names, |name| name.as_str().into()),
            parents: overruled(&scene.parents, |&parent| raw(parent)),
            casts: casts.collect(),
            precedence: self.precedence(scene.declared_by),
        })
    }

    fn module(&mut self, id: ModuleId, stored: &Module, notes: &ModuleNotes) -> Result<(), Error> {
        let mut base = self.base(&stored.entities, &stored.components, &notes.scene)?;
        if id == ROOT {
            base.precedence = Precedence::Edit;
        }
        let record = &mut self.state.records[id];
        (record.joined, record.started, record.base) = (id != ROOT, stored.started, base);
        notes.formerly.iter().for_each(|name| self.state.records.add_former_name(id, name.clone()));
        Ok(())
    }

    fn scene(&mut self) -> Result<(), Error> {
        let (head, world) = (&self.contents.head, &mut self.state.world);
        let parked = &self.contents.annex.parked_entities;
        let slots = head.spare.len()
            + parked.len()
            + head.tables.iter().map(|table| table.len()).sum::<usize>();
        if slots >= u32::MAX as usize {
            return Err(damaged("it has 2^32 entities or more"));
        }
        let spare: Vec<_> = head.spare.iter().copied().map(raw).collect();
        world.restore_entities(Entities::restored(slots, &spare).map_err(damaged)?);
        for (at, (table, packed)) in head.tables.iter().zip(&self.contents.columns).enumerate() {
            let columns = table.types.iter().zip(packed).map(|(&ty, packed)| {
                let (ty, repr) = &self.types[ty as usize];
                Ok((*ty, decode(repr, packed, table.len())?))
            });
            let columns = columns.collect::<Result<_, Error>>()?;
            let runs = table.rows.iter().map(|rows| {
                (raw(rows.first), u32::from(rows.more) + 1, self.modules[rows.module as usize])
            });
            world
                .restore_table(at == 0, &runs.collect::<Vec<_>>(), columns, slots)
                .map_err(damaged)?;
        }
        for annex::ParkedEntity { id, module, name, links, is_deleted } in parked {
            let links = links.iter().map(|&(child, parent, position)| Link {
                child: raw(child),
                parent: raw(parent),
                position,
            });
            let (owner, name) = (self.modules[*module as usize], name.as_str().into());
            let entity =
                ParkedEntity { owner, name, links: links.collect(), is_deleted: *is_deleted };
            world.restore_parked_entity(raw(*id), entity, slots).map_err(damaged)?;
        }
        if !head.names.iter().all(|(entity, name)| world.rename(raw(*entity), name)) {
            return Err(damaged("it names an entity that it lacks"));
        }
        for &(child, parent) in &head.links {
            world.set_parent(raw(child), raw(parent)).map_err(damaged)?;
        }
        Ok(())
    }

    /// An id that `build` gets back must be its own: one that has been given out, and only once.
    fn check_declared_ids(&self) -> Result<(), Error> {
        let (world, mut seen) = (&self.state.world, rustc_hash::FxHashSet::default());
        let layers = self.state.bases().flat_map(SceneBase::layers);
        let mut ids = layers.flat_map(|layer| &*layer.entities).map(|entity| entity.id);
        if !ids.all(|id| id == NONE || (world.entities().has_issued(id) && seen.insert(id))) {
            return Err(damaged("a module has declared an entity that never was"));
        }
        Ok(())
    }
}

fn overruled<S, T: Ord>(
    all: &[annex::Overruled<S>],
    own: impl Fn(&S) -> T,
) -> BTreeMap<(Entity, T), Overruled<T>> {
    let each = all.iter().map(|it| {
        let (live, successor) = (own(&it.live), own(&it.successor));
        ((raw(it.entity), own(&it.declared)), Overruled { live, position: it.position, successor })
    });
    each.collect()
}

fn decode(repr: &Arc<Repr>, packed: &[u8], count: usize) -> Result<Column, Error> {
    Column::decode(repr, packed, count).map_err(|error| {
        Error::of(
            ErrorKind::BadFile,
            format!("a `{}` in the snapshot cannot be read: {error}", repr.short_name()),
        )
    })
}

/// A state with no data, in which the running builds have the same types and numbers.
pub fn emptied(live: &State) -> State {
    let mut state =
        State { types: live.types.clone(), records: live.records.clone(), ..State::default() };
    live.records.iter().for_each(|(id, _)| state.records.clear(id));
    for (ty, Entry { name, users, exact, .. }) in live.types.iter() {
        let users: Vec<_> =
            users.iter().filter(|user| user.strong || user.module != ROOT).cloned().collect();
        state.world.cover(ty);
        users.iter().take(1).for_each(|user| drop(state.world.retype(ty, &user.repr, None)));
        let homes = users.iter().map(|user| user.module).filter(|&id| id == ROOT).collect();
        state.types[ty] =
            Entry { name: name.clone(), users, homes, exact: *exact, ..Entry::default() };
    }
    state
}
