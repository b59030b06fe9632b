//! `rekindle add`.

use std::fs;
use std::process::Command;

use crate::project::{Project, export_site, module};
use crate::support::{Finished, Folder, assert_mentions};

/// Each package that `package` is built from, with its version.
fn tree(project: &Project, package: &str) -> String {
    project.cargo(&["tree", "--edges=no-dev", "--prefix=none", "--package", package]).success()
}

#[test]
fn the_game_gets_the_types_and_the_project_the_engines() {
    let project = Project::new("equipped");
    project.cargo(&["generate-lockfile"]).success();
    let former = project.read("Cargo.lock");
    let said = project.rekindle(&["add", "physics", "audio", "scripts", "ui"]).success();
    assert_mentions(said, &["`equipped` can use `rekindle_physics_types`"]);

    let own = tree(&project, "equipped");
    let tested = include_str!("../../../../Cargo.lock");
    for (name, engine) in
        [("physics", "rapier3d"), ("audio", "kira"), ("scripts", "rhai"), ("ui", "taffy")]
    {
        assert_mentions(&own, &[&format!("rekindle-{name}-types")]);
        assert!(!own.contains(engine), "{own}");
        let its = tree(&project, &format!("{name}-engine"));
        let sources = project.path(&format!(".rekindle/plugins/{name}"));
        assert_mentions(&its, &[engine, sources.to_str().unwrap()]);
        for line in its.lines().filter(|line| !line.contains('(')) {
            let (package, version) = line.split_once(" v").unwrap();
            let entry = format!("{package}\"\nversion = \"{version}\"");
            assert!(tested.contains(&entry) || former.contains(&entry), "{line}");
        }
    }
    // Cargo warns of a profile for a package that the project lacks.
    let planned = project.cargo(&["clean", "--dry-run", "--package", "rapier3d"]);
    assert!(!planned.stderr.contains("profile package spec"), "{}", planned.stderr);
    planned.success();
}

#[test]
fn adding_again_changes_nothing_but_gives_another_package_the_types() {
    let project = Project::new("twice");
    project.write("Cargo.toml", project.read("Cargo.toml").replace('\n', "\r\n"));
    project.rekindle(&["new", "part"]).success();
    project.rekindle(&["add", "audio", "audio"]).success();
    let manifest = project.read("Cargo.toml");
    assert_eq!(manifest.matches('\n').count(), manifest.matches("\r\n").count());
    assert_mentions(&manifest, &["# For `rekindle export`."]);
    assert!(!tree(&project, "part").contains("rekindle-audio-types"));

    project.rekindle(&["add", "audio"]).success();
    project.rekindle(&["add", "audio", "--project", "part"]).success();
    assert_eq!(project.read("Cargo.toml"), manifest);
    assert_mentions(tree(&project, "part"), &["rekindle-audio-types"]);
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let project = Project::new("cramped");
    let manifest = project.read("Cargo.toml");
    assert_mentions(project.rekindle(&["add", "fysics"]).failure(2), &["physics", "audio"]);

    project.write("engines/audio/notes.txt", "mine");
    let refusal = project.rekindle(&["add", "physics", "audio"]).failure(1);
    assert_mentions(refusal, &["engines/audio is in the way"]);
    assert!(!project.path("engines/physics").exists());

    fs::remove_dir_all(project.path(".rekindle/plugins")).unwrap();
    assert_mentions(project.rekindle(&["add", "physics"]).failure(1), &["`rekindle-physics`"]);
    assert_eq!(project.read("Cargo.toml"), manifest);

    let nowhere = Folder::new().rekindle(&["add", "physics"]).failure(1);
    assert_mentions(nowhere, &["rekindle new"]);
}

#[test]
fn a_plugin_and_an_engine_cannot_have_one_name() {
    let project = Project::new("namesake");
    project.rekindle(&["new", "audio"]).success();
    project.rekindle(&["add", "physics"]).success();
    let manifest = project.read("Cargo.toml");

    let refusal = project.rekindle(&["add", "audio"]).failure(1);
    assert_mentions(refusal, &["module is `audio`", "rename that package"]);
    let refusal = project.rekindle(&["new", "physics"]).failure(1);
    assert_mentions(refusal, &["already has the module `physics`", "choose another name"]);
    assert_eq!(project.read("Cargo.toml"), manifest);
    assert!(!project.path("engines/audio").exists() && !project.path("physics").exists());
}

/// A small module stands in for the engine's source, so that no test compiles Rhai a second time.
#[test]
fn an_engine_runs_under_dev_and_exported_and_edits_leave_it_alone() {
    let (site, _turn) = export_site();
    let project = Project::at(site.join("game"), Folder::new(), "driven");
    project.rekindle(&["add", "scripts"]).success();
    let engine = ".rekindle/plugins/scripts";
    project.write(&format!("{engine}/src/lib.rs"), module("scripts", "", "info!(\"ignition\");"));
    let manifest = project.read(&format!("{engine}/Cargo.toml"));
    let lines = manifest.lines().filter(|line| !line.starts_with("rhai"));
    project.write(&format!("{engine}/Cargo.toml"), Vec::from_iter(lines).join("\n"));

    let mut host = project.dev(&[]);
    assert_eq!(host.wait_log("ignition")["module"], "scripts");
    let loaded = host.wait_for("loaded", |event| event["module"] == "scripts");
    let built = || fs::metadata(loaded.text("path")).unwrap().modified().unwrap();
    let first = built();
    project.edit("src/lib.rs", "speed: 0.5", "speed: 2.0");
    assert_eq!(host.wait("reloaded")["module"], "driven");
    assert_eq!((built(), host.events("reloaded").len()), (first, 1));
    host.quit();

    project.rekindle(&["export", "--headless", "--out", "dist"]).success();
    let mut game = Command::new(project.path("dist/driven"));
    let ran = Finished::run(game.args(["--headless", "--json", "--frames", "1"]));
    assert_eq!(ran.events("loaded").len(), 2);
    assert_mentions(ran.success(), &["ignition"]);
}
