//! Times and sizes, as options give them and as people read them.

use std::time::Duration;

const SECONDS: &str = "give a finite number of seconds that is not negative, such as 0.5";

/// The seconds of a frame.
pub fn delta(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds: &f32| seconds.is_finite() && *seconds >= 0.0).ok_or(SECONDS)
}

/// A width and a height, such as `640x360`.
pub fn picture_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok();
    let sides = text.split_once(['x', 'X', '×']).and_then(|(x, y)| Some([side(x)?, side(y)?]));
    sides.ok_or("give a width and a height in pixels, such as 640x360")
}

/// A time in seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or(SECONDS)
}

/// A size for people, such as `1.5 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
