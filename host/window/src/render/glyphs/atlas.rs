//! A texture of glyphs, which grows when a frame needs more of them than it holds.

use guillotiere::{SimpleAtlasAllocator, size2};
use rekindle_api::prelude::*;
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::render::bindings::{Layouts, Sampling};

/// The side of a new atlas, and the longest that it grows to, in texels.
const FIRST_SIDE: u32 = 512;
const LAST_SIDE: u32 = 8192;
/// Up to this side, growing is cheaper than drawing the glyphs again.
const SMALL_SIDE: u32 = 2048;

/// The identity of a font's bytes, and a glyph's number in that font.
pub type GlyphKey = (u64, u32);

/// A glyph's texels, before they have a place.
pub struct Drawing {
    /// From the pen to the top left texel, as a share of the text's size.
    pub corner: Vec2,
    pub texels_an_em: f32,
    pub size: UVec2,
    /// The texels at each of the atlas's levels of detail.
    pub levels: Vec<Vec<u8>>,
}

/// A glyph's rectangle. Lengths are shares of the text's size, from the pen, and Y is down.
#[derive(Clone, Copy)]
pub struct Shape {
    pub corner: Vec2,
    pub size: Vec2,
    pub region: Region,
}

struct Entry {
    corner: Vec2,
    size: Vec2,
    texels: UVec2,
    /// Its top left texel, unless there was no room for it.
    place: Option<UVec2>,
    used_in: u64,
}

pub struct Atlas {
    gpu: Gpu,
    layouts: Layouts,
    texture: wgpu::Texture,
    pub group: wgpu::BindGroup,
    space: SimpleAtlasAllocator,
    entries: FxHashMap<GlyphKey, Entry>,
    frame: u64,
    /// Whether this frame has wanted a glyph that there is no room for.
    pub is_overfull: bool,
    /// Whether glyphs' regions have changed since it last settled.
    has_changed: bool,
}

impl Atlas {
    pub fn new(gpu: &Gpu, layouts: &Layouts, format: wgpu::TextureFormat, levels: u32) -> Self {
        let (texture, group) = texture(gpu, layouts, FIRST_SIDE, format, levels);
        Self {
            gpu: gpu.clone(),
            layouts: layouts.clone(),
            texture,
            group,
            space: SimpleAtlasAllocator::new(size2(FIRST_SIDE as i32, FIRST_SIDE as i32)),
            entries: FxHashMap::default(),
            frame: 0,
            is_overfull: false,
            has_changed: false,
        }
    }

    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.is_overfull = false;
    }

    pub fn knows(&self, key: GlyphKey) -> bool {
        self.entries.contains_key(&key)
    }

    /// Gives nothing for a glyph that has not been added, or that there was no room for.
    pub fn shape(&mut self, key: GlyphKey) -> Option<Shape> {
        let (entry, side) = (self.entries.get_mut(&key)?, self.texture.width() as f32);
        entry.used_in = self.frame;
        self.is_overfull |= entry.place.is_none();
        let region =
            Region { corner: entry.place?.as_vec2() / side, size: entry.texels.as_vec2() / side };
        Some(Shape { corner: entry.corner, size: entry.size, region })
    }

    pub fn add(&mut self, key: GlyphKey, drawing: Drawing) {
        let Drawing { corner, texels_an_em, size: texels, levels } = drawing;
        let wanted = size2(texels.x as i32, texels.y as i32);
        let mut found = self.space.allocate(wanted);
        while found.is_none() && self.should_grow() {
            self.grow(self.texture.width() * 2);
            found = self.space.allocate(wanted);
        }
        let place = found.map(|it| UVec2::new(it.min.x as u32, it.min.y as u32));
        if let Some(place) = place {
            for (level, bytes) in (0u32..).zip(&levels) {
                let [at, size] = [place, texels].map(|it| (it / (1u32 << level)).to_array());
                self.gpu.write_texture(&self.texture, (level, at), size, bytes);
            }
        }
        let size = texels.as_vec2() / texels_an_em;
        self.entries.insert(key, Entry { corner, size, texels, place, used_in: self.frame });
    }

    /// The texels of the glyphs that this frame has not used so far.
    fn unused_area(&self) -> u32 {
        let unused = self.entries.values().filter(|it| it.used_in != self.frame);
        unused.filter(|it| it.place.is_some()).map(|it| it.texels.element_product()).sum()
    }

    fn can_grow(&self) -> bool {
        self.texture.width() * 2 <= LAST_SIDE.min(self.gpu.device.limits().max_texture_dimension_2d)
    }

    /// A large atlas that is mostly out of use waits for the frame's end, to be emptied then.
    fn should_grow(&self) -> bool {
        let side = self.texture.width();
        let is_in_use = || !self.is_overfull && self.unused_area() < side * side / 2;
        self.can_grow() && (side < SMALL_SIDE || is_in_use())
    }

    /// Ends a frame's gathering, and makes room if glyphs were left out. It says whether shapes
    /// that it has given are now wrong, so that the frame has to be gathered again.
    pub fn settle(&mut self) -> bool {
        let side = self.texture.width();
        if self.is_overfull && self.unused_area() > side * side / 8 {
            self.space.clear();
            self.entries.clear();
            (self.has_changed, self.is_overfull) = (true, false);
        } else if self.is_overfull && self.can_grow() {
            self.grow(side * 2);
        }
        std::mem::take(&mut self.has_changed)
    }

    fn grow(&mut self, side: u32) {
        let (format, levels) = (self.texture.format(), self.texture.mip_level_count());
        let (larger, group) = texture(&self.gpu, &self.layouts, side, format, levels);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        for mip_level in 0..levels {
            encoder.copy_texture_to_texture(
                wgpu::TexelCopyTextureInfo { mip_level, ..self.texture.as_image_copy() },
                wgpu::TexelCopyTextureInfo { mip_level, ..larger.as_image_copy() },
                self.texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2),
            );
        }
        self.gpu.queue.submit([encoder.finish()]);
        (self.texture, self.group) = (larger, group);
        self.space.grow(size2(side as i32, side as i32));
        self.entries.retain(|_, entry| entry.place.is_some());
        (self.has_changed, self.is_overfull) = (true, false);
    }
}

fn texture(
    gpu: &Gpu,
    layouts: &Layouts,
    side: u32,
    format: wgpu::TextureFormat,
    levels: u32,
) -> (wgpu::Texture, wgpu::BindGroup) {
    use wgpu::TextureUsages as Usages;
    let usage = Usages::TEXTURE_BINDING | Usages::COPY_DST | Usages::COPY_SRC;
    let texture = gpu.texture([side; 2], format, usage, [levels, 1]);
    let view = texture.create_view(&Default::default());
    let group = layouts.texture_group(gpu, &view, Sampling { pixelated: false, repeats: false });
    (texture, group)
}
