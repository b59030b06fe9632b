//! The shader's bindings, and a pipeline for each way of drawing.

use std::cell::RefCell;

use rekindle_media::{Filter, MapKind, Opacity, Sampler, Topology, Vertex, Wrap};
use rustc_hash::FxHashMap;
use wgpu::{BindingType, CompareFunction, FilterMode, ShaderStages};

use super::views::ViewUniform;
use crate::Gpu;

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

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

/// Which sides of triangles show.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Faces {
    pub both: bool,
    pub mirrored: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshStyle {
    pub opacity: Opacity,
    pub faces: Faces,
    pub topology: Topology,
    /// Whether it has maps besides its colours. Without them the shader is much shorter.
    pub has_lighting_maps: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Mesh(MeshStyle),
    Shadow { cutout: bool },
    Flat { on_screen: bool },
    Line { on_top: bool },
    Background,
}

/// The three groups of bindings: a view with the instances, a texture or a material, and the shadows.
#[derive(Clone)]
pub struct Layouts {
    view: wgpu::BindGroupLayout,
    texture: wgpu::BindGroupLayout,
    material: wgpu::BindGroupLayout,
    shadows: wgpu::BindGroupLayout,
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
        let buffers = [
            buffer(wgpu::BufferBindingType::Uniform, true),
            buffer(wgpu::BufferBindingType::Storage { read_only: true }, false),
        ];
        let colors = wgpu::TextureSampleType::Float { filterable: true };
        let texture = sampled(colors, wgpu::SamplerBindingType::Filtering);
        let mut material = texture.repeat(MapKind::ALL.len());
        material.push(buffer(wgpu::BufferBindingType::Uniform, false));
        let shadows = sampled(wgpu::TextureSampleType::Depth, wgpu::SamplerBindingType::Comparison);
        Self {
            view: layout(ShaderStages::VERTEX_FRAGMENT, &buffers),
            texture: layout(ShaderStages::FRAGMENT, &texture),
            material: layout(ShaderStages::FRAGMENT, &material),
            shadows: layout(ShaderStages::FRAGMENT, &shadows),
        }
    }

    pub fn view_group(
        &self,
        gpu: &Gpu,
        views: &wgpu::Buffer,
        instances: &wgpu::Buffer,
    ) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<ViewUniform>() as u64);
        let one =
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: views, offset: 0, size });
        group(gpu, &self.view, [one, instances.as_entire_binding()])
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
        uniform: &wgpu::Buffer,
        maps: &[(&wgpu::TextureView, wgpu::Sampler); MapKind::ALL.len()],
    ) -> wgpu::BindGroup {
        let maps = maps.iter().flat_map(|(view, sampler)| sampled(view, sampler));
        group(gpu, &self.material, maps.chain([uniform.as_entire_binding()]))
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

/// Makes each pipeline when it is first needed.
pub struct Pipelines {
    gpu: Gpu,
    pub layouts: Layouts,
    shader: wgpu::ShaderModule,
    made: RefCell<FxHashMap<(Program, wgpu::TextureFormat), wgpu::RenderPipeline>>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, layouts: Layouts) -> Self {
        let shader = gpu.device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        Self { gpu: gpu.clone(), layouts, shader, made: RefCell::default() }
    }

    pub fn get(&self, program: Program, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
        let mut made = self.made.borrow_mut();
        made.entry((program, format)).or_insert_with(|| self.make(program, format)).clone()
    }

    fn make(&self, program: Program, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
        use {CompareFunction::*, Program::*};

        // The entry points, how many groups and vertex buffers they read, and the depth test.
        let (vertex, fragment, groups, buffers, compare) = match program {
            Mesh(style) => match style.opacity {
                Opacity::Solid => ("mesh", Some("solid"), 3, 2, GreaterEqual),
                Opacity::Cutout => ("mesh", Some("cutout"), 3, 2, GreaterEqual),
                Opacity::Blended => ("mesh", Some("blended"), 3, 2, GreaterEqual),
            },
            Shadow { cutout } => ("caster", cutout.then_some("cutout_caster"), 2, 2, LessEqual),
            Flat { on_screen: false } => ("flat_in_world", Some("picture"), 2, 1, GreaterEqual),
            Flat { on_screen: true } => ("flat_on_screen", Some("picture"), 2, 1, Always),
            Line { on_top: false } => ("line", Some("plain"), 1, 0, GreaterEqual),
            Line { on_top: true } => ("line", Some("plain"), 1, 0, Always),
            Background => ("background", Some("plain"), 1, 0, Always),
        };
        let is_shadow = matches!(program, Shadow { .. });
        let style = if let Mesh(style) = program { Some(style) } else { None };
        let is_solid = is_shadow || style.is_some_and(|style| style.opacity != Opacity::Blended);
        let faces = style.map_or(Faces { both: true, mirrored: false }, |style| style.faces);
        let has_lighting_maps = style.is_some_and(|style| style.has_lighting_maps);
        let constants = [("HAS_LIGHTING_MAPS", f64::from(has_lighting_maps))];

        let Layouts { view, texture, material, shadows } = &self.layouts;
        let surface = if is_shadow || style.is_some() { material } else { texture };
        let layout = self.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(view), Some(surface), Some(shadows)][..groups],
            ..Default::default()
        });
        let numbers = wgpu::VertexBufferLayout {
            array_stride: 4,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Uint32],
        };
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![
                1 => Float32x3, 2 => Float32x3, 3 => Float32x4, 4 => Unorm16x4, 5 => Snorm8x4
            ],
        };
        let blend = (!is_solid).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = [Some(wgpu::ColorTargetState { blend, ..format.into() })];
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &self.shader,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: &[Some(numbers), Some(vertices)][..buffers],
            },
            fragment: fragment.map(|name| wgpu::FragmentState {
                module: &self.shader,
                entry_point: Some(name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                targets: if is_shadow { &[] } else { &targets },
            }),
            primitive: wgpu::PrimitiveState {
                topology: match style.map(|style| style.topology) {
                    Some(Topology::Points) => wgpu::PrimitiveTopology::PointList,
                    Some(Topology::Lines) => wgpu::PrimitiveTopology::LineList,
                    Some(Topology::Triangles) | None => wgpu::PrimitiveTopology::TriangleList,
                },
                front_face: if faces.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: (!faces.both).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(is_solid),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: wgpu::DepthBiasState {
                    slope_scale: if is_shadow { 1.5 } else { 0.0 },
                    ..Default::default()
                },
            }),
            multisample: wgpu::MultisampleState {
                count: if is_shadow { 1 } else { SAMPLES },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}
