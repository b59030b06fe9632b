//! Going back and forth in the history.

use super::*;

#[test]
fn every_moment_comes_back_exactly_with_its_input_and_edits() {
    let mut host = paused(&Folder::with(&[&jumper()]), &HISTORY);
    let mut moments = Vec::new();
    for edit in [
        &["set", "Jump.speed", "3.5"][..],
        &["spawn", "second", r#"{"Ball": {"height": 9}}"#],
        &["spawn", "misfit", r#"{"Ball": "no"}"#],
        &["disable", "game.sparks"],
        &["input", "press", "W"],
        &["enable", "game.sparks"],
        &["despawn", "second"],
        &["disable", "game"],
        &["enable", "game"],
    ] {
        jump(&host, 16);
        assert_eq!(host.try_ctl(edit).code == Some(0), edit[1] != "misfit");
        moments.push((history(&host, "position"), state(&host)));
        host.step(1);
        moments.push((history(&host, "position"), state(&host)));
    }
    let logs = host.logs("game");
    assert!(!logs.is_empty());
    for (position, then) in moments.iter().rev().chain(&moments) {
        let reply = seek(&host, *position);
        assert_eq!((&reply["position"], &reply["frame"]), (&json!(position), &json!(position)));
        assert_eq!(state(&host), *then, "at {position}");
    }
    assert_eq!(host.logs("game"), logs, "frames that ran again were heard again");
    host.quit();
}

#[test]
fn before_a_reload_it_lands_on_a_snapshot_with_todays_types() {
    let mut host = paused(&Folder::with(&[&jumper()]), &HISTORY);
    jump(&host, 150);
    let reloaded_at = history(&host, "position");
    host.reload(
        &jumper()
            .edit("jumps: u32", "added: bool, jumps: u64")
            .edit("u32::from(pressed)", "u64::from(pressed)"),
    );
    host.step(7);
    let since = state(&host);
    host.step(30);
    assert_eq!(history(&host, "exact_from"), reloaded_at);

    let target = reloaded_at - 70;
    let landing = seek(&host, target)["position"].as_u64().unwrap();
    assert!(landing.abs_diff(target) <= 30, "{landing} is not the nearest to {target}");
    assert_eq!(host.ctl(&["status"])["frame"], landing);
    assert_eq!((host.get("Trail.jumps"), host.get("Trail.added")), (json!(1), json!(false)));

    seek(&host, reloaded_at + 7);
    assert_eq!(state(&host), since);
    // The nearest snapshot is that of the reload, but going back must go back.
    seek(&host, reloaded_at);
    assert!(host.ctl(&["rewind", "0.01"])["position"].as_u64() < Some(reloaded_at));
    host.quit();
}

#[test]
fn a_past_that_no_longer_fits_is_refused_and_the_game_is_as_it_was() {
    let v1 = jumper()
        .items("#[derive(Reflect)] enum Mood { Calm, Wild }")
        .build("app.insert_resource(Mood::Calm);");
    let mut host = paused(&Folder::with(&[&v1]), &HISTORY);
    host.set("Mood", "Wild");
    host.step(130);
    let wild = history(&host, "position") - 40;
    host.set("Mood", "Calm");
    host.step(1);
    host.reload(&v1.edit("Calm, Wild", "Calm"));
    let before = (state(&host), history(&host, "position"));
    assert_mentions(host.ctl_error(&["seek", &wild.to_string()]), &["cannot go back", "Wild"]);
    assert_eq!((state(&host), history(&host, "position")), before);
    host.quit();
}

/// Has 20 kB that change in every frame, or while it is `Greedy`, a megabyte with no two pages alike.
fn hoarder() -> Plugin {
    Plugin::new("game")
        .items("#[derive(Reflect)] struct Hoard(String); #[derive(Reflect)] struct Greedy(bool);")
        .build("app.insert_resource(Greedy(false)).insert_resource(Hoard(String::new()));")
        .system(
            "churn",
            r#"let (greedy, hoard) = app.resources.get_many::<(&Greedy, &mut Hoard)>().unwrap();
            match greedy.0 {
                false => hoard.0 = format!("{:07}", app.time.frame).repeat(3000),
                true if hoard.0.len() > 1_000_000 => {}
                true => hoard.0 = (0..150_000).map(|number| format!("{number:07}")).collect(),
            }"#,
        )
}

#[test]
fn memory_stays_within_the_budget_and_a_scene_beyond_it_is_reported() {
    let mut host = paused(&Folder::with(&[&hoarder()]), &["--history", "1", "--dt", "0.01"]);
    for _ in 0..4 {
        host.step(1000);
        assert!(history(&host, "bytes") <= 1_000_000);
    }
    let (first, last) = (history(&host, "first"), history(&host, "last"));
    assert!(first > 0 && history(&host, "bytes") > 900_000);
    // The present gets a snapshot, for which the oldest may make room.
    let oldest = host.ctl(&["rewind", "1000"]);
    assert_eq!(oldest["position"], oldest["first"]);
    seek(&host, last);

    host.set("Greedy", true);
    host.step(130);
    host.wait_log("no history is being kept");
    assert_mentions(host.ctl_error(&["rewind", "1"]), &["no room", "--history"]);
    assert!(history(&host, "bytes") <= 1_000_000);

    host.set("Greedy", false);
    host.step(130);
    let position = history(&host, "position");
    assert_eq!(host.ctl(&["rewind", "0.05"])["position"], position - 5);
    host.quit();
}

#[test]
fn a_growing_history_is_not_put_down_to_reloads() {
    let mut host = paused(&Folder::with(&[&hoarder()]), &["--history", "64"]);
    for _ in 0..7 {
        let before = history(&host, "bytes");
        while history(&host, "bytes") < before + 1_500_000 {
            host.step(600);
        }
        host.ctl(&["reload"]);
    }
    assert_eq!((host.events("reloaded").len(), host.logs("rekindle")), (7, Vec::new()));
    host.quit();
}

#[test]
fn wrong_requests_say_what_is_needed() {
    let mut off = Host::run(&[]);
    for command in [&["history"][..], &["rewind", "1"], &["seek", "1"], &["loop", "1"]] {
        assert_mentions(off.ctl_error(command), &["history is off", "--history"]);
    }
    off.quit();

    let mut host = paused(&Folder::new(), &HISTORY);
    for command in [&["rewind"][..], &["rewind", "-1"], &["rewind", "nan"], &["loop"]] {
        host.try_ctl(command).failure(2);
    }
    assert_mentions(host.ctl_error(&["rewind", "--fault"]), &["no faulting frame"]);
    assert_mentions(host.ctl_error(&["loop", "5", "5"]), &["no frames", "from 0 to"]);
    assert_mentions(host.try_ctl(&["history"]).success(), &["history: 0 to", "of 16.0 MB"]);
    host.quit();
}
