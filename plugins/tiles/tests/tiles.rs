//! Loads small maps, edits them, and looks at what is drawn and spawned.

use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rekindle::prelude::*;
use rekindle_physics_types::TileCollider;
use rekindle_tiles::{MapObject, Tile, TileLayer, TileMap, TiledMap, Tiles, Tileset};
use rekindle_window::{Gpu, Image, Renderer};

static GPU: LazyLock<Option<Gpu>> = LazyLock::new(|| Gpu::headless().ok());

/// Ends a test that needs a graphics device, where there is none.
macro_rules! needs_graphics {
    () => {
        if GPU.is_none() {
            assert!(
                std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_none_or(|it| it != "1"),
                "graphics are required"
            );
            return writeln!(
                std::io::stderr(),
                "skipped a test of tiles: there is no graphics device"
            )
            .unwrap();
        }
    };
}

const COLORS: [(char, [u8; 4]); 5] = [
    ('r', [255, 0, 0, 255]),
    ('g', [0, 255, 0, 255]),
    ('b', [0, 0, 255, 255]),
    ('w', [255; 4]),
    ('.', [0, 0, 0, 255]),
];

/// Tiles of 2 pixels, with a white margin and spacing: red, green, and one with three colours and a hole.
const SHEET: [&str; 4] = ["wwwwwwwwww", "wrrwggwrgw", "wrrwggwb w", "wwwwwwwwww"];

const TILESET: &str = r#"<tileset name="all" tilewidth="2" tileheight="2" spacing="1" margin="1" tilecount="3" columns="3">
 <image source="sheet.png" width="10" height="4"/>
 <tile id="0" type="solid"/><tile id="2" type="slope-up"/>
</tileset>"#;

#[derive(Reflect, Default, Debug, PartialEq)]
struct Slime {
    speed: f32,
    health: u32,
}

/// A map of 4 by 2 cells.
fn map(layers: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" width="4" height="2" tilewidth="2" tileheight="2" infinite="0">
 <tileset firstgid="1" source="../art/all.tsx"/>{layers}
</map>"#
    )
}

fn layer(cells: &str) -> String {
    format!(
        r#"<layer id="1" name="ground" width="4" height="2"><data encoding="csv">{cells}</data></layer>"#
    )
}

struct Game {
    app: App,
    renderer: Renderer,
    camera: Entity,
    map: Handle<TiledMap>,
    folder: tempfile::TempDir,
}

impl Game {
    fn new(file: &str) -> Self {
        let (mut app, renderer, folder) =
            (App::new(), Renderer::default(), tempfile::tempdir().unwrap());
        ["art", "maps"].iter().for_each(|it| std::fs::create_dir(folder.path().join(it)).unwrap());
        let pixel = |x: u32, y: u32| {
            COLORS.iter().find(|it| it.0 as u8 == SHEET[y as usize].as_bytes()[x as usize])
        };
        let sheet = Image::from_fn(10, 4, |x, y| pixel(x, y).map_or([0; 4], |it| it.1)).to_png();
        for (path, bytes) in [
            ("art/sheet.png", &*sheet),
            ("art/all.tsx", TILESET.as_bytes()),
            ("maps/a.tmx", file.as_bytes()),
        ] {
            std::fs::write(folder.path().join(path), bytes).unwrap();
        }
        app.host().set_asset_dir(folder.path());
        app.add_modules(DefaultModules).add_modules((renderer.clone(), Tiles));
        let lens = Camera { background: Color::BLACK, ..Camera::orthographic(4.0) };
        let camera = app.scene.spawn("camera", (Transform::from_xyz(4.0, -2.0, 0.0), lens));
        let map = app.assets.load("maps/a.tmx");
        app.scene.spawn("map", TileMap::new(map));
        let mut game = Self { app, renderer, camera, map, folder };
        game.settle();
        game
    }

    fn settle(&mut self) -> &mut Self {
        self.app.host().wait_for_assets();
        self.app.update(0.0);
        self.app.host().wait_for_assets();
        self
    }

    fn save(&mut self, path: &str, text: &str) {
        let (before, start) = (self.app.assets.info(self.map).unwrap().version, Instant::now());
        std::fs::write(self.folder.path().join(".new"), text).unwrap();
        std::fs::rename(self.folder.path().join(".new"), self.folder.path().join(path)).unwrap();
        while self.app.assets.info(self.map).unwrap().version == before {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "{:?}",
                self.app.assets.state(self.map)
            );
            self.app.update(0.0);
            std::thread::sleep(Duration::from_millis(2));
        }
        self.settle();
    }

    fn edit<T: Reflect>(&mut self, name: &str) -> &mut T {
        self.app.scene.get_mut(self.app.scene.find(name).unwrap()).unwrap()
    }

    /// The rows of what the camera sees, with a letter for each pixel.
    fn picture(&self) -> Vec<String> {
        if self.renderer.gpu().is_none() {
            self.renderer.set_gpu(GPU.clone().unwrap());
        }
        let image = self.renderer.capture(&self.app, UVec2::new(8, 4), 1.0).unwrap();
        assert_eq!(self.renderer.shader_problems(), []);
        let letter =
            |x, y| COLORS.iter().find(|it| it.1 == image.pixel(x, y)).map_or('?', |it| it.0);
        (0..4).map(|y| (0..8).map(|x| letter(x, y)).collect()).collect()
    }

    fn colliders(&self) -> Vec<Vec<String>> {
        self.app.scene.query_ref::<&TileCollider>().map(|it| it.rows.clone()).collect()
    }
}

/// The third tile in all eight ways.
const FLIPPED: &str =
    "3,2147483651,1073741827,3221225475,536870915,2684354563,1610612739,3758096387";
const ALL_WAYS: [&str; 4] = ["rggrb..b", "b..brggr", "rbbrg..g", "g..grbbr"];

#[test]
fn tiles_are_drawn_in_one_call_and_flipped_as_in_tiled() {
    needs_graphics!();
    let game = Game::new(&map(&layer(FLIPPED)));
    assert_eq!(
        (game.picture(), game.renderer.draw_calls()),
        (ALL_WAYS.map(String::from).into(), 1)
    );
}

#[test]
fn tiles_that_do_not_fill_their_cells_are_sprites_that_flip_alike() {
    needs_graphics!();
    let mut game = Game::new(&map(&layer(FLIPPED)));
    game.save("art/all.tsx", &TILESET.replace("<image", r#"<tileoffset x="8" y="-4"/><image"#));
    game.edit::<Transform>("camera").translation += vec3(8.0, 4.0, 0.0);
    assert_eq!(
        (game.picture(), game.app.scene.query_ref::<&Sprite>().count()),
        (ALL_WAYS.map(String::from).into(), 8)
    );
}

#[test]
fn cells_that_play_has_set_outlast_a_save_a_reload_and_a_restore() {
    needs_graphics!();
    let mut game = Game::new(&map(&layer("1,1,0,0,0,0,0,0")));
    let early = game.app.snapshot().unwrap();
    game.edit::<TileLayer>("ground").set(IVec2::ZERO, Tile::EMPTY);
    game.edit::<TileLayer>("ground").set(IVec2::new(3, 0), Tile(2));
    assert_eq!(
        (&*game.settle().picture()[0], game.colliders()),
        ("..rr..gg", vec![vec![".#".to_owned()]])
    );

    game.save("maps/a.tmx", &map(&layer("1,2,1,1,0,0,0,0")));
    assert_eq!(game.picture()[0], "..ggrrgg");
    game.app.host().reload_module(Tiles, false).unwrap();
    game.app.host().wait_for_assets();
    assert_eq!(game.picture()[0], "..ggrrgg");
    game.app.restore(&early).unwrap();
    assert_eq!(game.settle().picture()[0], "rrggrrrr");
    let ground = game.app.scene.get::<TileLayer>(game.app.scene.find("ground").unwrap()).unwrap();
    assert_eq!(
        ground.class_of(ground.get(&game.app.assets, ground.cell_at(vec2(5.0, -1.0)))),
        "solid"
    );
}

#[test]
fn a_tile_is_animated_by_the_games_time() {
    needs_graphics!();
    let mut game = Game::new(&map(&layer("2,1,0,0,0,0,0,0")));
    let frames = r#"<tile id="1"><animation><frame tileid="1" duration="100"/><frame tileid="0" duration="50"/></animation></tile>"#;
    game.save("art/all.tsx", &TILESET.replace("</tileset>", &format!("{frames}</tileset>")));
    for wanted in ["ggrr....", "rrrr....", "ggrr...."] {
        game.app.update(0.0625);
        assert_eq!(game.picture()[0], wanted);
    }
}

#[test]
fn a_large_layer_from_code_draws_only_the_chunks_in_view_and_leaves_nothing() {
    needs_graphics!();
    let mut game = Game::new(&map(""));
    let mut layer =
        TileLayer::new(Tileset { margin: 1, spacing: 1, ..Tileset::new("art/sheet.png", 3, 2) });
    for at in (0..1000).step_by(100).flat_map(|y| (-500..500).map(move |x| IVec2::new(x, y))) {
        layer.set(at, Tile(1 + at.x.rem_euclid(2) as u32));
    }
    let entity = game.app.scene.spawn("", layer);
    game.edit::<Transform>("camera").translation = vec3(512.0, -1802.0, 0.0);
    assert_eq!(game.settle().picture(), ["rrggrrgg", "rrggrrgg", "........", "........"]);
    assert!(game.renderer.draw_calls() <= 4, "{}", game.renderer.draw_calls());

    game.app.scene.remove::<TileLayer>(entity);
    assert_eq!(game.settle().app.scene.len(), 3);
    (0..2).for_each(|_| _ = game.picture());
    assert_eq!(game.renderer.uploads().1, 2, "only the square and the sheet stay on the device");
}

#[test]
fn groups_move_their_layers_and_an_image_repeats_with_parallax() {
    needs_graphics!();
    let image = r#"<imagelayer id="2" name="sky" parallaxx="0.5" repeatx="1"><image source="../art/sheet.png" width="10" height="4"/></imagelayer>"#;
    let mut game = Game::new(&map(&format!(
        r#"{image}<group id="3" offsetx="2" offsety="2">{}</group>"#,
        layer("2,0,0,0,0,0,0,0")
    )));
    assert_eq!(game.picture(), ["wwwwwwww", "gwwrrwgg", ".wggrwgg", "wwggwwww"]);
    game.app.scene.get_mut::<Transform>(game.camera).unwrap().translation.x += 202.0;
    assert_eq!(game.settle().picture()[1], "wwrrwggw");
}

#[test]
fn classes_make_colliders_also_on_a_hidden_layer() {
    let mut game = Game::new(&map(&layer("1,2,3,2147483651,0,1073741827,0,0")));
    assert_eq!(game.colliders(), [["#./\\", ".#"]]);
    game.save(
        "maps/a.tmx",
        &map(&layer("0,2,0,0,0,0,0,0").replace("name=", r#"visible="0" class="one-way" name="#)),
    );
    assert_eq!(game.colliders(), [[".-"]]);
    game.save("maps/a.tmx", &map(&layer("0,2,0,0,0,0,0,0")));
    assert_eq!(game.colliders().len(), 0);
}

#[test]
fn objects_are_prefabs_that_follow_the_file_and_keep_what_play_has_done() {
    struct Slimes(u32);

    impl Module for Slimes {
        fn name(&self) -> &'static str {
            "slimes"
        }

        fn build(&self, app: &mut App) {
            app.add_prefab(
                "slime",
                (Transform::IDENTITY, Slime { speed: self.0 as f32, health: self.0 }),
            );
        }
    }

    let objects = |x: u32, speed: f32, more: &str| {
        map(&format!(
            r#"{}<objectgroup id="2">
<object id="1" name="fast" type="slime" x="{x}" y="0" width="2" height="4">
 <properties><property name="Slime.speed" type="float" value="{speed}"/><property name="note" value="hi"/></properties>
</object><object id="2" name="eaten" type="slime" x="0" y="0"><point/></object>{more}</objectgroup>"#,
            layer("0,0,0,0,0,0,0,0")
        ))
    };
    let mut game = Game::new(&objects(
        4,
        7.0,
        r#"<object id="3" name="bush" gid="2" x="2" y="4" width="4" height="2"/>"#,
    ));
    assert_eq!(
        (game.edit::<Transform>("bush").translation, game.edit::<Sprite>("bush").size),
        (vec3(4.0, -3.0, 1.0), vec2(4.0, 2.0))
    );
    game.app.add_module(Slimes(1));
    game.settle().app.host().reload_module(Slimes(2), false).unwrap();
    assert_eq!(*game.edit::<Slime>("fast"), Slime { speed: 7.0, health: 2 });
    assert_eq!(game.edit::<MapObject>("fast").properties["note"], Value::String("hi".into()));

    game.edit::<Slime>("fast").health = 50;
    game.edit::<Transform>("fast").translation.x = 100.0;
    game.app.scene.despawn(game.app.scene.find("eaten").unwrap());
    game.save("maps/a.tmx", &objects(4, 8.0, ""));
    assert_eq!(
        (game.edit::<Transform>("fast").translation.x, &*game.edit::<Slime>("fast")),
        (100.0, &Slime { speed: 8.0, health: 50 })
    );
    game.save("maps/a.tmx", &objects(6, 8.0, ""));
    assert_eq!(game.edit::<Transform>("fast").translation, vec3(7.0, -2.0, 1.0));
    assert_eq!((game.app.scene.find("eaten"), game.app.scene.find("bush")), (None, None));

    game.edit::<TileMap>("map").map = Handle::NONE;
    assert_eq!(game.settle().app.scene.len(), 2);
}

#[test]
fn an_infinite_map_has_cells_on_every_side() {
    let chunk =
        format!(r#"<chunk x="-16" y="-16" width="16" height="16">{}2</chunk>"#, "0,".repeat(255));
    let game = Game::new(&map(&layer(&chunk)).replace(r#"infinite="0""#, r#"infinite="1""#));
    let ground = game.app.scene.get::<TileLayer>(game.app.scene.find("ground").unwrap()).unwrap();
    assert_eq!(
        [-2, -1, 0].map(|at| ground.get(&game.app.assets, IVec2::splat(at))),
        [Tile::EMPTY, Tile(2), Tile::EMPTY]
    );
}

#[test]
fn a_file_reads_the_same_however_it_is_saved_and_a_bad_one_names_its_cause() {
    let good = map(&layer("1,2,3,0,\n0,0,0,1"));
    let read = |text: &str| {
        let game = Game::new(text);
        game.app
            .assets
            .get(game.map)
            .cloned()
            .ok_or_else(|| format!("{:?}", game.app.assets.state(game.map)))
    };
    assert_eq!(
        read(&format!("\u{feff}{}\r\n\r\n", good.replace('\n', "\r\n"))).unwrap(),
        read(&good).unwrap()
    );
    for (text, cause) in [
        (good[..good.len() / 2].into(), "no whole map"),
        (good.replace("orthogonal", "isometric"), "it is isometric"),
        (good.replace("all.tsx", "All.tsx"), "`art/all.tsx` differs only in case"),
        (good.replace(r#""csv""#, r#""base64" compression="zstd""#), "choose CSV, zlib or gzip"),
        (
            good.replace(
                r#"name="ground" width="4" height="2""#,
                r#"width="2000000" height="2000000""#,
            ),
            "no whole map",
        ),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
