//! Saved games by name.

use std::fs;
use std::path::Path;

use rekindle::ErrorKind;

use crate::support::*;

fn launch(dir: &Path, module: impl Module) -> App {
    let mut app = game_of(module);
    app.host().set_save_dir(dir);
    app
}

fn names(app: &App) -> Vec<String> {
    app.slots().into_iter().map(|slot| slot.name).collect()
}

#[test]
fn any_text_names_a_slot_of_its_own_within_the_folder() {
    let dir = tempfile::tempdir().unwrap();
    let longest = "é".repeat(40);
    let mut all = ["a", "A", "../up", "/", "con", "%41", "Día 1: 砦", ".", "a\0\n", &longest];
    let mut app = launch(&dir.path().join("saves"), with_resource(|| 0u8));
    for (number, name) in (0..).zip(all) {
        set(&mut app, "u8", number);
        app.save_slot(name).unwrap();
    }

    let mut app = launch(&dir.path().join("saves"), with_resource(|| 0u8));
    for (number, name) in (0..).zip(all) {
        app.load_slot(name).unwrap();
        assert_eq!(app.get_resource::<u8>(), Some(&number), "{name}");
    }
    let mut listed = names(&app);
    listed.sort();
    all.sort_unstable();
    assert_eq!(listed, all);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    assert_fails(app.save_slot(""), &["1 to 80 bytes"]);
    assert_fails(app.save_slot(&(longest + "x")), &["not 81"]);
}

#[test]
fn the_list_has_the_newest_first_and_no_other_files() {
    let dir = tempfile::tempdir().unwrap();
    let app = launch(dir.path(), with_resource(|| 0u8));
    for (name, seconds) in [("a", 20), ("b", 30), ("c", 10)] {
        app.save_slot(name).unwrap();
        let file =
            fs::File::options().write(true).open(dir.path().join(format!("slot-{name}.snapshot")));
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
        file.unwrap().set_modified(time).unwrap();
    }
    fs::write(dir.path().join("slot-a.snapshot~"), "").unwrap();
    fs::create_dir(dir.path().join("slot-d.snapshot")).unwrap();

    let mut app = launch(dir.path(), with_resource(|| 0u8));
    assert_eq!(names(&app), ["b", "a", "c"]);
    assert_eq!(app.slots()[0].saved_at.as_secs(), 30);
    app.delete_slot("b").and_then(|()| app.delete_slot("b")).unwrap();
    assert_eq!(names(&launch(dir.path(), with_resource(|| 0u8))), ["a", "c"]);
    assert_eq!(app.load_slot("b").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_system_saves_and_deletes_in_order_when_its_frame_ends_also_without_a_folder() {
    let mut app = game_of(module("game", |app| {
        app.add_system(Schedule::Update, |app| {
            note(names(app).join("+"));
            if app.time.frame == 1 {
                app.save_slot("gone").and_then(|()| app.delete_slot("gone")).unwrap();
                app.delete_slot("kept").and_then(|()| app.save_slot("kept")).unwrap();
                note(app.slots().len());
            }
        });
    }));
    assert_eq!([frame(&mut app), frame(&mut app)], [" 0", "kept"]);
    app.load_slot("kept").unwrap();
    assert_eq!(app.time.frame, 1);
}

#[test]
fn a_menu_is_told_why_a_save_does_not_open_and_the_save_stays() {
    #[derive(Reflect)]
    #[reflect(name = "game::Purse")]
    struct Wide(u32);
    #[derive(Reflect)]
    #[reflect(name = "game::Purse")]
    struct Narrow(u8);

    let dir = tempfile::tempdir().unwrap();
    let mut old = launch(dir.path(), with_resource(|| Wide(0)));
    for (name, coins) in [("poor", 5), ("rich", 5000)] {
        set(&mut old, "Purse.0", coins);
        old.save_slot(name).unwrap();
    }
    fs::write(dir.path().join("slot-torn.snapshot"), "RKNDSNAP").unwrap();
    let rich = fs::read(dir.path().join("slot-rich.snapshot")).unwrap();

    let menu = module("game", |app| {
        app.insert_resource(Narrow(0)).add_system(Schedule::Update, |app| {
            for name in ["rich", "torn", "poor"] {
                note(
                    app.load_slot(name).map_or_else(|error| error.to_string(), |()| "opens".into()),
                );
            }
        });
    });
    let mut app = launch(dir.path(), menu);
    assert_mentions(frame(&mut app), &["the slot `rich`", "5000", "the slot `torn`", "opens"]);
    assert_eq!(shown(&app, "Purse.0"), "5");
    assert_eq!(fs::read(dir.path().join("slot-rich.snapshot")).unwrap(), rich);
}
