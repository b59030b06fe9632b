//! Animations, sorted by the nodes that they move.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rekindle_api::prelude::*;
use rekindle_api::{AnimationData, AssetServer, ModelNode, MorphWeights, TrackProperty};
use rustc_hash::FxHashMap;

use crate::curve::Curve;

/// For how many frames a clip is kept without playing.
const PATIENCE: u32 = 600;

#[derive(Default)]
pub struct NodeCurves {
    pub translation: Option<Curve>,
    pub rotation: Option<Curve>,
    pub scale: Option<Curve>,
    /// One for every four morph targets.
    pub weights: Vec<Curve>,
}

/// By the ids of nodes.
pub type Clip = FxHashMap<u64, NodeCurves>;

/// The clips that have played lately, by their assets' keys, each with the frames since.
#[derive(Default)]
pub struct Clips(FxHashMap<u64, (Rc<Clip>, u32)>);

impl Clips {
    pub fn begin_frame(&mut self) {
        self.0.retain(|_, (_, idle)| {
            *idle += 1;
            *idle < PATIENCE
        });
    }

    pub fn get(&mut self, assets: &AssetServer, handle: Handle<Animation>) -> Option<Rc<Clip>> {
        let (clip, idle) = match self.0.entry(assets.get(handle)?.key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert((by_node(&assets.read(handle)?).into(), 0)),
        };
        *idle = 0;
        Some(Rc::clone(clip))
    }
}

fn by_node(data: &AnimationData) -> Clip {
    let mut clip = Clip::default();
    for track in &data.tracks {
        let curves = clip.entry(ModelNode::id_of(&track.node)).or_default();
        match track.property {
            TrackProperty::Translation => curves.translation = Some(Curve::new(track, 0)),
            TrackProperty::Rotation => curves.rotation = Some(Curve::new(track, 0)),
            TrackProperty::Scale => curves.scale = Some(Curve::new(track, 0)),
            TrackProperty::Weights => {
                let firsts = (0..track.width().min(MorphWeights::CAPACITY)).step_by(4);
                curves.weights = firsts.map(|first| Curve::new(track, first)).collect();
            }
            _ => {}
        }
    }
    clip
}
