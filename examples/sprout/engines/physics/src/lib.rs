//! Makes the module `physics` a plugin of this game.

pub use rekindle_physics::*;
