//! Models as entities, their parts, and skins and morph targets that move.

use rekindle::prelude::*;
use rekindle_api::{AnimationData, Interpolation, LightKind, MorphWeights, Track, TrackProperty};
use serde_json::json;

use crate::files::{Model as File, plain_png};
use crate::stage::*;

fn white_square() -> File {
    let mut file = File::square([1.0; 4]);
    file.material()["extensions"] = json!({ "KHR_materials_unlit": {} });
    file
}

/// A small square at the end of an arm, and an unnamed one beside the arm.
fn arm() -> File {
    let mut file = white_square();
    file.json["scenes"] = json!([{ "nodes": [0, 2] }]);
    file.json["nodes"] = json!([
        { "name": "arm", "translation": [2, 0, 0], "children": [1] },
        { "name": "hand:left", "translation": [0, 2, 0], "scale": [0.5, 0.5, 0.5], "mesh": 0 },
        { "translation": [-3, 0, 0], "scale": [0.25, 0.25, 0.25], "mesh": 0 },
    ]);
    file
}

/// The upper edge follows the joint `top`, in a second set of joints.
fn skinned() -> File {
    let mut file = white_square();
    let joints = file.accessor(&[0; 16], 5121, 4, "VEC4");
    let more_joints = file.accessor(&[1; 16], 5121, 4, "VEC4");
    let [none, all] = [[0.0; 4], [0.5, 0.5, 0.0, 0.0]];
    let [weights, more_weights] =
        [[none, none, all, all], [all, all, none, none]].map(|it| file.floats(&it));
    for (name, accessor) in [
        ("JOINTS_0", joints),
        ("WEIGHTS_0", weights),
        ("JOINTS_1", more_joints),
        ("WEIGHTS_1", more_weights),
    ] {
        file.primitive()["attributes"][name] = json!(accessor);
    }
    let binds = file.floats(
        &[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)].map(|it| it.to_cols_array()),
    );
    file.json["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": binds }]);
    file.json["scenes"] = json!([{ "nodes": [0, 1] }]);
    file.json["nodes"] = json!([
        { "mesh": 0, "skin": 0, "translation": [100, 0, 0] },
        { "name": "root", "children": [2] },
        { "name": "top", "translation": [0, 1, 0] },
    ]);
    file
}

impl Stage {
    fn instance(&mut self, file: &File) -> (Entity, Handle<Model>) {
        let model = self.asset("model.glb", &file.glb());
        let entity = self.spawn((Transform::IDENTITY, ModelInstance::new(model)));
        self.settle();
        (entity, model)
    }

    /// Has the nodes spawned, and their meshes loaded.
    fn settle(&mut self) {
        self.app.update(0.0);
        self.app.host().wait_for_assets();
    }

    fn node(&self, name: &str) -> Entity {
        self.app.scene.find(name).unwrap_or_else(|| panic!("there is no `{name}`"))
    }
}

#[test]
fn nodes_become_named_entities_that_look_like_the_one_mesh() {
    let mut stage = stage!();
    let whole = stage.shot_of(&arm(), MeshRenderer::default());
    let (instance, _) = stage.instance(&arm());
    assert_eq!(stage.shot(), whole);
    assert_eq!(stage.renderer.draw_calls(), 2, "they share a mesh, in the view and in its shadows");
    assert_eq!(stage.app.scene.children(instance), [stage.node("arm"), stage.node("node 2")]);

    stage.edit::<Transform>(stage.node("arm")).translation.y = -4.0;
    assert_eq!(stage.shot().at(2.0, -2.0), WHITE);
    stage.app.scene.insert(instance, Layer(3));
    stage.lens().layers = LayerMask::ALL.without(Layer(3));
    stage.settle();
    assert_eq!(stage.shot().count(WHITE), 0);

    stage.app.scene.remove::<ModelInstance>(instance);
    stage.settle();
    assert_eq!(stage.app.scene.len(), 2);
}

#[test]
fn a_save_changes_only_what_the_file_has_changed() {
    let mut stage = stage!();
    let (instance, model) = stage.instance(&arm());
    let (shoulder, hand) = (stage.node("arm"), stage.node("hand:left"));
    stage.edit::<MeshRenderer>(hand).color = Color::RED;
    stage.edit::<Transform>(shoulder).translation.x = 0.0;
    let ring = stage.spawn(Transform::IDENTITY);
    stage.app.scene.set_parent(ring, stage.node("node 2"));

    let mut file = arm();
    file.json["nodes"] = json!([
        { "name": "hand:left", "translation": [0, -3, 0], "scale": [0.5, 0.5, 0.5], "mesh": 0 },
        { "name": "arm", "translation": [2, 0, 0], "children": [0] },
    ]);
    file.json["scenes"] = json!([{ "nodes": [1] }]);
    stage.resave(model, "model.glb", &file.glb());
    stage.settle();
    assert_eq!((stage.node("arm"), stage.node("hand:left")), (shoulder, hand));
    assert_eq!((stage.shot().bounds(), stage.shot().at(0.0, -3.0)), ([40, 70, 60, 90], RED));
    assert_eq!(stage.app.scene.children(instance), [shoulder, ring]);

    let saved = stage.app.snapshot().unwrap();
    stage.app.scene.despawn(instance);
    stage.app.restore(&saved).unwrap();
    stage.settle();
    assert_eq!((stage.app.scene.len(), stage.shot().at(0.0, -3.0)), (5, RED));
}

#[test]
fn a_path_names_a_part_and_a_wrong_name_gets_the_right_ones() {
    let mut stage = stage!();
    let mut file = arm();
    file.json["meshes"][0]["name"] = json!("plate");
    file.json["scenes"] = json!([{ "nodes": [0] }, { "name": "spare", "nodes": [2] }]);
    stage.write("kit #1.glb", &file.glb());
    let thing = stage.spawn(unlit());
    for (part, bounds) in [
        ("arm", [40, 20, 60, 40]),
        ("hand:left", [40, 40, 60, 60]),
        ("plate", [30, 30, 70, 70]),
        ("spare", [15, 45, 25, 55]),
    ] {
        stage.edit::<MeshRenderer>(thing).mesh =
            stage.app.assets.load(&format!("kit #1.glb#{part}"));
        stage.settle();
        assert_eq!(stage.shot().bounds(), bounds, "{part}");
    }
    let spare = stage.edit::<MeshRenderer>(thing).mesh;
    file.json["nodes"][2]["translation"] = json!([0, 0, 0]);
    stage.resave(spare, "kit #1.glb", &file.glb());
    assert_eq!(stage.shot().bounds(), [45, 45, 55, 55]);

    let wrong: Handle<Mesh> = stage.app.assets.load("kit #1.glb#leg");
    stage.settle();
    let state = format!("{:?}", stage.app.assets.state(wrong));
    assert!(
        state.contains("no node or scene `leg`; use one of `spare`, `arm`, `hand:left`"),
        "{state}"
    );
}

#[test]
fn a_part_or_a_file_without_scenes_looks_the_same_as_a_mesh_and_as_entities() {
    let mut turned = arm();
    turned.json["nodes"][0]["scale"] = json!([3, 1, 1]);
    turned.json["nodes"][1]["name"] = json!("a\\b//c");
    let mut flat = white_square();
    flat.json["nodes"][0]["matrix"] = json!([0, 2, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    let mut bent = skinned();
    bent.json["nodes"][0]["translation"] = json!([1, 0, 0]);
    bent.json["nodes"][2]["translation"] = json!([0, 3, 0]);
    let [mut no_scene, mut no_node] = [arm(), white_square()];
    no_scene.json["scenes"] = json!([]);
    (no_node.json["scenes"], no_node.json["nodes"]) = (json!([]), json!([]));
    let mut half_broken = arm();
    let broken = json!({ "primitives": [{ "attributes": { "POSITION": 99 } }] });
    half_broken.json["meshes"].as_array_mut().unwrap().push(broken);
    half_broken.json["nodes"][1]["mesh"] = json!(0.0);

    for (file, part, bounds) in [
        (turned, "#a\\b//c", [20, 40, 80, 60]),
        (flat, "#scenes/0", [30, 10, 70, 90]),
        (bent, "#node 0", [20, 10, 60, 70]),
        (no_scene, "", [15, 20, 80, 55]),
        (no_node, "", [30, 30, 70, 70]),
        (half_broken, "#arm", [40, 20, 60, 40]),
    ] {
        let (mut stage, path) = (stage!(), format!("a.glb{part}"));
        stage.write("a.glb", &file.glb());
        let mesh = stage.spawn(MeshRenderer { mesh: stage.app.assets.load(&path), ..unlit() });
        let model = ModelInstance::new(stage.app.assets.load(&path));
        stage.settle();
        assert_eq!(stage.shot().bounds(), bounds, "{path} as a mesh");
        stage.app.scene.despawn(mesh);
        stage.spawn((Transform::IDENTITY, model));
        stage.settle();
        assert_eq!(stage.shot().bounds(), bounds, "{path} as entities");
    }
}

#[test]
fn a_broken_model_is_a_chequer_until_it_is_mended() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0));
    let model = stage.asset("model.glb", b"glTF");
    let instance = stage.spawn((place(0.0, 0.0, 0.0, 1.0), ModelInstance::new(model)));
    stage.settle();
    stage.settle();
    assert!(!stage.shot().find(|[r, g, b]| r > 100 && g < 50 && b > 100).is_empty());
    stage.resave(model, "model.glb", &arm().glb());
    stage.settle();
    assert_eq!(stage.app.scene.children(instance), [stage.node("arm"), stage.node("node 2")]);
}

#[test]
fn the_clear_parts_of_one_mesh_are_drawn_from_back_to_front() {
    let mut stage = stage!();
    let mut file = white_square();
    file.material()["alphaMode"] = json!("BLEND");
    let [material, mut mesh] = [file.material().clone(), file.json["meshes"][0].clone()];
    mesh["primitives"][0]["material"] = json!(1);
    file.json["materials"].as_array_mut().unwrap().push(material);
    file.json["meshes"].as_array_mut().unwrap().push(mesh);
    file.material()["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0, 0, 1]);
    file.json["scenes"] = json!([{ "nodes": [0, 1] }]);
    for (depth, wanted) in [(1, RED), (-1, WHITE)] {
        file.json["nodes"] = json!([{ "mesh": 0, "translation": [0, 0, depth] }, { "mesh": 1 }]);
        assert_eq!(stage.shot_of(&file, unlit()).at(0.0, 0.0), wanted);
    }
}

#[test]
fn every_part_follows_a_file_beside_the_model() {
    let mut stage = Stage::without_gpu();
    let mut file = arm();
    file.json["buffers"] = json!([{ "byteLength": file.data.len(), "uri": "kit.bin" }]);
    stage.write("kit.bin", &file.data);
    stage.write("kit.gltf", &file.gltf());
    let parts = ["arm", "hand:left", "node 2"]
        .map(|it| stage.app.assets.load::<Mesh>(&format!("kit.gltf#{it}")));
    stage.settle();
    file.data[..4].copy_from_slice(&(-40f32).to_le_bytes());
    stage.write("kit.bin", &file.data);
    stage.play_until(|app| parts.iter().all(|&part| app.assets.get(part).unwrap().min.x < -9.0));
}

#[test]
fn joints_move_a_skin_and_its_own_node_does_not() {
    let mut stage = stage!();
    let (instance, _) = stage.instance(&skinned());
    assert_eq!(stage.shot().bounds(), [30, 30, 70, 70]);
    stage.edit::<Transform>(stage.node("top")).translation.y = 3.0;
    assert_eq!(stage.shot().bounds(), [30, 10, 70, 70]);

    let twin = *stage.edit::<ModelInstance>(instance);
    *stage.edit(instance) = Transform::from_xyz(2.0, 0.0, 0.0).with_scale(vec3(-1.0, 1.0, 1.0));
    stage.spawn((place(-3.0, 0.0, 0.0, 0.5), twin));
    stage.settle();
    let shot = stage.shot();
    assert_eq!([shot.at(2.0, 3.5), shot.at(-3.0, 0.5), shot.at(-3.0, 1.5)], [WHITE, WHITE, BLACK]);
}

#[test]
fn a_skin_is_culled_by_where_its_joints_are() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0));
    let (instance, _) = stage.instance(&skinned());
    stage.edit::<Transform>(instance).translation.y = -50.0;
    stage.shot();
    assert_eq!(stage.renderer.drawn_instances(), 0);
    stage.edit::<Transform>(stage.node("top")).translation.y = 50.0;
    assert_eq!(stage.shot().bounds(), [30, 40, 70, 100]);
}

#[test]
fn weights_move_a_mesh_towards_its_morph_targets() {
    let mut stage = stage!();
    let mut file = white_square();
    let up = file.floats(&[[0.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.0; 3], [0.0; 3]]);
    let right = file.floats(&[[1.0, 0.0, 0.0]; 4]);
    file.primitive()["targets"] = json!([{ "POSITION": up }, { "POSITION": right }]);
    file.json["meshes"][0]["weights"] = json!([0.5, 0]);
    stage.instance(&file);
    assert_eq!(stage.shot().bounds(), [30, 20, 70, 70]);
    stage.edit::<MorphWeights>(stage.node("node 0")).weights[..2].copy_from_slice(&[1.0, -2.0]);
    assert_eq!(stage.shot().bounds(), [10, 10, 50, 70]);
}

#[test]
fn lights_shine_and_cameras_wait_to_be_made_active() {
    let mut stage = Stage::without_gpu();
    let mut file = white_square();
    let spot = json!({ "type": "spot", "intensity": 6.5, "color": [1, 0, 0], "range": 9, "spot": { "innerConeAngle": 0.25, "outerConeAngle": 0.5 } });
    file.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [spot] } });
    file.json["cameras"] = json!([{ "type": "orthographic", "orthographic": { "xmag": 1, "ymag": 3, "znear": 1, "zfar": 7 } }]);
    file.json["nodes"] = json!([{ "name": "both", "camera": 0, "extensions": { "KHR_lights_punctual": { "light": 0 } } }]);
    stage.instance(&file);
    let light = *stage.edit::<Light>(stage.node("both"));
    assert_eq!(
        (light.kind, light.color, light.range, light.angle, light.softness),
        (LightKind::SPOT, Color::RED, 9.0, 0.5, 0.5)
    );
    assert_eq!(light.intensity, 6.5 / std::f32::consts::PI);
    let camera = *stage.edit::<Camera>(stage.node("both"));
    assert_eq!(
        (camera.active, camera.orthographic, camera.height, camera.far),
        (false, true, 6.0, 7.0)
    );
}

#[test]
fn animations_are_parts_and_a_broken_one_spoils_no_other() {
    let mut stage = Stage::without_gpu();
    let mut file = arm();
    let (times, backwards) = (file.floats(&[[0.0], [1.5]]), file.floats(&[[1.0], [0.0]]));
    let turns = file.accessor(&[0, 0, 0, 127, 0, 0x81, 0, 0], 5120, 2, "VEC4");
    file.json["accessors"][turns]["normalized"] = json!(true);
    let animation = |name: &str, input: usize| {
        json!({
            "name": name,
            "samplers": [{ "input": input, "output": turns, "interpolation": "STEP" }],
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "rotation" } }],
        })
    };
    file.json["animations"] = json!([
        animation("Rig|mixamo.com", times),
        animation("Bad", backwards),
        animation("Bad", times)
    ]);
    stage.write("a.glb", &file.glb());
    let [first, twin, named, bad, missing] = ["", "#Bad (2)", "#Rig|mixamo.com", "#Bad", "#Run"]
        .map(|it| stage.app.assets.load::<Animation>(&format!("a.glb{it}")));
    stage.settle();

    let assets = &stage.app.assets;
    assert_eq!((assets.get(first), assets.get(named).unwrap().duration), (assets.get(named), 1.5));
    assert_eq!(assets.get(twin), assets.get(named));
    let track = &assets.read::<AnimationData>(named).unwrap().tracks[0];
    assert_eq!(
        (&*track.node, track.property, track.interpolation),
        ("hand:left", TrackProperty::Rotation, Interpolation::Step)
    );
    assert_eq!(track.values, [0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0, 0.0]);
    assert!(format!("{:?}", assets.state(bad)).contains("`hand:left` goes back in time"));
    assert!(
        format!("{:?}", assets.state(missing))
            .contains("no animation `Run`; use one of `Rig|mixamo.com`, `Bad`")
    );
}

#[test]
fn a_clip_that_fits_no_node_gets_one_warning() {
    let mut stage = Stage::without_gpu();
    stage.app.add_module(rekindle_animation::Animations);
    let (instance, _) = stage.instance(&arm());
    let mut animator = rekindle_animation::Animator::default();
    for node in ["arm", "tail"] {
        let (property, interpolation) = (TrackProperty::Scale, Interpolation::Step);
        let track = Track {
            node: node.into(),
            property,
            interpolation,
            times: vec![0.0],
            values: vec![1.0; 3],
        };
        animator.blend(stage.app.assets.insert(node, &AnimationData { tracks: vec![track] }), 0.5);
    }
    stage.app.scene.insert(instance, animator);
    (0..3).for_each(|_| stage.settle());
    let warnings = warnings_about("moves nothing");
    assert!(warnings.len() == 1 && warnings[0].contains("such as `tail`"), "{warnings:?}");
}

#[test]
fn an_image_that_is_missing_gives_no_glow_and_one_that_breaks_stays_as_it_was() {
    let mut stage = stage!();
    let mut file = File::square([0.0, 0.0, 0.0, 1.0]);
    (file.json["images"], file.json["textures"]) =
        (json!([{ "uri": "glow.png" }]), json!([{ "source": 0 }]));
    file.material()["emissiveTexture"] = json!({ "index": 0 });
    file.material()["emissiveFactor"] = json!([1, 1, 1]);
    stage.spawn(Light::ambient(Color::WHITE, 0.0));
    let mesh = stage.asset("lamp.glb", &file.glb());
    stage.spawn(MeshRenderer::new(mesh, Color::WHITE));
    assert_eq!(stage.shot().at(0.0, 0.0), BLACK);
    for (image, wanted) in [(plain_png(RED), RED), (b"half".into(), RED), (plain_png(BLUE), BLUE)] {
        stage.resave(mesh, "glow.png", &image);
        assert_eq!(stage.shot().at(0.0, 0.0), wanted);
    }
}
