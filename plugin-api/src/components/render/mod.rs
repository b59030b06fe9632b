//! What a renderer draws from.

mod assets;
mod camera;
mod color;
mod flat;
mod inline_string;
mod light;
mod solid;
mod text;

pub use assets::{Font, Mesh, Texture};
pub use camera::{Camera, Ray};
pub use color::Color;
pub use flat::{Anchor, OnScreen, Region, Sprite, Text};
pub use inline_string::InlineString;
pub use light::{Light, LightKind};
pub use solid::{DebugLine, MeshRenderer};
pub use text::{FallbackFont, LongText, MeasureText, TextSize};
