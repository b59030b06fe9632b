//! What the users of each release have, under today's host. `scripts/freeze` keeps it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::project::{share_builds, shared};
use crate::support::{Finished, Folder, Json, Plugin};

/// Each build of `keepsake` leaves its library in the same place.
static TURN: Mutex<()> = Mutex::new(());

fn releases() -> Vec<PathBuf> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap();
    let all: Vec<_> = all.map(|entry| entry.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(!all.is_empty());
    all
}

/// A folder with the release's projects, `keepsake` and `top`.
fn unpack(release: &Path) -> Folder {
    let (folder, mut tar) = (Folder::new(), Command::new("tar"));
    // With `m` the files are new, so cargo compiles them and no other release's.
    Finished::run(tar.arg("xzmf").arg(release.join("project.tar.gz")).current_dir(folder.root()))
        .success();
    folder
}

/// The same, with the Rust plugin edited, built and in place, and its assets and settings.
fn install(release: &Path, edit: fn(String) -> String) -> Folder {
    let _turn = TURN.lock();
    let (folder, mut cargo) = (unpack(release), Command::new("cargo"));
    let source = fs::read_to_string(folder.path("keepsake/src/lib.rs")).unwrap();
    folder.write("keepsake/src/lib.rs", edit(source));
    cargo.args(["build", "--locked", "--target-dir"]).arg(shared("target"));
    Finished::run(cargo.current_dir(folder.path("keepsake"))).success();
    let library = format!("{DLL_PREFIX}keepsake{DLL_SUFFIX}");
    let built = fs::read(shared("target").join("debug").join(&library)).unwrap();
    folder.write(format!("plugins/{library}"), built);
    furnish(&folder, release);
    folder
}

/// Puts the assets and the settings where `run` looks for them.
fn furnish(folder: &Folder, release: &Path) {
    fs::rename(folder.path("keepsake/assets"), folder.path("assets")).unwrap();
    fs::create_dir(folder.path("mods")).unwrap();
    folder.write("rekindle.toml", fs::read(release.join("rekindle.toml")).unwrap());
}

#[test]
fn a_plugin_with_its_settings_snapshot_and_recording_works_as_it_did() {
    for release in releases() {
        let folder = install(&release, |source| source);
        let kept = |name| release.join(name).to_str().unwrap().to_owned();

        let mut host = folder.run(&[]);
        assert_eq!([host.get("Ledger.bonus"), host.get("Random.seed")], [7, 42]);
        host.ctl(&["pause"]);
        host.ctl(&["load", &kept("game.snap")]);
        let mut ledger: Json = fs::read_to_string(kept("ledger.json")).unwrap().parse().unwrap();
        // The one upgrade step that concerns it: a handle shows as its path, and `.id` has the number.
        if let Some(number) = ledger["sign"].get("id") {
            assert_eq!(&host.get("Ledger.sign.id"), number);
            ledger["sign"] = "sign.txt".into();
        }
        assert_eq!((&host.get("Ledger"), ledger["presses"].as_u64()), (&ledger, Some(1)));
        host.ctl(&["reload", "keepsake"]);
        assert_eq!(host.get("Ledger"), ledger);
        assert_eq!(host.status_of("problems", "path"), [""; 0]);
        host.quit();

        folder.rekindle(&["replay", &kept("game.recording"), "--verify"]).success();
    }
}

#[test]
fn a_players_progress_bindings_and_slot_open() {
    for release in releases().into_iter().filter(|it| !it.ends_with("0.1.0")) {
        let folder = install(&release, |source| source);
        for file in fs::read_dir(release.join("saves")).unwrap().map(Result::unwrap) {
            folder.write(Path::new("saves").join(file.file_name()), fs::read(file.path()).unwrap());
        }
        let mut host = folder.run(&["--saves", "saves"]);
        assert_eq!([host.get("Diary.waves"), host.get("Ledger.presses")], [1, 0]);
        host.ctl(&["input", "tap", "F9"]);
        assert_eq!([host.get("Ledger.presses"), host.get("Ledger.bonus")], [1, 9]);
        host.ctl(&["input", "tap", "E"]);
        assert_eq!(host.get("Diary.waves"), 2);
        host.quit();
    }
}

#[test]
fn a_plugin_that_reads_input_events_gets_those_that_it_knows_and_plays_its_recording() {
    for release in releases() {
        let folder = install(&release, |source| {
            let start = "fn count(app: &mut App) {";
            let tell =
                r#"for event in app.events.read::<InputEvent>() { info!("heard {event:?}") }"#;
            source.replace(start, &format!("{start}{tell}"))
        });
        let mut host = folder.run(&[]);
        for gesture in ["pad PadSouth 1", "tap PadEast", "motion 1 2", "tap Space"] {
            host.ctl(&[vec!["input"], gesture.split(' ').collect()].concat());
        }
        host.wait_log("heard Release(Space)");
        assert_eq!(host.get("Ledger.presses"), 1);
        host.quit();
        let recording = release.join("game.recording");
        folder.rekindle(&["replay", recording.to_str().unwrap(), "--verify"]).success();
    }
}

#[test]
fn a_plugin_compiles_against_todays_api_and_plays_its_recording() {
    for release in releases() {
        let folder = unpack(&release);
        let source = fs::read_to_string(folder.path("keepsake/src/lib.rs")).unwrap();
        folder.install(&Plugin::from_source("keepsake", &source));
        furnish(&folder, &release);
        let recording = release.join("game.recording");
        folder.rekindle(&["replay", recording.to_str().unwrap(), "--verify"]).success();
    }
}

#[test]
fn one_command_moves_a_project_to_todays_crates_and_keeps_the_former() {
    // The newest release may have today's very crates.
    for release in releases().into_iter().filter(|it| !it.ends_with(env!("CARGO_PKG_VERSION"))) {
        let _turn = TURN.lock();
        let folder = unpack(&release);
        // It was frozen with another name for `.rekindle`.
        let sdk = format!("sdk-{}", release.file_name().unwrap().display());
        fs::rename(folder.path(format!("keepsake/{sdk}")), folder.path("keepsake/.rekindle"))
            .unwrap();
        let manifest = fs::read_to_string(folder.path("keepsake/Cargo.toml"))
            .unwrap()
            .replace(&sdk, ".rekindle");
        folder.write("keepsake/.rekindle/mine.txt", "a note");
        folder.write("top/include/mine.h", "");

        folder.write("keepsake/Cargo.toml", "[broken");
        assert_eq!(folder.rekindle(&["upgrade", "keepsake"]).code, Some(1));
        assert!(
            folder.path("keepsake/.rekindle/mine.txt").exists()
                && !folder.path("keepsake/.rekindle.old").exists()
        );

        folder.write("keepsake/Cargo.toml", manifest);
        for project in ["keepsake/src", "top"] {
            folder.rekindle(&["upgrade", project]).success();
            crate::support::assert_mentions(
                folder.rekindle(&["upgrade", project]).success(),
                &["already"],
            );
        }
        assert!(folder.path("top/include/mine.h").exists());
        assert!(
            fs::read_to_string(folder.path("top/include/rekindle.h"))
                .unwrap()
                .contains("rekindle.contents/1")
        );
        assert!(folder.path("keepsake/.rekindle.old/mine.txt").exists());

        crate::project::backdate_sdk(&folder.path("keepsake"));
        let source = fs::read_to_string(folder.path("keepsake/src/lib.rs")).unwrap();
        folder.write("keepsake/src/lib.rs", source + "pub type Modern = rekindle_api::Timer;");
        let mut dev = folder.command(&["dev", "keepsake", "--headless", "--frames", "3"]);
        Finished::run(share_builds(&mut dev).env_remove("CARGO_NET_OFFLINE")).success();

        folder.write("keepsake/.rekindle/Cargo.toml", "workspace.package.version = '99.0.0'");
        assert!(folder.rekindle(&["upgrade", "keepsake"]).stderr.contains("has Rekindle 99.0.0"));
    }
}

/// `export` writes a program that is compiled against the project's own, older crates. So that
/// program is a host of the release, which is given a plugin of today.
#[test]
fn a_project_is_exported_and_its_old_host_runs_a_new_plugin() {
    for release in releases() {
        let folder = unpack(&release);
        let says = r#"info!("{:?}", app.get_value("Absent").map_err(|error| error.kind()));"#;
        let new = Plugin::counter("modern").system("ask", says);
        folder.write(format!("keepsake/mods/{}", new.file_name()), new.bytes());
        folder.write("keepsake/rekindle.toml", "plugins = ['mods']");
        let mut export = folder.command(&["export", "keepsake", "--headless", "--out", "out"]);
        export.args(["--profile", "dev"]);
        // Its lock file may name versions that nothing else has fetched.
        Finished::run(share_builds(&mut export).env_remove("CARGO_NET_OFFLINE")).success();
        let mut game = Command::new(folder.path("out/keepsake"));
        let ran = Finished::run(game.args(["--json", "--fps", "0", "--frames", "10"]));
        assert_eq!(ran.events("loaded")[0].text("module"), "keepsake");
        assert_eq!(ran.events("loaded")[1].text("module"), "modern");
        let kind = if release.ends_with("0.1.0") { "Err(Other)" } else { "Err(NotFound)" };
        crate::support::assert_mentions(ran.success(), &[kind]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugin_in_c_builds_with_its_own_headers_and_with_todays() {
    for release in releases() {
        let folder = unpack(&release);
        folder.rekindle(&["new", "--lang", "c", "today/top"]).success();
        fs::copy(folder.path("top/plugin.c"), folder.path("today/top/plugin.c")).unwrap();
        for project in ["top", "today/top"] {
            Finished::run(Command::new("make").current_dir(folder.path(project))).success();
            let library = format!("{project}/plugins/libtop.so");
            let checked = folder.rekindle(&["check", "--strict", &library]).success();
            crate::support::assert_mentions(checked, &["top::Spin"]);
        }
    }
}
