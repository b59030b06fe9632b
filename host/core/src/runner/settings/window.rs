//! The `[window]` table.

use std::path::PathBuf;

use rekindle_api::glam::UVec2;
use rekindle_api::{App, GameWindow, Value};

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

    /// These settings, with all that the game's [`GameWindow`] says in their place.
    #[must_use]
    pub fn as_changed_by(&self, app: &App) -> Self {
        let Some(GameWindow { title, size, fullscreen }) = app.get_resource() else {
            return self.clone();
        };
        let title = title.replace(char::is_control, " ");
        let size = UVec2::select(size.cmpeq(UVec2::ZERO), self.size, *size);
        Self {
            title: if title.is_empty() { self.title.clone() } else { Some(title) },
            size: size.min(UVec2::splat(Self::MAX_SIDE)),
            fullscreen: *fullscreen,
            icon: self.icon.clone(),
        }
    }

    /// Adds to the `[resources]` of the settings, so that a game's [`GameWindow`] begins as these settings are.
    pub(super) fn add_initial_values(&self, resources: &mut Vec<(String, Value)>) {
        let is_given = |address: &str| address.ends_with("GameWindow.fullscreen");
        if self.fullscreen && !resources.iter().any(|(address, _)| is_given(address)) {
            resources.push(("rekindle::GameWindow.fullscreen".into(), Value::Bool(true)));
        }
    }
}

impl Default for WindowSettings {
    fn default() -> Self {
        let size = rekindle_api::InputState::default().at_rest().window_size().as_uvec2();
        Self { title: None, size, fullscreen: false, icon: None }
    }
}
