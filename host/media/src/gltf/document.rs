//! The scene of a glTF file, checked and unpacked. Things keep the numbers that the file gives them.

use std::collections::{BTreeMap, BTreeSet};

use rekindle_api::log::Level;
use rekindle_api::prelude::*;
use rekindle_api::{Error, MorphWeights};

use super::accessors::Accessors;
use super::flatten::Shown;
use super::json::{self, invalid, item};
use super::primitive::{Primitive, Wanted};
use super::source::Source;
use super::{Memory, Notes, materials, nodes};
use crate::Material;

/// How much of a file is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    /// What its scene shows in its default pose.
    Scene,
    /// Every node, mesh and morph target.
    Everything,
}

pub struct Document {
    /// All of the file's, since a joint may be outside the scene.
    pub nodes: Vec<Node>,
    /// Where each is in its scene.
    pub places: Vec<Mat4>,
    /// The nodes in scope, each before its children.
    pub scene: Vec<usize>,
    /// These three have only what is in scope. A broken mesh spoils only what shows it.
    pub meshes: BTreeMap<usize, Result<Vec<Primitive>, Error>>,
    pub skins: BTreeMap<usize, Vec<Joint>>,
    pub materials: BTreeMap<usize, Material>,
}

#[derive(Default)]
pub struct Node {
    /// Within its parent.
    pub matrix: Mat4,
    pub parent: Option<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    /// Of its mesh's morph targets.
    pub weights: Vec<f32>,
    /// Where the copies of its mesh are within it, if there are copies.
    pub instances: Option<Vec<Mat4>>,
}

pub struct Joint {
    pub node: usize,
    /// From the mesh to the joint, as they were bound.
    pub inverse_bind: Mat4,
}

impl Document {
    pub fn read(source: &Source<'_>, scope: Scope, memory: &mut Memory) -> Result<Self, Error> {
        let (root, accessors) = (&source.json, Accessors::new(source));
        let mut nodes: Vec<_> = root.nodes.iter().map(Node::new).collect();
        let scene = match scope {
            Scope::Everything => link(root, &nodes::parentless(root), &mut nodes)?,
            Scope::Scene => link(root, &chosen_scene(root)?.nodes, &mut nodes)?,
        };

        let (mut weighted, mut skins) = (BTreeMap::<usize, Vec<bool>>::new(), BTreeMap::new());
        if scope == Scope::Everything {
            weighted.extend(
                root.meshes.iter().map(|mesh| all_targets(mesh, &mut memory.notes)).enumerate(),
            );
        }
        for &number in &scene {
            let (node, described) = (&mut nodes[number], &root.nodes[number]);
            let Some(mesh) = node.mesh else { continue };
            let default = &item(&root.meshes, mesh, "mesh")?.weights;
            let weights = described.weights.as_ref().unwrap_or(default);
            source.budget.spend(weights.len(), size_of::<f32>())?;
            node.weights.clone_from(weights);
            let targets = weighted.entry(mesh).or_default();
            targets.resize(targets.len().max(weights.len()), false);
            for (is_weighted, &weight) in targets.iter_mut().zip(weights) {
                *is_weighted |= weight != 0.0;
            }
            if let Some(instancing) = &described.extensions.instancing {
                node.instances = instances(&instancing.attributes, &accessors, &mut memory.notes)?;
                source
                    .budget
                    .spend(node.instances.as_ref().map_or(0, Vec::len), size_of::<Mat4>())?;
            }
            if let Some(skin) = node.skin.filter(|skin| !skins.contains_key(skin)) {
                skins.insert(skin, joints(root, item(&root.skins, skin, "skin")?, &accessors)?);
            }
        }

        let pieces = weighted.keys().flat_map(|&mesh| &root.meshes[mesh].primitives);
        let used: BTreeSet<_> = pieces.filter_map(|it| it.material).collect();
        let (materials, meshes) = materials::read(source, &used, memory, |notes| {
            let mut meshes = BTreeMap::new();
            for (&mesh, targets) in &weighted {
                meshes.insert(mesh, primitives(source, mesh, targets, &accessors, notes));
            }
            meshes
        })?;
        if scope == Scope::Scene {
            note_what_is_left_out(root, &scene, &mut memory.notes);
        }
        Ok(Self { places: places(&nodes)?, nodes, scene, meshes, skins, materials })
    }

    pub fn shown(&self, node: usize) -> Shown<'_> {
        Shown { node: &self.nodes[node], place: self.places[node] }
    }
}

impl Node {
    fn new(node: &json::Node) -> Self {
        let matrix = match &node.matrix {
            Some(matrix) => Mat4::from_cols_array(matrix),
            None => matrix_of(Some(node.translation), node.rotation, node.scale),
        };
        Self { matrix, mesh: node.mesh, skin: node.skin, ..Self::default() }
    }
}

fn matrix_of(at: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Mat4 {
    // A quantised rotation is only nearly of length 1.
    let rotation = rotation.and_then(|it| Vec4::from(it).try_normalize());
    Mat4::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        at.unwrap_or_default().into(),
    )
}

/// The scene that the file names, unless that is empty and another is not.
pub fn chosen_scene(root: &json::Root) -> Result<&json::Scene, Error> {
    let named = root.scene.map(|scene| item(&root.scenes, scene, "scene")).transpose()?;
    let filled = named.into_iter().chain(&root.scenes).find(|scene| !scene.nodes.is_empty());
    filled.map_or_else(|| item(&root.scenes, 0, "scene"), Ok)
}

/// Lists the nodes from `tops` downwards, each with its parent.
pub fn walk(root: &json::Root, tops: &[usize]) -> Result<Vec<(usize, Option<usize>)>, Error> {
    let (mut all, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    let mut pending: Vec<_> = tops.iter().rev().map(|&node| (node, None)).collect();
    while let Some((number, parent)) = pending.pop() {
        let children = &item(&root.nodes, number, "node")?.children;
        if !seen.insert(number) {
            return Err(invalid(format!("its node {number} is in the scene twice")));
        }
        all.push((number, parent));
        pending.extend(children.iter().rev().map(|&child| (child, Some(number))));
    }
    Ok(all)
}

/// Lists the nodes from `tops` downwards, and gives every node of the file its parent.
fn link(root: &json::Root, tops: &[usize], nodes: &mut [Node]) -> Result<Vec<usize>, Error> {
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in node.children.iter().filter(|&&child| child < root.nodes.len()) {
            nodes[child].parent = Some(parent);
        }
    }
    let scene = walk(root, tops)?;
    for &(number, parent) in &scene {
        nodes[number].parent = parent;
    }
    Ok(scene.into_iter().map(|(number, _)| number).collect())
}

/// Where each node is in the scene.
fn places(nodes: &[Node]) -> Result<Vec<Mat4>, Error> {
    let (mut places, mut line) = (vec![None; nodes.len()], Vec::new());
    for number in 0..nodes.len() {
        let mut next = Some(number);
        while let Some(node) = next.filter(|&node| places[node].is_none()) {
            if line.len() == nodes.len() {
                return Err(invalid(format!("its node {node} is its own ancestor")));
            }
            line.push(node);
            next = nodes[node].parent;
        }
        let mut place = next.and_then(|known| places[known]).unwrap_or(Mat4::IDENTITY);
        while let Some(node) = line.pop() {
            place *= nodes[node].matrix;
            places[node] = Some(place);
        }
    }
    Ok(places.into_iter().flatten().collect())
}

/// Has all of a mesh's morph targets read, and notes what of them cannot move.
fn all_targets(mesh: &json::Mesh, notes: &mut Notes) -> Vec<bool> {
    let count = mesh.primitives.iter().map(|it| it.targets.len()).max().unwrap_or(0);
    if count > MorphWeights::CAPACITY {
        let (name, most) = (&mesh.name, MorphWeights::CAPACITY);
        notes.insert((
            Level::Warn,
            format!("is drawn with only the first {most} morph targets of its mesh `{name}`"),
        ));
    }
    let mut morphed = mesh.primitives.iter().flat_map(|it| &it.targets).flat_map(|it| it.keys());
    if morphed.any(|name| name.starts_with("COLOR") || name.starts_with("TEXCOORD")) {
        let note =
            format!("is drawn without morphing the colours or UVs of its mesh `{}`", mesh.name);
        notes.insert((Level::Warn, note));
    }
    vec![true; count]
}

fn instances(
    attributes: &json::Attributes,
    accessors: &Accessors<'_>,
    notes: &mut Notes,
) -> Result<Option<Vec<Mat4>>, Error> {
    fn read<const N: usize>(
        attributes: &json::Attributes,
        name: &str,
        accessors: &Accessors<'_>,
    ) -> Result<Vec<[f32; N]>, Error> {
        attributes.get(name).map_or(Ok(Vec::new()), |&accessor| accessors.floats(accessor, name))
    }

    if attributes.contains_key("_COLOR_0") {
        let note = "is drawn without the colours of its instances; give their mesh a material";
        notes.insert((Level::Warn, note.into()));
    }
    let places = read(attributes, "TRANSLATION", accessors)?;
    let rotations = read(attributes, "ROTATION", accessors)?;
    let scales = read(attributes, "SCALE", accessors)?;
    let count = places.len().max(rotations.len()).max(scales.len());
    let matrix = |at: usize| {
        matrix_of(places.get(at).copied(), rotations.get(at).copied(), scales.get(at).copied())
    };
    Ok((count > 0).then(|| (0..count).map(matrix).collect()))
}

fn joints(
    root: &json::Root,
    skin: &json::Skin,
    accessors: &Accessors<'_>,
) -> Result<Vec<Joint>, Error> {
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => accessors.floats(accessor, "inverse bind matrix")?,
        None => vec![Mat4::IDENTITY.to_cols_array(); skin.joints.len()],
    };
    let joint = |(at, &node)| {
        item(&root.nodes, node, "node")?;
        let inverse_bind = Mat4::from_cols_array(item(&matrices, at, "inverse bind matrix")?);
        Ok(Joint { node, inverse_bind })
    };
    skin.joints.iter().enumerate().map(joint).collect()
}

fn primitives(
    source: &Source<'_>,
    mesh: usize,
    targets: &[bool],
    accessors: &Accessors<'_>,
    notes: &mut Notes,
) -> Result<Vec<Primitive>, Error> {
    let (root, mut all) = (&source.json, Vec::new());
    for described in &root.meshes[mesh].primitives {
        let material = described.material.map(|it| item(&root.materials, it, "material"));
        let material = material.transpose()?;
        let uv_sets = material.map_or([Some(0), None], materials::uv_sets);
        let Some(primitive) = Primitive::read(described, Wanted { uv_sets, targets }, accessors)?
        else {
            let note = format!("is drawn without a piece of its mesh {mesh} that lacks positions");
            notes.insert((Level::Warn, note));
            continue;
        };
        // The list of a strip or a loop is longer than what was read for it.
        source.budget.spend(primitive.indices.len(), size_of::<u32>())?;
        for (_, texture) in material.into_iter().flat_map(materials::textures) {
            let name = format!("TEXCOORD_{}", materials::uv_set(texture));
            if !described.attributes.contains_key(&name) {
                let note = format!(
                    "lacks the {name} that a texture of its mesh {mesh} needs, so that shows as one \
                     colour; export it with its UVs"
                );
                notes.insert((Level::Warn, note));
            }
        }
        all.push(primitive);
    }
    Ok(all)
}

/// Notes what the file has and no mesh can have. That is no fault of the file's.
fn note_what_is_left_out(root: &json::Root, scene: &[usize], notes: &mut Notes) {
    let nodes = || scene.iter().filter_map(|&node| root.nodes.get(node));
    let kinds = [
        ("animations", !root.animations.is_empty()),
        ("cameras", nodes().any(|node| node.camera.is_some())),
        ("lights", nodes().any(|node| node.extensions.light.is_some())),
        ("other scenes", root.scenes.iter().filter(|it| !it.nodes.is_empty()).count() > 1),
    ];
    let names: Vec<_> = kinds.iter().filter(|(_, is_there)| *is_there).map(|it| it.0).collect();
    if !names.is_empty() {
        notes.insert((
            Level::Info,
            format!("is one mesh, without its {}; a `Model` has them", names.join(" and ")),
        ));
    }
}
