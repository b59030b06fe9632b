//! What the renderer makes of a menu.

use std::io::Write;

use rekindle_ui::UiEngine;
use rekindle_window::Renderer;

use crate::support::*;

#[test]
fn a_lit_button_is_one_seamless_shape_with_round_corners() {
    let (mut app, renderer) = (App::new(), Renderer::default());
    let game = Game(|app| _ = Panel::menu("").width(252.0).show(app, |ui, _| ui.button("")));
    app.add_modules(DefaultModules).add_modules((renderer.clone(), UiEngine, game));
    app.update(STEP);
    let image = match renderer.capture(&app, UVec2::new(1280, 720), 1.0) {
        Ok(image) => image,
        Err(error) if std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_none_or(|it| it == "0") => {
            return writeln!(std::io::stderr(), "skipped pixels: {error}").unwrap();
        }
        Err(error) => panic!("{error}"),
    };
    let is = |x, y, rgb: [u8; 3]| {
        image.pixel(x, y).iter().zip(rgb).all(|(one, other)| one.abs_diff(other) <= 2)
    };
    let (accent, panel) = ([0xff, 0xb4, 0x54], [0x18, 0x1a, 0x27]);
    // The button is 200 by 48, in the middle.
    assert!((544..736).all(|x| (340..380).all(|y| is(x, y, accent))));
    assert!(
        is(540, 360, accent) && is(640, 336, accent) && is(539, 360, panel) && is(640, 335, panel)
    );
    assert!([(540, 336), (739, 336), (540, 383), (739, 383)].iter().all(|&(x, y)| is(x, y, panel)));
}
