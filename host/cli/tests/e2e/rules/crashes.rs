//! What was acknowledged outlasts a crash.

use super::*;

#[test]
fn an_edit_outlasts_a_build_that_crashes_at_once() {
    let crashing = purse().build("std::process::abort();");
    crashing.library();
    let mut host = Host::run(&[&purse()]);
    host.set("Purse.gold", 9999);
    host.install(&crashing);
    host.wait("recovered");
    assert_eq!(host.get("Purse.gold"), 9999);
    host.quit();
}

#[test]
fn without_a_supervisor_an_edit_is_in_the_state_file() {
    let folder = Folder::with(&[&purse()]);
    let mut host = folder.run(&["--no-supervisor", "--state", "game.snap"]);
    host.set("Purse.gold", 9999);
    host.kill();
    assert_eq!(gold_in(&folder, "game.snap"), 9999);
}

#[cfg(unix)]
#[test]
fn a_checkpoint_that_has_fallen_behind_does_not_replace_the_state() {
    let folder = Folder::with(&[&purse()]);
    let mut host = folder.run(&["--state", "game.snap"]);
    // With a folder in the place of its draft, no further checkpoint can be written.
    let drafts = std::fs::read_dir(folder.runtime_dir())
        .unwrap()
        .map(|it| it.unwrap().path().join("checkpoint.draft"));
    for draft in drafts {
        eventually("the draft's place", || std::fs::create_dir(&draft).is_ok() || draft.is_dir());
    }
    host.set("Purse.gold", 9999);
    host.ctl(&["save", "game.snap"]);
    host.install(&purse().build("std::process::abort();"));
    host.wait("recovered");
    assert_eq!(host.get("Purse.gold"), 9999);
    host.quit();
    assert_eq!(gold_in(&folder, "game.snap"), 9999);
}

#[test]
fn the_edits_of_a_loop_outlast_a_crash() {
    let mut host = Folder::with(&[&purse()]).run(&["--history", "8"]);
    host.step(10);
    host.ctl(&["loop", "0"]);
    host.set("Purse.gold", 9999);
    host.install(&purse().build("std::process::abort();"));
    host.wait("recovered");
    host.step(200);
    assert_eq!(host.get("Purse.gold"), 9999);
    host.quit();
}
