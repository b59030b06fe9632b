//! Keeps letters in one texture, as distances from their edges. One picture of a letter then serves
//! every size, weight and outline.

use std::sync::Arc;

use ab_glyph::{Font as _, FontArc, GlyphId, OutlineCurve, OutlinedGlyph, Point, PxScaleFactor};
use rekindle_api::prelude::*;
use rekindle_media::{AssetCache, Version};
use rustc_hash::FxHashMap;

use super::pipelines::{Layouts, Sampling};
use crate::Gpu;

/// The atlas's side, the size that letters have in it, and the space around each, in texels.
const SIDE: u32 = 2048;
const SIZE: f32 = 64.0;
const MARGIN: u32 = 9;
/// How far from its edge a letter's distances reach, as a share of its size.
pub const ROOM: f32 = MARGIN as f32 / SIZE;

/// A letter's rectangle. Lengths are shares of the text's size, from the pen, and Y is down.
#[derive(Clone, Copy)]
pub struct Shape {
    pub corner: Vec2,
    pub size: Vec2,
    pub region: Region,
}

#[derive(Clone, Copy)]
pub struct Glyph {
    id: GlyphId,
    pub advance: f32,
    pub shape: Option<Shape>,
}

/// Fills a texture row by row.
struct Atlas {
    gpu: Gpu,
    texture: wgpu::Texture,
    next: UVec2,
    row_height: u32,
    full: bool,
}

impl Atlas {
    /// Makes the texels only if there is room for them.
    fn add(&mut self, size: UVec2, texels: impl FnOnce() -> Vec<u8>) -> Option<Region> {
        if self.next.x + size.x > SIDE {
            self.next = UVec2::new(0, self.next.y + std::mem::take(&mut self.row_height));
        }
        self.full |= self.next.y + size.y > SIDE;
        if self.full {
            return None;
        }
        let corner = self.next;
        self.gpu.write_texture(&self.texture, (0, corner.into()), size.into(), &texels());
        (self.next.x, self.row_height) = (corner.x + size.x, self.row_height.max(size.y));
        Some(Region { corner: corner.as_vec2() / SIDE as f32, size: size.as_vec2() / SIDE as f32 })
    }
}

struct Known {
    font: Arc<FontArc>,
    ids: FxHashMap<char, GlyphId>,
    glyphs: FxHashMap<GlyphId, Glyph>,
}

pub struct Glyphs {
    cache: AssetCache<Font>,
    known: FxHashMap<Version, Known>,
    atlas: Atlas,
    pub group: wgpu::BindGroup,
}

impl Glyphs {
    pub fn new(gpu: &Gpu, layouts: &Layouts, cache: AssetCache<Font>) -> Self {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let texture = gpu.texture([SIDE; 2], wgpu::TextureFormat::R8Unorm, usage, [1, 1]);
        let view = texture.create_view(&Default::default());
        let group =
            layouts.texture_group(gpu, &view, Sampling { pixelated: false, repeats: false });
        let atlas =
            Atlas { gpu: gpu.clone(), texture, next: UVec2::ZERO, row_height: 0, full: false };
        Self { cache, known: FxHashMap::default(), atlas, group }
    }

    /// Starts afresh if the atlas has filled up, so that it holds the letters that are in use.
    pub fn begin_frame(&mut self) {
        if std::mem::take(&mut self.atlas.full) {
            (self.atlas.next, self.atlas.row_height) = (UVec2::ZERO, 0);
            self.known.clear();
        }
    }

    pub fn face(&mut self, app: &App, font: Handle<Font>) -> Option<Face<'_>> {
        let version = self.cache.version(app, font)?;
        let known = self.known.entry(version).or_insert_with(|| {
            let (ids, glyphs) = Default::default();
            Known { font: self.cache.data(version), ids, glyphs }
        });
        let unit = 1.0 / known.font.units_per_em().unwrap_or(1000.0);
        Some(Face { known, atlas: &mut self.atlas, unit })
    }
}

/// One font's letters.
pub struct Face<'a> {
    known: &'a mut Known,
    atlas: &'a mut Atlas,
    /// The font's own unit of length, as a share of its size.
    unit: f32,
}

impl Face<'_> {
    pub fn glyph(&mut self, letter: char) -> Glyph {
        let Known { font, ids, glyphs } = &mut *self.known;
        let id = *ids.entry(letter).or_insert_with(|| font.glyph_id(letter));
        *glyphs.entry(id).or_insert_with(|| Glyph {
            id,
            advance: font.h_advance_unscaled(id) * self.unit,
            shape: draw(font, id, self.unit * SIZE, self.atlas),
        })
    }

    pub fn kerning(&self, first: &Glyph, second: &Glyph) -> f32 {
        self.known.font.kern_unscaled(first.id, second.id) * self.unit
    }
}

/// Puts a letter into the atlas, with so many texels to the font's unit.
fn draw(font: &FontArc, id: GlyphId, scale: f32, atlas: &mut Atlas) -> Option<Shape> {
    let outline = font.outline(id)?;
    let factor = PxScaleFactor { horizontal: scale, vertical: scale };
    let filled = OutlinedGlyph::new(id.with_scale(SIZE), outline.clone(), factor);
    let bounds = filled.px_bounds();
    let corner = vec2(bounds.min.x, bounds.min.y) - MARGIN as f32;
    let size = (vec2(bounds.width(), bounds.height()) + 2.0 * MARGIN as f32).as_uvec2();
    if size.max_element() > SIDE / 4 {
        return None;
    }
    let region = atlas.add(size, || {
        let texel = |point: &Point| vec2(point.x, -point.y) * scale - corner;
        let mut distances = vec![MARGIN as f32; (size.x * size.y) as usize];
        for curve in &outline.curves {
            let points: Vec<_> = match curve {
                OutlineCurve::Line(a, b) => [a, b].map(texel).into(),
                OutlineCurve::Quad(a, b, c) => flatten(&[a, b, c].map(texel)),
                OutlineCurve::Cubic(a, b, c, d) => flatten(&[a, b, c, d].map(texel)),
            };
            points.windows(2).for_each(|ends| approach(&mut distances, size, ends[0], ends[1]));
        }
        filled.draw(|x, y, covered| {
            let distance = &mut distances[((y + MARGIN) * size.x + x + MARGIN) as usize];
            // Where strokes overlap, an edge of one is no edge of the letter.
            if covered > 0.5 {
                *distance = -distance.max(covered.min(1.0) - 0.5);
            }
        });
        distances.iter().map(|it| (128.0 - it * 127.5 / MARGIN as f32) as u8).collect()
    })?;
    Some(Shape { corner: corner / SIZE, size: size.as_vec2() / SIZE, region })
}

/// Points along a Bézier curve.
fn flatten<const N: usize>(controls: &[Vec2; N]) -> Vec<Vec2> {
    let length: f32 = controls.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let steps = (length.sqrt() as u32).clamp(2, 12);
    let at = |step: u32| {
        let mut points = *controls;
        for left in (1..N).rev() {
            for at in 0..left {
                points[at] = points[at].lerp(points[at + 1], step as f32 / steps as f32);
            }
        }
        points[0]
    };
    (0..=steps).map(at).collect()
}

/// Lowers the distances of the texels near a straight edge. It is written out in plain numbers,
/// since a debug build would else take a frame for each letter.
fn approach(distances: &mut [f32], size: UVec2, from: Vec2, to: Vec2) {
    let least = (from.min(to) - MARGIN as f32).as_uvec2();
    let most = (from.max(to) + MARGIN as f32 + 1.0).as_uvec2().min(size);
    let (along, length) = (to - from, from.distance_squared(to).max(1e-9));
    for y in least.y..most.y {
        for x in least.x..most.x {
            let (dx, dy) = (x as f32 + 0.5 - from.x, y as f32 + 0.5 - from.y);
            let share = ((dx * along.x + dy * along.y) / length).clamp(0.0, 1.0);
            let (dx, dy) = (dx - along.x * share, dy - along.y * share);
            let (squared, known) = (dx * dx + dy * dy, &mut distances[(y * size.x + x) as usize]);
            if squared < *known * *known {
                *known = squared.sqrt();
            }
        }
    }
}
