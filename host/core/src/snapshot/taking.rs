//! Makes the head and the annex of a snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rekindle_api::schema::Schema;
use rustc_hash::FxHashMap;

use super::annex::{
    Annex, AssetNotes, MadeAsset, ModuleNotes, Overruled, ParkedEntity, SceneNotes, Source,
    TypeNotes, Withdrawn,
};
use super::format::{Clock, Declared, Events, Head, Module, Rows, Stored, Table, Type};
use super::write::packed;
use crate::migrate::Precedence;
use crate::state::types::{ResourceBase, Values};
use crate::state::{self, Layer, ModuleId, ROOT, SceneBase, State};
use crate::store::{Asset, NONE, show};

/// Numbers things by their positions in the head, so that equal games give equal bytes.
pub struct Taking<'a> {
    pub(super) state: &'a State,
    schemas: Vec<Arc<Schema>>,
    modules: Vec<ModuleId>,
    types: Vec<TypeIndex>,
    pub(super) type_numbers: FxHashMap<TypeIndex, u32>,
}

impl<'a> Taking<'a> {
    pub fn new(state: &'a State) -> Self {
        let joined = state.records.iter().filter(|(id, record)| record.joined || *id == ROOT);
        let mut modules: Vec<_> = joined.map(|(id, _)| id).collect();
        modules.sort_by_key(|&id| &state.records[id].name);
        let mut types: Vec<_> = state.world.types().map(|(ty, _)| ty).collect();
        types.retain(|&ty| !state.types[ty].homes.is_empty());
        types.sort_by_key(|&ty| &state.types[ty].name);
        let type_numbers = types.iter().copied().zip(0..).collect();
        Self { state, schemas: Vec::new(), modules, types, type_numbers }
    }

    /// What a module that is gone has left counts as the embedder's.
    fn module(&self, id: ModuleId) -> u32 {
        let position = |id| self.modules.iter().position(|&other| other == id);
        position(id).or(position(ROOT)).unwrap_or(0) as u32
    }

    fn modules(&self, ids: &[ModuleId]) -> Vec<u32> {
        let mut numbers: Vec<_> = ids.iter().map(|&id| self.module(id)).collect();
        numbers.sort_unstable();
        numbers
    }

    fn schema(&mut self, schema: &Arc<Schema>) -> u32 {
        let alike =
            |other: &Arc<Schema>| other.root().name == schema.root().name && other == schema;
        self.schemas.iter().position(alike).unwrap_or_else(|| {
            self.schemas.push(Arc::clone(schema));
            self.schemas.len() - 1
        }) as u32
    }

    fn stored(&mut self, values: &Values) -> Stored {
        let keys = values.keys().iter().copied().map(show).collect();
        Stored {
            schema: self.schema(&values.schema),
            node: values.node,
            keys,
            packed: values.packed().into(),
        }
    }

    /// It comes last, since it lists the schemas.
    pub fn head(mut self, clock: state::Clock) -> Result<Head, Error> {
        let (world, time) = (&self.state.world, clock.time);
        let types =
            self.types.clone().into_iter().map(|ty| self.ty(ty)).collect::<Result<_, _>>()?;
        let modules = self.modules.clone().into_iter().map(|id| self.record(id)).collect();
        let layer =
            |layer: &Layer| Layer { holders: self.modules(&layer.holders), ..layer.clone() };
        let alive: usize = world.tables().iter().map(|table| table.entities().len()).sum();
        Ok(Head {
            clock: Clock {
                frame: time.frame,
                fixed_step: time.fixed_step,
                elapsed: time.elapsed,
                accumulator: clock.accumulator,
                delta: time.delta,
                fixed_delta: time.fixed_delta,
            },
            events: world.event_clock,
            schemas: self.schemas.iter().map(|schema| (**schema).clone()).collect(),
            modules,
            layers: self.state.layers.all().iter().map(layer).collect(),
            types,
            tables: world.tables().iter().map(|table| self.table(table)).collect(),
            spare: world
                .entities()
                .spare(alive + world.parked_entities().len())
                .into_iter()
                .map(show)
                .collect(),
            names: world
                .names
                .sorted()
                .into_iter()
                .map(|(id, name)| (show(id), name.into()))
                .collect(),
            links: world
                .hierarchy
                .links()
                .into_iter()
                .map(|(child, parent)| (show(child), show(parent)))
                .collect(),
        })
    }

    fn record(&mut self, id: ModuleId) -> Module {
        let record = &self.state.records[id];
        let Withdrawn { entities, components } = self.declared(&record.base.declared);
        Module { name: record.name.clone(), started: record.started, entities, components }
    }

    pub(super) fn declared(&mut self, declared: &state::Declared) -> Withdrawn {
        let entities = declared.entities.iter().map(|entity| Declared {
            id: show(entity.id),
            key: entity.key.to_string(),
            name: entity.name.to_string(),
            parent: show(entity.parent),
        });
        let columns = declared
            .columns
            .iter()
            .filter_map(|(ty, all)| Some((*self.type_numbers.get(ty)?, all)));
        let columns: BTreeMap<_, _> = columns.collect();
        let components = columns.into_iter().map(|(ty, all)| (ty, self.stored(all))).collect();
        Withdrawn { entities: entities.collect(), components }
    }

    fn ty(&mut self, ty: TypeIndex) -> Result<Type, Error> {
        let (world, entry) = (&self.state.world, &self.state.types[ty]);
        let events = world.events(ty).map(|queue| {
            let [stamped, unstamped] = queue.columns();
            Ok::<_, Error>(Events {
                stamps: queue.stamps().into(),
                stamped: packed(stamped)?,
                unstamped_count: unstamped.len() as u32,
                unstamped: packed(unstamped)?,
            })
        });
        Ok(Type {
            schema: self.schema(&world.repr(ty).expect("it is among those that have one").schema),
            homes: self.modules(&entry.homes),
            owners: self.modules(&entry.owners),
            resource: world.value(NONE, ty).map(|(column, _)| packed(column)).transpose()?,
            declared: entry.base.as_ref().map(|base| self.stored(&base.value)),
            parked_fields: entry
                .parked
                .iter()
                .filter(|part| part.is_top_field())
                .map(|field| (field.name.clone(), self.stored(&field.values)))
                .collect(),
            events: events.transpose()?,
            assets: world.listed_assets(ty).map(|asset| asset.path.clone()).collect(),
        })
    }

    fn table(&self, table: &crate::store::Table) -> Table {
        let runs = self.state.world.entities().runs(table.entities(), usize::from(u8::MAX) + 1);
        let rows = runs.map(|(first, count, owner)| Rows {
            first: show(first),
            more: (count - 1) as u8,
            module: self.module(owner),
        });
        let types = table.types().iter().filter_map(|ty| self.type_numbers.get(ty).copied());
        Table { types: types.collect(), rows: rows.collect() }
    }
}

/// The annex.
impl Taking<'_> {
    pub fn annex(&mut self) -> Result<Annex, Error> {
        let (world, records) = (&self.state.world, &self.state.records);
        let types = self
            .types
            .clone()
            .into_iter()
            .map(|ty| self.type_notes(ty))
            .collect::<Result<_, _>>()?;
        let modules = self.modules.clone().into_iter().map(|id| ModuleNotes {
            formerly: records[id].formerly.clone(),
            scene: self.scene_notes(&records[id].base),
        });
        let modules = modules.collect();
        let parked = world.parked_entities().iter().map(|(&id, parked)| ParkedEntity {
            id: show(id),
            module: self.module(parked.owner),
            name: parked.name.to_string(),
            links: parked
                .links
                .iter()
                .map(|it| (show(it.child), show(it.parent), it.position))
                .collect(),
            is_deleted: parked.is_deleted,
        });
        let parked_entities = parked.collect();
        let made_assets = self.state.made_assets.iter().map(|((ty, name), made)| MadeAsset {
            ty: ty.clone(),
            name: name.clone(),
            contents: made.contents.as_ref().map(|it| it.bytes.to_vec()),
            declared: made.declared,
            is_opened: made.is_opened,
            module: self.module(made.module),
        });
        let made_assets = made_assets.collect();
        Ok(Annex { types, modules, parked_entities, templates: self.templates(), made_assets })
    }

    fn source(&self, base: &ResourceBase) -> Source {
        let module = base.module.map(|id| self.module(id));
        Source { module, hash: base.source, opened: base.precedence == Precedence::Play }
    }

    fn type_notes(&mut self, ty: TypeIndex) -> Result<TypeNotes, Error> {
        let (world, entry) = (&self.state.world, &self.state.types[ty]);
        let mut parked_components = None;
        if let Some((keys, column)) = world.parked_components(ty) {
            let mut values = Values::new(&column.repr().schema, 0);
            values.extend(keys, &packed(column)?);
            parked_components = Some(self.stored(&values));
        }
        let parts = entry.parked.iter().filter(|part| !part.is_top_field());
        let asset = |&Asset { version, digest, announced, .. }: &Asset| AssetNotes {
            version,
            digest,
            announced,
        };
        Ok(TypeNotes {
            declared_by: entry.base.as_ref().map(|base| self.source(base)).unwrap_or_default(),
            dormant: entry
                .dormant
                .iter()
                .map(|it| (self.source(it), self.stored(&it.value)))
                .collect(),
            parked_parts: parts
                .map(|it| (it.name.clone(), self.stored(&it.values), it.places.to_vec()))
                .collect(),
            parked_components,
            renamings: entry.renamings.clone(),
            assets: world.listed_assets(ty).map(asset).collect(),
        })
    }

    pub(super) fn scene_notes(&mut self, base: &SceneBase) -> SceneNotes {
        let number = |ty| self.type_numbers.get(&ty).copied();
        let found = base.found.iter().filter(|(_, ty)| ty.is_none_or(|ty| number(ty).is_some()));
        let mut found: Vec<_> =
            found.map(|&(entity, ty)| (show(entity), ty.and_then(number))).collect();
        found.sort_by_key(|&(entity, ty)| (entity.to_bits(), ty));
        let opened = base.precedence == Precedence::Play;
        let cast =
            |it: &state::Cast| (it.digests.clone(), it.ids.iter().copied().map(show).collect());
        SceneNotes {
            declared_by: Source { module: None, hash: base.declared.source, opened },
            withdrawn: base.withdrawn.iter().map(|layer| self.declared(layer)).collect(),
            found,
            names: overruled(&base.names, |name| name.to_string()),
            parents: overruled(&base.parents, |&parent| show(parent)),
            casts: base.casts.iter().map(cast).collect(),
        }
    }
}

fn overruled<T, S>(
    all: &BTreeMap<(Entity, T), state::Overruled<T>>,
    stored: impl Fn(&T) -> S,
) -> Vec<Overruled<S>> {
    let each = all.iter().map(|((entity, declared), it)| Overruled {
        entity: show(*entity),
        declared: stored(declared),
        live: stored(&it.live),
        position: it.position,
        successor: stored(&it.successor),
    });
    each.collect()
}
