//! What `run` and `dev` keep for the player.

use crate::support::{Folder, Plugin};

fn game() -> Plugin {
    Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Progress { launches: u32, doomed: bool }")
        .build("app.persistent::<Progress>();")
        .start(r#"app.persistent::<Progress>().launches += 1; info!("launch {}", app.persistent::<Progress>().launches);"#)
        .system("crash", "if app.persistent::<Progress>().doomed { std::process::abort() }")
}

#[test]
fn each_folder_of_plugins_has_progress_of_its_own() {
    let folder = Folder::with(&[&game()]);
    folder.write(format!("other/plugins/{}", game().file_name()), game().bytes());
    let launch = |args: &[&str]| {
        let ran = folder.run_to_end(&[&["--frames", "1"], args].concat());
        ran.events("log")[0].text("message").to_owned()
    };
    assert_eq!(
        [launch(&[]), launch(&[]), launch(&["other/plugins"])],
        ["launch 1", "launch 2", "launch 1"]
    );
    assert_eq!([launch(&["--saves", "mine"]), launch(&[])], ["launch 1", "launch 3"]);
    let stored = folder.rekindle(&["snapshot", "mine/persistent.snapshot"]).success();
    assert!(stored.contains("\"launches\": 1"), "{stored}");
}

#[test]
fn progress_outlasts_a_reload_that_renames_it_and_a_crash() {
    let mut host = Folder::with(&[&game()]).run(&["--saves", "mine"]);
    host.set("Progress.launches", "40");
    let renamed = game()
        .edit("launches: u32,", "#[reflect(was = \"launches\")] runs: u64,")
        .edit(".launches", ".runs");
    host.reload(&renamed);
    host.ctl(&["pause"]);
    host.set("Progress.doomed", "true");
    // The game ends before it can answer.
    host.try_ctl(&["step"]);
    host.wait("recovered");
    assert_eq!(host.get("Progress").to_string(), r#"{"runs":40,"doomed":true}"#);
    host.quit();
}
