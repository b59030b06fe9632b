//! What touches.

use rekindle_api::prelude::*;

/// Gives an entity with a [`Transform`] a solid shape, or a sensing one.
///
/// It moves with the entity's [`RigidBody`](crate::RigidBody), or else with that of the nearest
/// ancestor that has one. With neither, it is fixed.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub struct Collider {
    /// Its shape, which the entity's scale multiplies.
    pub shape: Shape,
    /// Whether it only reports collisions, lets things through and weighs nothing.
    pub sensor: bool,
    /// From 0 upwards, and 0.5 by default. Of two colliders, the lower counts.
    pub friction: f32,
    /// The share of speed that a bounce keeps, and 0 by default. Of two colliders, the higher
    /// counts.
    pub restitution: f32,
    /// Kilograms a cubic metre, and 1 by default.
    pub density: f32,
    /// Two colliders meet only if each has the other's [`Layer`] here. The default has all.
    pub collides_with: LayerMask,
}

/// Makes its entity's collider a platform that stops only what comes down on it, against the entity's
/// own Y axis.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct OneWay;

/// A shape, centred on its entity.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Cuboid {
        /// The whole length of its sides.
        size: Vec3,
    },
    /// A ball. It grows with the largest part of the entity's scale.
    Sphere {
        /// From its centre to its surface.
        radius: f32,
    },
    /// A cylinder along Y with round ends. It widens with the larger of the scale's X and Z.
    Capsule {
        /// From its axis to its surface.
        radius: f32,
        /// From tip to tip. One that is less than twice the radius gives a ball.
        height: f32,
    },
}

impl Collider {
    /// A solid collider of this shape.
    pub const fn new(shape: Shape) -> Self {
        Self {
            shape,
            sensor: false,
            friction: 0.5,
            restitution: 0.0,
            density: 1.0,
            collides_with: LayerMask::ALL,
        }
    }

    /// A box with sides of these lengths.
    pub const fn cuboid(size: Vec3) -> Self {
        Self::new(Shape::Cuboid { size })
    }

    /// A box for a [flat](crate::PhysicsSpace::flat) game. Elsewhere it is as deep as it is wide.
    pub const fn rectangle(width: f32, height: f32) -> Self {
        Self::cuboid(vec3(width, height, width))
    }

    /// A ball.
    pub const fn sphere(radius: f32) -> Self {
        Self::new(Shape::Sphere { radius })
    }

    /// An upright capsule, with its height from tip to tip.
    pub const fn capsule(radius: f32, height: f32) -> Self {
        Self::new(Shape::Capsule { radius, height })
    }

    /// The same, as a sensor.
    #[must_use]
    pub const fn sensing(self) -> Self {
        Self { sensor: true, ..self }
    }
}

impl Default for Collider {
    /// A cube with sides of 1.
    fn default() -> Self {
        Self::cuboid(Vec3::ONE)
    }
}
