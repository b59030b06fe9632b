//! Sequences: their steps, and how they go on after an edit.

use crate::support::*;

#[derive(Reflect, PartialEq)]
#[reflect(name = "t::Cutscene")]
enum Cutscene {
    Intro,
    Ending,
}

/// Runs frames of one second, and gives the notes of each with a `|` between them.
fn seconds(app: &mut App, count: usize) -> String {
    let second = |_| {
        app.update(1.0);
        notes()
    };
    Vec::from_iter((0..count).map(second)).join("|")
}

fn playing(game: Closures) -> App {
    let mut app = game_of(game);
    app.play_sequence(Cutscene::Intro);
    app
}

/// A module whose sequence has a step for each word. `b4` is a step `b` of four seconds, which notes
/// its name and the seconds that it has had. `b` alone only notes its name.
fn script(words: &'static str) -> Closures {
    module("game", move |app| {
        let mut sequence = app.add_sequence(Cutscene::Intro);
        for (name, length) in words.split_whitespace().map(|word| word.split_at(1)) {
            sequence = match length.parse::<f32>() {
                Ok(length) => sequence.animate(name, length, Ease::Linear, move |_, share| {
                    note(format!("{name}{}", (share * length).round()));
                }),
                Err(_) => sequence.run(name, says(name)),
            };
        }
    })
}

#[test]
fn steps_follow_each_other_with_no_time_lost() {
    let mut app = playing(module("game", |app| {
        app.add_sequence(Cutscene::Intro)
            .run("spawn", |app| _ = app.commands.spawn("hero", ()))
            .run("find", |app| app.scene.require_named("hero").map(|_| note("found")))
            .wait("one", 1.5)
            .run("a", says("a"))
            .wait("two", 1.5)
            .run("b", says("b"));
        app.add_sequence(Cutscene::Ending).run("end", says("end"));
    }));
    assert!(app.is_playing(Cutscene::Intro) && !app.is_playing(Cutscene::Ending));
    assert_eq!(seconds(&mut app, 3), "found|a|b");
    assert!(!app.is_playing(Cutscene::Intro));
    assert_eq!(app.systems().order(Schedule::Update).unwrap()[0], "t::Cutscene::Intro");

    app.play_sequence(Cutscene::Intro);
    app.play_sequence(Cutscene::Ending);
    assert_eq!(seconds(&mut app, 2), "found end|a");
    app.stop_sequence(Cutscene::Intro);
    assert_eq!(seconds(&mut app, 2), "|");
}

#[test]
fn one_press_ends_one_wait() {
    let space = |app: &App| app.input.pressed(Key::Space);
    let mut app = playing(module("game", move |app| {
        let first = app.add_sequence(Cutscene::Intro).wait_until("1", space).run("a", says("a"));
        first.wait_until("2", space).run("b", says("b"));
    }));
    app.add_modules(DefaultModules);
    let tap = |app: &mut App| {
        app.events.send(InputEvent::Press(Key::Space));
        app.events.send(InputEvent::Release(Key::Space));
        seconds(app, 2)
    };
    assert_eq!([tap(&mut app), tap(&mut app), tap(&mut app)], ["|", "a|", "b|"]);
}

fn slide(to: f32) -> Closures {
    module("game", move |app| {
        app.insert_resource(0f32).add_sequence(Cutscene::Intro).wait("rest", 1.0).tween(
            "slide",
            4.0,
            Ease::Linear,
            |app| Ok(app.resources.require_mut::<f32>()?),
            to,
        );
    })
}

#[test]
fn a_tween_keeps_its_start_through_a_reload_a_restore_and_a_restart() {
    let next = |app: &mut App| {
        app.update(1.0);
        *app.resources.get::<f32>().unwrap()
    };
    let mut app = playing(slide(12.0));
    app.insert_resource(4f32);
    assert_eq!([next(&mut app), next(&mut app)], [4.0, 6.0]);
    let saved = app.snapshot().unwrap();
    reload(&mut app, slide(20.0));
    assert_eq!([next(&mut app), next(&mut app), next(&mut app)], [12.0, 16.0, 20.0]);
    assert!(!app.is_playing(Cutscene::Intro));

    app.restore(&saved).unwrap();
    assert_eq!(next(&mut restarted(&app, slide(12.0))), 8.0);
    assert_eq!(next(&mut app), 12.0);
}

#[test]
fn an_edited_sequence_goes_on_from_the_same_step() {
    // Each edit comes when `c` has had one of its three seconds.
    for (edit, edited, rest) in [
        ("nothing", "a b1 c3 d e1", "c2|c3 d e0|e1"),
        ("insert before", "x a y2 b1 z c3 d e1", "c2|c3 d e0|e1"),
        ("insert after", "a b1 c3 x d e1", "c2|c3 x d e0|e1"),
        ("remove others", "c3 e1", "c2|c3 e0|e1"),
        ("reorder", "e1 c3 a b1 d", "c2|c3 a b0|b1 d"),
        ("shorten", "a b1 c1 d e1", "c1 d e1||"),
        ("another kind", "a b1 c d e1", "c d e1||"),
        ("rename", "a b1 x3 d e1", "x2|x3 d e0|e1"),
        ("rename and lengthen", "a b1 x4 d e1", "x2|x3|x4 d e0"),
        ("rename all", "v w1 x3 y z1", "x2|x3 y z0|z1"),
        ("rename, and insert before", "a b1 w2 x3 d e1", "x2|x3 d e0|e1"),
        ("rename, and remove the one before", "a x3 d e1", "x2|x3 d e0|e1"),
        ("rename, and move the one after", "d a b1 x3 e1", "x2|x3 e0|e1"),
        ("rename, and move the one before", "a x3 d e1 b1", "x2|x3 d e0|e1 b0"),
        ("remove", "a b1 d e1", "d e1||"),
        ("remove, with the next", "a b1 e1", "e1||"),
        ("remove, and rename the one before", "a x1 d e1", "d e1||"),
        ("remove, and rename the next", "a b1 x e1", "x e1||"),
        ("remove, and insert far before", "x3 a b1 d e1", "d e1||"),
        ("remove the rest", "a b1", "||"),
        ("remove all", "", "||"),
    ] {
        let mut app = playing(script("a b1 c3 d e1"));
        assert_eq!(seconds(&mut app, 2), "a b1 c0|c1");
        // A saved game that newer code opens follows the edit as the running one does.
        let mut stored = restarted(&app, script(edited));
        reload(&mut app, script(edited));
        assert_eq!([seconds(&mut app, 3), seconds(&mut stored, 3)], [rest, rest], "{edit}");
        seconds(&mut app, 2);
        assert!(!app.is_playing(Cutscene::Intro), "{edit}");
    }
}

#[test]
fn a_deleted_sequence_goes_on_when_that_is_undone() {
    let mut app = playing(script("a3"));
    seconds(&mut app, 1);
    reload(&mut app, module("game", |app| _ = app.add_sequence(Cutscene::Ending)));
    assert_eq!((seconds(&mut app, 2), app.is_playing(Cutscene::Intro)), ("|".into(), false));
    reload(&mut app, script("a3"));
    assert_eq!(seconds(&mut app, 3), "a2|a3|");
}

#[test]
fn a_step_that_fails_runs_again_once_it_is_mended() {
    let mut app = playing(module("game", |app| {
        app.add_sequence(Cutscene::Intro).run("a", says("a")).run("b", |_| Err("no hero"));
    }));
    let faults = boundary(&mut app);
    assert_eq!(seconds(&mut app, 2), "a|");
    assert_mentions(&faults.borrow()[0], &["t::Cutscene::Intro", "in the step `b`: no hero"]);
    reload(&mut app, script("a b c"));
    assert_eq!(seconds(&mut app, 2), "b c|");
}

#[test]
fn a_step_may_stop_or_restart_its_own_sequence() {
    let with = |action: fn(&mut App)| {
        playing(module("game", move |app| {
            let first = app.add_sequence(Cutscene::Intro).run("a", says("a"));
            first.run("act", action).run("b", says("b"));
        }))
    };
    assert_eq!(seconds(&mut with(|app| app.stop_sequence(Cutscene::Intro)), 2), "a|");
    assert_eq!(seconds(&mut with(|app| app.play_sequence(Cutscene::Intro)), 2), "a|a");
}

#[test]
fn a_repeating_sequence_starts_at_most_once_in_a_frame() {
    for (wait, expected) in [(0.0, "a|a|a|a|a"), (1.5, "a|a|a||a")] {
        let mut app = playing(module("game", move |app| {
            app.add_sequence(Cutscene::Intro).run("a", says("a")).wait("rest", wait).repeating();
        }));
        assert_eq!(seconds(&mut app, 5), expected);
    }
}

#[test]
fn a_pause_holds_a_sequence_unless_it_goes_by_real_time() {
    let mut app = playing(module("game", |app| {
        app.insert_resource(false);
        app.add_sequence(Cutscene::Intro).run("a", says("game"));
        let is_open = |app: &App| app.resources.get() == Some(&true);
        let menu = app.add_sequence(Cutscene::Ending).in_real_time().run_if(is_open);
        menu.wait("fade", 2.0).run("a", says("menu"));
    }));
    app.set_time_scale(0.0);
    app.play_sequence(Cutscene::Ending);
    assert_eq!(seconds(&mut app, 2), "|");
    app.insert_resource(true);
    assert_eq!(seconds(&mut app, 2), "|menu");
    app.set_time_scale(1.0);
    assert_eq!(seconds(&mut app, 1), "game");
}

#[test]
fn mistakes_are_named() {
    let mut app = playing(script("a3 b"));
    seconds(&mut app, 1);
    assert_mentions(refused(&mut app, script("a3 a")), &["t::Cutscene::Intro", "two steps", "`a`"]);
    assert_mentions(refused(&mut app, script("a-1")), &["`a`", "negative"]);
    let unknown = panic_of(|| app.play_sequence(Cutscene::Ending));
    assert_mentions(unknown, &["t::Cutscene::Ending", "add_sequence"]);

    let step = "Sequences<Cutscene>.playing.0.place.step";
    app.set_value(step, &Value::String("z".into())).unwrap();
    assert_fails(app.try_update(1.0), &["no step `z`"]);
    app.set_value(step, &Value::String("b".into())).unwrap();
    assert_eq!(seconds(&mut app, 1), "b");
}
