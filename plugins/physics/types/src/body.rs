//! What moves.

use rekindle_api::prelude::*;

/// Makes an entity with a [`Transform`] a body.
///
/// Its shape and mass come from its own [`Collider`](crate::Collider) and those of its descendants.
/// With none but sensors, it weighs 1 kg.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub struct RigidBody {
    /// What moves it.
    pub kind: BodyKind,
    /// Multiplies gravity for this body.
    pub gravity_scale: f32,
    /// Drag on its motion, from 0 upwards.
    pub linear_damping: f32,
    /// Drag on its spin, from 0 upwards.
    pub angular_damping: f32,
    /// The world's axes along which nothing pushes it. Locking one stops the body along it.
    pub lock_translation: BVec3,
    /// The world's axes around which nothing turns it. Locking one stops the spin around it.
    pub lock_rotation: BVec3,
    /// Keeps a fast body from missing what it passes in one step, at some cost. A dynamic body hits
    /// fixed ones without it.
    pub bullet: bool,
}

/// What moves a [`RigidBody`].
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    /// Gravity, forces and collisions. An edit to its `Transform` puts it there at once.
    Dynamic,
    /// The game: by its [`Velocity`] if it has one, and else by edits to its `Transform`. It pushes
    /// dynamic bodies, and nothing pushes it.
    Kinematic,
    /// Nothing. An edit to its `Transform` puts it there at once.
    Fixed,
}

impl RigidBody {
    /// A [dynamic](BodyKind::Dynamic) body. This is the default.
    pub const DYNAMIC: Self = Self {
        kind: BodyKind::Dynamic,
        gravity_scale: 1.0,
        linear_damping: 0.0,
        angular_damping: 0.0,
        lock_translation: BVec3::FALSE,
        lock_rotation: BVec3::FALSE,
        bullet: false,
    };
    /// A [kinematic](BodyKind::Kinematic) body.
    pub const KINEMATIC: Self = Self { kind: BodyKind::Kinematic, ..Self::DYNAMIC };
    /// A [fixed](BodyKind::Fixed) body.
    pub const FIXED: Self = Self { kind: BodyKind::Fixed, ..Self::DYNAMIC };
}

impl Default for RigidBody {
    fn default() -> Self {
        Self::DYNAMIC
    }
}

/// How fast a body moves. Each step writes it, and an edit sets it. A body moves without one too.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Velocity {
    /// Metres a second.
    pub linear: Vec3,
    /// Radians a second, around this axis.
    pub angular: Vec3,
}

impl Velocity {
    /// Motion without spin.
    pub const fn linear(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }
}

/// Pushes a dynamic body in every step, until it is changed or removed. For a single push, send an
/// [`Impulse`](crate::Impulse).
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Force {
    /// Newtons, through the centre of mass.
    pub linear: Vec3,
    /// Newton metres, around this axis.
    pub angular: Vec3,
}

impl Force {
    /// A force without torque.
    pub const fn linear(linear: Vec3) -> Self {
        Self { linear, angular: Vec3::ZERO }
    }
}
