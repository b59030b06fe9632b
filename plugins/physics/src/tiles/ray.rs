//! Rays against a grid itself, since rapier has only the cells near bodies.

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{Aabb, Ray, RayIntersection};
use rekindle_api::prelude::*;
use rekindle_physics_types::{TileCollider, TileShape};

use super::Grid;
use crate::space::{Space, from_rapier};

/// The ray is in the grid's own space, and so is the normal of the hit.
pub fn cast(
    tiles: &TileCollider,
    grid: &Grid,
    ray: &Ray,
    reach: f32,
    space: Space,
) -> Option<RayIntersection> {
    let width = tiles.rows.iter().map(String::len).max().filter(|&width| width > 0)?;
    let size = IVec2::new(width as i32, tiles.rows.len() as i32);
    let in_cells = Ray::new(grid.in_cells(ray.origin), grid.in_cells(ray.dir));
    let bounds = Aabb::new(Vector::Z * -0.5, Vector::new(size.x as f32, size.y as f32, 0.5));
    let (enters, leaves) = bounds.clip_ray_parameters(&in_cells)?;
    let (enters, leaves) = (enters.max(0.0), leaves.min(reach));

    let [origin, way] = [in_cells.origin, in_cells.dir].map(|it| from_rapier(it).truncate());
    let mut cell = (origin + way * enters).floor().as_ivec2().clamp(IVec2::ZERO, size - 1);
    let mut distance = enters;
    while distance <= leaves && cell.cmpge(IVec2::ZERO).all() && cell.cmplt(size).all() {
        let tile = tiles.get(cell);
        if let Some((center, shape)) = grid.piece(tile, cell.as_uvec2(), UVec2::ONE, space)
            && (tile != TileShape::OneWay || tiles.sensor || ray.dir.y < 0.0)
            && let Some(hit) =
                shape.cast_ray_and_get_normal(&Pose::from_translation(center), ray, reach, true)
        {
            return Some(hit);
        }
        let to_border = |axis: usize| match way[axis] {
            0.0 => f32::INFINITY,
            speed => (cell[axis] as f32 + f32::from(speed > 0.0) - origin[axis]) / speed,
        };
        let axis = usize::from(to_border(1) < to_border(0));
        distance = to_border(axis);
        cell[axis] += way[axis].signum() as i32;
    }
    None
}
