//! A game's icon, at any size.

use std::path::Path;

use rekindle_api::Error;
use rekindle_api::glam::Vec4;

use crate::Bitmap;

/// The picture that `window.icon` names.
pub struct Icon(Bitmap);

impl Icon {
    /// Reads a picture. The error names the file and the setting.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let unusable = |cause: &dyn std::fmt::Display| {
            let way_out = "give `window.icon` a PNG file in the asset folder";
            Error::new(format!("the icon {} is not used: {cause}; {way_out}", file.display()))
        };
        // Opening a pipe would wait for its writer.
        if !file.metadata().map_err(|error| unusable(&error))?.is_file() {
            return Err(unusable(&"it is a folder, a pipe or a device"));
        }
        let bytes = std::fs::read(file).map_err(|error| unusable(&error))?;
        Bitmap::read(&bytes).map(Self).map_err(|error| unusable(&error))
    }

    /// As a square, in whose middle the picture keeps its shape. Each pixel is the average of what
    /// it covers, so pixel art stays sharp when it is enlarged.
    pub fn at(&self, side: u32) -> Bitmap {
        let Bitmap { width, height, ref rgba } = self.0;
        let longest = width.max(height);
        let step = longest as f32 / side as f32;
        // The picture's columns or rows under one of the square's, each with its share of that.
        let covered = |at: u32, length: u32| {
            let from = at as f32 * step - (longest - length) as f32 / 2.0;
            let to = from + step;
            (from as u32..(to.ceil() as u32).min(length)).map(move |source| {
                (source as usize, (to.min(source as f32 + 1.0) - from.max(source as f32)) / step)
            })
        };
        let pixels = rgba.as_chunks::<4>().0;
        Bitmap::from_fn(side, side, |x, y| {
            // Colours count by their opacity, so that those of clear pixels do not bleed.
            let mut sum = Vec4::ZERO;
            for (row, row_share) in covered(y, height) {
                for (column, share) in covered(x, width) {
                    let [r, g, b, a] = pixels[row * width as usize + column].map(f32::from);
                    sum += Vec4::new(r, g, b, 1.0) * a * share * row_share;
                }
            }
            let color = sum.truncate() / sum.w.max(f32::MIN_POSITIVE);
            color.extend(sum.w).round().to_array().map(|part| part as u8)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RED: [u8; 4] = [255, 0, 0, 255];
    const CLEAR: [u8; 4] = [0; 4];

    #[test]
    fn a_wide_picture_keeps_its_shape() {
        let square = Icon(Bitmap::from_fn(2, 1, |_, _| RED)).at(4);
        assert_eq!(square.rgba, [[CLEAR; 4], [RED; 4], [RED; 4], [CLEAR; 4]].concat().concat());
    }

    #[test]
    fn clear_pixels_lend_no_colour() {
        let stripes = Bitmap::from_fn(3, 3, |x, _| if x == 1 { [0, 255, 0, 0] } else { RED });
        assert_eq!(Icon(stripes).at(2).rgba, [255, 0, 0, 170].repeat(4));
    }

    #[test]
    fn an_error_names_the_file_and_the_cause() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        for (name, cause) in
            [("gone.png", "os error 2"), ("src", "a folder"), ("Cargo.toml", "no whole PNG")]
        {
            let error = Icon::read(&folder.join(name)).err().unwrap().to_string();
            assert!(error.contains(name) && error.contains(cause), "{error}");
        }
    }
}
