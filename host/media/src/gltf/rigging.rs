//! Gathers how joints and morph targets move the vertices of a node's mesh.

use rekindle_api::prelude::*;
use rekindle_api::{Error, ModelNode, MorphWeights};

use super::document::{Document, Node};
use super::flatten::{Shown, groups, is_faceted, is_mirrored};
use super::json::item;
use super::limits::check_rig;
use super::primitive::{Attributes, Primitive};
use crate::rig::{Joint, Rig};

/// Its vertices are in the order that `flatten` gives them. There is none if nothing moves them.
pub fn rig(document: &Document, node: &Node, names: &[String]) -> Result<Option<Rig>, Error> {
    let shown = [Shown { node, place: Mat4::IDENTITY }];
    let pieces = groups(document, &shown)?.into_iter().flat_map(|(_, pieces)| pieces);
    let primitives: Vec<_> = pieces.map(|(_, primitive)| primitive).collect();
    let most =
        |count: fn(&Primitive) -> usize| primitives.iter().map(|it| count(it)).max().unwrap_or(0);
    let sets = node.skin.map_or(0, |_| most(|it| it.influences.len()));
    let targets = most(|it| it.targets.len()).min(MorphWeights::CAPACITY);
    if sets + targets == 0 {
        return Ok(None);
    }

    let joints = node
        .skin
        .filter(|_| sets > 0)
        .iter()
        .flat_map(|skin| &document.skins[skin])
        .map(|joint| Joint {
            node: ModelNode::id_of(&names[joint.node]),
            inverse_bind: joint.inverse_bind,
            reach: None,
        })
        .collect();
    let mut rig = Rig { joints, sets, target_reaches: vec![0.0; targets], data: Vec::new() };
    for primitive in primitives {
        for instance in node.instances.as_deref().unwrap_or(&[Mat4::IDENTITY]) {
            let sources = sources(primitive, is_mirrored(instance));
            check_rig(rig.data.len() + sources.len() * rig.stride())?;
            for (at, &vertex) in sources.iter().enumerate() {
                let position =
                    instance.transform_point3(primitive.attributes.positions[vertex].into());
                add_influences(&mut rig, primitive, vertex, position)?;
                let face = is_faceted(primitive).then(|| &sources[at / 3 * 3..][..3]);
                add_targets(&mut rig, primitive, (vertex, face), instance);
            }
        }
    }
    Ok(Some(rig))
}

/// The primitive's vertex that each vertex of the mesh comes from.
fn sources(primitive: &Primitive, is_mirrored: bool) -> Vec<usize> {
    if !is_faceted(primitive) {
        return (0..primitive.attributes.positions.len()).collect();
    }
    let turned = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
    primitive.indices.as_chunks().0.iter().flat_map(turned).map(|at| at as usize).collect()
}

fn add_influences(
    rig: &mut Rig,
    primitive: &Primitive,
    vertex: usize,
    position: Vec3,
) -> Result<(), Error> {
    let total: f32 = primitive.influences.iter().flat_map(|set| set.weights[vertex]).sum();
    for set in 0..rig.sets {
        // Quantised weights only nearly add up to 1. A vertex without any follows the first joint.
        let (joints, weights) = match primitive.influences.get(set) {
            Some(it) if total > 0.0 => (it.joints[vertex], it.weights[vertex].map(|it| it / total)),
            _ if total <= 0.0 && set == 0 => ([0; 4], [1.0, 0.0, 0.0, 0.0]),
            _ => ([0; 4], [0.0; 4]),
        };
        let mut used = [0.0; 4];
        for slot in (0..4).filter(|&slot| weights[slot] != 0.0) {
            let number = usize::from(joints[slot]);
            let distance = item(&rig.joints, number, "joint")?
                .inverse_bind
                .transform_point3(position)
                .length();
            let reach = &mut rig.joints[number].reach;
            *reach = Some(reach.unwrap_or(0.0).max(distance));
            used[slot] = joints[slot].into();
        }
        rig.data.extend([used, weights]);
    }
    Ok(())
}

/// `face` has the corners of the vertex's triangle, where that gives it its normal.
fn add_targets(
    rig: &mut Rig,
    primitive: &Primitive,
    (vertex, face): (usize, Option<&[usize]>),
    instance: &Mat4,
) {
    let at =
        |list: &[[f32; 3]], vertex: usize| list.get(vertex).map_or(Vec3::ZERO, |&it| it.into());
    let none = Attributes::default();
    for (number, reach) in rig.target_reaches.iter_mut().enumerate() {
        let target = primitive.targets.get(number).unwrap_or(&none);
        let face_normal = |corners: &[usize], weight: f32| {
            let [a, b, c] = [0, 1, 2].map(|it| {
                let corner = at(&primitive.attributes.positions, corners[it])
                    + at(&target.positions, corners[it]) * weight;
                instance.transform_point3(corner)
            });
            (b - a).cross(c - a).normalize_or(Vec3::Y)
        };
        let shift = instance.transform_vector3(at(&target.positions, vertex));
        let turn = match face {
            Some(corners) => face_normal(corners, 1.0) - face_normal(corners, 0.0),
            None => {
                let turn = at(&target.normals, vertex);
                instance.transform_vector3(turn).normalize_or_zero() * turn.length()
            }
        };
        *reach = reach.max(shift.length());
        rig.data.extend([shift, turn].map(|it| it.extend(0.0).to_array()));
    }
}
