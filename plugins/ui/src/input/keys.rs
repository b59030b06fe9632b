//! The keys and the gamepad: they move the focus, and use the widget that has it.

use rekindle_api::prelude::*;
use rekindle_ui_types::UiEvent;
use rekindle_ui_types::protocol::Act;

use super::{Reader, focus};
use crate::state::Role;

/// The seconds until a key that is held counts again, at first and from then on.
const FIRST_REPEAT: f32 = 0.4;
const NEXT_REPEAT: f32 = 0.08;

#[derive(Clone, Copy, PartialEq)]
enum Command {
    Move(Vec2),
    /// To the next widget in the order of their calls, or with Shift to the one before.
    Tab,
    /// By so many lines.
    Scroll(f32),
    Use,
    Back,
}

fn command_of(key: Key, is_typing: bool) -> Option<Command> {
    Some(match key {
        Key::W | Key::A | Key::S | Key::D | Key::Space | Key::Left | Key::Right if is_typing => {
            return None;
        }
        Key::Up | Key::W | Key::PadUp | Key::LeftStickUp => Command::Move(Vec2::NEG_Y),
        Key::Down | Key::S | Key::PadDown | Key::LeftStickDown => Command::Move(Vec2::Y),
        Key::Left | Key::A | Key::PadLeft | Key::LeftStickLeft => Command::Move(Vec2::NEG_X),
        Key::Right | Key::D | Key::PadRight | Key::LeftStickRight => Command::Move(Vec2::X),
        Key::Tab => Command::Tab,
        Key::PageUp => Command::Scroll(-5.0),
        Key::PageDown => Command::Scroll(5.0),
        Key::RightStickUp => Command::Scroll(-1.0),
        Key::RightStickDown => Command::Scroll(1.0),
        Key::Enter | Key::NumpadEnter | Key::Space | Key::PadSouth => Command::Use,
        Key::Escape | Key::PadEast => Command::Back,
        _ => return None,
    })
}

pub fn read(reader: &mut Reader<'_>) {
    let held = reader.state.repeat.take().filter(|&(key, _)| reader.input.is_taken(key));
    if let Some((key, seconds)) = held {
        let left = seconds - reader.seconds;
        if left > 0.0 {
            reader.state.repeat = Some((key, left));
        } else {
            press(reader, key, NEXT_REPEAT);
        }
    }
    for key in reader.pressed() {
        press(reader, key, FIRST_REPEAT);
    }
}

/// Does what a key does, and takes it if the active panel has a use for it.
fn press(reader: &mut Reader<'_>, key: Key, seconds_to_repeat: f32) {
    let is_typing = reader.focused().is_some_and(|it| matches!(it.role, Role::TextField { .. }));
    let (Some(active), Some(command)) = (reader.state.active(), command_of(key, is_typing)) else {
        return;
    };
    let panel = &mut reader.state.panels[active];
    let is_idle = panel.targets.is_empty() && panel.scrollers.iter().all(|it| it.reach == 0.0);
    match command {
        // A panel beside the game has the keys only for its text field.
        Command::Use | Command::Back if !panel.is_menu => {
            if let (Some(field), Command::Use) = (panel.focus.take(), command) {
                reader.use_widget(field);
            }
        }
        _ if !panel.is_menu => return,
        Command::Back if panel.has_way_back => {
            reader.state.going_back = Some(panel.id);
            reader.app.events.send(UiEvent::Back);
        }
        Command::Back => return,
        _ if is_idle => return,
        Command::Use => {
            if let Some(id) = panel.focus {
                reader.use_widget(id);
            }
        }
        Command::Tab => tab(reader, active),
        Command::Move(direction) => step(reader, active, direction),
        Command::Scroll(lines) => {
            let (distance, own) = (lines * reader.look.em(2.0), panel.focused());
            if !focus::scroll_text(panel, distance) {
                focus::scroll_outward(
                    panel,
                    own.map_or(0, |it| panel.targets[it].scroller),
                    distance,
                );
            }
        }
    }
    reader.app.take_key(key);
    if !matches!(command, Command::Use | Command::Back) {
        reader.state.repeat = Some((key, seconds_to_repeat));
    }
}

fn tab(reader: &mut Reader<'_>, active: usize) {
    let panel = &reader.state.panels[active];
    let (Some(own), count) = (panel.focused(), panel.targets.len()) else { return };
    let is_down = |key| reader.input.held(key) || reader.input.is_taken(key);
    let is_backward = is_down(Key::ShiftLeft) || is_down(Key::ShiftRight);
    go_to(reader, active, (own + if is_backward { count - 1 } else { 1 }) % count);
}

/// An arrow moves a slider, scrolls text or moves the focus. Up and down go round at the end.
fn step(reader: &mut Reader<'_>, active: usize, direction: Vec2) {
    let (panel, distance) = (&mut reader.state.panels[active], direction.y * reader.look.em(2.0));
    if focus::scroll_text(panel, distance) {
        return;
    }
    let Some(own) = panel.focused() else {
        focus::scroll_outward(panel, 0, distance);
        return;
    };
    let target = &panel.targets[own];
    let (id, scroller) = (target.id, target.scroller);
    let next = match target.role {
        Role::Slider { .. } if direction.y == 0.0 => {
            return reader.act(id, Act::Nudge(direction.x as i32));
        }
        _ if direction.y == 0.0 => focus::nearest(panel, target.rect, direction),
        _ => focus::next_in_column(panel, own, direction),
    };
    if let Some(next) = next {
        go_to(reader, active, next);
    } else if direction.y != 0.0 && !focus::scroll_outward(panel, scroller, distance) {
        let other_end = if direction.y > 0.0 { 0 } else { panel.targets.len() - 1 };
        go_to(reader, active, other_end);
    }
}

fn go_to(reader: &mut Reader<'_>, active: usize, target: usize) {
    let panel = &mut reader.state.panels[active];
    let id = panel.targets[target].id;
    focus::reveal(panel, target, reader.look.em(1.0));
    reader.set_focus(active, id);
}
