//! What a game needs to use the `physics` plugin, without compiling its engine.
//!
//! Units are metres, kilograms, seconds and radians, unless [`PhysicsSpace`] gives another length.
//! Vectors are in the world's space.
//!
//! ```
//! use rekindle_api::prelude::*;
//! use rekindle_physics_types::{Collider, CollisionStarted, Impulse, RigidBody};
//!
//! fn build(app: &mut App) {
//!     app.scene.spawn("floor", (Transform::IDENTITY, Collider::cuboid(vec3(20.0, 1.0, 20.0))));
//!     let high = Transform::from_xyz(0.0, 5.0, 0.0);
//!     let ball = app.scene.spawn("ball", (high, RigidBody::DYNAMIC, Collider::sphere(0.5)));
//!
//!     app.add_system(Schedule::FixedUpdate, move |app| {
//!         for collision in app.events.read::<CollisionStarted>() {
//!             if collision.other(ball).is_some() {
//!                 app.events.send(Impulse::new(ball, Vec3::Y * 3.0));
//!             }
//!         }
//!     });
//! }
//! ```

mod body;
mod character;
mod collider;
mod events;
mod mesh;
mod raycast;
mod space;
mod tiles;

use rekindle_api::prelude::*;

pub use body::{BodyKind, Force, RigidBody, Velocity};
pub use character::CharacterController;
pub use collider::{Collider, OneWay, Shape};
pub use events::{CollisionChange, CollisionEnded, CollisionStarted, Impulse};
pub use mesh::MeshCollider;
pub use raycast::{RayHit, Raycast};
pub use space::PhysicsSpace;
pub use tiles::{TileCollider, TileShape};

/// The resource that configures the simulation. Insert your own in `build`, or set it in
/// `rekindle.toml`.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct PhysicsSettings {
    /// The acceleration of a free body: 9.81 downwards by default.
    pub gravity: Vec3,
    /// The solver's passes in a step, from 1 to 64. More than the default 4 make tall stacks firmer.
    pub substeps: u32,
    /// Whether every collider is outlined with debug lines.
    pub debug_lines: bool,
}

impl PhysicsSettings {
    /// The default settings, with so much gravity down the Y axis.
    pub const fn with_gravity(downwards: f32) -> Self {
        Self { gravity: vec3(0.0, -downwards, 0.0), substeps: 4, debug_lines: false }
    }
}

impl Default for PhysicsSettings {
    fn default() -> Self {
        Self::with_gravity(9.81)
    }
}
