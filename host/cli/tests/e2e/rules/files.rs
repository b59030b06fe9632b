//! No file is overwritten unseen, and saves are whole.

use std::fs;

use super::*;

#[test]
fn two_hosts_cannot_use_one_state_or_one_recording() {
    let folder = Folder::with(&[&purse()]);
    let mut host = folder.run(&["--state", "game.snap", "--record", "game.rec"]);
    for (flag, file) in [("--state", "./game.snap"), ("--record", "game.rec")] {
        let second = folder.rekindle(&["run", "--headless", "--frames", "1", flag, file]);
        assert_mentions(second.failure(1), &["another host", file]);
    }
    host.ctl(&["save", "game.snap"]);
    host.kill();
    eventually("the lock to go with its host", || {
        folder.rekindle(&["run", "--headless", "--frames", "1", "--state", "game.snap"]).code
            == Some(0)
    });
    assert!(!folder.path(".game.snap.lock").exists());
}

#[test]
fn a_save_leaves_a_source_file_and_the_recording_alone() {
    let folder = Folder::with(&[&purse()]);
    let source = folder.write("lib.rs", "fn main() {}");
    let mut host = folder.run(&["--record", "game.rec"]);
    for file in ["lib.rs", "game.rec"] {
        assert_mentions(host.ctl_error(&["save", file]), &[file, "not a snapshot"]);
    }
    assert_mentions(host.ctl_error(&["screenshot", "lib.rs"]), &["lib.rs", "no PNG"]);
    host.quit();
    assert_eq!(fs::read(source).unwrap(), b"fn main() {}");
    folder.rekindle(&["replay", "game.rec", "--verify"]).success();
}

#[test]
fn the_state_of_another_build_is_kept() {
    let folder = Folder::with(&[&purse()]);
    let play = |gold: u32| {
        let host = folder.run(&["--state", "game.snap"]);
        host.set("Purse.gold", gold);
        host
    };
    play(1).quit();
    play(2).quit();
    assert!(!folder.path("game.snap.bak").exists());

    folder.install(&purse().rebuilt());
    let mut host = play(3);
    host.ctl(&["save", "game.snap"]);
    host.reload(&purse());
    host.set("Purse.gold", 4);
    host.quit();
    assert_eq!(
        ["game.snap.bak", "game.snap.bak2", "game.snap"].map(|it| gold_in(&folder, it)),
        [2, 3, 4]
    );
}

#[test]
fn the_past_does_not_replace_the_state() {
    let folder = Folder::with(&[&purse()]);
    let mut host = folder.run(&["--state", "game.snap", "--history", "8"]);
    host.step(3);
    host.set("Purse.gold", 9999);
    host.step(3);
    host.ctl(&["seek", "0"]);
    assert_eq!(host.get("Purse.gold"), 100);
    host.quit();
    assert_eq!(gold_in(&folder, "game.snap"), 9999);
}

#[test]
fn what_suspend_stores_outlasts_an_exit() {
    let folder =
        Folder::with(&[&purse().suspend("app.get_resource_mut::<Purse>().unwrap().gold = 7;")]);
    folder.run_to_end(&["--state", "game.snap", "--frames", "1"]).success();
    assert_eq!(gold_in(&folder, "game.snap"), 7);
}

#[cfg(unix)]
#[test]
fn the_game_outlives_its_runtime_folder() {
    let crashing = purse().system(
        "crash",
        "if app.get_resource::<Purse>().unwrap().keys == 9 { std::process::abort() }",
    );
    let folder = Folder::with(&[&purse()]);
    let mut host = Host::spawn(&folder, folder.command(&["run", "--headless", "--json"]));
    host.wait("ready");
    let ctl = |args: &[&str]| folder.rekindle(&[&["ctl"], args].concat());
    ctl(&["set", "Purse.gold", "9999"]).success();
    eventually("the folder to go", || fs::remove_dir_all(folder.runtime_dir()).is_ok());

    host.reload(&crashing);
    eventually("a new socket", || ctl(&["status"]).code == Some(0));
    ctl(&["set", "Purse.keys", "9"]);
    host.wait("recovered");
    eventually("the next process's socket", || ctl(&["status"]).code == Some(0));
    assert_eq!(ctl(&["get", "Purse.gold"]).success().trim(), "9999");
    ctl(&["quit"]).success();
    host.finish().success();
}
