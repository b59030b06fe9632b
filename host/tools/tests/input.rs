//! `ctl input` for gamepads, motion and actions, and how they come again in a rewind and a replay.

use std::path::Path;

use rekindle::prelude::*;
use rekindle::{Error, RunnerOptions};
use rekindle_tools::{Command, DevHost, HistoryOptions};
use serde_json::{Value as Json, json};

const JUMP: Action = Action::new("jump", &[Key::Space, Key::PadSouth]);
const RIGHT: Action = Action::new("right", &[Key::D, Key::LeftStickRight]);

#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
struct Hero {
    jumps: u32,
    x: f32,
    look: Vec2,
    frames_with_friend: u32,
}

struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<Hero>().add_actions(&[JUMP, RIGHT]);
        app.add_system(Schedule::Update, |app| {
            let mut hero = *app.get_resource::<Hero>().unwrap();
            hero.jumps += u32::from(app.input.pressed(JUMP));
            hero.x += app.input.value(RIGHT);
            hero.look += app.input().motion();
            hero.frames_with_friend += u32::from(app.gamepad(1).is_some());
            app.insert_resource(hero);
            if app.input().pressed(Key::F2) {
                JUMP.rebind(app, Key::J);
            }
        });
    }
}

fn launch(dir: &Path, choose: impl FnOnce(&mut HistoryOptions)) -> DevHost {
    let (mut options, mut history) = (RunnerOptions::default(), HistoryOptions::default());
    (options.home, options.save_dir) = (Some(dir.into()), Some(dir.into()));
    (options.fps, options.constant_delta, options.watch) = (0, Some(0.01), false);
    history.megabytes = 16;
    choose(&mut history);
    let mut app = App::new();
    app.add_modules(DefaultModules).add_module(Game);
    let mut host = DevHost::new(app, options, history, |_| {}).unwrap();
    host.start().unwrap();
    host
}

/// Does one thing as the player, and runs two frames.
fn play(host: &mut DevHost, mut gesture: Json) -> Result<Json, Error> {
    gesture["command"] = "input".into();
    host.execute(Command::Pause)?;
    host.execute(serde_json::from_value(gesture).unwrap())?;
    host.execute(Command::Step { frames: Some(2) })
}

fn hero(host: &DevHost) -> Hero {
    *host.runner.app.get_resource().unwrap()
}

#[test]
fn what_is_played_comes_again_in_a_rewind_and_for_a_player_with_other_bindings() {
    let (recorder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let file = recorder.path().join("run.recording");
    let mut host = launch(recorder.path(), |history| history.record = Some(file.clone()));
    let mut past = Vec::new();
    for gesture in [
        json!({ "action": "tap", "keys": ["action:jump"] }),
        json!({ "action": "pad", "key": "left-stick-right", "value": 0.25 }),
        json!({ "action": "plug", "pad": 1 }),
        json!({ "action": "pad", "key": "PadSouth", "value": 1, "pad": 1 }),
        json!({ "action": "unplug", "pad": 1 }),
        json!({ "action": "motion", "x": 3, "y": -4 }),
        json!({ "action": "tap", "keys": ["F2"] }),
        json!({ "action": "tap", "keys": ["Space"] }),
        json!({ "action": "tap", "keys": ["action:jump"] }),
    ] {
        play(&mut host, gesture).unwrap();
        past.push((host.runner.app.time.frame, hero(&host)));
    }
    let end = Hero { jumps: 3, x: 4.0, look: vec2(3.0, -4.0), frames_with_friend: 4 };
    assert_eq!(hero(&host), end);
    for &(position, then) in past.iter().rev().chain(&past) {
        host.execute(Command::Seek { position }).unwrap();
        assert_eq!(hero(&host), then, "at {position}");
    }
    host.finish().unwrap();

    JUMP.rebind(&mut launch(other.path(), |_| {}).runner.app, Key::K);
    let mut replay = launch(other.path(), |it| (it.replay, it.verify) = (Some(file), true));
    while replay.exit_code().unwrap().is_none() {
        replay.turn(std::time::Instant::now()).unwrap();
    }
    assert_eq!(hero(&replay), end);
}

#[test]
fn a_gesture_that_cannot_be_played_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = launch(folder.path(), |_| {});
    for (gesture, cause) in [
        (json!({ "action": "tap", "keys": ["action:jmup"] }), "`jump`"),
        (json!({ "action": "pad", "key": "Space", "value": 1 }), "use `press`"),
        (json!({ "action": "pad", "key": "PadUp", "value": -1 }), "from 0 to 1"),
        (json!({ "action": "plug", "pad": 8 }), "from 0 to 7"),
    ] {
        let error = play(&mut host, gesture).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
