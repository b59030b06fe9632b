//! Shaders, and where a camera's picture goes.

use super::Texture;
use crate::assets::contents::Sealed;
use crate::{AssetData, Error, Handle, Reflect};

/// An asset of WGSL, from a `.wgsl` file and those that it includes.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Shader")]
#[repr(C)]
pub struct Shader {
    #[doc(hidden)]
    pub key: u64,
}

/// The WGSL of a [`Shader`], for a plugin that has no files. See [`insert`](crate::AssetServer::insert).
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::ShaderData")]
pub struct ShaderData(pub String);

impl Sealed for ShaderData {}

impl AssetData for ShaderData {
    type Asset = Shader;

    /// The renderer checks it, as it does a file.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// Draws the entity's mesh or sprite with a shader. On a camera, or on a child of one that has neither, it is
/// an effect over all that the camera sees.
///
/// The shader's `var<uniform>` names a struct. Its values, and its textures, come from the entity's component of
/// that name, or else from the resource.
///
/// ```
/// # use rekindle_api::prelude::*;
/// #[derive(Reflect)]
/// struct Water {
///     tint: Color,
///     ripples: Handle<Texture>,
/// }
///
/// fn build(app: &mut App) {
///     let water = Water { tint: Color::BLUE, ripples: app.assets.load("ripples.png") };
///     let material = Material::new(app.assets.load("water.wgsl"));
///     app.scene.spawn("sea", (MeshRenderer::new(Mesh::PLANE, Color::WHITE), material, water));
/// }
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Material")]
#[repr(C)]
pub struct Material {
    /// With [`Handle::NONE`], the entity is drawn as usual.
    pub shader: Handle<Shader>,
}

impl Material {
    /// With this shader.
    pub const fn new(shader: Handle<Shader>) -> Self {
        Self { shader }
    }
}

/// Has the entity's camera draw to a texture, in place of the window. Whatever shows that texture then shows
/// what the camera sees, at the texture's size.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::RenderTarget")]
#[repr(C)]
pub struct RenderTarget {
    /// With [`Handle::NONE`], the camera draws to the window.
    pub texture: Handle<Texture>,
}

impl RenderTarget {
    /// To this texture.
    pub const fn new(texture: Handle<Texture>) -> Self {
        Self { texture }
    }
}
