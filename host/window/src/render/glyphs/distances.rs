//! Draws a glyph as the distances from its edges. One picture then serves every size, weight and
//! outline.

use ab_glyph_rasterizer::{Rasterizer, point};
use rekindle_api::prelude::*;
use rekindle_media::Face;
use skrifa::instance::{LocationRef, NormalizedCoord, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};

use super::atlas::Drawing;

/// The size that letters have in the atlas, and the space around each, in texels.
const SIZE: f32 = 64.0;
const MARGIN: u32 = 9;
/// How far from its edge a letter's distances reach, as a share of its size.
pub const ROOM: f32 = MARGIN as f32 / SIZE;
/// The longest side of a glyph, in texels. The widest real ones are ligatures of ten ems or so.
const LONGEST: f32 = 1024.0;

pub fn axes_of(face: &Face) -> Vec<NormalizedCoord> {
    face.axes.iter().map(|&axis| NormalizedCoord::from_bits(axis)).collect()
}

/// Gives nothing for a glyph without an outline, such as a space.
pub fn draw(font: &FontRef<'_>, face: &Face, id: GlyphId) -> Option<Drawing> {
    let axes = axes_of(face);
    let (mut pen, settings) = (Edges::default(), (Size::new(SIZE), LocationRef::new(&axes)));
    font.outline_glyphs().get(id)?.draw(settings, &mut pen).ok()?;
    let ends = || pen.edges.iter().flatten().copied();
    let corner = ends().reduce(Vec2::min)?.floor() - MARGIN as f32;
    let size = ends().reduce(Vec2::max)?.ceil() + MARGIN as f32 - corner;
    if !size.cmple(Vec2::splat(LONGEST)).all() {
        return None;
    }
    let size = size.as_uvec2();

    let mut distances = vec![MARGIN as f32; (size.x * size.y) as usize];
    let mut filled = Rasterizer::new(size.x as usize, size.y as usize);
    for [from, to] in pen.edges.iter().map(|ends| ends.map(|end| end - corner)) {
        approach(&mut distances, size, from, to);
        filled.draw_line(point(from.x, from.y), point(to.x, to.y));
    }
    filled.for_each_pixel(|at, covered| {
        // Where strokes overlap, an edge of one is no edge of the letter.
        if covered > 0.5 {
            distances[at] = -distances[at].max(covered.min(1.0) - 0.5);
        }
    });
    let texels = distances.iter().map(|it| (128.0 - it * 127.5 / MARGIN as f32) as u8).collect();
    Some(Drawing { corner: corner / SIZE, texels_an_em: SIZE, size, levels: vec![texels] })
}

/// Takes an outline as straight edges, with Y down.
#[derive(Default)]
struct Edges {
    edges: Vec<[Vec2; 2]>,
    start: Vec2,
    at: Vec2,
}

impl Edges {
    fn go_through(&mut self, points: &[Vec2]) {
        for &point in points {
            if point != self.at {
                self.edges.push([self.at, point]);
            }
            self.at = point;
        }
    }
}

impl OutlinePen for Edges {
    fn move_to(&mut self, x: f32, y: f32) {
        self.close();
        (self.start, self.at) = (vec2(x, -y), vec2(x, -y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.go_through(&[vec2(x, -y)]);
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.go_through(&flatten(&[self.at, vec2(cx, -cy), vec2(x, -y)]));
    }

    fn curve_to(&mut self, cx0: f32, cy0: f32, cx1: f32, cy1: f32, x: f32, y: f32) {
        self.go_through(&flatten(&[self.at, vec2(cx0, -cy0), vec2(cx1, -cy1), vec2(x, -y)]));
    }

    fn close(&mut self) {
        self.go_through(&[self.start]);
    }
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
