//! Between assets in memory and the contents that plugins make and read.

use rekindle_api::__host::{Attached, attach_to_asset, pack, unpack};
use rekindle_api::prelude::*;
use rekindle_api::{AnimationData, AssetData, Error};
use xxhash_rust::xxh3::xxh3_64;

use crate::picture::srgb;
use crate::{Bitmap, Geometry, Opacity, Picture, Vertex};

/// The ending of the loaders that take packed contents.
pub const ENDINGS: &[&str] = &["*"];

pub fn checked<D: AssetData>(packed: &[u8]) -> Result<D, Error> {
    let data: D = unpack(packed)?;
    data.check().map(|()| data)
}

pub fn geometry(data: MeshData) -> Geometry {
    let MeshData { positions, mut normals, uvs, colors, mut indices } = data;
    if indices.is_empty() {
        indices = (0..positions.len() as u32).collect();
    }
    if normals.is_empty() {
        normals = smooth_normals(&positions, &indices);
    }
    let vertex = |(at, &position): (usize, &Vec3)| {
        let uv = uvs.get(at).copied().unwrap_or_default();
        let color = colors.get(at).map_or(Vec4::ONE, |color| color.linear());
        let color = color.to_array().map(|part| (part * 65535.0 + 0.5) as u16);
        Vertex { color, ..Vertex::new(position, normals[at].normalize_or(Vec3::Y), uv) }
    };
    let mut geometry = Geometry::plain(positions.iter().enumerate().map(vertex).collect(), indices);
    if colors.iter().any(|color| color.a < 1.0) {
        geometry.parts[0].material.opacity = Opacity::Blended;
    }
    geometry.parts.retain(|part| !part.indices.is_empty());
    geometry
}

/// Each triangle counts by its area.
fn smooth_normals(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|at| positions[at as usize]);
        for &at in corners {
            normals[at as usize] += (b - a).cross(c - a);
        }
    }
    normals
}

impl Attached for Geometry {
    fn contents(&self) -> Option<Vec<u8>> {
        let indices: Vec<_> = self.triangle_indices().flatten().copied().collect();
        // Without indices, the vertices of points and lines would count as triangles.
        let vertices = if indices.is_empty() { &[][..] } else { &self.vertices };
        let color = |vertex: &Vertex| {
            let [r, g, b, a] = vertex.color.map(|part| f32::from(part) / 65535.0);
            let [r, g, b] = [r, g, b].map(|light| f32::from(srgb(light)) / 255.0);
            Color { r, g, b, a }
        };
        Some(pack(&MeshData {
            positions: vertices.iter().map(|vertex| vertex.position.into()).collect(),
            normals: vertices.iter().map(|vertex| vertex.normal.into()).collect(),
            uvs: vertices.iter().map(|vertex| vertex.uvs[0].into()).collect(),
            colors: vertices.iter().map(color).collect(),
            indices,
        }))
    }
}

pub fn picture(packed: &[u8]) -> Result<Picture, Error> {
    let TextureData { width, height, pixels } = checked(packed)?;
    Ok(Picture::readable(Bitmap { width, height, rgba: pixels.into_flattened() }))
}

impl Attached for Picture {
    fn contents(&self) -> Option<Vec<u8>> {
        let Bitmap { width, height, ref rgba } = self.levels[0];
        let pixels = self.original.as_ref().unwrap_or(rgba).as_chunks().0.to_vec();
        Some(pack(&TextureData { width, height, pixels }))
    }
}

/// The host has no use for an animation but to hand it to plugins.
struct PackedAnimation(Vec<u8>);

impl Attached for PackedAnimation {
    fn contents(&self) -> Option<Vec<u8>> {
        Some(self.0.clone())
    }
}

/// For a loader to return.
pub fn animation(data: &AnimationData) -> Animation {
    let packed = pack(data);
    let ends = data.tracks.iter().filter_map(|track| track.times.last().copied());
    let animation = Animation { key: xxh3_64(&packed), duration: ends.fold(0.0, f32::max) };
    attach_to_asset(std::sync::Arc::new(PackedAnimation(packed)));
    animation
}
