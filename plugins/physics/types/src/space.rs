//! The game's units and dimensions.

use rekindle_api::prelude::*;

/// The resource that says what the game's coordinates mean. The default is metres in 3D. Insert your
/// own in `build`, or set it in `rekindle.toml`.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct PhysicsSpace {
    /// How many of the game's units make a metre, from 0.001 to 10,000.
    ///
    /// Sizes, speeds, gravity, forces and impulses are all in the game's units, and densities stay
    /// by the metre. In pixels, take the size of a tile or half the hero's height.
    pub length_unit: f32,
    /// Whether everything is kept to the plane of X and Y.
    ///
    /// Bodies then move only along X and Y, and turn only around Z. The simulation neither reads nor
    /// changes a `Transform`'s Z, which is left to order the drawing.
    pub flat: bool,
}

impl PhysicsSpace {
    /// A 2D game, with so many of its units in a metre.
    pub const fn flat(length_unit: f32) -> Self {
        Self { length_unit, flat: true }
    }
}

impl Default for PhysicsSpace {
    fn default() -> Self {
        Self { length_unit: 1.0, flat: false }
    }
}
