//! The meshes and textures that are on the device.

use std::cell::OnceCell;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::prelude::*;
use rekindle_media::{
    Filter, Geometry, Map, MapKind, Media, Opacity, Picture, Sampler, Topology, Version,
};
use rustc_hash::FxHashMap;

use super::materials::MaterialUniform;
use super::pipelines::{Layouts, Sampling, device_sampler};
use crate::Gpu;

/// For how many frames something stays on the device without being drawn.
const PATIENCE: u64 = 600;

pub struct DeviceTexture {
    version: Version,
    view: wgpu::TextureView,
    pub opacity: Opacity,
    groups: [OnceCell<wgpu::BindGroup>; 4],
}

pub struct DeviceMesh {
    version: Version,
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub parts: Vec<DevicePart>,
    /// How far it reaches from its origin.
    pub radius: f32,
}

pub struct DevicePart {
    pub indices: Range<u32>,
    pub topology: Topology,
    material: wgpu::Buffer,
    /// In the order of `MapKind`, whose first is the colours.
    pub maps: [Option<(wgpu::TextureView, Sampler)>; MapKind::ALL.len()],
    pub opacity: Opacity,
    pub double_sided: bool,
}

/// What is made for each key, and the frame that last used it.
struct Cache<K, T>(FxHashMap<K, (Rc<T>, u64)>);

impl<K: Hash + Eq, T> Cache<K, T> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    fn get(&mut self, key: K, frame: u64, make: impl FnOnce() -> T) -> Rc<T> {
        let entry = self.0.entry(key).or_insert_with(|| (make().into(), 0));
        entry.1 = frame;
        Rc::clone(&entry.0)
    }

    fn sweep(&mut self, frame: u64) {
        self.0.retain(|_, (_, used)| frame - *used < PATIENCE);
    }
}

/// A mesh, and how its `MeshRenderer` changes its materials.
#[derive(PartialEq, Eq, Hash)]
struct MaterialsKey {
    mesh: Version,
    texture: Option<Version>,
    pixelated: bool,
}

pub struct Resident {
    gpu: Gpu,
    layouts: Layouts,
    media: Media,
    meshes: Cache<Version, DeviceMesh>,
    textures: Cache<Version, DeviceTexture>,
    materials: Cache<MaterialsKey, Vec<wgpu::BindGroup>>,
    /// A device may have only a few thousand, so materials share them.
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
    /// Stands in for each map that a material lacks.
    white: wgpu::TextureView,
    frame: u64,
}

impl Resident {
    pub fn new(gpu: &Gpu, layouts: &Layouts, media: Media) -> Self {
        Self {
            gpu: gpu.clone(),
            layouts: layouts.clone(),
            media,
            meshes: Cache::new(),
            textures: Cache::new(),
            materials: Cache::new(),
            samplers: FxHashMap::default(),
            white: upload_picture(gpu, &Picture::white()),
            frame: 0,
        }
    }

    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.meshes.sweep(self.frame);
        self.textures.sweep(self.frame);
        self.materials.sweep(self.frame);
    }

    pub fn mesh(&mut self, app: &App, handle: Handle<Mesh>) -> Option<Rc<DeviceMesh>> {
        let version = self.media.meshes.version(app, handle)?;
        let upload = || upload_mesh(&self.gpu, version, &self.media.meshes.data(version));
        Some(self.meshes.get(version, self.frame, upload))
    }

    pub fn texture(&mut self, app: &App, handle: Handle<Texture>) -> Option<Rc<DeviceTexture>> {
        let version = self.media.textures.version(app, handle)?;
        Some(self.textures.get(version, self.frame, || {
            let picture = self.media.textures.data(version);
            let view = upload_picture(&self.gpu, &picture);
            DeviceTexture { version, view, opacity: picture.opacity, groups: Default::default() }
        }))
    }

    pub fn group(&self, texture: &DeviceTexture, sampling: Sampling) -> wgpu::BindGroup {
        let make = || self.layouts.texture_group(&self.gpu, &texture.view, sampling);
        texture.groups[sampling.index()].get_or_init(make).clone()
    }

    /// The bindings for each part of a mesh. A `texture` takes the place of their own colours.
    pub fn material_groups(
        &mut self,
        mesh: &DeviceMesh,
        texture: Option<&DeviceTexture>,
        pixelated: bool,
    ) -> Rc<Vec<wgpu::BindGroup>> {
        let Self { gpu, layouts, samplers, white, .. } = self;
        let plain = Sampling { pixelated, repeats: true }.sampler();
        let group = |part: &DevicePart| {
            let maps = MapKind::ALL.map(|kind| {
                let (view, mut sampler) = match (texture, &part.maps[kind as usize]) {
                    (Some(texture), _) if kind == MapKind::Color => (&texture.view, plain),
                    (_, Some((view, sampler))) => (view, *sampler),
                    (_, None) => (&*white, plain),
                };
                if pixelated {
                    (sampler.enlarge, sampler.shrink) = (Filter::Nearest, Filter::Nearest);
                }
                let sampler =
                    samplers.entry(sampler).or_insert_with(|| device_sampler(gpu, sampler));
                (view, sampler.clone())
            });
            layouts.material_group(gpu, &part.material, &maps)
        };
        let key =
            MaterialsKey { mesh: mesh.version, texture: texture.map(|it| it.version), pixelated };
        self.materials.get(key, self.frame, || mesh.parts.iter().map(group).collect())
    }
}

fn upload_mesh(gpu: &Gpu, version: Version, geometry: &Geometry) -> DeviceMesh {
    let filled = |bytes: &[u8], usage| {
        let buffer = gpu.buffer(bytes.len() as u64, usage | wgpu::BufferUsages::COPY_DST);
        gpu.queue.write_buffer(&buffer, 0, bytes);
        buffer
    };
    let mut views = FxHashMap::default();
    let mut upload_map = |map: &Option<Map>| {
        let Map { picture: Some(picture), sampler, .. } = map.as_ref()? else { return None };
        let view =
            views.entry(Arc::as_ptr(picture)).or_insert_with(|| upload_picture(gpu, picture));
        Some((view.clone(), *sampler))
    };
    let parts = geometry.parts.iter().map(|part| {
        let uniform = MaterialUniform::new(&part.material);
        DevicePart {
            indices: part.indices.clone(),
            topology: part.topology,
            material: filled(bytemuck::bytes_of(&uniform), wgpu::BufferUsages::UNIFORM),
            maps: part.material.maps.each_ref().map(&mut upload_map),
            opacity: part.material.opacity,
            double_sided: part.material.double_sided,
        }
    });
    let [min, max] = geometry.bounds();
    DeviceMesh {
        version,
        vertices: filled(bytemuck::cast_slice(&geometry.vertices), wgpu::BufferUsages::VERTEX),
        indices: filled(bytemuck::cast_slice(&geometry.indices), wgpu::BufferUsages::INDEX),
        parts: parts.collect(),
        radius: min.abs().max(max.abs()).length(),
    }
}

/// Leaves out the levels that are too large for the device.
fn upload_picture(gpu: &Gpu, picture: &Picture) -> wgpu::TextureView {
    use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

    let most = gpu.device.limits().max_texture_dimension_2d;
    let too_large = picture.levels.partition_point(|level| level.width.max(level.height) > most);
    let levels = &picture.levels[too_large..];
    let texture = gpu.texture(
        [levels[0].width, levels[0].height],
        if picture.is_srgb { Rgba8UnormSrgb } else { Rgba8Unorm },
        wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        [levels.len() as u32, 1],
    );
    for (number, level) in (0..).zip(levels) {
        gpu.write_texture(&texture, (number, [0, 0]), [level.width, level.height], &level.rgba);
    }
    texture.create_view(&Default::default())
}
