//! Input, from the queue to the systems.

use std::cell::RefCell;
use std::rc::Rc;

use rekindle::InputQueue;
use rekindle::prelude::*;

const STEP: f32 = 1.0 / 60.0;

#[derive(Default)]
pub struct Player(pub InputQueue);

impl Player {
    pub fn frame(&mut self, app: &mut App, delta: f32, events: &[InputEvent]) -> Input {
        events.iter().for_each(|&event| self.0.push(event));
        self.0.take(app).into_iter().for_each(|event| app.events.send(event));
        app.update(delta);
        app.input()
    }
}

pub fn game() -> (App, Player) {
    let mut app = App::new();
    app.add_modules(DefaultModules);
    (app, Player::default())
}

#[test]
fn every_phase_sees_each_press_release_and_turn_once_whatever_the_steps() {
    let (mut app, mut player) = game();
    let seen = Rc::new(RefCell::new([(0, 0, 0.0); Schedule::ALL.len()]));
    for phase in Schedule::ALL {
        let seen = Rc::clone(&seen);
        app.add_system(phase, move |app| {
            let (input, seen) = (app.input(), &mut seen.borrow_mut()[phase as usize]);
            seen.0 += u32::from(input.pressed(Key::Space));
            seen.1 += u32::from(input.released(Key::Space));
            seen.2 += input.wheel().y;
        });
    }
    let mut random = fastrand::Rng::with_seed(8);
    let mut delta = || [0.0, 0.2, 0.7, 1.0, 2.5, 20.0][random.usize(..6)] * STEP;
    let (press, release) = (InputEvent::Press(Key::Space), InputEvent::Release(Key::Space));
    let turn = InputEvent::Wheel(Vec2::Y);
    for round in 0..200 {
        if round % 2 == 0 {
            player.frame(&mut app, delta(), &[press, turn, turn, release]);
        } else {
            player.frame(&mut app, delta(), &[press, turn]);
            player.frame(&mut app, delta(), &[press, turn]);
            player.frame(&mut app, delta(), &[release]);
        }
        let step = app.time.fixed_step;
        while app.time.fixed_step == step {
            player.frame(&mut app, delta(), &[]);
        }
    }
    assert_eq!(*seen.borrow(), [(200, 200, 400.0); Schedule::ALL.len()]);
}

#[test]
fn a_tap_within_a_frame_is_held_for_that_frame() {
    let (mut app, mut player) = game();
    let tap = [InputEvent::Press(Key::A), InputEvent::Release(Key::A)];
    assert_eq!(player.frame(&mut app, STEP, &tap).axis(Key::A, Key::D), -1.0);
    assert_eq!(player.frame(&mut app, STEP, &[]).axis(Key::A, Key::D), 0.0);
}

#[test]
fn a_restored_game_has_the_devices_as_they_are_now_and_no_new_press() {
    let (mut app, mut player) = game();
    player.frame(&mut app, STEP, &[InputEvent::Press(Key::A)]);
    let then = app.snapshot().unwrap();
    let (place, size) = (Some(vec2(3.0, 4.0)), vec2(640.0, 480.0));
    let now = [
        InputEvent::Release(Key::A),
        InputEvent::Press(Key::R),
        InputEvent::Cursor(place),
        InputEvent::Resize(size),
    ];
    player.frame(&mut app, STEP, &now);

    let replacements: [&dyn Fn(&mut App); 2] = [&|app| app.restore(&then).unwrap(), &App::reset];
    for replace in replacements {
        replace(&mut app);
        let input = player.frame(&mut app, STEP, &[]);
        assert!(!input.held(Key::A) && input.held(Key::R) && !input.pressed(Key::R));
        assert_eq!((input.cursor(), input.window_size()), (place, size));
    }
}

#[test]
fn a_bot_keeps_its_keys() {
    let (mut app, mut player) = game();
    player.frame(&mut app, STEP, &[]);
    app.events.send(InputEvent::Press(Key::W));
    assert!((0..3).all(|_| player.frame(&mut app, STEP, &[]).held(Key::W)));
}

#[test]
fn resync_drops_presses_but_not_what_is_held() {
    let (mut app, mut player) = game();
    player.frame(&mut app, STEP, &[]);
    player.0.push(InputEvent::Press(Key::W));
    player.0.resync();
    let input = player.frame(&mut app, STEP, &[]);
    assert!(input.held(Key::W) && !input.pressed(Key::W));
}

#[test]
fn nonsense_is_ignored() {
    let (mut app, mut player) = game();
    let before = app.input();
    let nonsense = [
        InputEvent::Resize(Vec2::ZERO),
        InputEvent::Wheel(Vec2::NAN),
        InputEvent::Cursor(Some(Vec2::INFINITY)),
        InputEvent::Release(Key::Q),
    ];
    assert_eq!(player.frame(&mut app, STEP, &nonsense), before);
    assert_eq!(App::new().input(), before);
}

#[test]
fn keys_are_read_as_people_write_them() {
    assert!(Key::ALL.iter().all(|key| key.to_string().parse() == Ok(*key)));
    let read = ["space", "mouse-left", "SHIFT_LEFT", "7"].map(|name| name.parse().unwrap());
    assert_eq!([Key::Space, Key::MouseLeft, Key::ShiftLeft, Key::Digit7], read);
    assert!("".parse::<Key>().is_err());
}
