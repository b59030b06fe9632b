//! Models that are spawned as entities.

use crate::{Entity, Handle, Reflect, Transform};

/// An asset of named nodes with their meshes, lights and cameras, from a `.glb` or `.gltf` file.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Model")]
#[repr(C)]
pub struct Model {
    #[doc(hidden)]
    pub key: u64,
}

/// Gives the entity a descendant for each node of a model, once that has loaded. They have the nodes' names,
/// and follow the file as it is saved.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::ModelInstance")]
#[repr(C)]
pub struct ModelInstance {
    /// With [`Handle::NONE`], there are no nodes.
    pub model: Handle<Model>,
}

impl ModelInstance {
    /// Of this model.
    pub const fn new(model: Handle<Model>) -> Self {
        Self { model }
    }
}

/// Marks an entity that a [`ModelInstance`] has spawned. Skins and animations find their joints by it.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::ModelNode")]
#[repr(C)]
pub struct ModelNode {
    /// Its place as the file has it.
    pub rest: Transform,
    /// The entity with the `ModelInstance`.
    pub instance: Entity,
    /// What [`id_of`](Self::id_of) gives for its name in the file.
    pub id: u64,
    /// Stands for the version of the file that it has followed.
    #[doc(hidden)]
    pub version: u64,
    /// Stands for all that the file says of it, besides its place.
    #[doc(hidden)]
    pub digests: [u32; 6],
}

impl ModelNode {
    /// The 64-bit FNV-1a hash of a node's name.
    pub fn id_of(name: &str) -> u64 {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
    }
}

/// How far a [`ModelNode`]'s mesh has gone towards each of its morph targets, in the order of the file.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::MorphWeights")]
#[repr(C)]
pub struct MorphWeights {
    /// 0 leaves a target out, and 1 reaches it.
    pub weights: [f32; 64],
    /// As the file has them.
    pub rest: [f32; 64],
}

impl MorphWeights {
    /// The most targets that a mesh can move by.
    pub const CAPACITY: usize = 64;
}

impl Default for MorphWeights {
    fn default() -> Self {
        Self { weights: [0.0; Self::CAPACITY], rest: [0.0; Self::CAPACITY] }
    }
}
