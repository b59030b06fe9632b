//! What the shader is told of a material. `scene.wgsl` has the other side.

use rekindle_media::{MapKind, Material};

/// The flags. The five lowest bits say which maps there are, in the order of `MapKind`.
const HAS_FINISH: u32 = 1 << 5;
const UNLIT: u32 = 1 << 6;

/// `Material` in `scene.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MaterialUniform {
    color: [f32; 4],
    emission: [f32; 3],
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    maps: [MapUniform; MapKind::ALL.len()],
    flags: u32,
    padding: [u32; 3],
}

/// From a vertex's texture coordinates to those of one map.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct MapUniform {
    axes: [f32; 4],
    offset: [f32; 2],
    uv_set: u32,
    padding: u32,
}

impl MaterialUniform {
    pub fn new(material: &Material) -> Self {
        let mut flags =
            u32::from(material.finish.is_some()) * HAS_FINISH + u32::from(material.unlit) * UNLIT;
        for (at, map) in material.maps.iter().enumerate() {
            flags |= u32::from(map.as_ref().is_some_and(|map| map.picture.is_some())) << at;
        }
        let maps = material.maps.each_ref().map(|map| {
            let (transform, uv_set) =
                map.as_ref().map(|map| (map.transform, map.uv_set as u32)).unwrap_or_default();
            let (axes, offset) = (transform.matrix2.to_cols_array(), transform.translation.into());
            MapUniform { axes, offset, uv_set, padding: 0 }
        });
        Self {
            color: material.color.into(),
            emission: material.emission.into(),
            cutoff: material.cutoff,
            roughness: material.finish.map_or(0.0, |finish| finish.roughness),
            metallic: material.finish.map_or(0.0, |finish| finish.metallic),
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            maps,
            flags,
            padding: [0; 3],
        }
    }
}
