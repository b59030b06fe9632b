//! What `cargo run` can run, `dev` can.

use crate::dev::{hear, idle, project_saying, saying};
use crate::project::spawn;
use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn a_native_library_is_found_and_an_edit_to_it_runs() {
    let items = r#"unsafe extern "C" { safe fn answer() -> i32; }
        #[derive(Reflect, Default)] struct Kept(u32);"#;
    let says = "{ app.init_resource::<Kept>(); answer() }";
    let project = project_saying("with-native", items, says);
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let mut cc = std::process::Command::new("cc");
        cc.args(["-shared", "-fPIC", "answer.c", "-o", &format!("{out}/libanswer.so")]);
        assert!(cc.status().unwrap().success());
        println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=answer");
        println!("cargo::rerun-if-changed=answer.c");
    }"#;
    project.write("build.rs", script);
    project.write("answer.c", "int answer(void) { return 1; }");
    let mut host = project.dev(&[]);
    host.wait("ready");
    hear(&mut host, "1");
    host.set("Kept", 7);

    project.write("answer.c", "int answer(void) { return 2; }");
    assert_mentions(host.wait("renewed").text("reason"), &["libanswer.so"]);
    hear(&mut host, "2");
    project.edit("src/lib.rs", "answer() }", "answer() + 10 }");
    hear(&mut host, "12");
    assert_eq!((host.get("Kept"), host.events("renewed").len()), (json!(7), 1));
    assert_eq!(host.events("rejected"), []);

    // Each of these is mended in the library alone, so the plugin's bytes stay as they are.
    let crash = "*(volatile int *)8 = 1";
    let on_its_thread = format!(
        "#include <pthread.h>\n#include <unistd.h>
        static void *run(void *it) {{ while (access(\"go\", 0)) usleep(1000); unlink(\"go\"); {crash}; return it; }}
        int answer(void) {{ pthread_t it; pthread_create(&it, 0, run, 0); return 3; }}"
    );
    project.write("answer.c", on_its_thread);
    hear(&mut host, "13");
    host.wait("renewed");
    host.write("go", "");
    assert_eq!(host.wait("faulted")["module"], "with-native");
    host.wait("recovered");
    project.write("answer.c", "int answer(void) { return 4; }");
    hear(&mut host, "14");
    assert!(host.status_of("modules", "state").iter().all(|state| state == "running"));

    let at_loading = format!("__attribute__((constructor)) static void fail(void) {{ {crash}; }}");
    project.write("answer.c", at_loading + "int answer(void) { return 0; }");
    // The next process says it again, once it has looked at the file.
    for event in ["rejected", "recovered", "rejected"] {
        host.wait(event);
    }
    project.write("answer.c", "int answer(void) { return 2; }");
    host.skip_events();
    hear(&mut host, "12");
    assert_eq!(host.get("Kept"), 7);
    host.quit();

    let alone = Finished::run(&mut project.dev_command(&["--no-supervisor", "--frames", "1"]));
    assert_mentions(alone.success(), &["says 12."]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_native_library_that_differs_after_each_build_ends_in_a_warning() {
    let items = r#"unsafe extern "C" { safe fn answer() -> i32; }"#;
    let project = project_saying("restless-native", items, "answer()");
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let mut cc = std::process::Command::new("cc");
        cc.args(["-shared", "-fPIC", "answer.c", "-o", &format!("{out}/librestless.so")]);
        assert!(cc.arg(format!("-DSTAMP={}", std::process::id())).status().unwrap().success());
        println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=restless");
        println!("cargo::rerun-if-changed=absent");
    }"#;
    project.write("build.rs", script);
    project.write("answer.c", "int stamp = STAMP; int answer(void) { return 1; }");
    let mut host = project.dev(&[]);
    hear(&mut host, "1");
    project.edit("src/lib.rs", "let _ = &app;", "");
    assert_mentions(host.wait_log("at every build").text("message"), &["librestless.so"]);
    project.write("src/lib.rs", saying("restless-native", items, "answer() + 10"));
    hear(&mut host, "11");
    assert!(host.events("renewed").len() <= 3);
    host.quit();
}

#[cfg(target_os = "linux")]
#[test]
fn a_rust_dylib_is_found_and_swaps_with_its_plugin() {
    let project = project_saying("with-dylib", "", "shared_code::word()");
    let manifest =
        "[package]\nname = 'shared-code'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']";
    project.write("shared/Cargo.toml", manifest);
    project.write("shared/src/lib.rs", r#"pub fn word() -> String { "one".into() }"#);
    project.edit(
        "Cargo.toml",
        "\n[dependencies]\n",
        "\n[dependencies]\nshared-code.path = 'shared'\n",
    );
    let mut host = project.dev(&[]);
    hear(&mut host, "one");
    project.write("shared/src/lib.rs", "pub fn word() -> u64 { 2 }");
    host.wait("reloaded");
    hear(&mut host, "2");
    assert_eq!((host.events("rejected"), host.events("faulted")), (vec![], vec![]));
    host.quit();
}

#[test]
fn the_game_has_cargos_variables_and_follows_their_edits() {
    let says = r#"["GREETING", "CARGO_PKG_NAME", "CARGO_MANIFEST_DIR"]
        .map(|name| std::env::var(name).unwrap()).join(" ")"#;
    let project = project_saying("with-variables", "", says);
    let dir = dunce::canonicalize(&project.dir).unwrap();
    project.write(".cargo/config.toml", "env.GREETING = 'hello'");
    let mut host = project.dev(&[]);
    hear(&mut host, &format!("hello with-variables {}", dir.display()));
    host.wait("ready");
    assert_eq!(host.events("build_started").len(), 1, "the first process had to give way");
    project.write(".cargo/config.toml", "env.GREETING = 'bye'");
    hear(&mut host, &format!("bye with-variables {}", dir.display()));

    project.write(".cargo/first.toml", "env.GREETING = 'overruled'");
    project.write(".cargo/more/last.toml", "env.GREETING = 'included'");
    project.write(".cargo/config.toml", "include = ['first.toml', { path = 'more/last.toml' }]");
    hear(&mut host, &format!("included with-variables {}", dir.display()));
    project.write(".cargo/first.toml", "");
    project.write(".cargo/more/last.toml", "env.GREETING = { value = 'art', relative = true }");
    let art = dir.join(".cargo/art");
    hear(&mut host, &format!("{} with-variables {}", art.display(), dir.display()));
    host.quit();
}

#[test]
fn a_folder_that_a_build_script_names_is_followed_and_so_is_its_out_dir() {
    let says = r#"std::fs::read_to_string(std::env::var("OUT_DIR").unwrap() + "/all").unwrap()"#;
    let project = project_saying("gathering", "", says);
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=words");
        let files = std::fs::read_dir("words").unwrap();
        let mut words: Vec<_> = files.map(|it| std::fs::read(it.unwrap().path()).unwrap()).collect();
        words.extend(cfg!(feature = "loud").then(|| b"!".to_vec()));
        words.sort();
        let out = std::env::var("OUT_DIR").unwrap();
        std::fs::write(format!("{out}/all"), words.concat()).unwrap();
        println!("cargo::rustc-env=STAMP={words:?}");
    }"#;
    project.write("build.rs", script);
    project.write(
        "src/lib.rs",
        project.read("src/lib.rs") + "#[used] static STAMP: &str = env!(\"STAMP\");",
    );
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nloud = []\n");
    project.write("words/first", "a");
    let mut host = project.dev(&[]);
    hear(&mut host, "a");
    for word in ["b", "c", "d"] {
        project.write("words/.second", word);
        hear(&mut host, &format!("a{word}"));
    }
    // Other features have another `OUT_DIR`.
    project.edit("Cargo.toml", "loud = []", "loud = []\ndefault = ['loud']");
    hear(&mut host, "!ad");
    host.quit();
}

#[test]
fn a_build_script_that_writes_the_time_into_the_sources_is_stopped_by_name() {
    let project = project_saying("stamped", "", r#"include_str!("time.txt").len().min(1)"#);
    let script = r#"fn main() {
        std::fs::write("src/time.txt", format!("{:?}", std::time::SystemTime::now())).unwrap();
    }"#;
    project.write("build.rs", script);
    let mut host = project.dev(&[]);
    assert_mentions(host.wait_log("changes during every build").text("message"), &["time.txt"]);
    host.wait("ready");
    project.write("src/lib.rs", saying("stamped", "", r#"include_str!("time.txt").len().min(2)"#));
    hear(&mut host, "2");
    let builds = host.events("build_started").len();
    idle(&host);
    assert_eq!(host.events("build_started").len(), builds);
    host.quit();
}

#[test]
fn what_the_host_and_the_game_write_in_a_package_starts_no_builds_for_long() {
    let writes = r#"{ app.add_system(Schedule::Update, |app| if app.time.frame % 20 == 0 {
        let dir = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        if dir.join("../go").exists() { std::fs::write(dir.join("score.txt"), "7").unwrap() }
    }); 0 }"#;
    let project = project_saying("writing", "", writes);
    project.write("build.rs", "fn main() {}");
    let [state, record, save] =
        ["state", "record", "save"].map(|it| project.path(it).display().to_string());
    let mut host = project.dev(&["--state", &state, "--record", &record]);
    host.wait("ready");
    let builds = host.events("build_started").len();
    host.ctl(&["save", &save]);
    idle(&host);
    assert_eq!(host.events("build_started").len(), builds);

    host.write("go", "");
    assert_mentions(
        host.wait_log("keeps starting builds").text("message"),
        &["score.txt", "rerun-if"],
    );
    idle(&host);
    let builds = host.events("build_started").len();
    idle(&host);
    assert_eq!(host.events("build_started").len(), builds);
    host.quit();
}

#[test]
fn saves_are_followed_with_dep_info_from_another_folder() {
    let project = project_saying("rebased", "", "1");
    project.folder.write(".cargo/config.toml", "build.dep-info-basedir = '.'");
    let mut host = project.dev(&[]);
    hear(&mut host, "1");
    project.write("src/lib.rs", saying("rebased", "", "2"));
    hear(&mut host, "2");
    host.quit();
}

/// Each of these three needs a build folder of its own, so they share one build.
#[test]
fn the_new_layout_and_a_profile_are_followed_and_a_foreign_target_gives_way_to_the_hosts() {
    let project = project_saying("laid-out", "", r#"env!("WORD")"#);
    project.write(".cargo/config.toml", "build.target = 'wasm32-unknown-unknown'");
    let script = r#"fn main() {
        println!("cargo::rustc-env=WORD={}", std::fs::read_to_string("word.txt").unwrap());
    }"#;
    project.write("build.rs", script);
    project.write("word.txt", "first");
    project
        .write("Cargo.toml", project.read("Cargo.toml") + "[profile.custom]\ninherits = 'dev'\n");
    let mut command = project.dev_command(&["--profile", "custom"]);
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
    command.env("CARGO_TARGET_DIR", crate::project::shared("new-layout"));
    let mut host = spawn(&project.folder, command);
    hear(&mut host, "first");
    assert_mentions(host.wait("loaded").text("path"), &["custom"]);
    project.write("word.txt", "second");
    hear(&mut host, "second");
    assert_eq!(host.events("renewed"), []);
    host.quit();
}

#[cfg(unix)]
#[test]
fn cargo_has_no_terminal_to_be_stopped_by() {
    let project = project_saying("detached", "", r#"env!("SESSION")"#);
    let script = r#"fn main() {
        unsafe extern "C" { safe fn getsid(process: i32) -> i32; }
        let cargo = std::os::unix::process::parent_id() as i32;
        let whose = if getsid(0) == cargo { "its own" } else { "the host's" };
        println!("cargo::rerun-if-changed=build.rs\ncargo::rustc-env=SESSION={whose}");
    }"#;
    project.write("build.rs", script);
    let mut host = project.dev(&[]);
    assert_eq!(host.wait_log("says").text("message"), "says its own.");
    host.quit();
}

#[cfg(unix)]
#[test]
fn a_static_that_two_plugins_each_have_is_named() {
    let project = project_saying("copies", "", "copies_common::next(&copies_common::BOTH)");
    project.rekindle(&["new", "second", "--name", "copies-second"]).success();
    let common = "use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        pub static ALONE: AtomicU8 = AtomicU8::new(0);
        pub static BOTH: AtomicU8 = AtomicU8::new(0);
        pub fn next(count: &AtomicU8) -> u8 { count.fetch_add(1, Relaxed) }";
    project.write("common/Cargo.toml", "[package]\nname = 'copies-common'\nedition = '2024'");
    project.write("common/src/lib.rs", common);
    for (manifest, path) in [("Cargo.toml", "common"), ("second/Cargo.toml", "../common")] {
        let needs = format!("\n[dependencies]\ncopies-common.path = '{path}'");
        project.edit(manifest, "\n[dependencies]", &needs);
    }
    let sum = "next(&ALONE) + next(&BOTH)";
    project.write("second/src/lib.rs", saying("copies-second", "use copies_common::*;", sum));

    let mut host = project.dev(&[]);
    let warning = host.wait_log("each have their own");
    assert_mentions(warning.text("message"), &["copies_second", "`copies_common::BOTH`", "export"]);
    host.quit();
}
