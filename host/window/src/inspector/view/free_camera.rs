//! A camera that is the inspector's own. It circles around a point, and the game knows nothing of it.

use rekindle::prelude::*;

use crate::render::Viewer;

/// In radians for each pixel of a drag, and as a logarithm for each pixel of scrolling.
const TURN_RATE: f32 = 0.006;
const ZOOM_RATE: f32 = 0.004;

pub struct FreeCamera {
    camera: Camera,
    rotation: Quat,
    centre: Vec3,
    distance: f32,
}

impl FreeCamera {
    /// One that sees the same as another, and circles around what is as far ahead as `spot`.
    pub fn like(viewer: Viewer, spot: Vec3) -> Self {
        let rotation = Quat::from_mat4(&viewer.place).normalize();
        let distance = (viewer.position() - spot).dot(rotation * Vec3::Z);
        let camera =
            Camera { viewport: Region::ALL, fog_start: 0.0, fog_end: 0.0, ..viewer.camera };
        Self {
            camera,
            rotation,
            centre: viewer.position() - rotation * Vec3::Z * distance,
            distance,
        }
    }

    pub fn viewer(&self) -> Viewer {
        let position = self.centre + self.rotation * Vec3::Z * self.distance;
        let camera = Camera { far: self.camera.far.max(self.distance * 4.0), ..self.camera };
        Viewer { camera, place: Mat4::from_rotation_translation(self.rotation, position) }
    }

    pub fn orbit(&mut self, pixels: Vec2) {
        let turn = -pixels * TURN_RATE;
        self.rotation =
            (Quat::from_rotation_y(turn.x) * self.rotation * Quat::from_rotation_x(turn.y))
                .normalize();
    }

    /// Has what it circles around follow a drag, which is given in heights of the window.
    pub fn pan(&mut self, drag: Vec2) {
        let Camera { orthographic, height, fov_y, .. } = self.camera;
        let seen = if orthographic { height } else { 2.0 * self.distance * (fov_y / 2.0).tan() };
        self.centre += self.rotation * vec3(-drag.x, drag.y, 0.0) * seen;
    }

    pub fn zoom(&mut self, pixels: f32) {
        let size =
            if self.camera.orthographic { &mut self.camera.height } else { &mut self.distance };
        *size = (*size * (-pixels * ZOOM_RATE).exp()).clamp(1e-3, 1e7);
    }
}
