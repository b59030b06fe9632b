//! Layers that edits leave behind.

use crate::support::*;

fn with_layer(name: String) -> Closures {
    module("game", move |app| _ = app.layers.register(&name))
        .on_start(|app| _ = app.layers.register("kept"))
}

#[test]
fn a_layer_can_be_renamed_without_end_and_an_undo_finds_its_number() {
    let mut app = game_of(with_layer("first".into()));
    app.update(STEP);
    let kept = app.layers.get("kept");
    for turn in 0..100 {
        let number = app.layers.get(&format!("layer {}", turn - 1));
        reload(&mut app, with_layer(format!("layer {turn}")));
        assert_eq!(app.layers.get(&format!("layer {}", turn - 1)), number);
        if turn % 10 == 9 {
            app = restarted(&app, with_layer(format!("restarted {turn}")));
        }
    }
    assert!(kept.is_some() && app.layers.get("kept") == kept);
}

#[test]
fn layers_that_are_asked_for_give_way_to_none() {
    let mut app = game_of(with_layer("first".into()));
    app.update(STEP);
    (3..32).for_each(|number| _ = app.layers.register(&format!("layer {number}")));
    assert_fails(app.layers.try_register("one more"), &["all 32 are taken"]);
}
