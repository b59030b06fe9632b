//! Animations, sorted by the nodes that they move.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rekindle_api::prelude::*;
use rekindle_api::{AnimationData, AssetServer, ModelNode, MorphWeights, Scene, TrackProperty};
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

struct Kept {
    clip: Rc<Clip>,
    /// The frames since it last played.
    idle: u32,
    /// Whether it has been compared with the nodes of a model.
    is_checked: bool,
}

/// The clips that have played lately, by their assets' keys.
#[derive(Default)]
pub struct Clips(FxHashMap<u64, Kept>);

impl Clips {
    pub fn begin_frame(&mut self) {
        self.0.retain(|_, kept| {
            kept.idle += 1;
            kept.idle < PATIENCE
        });
    }

    /// Warns if the clip fits no node of the first instance that plays it.
    pub fn get(
        &mut self,
        (assets, scene): (&AssetServer, &Scene),
        handle: Handle<Animation>,
        instance: Entity,
    ) -> Option<Rc<Clip>> {
        let kept = match self.0.entry(assets.get(handle)?.key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Kept {
                clip: by_node(&assets.read(handle)?).into(),
                idle: 0,
                is_checked: false,
            }),
        };
        kept.idle = 0;
        if !kept.is_checked && scene.children(instance).iter().any(|&it| scene.has::<ModelNode>(it))
        {
            kept.is_checked = true;
            let mut nodes =
                scene.query_ref::<&ModelNode>().filter(|node| node.instance == instance);
            if !nodes.any(|node| kept.clip.contains_key(&node.id))
                && let Some(track) = assets.read::<AnimationData>(handle)?.tracks.first()
            {
                let (path, node) = (assets.info(handle)?.path, &track.node);
                warn!(
                    "`{path}` moves nothing, since the model of {instance} has none of its nodes, such as `{node}`; give the nodes the same names in both"
                );
            }
        }
        Some(Rc::clone(&kept.clip))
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
