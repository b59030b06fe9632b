//! Cameras that draw to textures, and clips on the screen.

use rekindle::prelude::*;
use rekindle_api::Clip;

use crate::stage::*;

/// A camera that sees a red square on its left, far from the stage's, and a sprite that shows its picture.
fn monitor(stage: &mut Stage, background: Color) -> (Entity, Entity) {
    let texture = stage.app.assets.insert("monitor", &TextureData::filled(40, 20, Color::YELLOW));
    let camera = Camera { background, ..Camera::orthographic(2.0) };
    let camera =
        stage.spawn((Transform::from_xyz(100.0, 0.0, 0.0), camera, RenderTarget::new(texture)));
    stage.spawn(Sprite::new(texture, vec2(8.0, 4.0)));
    (camera, stage.spawn((place(99.0, 0.0, 0.0, 1.0), square(Color::RED))))
}

#[test]
fn a_texture_shows_what_its_camera_sees_in_the_same_frame() {
    let mut stage = stage!();
    let (camera, thing) = monitor(&mut stage, Color::BLUE);
    let shot = stage.shot();
    assert_eq!([shot.at(-2.0, 0.0), shot.at(2.0, 0.0), shot.at(0.0, 4.0)], [RED, BLUE, BLACK]);
    stage.edit::<Transform>(thing).translation.x = 101.0;
    assert_eq!(stage.shot().at(2.0, 0.0), RED);

    stage.edit::<Camera>(camera).active = false;
    stage.app.scene.despawn(thing);
    assert_eq!(stage.shot().at(2.0, 0.0), RED);
    stage.app.scene.despawn(camera);
    assert_eq!(stage.shot().at(2.0, 0.0), [255, 255, 0]);
}

#[test]
fn a_clear_background_stays_clear_and_effects_apply() {
    let mut stage = stage!();
    stage.lens().background = Color::GREEN;
    let (camera, _) = monitor(&mut stage, Color::CLEAR);
    let swap =
        stage.asset("swap.wgsl", b"fn effect(uv: vec2f) -> vec4f { return screen_at(uv).bgra; }");
    stage.app.scene.insert(camera, Material::new(swap));
    let shot = stage.shot();
    assert_eq!([shot.at(-2.0, 0.0), shot.at(2.0, 0.0)], [BLUE, GREEN]);
}

#[test]
fn a_camera_that_sees_its_own_texture_sees_its_last_picture() {
    let mut stage = stage!();
    monitor(&mut stage, Color::BLUE);
    let texture = stage.app.assets.load("monitor");
    stage.spawn((place(101.0, 0.0, 0.0, 2.0), MeshRenderer { texture, ..square(Color::WHITE) }));
    assert_eq!(stage.shot().at(1.0, 0.0), BLACK);
    assert_eq!(stage.shot().at(1.0, 0.0), RED);
}

#[test]
fn a_clip_limits_its_own_entity_at_any_scale() {
    let mut stage = stage!();
    let all = |color| Sprite { color, ..Sprite::new(Handle::NONE, Vec2::splat(500.0)) };
    let clip = Clip { min: vec2(-10.0, 5.0), max: vec2(20.0, 900.0) };
    let clipped = stage.spawn((OnScreen::default(), all(Color::RED), clip));
    // Mesa's software driver has a scissor's edges a fraction of a pixel off.
    let bounds = stage.shot_at(UVec2::splat(SIDE), 2.0).bounds();
    assert!(matches!(bounds, [0, 9 | 10, 40, 100]), "{bounds:?}");
    stage.spawn((OnScreen::default(), all(Color::BLUE), Transform::from_xyz(0.0, 0.0, 1.0)));
    assert_eq!(stage.shot().count(BLUE), 10_000);
    *stage.edit(clipped) = Clip { min: Vec2::splat(50.0), max: Vec2::NAN };
    stage.edit::<Clip>(clipped).max.x = 10.0;
    stage.app.scene.insert(clipped, Transform::from_xyz(0.0, 0.0, 2.0));
    assert_eq!(stage.shot().count(RED), 0);
}
