//! Cameras.

use glam::{Mat4, Vec2, Vec3, Vec4};

use super::{Color, Region};
use crate::{LayerMask, Reflect};

/// Looks along the entity's forward direction. The default has perspective, and fills the window.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::Camera")]
#[repr(C)]
pub struct Camera {
    /// The vertical field of view with perspective, in radians.
    pub fov_y: f32,
    /// How much an orthographic camera sees from bottom to top.
    pub height: f32,
    /// The nearest distance that it sees.
    pub near: f32,
    /// The farthest distance that it sees.
    pub far: f32,
    /// What shows where nothing is. Earlier cameras show through a transparent one.
    pub background: Color,
    /// The distance at which things begin to fade into the background.
    pub fog_start: f32,
    /// The distance at which they have. There is no fog unless it is beyond `fog_start`.
    pub fog_end: f32,
    /// The part of the window that it fills.
    pub viewport: Region,
    /// The layers that it sees.
    pub layers: LayerMask,
    /// Cameras draw in this order, so the highest is on top.
    pub order: i32,
    /// Whether things keep their size at any distance.
    pub orthographic: bool,
    /// Whether it draws.
    pub active: bool,
}

/// Has the entity's orthographic [`Camera`] draw pixel art: in large pixels of one size, that nothing lies between.
///
/// It sees the same as without, so a camera that is 180 high has 180 rows of pixels in any window.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::PixelPerfect")]
#[repr(C)]
pub struct PixelPerfect {
    /// How many pixels of the art make one unit of the world. The default is 1.
    pub pixels_per_unit: f32,
}

impl Default for PixelPerfect {
    fn default() -> Self {
        Self { pixels_per_unit: 1.0 }
    }
}

/// Half of a line.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Ray")]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Where it points, with a length of 1.
    pub direction: Vec3,
}

impl Ray {
    /// Where it meets the plane through `point`, if it does.
    pub fn meets_plane(&self, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let distance = (point - self.origin).dot(normal) / self.direction.dot(normal);
        (distance.is_finite() && distance >= 0.0).then(|| self.origin + self.direction * distance)
    }
}

impl Camera {
    /// A camera without perspective that sees so much from bottom to top. It also sees what is
    /// behind it, so a flat game can leave it at the origin.
    pub fn orthographic(height: f32) -> Self {
        Self { orthographic: true, height, near: -1000.0, ..Self::default() }
    }

    /// From the camera's space to clip space, for a viewport so many times as wide as it is high.
    /// Depth runs from 1 at `near` to 0 at `far`, which is the more exact way round.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        let (near, far, half) = (self.near, self.far, self.half_view(aspect));
        let (z, w) = if self.orthographic {
            (Vec4::Z / (far - near), Vec4::Z * far / (far - near) + Vec4::W)
        } else {
            let slope = near / (far - near);
            (Vec4::Z * slope - Vec4::W, Vec4::Z * slope * far)
        };
        Mat4::from_cols(Vec4::X / half.x, Vec4::Y / half.y, z, w)
    }

    /// What lies under a point of the window, such as the cursor. `place` is the camera's
    /// [world matrix](crate::Scene::world_matrix), and `window` the window's size.
    pub fn ray(&self, place: Mat4, point: Vec2, window: Vec2) -> Ray {
        let size = self.viewport.size * window;
        let within = (point - self.viewport.corner * window) / size;
        let aside = (within - 0.5) * Vec2::new(2.0, -2.0) * self.half_view(size.x / size.y);
        let (origin, direction) = match self.orthographic {
            true => (aside.extend(-self.near), Vec3::NEG_Z),
            false => (Vec3::ZERO, aside.extend(-1.0)),
        };
        let direction = place.transform_vector3(direction).normalize_or(Vec3::NEG_Z);
        Ray { origin: place.transform_point3(origin), direction }
    }

    /// Where in the window a point of the world shows, unless it is nearer than `near`. This is
    /// the reverse of [`ray`](Self::ray).
    pub fn project(&self, place: Mat4, point: Vec3, window: Vec2) -> Option<Vec2> {
        let (size, seen) = (self.viewport.size * window, place.inverse().transform_point3(point));
        let aside = seen.truncate() / if self.orthographic { 1.0 } else { -seen.z };
        let within = aside / self.half_view(size.x / size.y) * Vec2::new(0.5, -0.5) + 0.5;
        (-seen.z >= self.near).then(|| self.viewport.corner * window + within * size)
    }

    /// Half of the width and the height that it sees at a distance of 1.
    fn half_view(&self, aspect: f32) -> Vec2 {
        let half = if self.orthographic { self.height / 2.0 } else { (self.fov_y / 2.0).tan() };
        Vec2::new(half * aspect, half)
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            fov_y: std::f32::consts::FRAC_PI_3,
            height: 10.0,
            near: 0.1,
            far: 1000.0,
            background: Color::hex(0x1b1e28),
            fog_start: 0.0,
            fog_end: 0.0,
            viewport: Region::ALL,
            layers: LayerMask::ALL,
            order: 0,
            orthographic: false,
            active: true,
        }
    }
}
