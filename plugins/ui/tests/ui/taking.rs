//! What the game still gets of the input.

use Key::{Escape, MouseLeft, Space};

use crate::support::*;

/// A game that notes each key that it sees in a fixed step, and the wheel.
fn watched(system: fn(&mut App)) -> Player {
    let mut player = Player::new(system);
    player.0.add_system(Schedule::FixedUpdate, |app| {
        let input = app.input();
        let seen = Key::ALL.iter().filter(|&&key| input.held(key) || input.released(key));
        model(app).notes.extend(seen.map(Key::to_string));
        if input.wheel() != Vec2::ZERO {
            model(app).notes.push("wheel".into());
        }
    });
    player
}

#[test]
fn the_key_that_closes_a_menu_does_not_make_the_hero_jump() {
    let mut player = watched(|app| {
        if model(app).page == 0 {
            model(app).page = Panel::menu("Paused").show(app, |ui, _| ui.button("Resume")).into();
        }
    });
    player.tap(&[Key::S, Key::PadUp, MouseLeft, Key::PadStart, Escape]);
    // The cursor is not in the window, and this menu has no way back.
    assert_eq!(player.notes(), "MouseLeft, PadStart, Escape");
    player.frame(&[Cursor(Some(Vec2::ONE)), Press(MouseLeft), Wheel(Vec2::Y)]);
    player.frame(&[Press(Space)]);
    assert_eq!(player.model().page, 1);
    player.frame(&[]);
    player.frame(&[Hold(Space)]);
    player.frame(&[Release(Space), Release(MouseLeft)]);
    assert_eq!(player.notes(), "");
    player.tap(&[Space]);
    assert_eq!(player.notes(), "Space");
}

#[test]
fn a_panel_beside_the_game_takes_the_mouse_over_it_and_the_keys_while_one_types() {
    let mut player = watched(|app| {
        Panel::new("chat").show(app, |ui, app| ui.text_field("Say", &mut model(app).name));
        Panel::new("score").at(Anchor::BOTTOM).bare().show(app, |ui, _| _ = ui.label("Score"));
    });
    player.tap(&[Key::W, Key::Enter]);
    player.frame(&[
        Cursor(player.place_of("Score")),
        Press(MouseLeft),
        Release(MouseLeft),
        Wheel(Vec2::Y),
    ]);
    assert_eq!(player.notes(), "W, Enter, MouseLeft, wheel");

    player.click("Say");
    player.frame(&[Press(Key::Q), InputEvent::Text('q'), Release(Key::Q), Wheel(Vec2::Y)]);
    player.tap(&[Key::F5, Escape, Key::W]);
    assert_eq!((player.notes(), &*player.model().name), ("F5, W".into(), "q"));
}
