//! All that the UI keeps from one frame to the next. It is a resource, so it lasts through reloads and comes back with a
//! restore.

use rekindle_api::prelude::*;
use rekindle_ui_types::protocol::Act;

use crate::rect::Rect;

/// How many menus that are out of sight remember their focus.
const MAX_HIDDEN: usize = 16;

#[derive(Reflect, Default)]
pub struct UiState {
    /// The panels of the last frame, from back to front.
    pub panels: Vec<PanelState>,
    /// The menus that the player has gone on from, and may come back to.
    hidden: Vec<PanelState>,
    /// What the player has done in this frame, by the widgets' ids.
    pub acts: Vec<(u64, Act)>,
    /// The menu from which the player goes back in this frame.
    pub going_back: Option<u64>,
    pub cursor: Option<Vec2>,
    pub hovered: Option<u64>,
    pub drag: Option<Drag>,
    /// A text field, and a position in its text in bytes. In any other field, the caret is at the end.
    pub caret: Option<(u64, usize)>,
    /// The binding that waits for a key, and for how many more seconds.
    pub listening: Option<(u64, f32)>,
    /// The key that is held, and the seconds until it counts again.
    pub repeat: Option<(Key, f32)>,
}

/// What the left mouse button went down on.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub enum Drag {
    Widget(u64),
    /// A scroll bar, and how far below the top of its thumb it is held.
    Thumb(u64, f32),
}

#[derive(Reflect, Default)]
pub struct PanelState {
    pub id: u64,
    pub is_menu: bool,
    pub has_way_back: bool,
    /// Where it has a background.
    pub solid: Rect,
    pub focus: Option<u64>,
    pub targets: Vec<Target>,
    /// Each comes after the one that it is in. The first holds all of the panel but its title.
    pub scrollers: Vec<Scroller>,
}

/// A widget that takes input, as it was drawn.
#[derive(Reflect)]
pub struct Target {
    pub id: u64,
    pub role: Role,
    pub rect: Rect,
    /// The position of the scroller that it is in.
    pub scroller: usize,
}

#[derive(Reflect)]
pub enum Role {
    /// A button or a toggle.
    Button,
    Binding,
    Slider {
        track: Rect,
    },
    /// `left` is where its text begins, which may be out of sight.
    TextField {
        text: String,
        left: f32,
    },
}

#[derive(Reflect, Clone, Copy, Default)]
pub struct Scroller {
    pub id: u64,
    /// The position of the scroller that it is in.
    pub outer: Option<usize>,
    pub rect: Rect,
    /// The part of `rect` that the outer ones let show.
    pub visible: Rect,
    /// Where its scroll bar is, if it needs one.
    pub bar: Rect,
    /// How far its content has moved up, and how far it can.
    pub offset: f32,
    pub reach: f32,
}

impl Scroller {
    /// Moves its content up by at most `distance`, and gives how far that went.
    pub fn scroll(&mut self, distance: f32) -> f32 {
        let before = self.offset;
        self.offset = (before + distance).round().min(self.reach).max(0.0);
        self.offset - before
    }

    /// The part of the bar that stands for what shows.
    pub fn thumb(&self) -> Rect {
        let (bar, shown) = (self.bar.size(), self.rect.size().y);
        let height = (bar.y * shown / (shown + self.reach)).max(bar.x * 2.0).min(bar.y);
        let top = (bar.y - height) * self.offset / self.reach.max(1.0);
        Rect::at(self.bar.min + vec2(0.0, top), bar.with_y(height))
    }
}

impl PanelState {
    pub fn target(&self, id: u64) -> Option<&Target> {
        self.targets.iter().find(|target| target.id == id)
    }

    /// The position of the target that has the focus.
    pub fn focused(&self) -> Option<usize> {
        self.targets.iter().position(|target| Some(target.id) == self.focus)
    }

    /// Takes the focus over from the same panel in an earlier frame. A menu whose focused widget has gone gives it to the
    /// one that is now in that place.
    pub fn inherit_focus(&mut self, former: &Self) {
        self.focus = former.focus.filter(|&id| self.target(id).is_some());
        if self.is_menu && self.focus.is_none() {
            let place = former.focused().unwrap_or(0);
            self.focus = self.targets.get(place).or(self.targets.last()).map(|target| target.id);
        }
    }
}

impl UiState {
    /// The position of the panel that gets the keys.
    pub fn active(&self) -> Option<usize> {
        self.panels.iter().rposition(|panel| panel.is_menu || panel.focus.is_some())
    }

    /// The position of the last menu. Nothing behind it takes input.
    pub fn front_menu(&self) -> Option<usize> {
        self.panels.iter().rposition(|panel| panel.is_menu)
    }

    /// What is known of a panel from earlier frames.
    pub fn remembered(&self, id: u64) -> Option<&PanelState> {
        self.panels.iter().chain(&self.hidden).find(|panel| panel.id == id)
    }

    /// Notes the panels of a new frame. Menus are forgotten once two frames in a row have had none, so one that is opened
    /// anew starts at its top, while one that the player comes back to from another is as it was left.
    pub fn replace_panels(&mut self, panels: Vec<PanelState>) {
        let had_menu = self.front_menu().is_some();
        let former = std::mem::replace(&mut self.panels, panels);
        self.hidden.extend(former.into_iter().filter(|panel| panel.is_menu));
        if !had_menu && self.front_menu().is_none() {
            self.hidden.clear();
        }
        self.hidden.retain(|hidden| self.panels.iter().all(|shown| shown.id != hidden.id));
        self.hidden.drain(..self.hidden.len().saturating_sub(MAX_HIDDEN));
    }

    /// Where the caret is in a field with this text, which the game may have changed.
    pub fn caret_in(&self, field: u64, text: &str) -> usize {
        let own = self.caret.filter(|&(id, at)| id == field && text.is_char_boundary(at));
        own.map_or(text.len(), |(_, at)| at)
    }
}
