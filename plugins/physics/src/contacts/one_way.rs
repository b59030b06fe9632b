//! Platforms that stop only what comes down on them.

use rapier3d::math::{Pose, Vector};
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::{Collider, RigidBodySet, Shape};

use crate::geometry::extent;
use crate::tags;

/// The least share of a normal that points up, for its contact to be on top of a platform.
const ON_TOP: f32 = 0.5;
/// A body that is this many metres into a platform's top, and not moving, stands on it.
const SUNK: f32 = 0.02;

pub fn up(platform: &Collider) -> Vector {
    platform.rotation() * Vector::Y
}

/// Whether a collider stops what meets it where its surface faces this way.
pub fn stops(collider: &Collider, normal: Vector) -> bool {
    !tags::is_one_way(collider) || normal.dot(up(collider)) >= ON_TOP
}

/// Whether all of a shape is above a platform, but for so many metres.
pub fn is_above(platform: &Collider, shape: &dyn Shape, pose: &Pose, slack: f32) -> bool {
    let up = up(platform);
    -extent(shape, pose, -up) >= extent(platform.shape(), platform.position(), up) - slack
}

/// Keeps the contacts of a visitor that stood on the platform in the last step, or has just come down
/// on it. The manifold's own number remembers which it was.
pub fn filter(
    manifold: &mut ModifiableManifold<'_>,
    bodies: &RigidBodySet,
    [platform, visitor]: [&Collider; 2],
    normal: Vector,
    dt: f32,
) {
    let velocity = |it: &Collider| it.parent().map_or(Vector::ZERO, |body| bodies[body].linvel());
    let closing = (velocity(platform) - velocity(visitor)).dot(normal);
    let depth = manifold.solver_contacts.iter().map(|it| -it.dist).fold(f32::MIN, f32::max);
    let has_landed = depth <= SUNK + closing * dt;
    let holds = !manifold.solver_contacts.is_empty()
        && stops(platform, normal)
        && (*manifold.user_data != 0 || has_landed);
    *manifold.user_data = holds.into();
    if !holds {
        manifold.solver_contacts.clear();
    }
}
