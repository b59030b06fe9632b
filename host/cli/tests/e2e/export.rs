//! `rekindle export`, and the tutorial that ends with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, backdate_sdk, export_site, module, share_builds, spawn};
use crate::support::{Finished, Folder, Host, Json, Plugin, assert_mentions};

const RUN: [&str; 6] = ["--fps", "0", "--dt", "0.013", "--frames", "1000"];

/// State that depends on the settings, the fixed step, the order of modules and that of rows.
const WORLD: &str = r#"
    #[derive(Reflect, Default)] struct Rules { pull: f32, note: String }
    #[derive(Reflect, Default)] struct Ball { speed: Vec3 }
    fn fall(app: &mut App) {
        let pull = app.resources.get::<Rules>().unwrap().pull;
        for (transform, ball) in app.scene.query::<(&mut Transform, &mut Ball)>() {
            ball.speed.y -= pull * app.time.delta;
            transform.translation += ball.speed * app.time.delta;
        }
        if app.time.fixed_step % 50 == 0 {
            app.scene.spawn("", (Transform::IDENTITY, Ball { speed: Vec3::ONE }));
        }
    }
    struct Late;
    impl Module for Late {
        fn name(&self) -> &'static str { "late" }
        fn build(&self, app: &mut App) {
            app.add_system(Schedule::Update, |app| app.resources.get_mut::<Rules>().unwrap().pull = 0.0);
        }
    }
    fn add_late(app: &mut App) {
        if app.time.frame == 10 {
            info!("adding a module that the settings disable");
            app.add_module(Late);
        }
    }
    fn save(app: &mut App) {
        if app.time.frame == 1000 {
            println!("printed");
            info!("the model reaches {}", app.assets.get(app.assets.load::<Mesh>("sail.gltf")).unwrap().max);
            app.save(std::env::var("STATE").unwrap()).unwrap();
        }
    }"#;
const BUILD: &str = r#"
    app.insert_resource(Rules { pull: 1.0, note: cfg!(feature = "deluxe").to_string() });
    app.add_system(Schedule::FixedUpdate, fall).after("a-drift.push");
    app.assets.load::<Mesh>("sail.gltf");
    app.add_prefab("ball", (Transform::IDENTITY, Ball { speed: Vec3::X }));
    app.spawn_scene("yard.scene.toml");
    app.add_system(Schedule::Last, add_late);
    app.add_system(Schedule::Last, save).priority(100);"#;
const DRIFT: &str = r#"
    app.scene.spawn("buoy", Transform::IDENTITY);
    app.add_system(Schedule::FixedUpdate, |app| {
        app.scene.query::<&mut Transform>().for_each(|it| it.translation *= 0.99);
    }).named("a-drift.push");"#;

/// One triangle, from the origin to (2, 3, 1).
const SAIL: &str = r#"{
    "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
    "accessors": [{
        "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [2, 3, 1]
    }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
    "buffers": [{
        "byteLength": 36,
        "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAQEAAAIA/"
    }]
}"#;

fn has_text(file: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text)
}

fn loaded(ran: &Finished) -> Vec<String> {
    ran.events("loaded").iter().map(|event| event.text("module").to_owned()).collect()
}

/// The events of a run, less what tells of where its files are.
fn story(ran: &Finished) -> Vec<Json> {
    let placeless = |line: &str| {
        let mut event: Json = line.parse().unwrap();
        let fields = event.as_object_mut().unwrap();
        fields.retain(|name, _| !["path", "pid", "control"].contains(&name.as_str()));
        if let Some(Json::String(message)) = fields.get_mut("message") {
            *message = message
                .rsplit("rekindle.toml")
                .next()
                .unwrap()
                .split(';')
                .next()
                .unwrap()
                .to_owned();
        }
        event
    };
    ran.stdout.lines().map(placeless).collect()
}

#[test]
fn an_exported_game_has_the_events_and_the_state_of_a_hot_loaded_one() {
    let (site, _turn) = export_site();
    let project = Project::at(site.join("game"), Folder::new(), "shipped");
    for plugin in ["shipped-drift", "shipped-cheats"] {
        project.rekindle(&["new", plugin]).success();
    }
    project.write("src/lib.rs", module("shipped", WORLD, BUILD));
    let hidden = format!("mod private {{ {} }}", module("a-drift", "", DRIFT));
    project.write("shipped-drift/src/lib.rs", hidden);
    let more = "[features]\ndeluxe = []\n[profile.release.package.shipped]\nopt-level = 3\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + more);
    let settings = "timestep = 0.01\nassets = 'art'\nlayers = ['sky']\ndisabled = ['late']\nresources.Rules.pull = 9.8\n";
    project.write("rekindle.toml", settings);
    for asset in ["art/deep/kept.txt", "art/dropped.txt", "art/kept.txt~"] {
        project.write(asset, "asset");
    }
    project.write("art/sail.gltf", SAIL);
    let yard = "[[entity]]\nprefab = 'ball'\nMeshRenderer.mesh = 'sail.gltf'\nSprite = {}\n";
    project.write("art/yard.scene.toml", yard);
    let chosen = ["--exclude", "shipped-cheats", "--features", "deluxe"];
    let out = project.folder.path("out");
    let export = |args: &[&str]| {
        let fixed = ["export", "--headless", "--out", out.to_str().unwrap()];
        project.rekindle(&[&fixed[..], &chosen, args].concat())
    };
    assert_mentions(export(&[]).failure(0), &["`release` profile", "Exported"]);

    let game = out.join("shipped");
    let play = |args: &[&str]| {
        let mut command = Command::new(&game);
        command.env("STATE", project.folder.path("exported")).current_dir("/");
        command.env("REKINDLE_DATA_DIR", project.folder.path("data"));
        Finished::run(command.args(["--headless", "--json"]).args(args))
    };
    let state = |file| {
        let mut state: Json =
            project.folder.rekindle(&["snapshot", file]).success().parse().unwrap();
        state["modules"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(|it| it["name"].to_string().replace("media", "renderer"));
        // A headless export has this module in place of the renderer.
        state.to_string().replace("\"media\"", "\"renderer\"")
    };
    let compare = |modules: &[&str]| {
        let exported = play(&RUN);
        assert_eq!((exported.code, exported.stderr.as_str()), (Some(0), "printed\n"));
        let mut dev = project.dev_command(&[&RUN[..], &chosen].concat());
        let hot = Finished::run(dev.env("STATE", project.folder.path("hot")));
        assert_eq!(loaded(&exported), modules);
        assert_mentions(&exported.stdout, &["the model reaches [2, 3, 1]"]);
        assert_eq!(loaded(&hot), modules);
        assert_mentions(state("exported"), &["9.8", "\"true\"", "buoy", "sky"]);
        assert_eq!(state("exported"), state("hot"));

        let built = hot
            .events("loaded")
            .into_iter()
            .filter_map(|it| it["path"].as_str().map(PathBuf::from));
        for library in built.filter(|path| !path.starts_with(&project.dir)) {
            let copy = project.folder.path("plugins").join(library.file_name().unwrap());
            fs::copy(library, copy).unwrap();
        }
        let mut run = project.folder.host_command("run", &RUN);
        run.arg(project.folder.path("plugins")).env("STATE", project.folder.path("ran"));
        assert_eq!(story(&Finished::run(run.current_dir(&project.dir))), story(&exported));
        assert_eq!(state("ran"), state("exported"));
    };
    compare(&["a-drift", "shipped", "late"]);
    assert!(out.join("assets/deep/kept.txt").exists() && !out.join("assets/kept.txt~").exists());
    for absent in
        ["shipped-cheats", "inotify_init", "rekindle_loader", "REKINDLE_SESSION", "wgpu_hal"]
    {
        assert!(!has_text(&game, absent), "the program has `{absent}`");
    }
    assert_mentions(play(&["--dt", "nan"]).failure(2), &["finite"]);
    assert_mentions(play(&["--control", "x"]).failure(2), &["--control"]);

    let mut command = Command::new(&game);
    command.env("REKINDLE_DATA_DIR", project.folder.path("data"));
    command.arg("--json").env("STATE", project.folder.path("ignored"));
    let mut running = Host::spawn(&project.folder, command);
    running.wait("ready");
    running.signal("TERM");
    assert_eq!(running.finish().code, Some(0));

    // Again, with a compiled plugin that sorts between the two linked ones.
    let compiled = Plugin::new("guest")
        .build("app.scene.spawn(\"guest\", Transform::from_xyz(1.0, 2.0, 3.0));");
    project.write(&format!("mods/{}", compiled.file_name()), compiled.bytes());
    let hats = Plugin::new("hats");
    project.write(&format!("mods/hats/{}", hats.file_name()), hats.bytes());
    project.write("mods/hats/assets/top.txt", "a hat");
    project.write("rekindle.toml", format!("plugins = ['mods']\n{settings}"));
    fs::remove_file(project.path("art/dropped.txt")).unwrap();
    fs::write(out.join("README"), "mine").unwrap();
    export(&["--profile", "dev"]).success();
    compare(&["a-drift", "guest", "hats", "shipped", "late"]);
    assert_eq!(fs::read(out.join("plugins/hats/assets/top.txt")).unwrap(), b"a hat");
    assert!(out.join("README").exists() && !out.join("assets/dropped.txt").exists());

    fs::write(out.join("plugins").join(compiled.file_name()), "garbage").unwrap();
    assert_mentions(play(&["--frames", "1"]).failure(1), &["rejected"]);
    fs::write(out.join("rekindle.toml"), "\ntimstep = 1").unwrap();
    assert_mentions(play(&["--frames", "1"]).failure(1), &["line 2", "`timestep`"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_unpacked_export_has_all_that_the_game_needs_and_nothing_else() {
    let (site, _turn) = export_site();
    let project = Project::at(site.join("game"), Folder::new(), "packed");
    project.rekindle(&["new", "packed-tools"]).success();
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        for (name, code, link) in [
            ("inner", "int inner(void) { return 41; }", "-lc"),
            ("outer", "int inner(void); int outer(void) { return inner() + 1; }", "-linner"),
        ] {
            let (source, library) = (format!("{out}/{name}.c"), format!("{out}/lib{name}.so"));
            std::fs::write(&source, code).unwrap();
            let words = ["-shared", "-fPIC", &source, "-o", &library, "-L", &out, link];
            assert!(std::process::Command::new("cc").args(words).status().unwrap().success());
        }
        println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=outer");
    }"#;
    project.write("build.rs", script);
    let manifest =
        "[package]\nname = 'packed-code'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']";
    project.write("code/Cargo.toml", manifest);
    project.write("code/src/lib.rs", r#"pub fn word() -> String { "\x1b[2J\nerror".into() }"#);
    project.edit(
        "Cargo.toml",
        "\n[dependencies]\n",
        "\n[dependencies]\npacked-code.path = 'code'\n",
    );
    let idle = "[profile.dev.package.packed-tools]\nopt-level = 1\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + idle);
    let (items, says) =
        ("unsafe extern \"C\" { safe fn outer() -> i32; }", "outer(), packed_code::word()");
    project.write("src/lib.rs", module("packed", items, &format!("info!(\"{{}} {{}}\", {says});")));
    project.write("rekindle.toml", "plugins = ['mods']");
    fs::create_dir(project.path("mods")).unwrap();
    project.write("private/diary.txt", "secret");
    std::os::unix::fs::symlink("../private", project.path("assets/outside")).unwrap();
    std::os::unix::fs::symlink("stage.scene.toml", project.path("assets/inside.toml")).unwrap();
    project.write("dist/my.save", "mine");

    let words = ["export", "--headless", "--out=dist", "--zip", "--profile=dev", "-p", "packed"];
    // The second replaces the first one's file.
    for _ in 0..2 {
        let exported = project.rekindle(&words);
        assert!(!exported.stderr.contains("did not match"), "{}", exported.stderr);
        assert_mentions(exported.success(), &["diary.txt is left out", "dist.zip"]);
    }
    let mut archive =
        zip::ZipArchive::new(fs::File::open(project.path("dist.zip")).unwrap()).unwrap();
    archive.extract(project.folder.path("player")).unwrap();
    let game = project.folder.path("player/dist");
    let has = ["assets/inside.toml", "assets/outside", "my.save"].map(|it| game.join(it).exists());
    assert_eq!(has, [true, false, false]);

    let late = Plugin::new("late").build(r#"info!("a player's mod");"#);
    fs::write(game.join("plugins").join(late.file_name()), late.bytes()).unwrap();
    let mut command = Command::new(game.join("packed"));
    command.env_clear().env("HOME", project.folder.root());
    let played = Finished::run(command.args(["--frames", "1"]));
    assert!(project.folder.path(".local/share/rekindle/packed/game.log").exists());
    assert_mentions(played.success(), &["packed: 42 \\u{1b}[2J\n    error\n", "a player's mod"]);
}

#[cfg(unix)]
#[test]
fn an_export_keeps_progress_apart_from_dev_and_leaves_a_log_of_its_crash() {
    let (site, _turn) = export_site();
    let project = Project::at(site.join("game"), Folder::new(), "kept");
    let build = r#"app.persistent::<u32>();
        app.add_system(Schedule::Update, |app| {
            if app.time.frame == 1 { *app.persistent::<u32>() += 1; info!("launch {}", app.persistent::<u32>()); }
            if std::env::var_os("DEEP").is_some() { dive(0); }
        });"#;
    let dive =
        "#[allow(unconditional_recursion)] fn dive(depth: u64) -> u64 { dive(depth + 1) + 1 }";
    project.write("src/lib.rs", module("kept", dive, build));
    project.write("rekindle.toml", "name = 'Kept Game'");
    project.rekindle(&["export", "--headless", "--out", "dist"]).success();
    let game = |args: &[&str]| {
        let mut command = Command::new(project.path("dist/Kept Game"));
        command.env("REKINDLE_DATA_DIR", project.folder.path("data")).args(args);
        command
    };
    let log =
        |name: &str| fs::read_to_string(project.folder.path("data/Kept Game").join(name)).unwrap();

    // Without its watcher, the game stops in good order.
    let mut host = Host::spawn(&project.folder, game(&["--json"]));
    host.wait_log("launch 1");
    host.signal("KILL");
    host.finish();
    crate::support::eventually("the progress", || {
        project.folder.path("data/Kept Game/persistent.snapshot").exists()
    });
    assert_mentions(
        Finished::run(&mut project.dev_command(&["--frames", "1"])).success(),
        &["launch 1"],
    );

    let crashed = Finished::run(game(&["--frames", "1"]).env("DEEP", "1"));
    assert_mentions(crashed.failure(128 + 6), &["error: the game has crashed"]);
    assert_mentions(log("game.log"), &["launch 2", "overflowed its stack", "has crashed"]);
    Finished::run(&mut game(&["--frames", "1"])).success();
    assert_mentions(log("game.previous.log"), &["has crashed"]);
}

#[test]
fn what_cannot_be_exported_is_refused_before_any_build() {
    let project = Project::new("unshipped");
    let refusal =
        |args: &[&str]| project.rekindle(&[&["export", "--out"], args].concat()).failure(1);

    assert_mentions(refusal(&["."]), &["stage.scene.toml is in the way"]);
    assert_mentions(refusal(&["assets/out"]), &["which is copied to it"]);
    assert_mentions(refusal(&["Cargo.toml"]), &["is a file"]);
    assert_mentions(refusal(&["dist", "-F", "nope"]), &["feature `nope`"]);
    assert_mentions(refusal(&["dist", "--exclude", "unshipped"]), &["no plugin"]);
    assert_mentions(refusal(&["dist", "--target", "abacus"]), &["`abacus`", "no such target"]);
    assert_mentions(
        refusal(&["dist", "--target", "s390x-unknown-linux-gnu"]),
        &["rustup target add"],
    );
    project.write("dist.zip", "mine");
    assert_mentions(refusal(&["dist", "--zip"]), &["dist.zip is in the way"]);
    project.write("rekindle.toml", "assets = 'gone'");
    assert_mentions(refusal(&["dist"]), &["gone", "no such folder"]);
    project.write("rekindle.toml", "asset = 'art'");
    assert_mentions(refusal(&["dist"]), &["rekindle.toml: line 1", "`assets`"]);
    project.write("rekindle.toml", "");
    project.edit("Cargo.toml", ", \"rlib\"]", "]");
    assert_mentions(refusal(&["dist"]), &["cannot be linked", "rlib"]);
    assert!(!project.path("dist").exists());
}

#[test]
fn what_only_the_program_needs_has_the_tested_versions() {
    let project = Project::new("pinned");
    project.write("own/Cargo.toml", "[package]\nname = 'pollster'\nversion = '0.4.99'\n");
    project.write("own/src/lib.rs", "");
    let patch = "[patch.crates-io]\npollster.path = 'own'\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + patch);
    project.cargo(&["tree"]).success();
    assert!(!project.read("Cargo.lock").contains("wgpu"));

    // Cargo refuses this profile before it builds or resolves anything.
    let mut export = project.folder.command(&["export", "--out", "dist", "--profile", "absent"]);
    share_builds(&mut export).env("CARGO_TARGET_DIR", project.path("target"));
    Finished::run(export.current_dir(&project.dir)).failure(1);

    let tested = include_str!("../../../../Cargo.lock");
    let wgpu = tested.split("[[package]]").find(|it| it.contains("name = \"wgpu\"")).unwrap();
    assert_mentions(project.read("target/export/package/Cargo.lock"), &[wgpu.trim()]);
    let tree = project.cargo(&["tree", "--manifest-path=target/export/package/Cargo.toml"]);
    assert_mentions(tree.success(), &["pollster v0.4.99"]);
}

/// Does what each block of the tutorial says, to a running game.
#[test]
fn the_tutorial_works_as_written() {
    let (site, _turn) = export_site();
    let folder = Folder::new();
    let mut game: Option<Host> = None;
    let blocks = include_str!("../../../../docs/tutorial.md").split("```").skip(1).step_by(2);
    for (kind, body) in blocks.map(|block| block.split_once('\n').unwrap()) {
        match kind {
            "sh" => body.lines().for_each(|line| type_in(line, &site, &folder, &mut game)),
            "diff" => {
                patch(&site, body);
                let game = game.as_mut().unwrap();
                let ends = ["reloaded", "rejected", "build_failed"];
                let end = game.wait_until("the edit", |event| ends.contains(&event.kind()));
                assert_eq!(end.kind(), "reloaded");
            }
            "toml" => {
                let file = site.join(body.lines().next().unwrap().trim_start_matches("# "));
                fs::write(&file, fs::read_to_string(&file).unwrap() + body).unwrap();
                let game = game.as_mut().unwrap();
                match file.ends_with("rekindle.toml") {
                    true => _ = game.wait_value("Rules.turns_per_lap", |turns| *turns == 1.0),
                    false => _ = game.wait("merged"),
                }
            }
            kind => assert_eq!(kind, "text"),
        }
    }
    let mut game = game.unwrap();
    game.wait_log("lap 1");
    let stage = fs::read_to_string(site.join("game/assets/stage.scene.toml")).unwrap();
    assert_mentions(stage, &["translation = [1.5, 0.1, -4]"]);
    game.wait_for("loaded", |event| event["module"] == "uptime");
    assert!(game.events("build_finished").iter().all(|event| event["diagnostics"] == ""));
    game.quit();

    let mut shipped = Command::new(site.join("dist/game"));
    shipped.env("REKINDLE_DATA_DIR", folder.path("data"));
    let shipped = Finished::run(shipped.args(["--frames", "1", "--dt", "1.5"]));
    assert_mentions(shipped.success(), &["lap 3"]);
}

fn type_in(line: &str, site: &Path, folder: &Folder, game: &mut Option<Host>) {
    let words: Vec<_> = line.split(' ').collect();
    let mut command = match words[..] {
        ["rekindle", "dev", ref args @ ..] => {
            backdate_sdk(&site.join("game"));
            let mut command = folder.host_command("dev", args);
            share_builds(&mut command).current_dir(site);
            game.insert(spawn(folder, command)).wait("ready");
            return;
        }
        ["rekindle", "ctl", ref args @ ..] => return drop(game.as_ref().unwrap().ctl(args)),
        ["rekindle", ..] => folder.command(&[]),
        ["cargo", ..] => Command::new("cargo"),
        _ => Command::new(site.join(words[0])),
    };
    command.args(&words[1..]);
    // An optimised renderer takes minutes to build. `window::export` has one.
    command.args(line.starts_with("rekindle export").then_some("--headless"));
    Finished::run(share_builds(&mut command).current_dir(site)).success();
}

fn patch(site: &Path, diff: &str) {
    let (file, hunks) = diff.strip_prefix("--- ").unwrap().split_once('\n').unwrap();
    let mut text = fs::read_to_string(site.join(file)).unwrap();
    for hunk in hunks.split("@@\n") {
        let without = |sign| -> String {
            let lines = hunk.split_inclusive('\n').filter(|line| !line.starts_with(sign));
            lines.map(|line| &line[1..]).collect()
        };
        assert_eq!(text.matches(&without('+')).count(), 1, "{hunk}");
        text = text.replace(&without('+'), &without('-'));
    }
    fs::write(site.join(file), text).unwrap();
}
