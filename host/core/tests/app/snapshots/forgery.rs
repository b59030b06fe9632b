//! Version 2 of the format, written out a second time, to make files that no game would.

use rekindle::__host::{Reader, Writer, pack};
use rekindle::schema::Schema;

use crate::support::*;

const PREFIX: usize = 12;

#[derive(Reflect)]
pub struct Head {
    /// Frame, fixed step, elapsed time, accumulator, delta and timestep.
    pub clock: (u64, u64, f64, f64, f32, f32),
    pub event_clock: [u64; 14],
    pub schemas: Vec<Schema>,
    pub modules: Vec<Member>,
    pub layers: Vec<(u32, String, Vec<u32>)>,
    pub types: Vec<Type>,
    pub tables: Vec<Table>,
    pub spare: Vec<Entity>,
    pub names: Vec<(Entity, String)>,
    pub links: Vec<(Entity, Entity)>,
}

#[derive(Reflect)]
pub struct Member {
    pub name: String,
    pub started: bool,
    pub entities: Vec<(Entity, String, String, Entity)>,
    pub components: Vec<(u32, Stored)>,
}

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
pub struct Events(Vec<u64>, Vec<u8>, u32, Vec<u8>);

#[derive(Reflect)]
pub struct Table {
    pub types: Vec<u32>,
    /// The first entity, how many follow it, and their module.
    pub rows: Vec<(Entity, u8, u32)>,
}

/// A module, a hash, and whether the game has been opened since.
type Source = (Option<u32>, u64, bool);

#[derive(Reflect)]
pub struct Annex {
    pub types: Vec<TypeNotes>,
    pub modules: Vec<ModuleNotes>,
    pub parked_entities: Vec<ParkedEntity>,
    pub templates: Vec<Template>,
    pub overrides: Vec<Vec<(u32, String)>>,
    /// The first entity, how many follow it, and their template, node, top and overrides.
    pub tags: Vec<(Entity, u8, u32, u32, Entity, u32)>,
    pub withdrawn_from_instances: SceneNotes,
    pub despawned: Vec<(Entity, u32, u32)>,
    pub made_assets: Vec<MadeAsset>,
}

/// Its type, name and contents, the hash that was declared, whether it was opened, and its module.
type MadeAsset = (String, String, Option<Vec<u8>>, Option<u64>, bool, u32);

#[derive(Reflect)]
pub struct Template {
    pub name: String,
    pub is_scene: bool,
    pub nodes: Withdrawn,
    pub notes: SceneNotes,
    pub next_node: u32,
    pub digests: [u64; 4],
}

#[derive(Reflect)]
pub struct TypeNotes {
    pub declared_by: Source,
    pub dormant: Vec<(Source, Stored)>,
    pub parked_parts: Vec<(String, Stored, Vec<u8>)>,
    pub parked_components: Option<Stored>,
    pub renamings: Vec<(String, String)>,
    pub assets: Vec<[u64; 3]>,
}

#[derive(Reflect)]
pub struct ModuleNotes {
    pub formerly: Vec<String>,
    pub scene: SceneNotes,
}

#[derive(Reflect)]
pub struct SceneNotes {
    pub declared_by: Source,
    pub withdrawn: Vec<Withdrawn>,
    pub found: Vec<(Entity, Option<u32>)>,
    pub names: Vec<(Entity, String, String, u32, String)>,
    pub parents: Vec<(Entity, Entity, Entity, u32, Entity)>,
    pub casts: Vec<(Vec<u64>, Vec<Entity>)>,
}

#[derive(Reflect)]
pub struct Withdrawn(Vec<(Entity, String, String, Entity)>, Vec<(u32, Stored)>);

#[derive(Reflect)]
pub struct ParkedEntity(Entity, u32, String, Vec<(Entity, Entity, u32)>, bool);

/// A snapshot, taken apart.
#[derive(Reflect)]
pub struct Forgery {
    pub head: Head,
    pub columns: Vec<Vec<u8>>,
    pub annex: Annex,
}

impl Forgery {
    pub fn of(snapshot: &[u8]) -> Self {
        let mut input = Reader::new(body(snapshot));
        let head = Head::decode(&mut input).unwrap();
        let types = head.tables.iter().flat_map(|table| &table.types);
        let columns = types.map(|_| input.counted().unwrap().into()).collect();
        Self { head, columns, annex: Annex::decode(&mut input).unwrap() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.raw(&pack(&self.head));
        self.columns.iter().for_each(|column| out.counted(column));
        out.raw(&pack(&self.annex));
        sealed(&out.bytes)
    }
}

pub fn body(snapshot: &[u8]) -> &[u8] {
    &snapshot[PREFIX..snapshot.len() - 16]
}

/// A file around a body, with the right length and checksum.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = (body.len() as u64, xxhash_rust::xxh3::xxh3_64(body));
    [b"RKNDSNAP\x02\0\0\0", body, &length.to_le_bytes(), &checksum.to_le_bytes()].concat()
}
