//! Meshes and textures from files.

use rekindle::prelude::*;
use rekindle_window::Image;
use serde_json::json;

use crate::files::{Model, plain_png};
use crate::flats::{corners, four_colors};
use crate::stage::*;

fn has_failed<T: Reflect>(handle: Handle<T>) -> impl Fn(&App) -> bool {
    move |app| matches!(app.assets.state(handle), LoadState::Failed(_))
}

/// A file that is missing, mended, edited, broken and deleted, with a picture after each.
fn follow<T: Reflect>(
    mut stage: Stage,
    path: &str,
    show: impl Fn(Handle<T>) -> MeshRenderer,
    file: impl Fn([u8; 3]) -> Vec<u8>,
) {
    let handle = stage.app.assets.load(path);
    stage.spawn((place(0.0, 0.0, 0.0, 2.0), show(handle)));
    assert_eq!(stage.shot().count(BLACK), 10_000, "nothing shows while it loads");
    stage.play_until(has_failed(handle));
    assert!(stage.shot().count(MAGENTA) > 20);

    for (version, color) in [(1, RED), (2, GREEN)] {
        stage.write(path, &file(color));
        stage.play_until(|app| app.assets.info(handle).unwrap().version == version);
        assert_eq!(stage.shot().at(0.0, 0.0), color);
    }
    stage.write(path, &file(BLUE)[..50]);
    stage.play_until(has_failed(handle));
    assert_eq!(stage.shot().at(0.0, 0.0), GREEN);

    // Another device has only the renderer's own copy to go by.
    std::fs::remove_file(stage.folder.path().join(path)).unwrap();
    stage.app.restore(&stage.app.snapshot().unwrap()).unwrap();
    stage.renderer.set_gpu(stage.renderer.gpu().unwrap());
    assert_eq!(stage.shot().at(0.0, 0.0), GREEN);
}

#[test]
fn a_texture_follows_its_file() {
    follow(
        stage!(),
        "a.png",
        |texture| MeshRenderer { texture, ..square(Color::WHITE) },
        plain_png,
    );
}

#[test]
fn a_mesh_follows_its_file() {
    let file =
        |[r, g, b]: [u8; 3]| Model::square([r, g, b, 255].map(|it| f32::from(it / 255))).glb();
    follow(stage!(), "a.glb", |mesh| MeshRenderer::new(mesh, Color::WHITE).unlit(), file);
}

#[test]
fn a_copy_of_a_file_keeps_its_picture_when_the_other_changes() {
    let mut stage = stage!();
    let [one, copy] = ["a.png", "b.png"].map(|path| stage.asset(path, &plain_png(RED)));
    let sprite = stage.spawn(Sprite::new(one, Vec2::ONE));
    assert_eq!(stage.shot().at(0.0, 0.0), RED);
    stage.write("a.png", &plain_png(GREEN));
    stage.play_until(|app| app.assets.info(one).unwrap().version == 2);
    assert_eq!(stage.shot().at(0.0, 0.0), GREEN);
    stage.edit::<Sprite>(sprite).texture = copy;
    stage.renderer.set_gpu(stage.renderer.gpu().unwrap());
    assert_eq!(stage.shot().at(0.0, 0.0), RED);
}

#[test]
fn a_texture_is_srgb_and_repeats_and_averages_in_linear_light() {
    let mut stage = stage!();
    let texture = stage.asset("brown.png", &plain_png([128, 64, 9]));
    assert_eq!(
        stage.app.assets.get(texture).map(|it: &Texture| (it.width, it.height)),
        Some((3, 5))
    );
    let plain = square(Color::WHITE);
    let thing = stage.spawn((place(0.0, 0.0, 0.0, 8.0), MeshRenderer { texture, ..plain }));
    assert_near(stage.shot().at(0.0, 0.0), [128, 64, 9], 1);

    let texture = stage.asset("four.png", &four_colors());
    *stage.edit(thing) = MeshRenderer { texture, tiling: Vec2::splat(2.0), ..plain };
    assert_eq!(corners(&stage.shot()), [WHITE, BLUE, GREEN, RED]);
    stage.edit::<MeshRenderer>(thing).tiling = Vec2::splat(333.0);
    assert_near(stage.shot().at(0.0, 0.0), [HALF; 3], 2);
}

#[test]
fn a_textures_opacity_counts_and_its_hidden_colours_do_not() {
    let mut stage = stage!();
    let png = Image::from_fn(2, 1, |x, _| if x == 0 { [255, 0, 0, 128] } else { [0, 255, 0, 0] });
    let texture = stage.asset("glass.png", &png.to_png());
    stage.spawn((place(0.0, 0.0, 0.0, 8.0), MeshRenderer { texture, ..square(Color::WHITE) }));
    let shot = stage.shot();
    assert_near(shot.at(-2.0, 0.0), [HALF, 0, 0], 3);
    assert_eq!(shot.find(|[_, green, _]| green > 0), []);
}

#[test]
fn a_gltf_scene_keeps_its_nodes_and_textures() {
    let mut stage = stage!();
    let mut model = Model::textured(&four_colors());
    model.json["nodes"] =
        json!([{ "children": [1], "scale": [-1, 1, 1] }, { "mesh": 0, "translation": [0, 0, 3] }]);
    let windows = String::from_utf8(model.gltf()).unwrap().replace('\n', "\r\n");
    for (path, file) in [("a.glb", model.glb()), ("B.GLTF", format!("\u{feff}{windows}").into())] {
        let mesh: Handle<Mesh> = stage.asset(path, &file);
        assert_eq!(stage.app.assets.get(mesh).unwrap().max, vec3(2.0, 2.0, 3.0));
        let thing = stage.spawn(MeshRenderer::new(mesh, Color::WHITE).unlit());
        assert_eq!(corners(&stage.shot()), [GREEN, RED, WHITE, BLUE]);
        stage.edit::<MeshRenderer>(thing).texture = stage.asset("red.png", &plain_png(RED));
        assert_eq!(corners(&stage.shot()), [RED; 4]);
        stage.app.scene.despawn(thing);
    }
}

#[test]
fn a_gltf_material_may_be_transparent_and_a_mesh_without_normals_is_lit() {
    let mut stage = stage!();
    let mut model = Model::square([1.0, 0.0, 0.0, 0.5]);
    stage.spawn(Light::ambient(Color::WHITE, 0.0));
    stage.spawn(Light::default());
    let mesh = stage.asset("solid.glb", &model.glb());
    let thing = stage.spawn(MeshRenderer::new(mesh, Color::WHITE));
    assert_eq!(stage.shot().at(0.0, 0.0)[0], 255);
    model.json["materials"][0]["alphaMode"] = json!("BLEND");
    stage.edit::<MeshRenderer>(thing).mesh = stage.asset("glass.glb", &model.glb());
    assert!(stage.shot().at(0.0, 0.0)[0].abs_diff(HALF) <= 2);
}

#[test]
fn a_bad_gltf_file_says_what_is_wrong() {
    let mut stage = Stage::without_gpu();
    let cases = [
        ("/buffers", json!([{ "byteLength": 88, "uri": "a.bin" }]), "a.bin cannot be read"),
        ("/buffers", json!([{ "uri": "../a.bin" }]), "leads out of the asset folder"),
        ("/buffers", json!([{ "uri": "C:/work/a.bin" }]), "with relative paths"),
        ("/asset/version", json!("1.0"), "it is in glTF 1.0"),
        ("/nodes", json!({}), "no glTF 2.0 file"),
        ("/nodes", json!([{ "mesh": 0, "children": [0] }]), "twice"),
        ("/nodes", json!([{}]), "no triangles"),
        ("/accessors/0/count", json!(3), "vertex 3, of only 3"),
        ("/accessors/0/count", json!(400), "shorter"),
        ("/accessors/0/count", json!(4_000_000_000u32), "split it up"),
        ("/accessors/0/count", json!(0), "empty"),
        ("/accessors/2/componentType", json!(5126), "another type"),
        ("/meshes/0/primitives/0/indices", json!(9), "the accessor 9, and has only 3"),
    ];
    for (at, (place, value, cause)) in cases.into_iter().enumerate() {
        let mut model = Model::square([1.0; 4]);
        model.json["buffers"] = json!([{ "byteLength": 88 }]);
        *model.json.pointer_mut(place).unwrap() = value;
        let mesh = stage.asset::<Mesh>(&format!("{at}.glb"), &model.glb());
        let state = stage.app.assets.state(mesh);
        assert!(
            matches!(&state, LoadState::Failed(why) if why.contains(cause)),
            "{place}: {state:?}"
        );
    }
}

#[test]
fn a_model_with_too_many_pixels_is_refused_by_its_headers() {
    let mut header = Vec::new();
    let mut writer = png::Encoder::new(&mut header, 20_000, 20_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0]).unwrap();
    drop(writer);
    let mut stage = Stage::without_gpu();
    let mesh = stage.asset::<Mesh>("huge.glb", &Model::textured(&header).glb());
    let state = stage.app.assets.state(mesh);
    assert!(
        matches!(&state, LoadState::Failed(why) if why.contains("400000000 pixels")),
        "{state:?}"
    );
}

#[test]
fn damaged_files_fail_or_draw_and_never_stop_the_game() {
    let mut stage = stage!();
    let mut random = fastrand::Rng::with_seed(8);
    let (model, font) = (Model::textured(&four_colors()).glb(), epaint_default_fonts::EGUI_ICONS);
    let mut damaged = |file: &[u8]| {
        let mut file = file.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..file.len());
            file[at] =
                if file[at].is_ascii_digit() { random.u8(b'0'..=b'9') } else { random.u8(..) };
        }
        file
    };
    let icons = String::from_iter(icon_letters(font));
    for at in 0..60 {
        let mesh = stage.asset(&format!("{at}.glb"), &damaged(&model));
        let texture = stage.asset(&format!("{at}.png"), &damaged(&four_colors()));
        let font = stage.asset(&format!("{at}.ttf"), &damaged(font));
        let text = Text { font, ..Text::new(&*icons, 1.0) };
        stage.spawn((MeshRenderer::new(mesh, Color::WHITE), Sprite::new(texture, Vec2::ONE), text));
    }
    stage.spawn((OnScreen::default(), Sprite::new(Handle::NONE, Vec2::splat(10.0))));
    assert_eq!(stage.shot().at(0.0, 0.0), WHITE);
}

fn icon_letters(font: &[u8]) -> Vec<char> {
    use skrifa::MetadataProvider;
    let letters = skrifa::FontRef::new(font).unwrap().charmap().mappings();
    letters.filter_map(|(letter, _)| char::from_u32(letter)).take(3).collect()
}

#[test]
fn every_kind_of_png_is_read_and_a_vast_one_is_refused() {
    use png::{BitDepth::*, ColorType::*};

    let file = |side, color, depth, data: &[u8]| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, side, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        if color == Indexed {
            encoder.set_palette(&[0, 0, 0, 10, 20, 30][..]);
            encoder.set_trns(&[0, 40][..]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        Image::from_png(&file)
    };
    for (color, depth, data, pixel) in [
        (Grayscale, One, &[0x80][..], [255; 4]),
        (GrayscaleAlpha, Eight, &[7, 9], [7, 7, 7, 9]),
        (Rgb, Sixteen, &[1, 0, 2, 0, 3, 0], [1, 2, 3, 255]),
        (Indexed, Two, &[0x40], [10, 20, 30, 40]),
    ] {
        assert_eq!(file(1, color, depth, data).unwrap().pixel(0, 0), pixel);
    }
    let error = file(20_000, Grayscale, One, &[0; 2500]).unwrap_err();
    assert!(error.to_string().contains("within 16384"), "{error}");
}
