//! Shape casts that do not miss.
//!
//! Parry casts a ray against the difference of two shapes. With round shapes that start close together,
//! that search can give up and report a free way, which would let a character through a wall.

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::query::details::cast_shapes_composite_shape_shape;
use rapier3d::parry::query::{
    ClosestPoints, Contact, DefaultQueryDispatcher, NonlinearRigidMotion, QueryDispatcher,
    ShapeCastHit, ShapeCastOptions, ShapeCastStatus, ShapeDistance, ShapeIntersection, Unsupported,
};
use rapier3d::prelude::{Segment, Shape};

/// A cast has arrived within this share of its target distance, which must be above 0.
const PRECISION: f32 = 0.01;
/// A way that closes in by less than this share of its length runs alongside.
const ALONGSIDE: f32 = 1e-4;

/// Parry's queries, with other linear casts.
pub struct SureCasts;

/// A ball or a capsule as its axis and its radius, since distances between flat shapes are exact.
fn unrounded(shape: &dyn Shape) -> Option<(Segment, f32)> {
    let ball = shape.as_ball().map(|it| (Segment::new(Vector::ZERO, Vector::ZERO), it.radius));
    ball.or(shape.as_capsule().map(|it| (it.segment, it.radius)))
}

/// Advances `b` by as much as its distance from `a` allows, again and again. Two convex shapes cannot
/// meet before the plane between them is reached.
fn advance(
    pose: &Pose,
    way: Vector,
    a: &dyn Shape,
    b: &dyn Shape,
    options: ShapeCastOptions,
) -> Result<Option<ShapeCastHit>, Unsupported> {
    let (axis_a, axis_b) = (unrounded(a), unrounded(b));
    let (a, radius_a) = axis_a.as_ref().map_or((a, 0.0), |(axis, radius)| (axis, *radius));
    let (b, radius_b) = axis_b.as_ref().map_or((b, 0.0), |(axis, radius)| (axis, *radius));
    let (mut time, mut hit) = (0.0, None::<ShapeCastHit>);
    for _ in 0..32 {
        let now = Pose::from_translation(way * time) * pose;
        let Some(contact) = DefaultQueryDispatcher.contact(&now, a, b, f32::MAX)? else { break };
        let gap = contact.dist - radius_a - radius_b - options.target_distance;
        let has_arrived = gap <= options.target_distance * PRECISION;
        let closing = -contact.normal1.dot(way);
        if closing <= ALONGSIDE * way.length() && !(has_arrived && options.stop_at_penetration) {
            return Ok(None);
        }
        // The normal of a flat side is more exact from farther away.
        let earlier = hit.filter(|it| has_arrived && it.normal1.dot(contact.normal1) > 0.9999);
        let (normal1, normal2) =
            earlier.map_or((contact.normal1, contact.normal2), |it| (it.normal1, it.normal2));
        if !has_arrived {
            time += gap / closing;
        }
        if time > options.max_time_of_impact {
            return Ok(None);
        }
        hit = Some(ShapeCastHit {
            time_of_impact: time,
            witness1: contact.point1 + normal1 * radius_a,
            witness2: contact.point2 + normal2 * radius_b,
            normal1,
            normal2,
            status: ShapeCastStatus::Converged,
            subshape1: 0,
            subshape2: 0,
        });
        if has_arrived {
            break;
        }
    }
    Ok(hit)
}

impl QueryDispatcher for SureCasts {
    fn cast_shapes(
        &self,
        pose: &Pose,
        way: Vector,
        a: &dyn Shape,
        b: &dyn Shape,
        options: ShapeCastOptions,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        match (a.as_composite_shape(), b.as_composite_shape()) {
            (None, None) => advance(pose, way, a, b, options),
            (Some(mesh), _) => {
                Ok(cast_shapes_composite_shape_shape(self, pose, way, mesh, b, options))
            }
            (None, Some(_)) => {
                let back = pose.inverse();
                let hit = self.cast_shapes(&back, back.rotation * -way, b, a, options)?;
                Ok(hit.map(ShapeCastHit::swapped))
            }
        }
    }

    fn intersection_test(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
    ) -> Result<ShapeIntersection, Unsupported> {
        DefaultQueryDispatcher.intersection_test(pose, a, b)
    }

    fn distance(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
    ) -> Result<ShapeDistance, Unsupported> {
        DefaultQueryDispatcher.distance(pose, a, b)
    }

    fn contact(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: f32,
    ) -> Result<Option<Contact>, Unsupported> {
        DefaultQueryDispatcher.contact(pose, a, b, reach)
    }

    fn closest_points(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: f32,
    ) -> Result<ClosestPoints, Unsupported> {
        DefaultQueryDispatcher.closest_points(pose, a, b, reach)
    }

    fn cast_shapes_nonlinear(
        &self,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: f32,
        _: f32,
        _: bool,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }
}
