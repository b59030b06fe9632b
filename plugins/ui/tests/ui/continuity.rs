//! The UI keeps its place through a reload, a restore, a rewind and a replay.

use std::path::Path;

use Key::{Down, Enter, Left, MouseLeft, Right};
use rekindle::RunnerOptions;
use rekindle_tools::{Command, DevHost, HistoryOptions};
use rekindle_ui::UiEngine;

use crate::support::*;

/// The input of each frame. Between two of them a key repeats, a slider is dragged, a caret is within a text, a binding
/// listens, and a list has scrolled.
fn script() -> Vec<Vec<InputEvent>> {
    let knob = Player::new(options).place_of("0%").unwrap() - vec2(100.0, 0.0);
    let mut frames = vec![vec![], vec![Cursor(Some(knob)), Press(MouseLeft)], vec![]];
    frames.extend([vec![Cursor(Some(knob - 100.0)), Release(MouseLeft)], vec![Press(Right)]]);
    frames.extend(vec![vec![]; 32]);
    frames.push(vec![Release(Right)]);
    frames.extend([Down, Enter, Down].map(|key| tap(key).into()));
    frames.extend(["ac", "", "b"].map(|text| match text {
        "" => tap(Left).into(),
        _ => text.chars().map(InputEvent::Text).collect(),
    }));
    frames.extend(
        [Down, Enter, Key::J, Down, Down, Down, Down, Down, Down, Enter].map(|key| tap(key).into()),
    );
    frames
}

/// All that shows from back to front, and what the player has made of the game.
fn outcome(app: &App) -> (Vec<String>, Model) {
    let parts = app.scene.query_ref::<(&Transform, Option<&Sprite>, Option<&Text>)>();
    let mut parts = Vec::from_iter(parts);
    parts.sort_by(|a, b| a.0.translation.z.total_cmp(&b.0.translation.z));
    (
        parts.iter().map(|part| format!("{part:?}")).collect(),
        app.get_resource::<Model>().unwrap().clone(),
    )
}

fn assert_played_through(app: &App) {
    let notes = vec!["Slot 6".into()];
    assert_eq!(
        outcome(app).1,
        Model { notes, page: 0, volume: 0.45, is_on: true, name: "abc".into() }
    );
}

#[test]
fn a_reload_or_a_restore_after_every_frame_changes_nothing() {
    let interruptions: [fn(&mut App); 2] = [
        |app| {
            app.host().reload_module(UiEngine, false).unwrap();
            app.host().reload_module(Game(options), false).unwrap();
        },
        |app| {
            let save = app.snapshot().unwrap();
            app.reset();
            app.restore(&save).unwrap();
        },
    ];
    for interrupt in interruptions {
        let [mut plain, mut other] = [(); 2].map(|()| Player(app_with(options)));
        for (frame, events) in script().iter().enumerate() {
            plain.frame(events);
            other.frame(events);
            interrupt(&mut other.0);
            assert!(outcome(&plain.0) == outcome(&other.0), "they differ after frame {frame}");
        }
        assert_played_through(&other.0);
    }
}

#[test]
fn an_edit_of_a_menu_leaves_the_focus_on_its_widget_or_else_in_its_place() {
    fn menu(app: &mut App, labels: &[&str]) {
        Panel::menu("Paused")
            .show(app, |ui, _| labels.iter().for_each(|label| _ = ui.button(label)));
    }
    let mut player = Player::new(|app| menu(app, &["Resume", "Quit"]));
    player.tap(&[Down]);
    for (edited, expected) in [
        (Game(|app| menu(app, &["Resume", "Options", "Quit", "Help"])), "Quit"),
        (Game(|app| menu(app, &["Resume", "Options", "Leave", "Help"])), "Leave"),
        (Game(|app| menu(app, &["Resume", "Options"])), "Options"),
    ] {
        player.0.host().reload_module(edited, false).unwrap();
        player.frame(&[]);
        assert_eq!(player.lit(), expected);
    }
}

fn launch(dir: &Path, choose: impl FnOnce(&mut HistoryOptions)) -> DevHost {
    let (mut runner, mut history) = (RunnerOptions::default(), HistoryOptions::default());
    (runner.home, runner.fps, runner.constant_delta, runner.watch) =
        (Some(dir.into()), 0, Some(STEP), false);
    history.megabytes = 16;
    choose(&mut history);
    let mut host = DevHost::new(app_with(options), runner, history, |_| {}).unwrap();
    host.start().unwrap();
    host
}

#[test]
fn a_rewind_shows_each_frame_as_it_was_and_a_recording_verifies() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("menu.recording");
    let mut host = launch(folder.path(), |history| history.record = Some(file.clone()));
    let mut past = Vec::new();
    for events in script() {
        events.into_iter().for_each(|event| host.runner.input.push(event));
        host.execute(Command::Step { frames: Some(1) }).unwrap();
        past.push((host.runner.app.time.frame, outcome(&host.runner.app)));
    }
    for (position, then) in past.iter().rev().step_by(3).chain(past.last()) {
        host.execute(Command::Seek { position: *position }).unwrap();
        assert!(outcome(&host.runner.app) == *then, "it differs at {position}");
    }
    host.finish().unwrap();

    let mut replay = launch(folder.path(), |it| (it.replay, it.verify) = (Some(file), true));
    while replay.exit_code().unwrap().is_none() {
        replay.turn(std::time::Instant::now()).unwrap();
    }
    assert_played_through(&replay.runner.app);
    assert_eq!(JUMP.keys(&replay.runner.app), [Key::J, Key::PadSouth]);
}
