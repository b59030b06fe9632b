//! The mouse: hovering, clicks, drags and the wheel.

use rekindle_api::prelude::*;
use rekindle_ui_types::protocol::Act;

use super::{Reader, focus, typing};
use crate::state::{Drag, PanelState, Role, Target};

const BUTTONS: [Key; 3] = [Key::MouseLeft, Key::MouseRight, Key::MouseMiddle];

/// What is under the cursor.
#[derive(Clone, Copy)]
struct Hit {
    /// The position of the panel.
    panel: usize,
    cursor: Vec2,
    target: Option<u64>,
}

pub fn read(reader: &mut Reader<'_>) {
    let cursor = reader.input.cursor();
    let has_moved = std::mem::replace(&mut reader.state.cursor, cursor) != cursor;
    let hit = cursor.and_then(|cursor| hit(reader, cursor));
    reader.state.hovered = hit.and_then(|hit| hit.target);

    follow_drag(reader, reader.input.is_taken(Key::MouseLeft));
    if reader.input.pressed(Key::MouseLeft) {
        let beside_the_game = reader.state.panels.iter_mut().filter(|panel| !panel.is_menu);
        beside_the_game.for_each(|panel| panel.focus = None);
    }
    let Some(hit) = hit else { return };
    let is_typing = reader.focused().is_some_and(|it| matches!(it.role, Role::TextField { .. }));
    if let Some(id) = hit.target
        && reader.state.panels[hit.panel].is_menu
        && has_moved
        && !is_typing
        && reader.state.drag.is_none()
    {
        reader.set_focus(hit.panel, id);
    }

    for button in BUTTONS {
        if reader.input.pressed(button) {
            reader.app.take_key(button);
        }
    }
    if reader.input.pressed(Key::MouseLeft) {
        press(reader, hit);
        follow_drag(reader, reader.app.input().is_taken(Key::MouseLeft));
    }
    let panel = &mut reader.state.panels[hit.panel];
    let innermost = panel.scrollers.iter().rposition(|it| it.visible.contains(hit.cursor));
    focus::scroll_outward(
        panel,
        innermost.unwrap_or(0),
        -reader.input.wheel().y * reader.look.em(2.0),
    );
    reader.app.take_wheel();
}

/// A menu has all of the window, and another panel its background and the widgets that take input.
fn hit(reader: &Reader<'_>, cursor: Vec2) -> Option<Hit> {
    reader.state.panels.iter().enumerate().rev().find_map(|(place, panel)| {
        let is_under =
            |it: &&Target| it.rect.within(panel.scrollers[it.scroller].visible).contains(cursor);
        let target = panel.targets.iter().find(is_under).map(|target| target.id);
        let scrolls = panel
            .scrollers
            .iter()
            .any(|it| it.reach > 0.0 && (it.visible.contains(cursor) || it.bar.contains(cursor)));
        let is_hit = panel.is_menu || panel.solid.contains(cursor) || target.is_some() || scrolls;
        is_hit.then_some(Hit { panel: place, cursor, target })
    })
}

fn press(reader: &mut Reader<'_>, Hit { panel: place, cursor, target }: Hit) {
    let panel = &reader.state.panels[place];
    let Some(Target { id, role, .. }) = target.and_then(|id| panel.target(id)) else {
        reader.state.drag = grip_thumb(panel, cursor);
        return;
    };
    let id = *id;
    match role {
        Role::TextField { text, left } => {
            let caret = typing::position_at(reader.app, &reader.look, text, cursor.x - left);
            reader.set_focus(place, id);
            reader.state.caret = Some((id, caret));
            return;
        }
        // A click on a slider's label only gives it the focus.
        Role::Slider { track } if cursor.x < track.min.x - reader.look.em(0.75) => {}
        _ => reader.state.drag = Some(Drag::Widget(id)),
    }
    if panel.is_menu {
        reader.set_focus(place, id);
    }
}

/// A bar that is pressed beside its thumb is held by the thumb's middle, which jumps there.
fn grip_thumb(panel: &PanelState, cursor: Vec2) -> Option<Drag> {
    let scroller = panel.scrollers.iter().find(|it| it.reach > 0.0 && it.bar.contains(cursor))?;
    let thumb = scroller.thumb();
    let grip = if thumb.contains(cursor) { cursor.y - thumb.min.y } else { thumb.size().y / 2.0 };
    Some(Drag::Thumb(scroller.id, grip))
}

/// Moves what is dragged. A button that is let go over the widget that it went down on uses that.
fn follow_drag(reader: &mut Reader<'_>, is_down: bool) {
    let (drag, cursor) = (reader.state.drag, reader.input.cursor());
    reader.state.drag = drag.filter(|_| is_down);
    let (Some(drag), Some(cursor)) = (drag, cursor) else { return };
    let first = reader.state.front_menu().unwrap_or(0);
    let reachable = &mut reader.state.panels[first..];
    match drag {
        Drag::Widget(id) => {
            match reachable.iter().find_map(|panel| panel.target(id)).map(|it| &it.role) {
                Some(Role::Slider { track }) => {
                    let share = (cursor.x - track.min.x) / track.size().x.max(1.0);
                    reader.state.acts.push((id, Act::Slide(share)));
                }
                Some(_) if !is_down && reader.state.hovered == Some(id) => reader.use_widget(id),
                _ => {}
            }
        }
        Drag::Thumb(id, grip) => {
            let mut scrollers = reachable.iter_mut().flat_map(|panel| &mut panel.scrollers);
            let Some(scroller) = scrollers.find(|scroller| scroller.id == id) else { return };
            let way = (scroller.bar.size().y - scroller.thumb().size().y).max(1.0);
            let share = (cursor.y - grip - scroller.bar.min.y) / way;
            scroller.scroll(share * scroller.reach - scroller.offset);
        }
    }
}
