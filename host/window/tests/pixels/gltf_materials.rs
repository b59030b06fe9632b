//! The materials of glTF models.

use std::f32::consts::FRAC_PI_2;

use rekindle::prelude::*;
use rekindle_window::Image;
use serde_json::json;

use crate::files::{Model, plain_png};
use crate::flats::{corners, four_colors};
use crate::stage::*;

fn base(model: &mut Model) -> &mut serde_json::Value {
    &mut model.material()["pbrMetallicRoughness"]
}

/// Has only this light, from that direction.
fn light_from(stage: &mut Stage, direction: Vec3) {
    stage.spawn(Light::ambient(Color::WHITE, 0.0));
    let place = Transform::from_translation(direction).looking_at(Vec3::ZERO, Vec3::Y);
    stage.spawn((place, Light { shadows: false, ..Light::directional(Color::WHITE, 0.5) }));
}

#[test]
fn jpeg_and_webp_are_read_whatever_they_are_called() {
    let mut stage = stage!();
    for format in [image::ImageFormat::Jpeg, image::ImageFormat::WebP] {
        let mut file = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_pixel(8, 8, image::Rgb([200, 90, 20]))
            .write_to(&mut file, format)
            .unwrap();
        let mut model = Model::textured(file.get_ref());
        if format == image::ImageFormat::WebP {
            model.json["textures"][0] =
                json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } });
        }
        assert_near(stage.shot_of(&model, unlit()).at(0.0, 0.0), [200, 90, 20], 3);
        let texture = stage.asset::<Texture>(&format!("{format:?}.png"), file.get_ref());
        assert_eq!(stage.app.assets.get(texture).map(|it| it.width), Some(8));
    }
}

#[test]
fn a_sampler_says_how_a_texture_wraps_and_is_filtered() {
    let mut stage = stage!();
    let stripes =
        Image::from_fn(2, 1, |x, _| if x == 0 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    let mut model = Model::textured(&stripes.to_png());
    model.primitive()["attributes"]["TEXCOORD_0"] =
        json!(model.floats(&[[0.0; 2], [2.0, 0.0], [0.0; 2], [2.0, 0.0]]));
    model.json["textures"][0]["sampler"] = json!(0);
    for (wrap, beyond) in [(10497, [RED, BLUE]), (33648, [BLUE, RED]), (33071, [BLUE, BLUE])] {
        model.json["samplers"] = json!([{ "wrapS": wrap, "magFilter": 9728 }]);
        let shot = stage.shot_of(&model, unlit());
        assert_eq!([shot.at(0.5, 0.0), shot.at(1.5, 0.0)], beyond, "{wrap}");
        assert_eq!(shot.count(RED) + shot.count(BLUE), 1600);
    }
    let tiled = MeshRenderer { tiling: Vec2::splat(101.0), ..unlit() };
    for (filter, is_mixed) in [(9728, false), (9984, true)] {
        model.json["samplers"] = json!([{ "minFilter": filter }]);
        let shot = stage.shot_of(&model, tiled);
        assert_eq!(shot.count(RED) + shot.count(BLUE), if is_mixed { 0 } else { 1600 }, "{filter}");
    }
}

#[test]
fn a_texture_has_its_own_coordinates_and_transform() {
    let mut stage = stage!();
    let mut model = Model::textured(&four_colors());
    let flipped = model.floats(&[[1.0, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    model.primitive()["attributes"]["TEXCOORD_1"] = json!(flipped);
    for (transform, wanted) in [
        (json!({ "texCoord": 1 }), [GREEN, RED, WHITE, BLUE]),
        (json!({ "offset": [0, 0.5] }), [BLUE, WHITE, RED, GREEN]),
        (json!({ "offset": [0.75, 0.25], "scale": [0, 0] }), [GREEN; 4]),
        (json!({ "offset": [0, 1], "rotation": FRAC_PI_2 }), [BLUE, RED, WHITE, GREEN]),
    ] {
        base(&mut model)["baseColorTexture"]["extensions"] =
            json!({ "KHR_texture_transform": transform });
        assert_eq!(corners(&stage.shot_of(&model, unlit())), wanted, "{transform}");
    }
}

#[test]
fn a_mask_is_cut_where_its_material_says() {
    let mut stage = stage!();
    let mut model = Model::square([1.0, 1.0, 1.0, 0.3]);
    model.material()["alphaMode"] = json!("MASK");
    for (cutoff, color) in [(json!(null), BLACK), (json!(0.25), WHITE), (json!(0.35), BLACK)] {
        model.material()["alphaCutoff"] = cutoff;
        assert_eq!(stage.shot_of(&model, unlit()).at(0.0, 0.0), color);
    }
}

#[test]
fn in_the_dark_only_what_is_unlit_or_emits_shows() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 0.0));
    let (mut model, lit) = (Model::textured(&plain_png(RED)), MeshRenderer::default());
    assert_eq!(stage.shot_of(&model, lit).count(BLACK), 10_000);

    let flipped = model.floats(&[[1.0, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    model.primitive()["attributes"]["TEXCOORD_1"] = json!(flipped);
    model.material()["emissiveFactor"] = json!([0.25, 0.25, 0.25]);
    model.material()["extensions"] =
        json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 2 } });
    assert_near(stage.shot_of(&model, lit).at(0.0, 0.0), [HALF; 3], 1);
    model.material()["emissiveFactor"] = json!([0.5, 0.5, 0.5]);
    model.material()["emissiveTexture"] =
        json!({ "index": model.texture(&four_colors()), "texCoord": 1 });
    assert_eq!(corners(&stage.shot_of(&model, lit)), [GREEN, RED, WHITE, BLUE]);

    model.material()["extensions"] = json!({ "KHR_materials_unlit": {} });
    assert_eq!(corners(&stage.shot_of(&model, lit)), [RED; 4]);
}

#[test]
fn occlusion_dims_the_ambient_light() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0 / 0.7));
    let mut model = Model::square([1.0; 4]);
    let (grey, black) = (model.texture(&plain_png([128, 0, 0])), model.texture(&plain_png(BLACK)));
    for occlusion in [json!({ "index": grey }), json!({ "index": black, "strength": 0.5 })] {
        model.material()["occlusionTexture"] = occlusion;
        assert_near(stage.shot_of(&model, MeshRenderer::default()).at(0.0, 0.0), [HALF; 3], 2);
    }
}

#[test]
fn a_normal_map_tilts_the_surface_with_or_without_tangents() {
    let mut stage = stage!();
    light_from(&mut stage, vec3(1.0, 2.0, 0.1));
    let brightness = |stage: &mut Stage, model: &Model| {
        stage.shot_of(model, MeshRenderer::default()).at(0.0, 0.0)[0]
    };
    for (pixel, normal) in [([218, 128, 218], [1.0, 0.0, 1.0]), ([128, 218, 218], [0.0, 1.0, 1.0])]
    {
        let mut model = Model::square([1.0; 4]);
        model.primitive()["attributes"]["NORMAL"] = json!(model.floats(&[normal; 4]));
        let wanted = brightness(&mut stage, &model);
        assert!(wanted > 100);

        model.primitive()["attributes"]["NORMAL"] = json!(model.floats(&[[0.0, 0.0, 1.0]; 4]));
        model.material()["normalTexture"] = json!({ "index": model.texture(&plain_png(pixel)) });
        assert!(brightness(&mut stage, &model).abs_diff(wanted) <= 2, "{normal:?}");
        model.primitive()["attributes"]["TANGENT"] =
            json!(model.floats(&[[1.0, 0.0, 0.0, 1.0]; 4]));
        assert!(brightness(&mut stage, &model).abs_diff(wanted) <= 2, "{normal:?}");
        model.primitive()["attributes"]["TANGENT"] =
            json!(model.floats(&[[-1.0, 0.0, 0.0, 1.0]; 4]));
        assert_eq!(brightness(&mut stage, &model), 0);
    }
}

#[test]
fn a_files_roughness_and_metal_count_unless_the_renderer_has_its_own() {
    let mut stage = stage!();
    light_from(&mut stage, vec3(0.5, 0.0, 1.0));
    let mut bare = Model::square([1.0; 4]);
    bare.primitive()["material"] = json!(null);
    let mut model = Model::square([1.0; 4]);
    let map = model.texture(&plain_png([0, 204, 102]));
    *base(&mut model) =
        json!({ "roughnessFactor": 0.5, "metallicRoughnessTexture": { "index": map } });

    let default = MeshRenderer::default();
    let mut shade = |model: &Model, look| stage.shot_of(model, look).at(0.0, 0.0);
    let shades = [
        (default, [0.4, 0.4]),
        (MeshRenderer { roughness: 1.0, ..default }, [1.0, 0.4]),
        (MeshRenderer { metallic: 1.0, ..default }, [0.4, 1.0]),
    ]
    .map(|(look, [roughness, metallic])| {
        let wanted = shade(&bare, MeshRenderer { roughness, metallic, ..default });
        assert_near(shade(&model, look), wanted, 1);
        wanted[0]
    });
    assert!(shades[0].abs_diff(shades[1]) > 2 && shades[0].abs_diff(shades[2]) > 2, "{shades:?}");
}
