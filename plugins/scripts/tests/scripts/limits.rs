//! Scripts that fail, or reach too far.

use crate::support::*;

#[test]
fn an_error_is_logged_once_and_the_script_goes_on() {
    let script = format!("{}\nfn add(r) {{\n  r.Stats.tops += 300;\n}}\nadd(res);", note("ran"));
    let mut game = Game::with(&[("a.rhai", &script), ("b.rhai", &note("b"))]);
    for _ in 0..3 {
        assert_eq!(game.frame(), "ran b");
        assert!(matches!(&game.failures()[..], [(3, why)] if why.contains("300 does not fit")));
    }
    let log = logged();
    assert!(matches!(&log[..], [line] if line.starts_with("scripts/a.rhai, line 3: ")), "{log:?}");
}

#[test]
fn an_endless_loop_is_stopped_until_the_script_or_the_limit_changes() {
    let endless = format!("{}\nloop {{ try {{ loop {{}} }} catch {{}} }}", note("a"));
    let mut game = Game::with(&[("a.rhai", &endless), ("b.rhai", &note("b"))]);
    for limit in [1000, 2000] {
        game.app.get_resource_mut::<ScriptSettings>().unwrap().max_operations = limit;
        assert_eq!([game.frame(), game.frame()], ["a b", "b"]);
        let expected = format!("a.rhai, line 2: it was still running after {limit} operations");
        let log = logged();
        assert!(matches!(&log[..], [line] if line.contains(&expected)), "{log:?}");
    }
    game.write("a.rhai", note("A"));
    game.run_until(|notes| notes == "A b");
}

#[test]
fn a_loop_within_the_limit_of_operations_is_stopped_by_the_clock() {
    let mut game = Game::with(&[("a.rhai", "loop {}")]);
    game.app.get_resource_mut::<ScriptSettings>().unwrap().max_operations = u64::MAX;
    game.frame();
    assert!(matches!(&game.failures()[..], [(_, why)] if why.contains("after 2s")));
}

#[test]
fn what_would_leave_the_game_or_exhaust_it_is_an_error() {
    for (script, cause) in [
        ("import \"other\" as other;", "import"),
        ("eval(\"1\");", "eval"),
        ("sleep(1000);", "stop the whole game"),
        ("sleep(1000.0);", "stop the whole game"),
        ("timestamp();", "timestamp"),
        ("fn down() { down() } down();", "overflow"),
        ("let text = \"a\"; loop { text += text; }", "MB of memory"),
        ("let list = []; list.pad(1 << 40, 0);", "one call"),
        ("let row = []; row.pad(100000, 0); let grid = []; grid.pad(100000, row);", "one call"),
        ("blob(1 << 40);", "one call"),
        ("let text = \"\"; text.pad(1 << 40, 'a');", "one call"),
        (
            "let text = \"\"; text.pad(1000000, \"a\"); text.replace(\"a\", text + \"\");",
            "one call",
        ),
        ("state.text = \"a\"; for n in 0..25 { state.text += state.text; }", "a text of at most"),
        ("for n in 0..40 { state = [state]; }", "nests more than"),
        ("state.run = || 1;", "cannot hold"),
        ("held(\"Spcae\");", "Spcae"),
        ("find(\"top\").Spin.sped;", "sped"),
        ("let top = find(\"top\"); top.Spni.speed = 1;", "`Spin`"),
    ] {
        let mut game = Game::with(&[("a.rhai", script)]);
        game.frame();
        let log = logged();
        assert!(matches!(&log[..], [line] if line.contains(cause)), "{script}: {log:?}");
    }
}

#[test]
fn a_chain_of_closures_is_dropped_without_harm_to_any_script() {
    let chain = "let last = || 0; for n in 0..100000 { let former = last; last = || former; }";
    for end in ["", "throw last;"] {
        let mut game = Game::with(&[
            ("a.rhai", &format!("{chain}\n{}\n{end}", note("a"))),
            ("b.rhai", &note("b")),
        ]);
        assert!(game.frame().ends_with('b'));
    }
}

#[test]
fn the_checked_functions_do_what_rhais_own_do() {
    let script = r#"let list = [1]; list.pad(3, 2); list.pad(-1, 0);
        let text = "é"; text.pad(4, "ab"); text.pad(5, '!'); text.replace("a", "xy"); text.replace('b', "");
        let bytes = blob(1, 7); bytes.pad(2, 258);
        throw `${list} ${text} ${bytes[0]} ${bytes[1]} ${blob(3).len()}`;"#;
    let mut game = Game::with(&[("a.rhai", script)]);
    game.frame();
    assert_eq!(game.failures(), [(4, "[1, 2, 2] éxyxy! 7 2 3".to_owned())]);
}

/// If each write counted the whole state, as Rhai's own limits do, the clock would stop this script.
#[test]
fn a_write_costs_no_more_beside_a_large_grid() {
    let script = format!(
        "let row = []; row.pad(256, 0); state.grid = []; state.grid.pad(256, row); state.n = 0;
        for turn in 0..20000 {{ state.n += 1; }}
        {}",
        note("done")
    );
    let mut game = Game::with(&[("a.rhai", &script)]);
    assert_eq!((game.frame(), game.failures()), ("done".into(), vec![]));
}
