//! Makes the module `ui` a plugin of this game.

pub use rekindle_ui::*;
