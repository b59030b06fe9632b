//! A file's nodes as entities have them: with places, lights and cameras.

use std::f32::consts::PI;

use rekindle_api::prelude::*;
use rekindle_api::{Error, MorphWeights};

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
        None => match chosen_scene(root)? {
            Some(scene) => (scene.nodes.clone(), false),
            None => (parentless(root), false),
        },
    };
    let (mut tree, mut positions) = (Vec::new(), vec![0; root.nodes.len()]);
    for (number, parent) in walk(root, &tops)? {
        let node = &root.nodes[number];
        let mesh = node.mesh.map(|mesh| item(&root.meshes, mesh, "mesh")).transpose()?;
        let weights = mesh.and_then(|mesh| weights(node, mesh));
        let is_special =
            node.skin.is_some() || node.extensions.instancing.is_some() || weights.is_some();
        let lights = &root.extensions.lights.lights;
        positions[number] = tree.len();
        tree.push(TreeNode {
            name: names[number].clone(),
            parent: parent.map(|parent| positions[parent]),
            place: place(node),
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
        tree[0].place.translation = Vec3::ZERO;
    }
    Ok(Tree(tree))
}

/// The node or else the scene of this name, and whether it is a node.
pub fn tops_named(
    root: &json::Root,
    names: &[String],
    part: &str,
) -> Result<(Vec<usize>, bool), Error> {
    let node = names.iter().position(|name| name == part).map(|node| (vec![node], true));
    let scene =
        || root.scenes.iter().find(|it| it.name == part).map(|it| (it.nodes.clone(), false));
    let all = || root.scenes.iter().map(|scene| &scene.name).chain(names);
    node.or_else(scene).ok_or_else(|| names::missing("node or scene", part, all()))
}

pub fn parentless(root: &json::Root) -> Vec<usize> {
    let children: rustc_hash::FxHashSet<_> =
        root.nodes.iter().flat_map(|node| &node.children).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
}

fn place(node: &json::Node) -> Transform {
    let (scale, rotation, translation) = match &node.matrix {
        Some(matrix) => Mat4::from_cols_array(matrix).to_scale_rotation_translation(),
        None => (
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            node.translation.into(),
        ),
    };
    // A quantised rotation is only nearly of length 1, and a flat matrix has none.
    let rotation = Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    Transform { rotation, translation, scale }
}

fn weights(node: &json::Node, mesh: &json::Mesh) -> Option<MorphWeights> {
    let mut all = MorphWeights::default();
    for (weight, given) in
        all.weights.iter_mut().zip(node.weights.as_ref().unwrap_or(&mesh.weights))
    {
        *weight = *given;
    }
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
