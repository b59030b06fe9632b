//! The frame at which an asset arrives.

use super::*;

/// Asks for a level at L. Its loader waits until there is a file called `go`.
fn reader() -> Plugin {
    Plugin::new("game")
        .items(
            r#"#[derive(Reflect)] struct Level(String);
            #[derive(Reflect, Default)] struct Seen { level: Handle<Level>, changes: Vec<(u64, String)> }
            fn parse(bytes: &[u8]) -> Result<Level, std::string::FromUtf8Error> {
                while !std::path::Path::new("go").exists() {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
                String::from_utf8(bytes.into()).map(Level)
            }"#,
        )
        .build(r#"app.assets.add_loader(&["txt"], parse); app.insert_resource(Seen::default());"#)
        .system(
            "look",
            r#"let asks = app.input().pressed(Key::L);
            let seen = app.resources.get_mut::<Seen>().unwrap();
            if asks { seen.level = app.assets.load("level.txt") }
            let (level, info) = (app.assets.get(seen.level), app.assets.info(seen.level));
            let now = format!("{:?} {:?}", level.map(|it| &it.0), info.map(|it| (it.state, it.version)));
            if seen.changes.last().is_none_or(|last| last.1 != now) {
                info!("{now}");
                seen.changes.push((app.time.frame, now));
            }"#,
        )
}

/// Steps until the plugin has seen this.
#[track_caller]
fn step_until(host: &Host, text: &str) {
    eventually(text, || {
        host.step(1);
        host.get("Seen.changes").as_array().unwrap().last().unwrap().to_string().contains(text)
    });
}

#[test]
fn an_asset_arrives_at_the_same_frame_in_a_seek_a_loop_and_a_replay() {
    let folder = Folder::with(&[&reader()]);
    folder.write("assets/level.txt", "one");
    let mut host = paused(&folder, &[&HISTORY[..], &["--record", "play"]].concat());
    host.step(2);
    let from = history(&host, "position");
    host.ctl(&["input", "tap", "L"]);
    host.step(80);
    let loading = state(&host);
    host.write("go", "");
    step_until(&host, "(Loaded, 1)");
    let (to, arrived) = (history(&host, "position"), state(&host));

    seek(&host, from + 80);
    assert_eq!(state(&host), loading);
    seek(&host, to);
    assert_eq!(state(&host), arrived);

    host.ctl(&["loop", &from.to_string()]);
    host.ctl(&["pause"]);
    host.step((to - history(&host, "position")) as u32);
    assert_eq!(state(&host), arrived);
    host.ctl(&["loop", "--off"]);

    // A new loader reads it again, which the replay has no reason to.
    host.reload(&reader().rebuilt());
    host.step(20);
    assert_eq!(host.get("Seen.changes").to_string().matches("(Loaded, 2)").count(), 0);
    host.quit();
    assert!(verify(&folder, "play") > 160);
}

#[test]
fn an_edited_asset_shows_in_a_loop_and_counts_as_a_reload() {
    let folder = Folder::with(&[&reader()]);
    folder.write("assets/level.txt", "one");
    folder.write("go", "");
    let mut host = paused(&folder, &HISTORY);
    host.ctl(&["input", "tap", "L"]);
    step_until(&host, "one");
    host.step(10);
    host.ctl(&["loop", "--last", "0.05"]);
    host.write("assets/level.txt", "two");
    host.wait_log("two");
    eventually("the end of exactness", || history(&host, "exact_from") == history(&host, "last"));
    host.quit();
}
