//! The stored form. The packed form of these structs is the format, so a change to any of them
//! needs a new version.

use std::sync::Arc;

use rekindle_api::__host::Reader;
use rekindle_api::schema::Schema;
use rekindle_api::{Entity, Error, ErrorKind, Reflect};
use xxhash_rust::xxh3::xxh3_64;

use super::annex::Annex;
use crate::state::Layer;
use crate::state::types::Values;
use crate::store::{EventClock, raw};

pub const MAGIC: [u8; 8] = *b"RKNDSNAP";
pub const VERSION: u32 = 2;
pub const MAX_BYTES: u64 = 16 << 30;
const MAX_NODES: usize = 4096;
const MAX_MODULES: usize = 4096;
const MAX_TYPES: usize = 1 << 16;
/// Bounds the arrays that lead from a type to its column in each table.
const MAX_TYPES_BY_TABLES: usize = 1 << 27;

/// All but the components' values. Numbers called `schema`, `ty` and `module` are positions in
/// the lists here.
#[derive(Reflect)]
pub struct Head {
    pub clock: Clock,
    pub events: EventClock,
    pub schemas: Vec<Schema>,
    pub modules: Vec<Module>,
    pub layers: Vec<Layer>,
    pub types: Vec<Type>,
    pub tables: Vec<Table>,
    /// The next id of each slot that has no entity.
    pub spare: Vec<Entity>,
    pub names: Vec<(Entity, String)>,
    /// Each child and its parent.
    pub links: Vec<(Entity, Entity)>,
}

#[derive(Reflect)]
pub struct Clock {
    pub frame: u64,
    pub fixed_step: u64,
    pub elapsed: f64,
    pub accumulator: f64,
    pub delta: f32,
    pub fixed_delta: f32,
}

#[derive(Reflect)]
pub struct Module {
    pub name: String,
    pub started: bool,
    /// What its `build` last declared.
    pub entities: Vec<Declared>,
    pub components: Vec<(u32, Stored)>,
}

#[derive(Reflect)]
pub struct Declared {
    pub id: Entity,
    pub key: String,
    pub name: String,
    pub parent: Entity,
}

/// A packed value for each of some entities.
#[derive(Reflect)]
pub struct Stored {
    pub schema: u32,
    pub node: u32,
    pub keys: Vec<Entity>,
    pub packed: Vec<u8>,
}

#[derive(Reflect)]
pub struct Type {
    pub schema: u32,
    pub homes: Vec<u32>,
    pub owners: Vec<u32>,
    pub resource: Option<Vec<u8>>,
    pub declared: Option<Stored>,
    pub parked_fields: Vec<(String, Stored)>,
    pub events: Option<Events>,
    pub assets: Vec<String>,
}

#[derive(Reflect)]
pub struct Events {
    pub stamps: Vec<u64>,
    pub stamped: Vec<u8>,
    pub unstamped_count: u32,
    pub unstamped: Vec<u8>,
}

#[derive(Reflect)]
pub struct Table {
    pub types: Vec<u32>,
    pub rows: Vec<Rows>,
}

/// Entities with rising indices, one generation and one module. A run is short, so that a small
/// file cannot claim a large world.
#[derive(Reflect, Clone, Copy)]
pub struct Rows {
    pub first: Entity,
    /// How many follow the first.
    pub more: u8,
    pub module: u32,
}

impl Table {
    pub fn len(&self) -> usize {
        self.rows.iter().map(|rows| usize::from(rows.more) + 1).sum()
    }
}

/// A snapshot whose checksum holds, and in whose head every position is within its list.
pub struct Contents<'a> {
    pub version: u32,
    pub head: Head,
    pub annex: Annex,
    /// Taken out of the head.
    pub schemas: Vec<Arc<Schema>>,
    /// By table, and then in the order of its types.
    pub columns: Vec<Vec<&'a [u8]>>,
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::BadFile, format!("the snapshot is damaged ({cause}); use an earlier one"))
}

impl<'a> Contents<'a> {
    pub fn of(bytes: &'a [u8]) -> Result<Self, Error> {
        let (version, body) = body(bytes)?;
        Self::parse(version, body).map_err(damaged)
    }

    fn parse(version: u32, body: &'a [u8]) -> Result<Self, Error> {
        let mut input = Reader::new(body);
        let mut head = Head::decode(&mut input)?;
        head.check()?;
        let columns =
            head.tables.iter().map(|table| table.types.iter().map(|_| input.counted()).collect());
        let columns = columns.collect::<Result<_, Error>>()?;
        let annex = if version == 1 { Annex::blank(&head) } else { Annex::decode(&mut input)? };
        annex.check(&head)?;
        input.finish()?;
        let schemas = std::mem::take(&mut head.schemas).into_iter().map(Arc::new).collect();
        Ok(Self { version, head, annex, schemas, columns })
    }

    pub fn schema_of(&self, ty: u32) -> &Arc<Schema> {
        &self.schemas[self.head.types[ty as usize].schema as usize]
    }

    pub fn values(&self, stored: &Stored) -> Result<Values, Error> {
        let mut values = Values::new(&self.schemas[stored.schema as usize], stored.node);
        values.extend(&stored.keys.iter().copied().map(raw).collect::<Vec<_>>(), &stored.packed);
        values.validate().map(|()| values).map_err(damaged)
    }
}

/// The version, and what lies between that and the length and checksum at the end.
fn body(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let cut = || {
        Error::of(
            ErrorKind::BadFile,
            "the snapshot is cut short, or has something after its end; use an earlier one",
        )
    };
    let Some(rest) = bytes.strip_prefix(&MAGIC) else {
        return Err(if MAGIC.starts_with(bytes) {
            cut()
        } else {
            Error::of(ErrorKind::BadFile, "this is not a Rekindle snapshot")
        });
    };
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let version = u32::from_le_bytes(*version);
    match version {
        1..=VERSION => {}
        0 => return Err(damaged("it has no version")),
        newer => {
            return Err(Error::of(
                ErrorKind::BadFile,
                format!(
                    "the snapshot has format version {newer}, and this host reads up to {VERSION}; use a newer host"
                ),
            ));
        }
    }
    let (rest, checksum) = rest.split_last_chunk().ok_or_else(cut)?;
    let (body, length) = rest.split_last_chunk().ok_or_else(cut)?;
    if u64::from_le_bytes(*length) != body.len() as u64 {
        return Err(cut());
    }
    if u64::from_le_bytes(*checksum) != xxh3_64(body) {
        return Err(damaged("its checksum does not match"));
    }
    Ok((version, body))
}

pub fn require(holds: bool, what: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::new(what)) }
}

fn distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = std::collections::HashSet::new();
    names.all(|name| !name.is_empty() && seen.insert(name))
}

impl Head {
    fn check(&self) -> Result<(), Error> {
        require(self.modules.len() <= MAX_MODULES, "it has more than 4,096 modules")?;
        require(self.types.len() <= MAX_TYPES, "it has more than 65,536 types")?;
        let pairs = self.types.len().saturating_mul(self.tables.len());
        require(pairs <= MAX_TYPES_BY_TABLES, "it has too many types and tables")?;
        for schema in &self.schemas {
            require(schema.nodes.len() <= MAX_NODES, "a type is made of more than 4,096 others")?;
            schema.validate()?;
        }

        let Clock { elapsed, accumulator, delta, fixed_delta, .. } = self.clock;
        let times = [elapsed, accumulator, delta.into(), fixed_delta.into()];
        let sound = times.iter().all(|time| (0.0..=f64::MAX).contains(time)) && fixed_delta > 0.0;
        require(sound, "its clock is impossible")?;

        let (schema, ty, module) =
            (below(self.schemas.len()), below(self.types.len()), below(self.modules.len()));
        let whole = |stored: &Stored| schema(&stored.schema) && stored.node == 0;
        let types = self.types.iter().all(|stored| {
            schema(&stored.schema)
                && !stored.homes.is_empty()
                && stored.homes.iter().chain(&stored.owners).all(&module)
                && stored.declared.iter().all(whole)
                && stored.parked_fields.iter().all(|(_, field)| schema(&field.schema))
        });
        let declared =
            self.modules.iter().flat_map(|m| &m.components).all(|(at, all)| ty(at) && whole(all));
        let layers = self.layers.iter().flat_map(|layer| &layer.holders).all(&module);
        let rows = |rows: &Rows| {
            let last = rows.first.index().checked_add(rows.more.into());
            module(&rows.module) && rows.first.generation() != 0 && last.is_some()
        };
        let tables = self
            .tables
            .iter()
            .all(|table| table.types.iter().all(&ty) && table.rows.iter().all(rows));
        require(
            types && declared && layers && tables && !self.tables.is_empty(),
            "it refers to something that it lacks",
        )?;

        let type_names =
            self.types.iter().map(|stored| &self.schemas[stored.schema as usize].root().name);
        require(
            distinct(type_names) && distinct(self.modules.iter().map(|m| &m.name)),
            "a name is empty or used twice",
        )
    }
}

pub fn below(len: usize) -> impl Fn(&u32) -> bool {
    move |&at| (at as usize) < len
}
