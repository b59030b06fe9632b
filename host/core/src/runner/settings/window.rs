//! The `[window]` table.

use std::path::PathBuf;

use rekindle_api::glam::UVec2;

/// How a game's window opens, from [`Settings::window`](crate::Settings::window).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WindowSettings {
    /// Its title, in place of the game's name.
    pub title: Option<String>,
    /// Its size in logical pixels.
    pub size: UVec2,
    /// Whether it covers the screen.
    pub fullscreen: bool,
    /// The PNG file of its icon. The setting names one in the asset folder, and this is its path.
    pub icon: Option<PathBuf>,
}

impl WindowSettings {
    /// The longest side that may be asked for.
    #[doc(hidden)]
    pub const MAX_SIDE: u32 = 8192;
}

impl Default for WindowSettings {
    fn default() -> Self {
        let size = rekindle_api::InputState::default().at_rest().window_size().as_uvec2();
        Self { title: None, size, fullscreen: false, icon: None }
    }
}
