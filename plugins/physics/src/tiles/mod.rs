//! Gives rapier those cells of each `TileCollider` that are near a body.
//!
//! The grid is cut into square patches. Each step compares the patches near bodies with the component,
//! so any edit counts at once, and neither a step nor rapier's saved world grows with the grid.

mod grid;
pub mod ray;

use std::collections::BTreeMap;

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, PhysicsWorld, RigidBodyHandle};
use rekindle_api::Scene;
use rekindle_api::prelude::*;
use rekindle_physics_types::{TileCollider, TileShape};

use crate::geometry::{self, pose_of};
use crate::parts::Surface;
use crate::records::{Id, Records};
use crate::space::{Space, from_rapier, to_rapier};
use crate::{shapes, tags};
pub use grid::Grid;

/// The cells along a patch's side.
const SIDE: usize = 16;
/// The cells around a body's path that are there too, since it may be struck during the step.
const MARGIN: f32 = 4.0;
/// The steps for which a patch outlasts its last visitor.
const LINGER: u8 = 60;

/// What rapier has of one `TileCollider`.
#[derive(Reflect, Clone)]
pub struct TileMap {
    pub grid: Grid,
    /// By their row and column.
    patches: BTreeMap<[u32; 2], Patch>,
}

#[derive(Reflect, Clone, Default)]
struct Patch {
    /// Row by row, the tiles that its colliders were made from.
    cells: Vec<u8>,
    /// Each with its centre, in the grid's own space.
    colliders: Vec<(Id, Vec3)>,
    steps_unvisited: u8,
}

impl TileMap {
    pub fn new(grid: Grid) -> Self {
        Self { grid, patches: BTreeMap::new() }
    }

    pub fn into_colliders(self) -> impl Iterator<Item = Id> {
        self.patches.into_values().flat_map(|patch| patch.colliders).map(|(id, _)| id)
    }

    /// Takes the colliders along to another place on the same body, and adds them to `changed`.
    pub fn move_to(
        &mut self,
        grid: Grid,
        world: &mut PhysicsWorld,
        changed: &mut Vec<ColliderHandle>,
    ) {
        if std::mem::replace(&mut self.grid, grid) == grid {
            return;
        }
        for &(id, center) in self.patches.values().flat_map(|patch| &patch.colliders) {
            let Some(collider) = world.colliders.get_mut(id.into()) else { continue };
            geometry::place(
                collider,
                grid.pose_on_body() * Pose::from_translation(to_rapier(center)),
            );
            changed.push(id.into());
        }
    }

    /// Notes the patches that a region of the world needs.
    fn visit(&mut self, tiles: &TileCollider, to_grid: &Pose, region: &Aabb) {
        let local = region.transform_by(to_grid);
        let [one, other] = [local.mins, local.maxs].map(|corner| self.grid.in_cells(corner));
        let (least, most) = (one.min(other) - MARGIN, one.max(other) + MARGIN);
        if most.x < 0.0 || most.y < 0.0 || least.z > 0.5 || most.z < -0.5 {
            return;
        }
        let patches = |least: f32, most: f32, cells: usize| {
            least as usize / SIDE..(most as usize / SIDE + 1).min(cells.div_ceil(SIDE))
        };
        for row in patches(least.y, most.y, tiles.rows.len()) {
            let width = tiles.rows[row * SIDE..].iter().take(SIDE).map(String::len).max();
            for column in patches(least.x, most.x, width.unwrap_or(0)) {
                self.patches.entry([row as u32, column as u32]).or_default().steps_unvisited = 0;
            }
        }
    }
}

/// Adds to `changed` the colliders that come and go.
pub fn update(
    world: &mut PhysicsWorld,
    records: &mut Records,
    scene: &Scene,
    space: Space,
    changed: &mut Vec<ColliderHandle>,
) {
    let mut paths = None;
    for (entity, tiles) in scene.query_ref::<(Entity, &TileCollider)>() {
        let paths = paths.get_or_insert_with(|| paths_of_bodies(world, records, space));
        let record = records.entry(entity);
        let (Some(map), Some(surface)) = (&mut record.tiles, record.parts.surface()) else {
            continue;
        };
        let (grid, to_grid) = (map.grid, map.grid.pose(&world.bodies).inverse());
        let carrier = grid.body.map(RigidBodyHandle::from);
        for (_, path) in paths.iter().filter(|(body, _)| Some(*body) != carrier) {
            map.visit(tiles, &to_grid, path);
        }
        map.patches.retain(|&[row, column], patch| {
            let first = UVec2::new(column, row) * SIDE as u32;
            patch.steps_unvisited = patch.steps_unvisited.saturating_add(1);
            let (cells, stays) = (read(tiles, first), patch.steps_unvisited <= LINGER);
            if stays && patch.cells == cells {
                return true;
            }
            for (id, _) in patch.colliders.drain(..) {
                world.remove_collider(id.into());
                changed.push(id.into());
            }
            if stays {
                patch.cells = cells.into();
                for (piece, center) in pieces(cells, first, &grid, (entity, surface), space) {
                    let handle = world.insert_collider(piece, carrier);
                    patch.colliders.push((handle.into(), center));
                    changed.push(handle);
                }
            }
            stays
        });
    }
}

/// For each collider that can move, its body and all that it can reach in this step.
fn paths_of_bodies(
    world: &PhysicsWorld,
    records: &Records,
    space: Space,
) -> Vec<(RigidBodyHandle, Aabb)> {
    let dt = world.integration_parameters.dt;
    let mut paths = Vec::new();
    for (handle, body) in world.bodies.iter().filter(|(_, body)| !body.is_fixed()) {
        let record = records.get(tags::entity(body.user_data));
        let (velocity, gravity_scale) = match record.and_then(|it| it.parts.character.as_ref()) {
            Some(character) => (space.vector(character.velocity), character.gravity_scale),
            None => (body.linvel(), body.gravity_scale()),
        };
        let pushed = body.user_force() * body.mass_properties().effective_inv_mass;
        let velocity = velocity + (world.gravity * gravity_scale + pushed) * dt;
        // A body can bounce off at any angle, and a kinematic one be sent anywhere.
        let reach = velocity.length().min(crate::step::MAX_SPEED) * dt;
        let sent = Pose::from_translation(body.next_position().translation - body.translation());
        for collider in body.colliders().iter().map(|&it| &world.colliders[it]) {
            if !tags::is_tile(collider) {
                let bounds = collider.shape().compute_aabb(&pose_of(&world.bodies, collider));
                let end = bounds.transform_by(&sent);
                let path = if body.is_ccd_enabled() { bounds.merged(&end) } else { end };
                paths.push((handle, path.add_half_extents(Vector::splat(reach))));
            }
        }
    }
    paths
}

type Cells = [u8; SIDE * SIDE];

fn read(tiles: &TileCollider, first: UVec2) -> Cells {
    let mut cells = [TileShape::Empty as u8; SIDE * SIDE];
    let rows = tiles.rows.get(first.y as usize..).unwrap_or_default();
    for (cells, row) in cells.chunks_mut(SIDE).zip(rows) {
        let row = row.as_bytes().get(first.x as usize..).unwrap_or_default();
        for (cell, &character) in cells.iter_mut().zip(row) {
            *cell = TileShape::from(character) as u8;
        }
    }
    cells
}

/// Few colliders that cover a patch: each solid one is made as wide, and then as high, as it can be.
/// Each comes with its centre.
fn pieces(
    mut cells: Cells,
    first: UVec2,
    grid: &Grid,
    (entity, surface): (Entity, Surface),
    space: Space,
) -> Vec<(Collider, Vec3)> {
    let mut pieces = Vec::new();
    for at in 0..cells.len() {
        let (tile, column, row) = (TileShape::from(cells[at]), at % SIDE, at / SIDE);
        let is_same = |cell: &u8| *cell == tile as u8;
        let width = match tile {
            TileShape::Empty => continue,
            TileShape::Solid | TileShape::OneWay => {
                cells[at..(row + 1) * SIDE].iter().take_while(|it| is_same(it)).count()
            }
            _ => 1,
        };
        let span = |below: usize| at + below * SIDE..at + below * SIDE + width;
        let most = if tile == TileShape::Solid { SIDE - row } else { 1 };
        let height = (0..most).take_while(|&below| cells[span(below)].iter().all(is_same)).count();
        for below in 0..height {
            cells[span(below)].fill(TileShape::Empty as u8);
        }

        let corner = first + UVec2::new(column as u32, row as u32);
        let count = UVec2::new(width as u32, height as u32);
        let Some((center, shape)) = grid.piece(tile, corner, count, space) else { continue };
        let mut piece =
            shapes::collider(shape, grid.pose_on_body() * Pose::from_translation(center));
        let one_way = surface.one_way || tile == TileShape::OneWay;
        shapes::configure(&mut piece, entity, &Surface { one_way, ..surface }, space);
        piece.user_data |= tags::TILE;
        pieces.push((piece, from_rapier(center)));
    }
    pieces
}
