//! Cameras, layers and debug lines.

use rekindle::prelude::*;

use crate::stage::*;

#[test]
fn a_scene_without_camera_or_light_shows_lit_wherever_it_is() {
    for distance in [0.0, 3000.0] {
        let mut stage = stage!();
        stage.app.scene.despawn(stage.camera);
        let place = place(distance, 0.0, 0.0, 1.0 + distance / 2.0);
        stage.spawn((place, MeshRenderer::new(Mesh::CUBE, Color::RED)));
        let shot = stage.shot();
        let reds = shot.find(|[r, g, _]| r > 70 && g < 50);
        let mut shades: Vec<_> = reds.iter().map(|it| shot.pixel(it.x, it.y)[0] / 16).collect();
        shades.sort_unstable();
        shades.dedup();
        assert!(reds.len() > 100 && shades.len() >= 2, "{} in {shades:?}", reds.len());
    }
}

#[test]
fn things_show_where_project_says_and_ray_leads_back_to_them() {
    let viewport = Region { corner: vec2(0.25, 0.1), size: vec2(0.75, 0.8) };
    for lens in [Camera::default(), Camera::orthographic(8.0)] {
        let mut stage = stage!();
        let lens = Camera { background: Color::BLACK, viewport, ..lens };
        let eye = Transform::from_xyz(4.0, 3.0, 5.0).looking_at(Vec3::ZERO, Vec3::Y);
        stage.app.scene.insert(stage.camera, (lens, eye));
        let (point, window) = (vec3(1.5, 1.0, -1.0), vec2(160.0, 90.0));
        let ball = MeshRenderer::new(Mesh::SPHERE, Color::RED).unlit();
        stage.spawn((place(point.x, point.y, point.z, 0.5), ball));

        let [left, top, right, bottom] = stage.shot_at(window.as_uvec2(), 1.0).bounds();
        let seen = UVec2::new(left + right, top + bottom).as_vec2() / 2.0;
        let told = lens.project(eye.matrix(), point, window).unwrap();
        assert!(seen.distance(told) < 1.0, "{seen} and {told}");
        let back = lens.ray(eye.matrix(), told, window).meets_plane(point, Vec3::Y).unwrap();
        assert!(back.distance(point) < 0.01, "{back}");
    }
}

#[test]
fn only_what_is_between_near_and_far_shows_and_fog_fades_it() {
    for orthographic in [false, true] {
        let mut stage = stage!();
        *stage.lens() = Camera { near: 2.0, far: 20.0, orthographic, ..*stage.lens() };
        let thing = stage.spawn((place(0.0, 0.0, 0.0, 3.0), square(Color::WHITE)));
        for (distance, color) in [(1.9, BLACK), (2.1, WHITE), (20.1, BLACK), (19.9, WHITE)] {
            stage.edit::<Transform>(thing).translation.z = 10.0 - distance;
            assert_eq!(stage.shot().at(0.0, 0.0), color, "at {distance}");
        }
        *stage.lens() = Camera { fog_start: 9.9, fog_end: 29.9, ..*stage.lens() };
        assert_near(stage.shot().at(0.0, 0.0), [HALF; 3], 2);
    }
}

#[test]
fn cameras_draw_in_order_each_with_its_layers_and_viewport() {
    let mut stage = stage!();
    let map = stage.app.layers.register("map");
    stage.lens().layers = LayerMask::ALL.without(map);
    stage.spawn((place(0.0, 0.0, 0.0, 10.0), square(Color::RED)));
    stage.spawn((place(0.0, 0.0, -5.0, 4.0), square(Color::GREEN), map));
    let inset = stage.spawn(Camera {
        layers: LayerMask::NONE.with(map),
        viewport: Region::cell(1, 2, 2),
        background: Color::BLUE,
        order: 1,
        ..Camera::orthographic(10.0)
    });
    let counts = |stage: &Stage| {
        let shot = stage.shot();
        [RED, GREEN, BLUE].map(|color| shot.count(color))
    };
    assert_eq!(counts(&stage), [7500, 400, 2100]);
    assert_eq!(stage.shot().pixel(75, 25), GREEN);
    stage.edit::<Camera>(inset).background = Color::CLEAR;
    assert_eq!(counts(&stage), [9600, 400, 0]);
    stage.edit::<Camera>(inset).order = -1;
    assert_eq!(counts(&stage), [10_000, 0, 0]);
    stage.lens().active = false;
    assert_eq!(counts(&stage), [0, 400, 0]);
}

#[test]
fn a_debug_line_shows_for_one_frame_behind_things_or_on_top() {
    let mut stage = stage!();
    stage.spawn((place(0.0, 0.0, 1.0, 4.0), square(Color::BLUE)));
    stage.app.add_system(Schedule::Update, |app| {
        let across = |y| DebugLine::new(vec3(-4.0, y, 0.0), vec3(4.0, y, 0.0), Color::RED);
        if app.time.frame == 1 {
            app.events.send(across(1.05));
            app.events.send(DebugLine { on_top: true, ..across(-1.05) });
        }
    });
    stage.app.update(0.1);
    let shot = stage.shot();
    assert_eq!([shot.at(3.0, 1.05), shot.at(0.0, 1.05), shot.at(0.0, -1.05)], [RED, BLUE, RED]);
    stage.app.update(0.1);
    assert_eq!(stage.shot().count(RED), 0);
}

#[test]
fn a_line_that_passes_the_camera_shows_its_part_in_front() {
    let mut stage = stage!();
    *stage.lens() = Camera { background: Color::BLACK, ..Camera::default() };
    let line = DebugLine::new(vec3(0.0, -1.0, -100.0), vec3(0.0, -1.0, 100.0), Color::RED);
    stage.app.add_system(Schedule::Update, move |app| app.events.send(line));
    stage.app.update(0.1);
    let [left, top, right, bottom] = stage.shot().bounds();
    assert!(
        (left, right, bottom) == (49, 51, 100) && top.abs_diff(51) <= 1,
        "{left} {top} {right} {bottom}"
    );
}

#[test]
fn a_pixel_perfect_camera_draws_whole_large_pixels_wherever_things_are() {
    let mut stage = stage!();
    stage.app.scene.insert(stage.camera, PixelPerfect { pixels_per_unit: 2.0 });
    let chequer =
        TextureData::from_fn(3, 3, |x, y| [Color::RED, Color::BLUE][(x + y) as usize % 2]);
    let sprite = Sprite::new(stage.app.assets.insert("chequer", &chequer), Vec2::splat(1.5));
    let sprite = stage.spawn((Transform::IDENTITY, Sprite { pixelated: true, ..sprite }));
    for step in 0..7 {
        stage.edit::<Transform>(sprite).translation = vec3(0.13, -0.07, 0.0) * step as f32;
        stage.edit::<Transform>(stage.camera).translation.x = -0.21 * step as f32;
        let shot = stage.shot();
        assert_eq!(
            (shot.count(RED), shot.count(BLUE), shot.count(BLACK)),
            (125, 100, 9775),
            "{step}"
        );
        assert!(shot.bounds().iter().all(|side| side % 5 == 0), "{:?}", shot.bounds());
    }

    // Where they do not fit the window, only the pixels that their edges run through are mixed.
    let shot = stage.shot_at(UVec2::new(231, 150), 1.0);
    assert!(shot.count(RED) >= 5 * 6 * 6 && shot.find(|it| it != BLACK).len() <= 24 * 24);
}
