//! Several versions of one event type at the same time.
//!
//! The first to be used has the type's identity. One that cannot share its memory is a type of its
//! own, called as in `types::Hit@1f2e3d4c`, so that it is stored, parked and saved like any other.
//! Each event is relayed, converted, to the versions that a module uses, and a version that comes
//! into use catches up on the events that are pending.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::Error;
use rekindle_api::schema::Schema;
use rustc_hash::FxHashMap;

use super::Entry;
use crate::code::logging::say;
use crate::migrate::{Migration, beyond_additions};
use crate::state::{ROOT, State};
use crate::store::{Repr, Traits};

/// For each type that has other versions in use, the way to each. It holds their code, so it is
/// emptied whenever a type's users change.
#[derive(Clone, Default)]
pub struct Relays(FxHashMap<TypeIndex, Rc<[(TypeIndex, Migration)]>>);

impl Relays {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn version_name(repr: &Repr) -> String {
    format!("{}@{:08x}", repr.name(), repr.fingerprint().unwrap_or_default() as u32)
}

/// The identity that a version's name is made from.
fn identity(name: &str) -> &str {
    match name.as_bytes().split_last_chunk::<9>() {
        Some((rest, [b'@', mark @ ..])) if mark.iter().all(u8::is_ascii_hexdigit) => {
            &name[..rest.len()]
        }
        _ => name,
    }
}

pub fn is_version(name: &str) -> bool {
    identity(name).len() != name.len()
}

/// Whether modules with these two versions of a type can exchange events of it.
pub fn can_coexist(one: &Schema, other: &Schema) -> bool {
    let visible = |schema| !Traits::of(schema).opaque;
    visible(one) && visible(other) && beyond_additions(one, other).is_none()
}

impl Entry {
    /// Whether a module may be reading it.
    pub fn is_in_use(&self) -> bool {
        self.users.iter().any(|user| user.strong || user.module == ROOT)
    }
}

/// More for a version that has grown.
fn richness(schema: &Schema) -> usize {
    schema.nodes.iter().map(|node| node.kind.parts().len()).sum()
}

impl State {
    /// Whether nothing shows the type to be more than an event.
    pub fn may_vary(&self, ty: TypeIndex) -> bool {
        let columns = self.world.columns(ty);
        let stored = columns.iter().any(|(keys, _)| !keys.is_empty());
        let Entry { exact, base, .. } = &self.types[ty];
        !exact && !stored && base.is_none() && self.world.assets(ty).is_empty()
    }

    /// The types that are this one in any version.
    pub fn versions_of<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = (TypeIndex, &'a Arc<Repr>)> {
        let all =
            self.types.iter().filter(move |(_, entry)| identity(&entry.name) == identity(name));
        all.filter_map(|(ty, _)| Some((ty, self.world.repr(ty)?)))
    }

    /// Lets the next sweep take the versions that have neither a user nor an event.
    pub fn give_up_spent_versions(&mut self) {
        for (ty, entry) in (0..).zip(self.types.iter_mut()) {
            if is_version(&entry.name) && entry.users.is_empty() && self.world.events(ty).is_none()
            {
                entry.homes.clear();
            }
        }
    }

    /// Works out the relays anew, and has the versions in use that are `due` catch up. No module
    /// may be borrowing the events of those.
    pub fn join_versions(&mut self, due: impl Fn(TypeIndex) -> bool) {
        let versions = self.types.iter().filter(|(_, entry)| is_version(&entry.name));
        let mut families: Vec<_> =
            versions.map(|(_, entry)| identity(&entry.name).to_owned()).collect();
        families.sort_unstable();
        families.dedup();
        self.types.relays.clear();
        for name in families {
            let all: Vec<_> =
                self.versions_of(&name).map(|(ty, repr)| (ty, Arc::clone(repr))).collect();
            let mut used = all.clone();
            used.retain(|(ty, repr)| self.types[*ty].is_in_use() && repr.code().is_some());
            for (ty, repr) in &used {
                if due(*ty)
                    && let Err(error) = self.catch_up(*ty, repr, &all)
                {
                    say!(error, target: "rekindle", "pending `{name}` events were not converted: {error}");
                }
                let others = used.iter().filter(|other| other.0 != *ty);
                let relays = others.map(|(to, target)| (*to, Migration::new(&repr.schema, target)));
                self.types.relays.0.insert(*ty, relays.collect());
            }
        }
    }

    /// Adds the events that were sent while this version was not in use, and so after all its own.
    fn catch_up(
        &mut self,
        ty: TypeIndex,
        repr: &Arc<Repr>,
        all: &[(TypeIndex, Arc<Repr>)],
    ) -> Result<(), Error> {
        let clock = self.world.event_clock;
        let own: Vec<_> =
            self.world.events(ty).iter().flat_map(|it| it.all_stamps(&clock)).collect();
        let last = own.last().copied().unwrap_or(0);

        // For each stamp, the version that has the most events, and the most of each.
        let mut best = BTreeMap::new();
        for (from, source) in all.iter().filter(|other| other.0 != ty) {
            let Some(queue) = self.world.events(*from) else { continue };
            let (events, migration) = (queue.packed(&clock)?, Migration::new(&source.schema, repr));
            for batch in events.chunk_by(|a, b| a.0 == b.0).filter(|batch| batch[0].0 >= last) {
                let mut values = Vec::new();
                for (_, packed) in batch {
                    values.extend(migration.translate(packed)?.ok());
                }
                let worth = Reverse((values.len(), richness(&source.schema)));
                best.insert((batch[0].0, worth), values);
            }
        }
        let mut done = None;
        for ((stamp, _), values) in best {
            if done.replace(stamp) != Some(stamp) {
                let known = own.iter().filter(|&&other| other == stamp).count();
                let mut missed = values.iter().skip(known);
                missed.try_for_each(|packed| self.world.add_event(ty, Some(stamp), packed))?;
            }
        }
        Ok(())
    }

    /// Gives the other versions the event that has just been sent. It is the sender's no longer,
    /// so nothing here is the sender's failure.
    #[cold]
    pub fn relay(&mut self, ty: TypeIndex) {
        let Some(relays) = self.types.relays.0.get(&ty).filter(|all| !all.is_empty()).cloned()
        else {
            return;
        };
        let packed = self.world.last_sent(ty);
        for (to, migration) in relays.iter() {
            let converted =
                packed.as_ref().map_err(Error::clone).and_then(|it| migration.translate(it));
            let outcome = converted.and_then(|converted| match converted {
                Ok(packed) => self.world.add_event(*to, None, &packed),
                Err(misfit) => {
                    say!(debug, target: "rekindle", "a module does not see an event: {misfit}");
                    Ok(())
                }
            });
            if let Err(error) = outcome {
                let name = identity(&self.types[ty].name);
                say!(error, target: "rekindle", "a `{name}` event was not converted: {error}");
            }
        }
    }
}
