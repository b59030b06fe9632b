//! Makes the module `tiles` a plugin of this game.

pub use rekindle_tiles::*;
