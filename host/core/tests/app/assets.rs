//! Assets: loading, reloading, broken files and paths.

use std::sync::mpsc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::*;

versions! { "t::Level":
    struct Level { size: u32 }
    struct NamedLevel { name: String, size: u64 }
}

/// Reads a number, and multiplies it.
fn levels(factor: u32) -> Closures {
    module("levels", move |app| {
        app.assets.add_loader(&["level"], move |bytes| {
            assert!(bytes != b"panic", "the loader gave up");
            let size = String::from_utf8_lossy(bytes).parse::<u32>();
            size.map(|size| Level { size: size * factor })
        });
    })
}

struct Game {
    app: App,
    dir: TempDir,
}

impl Game {
    /// With `one.level` in its asset folder.
    fn new(module: Closures, content: &str) -> Self {
        let mut game = Self { app: game_of(module), dir: TempDir::new().unwrap() };
        std::fs::create_dir(game.dir.path().join("assets")).unwrap();
        game.write("one.level", content);
        game.app.host().set_asset_dir(game.dir.path().join("assets"));
        game
    }

    fn write(&self, path: &str, content: &str) {
        let draft = self.dir.path().join("draft");
        std::fs::write(&draft, content).unwrap();
        std::fs::rename(draft, self.dir.path().join("assets").join(path)).unwrap();
    }

    fn load(&mut self, path: &str) -> Handle<Level> {
        let handle = self.app.assets.load(path);
        self.app.host().wait_for_assets();
        handle
    }

    fn size(&self, handle: Handle<Level>) -> Option<u32> {
        self.app.assets.get(handle).map(|level| level.size)
    }

    fn failure(&self, handle: Handle<Level>) -> Option<String> {
        match self.app.assets.state(handle) {
            LoadState::Failed(cause) => Some(cause),
            _ => None,
        }
    }

    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < Duration::from_secs(30), "it never happened");
            self.app.update(STEP);
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[test]
fn an_asset_is_loading_until_it_arrives_between_frames() {
    let mut game = Game::new(levels(1), "5");
    let one = game.app.assets.load("one.level");
    assert_eq!((game.app.assets.state(one), game.size(one)), (LoadState::Loading, None));
    game.run_until(|game| game.size(one) == Some(5));
    assert_eq!(game.app.assets.state(one), LoadState::Loaded);
}

#[test]
fn the_default_handle_refers_to_nothing() {
    let game = Game::new(levels(1), "5");
    let none = Handle::default();
    assert_eq!((game.app.assets.state(none), game.size(none)), (LoadState::Unknown, None));
}

#[test]
fn one_file_has_one_handle_and_loads_once() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    assert_eq!([game.load("./one.level"), game.load("sub/../one.level")], [one; 2]);
    assert_eq!(game.app.assets.info(one).unwrap().version, 1);
}

#[test]
fn an_asset_that_build_asks_for_loads() {
    let mut game = Game::new(levels(1), "5");
    game.app.add_module(module("user", |app| {
        app.insert_resource(app.assets.load::<Level>("one.level"));
    }));
    game.app.host().wait_for_assets();
    assert_eq!(game.size(*game.app.get_resource().unwrap()), Some(5));
}

#[test]
#[cfg(feature = "plugins")]
fn a_changed_file_is_loaded_again() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    game.write("one.level", "6");
    game.run_until(|game| game.size(one) == Some(6));
}

#[test]
#[cfg(feature = "plugins")]
fn a_broken_file_keeps_its_last_good_version_and_names_the_cause() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    game.write("one.level", "five");
    game.run_until(|game| game.failure(one).is_some());
    assert_mentions(game.failure(one).unwrap(), &["one.level", "invalid digit"]);
    assert_eq!(game.size(one), Some(5));
    game.write("one.level", "5");
    game.run_until(|game| game.app.assets.state(one) == LoadState::Loaded);
}

#[test]
#[cfg(feature = "plugins")]
fn a_missing_file_loads_once_it_is_there() {
    let mut game = Game::new(levels(1), "5");
    let two = game.load("two.level");
    assert_mentions(game.failure(two).unwrap(), &["two.level", "cannot be read"]);
    game.write("two.level", "2");
    game.run_until(|game| game.size(two) == Some(2));
}

/// Adds up the numbers in the files that its lines name.
fn sums(after_reading: impl Fn() + Clone + Send + Sync + 'static) -> Closures {
    module("sums", move |app| {
        let after_reading = after_reading.clone();
        app.assets.add_loader_with_files(&["level", "sum"], move |bytes, files| {
            let mut size = 0;
            for path in String::from_utf8_lossy(bytes).lines() {
                let part = files.read(path).map_err(|error| error.to_string())?;
                let part = String::from_utf8_lossy(&part).parse::<u32>();
                size += part.map_err(|_| format!("{} has a bad part", files.asset_path()))?;
            }
            after_reading();
            Ok::<_, String>(Level { size })
        });
    })
}

#[test]
#[cfg(feature = "plugins")]
fn an_asset_follows_the_files_that_its_loader_asks_for() {
    let mut game = Game::new(sums(|| {}), "");
    std::fs::create_dir(game.dir.path().join("assets/caves")).unwrap();
    game.write("caves/deep.level", "a.txt\n../b.txt");
    game.write("caves/a.txt", "1");
    let deep = game.load("caves/deep.level");
    assert_mentions(game.failure(deep).unwrap(), &["deep.level", "b.txt", "cannot be read"]);
    game.write("b.txt", "20");
    game.run_until(|game| game.size(deep) == Some(21));
    game.write("caves/a.txt", "broken");
    game.run_until(|game| game.failure(deep).is_some());
    assert_mentions(game.failure(deep).unwrap(), &["caves/deep.level has a bad part"]);
    assert_eq!(game.size(deep), Some(21));
    game.write("caves/a.txt", "3");
    game.run_until(|game| game.size(deep) == Some(23));
}

#[test]
#[cfg(feature = "plugins")]
fn a_further_file_that_is_saved_during_the_first_load_is_not_missed() {
    let ((read, has_read), (go_on, gate)) = (mpsc::channel(), mpsc::channel::<()>());
    let gate = Arc::new(Mutex::new(gate));
    let module = sums(move || {
        let _ = read.send(());
        let _ = gate.lock().unwrap().recv();
    });
    let mut game = Game::new(module, "a.txt");
    game.write("a.txt", "1");
    // An asset that fails before the gate shows when the watcher has caught up.
    let probe = game.load("probe.level");
    game.write("probe.level", "gone.txt");
    game.run_until(|game| game.failure(probe).is_some_and(|cause| cause.contains("gone.txt")));

    let one = game.app.assets.load("one.level");
    has_read.recv().unwrap();
    game.write("a.txt", "2");
    game.write("probe.level", "lost.txt");
    game.run_until(|game| game.app.assets.state(probe) == LoadState::Loading);
    drop(go_on);
    game.run_until(|game| game.size(one) == Some(2));
}

#[test]
fn a_further_file_must_be_in_the_asset_folder() {
    let mut game = Game::new(sums(|| {}), "../outside.txt");
    std::fs::write(game.dir.path().join("outside.txt"), "1").unwrap();
    let one = game.load("one.level");
    assert_mentions(game.failure(one).unwrap(), &["outside.txt", "leads out of the asset folder"]);
}

#[test]
fn a_name_in_the_wrong_case_gets_the_real_one() {
    let mut game = Game::new(sums(|| {}), "parts/a.txt");
    std::fs::create_dir(game.dir.path().join("assets/Parts")).unwrap();
    game.write("Parts/A.txt", "1");
    let ignores_case = game.dir.path().join("assets/ONE.level").exists();
    for (path, real) in [("One.level", "`one.level`"), ("one.level", "`Parts/A.txt`")] {
        let level = game.load(path);
        if ignores_case {
            assert_eq!(game.size(level), Some(1));
        } else {
            assert_mentions(game.failure(level).unwrap(), &[real, "differs only in case"]);
        }
    }
}

#[test]
fn an_unknown_ending_gets_those_that_work() {
    let mut game = Game::new(sums(|| {}), "");
    let map = game.load("one.map");
    assert_mentions(game.failure(map).unwrap(), &["one.map", "that work are `.level`, `.sum`"]);
}

#[test]
fn a_loader_that_panics_fails_only_its_asset() {
    let mut game = Game::new(levels(1), "panic");
    game.write("two.level", "2");
    let [one, two] = ["one.level", "two.level"].map(|path| game.load(path));
    assert_mentions(game.failure(one).unwrap(), &["the loader gave up", "assets.rs"]);
    assert_eq!((game.size(two), logged().len()), (Some(2), 1));
}

#[test]
fn an_asset_without_a_loader_loads_when_one_comes() {
    let mut game = Game::new(module("idle", |_| {}), "5");
    let one = game.load("one.level");
    assert_mentions(game.failure(one).unwrap(), &["no loader", "one.level"]);
    game.app.add_module(levels(1));
    game.run_until(|game| game.size(one) == Some(5));
}

#[test]
fn a_new_loader_loads_its_assets_again_under_the_same_handles() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    reload(&mut game.app, levels(10));
    assert_eq!(game.size(one), Some(5));
    game.run_until(|game| game.size(one) == Some(50));
}

#[test]
fn an_asset_is_migrated_with_its_type() {
    let old = levels(1).on_start(|app| _ = app.assets.load::<Level>("one.level"));
    let mut game = Game::new(old, "5");
    game.app.host().wait_for_assets();
    reload(&mut game.app, module("levels", |app| _ = app.register_type::<NamedLevel>()));
    let one = game.app.assets.load::<NamedLevel>("one.level");
    assert_eq!(game.app.assets.get(one), Some(&NamedLevel { name: String::new(), size: 5 }));
}

#[test]
fn a_removed_modules_loader_is_gone() {
    let mut game = Game::new(levels(1), "5");
    game.app.remove_module("levels");
    let one = game.load("one.level");
    assert_mentions(game.failure(one).unwrap(), &["no loader"]);
}

#[test]
fn a_load_under_way_keeps_its_loader_and_its_result_is_dropped() {
    let ((begun, has_begun), (go_on, gate)) = (mpsc::channel(), mpsc::channel::<()>());
    let gate = Arc::new(Mutex::new(gate));
    let slow = module("levels", move |app| {
        let (begun, gate, size) = (begun.clone(), Arc::clone(&gate), Box::new(1));
        app.assets.add_loader(&["level"], move |_| {
            begun.send(std::thread::current().id()).unwrap();
            gate.lock().unwrap().recv().map(|()| Level { size: *size })
        });
    });
    let mut game = Game::new(slow, "5");
    let one = game.app.assets.load::<Level>("one.level");
    assert_ne!(has_begun.recv().unwrap(), std::thread::current().id());
    game.app.update(STEP);
    reload(&mut game.app, levels(10));
    go_on.send(()).unwrap();
    game.app.host().wait_for_assets();
    assert_eq!((game.size(one), game.app.assets.info(one).unwrap().version), (Some(50), 1));
    assert!(has_begun.recv().is_err(), "the old loader should be dropped");
}

#[test]
fn a_snapshot_has_its_assets_loaded_in_another_game() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    let mut other = Game::new(levels(1), "6");
    other.app.restore(&game.app.snapshot().unwrap()).unwrap();
    other.run_until(|other| other.size(one) == Some(6));
}

#[test]
fn a_path_cannot_leave_the_asset_folder() {
    let game = Game::new(levels(1), "5");
    game.write("../outside.level", "1");
    let absolute = game.dir.path().join("outside.level");
    for path in ["../outside.level", "a/../../outside.level", "..\\outside.level", "", "."]
        .into_iter()
        .chain(absolute.to_str())
    {
        assert_fails(game.app.assets.try_load::<Level>(path), &["asset folder"]);
    }
}

#[test]
#[cfg(unix)]
fn a_link_cannot_leave_the_asset_folder() {
    let mut game = Game::new(levels(1), "5");
    game.write("../outside.level", "1");
    let link = game.dir.path().join("assets/link.level");
    std::os::unix::fs::symlink("../outside.level", link).unwrap();
    let link = game.load("link.level");
    assert_mentions(game.failure(link).unwrap(), &["out of the asset folder"]);
    assert_eq!(game.size(link), None);
}

#[test]
fn a_folder_follows_the_files_that_come_and_go() {
    #[derive(Reflect)]
    struct Files(Vec<String>);

    let mut game = Game::new(module("lister", |app| app.assets.add_folder_loader(Files)), "1");
    let handle = game.app.assets.load::<Files>("maps/");
    let lists = |expected: &'static [&str]| {
        move |game: &Game| game.app.assets.get(handle).is_some_and(|files| files.0 == expected)
    };
    game.run_until(lists(&[]));

    let maps = game.dir.path().join("assets/maps");
    std::fs::create_dir_all(maps.join("caves")).unwrap();
    ["maps/z", "maps/.hidden", "maps/caves/a b"].iter().for_each(|path| game.write(path, ""));
    game.run_until(lists(&["maps/caves/a b", "maps/z"]));
    std::fs::remove_dir_all(maps.join("caves")).unwrap();
    game.run_until(lists(&["maps/z"]));
}

#[test]
fn a_change_is_signalled_only_when_the_value_differs() {
    let mut game = Game::new(levels(1), "5");
    let one = game.load("one.level");
    let news = |app: &mut App| {
        app.host().wait_for_assets();
        app.update(STEP);
        let events = app.events.read::<AssetChanged>().iter().filter(|change| change.is(one));
        (events.count(), app.assets.info(one).unwrap().version)
    };
    assert_eq!(news(&mut game.app), (0, 1));
    let saved = game.app.snapshot().unwrap();

    game.write("one.level", "005");
    reload(&mut game.app, levels(1));
    assert_eq!(news(&mut game.app), (0, 1));
    game.app.restore(&saved).unwrap();
    assert_eq!(news(&mut game.app), (0, 1));

    reload(&mut game.app, levels(2));
    assert_eq!([news(&mut game.app), news(&mut game.app)], [(1, 2), (0, 2)]);
    // The saved game was built from the former value.
    game.app.restore(&saved).unwrap();
    assert_eq!([news(&mut game.app), news(&mut game.app)], [(1, 2), (0, 2)]);
}

/// Counts its loads, and has a system load `one.level` once and keep its handle out of the host's sight.
fn streaming(loads: &Arc<Mutex<u32>>, keep: fn(&mut App, Handle<Level>)) -> Closures {
    let loads = Arc::clone(loads);
    module("levels", move |app| {
        let loads = Arc::clone(&loads);
        app.assets.add_loader(&["level"], move |bytes| {
            *loads.lock().unwrap() += 1;
            String::from_utf8_lossy(bytes).parse().map(|size| Level { size })
        });
        app.register_type::<Chosen>().add_system(Schedule::Update, move |app| {
            if app.time.frame == 1 {
                let handle = app.assets.load("one.level");
                app.insert_resource(Transient(handle));
                keep(app, handle);
            }
            if app.time.frame == 2000 {
                let Transient(handle) = app.get_resource::<Transient<Handle<Level>>>().unwrap();
                note(app.assets.get(*handle).unwrap().size);
            }
        });
    })
}

#[derive(Reflect)]
struct Chosen(Vec<Handle<Level>>);

fn play(game: &mut Game, frames: u32) -> String {
    for _ in 0..frames {
        game.app.update(STEP);
        game.app.host().wait_for_assets();
    }
    notes()
}

fn listed_assets(app: &App) -> String {
    let snapshot = rekindle::Snapshot::from_bytes(app.snapshot().unwrap()).unwrap();
    snapshot.to_value().unwrap().get("assets").unwrap().to_string()
}

#[test]
fn an_asset_that_nothing_refers_to_is_freed_and_a_hidden_handle_never_notices() {
    let in_state = |app: &mut App, handle| _ = app.scene.spawn("", Chosen(vec![handle]));
    for (keep, expected) in [(in_state as fn(&mut App, _), 1), (|_, _| {}, 2)] {
        let loads = Arc::default();
        let mut game = Game::new(streaming(&loads, keep), "7");
        assert_eq!(play(&mut game, 2000), "7");
        assert_eq!(*loads.lock().unwrap(), expected);
        assert_eq!(
            game.app.assets.info(game.app.assets.load::<Level>("one.level")).unwrap().version,
            1
        );
    }
}

#[test]
fn an_asset_that_is_loaded_ahead_stays_for_as_long_as_its_build() {
    let mut game = Game::new(levels(1), "7");
    let ahead = module("ahead", |app| _ = app.assets.load::<Level>("one.level"));
    game.app.add_module(ahead).host().set_asset_watching(false);
    play(&mut game, 1);
    game.write("one.level", "8");
    play(&mut game, 1300);
    let handle = game.load("one.level");
    assert_eq!(game.size(handle), Some(7));
}

#[test]
fn a_freed_asset_still_tells_of_a_change() {
    let mut game = Game::new(streaming(&Arc::default(), |_, _| {}), "7");
    game.app.add_system(Schedule::Update, |app| {
        app.events.read::<AssetChanged>().iter().for_each(|change| note(change.version));
    });
    play(&mut game, 1300);
    game.write("one.level", "8");
    let start = Instant::now();
    while !notes().contains('2') {
        assert!(start.elapsed() < Duration::from_secs(60));
        game.app.set_fixed_timestep(1.0);
        game.app.update(0.0);
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_restart_loads_no_unused_asset_and_a_reset_forgets_it() {
    let in_state = |app: &mut App, handle| _ = app.scene.spawn("", Chosen(vec![handle]));
    for (keep, stays) in [(in_state as fn(&mut App, _), true), (|_, _| {}, false)] {
        let loads = Arc::default();
        let mut game = Game::new(streaming(&loads, keep), "7");
        play(&mut game, 2);
        let mut next = Game::new(streaming(&loads, keep), "7");
        next.app.restore(&game.app.snapshot().unwrap()).unwrap();
        play(&mut next, 2);
        assert!(listed_assets(&next.app).contains("one.level"), "its changes are still awaited");
        assert_eq!(*loads.lock().unwrap(), 1 + u32::from(stays));

        game.app.reset();
        assert!(!listed_assets(&game.app).contains("one.level"));
    }
}
