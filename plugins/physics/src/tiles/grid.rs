//! Where the cells of a `TileCollider` are, and their shapes.

use rapier3d::math::{Pose, Rotation, Vector};
use rapier3d::prelude::{RigidBodySet, SharedShape};
use rekindle_api::prelude::*;
use rekindle_physics_types::TileShape;

use crate::records::Id;
use crate::shapes;
use crate::space::{Space, from_rapier, to_rapier};

/// The share of its cell's height that a one-way platform has.
const PLANK: f32 = 0.25;

/// A tile map's place, in metres.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub struct Grid {
    /// The body that carries it.
    pub body: Option<Id>,
    /// Its corner, on that body or else in the world.
    translation: Vec3,
    rotation: Quat,
    /// The way from one column to the next, from one row to the next, and through the whole grid.
    cell: Vec3,
}

impl Grid {
    /// Parts of the `cell_size` are negative for a grid that is mirrored.
    pub fn new(body: Option<Id>, pose: Pose, cell_size: Vec3, space: Space) -> Self {
        let [x, y, z] = cell_size.to_array().map(|side| space.metres(side));
        let rotation = Quat::from_array(pose.rotation.to_array());
        Self {
            body,
            translation: from_rapier(pose.translation),
            rotation,
            cell: vec3(x, -y, z.abs()),
        }
    }

    pub fn pose_on_body(&self) -> Pose {
        Pose::from_parts(
            to_rapier(self.translation),
            Rotation::from_array(self.rotation.to_array()),
        )
    }

    pub fn pose(&self, bodies: &RigidBodySet) -> Pose {
        let body = self.body.and_then(|id| bodies.get(id.into()));
        body.map_or(Pose::IDENTITY, |body| *body.position()) * self.pose_on_body()
    }

    /// From the grid's own space to columns, rows, and shares of its depth from the middle.
    pub fn in_cells(&self, local: Vector) -> Vector {
        local / to_rapier(self.cell)
    }

    /// The centre, in the grid's own space, and the shape of a block of equal tiles.
    pub fn piece(
        &self,
        tile: TileShape,
        first: UVec2,
        count: UVec2,
        space: Space,
    ) -> Option<(Vector, SharedShape)> {
        let height = if tile == TileShape::OneWay { PLANK } else { count.y as f32 };
        let half = vec3(count.x as f32, height, 1.0) / 2.0;
        let center = (first.as_vec2() + half.truncate()).extend(0.0) * self.cell;
        let half = to_rapier(half * self.cell);
        let depth = shapes::half_depth(half.abs(), space);
        let shape = match tile {
            TileShape::Solid | TileShape::OneWay => shapes::cuboid(half.abs(), space),
            TileShape::SlopeUp => shapes::wedge(Vector::new(half.x, -half.y, depth))?,
            TileShape::SlopeDown => shapes::wedge(Vector::new(-half.x, -half.y, depth))?,
            _ => return None,
        };
        Some((to_rapier(center), shape))
    }
}
