//! The built-in components. Compiled plugins share their memory, so all that the host uses in
//! place are `repr(C)` and plain.

mod core;
mod render;
mod transform;

pub use self::core::{Layer, LayerMask, Node, Tags};
pub use render::*;
pub use transform::{Transform, WorldTransform};
