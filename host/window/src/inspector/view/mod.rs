//! The part of the window that shows the game: choosing things in it, moving them, and looking around.

mod free_camera;
mod gizmo;
mod toolbar;

use egui::{Color32, PointerButton, Pos2, Response, Sense, Stroke, Ui};
use rekindle::Scene;
use rekindle::prelude::*;
use rustc_hash::FxHashSet;

use super::{Action, Edit, Status, theme};
use crate::Renderer;
use crate::render::Viewer;
use free_camera::FreeCamera;
use gizmo::{Gizmo, Tool};

/// How many of an entity's descendants are outlined with it.
const MAX_OUTLINED: usize = 512;
/// How far in front of the camera things are put where it looks at no ground.
const ARMS_LENGTH: f32 = 8.0;

#[derive(Default)]
pub struct View {
    pub renderer: Renderer,
    /// What `Keep` has left to the user.
    pub leftovers: Option<String>,
    /// Whether the mouse is the game's.
    is_playing: bool,
    tool: Tool,
    snaps: bool,
    gizmo: Gizmo,
    free_camera: Option<FreeCamera>,
    /// Where the last frame of a drag has left the mouse.
    dragged_to: Option<Pos2>,
    /// The middle of the view, in the window, and the window's size.
    middle: Vec2,
    window: Vec2,
}

fn point(at: Pos2) -> Vec2 {
    vec2(at.x, at.y)
}

fn position(at: Vec2) -> Pos2 {
    egui::pos2(at.x, at.y)
}

impl View {
    pub fn takes_mouse(&self) -> bool {
        !self.is_playing
    }

    /// What stands in for the game's cameras, if anything does.
    pub fn free_viewer(&self) -> Option<Viewer> {
        self.free_camera.as_ref().map(FreeCamera::viewer)
    }

    /// The camera that shows the world at a point: the first with the smallest viewport there, since later ones
    /// that are as large draw overlays.
    fn viewer_at(&self, at: Vec2) -> Option<Viewer> {
        let is_there = |viewer: &Viewer| {
            let within =
                (at / self.window - viewer.camera.viewport.corner) / viewer.camera.viewport.size;
            within.min_element() >= 0.0 && within.max_element() <= 1.0
        };
        let area = |viewer: &Viewer| viewer.camera.viewport.size.element_product().to_bits();
        self.free_viewer()
            .or_else(|| self.renderer.viewers().into_iter().filter(is_there).min_by_key(area))
    }

    /// The place in the world for a new thing: where the middle of the view meets the ground, or in a game that is
    /// seen squarely the plane of its sprites.
    pub fn spot(&self) -> Vec3 {
        let Some(viewer) = self.viewer_at(self.middle) else { return Vec3::ZERO };
        let ray = viewer.camera.ray(viewer.place, self.middle, self.window);
        let is_level = viewer.place.z_axis.z > 0.9999;
        let ground = ray.meets_plane(Vec3::ZERO, if is_level { Vec3::Z } else { Vec3::Y });
        let near = ground.filter(|it| it.distance(viewer.position()) < viewer.camera.far);
        near.unwrap_or(ray.origin + ray.direction * ARMS_LENGTH)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        app: &App,
        status: &Status,
        chosen: &mut Option<Entity>,
        out: &mut Vec<Action>,
    ) {
        let entity = chosen.filter(|&entity| app.scene.contains(entity));
        self.show_toolbar(ui, status, entity, out);
        let area = ui.available_rect_before_wrap();
        (self.middle, self.window) = (point(area.center()), point(ui.ctx().viewport_rect().max));
        let Some(viewer) = self.viewer_at(self.middle) else { return };
        let painter = ui.painter_at(area);
        if let Some(entity) = entity {
            let lines =
                self.renderer.outline(app, &viewer, self.window, &family(&app.scene, entity));
            for stroke in
                [Stroke::new(4.0, Color32::from_black_alpha(160)), Stroke::new(2.0, theme::ACCENT)]
            {
                lines.iter().for_each(|line| _ = painter.line_segment(line.map(position), stroke));
            }
        }
        if self.is_playing {
            return;
        }

        let response = ui.interact(area, ui.make_persistent_id("view"), Sense::click_and_drag());
        let snaps = self.snaps != ui.input(|input| input.modifiers.command);
        let target = entity.map(|entity| gizmo::Target {
            entity,
            viewer,
            window: self.window,
            tool: self.tool,
            snaps,
        });
        if let Some((address, value)) = self.gizmo.show(&painter, &response, &app.scene, target) {
            out.push(Edit::Set(address, value).into());
        }
        if let Some(at) = response
            .interact_pointer_pos()
            .filter(|_| response.clicked() && !self.gizmo.has_moved())
        {
            *chosen = self.next_at(app, point(at), entity);
        }
        self.steer(&response, viewer);
    }

    /// The foremost entity at a point, or if one there is `chosen` the one behind that.
    fn next_at(&self, app: &App, at: Vec2, chosen: Option<Entity>) -> Option<Entity> {
        let hits = self.renderer.pick(app, &self.viewer_at(at)?, self.window, at);
        let behind = hits.iter().skip_while(|&&hit| Some(hit) != chosen).nth(1);
        behind.or(hits.first()).copied()
    }

    fn free_camera(&mut self, viewer: Viewer) -> &mut FreeCamera {
        let spot = self.spot();
        self.free_camera.get_or_insert_with(|| FreeCamera::like(viewer, spot))
    }

    /// Any gesture for the free camera switches to that.
    fn steer(&mut self, response: &Response, viewer: Viewer) {
        let (wheel, shift) =
            response.ctx.input(|input| (input.smooth_scroll_delta.y, input.modifiers.shift));
        // egui's own delta lacks the way from the press to the first frame of a drag.
        let (start, now) =
            response.ctx.input(|it| (it.pointer.press_origin(), it.pointer.latest_pos()));
        let last = std::mem::replace(&mut self.dragged_to, now.filter(|_| response.dragged()));
        let drag = last.or(start).zip(now).map_or(Vec2::ZERO, |(from, to)| point(to) - point(from));
        let height = self.window.y;
        let is_right = response.dragged_by(PointerButton::Secondary);
        if is_right && !shift && !is_flat(&viewer) {
            self.free_camera(viewer).orbit(drag);
        } else if is_right || response.dragged_by(PointerButton::Middle) {
            self.free_camera(viewer).pan(drag / height);
        } else if wheel != 0.0 && response.hovered() {
            self.free_camera(viewer).zoom(wheel);
        } else {
            return;
        }
        response.ctx.request_repaint();
    }
}

/// Whether a camera looks squarely at the plane of a 2D game.
fn is_flat(viewer: &Viewer) -> bool {
    viewer.place.z_axis.z > 0.9999 && viewer.camera.orthographic
}

fn family(scene: &Scene, entity: Entity) -> FxHashSet<Entity> {
    let (mut all, mut next) = (vec![entity], 0);
    while let Some(&parent) = all.get(next) {
        all.extend(scene.children(parent).iter().take(MAX_OUTLINED - all.len()));
        next += 1;
    }
    all.into_iter().collect()
}
