//! Running and jumping, and the camera that follows.

use rekindle_animation_types::SpriteAnimation;
use rekindle_api::prelude::*;
use rekindle_physics_types::{CharacterController, PhysicsSettings, PhysicsSpace};
use rekindle_tiles_types::TileMap;

use crate::story::Story;
use crate::{Screen, sound};

pub const LEFT: Action = Action::new("left", &[Key::Left, Key::PadLeft, Key::LeftStickLeft]);
pub const RIGHT: Action = Action::new("right", &[Key::Right, Key::PadRight, Key::LeftStickRight]);
pub const JUMP: Action = Action::new("jump", &[Key::Space, Key::PadSouth]);

/// A jump still counts so many seconds after leaving a ledge, or before landing.
const GRACE: f32 = 0.1;

/// The one whom the player steers. Its numbers are in `cast.scene.toml`, in pixels and seconds.
#[derive(Reflect, Default)]
pub struct Hero {
    speed: f32,
    acceleration: f32,
    pub jump_speed: f32,
    /// For how much longer the last press of the key asks for a jump.
    jump_wish: f32,
    /// Whether it is rising from a jump, which letting go of the key cuts short.
    pub is_jumping: bool,
}

pub fn build(app: &mut App) {
    app.register_type::<Hero>().add_actions(&[LEFT, RIGHT, JUMP]);
    app.insert_resource(PhysicsSpace::flat(16.0));
    app.insert_resource(PhysicsSettings::with_gravity(900.0));
    app.add_system(Schedule::FixedUpdate, steer).run_if(|app| !app.is_playing(Story::Leave));
    app.add_systems(Schedule::Update, (animate, follow)).run_if(in_state(Screen::Level));
}

fn steer(app: &mut App) {
    for (hero, body) in app.scene.query::<(&mut Hero, &mut CharacterController)>() {
        let wanted = app.input.axis(LEFT, RIGHT) * hero.speed;
        let most = hero.acceleration * app.time.delta;
        body.velocity.x += (wanted - body.velocity.x).clamp(-most, most);

        hero.jump_wish =
            if app.input.pressed(JUMP) { GRACE } else { hero.jump_wish - app.time.delta };
        if hero.jump_wish > 0.0 && body.air_time < GRACE && body.velocity.y <= 0.0 {
            (body.velocity.y, hero.jump_wish, hero.is_jumping) = (hero.jump_speed, 0.0, true);
            app.events.send(sound(&app.assets, "jump"));
        }
        hero.is_jumping &= body.velocity.y > 0.0;
        if hero.is_jumping && !app.input.held(JUMP) {
            (body.velocity.y, hero.is_jumping) = (body.velocity.y * 0.45, false);
        }
    }
}

fn animate(app: &mut App) {
    let heroes = app.scene.query::<(&CharacterController, &mut SpriteAnimation, &mut Transform)>();
    for (body, sheet, transform) in heroes {
        let is_running = body.velocity.x.abs() > 5.0;
        match (body.grounded, is_running) {
            (true, false) => sheet.play(0..4, 4.0),
            (true, true) => sheet.play(8..14, 16.0),
            _ if body.velocity.y > 0.0 => sheet.play(4..5, 1.0),
            _ => sheet.play(5..6, 1.0),
        }
        if is_running {
            transform.scale.x = body.velocity.x.signum();
        }
    }
}

/// The camera keeps the hero near the middle, and never looks past the ends of the map.
fn follow(app: &mut App) -> Result {
    let map = app.scene.single_ref::<&TileMap>().ok().and_then(|it| app.assets.get(it.map));
    let hero = app.scene.single_ref::<(&Hero, &Transform)>();
    // Neither is there until the map has loaded.
    let (Some(map), Ok((_, hero))) = (map, hero) else { return Ok(()) };
    let (target, width, window) = (hero.translation.x + 24.0, map.size.x, app.input.window_size());

    let (camera, Transform { translation, .. }) =
        app.scene.single::<(&Camera, &mut Transform)>()?;
    let half = camera.height / 2.0 * window.x / window.y.max(1.0);
    let eased = translation.x + (target - translation.x) * (8.0 * app.time.delta).min(1.0);
    translation.x = eased.min(width - half).max(half);
    Ok(())
}
