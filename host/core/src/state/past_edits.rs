//! Brings values that were set by address in the past through the hooks that have come since.
//!
//! A hook takes a whole value. So the value of a stored moment goes through it twice, without the edit
//! and with it, and what differs between the results is what the edit means now.

use std::sync::Arc;

use rekindle_api::__host::{Reader, Writer};
use rekindle_api::{Error, Value};

use super::State;
use super::types::patched;
use crate::migrate::Migration;
use crate::store::Repr;

/// An address, and the value that is set there.
pub type Assignment = (String, Value);

impl State {
    /// Whether any type that is in use has a `migrate` hook.
    pub fn has_hooks(&self) -> bool {
        self.world.types().any(|(_, repr)| has_hook(repr))
    }

    /// What an assignment in this stored state amounts to in the `live` one. It is absent where no hook has a
    /// say, or the stored state lacks the value.
    pub fn upgraded_assignment(
        &self,
        live: &Self,
        (address, given): &Assignment,
    ) -> Option<Vec<Assignment>> {
        let (column, row, path) = self.value_around(address)?;
        let old = column.repr();
        let ty = live.types.find(old.name())?;
        let new = live
            .world
            .repr(ty)
            .filter(|new| has_hook(new) && new.traits.shape != old.traits.shape)?;
        let migration = Migration::after(live.types[ty].renamings.clone(), &old.schema, new);
        let carry = |packed: &[u8]| -> Result<Value, Error> {
            let mut out = Writer::default();
            migration.convert(packed, &mut out)?;
            new.schema.read(0, &mut Reader::new(&out.bytes))
        };
        let before = column.packed_row(row).ok()?;
        let after = carry(&patched(&old.schema, &before, path, given).ok()?).ok()?;

        // The stored value may have been just what was set, so that nothing differs.
        let mut assignments =
            Vec::from_iter(after.get(path).map(|it| (address.clone(), it.clone())));
        let whole = address[..address.len() - path.len()].trim_end_matches('.');
        add_differences(whole, &carry(&before).ok()?, &after, &mut assignments);
        assignments.dedup();
        Some(assignments)
    }
}

fn has_hook(repr: &Arc<Repr>) -> bool {
    repr.code().is_some() && repr.schema.nodes.iter().any(|node| node.has_hook)
}

fn add_differences(
    address: &str,
    before: &Value,
    after: &Value,
    assignments: &mut Vec<Assignment>,
) {
    match (before, after) {
        (Value::Struct(before), Value::Struct(after)) => {
            for ((name, before), (_, after)) in before.iter().zip(after) {
                add_differences(&format!("{address}.{name}"), before, after, assignments);
            }
        }
        _ if before != after => assignments.push((address.into(), after.clone())),
        _ => {}
    }
}
