//! What one character can run into during one step, and its ways of feeling for that.

use rapier3d::control::{CharacterLength, KinematicCharacterController};
use rapier3d::math::{Pose, Rotation, Vector};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::{self, ShapeCastOptions};
use rapier3d::prelude::{
    Aabb, Collider, ColliderBuilder, ColliderHandle, ColliderSet, PhysicsWorld, QueryFilter,
    QueryPipeline, Ray, RigidBodySet, Shape, SharedShape,
};

use crate::casts::SureCasts;
use crate::geometry::extent;
use crate::space::Space;

/// The share of a character's radius that is its skin.
const SKIN: f32 = 0.04;
/// The share of its skin by which a character can brush past an obstacle.
const GIVE: f32 = 0.1;

/// Where a character has met an obstacle.
#[derive(Clone, Copy)]
pub struct Hit {
    /// The obstacle in rapier's world.
    pub collider: ColliderHandle,
    pub point: Vector,
    /// From the obstacle to the character.
    pub normal: Vector,
}

/// A small world of its own, whose origin is where the character began the step. That keeps numbers
/// small and exact in a large level, and keeps rapier's controller from guessing at moving platforms.
///
/// The character is its *core*, which is its shape less a *skin* on each side. The controller keeps the
/// core one skin from obstacles, so the whole shape just touches them.
pub struct Surroundings {
    obstacles: ColliderSet,
    /// For each obstacle, its handle in rapier's world.
    originals: Vec<ColliderHandle>,
    tree: Bvh,
    no_bodies: RigidBodySet,
    core: SharedShape,
    rotation: Rotation,
    pub skin: f32,
    controller: KinematicCharacterController,
    space: Space,
}

pub fn skin(shape: &dyn Shape) -> f32 {
    shape.ccd_thickness() * SKIN
}

impl Surroundings {
    /// Takes in the colliders that are `solid`, up to `reach` metres from the character's `own`.
    pub fn new(
        world: &PhysicsWorld,
        own: &Collider,
        reach: f32,
        (up, max_slope): (Vector, f32),
        space: Space,
        solid: impl Fn(&Collider) -> bool,
    ) -> Self {
        let region = own.compute_aabb().loosened(reach);
        let to_here = Pose::from_translation(-own.translation());
        let queries = world.query_pipeline();
        let mut near = Vec::from_iter(queries.intersect_aabb_conservative(region));
        near.retain(|(_, it)| solid(it));
        near.sort_unstable_by_key(|(handle, _)| handle.into_raw_parts());

        let (mut obstacles, mut originals, mut bounds) =
            (ColliderSet::new(), Vec::new(), Vec::new());
        for (handle, collider) in near {
            let Some((shape, center)) = trimmed(collider, &region) else { continue };
            let pose = to_here * collider.position() * Pose::from_translation(center);
            bounds.push(shape.compute_aabb(&pose));
            obstacles.insert(ColliderBuilder::new(shape).position(pose));
            originals.push(handle);
        }
        let skin = skin(own.shape());
        Self {
            obstacles,
            originals,
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds),
            no_bodies: RigidBodySet::new(),
            core: core(own.shape(), skin),
            rotation: own.rotation(),
            skin,
            controller: KinematicCharacterController {
                up,
                offset: CharacterLength::Absolute(skin),
                slide: true,
                autostep: None,
                snap_to_ground: None,
                max_slope_climb_angle: max_slope,
                min_slope_slide_angle: 0.0,
                normal_nudge_factor: skin / 50.0,
            },
            space,
        }
    }

    fn queries(&self) -> QueryPipeline<'_> {
        QueryPipeline {
            dispatcher: &SureCasts,
            bvh: &self.tree,
            bodies: &self.no_bodies,
            colliders: &self.obstacles,
            filter: QueryFilter::default(),
        }
    }

    fn pose(&self, at: Vector) -> Pose {
        Pose::from_parts(at, self.rotation)
    }

    fn original(&self, obstacle: ColliderHandle) -> ColliderHandle {
        self.originals[obstacle.into_raw_parts().0 as usize]
    }

    /// How far the character's shape reaches from its centre in a direction.
    pub fn radius(&self, direction: Vector) -> f32 {
        extent(&*self.core, &self.pose(Vector::ZERO), direction) + self.skin
    }

    /// Goes along a `way` and slides along all that is in it but `except`. Gives where it ends.
    pub fn slide(
        &self,
        from: Vector,
        way: Vector,
        except: Option<ColliderHandle>,
        hits: &mut Vec<Hit>,
    ) -> Vector {
        let Some(direction) = way.try_normalize() else { return from };
        let counts = |obstacle, _: &Collider| Some(self.original(obstacle)) != except;
        let queries = self.queries().with_filter(QueryFilter::default().predicate(&counts));

        // The controller stalls between two surfaces that both touch the skin, as in a passage of the
        // character's own height. So it takes over only where something is really in the way.
        let options = ShapeCastOptions {
            max_time_of_impact: way.length(),
            target_distance: self.skin * (1.0 - GIVE),
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        let first = queries.cast_shape(&self.pose(from), direction, &*self.core, options);
        let Some((obstacle, first)) = first else { return from + way };
        let (point, normal) = (first.witness1, first.normal1);
        hits.push(Hit { collider: self.original(obstacle), point, normal });
        let too_far = self.skin * GIVE / (-normal.dot(direction)).max(GIVE);
        let free = direction * (first.time_of_impact - too_far).max(0.0);
        let (from, way) = (from + free, way - free);
        // The controller takes a way of less than 1e-5 as a request to leave overlaps.
        if way.length() < 2e-5 {
            return from;
        }

        let note = |it: rapier3d::control::CharacterCollision| {
            let (point, normal) = (it.hit.witness1, it.hit.normal1);
            hits.push(Hit { collider: self.original(it.handle), point, normal });
        };
        // The controller needs the time only for platforms, of which it sees none.
        let moved =
            self.controller.move_shape(0.0, &queries, &*self.core, &self.pose(from), way, note);
        from + self.space.flatten(moved.translation)
    }

    /// How far the bare core can go in a direction, if it hits something within `reach`. It keeps clear
    /// of the walls that the character touches, and of their seams.
    pub fn probe(&self, from: Vector, direction: Vector, reach: f32) -> Option<(f32, Hit)> {
        let options = ShapeCastOptions {
            stop_at_penetration: false,
            target_distance: self.skin / 50.0,
            ..ShapeCastOptions::with_max_time_of_impact(reach)
        };
        let (obstacle, hit) =
            self.queries().cast_shape(&self.pose(from), direction, &*self.core, options)?;
        let (point, normal) = (hit.witness1, hit.normal1);
        let rest = options.target_distance / (-normal.dot(direction)).max(GIVE);
        Some((hit.time_of_impact + rest, Hit { collider: self.original(obstacle), point, normal }))
    }

    /// The normal of the surface that a short ray meets from outside.
    pub fn surface(&self, from: Vector, direction: Vector, reach: f32) -> Option<Vector> {
        let ray = Ray::new(from, direction);
        let (_, hit) = self.queries().cast_ray_and_get_normal(&ray, reach, true)?;
        (hit.time_of_impact > 0.0).then_some(hit.normal)
    }

    /// The obstacles that are in the character's skin or deeper, each with how deep.
    pub fn overlaps(&self, at: Vector) -> impl Iterator<Item = (f32, Hit)> {
        self.obstacles.iter().filter_map(move |(handle, it)| {
            let contact =
                query::contact(it.position(), it.shape(), &self.pose(at), &*self.core, self.skin);
            let contact = contact.ok()??;
            let (point, normal) = (contact.point1, contact.normal1);
            Some((self.skin - contact.dist, Hit { collider: self.original(handle), point, normal }))
        })
    }
}

/// A collider's shape and its centre, in the collider's space. A box is cut down to the `region`, since
/// casts against a large one are coarse.
fn trimmed(collider: &Collider, region: &Aabb) -> Option<(SharedShape, Vector)> {
    let Some(cuboid) = collider.shape().as_cuboid() else {
        return Some((collider.shared_shape().clone(), Vector::ZERO));
    };
    let part =
        cuboid.local_aabb().intersection(&region.transform_by(&collider.position().inverse()))?;
    let half = part.half_extents();
    Some((SharedShape::cuboid(half.x, half.y, half.z), part.center()))
}

fn core(shape: &dyn Shape, skin: f32) -> SharedShape {
    if let Some(capsule) = shape.as_capsule() {
        return SharedShape::capsule_y(capsule.half_height(), capsule.radius - skin);
    }
    let half = shape.compute_local_aabb().half_extents() - skin;
    match shape.as_ball() {
        Some(_) => SharedShape::ball(half.x),
        None => SharedShape::cuboid(half.x, half.y, half.z),
    }
}
