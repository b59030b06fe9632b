//! Materials: a game's shaders on meshes, sprites and cameras.

use rekindle::prelude::*;

use crate::stage::*;

#[derive(Reflect, Clone, Copy, Default)]
struct Paint {
    unused: u8,
    tint: Color,
    lift: f32,
    pattern: Handle<Texture>,
}

const PAINT: &str = "struct Paint { lift: f32, tint: vec3f }\nvar<uniform> paint: Paint;\n";

/// A shader whose surface has this colour, unlit.
fn colored(color: &str) -> String {
    format!(
        "fn surface(in: Surface) -> Surface {{\n var out = in;\n out.color = {color};\n out.lit = false;\n return out;\n}}\n"
    )
}

impl Stage {
    fn material(&mut self, text: &str) -> Material {
        let path = format!("{}.wgsl", self.folder.path().read_dir().unwrap().count());
        Material::new(self.asset(&path, text.as_bytes()))
    }

    /// A square from -2 to 2.
    fn spawn_with(&mut self, material: Material) -> Entity {
        self.spawn((
            place(0.0, 0.0, 0.0, 4.0),
            MeshRenderer::new(Mesh::QUAD, Color::WHITE),
            material,
        ))
    }

    fn problems(&self) -> String {
        self.shot();
        self.renderer.shader_problems().into_iter().map(|it| it.1).collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn a_shader_that_changes_nothing_draws_as_none_does() {
    let mut stage = stage!();
    let ball = stage
        .spawn((place(0.0, 0.0, 0.0, 4.0), MeshRenderer::new(Mesh::SPHERE, Color::hex(0x80c040))));
    stage.spawn((place(0.0, 0.0, -3.0, 10.0), MeshRenderer::new(Mesh::QUAD, Color::WHITE)));
    let sprite = stage.spawn((place(3.0, 3.0, 1.0, 3.0), Sprite::new(Texture::GLOW, Vec2::ONE)));
    let plain = stage.shot();
    // These names are the renderer's too, and stay free.
    let material = stage.material(
        "const view = 1; struct Material { lit: f32 } fn unit() {}
         fn vertex(in: Vertex) -> Vertex { return in; } fn surface(in: Surface) -> Surface { return in; }",
    );
    [ball, sprite].into_iter().for_each(|entity| stage.app.scene.insert(entity, material));
    let shaded = stage.shot();
    assert!(plain.0.rgba.iter().zip(&shaded.0.rgba).all(|(a, b)| a.abs_diff(*b) <= 1));
    assert_eq!(stage.problems(), "");
}

#[test]
fn parameters_come_from_the_component_or_the_resource_and_equal_ones_are_one_call() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 1.0));
    let lift = "fn vertex(in: Vertex) -> Vertex { var out = in; out.position.y += paint.lift; return out; }";
    let material = stage.material(&format!("{PAINT}{lift}{}", colored("vec4(paint.tint, 1.0)")));
    stage.app.insert_resource(Paint { tint: Color::hex(0x4080c0), ..Paint::default() });
    for x in [-4.0, -2.0] {
        stage.spawn((place(x, 0.0, 0.0, 1.0), square(Color::WHITE), material));
    }
    // It is out of view until its shader moves it.
    let own = Paint { tint: Color::RED, lift: 23.0, ..Paint::default() };
    let lifted = stage.spawn((place(0.0, -20.0, 0.0, 1.0), square(Color::WHITE), material, own));
    stage.spawn((place(2.0, -20.0, 0.0, 1.0), Sprite::default(), material, own));
    let shot = stage.shot();
    assert_eq!(
        [shot.at(-4.0, 0.0), shot.at(0.0, 3.0), shot.at(2.0, 3.0)],
        [[0x40, 0x80, 0xc0], RED, RED]
    );
    assert_eq!(stage.renderer.draw_calls(), 3);

    stage.edit::<Paint>(lifted).tint = Color::GREEN;
    assert_eq!(stage.shot().at(0.0, 3.0), GREEN);
}

#[test]
fn matrices_arrays_and_inner_structs_are_laid_out_as_wgsl_has_them() {
    #[derive(Reflect)]
    struct Tables {
        on: bool,
        turn: Mat3,
        items: Vec<Item>,
        count: i8,
        steps: [f32; 3],
    }
    #[derive(Reflect)]
    struct Item {
        at: Vec3,
        size: f64,
    }

    let mut stage = stage!();
    let declared = "struct Item { size: f32, at: vec3f }
        struct Tables { count: i32, turn: mat3x3f, items: array<Item, 3>, on: u32, steps: array<f32, 3> }
        @group(0) @binding(0) var<uniform> it: Tables;";
    let right = "it.count == -3 && it.turn[2][1] == 7 && it.items[1].at.z == 1 && it.items[1].size == 5 && it.items[2].size == 0 && it.on == 1 && it.steps[2] == 6";
    let material =
        stage.material(&format!("{declared}{}", colored(&format!("vec4(f32({right}), 0, 0, 1)"))));
    let items = vec![Item { at: Vec3::X, size: 4.0 }, Item { at: Vec3::Z, size: 5.0 }];
    let turn = Mat3::from_cols_array(&std::array::from_fn(|at| at as f32));
    let thing = stage.spawn_with(material);
    stage
        .app
        .scene
        .insert(thing, Tables { on: true, turn, items, count: -3, steps: [2.0, 4.0, 6.0] });
    assert_eq!((stage.shot().at(0.0, 0.0), stage.problems()), (RED, String::new()));
}

#[test]
fn textures_are_fields_and_give_colours_or_numbers() {
    let mut stage = stage!();
    let pattern =
        stage.app.assets.insert("pattern", &TextureData::filled(1, 1, Color::hex(0x8040ff)));
    stage.app.insert_resource(Paint { pattern, ..Paint::default() });
    let declared = "#parameters Paint\nvar pattern: texture_2d<f32>;";
    for (color, wanted) in [
        ("color_at(pattern, in.uv)", [0x80, 0x40, 0xff]),
        ("numbers_at(pattern, in.uv).rrra", [HALF; 3]),
    ] {
        let material = stage.material(&format!("{declared}{}", colored(color)));
        let thing = stage.spawn_with(material);
        assert_near(stage.shot().at(0.0, 0.0), wanted, 1);
        stage.app.scene.despawn(thing);
    }
}

#[test]
fn numbers_are_mixed_as_numbers_and_do_not_depend_on_their_opacity() {
    let mut stage = stage!();
    let pixels = vec![[0, 77, 0, 0], [255, 77, 0, 3]];
    let pattern = stage.app.assets.insert("pattern", &TextureData { width: 2, height: 1, pixels });
    stage.app.insert_resource(Paint { pattern, ..Paint::default() });
    let declared = "#parameters Paint\nvar pattern: texture_2d<f32>;
        fn read(at: vec2f, map: texture_2d<f32>) -> vec4f { if at.x > 0 { return numbers_at(map, at) * 255; } return vec4f(); }";
    let right = "distance(read(vec2(0.5), pattern), vec4(127.5, 77, 0, 1.5)) < 2 && all(bytes_at(pattern, vec2(1, 0)) == vec4(255, 77, 0, 3))";
    let material =
        stage.material(&format!("{declared}{}", colored(&format!("vec4(f32({right}), 0, 0, 1)"))));
    stage.spawn_with(material);
    assert_eq!((stage.shot().at(0.0, 0.0), stage.problems()), (RED, String::new()));
}

#[test]
fn statements_near_the_limit_and_long_chains_of_declarations_are_drawn() {
    let mut stage = stage!();
    let chain: String = (0..20_000).map(|at| format!("const C{at}=C{};", at + 1)).collect();
    let choices: String = (0..100).map(|at| format!("if x < {at} {{ return 0; }} else ")).collect();
    let sum = "+x".repeat(900);
    let declared =
        format!("{chain}const C20000=1; fn f(x: f32) -> f32 {{ {choices}{{ return x{sum}; }} }}");
    let material =
        stage.material(&format!("{declared}{}", colored("vec4(f(in.uv.x + 200) * C0, 0, 0, 1)")));
    stage.spawn_with(material);
    assert_eq!((stage.shot().at(0.0, 0.0)[0], stage.problems()), (255, String::new()));
}

#[test]
fn opacity_cuts_holes_in_the_mesh_and_its_shadow_unless_the_shader_is_transparent() {
    let mut stage = stage!();
    let sun = Transform::from_xyz(0.0, 1.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y);
    stage.spawn((sun, Light::directional(Color::WHITE, 1.0)));
    let wall =
        stage.spawn((place(0.0, 0.0, -2.5, 10.0), MeshRenderer::new(Mesh::QUAD, Color::WHITE)));
    let holed = stage.material(&colored("vec4(1, 0, 0, step(0.0, in.position.x))"));
    let thing = stage.spawn_with(holed);
    let shot = stage.shot();
    assert_eq!(
        [shot.at(1.0, 1.0), shot.at(-1.0, 1.0), shot.at(-1.0, -3.5)],
        [RED, shot.at(-1.0, 4.0), shot.at(-1.0, 4.0)]
    );
    assert!(shot.at(1.0, -3.5)[0] < shot.at(-1.0, -3.5)[0] - 50);

    stage.app.scene.despawn(wall);
    *stage.edit(thing) =
        stage.material(&format!("const TRANSPARENT = true;{}", colored("vec4(1, 0, 0, 0.5)")));
    assert_near(stage.shot().at(0.0, 0.0), [HALF, 0, 0], 1);
}

#[test]
fn a_save_shows_and_a_broken_one_leaves_the_last_good_shader() {
    let mut stage = stage!();
    std::fs::create_dir(stage.folder.path().join("lib")).unwrap();
    stage.write("lib/all.wgsl", b"#include \"ink.wgsl\" // and back:\n#include \"../main.wgsl\"");
    stage.write("lib/ink.wgsl", b"const INK = vec4f(1, 0, 0, 1);");
    let text = format!(
        "\u{feff}/* #include \"no\" */\r\n  #include \"lib/all.wgsl\"\r\n#include \"./lib/ink.wgsl\"\r\n{}",
        colored("INK")
    );
    let shader = stage.asset("main.wgsl", text.as_bytes());
    stage.spawn_with(Material::new(shader));
    assert_eq!(stage.shot().at(0.0, 0.0), RED);

    stage.resave(shader, "lib/ink.wgsl", b"// caf\xe9\n\nconst INK = vec4f(0, green, 0, 1);");
    let problem = stage.problems();
    assert!(
        problem.contains("lib/ink.wgsl:3:22: no definition in scope for identifier: `green`"),
        "{problem}"
    );
    assert_eq!(stage.shot().at(0.0, 0.0), RED);

    stage.resave(shader, "lib/ink.wgsl", b"const INK = vec4f(0, 1, 0, 1);");
    assert_eq!((stage.shot().at(0.0, 0.0), stage.problems()), (GREEN, String::new()));
}

#[test]
fn each_flaw_is_named_with_its_line() {
    let mut stage = stage!();
    let thing = stage.spawn_with(Material::default());
    let good = colored("in.color");
    for (text, wanted) in [
        ("\nfn surface(in: Surface) -> Surface {\n return in;".to_owned(), ":3:12: expected"),
        ("\n\nfn surface(in: Surface) -> vec4f { return in.color; }".into(), ":3:4: "),
        ("fn surface(in: Surface) -> Surface {\n if in.lit { return in; }\n}".into(), ":1:"),
        (
            "fn effect() -> vec4f { return vec4f(); }".into(),
            "must be `fn effect(uv: vec2f) -> vec4f`",
        ),
        ("// fn surface".into(), "it draws nothing"),
        (format!("{good}/* never"), ":7:1: this comment never ends"),
        (format!("{good}#include \"gone.wgsl\""), "gone.wgsl cannot be read"),
        (format!("{good}#import a::b"), ":7:1: write `#include"),
        (format!("{good}fn game_time() {{}}"), ":7:4: `game_time` is built in"),
        (
            format!("{good}fn length(it: vec4f) -> f32 {{ return 0; }}"),
            ":7:4: `length` is built in",
        ),
        (format!("{good}const TRANSPARENT = 1;"), ":7:7: write `const TRANSPARENT = true;`"),
        (format!("{good}var<private> all: array<f32, 9999999>;"), ":7:1: it takes over 16 KiB"),
        (format!("{good}fn f() {{ var all: array<f32, 9999999>; }}"), "it takes over 16 KiB"),
        (
            format!(
                "{good}fn vertex(in: Vertex) -> Vertex {{ _ = own_color_at(in.uv); return in; }}"
            ),
            ":7:4: `vertex` uses what only works for pixels",
        ),
        (
            format!(
                "{good}var map: texture_2d<f32>; fn f() {{ _ = color_at(map, vec2()) + numbers_at(map, vec2()); }}"
            ),
            ":7:1: it is read both as colours and as numbers",
        ),
        (good.replace('\n', "\r") + "// the end\rfn", ":8:3: expected"),
        (
            colored(&format!("in.color{}", "+in.color".repeat(50_000))),
            "too long or too deeply nested",
        ),
        (colored(&format!("{}in.color", "- ".repeat(50_000))), "too long or too deeply nested"),
        (colored(&format!("in.color{}", ".bgra".repeat(50_000))), "too long or too deeply nested"),
        (
            colored(&format!("{}in.color{}", "(".repeat(300), ")".repeat(300))),
            "too long or too deeply nested",
        ),
        (
            format!("{good}fn f() {{ {} {{}} }}", "if true {} else ".repeat(300)),
            "too long or too deeply nested",
        ),
        (format!("{good}var<uniform> speed: f32;"), ":7:1: put all parameters in one struct"),
        (format!("{good}var<storage> all: array<f32>;"), ":7:1: a material can have only"),
        (format!("{good}override A: f32;"), ":7:1: nothing sets an `override`"),
        (format!("{good}var map: texture_2d<f32>;"), "`#parameters TYPE`"),
        (" ".repeat(1 << 21), "over 1 MiB"),
    ] {
        *stage.edit(thing) = stage.material(&text);
        let problem = stage.problems();
        assert!(problem.contains(wanted) && !problem.contains("rk_"), "{wanted}: {problem}");
        assert!(stage.shot().count(MAGENTA) > 100);
    }
}

#[test]
fn a_mismatch_is_named_once_and_goes_when_the_struct_follows() {
    mod old {
        #[derive(rekindle::Reflect)]
        pub struct Glaze {
            pub red: f32,
            pub tint: String,
        }
    }
    #[derive(Reflect, Default)]
    struct Glaze {
        red: f32,
        green: f32,
        tint: Vec2,
        marks: Handle<Texture>,
    }
    struct Potter<T>(Material, fn() -> T);
    impl<T: rekindle::Component> Module for Potter<T> {
        fn name(&self) -> &'static str {
            "potter"
        }

        fn build(&self, app: &mut App) {
            app.scene.spawn("pot", (square(Color::WHITE), self.0, self.1()));
        }
    }

    let mut stage = stage!();
    let declared = "struct Glaze { red: f32, green: f32, tint: vec2f } var<uniform> it: Glaze; var marks: texture_2d<f32>;";
    let material =
        stage.material(&format!("{declared}{}", colored("vec4(it.red, it.green, 0, 1)")));
    let bare = stage.spawn_with(material);
    assert!(stage.problems().contains("it needs a `Glaze` on its entity or as a resource"));
    stage.app.scene.despawn(bare);

    stage.app.add_module(Potter(material, || old::Glaze { red: 0.0, tint: String::new() }));
    stage.app.set_value("pot/Glaze.red", &Value::F32(1.0)).unwrap();
    take_warnings();
    let problems = stage.problems();
    for wanted in [
        "has `Glaze.green`, and the game's struct has only `red`, `tint`",
        "`Glaze.tint` is no number in the game, and 2 items",
        "the texture `marks`",
    ] {
        assert!(problems.contains(wanted), "{problems}");
    }
    assert_eq!((stage.shot().at(0.0, 0.0), take_warnings().len()), (RED, 3));

    stage
        .app
        .host()
        .reload_module(Potter(material, || Glaze { green: 1.0, ..Glaze::default() }), true)
        .unwrap();
    assert_eq!((stage.shot().at(0.0, 0.0), stage.problems()), ([255, 255, 0], String::new()));
}

#[test]
fn effects_follow_each_other_within_their_camera_and_under_the_screen() {
    let mut stage = stage!();
    stage.lens().viewport = Region { corner: vec2(0.5, 0.0), size: vec2(0.5, 1.0) };
    stage.spawn((place(-1.0, 0.0, 0.0, 1.0), square(Color::RED)));
    stage.spawn((
        OnScreen::at(Anchor::TOP_RIGHT),
        Sprite { color: Color::RED, ..Sprite::new(Handle::NONE, Vec2::splat(10.0)) },
    ));
    let mirror = stage
        .material("fn effect(uv: vec2f) -> vec4f { return screen_at(vec2(1.0 - uv.x, uv.y)); }");
    let swap = stage.material("fn effect(uv: vec2f) -> vec4f { return screen_at(uv).bgra + vec4(0, game_time() * 8.0, 0, 0); }");
    stage.app.scene.insert(stage.camera, mirror);
    let second = stage.spawn(swap);
    stage.app.scene.set_parent(second, stage.camera);
    let shot = stage.shot();
    assert_eq!([shot.pixel(85, 50), shot.pixel(65, 50), shot.pixel(98, 1)], [BLUE, BLACK, RED]);

    stage.app.update(0.125);
    assert_eq!([stage.shot().pixel(65, 50), stage.shot().pixel(10, 50)], [GREEN, BLACK]);
    *stage.edit(second) = stage.material(&colored("in.color"));
    assert_eq!(
        (stage.shot().pixel(85, 50), &*stage.problems()),
        (RED, "it is on a camera, and has no `fn effect`")
    );
}

#[test]
fn the_material_of_an_instance_is_that_of_its_nodes() {
    let mut stage = stage!();
    let model =
        ModelInstance::new(stage.asset("a.glb", &crate::files::Model::square([1.0; 4]).glb()));
    let material = stage.material(&format!("{PAINT}{}", colored("vec4(paint.tint, 1.0)")));
    stage.spawn((model, material, Paint { tint: Color::BLUE, ..Paint::default() }));
    stage.app.update(0.0);
    stage.app.host().wait_for_assets();
    assert_eq!(stage.shot().at(0.0, 0.0), BLUE);
}
