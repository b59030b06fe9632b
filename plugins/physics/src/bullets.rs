//! Finds what bullets have passed through in a step, and which sensors characters have.
//!
//! Rapier sweeps only dynamic bodies, never against a bullet, and takes each target to stand still.

use std::collections::BTreeSet;

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::{QueryDispatcher, ShapeCastOptions};
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, PhysicsWorld};

use crate::before::Before;
use crate::casts::SureCasts;
use crate::collisions::Impact;
use crate::contacts::one_way;
use crate::{geometry, tags};

/// The metres that are left between two colliders that have hit.
const CLEARANCE: f32 = 0.001;

/// Two colliders have met after this share of the step.
struct Hit {
    time: f32,
    impact: Impact,
}

/// Puts dynamic bodies back to where they hit, so that the next step has their contact. Meetings that
/// stop nothing are added to `impacts`.
pub fn sweep(world: &mut PhysicsWorld, before: &Before, impacts: &mut Vec<Impact>) {
    if before.swept.is_empty() {
        return;
    }
    let mut hits = Paths { world, before }.hits();
    hits.sort_by(|a, b| a.time.total_cmp(&b.time));
    // A body that has been stopped never reaches its later hits.
    let mut stopped = BTreeSet::new();
    for Hit { time, impact } in hits {
        let colliders = impact.colliders.map(|it| &world.colliders[it]);
        let bodies = colliders.map(Collider::parent);
        if bodies.iter().flatten().any(|body| stopped.contains(&body.into_raw_parts())) {
            continue;
        }
        let dynamic = bodies.map(|body| body.filter(|&it| world.bodies[it].is_dynamic()));
        if dynamic == [None; 2] || colliders.iter().any(|it| it.is_sensor()) {
            impacts.push(impact);
            continue;
        }
        let travels = colliders.map(|it| Paths { world, before }.travel(it));
        for (own, other) in [(0, 1), (1, 0)] {
            let Some(body) = dynamic[own] else { continue };
            // A kinematic body goes its whole way, and takes along what it has hit.
            let carried = if dynamic[other].is_none() { travels[other] } else { Vector::ZERO };
            let way = travels[own] * time + carried * (1.0 - time);
            geometry::put(world, body, Pose::from_translation(way) * before.body_pose(body));
            stopped.insert(body.into_raw_parts());
        }
    }
}

struct Paths<'a> {
    world: &'a PhysicsWorld,
    before: &'a Before,
}

impl Paths<'_> {
    fn travel(&self, collider: &Collider) -> Vector {
        collider.position().translation - self.before.pose(collider).translation
    }

    fn bounds(&self, collider: &Collider) -> Aabb {
        collider.compute_aabb().merged(&collider.shape().compute_aabb(&self.before.pose(collider)))
    }

    fn hits(&self) -> Vec<Hit> {
        let PhysicsWorld { bodies, colliders, .. } = self.world;
        // Rapier's tree has each collider where it is now, which will do for a slow one.
        let awake = self.world.active_bodies().filter(|(_, body)| !body.is_ccd_enabled());
        let swept = self.before.swept.iter().map(|&body| &bodies[body]);
        let moving = awake.map(|(_, body)| body).chain(swept).flat_map(|body| body.colliders());
        let is_fast = |it: &Collider| self.travel(it).length() > it.shape().ccd_thickness() / 2.0;
        let fast = Vec::from_iter(moving.copied().filter(|&it| is_fast(&colliders[it])));
        if fast.is_empty() {
            return Vec::new();
        }
        let bounds = fast.iter().map(|&it| self.bounds(&colliders[it]));
        let paths = Bvh::from_iter(BvhBuildStrategy::Binned, bounds.enumerate());

        let mut pairs = Vec::new();
        for &bullet in self.before.swept.iter().flat_map(|&body| bodies[body].colliders()) {
            let path = self.bounds(&colliders[bullet]);
            let crossing = paths.intersect_aabb(&path).map(|at| fast[at as usize]);
            let standing = self.world.query_pipeline();
            let standing = standing.intersect_aabb_conservative(path).map(|it| it.0);
            for other in crossing.chain(standing) {
                if self.is_swept_against(&colliders[bullet], &colliders[other]) {
                    let mut pair = [bullet, other];
                    pair.sort_by_key(|it| it.into_raw_parts());
                    pairs.push(pair);
                }
            }
        }
        pairs.sort_by_key(|pair| pair.map(ColliderHandle::into_raw_parts));
        pairs.dedup();
        pairs.into_iter().filter_map(|pair| self.cast(pair)).collect()
    }

    fn is_swept_against(&self, bullet: &Collider, other: &Collider) -> bool {
        let Some(body) = bullet.parent().map(|it| &self.world.bodies[it]) else { return false };
        let is_rapiers = body.is_dynamic() && geometry::is_fixed(&self.world.bodies, other);
        let has_walked_round =
            tags::is_character(body) && !bullet.is_sensor() && !other.is_sensor();
        bullet.parent() != other.parent()
            && bullet.collision_groups().test(other.collision_groups())
            && !is_rapiers
            && !has_walked_round
    }

    fn cast(&self, colliders: [ColliderHandle; 2]) -> Option<Hit> {
        let [a, b] = colliders.map(|it| &self.world.colliders[it]);
        let (from_a, from_b) = (self.before.pose(a), self.before.pose(b));
        let closing = self.travel(a) - self.travel(b);
        // Slower than this, the two still overlap in the next step.
        if closing.length() <= (a.shape().ccd_thickness() + b.shape().ccd_thickness()) / 2.0 {
            return None;
        }
        let options = ShapeCastOptions {
            target_distance: CLEARANCE,
            ..ShapeCastOptions::with_max_time_of_impact(1.0)
        };
        let (pose, way) = (from_a.inv_mul(&from_b), from_a.rotation.inverse() * -closing);
        let hit = SureCasts.cast_shapes(&pose, way, a.shape(), b.shape(), options);
        let hit = hit.ok()?.filter(|hit| hit.time_of_impact > 0.0)?;
        let (time, normal) = (hit.time_of_impact, from_a.rotation * hit.normal1);
        let is_solid = !a.is_sensor() && !b.is_sensor();
        if is_solid && !(one_way::stops(a, normal) && one_way::stops(b, -normal)) {
            return None;
        }
        let point = from_a * hit.witness1 + self.travel(a) * time;
        let speed = closing.dot(normal) / self.before.dt;
        // What only slides along the other, as over a seam, has not hit it.
        let is_glancing = is_solid && closing.dot(normal) * (1.0 - time) < crate::contacts::GRAZE;
        (!is_glancing).then_some(Hit { time, impact: Impact { colliders, point, normal, speed } })
    }
}
