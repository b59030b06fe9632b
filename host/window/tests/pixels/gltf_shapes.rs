//! The data, nodes and files of glTF models.

use meshoptimizer_rs::{Workspace, codec};
use rekindle::prelude::*;
use serde_json::json;

use crate::files::{Model, plain_png};
use crate::flats::{corners, four_colors};
use crate::stage::*;

const SQUARE: [Vec3; 2] = [vec3(-2.0, -2.0, 0.0), vec3(2.0, 2.0, 0.0)];

fn load(model: &Model) -> Result<[Vec3; 2], String> {
    let mut stage = Stage::without_gpu();
    let mesh = stage.asset::<Mesh>("a.glb", &model.glb());
    match stage.app.assets.state(mesh) {
        LoadState::Failed(cause) => Err(cause),
        _ => Ok(stage.app.assets.get(mesh).map(|it| [it.min, it.max]).unwrap()),
    }
}

#[track_caller]
fn assert_bounds(model: &Model, wanted: [Vec3; 2]) {
    let seen = load(model).unwrap();
    assert!((0..2).all(|at| seen[at].abs_diff_eq(wanted[at], 1e-3)), "{seen:?}");
}

#[test]
fn a_model_follows_its_separate_files() {
    let mut stage = stage!();
    std::fs::create_dir(stage.folder.path().join("ships")).unwrap();
    let mut model = Model::textured(&[]);
    model.json["buffers"] = json!([{ "byteLength": 88, "uri": "the%20hull.bin" }]);
    model.json["images"] = json!([{ "uri": "../p%C3%A4int.png" }]);
    let mesh = stage.asset::<Mesh>("ships/separate.gltf", &model.gltf());
    let state = stage.app.assets.state(mesh);
    assert!(matches!(&state, LoadState::Failed(why) if why.contains("the hull.bin")), "{state:?}");

    stage.spawn(MeshRenderer::new(mesh, Color::WHITE).unlit());
    let saves = [
        ("ships/the hull.bin", model.data.clone(), WHITE),
        ("päint.png", plain_png(RED), RED),
        ("päint.png", plain_png(GREEN), GREEN),
    ];
    for (version, (path, file, color)) in (1..).zip(saves) {
        stage.write(path, &file);
        stage.play_until(|app| app.assets.info(mesh).unwrap().version == version);
        assert_eq!(stage.shot().at(0.0, 0.0), color);
    }
    let warnings = warnings_about("`ships/separate.gltf` is drawn");
    assert!(matches!(&warnings[..], [only] if only.contains("päint.png")), "{warnings:?}");
}

#[test]
fn an_unknown_extension_is_named_once_and_refused_if_it_is_required() {
    let mut model = Model::square([1.0; 4]);
    model.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_lights_punctual"]);
    model.json["extensionsRequired"] = json!(["KHR_lights_punctual"]);
    let mut stage = Stage::without_gpu();
    let mesh = stage.asset::<Mesh>("velvet.glb", &model.glb());
    model.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    stage.write("velvet.glb", &model.glb());
    stage.play_until(|app| app.assets.info(mesh).unwrap().version == 2);
    let warnings = warnings_about("velvet.glb");
    assert!(
        matches!(&warnings[..], [only] if only.contains("KHR_materials_sheen")),
        "{warnings:?}"
    );

    model.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    model.json["accessors"] = json!([]);
    let cause = load(&model).unwrap_err();
    assert!(cause.contains("load: it requires `KHR_draco") && cause.contains("meshopt"), "{cause}");
}

#[test]
fn an_empty_scene_is_passed_over() {
    let mut model = Model::square([1.0; 4]);
    model.json["scenes"] = json!([{}, { "nodes": [0] }]);
    assert_bounds(&model, SQUARE);
}

#[test]
fn data_may_be_interleaved_quantised_and_sparse() {
    let mut model = Model::square([1.0; 4]);
    let rows =
        [[-32768i16, 32767, 0, 99], [32767, 32767, 0, 99], [0, -16384, 0, 99], [0, 0, 0, 99]];
    let view =
        model.view(&Vec::from_iter(rows.as_flattened().iter().flat_map(|it| it.to_le_bytes())));
    model.json["bufferViews"][view]["byteStride"] = json!(8);
    model.json["accessors"][0] = json!({
        "bufferView": view, "componentType": 5122, "normalized": true, "count": 4, "type": "VEC3",
    });
    assert_bounds(&model, [vec3(-1.0, -0.5, 0.0), vec3(1.0, 1.0, 0.0)]);

    let (place, value) = (model.view(&[3]), model.view(&[0, 0, 0, 0, 0xff, 0x7f]));
    model.json["accessors"][0]["sparse"] = json!({
        "count": 1,
        "indices": { "bufferView": place, "componentType": 5121 },
        "values": { "bufferView": value },
    });
    assert_bounds(&model, [vec3(-1.0, -0.5, 0.0), Vec3::ONE]);
    model.json["accessors"][0]["bufferView"] = json!(null);
    model.json["accessors"][0]["normalized"] = json!(false);
    assert_bounds(&model, [Vec3::ZERO, Vec3::Z * 32767.0]);
    model.json["accessors"][0]["count"] = json!(3);
    assert!(load(&model).unwrap_err().contains("sparse index"));
}

#[test]
fn meshopt_data_of_both_extensions_is_unpacked() {
    let mut stage = stage!();
    for (version, name) in [(0, "EXT_meshopt_compression"), (1, "KHR_meshopt_compression")] {
        let (mut model, workspace) = (Model::textured(&four_colors()), &mut Workspace::default());
        // With the exponential filter, these are 1 or -1 times 2 to the power of 1.
        let [low, high] = [0x01ff_ffffu32, 0x0100_0001];
        let numbers = [low, high, 0, high, high, 0, low, low, 0, high, low, 0];
        let positions = numbers.map(u32::to_le_bytes).concat();
        let encoding = codec::VertexEncoding::new(version, 2).unwrap();
        let positions = codec::encode_vertex_buffer(&positions, 4, 12, encoding, workspace);
        let indices = codec::encode_index_buffer(
            &[0, 2, 1, 1, 2, 3],
            codec::IndexEncoding::DEFAULT,
            workspace,
        );
        for (view, bytes, count, stride, mode, filter) in [
            (0, positions.unwrap(), 4, 12, "ATTRIBUTES", "EXPONENTIAL"),
            (2, indices.unwrap(), 6, 2, "TRIANGLES", "NONE"),
        ] {
            let packed = json!({
                "buffer": 0, "byteOffset": model.data.len(), "byteLength": bytes.len(),
                "count": count, "byteStride": stride, "mode": mode, "filter": filter,
            });
            model.view(&bytes);
            model.json["bufferViews"][view] = json!({ "buffer": 1, "byteLength": count * stride, "extensions": { name: packed } });
        }
        model.json["accessors"][2]["componentType"] = json!(5123);
        model.json["buffers"] = json!([{ "byteLength": model.data.len() }, { "byteLength": 60 }]);
        model.json["extensionsRequired"] = json!([name]);
        assert_bounds(&model, SQUARE);
        assert_eq!(corners(&stage.shot_of(&model, unlit())), [RED, GREEN, BLUE, WHITE]);

        model.json["bufferViews"][0]["extensions"][name]["byteLength"] = json!(9);
        assert!(load(&model).unwrap_err().contains("meshopt data is damaged"));
        model.json["bufferViews"][0]["extensions"][name]["count"] = json!(1u64 << 40);
        assert!(load(&model).unwrap_err().contains("split it up"));
    }
}

#[test]
fn every_mode_of_primitive_is_drawn() {
    let mut stage = stage!();
    // The middles of the top, right, bottom and left sides, a corner, and a point inside.
    let probes = [(0.0, 2.0), (2.0, 0.0), (0.0, -2.0), (-2.0, 0.0), (2.0, 2.0), (1.0, -0.5)];
    for (mode, indices, wanted) in [
        (0, [0, 2, 3, 1], "....#."),
        (1, [0, 2, 3, 1], ".#.##."),
        (2, [0, 2, 3, 1], "#####."),
        (3, [0, 2, 3, 1], ".####."),
        (5, [0, 2, 1, 3], "######"),
        (6, [0, 2, 3, 1], "######"),
    ] {
        let mut model = Model::square([1.0; 4]);
        model.json["accessors"][2]["bufferView"] = json!(model.view(&indices));
        model.json["accessors"][2]["count"] = json!(4);
        model.primitive()["mode"] = json!(mode);
        let drawn = stage.shot_of(&model, MeshRenderer::default()).find(|pixel| pixel != BLACK);
        let seen = probes.map(|(x, y)| {
            let probe = vec2(49.5 + x * 10.0, 49.5 - y * 10.0);
            if drawn.iter().any(|it| it.as_vec2().distance(probe) < 2.0) { '#' } else { '.' }
        });
        assert_eq!(String::from_iter(seen), wanted, "mode {mode}");
    }
}

#[test]
fn morph_targets_have_the_weights_of_the_node_or_else_of_the_mesh() {
    let mut model = Model::square([1.0; 4]);
    let (up, out) = (model.floats(&[[0.0, 2.0, 0.0]; 4]), model.floats(&[[0.0, 0.0, 4.0]; 4]));
    model.primitive()["targets"] = json!([{ "POSITION": up }, { "POSITION": out }]);
    assert_bounds(&model, SQUARE);
    model.json["meshes"][0]["weights"] = json!([0.5, 0]);
    assert_bounds(&model, SQUARE.map(|corner| corner + Vec3::Y));
    model.json["nodes"][0]["weights"] = json!([1, 0.25]);
    assert_bounds(&model, SQUARE.map(|corner| corner + vec3(0.0, 2.0, 1.0)));
}

#[test]
fn a_skinned_mesh_is_where_its_joints_are() {
    let mut model = Model::square([1.0; 4]);
    let (top, bottom) = ([0.0, 1.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0]);
    let weights = model.floats(&[top, top, bottom, bottom]);
    let joints = model.accessor(&[0, 1, 0, 0].repeat(4), 5121, 4, "VEC4");
    model.primitive()["attributes"]["WEIGHTS_0"] = json!(weights);
    model.primitive()["attributes"]["JOINTS_0"] = json!(joints);
    let unbind = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)].map(|it| it.to_cols_array());
    model.json["skins"] =
        json!([{ "joints": [1, 2], "inverseBindMatrices": model.floats(&unbind) }]);
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.json["nodes"] = json!([
        { "mesh": 0, "skin": 0, "translation": [100, 0, 0] },
        { "children": [2], "translation": [0, 0, 7] },
        { "translation": [0, 5, 0] },
    ]);
    assert_bounds(&model, [vec3(-2.0, 0.0, 7.0), vec3(2.0, 6.0, 7.0)]);
    model.json["skins"][0]["joints"] = json!([1]);
    assert!(load(&model).unwrap_err().contains("the joint 1, and has only 1"));
}

#[test]
fn instances_are_placed_within_their_node_and_may_be_mirrored() {
    let mut model = Model::square([1.0; 4]);
    let places = model.floats(&[[-6.0, 0.0, 0.0], [6.0, 0.0, 0.0]]);
    let scales = model.floats(&[[1.0, 1.0, 1.0], [-1.0, 2.0, 1.0]]);
    let instancing =
        |attributes| json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    model.json["nodes"][0]["scale"] = json!([0.5, 0.5, 0.5]);
    model.json["nodes"][0]["extensions"] =
        instancing(json!({ "TRANSLATION": places, "SCALE": scales }));
    let shot = stage!().shot_of(&model, unlit());
    assert_eq!((shot.bounds(), shot.count(WHITE)), ([10, 30, 90, 70], 400 + 800));

    model.json["accessors"][places] =
        json!({ "componentType": 5126, "count": 900_000, "type": "VEC3" });
    model.json["nodes"][0]["extensions"] = instancing(json!({ "TRANSLATION": places }));
    assert!(load(&model).unwrap_err().contains("split it up"));
}

#[test]
fn no_number_in_a_model_makes_its_loader_panic() {
    fn pointers(value: &serde_json::Value, at: String, all: &mut Vec<String>) {
        if value.is_number() {
            all.push(at.clone());
        }
        for (key, item) in value.as_object().into_iter().flatten() {
            pointers(item, format!("{at}/{key}"), all);
        }
        for (key, item) in value.as_array().into_iter().flatten().enumerate() {
            pointers(item, format!("{at}/{key}"), all);
        }
    }

    let mut model = Model::textured(&four_colors());
    let (four, three) = (model.floats(&[[0.0, 1.0, 0.0, 0.0]; 4]), model.floats(&[[1.0; 3]; 4]));
    model.primitive()["attributes"] = json!({ "POSITION": 0, "NORMAL": three, "JOINTS_0": four, "WEIGHTS_0": four, "TEXCOORD_0": 1 });
    model.primitive()["targets"] = json!([{ "POSITION": three }]);
    model.primitive()["mode"] = json!(4);
    model.json["bufferViews"][0]["byteStride"] = json!(12);
    model.json["skins"] = json!([{ "joints": [1, 2] }]);
    model.json["nodes"] =
        json!([{ "mesh": 0, "skin": 0, "weights": [1] }, { "children": [2] }, {}]);
    let (mut stage, mut all) = (Stage::without_gpu(), Vec::new());
    pointers(&model.json, String::new(), &mut all);
    let (mut loaded, mut refused) = (0, 0);
    for (at, pointer) in all.iter().enumerate() {
        for number in [0, 1, 2, 7, u64::MAX] {
            let mut model = model.clone();
            *model.json.pointer_mut(pointer).unwrap() = json!(number);
            let mesh = stage.asset::<Mesh>(&format!("{at}-{number}.glb"), &model.glb());
            if let LoadState::Failed(cause) = stage.app.assets.state(mesh) {
                assert!(
                    cause.contains("export it") || cause.contains("split it"),
                    "{pointer}: {cause}"
                );
                refused += 1;
            } else {
                loaded += 1;
            }
        }
    }
    assert!(loaded > 50 && refused > 50, "{loaded} and {refused}");
}
