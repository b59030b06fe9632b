//! Snapshots across processes and builds.

use std::fs;

use crate::support::{Folder, Host, Plugin, assert_mentions, json};

/// Its future depends on the clock, the fixed step's remainder, pending events, row order and the
/// reuse of ids. All of that is folded into one number.
fn simulation() -> Plugin {
    Plugin::new("game")
        .items(
            "#[derive(Reflect, Default)] struct Digest(u64);
            #[derive(Reflect)] struct Mote { age: u32 }
            #[derive(Reflect)] struct Died(Entity);
            fn fold(digest: &mut Digest, n: u64) { digest.0 = (digest.0 ^ n).wrapping_mul(1099511628211); }",
        )
        .build(
            "app.insert_resource(Digest(1));
            app.add_system(Schedule::FixedUpdate, |app| {
                let digest = app.resources.get_mut::<Digest>().unwrap();
                fold(digest, app.time.fixed_step ^ app.time.frame ^ app.time.elapsed.to_bits());
                app.events.read::<Died>().iter().for_each(|died| fold(digest, died.0.to_bits()));
                app.scene.spawn(\"\", Mote { age: (digest.0 % 7) as _ });
            });",
        )
        .system(
            "age",
            "let digest = app.resources.get_mut::<Digest>().unwrap();
            for (entity, mote) in app.scene.query::<(Entity, &mut Mote)>() {
                mote.age += 1;
                fold(digest, entity.to_bits());
                if mote.age > 9 {
                    app.commands.despawn(entity);
                    app.events.send(Died(entity));
                }
            }",
        )
        .start("app.insert_resource(Digest(std::process::id().into()));")
}

fn units() -> Plugin {
    Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Unit { hp: i32, speed: u8 }")
        .build("app.insert_resource(Unit { speed: 1, ..Unit::default() });")
        .start(r#"info!("start"); app.scene.spawn("it", Unit { hp: 7, ..Unit::default() });"#)
}

/// A folder with a snapshot of [`units`] in the file `saved`.
fn saved_units() -> Folder {
    let mut host = Host::run(&[&units()]);
    host.set("Unit.hp", -5);
    host.ctl(&["save", "saved"]);
    host.quit();
    Folder::clone(&host)
}

#[test]
fn another_process_with_another_layout_goes_on_exactly_as_the_first() {
    let v1 = simulation();
    let folder = Folder::with(&[&v1]);
    let mut first = folder.run(&["--dt", "0.011", "--fps", "0"]);
    first.step(50);
    first.ctl(&["save", "saved"]);
    first.step(200);
    let expected = (first.get("Digest"), first.ctl(&["entities"]));
    first.quit();

    folder.install(&v1.edit("age: u32", "age: u64"));
    let mut second = folder.run(&["--dt", "0.011", "--fps", "0"]);
    second.ctl(&["pause"]);
    second.ctl(&["load", "saved"]);
    second.step(200);
    assert_eq!((second.get("Digest"), second.ctl(&["entities"])), expected);
    second.quit();
}

#[test]
fn a_later_build_opens_a_snapshot_with_its_edits_and_without_starting() {
    let folder = saved_units();
    let v2 = units().edit("hp: i32", "armour: u8, hp: i64").edit("speed: 1", "speed: 2");
    folder.install(&v2);
    let mut host = folder.run(&["--load", "saved"]);
    assert_eq!(host.get("Unit"), json!({"armour": 0, "hp": -5, "speed": 2}));
    assert_eq!(host.get("it/Unit"), json!({"armour": 0, "hp": 7, "speed": 0}));
    assert_eq!((host.entity_names(), host.logs("game")), (vec!["it".into()], vec![]));
    host.quit();
}

#[test]
fn a_snapshot_that_does_not_fit_is_refused_and_the_game_is_untouched() {
    let folder = saved_units();
    folder.install(&units().edit("hp: i32", "hp: u8"));
    let mut host = folder.run(&[]);
    host.set("it/Unit.hp", 99);
    assert_mentions(host.ctl_error(&["load", "saved"]), &["Unit", "hp"]);
    assert_eq!(host.get("it/Unit.hp"), 99);
    host.quit();
}

#[test]
fn a_damaged_snapshot_is_refused_and_the_game_is_untouched() {
    let folder = saved_units();
    let whole = fs::read(folder.path("saved")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let mut host = folder.run(&[]);
    for bytes in [&whole[..whole.len() - 1], &flipped, &[]] {
        host.write("damaged", bytes);
        assert_mentions(host.ctl_error(&["load", "damaged"]), &["damaged"]);
    }
    assert_eq!(host.get("Unit.hp"), 0);
    host.quit();
}

#[test]
fn the_data_of_an_absent_plugin_is_parked_and_saved_again() {
    let folder = saved_units();
    folder.uninstall(&units());
    let mut without = folder.run(&["--load", "saved"]);
    assert_mentions(without.status_of("parked", "name").concat(), &["game"]);
    without.ctl(&["save", "again"]);
    without.quit();

    let mut host = folder.run(&["--load", "again"]);
    host.offer(&units().rebuilt(), "loaded");
    assert_eq!([host.get("Unit.hp"), host.get("it/Unit.hp")], [-5, 7]);
    assert_eq!(host.logs("game"), [""; 0]);
    host.quit();
}

#[test]
fn a_plugin_that_the_snapshot_does_not_know_starts_anew() {
    let (folder, newcomer) = (saved_units(), Plugin::counter("newcomer"));
    let newcomer = newcomer.start(r#"app.scene.spawn("new", ());"#);
    folder.install(&newcomer);
    let mut host = folder.run(&[]);
    host.step(2);
    host.ctl(&["load", "saved"]);
    assert_eq!(host.entity_names(), ["it", "new"]);
    assert_eq!(host.assert_counts(&newcomer, "v1"), 1);
    host.quit();
}

#[test]
fn a_parked_field_is_saved() {
    let mut first = saved_units().run(&["--load", "saved"]);
    first.reload(&units().edit("hp", "health"));
    first.ctl(&["save", "again"]);
    first.quit();

    first.install(&units());
    let mut second = first.run(&["--load", "again"]);
    assert_eq!([second.get("Unit.hp"), second.get("it/Unit.hp")], [-5, 7]);
    second.quit();
}

#[test]
fn references_nan_wide_integers_and_any_text_survive_exactly() {
    let plugin = Plugin::new("game")
        .items("#[derive(Reflect)] struct Odd(f32, u64, i64, String, Entity, Entity);")
        .start(
            r#"let gone = app.scene.spawn("", ());
            app.scene.despawn(gone);
            let friend = app.scene.spawn("\"\n\0\u{feff}🦀", ());
            let nan = f32::from_bits(0xffc0_0000 | std::process::id());
            app.insert_resource(Odd(nan, u64::MAX, i64::MIN, "\\\r\0é".into(), friend, gone));"#,
        )
        .show(
            "let Odd(nan, big, small, text, friend, gone) = app.get_resource().unwrap();
            (nan.to_bits(), big, small, text, app.scene.name(*friend), app.scene.contains(*gone))",
        );
    let mut first = Host::run(&[&plugin]);
    let expected = first.shown(&plugin);
    assert_mentions(&expected, &["18446744073709551615", "🦀", "false"]);
    first.ctl(&["save", "saved"]);
    first.quit();
    let mut second = first.run(&["--load", "saved"]);
    second.set("Shown", "");
    assert_eq!(second.shown(&plugin), expected);
    second.quit();
}

#[test]
fn a_plugin_saves_and_a_later_build_of_it_loads() {
    let v1 = units().system("save", r#"if app.time.frame == 1 { app.save("slot").unwrap(); }"#);
    let v2 = units()
        .edit("hp: i32", "hp: i64")
        .build("let mut first = true;")
        .system("load", r#"if std::mem::take(&mut first) { app.load("slot").unwrap(); }"#);
    let mut host = Host::run(&[&v1]);
    host.step(1);
    host.ctl(&["despawn", "it"]);
    host.reload(&v2);
    host.step(1);
    assert_eq!(host.get("it/Unit.hp"), 7);
    host.quit();
}

/// Past its limit on the size of files, a process gets a signal, and the write fails as on a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_former_file_whole_and_the_game_running() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let folder =
        Folder::with(&[&Plugin::new("game").build("app.insert_resource(vec![0u8; 1 << 16]);")]);
    let (mut host, file) = (folder.run(&[]), folder.path("saves/game.snap"));
    fs::create_dir(folder.path("saves")).unwrap();
    host.ctl(&["save", file.to_str().unwrap()]);
    let former = fs::read(&file).unwrap();

    let (pid, half) = (Pid::from_raw(host.game_pid() as i32), Some(former.len() as u64 / 2));
    prlimit(pid, Resource::Fsize, Rlimit { current: half, maximum: half }).unwrap();
    assert_mentions(host.ctl_error(&["save", file.to_str().unwrap()]), &["game.snap", "too large"]);
    assert!(fs::read(&file).unwrap() == former);
    assert_eq!(fs::read_dir(folder.path("saves")).unwrap().count(), 1);
    host.wait_log("the game is not being saved");
    host.quit();
}
