//! The curves of tweens.

use std::f32::consts::{FRAC_PI_2, TAU};

use crate::Reflect;

/// How a tween gathers and loses speed. `In` starts slowly, `Out` ends slowly, and `InOut` does both.
///
/// `Sine`, `Quad`, `Cubic` and `Expo` are ever steeper. `Back` overshoots once, `Elastic` swings
/// like a spring, and `Bounce` hops like a ball.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(name = "rekindle::Ease")]
#[repr(u8)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Ease {
    #[default]
    Linear,
    InSine,
    OutSine,
    InOutSine,
    InQuad,
    OutQuad,
    InOutQuad,
    InCubic,
    OutCubic,
    InOutCubic,
    InExpo,
    OutExpo,
    InOutExpo,
    InBack,
    OutBack,
    InOutBack,
    InElastic,
    OutElastic,
    InOutElastic,
    InBounce,
    OutBounce,
    InOutBounce,
}

impl Ease {
    /// How much of the way is done when this share of the time has passed. It is exactly 0 up to 0,
    /// and exactly 1 from 1 on.
    pub fn at(self, share: f32) -> f32 {
        use Ease::*;

        if share <= 0.0 || share >= 1.0 {
            return share.clamp(0.0, 1.0);
        }
        let slow_start: fn(f32) -> f32 = match self {
            Linear => return share,
            InSine | OutSine | InOutSine => |t| 1.0 - (t * FRAC_PI_2).cos(),
            InQuad | OutQuad | InOutQuad => |t| t * t,
            InCubic | OutCubic | InOutCubic => |t| t * t * t,
            InExpo | OutExpo | InOutExpo => expo,
            // This factor makes it back up by a tenth of the way.
            InBack | OutBack | InOutBack => |t| t * t * (t + 1.70158 * (t - 1.0)),
            InElastic | OutElastic | InOutElastic => |t| expo(t) * ((1.0 - t) * TAU / 0.3).cos(),
            InBounce | OutBounce | InOutBounce => bounce,
        };
        match self {
            InSine | InQuad | InCubic | InExpo | InBack | InElastic | InBounce => slow_start(share),
            OutSine | OutQuad | OutCubic | OutExpo | OutBack | OutElastic | OutBounce => {
                1.0 - slow_start(1.0 - share)
            }
            _ if share < 0.5 => slow_start(2.0 * share) / 2.0,
            _ => 1.0 - slow_start(2.0 - 2.0 * share) / 2.0,
        }
    }
}

/// Doubles ten times on its way, and is moved so as to start at 0.
fn expo(t: f32) -> f32 {
    ((10.0 * t).exp2() - 1.0) / 1023.0
}

/// The height of a ball that falls from 1 and hops three times, each half as long, played backwards.
fn bounce(t: f32) -> f32 {
    // The first fall takes one unit of time. Each arc is the time of its top, and its height there.
    let time = (1.0 - t) * 2.75;
    let arcs = [(0.0, 1.0), (1.5, 0.25), (2.25, 0.0625), (2.625, 0.015625)];
    arcs.iter().map(|(top, height)| height - (time - top) * (time - top)).fold(0.0, f32::max)
}
