//! Scene files: spawning them, merging them when they are saved, and refusing broken ones.

use std::time::{Duration, Instant};

use rekindle::ProblemState;
use tempfile::TempDir;

use crate::support::*;

versions! { "t::Coin":
    #[derive(Default)]
    struct Coin { worth: u32, shine: u32 }
    #[derive(Default)]
    struct RicherCoin { #[reflect(was = "worth")] value: u64, shine: u32, rare: bool }
}

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Opens(Entity);

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
struct Poisoned(u32);

const FILE: &str = "cave.scene.toml";
const CAVE: &str = r#"
[prefab.coin]
Sprite = { texture = "coin.png" }
Coin = { worth = 1 }

[[entity]]
name = "gate"
Transform = { translation = [4, 0, 0] }

[[entity]]
name = "prize"
prefab = "coin"
parent = "gate"
Coin = { worth = 50 }

[[entity]]
name = "change"
prefab = "coin"
"#;

fn rules<T: Reflect>() -> Closures {
    module("game", |app| {
        app.register_type::<T>().register_type::<Opens>().register_type::<Sprite>();
        app.register_type::<Transform>().register_type::<WorldTransform>();
        app.spawn_scene(FILE);
    })
}

struct Game {
    app: App,
    dir: TempDir,
}

impl Game {
    /// One whose `build` spawns a file with this text.
    fn new(text: impl AsRef<[u8]>) -> Self {
        let mut game = Self { app: game(), dir: TempDir::new().unwrap() };
        game.app.host().set_asset_watching(false);
        game.app.host().set_asset_dir(game.dir.path());
        game.write(FILE, text);
        game.app.add_module(rules::<Coin>());
        game
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.dir.path().join(path), text).unwrap();
    }

    fn save(&mut self, text: impl AsRef<[u8]>) {
        self.write(FILE, text);
        self.app.host().reload_scenes();
    }

    /// Opens the game in another process, with the files as they are now.
    fn restart(&mut self) {
        let saved = self.app.snapshot().unwrap();
        self.app = game();
        self.app.host().set_asset_dir(self.dir.path());
        self.app.restore(&saved).unwrap();
        assert_eq!(self.problem(), None);
        self.app.add_module(rules::<Coin>());
    }

    fn problem(&mut self) -> Option<(ProblemState, String)> {
        self.app.host().scene_problems().pop().map(|it| (it.state, it.reason))
    }

    #[track_caller]
    fn get(&self, address: &str) -> String {
        shown(&self.app, address)
    }

    #[track_caller]
    fn find(&self, name: &str) -> Entity {
        self.app.scene.find(name).unwrap()
    }

    /// Each entity with its parent and its values, whatever its id.
    fn listing(&mut self) -> Vec<String> {
        let app = &mut self.app;
        let entities = Vec::from_iter(app.scene.entities());
        let describe = |entity| {
            let types = app.host().components(entity);
            let values = types.iter().map(|ty| shown(app, &format!("{entity}/{ty}")));
            let parent = app.scene.parent(entity).and_then(|it| app.scene.name(it));
            format!("{:?} in {parent:?}: {:?}", app.scene.name(entity), Vec::from_iter(values))
        };
        let mut all: Vec<_> = entities.into_iter().map(describe).collect();
        all.sort_unstable();
        all
    }
}

#[test]
fn a_file_spawns_its_entities_with_defaults_prefabs_and_parents() {
    let mut game = Game::new(CAVE);
    assert_eq!(game.problem(), None);
    let [top, gate, prize] = [FILE, "gate", "prize"].map(|name| game.find(name));
    let scene = &game.app.scene;
    assert_eq!([gate, prize].map(|it| scene.parent(it)), [Some(top), Some(gate)]);
    assert_eq!(scene.get::<Transform>(gate), Some(&Transform::from_xyz(4.0, 0.0, 0.0)));
    assert_eq!(scene.get::<WorldTransform>(prize).unwrap().matrix.w_axis.x, 4.0);
    assert_eq!(["prize/Coin.worth", "change/Coin.worth"].map(|it| game.get(it)), ["50", "1"]);

    let texture = game.app.assets.load::<Texture>("coin.png");
    assert_eq!(game.app.scene.get::<Sprite>(prize).unwrap().texture, texture);
    let path = game.app.host().shown_value("prize/Sprite.texture");
    assert_eq!(path, Ok(Value::String("coin.png".into())));
}

#[test]
fn a_colour_may_be_hexadecimal() {
    let with_colour = |text| CAVE.replace("texture = \"coin.png\"", &format!("color = '{text}'"));
    let mut game = Game::new(with_colour("#FF8000"));
    assert_eq!(all::<Sprite>(&game.app)[0].color, Color::hex(0xff8000));
    game.save(with_colour("#00ff0033"));
    assert_eq!(all::<Sprite>(&game.app)[0].color, Color::hex(0x00ff00).with_alpha(0.2));
    game.save(with_colour("#+f8000"));
    assert_mentions(game.problem().unwrap().1, &["line 3: ", "no colour"]);
}

#[test]
fn a_scene_is_spawned_many_times_and_despawned_as_one() {
    let mut game = Game::new(CAVE);
    let [second, third] = [(); 2].map(|()| game.app.spawn_scene(&format!("./{FILE}")));
    game.app.scene.spawn_prefab("coin", ());
    assert_eq!(game.app.scene.len(), 13);
    game.app.scene.despawn(second);
    game.save(CAVE.replace("worth = 1", "worth = 2"));
    let mut worths = Vec::from_iter(all::<Coin>(&game.app).iter().map(|coin| coin.worth));
    worths.sort_unstable();
    assert_eq!(worths, [2, 2, 2, 50, 50]);
    assert_eq!(game.app.scene.children(third).len(), 2);
}

#[test]
fn a_collected_coin_stays_collected_when_the_gate_is_moved() {
    let mut game = Game::new(CAVE);
    game.app.scene.despawn(game.find("prize"));
    set(&mut game.app, "change/Coin.shine", 7);
    game.save(CAVE.replace("[4, 0, 0]", "[6, 0, 0]"));
    assert_eq!(game.get("gate/Transform.translation.x"), "6.0");
    assert_eq!((game.app.scene.find("prize"), game.get("change/Coin.shine")), (None, "7".into()));

    // Nor does it come back with its lines.
    game.save("");
    assert_eq!(game.app.scene.len(), 1);
    game.restart();
    game.save(CAVE);
    assert_eq!((game.app.scene.find("prize"), game.get("change/Coin.shine")), (None, "7".into()));
}

#[test]
fn entities_are_added_renamed_moved_and_reordered() {
    let mut game = Game::new(CAVE);
    let [gate, change] = ["gate", "change"].map(|name| game.find(name));
    set(&mut game.app, "change/Coin.shine", 7);
    let text = CAVE.replace("\"change\"", "\"tip\"");
    game.save(&text);
    game.save(format!("[[entity]]\nprefab = \"coin\"\n{text}parent = \"gate\""));
    assert_eq!((game.find("tip"), game.get("tip/Coin.shine")), (change, "7".into()));
    assert_eq!((game.app.scene.parent(change), game.app.scene.len()), (Some(gate), 5));
}

#[test]
fn entities_refer_to_one_another_and_scenes_hold_scenes() {
    let mut game = Game::new("");
    let room = "[[entity]]\nname = \"lever\"\nOpens = \"door\"\n[[entity]]\nname = \"door\"\n";
    game.write("room.scene.toml", room);
    game.save(
        r#"entity = [
            { name = "east", scene = "room.scene.toml" },
            { name = "west", scene = "room.scene.toml" },
            { name = "key", Opens = "west/door" },
        ]"#,
    );
    assert_eq!(game.problem(), None);
    let opens = |game: &Game, entity| game.app.scene.get::<Opens>(entity).unwrap().0;
    for name in ["east", "west"] {
        let [lever, door] = game.app.scene.children(game.find(name)).try_into().unwrap();
        assert_eq!(opens(&game, lever), door);
    }
    let door = opens(&game, game.find("key"));
    assert_eq!(game.app.scene.parent(door), Some(game.find("west")));

    game.write("room.scene.toml", format!("{room}Coin = {{}}"));
    game.app.host().reload_scenes();
    assert_eq!(all::<Coin>(&game.app).len(), 2);
    assert_eq!(opens(&game, game.find("key")), door);
}

#[test]
fn a_broken_file_changes_nothing_and_says_where_and_why() {
    let mut game = Game::new(CAVE);
    let (before, moved) = (game.listing(), CAVE.replace("[4, 0, 0]", "[6, 0, 0]"));
    let cases: [(_, _, &[&str]); 10] = [
        ("worth = 50", "worth = ", &["line 14: "]),
        ("worth = 50", "wort = 50", &["line 14: ", "`wort`", "`worth`?"]),
        ("worth = 50", "worth = -1", &["line 14: ", "worth", "-1"]),
        ("Coin = { worth = 50", "Con = { worth = 50", &["line 14: ", "`Con`", "`Coin`?"]),
        ("parent = \"gate\"", "parent = \"gat\"", &["line 13: ", "`gat`", "`gate`?"]),
        ("parent = \"gate\"", "parnt = \"gate\"", &["line 13: ", "`parent`?"]),
        ("parent = \"gate\"", "parent = \"prize\"", &["line 10: ", "its own ancestor"]),
        ("prefab = \"coin\"\nparent", "prefab = \"con\"\nparent", &["`con`", "`coin`?"]),
        ("Coin = { worth = 1 }", "prefab = \"coin\"", &["line 2: ", "never end"]),
        ("parent = \"gate\"", "Opens = \"gates\"", &["line 13: ", "`gate`?"]),
    ];
    for (right, wrong, words) in cases {
        game.save(moved.replace(right, wrong));
        assert_mentions(game.problem().expect(wrong).1, words);
        assert_eq!(game.listing(), before, "{wrong}");
    }
    // The last good version is still what spawns, and a restart loses nothing.
    let again = game.app.try_spawn_scene(FILE).unwrap();
    assert_eq!(game.app.scene.children(again).len(), 2);
    game.app.scene.despawn(again);
    game.restart();
    assert_eq!(game.listing(), before);

    game.save(moved);
    assert_eq!((game.problem(), game.get("gate/Transform.translation.x")), (None, "6.0".into()));
}

#[test]
fn a_file_that_is_missing_fills_its_scene_once_it_is_there() {
    let mut game = Game::new("");
    assert_fails(game.app.try_spawn_scene("later.scene.toml"), &["later.scene.toml"]);
    assert_fails(game.app.try_spawn_scene("../out.scene.toml"), &["../out.scene.toml"]);
    assert_eq!((game.app.scene.len(), game.problem()), (1, None));
    let top = game.app.spawn_scene("later.scene.toml");
    assert!(game.problem().is_some());
    game.write("later.scene.toml", CAVE);
    game.app.host().reload_scenes();
    assert_eq!((game.app.scene.children(top).len(), game.problem()), (2, None));
}

#[test]
fn a_type_waits_for_its_plugin() {
    let mut game = Game::new(format!("{CAVE}Poisoned = 3"));
    let (state, reason) = game.problem().unwrap();
    assert_eq!(state, ProblemState::Waiting);
    assert_mentions(reason, &["line 19: ", "`Poisoned`"]);
    set(&mut game.app, "change/Coin.shine", 7);
    game.app.add_module(module("poison", |app| _ = app.register_type::<Poisoned>()));
    assert_eq!((game.problem(), all::<Poisoned>(&game.app)), (None, vec![Poisoned(3)]));
    assert_eq!(game.get("change/Coin.shine"), "7");
}

#[test]
fn a_file_keeps_working_when_its_types_change() {
    let mut game = Game::new(CAVE);
    set(&mut game.app, "prize/Coin.worth", 49);
    reload(&mut game.app, rules::<RicherCoin>());
    assert_eq!((game.problem(), game.get("prize/Coin.value")), (None, "49".into()));
    game.save(CAVE.replace("worth = 1", "worth = 2, rare = true"));
    assert_eq!(["change/Coin.value", "prize/Coin.rare"].map(|it| game.get(it)), ["2", "true"]);
    assert_eq!(game.get("prize/Coin.value"), "49");
}

#[test]
fn a_mods_amendment_follows_a_renamed_field_or_else_its_level_is_said_to_wait() {
    versions! { "t::Coin": #[derive(Default)] struct PlainCoin { shine: u32 } }
    let text = "[prefab.coin]\nCoin = {}\n[[entity]]\nname = 'prize'\nprefab = 'coin'\n";
    let mut game = Game::new(text);
    let amend = |app: &mut App| _ = app.amend_prefab("coin").set("Coin.worth", Value::Int(77));
    game.app.add_module(module("mod", amend));
    reload(&mut game.app, rules::<RicherCoin>());
    game.save(format!("{text}Coin.rare = true"));
    assert_eq!(game.problem(), None);
    assert_eq!(["prize/Coin.value", "prize/Coin.rare"].map(|it| game.get(it)), ["77", "true"]);

    game.save(text);
    reload(&mut game.app, rules::<PlainCoin>());
    let (state, reason) = game.problem().unwrap();
    assert_eq!(state, ProblemState::Waiting);
    assert_mentions(reason, &["in `mod`", "no part `worth`"]);
}

#[test]
fn a_saved_game_opens_against_a_level_that_has_changed() {
    let mut game = Game::new(CAVE);
    set(&mut game.app, "change/Coin.worth", 9);
    game.app.scene.despawn(game.find("prize"));
    let edited = CAVE.replace("worth = 1", "worth = 2, shine = 3").replace("[4,", "[6,");
    game.write(FILE, format!("{edited}[[entity]]\nname = \"new\"\nprefab = \"coin\""));
    game.restart();
    let addresses = [
        "change/Coin.worth",
        "change/Coin.shine",
        "new/Coin.worth",
        "gate/Transform.translation.x",
    ];
    assert_eq!(addresses.map(|it| game.get(it)), ["9", "3", "2", "6.0"]);
    assert_eq!(game.app.scene.find("prize"), None);
}

#[test]
fn a_component_that_play_removed_stays_gone_when_its_entity_leaves_while_its_type_is_away() {
    let poison = || module("poison", |app| _ = app.register_type::<Poisoned>());
    let text = format!("{CAVE}Poisoned = 3\n");
    let mut game = Game::new(&text);
    game.app.add_module(poison());
    assert!(game.app.scene.remove::<Poisoned>(game.find("change")).is_some());
    game.write(FILE, &CAVE[..CAVE.find("[[entity]]\nname = \"change").unwrap()]);
    game.restart();
    game.app.add_module(poison());
    game.save(&text);
    assert_eq!(game.app.scene.get::<Poisoned>(game.find("change")), None);
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let mut game = Game::new(CAVE);
    let clean = game.listing();
    let tables = CAVE.replace("Coin = { worth = 50 }", "[entity.Coin] # rare\n\t'worth'=+5_0");
    let dotted = CAVE.replace("Coin = { worth = 1 }", "\"t::Coin\".worth = 1");
    let windows = format!("\u{feff}{}", CAVE.replace('\n', " \r\n"));
    for text in [tables, dotted, windows, CAVE.trim().into()] {
        assert_eq!(Game::new(&text).listing(), clean, "{text}");
        set(&mut game.app, "prize/Coin.worth", 7);
        game.save(&text);
        assert_eq!((game.problem(), game.get("prize/Coin.worth")), (None, "7".into()));
    }
    game.save(b"# caf\xe9\n");
    assert_mentions(game.problem().unwrap().1, &["line 1: ", "UTF-8"]);
}

#[test]
fn cycles_and_absurd_sizes_are_refused_without_being_written_out() {
    let mut game = Game::new("");
    game.save(format!("[[entity]]\nscene = \"{FILE}\""));
    assert_mentions(game.problem().unwrap().1, &["line 1: ", "never end"]);

    let tenfold = |level: u32| {
        let children = format!("{{ prefab = \"p{level}\" }},").repeat(10);
        format!("[prefab.p{}]\nchildren = [{children}]\n", level + 1)
    };
    game.save(format!("[prefab.p0]\n{}", String::from_iter((0..20).map(tenfold))));
    assert_mentions(game.problem().unwrap().1, &["more than 1,000,000 entities"]);
    let link = |level: u32| format!("[prefab.p{}]\nprefab = \"p{level}\"\n", level + 1);
    game.save(format!("[prefab.p0]\n{}", String::from_iter((0..500).map(link))));
    assert_mentions(game.problem().unwrap().1, &["more than 32 deep"]);
    assert_eq!(game.app.scene.len(), 1);
}

#[test]
fn a_watched_file_is_merged_by_a_frame() {
    let mut game = Game::new(CAVE);
    game.app.host().set_asset_watching(true);
    game.app.host().wait_for_assets();
    game.write(FILE, CAVE.replace("worth = 50", "worth = 60"));
    let deadline = Instant::now() + Duration::from_secs(60);
    while game.get("prize/Coin.worth") != "60" {
        assert!(Instant::now() < deadline, "the save was not merged");
        std::thread::sleep(Duration::from_millis(5));
        game.app.update(STEP);
    }
}
