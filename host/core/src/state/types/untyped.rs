//! Queries and events by the names of their types, for modules that lack the Rust types.

use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::__host::Reader;
use rekindle_api::{Entity, Error, ErrorKind, Value};

use super::{Defaults, is_version, pack_with_defaults, split_type};
use crate::state::State;
use crate::store::{Repr, show};

fn whole_type(
    name: &str,
    types: &[(TypeIndex, &Arc<Repr>)],
    what: &str,
) -> Result<TypeIndex, Error> {
    match split_type(name, types, what)? {
        (ty, "") => Ok(ty),
        _ => Err(Error::of(
            ErrorKind::Invalid,
            format!("`{name}` is part of a value; name the whole {what}"),
        )),
    }
}

impl State {
    /// The entities that have all these components, in a query's order.
    pub fn holders(&self, names: &[String]) -> Result<Vec<Entity>, Error> {
        let types: Vec<_> = self.listed_types().collect();
        let wanted = names.iter().map(|name| whole_type(name, &types, "type"));
        let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
        let tables = self.world.tables().iter();
        let tables = tables.filter(|table| wanted.iter().all(|ty| table.types().contains(ty)));
        Ok(tables.flat_map(|table| table.entities()).map(|&entity| show(entity)).collect())
    }

    /// Of an event's versions, one that is in use, since only those are relayed.
    fn event_called(&self, name: &str) -> Result<(TypeIndex, Arc<Repr>), Error> {
        let mut types: Vec<_> = self.listed_types().collect();
        types.sort_by_key(|&(ty, repr)| {
            (repr.name(), !self.types[ty].is_in_use(), is_version(&self.types[ty].name))
        });
        types.dedup_by_key(|(_, repr)| repr.name());
        let ty = whole_type(name, &types, "event")?;
        Ok((ty, Arc::clone(self.world.repr(ty).expect("it is listed, and no build is staged"))))
    }

    pub fn send_value(&mut self, name: &str, given: &Value) -> Result<(), Error> {
        let (ty, repr) = self.event_called(name)?;
        pack_with_defaults(&repr, given, Defaults::Own)
            .and_then(|(packed, assets)| {
                self.wanted_assets.extend(assets);
                self.world.add_event(ty, None, &packed)
            })
            .map_err(|error| Error::of(error.kind(), format!("cannot send `{name}`: {error}")))?;
        self.relay(ty);
        Ok(())
    }

    pub fn read_values(&self, name: &str) -> Result<Vec<Value>, Error> {
        let (ty, repr) = self.event_called(name)?;
        let (count, packed) = self.world.pack_seen_events(ty)?;
        let mut input = Reader::new(&packed);
        (0..count).map(|_| repr.schema.read(0, &mut input)).collect()
    }
}
