//! Animations as assets. The `animation` plugin plays them.

use crate::assets::contents::Sealed;
use crate::{AssetData, Error, Reflect};

/// An asset that moves a model's nodes, from a part of a `.glb` or `.gltf` file such as `hero.glb#Run`.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Animation")]
#[repr(C)]
pub struct Animation {
    #[doc(hidden)]
    pub key: u64,
    /// The time of its last key, in seconds.
    pub duration: f32,
}

/// The contents of an [`Animation`]. See [`insert`](crate::AssetServer::insert) and
/// [`read`](crate::AssetServer::read).
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::AnimationData")]
pub struct AnimationData {
    /// What it moves.
    pub tracks: Vec<Track>,
}

/// How one property of one node changes with time.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[reflect(name = "rekindle::Track")]
pub struct Track {
    /// The node's name. So an animation fits every model with such names.
    pub node: String,
    /// What changes.
    pub property: TrackProperty,
    /// How it gets from one key to the next.
    pub interpolation: Interpolation,
    /// The seconds of its keys, which never fall.
    pub times: Vec<f32>,
    /// The numbers of each key in turn.
    pub values: Vec<f32>,
}

/// What a [`Track`] changes.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "rekindle::TrackProperty")]
#[non_exhaustive]
pub enum TrackProperty {
    /// A key has three numbers.
    Translation,
    /// A key has the four numbers of a quaternion.
    Rotation,
    /// A key has three numbers.
    Scale,
    /// A key has a number for each morph target.
    Weights,
}

/// How a [`Track`] gets from one key to the next.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "rekindle::Interpolation")]
#[non_exhaustive]
pub enum Interpolation {
    /// At once, when the next key's time comes.
    Step,
    /// Evenly.
    Linear,
    /// Along a cubic curve. A key has three times the numbers: the slope before it, itself, and the slope after.
    Cubic,
}

impl Track {
    /// How many numbers a value has.
    pub fn width(&self) -> usize {
        self.values.len().checked_div(self.times.len() * self.values_to_a_key()).unwrap_or(0)
    }

    fn values_to_a_key(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    fn flaw(&self) -> Option<String> {
        let width = match self.property {
            TrackProperty::Translation | TrackProperty::Scale => 3,
            TrackProperty::Rotation => 4,
            TrackProperty::Weights => self.width().max(1),
        };
        let (keys, numbers) = (self.times.len(), width * self.values_to_a_key());
        if keys == 0 || self.values.len() != keys * numbers {
            let has = self.values.len();
            Some(format!(
                "has {has} numbers for {keys} keys; give at least one key, with {numbers} for each"
            ))
        } else if !self.times.iter().chain(&self.values).all(|number| number.is_finite()) {
            Some("has a number that is not finite; give finite ones".into())
        } else {
            (!self.times.is_sorted()).then(|| "goes back in time; sort its keys".into())
        }
    }
}

impl Sealed for AnimationData {}

impl AssetData for AnimationData {
    type Asset = Animation;

    fn check(&self) -> Result<(), Error> {
        for track @ Track { node, property, .. } in &self.tracks {
            if let Some(flaw) = track.flaw() {
                return Err(Error::new(format!(
                    "its track for the {property:?} of `{node}` {flaw}"
                )));
            }
        }
        Ok(())
    }
}
