//! Hashes of the state, type by type. Recordings hold them, so `docs/formats.md` defines them.
//!
//! They leave out what only the host sees, such as the numbers of types and tables, and so hold
//! across a reload or a restore.

use rekindle_abi::Time;
use rekindle_api::{AssetChanged, Error, Reflect};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use super::write::write_column;
use crate::state::State;
use crate::store::{Column, NONE, show};

/// Gives `out` the name and the hash of each type that has values, and of five more parts of
/// the state, whose names are in brackets.
pub fn digest(state: &State, time: Time, out: &mut dyn FnMut(&str, u64)) -> Result<(), Error> {
    let world = &state.world;
    let hash = |key: u64, column: &Column| {
        let mut hasher = Xxh3Default::new();
        hasher.update(&key.to_le_bytes());
        write_column(column, &mut |bytes| hasher.update(bytes))?;
        Ok::<_, Error>(hasher.digest())
    };

    let (mut sums, mut entities, mut ids) = (Vec::<u64>::new(), 0u64, Vec::new());
    for table in world.tables().iter().filter(|table| !table.entities().is_empty()) {
        ids.clear();
        ids.extend(table.entities().iter().map(|&id| show(id).to_bits().to_le_bytes()));
        let rows = xxh3_64(ids.as_flattened());
        entities = entities.wrapping_add(rows);
        for (ty, column) in table.columns() {
            sums.resize(sums.len().max(ty as usize + 1), 0);
            sums[ty as usize] = sums[ty as usize].wrapping_add(hash(rows, column)?);
        }
    }
    for (ty, _) in world.types().filter(|&(ty, _)| !state.types[ty].homes.is_empty()) {
        let resource = world.value(NONE, ty).map(|(column, _)| (0, column));
        let events = world.events(ty).into_iter().flat_map(|queue| (1..).zip(queue.columns()));
        let mut sum = sums.get(ty as usize).copied().unwrap_or(0);
        for (key, column) in resource.into_iter().chain(events).filter(|it| it.1.len() > 0) {
            sum = sum.wrapping_add(hash(key, column)?);
        }
        // The recording's own notes on assets say when these are sent.
        if sum != 0 && state.types[ty].name != AssetChanged::type_name() {
            out(&state.types[ty].name, sum);
        }
    }

    let clock = [time.frame, time.fixed_step, time.fixed_delta.to_bits().into()];
    out("(clock)", xxh3_64(clock.map(u64::to_le_bytes).as_flattened()));
    out("(entities)", entities);
    out("(names)", world.names.digest());
    out("(parents)", world.hierarchy.digest());
    let made = state.made_assets.iter().map(|((_, name), made)| {
        xxh3_64_with_seed(name.as_bytes(), made.contents.as_ref().map_or(0, |it| it.hash))
    });
    if let Some(sum) = made.reduce(u64::wrapping_add) {
        out("(assets)", sum);
    }
    Ok(())
}
