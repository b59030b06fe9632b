//! Pixels in memory, and PNG.

use rekindle_api::Error;

/// The longest side that is read. It bounds the memory that a small file can ask for.
const MAX_SIDE: u32 = 16384;

/// A picture in sRGB, at one size.
pub struct Bitmap {
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and opacity of each pixel, row by row from the top left.
    pub rgba: Vec<u8>,
}

impl Bitmap {
    /// A picture with the pixel that `paint` gives for each column and row.
    pub fn from_fn(width: u32, height: u32, mut paint: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { width, height, rgba: places.flat_map(|(x, y)| paint(x, y)).collect() }
    }

    /// How many pixels a PNG file says that it has.
    pub(crate) fn pixels_of_png(file: &[u8]) -> Option<u64> {
        let (width, height) =
            png::Decoder::new(std::io::Cursor::new(file)).read_header_info().ok()?.size();
        Some(u64::from(width) * u64::from(height))
    }

    /// Reads a PNG file of any depth and kind of colour.
    pub fn from_png(file: &[u8]) -> Result<Self, Error> {
        let broken = |error| Error::new(format!("it is no whole PNG file: {error}"));
        let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(broken)?;
        let (width, height) = reader.info().size();
        let size = reader.output_buffer_size().filter(|_| width.max(height) <= MAX_SIDE);
        let size = size.ok_or_else(|| {
            Error::new(format!("it is {width} by {height}; keep each side within {MAX_SIDE}"))
        })?;
        let mut bytes = vec![0; size];
        let frame = reader.next_frame(&mut bytes).map_err(broken)?;
        bytes.truncate(frame.buffer_size());
        let widen = |pixel: &[u8]| match *pixel {
            [grey] => [grey, grey, grey, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [pixel[0], pixel[1], pixel[2], 255],
        };
        let rgba = match frame.color_type.samples() {
            4 => bytes,
            samples => bytes.chunks_exact(samples).flat_map(widen).collect(),
        };
        Ok(Self { width: frame.width, height: frame.height, rgba })
    }

    /// As a PNG file. It panics if there are no pixels, or not as many as the size says.
    pub fn to_png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let written = encoder.write_header().and_then(|mut to| to.write_image_data(&self.rgba));
        written.expect("the picture should have as many pixels as its size says");
        file
    }
}
