//! Gamepads, the mouse's motion, keys that are taken, and what a game asks of its window.

use std::cell::RefCell;
use std::rc::Rc;

use InputEvent::{Hold, Motion, PadConnected, PadDisconnected, Press, Release, Wheel};
use rekindle::{DeviceState, Settings, WindowSettings};

use crate::input::game;
use crate::support::*;

fn pad(pad: u8, key: Key, value: f32) -> InputEvent {
    InputEvent::Pad { pad, key, value }
}

#[test]
fn every_phase_sees_each_press_of_a_gamepad_and_each_motion_once_whatever_the_steps() {
    let (mut app, mut player) = game();
    let seen = Rc::new(RefCell::new([(0, 0, 0, 0.0); Schedule::ALL.len()]));
    for phase in Schedule::ALL {
        let seen = Rc::clone(&seen);
        app.add_system(phase, move |app| {
            let (Some(own), seen) = (app.gamepad(1), &mut seen.borrow_mut()[phase as usize]) else {
                return;
            };
            seen.0 += u32::from(app.input().pressed(Key::PadSouth));
            seen.1 += u32::from(own.pressed(Key::PadSouth));
            seen.2 += u32::from(own.released(Key::PadSouth));
            seen.3 += app.input().motion().x;
        });
    }
    let mut random = fastrand::Rng::with_seed(8);
    let mut delta = || [0.0, 0.2, 0.7, 1.0, 2.5, 20.0][random.usize(..6)] * STEP;
    for _ in 0..200 {
        player.frame(&mut app, delta(), &[pad(1, Key::PadSouth, 1.0), Motion(Vec2::X)]);
        player.frame(&mut app, delta(), &[Motion(Vec2::X), pad(1, Key::PadSouth, 0.0)]);
        let step = app.time.fixed_step;
        while app.time.fixed_step == step {
            player.frame(&mut app, delta(), &[]);
        }
    }
    assert_eq!(*seen.borrow(), [(200, 200, 200, 400.0); Schedule::ALL.len()]);
}

#[test]
fn a_trembling_stick_is_pressed_once_and_has_its_value() {
    let (mut app, mut player) = game();
    let seen = [0.25, 0.5, 0.45, 0.55, 0.25].map(|value| {
        let input = player.frame(&mut app, STEP, &[pad(0, Key::LeftStickLeft, value)]);
        assert_eq!(input.axis(Key::LeftStickLeft, Key::LeftStickRight), -value);
        (input.pressed(Key::LeftStickLeft), input.held(Key::LeftStickLeft))
    });
    assert_eq!(seen, [(false, false), (true, true), (false, true), (false, true), (false, false)]);
}

#[test]
fn a_button_is_down_until_the_last_gamepad_lets_go_or_is_unplugged() {
    let (mut app, mut player) = game();
    player.frame(&mut app, STEP, &[pad(0, Key::PadEast, 1.0), pad(3, Key::PadEast, 1.0)]);
    assert!(player.frame(&mut app, STEP, &[pad(0, Key::PadEast, 0.0)]).held(Key::PadEast));
    assert_eq!([0, 3].map(|it| app.gamepad(it).unwrap().held(Key::PadEast)), [false, true]);
    let input = player.frame(&mut app, STEP, &[PadDisconnected(3)]);
    assert!(input.released(Key::PadEast) && input.value(Key::PadEast) == 0.0);
    assert!(app.gamepad(3).is_none());
}

#[test]
fn a_restored_game_has_the_gamepads_as_they_are_now_and_no_new_press() {
    let (mut app, mut player) = game();
    let before_any = app.snapshot().unwrap();
    player.frame(&mut app, STEP, &[pad(0, Key::PadSouth, 1.0)]);
    let then = app.snapshot().unwrap();
    player.frame(&mut app, STEP, &[PadDisconnected(0), pad(1, Key::LeftTrigger, 0.75)]);

    let replacements: [&dyn Fn(&mut App); 3] =
        [&|app| app.restore(&then).unwrap(), &|app| app.restore(&before_any).unwrap(), &App::reset];
    for replace in replacements {
        replace(&mut app);
        for _ in 0..3 {
            let all = player.frame(&mut app, STEP, &[]);
            assert!(app.gamepad(0).is_none() && !all.held(Key::PadSouth));
            for input in [all, app.gamepad(1).unwrap()] {
                assert!(input.held(Key::LeftTrigger) && !input.pressed(Key::LeftTrigger));
                assert_eq!(input.value(Key::LeftTrigger), 0.75);
            }
        }
    }
}

#[test]
fn a_game_with_only_keys_has_the_state_that_its_old_recordings_have() {
    let (mut app, mut player) = game();
    player.frame(
        &mut app,
        STEP,
        &[Press(Key::A), Wheel(Vec2::Y), InputEvent::Cursor(Some(Vec2::ONE))],
    );
    assert!(!app.resources.contains::<DeviceState>());
}

#[test]
fn a_taken_key_is_hidden_from_all_phases_until_it_is_pressed_anew() {
    let (mut app, mut player) = game();
    app.insert_resource(true).add_system(Schedule::Input, |app| {
        if std::mem::take(app.get_resource_mut::<bool>().unwrap()) {
            app.take_key(Key::Enter);
            app.take_key(Key::PadSouth);
            app.take_wheel();
        }
    });
    for phase in [Schedule::FixedUpdate, Schedule::Update] {
        app.add_system(phase, |app| {
            for input in [app.input(), app.gamepad(0).unwrap()] {
                for key in [Key::Enter, Key::PadSouth] {
                    if input.value(key) > 0.0 || input.pressed(key) || input.released(key) {
                        note(key);
                    }
                }
            }
            assert_eq!(app.input().wheel(), Vec2::ZERO);
        });
    }
    let down = [Press(Key::Enter), pad(0, Key::PadSouth, 1.0), Wheel(Vec2::Y)];
    assert!(player.frame(&mut app, 0.0, &down).is_taken(Key::Enter));
    let taken = app.snapshot().unwrap();
    player.frame(&mut app, STEP, &[Hold(Key::Enter)]);
    player.frame(&mut app, STEP, &[Release(Key::Enter), pad(0, Key::PadSouth, 0.0)]);
    // The keys are up by now, so they are not taken for ever.
    app.restore(&taken).unwrap();
    assert!(!player.frame(&mut app, STEP, &[]).is_taken(Key::Enter));
    assert_eq!(notes(), "");
    player.frame(&mut app, 0.0, &down[..2]);
    assert_eq!(notes(), "Enter PadSouth PadSouth");
}

#[test]
fn movements_do_not_pile_up_in_a_paused_game_and_no_tap_is_lost() {
    let (app, mut player) = game();
    for turn in 0..1000 {
        let wobble = turn as f32 / 10_000.0;
        player.0.push(Motion(Vec2::X));
        player.0.push(InputEvent::Cursor(Some(Vec2::splat(wobble))));
        player.0.push(pad(0, Key::LeftStickUp, wobble));
    }
    [1.0, 0.0].into_iter().for_each(|value| player.0.push(pad(0, Key::LeftStickUp, value)));
    let events = player.0.take(&app);
    assert_eq!((events.len(), events[0]), (5, Motion(vec2(1000.0, 0.0))));
}

#[test]
fn nonsense_is_ignored() {
    let (mut app, mut player) = game();
    let before = app.input();
    let nonsense = [
        Motion(Vec2::NAN),
        PadConnected(200),
        PadDisconnected(200),
        pad(8, Key::PadSouth, 1.0),
        pad(0, Key::Space, 1.0),
        pad(0, Key::PadSouth, f32::NAN),
    ];
    assert_eq!(player.frame(&mut app, STEP, &nonsense), before);
    assert!((0..=u8::MAX).all(|number| app.gamepad(number).is_none()));
    assert_eq!(player.frame(&mut app, STEP, &[pad(0, Key::PadUp, 9.0)]).value(Key::PadUp), 1.0);
}

#[test]
fn a_games_window_begins_as_in_the_settings_and_then_is_the_players() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rekindle.toml");
    std::fs::write(&file, "window = { title = 'Set', width = 640, fullscreen = true }").unwrap();
    let launch = || {
        let (mut app, mut settings) = (game().0, Settings::default());
        app.host().set_save_dir(folder.path());
        settings.load(&file, &mut app).unwrap();
        assert!(settings.unused(&mut app).is_empty());
        app.add_module(module("game", |app| _ = app.persistent::<GameWindow>()));
        (app, settings)
    };
    let (mut app, settings) = launch();
    assert_eq!(&settings.window().as_changed_by(&app), settings.window());

    *app.persistent() =
        GameWindow { title: "A\nB".into(), size: UVec2::new(0, u32::MAX), fullscreen: false };
    drop(app);
    let WindowSettings { title, size, fullscreen, .. } =
        settings.window().as_changed_by(&launch().0);
    assert_eq!((title.as_deref(), size, fullscreen), (Some("A B"), UVec2::new(640, 8192), false));
}
