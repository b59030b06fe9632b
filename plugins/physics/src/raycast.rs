//! The `Raycast` service.

use rapier3d::math::Vector;
use rapier3d::prelude::{Collider, QueryFilter, Ray};
use rekindle_api::prelude::*;
use rekindle_physics_types::{RayHit, Raycast, TileCollider};

use crate::contacts::one_way;
use crate::space::{from_rapier, to_rapier};
use crate::{Simulation, tags, tiles, valid};

pub fn cast(app: &mut App, request: &Raycast) -> Option<RayHit> {
    let mut direction =
        valid::ray(request).map_err(|it| error!("a ray hits nothing: {it}")).ok()?;
    let simulation = Simulation::of(&mut app.resources);
    let space = simulation.space();
    let (world, records) = simulation.open();

    let mut reach = space.metres(request.max_distance).min(f32::MAX);
    let mut way = to_rapier(direction);
    if space.is_flat {
        match direction.with_z(0.0).try_normalize() {
            Some(in_plane) => (direction, way) = (in_plane, to_rapier(in_plane)),
            // A ray through the plane finds what is at that point.
            None => (way, reach) = (Vector::NEG_Y, 0.0),
        }
    }
    let ray = Ray::new(space.vector(request.origin), way);

    let excluded_body = records.get(request.exclude).and_then(|record| record.body);
    let counts = |entity: Entity, layers: u32, is_sensor: bool| {
        layers & request.layers.0 != 0
            && (request.sensors || !is_sensor)
            && entity != request.exclude
            // One that was despawned since the last step is still in rapier's world.
            && app.scene.contains(entity)
    };
    let predicate = |_, it: &Collider| {
        !tags::is_tile(it)
            && (!tags::is_one_way(it) || way.dot(one_way::up(it)) < 0.0)
            && counts(
                tags::entity(it.user_data),
                it.collision_groups().memberships.bits(),
                it.is_sensor(),
            )
    };
    let filter = QueryFilter {
        exclude_rigid_body: excluded_body.map(Into::into),
        predicate: Some(&predicate),
        ..QueryFilter::default()
    };
    // Rapier finds nothing at the very end of a ray, which is all that one without a length has.
    let found = world.query_pipeline_with_filter(filter).cast_ray_and_get_normal(
        &ray,
        reach.max(f32::MIN_POSITIVE),
        true,
    );
    let mut nearest = found.map(|(handle, hit)| {
        (tags::entity(world.colliders[handle].user_data), hit.time_of_impact, hit.normal)
    });

    for (entity, cells) in app.scene.query_ref::<(Entity, &TileCollider)>() {
        let Some(record) = records.get(entity) else { continue };
        let (Some(map), Some(surface)) = (&record.tiles, record.parts.surface()) else { continue };
        let pose = map.grid.pose(&world.bodies);
        let local = ray.inverse_transform_by(&pose);
        let reach = nearest.map_or(reach, |(_, distance, _)| distance);
        if counts(entity, LayerMask::NONE.with(surface.layer).0, surface.sensor)
            && (excluded_body.is_none() || map.grid.body != excluded_body)
            && (!surface.one_way || surface.sensor || local.dir.y < 0.0)
            && let Some(hit) = tiles::ray::cast(cells, &map.grid, &local, reach, space)
        {
            nearest = Some((entity, hit.time_of_impact, pose.rotation * hit.normal));
        }
    }

    let (entity, distance, normal) = nearest?;
    let mut hit = RayHit::default();
    (hit.entity, hit.distance) = (entity, space.units(distance));
    hit.point = request.origin + direction * hit.distance;
    hit.normal = if distance > 0.0 { from_rapier(normal) } else { -direction };
    Some(hit)
}
