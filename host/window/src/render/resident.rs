//! The meshes and textures that are on the device.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use rekindle_api::prelude::*;
use rekindle_media::{
    Filter, Geometry, Map, MapKind, Media, Opacity, Picture, Sampler, Topology, Version,
};
use rustc_hash::FxHashMap;

use super::bindings::{Layouts, Sampling, device_sampler};
use super::cache::Cache;
use super::materials::MaterialUniform;
use super::poses::Skeleton;
use crate::Gpu;

pub struct DeviceTexture {
    pub version: Version,
    pub view: wgpu::TextureView,
    pub opacity: Opacity,
    groups: [OnceCell<wgpu::BindGroup>; 4],
}

impl DeviceTexture {
    pub fn new(version: Version, view: wgpu::TextureView, opacity: Opacity) -> Self {
        Self { version, view, opacity, groups: Default::default() }
    }
}

pub struct DeviceMesh {
    version: Version,
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub parts: Vec<DevicePart>,
    /// How far it reaches from its origin.
    pub radius: f32,
    /// The data of its rig, and the rest of that, if it has one.
    rig: wgpu::Buffer,
    pub skeleton: Option<Skeleton>,
}

pub struct DevicePart {
    pub indices: Range<u32>,
    pub topology: Topology,
    /// Of the box around it. Only a mesh of several parts has it.
    pub middle: Vec3,
    material: wgpu::Buffer,
    /// In the order of `MapKind`, whose first is the colours.
    pub maps: [Option<(wgpu::TextureView, Sampler)>; MapKind::ALL.len()],
    pub opacity: Opacity,
    pub double_sided: bool,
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
    /// Those that a shader reads as numbers.
    numbers: Cache<Version, DeviceTexture>,
    materials: Cache<MaterialsKey, Vec<wgpu::BindGroup>>,
    /// A device may have only a few thousand, so materials share them.
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
    /// The maps of meshes, by their addresses. The parts of a model share them.
    maps: FxHashMap<*const Picture, (Weak<Picture>, wgpu::TextureView)>,
    /// Stands in for each map that a material lacks.
    pub white: wgpu::TextureView,
    /// What cameras draw to. These take the place of their assets' pixels.
    pub targets: FxHashMap<Handle<Texture>, Rc<DeviceTexture>>,
    /// How many meshes and textures have been sent to the device.
    pub uploads: usize,
}

impl Resident {
    pub fn new(gpu: &Gpu, layouts: &Layouts, media: Media) -> Self {
        Self {
            gpu: gpu.clone(),
            layouts: layouts.clone(),
            media,
            meshes: Cache::new(),
            textures: Cache::new(),
            numbers: Cache::new(),
            materials: Cache::new(),
            samplers: FxHashMap::default(),
            white: upload_picture(gpu, &Picture::white()),
            maps: FxHashMap::default(),
            targets: FxHashMap::default(),
            uploads: 0,
        }
    }

    pub fn begin_frame(&mut self) {
        let Media { meshes, textures, .. } = &self.media;
        self.meshes.sweep(|&version| meshes.has(version));
        self.textures.sweep(|&version| textures.has(version));
        self.numbers.sweep(|&version| textures.has(version));
        self.materials
            .sweep(|key| meshes.has(key.mesh) && key.texture.is_none_or(|it| textures.has(it)));
        self.maps.retain(|_, (picture, _)| picture.strong_count() > 0);
    }

    /// How many meshes and textures are on the device.
    pub fn count(&self) -> usize {
        self.meshes.len() + self.textures.len() + self.numbers.len()
    }

    pub fn mesh(&mut self, app: &App, handle: Handle<Mesh>) -> Option<Rc<DeviceMesh>> {
        let version = self.media.meshes.version(app, handle)?;
        Some(self.meshes.get(version, || {
            self.uploads += 1;
            upload_mesh(&self.gpu, version, &self.media.meshes.data(version), &mut self.maps)
        }))
    }

    pub fn texture(&mut self, app: &App, handle: Handle<Texture>) -> Option<Rc<DeviceTexture>> {
        if let Some(target) = self.targets.get(&handle) {
            return Some(Rc::clone(target));
        }
        let version = self.media.textures.version(app, handle)?;
        Some(self.textures.get(version, || {
            self.uploads += 1;
            let picture = self.media.textures.data(version);
            DeviceTexture::new(version, upload_picture(&self.gpu, &picture), picture.opacity)
        }))
    }

    /// A texture as its bytes are. One that a camera draws has only its light.
    pub fn numbers(&mut self, app: &App, handle: Handle<Texture>) -> Option<Rc<DeviceTexture>> {
        if let Some(target) = self.targets.get(&handle) {
            return Some(Rc::clone(target));
        }
        let version = self.media.textures.version(app, handle)?;
        Some(self.numbers.get(version, || {
            self.uploads += 1;
            let picture = self.media.textures.data(version).as_numbers();
            DeviceTexture::new(version, upload_picture(&self.gpu, &picture), picture.opacity)
        }))
    }

    pub fn sampler(&mut self, sampler: Sampler) -> wgpu::Sampler {
        self.samplers.entry(sampler).or_insert_with(|| device_sampler(&self.gpu, sampler)).clone()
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
            layouts.material_group(gpu, [&part.material, &mesh.rig], &maps)
        };
        let key =
            MaterialsKey { mesh: mesh.version, texture: texture.map(|it| it.version), pixelated };
        self.materials.get(key, || mesh.parts.iter().map(group).collect())
    }
}

fn upload_mesh(
    gpu: &Gpu,
    version: Version,
    geometry: &Geometry,
    maps: &mut FxHashMap<*const Picture, (Weak<Picture>, wgpu::TextureView)>,
) -> DeviceMesh {
    let filled = |bytes: &[u8], usage| gpu.filled_buffer(bytes, usage);
    let mut upload_map = |map: &Option<Map>| {
        let Map { picture: Some(picture), sampler, .. } = map.as_ref()? else { return None };
        let upload = || (Arc::downgrade(picture), upload_picture(gpu, picture));
        Some((maps.entry(Arc::as_ptr(picture)).or_insert_with(upload).1.clone(), *sampler))
    };
    let rig = geometry.rig.as_ref().map_or(&[[0.0; 4]][..], |rig| &rig.data);
    let parts = geometry.parts.iter().map(|part| {
        let uniform = MaterialUniform::new(&part.material);
        DevicePart {
            indices: part.indices.clone(),
            topology: part.topology,
            middle: if geometry.parts.len() > 1 {
                geometry.middle_of(&part.indices)
            } else {
                Vec3::ZERO
            },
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
        rig: filled(bytemuck::cast_slice(rig), wgpu::BufferUsages::STORAGE),
        skeleton: geometry.rig.as_ref().map(Skeleton::of),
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
