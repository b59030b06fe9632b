//! Up to four numbers that change with time.

use rekindle_api::prelude::*;
use rekindle_api::{Interpolation, Track, TrackProperty};

pub struct Curve {
    times: Vec<f32>,
    /// A cubic one has three for each key.
    values: Vec<Vec4>,
    interpolation: Interpolation,
    is_rotation: bool,
}

impl Curve {
    /// Of the numbers of each of a track's values from the `first` on.
    pub fn new(track: &Track, first: usize) -> Self {
        let is_rotation = track.property == TrackProperty::Rotation;
        let value = |numbers: &[f32]| {
            let value = Vec4::from(std::array::from_fn(|at| {
                numbers.get(first + at).copied().unwrap_or(0.0)
            }));
            // A quantised rotation is only nearly of length 1.
            if is_rotation && track.interpolation != Interpolation::Cubic {
                value.normalize_or(Vec4::W)
            } else {
                value
            }
        };
        let values = track.values.chunks(track.width()).map(value).collect();
        Self { times: track.times.clone(), values, interpolation: track.interpolation, is_rotation }
    }

    /// Before its first key and after its last, it has their values.
    #[inline]
    pub fn at(&self, time: f32) -> Vec4 {
        let passed = self.times.partition_point(|&key| key <= time);
        let (before, after) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[after] - self.times[before];
        let share = if before == after { 0.0 } else { (time - self.times[before]) / span };
        match self.interpolation {
            Interpolation::Step => self.values[before],
            Interpolation::Cubic => self.cubic([before, after], span, share),
            _ if self.is_rotation => {
                let [from, to] = [before, after].map(|key| Quat::from_vec4(self.values[key]));
                from.slerp(to, share).into()
            }
            _ => self.values[before].lerp(self.values[after], share),
        }
    }

    /// Hermite's curve between two keys.
    fn cubic(&self, [before, after]: [usize; 2], span: f32, t: f32) -> Vec4 {
        let [from, leaving] = [1, 2].map(|at| self.values[3 * before + at]);
        let [arriving, to] = [0, 1].map(|at| self.values[3 * after + at]);
        let slopes = (leaving * (1.0 - t) - arriving * t) * t * (1.0 - t) * span;
        let value = from.lerp(to, t * t * (3.0 - 2.0 * t)) + slopes;
        if self.is_rotation { value.normalize_or(Vec4::W) } else { value }
    }
}
