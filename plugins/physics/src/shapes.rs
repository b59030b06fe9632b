//! From components to rapier's shapes and colliders.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, ActiveHooks, CoefficientCombineRule, Collider,
    ColliderBuilder, Group, InteractionGroups, InteractionTestMode, SharedShape, TriMeshFlags,
};
use rekindle_api::prelude::*;
use rekindle_physics_types::{MeshCollider, Shape};

use crate::parts::Surface;
use crate::space::{Space, to_rapier};
use crate::tags;
use crate::valid::Problem;

/// The shape must have been [validated](crate::valid).
pub fn simple(shape: Shape, scale: Vec3, space: Space) -> SharedShape {
    let scale = space.scale(scale);
    match shape {
        Shape::Cuboid { size } => cuboid(space.vector(size * scale) / 2.0, space),
        Shape::Sphere { radius } => SharedShape::ball(space.metres(radius * scale.max_element())),
        Shape::Capsule { radius, height } => {
            let radius = space.metres(radius * scale.x.max(scale.z));
            match space.metres(height * scale.y) / 2.0 - radius {
                straight if straight > 0.0 => SharedShape::capsule_y(straight, radius),
                _ => SharedShape::ball(radius),
            }
        }
        _ => unreachable!("other shapes are not valid"),
    }
}

pub fn cuboid(half: Vector, space: Space) -> SharedShape {
    SharedShape::cuboid(half.x, half.y, half_depth(half, space))
}

/// Overlapping shapes part along their shortest way. In the plane, they are made so deep that this is
/// never along Z.
pub fn half_depth(half: Vector, space: Space) -> f32 {
    if space.is_flat { 2.0 * half.x.max(half.y) } else { half.z }
}

/// Gives nothing for a mesh without points.
pub fn mesh(
    mesh: &MeshCollider,
    scale: Vec3,
    is_dynamic: bool,
    space: Space,
) -> Result<Option<SharedShape>, Problem> {
    crate::valid::mesh(mesh, scale)?;
    let points = Vec::from_iter(mesh.points.iter().map(|&point| space.vector(point * scale)));
    let Some(&first) = points.first() else { return Ok(None) };
    let (least, most) = points.iter().fold((first, first), |(a, b), &it| (a.min(it), b.max(it)));
    let depth = Vector::Z * half_depth((most - least) / 2.0, space);

    if mesh.triangles.is_empty() || is_dynamic {
        let prism = || points.iter().flat_map(|&point| [point - depth, point + depth]).collect();
        let corners = if space.is_flat { prism() } else { points };
        let thinnest = (most - least).max_element() * 1e-6;
        let has_volume = |hull: &SharedShape| {
            hull.mass_properties(1.0).mass() > thinnest * (most - least).length_squared()
        };
        let hull = has_breadth(&corners).then(|| SharedShape::convex_hull(&corners)).flatten();
        let complaint = "enclose no volume, which a hull needs; add a point off their plane";
        let hull = hull.filter(has_volume).ok_or(Problem::new("MeshCollider.points", complaint))?;
        return Ok(Some(hull));
    }

    let corners = |triangle: &[u32; 3]| triangle.map(|at| points[at as usize]);
    let has_area = |[a, b, c]: [Vector; 3]| (b - a).cross(c - a).try_normalize().is_some();
    let mut triangles = mesh.triangles.clone();
    triangles.retain(|triangle| has_area(corners(triangle)));
    let (points, triangles) = if space.is_flat {
        walls(triangles.iter().map(corners), depth)
    } else {
        (points, triangles)
    };
    SharedShape::trimesh_with_flags(points, triangles, TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED)
        .map(Some)
        .map_err(|_| Problem::new("MeshCollider.triangles", "have no area"))
}

/// Whether points span all three dimensions. Parry's hull of any others is not to be relied on.
fn has_breadth(points: &[Vector]) -> bool {
    let offsets = || points.iter().map(|&point| point - points[0]);
    let longest = |a: &Vector, b: &Vector| a.length_squared().total_cmp(&b.length_squared());
    let line = offsets().max_by(longest).unwrap_or_default();
    let normal = offsets().map(|it| it.cross(line)).max_by(longest).unwrap_or_default();
    offsets().any(|it| it.dot(normal.normalize_or_zero()).abs() > line.length() * 1e-6)
}

/// Walls along Z on the outline of some triangles in the plane. Each triangle is walked anticlockwise,
/// so that an edge between two of them is walked both ways, and cancels.
fn walls(
    triangles: impl Iterator<Item = [Vector; 3]>,
    depth: Vector,
) -> (Vec<Vector>, Vec<[u32; 3]>) {
    // Adding zero makes one key of 0 and -0.
    let key = |point: Vector| [point.x, point.y].map(|part| (part + 0.0).to_bits());
    let mut edges = BTreeMap::new();
    for [a, b, c] in triangles {
        let [a, b, c] = if (b - a).cross(c - a).z > 0.0 { [a, b, c] } else { [c, b, a] };
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let (first, last, way) =
                if key(from) < key(to) { (from, to, 1) } else { (to, from, -1) };
            edges.entry((key(first), key(last))).or_insert((first, last, 0i32)).2 += way;
        }
    }
    let (mut points, mut walls) = (Vec::new(), Vec::new());
    for (first, last, walked) in edges.into_values().filter(|edge| edge.2 != 0) {
        let (from, to) = if walked > 0 { (first, last) } else { (last, first) };
        let at = points.len() as u32;
        points.extend([from - depth, to - depth, to + depth, from + depth]);
        walls.extend([[at, at + 1, at + 2], [at, at + 2, at + 3]]);
    }
    (points, walls)
}

/// A ramp in a box of these half sides. Its high end is at the `X` and its flat side at the `-Y` of
/// `half`, whose parts may be negative.
pub fn wedge(half: Vector) -> Option<SharedShape> {
    let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0)];
    let points = corners.map(|corner| [-1.0, 1.0].map(|z| to_rapier(corner.extend(z)) * half));
    SharedShape::convex_hull(points.as_flattened())
}

pub fn collider(shape: SharedShape, pose: Pose) -> Collider {
    ColliderBuilder::new(shape)
        .position(pose)
        .active_events(ActiveEvents::COLLISION_EVENTS)
        .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
        .friction_combine_rule(CoefficientCombineRule::Min)
        .restitution_combine_rule(CoefficientCombineRule::Max)
        .build()
}

/// Gives a collider, which has its shape, all the rest.
pub fn configure(collider: &mut Collider, entity: Entity, surface: &Surface, space: Space) {
    let is_hollow = collider.shape().as_trimesh().is_some();
    collider.user_data = tags::of(entity) | if surface.one_way { tags::ONE_WAY } else { 0 };
    collider.set_sensor(surface.sensor);
    collider.set_friction(surface.friction);
    collider.set_restitution(surface.restitution);
    collider.set_density(match surface.sensor || is_hollow {
        true => 0.0,
        false if space.is_flat => surface.density / mean_depth(collider.shape()),
        false => surface.density,
    });
    let [own, others] = [LayerMask::NONE.with(surface.layer), surface.collides_with]
        .map(|layers| Group::from_bits_retain(layers.0));
    collider.set_collision_groups(InteractionGroups::new(own, others, InteractionTestMode::And));
    collider.set_active_hooks(match surface.one_way {
        true => crate::contacts::ALL_HOOKS,
        false if is_hollow => ActiveHooks::FILTER_CONTACT_PAIRS,
        false => ActiveHooks::empty(),
    });
}

/// A shape's volume over its area in the plane, by which it is weighed there.
fn mean_depth(shape: &dyn rapier3d::prelude::Shape) -> f32 {
    let round = |radius: f32, straight: f32| {
        let volume = PI * radius * radius * (4.0 / 3.0 * radius + straight);
        volume / (PI * radius * radius + 2.0 * radius * straight)
    };
    match (shape.as_ball(), shape.as_capsule()) {
        (Some(ball), _) => round(ball.radius, 0.0),
        (_, Some(capsule)) => round(capsule.radius, capsule.height()),
        _ => shape.compute_local_aabb().extents().z,
    }
}
