//! How joints and morph targets move a mesh.

use rekindle_api::prelude::*;

pub struct Rig {
    pub joints: Vec<Joint>,
    /// How many sets of four joints move each vertex. It is 0 without a skin.
    pub sets: usize,
    /// For each morph target, the farthest that it moves a vertex.
    pub target_reaches: Vec<f32>,
    /// For each vertex: four joints and their weights for each set, and then for each target what it adds to the
    /// position and to the normal.
    pub data: Vec<[f32; 4]>,
}

#[derive(Clone)]
pub struct Joint {
    /// The `id` of its `ModelNode`.
    pub node: u64,
    /// From the mesh to the joint, as they were bound.
    pub inverse_bind: Mat4,
    /// How far from the joint the vertices are that it moves, if it moves any.
    pub reach: Option<f32>,
}

impl Rig {
    /// How many items of `data` a vertex has.
    pub fn stride(&self) -> usize {
        2 * (self.sets + self.target_reaches.len())
    }
}
