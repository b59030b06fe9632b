//! Cameras and lights, and what the shader is told of them.

use rekindle_api::LightKind;
use rekindle_api::prelude::*;

use super::culling::Frustum;
use super::places::{Placed, Places};

/// As in `scene.wgsl`.
const MAX_LIGHTS: usize = 32;
pub const SHADOW_SIDE: u32 = 2048;

/// A camera, and its place without any scale.
#[derive(Clone, Copy)]
pub struct Viewer {
    pub camera: Camera,
    pub place: Mat4,
}

pub struct Lamp {
    light: Light,
    position: Vec3,
    direction: Vec3,
    layer: Layer,
}

/// The lights that show. A scene without any gets a sun, and one without an ambient light a faint
/// one.
pub fn lamps(places: &Places<'_>, viewer: &Viewer) -> Vec<Lamp> {
    let lamp = |(&light, placed): (&Light, Placed<'_>)| {
        let (matrix, layer) = places.of(placed)?;
        let direction = -matrix.z_axis.truncate().normalize_or(Vec3::Z);
        Some(Lamp { light, position: matrix.w_axis.truncate(), direction, layer })
    };
    let lights = || places.app.scene.query_ref::<(&Light, Placed<'_>)>();
    let mut all: Vec<_> = lights().filter_map(lamp).collect();
    let direction = vec3(0.35, -0.8, -0.5).normalize();
    let stand_in = |light| Lamp { light, position: Vec3::ZERO, direction, layer: EVERY_LAYER };
    if lights().next().is_none() {
        let range = (viewer.position().length() * 2.0).max(20.0);
        all.push(stand_in(Light { range, ..Light::directional(Color::WHITE, 0.85) }));
    }
    if lights().all(|(light, _)| light.kind != LightKind::AMBIENT) {
        all.push(stand_in(Light::ambient(Color::WHITE, 0.2)));
    }
    all
}

/// No layer has this number.
const EVERY_LAYER: Layer = Layer(u32::MAX);

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct LightUniform {
    position: [f32; 3],
    /// 0 for a directional light.
    range: f32,
    direction: [f32; 3],
    /// The cone's share of the light is `cosine * slope + offset`, from 0 to 1.
    slope: f32,
    color: [f32; 3],
    offset: f32,
}

/// `View` in `scene.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ViewUniform {
    clip_from_world: [f32; 16],
    world_from_view: [f32; 16],
    shadow_from_world: [f32; 16],
    background: [f32; 4],
    ambient: [f32; 3],
    light_count: u32,
    size: [f32; 2],
    scale: f32,
    orthographic: u32,
    fog_start: f32,
    fog_slope: f32,
    /// How far from the camera the first light has shadows, and a texel of them in the world.
    shadow_range: f32,
    shadow_texel: f32,
    lights: [LightUniform; MAX_LIGHTS],
    /// The viewport's top left pixel.
    pub corner: [f32; 2],
    pub time: f32,
    /// The size in the world of the pixels that sprites keep to, or 0.
    pub grid: f32,
    padding: [[f32; 4]; 15],
}

// They lie in a row, and this is the alignment that any device takes.
const _: () = assert!(size_of::<ViewUniform>().is_multiple_of(256));

impl ViewUniform {
    /// For what is drawn on a target of so many pixels.
    pub fn screen(size: Vec2, scale: f32) -> Self {
        Self { size: size.into(), scale, ..bytemuck::Zeroable::zeroed() }
    }

    pub fn frustum(&self) -> Frustum {
        Frustum::of_camera(&Mat4::from_cols_array(&self.clip_from_world))
    }

    /// What casts the shadows, if there are any.
    pub fn shadow_frustum(&self) -> Option<Frustum> {
        let matrix = Mat4::from_cols_array(&self.shadow_from_world);
        (self.shadow_range > 0.0).then(|| Frustum::of_sun(&matrix))
    }
}

impl Viewer {
    pub fn new(camera: Camera, Mat4 { x_axis, y_axis, z_axis, w_axis }: Mat4) -> Self {
        let [x, y, z] = [x_axis, y_axis, z_axis].map(Vec4::normalize_or_zero);
        Self { camera, place: Mat4::from_cols(x, y, z, w_axis) }
    }

    /// Looks at the origin, from far enough to see all within reach: from above where there are
    /// meshes, and else squarely.
    pub fn stand_in(meshes: f32, flats: f32) -> Self {
        let distance = (meshes.max(flats) * 2.0).max(4.0);
        let from = if meshes > 0.0 { vec3(0.45, 0.45, 1.0).normalize() } else { Vec3::Z };
        let place = Transform::from_translation(from * distance).looking_at(Vec3::ZERO, Vec3::Y);
        let camera = Camera { far: (distance * 2.0).max(1000.0), ..Camera::default() };
        Self { camera, place: place.matrix() }
    }

    pub fn position(&self) -> Vec3 {
        self.place.w_axis.truncate()
    }

    /// For a viewport of so many pixels.
    pub fn uniform(&self, lamps: &[Lamp], size: Vec2, scale: f32) -> ViewUniform {
        let Self { camera, place } = self;
        let projection = camera.projection(size.x / size.y);
        let fog = camera.fog_end - camera.fog_start;
        let mut view = ViewUniform {
            clip_from_world: (projection * place.inverse()).to_cols_array(),
            world_from_view: place.to_cols_array(),
            background: camera.background.linear().into(),
            orthographic: camera.orthographic.into(),
            fog_start: camera.fog_start,
            fog_slope: if fog > 0.0 { 1.0 / fog } else { 0.0 },
            ..ViewUniform::screen(size, scale)
        };

        let seen = |lamp: &&Lamp| {
            (lamp.layer == EVERY_LAYER || camera.layers.contains(lamp.layer)) && lamp.shines()
        };
        let (ambient, mut direct): (Vec<_>, Vec<_>) =
            lamps.iter().filter(seen).partition(|lamp| lamp.light.kind == LightKind::AMBIENT);
        view.ambient = ambient.iter().map(|lamp| lamp.color()).sum::<Vec3>().into();
        let rank = |lamp: &Lamp| match lamp.light.kind {
            LightKind::DIRECTIONAL => (u8::from(!lamp.light.shadows), -lamp.color().element_sum()),
            _ => (2, lamp.position.distance(self.position()) - lamp.light.range),
        };
        direct.sort_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
        for (slot, lamp) in view.lights.iter_mut().zip(&direct) {
            *slot = lamp.uniform();
            view.light_count += 1;
        }
        if let Some(sun) = direct.first().filter(|lamp| rank(lamp).0 == 0) {
            view.shadow_range = sun.light.range.min(camera.far);
            let (matrix, texel) = self.shadow(sun.direction, view.shadow_range, &projection);
            (view.shadow_from_world, view.shadow_texel) = (matrix.to_cols_array(), texel);
        }
        view
    }

    /// Fits the shadows to a ball around what is seen within `range`. A ball keeps its size as the
    /// camera turns, and it moves in whole texels, so that edges do not shimmer.
    fn shadow(&self, direction: Vec3, range: f32, projection: &Mat4) -> (Mat4, f32) {
        let aside = vec2(projection.x_axis.x, projection.y_axis.y).recip().length();
        let (ahead, radius) = if self.camera.orthographic {
            let near = self.camera.near.max(-range);
            ((near + range) / 2.0, aside.hypot((range - near) / 2.0))
        } else {
            let ahead = (range * (1.0 + aside * aside) / 2.0).min(range);
            (ahead, (aside * range).hypot(range - ahead))
        };
        let turn = Transform::IDENTITY.looking_at(direction, Vec3::Y).rotation.inverse();
        let texel = 2.0 * radius / SHADOW_SIDE as f32;
        let centre = turn * self.place.transform_point3(Vec3::NEG_Z * ahead);
        let matrix = Mat4::from_translation(Vec3::Z * 0.5)
            * Mat4::from_scale(vec3(1.0, 1.0, -0.25) / radius)
            * Mat4::from_rotation_translation(turn, -(centre / texel).round() * texel);
        (matrix, texel)
    }
}

impl Lamp {
    fn color(&self) -> Vec3 {
        self.light.color.linear().truncate() * self.light.intensity
    }

    /// One light that is not a number would else blacken all that is lit.
    fn shines(&self) -> bool {
        let reaches = self.light.range > 0.0 && self.position.is_finite();
        let known = match self.light.kind {
            LightKind::DIRECTIONAL | LightKind::AMBIENT => true,
            LightKind::POINT => reaches,
            LightKind::SPOT => reaches && (self.light.angle + self.light.softness).is_finite(),
            _ => false,
        };
        known && self.color().is_finite() && self.color() != Vec3::ZERO
    }

    fn uniform(&self) -> LightUniform {
        let Light { kind, range, angle, softness, .. } = self.light;
        let (edge, inner) = (angle.cos(), (angle * (1.0 - softness.clamp(0.0, 1.0))).cos());
        let slope = if kind == LightKind::SPOT { 1.0 / (inner - edge).max(1e-4) } else { 0.0 };
        LightUniform {
            position: self.position.into(),
            range: if kind == LightKind::DIRECTIONAL { 0.0 } else { range },
            direction: self.direction.into(),
            slope,
            color: self.color().into(),
            offset: if kind == LightKind::SPOT { -edge * slope } else { 1.0 },
        }
    }
}
