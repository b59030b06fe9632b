//! A pipeline for each way of drawing.

use std::cell::RefCell;

use rekindle_media::{Opacity, Topology, Vertex};
use rustc_hash::FxHashMap;
use wgpu::CompareFunction;

use super::bindings::Layouts;
use super::shaders::{Compiled, DeviceShader, PREFIX, on_large_stack};
use crate::Gpu;

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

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
    /// Whether it has a texture of colours, and whether it has other maps. Without them the shader is much shorter.
    pub has_color_map: bool,
    pub has_lighting_maps: bool,
    /// Whether joints or morph targets move it.
    pub is_posed: bool,
    /// Whether the opacity of its texture and colours is to be ignored.
    pub is_solid: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Mesh(MeshStyle),
    Shadow(MeshStyle),
    Flat {
        on_screen: bool,
    },
    Line {
        on_top: bool,
    },
    Background,
    /// A game's shader over all that a camera has seen.
    Effect,
    /// The large pixels of a pixel-perfect camera.
    Enlarged,
}

/// The pipelines of one shader. There is none where the device has refused it.
pub type Made = RefCell<FxHashMap<(Program, wgpu::TextureFormat), Option<wgpu::RenderPipeline>>>;

/// Makes each pipeline when it is first needed.
pub struct Pipelines {
    gpu: Gpu,
    pub layouts: Layouts,
    shader: wgpu::ShaderModule,
    made: Made,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, layouts: Layouts) -> Self {
        let shader = gpu.device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        Self { gpu: gpu.clone(), layouts, shader, made: RefCell::default() }
    }

    /// The pipeline with the renderer's shader, or with a game's `own`.
    pub fn get(
        &self,
        program: Program,
        format: wgpu::TextureFormat,
        own: Option<&DeviceShader>,
    ) -> Option<wgpu::RenderPipeline> {
        let (gpu, layouts) = (&self.gpu, &self.layouts);
        let make = || {
            let Some(shader) = own else {
                return Some(make((gpu, layouts), (&self.shader, None), program, format));
            };
            let code = (&shader.module, Some(&*shader.compiled));
            let (pipeline, refusal) =
                on_large_stack(|| gpu.attempt(|_| make((gpu, layouts), code, program, format)));
            let Some(refusal) = refusal else { return Some(pipeline) };
            shader.refusal.borrow_mut().get_or_insert(refusal);
            None
        };
        let mut made = own.map_or(&self.made, |shader| &shader.pipelines).borrow_mut();
        made.entry((program, format)).or_insert_with(make).clone()
    }
}

fn make(
    (gpu, layouts): (&Gpu, &Layouts),
    (module, own): (&wgpu::ShaderModule, Option<&Compiled>),
    program: Program,
    format: wgpu::TextureFormat,
) -> wgpu::RenderPipeline {
    use {CompareFunction::*, Program::*};

    // The entry points, how many groups and vertex buffers they read, and the depth test.
    let (vertex, fragment, groups, buffers, compare) = match program {
        Mesh(style) => match style.opacity {
            Opacity::Solid => ("mesh", Some("solid"), 3, 2, GreaterEqual),
            Opacity::Cutout => ("mesh", Some("cutout"), 3, 2, GreaterEqual),
            Opacity::Blended => ("mesh", Some("blended"), 3, 2, GreaterEqual),
        },
        Shadow(style) => (
            "caster",
            (style.opacity == Opacity::Cutout).then_some("cutout_caster"),
            2,
            2,
            LessEqual,
        ),
        Flat { on_screen: false } => ("flat_in_world", Some("picture"), 2, 1, GreaterEqual),
        Flat { on_screen: true } => ("flat_on_screen", Some("picture"), 2, 1, Always),
        Line { on_top: false } => ("line", Some("plain"), 1, 0, GreaterEqual),
        Line { on_top: true } => ("line", Some("plain"), 1, 0, Always),
        Background => ("background", Some("plain"), 1, 0, Always),
        Enlarged => ("background", Some("enlarged"), 2, 0, Always),
        Effect => ("background", Some("effect"), 2, 0, Always),
    };
    let is_shadow = matches!(program, Shadow(_));
    let style = if let Mesh(style) | Shadow(style) = program { Some(style) } else { None };
    let is_solid = style.is_some_and(|style| style.opacity != Opacity::Blended);
    let faces =
        style.filter(|_| !is_shadow).map_or(Faces { both: true, mirrored: false }, |it| it.faces);

    // `interface.wgsl` has its own form of each entry point that calls a game's function.
    let prefix = own.map_or("", |_| PREFIX);
    let entry_point = |name: &str| {
        let own_form = format!("{prefix}own_{name}");
        let mut all = own.into_iter().flat_map(|shader| &shader.module.entry_points);
        if all.any(|it| it.name == own_form) { own_form } else { format!("{prefix}{name}") }
    };
    let (vertex, fragment) = (entry_point(vertex), fragment.map(entry_point));
    let switches = [
        ("HAS_COLOR_MAP", style.is_some_and(|it| it.has_color_map)),
        ("HAS_LIGHTING_MAPS", style.is_some_and(|it| it.has_lighting_maps)),
        ("IS_POSED", style.is_some_and(|it| it.is_posed)),
        ("IS_SOLID", style.is_some_and(|it| it.is_solid)),
    ];
    let switches = switches.map(|(name, is_on)| (format!("{prefix}{name}"), f64::from(is_on)));
    let constants = switches.each_ref().map(|(name, value)| (name.as_str(), *value));
    let compilation_options =
        wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };

    let Layouts { view, texture, material, shadows, parameters } = layouts;
    let surface = if style.is_some() { material } else { texture };
    let mut layouts = [Some(view), Some(surface), Some(shadows)][..groups].to_vec();
    if own.is_some() {
        layouts.resize(3, None);
        layouts.push(Some(parameters));
    }
    let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &layouts,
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
    let blend =
        (!is_solid && program != Effect).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let targets = [Some(wgpu::ColorTargetState { blend, ..format.into() })];
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(&vertex),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&vertex),
            compilation_options: compilation_options.clone(),
            buffers: &[Some(numbers), Some(vertices)][..buffers],
        },
        fragment: fragment.as_deref().map(|name| wgpu::FragmentState {
            module,
            entry_point: Some(name),
            compilation_options,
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
