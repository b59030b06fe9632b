//! A moddable export, from the modder's side and from the player's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, backdate_sdk, export_site, module};
use crate::support::{Finished, Folder, Host, Plugin, assert_mentions};

/// Each kind of type that a definition can be written for, and some that it cannot.
const TYPES: &str = r#"
    use std::collections::*;
    #[derive(Reflect)] pub struct Rules { pub lives: u8, pub pace: f64, pub r#type: Kind }
    impl Default for Rules { fn default() -> Self { Self { lives: 3, pace: 1.5, r#type: Kind::Named { r#gen: "\"é".into() } } } }
    #[derive(Reflect, Default)] pub enum Kind { #[default] Plain, Pair(u8, Vec3), Named { r#gen: String } }
    #[derive(Reflect, Default)] #[repr(u8)] #[repr(align(4))] pub enum Tagged { #[default] Low = 5, High = 200 }
    #[derive(Reflect, Default)] #[repr(C, u16)] pub enum Union { #[default] None, Some(f32) }
    #[derive(Reflect, Default)] #[repr(C, align(32))] pub struct InOrder(u8, u64, u8);
    #[derive(Reflect, Default, PartialEq, Eq, Hash, PartialOrd, Ord)] pub struct Cell(i32, Option<char>);
    #[derive(Reflect, Default)] pub struct Meter<T, const N: usize> { now: T, past: Option<[T; N]> }
    #[derive(Reflect, Default)] #[reflect(name = "Vec3")] pub struct Impostor(Vec3, bool);
    #[derive(Reflect, Default)] pub struct Tree { children: Vec<Tree>, next: Option<Box<Tree>> }
    pub mod a { use super::*; #[derive(Reflect, Default)] pub struct Twin; }
    pub mod b { use super::*; #[derive(Reflect, Default)] pub struct Twin(isize); }
    #[derive(Reflect, Default)] pub struct Zoo {
        pub tagged: (Tagged, Union, InOrder), one: (u128,), unit: (), meter: Meter<f32, 2>, impostor: Impostor,
        tree: Tree, twins: (a::Twin, b::Twin), hashed: HashMap<Cell, VecDeque<Entity>>, sorted: BTreeSet<Cell>,
        tiles: HashSet<IVec2>, wait: std::time::Duration, look: MeshRenderer, sign: Handle<Tree>, keys: Vec<Key>,
        api: (Option<Camera>, Option<Light>, Option<Text>, Option<Sprite>, Option<Random>, Option<Tags>, Option<InputEvent>),
        more: (Option<Node>, Option<Layer>, Option<LayerMask>, Option<WorldTransform>, Option<DebugLine>, Option<Value>),
        timing: (Timer, Tween<Vec3>, Option<During<Cell>>), span: Span, queue: Queue,
    }
    #[derive(Reflect, Default)] pub struct Span(std::ops::Range<f32>, Option<std::ops::RangeInclusive<u8>>);
    #[derive(Reflect, Default)] pub struct Queue(BinaryHeap<std::cmp::Reverse<u32>>, std::path::PathBuf);
    #[derive(Reflect, Default)] pub struct Secret { #[reflect(skip)] cache: u8 }
    #[derive(Reflect, Default)] pub struct Rare(pub u8);
    #[derive(Reflect, Default)] pub struct Bounty(pub u32);
    impl Service for Bounty { type Reply = Option<(u32, Kind)>; }
    #[derive(Reflect, Default)] pub struct Launches(u32);
    fn judge(app: &mut App) {
        if app.time.frame == 2 {
            app.persistent::<Launches>().0 += 1;
            let (launches, lives) = (app.persistent::<Launches>().0, app.get_resource::<Rules>().unwrap().lives);
            info!("launch {launches} with {lives} lives");
            match std::env::var("ERRAND").as_deref() {
                Ok("save") => app.save_slot("1").unwrap(),
                Ok("resave") => app.load_slot("1").unwrap(),
                Ok("dawdle") => std::thread::sleep(std::time::Duration::from_millis(700)),
                _ => {}
            }
        }
        if app.time.frame == 5 && std::env::var("ERRAND").is_ok_and(|it| it == "resave") {
            app.save_slot("1").unwrap();
        }
    }"#;
const BUILD: &str = r#"
    app.insert_resource(Rules::default()).init_resource::<Zoo>().init_resource::<Secret>().persistent::<Launches>();
    app.add_service(|_, bounty: &Bounty| Some((bounty.0 * 2, Kind::Plain)));
    app.add_prefab("slime", Transform::IDENTITY);
    app.spawn_scene("stage.scene.toml");
    app.add_system(Schedule::Update, judge).named("realm.judge");"#;

const YETI: &str = r#"
    #[derive(Reflect, Default)] struct Yeti { age: u32 }
    fn grow(app: &mut App) {
        let bounty = app.call(&game::Bounty(21)).unwrap().unwrap().0;
        let zoo = app.get_resource_mut::<game::Zoo>().unwrap();
        zoo.tagged.0 = game::Tagged::High;
        zoo.hashed.insert(game::Cell(1, Some('x')), Default::default());
        let rules = app.resources.get::<game::Rules>().unwrap();
        let yeti = app.resources.get::<Yeti>().unwrap();
        if app.time.frame == 3 { info!("aged {} for {bounty} in {rules:?}", yeti.age); }
        app.resources.get_mut::<Yeti>().unwrap().age += 1;
    }"#;
const YETI_BUILD: &str = r#"
    app.insert_resource(game::Rules { lives: 9, ..Default::default() }).init_resource::<Yeti>();
    app.add_system(Schedule::Update, grow);"#;

struct Player {
    folder: Folder,
    game: PathBuf,
}

impl Player {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.game.join("realm"));
        command
            .env("REKINDLE_DATA_DIR", self.folder.path("data"))
            .env("REKINDLE_RUNTIME_DIR", self.folder.runtime_dir());
        command.current_dir("/").args(["--headless", "--fps", "0"]).args(args);
        command
    }

    /// What ten frames print.
    #[track_caller]
    fn play(&self, errand: &str, args: &[&str]) -> String {
        Finished::run(self.command(args).args(["--frames", "10"]).env("ERRAND", errand)).success()
    }

    fn own_mods(&self) -> PathBuf {
        self.folder.path("data/realm/mods")
    }
}

fn export(game: &Project, out: &Path) {
    game.rekindle(&["export", "--headless", "--moddable", "--out", out.to_str().unwrap()])
        .success();
}

#[test]
fn a_mod_is_made_live_from_an_export_alone_and_played_in_another() {
    let (site, _turn) = export_site();
    let game = Project::at(site.join("game"), Folder::new(), "realm");
    let source = module("realm", TYPES, BUILD);
    game.write("src/lib.rs", &source);
    let player = Player { folder: Folder::new(), game: site.join("players") };
    [site.join("modders"), player.game.clone()].iter().for_each(|out| export(&game, out));

    let yeti = start_mod(&site);
    edit_it_live(&yeti);
    yeti.rekindle(&["export", "--out", "../players/plugins"]).success();
    play_with_it(&player);
    break_mods(&player);
    break_files(&player);

    let check =
        |against: &str| yeti.rekindle(&["check", "../players/plugins/yeti", "--against", against]);
    assert!(!check("../players").success().contains("warning"));
    assert_mentions(check("../game").failure(1), &["--moddable"]);
    game.write("src/lib.rs", source.replace("Rare(pub u8)", "Rare(pub u16)"));
    export(&game, &player.game);
    assert_mentions(check("../players").success(), &["warning", "`Rare.0` was `u8` and is `u16`"]);
    assert_mentions(player.play("", &[]), &["with 9 lives"]);

    // The save has the version of the type that the mod was made for, and still the game comes first.
    game.write("src/lib.rs", source.replace("pub lives: u8", "pub lives: u16"));
    [site.join("modders"), player.game.clone()].iter().for_each(|out| export(&game, out));
    let reason = "`Rules.lives` was `u8` and is `u16`";
    assert_mentions(check("../players").failure(1), &["another version of the game", reason]);
    let save = player.folder.path("data/realm/slot-1.snapshot");
    let played =
        Finished::run(&mut player.command(&["--frames", "3", "--load", save.to_str().unwrap()]));
    assert_mentions(played.failure(1), &["loaded realm", reason]);

    yeti.rekindle(&["export", "--out", "../players/plugins/yeti"]).success();
    assert_mentions(player.play("", &[]), &["with 9 lives"]);
}

fn start_mod(site: &Path) -> Project {
    let (folder, dir) = (Folder::new(), site.join("yeti"));
    let new = |path: &Path| {
        folder.rekindle(&[
            "new",
            "--mod-for",
            site.join("modders").to_str().unwrap(),
            path.to_str().unwrap(),
        ])
    };
    assert_mentions(new(&site.join("realm")).failure(1), &["already has", "`realm`"]);
    new(&dir).success();
    backdate_sdk(&dir);
    let yeti = Project { folder, dir };
    assert_mentions(
        yeti.read("game/src/lib.rs"),
        &["\"realm.judge\"", "\"slime\"", "- \"realm::Secret\""],
    );
    yeti
}

fn edit_it_live(yeti: &Project) {
    let mut host = yeti.dev(&["--fps", "1000"]);
    let built = host
        .wait_until("a build", |event| ["build_finished", "build_failed"].contains(&event.kind()));
    assert_eq!(built["diagnostics"], "");
    host.wait("ready");
    host.wait_log("launch 1 with 3 lives");
    yeti.write("src/lib.rs", module("yeti", YETI, YETI_BUILD));
    let end = host.wait_until("the edit", |event| {
        ["reloaded", "waiting", "build_failed"].contains(&event.kind())
    });
    assert_eq!(end.kind(), "reloaded", "{end:?}");
    host.wait_value("Zoo.tagged.0", |tagged| tagged == "High");
    assert_eq!(host.get("Rules.lives"), 9);
    host.ctl(&["rewind", "0.01"]);

    host.ctl(&["set", "Rules.pace", "2"]);
    assert_mentions(host.try_ctl(&["keep"]).failure(1), &["the settings are the game's"]);
    assert!(!yeti.read("../modders/rekindle.toml").contains("pace"));
    yeti.write("overrides/stage.scene.toml", "[[entity]]\nname = 'cave'\n");
    host.wait("merged");
    assert!(host.entity_names().contains(&"cave".into()));
    assert!(host.events("faulted").is_empty());
    host.quit();

    let recording = yeti.path("run.recording");
    Finished::run(&mut yeti.dev_command(&[
        "--frames",
        "5",
        "--record",
        recording.to_str().unwrap(),
    ]))
    .success();
    fs::create_dir(yeti.path("built")).unwrap();
    let library = Plugin::new("yeti").file_name();
    fs::copy(
        crate::project::shared("target/debug").join(&library),
        yeti.path("built").join(library),
    )
    .unwrap();
    assert_mentions(
        yeti.rekindle(&["replay", "run.recording", "built", "--verify"]).success(),
        &["verified"],
    );
}

fn play_with_it(player: &Player) {
    let rules = r#"aged 2 for 42 in Rules { lives: 9, pace: 1.5, type: Named { gen: "\"é" } }"#;
    assert_mentions(
        player.play("save", &[]),
        &["launch 1 with 9 lives", rules, "mods: yeti", "native code"],
    );
    for folder in [player.game.join("plugins"), player.own_mods()] {
        assert_mentions(fs::read_to_string(folder.join("README.txt")).unwrap(), &["native code"]);
    }

    // The save is opened and written again without the mod, which then comes back in the player's own folder.
    assert!(!player.play("resave", &["--no-mods"]).contains("yeti"));
    let places = [
        player.game.join("plugins/yeti"),
        player.game.join("yeti"),
        player.own_mods().join("yeti"),
    ];
    fs::rename(&places[0], &places[1])
        .and_then(|()| std::os::unix::fs::symlink(&places[1], &places[2]))
        .unwrap();
    let save = player.folder.path("data/realm/slot-1.snapshot");
    let mut host = Host::spawn(
        &player.folder,
        player.command(&[
            "--json",
            "--load",
            save.to_str().unwrap(),
            "--control",
            player.folder.control().to_str().unwrap(),
        ]),
    );
    host.wait("ready");
    host.ctl(&["pause"]);
    let frames = host.ctl(&["status"])["frame"].as_u64().unwrap();
    assert_eq!(
        host.get("Yeti.age"),
        frames - 3,
        "it has missed just the three frames before the second save"
    );
    assert!(host.entity_names().contains(&"cave".into()));
    host.quit();
    fs::remove_file(&places[2]).and_then(|()| fs::rename(&places[1], &places[0])).unwrap();

    let mut host = Host::spawn(&player.folder, player.command(&["--json"]));
    assert!(host.wait("ready")["control"].is_null());
    assert_mentions(player.folder.rekindle(&["ctl", "status"]).failure(1), &["no host is running"]);
    host.signal("TERM");
    assert_eq!(host.finish().code, Some(0));
}

/// Each takes the game's only system away before it fails.
fn break_mods(player: &Player) {
    let failures = [
        ("crasher", "std::process::abort()"),
        ("hanger", "loop { std::thread::yield_now() }"),
        ("panicker", "panic!()"),
    ];
    let mods = failures.map(|(name, failure)| {
        let plugin = Plugin::new(name)
            .build(r#"app.systems().remove("realm.judge").unwrap();"#)
            .system("fail", &format!("let _ = app; {failure}"));
        let file = player.own_mods().join(plugin.file_name());
        fs::write(&file, plugin.bytes()).map(|()| file).unwrap()
    });
    let impostor = player.own_mods().join("aaa.so");
    fs::write(&impostor, Plugin::new("realm").bytes()).unwrap();
    player.folder.write("data/realm/mods/yeti-1.0/libyeti.so", "");
    player.folder.write("data/realm/mods/hats.zip", "");

    let mut command = player.command(&["--frames", "10", "--hang-timeout", "0.3"]);
    let printed = Finished::run(command.env("ERRAND", "dawdle")).success();
    assert_mentions(
        &printed,
        &failures
            .map(|(name, _)| format!("The mod `{name}` has failed, and is turned off"))
            .each_ref()
            .map(String::as_str),
    );
    assert_mentions(
        &printed,
        &[
            "with 9 lives",
            "rename the folder to `yeti`",
            "hats.zip is not loaded",
            "already a module `realm`",
        ],
    );
    assert!(!printed.contains("faulted realm") && !printed.contains("cave"), "{printed}");
    assert_mentions(
        fs::read_to_string(player.folder.path("data/realm/game.log")).unwrap(),
        &["`hanger`"],
    );
    mods.iter().chain([&impostor]).for_each(|file| fs::remove_file(file).unwrap());
}

fn break_files(player: &Player) {
    let early = Plugin::new("early").start("let _ = app; std::process::abort();");
    let files = [
        player.folder.write("data/realm/mods/pack/overrides/stage.scene.toml", "garbage ["),
        player.folder.write(format!("data/realm/mods/{}", early.file_name()), early.bytes()),
    ];
    // The mod with a library would have the last word on that scene.
    let (there, away) = (player.game.join("plugins/yeti"), player.game.join("yeti"));
    fs::rename(&there, &away).unwrap();
    let printed = Finished::run(&mut player.command(&["--frames", "10"])).failure(1);
    assert_mentions(
        &printed,
        &["The mod `libearly.so` is not loaded", "The mod `pack` has failed", "added floor"],
    );
    assert!(printed.ends_with("libearly.so rejected\n"), "{printed}");

    let (pack, game) = (player.own_mods().join("pack"), player.game.to_str().unwrap());
    let check = || player.folder.rekindle(&["check", pack.to_str().unwrap(), "--against", game]);
    assert_mentions(check().failure(1), &["pack/overrides/stage.scene.toml", "line 1"]);
    fs::write(&files[0], "").unwrap();
    check().success();
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    fs::rename(away, there).unwrap();
}
