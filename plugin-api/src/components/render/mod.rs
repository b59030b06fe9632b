//! What a renderer draws from.

mod animation;
mod assets;
mod camera;
mod color;
mod flat;
mod inline_string;
mod light;
mod material;
mod mesh_data;
mod model;
mod solid;
mod text;
mod texture_data;

pub use animation::{Animation, AnimationData, Interpolation, Track, TrackProperty};
pub use assets::{Font, Mesh, Texture};
pub use camera::{Camera, PixelPerfect, Ray};
pub use color::Color;
pub use flat::{Anchor, Clip, OnScreen, Region, Sprite, Text};
pub use inline_string::InlineString;
pub use light::{Light, LightKind};
pub use material::{Material, RenderTarget, Shader, ShaderData};
pub use mesh_data::MeshData;
pub use model::{Model, ModelInstance, ModelNode, MorphWeights};
pub use solid::{DebugLine, MeshRenderer};
pub use text::{FallbackFont, LongText, MeasureText, TextSize};
pub use texture_data::TextureData;
