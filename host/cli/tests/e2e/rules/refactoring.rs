//! Edits, their undoing, and renamings.

use std::fs;

use super::*;

#[test]
fn edits_of_each_kind_are_undone_after_a_restart() {
    let first = Plugin::new("game")
        .items(
            "#[derive(Reflect)] struct Item { id: u8, count: u32 }
            #[derive(Reflect)] struct Bag { items: Vec<Item>, slots: [u32; 3], gold: u32 }
            #[derive(Reflect)] struct Orc(u8);",
        )
        .build(
            r#"app.scene.spawn_batch((0..2).map(|_| Orc(9)));
            app.scene.spawn("pet", Orc(1));
            app.scene.spawn("hero", Bag { items: vec![], slots: [0; 3], gold: 100 });"#,
        );
    let edited =
        first.edit("count: u32", "amount: u32").edit("; 3]", "; 2]").edit("gold: 100", "gold: 150");
    let edited = edited.edit("0..2", "0..3").edit(r#"app.scene.spawn("pet", Orc(1));"#, "");
    let bag = json!({ "items": [{ "id": 1, "count": 64 }], "slots": [7, 8, 9], "gold": 9999 });

    let folder = Folder::with(&[&first]);
    let mut host = folder.run(&["--state", "game.snap"]);
    host.set("hero/Bag", bag.clone());
    host.set("pet/Orc.0", 5);
    host.reload(&edited).assert_change(&["entity_removed", "pet"]);
    assert_eq!(host.get("hero/Bag.gold"), 150);
    host.quit();

    let mut host = folder.run(&["--state", "game.snap"]);
    assert_eq!(host.status_of("parked", "kind"), ["value", "field", "field", "entity"]);
    host.reload(&first);
    assert_eq!([host.get("hero/Bag"), host.get("pet/Orc.0")], [bag, json!(5)]);
    host.quit();
}

#[test]
fn the_same_build_edits_nothing_even_if_its_initial_values_vary() {
    let varying = purse().edit("gold: 100", "gold: std::process::id()");
    let folder = Folder::with(&[&varying]);
    let mut host = folder.run(&["--state", "game.snap"]);
    let gold = host.get("Purse.gold");
    host.quit();
    let mut host = folder.run(&["--state", "game.snap"]);
    assert_eq!(host.get("Purse.gold"), gold);
    host.events("loaded").last().unwrap().assert_change(&["hint", "Purse", "`start`"]);
    host.quit();
}

#[test]
fn a_patch_leaves_the_players_gold() {
    let folder = Folder::with(&[&purse()]);
    let mut host = folder.run(&["--state", "game.snap"]);
    host.set("Purse.gold", 9999);
    host.quit();
    folder.install(&purse().edit("gold: 100, keys: 1", "gold: 150, keys: 2"));
    let mut host = folder.run(&["--state", "game.snap"]);
    assert_eq!(host.get("Purse"), json!({ "gold": 9999, "keys": 2 }));
    host.quit();
}

#[test]
fn a_module_and_its_crate_can_be_renamed() {
    let named = |krate: &str, module: &str| {
        let source = purse()
            .items("#[derive(Reflect)] struct Spark(u8);")
            .build(r#"app.scene.spawn("hero", 1u8);"#)
            .start(r#"app.scene.spawn("spark", Spark(4));"#)
            .source();
        Plugin::from_source(krate, &source.replace(r#""game""#, &format!("{module:?}")))
    };
    let mut host = Host::run(&[&named("game", "game")]);
    host.set("Purse.gold", 9999);
    host.set("hero/u8", 7);
    let assert_whole = |host: &Host| {
        assert_eq!(
            [host.get("Purse.gold"), host.get("hero/u8"), host.get("spark/Spark.0")],
            [9999, 7, 4]
        );
        assert_eq!((host.entity_names().len(), host.status_of("parked", "name")), (2, vec![]));
    };
    host.offer(&named("game", "quest"), "loaded").assert_change(&["module_renamed", "was game"]);
    assert_whole(&host);

    // Its library gets another name, and its types other identities.
    let renamed = named("quest", "quest");
    fs::remove_file(host.path_of(&purse())).unwrap();
    host.wait_for("removed", |event| event.text("module") == "quest");
    host.offer(&renamed, "loaded").assert_change(&["type_renamed", "was game::Spark"]);
    assert_whole(&host);
    host.quit();

    // Both at once, as when `dev` has built a package under its new name.
    let mut host = Folder::with(&[&named("game", "game")]).run(&["--no-watch"]);
    host.set("Purse.gold", 9999);
    host.set("hero/u8", 7);
    host.uninstall(&purse());
    host.install(&renamed);
    host.ctl(&["reload"]);
    assert_whole(&host);
    host.quit();
}

#[test]
fn two_rust_modules_can_have_types_of_one_name() {
    let one = Plugin::new("game")
        .items("mod shop { #[derive(rekindle_api::Reflect)] pub struct State { pub gold: u32 } }")
        .build("app.insert_resource(shop::State { gold: 1 });");
    let two = one
        .items("mod menu { #[derive(rekindle_api::Reflect)] pub struct State { pub open: bool } }")
        .build("app.insert_resource(menu::State { open: true });");
    let mut host = Host::run(&[&one]);
    host.set("State.gold", 9);
    host.reload(&two);
    assert_eq!(
        [host.get("game::shop::State.gold"), host.get("game::menu::State.open")],
        [json!(9), json!(true)]
    );
    host.reload(&one);
    assert_eq!(host.get("game::State.gold"), 9);
    host.quit();
}

#[test]
fn a_function_that_is_off_stays_off_and_is_named_in_its_fault() {
    let plugin = purse()
        .items(
            "fn earn(app: &mut App) { app.get_resource_mut::<Purse>().unwrap().gold += 1 }
            fn touch(_: &mut App) { panic!() }",
        )
        .build("/* above */ app.add_system(Schedule::Update, earn);");
    let mut host = Host::run(&[&plugin]);
    host.ctl(&["disable", "game#1"]);
    let gold = host.get("Purse.gold");
    let reloaded =
        host.reload(&plugin.edit("/* above */", "app.add_system(Schedule::Last, touch);"));
    reloaded.assert_change(&["system_added", "touch"]);
    assert_eq!(host.wait("faulted").text("system"), "touch");
    assert_eq!(host.get("Purse.gold"), gold);
    host.quit();
}

#[test]
fn a_value_in_the_settings_that_does_not_fit_is_rejected_at_the_start() {
    let folder = Folder::with(&[&purse()]);
    folder.write("rekindle.toml", "[resources.Purse]\ngold = 5\nkeys = 300");
    let finished = folder.run_to_end(&["--frames", "1", "--state", "game.snap"]);
    assert_mentions(finished.events("rejected")[0].text("reason"), &["line 3", "300"]);
    finished.failure(1);
    assert_eq!(gold_in(&folder, "game.snap"), 100);
}

#[test]
fn a_module_with_only_unnamed_entities_can_be_renamed_in_its_file() {
    let named = |module: &str| {
        let source = Plugin::new("game").build(r#"app.scene.spawn("", 77u8);"#).source();
        Plugin::from_source("game", &source.replace(r#""game""#, &format!("{module:?}")))
    };
    let mut host = Folder::with(&[&named("lamps")]).run(&[]);
    host.offer(&named("lights"), "loaded").assert_change(&["module_renamed", "was lamps"]);
    assert_eq!(host.ctl(&["entities"])["entities"].as_array().unwrap().len(), 1);
    host.quit();
}

#[test]
fn settings_may_be_saved_before_or_after_the_code_that_they_fit() {
    let folder = Folder::with(&[&purse()]);
    folder.write("plugins/rekindle.toml", "resources.Purse.gold = 80");
    let mut host = folder.run(&[]);
    host.set("Purse.gold", 46);
    let renamed = purse()
        .edit("Purse", "Wallet")
        .edit("struct Wallet", r#"#[reflect(was = "Purse")] struct Wallet"#);
    host.reload(&renamed);
    assert_eq!(host.get("Wallet.gold"), 46);

    host.offer_file("rekindle.toml", b"resources.Wallet = { gold = 80, gems = 5 }", "rejected");
    host.reload(
        &renamed.edit("keys: u8", "keys: u8, gems: u8").edit("keys: 1", "keys: 1, gems: 0"),
    );
    host.wait_value("Wallet.gems", |gems| *gems == 5);
    assert_eq!(host.get("Wallet.gold"), 46);
    host.quit();
}

#[test]
fn a_plugin_that_is_merged_into_another_hands_over_its_entities() {
    let spawn = r#"app.scene.spawn("bar", 1u8);"#;
    let (hud, merged) = (Plugin::new("hud").build(spawn), purse().build(spawn));
    let mut host = Folder::with(&[&purse(), &hud]).run(&["--no-watch"]);
    host.set("bar/u8", 7);
    host.uninstall(&hud);
    host.install(&merged);
    host.ctl(&["reload"]);
    assert_eq!((host.entity_names().len(), host.get("bar/u8")), (1, json!(7)));

    host.install(&hud);
    host.install(&purse());
    host.ctl(&["reload"]);
    assert_eq!((host.entity_names().len(), host.get("bar/u8")), (1, json!(7)));
    host.quit();
}
