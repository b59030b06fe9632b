//! What walks.

use rekindle_api::prelude::*;

/// Makes an entity with a [`Transform`] and a [`Collider`](crate::Collider) walk: it falls, slides
/// along walls, follows slopes and stairs, rides on platforms and pushes dynamic bodies.
///
/// It is a kinematic body, and needs no [`RigidBody`](crate::RigidBody). Up is against gravity.
///
/// ```
/// # use rekindle_api::prelude::*;
/// # use rekindle_physics_types::CharacterController;
/// fn steer(hero: &mut CharacterController, run: f32, jump: bool) {
///     hero.velocity.x = run * 6.0;
///     if jump && hero.grounded {
///         hero.velocity.y = 5.0;
///     }
/// }
/// ```
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct CharacterController {
    /// How it moves over its ground. It keeps this until you change it, but each step adds gravity and
    /// takes away what runs into a floor, a wall or a ceiling.
    pub velocity: Vec3,
    /// Multiplies gravity for this character.
    pub gravity_scale: f32,
    /// The steepest slope that it stands on, in radians up to 1.5. The default is 50°.
    pub max_slope: f32,
    /// The highest stair that it walks up or down, as a share of its height. The default is 0.25.
    pub max_step: f32,
    /// Whether it falls through what is [one-way](crate::OneWay).
    pub drop_through: bool,
    /// Whether it stands on something. Each step writes this field and those below.
    pub grounded: bool,
    /// The collider that it stands on, or [`Entity::NONE`].
    pub ground: Entity,
    /// The way that its ground faces, or zero.
    pub ground_normal: Vec3,
    /// The way that the wall faces which it ran into in the last step, or zero.
    pub wall_normal: Vec3,
    /// The seconds since it last stood on something.
    pub air_time: f32,
}

impl Default for CharacterController {
    fn default() -> Self {
        Self {
            velocity: Vec3::ZERO,
            gravity_scale: 1.0,
            max_slope: 50f32.to_radians(),
            max_step: 0.25,
            drop_through: false,
            grounded: false,
            ground: Entity::NONE,
            ground_normal: Vec3::ZERO,
            wall_normal: Vec3::ZERO,
            air_time: 0.0,
        }
    }
}
