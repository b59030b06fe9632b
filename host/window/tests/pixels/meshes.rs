//! Meshes, their materials and the hierarchy.

use rekindle::prelude::*;
use rekindle_window::{Gpu, wgpu};

use crate::stage::*;

#[test]
fn an_unlit_colour_reaches_its_pixels_exactly() {
    let mut stage = stage!();
    stage.lens().background = Color::hex(0x102030);
    stage.spawn((place(2.0, 3.0, 0.0, 2.0), square(Color::hex(0x804a07))));
    let shot = stage.shot();
    assert_near(shot.at(2.0, 3.0), [0x80, 0x4a, 0x07], 1);
    assert_near(shot.at(-2.0, 3.0), [0x10, 0x20, 0x30], 1);
    assert_eq!(shot.count(shot.at(2.0, 3.0)), 400);
}

#[test]
fn edges_are_smoothed() {
    let mut stage = stage!();
    let turned = place(0.0, 0.0, 0.0, 5.0).with_rotation(Quat::from_rotation_z(0.3));
    stage.spawn((turned, square(Color::WHITE)));
    assert!(stage.shot().find(|pixel| pixel != BLACK && pixel != WHITE).len() > 100);
}

#[test]
fn transparent_things_mix_in_linear_light_from_back_to_front() {
    let mut stage = stage!();
    stage.spawn((place(1.0, 0.0, 2.0, 4.0), square(Color::RED.with_alpha(0.5))));
    stage.spawn((place(-1.0, 0.0, 1.0, 4.0), square(Color::BLUE.with_alpha(0.5))));
    stage.spawn((place(0.0, 2.0, 3.0, 2.0), square(Color::GREEN)));
    let shot = stage.shot();
    assert_near(shot.at(2.0, 0.0), [HALF, 0, 0], 2);
    assert_near(shot.at(0.0, 0.0), [HALF, 0, 137], 2);
    assert_eq!(shot.at(0.0, 1.5), GREEN);
}

#[test]
fn additive_things_add_up() {
    let mut stage = stage!();
    stage.spawn((place(0.0, 0.0, 0.0, 4.0), square(Color::RED)));
    stage
        .spawn((place(0.0, 0.0, 1.0, 4.0), MeshRenderer { additive: true, ..square(Color::BLUE) }));
    assert_eq!(stage.shot().at(0.0, 0.0), MAGENTA);
}

#[test]
fn backs_show_only_where_asked_and_a_mirror_image_keeps_its_front() {
    let mut stage = stage!();
    let away = |x| place(x, 0.0, 0.0, 2.0).with_rotation(Quat::from_rotation_y(3.0));
    stage.spawn((away(-3.0), square(Color::RED)));
    stage.spawn((away(0.0), MeshRenderer { double_sided: true, ..square(Color::RED) }));
    let mirrored = Transform::from_xyz(3.0, 0.0, 0.0).with_scale(vec3(-2.0, 2.0, 2.0));
    let parent = stage.spawn((mirrored, square(Color::RED)));
    let child = stage.spawn((Transform::from_xyz(0.0, 2.0, 0.0), square(Color::RED)));
    stage.app.scene.set_parent(child, parent);
    let shot = stage.shot();
    let seen = [(-3.0, 0.0), (0.0, 0.0), (3.0, 0.0), (3.0, 4.0)].map(|(x, y)| shot.at(x, y));
    assert_eq!(seen, [BLACK, RED, RED, RED]);
}

#[test]
fn children_follow_their_parents_and_hide_with_them_even_between_frames() {
    let mut stage = stage!();
    let top = stage.spawn((Transform::IDENTITY, Node::default()));
    let middle = stage.spawn(Transform::from_xyz(1.0, 0.0, 0.0));
    let child = stage.spawn((Transform::from_xyz(1.0, 0.0, 0.0), square(Color::RED)));
    stage.app.scene.set_parent(middle, top);
    stage.app.scene.set_parent(child, middle);
    stage.edit::<Transform>(top).translation.y = 3.0;
    assert_eq!(stage.shot().bounds(), [65, 15, 75, 25]);
    stage.edit::<Node>(top).visible = false;
    assert_eq!(stage.shot().count(RED), 0);
}

#[test]
fn a_mesh_looks_the_same_with_a_parent_and_without() {
    let mut stage = stage!();
    stage.spawn(Light { shadows: false, ..Light::default() });
    let turn = Quat::from_euler(EulerRot::YXZ, 0.4, 0.9, -1.3);
    let place = Transform::from_xyz(1.0, -0.5, 0.3).with_rotation(turn);
    let cone = MeshRenderer::new(Mesh::CONE, Color::WHITE);
    let thing = stage.spawn((place.with_scale(vec3(2.0, 6.0, -4.0)), cone));
    let (alone, parent) = (stage.shot(), stage.spawn(Transform::IDENTITY));
    stage.app.scene.set_parent(thing, parent);
    let pixels = alone.0.rgba.iter().zip(stage.shot().0.rgba);
    assert!(alone.count(BLACK) < 9500);
    assert!(pixels.filter(|(one, other)| one.abs_diff(*other) > 1).count() < 20);
}

#[test]
fn all_that_share_a_mesh_are_one_draw_however_they_are_stored() {
    #[derive(Reflect)]
    struct Marked;

    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0));
    let color = |at: u32| Color::hex(at * 1677 + 1);
    for at in 0..10_000 {
        let (x, y) = ((at % 100) as f32 / 10.0 - 4.95, 4.95 - (at / 100) as f32 / 10.0);
        let mesh = if at % 2 == 0 { Mesh::CUBE } else { Mesh::QUAD };
        let it = stage.spawn((place(x, y, 0.0, 0.1), MeshRenderer::new(mesh, color(at)).unlit()));
        if at % 3 == 0 {
            stage.app.scene.insert(it, Marked);
        }
    }
    let shot = stage.shot();
    assert_eq!(stage.renderer.draw_calls(), 2);
    for at in 0..10_000 {
        let [_, wanted @ ..] = (at * 1677 + 1u32).to_be_bytes();
        assert_near(shot.pixel(at % 100, at / 100), wanted, 1);
    }
}

#[test]
fn the_render_phase_prepares_only_while_active_and_changes_no_state() {
    let play = |mut stage: Stage, active| {
        let parent = stage.spawn(Transform::from_xyz(2.0, 0.0, 0.0));
        let child = stage.spawn((Transform::IDENTITY, square(Color::RED), Text::new("a", 0.1)));
        stage.app.scene.set_parent(child, parent);
        stage.renderer.set_active(active);
        stage.app.update(0.1);

        // As a window's surface often is: BGRA, with sRGB only as a view. OpenGL has no such views.
        let gpu = stage.renderer.gpu().unwrap();
        let flags = gpu.adapter.get_downlevel_capabilities().flags;
        let srgb = wgpu::TextureFormat::Bgra8UnormSrgb;
        let has_views = flags.contains(wgpu::DownlevelFlags::VIEW_FORMATS);
        let target = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: if has_views { srgb.remove_srgb_suffix() } else { srgb },
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[srgb],
        });
        stage.renderer.draw(&target, 1.0);
        (Shot(gpu.read(&target).unwrap()).at(2.3, 0.3), stage.app.snapshot().unwrap())
    };
    let (drawn, idle) = (play(stage!(), true), play(stage!(), false));
    assert_eq!((drawn.0, idle.0), (RED, BLACK));
    assert!(drawn.1 == idle.1, "drawing changed the game's state");
}

#[test]
fn a_lost_device_is_replaced() {
    let mut stage = stage!();
    let gpu = Gpu::headless().unwrap();
    stage.renderer.set_gpu(gpu.clone());
    stage.spawn((square(Color::RED), Text::new("ok", 3.0)));
    let before = stage.shot();
    gpu.device.destroy();
    let _ = gpu.device.poll(wgpu::PollType::wait_indefinitely());
    assert!(gpu.is_lost());
    stage.renderer.prepare(&stage.app);
    assert_eq!(stage.shot(), before);
}

#[test]
fn absurd_numbers_spoil_nothing_else() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0));
    stage.spawn((place(-4.0, 4.0, 9.0, 1.0), MeshRenderer::new(Mesh::QUAD, Color::GREEN)));
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 0.0] {
        let (color, all) = (Color::rgba(bad, bad, bad, bad), Vec2::splat(bad));
        let region = Region { corner: all, size: all };
        let transform = place(bad, bad, bad, bad);
        stage.spawn((transform, MeshRenderer { glow: bad, tiling: all, ..square(color) }));
        stage.spawn((transform, Sprite { region, ..Sprite::default() }, Layer(77)));
        stage.spawn((transform, Text { wrap: bad, ..Text::new("a b", bad) }));
        stage.spawn((transform, Light::spot(color, bad, bad, bad)));
        stage.spawn((transform, Camera { viewport: region, ..Camera::default() }));
        let lens = Camera { fov_y: bad, near: bad, far: bad, order: -1, ..Camera::default() };
        stage.spawn((transform, Camera { background: color, ..lens }));
    }
    let [red, green, _] = stage.shot().at(-4.0, 4.0);
    assert!(red == 0 && green > 200, "{red} and {green}");
}

#[test]
fn a_picture_of_no_size_or_too_great_a_one_is_refused() {
    let stage = stage!();
    for size in [UVec2::new(0, 10), UVec2::new(10, 100_000)] {
        let error = stage.renderer.capture(&stage.app, size, 1.0).unwrap_err();
        assert!(error.to_string().contains("from 1 to"), "{error}");
    }
    assert_eq!(stage.shot_at(UVec2::ONE, 1.0).pixel(0, 0), BLACK);
}

#[test]
fn threads_that_share_a_device_each_get_their_picture() {
    let gpu = stage!().renderer.gpu().unwrap();
    let size = wgpu::Extent3d::default();
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    let read = || (0..300).for_each(|_| assert_eq!(gpu.read(&texture).unwrap().rgba, [0; 4]));
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(read))));
}
