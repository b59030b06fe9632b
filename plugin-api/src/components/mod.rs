//! The built-in components. Compiled plugins share their memory, so all that the host uses in
//! place are `repr(C)` and plain.

mod core;
mod render;
mod transform;

pub use self::core::{Layer, LayerMask, Node, Tags};
pub use render::{
    Anchor, Camera, Color, DebugLine, FallbackFont, Font, InlineString, Light, LightKind, LongText,
    MeasureText, Mesh, MeshRenderer, OnScreen, Ray, Region, Sprite, Text, TextSize, Texture,
};
pub use transform::{Transform, WorldTransform};
