//! Assets, as their files and their loaders change.

use std::fs;

use crate::support::{Folder, Host, Plugin, assert_mentions, eventually};

/// Loads `assets/level.txt`, and shows its value and state.
fn reader() -> Plugin {
    Plugin::new("game")
        .items(
            r#"#[derive(Reflect, Debug)] struct Level { text: String }
            #[derive(Reflect)] struct Current(Handle<Level>);
            fn parse(bytes: &[u8]) -> Result<Level, String> {
                match std::str::from_utf8(bytes).unwrap() {
                    "" | "bad" => Err("no level in here".into()),
                    "boom" => panic!("oops"),
                    text => Ok(Level { text: format!("v1 {text}") }),
                }
            }"#,
        )
        .build(r#"app.assets.add_loader(&["txt"], parse);"#)
        .start(r#"let level = app.assets.load("level.txt"); app.insert_resource(Current(level));"#)
        .show(
            "let level = app.get_resource::<Current>().unwrap().0;
            (app.assets.get(level), app.assets.state(level))",
        )
}

fn run(plugin: &Plugin, content: &str) -> Host {
    let folder = Folder::with(&[plugin]);
    folder.write("assets/level.txt", content);
    folder.run(&[])
}

#[track_caller]
fn wait_for(host: &Host, parts: &[&str]) {
    host.wait_value("Shown", |shown| {
        parts.iter().all(|part| shown.as_str().is_some_and(|shown| shown.contains(part)))
    });
}

#[test]
fn a_handle_survives_a_reload_and_the_new_loader_reads_the_file_again() {
    let mut host = run(&reader(), "one");
    wait_for(&host, &["v1 one", "Loaded"]);
    host.reload(&reader().edit("v1", "v2"));
    wait_for(&host, &["v2 one", "Loaded"]);
    host.write("assets/level.txt", "two");
    wait_for(&host, &["v2 two", "Loaded"]);
    host.quit();
}

#[test]
fn a_paused_game_reads_its_assets_and_the_next_step_has_them() {
    let plugin = reader()
        .edit(
            r#""boom" => panic!("oops")"#,
            r#""two" => Ok(Level { text: (info!("loading two"), "v1 two").1.into() })"#,
        )
        .start(r#"app.assets.load::<Level>("other.txt");"#);
    let mut host = run(&plugin, "one");
    wait_for(&host, &["v1 one"]);
    host.ctl(&["pause"]);
    host.write("assets/level.txt", "two");
    host.wait_log("loading two");
    // Loads are taken in by turn, so this error comes after that value.
    host.write("assets/other.txt", "bad");
    host.wait_log("no level in here");
    host.ctl(&["step"]);
    assert_mentions(host.get("Shown").to_string(), &["v1 two"]);
    host.quit();
}

#[test]
fn a_run_with_no_clock_has_each_asset_in_the_next_frame() {
    let slow =
        "{ std::thread::sleep(std::time::Duration::from_millis(200)); format!(\"v1 {text}\") }";
    let plugin = reader().edit(r#"format!("v1 {text}")"#, slow).system(
        "check",
        "assert!(app.assets.get(app.get_resource::<Current>().unwrap().0).is_some());",
    );
    let folder = Folder::with(&[&plugin]);
    folder.write("assets/level.txt", "one");
    folder.run_to_end(&["--fps", "0", "--dt", "0.01", "--frames", "3"]).success();
}

#[test]
fn every_way_of_saving_is_followed() {
    let mut host = run(&reader(), "first");
    let path = host.path("assets/level.txt");
    let rename_over = |text: &str| drop(host.write(&path, text));
    let move_away = |text: &str| {
        fs::rename(&path, path.with_extension("txt~")).unwrap();
        fs::write(&path, text).unwrap();
    };
    let truncate = |text: &str| fs::write(&path, text).unwrap();
    let saves: [&dyn Fn(&str); 3] = [&rename_over, &move_away, &truncate];
    for (number, save) in saves.iter().flat_map(|save| [save, save]).enumerate() {
        host.write("assets/.level.txt.swp", "swap");
        save(&format!("save {number}"));
        wait_for(&host, &[&format!("v1 save {number}"), "Loaded"]);
    }
    host.quit();
}

#[test]
fn a_broken_asset_keeps_its_last_good_version_and_names_the_cause() {
    let mut host = run(&reader(), "one");
    wait_for(&host, &["v1 one"]);
    host.write("assets/level.txt", "bad");
    wait_for(&host, &["v1 one", "Failed", "no level in here"]);
    assert_mentions(host.wait_log("no level in here").text("message"), &["level.txt"]);
    fs::remove_file(host.path("assets/level.txt")).unwrap();
    wait_for(&host, &["v1 one", "Failed"]);
    host.write("assets/level.txt", "two");
    wait_for(&host, &["v1 two", "Loaded"]);
    host.quit();
}

#[test]
fn a_loader_that_panics_is_reported_once_and_a_mended_one_loads() {
    let mut host = run(&reader(), "boom");
    wait_for(&host, &["None", "Failed", "oops"]);
    host.reload(&reader().edit(r#""boom" => panic!("oops"),"#, ""));
    wait_for(&host, &["v1 boom", "Loaded"]);
    let reports: Vec<_> =
        host.stdout().lines().filter(|it| it.contains("oops")).map(str::to_owned).collect();
    assert_eq!(reports.len(), 1, "{reports:?}");
    assert_mentions(&reports[0], &[&reader().place_of("oops")]);
    host.quit();
}

#[test]
fn a_host_that_starts_with_a_broken_plugin_and_a_broken_asset_loads_both_when_mended() {
    let mut host = run(&reader().build("panic!();"), "bad");
    host.offer(&reader(), "loaded");
    wait_for(&host, &["None", "Failed"]);
    host.write("assets/level.txt", "one");
    wait_for(&host, &["v1 one", "Loaded"]);
    host.quit();
}

#[test]
fn an_asset_folder_that_comes_later_is_found() {
    let mut host = Host::run(&[&reader()]);
    wait_for(&host, &["None", "Failed"]);
    host.write("assets/level.txt", "one");
    wait_for(&host, &["v1 one", "Loaded"]);
    host.quit();
}

#[test]
fn the_last_good_version_migrates_with_its_type() {
    let mut host = run(&reader(), "one");
    wait_for(&host, &["v1 one"]);
    host.write("assets/level.txt", "bad");
    wait_for(&host, &["Failed"]);
    let v2 = reader().edit("{ text: String }", "{ stars: u64, text: String }");
    host.reload(&v2.edit("Level { text: format", "Level { stars: 3, text: format"));
    wait_for(&host, &[r#"Level { stars: 0, text: "v1 one" }"#, "Failed"]);
    host.quit();
}

#[test]
fn a_load_in_progress_holds_up_no_reload_and_its_result_is_not_used() {
    let slow = reader().edit(
        r#""boom" => panic!("oops"),"#,
        r#""slow" => {
            std::fs::write("loading", "").unwrap();
            while !std::path::Path::new("go").exists() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            Ok(Level { text: "stale".into() })
        }"#,
    );
    let mut host = run(&slow, "slow");
    eventually("the loader to run", || host.path("loading").exists());
    host.reload(&reader().edit("v1", "v2"));
    host.write("go", "");
    wait_for(&host, &["v2 slow", "Loaded"]);
    host.wait_for_builds(1);
    assert_mentions(host.shown(&slow), &["v2 slow"]);
    host.quit();
}

#[test]
fn a_snapshots_handles_load_in_another_process() {
    let mut first = run(&reader(), "one");
    first.ctl(&["save", "saved"]);
    first.quit();
    first.write("assets/level.txt", "two");
    let mut second = first.run(&["--load", "saved"]);
    wait_for(&second, &["v1 two", "Loaded"]);
    second.quit();
}

#[test]
fn a_path_cannot_leave_the_asset_folder() {
    let plugin = Plugin::new("game").show(
        r#"let outside = std::path::absolute("outside.txt").unwrap();
        ["../outside.txt", "a/../../outside.txt", outside.to_str().unwrap(), "level.txt"]
            .map(|path| app.assets.try_load::<String>(path).is_ok())"#,
    );
    let host = run(&plugin, "one");
    host.write("outside.txt", "private");
    assert_eq!(host.shown(&plugin), "[false, false, false, true]");
}
