//! Triangles, lines and points.

use std::ops::Range;

use rekindle_api::prelude::*;

use crate::{Material, Rig};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    /// Zero for a point or a line that is not lit.
    pub normal: [f32; 3],
    /// Two pairs of texture coordinates.
    pub uvs: [[f32; 2]; 2],
    /// In linear light, where `u16::MAX` is 1.
    pub color: [u16; 4],
    /// The normal map's X, and the sign of its Y, where 127 is 1. Zeros leave them to the shader.
    pub tangent: [i8; 4],
}

impl Vertex {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self {
            position: position.into(),
            normal: normal.into(),
            uvs: [uv.into(); 2],
            color: [u16::MAX; 4],
            tangent: [0; 4],
        }
    }
}

/// What a part's indices stand for: one for a point, two for a line, and three, anticlockwise, for
/// a triangle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topology {
    Points,
    Lines,
    Triangles,
}

/// All of a mesh that has one material and one topology.
pub struct Part {
    pub indices: Range<u32>,
    pub topology: Topology,
    pub material: Material,
}

#[derive(Default)]
pub struct Geometry {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
    /// Present if joints or morph targets move it.
    pub rig: Option<Rig>,
}

impl Geometry {
    /// One solid part of triangles.
    pub fn plain(vertices: Vec<Vertex>, indices: Vec<u32>) -> Self {
        let (all, material) = (0..indices.len() as u32, Material::default());
        let part = Part { indices: all, topology: Topology::Triangles, material };
        Self { vertices, indices, parts: vec![part], rig: None }
    }

    /// The least and the greatest corner of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        box_around(self.vertices.iter())
    }

    /// The middle of the box around the vertices of a part.
    pub fn middle_of(&self, indices: &Range<u32>) -> Vec3 {
        let indices = &self.indices[indices.start as usize..indices.end as usize];
        let [min, max] = box_around(indices.iter().map(|&at| &self.vertices[at as usize]));
        min.midpoint(max)
    }

    /// The numbers of each triangle's vertices.
    pub fn triangle_indices(&self) -> impl Iterator<Item = &[u32; 3]> {
        let parts = self.parts.iter().filter(|part| part.topology == Topology::Triangles);
        parts
            .map(|part| &self.indices[part.indices.start as usize..part.indices.end as usize])
            .flat_map(|indices| indices.as_chunks::<3>().0)
    }

    /// The corners of each triangle.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let corner = |at: u32| self.vertices[at as usize].position.into();
        self.triangle_indices().map(move |corners| corners.map(corner))
    }
}

fn box_around<'a>(vertices: impl Iterator<Item = &'a Vertex>) -> [Vec3; 2] {
    let boxes = vertices.map(|vertex| [Vec3::from(vertex.position); 2]);
    boxes.reduce(|[min, max], [it, _]| [min.min(it), max.max(it)]).unwrap_or_default()
}
