//! The triangles of a mesh, for making and reading it in code.

use glam::{UVec2, Vec2, Vec3};

use super::{Color, Mesh};
use crate::assets::contents::Sealed;
use crate::{AssetData, Error, Reflect};

/// The contents of a [`Mesh`]. See [`insert`](crate::AssetServer::insert) and
/// [`read`](crate::AssetServer::read).
///
/// `normals`, `uvs` and `colors` each have an item for every position, or are empty.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::MeshData")]
pub struct MeshData {
    /// Where its vertices are.
    pub positions: Vec<Vec3>,
    /// Without them, it is smooth wherever triangles share a vertex.
    pub normals: Vec<Vec3>,
    /// Points of its texture, from (0, 0) at the top left to (1, 1).
    pub uvs: Vec<Vec2>,
    /// They multiply its colour. An opacity below 1 makes it transparent.
    pub colors: Vec<Color>,
    /// Three vertices for each triangle, anticlockwise from its front. Without them, the vertices go in threes.
    pub indices: Vec<u32>,
}

impl MeshData {
    /// The most vertices that a mesh may have. They fit a buffer of any device.
    pub const MAX_VERTICES: usize = 5_000_000;
    /// The most triangles.
    pub const MAX_TRIANGLES: usize = 10_000_000;

    /// A sheet of so many cells, such as terrain. `place` gets each vertex's texture coordinates. The
    /// sheet faces up if the first of those runs along X and the second along Z.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// let waves = MeshData::grid(UVec2::new(8, 1), |uv| vec3(uv.x, (uv.x * 9.0).sin(), uv.y));
    /// assert_eq!(waves.positions.len(), 18);
    /// ```
    pub fn grid(cells: UVec2, mut place: impl FnMut(Vec2) -> Vec3) -> Self {
        let mut grid = Self::unplaced_grid(cells.max(UVec2::ONE));
        grid.positions = grid.uvs.iter().map(|&uv| place(uv)).collect();
        grid
    }

    fn unplaced_grid(cells: UVec2) -> Self {
        let mut grid = Self::default();
        for row in 0..=cells.y {
            for column in 0..=cells.x {
                let corner = grid.uvs.len() as u32;
                grid.uvs.push(UVec2::new(column, row).as_vec2() / cells.as_vec2());
                if row < cells.y && column < cells.x {
                    let below = corner + cells.x + 1;
                    grid.indices.extend([corner, below, corner + 1, corner + 1, below, below + 1]);
                }
            }
        }
        grid
    }
}

impl Sealed for MeshData {}

impl AssetData for MeshData {
    type Asset = Mesh;

    fn check(&self) -> Result<(), Error> {
        let (count, refuse) = (self.positions.len(), |text: String| Err(Error::new(text)));
        let corners = if self.indices.is_empty() { count } else { self.indices.len() };
        if count > Self::MAX_VERTICES || corners / 3 > Self::MAX_TRIANGLES {
            let (vertices, triangles) = (Self::MAX_VERTICES, Self::MAX_TRIANGLES);
            return refuse(format!(
                "it has over {vertices} vertices or {triangles} triangles; split it up"
            ));
        }
        let lists = [
            ("normals", self.normals.len()),
            ("uvs", self.uvs.len()),
            ("colors", self.colors.len()),
        ];
        if let Some((name, length)) = lists.iter().find(|list| list.1 != 0 && list.1 != count) {
            return refuse(format!(
                "it has {length} `{name}` for {count} positions; give one for each, or none"
            ));
        }
        if corners % 3 != 0 {
            return refuse(format!(
                "its triangles have {corners} corners; give three `indices` for each"
            ));
        }
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            return refuse(format!(
                "it has the index {index}, and only {count} positions; count from 0"
            ));
        }
        match self.positions.iter().position(|position| !position.is_finite()) {
            Some(at) => {
                refuse(format!("its position {at} is {}; give finite numbers", self.positions[at]))
            }
            None => Ok(()),
        }
    }
}
