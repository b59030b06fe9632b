//! `rekindle dev`.

use std::fs;

use crate::project::{Project, module, share_builds, shared, spawn};
use crate::support::*;

/// A plugin that logs `says` and the value of `expression` whenever it is built.
pub fn saying(name: &str, items: &str, expression: &str) -> String {
    module(name, items, &format!("info!(\"says {{}}.\", {expression});"))
}

pub fn project_saying(name: &str, items: &str, expression: &str) -> Project {
    let project = Project::new(name);
    project.write("src/lib.rs", saying(name, items, expression));
    project
}

#[track_caller]
pub fn hear(host: &mut Host, text: &str) {
    host.wait_log(&format!("says {text}."));
}

/// Lets a second of play pass, in which the builder looks at its inputs twice.
pub fn idle(host: &Host) {
    let frame = || host.ctl(&["status"])["frame"].as_u64().unwrap();
    let start = frame();
    eventually("frames", || frame() > start + 60);
}

#[cfg(unix)]
fn write_script(project: &Project, file: &str, body: &str) {
    project.write(file, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(file), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
}

/// While the file `hold` exists, a compiler that has done its work writes its process id to `held`
/// and does not end.
#[cfg(unix)]
fn add_brake(project: &Project) {
    let script = r#""$@" || exit
        case "$*" in *src/lib.rs*) ;; *) exit ;; esac
        while [ -e hold ]; do echo $$ > held.new; mv held.new held; sleep 0.02; done"#;
    write_script(project, "brake", script);
    project.write(".cargo/config.toml", "build.rustc-workspace-wrapper = './brake'");
}

#[cfg(unix)]
fn wait_for_brake(project: &Project) -> String {
    let limit = std::time::Duration::from_secs(1200);
    eventually_within(limit, "the compiler", || fs::read_to_string(project.path("held")).ok())
}

#[test]
fn errors_are_shown_while_the_old_code_runs_on() {
    let project = Project::new("mended");
    project.edit("src/lib.rs", "speed: 0.5", "speed: \"fast\"");
    let mut host = project.dev(&[]);
    let failed = host.wait("build_failed");
    assert_mentions(failed.text("diagnostics"), &["error[E0308]", "--> src/lib.rs:"]);
    assert!(!failed.text("diagnostics").contains('\x1b'));
    assert_eq!(host.ctl(&["status"])["frame"], 0);

    project.edit("src/lib.rs", "\"fast\"", "1.0");
    host.wait("ready");
    host.set("Stats.turns", 1000);

    project.edit("src/lib.rs", "speed: 1.0", "speed: 3.0,,");
    host.wait("build_failed");
    let turns = host.get("Stats.turns");
    host.wait_value("Stats.turns", |now| *now != turns);

    project.edit("src/lib.rs", ",,", "");
    host.wait("reloaded");
    assert_eq!(host.get("top/Spin.speed"), 3.0);
    assert!(host.get("Stats.turns").as_f64().unwrap() > 1000.0);
    host.quit();
}

#[test]
fn every_kind_of_input_is_followed() {
    let project = project_saying("inputs", "", "0");
    let mut host = project.dev(&[]);
    hear(&mut host, "0");

    // A module and an included file, each named before it exists.
    project.write("src/lib.rs", saying("inputs", "mod later;", "later::TEXT"));
    host.wait("build_failed");
    project.write("src/later.rs", "pub const TEXT: &str = include_str!(\"../../note.txt\");");
    host.wait_for("build_failed", |event| event.text("diagnostics").contains("note.txt"));
    for text in ["first", "second"] {
        project.write("../note.txt", text);
        hear(&mut host, text);
    }

    // A path dependency outside the project, with one of its own that starts out broken.
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
    project.write("../near/Cargo.toml", manifest("near") + "far.path = '../far'");
    project.write("../near/src/lib.rs", "pub use far::TEXT;");
    project.write("../far/Cargo.toml", "[package");
    project.write("../far/src/lib.rs", "pub const TEXT: &str = \"far\";");
    project.edit("Cargo.toml", "[dependencies]", "[dependencies]\nnear.path = '../near'");
    project.write("src/lib.rs", saying("inputs", "", "near::TEXT"));
    host.wait_for("build_failed", |event| event.text("diagnostics").contains("unclosed table"));
    project.write("../far/Cargo.toml", manifest("far"));
    hear(&mut host, "far");
    project.edit("../far/src/lib.rs", "far", "farther");
    hear(&mut host, "farther");

    // A build script, and the folder that it reads.
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=levels");
        let count = std::fs::read_dir("levels").unwrap().count();
        println!("cargo::rustc-env=LEVELS={count} levels");
    }"#;
    project.write("build.rs", script);
    project.write("src/lib.rs", saying("inputs", "", "env!(\"LEVELS\")"));
    host.wait_for("build_failed", |event| event.text("diagnostics").contains("custom build"));
    project.write("levels/one", "");
    hear(&mut host, "1 levels");
    project.write("levels/two", "");
    hear(&mut host, "2 levels");

    // Cargo's configuration.
    project.write(".cargo/config.toml", "env.MOTTO = 'configured'");
    project.write("src/lib.rs", saying("inputs", "", "env!(\"MOTTO\")"));
    hear(&mut host, "configured");
    project.edit(".cargo/config.toml", "configured", "reconfigured");
    hear(&mut host, "reconfigured");
    host.quit();
}

#[test]
fn a_build_script_that_names_no_inputs_is_followed_but_not_in_circles() {
    let project = project_saying("scripted", "", "include_str!(\"made.txt\")");
    let script = r#"use std::io::Write;
        fn main() {
            std::fs::write("src/made.txt", std::fs::read("word.txt").unwrap()).unwrap();
            let log = std::fs::File::options().create(true).append(true).open("log.txt");
            writeln!(log.unwrap(), "ran").unwrap();
        }"#;
    project.write("build.rs", script);
    project.write("word.txt", "first");
    let mut host = project.dev(&[]);
    hear(&mut host, "first");
    for _ in 0..2 {
        host.wait("build_finished");
    }
    idle(&host);
    assert_eq!(host.events("build_started").len(), 2);

    project.write("word.txt", "second");
    hear(&mut host, "second");
    host.quit();
}

#[test]
fn members_come_and_go() {
    let project = project_saying("members", "", "0");
    project.rekindle(&["new", "parts/members-a"]).success();
    project.edit("Cargo.toml", "\"parts/members-a\"", "\"parts/*\"");
    let mut host = project.dev(&[]);
    host.wait("ready");

    let manifest = project.read("Cargo.toml");
    project.rekindle(&["new", "parts/members-b"]).success();
    assert_eq!(project.read("Cargo.toml"), manifest);
    let library = host.wait_for("loaded", |event| event["module"] == "members-b")["path"].clone();

    project.folder.remove_dir(project.path("parts/members-b"));
    host.wait_for("removed", |event| event["module"] == "members-b");
    host.quit();

    assert!(fs::exists(library.as_str().unwrap()).unwrap());
    let loaded = |args: &[&str]| {
        let ran = project.dev(&[&["--frames", "1"], args].concat()).finish();
        Vec::from_iter(ran.events("loaded").iter().map(|event| event.text("module").to_owned()))
    };
    assert_eq!(loaded(&[]), ["members", "members-a"]);
    assert_eq!(loaded(&["-p", "members-a"]), ["members-a"]);
    assert_eq!(loaded(&["--exclude", "members-a"]), ["members"]);
    let wrong = project.dev(&["--no-watch", "-p", "member"]).finish().failure(1);
    assert_mentions(wrong, &["no plugin `member`", "`members`"]);
}

#[test]
fn each_way_of_saving_is_one_build_and_litter_is_none() {
    let source = |text: &str| saying("editors", "", &format!("{text:?}"));
    let project = project_saying("editors", "", "0");
    project.write("old.txt", source("backup"));
    let mut host = project.dev(&[]);
    hear(&mut host, "0");

    let (file, aside) = (project.path("src/lib.rs"), project.path("src/lib.rs~"));
    for round in 1..=2 {
        project.write("src/lib.rs.tmp", source(&format!("renamed {round}")));
        fs::rename(project.path("src/lib.rs.tmp"), &file).unwrap();
        hear(&mut host, &format!("renamed {round}"));

        fs::rename(&file, &aside).unwrap();
        project.write("src/lib.rs", source(&format!("remade {round}")));
        hear(&mut host, &format!("remade {round}"));

        project.write("src/lib.rs", source(&format!("rewritten {round}")));
        hear(&mut host, &format!("rewritten {round}"));
    }
    // Cargo by itself would take this older file for one that it has seen.
    fs::rename(project.path("old.txt"), &file).unwrap();
    hear(&mut host, "backup");

    for litter in ["src/.lib.rs.swp", "src/#lib.rs#", "src/.#lib.rs", "src/4913", "notes.md"] {
        project.write(litter, "litter");
    }
    idle(&host);
    assert_eq!(host.events("build_started").len(), 8);
    assert_eq!(host.events("build_failed").len(), 0);
    host.quit();
}

#[cfg(unix)]
#[test]
fn saves_during_a_build_are_part_of_it() {
    let project = project_saying("burst", "", "0");
    add_brake(&project);
    let mut host = project.dev(&[]);
    hear(&mut host, "0");

    project.write("hold", "");
    project.write("src/lib.rs", saying("burst", "", "1"));
    wait_for_brake(&project);
    for number in 2..=9 {
        project.write("src/lib.rs", saying("burst", "", &number.to_string()));
    }
    eventually("progress", || host.stderr().matches("Compiling burst").count() > 0);
    fs::remove_file(project.path("hold")).unwrap();

    hear(&mut host, "9");
    host.quit();
    assert_eq!(host.logs("burst"), ["says 0.", "says 9."]);
    assert_eq!(host.events("build_started").len(), 2);
}

#[cfg(unix)]
#[test]
fn quitting_ends_the_compiler() {
    let project = project_saying("abandoned", "", "0");
    add_brake(&project);
    project.write("hold", "");
    let mut host = project.dev(&[]);
    let compiler = wait_for_brake(&project);
    host.signal("INT");
    assert_eq!(host.finish().code, Some(0));
    eventually("the compiler's end", || {
        let status = fs::read_to_string(format!("/proc/{}/status", compiler.trim()));
        !status.is_ok_and(|status| !status.contains("zombie"))
    });
}

#[test]
fn plugins_that_share_a_type_swap_together() {
    let project = Project::new("pair");
    project.rekindle(&["new", "pair-two"]).success();
    let types = "[package]\nname = 'pair-types'\nedition = '2024'\n\
                 [dependencies]\nrekindle-api.workspace = true";
    project.write("types/Cargo.toml", types);
    let score = "#[derive(rekindle_api::Reflect, Default)] pub struct Score { pub points: u32 }";
    project.write("types/src/lib.rs", score);
    for (dir, name, path) in [(".", "pair", "types"), ("pair-two", "pair-two", "../types")] {
        let needs = format!("[dependencies]\npair-types.path = '{path}'");
        project.edit(&format!("{dir}/Cargo.toml"), "[dependencies]", &needs);
        let build = "app.init_resource::<pair_types::Score>();";
        project.write(&format!("{dir}/src/lib.rs"), module(name, "", build));
    }
    let mut host = project.dev(&[]);
    host.wait("ready");
    host.set("Score.points", 7);

    project.edit("types/src/lib.rs", "pub points: u32", "pub combo: u8, pub points: f64");
    let (first, second) = (host.wait("reloaded"), host.wait("reloaded"));
    assert_eq!(first["frame"], second["frame"]);
    assert_eq!(host.get("Score.points"), 7.0);
    assert_eq!(host.events("waiting").len(), 0);
    host.quit();
}

#[test]
fn the_features_and_the_target_folder_are_the_users() {
    let project = project_saying("my-plugin", "", "cfg!(feature = \"loud\")");
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nloud = []\n");
    let target = shared("target").to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/");
    project.write(".cargo/config.toml", format!("build.target-dir = {target:?}"));
    let mut command = project.dev_command(&["--features", "loud"]);
    command.env_remove("CARGO_TARGET_DIR");
    let mut host = spawn(&project.folder, command);
    hear(&mut host, "true");
    let path = std::path::PathBuf::from(host.wait("loaded").text("path"));
    assert!(path.starts_with(std::path::absolute(shared("target")).unwrap()), "{path:?}");
    assert!(path.ends_with(format!("debug/{}", library("my_plugin"))), "{path:?}");

    project
        .write("src/lib.rs", module("my-plugin", "", "std::env::set_current_dir(\"/\").unwrap();"));
    host.wait("reloaded");
    project.write("src/lib.rs", saying("my-plugin", "", "\"elsewhere\""));
    hear(&mut host, "elsewhere");
    assert!(!project.path("target").exists());
    host.quit();
}

#[cfg(unix)]
#[test]
fn cargo_runs_in_the_project_and_is_free_to_choose_its_toolchain() {
    let project = Project::new("toolchain");
    let script = "echo \"in $PWD with ${RUSTUP_TOOLCHAIN-its own}\" >&2; exit 1";
    write_script(&project, "bin/cargo", script);
    let mut command = project.dev_command(&["--no-watch"]);
    command.env("PATH", project.path("bin")).env("RUSTUP_TOOLCHAIN", "that of `cargo run`");
    assert_mentions(Finished::run(&mut command).failure(1), &["my game with its own"]);

    command.env("PATH", project.path("src"));
    assert_mentions(Finished::run(&mut command).failure(1), &["cargo could not be run"]);
}

#[test]
fn after_a_crash_the_next_edit_is_built_and_backtraces_have_lines() {
    let project = Project::new("crashing");
    let mut host = project.dev(&[]);
    host.wait("ready");
    host.set("Stats.turns", 1000);

    let line = project.read("src/lib.rs").lines().position(|it| it.starts_with("fn report"));
    project.edit(
        "src/lib.rs",
        "fn report(app: &mut App) -> Result {",
        "fn report(app: &mut App) -> Result { fail();",
    );
    project.write("src/lib.rs", project.read("src/lib.rs") + "fn fail() { std::process::abort() }");
    let fault = host.wait("faulted");
    assert_mentions(fault.text("backtrace"), &[&format!("src/lib.rs:{}", line.unwrap() + 1)]);
    host.wait("recovered");
    // The fresh process has cargo build the same bytes, and so leaves the module paused.
    eventually("the next build", || host.events("build_finished").len() == 3);
    idle(&host);
    assert_eq!(host.events("reloaded").len(), 1);

    host.skip_events();
    project.edit("src/lib.rs", "std::process::abort()", "info!(\"mended\")");
    host.wait_log("mended");
    assert_eq!(host.events("removed").len(), 0);
    host.quit();
}

#[test]
fn errors_have_cargos_colours_unless_those_are_unwanted() {
    let project = project_saying("colours", "", "missing");
    let stderr = |variable: &str| {
        let mut command = project.folder.command(&["dev", "--headless", "--no-watch"]);
        share_builds(&mut command).current_dir(project.path("src"));
        let ended = Finished::run(command.env("CLICOLOR_FORCE", "1").env(variable, "1"));
        assert_mentions(&ended.stderr, &["cannot find value `missing`"]);
        ended.failure(1)
    };
    assert!(stderr("CLICOLOR").contains('\x1b'));
    assert!(!stderr("NO_COLOR").contains('\x1b'));
}

#[test]
fn a_folder_without_a_project_is_an_error() {
    let folder = Folder::new();
    assert_mentions(folder.rekindle(&["dev"]).failure(1), &["no Cargo.toml", "rekindle new"]);
    assert_mentions(folder.rekindle(&["dev", "nowhere"]).failure(1), &["no project at nowhere"]);
}

#[cfg(unix)]
#[test]
fn keys_steer_the_game_and_the_terminal_is_put_back() {
    use std::io::Write;
    use std::process::Command;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    use rustix::termios::{LocalModes, tcgetattr};

    let project = Project::new("keyed");
    let mut keyboard = fs::File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let terminal = ptsname(&keyboard, []).unwrap().into_string().unwrap();
    let mut screen = keyboard.try_clone().unwrap();
    let echoes = |it: &fs::File| tcgetattr(it).unwrap().local_modes.contains(LocalModes::ECHO);

    // The first terminal that a new session opens becomes its own.
    let mut command = Command::new("setsid");
    command.args(["sh", "-c", r#"exec "$@" <"$0" >"$0""#, &terminal]);
    let dev = project.dev_command(&[]);
    command.arg(dev.get_program()).args(dev.get_args());
    command.envs(dev.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut host = spawn(&project.folder, command);
    host.wait_value("Stats.turns", |_| true);
    std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
    assert!(!echoes(&keyboard));

    let mut press = |key: &str| keyboard.write_all(key.as_bytes()).unwrap();
    let status = |field: &str| host.ctl(&["status"])[field].clone();
    press(" ");
    eventually("the pause", || status("paused") == true);
    let frame = status("frame").as_u64().unwrap();
    press("s");
    eventually("the step", || status("frame") == frame + 1);

    host.set("Stats.turns", 1000);
    press("r");
    host.wait_value("Stats.turns", |turns| *turns == 0.0);

    host.set("Stats.turns", 1000);
    let retyped = "#[derive(Reflect, Default)] struct Stats { turns: u8 }";
    project.write("src/lib.rs", module("keyed", retyped, "app.init_resource::<Stats>();"));
    let limit = std::time::Duration::from_secs(1200);
    eventually_within(limit, "the refusal", || status("problems").get(0).cloned());
    press("f");
    host.wait_value("Stats.turns", |turns| *turns == 0);

    press(" ");
    eventually("the end of the pause", || status("paused") == false);
    press("q");
    assert_eq!(host.finish().code, Some(0));
    assert!(echoes(&keyboard));
}
