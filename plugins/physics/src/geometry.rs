//! Where rapier's colliders are, and how far they reach.

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{Collider, PhysicsWorld, RigidBodyHandle, RigidBodySet, Shape};

/// Where a collider is, even if its body has been put elsewhere since the last step.
pub fn pose_of(bodies: &RigidBodySet, collider: &Collider) -> Pose {
    match collider.parent().zip(collider.position_wrt_parent()) {
        Some((body, on_body)) => bodies[body].position() * on_body,
        None => *collider.position(),
    }
}

pub fn is_fixed(bodies: &RigidBodySet, collider: &Collider) -> bool {
    collider.parent().is_none_or(|body| bodies[body].is_fixed())
}

/// The largest product of a shape's points with a `direction` of length 1. A shape that is not convex
/// goes by its box.
pub fn extent(shape: &dyn Shape, pose: &Pose, direction: Vector) -> f32 {
    let local = pose.rotation.inverse() * direction;
    let farthest = match shape.as_support_map() {
        Some(convex) => convex.local_support_point(local),
        None => {
            let bounds = shape.compute_local_aabb();
            Vector::select(local.cmpgt(Vector::ZERO), bounds.maxs, bounds.mins)
        }
    };
    farthest.dot(local) + pose.translation.dot(direction)
}

/// The normals of a shape's flat sides, in the world. A round shape and a mesh have none.
pub fn face_normals(shape: &dyn Shape, pose: &Pose) -> impl Iterator<Item = Vector> {
    let axes: &[Vector] = if shape.as_cuboid().is_some() { &Vector::AXES } else { &[] };
    let faces = shape.as_convex_polyhedron().map_or(&[][..], |hull| hull.faces());
    let normals = axes.iter().flat_map(|&axis| [axis, -axis]);
    normals.chain(faces.iter().map(|face| face.normal)).map(|normal| pose.rotation * normal)
}

/// Puts a collider at a place on its body, or in the world if it has none.
pub fn place(collider: &mut Collider, pose: Pose) {
    match collider.parent() {
        Some(_) => collider.set_position_wrt_parent(pose),
        None => collider.set_position(pose),
    }
}

/// Moves a body after the step, so that rays find it there too.
pub fn put(world: &mut PhysicsWorld, handle: RigidBodyHandle, pose: Pose) {
    world.bodies[handle].set_position(pose, true);
    for &part in world.bodies[handle].colliders() {
        let collider = &mut world.colliders[part];
        collider.set_position(pose_of(&world.bodies, collider));
        let settings = &world.integration_parameters;
        let bounds = collider.compute_broad_phase_aabb(settings, &world.bodies);
        world.broad_phase.set_aabb(settings, part, bounds);
    }
}
