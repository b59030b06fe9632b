//! Draws a glyph that has colours of its own, such as an emoji, from its layers or its PNG picture.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rekindle_api::prelude::*;
use rekindle_media::{Bitmap, Face, Picture};
use skrifa::bitmap::BitmapData;
use skrifa::color::{Brush, ColorPainter, CompositeMode, Transform};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::pen::NullPen;
use skrifa::raw::TableProvider;
use skrifa::raw::types::BoundingBox;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use vello_cpu::color::palette::css::WHITE;
use vello_cpu::peniko::ImageAlphaType;
use vello_cpu::{Glyph, Pixmap, RenderContext, Resources};

use super::atlas::Drawing;
use super::distances::axes_of;

/// The size that such glyphs have in the atlas, in texels. It is about that of fonts' own pictures.
const SIZE: u32 = 112;
/// How many sizes of each are kept, each half the one before.
pub const LEVELS: u32 = 4;
/// The texels that make one of the last level. Sides are multiples of it, and so is the margin, so
/// that no glyph shares a texel with its neighbour.
const BLOCK: u32 = 1 << (LEVELS - 1);
/// The longest side of a PNG picture that is read. It bounds the memory that a font can ask for.
const LONGEST: u32 = 2048;
/// The position in a palette that stands for the text's own colour.
const TEXT_COLOR: u16 = 0xffff;

pub fn has_colors(font: &FontRef<'_>, id: GlyphId) -> bool {
    font.color_glyphs().get(id).is_some() || png_of(font, id).is_some()
}

fn png_of<'a>(font: &FontRef<'a>, id: GlyphId) -> Option<&'a [u8]> {
    match font.bitmap_strikes().glyph_for_size(Size::new(SIZE as f32), id)?.data {
        BitmapData::Png(file) => Some(file),
        _ => None,
    }
}

/// Gives nothing for a glyph that is blank or broken.
pub fn draw(font: &FontRef<'_>, face: &Face, id: GlyphId) -> Option<Drawing> {
    // A PNG file has its width and height at this place.
    let sides = png_of(font, id).and_then(|file| file.get(16..24)).unwrap_or_default();
    if sides.as_chunks().0.iter().any(|&side| u32::from_be_bytes(side) > LONGEST)
        || !is_whole(font, face, id)
    {
        return None;
    }
    let metrics = font.glyph_metrics(Size::new(SIZE as f32), LocationRef::default());
    let advance = (metrics.advance_width(id).unwrap_or(0.0) as u32).clamp(SIZE, 6 * SIZE);
    let (canvas, pen) = (UVec2::new(advance + SIZE, 2 * SIZE), UVec2::new(SIZE / 2, SIZE * 3 / 2));
    // The painter also panics at a few kinds of broken gradient. It keeps nothing between calls.
    let painted = catch_unwind(AssertUnwindSafe(|| paint(face, id, canvas, pen))).ok()??;

    let places = (0..canvas.y).flat_map(|y| (0..canvas.x).map(move |x| UVec2::new(x, y)));
    let inked = places.zip(&painted).filter(|(_, texel)| texel[3] > 0).map(|(place, _)| place);
    let (least, most) = (inked.clone().reduce(UVec2::min)?, inked.reduce(UVec2::max)?);
    let size = (most + 1 - least).map(|side| side.next_multiple_of(BLOCK) + 2 * BLOCK);
    let cropped = Bitmap::from_fn(size.x, size.y, |x, y| {
        let at = (least + UVec2::new(x, y)).wrapping_sub(UVec2::splat(BLOCK));
        if at.cmplt(canvas).all() { painted[(at.y * canvas.x + at.x) as usize] } else { [0; 4] }
    });
    let levels = Picture::new(cropped).levels.into_iter().take(LEVELS as usize);
    Some(Drawing {
        corner: (least.as_vec2() - BLOCK as f32 - pen.as_vec2()) / SIZE as f32,
        texels_an_em: SIZE as f32,
        size,
        levels: levels.map(|level| level.rgba).collect(),
    })
}

/// Whether all that the glyph is made of can be read. The painter panics at what cannot.
fn is_whole(font: &FontRef<'_>, face: &Face, id: GlyphId) -> bool {
    let (axes, mut parts) = (axes_of(face), Parts { outlines: vec![id], colors: Vec::new() });
    let location = LocationRef::new(&axes);
    if font.color_glyphs().get(id).is_some_and(|it| it.paint(location, &mut parts).is_err()) {
        return false;
    }
    let palette = font.cpal().ok().and_then(|table| table.color_records_array()?.ok());
    let is_color = |&at: &u16| at == TEXT_COLOR || usize::from(at) < palette.map_or(0, <[_]>::len);
    let all = font.outline_glyphs();
    let mut outlines = parts.outlines.into_iter().filter_map(|id| all.get(id));
    parts.colors.iter().all(is_color)
        && outlines.all(|it| it.draw((Size::unscaled(), location), &mut NullPen).is_ok())
}

/// Lists what a glyph with layers refers to.
struct Parts {
    outlines: Vec<GlyphId>,
    /// Positions in the font's palette.
    colors: Vec<u16>,
}

impl ColorPainter for Parts {
    fn push_clip_glyph(&mut self, id: GlyphId) {
        self.outlines.push(id);
    }

    fn fill(&mut self, brush: Brush<'_>) {
        match brush {
            Brush::Solid { palette_index, .. } => self.colors.push(palette_index),
            Brush::LinearGradient { color_stops, .. }
            | Brush::RadialGradient { color_stops, .. }
            | Brush::SweepGradient { color_stops, .. } => {
                self.colors.extend(color_stops.iter().map(|stop| stop.palette_index));
            }
        }
    }

    fn push_transform(&mut self, _: Transform) {}
    fn pop_transform(&mut self) {}
    fn push_clip_box(&mut self, _: BoundingBox<f32>) {}
    fn pop_clip(&mut self) {}
    fn push_layer(&mut self, _: CompositeMode) {}
}

/// The canvas's texels, row by row, with the glyph at the pen.
fn paint(face: &Face, id: GlyphId, canvas: UVec2, pen: UVec2) -> Option<Vec<[u8; 4]>> {
    let (width, height) = (canvas.x as u16, canvas.y as u16);
    let (mut context, mut resources) = (RenderContext::new(width, height), Resources::new());
    context.set_paint(WHITE);
    let glyph = Glyph { id: id.to_u32(), x: pen.x as f32, y: pen.y as f32 };
    let run = context.glyph_run(&mut resources, &face.font).font_size(SIZE as f32).hint(false);
    run.normalized_coords(&face.axes).fill_glyphs([glyph].into_iter()).ok()?;
    context.flush();
    let mut pixmap = Pixmap::new(width, height);
    context.render(&mut pixmap, &mut resources);
    Some(pixmap.take_rgba8(ImageAlphaType::Alpha).as_chunks().0.to_vec())
}
