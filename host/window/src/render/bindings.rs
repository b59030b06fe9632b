//! The groups of bindings that the shaders have, and their samplers.

use rekindle_media::{Filter, MapKind, Sampler, Wrap};
use wgpu::{BindingType, CompareFunction, FilterMode, ShaderStages};

use super::shaders::MAX_TEXTURES;
use super::views::ViewUniform;
use crate::Gpu;

#[derive(Clone, Copy)]
pub struct Sampling {
    pub pixelated: bool,
    pub repeats: bool,
}

impl Sampling {
    pub fn index(self) -> usize {
        usize::from(self.pixelated) * 2 + usize::from(self.repeats)
    }

    pub fn sampler(self) -> Sampler {
        let filter = if self.pixelated { Filter::Nearest } else { Filter::Linear };
        Sampler::new(filter, if self.repeats { Wrap::Repeat } else { Wrap::Clamp })
    }
}

pub fn device_sampler(gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let [mag_filter, min_filter] = [sampler.enlarge, sampler.shrink].map(|filter| match filter {
        Filter::Nearest => FilterMode::Nearest,
        Filter::Linear => FilterMode::Linear,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter: match sampler.levels {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            Some(Filter::Nearest) | None => wgpu::MipmapFilterMode::Nearest,
        },
        // With a limit of 0, a device would never use the filter for shrinking.
        lod_max_clamp: if sampler.levels.is_some() { 32.0 } else { 0.25 },
        ..Default::default()
    })
}

/// The four groups: a view with the instances and poses, a texture or a mesh's material, the shadows, and the
/// parameters of a game's shader.
#[derive(Clone)]
pub struct Layouts {
    pub view: wgpu::BindGroupLayout,
    pub texture: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub shadows: wgpu::BindGroupLayout,
    pub parameters: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = |visibility, types: &[BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
            gpu.device.create_bind_group_layout(&descriptor)
        };
        let buffer = |ty, has_dynamic_offset| BindingType::Buffer {
            ty,
            has_dynamic_offset,
            min_binding_size: None,
        };
        let sampled = |sample_type, sampler| {
            let view_dimension = wgpu::TextureViewDimension::D2;
            let texture = BindingType::Texture { sample_type, view_dimension, multisampled: false };
            [texture, BindingType::Sampler(sampler)]
        };
        let uniform = buffer(wgpu::BufferBindingType::Uniform, false);
        let storage = buffer(wgpu::BufferBindingType::Storage { read_only: true }, false);
        let buffers = [buffer(wgpu::BufferBindingType::Uniform, true), storage, storage];
        let colors = wgpu::TextureSampleType::Float { filterable: true };
        let texture = sampled(colors, wgpu::SamplerBindingType::Filtering);
        let mut material = texture.repeat(MapKind::ALL.len());
        material.extend([uniform, storage]);
        let parameters = [&[storage, texture[1]][..], &[texture[0]; MAX_TEXTURES]].concat();
        let shadows = sampled(wgpu::TextureSampleType::Depth, wgpu::SamplerBindingType::Comparison);
        Self {
            view: layout(ShaderStages::VERTEX_FRAGMENT, &buffers),
            texture: layout(ShaderStages::VERTEX_FRAGMENT, &texture),
            material: layout(ShaderStages::VERTEX_FRAGMENT, &material),
            parameters: layout(ShaderStages::VERTEX_FRAGMENT, &parameters),
            shadows: layout(ShaderStages::FRAGMENT, &shadows),
        }
    }

    pub fn view_group(
        &self,
        gpu: &Gpu,
        views: &wgpu::Buffer,
        [instances, poses]: [&wgpu::Buffer; 2],
    ) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<ViewUniform>() as u64);
        let one =
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: views, offset: 0, size });
        group(gpu, &self.view, [one, instances.as_entire_binding(), poses.as_entire_binding()])
    }

    pub fn texture_group(
        &self,
        gpu: &Gpu,
        view: &wgpu::TextureView,
        sampling: Sampling,
    ) -> wgpu::BindGroup {
        group(gpu, &self.texture, sampled(view, &device_sampler(gpu, sampling.sampler())))
    }

    pub fn material_group(
        &self,
        gpu: &Gpu,
        [uniform, rig]: [&wgpu::Buffer; 2],
        maps: &[(&wgpu::TextureView, wgpu::Sampler); MapKind::ALL.len()],
    ) -> wgpu::BindGroup {
        let maps = maps.iter().flat_map(|(view, sampler)| sampled(view, sampler));
        group(
            gpu,
            &self.material,
            maps.chain([uniform.as_entire_binding(), rig.as_entire_binding()]),
        )
    }

    pub fn parameter_group<'a>(
        &self,
        gpu: &Gpu,
        values: &'a wgpu::Buffer,
        sampler: &'a wgpu::Sampler,
        textures: impl Iterator<Item = &'a wgpu::TextureView>,
    ) -> wgpu::BindGroup {
        let first = [values.as_entire_binding(), wgpu::BindingResource::Sampler(sampler)];
        let textures = textures.take(MAX_TEXTURES).map(wgpu::BindingResource::TextureView);
        group(gpu, &self.parameters, first.into_iter().chain(textures))
    }

    pub fn shadow_group(&self, gpu: &Gpu, view: &wgpu::TextureView) -> wgpu::BindGroup {
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            compare: Some(CompareFunction::LessEqual),
            ..Default::default()
        };
        group(gpu, &self.shadows, sampled(view, &gpu.device.create_sampler(&sampler)))
    }
}

fn sampled<'a>(
    view: &'a wgpu::TextureView,
    sampler: &'a wgpu::Sampler,
) -> [wgpu::BindingResource<'a>; 2] {
    [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
}

fn group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}
