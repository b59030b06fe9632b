//! Going back and forth in the history, with linked modules.

use std::cell::RefCell;

use rekindle::prelude::*;
use rekindle::{Error, ErrorKind, RunnerOptions, Snapshot, Value};
use rekindle_tools::{DevHost, HistoryOptions};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// It depends on the input, on chance, and on the order of all that it has seen.
#[derive(Reflect, Default)]
struct Trail {
    sum: u64,
    jumps: u32,
    is_walking: bool,
}

#[derive(Reflect)]
struct Spark(u32);

/// A module that is given by its `build`.
struct Game(fn(&mut App));

thread_local!(static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        self.0(app);
    }

    fn resume(&self, app: &mut App) {
        NOTES.with_borrow_mut(|notes| notes.push(format!("resume {}", app.is_seeking())));
    }
}

fn sparks(app: &mut App) {
    app.init_resource::<Trail>().add_system(Schedule::Update, |app| {
        let (jumped, is_walking) = (app.input().pressed(Key::Space), app.input().held(Key::W));
        let (random, trail) = app.resources.get_many::<(&mut Random, &mut Trail)>().unwrap();
        (trail.jumps, trail.is_walking) = (trail.jumps + u32::from(jumped), is_walking);
        for (entity, spark) in app.scene.query::<(Entity, &Spark)>() {
            trail.sum = trail.sum.wrapping_mul(31) ^ (entity.to_bits() + u64::from(spark.0));
            if random.chance(0.1) {
                app.commands.despawn(entity);
            }
        }
        app.scene.spawn("spark", Spark(random.range(0..1000)));
    });
}

struct Session {
    host: DevHost,
    folder: TempDir,
}

impl Session {
    fn new(build: fn(&mut App), choose: impl FnOnce(&mut HistoryOptions)) -> Self {
        let (mut app, folder) = (App::new(), tempfile::tempdir().unwrap());
        app.add_modules(DefaultModules).add_module(Game(build));
        let mut options = RunnerOptions::default();
        (options.home, options.watch) = (Some(folder.path().into()), false);
        (options.fps, options.constant_delta) = (0, Some(0.01));
        let mut history = HistoryOptions::default();
        history.megabytes = 16;
        choose(&mut history);
        let mut host = DevHost::new(app, options, history, |_| {}).unwrap();
        host.start().unwrap();
        let mut session = Self { host, folder };
        session.ask("pause", json!({}));
        session
    }

    /// Carries out a request of the control protocol.
    fn try_ask(&mut self, command: &str, mut request: Json) -> Result<Json, Error> {
        request["command"] = command.into();
        self.host.execute(serde_json::from_value(request).unwrap())
    }

    #[track_caller]
    fn ask(&mut self, command: &str, request: Json) -> Json {
        self.try_ask(command, request).unwrap()
    }

    fn step(&mut self, frames: u64) {
        self.ask("step", json!({ "frames": frames }));
    }

    fn key(&mut self, action: &str, key: &str) {
        self.ask("input", json!({ "action": action, "keys": [key] }));
    }

    fn seek(&mut self, position: u64) -> Json {
        self.ask("seek", json!({ "position": position }))
    }

    fn rewind(&mut self, seconds: f64) -> Json {
        self.ask("rewind", json!({ "seconds": seconds }))
    }

    fn history(&mut self, field: &str) -> u64 {
        self.ask("history", json!({}))[field].as_u64().unwrap()
    }

    fn trail(&self) -> &Trail {
        self.host.runner.app.get_resource().unwrap()
    }

    fn state(&self) -> Value {
        Snapshot::from_bytes(self.host.runner.app.snapshot().unwrap()).unwrap().to_value().unwrap()
    }
}

#[test]
fn playing_on_from_the_past_drops_the_future_and_no_key_sticks() {
    let mut game = Session::new(sparks, |_| {});
    game.step(70);
    game.key("press", "W");
    game.step(10);
    game.key("release", "W");
    game.key("tap", "Space");
    game.step(20);

    let reply = game.rewind(0.25);
    assert_eq!([&reply["position"], &reply["last"]], [75, 100]);
    assert!(reply["behind"] == 0.25 && game.trail().is_walking);
    game.step(30);
    assert_eq!((game.trail().jumps, game.trail().is_walking), (0, false));
    assert_eq!(game.history("last"), 105);

    let now = game.state();
    assert_eq!(game.rewind(1000.0)["position"], 0);
    assert_eq!(game.seek(u64::MAX)["position"], 105);
    assert_eq!(game.state(), now);

    // An edit drops the future too, unless it fails.
    game.seek(3);
    let refusal = game.try_ask("set", json!({ "address": "Trail.jump", "value": 1 }));
    assert_eq!((refusal.unwrap_err().kind(), game.history("last")), (ErrorKind::NotFound, 105));
    game.ask("set", json!({ "address": "Trail.jumps", "value": 1 }));
    assert_eq!(game.history("last"), 3);
}

#[test]
fn a_load_or_a_reset_can_be_undone_though_it_sets_the_clock_back() {
    let mut game = Session::new(sparks, |_| {});
    let early = json!({ "file": game.folder.path().join("early") });
    game.ask("save", early.clone());
    game.key("tap", "Space");
    game.step(20);
    let before = game.state();
    game.step(1);
    game.ask("load", early);
    game.step(5);
    assert_eq!([game.history("position"), game.history("frame")], [26, 5]);
    let after = game.state();
    game.seek(20);
    assert_eq!(game.state(), before);
    game.seek(26);
    assert_eq!(game.state(), after);

    game.step(1);
    game.ask("reload", json!({ "fresh": true }));
    game.step(3);
    assert_eq!(game.history("frame"), 3);
    assert_eq!(game.rewind(0.04)["frame"], 5);
}

#[test]
fn modules_are_told_when_they_run_unseen() {
    let noting = |app: &mut App| {
        app.add_system(Schedule::Update, |app| {
            let note = format!("{} {}", app.time.frame, app.is_seeking());
            NOTES.with_borrow_mut(|notes| notes.push(note));
        });
    };
    let mut game = Session::new(noting, |_| {});
    game.step(3);
    assert_eq!(NOTES.take(), ["resume false", "1 false", "2 false", "3 false"]);
    game.seek(2);
    game.step(1);
    assert_eq!(NOTES.take(), ["resume true", "1 true", "2 true", "3 false"]);
}

#[test]
fn a_loop_ends_each_pass_as_the_stretch_did_and_keeps_a_tweak() {
    let mut game = Session::new(sparks, |_| {});
    game.step(5);
    game.key("tap", "Space");
    game.step(40);
    let end = game.state();
    game.ask("loop", json!({ "from": 5 }));
    for _ in 0..2 {
        game.step(40);
        assert_eq!(game.state(), end);
    }
    game.ask("set", json!({ "address": "Trail.jumps", "value": 10 }));
    game.step(80);
    assert_eq!(game.trail().jumps, 11);
}

#[test]
fn a_recording_is_verified_by_another_host() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("played");
    let mut game = Session::new(sparks, |history| history.record = Some(file.clone()));
    game.key("tap", "Space");
    game.step(30);
    game.ask("spawn", json!({ "components": { "Spark": 7 } }));
    game.step(30);
    game.host.finish().unwrap();

    let replay = |build| {
        let mut replay =
            Session::new(build, |it| (it.replay, it.verify) = (Some(file.clone()), true));
        replay.ask("resume", json!({}));
        while replay.host.exit_code()?.is_none() {
            replay.host.turn(std::time::Instant::now())?;
        }
        Ok::<_, Error>(replay.trail().sum)
    };
    assert_eq!(replay(sparks), Ok(game.trail().sum));
    let meddling = |app: &mut App| {
        sparks(app);
        app.add_system(Schedule::Last, |app| app.get_resource_mut::<Trail>().unwrap().sum ^= 1);
    };
    assert!(replay(meddling).unwrap_err().message().contains("differs from the recording"));
}

#[test]
fn the_edits_of_the_past_follow_their_types() {
    #[derive(Reflect, Default)]
    #[reflect(name = "t::Pack")]
    struct Before {
        coins: u32,
        rope: u8,
        oil: u8,
    }
    #[derive(Reflect, Default, Debug, PartialEq)]
    #[reflect(name = "t::Pack")]
    struct After {
        coins: Vec<u32>,
        #[reflect(was = "oil")]
        fuel: u8,
    }
    let mut game = Session::new(|app| _ = app.init_resource::<Before>(), |_| {});
    game.step(2);
    game.ask("set", json!({ "address": "Pack.coins", "value": 5 }));
    game.ask("set", json!({ "address": "Pack", "value": { "rope": 1, "oil": 9 } }));
    game.ask("spawn", json!({ "name": "mule", "components": { "Pack": { "oil": 4 } } }));
    game.step(2);
    let after = Game(|app| _ = app.init_resource::<After>());
    game.host.runner.app.host().reload_module(after, false).unwrap();
    game.step(1);
    game.seek(3);
    let app = &game.host.runner.app;
    assert_eq!(app.get_resource(), Some(&After { coins: vec![5], fuel: 9 }));
    assert_eq!(app.get_value("mule/Pack.fuel"), Ok(Value::Int(4)));
}

/// A title screen, and a level with a cutscene in slow motion. Each part leaves its mark on the trail.
fn story(app: &mut App) {
    #[derive(Reflect, Clone, PartialEq)]
    enum Screen {
        Title,
        Level,
    }
    #[derive(Reflect, PartialEq)]
    struct Intro;
    #[derive(Reflect)]
    struct Lift(Timer, Tween<f32>);

    app.init_resource::<Trail>().insert_resource(0f32).add_state(Screen::Title);
    app.add_system(Schedule::Update, |app| app.set_state(Screen::Level))
        .run_if(in_state(Screen::Title))
        .run_if(|app| app.input.pressed(Key::Space));
    app.on_enter(Screen::Level, |app| -> Result {
        let lift = Lift(Timer::repeating(0.07), Tween::new(0.0, 99.0, 0.3).back_and_forth());
        app.scene.spawn("lift", (lift, During(Screen::Level)));
        app.play_sequence(Intro);
        app.resources.require_mut::<Trail>()?.jumps += 1;
        Ok(())
    });
    app.add_sequence(Intro)
        .run("slow down", |app| app.set_time_scale(0.5))
        .tween("pan", 0.4, Ease::InOutQuad, |app| Ok(app.resources.require_mut()?), 50f32)
        .wait_until("a key", |app| app.input.pressed(Key::Space))
        .run("speed up", |app| app.set_time_scale(1.0))
        .wait("linger", 0.2)
        .run("leave", |app| app.set_state(Screen::Title));
    app.add_system(Schedule::FixedUpdate, |app| -> Result {
        let (trail, pan) = app.resources.require_many::<(&mut Trail, &f32)>()?;
        for Lift(bell, height) in app.scene.query::<&mut Lift>() {
            let mark = height.tick(app.time.delta) + pan + f32::from(bell.tick(app.time.delta));
            trail.sum = trail.sum.wrapping_mul(31) ^ u64::from(mark.to_bits());
        }
        Ok(())
    });
}

/// Plays all of [`story`], and gives the state at each position.
fn play_the_story(game: &mut Session) -> Vec<Value> {
    let mut states = vec![game.state()];
    for position in 0..160 {
        if [10, 125].contains(&position) {
            game.key("tap", "Space");
        }
        game.step(1);
        states.push(game.state());
    }
    assert!(game.trail().jumps == 1 && game.trail().sum != 0);
    let app = &game.host.runner.app;
    assert_eq!((app.scene.find("lift"), app.resources.get()), (None, Some(&50f32)));
    states
}

#[test]
fn states_sequences_and_timers_come_back_with_a_rewind() {
    let mut game = Session::new(story, |_| {});
    let states = play_the_story(&mut game);
    for position in [150, 127, 126, 90, 61, 40, 12, 11, 5, 135, 160] {
        game.seek(position);
        assert_eq!(game.state(), states[position as usize], "{position}");
    }

    // From the middle of the tween, and with the code reloaded, the game ends as it did.
    let sum = game.trail().sum;
    game.seek(70);
    game.host.runner.app.host().reload_module(Game(story), false).unwrap();
    game.step(55);
    game.key("tap", "Space");
    game.step(35);
    assert_eq!((game.trail().sum, game.trail().jumps), (sum, 1));
}

#[test]
fn states_sequences_and_timers_replay_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("played");
    let mut game = Session::new(story, |history| history.record = Some(file.clone()));
    play_the_story(&mut game);
    game.host.finish().unwrap();

    let mut replay = Session::new(story, |it| (it.replay, it.verify) = (Some(file.clone()), true));
    replay.ask("resume", json!({}));
    while replay.host.exit_code().unwrap().is_none() {
        replay.host.turn(std::time::Instant::now()).unwrap();
    }
    assert_eq!((replay.trail().sum, replay.trail().jumps), (game.trail().sum, 1));
}

#[test]
fn an_asset_that_a_scene_file_names_arrives_in_the_past_when_it_did() {
    #[derive(Reflect)]
    struct Note(usize);

    #[derive(Reflect, Default)]
    struct Sign {
        note: Handle<Note>,
        frames_read: u32,
    }

    fn signs(app: &mut App) {
        app.register_type::<Sign>();
        app.assets.add_loader(&["note"], |file| Ok::<_, String>(Note(file.len())));
        app.add_system(Schedule::Update, |app| {
            if app.time.frame == 3 {
                app.spawn_scene("signs.scene.toml");
            }
            for sign in app.scene.query::<&mut Sign>() {
                sign.frames_read += u32::from(app.assets.get(sign.note).is_some());
            }
        });
    }

    let mut game = Session::new(signs, |_| {});
    let folder = game.folder.path();
    std::fs::write(folder.join("a.note"), "Hello").unwrap();
    let scene = "[[entity]]\nname = 'sign'\nSign = { note = 'a.note' }";
    std::fs::write(folder.join("signs.scene.toml"), scene).unwrap();
    game.host.runner.app.host().set_asset_dir(folder);
    for _ in 0..10 {
        game.step(1);
        game.host.runner.app.host().wait_for_assets();
    }
    let frames_read =
        |game: &mut Session| game.ask("get", json!({ "address": "sign/Sign.frames_read" }));
    assert_eq!(frames_read(&mut game), 7);
    game.seek(1);
    game.seek(9);
    assert_eq!(frames_read(&mut game), 6);
}
