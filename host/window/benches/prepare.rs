//! What it costs to prepare a frame of 100,000 moving cubes, and what culling saves.
//! `scripts/bench render` runs this.

#[path = "../../../scripts/benches/src/table.rs"]
mod table;
mod timing;

use std::hint::black_box;

use rekindle::prelude::*;
use rekindle_window::{Gpu, Renderer, wgpu};
use timing::nanoseconds;

const CUBES: u32 = 100_000;

fn main() {
    let gpu = match Gpu::headless() {
        Ok(gpu) => gpu,
        Err(error) => return eprintln!("skipped: {error}"),
    };
    let (mut app, renderer) = (App::new(), Renderer::default());
    app.add_modules(DefaultModules).add_module(renderer.clone());
    renderer.set_gpu(gpu.clone());
    app.scene.spawn("camera", (Transform::from_xyz(0.0, 0.0, 500.0), Camera::default()));
    app.scene.spawn("sun", Light { shadows: false, ..Light::default() });
    let mut places: Vec<_> = (0..CUBES)
        .map(|at| Transform::from_xyz((at % 300) as f32, (at / 300) as f32, 0.0))
        .collect();
    let cube = |(at, place)| (place, MeshRenderer::new(Mesh::CUBE, Color::hex(at * 167)));
    app.scene.spawn_batch((0u32..).zip(places.iter().copied()).map(cube));

    let turn = Quat::from_rotation_y(0.01);
    let mut matrices = Vec::new();
    let plain = || {
        places.iter_mut().for_each(|place| place.rotation *= turn);
        nanoseconds(|| {
            matrices.clear();
            matrices.extend(black_box(&places).iter().map(Transform::matrix));
            black_box(&matrices);
        })
    };
    // All of it counts: reading the scene, batching, and handing the instances to the device.
    let ours = || {
        let cubes = app.scene.query::<(&mut Transform, With<MeshRenderer>)>();
        cubes.for_each(|(place, ())| place.rotation *= turn);
        let time = nanoseconds(|| renderer.prepare(&app));
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        time
    };
    let others = vec![table::contender("their matrices into a `Vec`", plain)];
    table::compare("Prepare 100,000 moving cubes, each in its own colour", 2.0, ours, others);

    renderer.capture(&app, UVec2::splat(64), 1.0).unwrap();
    let calls = renderer.draw_calls();
    table::row("Draw calls for them", &calls.to_string(), "", "", "1", calls == 1);
    culling(&gpu);
}

/// Draws 2,000 balls, beside a scene that has only the tenth of them which is in view.
fn culling(gpu: &Gpu) {
    let scene = |balls: u32| {
        let (mut app, renderer) = (App::new(), Renderer::default());
        app.add_modules(DefaultModules).add_module(renderer.clone());
        renderer.set_gpu(gpu.clone());
        app.scene
            .spawn("camera", (Transform::from_xyz(9.5, 4.5, 10.0), Camera::orthographic(10.0)));
        app.scene.spawn("sun", Light { shadows: false, ..Light::default() });
        let place = |at| Transform::from_xyz((at / 10) as f32, (at % 10) as f32, 0.0);
        let look = MeshRenderer::new(Mesh::SPHERE, Color::WHITE);
        app.scene.spawn_batch((0..balls).map(|at| (place(at), look)));
        move || nanoseconds(|| drop(renderer.capture(&app, UVec2::new(256, 128), 1.0).unwrap()))
    };
    let others = vec![table::contender("only the tenth in view", scene(200))];
    table::compare("Draw 2,000 balls, nine tenths of them out of view", 1.2, scene(2000), others);
}
