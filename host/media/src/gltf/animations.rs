//! Reads a file's animations.

use rekindle_api::{AnimationData, AssetData, Error, Interpolation, Track, TrackProperty};

use super::accessors::Accessors;
use super::json::{self, invalid, item};
use super::names;
use super::source::Source;

/// Each with its name. One that is broken fails only when it is asked for.
pub struct Animations(Vec<(String, Result<AnimationData, Error>)>);

impl Animations {
    pub fn read(source: &Source<'_>) -> Self {
        let (nodes, accessors) = (names::of_nodes(&source.json), Accessors::new(source));
        let all = &source.json.animations;
        let names = names::unique(all.iter().map(|it| &*it.name), "animations/");
        Self(names.into_iter().zip(all.iter().map(|it| read(it, &nodes, &accessors))).collect())
    }

    /// The one that a part names, or else the first.
    pub fn find(&self, part: Option<&str>) -> Result<&AnimationData, Error> {
        let part = part.unwrap_or("animations/0");
        let names = || self.0.iter().map(|(name, _)| name);
        let number =
            names::position(names(), part).or_else(|| names::number_in(part, "animations"));
        match number.and_then(|number| self.0.get(number)) {
            Some((_, data)) => data.as_ref().map_err(Error::clone),
            None => Err(names::missing("animation", part, names())),
        }
    }
}

fn read(
    animation: &json::Animation,
    nodes: &[String],
    accessors: &Accessors<'_>,
) -> Result<AnimationData, Error> {
    let mut data = AnimationData::default();
    for json::Channel { sampler, target } in &animation.channels {
        // Only an extension gives a channel without a node any meaning.
        let Some(node) = target.node else { continue };
        let sampler = item(&animation.samplers, *sampler, "sampler")?;
        let (output, name) = (sampler.output, "animation");
        let (property, values) = match &*target.path {
            "translation" => {
                (TrackProperty::Translation, accessors.floats::<3>(output, name)?.into_flattened())
            }
            "rotation" => {
                (TrackProperty::Rotation, accessors.floats::<4>(output, name)?.into_flattened())
            }
            "scale" => {
                (TrackProperty::Scale, accessors.floats::<3>(output, name)?.into_flattened())
            }
            "weights" => {
                (TrackProperty::Weights, accessors.floats::<1>(output, name)?.into_flattened())
            }
            other => {
                return Err(invalid(format!("it animates `{other:.40}`, which glTF 2.0 has not")));
            }
        };
        data.tracks.push(Track {
            node: item(nodes, node, "node")?.clone(),
            property,
            interpolation: match sampler.interpolation {
                json::Interpolation::Step => Interpolation::Step,
                json::Interpolation::Linear => Interpolation::Linear,
                json::Interpolation::CubicSpline => Interpolation::Cubic,
            },
            times: accessors.floats::<1>(sampler.input, "time")?.into_flattened(),
            values,
        });
    }
    data.check().map(|()| data)
}
