//! Scripts that are saved, broken, added and deleted, and their order.

use crate::support::*;

#[test]
fn saved_added_and_deleted_scripts_are_followed() {
    let mut game = Game::with(&[]);
    game.write("b.rhai", note("b"));
    game.run_until(|notes| notes == "b");
    game.write("b.rhai", note("B"));
    game.run_until(|notes| {
        assert!(!notes.is_empty(), "a frame ran neither version");
        notes == "B"
    });
    game.write("a/deep.rhai", note("a"));
    game.write("a/notes.txt", note("no"));
    game.run_until(|notes| notes == "a B");
    std::fs::remove_file(game.path("b.rhai")).unwrap();
    game.run_until(|notes| notes == "a");
    assert!(!game.app.systems().contains("scripts/b.rhai"));
    assert_eq!(logged(), [""; 0]);
}

#[test]
fn a_broken_script_keeps_its_last_good_version_and_names_the_line() {
    let mut game = Game::with(&[("a.rhai", &note("good"))]);
    let broken: [(&[u8], _); 5] = [
        (b"let a = 1;\n\nlet = 2;", "line 3"),
        (b"\r\nlet a = \"\xff\";", "line 2 is not UTF-8"),
        (b"const PHASE = \"Updat\";", "FixedUpdate"),
        (b"const PRIORITY = 0.5;", "whole number"),
        (b"const AFTER = [1];", "`AFTER`"),
    ];
    for (text, cause) in broken {
        game.write("a.rhai", text);
        game.run_until(|notes| {
            assert_eq!(notes, "good");
            logged().iter().any(|line| line.contains("scripts/a.rhai") && line.contains(cause))
        });
    }
    game.write("a.rhai", note("mended"));
    game.run_until(|notes| notes == "mended");
}

#[test]
fn a_byte_order_mark_and_any_line_ending_change_nothing() {
    let script = format!("// One\n{}\nthrow 1;", note("a\nb"));
    for end in ["\n", "\r\n", "\r"] {
        let mut game = Game::with(&[("a.rhai", &format!("\u{feff}{}", script.replace('\n', end)))]);
        assert_eq!((game.frame(), game.failures()), ("a\nb".into(), vec![(4, "1".into())]));
    }
}

#[test]
fn constants_place_a_script_in_the_schedule() {
    let script = |constants: &str, text| format!("{constants} {}", note(text));
    let mut game = Game::with(&[
        ("a.rhai", &script(r#"const AFTER = ["scripts/b.rhai", "absent"];"#, "a")),
        ("b.rhai", &script("", "b")),
        ("c.rhai", &script("const PRIORITY = -1;", "c")),
        ("d.rhai", &script(r#"const PHASE = "FixedUpdate";"#, "d")),
    ]);
    game.app.set_fixed_timestep(0.125);
    assert_eq!(game.frame(), "d d c b a");
}

#[test]
fn constraints_that_cannot_hold_stop_only_that_script() {
    for constants in [
        r#"const AFTER = "tops.idle"; const BEFORE = "tops.idle";"#,
        r#"const PHASE = "Last"; const AFTER = "tops.idle";"#,
    ] {
        let wrong = format!("{constants} {}", note("a"));
        let mut game = Game::with(&[("a.rhai", &wrong), ("b.rhai", &note("b"))]);
        assert_eq!([game.frame(), game.frame()], ["b", "b"]);
        let [error] = &logged()[..] else { panic!("it should be said once") };
        assert!(error.contains("scripts/a.rhai") && error.contains("tops.idle"), "{error}");
        game.write("a.rhai", note("a"));
        game.run_until(|notes| notes == "a b");
    }
}

#[test]
fn the_folder_is_a_setting() {
    let mut game = Game::with(&[("a.rhai", &note("a")), ("../other/b.rhai", &note("b"))]);
    game.app.get_resource_mut::<ScriptSettings>().unwrap().folder = "../..".into();
    assert_eq!([game.frame(), game.frame()], ["a", "a"]);
    assert!(matches!(&logged()[..], [error] if error.contains("out of the asset folder")));
    game.app.get_resource_mut::<ScriptSettings>().unwrap().folder = "other".into();
    game.run_until(|notes| notes == "b");
}

#[test]
fn removing_the_module_takes_its_scripts_along() {
    let mut game = Game::after(&(note("a") + r#"spawn("made", #{});"#));
    game.app.remove_module("scripts");
    assert_eq!((game.frame(), game.app.scene.find("made")), (String::new(), None));
}

#[test]
fn a_renamed_script_keeps_its_state_or_is_told_how_to() {
    let counter = format!("state.n = state.get(`n`) ?? 0; state.n += 1; {}", note("${state.n}"));
    let mut game = Game::with(&[("a.rhai", &counter)]);
    game.run_until(|notes| notes == "1000");
    let runs_as = |game: &mut Game, name: &str| {
        while !game.app.systems().contains(&format!("scripts/{name}")) {
            game.frame();
        }
        game.frame().parse::<u64>().unwrap()
    };
    std::fs::rename(game.path("a.rhai"), game.path("b.rhai")).unwrap();
    assert!(runs_as(&mut game, "b.rhai") > 1000);

    // With other text, nothing shows that it is the same script.
    std::fs::remove_file(game.path("b.rhai")).unwrap();
    game.write("c.rhai", format!("// Edited\n{counter}"));
    assert!(runs_as(&mut game, "c.rhai") < 10);
    let hint = r#"const WAS = "scripts/b.rhai";"#;
    assert!(logged().iter().any(|line| line.contains(hint)));
    game.write("c.rhai", format!("{hint}\n{counter}"));
    game.run_until(|_| logged().iter().any(|line| line.contains("has taken over")));
    assert!(runs_as(&mut game, "c.rhai") > 1000);
}
