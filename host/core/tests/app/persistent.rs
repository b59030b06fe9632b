//! Resources that outlast the process, and all that replaces the game's state.

use std::fs;
use std::path::Path;

use crate::support::*;

#[derive(Reflect, Default, Debug, PartialEq)]
#[reflect(name = "game::Progress")]
struct Progress {
    level: u32,
    hero: String,
}

fn persisting<T: Reflect + Default>(name: &'static str) -> Closures {
    module(name, |app| _ = app.persistent::<T>())
}

/// A run of a game by the player who has this folder.
fn launch(dir: &Path, module: impl Module) -> App {
    let mut app = game();
    app.host().set_save_dir(dir);
    app.add_module(module);
    app
}

/// A folder in which level 7 has been reached.
fn played() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    *launch(dir.path(), persisting::<Progress>("game")).persistent() =
        Progress { level: 7, hero: "Ash".into() };
    dir
}

fn stored_level(dir: &Path) -> u32 {
    launch(dir, persisting::<Progress>("game")).persistent::<Progress>().level
}

#[test]
fn start_finds_what_the_last_run_left_even_in_suspend() {
    let dir = tempfile::tempdir().unwrap();
    for launches in 0..3 {
        let counting = persisting::<Progress>("game")
            .on_start(|app| note(app.persistent::<Progress>().level))
            .on_suspend(|app| app.persistent::<Progress>().level += 1);
        drop(launch(&dir.path().join("not/yet/made"), counting));
        assert_eq!(notes(), launches.to_string());
    }
}

#[test]
fn restores_and_resets_leave_it_as_it_is() {
    let game = module("game", |app| _ = app.insert_resource(0u8).persistent::<Progress>());
    let mut app = game_of(game.on_resume(|app| note(app.persistent::<Progress>().level)));
    let save = app.snapshot().unwrap();
    let replacements: [&dyn Fn(&mut App); 3] =
        [&|app| app.restore(&save).unwrap(), &App::reset, &|app| _ = app.reset_module("game")];
    for (level, replace) in (1..).zip(replacements) {
        app.persistent::<Progress>().level = level;
        set(&mut app, "u8", 5);
        drop(notes());
        replace(&mut app);
        assert_eq!((notes(), shown(&app, "u8")), (level.to_string(), "0".into()));
    }
}

#[test]
fn it_is_migrated_like_any_state_and_an_older_version_loses_nothing() {
    #[derive(Reflect, Default)]
    #[reflect(name = "game::Career", was = "game::Progress")]
    struct Career {
        #[reflect(was = "level")]
        stage: u64,
        coins: u32,
    }
    let dir = played();
    let mut later = launch(dir.path(), module("game", |app| app.persistent::<Career>().coins = 3));
    assert_eq!(shown(&later, "Career.stage") + &shown(&later, "Career.coins"), "73");
    later.persistent::<Career>().stage = 8;
    drop(later);

    let mut earlier = launch(dir.path(), persisting::<Progress>("game"));
    assert_eq!(*earlier.persistent::<Progress>(), Progress { level: 8, hero: "Ash".into() });
}

#[test]
fn a_new_default_replaces_only_what_the_player_has_left_alone() {
    let version = |level, hero: &'static str| {
        module("game", move |app| *app.persistent() = Progress { level, hero: hero.into() })
    };
    let dir = tempfile::tempdir().unwrap();
    launch(dir.path(), version(1, "Ash")).persistent::<Progress>().level = 7;
    let mut app = launch(dir.path(), version(2, "Birch"));
    assert_eq!(*app.persistent::<Progress>(), Progress { level: 7, hero: "Birch".into() });
}

#[test]
fn a_value_that_fits_nowhere_is_parked_and_the_game_starts() {
    #[derive(Reflect, Default)]
    #[reflect(name = "game::Progress")]
    struct Clashing {
        level: bool,
        hero: String,
    }
    let dir = played();
    let mut app = launch(dir.path(), persisting::<Clashing>("game"));
    assert_mentions(logged().concat(), &["stored progress", "level", "parked"]);
    app.persistent::<Clashing>().hero.push('!');
    drop(app);
    let mut app = launch(dir.path(), persisting::<Progress>("game"));
    assert_eq!(*app.persistent::<Progress>(), Progress { level: 7, hero: "Ash!".into() });
}

#[test]
fn its_old_version_in_a_save_does_not_keep_the_save_from_opening() {
    #[derive(Reflect, Default)]
    #[reflect(name = "game::Progress")]
    struct Clashing {
        level: bool,
    }
    let save = launch(played().path(), persisting::<Progress>("game")).snapshot().unwrap();
    let mut app = game_of(persisting::<Clashing>("game"));
    app.persistent::<Clashing>().level = true;
    app.restore(&save).unwrap();
    assert!(app.persistent::<Clashing>().level);
}

#[test]
fn what_an_absent_module_has_stored_waits_for_it() {
    let dir = played();
    *launch(dir.path(), persisting::<u64>("other")).persistent::<u64>() = 9;
    let mut app = launch(dir.path(), persisting::<u64>("other"));
    app.add_module(persisting::<Progress>("game"));
    app.persistent::<Progress>().level += 1;
    app.remove_module("game");
    assert_eq!(*app.persistent::<u64>(), 9);
    drop(app);
    assert_eq!(stored_level(dir.path()), 8);
}

#[test]
fn a_file_that_cannot_be_opened_is_kept_and_progress_is_stored_anew() {
    let dir = played();
    let file = dir.path().join("persistent.snapshot");
    let mut damaged = fs::read(&file).unwrap();
    damaged.truncate(damaged.len() / 2);
    fs::write(&file, &damaged).unwrap();

    let mut app = launch(dir.path(), persisting::<Progress>("game"));
    assert_mentions(logged().concat(), &["ERROR", "was not opened", "is kept as"]);
    app.persistent::<Progress>().level += 1;
    drop(app);
    assert_eq!(stored_level(dir.path()), 1);
    let mut files = fs::read_dir(dir.path()).unwrap();
    assert!(files.any(|file| fs::read(file.unwrap().path()).unwrap() == damaged));
}

#[test]
fn a_write_that_fails_is_an_error_and_is_tried_again() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path().join("saves");
    let mut app = launch(&folder, persisting::<Progress>("game"));
    fs::write(&folder, "in the way").unwrap();
    app.persistent::<Progress>().level = 4;
    assert_fails(app.host().store_persistent(), &["progress was not stored", "saves"]);
    fs::remove_file(&folder).unwrap();
    app.host().store_persistent().unwrap();
    assert_eq!(stored_level(&folder), 4);
}

#[test]
fn a_system_cannot_declare_one_and_the_embedder_can() {
    let dir = played();
    let undeclared = |app: &mut App| note(app.try_persistent::<Progress>().unwrap_err());
    let mut app = game_of(module("game", |_| {}).on_start(undeclared));
    assert_mentions(notes(), &["game::Progress", "in `build`"]);
    app.remove_module("game");
    app.host().set_save_dir(dir.path());
    assert_eq!(app.persistent::<Progress>().level, 7);
}
