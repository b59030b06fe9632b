//! The theme as it applies to this window: its sizes in logical pixels, and the room that text takes.

use rekindle_api::prelude::*;
use rekindle_ui_types::UiTheme;
use rekindle_ui_types::protocol::{Kind, Widget};

const HEADING: f32 = 1.6;
const LINE_HEIGHT: f32 = 1.25;
/// More logical pixels than any window has.
const LARGEST: f32 = 100_000.0;

#[derive(Clone, Copy)]
pub struct Look {
    pub theme: UiTheme,
    pub window: Vec2,
    /// Logical pixels to a unit.
    scale: f32,
}

#[derive(Clone, Copy)]
pub struct Letters {
    pub size: f32,
    pub bold: bool,
}

impl Look {
    pub fn of(app: &App) -> Self {
        let (theme, window) =
            (app.get_resource().copied().unwrap_or_default(), app.input().window_size());
        let UiTheme { design_height, .. } = theme;
        Self {
            theme,
            window,
            scale: if design_height > 0.0 { window.y / design_height } else { 1.0 },
        }
    }

    /// A size in units as whole logical pixels. One that makes no sense is 0.
    pub fn pixels(&self, units: f32) -> f32 {
        let pixels = (units * self.scale).round();
        if pixels > 0.0 { pixels.min(LARGEST) } else { 0.0 }
    }

    /// So many times the size of letters, which widgets are measured in.
    pub fn em(&self, times: f32) -> f32 {
        self.pixels(self.theme.text_size * times)
    }

    pub fn letters(&self) -> Letters {
        Letters { size: self.em(1.0), bold: false }
    }

    pub fn letters_of(&self, widget: &Widget) -> Letters {
        let bold = matches!(widget.kind, Kind::Heading);
        let usual = self.em(if bold { HEADING } else { 1.0 });
        Letters { size: widget.style.size.map_or(usual, |size| self.pixels(size)), bold }
    }

    /// The room for a scroll bar, on the right of what scrolls.
    pub fn gutter(&self) -> f32 {
        self.em(0.8)
    }

    /// Between the edge of a widget that takes input and its label.
    pub fn inset(&self) -> Vec2 {
        vec2(self.em(0.75), self.em(0.45))
    }

    /// The width of what a widget has beside its label.
    pub fn control_width(&self, kind: &Kind) -> f32 {
        match kind {
            Kind::Toggle(_) => self.em(2.2),
            Kind::Slider { .. } | Kind::TextField(_) | Kind::Binding(_) => self.em(12.0),
            _ => 0.0,
        }
    }

    /// The size of text that breaks at the width `wrap`, unless that is 0. Empty text is one line high.
    pub fn measure(
        &self,
        app: &mut App,
        text: &str,
        Letters { size, bold }: Letters,
        wrap: f32,
    ) -> Vec2 {
        let request = MeasureText { text: text.into(), font: self.theme.font, size, wrap, bold };
        // Nothing is drawn of text that cannot be measured: its font is being read, or the game has no renderer.
        let guess = || vec2(text.chars().count() as f32 * size / 2.0, 0.0);
        let measured = app.call(&request).ok().flatten().map_or_else(guess, |it| it.size);
        measured.max(vec2(0.0, size * LINE_HEIGHT)).ceil()
    }

    /// How far from the start of a text field's text the caret is, if this comes before it.
    pub fn caret_distance(&self, app: &mut App, before: &str) -> f32 {
        // The spaces at the end of a text would not count.
        let mut width = |text: &str| self.measure(app, text, self.letters(), 0.0).x;
        width(&format!("{before}|")) - width("|")
    }
}
