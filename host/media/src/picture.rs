//! Textures, as the device wants them.

use std::iter::successors;
use std::sync::LazyLock;

use rekindle_api::prelude::*;

use crate::Bitmap;

/// How much shows through, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Opacity {
    Solid,
    /// It has holes, and is solid elsewhere.
    Cutout,
    /// It must be drawn after what is behind it.
    Blended,
}

/// A picture with its smaller versions. Colours are multiplied by their opacity in linear light,
/// so that what is transparent does not bleed into its neighbours.
pub struct Picture {
    pub levels: Vec<Bitmap>,
    pub opacity: Opacity,
    /// Whether it has sRGB colours, and not plain numbers such as normals.
    pub is_srgb: bool,
    /// The pixels as they were given, where the first level differs and a plugin may read them.
    pub(crate) original: Option<Vec<u8>>,
}

/// The light of each sRGB value.
static LIGHT: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| Color::hex(value as u32).linear().z));

/// The sRGB value of each light, in steps that are fine enough for the darkest.
static SRGB: LazyLock<[u8; 8192]> = LazyLock::new(|| {
    let halfway: Vec<_> = LIGHT.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0).collect();
    std::array::from_fn(|step| halfway.partition_point(|&it| it < step as f32 / 8191.0) as u8)
});

pub(crate) fn srgb(light: f32) -> u8 {
    SRGB[(light * 8191.0 + 0.5) as usize]
}

impl Picture {
    pub fn new(mut image: Bitmap) -> Self {
        let (mut solid, mut partial) = (0usize, 0);
        for [colors @ .., alpha] in image.rgba.as_chunks_mut::<4>().0 {
            if *alpha == 255 {
                solid += 1;
                continue;
            }
            partial += usize::from(*alpha > 0);
            *colors = colors.map(|it| srgb(LIGHT[usize::from(it)] * f32::from(*alpha) / 255.0));
        }
        // The soft edge of a shape does not make it glass.
        let opacity = match solid {
            _ if solid * 4 == image.rgba.len() => Opacity::Solid,
            _ if partial * 8 <= solid => Opacity::Cutout,
            _ => Opacity::Blended,
        };
        let light = |value: u8| LIGHT[usize::from(value)];
        let mean = |[a, b, c, d]: [u8; 4]| srgb((light(a) + light(b) + light(c) + light(d)) / 4.0);
        let smaller = |image: &Bitmap| halved(image, mean);
        let levels = successors(Some(image), smaller).collect();
        Self { levels, opacity, is_srgb: true, original: None }
    }

    /// The same, and a plugin can read the very pixels back.
    pub(crate) fn readable(image: Bitmap) -> Self {
        let is_solid = image.rgba.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == 255);
        let original = (!is_solid).then(|| image.rgba.clone());
        Self { original, ..Self::new(image) }
    }

    /// For pixels that are no colours, and so are averaged as they are.
    pub fn of_numbers(image: Bitmap) -> Self {
        let smaller = |image: &Bitmap| halved(image, plain_mean);
        let levels = successors(Some(image), smaller).collect();
        Self { levels, opacity: Opacity::Solid, is_srgb: false, original: None }
    }

    /// The pixels as they were given, for a shader that reads them as numbers.
    pub fn as_numbers(&self) -> Self {
        let Bitmap { width, height, ref rgba } = self.levels[0];
        Self::of_numbers(Bitmap {
            width,
            height,
            rgba: self.original.as_ref().unwrap_or(rgba).clone(),
        })
    }

    pub fn white() -> Self {
        Self::new(Bitmap::from_fn(1, 1, |_, _| [255; 4]))
    }

    pub fn placeholder() -> Self {
        let colors = [[255, 0, 255, 255], [32, 32, 32, 255]];
        Self::new(Bitmap::from_fn(64, 64, |x, y| colors[(x / 16 + y / 16) as usize % 2]))
    }

    pub fn disc() -> Self {
        Self::round(128, |radius| (1.0 - radius) * 64.0)
    }

    pub fn glow() -> Self {
        Self::round(64, |radius| (1.0 - radius).powi(3))
    }

    /// White, with an opacity for each distance from the middle, where 1 is the edge.
    fn round(side: u32, opacity: impl Fn(f32) -> f32) -> Self {
        Self::readable(Bitmap::from_fn(side, side, |x, y| {
            let radius = ((vec2(x as f32, y as f32) + 0.5) * 2.0 / side as f32 - 1.0).length();
            [255, 255, 255, (opacity(radius) * 255.0).round() as u8]
        }))
    }
}

/// The next smaller version, unless it is one pixel. `mean` averages four values of one colour.
fn halved(image: &Bitmap, mean: impl Fn([u8; 4]) -> u8) -> Option<Bitmap> {
    let (pixels, across) = (image.rgba.as_chunks::<4>().0, image.width as usize);
    if pixels.len() == 1 {
        return None;
    }
    let (width, height) = ((image.width / 2).max(1), (image.height / 2).max(1));
    let mut smaller = Vec::with_capacity(width as usize * height as usize);
    // In a single row or column, each pixel counts twice.
    for rows in pixels.chunks(2 * across).take(height as usize) {
        let [upper, lower] =
            [&rows[..across], &rows[rows.len() - across..]].map(|row| row.chunks(2));
        smaller.extend(upper.zip(lower).take(width as usize).map(|(upper, lower)| {
            let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
            let part = |at: usize| [four[0][at], four[1][at], four[2][at], four[3][at]];
            [mean(part(0)), mean(part(1)), mean(part(2)), plain_mean(part(3))]
        }));
    }
    Some(Bitmap { width, height, rgba: smaller.into_flattened() })
}

fn plain_mean([a, b, c, d]: [u8; 4]) -> u8 {
    ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8
}
