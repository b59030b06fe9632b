//! Changing a game by hand: undo, revert, and keeping the changes in its files.

use std::path::PathBuf;

use rekindle::RunnerOptions;
use rekindle::prelude::*;
use rekindle_tools::{DevHost, HistoryOptions};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

#[derive(Reflect, Default)]
struct Coin {
    #[reflect(was = "price")]
    worth: u32,
    spin: f32,
    drops: Vec<u32>,
    motto: Option<String>,
}

#[derive(Reflect, Default)]
enum Walk {
    #[default]
    Idle,
    Patrol {
        speed: u32,
        stops: Vec<Vec2>,
    },
}

#[derive(Reflect, Default)]
struct Loot(std::collections::BTreeMap<String, u32>);

#[derive(Reflect)]
struct Opens(Entity);

#[derive(Reflect, Default)]
struct Tuning {
    jump: f32,
    gravity: Vec2,
}

const CAVE: &str = r#"# The first level.

[prefab.coin]
Sprite = { texture = "coin.png" }
Coin = { worth = 1 }

# It bars the way.
[[entity]]
name = "gate"
Transform = { translation = [4, 0, 0] } # not too near

[[entity]]
name = "prize"
prefab = "coin"
parent = "gate"
Coin = { price = 50 }

[[entity]]
name = "lever"
Opens = "gate"
"#;

struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<Coin>()
            .register_type::<Opens>()
            .register_type::<Loot>()
            .init_resource::<Tuning>();
        app.register_type::<Walk>();
        app.add_prefab("slime", (Coin::default(), Transform::IDENTITY)).with_child("eye", ());
        app.scene.spawn("hero", Transform::IDENTITY);
        app.spawn_scene("cave.scene.toml");
    }
}

struct Session {
    host: DevHost,
    folder: TempDir,
}

impl Session {
    fn new(cave: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("assets")).unwrap();
        std::fs::write(folder.path().join("assets/cave.scene.toml"), cave).unwrap();
        Self { host: start(&folder), folder }
    }

    fn cave_path(&self) -> PathBuf {
        self.folder.path().join("assets/cave.scene.toml")
    }

    fn cave(&self) -> String {
        std::fs::read_to_string(self.cave_path()).unwrap()
    }

    fn try_run(&mut self, request: Json) -> Result<Json, String> {
        let command = serde_json::from_value(request).unwrap();
        self.host.execute(command).map_err(|error| error.to_string())
    }

    #[track_caller]
    fn run(&mut self, command: &str) -> Json {
        self.try_run(json!({ "command": command })).unwrap()
    }

    #[track_caller]
    fn set(&mut self, address: &str, value: Json) {
        self.try_run(json!({ "command": "set", "address": address, "value": value })).unwrap();
    }

    #[track_caller]
    fn get(&mut self, address: &str) -> Json {
        self.try_run(json!({ "command": "get", "address": address })).unwrap()
    }

    /// One step of the inspector's.
    #[track_caller]
    fn edit(&mut self, edits: Json) -> Json {
        self.try_run(json!({ "command": "edit", "edits": edits, "continues": false })).unwrap()
    }

    /// Changes a value as a system would.
    fn play(&mut self, address: &str, number: i128) {
        self.host.runner.app.set_value(address, &Value::Int(number)).unwrap();
    }

    fn marks(&mut self) -> Vec<String> {
        let status = self.run("status");
        let changes = status["changed"].as_array().unwrap().iter();
        changes.map(|it| it["subject"].as_str().unwrap().into()).collect()
    }

    fn find(&self, name: &str) -> Option<Entity> {
        self.host.runner.app.scene.find(name)
    }

    fn parent_of(&self, name: &str) -> Option<&str> {
        let scene = &self.host.runner.app.scene;
        scene.name(scene.parent(self.find(name)?)?)
    }

    /// Keeps all, which must leave nothing marked and the file as `expected`.
    #[track_caller]
    fn keep(&mut self, expected: &str) {
        let outcome = self.run("keep");
        assert_eq!((&outcome["left"], &outcome["paste"]), (&json!([]), &json!([])));
        assert_eq!(self.cave(), expected);
        assert_eq!(self.marks(), [""; 0]);
    }
}

fn start(folder: &TempDir) -> DevHost {
    let (mut app, mut options) = (App::new(), RunnerOptions::default());
    (options.home, options.watch) = (Some(folder.path().into()), false);
    (options.fps, options.constant_delta) = (0, Some(0.01));
    let mut history = HistoryOptions::default();
    (history.megabytes, history.mirror_dir) = (16, Some(folder.path().into()));
    app.add_modules(DefaultModules);
    let mut host = DevHost::new(app, options, history, |_| {}).unwrap();
    host.runner.app.add_module(Game);
    host.start().unwrap();
    host
}

#[test]
fn keep_writes_only_what_was_set_and_leaves_the_rest_of_the_file() {
    let mut session = Session::new(CAVE);
    session.play("gate/Transform.translation.y", 9);
    session.play("prize/Coin.spin", 3);
    session.set("gate/Transform.translation", json!([6.5, 9, 0]));
    session.set("prize/Coin.worth", json!(60));
    assert_eq!(session.marks(), ["gate/Transform.translation.x", "prize/Coin.worth"]);
    session.keep(&CAVE.replace("[4, 0, 0]", "[6.5, 0, 0]").replace("price = 50", "price = 60"));
    assert_eq!(session.get("prize/Coin.spin"), 3.0);
    assert_eq!(session.run("keep"), json!({ "kept": [], "paste": [], "left": [] }));

    std::fs::write(session.cave_path(), CAVE).unwrap();
    session.run("reload");
    assert_eq!(session.get("prize/Coin.worth"), 50);
}

#[test]
fn keep_spells_new_fields_and_components_as_a_person_would() {
    let mut session = Session::new(CAVE);
    session.set("gate/Transform.scale.y", json!(2));
    session.set("prize/Sprite.texture", json!("art/gem.png"));
    session.set("prize/Coin", json!({ "drops": [1, 2], "motto": "say \"hi\"", "spin": 0.1 }));
    session.set("lever/Coin", json!({}));
    let prize = session.find("prize").unwrap().to_string();
    session.set("lever/Opens", json!(prize));
    session.keep(
        &CAVE
            .replace("0] } # not", "0], scale = [1.0, 2.0, 1.0] } # not")
            .replace(
                "price = 50 }",
                "price = 50, spin = 0.1, drops = [1, 2], motto = 'say \"hi\"' }\n\
                 Sprite = { texture = \"art/gem.png\" }",
            )
            .replace("Opens = \"gate\"", "Opens = \"prize\"\nCoin = {}"),
    );
    assert_eq!(session.get("prize/Sprite.texture"), "art/gem.png");
    assert!(session.get("prize/Sprite.texture.id").is_u64());

    let kept = session.cave();
    session.set("prize/Coin.motto", Json::Null);
    session.set("prize/Coin.drops.1", json!(7));
    session.edit(json!([{ "command": "unset", "address": "lever/Coin" }]));
    let expected = kept.replace(", motto = 'say \"hi\"'", "").replace("[1, 2]", "[1, 7]");
    session.keep(&expected.replace("Coin = {}\n", ""));

    let mut session = Session::new(&CAVE.replace("price = 50", "motto = 'mine'"));
    session.set("prize/Coin.motto", Json::Null);
    session.keep(&CAVE.replace("price = 50", "motto = { none = true }"));
}

#[test]
fn keep_follows_the_way_in_which_a_file_is_written() {
    let tables = "[[entity]]\nname='gate'\n\n[entity.Transform.translation] # here\nx=4\n";
    let dotted = "entity = [\n  { name = 'gate', Transform.translation.x = 4 }, # here\n]";
    let windows = format!("\u{feff}{}", CAVE.replace('\n', "\r\n"));
    for text in [tables, dotted, &windows] {
        let mut session = Session::new(text);
        session.set("gate/Transform.translation.x", json!(6));
        session.keep(&text.replace('4', "6"));
    }
}

#[cfg(unix)]
#[test]
fn keep_writes_through_a_link_and_leaves_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let mut session = Session::new(CAVE);
    let real = session.folder.path().join("assets/real.toml");
    std::fs::rename(session.cave_path(), &real).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o664)).unwrap();
    symlink(&real, session.cave_path()).unwrap();
    session.set("prize/Coin.worth", json!(60));
    session.keep(&CAVE.replace("50", "60"));
    assert!(session.cave_path().is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn a_change_to_a_spawned_instance_goes_to_its_prefab_even_after_its_end() {
    let mut session = Session::new(CAVE);
    let [tuned, other] = [(); 2].map(|()| session.host.runner.app.scene.spawn_prefab("coin", ()));
    session.set(&format!("{tuned}/Coin.worth"), json!(2));
    session.host.runner.app.scene.despawn(tuned);
    session.keep(&CAVE.replace("worth = 1", "worth = 2"));
    assert_eq!(session.get(&format!("{other}/Coin.worth")), 2);
    assert_eq!(session.get("prize/Coin.worth"), 50);
}

#[test]
fn a_resource_goes_to_the_settings() {
    let mut session = Session::new(CAVE);
    let path = session.folder.path().join("rekindle.toml");
    session.play("Tuning.gravity.x", 1);
    session.set("Tuning.jump", json!(7.5));
    session.keep(CAVE);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "[resources.Tuning]\njump = 7.5\n");

    let settings = "# Mine.\n[resources.Tuning]\njump = 7.5 # high\n\n[window]\nwidth = 640\n";
    std::fs::write(&path, settings).unwrap();
    session.set("Tuning.gravity.y", json!(-9));
    session.keep(CAVE);
    let expected = settings.replace("high\n", "high\ngravity = [0.0, -9.0]\n");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
}

#[test]
fn what_rust_declares_is_given_as_text_to_paste() {
    let mut session = Session::new(CAVE);
    session.host.runner.app.scene.spawn_prefab("slime", ());
    session.host.runner.app.scene.spawn("spark", Coin::default());
    session.set("slime/Coin", json!({ "spin": 2, "motto": "hi", "drops": [3] }));
    session.set("hero/Transform.translation.y", json!(1.5));
    session.set("spark/Coin.worth", json!(1));
    let outcome = session.run("keep");

    let line_of =
        |code| 1 + include_str!("editor.rs").lines().position(|it| it.contains(code)).unwrap();
    let place = |code| format!("{}:{}", file!(), line_of(code));
    let slime = "spin: 2.0, drops: [3].into(), motto: Some(\"hi\".into())";
    let hero = "translation: Vec3::new(0.0, 1.5, 0.0)";
    let expected = json!([
        { "subject": "slime/Coin", "place": place("add_prefab"), "text": slime },
        { "subject": "hero/Transform", "place": place("spawn(\"hero"), "text": hero },
    ]);
    assert_eq!(outcome["paste"], expected);
    assert_eq!(outcome["left"][0]["subject"], "spark/Coin");
    assert_eq!((session.cave(), session.marks().len()), (CAVE.into(), 5));
}

#[test]
fn a_range_is_given_as_rust_spells_it() {
    #[derive(Reflect)]
    struct Spread {
        heights: std::ops::Range<f32>,
        dice: std::ops::RangeInclusive<u8>,
    }
    struct Ranges;
    impl Module for Ranges {
        fn name(&self) -> &'static str {
            "ranges"
        }

        fn build(&self, app: &mut App) {
            app.scene.spawn("nest", Spread { heights: 0.0..1.0, dice: 1..=6 });
        }
    }
    let mut session = Session::new(CAVE);
    session.host.runner.app.add_module(Ranges);
    session.set("nest/Spread", json!({ "heights": { "end": 2 }, "dice": { "end": 20 } }));
    assert_eq!(session.run("keep")["paste"][0]["text"], "heights: 0.0..2.0, dice: 1..=20");
}

#[test]
fn a_file_that_has_changed_meanwhile_loses_nothing() {
    let mut session = Session::new(CAVE);
    session.set("prize/Coin.worth", json!(60));
    session.set("gate/Transform.translation.x", json!(6));
    let broken = CAVE.replace("[[entity]]\nname = \"lever", "[[entity\nname = \"lever");
    std::fs::write(session.cave_path(), &broken).unwrap();
    let refusal = session.try_run(json!({ "command": "keep" })).unwrap_err();
    assert!(refusal.contains("cave.scene.toml is broken"), "{refusal}");
    assert_eq!((session.cave(), session.marks().len()), (broken, 2));

    // Where both have changed one value, the file wins.
    let edited = format!("{}# The end.\n", CAVE.replace("50", "70"));
    std::fs::write(session.cave_path(), &edited).unwrap();
    session.keep(&edited.replace("[4,", "[6,"));
    assert_eq!(session.get("prize/Coin.worth"), 70);
}

#[test]
fn undo_redo_and_revert_touch_only_what_was_set() {
    let mut session = Session::new(CAVE);
    assert!(session.try_run(json!({ "command": "undo" })).unwrap_err().contains("nothing to undo"));
    session.set("prize/Coin.worth", json!(60));
    session.set("prize/Coin", json!({ "worth": 70, "drops": [1] }));
    session.play("prize/Coin.spin", 3);
    let coin = |worth, drops: &[u32]| json!({ "worth": worth, "spin": 3.0, "drops": drops, "motto": null });
    let steps = [
        ("undo", coin(60, &[]), 1),
        ("undo", coin(50, &[]), 0),
        ("redo", coin(60, &[]), 1),
        ("redo", coin(70, &[1]), 2),
        ("revert", coin(50, &[]), 0),
        ("undo", coin(70, &[1]), 2),
    ];
    for (command, expected, marks) in steps {
        session.run(command);
        assert_eq!((session.get("prize/Coin"), session.marks().len()), (expected, marks));
    }

    // What is undone after it was kept differs from the file again.
    session.keep(&CAVE.replace("price = 50", "price = 70, drops = [1]"));
    session.run("undo");
    session.keep(&CAVE.replace("price = 50", "price = 60"));
}

#[test]
fn an_undo_after_keep_gives_the_file_back_and_nothing_of_play() {
    let text = format!("{CAVE}\n[[entity]]\nname = \"plain\"\nprefab = \"coin\"\n");
    let mut session = Session::new(&text);
    session.play("plain/Coin.worth", 201);
    session.set("plain/Coin.worth", json!(5));
    let kept = format!("{text}Coin = {{ worth = 5 }}\n");
    session.keep(&kept);
    for (command, file, worth) in [("undo", &text, 201), ("redo", &kept, 5), ("undo", &text, 201)] {
        session.run(command);
        session.keep(file);
        assert_eq!(session.get("plain/Coin.worth"), worth);
    }

    // Meanwhile the prefab has another value, so the former one has to be spelt out.
    session.run("redo");
    session.keep(&kept);
    std::fs::write(session.cave_path(), kept.replace("worth = 1", "worth = 2")).unwrap();
    session.run("undo");
    session.keep(&kept.replace("worth = 1", "worth = 2").replace("worth = 5", "worth = 1"));
}

#[test]
fn a_deletion_that_is_undone_after_keep_is_written_again() {
    let mut session = Session::new(CAVE);
    session.play("prize/Coin.spin", 3);
    let count = session.host.runner.app.scene.len();
    session.edit(json!([{ "command": "delete", "entity": "prize" }]));
    session.run("keep");
    let without = session.cave();
    session.run("undo");
    let table =
        "\n[[entity.children]]\nname = \"prize\"\nprefab = \"coin\"\nCoin = { worth = 50 }\n";
    session.keep(&without.replace("too near\n", &format!("too near\n{table}")));
    assert_eq!(session.host.runner.app.scene.len(), count);
    assert_eq!(
        (session.get("prize/Coin.worth"), session.parent_of("prize")),
        (json!(50), Some("gate"))
    );

    // So is one with a child.
    let mut session = Session::new(&CAVE.replace("Opens = \"gate\"\n", ""));
    session.edit(json!([{ "command": "delete", "entity": "gate" }]));
    ["keep", "undo", "keep"].into_iter().for_each(|command| _ = session.run(command));
    assert_eq!((session.marks(), session.host.runner.app.scene.len()), (vec![], count));
    session.host = start(&session.folder);
    assert_eq!(session.get("gate/Transform.translation.x"), 4.0);
    assert_eq!(
        (session.get("prize/Coin.worth"), session.parent_of("prize")),
        (json!(50), Some("gate"))
    );
}

#[test]
fn keep_finds_the_item_that_play_has_moved_and_leaves_the_game_as_it_is() {
    let text = CAVE.replace("price = 50", "drops = [10, 20, 30]");
    let mut session = Session::new(&text);
    let play = |session: &mut Session, drops: &[u32]| {
        session.host.runner.app.set_value("prize/Coin.drops", &Value::of(&drops.to_vec())).unwrap();
    };
    play(&mut session, &[20, 30]);
    session.play("gate/Transform.translation.y", 9);
    session.set("prize/Coin.drops.0", json!(25));
    session.set("gate/Transform.translation.x", json!(6));
    let text = text.replace("20", "25").replace("[4,", "[6,");
    session.keep(&text);
    assert_eq!(session.get("prize/Coin.drops"), json!([25, 30]));
    assert_eq!(session.get("gate/Transform.translation.y"), 9.0);

    play(&mut session, &[7, 30]);
    session.set("prize/Coin.drops.0", json!(8));
    let refusal = session.try_run(json!({ "command": "keep" })).unwrap_err();
    assert!(refusal.contains("play has made or moved"), "{refusal}");
    assert_eq!(session.cave(), text);
}

#[test]
fn undo_and_later_changes_find_the_item_that_play_has_moved() {
    let text = CAVE.replace("price = 50", "drops = [1, 2, 3]");
    let shifted = || {
        let mut session = Session::new(&text);
        session.set("prize/Coin.drops.1", json!(7));
        let drops = Value::of(&vec![99u32, 1, 7, 3]);
        session.host.runner.app.set_value("prize/Coin.drops", &drops).unwrap();
        session
    };
    for command in ["undo", "revert"] {
        let mut session = shifted();
        session.run(command);
        assert_eq!(
            (session.get("prize/Coin.drops"), session.marks()),
            (json!([99, 1, 2, 3]), vec![])
        );
    }
    let mut session = shifted();
    session.set("prize/Coin.drops.1", json!(8));
    session.keep(&text.replace("1, 2, 3", "8, 7, 3"));
}

#[test]
fn a_change_to_a_whole_takes_in_those_to_its_parts() {
    let text = CAVE.replace("price = 50", "drops = [1]");
    let changed = || {
        let mut session = Session::new(&text);
        session.set("prize/Coin.drops.0", json!(9));
        session.set("prize/Coin.drops", json!([9, 2]));
        session.set("prize/Coin.drops.1", json!(5));
        session.set("prize/Coin.drops", json!([]));
        session
    };
    changed().keep(&text.replace("[1]", "[]"));
    let mut session = changed();
    session.run("revert");
    assert_eq!(session.get("prize/Coin.drops"), json!([1]));
    let mut session = changed();
    (0..4).for_each(|_| _ = session.run("undo"));
    assert_eq!((session.get("prize/Coin.drops"), session.marks()), (json!([1]), vec![]));
}

#[test]
fn a_reference_to_a_prefabs_child_is_kept_as_the_way_to_it() {
    let text = format!("{CAVE}\n[[entity]]\nname = 'pet'\nprefab = 'slime'\n");
    let mut session = Session::new(&text);
    session.set("lever/Opens", json!(session.find("eye").unwrap().to_string()));
    session.keep(&text.replace("Opens = \"gate\"", "Opens = \"pet/eye\""));
}

#[test]
fn keep_leaves_the_comments_in_a_variant_and_in_a_list_of_tables() {
    let stop = |x| format!("\n[[entity.Walk.Patrol.stops]]\nx = {x} # east\ny = 0\n");
    let head = "[[entity]]\nname = 'guard'\n\n[entity.Walk.Patrol]\nspeed = 1 # slow\n";
    let tail = "\n[[entity]]\nname = 'last'\n";
    let mut session = Session::new(&[head, &stop(4), &stop(5), tail].concat());
    session.set("guard/Walk.speed", json!(7));
    session.set("guard/Walk.stops", json!([[5, 0]]));
    let head = head.replace('1', "7");
    session.keep(&[&head, &*stop(5), tail].concat());
    session.set("guard/Walk.stops", json!([[5, 0], [6, 1]]));
    let added = "\n[[entity.Walk.Patrol.stops]]\nx = 6.0\ny = 1.0\n";
    session.keep(&[&head, &*stop(5), added, tail].concat());
    session.set("guard/Walk.stops", json!([]));
    session.keep(&[&head, "stops = []\n", tail].concat());
}

#[test]
fn what_a_file_cannot_say_stays_marked_and_is_not_written() {
    let mut session = Session::new(CAVE);
    let scene = &mut session.host.runner.app.scene;
    let [first, second, third] = [(); 3].map(|()| scene.spawn_prefab("coin", ()));
    session.set(&format!("{first}/Coin.worth"), json!(2));
    session.set(&format!("{second}/Coin.worth"), json!(3));
    session.set(&format!("{third}/Coin.spin"), json!(4));
    let outcome = session.run("keep");
    assert_eq!(outcome["left"].as_array().unwrap().len(), 1, "{outcome}");
    assert_eq!(session.cave(), CAVE.replace("worth = 1", "worth = 3, spin = 4.0"));
    assert_eq!(session.get(&format!("{first}/Coin.worth")), 2);

    let mut session = Session::new(CAVE);
    let stranger = session.host.runner.app.scene.spawn("gate", ());
    session.set("lever/Opens", json!(stranger.to_string()));
    let refusal = session.try_run(json!({ "command": "keep" })).unwrap_err();
    assert!(refusal.contains("cannot say that"), "{refusal}");
    assert_eq!((session.cave(), session.marks().len()), (CAVE.into(), 1));
    assert_eq!(session.get("lever/Opens.0"), stranger.to_string());
}

#[test]
fn keep_leaves_the_comments_in_lists_and_maps_and_a_colours_spelling() {
    let text = "[[entity]]\nname = 'chest'\nSprite.color = \"#8d9ab8\"\nCoin.drops = [\n  1, # one\n]\n\n\
                [entity.Loot]\ngold = 16 # little\ngem = 1_000 # many\n";
    let mut session = Session::new(text);
    session.set("chest/Sprite.color", json!("#112233"));
    session.set("chest/Coin.drops", json!([1, 2]));
    session.set("chest/Loot.0.gold", json!(17));
    session.set("chest/Loot.0.key", json!(1));
    let text = text.replace("8d9ab8", "112233").replace("one\n", "one\n  2,\n").replace("16", "17");
    session.keep(&(text + "key = 1\n"));
}

#[test]
fn a_new_table_of_settings_goes_below_the_comments() {
    let mut session = Session::new(CAVE);
    let (path, comments) = (session.folder.path().join("rekindle.toml"), "# timestep = 0.02\n");
    std::fs::write(&path, comments).unwrap();
    session.set("Tuning.jump", json!(7.5));
    session.keep(CAVE);
    let expected = format!("{comments}\n[resources.Tuning]\njump = 7.5\n");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
}

#[test]
fn a_drag_is_one_step() {
    let mut session = Session::new(CAVE);
    for x in 5..9 {
        let edit =
            json!({ "command": "set", "address": "gate/Transform.translation.x", "value": x });
        let request = json!({ "command": "edit", "edits": [edit], "continues": x > 5 });
        session.try_run(request).unwrap();
    }
    session.run("undo");
    assert_eq!(session.get("gate/Transform.translation.x"), 4.0);
}

#[test]
fn each_change_to_the_scene_is_undone_and_redone() {
    let mut session = Session::new(CAVE);
    session.play("prize/Coin.spin", 3);
    let steps = [
        json!([{ "command": "spawn", "prefab": "slime" }, { "command": "reparent", "entity": "", "parent": "gate" }]),
        json!([{ "command": "duplicate", "entity": "gate" }]),
        json!([{ "command": "rename", "entity": "lever", "name": "handle" }]),
        json!([{ "command": "reparent", "entity": "handle", "parent": "gate 2" }]),
        json!([{ "command": "unset", "address": "handle/Opens" }]),
        json!([{ "command": "delete", "entity": "gate" }]),
    ];
    let listing = |session: &mut Session| {
        let all = session.run("entities")["entities"].as_array().unwrap().clone();
        Vec::from_iter(
            all.iter().map(|it| json!([it["id"], it["name"], it["parent"], it["components"]])),
        )
    };
    let mut states = vec![listing(&mut session)];
    for step in steps {
        session.edit(step);
        states.push(listing(&mut session));
    }
    assert_eq!(session.get("prize/Coin.spin"), 3.0);
    for expected in states.iter().rev().skip(1) {
        session.run("undo");
        assert_eq!(listing(&mut session), *expected);
    }
    assert_eq!(session.marks(), [""; 0]);
    for expected in &states[1..] {
        session.run("redo");
        assert_eq!(listing(&mut session), *expected);
    }
    session.run("revert");
    assert_eq!(listing(&mut session), states[0]);
}

#[test]
fn names_parents_and_deletions_are_kept() {
    let mut session = Session::new(CAVE);
    let gate = session.find("gate");
    session.play("prize/Coin.spin", 3);
    session.edit(json!([{ "command": "rename", "entity": "gate", "name": "door" }]));
    session.set("door/Transform.translation.x", json!(6));
    session.edit(json!([{ "command": "reparent", "entity": "prize", "parent": "lever" }]));
    let expected = CAVE.replace("parent = \"gate\"", "parent = \"lever\"").replace("gate", "door");
    let expected = expected.replace("[4,", "[6,");
    session.keep(&expected);
    assert_eq!((session.find("door"), session.get("prize/Coin.spin")), (gate, json!(3.0)));

    session.edit(json!([{ "command": "delete", "entity": "lever" }]));
    let door = &expected[..expected.find("\n[[entity]]\nname = \"prize").unwrap()];
    session.keep(door);
    session.edit(json!([{ "command": "delete", "entity": "door" }]));
    session.keep(&CAVE[..CAVE.find("\n# It bars").unwrap()]);
}

#[test]
fn what_is_placed_and_copied_is_kept_without_what_play_did_to_it() {
    let mut session = Session::new(CAVE);
    session.play("prize/Coin.spin", 3);
    session.edit(json!([{ "command": "duplicate", "entity": "prize" }]));
    session.set("prize 2/Coin.worth", json!(5));
    session.edit(json!([
        { "command": "spawn", "prefab": "slime", "components": { "Transform": { "translation": [1, 2, 0] } } },
        { "command": "reparent", "entity": "", "parent": "cave.scene.toml" },
    ]));
    session.play("slime/Transform.translation.z", 8);
    session.set("eye/Coin", json!({ "worth": 4 }));
    let count = session.host.runner.app.scene.len();

    session.run("keep");
    let copy =
        "\n[[entity.children]]\nname = \"prize 2\"\nprefab = \"coin\"\nCoin = { worth = 5 }\n";
    let slime = "\n[[entity]]\nname = \"slime\"\nprefab = \"slime\"\nTransform = { translation = [1.0, 2.0, 0.0] }\n";
    assert_eq!(session.cave(), CAVE.replace("too near\n", &format!("too near\n{copy}")) + slime);
    assert_eq!(session.host.runner.app.scene.len(), count);
    assert_eq!(session.parent_of("prize 2"), Some("gate"));
    assert_eq!(session.get("eye/Coin.worth"), 4);
}

#[test]
fn marks_outlast_the_process() {
    let mut session = Session::new(CAVE);
    session.set("prize/Coin.worth", json!(60));
    let saved = session.host.runner.app.snapshot().unwrap();
    session.host = start(&session.folder);
    session.host.runner.app.restore(&saved).unwrap();
    session.keep(&CAVE.replace("50", "60"));
}

#[test]
fn an_address_that_fits_several_entities_is_refused() {
    let mut session = Session::new(CAVE);
    let spawn =
        json!({ "command": "spawn", "prefab": "coin", "components": { "Coin": { "worth": 9 } } });
    let ids = [(); 2].map(|()| session.try_run(spawn.clone()).unwrap());
    let [first, second] = ids.each_ref().map(|id| id.as_str().unwrap());
    let requests = [
        json!({ "command": "get", "address": "coin/Coin" }),
        json!({ "command": "set", "address": "coin/Coin.worth", "value": 1 }),
        json!({ "command": "despawn", "entity": "coin" }),
    ];
    for request in requests {
        let refusal = session.try_run(request).unwrap_err();
        assert!(refusal.ends_with(&format!("{first}, {second}")), "{refusal}");
    }
    assert_eq!(session.get(&format!("{first}/Coin.worth")), 9);
}

#[test]
fn the_past_follows_a_scene_file_and_repeats_the_editors_steps() {
    let mut session = Session::new(CAVE);
    let step = json!({ "command": "step", "frames": 10 });
    session.try_run(step.clone()).unwrap();
    session.edit(json!([{ "command": "delete", "entity": "lever" }]));
    session.try_run(step).unwrap();
    std::fs::write(session.cave_path(), CAVE.replace("50", "70")).unwrap();
    assert_eq!(session.run("reload")[0]["event"], "merged");
    for (position, has_lever) in [(5, true), (15, false), (20, false)] {
        session.try_run(json!({ "command": "seek", "position": position })).unwrap();
        assert_eq!(session.get("prize/Coin.worth"), 70);
        assert_eq!(session.find("lever").is_some(), has_lever);
    }
}
