//! Adds and removes the items of a TOML array, in its layout.
//!
//! The parser keeps the comment at the end of an item's line with what comes next: the next item, or the array's
//! trailing text. Here it stays on its line.

use toml_edit::{Array, RawString, Value};

fn text(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().into()
}

/// What stands before the item at a position, or before the closing bracket.
fn gap(array: &Array, at: usize) -> String {
    text(array.get(at).map_or(Some(array.trailing()), |item| item.decor().prefix()))
}

fn set_gap(array: &mut Array, at: usize, gap: &str) {
    match array.get_mut(at) {
        Some(item) => item.decor_mut().set_prefix(gap),
        None => array.set_trailing(gap),
    }
}

/// A gap's part on the line of the item before it, and the rest.
fn split(gap: &str) -> (&str, &str) {
    gap.split_at(gap.find('\n').unwrap_or(0))
}

/// Has all that follows the last item be the array's trailing text, as it is after a trailing comma.
fn gather_trailing(array: &mut Array) {
    let Some(last) = array.iter_mut().last() else { return };
    let suffix = text(last.decor().suffix());
    last.decor_mut().set_suffix("");
    array.set_trailing(suffix + &text(Some(array.trailing())));
}

pub fn insert(array: &mut Array, at: usize, mut item: Value) {
    gather_trailing(array);
    let neighbour = gap(array, at.min(array.len().saturating_sub(1)));
    let indent = neighbour.rfind('\n').map(|start| &neighbour[start..]);
    let there = gap(array, at);
    let (before, after) = match indent {
        Some(indent) => (format!("{}{indent}", split(&there).0), split(&there).1),
        None if at == 0 && !array.is_empty() => (there.clone(), " "),
        None if at == 0 => (String::new(), &*there),
        None => (" ".into(), &*there),
    };
    item.decor_mut().set_prefix(before);
    item.decor_mut().set_suffix("");
    array.insert_formatted(at, item);
    set_gap(array, at + 1, after);
}

/// The item's own comments go with it.
pub fn remove(array: &mut Array, at: usize) {
    gather_trailing(array);
    let (before, after) = (gap(array, at), gap(array, at + 1));
    array.remove(at);
    match after.contains('\n') || at == array.len() {
        true => set_gap(array, at, &format!("{}{}", split(&before).0, split(&after).1)),
        false => set_gap(array, at, &before),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_stay_on_their_lines() {
        let lines = "[ # all\n  1, # one\n  2 # two\n]";
        for (old, at, with_nine, without) in [
            ("[1, 2]", 0, "[9, 1, 2]", "[2]"),
            ("[ 1, 2 ]", 1, "[ 1, 9, 2 ]", "[ 1 ]"),
            (lines, 0, "[ # all\n  9,\n  1, # one\n  2 # two\n]", "[ # all\n  2 # two\n]"),
            (lines, 1, "[ # all\n  1, # one\n  9,\n  2 # two\n]", "[ # all\n  1 # one\n]"),
            (lines, 2, "[ # all\n  1, # one\n  2, # two\n  9\n]", ""),
            ("[]", 0, "[9]", ""),
        ] {
            let parsed = || old.parse::<Value>().unwrap().as_array().unwrap().clone();
            let (mut longer, mut shorter) = (parsed(), parsed());
            insert(&mut longer, at, 9.into());
            assert_eq!(longer.to_string(), with_nine);
            if at < shorter.len() {
                remove(&mut shorter, at);
                assert_eq!(shorter.to_string(), without);
            }
        }
    }
}
