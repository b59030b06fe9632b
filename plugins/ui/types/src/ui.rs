//! The widgets.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rekindle_api::prelude::*;

use crate::protocol::{Act, FillPanel, Form, Kind, OpenedPanel, TextStyle, Widget, id_of};

/// How many presses of a key take a slider from end to end, and how many places the mouse can give it.
const KEY_STEPS: f32 = 20.0;
const MOUSE_STEPS: f32 = 100.0;

/// Adds widgets to a [`Panel`](crate::Panel), from top to bottom.
///
/// A widget is known from frame to frame by its label without any digits, and among namesakes by its place.
#[derive(Debug)]
pub struct Ui {
    content: FillPanel,
    opened: OpenedPanel,
    /// How many widgets have had each label.
    namesakes: HashMap<u64, u64>,
    parent: Option<u32>,
    is_enabled: bool,
}

/// Changes how a [label](Ui::label) or a [heading](Ui::heading) looks.
#[derive(Debug)]
pub struct Label<'a>(&'a mut TextStyle);

impl Label<'_> {
    /// Gives it another colour than the theme's.
    pub fn color(self, color: Color) -> Self {
        self.0.color = Some(color);
        self
    }

    /// Gives its letters an edge of this colour. Otherwise they have none, or in a [bare](crate::Panel::bare) panel one
    /// of the theme's colour for panels.
    pub fn outline(self, color: Color) -> Self {
        self.0.outline = Some(color);
        self
    }

    /// Gives its letters a size in units.
    pub fn size(self, size: f32) -> Self {
        self.0.size = Some(size);
        self
    }

    /// Puts it on the left with 0, in the middle with 0.5 and on the right with 1. Otherwise it is in the middle of a
    /// menu, and on the left of any other panel.
    pub fn align(self, share: f32) -> Self {
        self.0.align = Some(share);
        self
    }
}

/// What only shows.
impl Ui {
    /// Text, which wraps where it is too wide.
    pub fn label(&mut self, text: impl AsRef<str>) -> Label<'_> {
        Label(&mut self.add(0, text.as_ref(), Kind::Label).style)
    }

    /// Large, bold text.
    pub fn heading(&mut self, text: impl AsRef<str>) -> Label<'_> {
        Label(&mut self.add(0, text.as_ref(), Kind::Heading).style)
    }

    /// A picture, or a plain rectangle. Its size is in units.
    pub fn image(&mut self, sprite: Sprite) {
        self.add(0, "", Kind::Image(sprite));
    }

    /// Empty room of so many units.
    pub fn space(&mut self, size: f32) {
        self.add(0, "", Kind::Space(size));
    }
}

/// What takes input.
impl Ui {
    /// A button. It says whether the player has just used it.
    pub fn button(&mut self, label: impl AsRef<str>) -> bool {
        let (id, acts) = self.identify(label.as_ref());
        self.add(id, label.as_ref(), Kind::Button);
        acts.contains(&Act::Use)
    }

    /// A switch. It says whether it has just changed `is_on`.
    pub fn toggle(&mut self, label: impl AsRef<str>, is_on: &mut bool) -> bool {
        let (id, acts) = self.identify(label.as_ref());
        let changes = acts.iter().filter(|act| **act == Act::Use).count() % 2 == 1;
        *is_on ^= changes;
        self.add(id, label.as_ref(), Kind::Toggle(*is_on));
        changes
    }

    /// A slider, which keys move by a twentieth of its range. A range from 0 to 1 reads in percent. It says whether it
    /// has just changed `value`.
    pub fn slider(
        &mut self,
        label: impl AsRef<str>,
        value: &mut f32,
        range: RangeInclusive<f32>,
    ) -> bool {
        let ((id, acts), before) = (self.identify(label.as_ref()), *value);
        let (start, end) = range.into_inner();
        let share_of = |value: f32| {
            let share = (value - start) / (end - start);
            if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
        };
        for act in acts {
            let share = match act {
                Act::Slide(share) => (share * MOUSE_STEPS).round() / MOUSE_STEPS,
                Act::Nudge(steps) => {
                    ((share_of(*value) * KEY_STEPS).round() + steps as f32) / KEY_STEPS
                }
                _ => continue,
            };
            let share = share.clamp(0.0, 1.0);
            // This way round, each end of the range is met exactly.
            let new = start * (1.0 - share) + end * share;
            if new.is_finite() {
                *value = new;
            }
        }
        let reading = match (end - start).abs() {
            _ if (start, end) == (0.0, 1.0) => format!("{:.0}%", *value * 100.0),
            20.0.. => format!("{value:.0}"),
            2.0.. => format!("{value:.1}"),
            _ => format!("{value:.2}"),
        };
        self.add(id, label.as_ref(), Kind::Slider { share: share_of(*value), reading });
        value.to_bits() != before.to_bits()
    }

    /// One line of text, which the player edits while it has the focus. It says whether Enter has just been pressed.
    pub fn text_field(&mut self, label: impl AsRef<str>, text: &mut String) -> bool {
        let (id, acts) = self.identify(label.as_ref());
        for act in &acts {
            if let Act::Edit(new) = act {
                text.clone_from(new);
            }
        }
        self.add(id, label.as_ref(), Kind::TextField(text.clone()));
        acts.contains(&Act::Use)
    }

    /// Shows an action's keys. Once it is used, it [binds](Action::rebind) the next key or button that the player presses,
    /// unless that is Escape or takes over five seconds. It says whether it has just bound one.
    pub fn binding(&mut self, app: &mut App, label: impl AsRef<str>, action: Action) -> bool {
        let (id, acts) = self.identify(label.as_ref());
        let key =
            acts.iter().find_map(|act| if let Act::Bind(key) = act { Some(*key) } else { None });
        if let Some(key) = key {
            action.rebind(app, key);
        }
        self.add(id, label.as_ref(), Kind::Binding(action.keys(app).to_vec()));
        key.is_some()
    }

    /// Whether the player has just pressed Escape or `PadEast` in this menu. Only a menu that asks takes those keys.
    pub fn back(&mut self) -> bool {
        self.content.has_way_back = true;
        self.opened.is_going_back
    }
}

/// What holds other widgets. Each gives what `content` returns.
impl Ui {
    /// Widgets from left to right. Those that take input share the room that is left over.
    pub fn row<R>(&mut self, content: impl FnOnce(&mut Self) -> R) -> R {
        self.within(0, Kind::Row, content)
    }

    /// Widgets from top to bottom, as within a row.
    pub fn column<R>(&mut self, content: impl FnOnce(&mut Self) -> R) -> R {
        self.within(0, Kind::Column, content)
    }

    /// A column that scrolls, if it would be higher than so many units.
    pub fn scroll<R>(&mut self, height: f32, content: impl FnOnce(&mut Self) -> R) -> R {
        let id = self.identify("\0scroll").0;
        self.within(id, Kind::Scroll(height), content)
    }

    /// Unless `is_enabled`, the widgets of `content` are faint and take no input.
    pub fn enabled<R>(&mut self, is_enabled: bool, content: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.is_enabled;
        self.is_enabled &= is_enabled;
        let outcome = content(self);
        self.is_enabled = outer;
        outcome
    }
}

impl Ui {
    pub(crate) fn new(form: Form, opened: OpenedPanel) -> Self {
        let content = FillPanel { id: opened.id, form, ..FillPanel::default() };
        Self { content, opened, namesakes: HashMap::new(), parent: None, is_enabled: true }
    }

    pub(crate) fn into_content(self) -> FillPanel {
        self.content
    }

    /// The next widget's id, and what the player has done to it.
    fn identify(&mut self, label: &str) -> (u64, Vec<Act>) {
        let name = id_of(self.content.id, label);
        let count = self.namesakes.entry(name).or_default();
        let id = name.wrapping_add(*count);
        *count += 1;
        let acts = self.opened.acts.iter().filter(|(target, _)| self.is_enabled && *target == id);
        (id, acts.map(|(_, act)| act.clone()).collect())
    }

    fn add(&mut self, id: u64, text: &str, kind: Kind) -> &mut Widget {
        let Self { content: FillPanel { widgets, .. }, parent, is_enabled, .. } = self;
        let (parent, is_enabled, style) = (*parent, *is_enabled, TextStyle::default());
        widgets.push(Widget { id, parent, kind, text: text.into(), is_enabled, style });
        widgets.last_mut().expect("one has just been added")
    }

    fn within<R>(&mut self, id: u64, kind: Kind, content: impl FnOnce(&mut Self) -> R) -> R {
        let (outer, own) = (self.parent, self.content.widgets.len() as u32);
        self.add(id, "", kind);
        self.parent = Some(own);
        let outcome = content(self);
        self.parent = outer;
        outcome
    }
}
