//! The lights and the camera. The rest of the scenery is in `assets/arena.scene.toml`.

use embers_types::{Game, News, What};
use rekindle_api::prelude::*;
use rekindle_physics_types::PhysicsSettings;

const NIGHT: Color = Color::hex(0x0b1030);
const EYE: Vec3 = vec3(0.0, 14.0, 22.0);

/// Where the camera looks, and how hard it shakes.
#[derive(Reflect, Default)]
struct Gaze {
    focus: Vec3,
    shake: f32,
}

/// The module `camp`.
pub struct Camp;

impl Module for Camp {
    fn name(&self) -> &'static str {
        "camp"
    }

    fn build(&self, app: &mut App) {
        app.insert_resource(PhysicsSettings { gravity: Vec3::NEG_Y * 22.0, ..Default::default() });
        app.spawn_scene("arena.scene.toml");
        let scene = &mut app.scene;

        let glow = Sprite::new(Texture::GLOW, Vec2::splat(8.0));
        let flame = Color::hex(0xff8a3a);
        let glow = Sprite { color: flame.with_alpha(0.5), additive: true, billboard: true, ..glow };
        let light = Light::point(Color::hex(0xffa424), 0.0, 16.0);
        scene.spawn("fire", (Transform::from_xyz(0.0, 2.2, 0.4), light, glow));
        let high = Transform::from_xyz(-6.0, 8.0, -2.0).looking_at(Vec3::ZERO, Vec3::Y);
        scene.spawn(
            "moon",
            (high, Light { range: 40.0, ..Light::directional(Color::hex(0x8fbcf0), 0.24) }),
        );
        scene.spawn("sky", Light::ambient(Color::hex(0x5c78c8), 0.28));

        let lens = Camera { fov_y: 0.68, background: NIGHT, ..Camera::default() };
        scene.spawn("camera", (Transform::from_translation(EYE), lens, Gaze::default()));

        app.add_system(Schedule::Update, flicker).named("camp.flicker");
        app.add_system(Schedule::Update, follow).named("camp.follow");
    }
}

fn flicker(app: &mut App) {
    let (fuel, now) = (Game::of(app).fuel, app.time.elapsed as f32);
    let strength = fuel.sqrt() * (1.0 + 0.05 * (now * 11.0).sin() + 0.04 * (now * 23.0).sin());
    let Some(fire) = app.scene.find("fire") else { return };
    if let Some((light, place)) = app.scene.view::<(&mut Light, &mut Transform)>().get_mut(fire) {
        light.intensity = 21.0 * strength;
        place.scale = Vec3::splat(strength);
    }
}

/// Leans towards the player, and shakes at each blow.
fn follow(app: &mut App) {
    let ember = embers_types::player(app).map_or(Vec3::ZERO, |(_, at)| at.with_y(0.0));
    let (delta, now) = (app.time.delta, app.time.elapsed as f32);
    for (gaze, place) in app.scene.query::<(&mut Gaze, &mut Transform)>() {
        gaze.shake *= (-7.0 * delta).exp();
        for News(what, _) in app.events.read() {
            match what {
                What::Struck(_) => gaze.shake = gaze.shake.max(0.12),
                What::Doused => gaze.shake = 0.45,
                _ => {}
            }
        }
        gaze.focus = gaze.focus.lerp(ember * 0.12, 1.0 - (-4.0 * delta).exp());
        let focus = gaze.focus + vec3((now * 53.0).sin(), (now * 71.0).sin(), 0.0) * gaze.shake;
        *place =
            Transform::from_translation(EYE + focus).looking_at(focus + Vec3::Z * 1.2, Vec3::Y);
    }
}

export_module!(Camp);
