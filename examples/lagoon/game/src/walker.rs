//! The figure, who walks round the island and stops to wave.

use rekindle_animation_types::Animator;
use rekindle_api::prelude::*;

use crate::island;

/// The speed at which the feet of the clip `Walk` keep their places.
const STRIDE: f32 = 1.3;

#[derive(Reflect)]
struct Walker {
    #[reflect(range = 0.0..=4.0)]
    speed: f32,
    radius: f32,
    /// How far round the island it has come, in radians.
    angle: f32,
}

pub fn build(app: &mut App) {
    let figure = ModelInstance::new(app.assets.load("figure.glb"));
    let walker = Walker { speed: 1.3, radius: 4.6, angle: -0.9 };
    app.scene.spawn("walker", (Transform::IDENTITY, figure, Animator::default(), walker));
    app.add_system(Schedule::Update, stroll);
}

fn stroll(app: &mut App) {
    let [walk, wave] = ["figure.glb#Walk", "figure.glb#Wave"].map(|clip| app.assets.load(clip));
    let is_resting = app.time.elapsed % 9.0 > 6.5;
    for (walker, place, animator) in
        app.scene.query::<(&mut Walker, &mut Transform, &mut Animator)>()
    {
        if is_resting {
            animator.fade_to(wave, 0.3);
        } else {
            animator.fade_to(walk, 0.3).speed = walker.speed / STRIDE;
            walker.angle += walker.speed / walker.radius * app.time.delta;
        }
        let at = vec2(walker.angle.sin(), walker.angle.cos()) * walker.radius;
        place.translation = vec3(at.x, island::height(at), at.y);
        place.rotation = Quat::from_rotation_y(walker.angle + std::f32::consts::FRAC_PI_2);
    }
}
