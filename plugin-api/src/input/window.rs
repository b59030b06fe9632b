//! What a game asks of its window. Both resources are plain, so plugins from any compiler share them.

use glam::UVec2;

use crate::{InlineString, Reflect};

/// The resource through which a game changes its window. Without it, `rekindle.toml` decides.
///
/// ```
/// # use rekindle_api::prelude::*;
/// fn build(app: &mut App) {
///     // The window of the player's next run is as this one's was left.
///     app.persistent::<GameWindow>();
///     app.add_system(Schedule::Update, |app| {
///         let switch = app.input().pressed(Key::F11);
///         app.persistent::<GameWindow>().fullscreen ^= switch;
///     });
/// }
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::GameWindow")]
#[repr(C)]
pub struct GameWindow {
    /// While it is empty, the title is that of the settings.
    pub title: InlineString,
    /// The size to ask for, in logical pixels. A side of 0 is that of the settings. The player may still resize the
    /// window, and [`Input::window_size`](crate::Input::window_size) has the outcome.
    pub size: UVec2,
    /// Whether it covers the screen. `fullscreen = true` in the settings is its initial value.
    pub fullscreen: bool,
}

/// The resource through which a game hides the cursor, or keeps it in the window.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::MouseCursor")]
#[repr(C)]
pub struct MouseCursor {
    /// Whether it is invisible over the window.
    pub hidden: bool,
    /// Whether it is invisible and cannot leave the window, for a game that is steered by
    /// [`Input::motion`](crate::Input::motion). It is let go for as long as the window lacks the focus.
    pub grabbed: bool,
}
