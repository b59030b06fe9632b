//! Writes the JSON of [`from_value`] for a snapshot, which as one value would take a hundred times its size.

use std::cell::Cell;

use rekindle::__host::Reader;
use rekindle::schema::{Field, Kind, Schema};
use rekindle::{Outline, Value};
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use super::{from_key, from_value};

/// A value of no more bytes than this is unpacked whole.
const SMALL: usize = 4096;

/// It can be serialised once.
pub struct Streamed<'a>(Cell<Option<Outline<'a>>>);

impl<'a> Streamed<'a> {
    pub fn new(outline: Outline<'a>) -> Self {
        Self(Cell::new(Some(outline)))
    }
}

impl Serialize for Streamed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.take().ok_or_else(|| Error::custom("it has been written already"))? {
            Outline::Value(value) => from_value(&value).serialize(out),
            Outline::Packed(schema, node, bytes) => {
                Packed { schema: &schema, node, bytes }.serialize(out)
            }
            Outline::List(items) => out.collect_seq(items.map(Self::new)),
            Outline::Fields(fields) => {
                out.collect_map(fields.into_iter().map(|(name, it)| (name, Self::new(it))))
            }
        }
    }
}

/// One value, which has been found to be whole.
#[derive(Clone, Copy)]
struct Packed<'a> {
    schema: &'a Schema,
    node: u32,
    bytes: &'a [u8],
}

impl<'a> Packed<'a> {
    /// The part that comes next in `input`.
    fn part<E: Error>(self, node: u32, input: &mut Reader<'a>) -> Result<Self, E> {
        Ok(Self { node, bytes: self.schema.skip(node, input).map_err(E::custom)?, ..self })
    }

    fn read<E: Error>(self) -> Result<Value, E> {
        self.schema.read(self.node, &mut Reader::new(self.bytes)).map_err(E::custom)
    }

    fn items<S: Serializer>(
        self,
        item: u32,
        len: u64,
        mut input: Reader<'a>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(None)?;
        for _ in 0..len {
            list.serialize_element(&self.part::<S::Error>(item, &mut input)?)?;
        }
        list.end()
    }

    fn entries<S: Serializer>(
        self,
        [key, value]: [u32; 2],
        mut input: Reader<'a>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let count = input.count().map_err(Error::custom)?;
        let entries = || {
            let mut input = input;
            (0..count)
                .map(move |_| Ok((self.part(key, &mut input)?, self.part(value, &mut input)?)))
        };
        let text_of = |key: Self| key.read::<S::Error>().ok().as_ref().and_then(from_key);
        if entries()
            .all(|entry: Result<_, S::Error>| entry.is_ok_and(|(key, _)| text_of(key).is_some()))
        {
            let mut object = out.serialize_map(None)?;
            for entry in entries() {
                let (key, value) = entry?;
                object.serialize_entry(&text_of(key).unwrap_or_default(), &value)?;
            }
            return object.end();
        }
        let mut pairs = out.serialize_seq(None)?;
        entries().try_for_each(|entry| pairs.serialize_element(&entry?))?;
        pairs.end()
    }

    fn fields<E: Error>(self, fields: &'a [Field], mut input: Reader<'a>) -> Result<Fields<'a>, E> {
        let parts =
            fields.iter().map(|field| Ok((&*field.name, self.part(field.node, &mut input)?)));
        parts.collect::<Result<_, _>>().map(Fields)
    }
}

impl Serialize for Packed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (node, mut input) = (self.schema.node(self.node), Reader::new(self.bytes));
        match node.kind {
            _ if self.bytes.len() <= SMALL => from_value(&self.read()?).serialize(out),
            Kind::Struct(ref fields) if !node.whole => self.fields(fields, input)?.serialize(out),
            Kind::Enum(ref variants) => {
                let variant = &variants[input.number().map_err(Error::custom)?];
                out.collect_map([(&variant.name, self.fields(&variant.fields, input)?)])
            }
            // With so many bytes, it is no `None`.
            Kind::Option(node) => Self { node, bytes: &self.bytes[1..], ..*self }.serialize(out),
            Kind::Box(node) => Self { node, ..*self }.serialize(out),
            Kind::Array(item, len) => self.items(item, len, input, out),
            Kind::List(item) | Kind::Set(item) => {
                let len = input.count().map_err(Error::custom)?;
                self.items(item, len as u64, input, out)
            }
            Kind::Map(key, value) => self.entries([key, value], input, out),
            _ => from_value(&self.read()?).serialize(out),
        }
    }
}

struct Fields<'a>(Vec<(&'a str, Packed<'a>)>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [("0", only)] => only.serialize(out),
            [("0", _), ..] => out.collect_seq(self.0.iter().map(|(_, item)| item)),
            fields => out.collect_map(fields.iter().copied()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use rekindle::Snapshot;
    use rekindle::prelude::*;

    use super::*;

    #[derive(Reflect)]
    enum Shape {
        Line(Vec<u8>, u8),
        Cloud { points: Vec<Vec2> },
    }

    #[derive(Reflect)]
    struct Large {
        text: String,
        grid: Option<Box<[[u16; 64]; 64]>>,
        shapes: Vec<Shape>,
        by_number: BTreeMap<u32, f32>,
        by_pair: BTreeMap<(u16, u16), bool>,
        set: (BTreeSet<u64>,),
    }

    #[test]
    fn a_streamed_snapshot_reads_as_the_whole_value_does() {
        let mut app = App::new();
        app.scene.spawn("one", Transform::default());
        app.insert_resource(Large {
            text: "\"é".repeat(SMALL),
            grid: Some(Box::new([[7; 64]; 64])),
            shapes: vec![
                Shape::Line(vec![1; 5000], 2),
                Shape::Cloud { points: vec![Vec2::X; 600] },
            ],
            by_number: (0..900).map(|key| (key, 0.1)).collect(),
            by_pair: (0..900).map(|key| ((key, 1), true)).collect(),
            set: ((0..900).collect(),),
        });
        let snapshot = Snapshot::from_bytes(app.snapshot().unwrap()).unwrap();
        let streamed = snapshot.with_outline(|it| serde_json::to_string_pretty(&Streamed::new(it)));
        assert!(
            streamed.unwrap().unwrap()
                == format!("{:#}", from_value(&snapshot.to_value().unwrap()))
        );
    }
}
