//! What ordinary crates do to a process. `scripts/crates` tries the crates themselves.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::support::*;

/// Handles `SIGUSR1` and `SIGTERM` as signal-hook does, which calls the handler that it has replaced.
#[cfg(target_os = "linux")]
fn signalled() -> Plugin {
    Plugin::counter("game")
        .items(
            r#"use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        static FORMER: AtomicUsize = AtomicUsize::new(0);
        static HEARD: AtomicUsize = AtomicUsize::new(0);
        unsafe extern "C" { fn signal(signal: i32, handler: extern "C" fn(i32)) -> usize; }
        extern "C" fn hear(number: i32) {
            HEARD.fetch_add(1, SeqCst);
            if let former @ 2.. = FORMER.load(SeqCst) {
                unsafe { std::mem::transmute::<usize, extern "C" fn(i32)>(former)(number) }
            }
        }
        fn listen() { unsafe { FORMER.store(signal(10, hear), SeqCst); signal(15, hear); } }"#,
        )
        .system("tell", r#"if HEARD.swap(0, SeqCst) > 0 { info!("heard by v1") }"#)
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_reaches_only_the_running_build_and_sigterm_reaches_the_host_too() {
    let listening = signalled().build("listen();");
    let mut host = Host::run(&[&listening]);
    host.reload(&listening.edit("v1", "v2"));
    host.wait_for_builds(1);
    system::signal("USR1", host.game_pid());
    host.wait_log("heard by v2");

    host.reload(&signalled());
    host.wait_for_builds(1);
    system::signal("USR1", host.game_pid());
    host.assert_counts(&signalled(), "v1");

    host.reload(&listening);
    host.signal("TERM");
    assert_eq!(host.finish().code, Some(0));
    assert_eq!(host.events("faulted"), []);
}

/// An object file with thread-locals of the initial-exec model, as allocators have.
#[cfg(target_os = "linux")]
fn initial_exec_object() -> std::path::PathBuf {
    let source = r#"static __thread char room[6000] __attribute__((tls_model("initial-exec")));
        char *room_of_thread(void) { return room; }"#;
    let object = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("initial-exec.o");
    let file = Folder::new();
    let mut cc = std::process::Command::new("cc");
    Finished::run(cc.args(["-fPIC", "-c", "-o"]).arg(&object).arg(file.write("room.c", source)))
        .success();
    object
}

#[cfg(target_os = "linux")]
#[test]
fn when_room_for_thread_locals_runs_out_a_fresh_process_takes_the_build() {
    let v1 = Plugin::counter("game")
        .items(r#"unsafe extern "C" { fn room_of_thread() -> *mut u8; }"#)
        .build("unsafe { *room_of_thread() = 1 };")
        .flag(&format!("-Clink-arg={}", initial_exec_object().display()));
    let builds = [(v1.edit("v1", "v2"), "v2"), (v1.clone(), "v1")];
    let mut host = Host::run(&[&v1]);
    let mut frames = host.assert_counts(&v1, "v1");
    for (build, version) in builds.iter().cycle().take(12) {
        host.reload(build);
        frames += 1;
        assert_eq!(host.assert_counts(build, version), frames);
    }
    assert_mentions(host.wait("renewed").text("reason"), &["thread-locals"]);
    host.quit();
}

#[test]
fn old_builds_that_pile_up_are_told_of_once_and_left_behind_with_nothing_lost() {
    let pooled = Plugin::counter("game")
        .items("#[derive(Reflect, Default)] struct Held(u32);")
        .items(r#"#[derive(Reflect, Default)] struct Alive(String);
            impl Drop for Alive { fn drop(&mut self) { if self.0 == "yes" { info!("dropped") } } }"#)
        .build("app.init_resource::<Held>().init_resource::<Alive>();")
        .build("std::thread::spawn(|| loop { std::thread::park() });")
        .suspend("app.get_resource_mut::<Held>().unwrap().0 += 1;");
    let mut host = Folder::with(&[&pooled]).run(&["--history", "8", "--record", "played"]);
    host.set("Alive", "yes");
    host.step(400);
    let (first, frames) = (host.game_pid(), host.assert_counts(&pooled, "v1"));
    host.ctl(&["reload"]);
    assert_mentions(host.wait_log("stays in memory").text("message"), &["`game`", " MB ", "rayon"]);
    let oldest = host.ctl(&["history"])["first"].clone();
    for _ in 1..40 {
        host.ctl(&["reload"]);
    }
    assert_mentions(host.wait("renewed").text("reason"), &["old builds", "threads"]);
    assert_ne!(host.game_pid(), first);
    assert!(host.mapped_builds() < 12);
    assert_eq!(host.get("Held"), 41);
    assert_eq!(host.assert_counts(&pooled, "v1"), frames + 1);
    assert_eq!(host.ctl(&["history"])["first"], oldest);
    assert_eq!(host.logs("game"), [""; 0]);
    host.quit();
    assert_eq!(host.logs("rekindle").iter().filter(|it| it.contains("stays in memory")).count(), 1);
    host.rekindle(&["replay", "played", "plugins", "--verify"]).success();
}

/// Each build of it stays in memory, so that some thirty reloads call for a fresh process.
fn piling() -> Plugin {
    Plugin::counter("game")
        .items("#[derive(Reflect, Default)] struct Gold(u32);")
        .items("#[derive(Reflect)] struct Earn; impl Service for Earn { type Reply = (); }")
        .build("app.init_resource::<Gold>();")
        .build("app.add_service(|app, _: &Earn| app.get_resource_mut::<Gold>().unwrap().0 += 1);")
        .build("std::thread::spawn(|| loop { std::thread::park() });")
}

#[test]
fn requests_that_come_as_the_game_moves_to_a_fresh_process_are_each_done_once() {
    let mut host = Host::run(&[&piling()]);
    let (folder, has_moved) = (Folder::clone(&host), AtomicBool::new(false));
    let earned = std::thread::scope(|scope| {
        let earner = scope.spawn(|| {
            let control = folder.control().display().to_string();
            let earn =
                || folder.rekindle(&["ctl", "--control", &control, "call", "Earn"]).success();
            std::iter::repeat_with(earn).take_while(|_| !has_moved.load(SeqCst)).count() + 1
        });
        for _ in 0..34 {
            host.ctl(&["reload"]);
        }
        host.wait("renewed");
        has_moved.store(true, SeqCst);
        earner.join().unwrap()
    });
    assert_eq!(host.get("Gold"), earned);
    host.quit();
}

#[test]
fn a_game_that_cannot_be_handed_on_plays_on_and_is_handed_on_later() {
    let mut host = Host::run(&[&piling()]);
    let pattern = host.runtime_dir().join("**/journal").display().to_string();
    let journal = glob::glob(&pattern).unwrap().next().unwrap().unwrap();
    let obstacle = journal.with_file_name("checkpoint.draft");
    eventually("no checkpoint to be under way", || std::fs::create_dir(&obstacle).is_ok());
    for _ in 0..34 {
        host.ctl(&["reload"]);
    }
    host.wait_log("cannot go on in a fresh process for now");
    host.set("Gold", 5);
    host.reload(&piling().edit("v1", "v2"));
    let frames = host.assert_counts(&piling(), "v2");

    std::fs::remove_dir(obstacle).unwrap();
    host.wait("renewed");
    assert_eq!((host.get("Gold"), host.assert_counts(&piling(), "v2")), (json!(5), frames + 1));
    host.quit();
}

#[test]
fn a_port_that_build_opens_passes_to_the_next_build_and_back() {
    let serving = Plugin::counter("game").build(
        r#"let address = std::fs::read_to_string("address").unwrap_or("127.0.0.1:0".into());
        let listener = std::net::TcpListener::bind(address).unwrap();
        std::fs::write("address", listener.local_addr().unwrap().to_string()).unwrap();
        app.insert_resource(Transient(listener));"#,
    );
    let mut host = Host::run(&[&serving]);
    let address = std::fs::read_to_string(host.path("address")).unwrap();
    let frames = host.assert_counts(&serving, "v1");
    host.reload(&serving.edit("v1", "v2"));
    assert_eq!(host.assert_counts(&serving, "v2"), frames + 1);

    host.install(&serving.build(r#"panic!("too late");"#));
    assert_mentions(host.wait("rejected").text("reason"), &["too late"]);
    assert_eq!(host.assert_counts(&serving, "v2"), frames + 2);
    std::net::TcpStream::connect(address).unwrap();
    host.reload(&serving.edit("v1", "v3"));
    host.ctl(&["reload", "--fresh"]);
    assert_eq!(host.assert_counts(&serving, "v3"), 1);
    host.quit();
}

#[test]
fn tracing_reaches_the_log_and_a_second_logger_is_explained() {
    let traced = Plugin::new("game")
        .resume(r#"tracing::error!(gold = 7, "robbed");"#)
        .system("init", "rekindle_api::log::set_logger(rekindle_api::log::logger()).unwrap();");
    let mut host = Host::run(&[&traced]);
    let event = host.wait_log("robbed gold=7");
    assert_eq!((event.text("module"), event.text("level")), ("game", "error"));
    assert_mentions(
        host.wait("faulted").text("message"),
        &["the host has set the logger", "try_init"],
    );
}

#[test]
fn a_fixed_run_fails_for_a_folder_that_is_missing() {
    let folder = Folder::with(&[&Plugin::new("game")]);
    for flags in [&["plugins", "absent"][..], &["--assets", "absent"]] {
        let finished = folder.run_to_end(&[flags, &["--frames", "1"]].concat());
        assert_mentions(finished.failure(1), &["no folder", "absent"]);
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_in_place_of_the_settings_is_rejected_unread() {
    let folder = Folder::with(&[&Plugin::new("game")]);
    Finished::run(std::process::Command::new("mkfifo").arg(folder.path("rekindle.toml"))).success();
    assert_mentions(
        folder.run_to_end(&["--frames", "1"]).failure(1),
        &["a pipe", "rekindle.toml rejected"],
    );
}

/// This is how a script that does not compile fails it.
#[test]
fn a_fixed_run_fails_for_a_file_that_its_loader_refuses() {
    let reader = Plugin::new("game").items("#[derive(Reflect, Default)] struct Note(String);").build(
        r#"app.assets.add_loader(&["txt"], |bytes: &[u8]| String::from_utf8(bytes.into()).map(Note));
        let _: Handle<Note> = app.assets.load("note.txt");"#,
    );
    let folder = Folder::with(&[&reader]);
    folder.write("assets/note.txt", b"\xff");
    assert_mentions(folder.run_to_end(&["--frames", "1"]).failure(1), &["note.txt"]);
    folder.write("assets/note.txt", "mended");
    folder.run_to_end(&["--frames", "1"]).success();
}
