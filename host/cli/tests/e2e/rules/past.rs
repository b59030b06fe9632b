//! The past follows every migration since, and does nothing again outside the game.

use super::*;

#[test]
fn a_loop_follows_a_renaming_whose_attribute_is_dropped() {
    let told = purse()
        .edit("gold: u32", r#"#[reflect(was = "gold")] coins: u32"#)
        .edit("gold: 100", "coins: 100");
    let plain = told.edit(r#"#[reflect(was = "gold")]"#, "");
    let mut host = Folder::with(&[&purse()]).run(&["--history", "8"]);
    host.set("Purse.gold", 70);
    host.step(130);
    let early = host.ctl(&["history"])["position"].as_u64().unwrap() - 5;
    host.ctl(&["loop", &early.to_string()]);
    host.reload(&told);
    host.reload(&plain);
    host.step(20);
    assert_eq!(host.get("Purse.coins"), 70);

    // An edit of the past goes to the field that it was made to.
    host.set("Purse.coins", 80);
    host.reload(
        &plain
            .edit("coins: u32", r#"#[reflect(was = "coins")] cash: u32"#)
            .edit("coins: 100", "cash: 100"),
    );
    host.step(20);
    assert_eq!(host.get("Purse.cash"), 80);
    host.quit();
}

#[test]
fn playing_the_past_again_writes_no_save() {
    let saver = purse()
        .system("save", r#"if app.input().pressed(Key::Space) { app.save("slot").unwrap() }"#);
    let folder = Folder::with(&[&saver]);
    let mut host = folder.run(&["--history", "8", "--record", "game.rec"]);
    host.step(2);
    host.ctl(&["input", "tap", "Space"]);
    host.step(5);
    std::fs::remove_file(folder.path("slot")).unwrap();
    let last = host.ctl(&["history"])["last"].to_string();
    host.ctl(&["seek", &last]);
    host.ctl(&["loop", "0"]);
    host.step(200);
    host.quit();
    folder.rekindle(&["replay", "game.rec", "--headless", "--fps", "0"]).success();
    assert!(!folder.path("slot").exists());
}

/// The purse with its gold in tenths, by a hook.
fn in_tenths() -> Plugin {
    let hook = r#"fn tenfold(old: &Value) -> Option<Purse> {
        Some(Purse { gold: old.get("gold")?.to::<u64>().ok()? * 10, keys: 1 })
    }"#;
    let hooked = "#[reflect(migrate = tenfold)] struct Purse { gold: u64";
    purse().edit("struct Purse { gold: u32", hooked).edit("gold: 100", "gold: 1000").items(hook)
}

#[test]
fn the_edits_in_the_past_and_the_kept_present_follow_a_hook_that_is_dropped() {
    let folder = Folder::with(&[&purse()]);
    let flags = ["--history", "8", "--state", "game.snap"];
    let mut host = folder.run(&flags);
    host.step(3);
    let first = host.ctl(&["history"])["position"].to_string();
    for gold in [70, 71] {
        host.step(2);
        host.set("Purse.gold", gold);
    }
    host.step(1);
    host.ctl(&["loop", &first]);
    host.reload(&in_tenths());
    host.reload(&in_tenths().edit("#[reflect(migrate = tenfold)]", ""));
    let seen = (0..400).map(|_| {
        host.step(1);
        host.get("Purse.gold").as_u64().unwrap()
    });
    let mut values = std::collections::BTreeSet::new();
    for gold in seen {
        if values.insert(gold) && values.len() == 3 {
            break;
        }
    }
    assert_eq!(Vec::from_iter(values), [700, 710, 1000]);
    host.quit();

    let mut host = folder.run(&flags);
    assert_eq!(host.get("Purse.gold"), 710);
    host.quit();
}

#[test]
fn the_present_can_be_reached_after_a_reload_in_the_past() {
    let mut host = Folder::with(&[&purse()]).run(&["--history", "8"]);
    host.step(10);
    host.set("Purse.gold", 31);
    host.step(1);
    let last = host.ctl(&["history"])["last"].as_u64().unwrap();
    host.ctl(&["seek", &(last - 5).to_string()]);
    host.reload(&purse().rebuilt());
    assert_eq!(host.ctl(&["seek", &last.to_string()])["position"], last);
    assert_eq!(host.get("Purse.gold"), 31);
    host.quit();
}

#[test]
fn a_resource_refers_to_a_new_entity_in_the_past_too() {
    let crowded = purse().system("spawn", r#"app.scene.spawn("spark", 0u8);"#);
    let aimed = crowded
        .items("#[derive(Reflect)] struct Target(Entity);")
        .build(r#"let boss = app.scene.spawn("boss", 1u16); app.insert_resource(Target(boss));"#)
        .show("app.scene.name(app.resources.get::<Target>().unwrap().0)");
    let mut host = Folder::with(&[&crowded]).run(&["--history", "8"]);
    host.step(20);
    host.reload(&aimed);
    host.ctl(&["seek", "5"]);
    assert_eq!(host.shown(&aimed), r#"Some("boss")"#);
    host.quit();
}
