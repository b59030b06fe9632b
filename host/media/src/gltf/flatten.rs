//! Makes one mesh of a document's nodes, in their default pose and with their default weights.

use std::borrow::Cow;

use rekindle_api::Error;
use rekindle_api::prelude::*;
use rustc_hash::FxHashMap;

use super::document::{Document, Node};
use super::json::item;
use super::limits::check_size;
use super::primitive::{Attributes, Primitive};
use crate::geometry::Part;
use crate::{Geometry, Opacity, Topology, Vertex};

/// What becomes one part: a material's number, and a topology.
type PartKey = (Option<usize>, Topology);

/// A node, and where it is.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub node: &'a Node,
    pub place: Mat4,
}

pub fn scene(document: &Document) -> Result<Geometry, Error> {
    let shown: Vec<_> = document.scene.iter().map(|&node| document.shown(node)).collect();
    not_empty(flatten(document, &shown, Mat4::IDENTITY)?)
}

pub fn not_empty(geometry: Geometry) -> Result<Geometry, Error> {
    if geometry.parts.is_empty() {
        let text = "it has no triangles, lines or points; export it with a mesh in its scene";
        return Err(Error::new(text));
    }
    Ok(geometry)
}

/// All is moved by `shift` in the end.
pub fn flatten(document: &Document, shown: &[Shown<'_>], shift: Mat4) -> Result<Geometry, Error> {
    let groups = groups(document, shown)?;
    let mut skins = FxHashMap::default();
    for skin in shown.iter().filter_map(|it| it.node.skin.filter(|_| it.node.mesh.is_some())) {
        let matrices =
            document.skins[&skin].iter().map(|it| document.places[it.node] * it.inverse_bind);
        skins.entry(skin).or_insert_with(|| matrices.collect::<Vec<_>>());
    }

    let mut all = Geometry::default();
    for ((material, topology), pieces) in groups {
        let material = material.map(|it| document.materials[&it].clone()).unwrap_or_default();
        let (start, first_vertex) = (all.indices.len() as u32, all.vertices.len());
        for (Shown { node, place }, primitive) in pieces {
            let attributes = morphed(primitive, &node.weights);
            let joints =
                node.skin.filter(|_| !primitive.influences.is_empty()).map(|it| &skins[&it]);
            for &instance in node.instances.as_deref().unwrap_or(&[Mat4::IDENTITY]) {
                let pose = match joints {
                    // Joints alone say where a skinned mesh is, and not its node.
                    Some(joints) => Pose::Skinned(skinned(primitive, joints, shift * instance)?),
                    None => Pose::Rigid(Placement::new(shift * place * instance)),
                };
                append(&mut all, primitive, &attributes, &pose);
            }
        }
        if material.opacity == Opacity::Solid {
            all.vertices[first_vertex..].iter_mut().for_each(|it| it.color[3] = u16::MAX);
        }
        all.parts.push(Part { indices: start..all.indices.len() as u32, topology, material });
    }
    Ok(all)
}

/// Primitives, each with a node that shows it.
type Pieces<'a> = Vec<(Shown<'a>, &'a Primitive)>;

/// Sorts the nodes' primitives into parts, unless together they are too large.
pub fn groups<'a>(
    document: &'a Document,
    shown: &[Shown<'a>],
) -> Result<Vec<(PartKey, Pieces<'a>)>, Error> {
    let (mut groups, mut by_key) = (Vec::new(), FxHashMap::default());
    let (mut vertices, mut indices) = (0usize, 0usize);
    for &shown @ Shown { node, .. } in shown {
        let copies = node.instances.as_ref().map_or(1, Vec::len);
        let Some(mesh) = node.mesh else { continue };
        for primitive in document.meshes[&mesh].as_ref().map_err(Error::clone)? {
            let count = match is_faceted(primitive) {
                true => primitive.indices.len(),
                false => primitive.attributes.positions.len(),
            };
            vertices = vertices.saturating_add(count.saturating_mul(copies));
            indices = indices.saturating_add(primitive.indices.len().saturating_mul(copies));
            check_size(vertices, indices)?;
            let key = (primitive.material, primitive.topology);
            let at = *by_key.entry(key).or_insert_with(|| {
                groups.push((key, Pieces::new()));
                groups.len() - 1
            });
            groups[at].1.push((shown, primitive));
        }
    }
    Ok(groups)
}

/// Whether each triangle gets vertices of its own, with its normal.
pub fn is_faceted(primitive: &Primitive) -> bool {
    primitive.topology == Topology::Triangles && primitive.attributes.normals.is_empty()
}

fn morphed<'a>(primitive: &'a Primitive, weights: &[f32]) -> Cow<'a, Attributes> {
    fn add<const N: usize>(values: &mut [[f32; N]], changes: &[[f32; N]], weight: f32) {
        for (value, change) in values.as_flattened_mut().iter_mut().zip(changes.as_flattened()) {
            *value += change * weight;
        }
    }

    let mut attributes = Cow::Borrowed(&primitive.attributes);
    for (target, &weight) in primitive.targets.iter().zip(weights).filter(|it| *it.1 != 0.0) {
        let Attributes { positions, normals, tangents, uvs, colors } = attributes.to_mut();
        add(positions, &target.positions, weight);
        add(normals, &target.normals, weight);
        add(tangents, &target.tangents, weight);
        add(&mut uvs[0], &target.uvs[0], weight);
        add(&mut uvs[1], &target.uvs[1], weight);
        add(colors, &target.colors, weight);
    }
    attributes
}

/// Where a primitive's vertices go.
enum Pose {
    Rigid(Placement),
    /// A matrix for each vertex.
    Skinned(Vec<Mat4>),
}

impl Pose {
    fn of(&self, vertex: usize) -> Placement {
        match self {
            Self::Rigid(placement) => *placement,
            Self::Skinned(matrices) => Placement::new(matrices[vertex]),
        }
    }
}

#[derive(Clone, Copy)]
struct Placement {
    matrix: Mat4,
    /// For normals.
    turn: Mat3,
    is_mirrored: bool,
}

impl Placement {
    fn new(matrix: Mat4) -> Self {
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(matrix);
        // Quantised positions come with scales whose cubes are too small for an `f32`.
        let longest = x.abs().max(y.abs()).max(z.abs()).max_element().max(f32::MIN_POSITIVE);
        let [x, y, z] = [x, y, z].map(|axis| axis / longest);
        // The cofactors turn normals rightly under any scale.
        let turn = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let is_mirrored = x.dot(turn.x_axis) < 0.0;
        Self { matrix, turn: if is_mirrored { -turn } else { turn }, is_mirrored }
    }
}

pub fn is_mirrored(matrix: &Mat4) -> bool {
    Placement::new(*matrix).is_mirrored
}

fn skinned(primitive: &Primitive, joints: &[Mat4], instance: Mat4) -> Result<Vec<Mat4>, Error> {
    let matrix = |vertex: usize| {
        let (mut sum, mut total) = (Mat4::ZERO, 0.0);
        for set in &primitive.influences {
            for (joint, weight) in set.joints[vertex].into_iter().zip(set.weights[vertex]) {
                if weight != 0.0 {
                    sum += *item(joints, joint.into(), "joint")? * weight;
                    total += weight;
                }
            }
        }
        // Quantised weights only nearly add up to 1. A vertex without any follows the first joint.
        let first = joints.first().copied().unwrap_or_default();
        Ok(instance * if total > 0.0 { sum / total } else { first })
    };
    (0..primitive.attributes.positions.len()).map(matrix).collect()
}

fn vertex(attributes: &Attributes, at: usize, placement: Placement) -> Vertex {
    let Placement { matrix, turn, is_mirrored } = placement;
    let normal =
        attributes.normals.get(at).map(|&it| (turn * Vec3::from(it)).normalize_or(Vec3::Y));
    let tangent = attributes.tangents.get(at).filter(|_| normal.is_some()).map(|&[x, y, z, w]| {
        let sign = if (w < 0.0) == is_mirrored { 1.0 } else { -1.0 };
        let tangent = matrix.transform_vector3(vec3(x, y, z)).try_normalize();
        tangent.map_or(Vec4::ZERO, |it| it.extend(sign)).to_array()
    });
    let color = attributes.colors.get(at);
    Vertex {
        position: matrix.transform_point3(attributes.positions[at].into()).into(),
        normal: normal.unwrap_or(Vec3::ZERO).into(),
        uvs: attributes.uvs.each_ref().map(|uvs| uvs.get(at).copied().unwrap_or_default()),
        color: color.map_or([u16::MAX; 4], |it| it.map(|part| (part * 65535.0 + 0.5) as u16)),
        tangent: tangent.map_or([0; 4], |it| it.map(|part| (part * 127.0).round() as i8)),
    }
}

fn append(all: &mut Geometry, primitive: &Primitive, attributes: &Attributes, pose: &Pose) {
    let placed = |at: u32| vertex(attributes, at as usize, pose.of(at as usize));
    let base = all.vertices.len() as u32;
    if !is_faceted(primitive) {
        all.vertices.extend((0..attributes.positions.len() as u32).map(placed));
    }
    if primitive.topology != Topology::Triangles {
        all.indices.extend(primitive.indices.iter().map(|index| base + index));
        return;
    }
    for &[a, b, c] in primitive.indices.as_chunks().0 {
        let triangle = if pose.of(a as usize).is_mirrored { [a, c, b] } else { [a, b, c] };
        if is_faceted(primitive) {
            let (corners, first) = (triangle.map(placed), all.vertices.len() as u32);
            let [a, b, c] = corners.map(|vertex| Vec3::from(vertex.position));
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y).into();
            all.vertices.extend(corners.map(|vertex| Vertex { normal, ..vertex }));
            all.indices.extend(first..first + 3);
        } else {
            all.indices.extend(triangle.map(|index| base + index));
        }
    }
}
