//! Times and sizes, as options give them.

use std::time::Duration;

const SECONDS: &str = "give a finite number of seconds that is not negative, such as 0.5";

pub fn delta(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds: &f32| seconds.is_finite() && *seconds >= 0.0).ok_or(SECONDS)
}

pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok();
    let sides = text.split_once(['x', 'X', '×']).and_then(|(x, y)| Some([side(x)?, side(y)?]));
    sides.ok_or("give a width and a height in pixels, such as 640x360")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or(SECONDS)
}
