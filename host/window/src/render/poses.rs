//! Tells the shader where the joints of each rigged mesh are, and the weights of its morph targets.
//!
//! A pose is a run of four numbers each. The first has the rig's sets of joints, its stride, and how many targets
//! have a weight. Three rows of the entity's own matrix follow, then each such target's number and weight, and then
//! three rows for each joint.

use rekindle_api::prelude::*;
use rekindle_api::{ModelNode, MorphWeights};
use rekindle_media::{Joint, Rig};
use rustc_hash::FxHashMap;

use super::culling::Extent;
use super::places::{Placed, Places};

/// The instance holds a pose's position as an `f32`, and any device lets a shader read so much.
const MAX_ITEMS: usize = 1 << 23;

/// A rig, without what it has for each vertex.
pub struct Skeleton {
    joints: Vec<Joint>,
    target_reaches: Vec<f32>,
    sets: usize,
    stride: usize,
}

impl Skeleton {
    pub fn of(rig: &Rig) -> Self {
        Self {
            joints: rig.joints.clone(),
            target_reaches: rig.target_reaches.clone(),
            sets: rig.sets,
            stride: rig.stride(),
        }
    }
}

pub struct Pose {
    /// Where it starts among the frame's poses.
    pub start: u32,
    /// The ball that holds the mesh.
    pub centre: Vec3,
    pub radius: f32,
    pub is_mirrored: bool,
}

#[derive(Default)]
pub struct Poses {
    pub items: Vec<[f32; 4]>,
    /// Where each node is, by its instance and its id. It is filled when a skin first asks.
    nodes: FxHashMap<(Entity, u64), Mat4>,
    has_warned: bool,
}

impl Poses {
    pub fn clear(&mut self) {
        self.items.clear();
        self.nodes.clear();
    }

    /// Adds the pose of an entity at `place`, whose mesh has this skeleton and this radius.
    pub fn add(
        &mut self,
        places: &Places<'_>,
        (entity, place): (Entity, Mat4),
        skeleton: &Skeleton,
        radius: f32,
    ) -> Option<Pose> {
        let (scene, start) = (&places.app.scene, self.items.len());
        if start + 4 + MorphWeights::CAPACITY + 3 * skeleton.joints.len() > MAX_ITEMS {
            if !std::mem::replace(&mut self.has_warned, true) {
                warn!(target: "renderer", "only {} joints are drawn at once", MAX_ITEMS / 3);
            }
            return None;
        }
        self.items.push([skeleton.sets as f32, skeleton.stride as f32, 0.0, 0.0]);
        self.add_rows(&place);
        let weights = scene.get::<MorphWeights>(entity).map_or(&[][..], |it| &it.weights);
        let mut morphed = 0.0;
        for (target, (&weight, reach)) in weights.iter().zip(&skeleton.target_reaches).enumerate() {
            if weight.is_normal() {
                self.items.push([target as f32, weight, 0.0, 0.0]);
                self.items[start][2] += 1.0;
                morphed += weight.abs() * reach;
            }
        }

        let mut pose = None;
        let mut include = |origin: &Mat4, reach: f32, skin: &Mat4| {
            let (at, is_mirrored) = (origin.w_axis.truncate(), skin.determinant() < 0.0);
            let pose = pose.get_or_insert(Pose {
                start: start as u32,
                centre: at,
                radius: 0.0,
                is_mirrored,
            });
            let reach = reach * Extent::of_matrix(origin).stretch()
                + morphed * Extent::of_matrix(skin).stretch();
            pose.radius = pose.radius.max(at.distance(pose.centre) + reach);
        };
        if skeleton.joints.is_empty() {
            include(&place, radius, &place);
        } else if self.nodes.is_empty() {
            let nodes = scene.query_ref::<(&ModelNode, Placed<'_>)>();
            self.nodes.extend(
                nodes.map(|(node, placed)| ((node.instance, node.id), places.matrix(placed))),
            );
        }
        let instance = scene.get::<ModelNode>(entity).map_or(Entity::NONE, |node| node.instance);
        for joint in &skeleton.joints {
            // Where a joint is gone, its part of the mesh is as it was bound.
            let found = self.nodes.get(&(instance, joint.node)).copied();
            let at = found.unwrap_or_else(|| place * joint.inverse_bind.inverse());
            let skin = at * joint.inverse_bind;
            if let Some(reach) = joint.reach {
                include(&at, reach, &skin);
            }
            self.add_rows(&skin);
        }
        pose
    }

    fn add_rows(&mut self, matrix: &Mat4) {
        self.items.extend(&matrix.transpose().to_cols_array_2d()[..3]);
    }
}
