//! An island that is made in code, with a water shader and a walking figure.

mod island;
mod walker;

use rekindle_api::prelude::*;

/// The parameters and the texture of `water.wgsl`.
#[derive(Reflect)]
struct Water {
    shallow: Color,
    deep: Color,
    #[reflect(range = 0.0..=0.3)]
    swell: f32,
    /// How far the map of depths reaches, each way.
    extent: f32,
    depths: Handle<Texture>,
}

/// The module `lagoon`.
pub struct Lagoon;

impl Module for Lagoon {
    fn name(&self) -> &'static str {
        "lagoon"
    }

    fn build(&self, app: &mut App) {
        let ground = app.assets.insert("island", &island::mesh());
        let look = MeshRenderer { roughness: 1.0, ..MeshRenderer::new(ground, Color::WHITE) };
        app.scene.spawn("island", look);

        let water = Water {
            shallow: Color::hex(0x2fd8d8),
            deep: Color::hex(0x0b5c9e),
            swell: 0.05,
            extent: island::EXTENT,
            depths: app.assets.insert("depths", &island::depths()),
        };
        let sheet =
            MeshData::grid(UVec2::splat(128), |uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * 90.0);
        let sheet = MeshRenderer::new(app.assets.insert("sea", &sheet), Color::WHITE);
        app.scene.spawn("sea", (sheet, Material::new(app.assets.load("water.wgsl")), water));

        let camera = Camera {
            background: Color::hex(0xbfe4f5),
            fog_start: 18.0,
            fog_end: 50.0,
            fov_y: 0.75,
            ..Camera::default()
        };
        let eye = Transform::from_xyz(0.0, 6.5, 14.5).looking_at(vec3(0.0, 0.2, 0.5), Vec3::Y);
        app.scene.spawn("camera", (eye, camera));
        let high = Transform::from_xyz(-6.0, 7.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y);
        app.scene.spawn(
            "sun",
            (high, Light { range: 26.0, ..Light::directional(Color::hex(0xfff1d6), 0.9) }),
        );
        app.scene.spawn("sky", Light::ambient(Color::hex(0xbfe4f5), 0.4));

        walker::build(app);
    }
}

export_module!(Lagoon);
