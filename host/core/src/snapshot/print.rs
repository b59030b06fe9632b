//! A snapshot as one value, for people and tools to read.

use rekindle_api::__host::Reader;
use rekindle_api::schema::Schema;
use rekindle_api::{Entity, Error, Value};
use rustc_hash::FxHashMap;

use super::format::{Contents, Stored, damaged};

type Fields = Vec<(String, Value)>;

fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn text(text: &str) -> Value {
    Value::String(text.into())
}

/// Adds a field, with a number after its name if that is taken.
fn add_under(fields: &mut Fields, name: String, value: Value) {
    let is_namesake = |other: &&(String, Value)| other.0.split(" (").next() == Some(&name);
    let turn = fields.iter().filter(is_namesake).count() + 1;
    fields.push((if turn == 1 { name } else { format!("{name} ({turn})") }, value));
}

fn read(schema: &Schema, node: u32, packed: &[u8], count: usize) -> Result<Vec<Value>, Error> {
    let mut input = Reader::new(packed);
    let values = (0..count).map(|_| schema.read(node, &mut input)).collect::<Result<_, _>>();
    values.and_then(|values| input.finish().map(|()| values)).map_err(damaged)
}

impl Contents<'_> {
    pub fn to_value(&self) -> Result<Value, Error> {
        let head = &self.head;
        let [mut resources, mut events, mut assets, mut parked, mut parked_components]: [Fields;
            5] = Default::default();
        for (ty, stored) in (0..).zip(&head.types) {
            let schema = self.schema_of(ty);
            let name = &schema.root().name;
            if let Some(packed) = &stored.resource {
                resources.push((name.clone(), read(schema, 0, packed, 1)?.remove(0)));
            }
            if let Some(queue) = &stored.events {
                let mut all = read(schema, 0, &queue.stamped, queue.stamps.len())?;
                all.extend(read(schema, 0, &queue.unstamped, queue.unstamped_count as usize)?);
                events.push((name.clone(), Value::List(all)));
            }
            if !stored.assets.is_empty() {
                assets.push((name.clone(), Value::of(&stored.assets)));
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
            modules.map(|m| object([("name", text(&m.name)), ("started", Value::Bool(m.started))]));
        let layers =
            head.layers.iter().map(|layer| (layer.name.clone(), Value::Int(layer.number.into())));
        let parked_entities = self.annex.parked_entities.iter().map(|it| {
            let module = text(&head.modules[it.module as usize].name);
            object([("id", Value::Entity(it.id)), ("name", text(&it.name)), ("module", module)])
        });
        Ok(object([
            ("version", Value::Int(self.version.into())),
            ("time", Value::of(&head.clock)),
            ("modules", Value::List(modules.collect())),
            ("layers", Value::Struct(layers.collect())),
            ("resources", Value::Struct(resources)),
            ("entities", Value::List(self.entities()?)),
            ("events", Value::Struct(events)),
            ("assets", Value::Struct(assets)),
            ("parked_fields", Value::Struct(parked)),
            ("parked_entities", Value::List(parked_entities.collect())),
            ("parked_components", Value::Struct(parked_components)),
        ]))
    }

    fn by_entity(&self, stored: &Stored) -> Result<Value, Error> {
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
        Ok(Value::Struct(stored.keys.iter().map(numbered).zip(values).collect()))
    }

    fn entities(&self) -> Result<Vec<Value>, Error> {
        let head = &self.head;
        let names: FxHashMap<_, _> = head.names.iter().map(|(id, name)| (*id, name)).collect();
        let parents: FxHashMap<_, _> = head.links.iter().copied().collect();
        let optional = |value: Option<Value>| Value::Option(value.map(Box::new));
        let mut all = Vec::new();
        for (table, packed) in head.tables.iter().zip(&self.columns) {
            let mut columns = Vec::new();
            for (schema, packed) in table.types.iter().map(|&ty| self.schema_of(ty)).zip(packed) {
                columns
                    .push((&schema.root().name, read(schema, 0, packed, table.len())?.into_iter()));
            }
            for (rows, more) in
                table.rows.iter().flat_map(|rows| (0..=rows.more).map(move |more| (rows, more)))
            {
                let id = Entity::from_bits(rows.first.to_bits() + u64::from(more));
                let components = columns
                    .iter_mut()
                    .filter_map(|(name, values)| Some(((*name).clone(), values.next()?)));
                all.push(object([
                    ("id", Value::Entity(id)),
                    ("name", optional(names.get(&id).map(|name| text(name)))),
                    ("parent", optional(parents.get(&id).copied().map(Value::Entity))),
                    ("module", text(&head.modules[rows.module as usize].name)),
                    ("components", Value::Struct(components.collect())),
                ]));
            }
        }
        Ok(all)
    }
}
