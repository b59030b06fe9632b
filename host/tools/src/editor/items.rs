//! Follows the item of a list that a change is to, while play adds and removes others.

use anyhow::{Result, bail};
use rekindle::Value;
use rekindle::prelude::*;

use super::changes::{Aspect, Change, address, joined};
use super::values::is_same;

/// The first list on the way to a change's subject, as it is now.
struct Way {
    list: String,
    items: Vec<Value>,
    at: usize,
    /// The path within the item.
    rest: String,
}

fn way_of(app: &mut App, change: &Change) -> Option<Way> {
    let Aspect::Value { ty, path } = &change.aspect else { return None };
    let keys = Vec::from_iter(path.split('.'));
    (0..keys.len()).find_map(|depth| {
        let (at, list) = (keys[depth].parse().ok()?, keys[..depth].join("."));
        match app.host().shown_value(&address(change.of.entity, ty, &list)).ok()? {
            Value::List(items) => Some(Way { list, items, at, rest: keys[depth + 1..].join(".") }),
            _ => None,
        }
    })
}

pub fn note_length(app: &mut App, change: &mut Change) {
    change.list_length = way_of(app, change).map(|way| way.items.len());
}

/// Has a change name the position that its item has now. Where the list has another length, the item is known by
/// the value that the change has given it.
pub fn follow(app: &mut App, change: &mut Change) -> Result<()> {
    let Some(Way { list, items, at, rest }) = change.list_length.and_then(|_| way_of(app, change))
    else {
        return Ok(());
    };
    let is_it = |at: &usize| is_same(items[*at].get(&rest), change.after.as_ref());
    let at = match Vec::from_iter((0..items.len()).filter(is_it))[..] {
        _ if change.list_length == Some(items.len()) => at,
        ref several if several.contains(&at) => at,
        [only] => only,
        _ => bail!("play has changed its list, and left no telling which item it is"),
    };
    if let Aspect::Value { path, .. } = &mut change.aspect {
        let whole = change.label.strip_suffix(&**path).unwrap_or(&change.label).to_owned();
        *path = joined(&joined(&list, &at.to_string()), &rest);
        (change.label, change.list_length) = (whole + path, Some(items.len()));
    }
    Ok(())
}
