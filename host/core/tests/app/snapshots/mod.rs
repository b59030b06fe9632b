//! Saving and restoring games.

mod damage;
mod forgery;
mod fuzz;
mod sample;

use rekindle::Snapshot;

use crate::support::*;
pub use forgery::Forgery;
use sample::{Critter, Grown, Tally, colony, later_colony, play, played};

/// What a game's code can see of it.
fn looks(app: &App) -> String {
    let rows = app.scene.query_ref::<(Entity, Option<&Critter>, Option<&Token>)>();
    let rows: Vec<_> = rows.map(|(id, own, token)| (id, own, token.map(|t| t.number))).collect();
    format!("{rows:?} {:?} {:?}", app.get_resource::<Tally>(), app.time)
}

#[test]
fn a_restored_game_goes_on_exactly_as_the_original() {
    for frames in 0..24 {
        let (mut original, mut copy) = (played(frames), game_of(colony()));
        play(&mut copy, 5);
        copy.restore(&original.snapshot().unwrap()).unwrap();
        for _ in 0..12 {
            assert_eq!(looks(&copy), looks(&original));
            play(&mut original, 1);
            play(&mut copy, 1);
        }
    }
}

#[test]
fn a_game_that_is_taken_back_does_the_same_again() {
    let mut app = played(10);
    let saved = app.snapshot().unwrap();
    play(&mut app, 20);
    let first = app.snapshot().unwrap();
    app.host().restore_past(&saved).unwrap();
    assert!(app.snapshot().unwrap() == saved);
    play(&mut app, 20);
    assert!(app.snapshot().unwrap() == first);
}

#[test]
fn awkward_values_survive_exactly() {
    let nan = f32::from_bits(0x7fc0_1234);
    let text = String::from("\0\"\n\u{10ffff} 名");
    let mut app = game_with([(nan, -0.0f64, u64::MAX, i128::MIN, text.clone())]);
    app.scene.spawn(&text, ());
    let mut other = game_of(with_type::<(f32, f64, u64, i128, String)>());
    other.restore(&app.snapshot().unwrap()).unwrap();
    let (a, b, c, d, e) = all::<(f32, f64, u64, i128, String)>(&other).remove(0);
    assert_eq!((a.to_bits(), b.to_bits(), c, d), (nan.to_bits(), 1 << 63, u64::MAX, i128::MIN));
    assert!(e == text && other.scene.find(&text).is_some());
}

#[test]
fn the_embedders_own_state_is_restored() {
    let mut app = game();
    app.set_fixed_timestep(0.5);
    let layer = app.layers.register("mine");
    let mine = app.insert_resource(vec![1u8]).scene.spawn("mine", layer);
    let mut other = game();
    other.insert_resource(1i8).scene.spawn("gone", 1i8);
    other.restore(&app.snapshot().unwrap()).unwrap();
    assert_eq!((other.get_resource(), other.get_resource::<i8>()), (Some(&vec![1u8]), None));
    assert_eq!((other.scene.get(mine).copied(), other.scene.len()), (other.layers.get("mine"), 1));
    assert_eq!(other.time.fixed_delta, 0.5);
}

#[test]
fn a_snapshot_opens_with_a_later_build() {
    let mut app = game_of(later_colony());
    app.restore(&played(10).snapshot().unwrap()).unwrap();
    let queen = Grown { age: 3.0, moods: vec![], name: Some("Queen".into()), lost: '?' };
    assert_eq!(app.scene.get(app.scene.find("queen").unwrap()), Some(&queen));
    assert_eq!(all::<Grown>(&app).len(), all::<Critter>(&played(10)).len());
}

#[test]
fn a_snapshot_that_cannot_be_migrated_leaves_the_game_untouched() {
    versions! { "t::Count": struct Wide(u32); struct Narrow(u8); }
    let saved = game_with([Wide(1000)]).snapshot().unwrap();
    let mut app = game_with([Narrow(1)]);
    app.add_module(
        module("m", |app| _ = app.scene.spawn("", Token::new(1))).on_suspend(says("no")),
    );
    let before = app.snapshot().unwrap();
    assert_fails(app.restore(&saved), &["Count.0", "1000"]);
    assert!(app.snapshot().unwrap() == before);
    assert_eq!((all::<Narrow>(&app), Token::alive(), notes()), (vec![Narrow(1)], 1, "".into()));
}

#[test]
fn absent_modules_data_is_parked_and_saved_again() {
    let (mut original, mut empty) = (played(10), game());
    empty.restore(&original.snapshot().unwrap()).unwrap();
    assert!(parked_names(&mut empty).contains(&"colony".into()));
    let mut app = game_of(colony());
    app.restore(&empty.snapshot().unwrap()).unwrap();
    play(&mut app, 10);
    play(&mut original, 10);
    assert_eq!(app.host().parked(), original.host().parked());
    assert_eq!(looks(&app), looks(&original));
}

#[test]
fn a_module_that_comes_after_the_snapshot_finds_its_state_and_does_not_start() {
    let (original, mut app) = (played(10), game());
    app.restore(&original.snapshot().unwrap()).unwrap();
    app.add_module(colony());
    assert_eq!((looks(&app), notes()), (looks(&original), String::new()));
}

#[test]
fn a_module_that_the_snapshot_lacks_joins_afresh() {
    let saved = played(10).snapshot().unwrap();
    let mut app = game_of(
        module("new", |app| _ = app.insert_resource(1u8).scene.spawn("new", 1u8))
            .on_start(says("start")),
    );
    *app.get_resource_mut::<u8>().unwrap() = 9;
    app.restore(&saved).unwrap();
    assert_eq!([notes(), shown(&app, "u8"), shown(&app, "new/u8")], ["start start", "1", "1"]);
}

#[test]
fn a_restore_does_not_double_what_a_start_that_runs_again_adds() {
    let saved = game().snapshot().unwrap();
    let mut app = game_of(module("m", |_| {}).on_start(|app| _ = named(app, "a")));
    app.restore(&saved).unwrap();
    assert_eq!(frame(&mut app), "a");
}

#[test]
fn ids_that_a_build_captured_are_right_after_a_restore() {
    let namer = || {
        module("m", |app| {
            let own = app.scene.spawn("own", ());
            app.add_system(Schedule::Update, move |app| note(app.scene.name(own).unwrap()));
        })
    };
    let mut other = game();
    other.scene.spawn("stranger", ());
    other.add_module(namer());
    let mut app = game_of(namer());
    app.restore(&other.snapshot().unwrap()).unwrap();
    assert_eq!(frame(&mut app), "own");
}

#[test]
fn a_system_saves_and_its_load_happens_when_the_frame_ends() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("quick save");
    let mut app = game_of(module("m", move |app| {
        let (path, mut loaded) = (path.clone(), false);
        app.add_system(Schedule::Last, move |app| {
            match app.time.frame {
                1 => app.save(&path).unwrap(),
                3 if !std::mem::replace(&mut loaded, true) => app.load(&path).unwrap(),
                _ => assert_fails(app.restore(b"rubbish"), &["not a Rekindle snapshot"]),
            }
            note(app.time.frame);
        });
    }));
    assert_eq!([(); 5].map(|()| frame(&mut app)), ["1", "2", "3", "2", "3"]);
}

#[test]
fn a_snapshot_at_the_end_of_last_goes_on_exactly_as_the_original() {
    let mut original = played(7);
    let saved = std::rc::Rc::new(std::cell::Cell::new(Vec::new()));
    let sink = saved.clone();
    original.add_system(Schedule::Last, move |app| sink.set(app.snapshot().unwrap()));
    play(&mut original, 1);
    let mut copy = game_of(colony());
    copy.restore(&saved.take()).unwrap();
    play(&mut copy, 10);
    play(&mut original, 10);
    assert_eq!(looks(&copy), looks(&original));
}

#[test]
fn saving_replaces_a_file_and_leaves_no_other() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("game.snap");
    game().save(&path).unwrap();
    let app = played(3);
    app.save(&path).unwrap();
    assert!(std::fs::read(&path).unwrap() == app.snapshot().unwrap());
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_save_that_fails_leaves_the_former_file_whole() {
    #[derive(Reflect)]
    struct Unwritable(#[reflect(serde)] std::time::SystemTime);
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("game.snap");
    game().save(&path).unwrap();
    let app = game_with([Unwritable(std::time::UNIX_EPOCH - std::time::Duration::from_secs(1))]);
    assert_fails(app.save(&path), &["`Unwritable` of `game` cannot be saved"]);
    assert_eq!(std::fs::read(&path).unwrap(), game().snapshot().unwrap());
    assert_fails(game().save(dir.path()), &["not a file"]);
    assert_fails(game().save(dir.path().join("absent/game.snap")), &["absent"]);
    assert_fails(game().load(dir.path().join("other.snap")), &["other.snap"]);
}

/// Made from `played(10)` when the format was new. It must open for good, so never make it again.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/app/snapshots/version-1.snap");

#[test]
fn a_file_of_version_1_opens_and_goes_on() {
    let mut app = game_of(colony());
    app.load(VERSION_1).unwrap();
    assert_eq!((app.time.frame, app.time.fixed_step), (10, 10));
    assert_eq!(app.scene.parent(app.scene.find("queen").unwrap()), app.scene.find("nest"));
    assert_eq!(shown(&app, "guest/[bool; 2]"), "[true, false]");
    let mut original = played(10);
    play(&mut app, 10);
    play(&mut original, 10);
    assert_eq!(parked_names(&mut app), parked_names(&mut original));
    assert_eq!(looks(&app), looks(&original));
}

#[test]
fn a_file_is_read_as_a_value_without_its_code() {
    let value = Snapshot::read(VERSION_1).unwrap().to_value().unwrap();
    for (path, expected) in [
        ("version", "1"),
        ("time.frame", "10"),
        ("resources.Vec<i64>", "[-1]"),
        ("layers.water", "1"),
        ("assets.String", "[\"sign.txt\"]"),
    ] {
        assert_eq!(value.get(path).unwrap().to_string(), expected);
    }
    assert_mentions(value.get("entities").unwrap(), &["\"Queen\"", "Chasing("]);
    assert_mentions(value.get("parked_fields").unwrap(), &["Critter.lost", "'ß'"]);
}
