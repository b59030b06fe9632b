//! The handles that move, turn and scale an entity. `transform-gizmo` draws them and follows the mouse.

use egui::{Mesh, Painter, Response, Rgba};
use rekindle::Scene;
use rekindle::glam::{DVec3, Mat3};
use rekindle::prelude::*;
use transform_gizmo::{
    EnumSet, GizmoConfig, GizmoInteraction, GizmoMode, GizmoOrientation, GizmoVisuals, Rect, math,
    mint,
};

use super::is_flat;
use crate::render::Viewer;

/// What a snapping drag steps by: in the world and on the screen, in radians, and as a factor.
const DISTANCE_STEP: f32 = 0.5;
const PIXEL_STEP: f32 = 8.0;
const ANGLE_STEP: f32 = std::f32::consts::PI / 12.0;
const SCALE_STEP: f32 = 0.1;
/// A drag that does not snap gives thousandths, which read well in a file.
const PRECISION: f64 = 1000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Move,
    Turn,
    Scale,
}

pub struct Target {
    pub entity: Entity,
    pub viewer: Viewer,
    pub window: Vec2,
    pub tool: Tool,
    pub snaps: bool,
}

#[derive(Default)]
pub struct Gizmo {
    handles: transform_gizmo::Gizmo,
    drag: Option<Drag>,
    /// Whether the last press of the button has changed anything.
    has_moved: bool,
}

/// A drag goes on from where it began, whatever play does to the entity meanwhile.
struct Drag {
    entity: Entity,
    /// The entity's own transform then, and its parent's matrix.
    own: Transform,
    above: Mat4,
    /// In the world: then, and now.
    start: math::Transform,
    now: math::Transform,
    /// The parts of the field that it has changed so far. The others stay play's.
    parts: Vec<String>,
}

impl Gizmo {
    pub fn has_moved(&self) -> bool {
        self.has_moved
    }

    /// Gives the address and the value of what a drag has changed.
    pub fn show(
        &mut self,
        painter: &Painter,
        response: &Response,
        scene: &Scene,
        target: Option<Target>,
    ) -> Option<(String, Value)> {
        let pointer = response.ctx.input(|input| input.pointer.clone());
        let (cursor, is_down) = (pointer.latest_pos(), pointer.primary_down());
        let pressed_at = pointer.press_origin().filter(|_| pointer.primary_pressed());
        self.has_moved &= !pointer.primary_pressed();
        let (target, &own) =
            target.and_then(|it| scene.get::<Transform>(it.entity).map(|own| (it, own)))?;
        self.drag.take_if(|drag| !is_down || drag.entity != target.entity);
        let above =
            scene.parent(target.entity).map_or(Mat4::IDENTITY, |parent| scene.world_matrix(parent));
        let start = in_world(own, above);
        self.handles.update_config(config(
            &target,
            scene.get::<OnScreen>(target.entity),
            painter.pixels_per_point(),
        ));

        // The mouse may have moved on since it was pressed, within one frame.
        let at = |it: egui::Pos2| GizmoInteraction {
            cursor_pos: it.into(),
            hovered: response.contains_pointer(),
            ..GizmoInteraction::default()
        };
        if let Some(pressed_at) = pressed_at.filter(|_| response.is_pointer_button_down_on()) {
            self.handles.update(at(pressed_at), &[start]);
            let began = self.handles.update(
                GizmoInteraction { drag_started: true, dragging: true, ..at(pressed_at) },
                &[start],
            );
            self.drag = began.map(|_| Drag {
                entity: target.entity,
                own,
                above,
                start,
                now: start,
                parts: Vec::new(),
            });
        }
        let interaction =
            GizmoInteraction { dragging: self.drag.is_some(), ..at(cursor.unwrap_or_default()) };
        let moved =
            self.handles.update(interaction, &[self.drag.as_ref().map_or(start, |drag| drag.now)]);
        self.paint(painter);

        let drag = self.drag.as_mut()?;
        drag.now = moved?.1[0];
        let (field, [before, after]) = match target.tool {
            Tool::Move => {
                ("translation", [drag.own.translation, drag.translation()].map(|it| Value::of(&it)))
            }
            Tool::Turn => {
                ("rotation", [drag.own.rotation, drag.rotation()].map(|it| Value::of(&it)))
            }
            Tool::Scale => ("scale", [drag.own.scale, drag.scale()].map(|it| Value::of(&it))),
        };
        let Value::Struct(mut parts) = after else { return None };
        for (name, _) in parts.iter().filter(|(name, part)| before.get(name) != Some(part)) {
            drag.parts.extend((!drag.parts.contains(name)).then(|| name.clone()));
        }
        parts.retain(|(name, _)| target.tool == Tool::Turn || drag.parts.contains(name));
        self.has_moved = !drag.parts.is_empty();
        self.has_moved
            .then(|| (format!("{}/rekindle::Transform.{field}", drag.entity), Value::Struct(parts)))
    }

    fn paint(&self, painter: &Painter) {
        let shapes = self.handles.draw();
        let mut mesh = Mesh { indices: shapes.indices, ..Mesh::default() };
        for (corner, [r, g, b, a]) in shapes.vertices.into_iter().zip(shapes.colors) {
            let color = Rgba::from_rgba_premultiplied(r, g, b, a).into();
            mesh.vertices.push(egui::epaint::Vertex {
                pos: corner.into(),
                uv: egui::epaint::WHITE_UV,
                color,
            });
        }
        painter.add(mesh);
    }
}

impl Drag {
    fn translation(&self) -> Vec3 {
        let moved = (vector(self.now.translation) - vector(self.start.translation)).as_vec3();
        tidied(
            self.own.translation,
            self.own.translation + Mat3::from_mat4(self.above).inverse() * moved,
        )
    }

    fn rotation(&self) -> Quat {
        let quat =
            |it: mint::Quaternion<f64>| rekindle::glam::DQuat::from_array(it.into()).as_quat();
        let turn = quat(self.now.rotation) * quat(self.start.rotation).inverse();
        let above = self.above.to_scale_rotation_translation().1;
        let new = (above.inverse() * turn * above * self.own.rotation).normalize();
        // Rounding leaves zeros where the numbers should have them.
        let new = Quat::from_array(new.to_array().map(|it| (it * 1e6).round() / 1e6 + 0.0));
        if turn.is_near_identity() || !new.is_finite() { self.own.rotation } else { new }
    }

    fn scale(&self) -> Vec3 {
        tidied(self.own.scale, self.own.scale * vector(self.now.scale).as_vec3())
    }
}

/// `new` in thousandths, but as it was in each axis that has hardly changed.
fn tidied(old: Vec3, new: Vec3) -> Vec3 {
    let rounded = ((new.as_dvec3() * PRECISION).round() / PRECISION).as_vec3() + 0.0;
    Vec3::select(
        (new - old).abs().cmpge(Vec3::splat(0.5 / PRECISION as f32)) & new.is_finite_mask(),
        rounded,
        old,
    )
}

fn vector(it: mint::Vector3<f64>) -> DVec3 {
    DVec3::from_array(it.into())
}

/// With a scale of 1, so that a drag's is a factor.
fn in_world(own: Transform, above: Mat4) -> math::Transform {
    let rotation = above.to_scale_rotation_translation().1 * own.rotation;
    let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
    let translation = above.transform_point3(own.translation).as_dvec3();
    math::Transform::from_scale_rotation_translation(
        [1.0; 3],
        rotation.as_dquat().to_array(),
        translation.to_array(),
    )
}

fn config(target: &Target, on_screen: Option<&OnScreen>, pixels_per_point: f32) -> GizmoConfig {
    use GizmoMode::*;

    let &Target { viewer: Viewer { camera, place }, window, tool, snaps, .. } = target;
    let region = if on_screen.is_some() { Region::ALL } else { camera.viewport };
    let (corner, size) = (region.corner * window, region.size * window);
    let (view, projection) = match on_screen {
        // The screen is a world of pixels, seen from behind since its Y is down.
        Some(OnScreen { anchor, .. }) => {
            let middle = (Vec2::splat(0.5) - vec2(anchor.x, anchor.y)) * window;
            let place = Mat4::from_rotation_translation(
                Quat::from_rotation_x(std::f32::consts::PI),
                middle.extend(0.0),
            );
            (place.inverse(), Camera::orthographic(window.y).projection(size.x / size.y))
        }
        None => (place.inverse(), camera.projection(size.x / size.y)),
    };
    // The gizmo wants depths that rise from -1 to 1, and ours fall from 1 to 0.
    let projection =
        Mat4::from_translation(Vec3::Z) * Mat4::from_scale(vec3(1.0, 1.0, -2.0)) * projection;
    let rows =
        |matrix: Mat4| mint::RowMatrix4::from(matrix.as_dmat4().transpose().to_cols_array_2d());
    let modes: EnumSet<_> = match (tool, on_screen.is_some() || is_flat(&target.viewer)) {
        (Tool::Move, true) => TranslateX | TranslateY | TranslateXY | TranslateView,
        (Tool::Move, false) => GizmoMode::all_translate(),
        (Tool::Turn, true) => RotateZ.into(),
        (Tool::Turn, false) => RotateX | RotateY | RotateZ,
        (Tool::Scale, true) => ScaleX | ScaleY | ScaleXY,
        (Tool::Scale, false) => ScaleX | ScaleY | ScaleZ | ScaleUniform,
    };
    GizmoConfig {
        view_matrix: rows(view),
        projection_matrix: rows(projection),
        viewport: Rect::from_min_size(corner.to_array().into(), size.to_array().into()),
        modes,
        orientation: if tool == Tool::Scale {
            GizmoOrientation::Local
        } else {
            GizmoOrientation::Global
        },
        snapping: snaps,
        snap_angle: ANGLE_STEP,
        snap_distance: if on_screen.is_some() { PIXEL_STEP } else { DISTANCE_STEP },
        snap_scale: SCALE_STEP,
        visuals: GizmoVisuals { inactive_alpha: 0.85, ..GizmoVisuals::default() },
        pixels_per_point,
        ..GizmoConfig::default()
    }
}
