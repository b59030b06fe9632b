//! Editing the text field that has the focus.

use rekindle_api::prelude::*;
use rekindle_ui_types::protocol::Act;
use unicode_segmentation::UnicodeSegmentation;

use super::Reader;
use crate::look::Look;
use crate::state::{Role, Target};

pub fn read(reader: &mut Reader<'_>) {
    let Some(&Target { id, role: Role::TextField { ref text, .. }, .. }) = reader.focused() else {
        return;
    };
    let (mut new, mut caret) = (text.clone(), reader.state.caret_in(id, text));
    for &event in reader.app.events.read::<InputEvent>() {
        edit(&mut new, &mut caret, event);
    }
    if new != *text {
        reader.state.acts.push((id, Act::Edit(new)));
    }
    reader.state.caret = Some((id, caret));
    for key in reader.pressed().into_iter().filter(|&key| is_for_typing(key)) {
        reader.app.take_key(key);
    }
}

/// The game keeps the function keys, and an Escape that the panel has no use for.
fn is_for_typing(key: Key) -> bool {
    key < Key::MouseLeft && key != Key::Escape && !(Key::F1..=Key::Pause).contains(&key)
}

/// The caret goes by what a reader takes for one character, such as a letter with its accent.
fn edit(text: &mut String, caret: &mut usize, event: InputEvent) {
    let before = *caret - text[..*caret].graphemes(true).next_back().map_or(0, str::len);
    let after = *caret + text[*caret..].graphemes(true).next().map_or(0, str::len);
    match event {
        InputEvent::Text(letter) if !letter.is_control() => {
            text.insert(*caret, letter);
            *caret += letter.len_utf8();
        }
        InputEvent::Press(key) | InputEvent::Hold(key) => match key {
            Key::Backspace => {
                text.replace_range(before..*caret, "");
                *caret = before;
            }
            Key::Delete => text.replace_range(*caret..after, ""),
            Key::Left => *caret = before,
            Key::Right => *caret = after,
            Key::Home => *caret = 0,
            Key::End => *caret = text.len(),
            _ => {}
        },
        _ => {}
    }
}

/// The position in a text that is nearest to a distance from its start.
pub fn position_at(app: &mut App, look: &Look, text: &str, distance: f32) -> usize {
    let characters = Vec::from_iter(text.grapheme_indices(true));
    let passed = characters.partition_point(|&(start, character)| {
        let [left, right] =
            [start, start + character.len()].map(|end| look.caret_distance(app, &text[..end]));
        left.midpoint(right) < distance
    });
    characters.get(passed).map_or(text.len(), |&(start, _)| start)
}
