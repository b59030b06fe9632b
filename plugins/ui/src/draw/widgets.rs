//! What a panel and each kind of widget look like.

use rekindle_api::prelude::*;
use rekindle_ui_types::UiTheme;
use rekindle_ui_types::protocol::{FillPanel, Kind, Widget};

use super::canvas::Canvas;
use super::key_names::name_of;
use super::layout::TITLE_SIZE;
use super::place::{Placed, split, text_area_in, track_in};
use crate::look::{Letters, Look};
use crate::rect::Rect;
use crate::state::{Drag, PanelState, Role, UiState};

pub struct Painter<'a> {
    pub app: &'a mut App,
    pub look: &'a Look,
    pub state: &'a UiState,
    pub canvas: &'a mut Canvas,
    /// That of the panel, among those of the state.
    pub position: usize,
}

/// The colours of one widget.
#[derive(Clone, Copy)]
struct Colors {
    text: Color,
    accent: Color,
    /// What is sunk into it: a track, or the box of a text field.
    well: Color,
}

impl<'a> Painter<'a> {
    pub fn panel(&mut self, FillPanel { form, widgets, .. }: &FillPanel, placed: &Placed) {
        let (look, theme, panel) = (self.look, &self.look.theme, self.own_state());
        let window = Rect::at(Vec2::ZERO, look.window);
        self.canvas.clip = window;
        if !form.is_bare {
            if form.is_menu {
                self.canvas.fill(window, theme.shade);
            }
            let radius = look.pixels(theme.rounding * 1.6);
            // An edge would show through a translucent panel.
            if theme.panel.a >= 1.0 {
                let edge = theme.panel.lerp(theme.text, 0.14);
                self.canvas.rounded(
                    placed.rect.inset(Vec2::NEG_ONE),
                    radius + radius.min(1.0),
                    edge,
                );
            }
            self.canvas.rounded(placed.rect, radius, theme.panel);
        }
        let title = Rect { max: placed.title.max - vec2(0.0, look.em(0.4)), ..placed.title };
        // Without a background, letters need an edge to be read over any picture.
        let outline = if form.is_bare { theme.panel } else { Color::CLEAR };
        self.canvas.outlined_text(
            title,
            &form.title,
            Letters { size: look.em(TITLE_SIZE), bold: true },
            0.5,
            [theme.text, outline],
        );

        for (widget, &(rect, scroller)) in widgets.iter().zip(&placed.widgets) {
            self.canvas.clip = panel.scrollers[scroller].visible;
            if !rect.within(self.canvas.clip).is_empty() {
                self.widget(widget, rect, outline);
            }
        }
        for scroller in panel.scrollers.iter().filter(|scroller| scroller.reach > 0.0) {
            self.canvas.clip =
                scroller.outer.map_or(window, |outer| panel.scrollers[outer].visible);
            let slim =
                |rect: Rect| rect.split_right(look.em(0.3)).1.moved(vec2(-look.em(0.1), 0.0));
            let is_held = matches!(self.state.drag, Some(Drag::Thumb(id, _)) if id == scroller.id);
            self.canvas.pill(slim(scroller.bar), theme.widget);
            let color = if is_held { theme.accent } else { theme.widget.lerp(theme.text, 0.4) };
            self.canvas.pill(slim(scroller.thumb()), color);
        }
    }

    fn own_state(&self) -> &'a PanelState {
        &self.state.panels[self.position]
    }

    fn has_focus(&self, widget: &Widget) -> bool {
        self.state.active() == Some(self.position) && self.own_state().focus == Some(widget.id)
    }

    fn widget(&mut self, widget: &Widget, rect: Rect, outline: Color) {
        let UiTheme { text, accent, panel, widget: face, .. } = self.look.theme;
        let faint = |color: Color| if widget.is_enabled { color } else { color.lerp(face, 0.65) };
        let colors = Colors {
            text: faint(widget.style.color.unwrap_or(text)),
            accent: faint(accent),
            well: panel,
        };
        match &widget.kind {
            Kind::Label | Kind::Heading => {
                let usual = if self.own_state().is_menu { 0.5 } else { 0.0 };
                let align = widget.style.align.filter(|it| it.is_finite()).unwrap_or(usual);
                let outline = widget.style.outline.unwrap_or(outline);
                self.canvas.outlined_text(
                    rect,
                    &widget.text,
                    self.look.letters_of(widget),
                    align,
                    [colors.text, outline.with_alpha(outline.a * colors.text.a)],
                );
            }
            Kind::Image(sprite) => self.canvas.sprite(rect, *sprite),
            Kind::Space(_) | Kind::Row | Kind::Column | Kind::Scroll(_) => {}
            _ => self.target(widget, rect, colors),
        }
    }

    /// A widget that takes input. A button that is lit is filled with the accent, and any other has a ring of it.
    fn target(&mut self, widget: &Widget, rect: Rect, colors: Colors) {
        let (look, theme) = (self.look, &self.look.theme);
        let is_hovered = !self.own_state().is_menu && self.state.hovered == Some(widget.id);
        let is_lit = self.has_focus(widget) || is_hovered;
        let (radius, (label, control)) = (look.pixels(theme.rounding), split(look, widget, rect));
        let face =
            if widget.is_enabled { theme.widget } else { theme.widget.lerp(theme.panel, 0.5) };
        let is_held = self.state.drag == Some(Drag::Widget(widget.id));
        let lit_face = if is_held { theme.accent.lerp(theme.panel, 0.2) } else { theme.accent };
        self.canvas.rounded(rect, radius, if is_lit { lit_face } else { face });
        if matches!(widget.kind, Kind::Button) {
            let color = if is_lit { theme.text_on_accent } else { colors.text };
            return self.canvas.text(
                label,
                &widget.text,
                Letters { bold: is_lit, ..look.letters() },
                0.5,
                color,
            );
        }
        if is_lit {
            let ring = look.pixels(2.0).max(1.0);
            self.canvas.rounded(
                rect.inset(Vec2::splat(ring)),
                radius - ring,
                face.lerp(theme.accent, 0.06).with_alpha(1.0),
            );
        }
        self.canvas.text(label, &widget.text, look.letters(), 0.0, colors.text);
        match &widget.kind {
            Kind::Toggle(is_on) => self.toggle(control, *is_on, colors),
            Kind::Slider { share, reading } => self.slider(control, *share, reading, colors),
            Kind::TextField(text) => self.text_field(widget, control, text, colors),
            Kind::Binding(keys) => self.binding(widget, control, keys, colors),
            _ => {}
        }
    }

    fn toggle(&mut self, control: Rect, is_on: bool, colors: Colors) {
        let track = Rect::around(control.center(), control.size().with_y(self.look.em(0.6) * 2.0));
        self.canvas.pill(track, if is_on { colors.accent } else { colors.well });
        let (inner, theme) = (track.inset(Vec2::splat(self.look.em(0.15))), &self.look.theme);
        let side = inner.size().y;
        let corner = if is_on { inner.max - side } else { inner.min };
        let color = if is_on { theme.text_on_accent } else { colors.text.lerp(colors.well, 0.4) };
        self.disc(Rect::at(corner, Vec2::splat(side)), color);
    }

    fn slider(&mut self, control: Rect, share: f32, reading: &str, colors: Colors) {
        let track = track_in(self.look, control);
        let knob = track.center().with_x(track.min.x + track.size().x * share);
        self.canvas.pill(track, colors.well);
        self.canvas.pill(Rect { max: track.max.with_x(knob.x), ..track }, colors.accent);
        self.disc(Rect::around(knob.round(), Vec2::splat(self.look.em(0.45) * 2.0)), colors.text);
        self.canvas.line(control, reading, self.small_letters(), 1.0, colors.text);
    }

    fn text_field(&mut self, widget: &Widget, control: Rect, text: &str, colors: Colors) {
        let (look, room) = (self.look, text_area_in(self.look, control));
        let well = self.well(control, colors.well);
        let left = match self.own_state().target(widget.id).map(|target| &target.role) {
            Some(Role::TextField { left, .. }) => *left,
            _ => room.min.x,
        };
        self.canvas.clip = self.canvas.clip.within(well.inset(vec2(look.em(0.2), 0.0)));
        self.canvas.line(
            Rect { min: room.min.with_x(left), ..room },
            text,
            look.letters(),
            0.0,
            colors.text,
        );
        if self.has_focus(widget) {
            let x =
                left + look.caret_distance(self.app, &text[..self.state.caret_in(widget.id, text)]);
            let size = vec2(look.pixels(2.0).max(1.0), look.em(1.1));
            self.canvas.fill(
                Rect::at(vec2(x, room.center().y - size.y / 2.0).round(), size),
                colors.accent,
            );
        }
    }

    /// The first key of the keyboard, and beside it the first of the gamepad.
    fn binding(&mut self, widget: &Widget, control: Rect, keys: &[Key], colors: Colors) {
        if let Some((_, seconds)) = self.state.listening.filter(|&(id, _)| id == widget.id) {
            self.well(control, colors.well);
            let words = format!("Press a key… {}", seconds.ceil());
            return self.canvas.line(control, &words, self.small_letters(), 0.5, colors.accent);
        }
        let half = (control.size().x - self.look.em(0.3)) / 2.0;
        let places =
            [Rect::at(control.min, control.size().with_x(half)), control.split_right(half).1];
        for (place, is_gamepad) in places.into_iter().zip([false, true]) {
            let key = keys.iter().find(|key| key.is_gamepad() == is_gamepad);
            self.well(place, colors.well);
            let name = key.map_or_else(|| "–".into(), |&key| name_of(key));
            self.canvas.line(place, &name, self.small_letters(), 0.5, colors.text);
        }
    }

    /// Draws a sunk box behind a control, and gives where.
    fn well(&mut self, control: Rect, color: Color) -> Rect {
        let well = Rect::around(control.center(), control.size().with_y(self.look.em(1.55)));
        self.canvas.rounded(well, self.look.pixels(self.look.theme.rounding * 0.6), color);
        well
    }

    fn disc(&mut self, rect: Rect, color: Color) {
        self.canvas.sprite(rect, Sprite { color, ..Sprite::new(Texture::DISC, Vec2::ONE) });
    }

    fn small_letters(&self) -> Letters {
        Letters { size: self.look.em(0.8), bold: false }
    }
}
