//! The system `ui.draw`: from this frame's panels to entities with sprites and text.

mod canvas;
mod entities;
mod key_names;
mod layout;
mod place;
mod widgets;

use rekindle_api::prelude::*;

use crate::look::Look;
use crate::rect::Rect;
use crate::requests;
use crate::state::UiState;
use canvas::Canvas;
use widgets::Painter;

pub fn draw(app: &mut App) {
    let Some(mut state) = app.get_resource_mut::<UiState>().map(std::mem::take) else { return };
    let (contents, look) = (requests::take(app), Look::of(app));
    let (mut panels, mut places) = (Vec::new(), Vec::new());
    for content in &contents {
        let layout = layout::compute(app, &look, content);
        let (panel, placed) = place::place(app, &look, content, &layout, &state);
        panels.push(panel);
        places.push(placed);
    }
    state.replace_panels(panels);

    let mut canvas = Canvas::new(Rect::at(Vec2::ZERO, look.window), look.theme.font);
    for (position, (content, placed)) in contents.iter().zip(&places).enumerate() {
        let mut painter =
            Painter { app, look: &look, state: &state, canvas: &mut canvas, position };
        painter.panel(content, placed);
    }
    entities::show(app, canvas.into_parts());
    if let Some(place) = app.get_resource_mut() {
        *place = state;
    }
}
