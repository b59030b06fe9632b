//! The meshes and textures that are on the device.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::prelude::*;
use rekindle_media::{Asset, AssetCache, Geometry, Media, Opacity, Picture, Version};
use rustc_hash::FxHashMap;

use super::pipelines::{Layouts, Sampling};
use crate::Gpu;

/// For how many frames something stays on the device without being drawn.
const PATIENCE: u64 = 600;

pub struct DeviceTexture {
    view: wgpu::TextureView,
    pub opacity: Opacity,
    groups: [OnceCell<wgpu::BindGroup>; 4],
}

pub struct DeviceMesh {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub parts: Vec<DevicePart>,
    /// How far it reaches from its origin.
    pub radius: f32,
}

pub struct DevicePart {
    pub indices: Range<u32>,
    pub texture: Option<Rc<DeviceTexture>>,
    pub opacity: Opacity,
    pub double_sided: bool,
}

/// What is made from each version of an asset, and the frame that last used it.
pub struct Cache<T>(FxHashMap<Version, (Rc<T>, u64)>);

impl<T> Cache<T> {
    fn get<A: Asset>(
        &mut self,
        (app, cache, handle): (&App, &AssetCache<A>, Handle<A>),
        frame: u64,
        make: impl FnOnce(&A::Data) -> T,
    ) -> Option<Rc<T>> {
        let version = cache.version(app, handle)?;
        let entry = self.0.entry(version).or_insert_with(|| (make(&cache.data(version)).into(), 0));
        entry.1 = frame;
        Some(Rc::clone(&entry.0))
    }

    fn sweep(&mut self, frame: u64) {
        self.0.retain(|_, (_, used)| frame - *used < PATIENCE);
    }
}

pub struct Resident {
    gpu: Gpu,
    layouts: Layouts,
    media: Media,
    meshes: Cache<DeviceMesh>,
    textures: Cache<DeviceTexture>,
    frame: u64,
}

impl Resident {
    pub fn new(gpu: &Gpu, layouts: &Layouts, media: Media) -> Self {
        let (meshes, textures) = (Cache(FxHashMap::default()), Cache(FxHashMap::default()));
        Self { gpu: gpu.clone(), layouts: layouts.clone(), media, meshes, textures, frame: 0 }
    }

    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.meshes.sweep(self.frame);
        self.textures.sweep(self.frame);
    }

    pub fn mesh(&mut self, app: &App, handle: Handle<Mesh>) -> Option<Rc<DeviceMesh>> {
        let asset = (app, &self.media.meshes, handle);
        self.meshes.get(asset, self.frame, |geometry| upload_mesh(&self.gpu, geometry))
    }

    pub fn texture(&mut self, app: &App, handle: Handle<Texture>) -> Option<Rc<DeviceTexture>> {
        let asset = (app, &self.media.textures, handle);
        self.textures.get(asset, self.frame, |picture| upload_picture(&self.gpu, picture))
    }

    pub fn group(&self, texture: &DeviceTexture, sampling: Sampling) -> wgpu::BindGroup {
        let make = || self.layouts.texture_group(&self.gpu, &texture.view, sampling);
        texture.groups[sampling.index()].get_or_init(make).clone()
    }
}

fn upload_mesh(gpu: &Gpu, geometry: &Geometry) -> DeviceMesh {
    let filled = |bytes: &[u8], usage| {
        let buffer = gpu.buffer(bytes.len() as u64, usage | wgpu::BufferUsages::COPY_DST);
        gpu.queue.write_buffer(&buffer, 0, bytes);
        buffer
    };
    let mut textures = FxHashMap::default();
    let mut texture = |picture: &Arc<Picture>| {
        let entry = textures.entry(Arc::as_ptr(picture));
        Rc::clone(entry.or_insert_with(|| upload_picture(gpu, picture).into()))
    };
    let parts = geometry.parts.iter().map(|part| DevicePart {
        indices: part.indices.clone(),
        texture: part.picture.as_ref().map(&mut texture),
        opacity: part.opacity,
        double_sided: part.double_sided,
    });
    let [min, max] = geometry.bounds();
    DeviceMesh {
        vertices: filled(bytemuck::cast_slice(&geometry.vertices), wgpu::BufferUsages::VERTEX),
        indices: filled(bytemuck::cast_slice(&geometry.indices), wgpu::BufferUsages::INDEX),
        parts: parts.collect(),
        radius: min.abs().max(max.abs()).length(),
    }
}

/// Leaves out the levels that are too large for the device.
fn upload_picture(gpu: &Gpu, picture: &Picture) -> DeviceTexture {
    let most = gpu.device.limits().max_texture_dimension_2d;
    let too_large = picture.levels.partition_point(|level| level.width.max(level.height) > most);
    let levels = &picture.levels[too_large..];
    let texture = gpu.texture(
        [levels[0].width, levels[0].height],
        wgpu::TextureFormat::Rgba8UnormSrgb,
        wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        [levels.len() as u32, 1],
    );
    for (number, level) in (0..).zip(levels) {
        gpu.write_texture(&texture, (number, [0, 0]), [level.width, level.height], &level.rgba);
    }
    let view = texture.create_view(&Default::default());
    DeviceTexture { view, opacity: picture.opacity, groups: Default::default() }
}
