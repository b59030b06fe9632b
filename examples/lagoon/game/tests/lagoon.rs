//! Plays Lagoon with its plugins linked, and looks at it.

use std::io::Write;

use rekindle::prelude::*;
use rekindle_window::Renderer;

#[test]
fn the_figure_walks_on_an_island_in_the_sea() {
    let (mut app, renderer) = (App::new(), Renderer::default());
    app.host().set_asset_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets"));
    app.add_modules(DefaultModules).add_module(renderer.clone());
    app.add_modules((rekindle_animation::Animations, lagoon::Lagoon));
    for _ in 0..134 {
        app.host().wait_for_assets();
        app.update(1.0 / 60.0);
    }
    let thigh = app.scene.get::<Transform>(app.scene.find("left thigh").unwrap()).unwrap();
    assert!(thigh.rotation.angle_between(Quat::IDENTITY) > 0.3, "{thigh:?}");

    let picture = match renderer.capture(&app, UVec2::new(960, 540), 1.0) {
        Ok(picture) => picture,
        Err(error) => {
            assert!(
                std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_none_or(|it| it != "1"),
                "{error}"
            );
            return writeln!(std::io::stderr(), "skipped the picture of Lagoon: {error}").unwrap();
        }
    };
    if let Some(dir) = std::env::var_os("REKINDLE_PICTURES") {
        std::fs::write(std::path::Path::new(&dir).join("lagoon.png"), picture.to_png()).unwrap();
    }
    assert_eq!(renderer.shader_problems(), []);
    let share = |is_meant: fn([u8; 4]) -> bool| {
        picture.rgba.as_chunks().0.iter().filter(|&&it| is_meant(it)).count() as f32
            / (960.0 * 540.0)
    };
    assert!(share(|[r, _, b, _]| r < 90 && b > 120) > 0.2, "the sea is blue");
    assert!(share(|[r, g, b, _]| g > r && g > b.saturating_add(40)) > 0.05, "the island is green");
    assert!(share(|[r, g, ..]| r > 120 && g < r / 2) > 0.0003, "the shirt is red");
}
