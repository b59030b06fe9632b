//! Makes the module `animation` a plugin of this game.

pub use rekindle_animation::*;
