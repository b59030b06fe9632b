//! Optimised builds that `dev` swaps in unseen.

use crate::dev::idle;
use crate::project::Project;
use crate::support::*;

/// A slow plugin. `{items}`, `{build}` and `{frame}` are for what might not outlast a swap.
const SLOW: &str = r#"
use rekindle_api::prelude::*;

#[derive(Reflect, Default)]
struct Tally { frames: u32, small: u8, level: f32, names: Vec<String> }
{items}

#[derive(Reflect, Clone, PartialEq)]
enum Screen { Title, Level(u64) }

pub struct Slow;

impl Module for Slow {
    fn name(&self) -> &'static str { "slow" }

    fn build(&self, app: &mut App) {
        app.insert_resource(Tally::default());
        let hero = app.scene.spawn("hero", Transform::IDENTITY);
        app.assets.add_loader(&["txt"], |bytes: &[u8]| {
            info!("loading");
            Ok::<u64, String>(bytes.len() as u64)
        });
        app.assets.load::<u64>("level.txt");
        app.add_state(Screen::Title).on_enter(Screen::Title, |app| app.play_sequence(Screen::Title));
        app.add_system(Schedule::Update, |_| {}).run_if(in_state(Screen::Level));
        app.add_sequence(Screen::Title).wait("rest", 0.1).run("idle", |_| {}).repeating();
        {build}
        app.add_system(Schedule::Update, move |app| {
            std::thread::sleep(std::time::Duration::from_millis(3));
            app.scene.get_mut::<Transform>(hero).unwrap().translation.x += 0.1;
            let tally = app.resources.get_mut::<Tally>().unwrap();
            tally.frames += 1;
            tally.level = (tally.level + 0.3).sin();
            std::hint::black_box(tally.small + 1);
            {frame}
        }).run_if(|app| app.time.frame > 0);
    }

    fn resume(&self, _: &mut App) { info!("resumed"); }
    fn suspend(&self, _: &mut App) { info!("suspended"); }
}

export_module!(Slow);
"#;

fn slow(items: &str, build: &str, frame: &str) -> String {
    SLOW.replace("{items}", items).replace("{build}", build).replace("{frame}", frame)
}

fn status(host: &Host) -> Json {
    let modules = host.ctl(&["status"])["modules"].as_array().unwrap().clone();
    modules.into_iter().find(|module| module["name"] == "slow").unwrap()
}

fn verdict(host: &mut Host) -> Event {
    host.wait_until("the optimiser's verdict", |event| {
        let message = event["message"].as_str().unwrap_or_default();
        event.kind() == "optimised" || message.contains("stays unoptimised")
    })
}

#[track_caller]
fn wait_for_swap(host: &mut Host) {
    let verdict = verdict(host);
    assert_eq!((verdict.kind(), verdict.text("module")), ("optimised", "slow"), "{}", *verdict);
}

#[test]
fn a_slow_plugin_is_optimised_only_where_the_game_cannot_tell() {
    let project = Project::new("slow");
    project.write("src/lib.rs", slow("", "", ""));
    project.write("assets/level.txt", "level");
    // Optimising the API and its dependencies would only make the test longer.
    project.edit("Cargo.toml", "incremental = false", "incremental = false\nopt-level = 0");
    let recording = project.path("played.recording");
    let mut host = project.dev(&["--record", recording.to_str().unwrap()]);
    host.wait("ready");
    assert_eq!(status(&host)["optimised"], false);

    wait_for_swap(&mut host);
    idle(&host);
    let module = status(&host);
    assert_eq!((&module["optimised"], &module["reloads"]), (&json!(true), &json!(0)));
    // At the start, the watcher's first look may have the loader run twice. No swap comes so soon.
    let mut logs = host.events("log");
    logs.retain(|log| log.text("message") != "loading" || log["frame"].as_u64() > Some(30));
    assert_eq!(Vec::from_iter(logs.iter().map(|log| log.text("message"))), ["resumed"]);
    assert_eq!(host.events("reloaded").len(), 0);
    host.quit();

    // The unoptimised build plays the same game.
    let plugins = project.path("plugins");
    std::fs::create_dir(&plugins).unwrap();
    std::fs::copy(module["path"].as_str().unwrap(), plugins.join(library("slow"))).unwrap();
    project.rekindle(&["replay", "played.recording", "plugins", "--verify"]).success();

    let mut host = project.dev(&[]);
    wait_for_swap(&mut host);
    host.set("Tally.small", 255);
    assert_mentions(host.wait("faulted").text("message"), &["overflow"]);
    host.set("Tally.small", 0);

    let counter =
        "static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);";
    let count = "CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);";
    let local = "thread_local!(static SEEN: std::cell::Cell<u32> = std::cell::Cell::new(0));";
    let cached = "#[derive(Reflect, Default)] struct Cache(#[reflect(skip)] u32);";
    let add = "if tally.frames % 20 == 0 { app.add_system(Schedule::Last, |_| {}); }";
    let counting_step = r#"let mut calls = 0; app.add_sequence(0u8).run("count", move |_| { calls += 1; _ = calls });"#;
    let time = "std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos()";
    let cases = [
        (slow(counter, "", count), "`slow::CALLS`"),
        (slow(local, "", "SEEN.set(SEEN.get() + 1);"), "`slow::SEEN"),
        (slow("", "app.insert_resource(Transient(0));", ""), "`Transient`"),
        (slow("", "std::thread::spawn(|| loop { std::thread::park() });", ""), "thread running"),
        (slow(cached, "app.init_resource::<Cache>();", ""), "`slow::Cache`"),
        (slow("", "let mut calls = 0;", "calls += 1; tally.frames = calls;"), "has captured"),
        (slow("", counting_step, ""), "the step `count` has captured"),
        (slow("", "", add), "are not those of `build`"),
        (slow("", &format!("app.scene.spawn(\"die\", {time});"), ""), "something else each time"),
    ];
    for (source, reason) in &cases {
        project.write("src/lib.rs", source);
        host.wait("reloaded");
        let verdict = verdict(&mut host);
        assert_mentions(verdict["message"].as_str().unwrap_or("it was swapped"), &[reason]);
        assert_eq!(status(&host)["optimised"], false);
    }
    assert_eq!(host.events("optimised").len(), 1);
    host.quit();
}
