//! Draws a frame: for each camera its shadows and its view, and then what is on the screen.

use std::cell::Cell;
use std::ops::Range;

use rekindle_api::prelude::*;
use rekindle_media::{Opacity, Topology};
use wgpu::{LoadOp, RenderPass, StoreOp, TextureUsages};

use super::batches::{Batch, Piece, Sorted, sort};
use super::culling::Frustum;
use super::gather::Frame;
use super::pipelines::{DEPTH, Layouts, Pipelines, Program, SAMPLES};
use super::upload::Stream;
use super::views::{SHADOW_SIDE, ViewUniform, Viewer};
use crate::Gpu;

/// Instances that follow each other in an order and have one batch.
type InstanceRun = (u32, Range<u32>);

/// What one camera draws.
struct View<'a> {
    viewer: &'a Viewer,
    /// Its top left pixel and its size.
    viewport: [Vec2; 2],
    /// Absent if it has no shadows.
    casters: Option<Vec<InstanceRun>>,
    solid: Vec<InstanceRun>,
    blended: Vec<InstanceRun>,
}

/// What is drawn to, before it is resolved into the target.
struct Canvas {
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
}

pub struct Painter {
    gpu: Gpu,
    pipelines: Pipelines,
    views: Stream,
    /// The numbers of the instances that are drawn, in that order.
    ordered: Stream,
    shadows: wgpu::TextureView,
    shadow_group: wgpu::BindGroup,
    canvas: Option<Canvas>,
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
            canvas: None,
            calls: Cell::new(0),
            instances: 0,
        }
    }

    pub fn draw(&mut self, frame: &Frame, viewers: &[Viewer], target: &wgpu::Texture, scale: f32) {
        let size = vec2(target.width() as f32, target.height() as f32);
        let scale = if scale.is_normal() && scale > 0.0 { scale } else { 1.0 };
        let format = target.format().add_srgb_suffix();
        let mut uniforms = vec![ViewUniform::screen(size, scale)];
        let (mut views, mut ordered) = (Vec::new(), Vec::new());
        let on_screen = runs(&frame.on_screen, &mut ordered);
        for viewer in viewers {
            let Some(viewport) = pixels(viewer.camera.viewport, size) else { continue };
            let uniform = viewer.uniform(&frame.lamps, viewport[1], scale);
            let (frustum, layers) = (uniform.frustum(), viewer.camera.layers);
            let is_seen = |batch: &Batch| layers.contains(batch.layer);
            let casts = |batch: &Batch| is_seen(batch) && batch.casts_shadows;
            views.push(View {
                viewer,
                viewport,
                casters: (uniform.shadow_frustum())
                    .map(|frustum| solid_runs(frame, &frustum, casts, &mut ordered)),
                solid: solid_runs(frame, &frustum, is_seen, &mut ordered),
                blended: runs(&back_to_front(frame, viewer, &frustum), &mut ordered),
            });
            uniforms.push(uniform);
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.views.write(&mut encoder, &uniforms);
        self.ordered.write(&mut encoder, &ordered);
        self.calls.set(0);
        self.instances = ordered.len();

        let canvas = self.take_canvas(target, format);
        let (layouts, instances) = (&self.pipelines.layouts, &frame.instances.buffer);
        let group = layouts.view_group(&self.gpu, &self.views.buffer, instances);
        let drawing = Drawing { painter: self, frame, format, group };
        let descriptor = wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() };
        let target = target.create_view(&descriptor);

        // Clearing is quicker than drawing the first background.
        let fills = views.first().filter(|view| view.viewport[1] == size);
        let first = fills.map_or(Vec4::ZERO, |view| view.viewer.camera.background.linear());
        let DVec3 { x: r, y: g, z: b } = (first.truncate() * first.w.clamp(0.0, 1.0)).as_dvec3();
        let mut load = LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 });
        for at in 0..views.len().max(1) {
            let (view, is_last) = (views.get(at), at + 1 >= views.len());
            if let Some(casters) = view.and_then(|view| view.casters.as_ref()) {
                drawing.shadows(&mut encoder, casters, at + 1);
            }
            let color = wgpu::RenderPassColorAttachment {
                view: &canvas.color,
                depth_slice: None,
                resolve_target: is_last.then_some(&target),
                ops: operations(std::mem::replace(&mut load, LoadOp::Load), !is_last),
            };
            let depth = (&canvas.depth, operations(LoadOp::Clear(0.0), false));
            let mut pass = begin(&mut encoder, &[Some(color)], depth);
            if let Some(view) = view {
                drawing.view(&mut pass, view, at + 1, at > 0 || fills.is_none());
            }
            if is_last {
                pass.set_viewport(0.0, 0.0, size.x, size.y, 0.0, 1.0);
                drawing.bind_view(&mut pass, 0);
                drawing.in_order(&mut pass, &on_screen);
            }
        }
        self.gpu.queue.submit([encoder.finish()]);
        self.canvas = Some(canvas);
    }

    /// The last canvas, if it still fits the target.
    fn take_canvas(&mut self, target: &wgpu::Texture, format: wgpu::TextureFormat) -> Canvas {
        let fits = |it: &wgpu::Texture| (it.size(), it.format()) == (target.size(), format);
        self.canvas.take().filter(|canvas| fits(canvas.color.texture())).unwrap_or_else(|| {
            let (size, usage) =
                ([target.width(), target.height()], TextureUsages::RENDER_ATTACHMENT);
            let [color, depth] = [format, DEPTH].map(|format| {
                self.gpu.texture(size, format, usage, [1, SAMPLES]).create_view(&Default::default())
            });
            Canvas { color, depth }
        })
    }
}

/// What all passes of one frame have in common.
struct Drawing<'a> {
    painter: &'a Painter,
    frame: &'a Frame,
    format: wgpu::TextureFormat,
    group: wgpu::BindGroup,
}

impl Drawing<'_> {
    fn shadows(&self, encoder: &mut wgpu::CommandEncoder, casters: &[InstanceRun], uniform: usize) {
        let depth = (&self.painter.shadows, operations(LoadOp::Clear(1.0), true));
        let mut pass = begin(encoder, &[], depth);
        self.bind_view(&mut pass, uniform);
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in casters {
            for piece in &self.frame.batches.all[*batch as usize].solid {
                if let Program::Mesh(style) = piece.program
                    && style.topology == Topology::Triangles
                {
                    let cutout = style.opacity == Opacity::Cutout;
                    self.piece(&mut pass, Program::Shadow { cutout }, piece, instances);
                }
            }
        }
    }

    fn view(&self, pass: &mut RenderPass<'_>, view: &View<'_>, uniform: usize, background: bool) {
        let [corner, size] = view.viewport;
        pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
        self.bind_view(pass, uniform);
        pass.set_bind_group(2, &self.painter.shadow_group, &[]);
        if background {
            self.squares(pass, Program::Background, &(0..1));
        }
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in &view.solid {
            for piece in &self.frame.batches.all[*batch as usize].solid {
                self.piece(pass, piece.program, piece, instances);
            }
        }
        self.in_order(pass, &view.blended);
        for (on_top, lines) in [false, true].into_iter().zip(&self.frame.lines) {
            if !lines.is_empty() && view.viewer.camera.layers.contains(Layer(0)) {
                self.squares(pass, Program::Line { on_top }, lines);
            }
        }
    }

    fn in_order(&self, pass: &mut RenderPass<'_>, runs: &[InstanceRun]) {
        pass.set_vertex_buffer(0, self.painter.ordered.buffer.slice(..));
        for (batch, instances) in runs {
            for piece in &self.frame.batches.all[*batch as usize].blended {
                self.piece(pass, piece.program, piece, instances);
            }
        }
    }

    fn piece(&self, pass: &mut RenderPass<'_>, program: Program, piece: &Piece, of: &Range<u32>) {
        pass.set_bind_group(1, &piece.group, &[]);
        let Some((mesh, indices)) = &piece.mesh else { return self.squares(pass, program, of) };
        self.begin_call(pass, program);
        pass.set_vertex_buffer(1, mesh.vertices.slice(..));
        pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(indices.clone(), 0, of.clone());
    }

    fn squares(&self, pass: &mut RenderPass<'_>, program: Program, instances: &Range<u32>) {
        self.begin_call(pass, program);
        pass.draw(0..6, instances.clone());
    }

    fn begin_call(&self, pass: &mut RenderPass<'_>, program: Program) {
        pass.set_pipeline(&self.painter.pipelines.get(program, self.format));
        self.painter.calls.update(|calls| calls + 1);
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

/// The corner and size of the whole pixels that a region has of a target, if it has any.
fn pixels(region: Region, size: Vec2) -> Option<[Vec2; 2]> {
    let corners = [region.corner, region.corner + region.size];
    let [from, to] = corners.map(|it| (it.clamp(Vec2::ZERO, Vec2::ONE) * size).round());
    (corners[1].is_finite() && to.cmpgt(from).all()).then_some([from, to - from])
}

/// Adds to `ordered` the solid instances that may show, and gives a run for each batch that has any.
fn solid_runs(
    frame: &Frame,
    frustum: &Frustum,
    is_wanted: impl Fn(&Batch) -> bool,
    ordered: &mut Vec<u32>,
) -> Vec<InstanceRun> {
    let mut by_batch = vec![Vec::new(); frame.batches.all.len()];
    for (number, run) in &frame.solid {
        let batch = &frame.batches.all[*number as usize];
        if is_wanted(batch) {
            let shows = |&at: &u32| batch.may_show(frustum, frame.extents[at as usize]);
            by_batch[*number as usize].extend(run.clone().filter(shows));
        }
    }
    let run = |(batch, instances): (u32, Vec<u32>)| {
        let start = ordered.len() as u32;
        ordered.extend(instances);
        (batch, start..ordered.len() as u32)
    };
    (0..).zip(by_batch).filter(|(_, instances)| !instances.is_empty()).map(run).collect()
}

fn back_to_front(frame: &Frame, viewer: &Viewer, frustum: &Frustum) -> Vec<Sorted> {
    let (layers, front) = (viewer.camera.layers, viewer.place.z_axis.truncate());
    let mut seen = frame.blended.clone();
    seen.retain(|it| {
        let batch = &frame.batches.all[it.batch as usize];
        layers.contains(batch.layer) && batch.may_show(frustum, frame.extents[it.instance as usize])
    });
    sort(&mut seen, front);
    seen
}

/// Adds the instances to `ordered`, and gives the runs that they make there.
fn runs(sorted: &[Sorted], ordered: &mut Vec<u32>) -> Vec<InstanceRun> {
    let run = |alike: &[Sorted]| {
        let start = ordered.len() as u32;
        ordered.extend(alike.iter().map(|it| it.instance));
        (alike[0].batch, start..ordered.len() as u32)
    };
    sorted.chunk_by(|a, b| a.batch == b.batch).map(run).collect()
}
