//! Where the focus goes, and scrolling.

use Key::{Down, Enter, Escape, Left, MouseLeft, Right, Tab, Up};

use crate::support::*;

#[test]
fn arrows_follow_a_grid_skip_what_is_disabled_and_go_round() {
    let mut player = Player::new(|app| {
        Panel::menu("Grid").show(app, |ui, app| {
            ui.row(|ui| ["a", "b", "c"].map(|label| button(ui, app, label)));
            ui.enabled(false, |ui| button(ui, app, "locked"));
            ui.row(|ui| ["d", "e", "f"].map(|label| button(ui, app, label)));
            button(ui, app, "end");
        });
    });
    let way = [Left, Right, Right, Right, Down, Left, Down, Down, Up, Tab, Tab].map(|key| {
        player.tap(&[key]);
        player.lit()
    });
    assert_eq!(way.join(" "), "a b c c f e end a end a b");
    player.frame(&[Press(Key::ShiftLeft), Press(Tab), Release(Tab)]);
    player.click("locked");
    assert_eq!((player.lit(), player.notes()), ("a".into(), "".into()));
}

#[test]
fn the_focus_goes_through_a_list_both_ways_and_stays_in_sight() {
    let mut player = Player::new(options);
    player.tap(&[Down; 3]);
    let top = player.place_of("Jump").unwrap().y;
    let bottom = player.place_of("Apply").unwrap().y;
    let mut expect = |key, label: String| {
        player.tap(&[key]);
        assert_eq!(player.lit(), label);
        player.place_of(&label).unwrap().y
    };
    for slot in 1..=12 {
        assert!((top + 40.0..bottom - 40.0).contains(&expect(Down, format!("Slot {slot}"))));
    }
    expect(Down, "Apply".into());
    for slot in (1..=12).rev() {
        assert!((top + 40.0..bottom - 40.0).contains(&expect(Up, format!("Slot {slot}"))));
    }
}

#[test]
fn the_wheel_and_the_bar_scroll_and_what_is_out_of_sight_takes_no_click() {
    let mut player = Player::new(options);
    let first = player.place_of("Slot 1").unwrap();
    player.frame(&[Cursor(Some(first)), Wheel(vec2(0.0, -1000.0))]);
    assert!(player.place_of("Slot 1").is_none());
    player.click("Slot 12");
    player.click("Full screen");
    assert_eq!((player.notes(), player.model().is_on), ("Slot 12".into(), true));

    let bar = vec2(player.place_of("0%").unwrap().x + 8.0, player.place_of("Slot 12").unwrap().y);
    player.frame(&[Cursor(Some(bar)), Press(MouseLeft)]);
    player.frame(&[Cursor(Some(Vec2::ZERO)), Release(MouseLeft)]);
    assert_eq!(player.place_of("Slot 1"), Some(first));
}

#[test]
fn arrows_scroll_a_menu_that_is_higher_than_the_window() {
    let mut player = Player::new(|app| {
        Panel::menu("Credits").show(app, |ui, app| {
            (0..50).for_each(|line| _ = ui.label(format!("Line {line}")));
            button(ui, app, "Back");
        });
    });
    assert!(player.place_of("Line 0").is_some() && player.place_of("Back").is_none());
    player.frame(&[Press(Down)]);
    (0..600).for_each(|_| player.frame(&[]));
    assert!(player.place_of("Line 0").is_none() && player.place_of("Back").unwrap().y < 680.0);
    assert!(player.place_of("Credits").unwrap().y > 20.0);
}

#[test]
fn a_menu_that_is_come_back_to_is_as_it_was_and_one_that_is_opened_anew_is_not() {
    let mut player = Player::new(|app| match model(app).page {
        0 => Panel::menu("Paused").show(app, |ui, app| {
            ui.button("Resume");
            model(app).page = u32::from(ui.button("Options"));
        }),
        1 => Panel::menu("Options").show(app, |ui, app| {
            model(app).page = u32::from(!(ui.button("Back") || ui.back()));
        }),
        _ => {}
    });
    player.tap(&[Down, Enter, Key::F5]);
    assert_eq!(player.lit(), "Back");
    player.tap(&[Escape, Key::F5]);
    assert_eq!(player.lit(), "Options");

    player.model().page = 2;
    player.tap(&[Key::F5; 2]);
    assert_eq!(player.0.scene.query_ref::<&OnScreen>().count(), 0);
    player.model().page = 0;
    player.frame(&[]);
    assert_eq!(player.lit(), "Resume");
}

#[test]
fn only_the_menu_in_front_takes_input() {
    let mut player = Player::new(|app| {
        Panel::new("bar").show(app, |ui, app| button(ui, app, "Map"));
        Panel::menu("").at(Anchor::LEFT).show(app, |ui, app| {
            button(ui, app, "Delete");
            Panel::menu("").show(app, |ui, app| button(ui, app, "Sure"));
        });
    });
    ["Map", "Delete", "Sure"].into_iter().for_each(|label| player.click(label));
    player.tap(&[Enter]);
    assert_eq!((player.notes(), player.lit()), ("Sure, Sure".into(), "Sure".into()));
}
