//! Files that are added, replaced and deleted are followed, however that is done.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use crate::support::{Finished, Folder, Host, Plugin, Types, assert_mentions, cargo, library};

fn two_builds() -> (Plugin, Plugin) {
    let v1 = Plugin::counter("game");
    (v1.clone(), v1.edit("v1", "v2"))
}

#[test]
fn a_file_that_is_written_slowly_loads_once_it_is_whole() {
    let (v1, v2) = two_builds();
    let bytes = v2.bytes();
    let mut host = Host::run(&[&v1]);
    let mut file = File::create(host.path_of(&v1)).unwrap();
    let (head, tail) = bytes.split_at(bytes.len() / 2);
    file.write_all(head).unwrap();
    let frames = host.get("Count.frames").as_u64().unwrap();
    host.wait_value("Count.frames", |now| now.as_u64() > Some(frames + 30));
    assert_eq!(host.get("Count.by"), "v1");

    file.write_all(tail).unwrap();
    host.wait("reloaded");
    drop(file);
    host.catch_up();
    host.assert_counts(&v1, "v2");
    assert_eq!((host.events("reloaded").len(), host.events("rejected").len()), (1, 0));
    host.quit();
}

#[test]
fn many_events_for_one_build_are_one_reload() {
    let (v1, v2) = two_builds();
    let mut host = Host::run(&[&v1]);
    let path = host.install(&v2);
    File::options().append(true).open(&path).unwrap().set_modified(SystemTime::now()).unwrap();
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    host.wait("reloaded");
    host.install(&v2);
    host.catch_up();
    assert_eq!(host.events("reloaded").len(), 1);
    host.quit();
}

#[test]
fn the_loaded_file_can_be_overwritten_in_place() {
    let (v1, v2) = two_builds();
    let mut host = Host::run(&[&v1]);
    fs::copy(v2.library(), host.path_of(&v1)).unwrap();
    host.wait("reloaded");
    host.assert_counts(&v1, "v2");
    host.quit();
}

#[test]
fn a_file_that_is_unlinked_and_made_again_is_a_reload() {
    let (v1, v2) = two_builds();
    let mut host = Host::run(&[&v1]);
    let next = host.write("next", v2.bytes());
    host.uninstall(&v1);
    fs::hard_link(next, host.path_of(&v1)).unwrap();
    host.wait("reloaded");
    assert_eq!(host.events("removed"), []);
    host.quit();
}

#[test]
fn the_last_of_a_burst_of_builds_runs() {
    let (v1, v2) = two_builds();
    let (builds, v3) = ([v2.bytes(), v1.bytes()], v1.edit("v1", "v3").bytes());
    let mut host = Host::run(&[&v1]);
    for bytes in builds.iter().cycle().take(20).chain([&v3]) {
        host.write(host.path_of(&v1), bytes);
    }
    host.wait_value("Count.by", |by| by == "v3");
    host.catch_up();
    host.assert_counts(&v1, "v3");
    host.quit();
}

#[test]
fn a_renamed_file_keeps_its_module_and_state() {
    let (v1, v2) = two_builds();
    let mut host = Host::run(&[&v1]);
    let count = host.assert_counts(&v1, "v1");
    fs::rename(host.path_of(&v1), host.path(format!("plugins/{}", library("moved")))).unwrap();
    host.catch_up();
    host.write(format!("plugins/{}", library("moved")), v2.bytes());
    host.wait_for("reloaded", |event| event.text("path").ends_with(&library("moved")));
    host.catch_up();
    assert_eq!(host.assert_counts(&v1, "v2"), count + 1);
    assert_eq!(host.events("rejected"), []);
    host.quit();
}

#[cfg(unix)]
#[test]
fn the_target_of_a_link_is_followed() {
    let (v1, v2) = two_builds();
    let folder = Folder::new();
    std::os::unix::fs::symlink(folder.write("elsewhere/game", v1.bytes()), folder.path_of(&v1))
        .unwrap();
    let mut host = folder.run(&[]);
    host.write("elsewhere/game", v2.bytes());
    host.wait("reloaded");
    host.assert_counts(&v1, "v2");
    host.quit();
}

#[test]
fn a_folder_that_is_deleted_and_made_again_brings_the_state_back() {
    let (v1, v2) = two_builds();
    let mut host = Host::run(&[&v1]);
    let count = host.assert_counts(&v1, "v1");
    host.remove_dir("plugins");
    host.wait("removed");
    host.offer(&v2, "loaded");
    assert_eq!(host.assert_counts(&v1, "v2"), count + 1);
    host.reload(&v1);
    host.quit();
}

#[test]
fn a_folder_that_does_not_exist_yet_is_waited_for_with_a_message() {
    let plugin = Plugin::counter("game");
    let mut host = Folder::new().run(&["not/yet"]);
    assert_mentions(
        host.wait_log("no folder").text("message"),
        &[&Path::new("not").join("yet").to_string_lossy()],
    );
    host.write(format!("not/yet/{}", plugin.file_name()), plugin.bytes());
    host.wait("loaded");
    host.assert_counts(&plugin, "v1");
    host.quit();
}

#[test]
fn a_project_given_to_run_is_pointed_to_dev() {
    let folder = Folder::new();
    folder.write("game/Cargo.toml", "");
    let mut host = folder.run(&["game"]);
    assert_mentions(host.logs("rekindle").concat(), &["no compiled plugin", "`rekindle dev`"]);
    host.quit();
}

#[test]
fn a_plugin_that_changes_the_working_directory_is_still_reloaded() {
    let v1 = Plugin::counter("game").resume(r#"std::env::set_current_dir("plugins").ok();"#);
    let mut host = Host::run(&[&v1]);
    host.reload(&v1.edit("v1", "v2"));
    host.assert_counts(&v1, "v2");
    host.quit();
    assert!(!host.control().exists());
}

#[test]
fn the_order_of_file_names_decides_nothing() {
    let shared = Types::new("shared", "#[derive(Reflect)] pub struct Gravity(pub f32);");
    let physics = Plugin::new("physics")
        .uses(&shared)
        .build("app.insert_resource(shared::Gravity(9.0));")
        .system("fall", "");
    let game = Plugin::new("game").uses(&shared).build(
        r#"let gravity = app.get_resource::<shared::Gravity>().expect("physics is there").0;
        app.insert_resource(gravity);
        app.add_system(Schedule::Update, |_| {}).named("game.jump").after("physics.fall");"#,
    );
    let outcomes = [[&physics, &game], [&game, &physics]].map(|[first, second]| {
        let folder = Folder::new();
        folder.write(format!("plugins/{}", library("a")), first.bytes());
        folder.write(format!("plugins/{}", library("b")), second.bytes());
        let mut host = folder.run(&[]);
        assert_eq!((host.events("rejected"), host.events("waiting")), (vec![], vec![]));
        (host.get("f32"), host.systems(""), host.status_of("modules", "name"))
    });
    assert_eq!(outcomes[0].0, 9.0);
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn cargos_output_folder_works_with_all_its_other_files() {
    let (v1, v2) = two_builds();
    let folder = Folder::new();
    folder.write("Cargo.toml", "[workspace]\nmembers = [\"helper\", \"macros\"]\nresolver = \"3\"");
    for (name, kind) in
        [("helper", "crate-type = [\"cdylib\", \"rlib\"]"), ("macros", "proc-macro = true")]
    {
        let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[lib]\n{kind}");
        folder.write(format!("{name}/Cargo.toml"), manifest);
        folder.write(format!("{name}/src/lib.rs"), "");
    }
    let mut cargo = cargo();
    cargo.args(["build", "--offline", "--target-dir=target"]).current_dir(folder.root());
    Finished::run(&mut cargo).success();
    // Cargo links each library from `deps`, after unlinking the one before.
    let uplift = |build: &Plugin| {
        let built =
            folder.write(Path::new("target/debug/deps").join(v1.file_name()), build.bytes());
        let _ = fs::remove_file(folder.path("target/debug").join(v1.file_name()));
        fs::hard_link(built, folder.path("target/debug").join(v1.file_name())).unwrap();
    };
    uplift(&v1);
    folder.run_to_end(&["target/debug", "--frames", "1"]).success();

    let mut host = folder.run(&["target/debug"]);
    uplift(&v2);
    host.wait("reloaded");
    host.assert_counts(&v1, "v2");
    assert_eq!(host.events("loaded").len(), 1);
    assert!(host.events("rejected").iter().all(|event| event.text("path").contains("helper")));
    host.quit();
}
