//! Makes the module `audio` a plugin of this game.

pub use rekindle_audio::*;
