//! The pixels of a texture, for making and reading it in code.

use super::{Color, Texture};
use crate::assets::contents::Sealed;
use crate::{AssetData, Error, Reflect};

/// The contents of a [`Texture`]. See [`insert`](crate::AssetServer::insert) and
/// [`read`](crate::AssetServer::read).
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::TextureData")]
pub struct TextureData {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green, blue and opacity in sRGB, row by row from the top left.
    pub pixels: Vec<[u8; 4]>,
}

impl TextureData {
    /// The longest side that a texture may have.
    pub const MAX_SIDE: u32 = 16384;

    /// All of one colour.
    pub fn filled(width: u32, height: u32, color: Color) -> Self {
        Self { width, height, pixels: vec![bytes(color); width as usize * height as usize] }
    }

    /// With the colour that `paint` gives for each column and row.
    pub fn from_fn(width: u32, height: u32, mut paint: impl FnMut(u32, u32) -> Color) -> Self {
        let mut pixels = Vec::new();
        for y in 0..height {
            pixels.extend((0..width).map(|x| bytes(paint(x, y))));
        }
        Self { width, height, pixels }
    }

    /// The colour of a pixel, unless it is outside.
    pub fn get(&self, x: u32, y: u32) -> Option<Color> {
        let [r, g, b, a] = self.pixels.get(self.position(x, y)?)?.map(|it| f32::from(it) / 255.0);
        Some(Color { r, g, b, a })
    }

    /// Paints a pixel, unless it is outside.
    pub fn set(&mut self, x: u32, y: u32, color: Color) {
        if let Some(pixel) = self.position(x, y).and_then(|at| self.pixels.get_mut(at)) {
            *pixel = bytes(color);
        }
    }

    fn position(&self, x: u32, y: u32) -> Option<usize> {
        (x < self.width).then(|| y as usize * self.width as usize + x as usize)
    }
}

fn bytes(Color { r, g, b, a }: Color) -> [u8; 4] {
    [r, g, b, a].map(|part| (part * 255.0).round() as u8)
}

impl Sealed for TextureData {}

impl AssetData for TextureData {
    type Asset = Texture;

    fn check(&self) -> Result<(), Error> {
        let (Self { width, height, pixels }, most) = (self, Self::MAX_SIDE);
        let way_out = if *width.max(height) > most || *width.min(height) == 0 {
            format!("keep each side within {most}, and above 0")
        } else if pixels.len() != *width as usize * *height as usize {
            format!("give it {} pixels, and not {}", width * height, pixels.len())
        } else {
            return Ok(());
        };
        Err(Error::new(format!("it is {width} by {height}; {way_out}")))
    }
}
