//! Joins egui to the window and the GPU.

use std::time::Duration;

use egui::{Context, FullOutput, RawInput, ViewportId};
use egui_wgpu::{RendererOptions, ScreenDescriptor};
use egui_winit::EventResponse;
use winit::event::WindowEvent;
use winit::event_loop::OwnedDisplayHandle;
use winit::keyboard::NamedKey;
use winit::window::Window;

use crate::Gpu;

pub struct Gui {
    state: egui_winit::State,
    /// The clipboard in `state` points into Wayland's connection, so this is dropped after it.
    _display: OwnedDisplayHandle,
    painter: egui_wgpu::Renderer,
    gpu: Gpu,
    format: wgpu::TextureFormat,
    /// In points, while it is in the window.
    cursor: Option<egui::Pos2>,
    /// The part of the window that no panel covers.
    free: egui::Rect,
    has_command_key: bool,
}

impl Gui {
    pub fn new(
        context: &Context,
        window: &Window,
        display: OwnedDisplayHandle,
        gpu: &Gpu,
        target: &wgpu::Texture,
    ) -> Self {
        let most = Some(gpu.device.limits().max_texture_dimension_2d as usize);
        let (id, scale) = (ViewportId::ROOT, Some(window.scale_factor() as f32));
        let format = target.format();
        Self {
            state: egui_winit::State::new(context.clone(), id, &display, scale, None, most),
            _display: display,
            painter: egui_wgpu::Renderer::new(&gpu.device, format, RendererOptions::default()),
            gpu: gpu.clone(),
            format,
            cursor: None,
            free: egui::Rect::EVERYTHING,
            has_command_key: false,
        }
    }

    pub fn suits(&self, gpu: &Gpu, target: &wgpu::Texture) -> bool {
        self.gpu.device == gpu.device && !self.gpu.is_lost() && self.format == target.format()
    }

    /// Gives egui an event, and says whether the game is to do without it. While the view `is_edited`, the mouse and
    /// the shortcuts are the inspector's there too.
    pub fn offer(
        &mut self,
        window: &Window,
        event: &WindowEvent,
        is_edited: bool,
    ) -> EventResponse {
        let context = self.state.egui_ctx().clone();
        let typing = context.text_edit_focused() || (is_edited && self.is_shortcut(event));
        match event {
            // Or the game's Tab and Space would walk through the buttons and press them.
            WindowEvent::KeyboardInput { event, .. } if !typing && event.state.is_pressed() => {
                return EventResponse::default();
            }
            WindowEvent::CursorMoved { position, .. } => {
                let place = egui::pos2(position.x as f32, position.y as f32);
                self.cursor = Some(place / egui_winit::pixels_per_point(&context, window));
            }
            WindowEvent::ModifiersChanged(keys) => {
                self.has_command_key = keys.state().control_key() || keys.state().super_key();
            }
            WindowEvent::CursorLeft { .. } => self.cursor = None,
            _ => {}
        }
        let repaint = self.state.on_window_event(window, event).repaint;
        // egui's own answer is for where the cursor was when it last drew.
        let is_covered = |place| {
            let layer = context.layer_id_at(place).map(|layer| layer.order);
            !self.free.contains(place) || layer.is_some_and(|it| it != egui::Order::Background)
        };
        let consumed = match event {
            WindowEvent::KeyboardInput { .. } => typing,
            _ => {
                is_edited || context.egui_is_using_pointer() || self.cursor.is_some_and(is_covered)
            }
        };
        EventResponse { consumed, repaint }
    }

    fn is_shortcut(&self, event: &WindowEvent) -> bool {
        let WindowEvent::KeyboardInput { event, .. } = event else { return false };
        let is_letter = matches!(event.logical_key.to_text(), Some("z" | "Z" | "y" | "s" | "d"));
        event.state.is_pressed()
            && (event.logical_key == NamedKey::Delete || (is_letter && self.has_command_key))
    }

    /// Ends any drag, since no more events will be offered for a while.
    pub fn let_go(&mut self) {
        self.cursor = None;
        self.state.egui_ctx().stop_dragging();
        self.state.egui_ctx().input_mut(|input| input.pointer = egui::PointerState::default());
    }

    pub fn take_input(&mut self, window: &Window) -> RawInput {
        self.state.take_egui_input(window)
    }

    /// Draws over `target`, and says how soon egui wants to draw again.
    pub fn paint(
        &mut self,
        mut output: FullOutput,
        window: &Window,
        target: &wgpu::Texture,
    ) -> Duration {
        let (context, Gpu { device, queue, .. }) = (self.state.egui_ctx().clone(), &self.gpu);
        self.free = super::news::free_area(&context);
        self.state.handle_platform_output(window, output.platform_output);
        for (id, changes) in output.textures_delta.set.drain() {
            changes.iter().for_each(|it| self.painter.update_texture(device, queue, id, it));
        }
        let pixels_per_point = output.pixels_per_point;
        let meshes = context.tessellate(output.shapes, pixels_per_point);
        let screen = ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point,
        };

        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &meshes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("inspector"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        self.painter.render(&mut pass.forget_lifetime(), &meshes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.drain().for_each(|id| self.painter.free_texture(&id));

        let viewport = output.viewport_output.get(&ViewportId::ROOT);
        viewport.map_or(Duration::MAX, |it| it.repaint_delay)
    }
}
