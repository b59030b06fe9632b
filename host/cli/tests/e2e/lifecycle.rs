//! When a module's methods, hooks and destructors run.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use crate::support::{Event, Folder, Host, Plugin, assert_mentions, timeout};

const LOUD: &str = r#"
    struct Loud(&'static str);
    impl Drop for Loud { fn drop(&mut self) { info!("v1 drops {}", self.0); } }"#;

fn announcer(name: &str) -> Plugin {
    Plugin::new(name)
        .build(r#"info!("v1 build");"#)
        .start(r#"info!("v1 start");"#)
        .resume(r#"info!("v1 resume");"#)
        .suspend(r#"info!("v1 suspend");"#)
}

#[test]
fn the_old_build_suspends_and_drops_its_values_before_the_new_one_resumes() {
    let v1 = announcer("game").items(LOUD).resume(r#"app.insert_resource(Transient(Loud("it")));"#);
    let mut host = Host::run(&[&v1]);
    host.reload(&v1.edit("v1", "v2"));
    host.quit();
    assert_eq!(
        host.logs("game").join(", "),
        "v1 build, v1 start, v1 resume, \
         v2 build, v1 suspend, v1 drops it, v2 resume, \
         v2 suspend, v2 drops it"
    );
}

#[test]
fn captured_values_are_dropped_before_the_new_build_resumes() {
    let v1 = Plugin::new("game")
        .items(LOUD)
        .build(r#"let captured = Loud("a capture");"#)
        .system("hold", "let _used = &captured;")
        .resume(r#"info!("v1 resume");"#);
    let mut host = Host::run(&[&v1]);
    host.reload(&v1.edit("v1", "v2"));
    assert_eq!(host.logs("game"), ["v1 resume", "v1 drops a capture", "v2 resume"]);
    host.quit();
}

#[test]
fn a_rejected_build_suspends_nothing() {
    let v1 = announcer("game");
    let mut host = Host::run(&[&v1]);
    host.reject(&v1.edit("v1", "v2").build("panic!();"));
    assert_eq!(host.logs("game"), ["v1 build", "v1 start", "v1 resume", "v2 build"]);
    host.quit();
}

#[test]
fn a_save_and_a_restore_suspend_and_resume_without_starting() {
    let mut host = Host::run(&[&announcer("game")]);
    host.ctl(&["save", "game.snapshot"]);
    host.ctl(&["load", "game.snapshot"]);
    assert_eq!(host.logs("game")[3..], ["v1 suspend", "v1 resume"].repeat(2));
    host.quit();
}

#[test]
fn one_player_stays_one_over_five_reloads() {
    let v1 = Plugin::new("game")
        .build(r#"app.scene.spawn("built", Transform::IDENTITY);"#)
        .start(r#"app.scene.spawn("started", Transform::IDENTITY);"#);
    let builds = [v1.rebuilt(), v1];
    let mut host = Host::run(&[&builds[1]]);
    let entities = host.ctl(&["entities"]);
    for build in builds.iter().cycle().take(5) {
        host.reload(build);
    }
    assert_eq!(host.entity_names(), ["built", "started"]);
    assert_eq!(host.ctl(&["entities"]), entities);
    host.quit();
}

#[test]
fn a_plugin_that_listens_on_a_local_port_reloads() {
    let v1 = Plugin::new("server")
        .items("use std::{io::Write, net::TcpListener};")
        .items("#[derive(Reflect, Default)] struct Port(u16);")
        .build("app.insert_resource(Port(0));")
        .resume(
            r#"let port = app.resources.get_mut::<Port>().unwrap();
            let listener = TcpListener::bind(("127.0.0.1", port.0)).unwrap();
            listener.set_nonblocking(true).unwrap();
            port.0 = listener.local_addr().unwrap().port();
            app.insert_resource(Transient(listener));"#,
        )
        .system(
            "serve",
            r#"if let Ok((mut client, _)) =
                app.get_resource::<Transient<TcpListener>>().unwrap().accept()
            {
                client.write_all(b"v1").unwrap();
            }"#,
        );
    let mut host = Host::run(&[&v1]);
    let address = (Ipv4Addr::LOCALHOST, host.get("Port").as_u64().unwrap() as u16);
    let greeting = || {
        let (mut client, mut greeting) = (TcpStream::connect(address).unwrap(), String::new());
        client.set_read_timeout(Some(timeout())).unwrap();
        client.read_to_string(&mut greeting).unwrap();
        greeting
    };
    assert_eq!(greeting(), "v1");
    host.reload(&v1.edit("v1", "v2"));
    assert_eq!(greeting(), "v2");
    host.reject(&v1.build("panic!();"));
    assert_eq!(greeting(), "v2");
    host.delete(&v1);
    TcpListener::bind(address).expect("the port is free again");
    host.quit();
}

#[test]
fn each_module_has_its_own_transient() {
    let plugin = |name: &str| {
        Plugin::new(name)
            .build(&format!("app.insert_resource(Transient({name:?}));"))
            .show("app.get_resource::<Transient<&str>>().unwrap().0")
    };
    let (one, two) = (plugin("one"), plugin("two"));
    let mut host = Host::run(&[&one, &two]);
    host.reload(&one.rebuilt());
    assert_eq!([host.shown(&one), host.shown(&two)], ["\"one\"", "\"two\""]);
    host.quit();
}

#[test]
fn an_old_builds_hooks_never_run_after_it_has_gone() {
    let v2 = Plugin::counter("game");
    let v1 = v2.build(
        r#"app.add_system(Schedule::Update, |_| {})
            .on_register(|_| Ok(info!("registered")))
            .on_unregister(|_| info!("unregistered"));"#,
    );
    let mut host = Host::run(&[&v1]);
    host.reload(&v2.rebuilt());
    assert_eq!(host.logs("game"), ["registered", "unregistered"]);
    host.ctl(&["reload", "--fresh"]);
    host.quit();
    assert_eq!(host.logs("game").len(), 2);
}

#[test]
fn a_module_that_a_plugin_adds_keeps_its_state_through_the_plugins_reload() {
    let v1 = Plugin::new("game")
        .items(
            r#"#[derive(Reflect, Default)] struct Count { frames: u64, by: String }
            struct Inner;
            impl Module for Inner {
                fn name(&self) -> &'static str { "inner" }
                fn build(&self, app: &mut App) {
                    app.insert_resource(Count::default());
                    app.add_system(Schedule::Update, |app| {
                        let count = app.resources.get_mut::<Count>().unwrap();
                        *count = Count { frames: count.frames + 1, by: "v1".into() };
                    });
                }
            }"#,
        )
        .resume("app.add_module(Inner);");
    let mut host = Folder::with(&[&v1]).run(&[]);
    let count = host.assert_counts(&v1, "v1");
    host.install(&v1.edit("v1", "v2"));
    host.wait("reloaded");
    assert_eq!(host.assert_counts(&v1, "v2"), count + 1);
    let events = host.all_events();
    let of_inner = events.iter().filter(|event| event["module"] == "inner");
    assert_eq!(of_inner.map(Event::kind).collect::<Vec<_>>(), ["loaded", "removed", "loaded"]);
    host.delete(&v1);
    assert_eq!(host.systems("inner"), [""; 0]);
    host.quit();
}

#[test]
fn a_plugin_removes_itself_from_its_own_system() {
    let other = Plugin::counter("other");
    let quitter = Plugin::new("quitter")
        .build(r#"app.scene.spawn("mine", ()); let last_words = String::from("gone");"#)
        .system("first", r#"app.remove_module("quitter"); info!("{last_words}");"#)
        .system("second", r#"info!("ran after its removal");"#);
    let mut host = Host::run(&[&other, &quitter]);
    host.wait("removed");
    host.assert_counts(&other, "v1");
    assert_eq!(host.logs("quitter"), ["gone"]);
    assert_eq!((host.systems("quitter"), host.entity_names()), (vec![], vec![]));
    host.quit();
}

#[test]
fn the_same_bytes_start_cleanly_after_a_removal() {
    let plugin = Plugin::counter("game")
        .items("static ONCE: std::sync::OnceLock<()> = std::sync::OnceLock::new();")
        .items("thread_local!(static TEXT: String = \"held\".into());")
        .build(r#"ONCE.set(()).expect("it runs once"); TEXT.with(String::len);"#);
    let mut host = Host::run(&[&plugin]);
    host.delete(&plugin);
    host.offer(&plugin, "loaded");
    host.assert_counts(&plugin, "v1");
    host.quit();
}

#[test]
fn ctrl_c_tears_modules_down_in_reverse_and_leaves_no_files() {
    let mut host = Host::run(&[&announcer("first"), &announcer("second")]);
    host.signal("INT");
    assert_eq!(host.finish().code, Some(0));
    let logs = host.events("log");
    let suspended = logs.iter().filter(|log| log["message"] == "v1 suspend");
    assert_eq!(suspended.map(|log| log.text("module")).collect::<Vec<_>>(), ["second", "first"]);
    assert_eq!(std::fs::read_dir(host.runtime_dir()).unwrap().count(), 0);
    assert!(!host.control().exists());
}

#[test]
fn each_log_line_comes_once_under_its_module_as_the_host_filters() {
    let v1 = Plugin::new("game")
        .items(LOUD)
        .build(r#"info!("v1 builds"); debug!("v1 detail"); trace!("v1 noise");"#)
        .build(r#"let (loud, mut first) = (Loud("it"), true);"#)
        .system(
            "talk",
            r#"let _used = &loud; if std::mem::take(&mut first) { warn!("v1 runs"); }"#,
        );
    let folder = Folder::with(&[&v1]);
    let mut command = folder.host_command("run", &[]);
    command.env("RUST_LOG", "info,game=debug");
    let mut host = Host::spawn(&folder, command);
    assert_eq!(host.wait_log("v1 runs")["level"], "warn");
    for version in ["v2", "v3"] {
        host.reload(&v1.edit("v1", version));
        host.wait_log(&format!("{version} runs"));
    }
    host.quit();
    assert_eq!(
        host.logs("game").join(", "),
        "v1 builds, v1 detail, v1 runs, \
         v2 builds, v2 detail, v1 drops it, v2 runs, \
         v3 builds, v3 detail, v2 drops it, v3 runs, v3 drops it"
    );
}

#[test]
fn what_suspend_writes_reaches_the_new_build_in_its_new_type() {
    let v1 = Plugin::new("game")
        .items("#[derive(Reflect)] struct Position(u8);")
        .build("app.insert_resource(Position(0));")
        .suspend(r#"app.get_resource_mut::<Position>().unwrap().0 = 7; app.scene.spawn("note", Position(8));"#)
        .resume(r#"info!("{}", app.get_resource::<Position>().unwrap().0);"#);
    let mut host = Host::run(&[&v1]);
    host.reload(&v1.edit("u8", "u64"));
    assert_eq!(host.logs("game"), ["0", "7"]);
    assert_eq!(host.get("note/Position"), 8);
    host.quit();
}

#[test]
fn a_register_hook_that_fails_leaves_only_its_system_unscheduled() {
    let v1 = Plugin::counter("game");
    let v2 = v1.edit("v1", "v2").build(
        r#"app.add_system(Schedule::Update, |_| {})
            .named("game.device")
            .on_register(|_| Err("no device".into()));"#,
    );
    let mut host = Host::run(&[&v1]);
    host.reload(&v2);
    assert_mentions(host.wait_log("no device").text("message"), &["game.device"]);
    assert_eq!(host.systems("game."), ["game.tick"]);
    host.assert_counts(&v1, "v2");
    host.quit();
}
