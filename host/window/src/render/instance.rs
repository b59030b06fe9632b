//! What the shader reads about each thing that it draws. `scene.wgsl` has the other side.

use rekindle_api::prelude::*;

/// The flags, in the top byte of `finish`.
const UNLIT: u32 = 1 << 24;
const ADDITIVE: u32 = 1 << 25;
pub const BILLBOARD: u32 = 1 << 26;
const GLYPH: u32 = 1 << 27;
const TRANSFORM: u32 = 1 << 28;

/// Four columns of three numbers, and four words of the material:
///
/// | Of a | Columns | Words |
/// |---|---|---|
/// | mesh | Its matrix, or its `Transform` as it is | Colour; roughness, metal, glow and flags; the tiling |
/// | mesh with a rig | Where its pose starts, and last its origin | The same |
/// | sprite or glyph | Two sides, its corner, and its origin | Colour; weight and flags; the region |
/// | line | One end, and the other | Colour |
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Instance {
    numbers: [f32; 12],
    words: [u32; 4],
}

impl Instance {
    pub const SIZE: usize = size_of::<Self>();

    #[inline(always)]
    fn new(columns: [Vec3; 4], words: [u32; 4]) -> Self {
        Self { numbers: bytemuck::cast(columns.map(|column| column.to_array())), words }
    }

    /// Leaves making the matrix to the shader.
    #[inline(always)]
    pub fn unparented(place: &Transform, [color, finish, across, down]: [u32; 4]) -> Self {
        let ([x, y, z, w], at, by) = (place.rotation.to_array(), place.translation, place.scale);
        Self {
            numbers: [x, y, z, w, at.x, at.y, at.z, by.x, by.y, by.z, 0.0, 0.0],
            words: [color, finish | TRANSFORM, across, down],
        }
    }

    #[inline(always)]
    pub fn mesh(place: &Mat4, words: [u32; 4]) -> Self {
        let Mat4 { x_axis, y_axis, z_axis, w_axis } = place;
        Self::new(
            [x_axis.truncate(), y_axis.truncate(), z_axis.truncate(), w_axis.truncate()],
            words,
        )
    }

    pub fn posed(pose: u32, origin: Vec3, words: [u32; 4]) -> Self {
        Self::new([Vec3::X * pose as f32, Vec3::ZERO, Vec3::ZERO, origin], words)
    }

    /// The words for [`mesh`](Self::mesh).
    #[inline(always)]
    pub fn material(of: &MeshRenderer) -> [u32; 4] {
        // The root of the glow, so that a faint one has fine steps.
        let finish = bytes(vec4(of.roughness, of.metallic, (of.glow / 16.0).sqrt(), 0.0));
        let flags = u32::from(of.unlit) * UNLIT + u32::from(of.additive) * ADDITIVE;
        [color(of.color), finish | flags, of.tiling.x.to_bits(), of.tiling.y.to_bits()]
    }

    pub fn sprite(columns: [Vec3; 4], sprite: &Sprite, flags: u32) -> Self {
        let ([from, to], additive) = (corners(sprite.region), u32::from(sprite.additive));
        Self::new(columns, [color(sprite.color), flags | (additive * ADDITIVE), from, to])
    }

    /// `weight` moves the edge outwards, by a share of what the glyph has room for.
    pub fn glyph(columns: [Vec3; 4], region: Region, ink: (Color, f32), flags: u32) -> Self {
        let ([from, to], weight) = (corners(region), bytes(Vec4::X * ink.1));
        Self::new(columns, [color(ink.0), weight | flags | GLYPH, from, to])
    }

    /// The columns of a sprite or a glyph, and whether it turns to face the camera.
    #[cfg(feature = "inspector")]
    pub fn rectangle(&self) -> ([Vec3; 4], bool) {
        let columns: [[f32; 3]; 4] = bytemuck::cast(self.numbers);
        (columns.map(Vec3::from), self.words[1] & BILLBOARD != 0)
    }

    pub fn line(line: &DebugLine) -> Self {
        Self::new([line.from, line.to, Vec3::ZERO, Vec3::ZERO], [color(line.color), 0, 0, 0])
    }
}

#[inline(always)]
fn color(Color { r, g, b, a }: Color) -> u32 {
    bytes(vec4(r, g, b, a))
}

/// Four numbers from 0 to 1, as the bytes of a word. What is not a number counts as 0.
#[inline(always)]
fn bytes(parts: Vec4) -> u32 {
    // Adding 2²³ leaves the nearest integer in the low bits, which is quicker than a cast.
    let within = Vec4::select(parts.cmpgt(Vec4::ZERO), parts, Vec4::ZERO).min(Vec4::ONE);
    let [xy, zw]: [u64; 2] = bytemuck::cast((within * 255.0 + 8_388_608.0).to_array());
    // Two at a time, they stay in registers.
    let low_bytes = 0xff_0000_00ff;
    let spread = (xy & low_bytes) | (zw & low_bytes) << 16;
    (spread | spread >> 24) as u32
}

/// In steps of 2⁻¹⁵, which are exact for any texture whose sides are powers of two.
fn corners(region: Region) -> [u32; 2] {
    [region.corner, region.corner + region.size].map(|corner| {
        let steps = (corner.clamp(Vec2::ZERO, Vec2::ONE) * 32768.0).round();
        steps.x as u32 | (steps.y as u32) << 16
    })
}
