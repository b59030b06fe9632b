//! Triangles.

use std::ops::Range;
use std::sync::Arc;

use rekindle_api::prelude::*;

use super::{Opacity, Picture};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
    /// In linear light.
    pub color: [f32; 4],
}

impl Vertex {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position: position.into(), normal: normal.into(), uv: uv.into(), color: [1.0; 4] }
    }
}

/// Triangles of one material.
pub struct Part {
    pub indices: Range<u32>,
    pub picture: Option<Arc<Picture>>,
    pub opacity: Opacity,
    pub double_sided: bool,
}

#[derive(Default)]
pub struct Geometry {
    pub vertices: Vec<Vertex>,
    /// Three for each triangle, anticlockwise.
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
}

impl Geometry {
    /// One solid part.
    pub fn plain(vertices: Vec<Vertex>, indices: Vec<u32>) -> Self {
        let all = 0..indices.len() as u32;
        let part =
            Part { indices: all, picture: None, opacity: Opacity::Solid, double_sided: false };
        Self { vertices, indices, parts: vec![part] }
    }

    /// The least and the greatest corner of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        let positions = self.vertices.iter().map(|vertex| Vec3::from(vertex.position));
        positions.fold([Vec3::MAX, Vec3::MIN], |[min, max], it| [min.min(it), max.max(it)])
    }
}
