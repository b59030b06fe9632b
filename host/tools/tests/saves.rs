//! What the player keeps, while the game goes back, loops and is replayed.

use std::path::Path;

use rekindle::RunnerOptions;
use rekindle::prelude::*;
use rekindle_tools::{Command, DevHost, HistoryOptions};

#[derive(Reflect, Default)]
struct Lifetime {
    frames: u64,
}

/// It depends on all that the player has stored.
#[derive(Reflect, Default)]
struct Round {
    sum: u64,
}

struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<Round>().persistent::<Lifetime>();
        app.add_system(Schedule::Update, |app| {
            app.persistent::<Lifetime>().frames += 1;
            let times = app.slots().into_iter().map(|slot| slot.saved_at.as_millis() as u64);
            let seen = times.sum::<u64>() + app.persistent::<Lifetime>().frames;
            app.get_resource_mut::<Round>().unwrap().sum += seen;
            match app.persistent::<Lifetime>().frames {
                1020 => app.save_slot("new").unwrap(),
                1030 => app.delete_slot("new").unwrap(),
                1040 => _ = app.load_slot("old"),
                _ => {}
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
    app.add_module(Game);
    let mut host = DevHost::new(app, options, history, |_| {}).unwrap();
    host.start().unwrap();
    host
}

/// The folder of a player who has a slot, and has played for so many frames.
fn player(frames: u64) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let app = &mut launch(dir.path(), |_| {}).runner.app;
    app.persistent::<Lifetime>().frames = frames;
    app.save_slot("old").unwrap();
    dir
}

fn step(host: &mut DevHost, frames: u64) {
    host.execute(Command::Step { frames: Some(frames) }).unwrap();
}

fn lifetime(host: &mut DevHost) -> u64 {
    host.runner.app.persistent::<Lifetime>().frames
}

fn sum(host: &DevHost) -> u64 {
    host.runner.app.get_resource::<Round>().unwrap().sum
}

fn stored(host: &mut DevHost, dir: &Path) -> u64 {
    host.runner.app.host().store_persistent().unwrap();
    lifetime(&mut launch(dir, |_| {}))
}

#[test]
fn a_seek_is_exact_and_leaves_progress_and_slots_as_they_are() {
    let dir = player(1000);
    let mut host = launch(dir.path(), |_| {});
    step(&mut host, 25);
    let then = sum(&host);
    step(&mut host, 10);
    host.execute(Command::Seek { position: 25 }).unwrap();
    assert_eq!((sum(&host), lifetime(&mut host)), (then, 1035));
    assert!(!dir.path().join("slot-new.snapshot").exists());

    step(&mut host, 3);
    let later = sum(&host);
    step(&mut host, 1);
    host.execute(Command::Seek { position: 28 }).unwrap();
    assert_eq!((sum(&host), stored(&mut host, dir.path())), (later, 1039));
}

#[test]
fn each_pass_of_a_loop_is_the_same_and_none_is_stored() {
    let dir = player(0);
    let mut host = launch(dir.path(), |_| {});
    step(&mut host, 30);
    let at_the_end = sum(&host);
    let looping = |from, off| Command::Loop { from, to: None, last: None, off };
    host.execute(looping(Some(20), false)).unwrap();
    step(&mut host, 30);
    assert_eq!(sum(&host), at_the_end);
    step(&mut host, 4);
    assert_eq!((lifetime(&mut host), stored(&mut host, dir.path())), (24, 30));
    host.execute(looping(None, true)).unwrap();
    assert_eq!(lifetime(&mut host), 30);
}

#[test]
fn a_recording_verifies_for_a_player_with_other_progress_and_slots() {
    let (recorder, other) = (player(1000), player(5));
    let file = recorder.path().join("run.recording");
    let mut host = launch(recorder.path(), |history| history.record = Some(file.clone()));
    step(&mut host, 50);
    host.execute(Command::Rewind { seconds: Some(0.05), fault: false }).unwrap();
    step(&mut host, 10);
    host.finish().unwrap();

    std::fs::rename(other.path().join("slot-old.snapshot"), other.path().join("slot-new.snapshot"))
        .unwrap();
    let mut replay = launch(other.path(), |it| (it.replay, it.verify) = (Some(file), true));
    while replay.exit_code().unwrap().is_none() {
        replay.turn(std::time::Instant::now()).unwrap();
    }
    assert_eq!(sum(&replay), sum(&host));
    drop(replay);
    let mut after = launch(other.path(), |_| {});
    assert_eq!((lifetime(&mut after), after.runner.app.slots().len()), (5, 1));
}
