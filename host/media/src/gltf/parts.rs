//! The meshes that a path can name within a file, as `kit.glb#Tree` does.

use rekindle_api::Error;
use rekindle_api::prelude::*;

use super::document::{Document, Node, walk};
use super::flatten::{Shown, flatten};
use super::{json, names, nodes, rigging};
use crate::Geometry;

pub struct Parts {
    root: json::Root,
    document: Document,
    node_names: Vec<String>,
}

impl Parts {
    pub fn new(root: json::Root, document: Document) -> Self {
        Self { node_names: names::of_nodes(&root), root, document }
    }

    pub fn mesh(&self, part: &str) -> Result<Geometry, Error> {
        let Self { root, document, node_names } = self;
        // A model's nodes ask for these two. One that a save has taken away is no error, since its node goes too.
        if let Some(mesh) = names::number_in(part, "meshes") {
            return if mesh < root.meshes.len() {
                self.bare(mesh)
            } else {
                Ok(Geometry::default())
            };
        }
        if let Some(node) = names::number_in(part, "nodes") {
            return document.nodes.get(node).map_or(Ok(Geometry::default()), |it| self.of_node(it));
        }

        let (tops, is_one_node) = match nodes::tops_named(root, node_names, part) {
            Ok(found) => found,
            Err(error) => {
                return self.bare(
                    names::position(root.meshes.iter().map(|it| &it.name), part).ok_or(error)?,
                );
            }
        };
        let origin =
            if is_one_node { document.places[tops[0]].w_axis.truncate() } else { Vec3::ZERO };
        let shown: Vec<_> =
            walk(root, &tops)?.iter().map(|&(node, _)| document.shown(node)).collect();
        super::flatten::not_empty(flatten(document, &shown, Mat4::from_translation(-origin))?)
    }

    /// A mesh in its own space, with its default weights.
    fn bare(&self, mesh: usize) -> Result<Geometry, Error> {
        let node = Node {
            mesh: Some(mesh),
            weights: self.root.meshes[mesh].weights.clone(),
            ..Node::default()
        };
        flatten(&self.document, &[Shown { node: &node, place: Mat4::IDENTITY }], Mat4::IDENTITY)
    }

    /// A node's mesh in the node's space, left for its joints and weights to move.
    fn of_node(&self, node: &Node) -> Result<Geometry, Error> {
        let unposed =
            Node { mesh: node.mesh, instances: node.instances.clone(), ..Node::default() };
        let shown = [Shown { node: &unposed, place: Mat4::IDENTITY }];
        let mut geometry = flatten(&self.document, &shown, Mat4::IDENTITY)?;
        geometry.rig = rigging::rig(&self.document, node, &self.node_names)?;
        Ok(geometry)
    }
}
