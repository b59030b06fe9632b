//! Packed values that describe themselves, and so depend on no module's code.

use std::sync::Arc;

use rekindle_abi::Entity;
use rekindle_api::__host::Reader;
use rekindle_api::Error;
use rekindle_api::schema::Schema;

/// A value of one node of a schema for each of some entities. `NONE` stands for the resource.
#[derive(PartialEq)]
pub struct Values {
    pub schema: Arc<Schema>,
    pub node: u32,
    keys: Vec<Entity>,
    packed: Vec<u8>,
}

impl Values {
    pub fn new(schema: &Arc<Schema>, node: u32) -> Self {
        Self { schema: Arc::clone(schema), node, keys: Vec::new(), packed: Vec::new() }
    }

    /// Adds a value for each key.
    pub fn extend(&mut self, keys: &[Entity], packed: &[u8]) {
        self.keys.extend(keys);
        self.packed.extend(packed);
    }

    /// The values of the chosen keys.
    pub fn filtered(&self, chosen: impl Fn(Entity) -> bool) -> Self {
        let mut kept = Self::new(&self.schema, self.node);
        self.iter().filter(|&(key, _)| chosen(key)).for_each(|(key, one)| kept.extend(&[key], one));
        kept
    }

    /// Checks values that came from outside.
    pub fn validate(&self) -> Result<(), Error> {
        if self.node as usize >= self.schema.nodes.len() {
            return Err(Error::new("some values have no type"));
        }
        let mut input = Reader::new(&self.packed);
        self.keys.iter().try_for_each(|_| self.schema.skip(self.node, &mut input).map(drop))?;
        input.finish()
    }

    pub fn keys(&self) -> &[Entity] {
        &self.keys
    }

    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, &[u8])> {
        let mut input = Reader::new(&self.packed);
        let values = std::iter::from_fn(move || self.schema.skip(self.node, &mut input).ok());
        self.keys.iter().copied().zip(values)
    }
}
