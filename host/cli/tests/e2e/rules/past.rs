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
