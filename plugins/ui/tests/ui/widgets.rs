//! Each widget, by mouse, keys and gamepad.

use Key::{Backspace, Delete, Down, Enter, Escape, Home, Left, MouseLeft, Right};

use crate::support::*;

fn two_buttons(app: &mut App) {
    Panel::menu("Paused")
        .show(app, |ui, app| ["Resume", "Quit"].map(|label| button(ui, app, label)));
}

#[test]
fn a_button_is_used_once_by_a_click_a_key_or_a_gamepad() {
    let mut player = Player::new(two_buttons);
    player.tap(&[Enter]);
    assert_eq!(player.0.events.read::<UiEvent>(), [UiEvent::Used]);
    for (key, value) in [(Key::LeftStickDown, 0.9), (Key::LeftStickDown, 0.0), (Key::PadSouth, 1.0)]
    {
        player.frame(&[InputEvent::Pad { pad: 2, key, value }]);
    }
    (0..60).for_each(|_| player.frame(&[]));
    player.click("Resume");
    player.frame(&tap(MouseLeft));
    assert_eq!(player.notes(), "Resume, Quit, Resume, Resume");
}

#[test]
fn a_press_that_ends_elsewhere_is_no_click() {
    let mut player = Player::new(two_buttons);
    player.frame(&[Cursor(player.place_of("Resume")), Press(MouseLeft)]);
    player.frame(&[Cursor(player.place_of("Quit")), Release(MouseLeft)]);
    assert_eq!(player.notes(), "");
}

#[test]
fn a_button_whose_number_changes_in_each_frame_can_be_clicked() {
    let mut player = Player::new(|app| {
        Panel::new("shop")
            .show(app, |ui, app| button(ui, app, &format!("Buy for {}", app.time.frame)));
    });
    player.click("Buy for 1");
    assert_eq!(player.notes(), "Buy for 3");
}

#[test]
fn a_slider_goes_by_steps_repeats_and_follows_a_drag_to_its_ends() {
    let mut player = Player::new(options);
    player.tap(&[Right, Right, Right, Left]);
    assert_eq!(player.model().volume, 0.1);
    let reading = player.place_of("10%").unwrap();

    player.frame(&[Press(Right)]);
    (0..20).for_each(|_| player.frame(&[Hold(Right)]));
    assert_eq!(player.model().volume, 0.15);
    (0..120).for_each(|_| player.frame(&[]));
    player.frame(&[Release(Right)]);
    assert_eq!(player.model().volume, 1.0);

    player.click("Volume");
    assert_eq!(player.model().volume, 1.0);
    player.frame(&[Cursor(Some(reading - vec2(165.0, 0.0))), Press(MouseLeft)]);
    assert_eq!(player.model().volume, 0.5);
    player.frame(&[Cursor(Some(Vec2::ZERO)), Release(MouseLeft)]);
    player.frame(&[Cursor(Some(reading))]);
    assert_eq!(player.model().volume, 0.0);
}

#[test]
fn a_toggle_switches() {
    let mut player = Player::new(options);
    player.click("Full screen");
    assert!(player.model().is_on);
    player.tap(&[Key::Space]);
    assert!(!player.model().is_on);
}

#[test]
fn a_text_field_edits_whole_characters_at_its_caret() {
    let mut player = Player::new(options);
    player.write("not yet");
    player.tap(&[Down, Down]);
    player.write("Zoe\u{308} 👍🏽");
    player.tap(&[Backspace, Left, Backspace, Key::S, Key::Space, Home, Delete]);
    player.write("J");
    assert_eq!(player.model().name, "Jo ");

    player.click_at(player.place_of("Jo ").unwrap() + vec2(11.0, 0.0));
    player.write("-");
    player.tap(&[Enter]);
    assert_eq!((player.notes(), &*player.model().name), ("entered".into(), "J-o "));

    // The game may change the text under the caret.
    player.model().name = "aé".into();
    player.frame(&[]);
    player.write("!");
    assert_eq!(player.model().name, "aé!");
}

#[test]
fn a_long_text_in_a_field_moves_to_show_its_caret() {
    let mut player = Player::new(options);
    player.tap(&[Down, Down]);
    let long = "wide ".repeat(30);
    player.write(&long);
    let moved = player.place_of(&long).unwrap();
    player.tap(&[Home]);
    assert!(moved.x < player.place_of(&long).unwrap().x - 1000.0);
}

#[test]
fn a_binding_takes_the_next_key_unless_that_is_escape_or_late() {
    let mut player = Player::new(options);
    player.tap(&[Down, Down, Down, Enter, Down, Enter, Key::PadEast, Enter, Escape, Enter]);
    assert!(player.place_of("Press a key… 5").is_some());
    (0..310).for_each(|_| player.frame(&[]));
    player.tap(&[Key::X]);
    assert_eq!(JUMP.keys(&player.0), [Down, Key::PadEast]);
    assert!(player.place_of("Pad B").is_some());
}

#[test]
fn a_game_without_the_engine_runs_on() {
    let mut app = App::new();
    app.add_module(Game(|app| {
        let is_used = Panel::menu("Paused").show(app, |ui, _| ui.button("Quit"));
        model(app).notes.push(is_used.to_string());
    }));
    app.update(STEP);
    assert_eq!(model(&mut app).notes, ["false"]);
}

#[test]
fn a_panel_in_a_fixed_phase_is_refused() {
    let mut app = app_with(|_| {});
    app.add_system(Schedule::FixedUpdate, two_buttons);
    assert!(app.try_update(0.1).unwrap_err().to_string().contains("from a system in `Update`"));
}
