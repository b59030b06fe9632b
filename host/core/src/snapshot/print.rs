//! A snapshot as one tree, for people and tools to read.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::__host::Reader;
use rekindle_api::schema::Schema;
use rekindle_api::{Entity, Error, Reflect, Value};
use rustc_hash::FxHashMap;

use super::format::{Contents, Stored, damaged};

/// A part of that tree. Its values stay packed, and its long lists are made item by item, so that it
/// can be printed in little memory.
pub enum Outline<'a> {
    /// A small value.
    Value(Value),
    /// One value of a node.
    Packed(Arc<Schema>, u32, &'a [u8]),
    /// A list.
    List(Box<dyn Iterator<Item = Self> + 'a>),
    /// A struct.
    Fields(Vec<(String, Self)>),
}

type Fields<'a> = Vec<(String, Outline<'a>)>;

impl Outline<'_> {
    pub(super) fn into_value(self) -> Result<Value, Error> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Packed(schema, node, bytes) => {
                schema.read(node, &mut Reader::new(bytes)).map_err(damaged)
            }
            Self::List(items) => {
                items.map(Self::into_value).collect::<Result<_, _>>().map(Value::List)
            }
            Self::Fields(fields) => {
                let fields = fields.into_iter().map(|(name, it)| Ok((name, it.into_value()?)));
                fields.collect::<Result<_, _>>().map(Value::Struct)
            }
        }
    }
}

fn object<'a, const N: usize>(fields: [(&str, Outline<'a>); N]) -> Outline<'a> {
    Outline::Fields(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn text<'a>(text: &str) -> Outline<'a> {
    Outline::Value(Value::String(text.into()))
}

fn plain<'a, T: Reflect>(value: &T) -> Outline<'a> {
    Outline::Value(Value::of(value))
}

/// Adds a field, with a number after its name if that is taken.
fn add_under<'a>(fields: &mut Fields<'a>, name: String, value: Outline<'a>) {
    let is_namesake = |other: &&(String, _)| other.0.split(" (").next() == Some(&name);
    let turn = fields.iter().filter(is_namesake).count() + 1;
    fields.push((if turn == 1 { name } else { format!("{name} ({turn})") }, value));
}

/// Checks that the bytes are so many values, and gives each.
fn read<'a>(
    schema: &Arc<Schema>,
    node: u32,
    packed: &'a [u8],
    count: usize,
) -> Result<impl Iterator<Item = Outline<'a>> + use<'a>, Error> {
    let (mut input, schema) = (Reader::new(packed), Arc::clone(schema));
    let mut trial = input;
    let whole = (0..count).try_for_each(|_| schema.skip(node, &mut trial).map(drop));
    whole.and_then(|()| trial.finish()).map_err(damaged)?;
    let next = move |_| {
        Some(Outline::Packed(Arc::clone(&schema), node, schema.skip(node, &mut input).ok()?))
    };
    Ok((0..count).map_while(next))
}

impl Contents<'_> {
    pub fn outline(&self) -> Result<Outline<'_>, Error> {
        let head = &self.head;
        let [mut resources, mut events, mut assets, mut parked, mut parked_components]: [Fields;
            5] = Default::default();
        for (ty, stored) in (0..).zip(&head.types) {
            let schema = self.schema_of(ty);
            let name = &schema.root().name;
            if let Some(packed) = &stored.resource {
                resources.extend(read(schema, 0, packed, 1)?.map(|value| (name.clone(), value)));
            }
            if let Some(queue) = &stored.events {
                let stamped = read(schema, 0, &queue.stamped, queue.stamps.len())?;
                let unstamped = read(schema, 0, &queue.unstamped, queue.unstamped_count as usize)?;
                events.push((name.clone(), Outline::List(Box::new(stamped.chain(unstamped)))));
            }
            if !stored.assets.is_empty() {
                assets.push((name.clone(), plain(&stored.assets)));
            }
            let notes = &self.annex.types[ty as usize];
            let fields = stored.parked_fields.iter().map(|(field, values)| (field, values));
            for (field, values) in fields.chain(notes.parked_parts.iter().map(|it| (&it.0, &it.1)))
            {
                let name = if field.is_empty() { name.clone() } else { format!("{name}.{field}") };
                add_under(&mut parked, name, self.by_entity(values)?);
            }
            if let Some(values) = &notes.parked_components {
                parked_components.push((name.clone(), self.by_entity(values)?));
            }
        }
        let modules =
            head.modules.iter().filter(|module| module.name != rekindle_api::__host::Root::NAME);
        let modules =
            modules.map(|m| object([("name", text(&m.name)), ("started", plain(&m.started))]));
        let layers = head.layers.iter().map(|layer| (layer.name.clone(), plain(&layer.number)));
        let parked_entities = self.annex.parked_entities.iter().map(|it| {
            let module = text(&head.modules[it.module as usize].name);
            object([("id", plain(&it.id)), ("name", text(&it.name)), ("module", module)])
        });
        Ok(object([
            ("version", plain(&self.version)),
            ("time", plain(&head.clock)),
            ("modules", Outline::List(Box::new(modules))),
            ("layers", Outline::Fields(layers.collect())),
            ("resources", Outline::Fields(resources)),
            ("entities", self.entities()?),
            ("events", Outline::Fields(events)),
            ("assets", Outline::Fields(assets)),
            ("parked_fields", Outline::Fields(parked)),
            ("parked_entities", Outline::List(Box::new(parked_entities))),
            ("parked_components", Outline::Fields(parked_components)),
        ]))
    }

    fn by_entity<'a>(&self, stored: &'a Stored) -> Result<Outline<'a>, Error> {
        let schema = self.values(stored)?.schema;
        let key =
            |&key: &Entity| if key == Entity::NONE { "resource".into() } else { key.to_string() };
        let values = read(&schema, stored.node, &stored.packed, stored.keys.len())?;
        let mut turns = FxHashMap::default();
        let numbered =
            |entity| match *turns.entry(entity).and_modify(|turn| *turn += 1).or_insert(1) {
                1 => key(entity),
                turn => format!("{} ({turn})", key(entity)),
            };
        Ok(Outline::Fields(stored.keys.iter().map(numbered).zip(values).collect()))
    }

    fn entities(&self) -> Result<Outline<'_>, Error> {
        let head = &self.head;
        let names: FxHashMap<_, _> = head.names.iter().map(|(id, name)| (*id, name)).collect();
        let parents: FxHashMap<_, _> = head.links.iter().copied().collect();
        let labels = Rc::new((names, parents));
        let optional = |value: Option<Value>| Outline::Value(Value::Option(value.map(Box::new)));
        let mut tables = Vec::new();
        for (table, packed) in head.tables.iter().zip(&self.columns) {
            let mut columns = Vec::new();
            for (schema, packed) in table.types.iter().map(|&ty| self.schema_of(ty)).zip(packed) {
                columns.push((&schema.root().name, read(schema, 0, packed, table.len())?));
            }
            let labels = Rc::clone(&labels);
            let rows =
                table.rows.iter().flat_map(|rows| (0..=rows.more).map(move |more| (rows, more)));
            tables.push(rows.map(move |(rows, more)| {
                let (id, (names, parents)) =
                    (Entity::from_bits(rows.first.to_bits() + u64::from(more)), &*labels);
                let components = columns
                    .iter_mut()
                    .filter_map(|(name, values)| Some(((*name).clone(), values.next()?)));
                object([
                    ("id", Outline::Value(Value::Entity(id))),
                    ("name", optional(names.get(&id).map(|&name| Value::String(name.clone())))),
                    ("parent", optional(parents.get(&id).copied().map(Value::Entity))),
                    ("module", text(&head.modules[rows.module as usize].name)),
                    ("components", Outline::Fields(components.collect())),
                ])
            }));
        }
        Ok(Outline::List(Box::new(tables.into_iter().flatten())))
    }
}
