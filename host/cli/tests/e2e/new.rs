//! `rekindle new`, and the command line as a whole.

use std::fs;
use std::process::Stdio;

use crate::project::{Project, backdate_sdk};
use crate::support::{Finished, Folder, assert_mentions};

#[test]
fn a_project_and_an_added_plugin_run_and_pass_their_tests() {
    let project = Project::new("fresh-game");
    project.rekindle(&["new", "parts/fresh-part"]).success();

    let ran = project.dev(&["--frames", "60", "--fps", "0", "--dt", "0.1"]).finish();
    assert_eq!(ran.events("loaded").len(), 2);
    assert_eq!(ran.events("build_finished")[0]["diagnostics"], "");
    assert_mentions(ran.success(), &["3.0 turns"]);

    let tested = project.cargo(&["test", "--workspace", "--lib"]);
    assert!(!tested.stderr.contains("warning"), "{}", tested.stderr);
    assert_mentions(tested.success(), &["2 passed", "1 passed"]);
}

#[test]
fn a_plugin_needs_nothing_of_the_checkout_or_of_the_host() {
    let project = Project::new("lonely");
    let tree = project.cargo(&["tree", "--edges=no-dev", "--prefix=none"]).success();
    let ours: Vec<_> = tree.lines().filter(|line| line.starts_with("rekindle")).collect();
    assert_eq!(ours.len(), 3, "{tree}");
    for line in ours {
        assert_mentions(line, &[project.path(".rekindle/plugin-api").to_str().unwrap()]);
    }
}

#[test]
fn nothing_is_overwritten() {
    let folder = Folder::new();
    let mine = folder.write("game/src/lib.rs", "mine");
    assert_mentions(folder.rekindle(&["new", "game"]).failure(1), &["src/lib.rs exists"]);
    assert_eq!(fs::read_to_string(&mine).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path("game")).unwrap().count(), 1);

    folder.write("half/.rekindle", "a file where a folder is needed");
    assert_mentions(folder.rekindle(&["new", "half"]).failure(1), &["could not be written"]);
    assert_eq!(fs::read_dir(folder.path("half")).unwrap().count(), 1);

    let ignore = folder.write("cloned/.gitignore", "mine");
    Finished::run(folder.command(&["new", "."]).current_dir(folder.path("cloned"))).success();
    assert_eq!(fs::read_to_string(ignore).unwrap(), "mine");
    let manifest = fs::read_to_string(folder.path("cloned/Cargo.toml")).unwrap();
    assert_mentions(manifest, &["name = \"cloned\""]);
}

#[test]
fn a_bad_name_is_refused_with_the_reason() {
    let folder = Folder::new();
    for (name, reason) in [
        ("2048", "starts with a digit"),
        ("my game", "it has ' '"),
        ("a\"b", "it has '\"'"),
        ("fn", "keyword"),
        ("test", "Rust's own"),
        ("deps", "build folder"),
        ("com1", "Windows"),
        ("render", "the host has a module"),
        ("renderer", "the host has a module"),
        ("rekindle-api", "Rekindle's own"),
    ] {
        assert_mentions(folder.rekindle(&["new", name]).failure(1), &[reason, "--name"]);
        assert!(!folder.path(name).exists());
    }
    folder.rekindle(&["new", "2048", "--name", "twenty"]).success();
}

#[test]
fn a_plugin_joins_its_project_and_leaves_the_rest_of_the_manifest() {
    let project = Project::new("joined");
    project.write("Cargo.toml", project.read("Cargo.toml").replace('\n', "\r\n"));
    let before = project.read("Cargo.toml");
    project.rekindle(&["new", "one"]).success();
    let after = before.replace("members = []", "members = [\"one\"]");
    assert_eq!(project.read("Cargo.toml"), after);

    let twice = project.rekindle(&["new", "other/one"]).failure(1);
    assert_mentions(twice, &["already has `one`"]);
    assert_eq!(project.read("Cargo.toml"), after);
}

#[test]
fn a_plugin_can_join_any_cargo_project() {
    let folder = Folder::new();
    let alone = folder.rekindle(&["new", "--plugin", "guest"]).failure(1);
    assert_mentions(alone, &["no Cargo project"]);

    let project = Project { dir: folder.path("tool"), folder };
    project.write("Cargo.toml", "[package]\nname = \"tool\"\nedition = \"2024\"\n");
    project.write("src/main.rs", "fn main() {}");
    project.rekindle(&["new", "--plugin", "guest-one"]).success();
    project.rekindle(&["new", "guest-two"]).success();
    backdate_sdk(&project.dir);
    let tree = project.cargo(&["tree", "--workspace", "--depth=1"]).success();
    assert_eq!(tree.matches(".rekindle/plugin-api").count(), 2, "{tree}");
    assert_eq!(tree.matches(".rekindle/host/core").count(), 2, "{tree}");
}

#[test]
fn help_version_and_completions() {
    let folder = Folder::new();
    assert_mentions(folder.rekindle(&["--version"]).success(), &["rekindle 0.", "ABI 1"]);
    for args in [&["--help"][..], &["new", "-h"], &["dev", "-h"], &["export", "-h"]] {
        assert_mentions(folder.rekindle(args).success(), &["Examples:\n  rekindle "]);
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_mentions(folder.rekindle(&["completions", shell]).success(), &["hang-timeout"]);
    }
    folder.rekindle(&["export"]).failure(2);
    folder.rekindle(&["dev", "--release", "--profile", "fast"]).failure(2);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::new();
    for args in [&["--help"][..], &["--version"], &["completions", "bash"], &["new", "game"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = Finished::run(folder.command(args).stdout(Stdio::from(writer)));
        assert_eq!((ended.code, ended.stderr.as_str()), (Some(0), ""), "{args:?}");
    }
}
