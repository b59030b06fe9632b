//! What it costs to save a shader, to load a large model and to pose figures. `scripts/bench render` runs this.

#[allow(dead_code)]
#[path = "../tests/pixels/files.rs"]
mod files;
#[path = "../../../scripts/benches/src/table.rs"]
mod table;
mod timing;

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use rekindle::prelude::*;
use rekindle_animation::{Animations, Animator};
use rekindle_api::{AnimationData, Interpolation, Track, TrackProperty};
use rekindle_window::{Gpu, Image, Renderer};
use serde_json::json;
use timing::nanoseconds;

const FIGURES: usize = 1000;
const JOINTS: usize = 50;
const STEP: f32 = 1.0 / 60.0;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    match Gpu::headless() {
        Ok(gpu) => shader(folder.path(), gpu),
        Err(error) => eprintln!("skipped: {error}"),
    }
    model(folder.path());
    posing(folder.path());
}

fn game(folder: &Path) -> (App, Renderer) {
    let (mut app, renderer) = (App::new(), Renderer::default());
    app.host().set_asset_dir(folder);
    app.add_modules(DefaultModules).add_module(renderer.clone());
    (app, renderer)
}

/// A lit ball with shadows. Each save has another number, so that no cache of the driver's has it.
fn shader(folder: &Path, gpu: Gpu) {
    let save = || {
        let text = format!(
            "fn surface(in: Surface) -> Surface {{ var out = in; out.color.g = sin(in.uv.x * {:?}); return out; }}",
            fastrand::f32() * 50.0
        );
        std::fs::write(folder.join(".new"), text).unwrap();
        std::fs::rename(folder.join(".new"), folder.join("ball.wgsl")).unwrap();
    };
    let (mut app, renderer) = game(folder);
    renderer.set_gpu(gpu);
    save();
    let shader = app.assets.load("ball.wgsl");
    app.scene.spawn("ball", (MeshRenderer::new(Mesh::SPHERE, Color::WHITE), Material::new(shader)));
    app.host().wait_for_assets();
    let until_drawn = || {
        let before = app.assets.get(shader).copied();
        nanoseconds(|| {
            save();
            while app.assets.get(shader).copied() == before {
                std::thread::sleep(Duration::from_millis(1));
                app.update(0.0);
            }
            black_box(renderer.capture(&app, UVec2::new(640, 360), 1.0).unwrap());
        })
    };
    let time = table::medians(&mut [table::contender("", until_drawn)])[0];
    table::row(
        "From a saved shader to its first frame",
        &table::show(time),
        "",
        "",
        "under 100 ms",
        time < 1e8,
    );
}

/// Half a million vertices, a million triangles, and three maps of 2,048 pixels a side.
fn large_model() -> Vec<u8> {
    let sheet = MeshData::grid(UVec2::splat(707), |uv| vec3(uv.x, (uv.x * 40.0).sin(), uv.y));
    let mut file = files::Model::square([1.0; 4]);
    let positions = file.floats(&Vec::from_iter(sheet.positions.iter().map(Vec3::to_array)));
    (file.json["accessors"][positions]["min"], file.json["accessors"][positions]["max"]) =
        (json!([0, -1, 0]), json!([1, 1, 1]));
    let normals = file.floats(&vec![[0.0, 1.0, 0.0]; sheet.positions.len()]);
    let uvs = file.floats(&Vec::from_iter(sheet.uvs.iter().map(Vec2::to_array)));
    file.primitive()["attributes"] =
        json!({ "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs });
    let indices =
        file.accessor(bytemuck::cast_slice(&sheet.indices), 5125, sheet.indices.len(), "SCALAR");
    file.primitive()["indices"] = json!(indices);

    let mut random = fastrand::Rng::with_seed(1);
    let [color, finish, normal] = [(); 3].map(|()| {
        let grainy =
            |x: u32, y: u32| [(x / 9) as u8 + random.u8(..8), (y / 9) as u8, random.u8(..16), 255];
        json!({ "index": file.texture(&Image::from_fn(2048, 2048, grainy).to_png()) })
    });
    *file.material() = json!({
        "pbrMetallicRoughness": { "baseColorTexture": color, "metallicRoughnessTexture": finish },
        "normalTexture": normal,
    });
    file.glb()
}

fn model(folder: &Path) {
    let path = folder.join("large.glb");
    std::fs::write(&path, large_model()).unwrap();
    let ours = || {
        let (mut app, _) = game(folder);
        nanoseconds(|| {
            let mesh: Handle<Mesh> = app.assets.load("large.glb");
            app.host().wait_for_assets();
            assert!(app.assets.get(mesh).is_some());
        })
    };
    let import = || {
        let mut imported = None;
        nanoseconds(|| imported = Some(gltf::import(&path).unwrap()))
    };
    let work = "Load a model of a million triangles and three maps of 2,048²";
    table::compare(work, 1.2, ours, vec![table::contender("`gltf::import`", import)]);
}

/// Limbs of seven joints, all from the first.
fn parent_of(joint: usize) -> Option<usize> {
    joint.checked_sub(1).map(|before| if before % 7 == 0 { 0 } else { before })
}

/// Each figure is at another moment of a clip that turns and moves every joint, with 31 keys.
fn posing(folder: &Path) {
    let times: Vec<_> = (0..=30).map(|key| key as f32 / 30.0).collect();
    let key = |joint: usize, time: f32| {
        (Quat::from_rotation_x((time * 6.0 + joint as f32).sin()), Vec3::Y * time)
    };
    let keys: Vec<Vec<_>> =
        (0..JOINTS).map(|joint| times.iter().map(|&time| key(joint, time)).collect()).collect();

    let children = |joint| Vec::from_iter((0..JOINTS).filter(|&it| parent_of(it) == Some(joint)));
    let nodes = Vec::from_iter((0..JOINTS).map(|joint| json!({ "children": children(joint) })));
    std::fs::write(
        folder.join("figure.gltf"),
        json!({ "asset": { "version": "2.0" }, "nodes": nodes }).to_string(),
    )
    .unwrap();
    let mut clip = AnimationData::default();
    for (joint, keys) in keys.iter().enumerate() {
        let (node, interpolation) = (format!("node {joint}"), Interpolation::Linear);
        let track = |property, values| Track {
            node: node.clone(),
            property,
            interpolation,
            times: times.clone(),
            values,
        };
        clip.tracks.push(track(
            TrackProperty::Rotation,
            keys.iter().flat_map(|it| it.0.to_array()).collect(),
        ));
        clip.tracks.push(track(
            TrackProperty::Translation,
            keys.iter().flat_map(|it| it.1.to_array()).collect(),
        ));
    }
    let (mut app, _) = game(folder);
    app.add_module(Animations);
    let (model, clip) = (app.assets.load("figure.gltf"), app.assets.insert("clip", &clip));
    let mut moments: Vec<_> = (0..FIGURES).map(|figure| figure as f32 * 0.618 % 1.0).collect();
    for &time in &moments {
        let mut animator = Animator::default();
        animator.play(clip).time = time;
        app.scene
            .spawn("", (Transform::from_xyz(time, 0.0, 0.0), ModelInstance::new(model), animator));
    }
    app.host().wait_for_assets();
    let ours = || nanoseconds(|| app.update(STEP));

    let mut matrices = vec![Mat4::IDENTITY; FIGURES * JOINTS];
    let plain = || {
        nanoseconds(|| {
            for (time, matrices) in moments.iter_mut().zip(matrices.chunks_mut(JOINTS)) {
                *time = (*time + STEP) % 1.0;
                for (joint, keys) in keys.iter().enumerate() {
                    let after = black_box(&times).partition_point(|key| key <= time);
                    let share = (*time - times[after - 1]) / (times[after] - times[after - 1]);
                    let (from, to) = (keys[after - 1], keys[after]);
                    let own = Mat4::from_rotation_translation(
                        from.0.slerp(to.0, share),
                        from.1.lerp(to.1, share),
                    );
                    matrices[joint] = parent_of(joint).map_or(own, |parent| matrices[parent] * own);
                }
            }
            black_box(&matrices);
        })
    };
    let work = "Pose 1,000 figures of 50 joints, up to their world matrices";
    table::compare(work, 2.0, ours, vec![table::contender("a plain loop", plain)]);
}
