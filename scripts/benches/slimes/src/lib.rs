//! The plugin whose prefab is spawned and edited.

use std::time::Instant;

use rekindle_api::prelude::*;

#[derive(Reflect, Clone, Copy, Default)]
struct Slime {
    speed: f32,
    health: u32,
}

#[derive(Reflect)]
struct Hat(u32);

/// The runner sets this, and the next frame does the job and gives its time.
#[derive(Reflect, Default)]
struct Job {
    name: String,
    size: u32,
    nanoseconds: f64,
}

const SLIME: Slime = Slime { speed: if cfg!(feature = "faster") { 2.0 } else { 1.0 }, health: 10 };
const LOOK: MeshRenderer = MeshRenderer::new(Mesh::SPHERE, Color::GREEN);

fn work(app: &mut App) {
    let Job { name, size, .. } = std::mem::take(app.get_resource_mut::<Job>().unwrap());
    let (places, start) =
        ((0..size).map(|n| Transform::from_xyz(n as f32, 0.0, 0.0)), Instant::now());
    match &*name {
        "prefab" => places.for_each(|place| _ = app.scene.spawn_prefab("slime", place)),
        "bundle" => places.for_each(|place| _ = app.scene.spawn("slime", (place, SLIME, LOOK))),
        "scene" => _ = app.try_spawn_scene("level.scene.toml").unwrap(),
        "hurt" => app.scene.query::<&mut Slime>().for_each(|slime| slime.health -= 1),
        "slow" => app.scene.query::<&mut Slime>().for_each(|slime| slime.speed *= 0.9),
        _ => {}
    }
    app.get_resource_mut::<Job>().unwrap().nanoseconds = start.elapsed().as_nanos() as f64;
}

struct Slimes;

impl Module for Slimes {
    fn name(&self) -> &'static str {
        "slimes"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<Job>().register_type::<Hat>().register_type::<WorldTransform>();
        app.add_system(Schedule::Update, work).priority(cfg!(feature = "edited").into());
        let mut slime = app.add_prefab("slime", (Transform::IDENTITY, SLIME, LOOK));
        if cfg!(feature = "hats") {
            slime.insert(Hat(1));
        }
    }
}

export_module!(Slimes);
