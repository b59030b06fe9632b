//! Brings values that were set by address in the past through the migrations that have come since.
//!
//! A migration takes a whole value. So the value of a stored moment goes through it twice, without the
//! edit and with it, and what differs between the results is what the edit means now.

use std::sync::Arc;

use rekindle_api::__host::{Reader, Writer};
use rekindle_api::Value;

use super::State;
use super::types::patched;
use crate::migrate::Migration;
use crate::store::Repr;

/// An address, and the value that is set there.
pub type Assignment = (String, Value);

impl State {
    /// What an assignment in this stored state amounts to in the `live` one. It is absent where its type
    /// is as it was, or the stored state lacks the value.
    pub fn upgraded_assignment(&self, live: &Self, edit: &Assignment) -> Option<Vec<Assignment>> {
        let (address, given) = edit;
        let (column, row, path) = self.value_around(address)?;
        let old = column.repr();
        let ty = live.types.find(old.name())?;
        let new = live.world.repr(ty).filter(|new| new.traits.shape != old.traits.shape)?;

        // Without a hook each field goes its own way, and one that has gone holds up no other.
        if let (Value::Struct(fields), Ok(Value::Struct(_)), false) =
            (given, self.get_value(address), has_hook(new))
        {
            let upgraded = |(name, value): &(String, Value)| {
                let part = (format!("{address}.{name}"), value.clone());
                self.upgraded_assignment(live, &part).unwrap_or_else(|| vec![part])
            };
            return Some(fields.iter().flat_map(upgraded).collect());
        }

        let migration = Migration::after(live.types[ty].renamings.clone(), &old.schema, new);
        let carry = |packed: &[u8]| {
            let mut out = Writer::default();
            migration.convert(packed, &mut out).ok()?;
            Some(out.bytes)
        };
        let stored = column.packed_row(row).ok()?;
        let before = carry(&stored)?;
        let after = carry(&patched(&old.schema, &stored, path, given).ok()?)?;
        // An edit that still says the same, or has no place now, is left for an undo to find.
        let says_the_same = patched(&new.schema, &before, path, given).is_ok_and(|it| it == after);
        let read = |packed| new.schema.read(0, &mut Reader::new(packed)).ok();
        let (before, after) = (read(&before)?, read(&after)?);
        if !has_hook(new) && (says_the_same || (before == after && after.get(path).is_none())) {
            return None;
        }

        // The stored value may have been just what was set, so that nothing differs.
        let mut assignments =
            Vec::from_iter(after.get(path).map(|it| (address.clone(), it.clone())));
        let whole = address[..address.len() - path.len()].trim_end_matches('.');
        add_differences(whole, &before, &after, &mut assignments);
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
