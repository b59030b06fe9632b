//! Random numbers that are part of the game's state.

use std::ops::{Range, RangeInclusive};

use crate::Reflect;

/// A source of random numbers that snapshots, rewinding and recordings reproduce.
///
/// The `core` module has one as a resource, with the seed 0. The numbers are those of SplitMix64,
/// and are the same on every platform and in every release. They are not fit for secrets.
///
/// With the feature `rand-09` or `rand-010`, it is a generator for that version of the `rand` crate.
///
/// ```
/// use rekindle::prelude::*;
///
/// let mut app = App::new();
/// app.add_modules(DefaultModules).add_system(Schedule::Update, |app| -> Result {
///     let random = app.resources.require_mut::<Random>()?;
///     if random.chance(0.1) {
///         app.scene.spawn("spark", Transform::from_xyz(random.range(-5.0..5.0), 0.0, 0.0));
///     }
///     Ok(())
/// });
/// app.update(1.0 / 60.0);
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::Random")]
#[repr(C)]
pub struct Random {
    /// Chooses the sequence.
    pub seed: u64,
    /// How many numbers have been drawn from it.
    pub draws: u64,
}

impl Random {
    /// The start of a sequence.
    pub const fn new(seed: u64) -> Self {
        Self { seed, draws: 0 }
    }

    /// Another source, seeded from this one. What is drawn from either does not move the other.
    #[must_use]
    pub fn fork(&mut self) -> Self {
        Self::new(self.u64())
    }

    /// Any 64 bits.
    pub fn u64(&mut self) -> u64 {
        self.draws = self.draws.wrapping_add(1);
        let bits = self.seed.wrapping_add(self.draws.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// A number that is at least 0, and less than 1.
    pub fn f32(&mut self) -> f32 {
        (self.u64() >> 40) as f32 / (1u32 << 24) as f32
    }

    /// A number that is at least 0, and less than 1.
    pub fn f64(&mut self) -> f64 {
        (self.u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number in a range of integers or floats, such as `1..=6` or `-1.0..1.0`.
    ///
    /// # Panics
    /// If the range is empty, or has an end that is not finite.
    #[track_caller]
    pub fn range<T>(&mut self, range: impl RandomRange<T>) -> T {
        range.draw(self).expect("a random number needs a range that is finite and not empty")
    }

    /// True with this probability, from 0 to 1.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    /// One of the items, if there are any.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        (0..items.len()).draw(self).map(|at| &items[at])
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.range(0..=last));
        }
    }

    /// One of `count` numbers from 0, of which there are at most 2⁶⁴. It draws again where the
    /// first draw would favour some.
    fn below(&mut self, count: u128) -> u64 {
        loop {
            let product = u128::from(self.u64()) * count;
            if u128::from(product as u64) >= (1 << 64) % count {
                return (product >> 64) as u64;
            }
        }
    }
}

/// What [`Random::range`] takes: `a..b` and `a..=b`, of integers up to 64 bits and of floats.
pub trait RandomRange<T>: sealed::Draw<T> {}

impl<T, R: sealed::Draw<T>> RandomRange<T> for R {}

use sealed::{Draw, Number};

mod sealed {
    use super::Random;

    pub trait Draw<T> {
        fn draw(self, random: &mut Random) -> Option<T>;
    }

    pub trait Number: Sized {
        fn between(low: Self, high: Self, inclusive: bool, random: &mut Random) -> Option<Self>;
    }
}

impl<T: Number> Draw<T> for Range<T> {
    fn draw(self, random: &mut Random) -> Option<T> {
        T::between(self.start, self.end, false, random)
    }
}

impl<T: Number> Draw<T> for RangeInclusive<T> {
    fn draw(self, random: &mut Random) -> Option<T> {
        let (low, high) = self.into_inner();
        T::between(low, high, true, random)
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            #[inline]
            fn between(low: $ty, high: $ty, inclusive: bool, random: &mut Random) -> Option<$ty> {
                let count = high as i128 - low as i128 + i128::from(inclusive);
                (count > 0).then(|| low.wrapping_add(random.below(count as u128) as $ty))
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! floats {
    ($($ty:ident),*) => {$(
        impl Number for $ty {
            #[inline]
            fn between(low: $ty, high: $ty, inclusive: bool, random: &mut Random) -> Option<$ty> {
                let highest = if inclusive { high } else { high.next_down() };
                (low.is_finite() && high.is_finite() && low <= highest).then(|| {
                    let part = random.$ty();
                    (low * (1.0 - part) + high * part).clamp(low, highest)
                })
            }
        }
    )*};
}
floats!(f32, f64);
