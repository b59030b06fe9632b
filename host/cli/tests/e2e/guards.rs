//! Each place where a plugin's code runs, against each way in which it can fail.

use crate::control::named;
use crate::support::*;

const WAYS: [&str; 5] = ["panic", "crash", "overflow", "loop", "deadlock"];
const SHORT_TIMEOUT: [&str; 2] = ["--hang-timeout", "0.5"];

/// `fail` goes wrong in the place and the way that the file `fuse` names, for as long as it does.
const FAIL: &str = r#"
    fn recurse(depth: u64) -> u64 { std::hint::black_box(recurse(depth + 1)) + 1 }
    fn fail(place: &str) {
        let fuse = std::fs::read_to_string("fuse").unwrap_or_default();
        match fuse.strip_prefix(place).unwrap_or_default() {
            ":panic" => panic!("the fuse"),
            ":crash" => unsafe { (16 as *mut u8).write_volatile(1) },
            ":overflow" => drop(recurse(0)),
            ":loop" => loop { std::thread::sleep(std::time::Duration::from_micros(50)) },
            ":deadlock" => { let lock = std::sync::Mutex::new(0); drop((lock.lock(), lock.lock())) }
            _ => {}
        }
    }"#;

const TYPES: &str = r#"
    #[derive(Reflect, Default)] struct Kept { gold: u32 }
    #[derive(Reflect, Default)] struct Doomed(String);
    impl Drop for Doomed { fn drop(&mut self) { if self.0 == "live" { fail("drop") } } }
    #[derive(Reflect)] struct Row(u32);
    #[derive(Reflect)] struct Level(u8);
    #[derive(Reflect, Default)] struct Ping(u8);
    impl Service for Ping { type Reply = u8; }
    #[derive(Reflect)] struct Novel(u8);
    impl Default for Novel { fn default() -> Self { fail("default"); Self(0) } }
    #[derive(Reflect, Default)] struct Piece { old: u8 }
    fn hook(_: &Value) -> Option<Piece> { fail("migrate"); None }
    #[derive(Reflect, Default)] struct Saved { #[reflect(serde)] field: Foreign }
    #[derive(Default)] struct Foreign;
    impl serde::Serialize for Foreign {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            fail("serialize");
            out.serialize_u8(0)
        }
    }
    impl<'a> serde::Deserialize<'a> for Foreign {
        fn deserialize<D: serde::Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
            fail("deserialize");
            u8::deserialize(input).map(|_| Self)
        }
    }
    static WORKER_BEGAN: std::sync::OnceLock<()> = std::sync::OnceLock::new();
    struct Local;
    impl Drop for Local { fn drop(&mut self) { fail("thread-local") } }
    thread_local!(static LOCAL: Local = Local);"#;

fn faulty() -> Plugin {
    let rows = r#"app.scene.query::<&mut Row>().par_for_each(|_| {
        let is_worker = std::thread::current().id() != FRAME.get().copied().unwrap();
        if is_worker || std::thread::available_parallelism().unwrap().get() == 1 {
            let _ = WORKER_BEGAN.set(());
            fail("worker");
        }
        WORKER_BEGAN.wait();
    });"#;
    Plugin::new("owner")
        .items(FAIL)
        .items(TYPES)
        .items("static FRAME: std::sync::OnceLock<std::thread::ThreadId> = std::sync::OnceLock::new();")
        .build(
            r#"FRAME.get_or_init(|| std::thread::current().id());
            fail("build");
            app.init_resource::<Kept>().init_resource::<Saved>().register_type::<Doomed>();
            app.register_type::<Piece>();
            app.assets.add_loader(&["level"], |_| Ok::<_, String>({ fail("loader"); Level(0) }));
            app.assets.load::<Level>("first.level");
            app.add_service(|_, _: &Ping| { fail("service"); 0 });
            app.add_system(Schedule::Update, |_| {})
                .run_if(|_| { fail("condition"); true })
                .on_register(|_| { fail("on_register"); Ok(()) });
            app.add_system(Schedule::Update, |_| LOCAL.with(|_| {}));"#,
        )
        .start(r#"app.scene.spawn("piece", Piece::default());
            for row in 0..100 { app.scene.spawn("", Row(row)); }"#)
        .resume(r#"fail("resume");"#)
        .suspend(r#"fail("suspend");"#)
        .system("work", r#"fail("system");"#)
        .system("rows", &format!(r#"if std::fs::read_to_string("fuse").is_ok_and(|it| it.starts_with("worker")) {{ {rows} }}"#))
}

/// It sets off the owner's code in every frame, and is never to blame.
fn user() -> Plugin {
    Plugin::counter("user").system(
        "use",
        r#"let doomed = app.scene.spawn("", ());
        let live = Value::Struct(vec![("0".into(), Value::String("live".into()))]);
        let _ = app.set_value(&format!("{doomed}/Doomed"), &live);
        app.scene.despawn(doomed);
        let _ = app.call_value("Ping", &Value::Struct(Vec::new()));"#,
    )
}

/// What makes a place's code run, once the fuse is set.
#[derive(Clone, Copy)]
enum Trigger {
    Play,
    SaveOfAsset,
    /// Another build of the same source comes in.
    Rebuild,
    /// One comes in whose type has a hook and a new field.
    Migration,
}

const PLACES: [(&str, Trigger); 15] = [
    ("system", Trigger::Play),
    ("condition", Trigger::Play),
    ("service", Trigger::Play),
    ("worker", Trigger::Play),
    ("drop", Trigger::Play),
    ("serialize", Trigger::Play),
    ("deserialize", Trigger::Play),
    ("loader", Trigger::SaveOfAsset),
    ("build", Trigger::Rebuild),
    ("on_register", Trigger::Rebuild),
    ("resume", Trigger::Rebuild),
    ("suspend", Trigger::Rebuild),
    ("thread-local", Trigger::Rebuild),
    ("default", Trigger::Migration),
    ("migrate", Trigger::Migration),
];

fn is_complaint(event: &Event) -> bool {
    ["faulted", "rejected"].contains(&event.kind())
        || (event.kind() == "log" && ["warn", "error"].contains(&event.text("level")))
}

fn blames(event: &Event, module: &str) -> bool {
    event["module"] == module
        || event["path"].as_str().is_some_and(|path| path.ends_with(&library(module)))
        || event["message"].as_str().is_some_and(|text| text.contains(&format!("`{module}`")))
}

fn check(place: &str, trigger: Trigger, way: &str) {
    let mended = faulty().edit(r#"read_to_string("fuse")"#, r#"read_to_string("no fuse")"#);
    let folder = Folder::with(&[&faulty(), &user()]);
    folder.write("assets/first.level", "1");
    let mut host = folder.run(&SHORT_TIMEOUT);
    host.set("Kept.gold", 77);
    host.write("fuse", format!("{place}:{way}"));
    match trigger {
        Trigger::Play => {}
        Trigger::SaveOfAsset => _ = host.write("assets/first.level", "2"),
        Trigger::Rebuild => _ = host.install(&faulty().rebuilt()),
        Trigger::Migration => {
            let old = "#[derive(Reflect, Default)] struct Piece { old: u8 }";
            let new = "#[derive(Reflect, Default)] #[reflect(migrate = hook)]
                struct Piece { old: u8, new: Novel }";
            host.install(&faulty().edit(old, new));
        }
    }
    let complaint = host.wait_until("a complaint", |it| is_complaint(it) && blames(it, "owner"));
    if way != "panic" {
        host.wait_until("a verdict", |it| it.kind() == "recovered");
        let verdicts = [host.events("faulted"), host.events("rejected")].concat();
        let kind =
            if ["loop", "deadlock"].contains(&way) { ["hang", "hung"] } else { ["crash"; 2] };
        let is_right = |it: &Event| kind.iter().any(|word| it.to_string().contains(word));
        assert!(verdicts.first().is_some_and(is_right), "{}", *complaint);
    }

    host.install(&mended);
    if (place, way) == ("serialize", "panic") {
        // Only the old code can read such a value, so losing it takes the user's word.
        assert_mentions(host.wait("rejected").text("reason"), &["Saved", "--force"]);
        host.ctl(&["reload", "owner", "--force"]);
    }
    let is_well = |status: &Json| {
        let modules = status["modules"].as_array().unwrap();
        let runs = modules.iter().any(|it| it["name"] == "owner" && it["state"] == "running");
        runs && status["problems"] == json!([])
    };
    let mended_runs = || {
        let answer = |args: &[&str]| host.try_ctl(args).stdout.parse::<Json>().ok();
        // Only the mended build takes this without a fault, whatever the place.
        host.try_ctl(&["reload", "owner"]).code == Some(0)
            && answer(&["--json", "status"]).is_some_and(|status| is_well(&status))
    };
    eventually("the mended build", mended_runs);
    assert_eq!(host.get("Kept.gold"), 77);
    host.assert_counts(&user(), "v1");
    assert_eq!(named(&host.ctl(&["status"])["modules"], "user")["state"], "running");
    assert!(host.all_events().iter().all(|it| !(is_complaint(it) && blames(it, "user"))));
    host.ctl(&["quit"]);
    assert_eq!(host.finish().code, Some(0));
}

#[test]
fn each_fault_in_each_place_is_its_owners_and_a_mended_build_takes_over() {
    let only = std::env::var("REKINDLE_TEST_CELL").unwrap_or_default();
    // The cells mostly wait, so the ways go side by side.
    std::thread::scope(|scope| {
        for ways in WAYS.chunks(2) {
            let only = &only;
            scope.spawn(move || {
                for (way, (place, trigger)) in
                    ways.iter().flat_map(|way| PLACES.map(|it| (way, it)))
                {
                    if format!("{place}:{way}").starts_with(only) {
                        eprintln!("-- {place}:{way}");
                        check(place, trigger, way);
                    }
                }
            });
        }
    });
}

#[test]
fn a_loader_that_is_only_slow_is_no_hang_and_a_stuck_one_gives_way_to_the_next_build() {
    let loading = |work: &str| {
        Plugin::new("slow").items("#[derive(Reflect)] struct Level(u8);").build(&format!(
            r#"app.assets.add_loader(&["level"], |_| Ok::<_, String>({{ {work} info!("loaded"); Level(0) }}));
            app.assets.load::<Level>("first.level");"#
        ))
    };
    let folder =
        Folder::with(&[&loading("std::thread::sleep(std::time::Duration::from_secs(3));")]);
    folder.write("assets/first.level", "1");
    let builds = [loading("loop { std::thread::park() }"), loading("")];
    builds.iter().for_each(|build| drop(build.library()));
    let mut host = folder.run(&["--hang-timeout", "2"]);
    assert_mentions(host.wait_log("other assets wait").text("message"), &["first.level"]);
    host.wait_log("loaded");
    builds.iter().for_each(|build| drop(host.reload(build)));
    assert_mentions(host.wait("renewed").text("reason"), &["slow", "first.level"]);
    host.wait_log("loaded");
    assert_eq!(host.events("faulted"), []);
    host.quit();
}

#[test]
fn a_slow_loader_is_no_hang_when_a_system_needs_an_asset_that_was_freed() {
    let streaming = Plugin::new("streaming")
        .items("#[derive(Reflect)] struct Level(u8);")
        .build(
            r#"app.assets.add_loader(&["level"], |_| {
                std::thread::sleep(std::time::Duration::from_secs(1));
                info!("read the file");
                Ok::<_, String>(Level(7))
            });"#,
        )
        .system(
            "peek",
            r#"if std::fs::remove_file("peek").is_ok() {
                let level = app.assets.get(app.assets.load::<Level>("first.level"));
                info!("saw {:?}", level.map(|it| it.0));
            }"#,
        );
    let folder = Folder::with(&[&streaming]);
    folder.write("assets/first.level", "1");
    folder.write("peek", "");
    let mut host = folder.run(&["--fps", "0", "--dt", "0.01", "--hang-timeout", "0.5"]);
    host.wait_log("read the file");
    host.step(2000);
    host.write("peek", "");
    host.step(1);
    host.wait_log("read the file");
    host.wait_log("saw Some(7)");
    host.quit();
}

#[cfg(target_os = "linux")]
#[test]
fn faults_that_no_call_from_the_host_leads_to_are_their_modules_too() {
    let wild_call_on_a_thread = "std::thread::spawn(|| {
        unsafe { std::mem::transmute::<usize, fn()>(std::hint::black_box(16))() }
    });";
    let loop_in_a_handler = r#"extern "C" fn spin(_: i32) { loop { std::hint::spin_loop() } }
        unsafe extern "C" { fn signal(signal: i32, handler: extern "C" fn(i32)); fn alarm(seconds: u32); }
        unsafe { signal(14, spin); alarm(1) }"#;
    for (code, kind) in [(wild_call_on_a_thread, "crash"), (loop_in_a_handler, "hang")] {
        let once = format!(r#"if std::fs::remove_file("fuse").is_ok() {{ {code} }}"#);
        let faulty = Plugin::new("owner").system("fail", &once);
        let mut host = Folder::with(&[&faulty]).run(&SHORT_TIMEOUT);
        if kind == "crash" {
            // Another host starts, and clears up after dead ones, before the supervisor has looked.
            host.signal("STOP");
            host.write("fuse", "");
            let game = host.game_pid();
            eventually("the crash", || !system::is_alive(game));
            host.rekindle(&["run", "--headless", "--frames", "1"]).success();
            host.signal("CONT");
        } else {
            host.write("fuse", "");
        }
        let fault = host.wait("faulted");
        assert_eq!((fault.text("module"), fault.text("kind")), ("owner", kind));
        host.wait("recovered");
        host.quit();
    }
}

#[test]
fn migrating_a_large_map_is_no_hang() {
    let big = Plugin::new("big")
        .items(
            "#[derive(Reflect, Default)] struct Big { map: std::collections::HashMap<u32, u32> }",
        )
        .build("app.init_resource::<Big>();")
        .system(
            "fill",
            "let map = &mut app.get_resource_mut::<Big>().unwrap().map;
            let start = map.len() as u32;
            if start == 0 { map.reserve(300_000) }
            map.extend((start..300_000.min(start + 5_000)).map(|key| (key, key)));
            if start == 295_000 { info!(\"full\") }",
        );
    let mut host = Folder::with(&[&big]).run(&["--hang-timeout", "0.2"]);
    host.wait_log("full");
    let reloaded = host.reload(&big.edit("HashMap<u32, u32> }", "HashMap<u32, u32>, more: u8 }"));
    assert!(reloaded["pause_ms"].as_f64() > Some(200.0), "the map is too small to tell");
    assert_eq!(host.get("Big.map.299999"), 299_999);
    host.quit();
}

#[cfg(unix)]
#[test]
fn printing_for_a_reader_that_pauses_is_no_hang_and_cannot_keep_the_host() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    let chatty = Plugin::new("chatty").system("talk", r#"println!("{}", "x".repeat(100_000));"#);
    let folder = Folder::with(&[&chatty]);
    let mut command = folder.host_command("run", &["--hang-timeout", "0.2"]);
    let mut host = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut events = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    events.find(|line| line.contains("\"ready\"")).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    system::signal("TERM", host.id());
    let asked = Instant::now();
    let first = events.next().unwrap_or_default();
    assert!(asked.elapsed() > Duration::from_secs(5), "it was taken for hung at once: {first}");
    eventually("the end", || host.try_wait().unwrap().is_some());
}

#[cfg(unix)]
#[test]
fn sigterm_ends_the_host_whatever_is_stuck() {
    let stuck = |code: &str| {
        let plugin = Plugin::new("stuck").items("#[derive(Reflect)] struct Level(u8);");
        plugin
            .items(r#"fn stick() -> ! { info!("stuck"); loop { std::thread::park() } }"#)
            .resume(code)
    };
    let in_system = stuck("app.add_system(Schedule::Update, |_| stick());");
    let in_loader = stuck(
        r#"app.assets.add_loader(&["level"], |_| -> Result<Level, String> { stick() });
        app.assets.load::<Level>("first.level");"#,
    );
    let cases = [
        (&in_loader, &["--hang-timeout", "0"][..], 0),
        (&in_system, &["--hang-timeout", "0"], 1),
        (&in_system, &["--no-supervisor"], 1),
    ];
    let hosts = cases.map(|(plugin, flags, code)| {
        let folder = Folder::with(&[plugin]);
        folder.write("assets/first.level", "1");
        let mut host = folder.run(flags);
        host.wait_log("stuck");
        host.signal("TERM");
        (host, code)
    });
    for (mut host, code) in hosts {
        assert_eq!(host.finish().code, Some(code));
    }
}
