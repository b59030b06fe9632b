//! What a plugin sees of the renderer's assets.
//!
//! The vertices, pixels and outlines stay with the renderer, which finds them by `key`. That keeps
//! these types plain, so that plugins in C and from any compiler can load them.

use glam::Vec3;

use crate::{Handle, Reflect};

/// An asset of triangles, from a `.glb` or `.gltf` file or from [`MeshData`](super::MeshData).
///
/// The built-in shapes are centred on the origin, and 1 across unless they say otherwise.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Mesh")]
#[repr(C)]
pub struct Mesh {
    #[doc(hidden)]
    pub key: u64,
    /// The least corner of the box around it.
    pub min: Vec3,
    /// The greatest corner of the box around it.
    pub max: Vec3,
}

impl Mesh {
    /// A cube.
    pub const CUBE: Handle<Self> = Handle::new(1);
    /// A ball.
    pub const SPHERE: Handle<Self> = Handle::new(2);
    /// A cylinder around Y.
    pub const CYLINDER: Handle<Self> = Handle::new(3);
    /// A cone that points up.
    pub const CONE: Handle<Self> = Handle::new(4);
    /// A cylinder around Y with round ends, 2 high in all.
    pub const CAPSULE: Handle<Self> = Handle::new(5);
    /// A ring around Y, 0.2 thick.
    pub const TORUS: Handle<Self> = Handle::new(6);
    /// A square that faces up.
    pub const PLANE: Handle<Self> = Handle::new(7);
    /// A square that faces +Z.
    pub const QUAD: Handle<Self> = Handle::new(8);
}

/// An asset of pixels in sRGB, from a picture such as a PNG or JPEG file or from
/// [`TextureData`](super::TextureData). [`Handle::NONE`] is plain white.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Texture")]
#[repr(C)]
pub struct Texture {
    #[doc(hidden)]
    pub key: u64,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

impl Texture {
    /// A white disc.
    pub const DISC: Handle<Self> = Handle::new(1);
    /// A white spot that fades outwards, for sparks and halos.
    pub const GLOW: Handle<Self> = Handle::new(2);
}

/// An asset of letters, from a `.ttf` or `.otf` file, or the first font of a `.ttc` or `.otc`.
/// [`Handle::NONE`] is a proportional font that is built in.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Font")]
#[repr(C)]
pub struct Font {
    #[doc(hidden)]
    pub key: u64,
}

impl Font {
    /// A built-in font whose letters are all equally wide.
    pub const MONOSPACE: Handle<Self> = Handle::new(1);
}
