//! Makes one surface of colliders that lie side by side.
//!
//! Rapier looks at each pair alone. To a body that slides from one box to the next, the next one's edge
//! is a wall or a bump, although the first box covers it.

use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, ColliderSet, PhysicsWorld, RigidBodySet};

use super::ALL_HOOKS;
use crate::geometry::{extent, face_normals, is_fixed, pose_of};

/// Surfaces within this many metres of each other are one.
const FLUSH: f32 = 0.0025;
/// How far from a contact its cover is looked for.
const PROBE: f32 = 4.0 * FLUSH;
/// The cosine of half a degree. Normals that are nearer than that are the same.
const SAME_WAY: f32 = 0.99996;

/// Finds the fixed colliders near a point, while rapier's own tree is busy with the step.
///
/// It is made again from the world after a reload. Whatever it finds is checked against the world, so
/// stale leaves and its order have no effect.
pub struct Seams(Bvh);

impl Seams {
    pub fn new(world: &PhysicsWorld) -> Self {
        let mut seams = Self(Bvh::new());
        for (handle, _) in world.colliders.iter() {
            seams.look_at(world, leaf(handle));
        }
        seams
    }

    /// Brings one leaf in line with the collider that has its number now, if any.
    fn look_at(&mut self, world: &PhysicsWorld, leaf: u32) {
        self.0.remove(leaf);
        if let Some((collider, _)) = world.colliders.get_unknown_gen(leaf)
            && can_join(collider)
            && is_fixed(&world.bodies, collider)
        {
            self.0.insert(bounds(&world.bodies, collider), leaf);
        }
    }

    /// Takes in colliders that are new, changed, moved or gone, and gives hooks to all that have a seam.
    pub fn update(&mut self, world: &mut PhysicsWorld, changed: &[ColliderHandle]) {
        for &handle in changed {
            self.look_at(world, leaf(handle));
        }
        let PhysicsWorld { bodies, colliders, .. } = world;
        let mut joined = Vec::new();
        for &handle in changed {
            let Some(collider) = colliders.get(handle).filter(|it| can_join(it)) else { continue };
            let around = bounds(bodies, collider).loosened(PROBE);
            for (neighbour, _) in self.neighbours(bodies, colliders, handle, &around) {
                joined.extend([handle, neighbour]);
            }
        }
        joined.sort_unstable_by_key(|handle| handle.into_raw_parts());
        for handle in joined {
            if colliders[handle].active_hooks() != ALL_HOOKS {
                colliders[handle].set_active_hooks(ALL_HOOKS);
            }
        }
    }

    /// The colliders in a region that never move against this one, if it is fixed or kinematic.
    fn neighbours<'a>(
        &'a self,
        bodies: &'a RigidBodySet,
        colliders: &'a ColliderSet,
        handle: ColliderHandle,
        region: &'a Aabb,
    ) -> impl Iterator<Item = (ColliderHandle, &'a Collider)> {
        let own = &colliders[handle];
        let carrier = own.parent().map(|body| &bodies[body]).filter(|body| body.is_kinematic());
        let siblings = carrier.map_or(&[][..], |body| body.colliders());
        let fixed = is_fixed(bodies, own).then(|| self.0.intersect_aabb(region));
        let fixed = fixed.into_iter().flatten().filter_map(|at| colliders.get_unknown_gen(at));
        let fixed = fixed.filter(|(it, _)| is_fixed(bodies, it)).map(|(it, at)| (at, it));
        fixed.chain(siblings.iter().map(|&at| (at, &colliders[at]))).filter(move |&(at, it)| {
            at != handle && can_join(it) && bounds(bodies, it).intersects(region)
        })
    }

    /// Whether a visitor's contact, at a `point` of a collider, is with an edge that a neighbour covers.
    /// `normal` leads from the collider to the visitor.
    pub fn hide(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        handle: ColliderHandle,
        visitor: &Collider,
        point: Vector,
        normal: Vector,
    ) -> bool {
        // The collider that a visitor is over keeps its contact, so that one of them always does.
        let to_visitor = visitor.position().translation - point;
        if to_visitor.dot(normal) <= 0.0 {
            return false;
        }
        let own = &colliders[handle];
        let covers = |cover: &Collider, face: Vector| {
            let (shape, pose) = (cover.shape(), cover.position());
            let level = extent(shape, pose, face);
            let along_face = normal.reject_from_normalized(face).normalize_or_zero();
            normal.dot(face).abs() < SAME_WAY
                && visitor.position().translation.dot(face) > level
                && extent(own.shape(), own.position(), face) <= level + FLUSH
                && shape.distance_to_point(pose, point + along_face * PROBE, true) <= FLUSH
        };
        let around = Aabb::new(point, point).loosened(PROBE + FLUSH);
        self.neighbours(bodies, colliders, handle, &around).any(|(_, cover)| {
            cover.collision_groups().test(visitor.collision_groups())
                && face_normals(cover.shape(), cover.position())
                    .any(|face| super::one_way::stops(cover, face) && covers(cover, face))
        })
    }
}

/// Whether a collider is solid, and has flat sides.
fn can_join(collider: &Collider) -> bool {
    !collider.is_sensor() && face_normals(collider.shape(), collider.position()).next().is_some()
}

fn bounds(bodies: &RigidBodySet, collider: &Collider) -> Aabb {
    collider.shape().compute_aabb(&pose_of(bodies, collider))
}

fn leaf(handle: ColliderHandle) -> u32 {
    handle.into_raw_parts().0
}
