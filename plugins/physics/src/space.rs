//! Between the game's coordinates and rapier's, which are in metres and of another version of glam.

use rapier3d::math::{Pose, Rotation, Vector};
use rekindle_api::prelude::*;
use rekindle_physics_types::PhysicsSpace;

/// A [valid](crate::valid::space) `PhysicsSpace`.
#[derive(Clone, Copy)]
pub struct Space {
    length_unit: f32,
    pub is_flat: bool,
}

impl Space {
    pub fn new(space: PhysicsSpace) -> Self {
        Self { length_unit: space.length_unit, is_flat: space.flat }
    }

    pub fn metres(self, length: f32) -> f32 {
        length / self.length_unit
    }

    pub fn units(self, metres: f32) -> f32 {
        metres * self.length_unit
    }

    /// Drops the part that would leave the plane.
    pub fn flatten(self, vector: Vector) -> Vector {
        if self.is_flat { vector.with_z(0.0) } else { vector }
    }

    /// For a point, a velocity, a force or an impulse.
    pub fn vector(self, ours: Vec3) -> Vector {
        self.flatten(to_rapier(ours / self.length_unit))
    }

    pub fn game_vector(self, theirs: Vector) -> Vec3 {
        from_rapier(self.flatten(theirs)) * self.length_unit
    }

    pub fn spin(self, ours: Vec3) -> Vector {
        to_rapier(if self.is_flat { Vec3::Z * ours.z } else { ours })
    }

    /// For a torque or an angular impulse, whose unit has the length twice.
    pub fn torque(self, ours: Vec3) -> Vector {
        self.spin(ours / (self.length_unit * self.length_unit))
    }

    /// In the plane, the scale along Z must not make a ball larger.
    pub fn scale(self, scale: Vec3) -> Vec3 {
        if self.is_flat { scale.with_z(scale.x.min(scale.y)) } else { scale }
    }

    /// Without the scale.
    pub fn pose(self, ours: &Transform) -> Pose {
        let rotation = if self.is_flat { turn_in_plane(ours.rotation) } else { ours.rotation };
        Pose::from_parts(self.vector(ours.translation), Rotation::from_array(rotation.to_array()))
    }

    /// The translation and rotation of a body at `pose`. What the plane leaves out stays as it was
    /// `before`.
    #[inline]
    pub fn place(self, pose: &Pose, before: impl FnOnce() -> Transform) -> (Vec3, Quat) {
        let translation = self.game_vector(pose.translation);
        let rotation = Quat::from_array(pose.rotation.to_array());
        if !self.is_flat {
            return (translation, rotation);
        }
        let before = before();
        let turn = rotation * turn_in_plane(before.rotation).inverse();
        let has_turned = turn.z.abs() > 1e-6;
        let rotation =
            if has_turned { (turn * before.rotation).normalize() } else { before.rotation };
        (translation.with_z(before.translation.z), rotation)
    }
}

/// The part of a rotation that is around Z. A sprite that is flipped around Y has none.
fn turn_in_plane(rotation: Quat) -> Quat {
    let (right, up) = ((rotation * Vec3::X).truncate(), (rotation * Vec3::Y).truncate());
    let right = if up.length_squared() > 0.25 { -up.perp() } else { right };
    Quat::from_rotation_z(right.to_angle())
}

pub fn to_rapier(ours: Vec3) -> Vector {
    Vector::from_array(ours.to_array())
}

pub fn from_rapier(theirs: Vector) -> Vec3 {
    Vec3::from_array(theirs.to_array())
}
