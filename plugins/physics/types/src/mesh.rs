//! Shapes from points.

use rekindle_api::prelude::*;

use crate::Collider;

/// Takes the place of a [`Collider`], with a shape from points that the entity's scale multiplies.
///
/// In a [flat](crate::PhysicsSpace::flat) game, the shape is its outline as seen along Z.
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct MeshCollider {
    /// In the entity's own space.
    pub points: Vec<Vec3>,
    /// Positions in `points`. They make a hollow surface that stops things from both sides.
    ///
    /// With no triangles, and on a dynamic body, the shape is the solid convex hull of the points.
    pub triangles: Vec<[u32; 3]>,
    /// As [`Collider::sensor`].
    pub sensor: bool,
    /// As [`Collider::friction`].
    pub friction: f32,
    /// As [`Collider::restitution`].
    pub restitution: f32,
    /// As [`Collider::density`]. Only a hull has weight.
    pub density: f32,
    /// As [`Collider::collides_with`].
    pub collides_with: LayerMask,
}

impl MeshCollider {
    /// A surface of triangles.
    pub fn new(points: impl Into<Vec<Vec3>>, triangles: impl Into<Vec<[u32; 3]>>) -> Self {
        Self { triangles: triangles.into(), ..Self::hull(points) }
    }

    /// The smallest convex shape around some points.
    pub fn hull(points: impl Into<Vec<Vec3>>) -> Self {
        Self { points: points.into(), ..Self::default() }
    }
}

impl Default for MeshCollider {
    /// One that has no points yet, and touches nothing.
    fn default() -> Self {
        let Collider { sensor, friction, restitution, density, collides_with, .. } =
            Collider::default();
        let (points, triangles) = (Vec::new(), Vec::new());
        Self { points, triangles, sensor, friction, restitution, density, collides_with }
    }
}
