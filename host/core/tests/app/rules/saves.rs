//! Saves are whole, and no file is overwritten unseen.

use std::cell::Cell;
use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::rc::Rc;

use tempfile::TempDir;

use crate::support::*;

fn place() -> (TempDir, PathBuf) {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("game.snap");
    (dir, path)
}

#[derive(Reflect)]
struct Coin;

fn collector(path: PathBuf) -> Closures {
    module("game", move |app| {
        let path = path.clone();
        app.insert_resource(0u32).add_system(Schedule::Update, move |app| {
            app.events.read::<Coin>().iter().for_each(|_| app.save(&path).unwrap());
        });
        app.add_system(Schedule::Update, |app| {
            *app.resources.get_mut::<u32>().unwrap() += 10 * app.events.read::<Coin>().len() as u32;
        });
    })
}

#[test]
fn a_save_from_a_system_has_no_half_handled_event() {
    let (_dir, path) = place();
    let mut app = game_of(collector(path.clone()));
    app.events.send(Coin);
    app.update(STEP);
    let mut restored = game_of(collector(path.clone()));
    restored.load(&path).unwrap();
    restored.update(STEP);
    assert_eq!([shown(&app, "u32"), shown(&restored, "u32")], ["10"; 2]);
}

#[test]
fn a_frame_of_the_past_saves_to_no_file() {
    let (_dir, path) = place();
    let mut app = game_of(collector(path.clone()));
    app.host().set_repeating(true);
    app.events.send(Coin);
    app.update(STEP);
    set(&mut app, "u32", 0);
    app.load(&path).unwrap();
    assert_eq!((shown(&app, "u32"), path.exists()), ("10".into(), false));
}

#[test]
fn a_save_has_what_suspend_stores() {
    let ((_dir, path), held) = (place(), Rc::new(Cell::new(0u32)));
    let (inner, file) = (Rc::clone(&held), path.clone());
    let holder = with_resource(|| 0u32).on_suspend(move |app| _ = app.insert_resource(inner.get()));
    let mut app = game_of(holder.on_resume(says("resumed")));
    let saved = || {
        let mut other = game();
        other.load(&path).unwrap();
        shown(&other, "u32")
    };
    held.set(7);
    drop(notes());
    app.host().save(&path).unwrap();
    assert_eq!((notes(), saved()), ("resumed".into(), "7".into()));

    held.set(8);
    app.add_system(Schedule::Update, move |app| app.save(&file).unwrap());
    app.update(STEP);
    assert_eq!(saved(), "8");
}

#[test]
fn a_resource_that_a_failing_system_has_taken_out_comes_back() {
    let build = |fails: bool| {
        module("game", move |app| {
            app.insert_resource(vec![1u8]).insert_resource(1i8);
            app.add_system(Schedule::Update, |app| _ = app.remove_resource::<i8>());
            app.add_system(Schedule::Update, move |app| {
                let mut list = app.remove_resource::<Vec<u8>>().unwrap();
                list.push(2);
                assert!(!fails);
                app.insert_resource(list);
            });
        })
    };
    let mut app = game_of(build(false));
    let faults = boundary(&mut app);
    for fails in [false, true, false] {
        reload(&mut app, build(fails));
        app.update(STEP);
    }
    assert_eq!((shown(&app, "Vec<u8>"), faults.borrow().len()), ("[1, 2, 2]".into(), 1));
    assert_eq!(app.has_value("i8"), Ok(false));
}

#[test]
fn a_value_that_could_not_be_read_back_is_not_saved() {
    #[derive(Reflect)]
    struct Peer(#[reflect(serde)] OneWay);
    struct OneWay;
    impl serde::Serialize for OneWay {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.serialize_bool(true)
        }
    }
    impl<'de> serde::Deserialize<'de> for OneWay {
        fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
            Ipv4Addr::deserialize(input).map(|_| Self)
        }
    }
    let (_dir, path) = place();
    game().save(&path).unwrap();
    let former = fs::read(&path).unwrap();
    assert_fails(game_with([Peer(OneWay)]).save(&path), &["`Peer`", "read back", "`Deserialize`"]);
    assert!(fs::read(&path).unwrap() == former);
}

#[test]
fn a_value_that_is_larger_than_the_stack_is_saved_and_loaded() {
    type Maps = Vec<[[u16; 1024]; 1024]>;
    let maps =
        std::thread::Builder::new().stack_size(64 << 20).spawn(|| vec![[[7u16; 1024]; 1024]]);
    let maps: Maps = maps.unwrap().join().unwrap();
    let on_a_small_stack = std::thread::spawn(|| {
        let mut app = game_with([maps]);
        app.restore(&app.snapshot().unwrap()).unwrap();
        app.scene.query_ref::<&Maps>().map(|maps| maps[0][1023][1023]).sum::<u16>()
    });
    assert_eq!(on_a_small_stack.join().unwrap(), 7);
}

#[test]
fn only_a_snapshot_that_this_host_can_read_is_replaced() {
    let (_dir, path) = place();
    for (content, cause) in
        [(&b"fn main() {}"[..], "not a snapshot"), (b"RKNDSNAP\x09\0\0\0", "newer host")]
    {
        fs::write(&path, content).unwrap();
        assert_fails(game().save(&path), &[cause, "another name"]);
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn a_save_clears_what_killed_ones_have_left() {
    let (dir, path) = place();
    let [dead, busy] = [".snapshot-a.tmp", ".snapshot-b.tmp"].map(|name| dir.path().join(name));
    [&dead, &busy].iter().for_each(|file| fs::write(file, "RKND").unwrap());
    let writer = fs::File::open(&busy).unwrap();
    writer.lock().unwrap();
    game().save(&path).unwrap();
    assert_eq!([dead.exists(), busy.exists()], [false, true]);
}

#[test]
fn a_large_resource_that_is_seldom_taken_comes_back_as_it_was() {
    #[derive(Reflect)]
    struct Map {
        gold: u32,
        tiles: Vec<u8>,
    }
    let mut app = game_of(module("game", |app| {
        app.insert_resource(Map { gold: 0, tiles: vec![1; 100_000] });
        app.add_system(Schedule::Update, |app| {
            let gold = &mut app.get_resource_mut::<Map>().unwrap().gold;
            *gold += 1;
            if matches!(*gold, 1 | 1000) {
                let map = app.remove_resource::<Map>().unwrap();
                assert_eq!(map.gold, 1);
                app.insert_resource(map);
            }
        });
    }));
    boundary(&mut app);
    (0..1000).for_each(|_| app.update(STEP));
    assert_eq!(shown(&app, "Map.gold"), "1000");
}
