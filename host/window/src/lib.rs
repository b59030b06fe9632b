//! The [`Window`] and the [`Renderer`] of the Rekindle game host, for a host of your own and for
//! tests that look at pixels.

mod gpu;
mod image;
#[cfg(feature = "inspector")]
#[doc(hidden)]
pub mod inspector;
mod render;
mod window;

pub use image::Image;
pub use render::Renderer;
pub use window::Window;

// Like `inspector`, these are for `rekindle-cli` and for tests. They are not part of the API, which
// names no graphics crate and so outlasts their versions.
#[doc(hidden)]
pub use {gpu::Gpu, wgpu, window::Placement};

/// Compiles the examples of the page on rendering.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rendering.md")]
#[doc = include_str!("../../../docs/assets.md")]
#[doc = include_str!("../../../docs/shaders.md")]
#[doc = include_str!("../../../docs/recipes.md")]
struct Rendering;
