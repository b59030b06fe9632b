//! A model's nodes.

use rekindle_api::__host::Attached;
use rekindle_api::MorphWeights;
use rekindle_api::prelude::*;

/// A model's nodes, each before its children.
#[derive(Default)]
pub struct Tree(pub Vec<TreeNode>);

impl Attached for Tree {}

#[derive(Default)]
pub struct TreeNode {
    /// No other node of the file has it.
    pub name: String,
    /// Its position in the tree.
    pub parent: Option<usize>,
    pub place: Transform,
    /// The asset path of its mesh.
    pub mesh: Option<String>,
    pub weights: Option<MorphWeights>,
    pub light: Option<Light>,
    pub camera: Option<Camera>,
}
