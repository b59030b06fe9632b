//! What the renderer has drawn.

use rekindle_api::Error;
use rekindle_media::Bitmap;

/// A picture in sRGB.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green, blue and opacity of each pixel, row by row from the top left.
    pub rgba: Vec<u8>,
}

impl Image {
    /// A picture with the pixel that `paint` gives for each column and row.
    pub fn from_fn(width: u32, height: u32, paint: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        Self { width, height, rgba: Bitmap::from_fn(width, height, paint).rgba }
    }

    /// One pixel.
    ///
    /// # Panics
    /// If it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width && y < self.height, "({x}, {y}) is outside {self:?}");
        self.rgba.as_chunks().0[y as usize * self.width as usize + x as usize]
    }

    /// Reads a PNG file of any depth and kind of colour.
    pub fn from_png(file: &[u8]) -> Result<Self, Error> {
        let Bitmap { width, height, rgba } = Bitmap::read(file)?;
        Ok(Self { width, height, rgba })
    }

    /// As a PNG file.
    ///
    /// # Panics
    /// If it has no pixels, or not as many as its size says.
    pub fn to_png(&self) -> Vec<u8> {
        Bitmap { width: self.width, height: self.height, rgba: self.rgba.clone() }.to_png()
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "an image of {} by {}", self.width, self.height)
    }
}
