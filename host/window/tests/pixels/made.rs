//! Meshes and textures that are made in code.

use rekindle::prelude::*;
use rekindle_window::Image;

use crate::files::Model;
use crate::stage::*;

/// From -2 to 2, facing the camera.
fn sheet(color: Color) -> MeshData {
    let grid = MeshData::grid(UVec2::ONE, |uv| vec3(uv.x - 0.5, 0.5 - uv.y, 0.0) * 4.0);
    MeshData { colors: vec![color; 4], ..grid }
}

/// Declares the mesh `sheet` in this colour, if it has one.
struct Maker(Option<Color>);

impl Module for Maker {
    fn name(&self) -> &'static str {
        "maker"
    }

    fn build(&self, app: &mut App) {
        if let Some(color) = self.0 {
            let mesh = app.assets.insert("sheet", &sheet(color));
            assert_eq!(app.assets.read(mesh), Some(sheet(color)));
            app.scene.spawn("sheet", MeshRenderer { mesh, ..unlit() });
        }
    }
}

fn seen(stage: &Stage) -> [u8; 3] {
    stage.shot().at(0.0, 0.0)
}

#[test]
fn a_mesh_is_made_read_changed_and_freed() {
    let mut stage = stage!();
    let mesh = stage.app.assets.insert("sheet", &sheet(Color::RED));
    assert_eq!(stage.app.assets.get(mesh).unwrap().max, vec3(2.0, 2.0, 0.0));
    assert_eq!(stage.app.assets.load("sheet"), mesh);
    stage.spawn(MeshRenderer { mesh, ..unlit() });
    assert_eq!((seen(&stage), stage.shot().bounds()), (RED, [30, 30, 70, 70]));

    let mut data: MeshData = stage.app.assets.read(mesh).unwrap();
    data.colors.fill(Color::GREEN.with_alpha(0.5));
    stage.app.assets.insert("sheet", &data);
    assert_near(seen(&stage), [0, HALF, 0], 1);
    stage.app.assets.insert("sheet", &MeshData::default());
    assert_eq!(seen(&stage), BLACK);

    assert!(stage.app.assets.remove(mesh) && !stage.app.assets.remove(mesh));
    assert_eq!(stage.app.assets.state(mesh), LoadState::Unknown);
    assert!(stage.shot().count(MAGENTA) > 0);
}

#[test]
fn a_mesh_without_normals_is_lit_from_its_front() {
    let mut stage = stage!();
    let mesh = stage.app.assets.insert("sheet", &sheet(Color::WHITE));
    stage.spawn(Light::directional(Color::WHITE, 0.5));
    let made = stage.spawn(MeshRenderer::new(mesh, Color::WHITE));
    let lit = seen(&stage);
    stage.edit::<MeshRenderer>(made).mesh = Mesh::QUAD;
    assert_eq!(lit, seen(&stage));
}

#[test]
fn contents_that_do_not_fit_are_refused_and_change_nothing() {
    let mut stage = Stage::without_gpu();
    let (good, assets) = (sheet(Color::RED), &mut stage.app.assets);
    let mesh = assets.insert("sheet", &good);
    for (bad, cause) in [
        (MeshData { indices: vec![0, 1, 4], ..good.clone() }, "the index 4, and only 4 positions"),
        (MeshData { indices: Vec::new(), ..good.clone() }, "have 4 corners"),
        (MeshData { uvs: vec![Vec2::ZERO], ..good.clone() }, "1 `uvs` for 4 positions"),
        (MeshData { positions: vec![Vec3::NAN; 4], ..good.clone() }, "its position 0"),
    ] {
        let error = assets.try_insert("sheet", &bad).unwrap_err().to_string();
        assert!(error.contains("`sheet` was not made") && error.contains(cause), "{error}");
    }
    assert_eq!(assets.read(mesh), Some(good.clone()));
    assert!(assets.try_insert("cube", &good).unwrap_err().to_string().contains("built-in"));
    let short = TextureData { height: 3, ..TextureData::filled(2, 2, Color::RED) };
    assert!(
        assets.try_insert("short", &short).unwrap_err().to_string().contains("give it 6 pixels")
    );
}

#[test]
fn an_edit_of_build_shows_and_undoing_it_brings_back_what_play_has_done() {
    let mut stage = stage!();
    stage.app.add_module(Maker(Some(Color::RED)));
    assert_eq!(seen(&stage), RED);
    let mesh = stage.app.assets.insert("sheet", &sheet(Color::BLUE));
    for (declared, wanted) in [(Color::RED, BLUE), (Color::GREEN, GREEN), (Color::RED, BLUE)] {
        stage.app.host().reload_module(Maker(Some(declared)), false).unwrap();
        assert_eq!(seen(&stage), wanted);
    }
    stage.app.reset();
    assert_eq!(stage.app.assets.read(mesh), Some(sheet(Color::RED)));
    stage.app.host().reload_module(Maker(None), false).unwrap();
    assert_eq!(stage.app.assets.state(mesh), LoadState::Unknown);
}

#[test]
fn a_restore_brings_contents_back_also_in_another_game() {
    let mut stage = stage!();
    stage.app.add_module(Maker(Some(Color::RED)));
    let declared = stage.app.snapshot().unwrap();
    let mesh = stage.app.assets.insert("sheet", &sheet(Color::BLUE));
    let (changed, version) =
        (stage.app.snapshot().unwrap(), stage.app.assets.info(mesh).unwrap().version);
    let later = stage.app.assets.insert("later", &sheet(Color::GREEN));
    stage.app.assets.remove(mesh);
    assert!(stage.shot().count(MAGENTA) > 0);

    for (snapshot, wanted) in [(&changed, BLUE), (&declared, RED), (&changed, BLUE)] {
        stage.app.restore(snapshot).unwrap();
        assert_eq!(seen(&stage), wanted);
    }
    assert_eq!(stage.app.assets.info(mesh).unwrap().version, version);
    assert_eq!(stage.app.assets.state(later), LoadState::Unknown);

    // A player's save keeps what play has made, though the game has been updated since.
    let file = stage.folder.path().join("game.snap");
    stage.app.save(&file).unwrap();
    let mut other = stage!();
    other.app.add_module(Maker(Some(Color::GREEN)));
    other.app.load(&file).unwrap();
    assert_eq!(seen(&other), BLUE);
}

#[test]
fn what_is_unchanged_is_uploaded_once_and_what_is_replaced_leaves_the_device() {
    let mut stage = stage!();
    stage.app.add_module(Maker(Some(Color::RED)));
    let paint = |stage: &mut Stage, shade: u32| {
        stage.app.assets.insert("paint", &TextureData::filled(2, 2, Color::hex(shade)))
    };
    let texture = paint(&mut stage, 0);
    stage.spawn(Sprite::new(texture, Vec2::ONE));
    let saved = stage.app.snapshot().unwrap();
    stage.shot();
    assert_eq!(stage.renderer.uploads(), (2, 2));

    stage.app.host().reload_module(Maker(Some(Color::RED)), false).unwrap();
    stage.shot();
    stage.app.restore(&saved).unwrap();
    paint(&mut stage, 0);
    stage.shot();
    assert_eq!(stage.renderer.uploads(), (2, 2));

    for shade in 1..=20 {
        paint(&mut stage, shade);
        stage.shot();
    }
    assert_eq!(stage.renderer.uploads(), (22, 3));
}

#[test]
fn a_change_is_announced_whether_or_not_it_is_drawn() {
    let mut stage = Stage::without_gpu();
    stage.app.events.register::<AssetChanged>();
    let mut changes_after = |color| {
        stage.app.assets.insert("sheet", &sheet(color));
        stage.app.update(0.0);
        stage.app.events.read::<AssetChanged>().len()
    };
    assert_eq!([Color::RED, Color::RED, Color::BLUE].map(&mut changes_after), [0, 0, 1]);
}

#[test]
fn files_are_read_exactly_and_can_be_covered_by_name() {
    let mut stage = Stage::without_gpu();
    let mesh = stage.asset("a.glb", &Model::square([1.0; 4]).glb());
    let data: MeshData = stage.app.assets.read(mesh).unwrap();
    assert_eq!(
        (data.indices.len(), data.positions[0], data.normals[0]),
        (6, vec3(-2.0, 2.0, 0.0), Vec3::Z)
    );

    let pixel = |x: u32, _| [200, 101, 3, x as u8 * 7];
    let texture = stage.asset("a.png", &Image::from_fn(2, 1, pixel).to_png());
    let of_file = Some(TextureData { width: 2, height: 1, pixels: vec![pixel(0, 0), pixel(1, 0)] });
    assert_eq!(stage.app.assets.read(texture), of_file);
    assert!(!stage.app.assets.remove(texture));

    assert_eq!(stage.app.assets.insert("a.png", &TextureData::filled(5, 5, Color::RED)), texture);
    assert_eq!(stage.app.assets.get(texture).unwrap().width, 5);
    assert!(stage.app.assets.remove(texture));
    stage.app.host().wait_for_assets();
    assert_eq!(stage.app.assets.read(texture), of_file);
}

#[test]
fn a_games_own_loader_gives_a_mesh_from_further_files() {
    let mut stage = stage!();
    stage.app.assets.add_loader_with_files(&["sheet"], |file, files| {
        let color = files.read(&String::from_utf8_lossy(file))?;
        files.make(&sheet(if color == b"red" { Color::RED } else { Color::BLUE }))
    });
    stage.write("color.txt", b"red");
    let mesh = stage.asset("a.sheet", b"color.txt");
    stage.spawn(MeshRenderer { mesh, ..unlit() });
    assert_eq!(seen(&stage), RED);
    stage.resave(mesh, "color.txt", b"blue");
    assert_eq!(seen(&stage), BLUE);
}

#[test]
fn a_transient_asset_is_not_saved_and_is_not_uploaded_again_when_it_is_made_anew() {
    struct Mesher;

    impl Module for Mesher {
        fn name(&self) -> &'static str {
            "mesher"
        }

        fn build(&self, app: &mut App) {
            app.add_system(Schedule::Update, |app: &mut App| {
                _ = app.assets.insert_transient("passing", &sheet(Color::BLUE))
            });
        }

        fn resume(&self, app: &mut App) {
            app.assets.insert_transient("lasting", &sheet(Color::RED));
        }
    }

    let mut stage = stage!();
    stage.app.add_module(Mesher).update(0.0);
    let [lasting, passing] = ["lasting", "passing"].map(|name| stage.app.assets.load::<Mesh>(name));
    stage.spawn(MeshRenderer { mesh: lasting, ..unlit() });
    assert_eq!(seen(&stage), RED);
    let saved = stage.app.snapshot().unwrap();
    assert!(!saved.windows(7).any(|it| it == b"lasting"));

    stage.app.restore(&saved).unwrap();
    assert_eq!((seen(&stage), stage.app.assets.state(passing)), (RED, LoadState::Unknown));
    stage.app.update(0.0);
    stage.app.host().reload_module(Mesher, false).unwrap();
    assert_eq!((seen(&stage), stage.app.assets.state(passing)), (RED, LoadState::Unknown));
    assert_eq!(stage.renderer.uploads().0, 1);
}
