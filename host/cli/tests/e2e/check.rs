//! `rekindle check`.

use crate::support::{Folder, Json, Plugin, Types, assert_mentions, json};

/// Checks a plugin, with `old.so` and `other.so` at hand, and gives the report.
#[track_caller]
fn report(folder: &Folder, plugin: &Plugin, args: &[&str]) -> Json {
    folder.write("new.so", plugin.bytes());
    let checked =
        folder.rekindle(&[&["check", "new.so", "--json", "--frames", "3"], args].concat());
    let report: Json = checked.stdout.parse().unwrap_or_else(|_| panic!("{checked:?}"));
    assert_eq!(checked.code, Some(i32::from(report["passed"] == false)), "{checked:?}");
    assert_eq!(folder.runtime_dir().read_dir().unwrap().count(), 0, "private files are left");
    report
}

/// Checks the verdict on one step, and what was found in it.
#[track_caller]
fn assert_step(report: &Json, name: &str, verdict: &str, parts: &[&str]) {
    let step = report["steps"].as_array().unwrap().iter().find(|step| step["name"] == name);
    let step = step.unwrap_or_else(|| panic!("no step `{name}` in {report:#}"));
    assert_eq!(step["verdict"], verdict, "{report:#}");
    assert_mentions(step["findings"].to_string(), parts);
    assert!(verdict != "failed" || report["passed"] == false);
}

#[track_caller]
fn against(old: &Plugin, new: &Plugin) -> Json {
    let folder = Folder::new();
    folder.write("old.so", old.bytes());
    report(&folder, new, &["--against", "old.so"])
}

/// Misbehaves as the file `way` says.
fn wayward() -> Plugin {
    Plugin::counter("game")
        .items(
            r#"#[derive(Reflect)] struct Seed(u32, f32);
            fn is(way: &str) -> bool { std::fs::read_to_string("way").is_ok_and(|it| it == way) }"#,
        )
        .build(
            r#"let now = std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos();
            app.insert_resource(Seed(if is("random") { now } else { 0 }, f32::NAN));"#,
        )
        .resume(
            r#"if is("thread") { std::thread::spawn(|| loop { std::thread::park() }); }
            if is("file") { std::mem::forget(std::fs::File::open("way")); }
            if is("drift") { app.resources.get_mut::<Seed>().unwrap().0 += 1; }"#,
        )
        .suspend(r#"assert!(!is("suspend"), "not now");"#)
        .system(
            "err",
            r#"println!("noise");
            assert!(!is("panic"), "oh no");
            if is("log") { warn!("mind the gap"); }
            if is("crash") { unsafe { (8 as *mut u8).write_volatile(1) } }
            if is("exit") { std::process::exit(0) }
            while is("hang") { std::thread::yield_now() }"#,
        )
}

#[track_caller]
fn misbehaving(way: &str, args: &[&str]) -> Json {
    let folder = Folder::new();
    folder.write("way", way);
    report(&folder, &wayward(), args)
}

#[test]
fn a_sound_plugin_is_described_and_passes() {
    let folder = Folder::new();
    let report = report(&folder, &wayward(), &["--strict"]);
    let steps = ["load", "frames", "reload", "snapshot", "removal"];
    let steps = steps.map(|name| json!({ "name": name, "verdict": "ok", "findings": [] }));
    assert_eq!((&report["steps"], &report["passed"]), (&json!(steps), &json!(true)));

    let plugin = &report["plugin"];
    assert_eq!(plugin["abi"], rekindle_abi::VERSION.to_string());
    assert_eq!(plugin["systems"][0], json!({ "name": "game.tick", "phase": "Update" }));
    assert_eq!(plugin["types"][0]["parts"], json!({ "Count.by": "String", "Count.frames": "u64" }));

    let text = folder.rekindle(&["check", "new.so"]).success();
    assert_mentions(
        &text,
        &["game.tick (Update)", "game::Count", "rekindle.scene/1", "rustc", "passed"],
    );
    assert!(!text.contains("noise"));
}

#[test]
fn faults_fail_the_step_that_they_happen_in() {
    for (way, step, parts) in [
        ("panic", "frames", ["game.err", "oh no"]),
        ("crash", "frames", ["game.err", "SIGSEGV"]),
        ("exit", "frames", ["game.err", "app.exit"]),
        ("suspend", "reload", ["suspend", "not now"]),
        ("thread", "removal", ["thread", "suspend"]),
    ] {
        assert_step(&misbehaving(way, &[]), step, "failed", &parts);
    }
    assert_step(
        &misbehaving("hang", &["--timeout", "3"]),
        "frames",
        "failed",
        &["game.err", "--timeout"],
    );
}

#[test]
fn doubts_are_warnings_that_fail_only_a_strict_check() {
    for (way, step, part) in [
        ("random", "reload", "Seed: `build` gave it another"),
        ("drift", "snapshot", "resources.game::Seed.0"),
        ("file", "removal", "/way is still open"),
        ("log", "frames", "mind the gap"),
    ] {
        let report = misbehaving(way, &[]);
        assert_step(&report, step, "warning", &[part]);
        assert_eq!(report["passed"], true);
    }
    assert_eq!(misbehaving("log", &["--strict"])["passed"], false);
}

#[test]
fn files_that_are_no_plugins_are_named() {
    let folder = Folder::new();
    folder.write("notes.txt", "not a library\n".repeat(100));
    assert_mentions(
        folder.rekindle(&["check", "notes.txt"]).failure(1),
        &["notes.txt", "not a library"],
    );
    assert_mentions(folder.rekindle(&["check", "absent.so"]).failure(1), &["absent.so"]);
    assert_mentions(folder.rekindle(&["check", "plugins"]).failure(1), &["not a file"]);
    folder.rekindle(&["check"]).failure(2);
}

#[test]
fn a_plugin_is_checked_with_those_that_it_needs() {
    let user = Plugin::new("user")
        .build(r#"app.add_system(Schedule::Update, |_| {}).after("game.tick");"#);
    let folder = Folder::new();
    assert_step(&report(&folder, &user, &[]), "load", "failed", &["game.tick", "--with"]);
    folder.write("other.so", Plugin::counter("game").bytes());
    let report = report(&folder, &user, &["--with", "other.so", "--strict"]);
    assert_eq!((&report["passed"], &report["plugin"]["types"]), (&json!(true), &json!([])));
}

#[test]
fn what_happens_to_saved_state_is_told() {
    let old = Plugin::counter("game");
    let grown = against(&old, &old.edit("by: String", "by: String, best: u8"));
    assert_step(&grown, "migration", "ok", &["Count.best"]);
    assert_step(&grown, "users", "ok", &[]);

    let renamed = against(&old, &old.edit("frames", "ticks"));
    assert_step(&renamed, "migration", "warning", &["Count.frames", "parked", "was"]);
    assert_step(&renamed, "users", "warning", &["Count.frames", "by path"]);

    let edited = old.edit("Count::default()", "Count { frames: 9, by: String::new() }");
    assert_step(&against(&old, &edited), "migration", "ok", &[]);
}

#[test]
fn a_real_saved_game_can_stand_in_for_the_old_versions() {
    let old = Plugin::counter("game");
    let mut host = crate::support::Host::run(&[&old]);
    host.set("Count.frames", 1000);
    host.ctl(&["save", "saved"]);
    host.quit();
    let (folder, narrow) = (Folder::new(), old.edit("frames: u64", "frames: u8"));
    folder.write("old.so", old.bytes());
    assert_step(
        &report(&folder, &narrow, &["--against", "old.so"]),
        "migration",
        "warning",
        &["u8"],
    );
    let saved = host.path("saved");
    let report =
        report(&folder, &narrow, &["--against", "old.so", "--load", saved.to_str().unwrap()]);
    assert_step(&report, "migration", "failed", &["frames"]);
}

#[test]
fn users_break_where_a_shared_type_or_a_named_system_changes() {
    let types =
        Types::new("shapes", "#[derive(Reflect, Default)] pub struct Body { pub mass: f32 }");
    let old = Plugin::counter("game").uses(&types).build("app.init_resource::<shapes::Body>();");
    let new =
        old.uses(&types.edit("pub mass", "pub drag: f32, pub mass")).edit("game.tick", "game.step");
    let report = against(&old, &new);
    assert_step(&report, "migration", "ok", &[]);
    assert_step(&report, "users", "failed", &["shapes::Body", "Body.drag", "game.tick"]);
}

#[test]
fn services_may_grow_and_only_a_new_major_version_may_break_them() {
    let source = Plugin::new("physics")
        .items("#[derive(Reflect)] struct Ray { length: f32 } impl Service for Ray { type Reply = bool; }")
        .build("app.add_service(|_, _: &Ray| true);")
        .source();
    let old = Plugin::from_source("physics", &source).edit(
        "fn name(",
        r#"fn metadata(&self) -> Metadata {
            Metadata::new().version("1.4.0").description("Rays").license("MIT").optional("sky", "2")
        }
        fn name("#,
    );
    let folder = Folder::new();
    folder.write("old.so", old.bytes());
    let text = folder.rekindle(&["check", "old.so"]).success();
    assert_mentions(text, &["1.4.0", "Rays", "MIT", "sky 2 (optional)", "physics::Ray -> bool"]);

    assert_step(&against(&old, &old.edit("length", "wide: bool, length")), "users", "ok", &[]);
    let broken = old.edit("length", "reach");
    assert_step(&against(&old, &broken), "users", "failed", &["physics::Ray", "Ray.length"]);
    let announced = against(&old, &broken.edit("1.4.0", "2.0.0"));
    assert_step(&announced, "users", "ok", &["Ray.length", "2.0.0"]);
}
