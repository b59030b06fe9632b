//! Draws a frame: for each camera its shadows, its view and its effects, and then what is on the screen.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use rekindle_api::prelude::*;
use rekindle_media::Topology;
use wgpu::{LoadOp, RenderPass, StoreOp, TextureFormat, TextureUsages};

use super::batches::{Batch, Piece};
use super::bindings::{Layouts, Sampling};
use super::cache::Cache;
use super::cameras::{Pixels, Shot, TARGET_FORMAT};
use super::gather::Frame;
use super::order::{InstanceRun, View, pixels, runs};
use super::pipelines::{DEPTH, Pipelines, Program, SAMPLES};
use super::shaders::DeviceMaterial;
use super::upload::Stream;
use super::views::{SHADOW_SIDE, ViewUniform};
use crate::Gpu;

/// What is drawn to, before it is resolved into the target.
struct Canvas {
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
    /// An effect reads one of these, and the pass before it is resolved into that.
    between: [OnceCell<(wgpu::TextureView, wgpu::BindGroup)>; 2],
}

/// Where a picture goes.
#[derive(Clone, Copy)]
enum Target<'a> {
    /// It has so many pixels to a logical one.
    Window(&'a wgpu::Texture, f32),
    /// It is copied there in the end, since the picture may show that very texture.
    Texture(&'a wgpu::Texture),
}

pub struct Painter {
    gpu: Gpu,
    pipelines: Pipelines,
    views: Stream,
    /// The numbers of the instances that are drawn, in that order.
    ordered: Stream,
    shadows: wgpu::TextureView,
    shadow_group: wgpu::BindGroup,
    canvases: Cache<([u32; 2], TextureFormat), Canvas>,
    /// The textures of pixel-perfect cameras, by their positions among a target's cameras and their sizes.
    large_pixels: Cache<(usize, [u32; 2]), (wgpu::Texture, wgpu::BindGroup)>,
    pub calls: Cell<usize>,
    /// How many instances the last frame drew, over all its views and shadows.
    pub instances: usize,
}

impl Painter {
    pub fn new(gpu: &Gpu, layouts: Layouts) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let shadows = gpu.texture([SHADOW_SIDE; 2], DEPTH, usage, [1, 1]);
        let shadows = shadows.create_view(&Default::default());
        Self {
            gpu: gpu.clone(),
            shadow_group: layouts.shadow_group(gpu, &shadows),
            pipelines: Pipelines::new(gpu, layouts),
            views: Stream::new(gpu, wgpu::BufferUsages::UNIFORM),
            ordered: Stream::new(gpu, wgpu::BufferUsages::VERTEX),
            shadows,
            canvases: Cache::new(),
            large_pixels: Cache::new(),
            calls: Cell::new(0),
            instances: 0,
        }
    }

    pub fn draw(&mut self, frame: &Frame, shots: &[Shot], target: &wgpu::Texture, scale: f32) {
        self.calls.set(0);
        self.instances = 0;
        for (texture, shots) in &frame.cameras.to_textures {
            self.draw_to(Target::Texture(texture.view.texture()), frame, shots);
        }
        let scale = if scale.is_normal() && scale > 0.0 { scale } else { 1.0 };
        self.draw_to(Target::Window(target, scale), frame, shots);
        self.canvases.sweep(|_| false);
        self.large_pixels.sweep(|_| false);
    }

    /// Draws a pixel-perfect camera's view to a texture, and gives that.
    fn draw_large_pixels(
        &mut self,
        frame: &Frame,
        position: usize,
        view: &View<'_>,
    ) -> Option<wgpu::BindGroup> {
        let Pixels::Enlarged(rows) = view.shot.pixels else { return None };
        let (shot, size) = view.shot.in_large_pixels(rows, view.viewport[1]);
        let kept = self.large_pixels.get((position, size), || {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            let texture = self.gpu.texture(size, TARGET_FORMAT, usage, [1, 1]);
            let (view, sampling) = (
                texture.create_view(&Default::default()),
                Sampling { pixelated: false, repeats: false },
            );
            (texture, self.pipelines.layouts.texture_group(&self.gpu, &view, sampling))
        });
        self.draw_to(Target::Texture(&kept.0), frame, &[shot]);
        Some(kept.1.clone())
    }

    fn draw_to(&mut self, target: Target<'_>, frame: &Frame, shots: &[Shot]) {
        let (texture, scale, on_screen) = match target {
            Target::Window(texture, scale) => (texture, scale, &frame.on_screen[..]),
            Target::Texture(texture) => (texture, 1.0, &[][..]),
        };
        let (sides, format) =
            ([texture.width(), texture.height()], texture.format().add_srgb_suffix());
        let (size, mut ordered) = (UVec2::from(sides).as_vec2(), Vec::new());
        let on_screen = runs(on_screen, &mut ordered);
        let mut views: Vec<_> = shots
            .iter()
            .filter_map(|it| View::new(frame, it, (size, scale), &mut ordered))
            .collect();
        for (position, view) in views.iter_mut().enumerate() {
            view.enlarged = self.draw_large_pixels(frame, position, view);
        }
        let mut uniforms = vec![ViewUniform::screen(size, scale)];
        uniforms[0].time = frame.time;
        uniforms.extend(views.iter().map(|view| view.uniform));

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.views.write(&mut encoder, &uniforms);
        self.ordered.write(&mut encoder, &ordered);
        self.instances += ordered.len();
        let canvas = self.canvases.get((sides, format), || {
            let [color, depth] = [format, DEPTH].map(|format| {
                let usage = TextureUsages::RENDER_ATTACHMENT;
                self.gpu
                    .texture(sides, format, usage, [1, SAMPLES])
                    .create_view(&Default::default())
            });
            Canvas { color, depth, between: Default::default() }
        });
        let buffers = [&frame.instances.buffer, &frame.poses.buffer];
        let group = self.pipelines.layouts.view_group(&self.gpu, &self.views.buffer, buffers);
        let drawing = Drawing { painter: self, frame, canvas: &canvas, format, size, scale, group };
        drawing.passes(&mut encoder, target, &views, &on_screen);
        self.gpu.queue.submit([encoder.finish()]);
    }
}

/// What all passes for one target have in common.
struct Drawing<'a> {
    painter: &'a Painter,
    frame: &'a Frame,
    canvas: &'a Canvas,
    format: TextureFormat,
    size: Vec2,
    scale: f32,
    group: wgpu::BindGroup,
}

/// What one pass draws: the view with this number, or one of its effects.
type Step<'a> = (usize, Option<&'a DeviceMaterial>);

impl Drawing<'_> {
    fn passes(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        target: Target<'_>,
        views: &[View<'_>],
        on_screen: &[InstanceRun],
    ) {
        let mut steps: Vec<Step<'_>> = Vec::new();
        for (at, view) in views.iter().enumerate() {
            steps.push((at, None));
            let effects = view.shot.effects.iter().filter(|_| view.enlarged.is_none());
            steps.extend(effects.map(|effect| (at, Some(&**effect))));
        }
        let last = steps.len().saturating_sub(1);
        let result = match target {
            Target::Window(texture, _) => texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(self.format),
                ..Default::default()
            }),
            Target::Texture(_) => self.between(last).0.clone(),
        };

        // Clearing is quicker than drawing the first background.
        let fills =
            views.first().filter(|view| view.viewport[1] == self.size && view.enlarged.is_none());
        let first = fills.map_or(Vec4::ZERO, |view| view.shot.viewer.camera.background.linear());
        let opacity = first.w.clamp(0.0, 1.0);
        let DVec3 { x: r, y: g, z: b } = (first.truncate() * opacity).as_dvec3();
        let a = if matches!(target, Target::Window(..)) { 1.0 } else { opacity.into() };
        let mut load = LoadOp::Clear(wgpu::Color { r, g, b, a });

        for number in 0..=last {
            let step = steps.get(number).copied();
            if let Some((at, None)) = step
                && let Some(casters) = &views[at].casters
            {
                self.shadows(encoder, casters, at + 1);
            }
            let color = wgpu::RenderPassColorAttachment {
                view: &self.canvas.color,
                depth_slice: None,
                resolve_target: match steps.get(number + 1) {
                    None => Some(&result),
                    Some((_, effect)) => effect.map(|_| &self.between(number).0),
                },
                ops: operations(std::mem::replace(&mut load, LoadOp::Load), number < last),
            };
            let depth = (&self.canvas.depth, operations(LoadOp::Clear(0.0), false));
            let mut pass = begin(encoder, &[Some(color)], depth);
            if let Some((at, effect)) = step {
                let [corner, size] = views[at].viewport;
                pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
                self.bind_view(&mut pass, at + 1);
                if effect.is_some() {
                    pass.set_bind_group(1, &self.between(number - 1).1, &[]);
                    self.squares(&mut pass, Program::Effect, effect, &(0..1));
                } else {
                    self.view(&mut pass, &views[at], at > 0 || fills.is_none());
                }
            }
            if number == last {
                pass.set_viewport(0.0, 0.0, self.size.x, self.size.y, 0.0, 1.0);
                self.bind_view(&mut pass, 0);
                self.in_order(&mut pass, on_screen);
            }
        }
        if let Target::Texture(texture) = target {
            encoder.copy_texture_to_texture(
                result.texture().as_image_copy(),
                texture.as_image_copy(),
                texture.size(),
            );
        }
    }

    /// What the pass with this number is resolved into for the next to read.
    fn between(&self, number: usize) -> &(wgpu::TextureView, wgpu::BindGroup) {
        self.canvas.between[number % 2].get_or_init(|| {
            let Painter { gpu, pipelines, .. } = self.painter;
            let usage = TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC;
            let view = gpu
                .texture(self.size.as_uvec2().into(), self.format, usage, [1, 1])
                .create_view(&Default::default());
            let group = pipelines.layouts.texture_group(
                gpu,
                &view,
                Sampling { pixelated: false, repeats: false },
            );
            (view, group)
        })
    }

    fn shadows(&self, encoder: &mut wgpu::CommandEncoder, casters: &[InstanceRun], uniform: usize) {
        let depth = (&self.painter.shadows, operations(LoadOp::Clear(1.0), true));
        let mut pass = begin(encoder, &[], depth);
        self.bind_view(&mut pass, uniform);
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in casters {
            let batch = &self.frame.batches.all[*batch as usize];
            for piece in &batch.solid {
                if let Program::Mesh(style) = piece.program
                    && style.topology == Topology::Triangles
                {
                    self.piece(&mut pass, Program::Shadow(style), (batch, piece), instances);
                }
            }
        }
    }

    fn view(&self, pass: &mut RenderPass<'_>, view: &View<'_>, background: bool) {
        if let Some(enlarged) = &view.enlarged {
            pass.set_bind_group(1, enlarged, &[]);
            return self.squares(pass, Program::Enlarged, None, &(0..1));
        }
        pass.set_bind_group(2, &self.painter.shadow_group, &[]);
        if background {
            self.squares(pass, Program::Background, None, &(0..1));
        }
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in &view.solid {
            let batch = &self.frame.batches.all[*batch as usize];
            for piece in &batch.solid {
                self.piece(pass, piece.program, (batch, piece), instances);
            }
        }
        self.in_order(pass, &view.blended);
        for (on_top, lines) in [false, true].into_iter().zip(&self.frame.lines) {
            if !lines.is_empty() && view.shot.viewer.camera.layers.contains(Layer(0)) {
                self.squares(pass, Program::Line { on_top }, None, lines);
            }
        }
    }

    fn in_order(&self, pass: &mut RenderPass<'_>, runs: &[InstanceRun]) {
        let scissor = |pass: &mut RenderPass<'_>, [corner, size]: [Vec2; 2]| {
            pass.set_scissor_rect(corner.x as u32, corner.y as u32, size.x as u32, size.y as u32);
        };
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in runs {
            let batch = &self.frame.batches.all[*batch as usize];
            if let Some(clip) = batch.extras.clip {
                let [min, max] = [clip.min, clip.max]
                    .map(|it| (it * self.scale / self.size).clamp(Vec2::ZERO, Vec2::ONE));
                let Some(within) = pixels(Region { corner: min, size: max - min }, self.size)
                else {
                    continue;
                };
                scissor(pass, within);
            }
            for piece in &batch.blended {
                self.piece(pass, piece.program, (batch, piece), instances);
            }
            if batch.extras.clip.is_some() {
                scissor(pass, [Vec2::ZERO, self.size]);
            }
        }
    }

    fn piece(
        &self,
        pass: &mut RenderPass<'_>,
        program: Program,
        (batch, piece): (&Batch, &Piece),
        of: &Range<u32>,
    ) {
        let material = batch.extras.material.as_deref();
        pass.set_bind_group(1, &piece.group, &[]);
        let Some((mesh, indices)) = &piece.mesh else {
            return self.squares(pass, program, material, of);
        };
        if self.begin_call(pass, program, material) {
            pass.set_vertex_buffer(1, mesh.vertices.slice(..));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(indices.clone(), 0, of.clone());
        }
    }

    fn squares(
        &self,
        pass: &mut RenderPass<'_>,
        program: Program,
        material: Option<&DeviceMaterial>,
        instances: &Range<u32>,
    ) {
        if self.begin_call(pass, program, material) {
            pass.draw(0..6, instances.clone());
        }
    }

    /// Says whether there is a pipeline for it.
    fn begin_call(
        &self,
        pass: &mut RenderPass<'_>,
        program: Program,
        material: Option<&DeviceMaterial>,
    ) -> bool {
        let Some(pipeline) =
            self.painter.pipelines.get(program, self.format, material.map(|it| &*it.shader))
        else {
            return false;
        };
        pass.set_pipeline(&pipeline);
        if let Some(material) = material {
            pass.set_bind_group(3, &material.group, &[]);
        }
        self.painter.calls.update(|calls| calls + 1);
        true
    }

    fn bind_view(&self, pass: &mut RenderPass<'_>, uniform: usize) {
        pass.set_bind_group(0, &self.group, &[(uniform * size_of::<ViewUniform>()) as u32]);
    }
}

fn operations<T>(load: LoadOp<T>, keep: bool) -> wgpu::Operations<T> {
    wgpu::Operations { load, store: if keep { StoreOp::Store } else { StoreOp::Discard } }
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color_attachments: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    (view, depth): (&wgpu::TextureView, wgpu::Operations<f32>),
) -> RenderPass<'a> {
    let depth =
        wgpu::RenderPassDepthStencilAttachment { view, depth_ops: Some(depth), stencil_ops: None };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment: Some(depth),
        ..Default::default()
    })
}
