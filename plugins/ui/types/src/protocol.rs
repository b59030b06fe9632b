//! What passes between a game and the engine. Games do not use it themselves.
//!
//! These are services, so the two sides may come from different compilers. They may only grow.

#![allow(missing_docs)]

use rekindle_api::prelude::*;

/// Begins a panel of this frame, in front of those so far.
#[derive(Reflect, Debug, Default)]
pub struct OpenPanel {
    /// The [`id_of`] its name.
    pub name: u64,
}

impl Service for OpenPanel {
    type Reply = OpenedPanel;
}

#[derive(Reflect, Debug, Default)]
pub struct OpenedPanel {
    /// It differs from that of a namesake in the same frame.
    pub id: u64,
    /// What the player has just done, by the widgets' ids.
    pub acts: Vec<(u64, Act)>,
    pub is_going_back: bool,
}

#[derive(Reflect, Clone, Debug, PartialEq)]
pub enum Act {
    Use,
    /// A slider was dragged to this share of its range.
    Slide(f32),
    /// It was moved by so many steps.
    Nudge(i32),
    /// A text field has this text now.
    Edit(String),
    Bind(Key),
}

/// Gives a panel that has been opened its content.
#[derive(Reflect, Clone, Debug, Default)]
pub struct FillPanel {
    pub id: u64,
    pub form: Form,
    /// Each comes after the one that it is in.
    pub widgets: Vec<Widget>,
    /// Whether it has asked if the player is going back.
    pub has_way_back: bool,
}

impl Service for FillPanel {
    /// Whether the panel was open.
    type Reply = bool;
}

#[derive(Reflect, Clone, Debug, Default)]
pub struct Form {
    pub title: String,
    pub is_menu: bool,
    pub is_bare: bool,
    pub anchor: Anchor,
    pub width: Option<f32>,
}

#[derive(Reflect, Clone, Debug)]
pub struct Widget {
    pub id: u64,
    /// The position of the widget that it is in.
    pub parent: Option<u32>,
    pub kind: Kind,
    pub text: String,
    pub is_enabled: bool,
    pub style: TextStyle,
}

#[derive(Reflect, Clone, Copy, Debug, Default)]
pub struct TextStyle {
    pub color: Option<Color>,
    pub outline: Option<Color>,
    pub size: Option<f32>,
    pub align: Option<f32>,
}

#[derive(Reflect, Clone, Debug)]
pub enum Kind {
    Label,
    Heading,
    Image(Sprite),
    Space(f32),
    Button,
    Toggle(bool),
    Slider {
        share: f32,
        reading: String,
    },
    TextField(String),
    Binding(Vec<Key>),
    Row,
    Column,
    /// With its greatest height.
    Scroll(f32),
}

/// An id from another and a name, by FNV-1a. Digits are left out, so that "Buy for 12" is still the same button when the
/// price changes.
pub fn id_of(outer: u64, name: &str) -> u64 {
    let bytes =
        outer.to_le_bytes().into_iter().chain(name.bytes().filter(|it| !it.is_ascii_digit()));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
