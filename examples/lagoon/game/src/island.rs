//! The shape and the colours of the island.

use rekindle_api::prelude::*;

/// How far the ground reaches from the middle, each way.
pub const EXTENT: f32 = 12.0;
const PEAK: f32 = 2.4;
/// The depth that is white in the map of depths.
const DEEPEST: f32 = 2.0;

/// The height of the ground above the sea.
pub fn height(at: Vec2) -> f32 {
    let hill = |centre: Vec2, width: f32| (-(at - centre).length_squared() / (width * width)).exp();
    let bumps = (at.x * 1.3 + (at.y * 0.9).sin() * 1.5).sin() * (at.y * 1.1 + 1.0).cos();
    let shelf = 2.7 / (1.0 + (at.length() / 7.2).powi(6)) - DEEPEST;
    shelf
        + PEAK * hill(vec2(-1.2, -1.6), 2.0)
        + PEAK * 0.45 * hill(vec2(2.0, -0.6), 1.4)
        + bumps * 0.14
}

pub fn mesh() -> MeshData {
    let mut ground = MeshData::grid(UVec2::splat(120), |uv| {
        let at = place_of(uv);
        vec3(at.x, height(at), at.y)
    });
    ground.colors = ground.positions.iter().map(|point| color(point.y)).collect();
    ground
}

/// From black on the shore to white where it is deepest, for the water.
pub fn depths() -> TextureData {
    const SIDE: u32 = 128;
    TextureData::from_fn(SIDE, SIDE, |x, y| {
        let depth = -height(place_of((vec2(x as f32, y as f32) + 0.5) / SIDE as f32)) / DEEPEST;
        Color::rgb(depth, depth, depth)
    })
}

fn place_of(uv: Vec2) -> Vec2 {
    (uv * 2.0 - 1.0) * EXTENT
}

fn color(height: f32) -> Color {
    let above = |level: f32, over: f32| ((height - level) / over).clamp(0.0, 1.0);
    Color::hex(0xf0dca4)
        .lerp(Color::hex(0x7cb84e), above(0.45, 0.15))
        .lerp(Color::hex(0x3f8443), above(0.9, 0.9))
        .lerp(Color::hex(0x938c84), above(2.2, 0.4))
}
