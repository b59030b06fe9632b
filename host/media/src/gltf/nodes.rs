//! A file's nodes as entities have them: with places, lights and cameras.

use std::collections::BTreeSet;
use std::f32::consts::PI;
use std::iter::successors;

use rekindle_api::prelude::*;
use rekindle_api::{Error, MorphWeights};
use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{chosen_scene, walk};
use super::json::{self, item};
use super::names;
use crate::picture::srgb;
use crate::tree::{Tree, TreeNode};

/// The tree of the file's scene, or of the scene or node that `part` names. `path` is the file's.
pub fn tree(root: &json::Root, path: &str, part: Option<&str>) -> Result<Tree, Error> {
    let names = names::of_nodes(root);
    let (tops, is_one_node) = match part {
        Some(part) => tops_named(root, &names, part)?,
        None => (chosen_scene(root)?.nodes.clone(), false),
    };
    let shown: FxHashSet<_> = walk(root, &tops)?.into_iter().map(|(node, _)| node).collect();
    let (roots, needed) = with_supports(root, (&tops, is_one_node), &shown);
    let (mut tree, mut positions) = (Vec::new(), vec![0; root.nodes.len()]);
    for (number, parent) in walk(root, &roots)?.into_iter().filter(|it| needed.contains(&it.0)) {
        let bare = json::Node::default();
        let node = if shown.contains(&number) { &root.nodes[number] } else { &bare };
        let mesh = node.mesh.map(|mesh| item(&root.meshes, mesh, "mesh")).transpose()?;
        let weights = mesh.and_then(|mesh| weights(node, mesh));
        let is_special =
            node.skin.is_some() || node.extensions.instancing.is_some() || weights.is_some();
        let lights = &root.extensions.lights.lights;
        positions[number] = tree.len();
        tree.push(TreeNode {
            name: names[number].clone(),
            parent: parent.map(|parent| positions[parent]),
            place: place(&root.nodes[number]),
            // Nodes that show one mesh as it is share it.
            mesh: node.mesh.map(|mesh| match is_special {
                true => format!("{path}#nodes/{number}"),
                false => format!("{path}#meshes/{mesh}"),
            }),
            weights,
            light: node
                .extensions
                .light
                .as_ref()
                .map(|it| item(lights, it.light, "light").map(light))
                .transpose()?,
            camera: node
                .camera
                .map(|it| item(&root.cameras, it, "camera").map(camera))
                .transpose()?,
        });
    }
    if is_one_node {
        let line = successors(tree.get(positions[tops[0]]), |node| tree.get(node.parent?));
        let origin =
            line.fold(Vec3::ZERO, |point, node| node.place.matrix().transform_point3(point));
        for node in tree.iter_mut().filter(|node| node.parent.is_none()) {
            node.place.translation -= origin;
        }
    }
    Ok(Tree(tree))
}

/// The topmost nodes and all nodes of a tree that has, besides those `shown`, what moves them: their joints, and all
/// that is above either.
fn with_supports(
    root: &json::Root,
    (tops, is_one_node): (&[usize], bool),
    shown: &FxHashSet<usize>,
) -> (Vec<usize>, FxHashSet<usize>) {
    let mut parents = FxHashMap::default();
    for (parent, node) in root.nodes.iter().enumerate() {
        parents.extend(node.children.iter().map(|&child| (child, parent)));
    }
    if !is_one_node {
        tops.iter().for_each(|top| _ = parents.remove(top));
    }
    let skins: BTreeSet<_> = shown.iter().filter_map(|&node| root.nodes[node].skin).collect();
    let joints =
        skins.into_iter().filter_map(|skin| root.skins.get(skin)).flat_map(|skin| &skin.joints);
    let (mut roots, mut needed) = (Vec::new(), FxHashSet::default());
    for &start in tops.iter().chain(joints) {
        let line = successors(Some(start), |node| parents.get(node).copied());
        let highest_new = line.take_while(|&node| needed.insert(node)).last();
        roots.extend(highest_new.filter(|node| !parents.contains_key(node)));
    }
    needed.extend(shown);
    (roots, needed)
}

/// The node or else the scene of this name, and whether it is a node.
pub fn tops_named(
    root: &json::Root,
    names: &[String],
    part: &str,
) -> Result<(Vec<usize>, bool), Error> {
    if let Some(node) = names::position(names, part) {
        return Ok((vec![node], true));
    }
    let scenes = || root.scenes.iter().map(|scene| &scene.name);
    let scene = names::position(scenes(), part).or_else(|| names::number_in(part, "scenes"));
    match scene.and_then(|scene| root.scenes.get(scene)) {
        Some(scene) => Ok((scene.nodes.clone(), false)),
        None => Err(names::missing("node or scene", part, scenes().chain(names))),
    }
}

/// Gives a file without scenes one. It has the file's nodes, or if those show no mesh, a node for each mesh.
pub fn add_missing_scene(root: &mut json::Root) {
    if !root.scenes.is_empty() {
        return;
    }
    if root.nodes.iter().all(|node| node.mesh.is_none()) {
        for (number, mesh) in root.meshes.iter().enumerate() {
            root.nodes.push(json::Node {
                name: mesh.name.clone(),
                mesh: Some(number),
                ..json::Node::default()
            });
        }
    }
    root.scenes.push(json::Scene { name: String::new(), nodes: parentless(root) });
}

pub fn parentless(root: &json::Root) -> Vec<usize> {
    let children: FxHashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
}

fn place(node: &json::Node) -> Transform {
    let (scale, rotation, translation) = match &node.matrix {
        Some(matrix) => taken_apart(Mat4::from_cols_array(matrix)),
        None => (
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            node.translation.into(),
        ),
    };
    // A quantised rotation is only nearly of length 1, and a matrix that makes a line or a point has none.
    let rotation = Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    Transform { rotation, translation, scale }
}

/// The scale, rotation and translation of a matrix, also of one that flattens.
fn taken_apart(mut matrix: Mat4) -> (Vec3, Quat, Vec3) {
    let axis = |at: usize| matrix.col(at % 3).truncate();
    let Some(flat) = (0..3).find(|&at| axis(at) == Vec3::ZERO) else {
        return matrix.to_scale_rotation_translation();
    };
    let across = axis(flat + 1).cross(axis(flat + 2));
    *matrix.col_mut(flat) = across.normalize_or_zero().extend(0.0);
    let (mut scale, rotation, translation) = matrix.to_scale_rotation_translation();
    scale[flat] = 0.0;
    (scale, rotation, translation)
}

fn weights(node: &json::Node, mesh: &json::Mesh) -> Option<MorphWeights> {
    let mut all = MorphWeights::default();
    for (weight, given) in
        all.weights.iter_mut().zip(node.weights.as_ref().unwrap_or(&mesh.weights))
    {
        *weight = *given;
    }
    all.rest = all.weights;
    mesh.primitives.iter().any(|primitive| !primitive.targets.is_empty()).then_some(all)
}

fn light(light: &json::Light) -> Light {
    let [r, g, b] =
        light.color.unwrap_or([1.0; 3]).map(|it| f32::from(srgb(it.clamp(0.0, 1.0))) / 255.0);
    // A white surface gives back the light that falls on it, divided by π.
    let (color, intensity) = (Color::rgb(r, g, b), light.intensity.unwrap_or(1.0) / PI);
    // A light without a range ends where it no longer shows.
    let range = light.range.unwrap_or((intensity * 1000.0).sqrt());
    match light.kind {
        json::LightKind::Directional => Light::directional(color, intensity),
        json::LightKind::Point => Light::point(color, intensity, range),
        json::LightKind::Spot => {
            let angle = light.spot.outer_cone_angle.unwrap_or(PI / 4.0);
            let softness = 1.0 - light.spot.inner_cone_angle / angle;
            Light { softness, ..Light::spot(color, intensity, range, angle) }
        }
    }
}

/// It is not active, since a game's own camera is the one that is wanted.
fn camera(camera: &json::Camera) -> Camera {
    let lens = match (&camera.perspective, &camera.orthographic) {
        (Some(it), _) => {
            let far = it.zfar.unwrap_or(it.znear * 1e7);
            Camera { fov_y: it.yfov, near: it.znear, far, ..Camera::default() }
        }
        (_, Some(it)) => {
            Camera { near: it.znear, far: it.zfar, ..Camera::orthographic(2.0 * it.ymag.abs()) }
        }
        _ => Camera::default(),
    };
    Camera { active: false, ..lens }
}
