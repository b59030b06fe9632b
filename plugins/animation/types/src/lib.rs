//! The components and events of Rekindle's `animation` module.
//!
//! ```
//! use rekindle_animation_types::Animator;
//! use rekindle_api::prelude::*;
//!
//! fn build(app: &mut App) {
//!     let hero = ModelInstance::new(app.assets.load("hero.glb"));
//!     app.scene.spawn("hero", (hero, Animator::new(app.assets.load("hero.glb#Idle"))));
//! }
//! ```

mod animator;
mod sheet;

use rekindle_api::prelude::*;

pub use animator::{Animator, Marker, Playing};
pub use sheet::SpriteAnimation;

/// The event that is sent when a clip or a sprite sheet passes one of its markers.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct MarkerReached {
    /// The entity with the [`Animator`] or the [`SpriteAnimation`].
    pub entity: Entity,
    /// The marker's name.
    pub name: String,
}

/// The event that is sent when a clip or a run of cells that does not loop comes to its end.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct AnimationEnded {
    /// The entity with the [`Animator`] or the [`SpriteAnimation`].
    pub entity: Entity,
    /// The clip, or [`Handle::NONE`] for a sprite sheet.
    pub clip: Handle<Animation>,
}
