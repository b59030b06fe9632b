//! Pixels in memory, and the files that they come from.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rekindle_api::Error;

/// The endings of pictures. Which of the formats a file has follows from its content.
pub const ENDINGS: &[&str] = &["png", "jpg", "jpeg", "webp", "gif", "bmp", "tga", "qoi"];
const FORMATS: &str = "PNG, JPEG, WebP, GIF, BMP, TGA or QOI";

/// The longest side that is read. It bounds the memory that a small file can ask for.
const MAX_SIDE: u32 = rekindle_api::TextureData::MAX_SIDE;

/// A picture at one size. Its colours are sRGB.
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

    /// How many pixels a file says that it has.
    pub(crate) fn pixels_of(file: &[u8]) -> Option<u64> {
        let reader = ImageReader::with_format(Cursor::new(file), format_of(file).ok()?);
        let (width, height) = reader.into_dimensions().ok()?;
        Some(u64::from(width) * u64::from(height))
    }

    /// Reads a file of any depth and kind of colour. A photograph is turned as its camera has noted.
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        let (mut image, orientation) = decode(file)?;
        image.apply_orientation(orientation);
        Ok(Self::from_image(image))
    }

    /// The same, but never turned, since a model's coordinates refer to the pixels as they are stored.
    pub(crate) fn read_as_stored(file: &[u8]) -> Result<Self, Error> {
        decode(file).map(|(image, _)| Self::from_image(image))
    }

    fn from_image(image: DynamicImage) -> Self {
        Self { width: image.width(), height: image.height(), rgba: image.into_rgba8().into_raw() }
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

fn name_of(format: ImageFormat) -> String {
    match format {
        ImageFormat::WebP => "WebP".into(),
        _ => format!("{format:?}").to_uppercase(),
    }
}

fn format_of(file: &[u8]) -> Result<ImageFormat, Error> {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Qoi, Tga, WebP};

    let unread = |name: &str| {
        Error::new(format!("its format is {name}, which is not supported; save it as {FORMATS}"))
    };
    match (image::guess_format(file), file) {
        (Ok(format @ (Png | Jpeg | WebP | Gif | Bmp | Qoi)), _) => Ok(format),
        (Ok(other), _) => Err(unread(&name_of(other))),
        (_, [0xab, b'K', b'T', b'X', ..]) => Err(unread("KTX")),
        // TGA has no signature, but these two bytes of its header have few values.
        (_, [_, 0 | 1, 1..=3 | 9..=11, ..]) => Ok(Tga),
        _ => Err(Error::new(format!("it is no whole {FORMATS} file; save it as one of those"))),
    }
}

fn decode(file: &[u8]) -> Result<(DynamicImage, Orientation), Error> {
    let format = format_of(file)?;
    let broken = |cause: &dyn std::fmt::Display| {
        Error::new(format!("it is no whole {} file: {cause}; save it again", name_of(format)))
    };
    let reader = ImageReader::with_format(Cursor::new(file), format);
    let mut decoder = reader.into_decoder().map_err(|error| broken(&error))?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > MAX_SIDE || width.min(height) == 0 {
        let way_out = format!("keep each side within {MAX_SIDE}, and above 0");
        return Err(Error::new(format!("it is {width} by {height}; {way_out}")));
    }
    // The decoder would fill the rest with grey.
    if format == ImageFormat::Jpeg && !has_jpeg_end(file) {
        return Err(broken(&"its end is missing"));
    }
    let orientation = match format {
        ImageFormat::Jpeg | ImageFormat::WebP => decoder.orientation().ok(),
        _ => None,
    };
    let image = DynamicImage::from_decoder(decoder).map_err(|error| broken(&error))?;
    Ok((image, orientation.unwrap_or(Orientation::NoTransforms)))
}

/// Whether the marker for the end follows that for the start of the pixels.
fn has_jpeg_end(file: &[u8]) -> bool {
    let mut pairs = file.array_windows();
    pairs.any(|pair| *pair == [0xff, 0xda]) && pairs.rev().any(|pair| *pair == [0xff, 0xd9])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It is 32 by 16, with a red left half and a blue right one.
    fn file(format: ImageFormat) -> Vec<u8> {
        let paint = |x, _| image::Rgb(if x < 16 { [255u8, 0, 0] } else { [0, 0, 255] });
        let mut file = Cursor::new(Vec::new());
        image::RgbImage::from_fn(32, 16, paint).write_to(&mut file, format).unwrap();
        file.into_inner()
    }

    fn error(file: &[u8]) -> String {
        Bitmap::read(file).err().expect("it is refused").to_string()
    }

    #[test]
    fn the_format_of_each_ending_is_known_by_its_content_and_refused_if_cut_short() {
        for ending in ENDINGS {
            let format = ImageFormat::from_extension(ending).unwrap();
            let file = file(format);
            let Bitmap { width, height, rgba } = Bitmap::read(&file).unwrap();
            assert_eq!((width, height), (32, 16), "{ending}");
            assert!(rgba[0] > 250 && rgba[2] < 5 && rgba[31 * 4 + 2] > 250, "{ending}");
            let error = error(&file[..file.len() * 2 / 3]);
            assert!(error.contains(&format!("no whole {} file", name_of(format))), "{error}");
        }
        let jpeg = file(ImageFormat::Jpeg);
        assert!(error(&jpeg[..jpeg.len() - 4]).contains("its end is missing"));
    }

    #[test]
    fn another_format_is_named() {
        assert!(error(b"II*\0....").contains("its format is TIFF"));
        assert!(error(b"\xabKTX 20\xbb").contains("its format is KTX"));
        assert!(error(b"").contains(FORMATS));
    }

    #[test]
    fn a_vast_picture_is_refused_by_its_header() {
        let mut jpeg = file(ImageFormat::Jpeg);
        let frame = jpeg.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
        jpeg[frame + 5..frame + 9].fill(0xee);
        assert!(error(&jpeg).contains("61166 by 61166; keep each side within 16384"));
    }

    #[test]
    fn a_photograph_is_turned_unless_it_is_a_models() {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let jpeg = file(ImageFormat::Jpeg);
        let jpeg = [&jpeg[..2], exif, &jpeg[2..]].concat();
        assert_eq!(Bitmap::read(&jpeg).unwrap().width, 16);
        assert_eq!(Bitmap::read_as_stored(&jpeg).unwrap().width, 32);
    }
}
