//! Values that move from one to another over time.

use glam::{Quat, Vec2, Vec3, Vec4};

use super::{Ease, Timer};
use crate::{Color, Reflect, Transform};

/// A value on its way from one to another. Keep it in a component or a resource, and tick it.
///
/// ```
/// # use rekindle_api::prelude::*;
/// let mut lift = Tween::new(0.0, 8.0, 2.0).eased(Ease::InQuad).back_and_forth();
/// assert_eq!([lift.tick(1.0), lift.tick(1.0), lift.tick(1.0)], [2.0, 8.0, 2.0]);
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Tween", default)]
pub struct Tween<T> {
    /// Where it starts.
    pub from: T,
    /// Where it ends.
    pub to: T,
    /// Its curve.
    pub ease: Ease,
    /// The time of one way, and whether it repeats.
    pub timer: Timer,
    /// Whether every second way leads back.
    turns: bool,
    is_returning: bool,
}

impl<T: Tweenable> Tween<T> {
    /// One that goes once, at an even speed.
    pub fn new(from: T, to: T, seconds: f32) -> Self {
        let timer = Timer::once(seconds);
        Self { from, to, ease: Ease::Linear, timer, turns: false, is_returning: false }
    }

    /// The same, along a curve.
    #[must_use]
    pub fn eased(self, ease: Ease) -> Self {
        Self { ease, ..self }
    }

    /// The same, jumping back to the start whenever it has arrived.
    #[must_use]
    pub fn repeating(mut self) -> Self {
        self.timer.repeats = true;
        self
    }

    /// The same, going there and back without end.
    #[must_use]
    pub fn back_and_forth(self) -> Self {
        Self { turns: true, ..self.repeating() }
    }

    /// Lets time pass, and gives the value.
    pub fn tick(&mut self, delta: f32) -> T {
        let arrivals = self.timer.tick_count(delta);
        self.is_returning = self.turns && self.is_returning != (arrivals % 2 == 1);
        self.value()
    }

    /// Where it is now.
    pub fn value(&self) -> T {
        let share = self.timer.share();
        let share = if self.is_returning { 1.0 - share } else { share };
        part_way(&self.from, &self.to, self.ease.at(share))
    }

    /// Whether it has arrived for good.
    pub fn is_finished(&self) -> bool {
        self.timer.is_finished()
    }

    /// Starts again from where it is now, towards another value.
    pub fn go_to(&mut self, to: T) {
        (self.from, self.to, self.is_returning) = (self.value(), to, false);
        self.timer.restart();
    }
}

/// As [`Tweenable::mix`], and exact at the end.
pub(crate) fn part_way<T: Tweenable>(from: &T, to: &T, share: f32) -> T {
    if share == 1.0 { to.clone() } else { T::mix(from, to, share) }
}

/// A type with values between any two, so that it can be tweened.
pub trait Tweenable: Clone {
    /// `from` at 0, and `to` at 1. A curve that overshoots asks for shares beyond those.
    fn mix(from: &Self, to: &Self, share: f32) -> Self;
}

macro_rules! tweenable {
    ($($ty:ty => $mix:expr,)*) => {$(
        impl Tweenable for $ty {
            #[inline]
            fn mix(from: &Self, to: &Self, share: f32) -> Self {
                let mix: fn(Self, Self, f32) -> Self = $mix;
                mix(*from, *to, share)
            }
        }
    )*};
}

tweenable! {
    f32 => |from, to, share| from + (to - from) * share,
    f64 => |from, to, share| from + (to - from) * f64::from(share),
    Vec2 => Vec2::lerp,
    Vec3 => Vec3::lerp,
    Vec4 => Vec4::lerp,
    Quat => Quat::slerp,
    Color => Color::lerp,
    Transform => |from, to, share| Transform {
        rotation: from.rotation.slerp(to.rotation, share),
        translation: from.translation.lerp(to.translation, share),
        scale: from.scale.lerp(to.scale, share),
    },
}
