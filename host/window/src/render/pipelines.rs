//! The shader's bindings, and a pipeline for each way of drawing.

use std::cell::RefCell;

use rekindle_media::{Opacity, Vertex};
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
}

/// Which sides of triangles show.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Faces {
    pub both: bool,
    pub mirrored: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Mesh(Opacity, Faces),
    Shadow { cutout: bool },
    Flat { on_screen: bool },
    Line { on_top: bool },
    Background,
}

/// The three groups of bindings: a view with the instances, a texture, and the shadows.
#[derive(Clone)]
pub struct Layouts {
    view: wgpu::BindGroupLayout,
    texture: wgpu::BindGroupLayout,
    shadows: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = |visibility, types: [BindingType; 2]| {
            let entries = [0, 1].map(|binding| {
                let ty = types[binding as usize];
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
            });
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
            layout(ShaderStages::FRAGMENT, [texture, BindingType::Sampler(sampler)])
        };
        let buffers = [
            buffer(wgpu::BufferBindingType::Uniform, true),
            buffer(wgpu::BufferBindingType::Storage { read_only: true }, false),
        ];
        let colors = wgpu::TextureSampleType::Float { filterable: true };
        Self {
            view: layout(ShaderStages::VERTEX_FRAGMENT, buffers),
            texture: sampled(colors, wgpu::SamplerBindingType::Filtering),
            shadows: sampled(wgpu::TextureSampleType::Depth, wgpu::SamplerBindingType::Comparison),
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
        Sampling { pixelated, repeats }: Sampling,
    ) -> wgpu::BindGroup {
        let edge = if repeats { wgpu::AddressMode::Repeat } else { wgpu::AddressMode::ClampToEdge };
        let sampler = wgpu::SamplerDescriptor {
            address_mode_u: edge,
            address_mode_v: edge,
            mag_filter: if pixelated { FilterMode::Nearest } else { FilterMode::Linear },
            min_filter: if pixelated { FilterMode::Nearest } else { FilterMode::Linear },
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        };
        sampled_group(gpu, &self.texture, view, &sampler)
    }

    pub fn shadow_group(&self, gpu: &Gpu, view: &wgpu::TextureView) -> wgpu::BindGroup {
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            compare: Some(CompareFunction::LessEqual),
            ..Default::default()
        };
        sampled_group(gpu, &self.shadows, view, &sampler)
    }
}

fn sampled_group(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    view: &wgpu::TextureView,
    sampler: &wgpu::SamplerDescriptor<'_>,
) -> wgpu::BindGroup {
    use wgpu::BindingResource::{Sampler, TextureView};
    group(gpu, layout, [TextureView(view), Sampler(&gpu.device.create_sampler(sampler))])
}

fn group(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    [first, second]: [wgpu::BindingResource<'_>; 2],
) -> wgpu::BindGroup {
    let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
    let entries = [entry(0, first), entry(1, second)];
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
            Mesh(Opacity::Solid, _) => ("mesh", Some("solid"), 3, 2, GreaterEqual),
            Mesh(Opacity::Cutout, _) => ("mesh", Some("cutout"), 3, 2, GreaterEqual),
            Mesh(Opacity::Blended, _) => ("mesh", Some("blended"), 3, 2, GreaterEqual),
            Shadow { cutout } => ("caster", cutout.then_some("cutout_caster"), 2, 2, LessEqual),
            Flat { on_screen: false } => ("flat_in_world", Some("picture"), 2, 1, GreaterEqual),
            Flat { on_screen: true } => ("flat_on_screen", Some("picture"), 2, 1, Always),
            Line { on_top: false } => ("line", Some("plain"), 1, 0, GreaterEqual),
            Line { on_top: true } => ("line", Some("plain"), 1, 0, Always),
            Background => ("background", Some("plain"), 1, 0, Always),
        };
        let is_shadow = matches!(program, Shadow { .. });
        let is_solid = is_shadow || matches!(program, Mesh(Opacity::Solid | Opacity::Cutout, _));
        let faces = if let Mesh(_, faces) = program {
            faces
        } else {
            Faces { both: true, mirrored: false }
        };

        let Layouts { view, texture, shadows } = &self.layouts;
        let layout = self.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(view), Some(texture), Some(shadows)][..groups],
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
            attributes: &wgpu::vertex_attr_array![1 => Float32x3, 2 => Float32x3, 3 => Float32x2, 4 => Float32x4],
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
                compilation_options: Default::default(),
                targets: if is_shadow { &[] } else { &targets },
            }),
            primitive: wgpu::PrimitiveState {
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
