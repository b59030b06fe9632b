//! Sizes and places.

use crate::support::*;

/// The corners of all the sprites, but for a menu's shade.
fn bounds(player: &Player) -> [Vec2; 2] {
    let sprites = player.0.scene.query_ref::<(&Sprite, &Transform)>();
    let sprites = sprites.filter(|(sprite, _)| sprite.color != UiTheme::default().shade);
    sprites.fold([Vec2::MAX, Vec2::MIN], |[min, max], (sprite, place)| {
        let corner = place.translation.truncate();
        [min.min(corner), max.max(corner + sprite.size)]
    })
}

#[test]
fn a_panel_keeps_to_its_anchor_and_grows_with_the_window() {
    let mut player = Player::new(|app| {
        Panel::new("map").at(Anchor::BOTTOM_RIGHT).bare().show(app, |ui, _| {
            ui.row(|ui| {
                [100.0, 50.0].map(|side| ui.image(Sprite::new(Handle::NONE, Vec2::splat(side))))
            });
        });
    });
    assert_eq!(bounds(&player), [vec2(1100.0, 600.0), vec2(1260.0, 700.0)]);
    player.frame(&[InputEvent::Resize(vec2(2000.0, 1440.0))]);
    assert_eq!(bounds(&player), [vec2(1640.0, 1200.0), vec2(1960.0, 1400.0)]);
    player.0.get_resource_mut::<UiTheme>().unwrap().design_height = 0.0;
    player.frame(&[]);
    assert_eq!(bounds(&player), [vec2(1820.0, 1320.0), vec2(1980.0, 1420.0)]);
}

#[test]
fn text_of_any_length_wraps_and_its_panel_holds_it() {
    let mut player = Player::new(|app| {
        let words = "word ".repeat(if model(app).is_on { 1 } else { 110 });
        Panel::new("story").width(500.0).show(app, |ui, _| _ = ui.label(words));
    });
    let mut long = player.0.scene.query_ref::<(&Text, &LongText)>();
    let request = long
        .next()
        .map(|(style, words)| MeasureText { text: words.0.clone(), ..MeasureText::of(style) });
    let drawn = player.0.call(&request.unwrap()).unwrap().unwrap();
    let [min, max] = bounds(&player);
    // The padding is 18 on each side, and the edge 1.
    assert_eq!(max - min, vec2(502.0, drawn.size.y.ceil() + 38.0));
    assert!(drawn.lines > 10 && drawn.size.x <= 465.0);

    player.model().is_on = true;
    player.frame(&[]);
    assert!(player.place_of("word ").is_some());
    assert_eq!(player.0.scene.query_ref::<&LongText>().count(), 0);
}

#[test]
fn numbers_that_make_no_sense_give_a_finite_picture_and_leave_values_alone() {
    for bad in [f32::NAN, f32::INFINITY, -5.0, 0.0, 1e30] {
        let mut player = Player::new(|app| {
            let bad = model(app).volume;
            Panel::menu("Bad").width(bad).at(Anchor { x: bad, y: 0.0 }).show(app, |ui, app| {
                assert!(!ui.slider("Level", &mut model(app).volume, bad..=bad));
                ui.label("text").size(bad).align(bad);
                ui.scroll(bad, |ui| ui.space(bad));
            });
            options(app);
        });
        player.model().volume = bad;
        let theme = player.0.get_resource_mut::<UiTheme>().unwrap();
        (theme.gap, theme.rounding, theme.margin, theme.text_size) = (bad, bad, bad, bad);
        player.frame(&[]);
        player.tap(&[Key::Down, Key::PageDown, Key::Tab]);
        player.frame(&[InputEvent::Resize(Vec2::ONE)]);
        assert!(
            player.0.scene.query_ref::<&Transform>().all(|it| it.translation.is_finite()),
            "{bad}"
        );
    }
}

#[test]
fn letters_without_a_background_have_an_edge() {
    let player = Player::new(|app| {
        Panel::new("boxed").show(app, |ui, _| _ = ui.label("On a panel"));
        Panel::menu("Title").bare().show(app, |ui, _| {
            ui.label("Bare");
            ui.label("Own").outline(Color::RED);
            ui.label("Faded").color(Color::WHITE.with_alpha(0.5));
            ui.button("Button");
        });
    });
    let edge_of = |words: &str| {
        player.0.scene.query_ref::<&Text>().find(|it| *it.text == *words).unwrap().outline
    };
    let panel = UiTheme::default().panel;
    assert_eq!(
        ["Title", "Bare", "Own", "Faded"].map(edge_of),
        [panel, panel, Color::RED, panel.with_alpha(0.5)]
    );
    assert_eq!(["On a panel", "Button"].map(|words| edge_of(words).a), [0.0; 2]);
}

#[test]
fn a_button_has_room_for_its_bold_letters() {
    const WORDS: &str = "A button whose label sets the width of its menu";
    let mut player = Player::new(|app| Panel::menu("").show(app, |ui, _| _ = ui.button(WORDS)));
    let text = *player.0.scene.query_ref::<&Text>().find(|it| *it.text == *WORDS).unwrap();
    let measured = player.0.call(&MeasureText::of(&text)).unwrap().unwrap();
    assert!(text.bold && measured.lines == 1, "{measured:?}");
}
