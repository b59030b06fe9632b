//! Puts a panel's layout in the window, scrolls it, and notes what takes input.

use rekindle_api::prelude::*;
use rekindle_ui_types::protocol::{FillPanel, Kind, Widget};

use super::layout::{Block, PanelLayout};
use crate::look::Look;
use crate::rect::Rect;
use crate::state::{PanelState, Role, Scroller, Target, UiState};

/// Where a panel's parts are in the window.
pub struct Placed {
    pub rect: Rect,
    pub title: Rect,
    /// With the position of the scroller that each is in.
    pub widgets: Vec<(Rect, usize)>,
}

/// Where the children of a widget go.
#[derive(Clone, Copy)]
struct Inside {
    origin: Vec2,
    scroller: usize,
}

pub fn place(
    app: &mut App,
    look: &Look,
    content: &FillPanel,
    layout: &PanelLayout,
    state: &UiState,
) -> (PanelState, Placed) {
    let FillPanel { id, ref form, ref widgets, has_way_back } = *content;
    let (margin, anchor) = (look.pixels(look.theme.margin), vec2(form.anchor.x, form.anchor.y));
    let anchor = if anchor.is_finite() { anchor } else { Vec2::ZERO };
    let rect = Rect::at(
        (margin + (look.window - 2.0 * margin - layout.size) * anchor).round(),
        layout.size,
    );
    let solid = if form.is_bare { Rect::default() } else { rect };
    let mut panel =
        PanelState { id, is_menu: form.is_menu, has_way_back, solid, ..PanelState::default() };
    let unknown = PanelState::default();
    let former = state.remembered(id).unwrap_or(&unknown);

    let body = add_scroller(&mut panel, former, look, id, (rect.min, None), layout.body);
    let (mut insides, mut places) = (Vec::<Inside>::new(), Vec::new());
    for (widget, &block) in widgets.iter().zip(&layout.widgets) {
        let Inside { origin, scroller } =
            *widget.parent.and_then(|at| insides.get(at as usize)).unwrap_or(&body);
        let rect = Rect::at(origin + block.corner, block.size);
        places.push((rect, scroller));
        insides.push(match widget.kind {
            Kind::Scroll(_) => {
                add_scroller(&mut panel, former, look, widget.id, (origin, Some(scroller)), block)
            }
            _ => Inside { origin: rect.min, scroller },
        });
        let caret =
            |text: &str| (former.focus == Some(widget.id)).then(|| state.caret_in(widget.id, text));
        if let Some(role) = role_of(app, look, widget, rect, caret).filter(|_| widget.is_enabled) {
            panel.targets.push(Target { id: widget.id, role, rect, scroller });
        }
    }
    panel.inherit_focus(former);
    let title = Rect::at(rect.min + layout.title.corner, layout.title.size);
    (panel, Placed { rect, title, widgets: places })
}

/// `within` is the origin of what it is in, and the position of the scroller that it is in.
fn add_scroller(
    panel: &mut PanelState,
    former: &PanelState,
    look: &Look,
    id: u64,
    within: (Vec2, Option<usize>),
    block: Block,
) -> Inside {
    let (rect, outer) = (Rect::at(within.0 + block.corner, block.size), within.1);
    let mut scroller = Scroller {
        id,
        outer,
        rect,
        visible: outer.map_or(rect, |outer| rect.within(panel.scrollers[outer].visible)),
        bar: Rect::at(vec2(rect.max.x, rect.min.y), vec2(look.gutter(), block.size.y)),
        offset: 0.0,
        reach: (block.content_height - block.size.y).max(0.0),
    };
    scroller.scroll(former.scrollers.iter().find(|it| it.id == id).map_or(0.0, |it| it.offset));
    panel.scrollers.push(scroller);
    Inside { origin: rect.min - vec2(0.0, scroller.offset), scroller: panel.scrollers.len() - 1 }
}

fn role_of(
    app: &mut App,
    look: &Look,
    widget: &Widget,
    rect: Rect,
    caret: impl Fn(&str) -> Option<usize>,
) -> Option<Role> {
    let control = split(look, widget, rect).1;
    Some(match &widget.kind {
        Kind::Button | Kind::Toggle(_) => Role::Button,
        Kind::Binding(_) => Role::Binding,
        Kind::Slider { .. } => Role::Slider { track: track_in(look, control) },
        Kind::TextField(text) => {
            // Text that is too long moves left, until the caret shows.
            let room = text_area_in(look, control);
            let distance = caret(text).map_or(0.0, |at| look.caret_distance(app, &text[..at]));
            Role::TextField {
                text: text.clone(),
                left: room.min.x - (distance - room.size().x).max(0.0),
            }
        }
        _ => return None,
    })
}

/// Where a widget that takes input has its label, and where its control. Without a label, the control has it all.
pub fn split(look: &Look, widget: &Widget, rect: Rect) -> (Rect, Rect) {
    let width = look.control_width(&widget.kind);
    let takes_all = widget.text.is_empty() && !matches!(widget.kind, Kind::Toggle(_));
    let (label, control) =
        rect.inset(look.inset()).split_right(if takes_all { f32::INFINITY } else { width });
    (label.split_right(if width > 0.0 { look.em(1.0) } else { 0.0 }).0, control)
}

/// The way of a slider's knob. Its reading is to the right of that.
pub fn track_in(look: &Look, control: Rect) -> Rect {
    let way = control.split_right(look.em(3.0)).0;
    Rect::around(way.center(), vec2(way.size().x - look.em(0.9), look.em(0.3)))
}

pub fn text_area_in(look: &Look, control: Rect) -> Rect {
    control.inset(vec2(look.em(0.4), 0.0))
}
