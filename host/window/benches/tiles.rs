//! What a large tile map costs beside one that only fills the view. `scripts/bench render` runs this.

#[allow(dead_code)]
#[path = "../../../scripts/benches/src/table.rs"]
mod table;
mod timing;

use std::hint::black_box;
use std::path::Path;

use rekindle::prelude::*;
use rekindle_tiles::Tiles;
use rekindle_tiles_types::TileMap;
use rekindle_window::{Gpu, Image, Renderer};
use timing::nanoseconds;

const VIEW: UVec2 = UVec2::new(640, 360);

fn main() {
    let gpu = match Gpu::headless() {
        Ok(gpu) => gpu,
        Err(error) => return eprintln!("skipped: {error}"),
    };
    let folder = tempfile::tempdir().unwrap();
    let sheet = Image::from_fn(64, 64, |x, y| [x as u8 * 4, y as u8 * 4, 0, 255]);
    std::fs::write(folder.path().join("sheet.png"), sheet.to_png()).unwrap();

    let [large, small] = [1000, 40].map(|side| frames(folder.path(), side, gpu.clone()));
    let work = "A frame of a map of 1,000 × 1,000 tiles, drawn";
    table::compare(work, 1.2, large, vec![table::contender("40 × 40", small)]);
}

/// A square map with no empty cell, as Tiled saves it.
fn map(side: u32) -> String {
    let cells =
        Vec::from_iter((0..side * side).map(|_| fastrand::u8(1..=16).to_string())).join(",");
    let size = format!(r#"width="{side}" height="{side}""#);
    format!(
        r#"<map version="1.10" orientation="orthogonal" {size} tilewidth="16" tileheight="16">
            <tileset firstgid="1" name="sheet" tilewidth="16" tileheight="16" tilecount="16" columns="4">
                <image source="sheet.png" width="64" height="64"/>
            </tileset>
            <layer id="1" name="ground" {size}><data encoding="csv">{cells}</data></layer>
        </map>"#
    )
}

/// Each call runs and draws a frame in the middle of such a map, and gives its nanoseconds.
fn frames(folder: &Path, side: u32, gpu: Gpu) -> impl FnMut() -> f64 {
    let name = format!("{side}.tmx");
    std::fs::write(folder.join(&name), map(side)).unwrap();
    let (mut app, renderer) = (App::new(), Renderer::default());
    renderer.set_gpu(gpu);
    app.host().set_asset_dir(folder);
    app.add_modules(DefaultModules).add_module(renderer.clone()).add_module(Tiles);
    app.scene.spawn("map", TileMap::new(app.assets.load(&name)));
    let middle = Transform::from_xyz(side as f32 * 8.0, side as f32 * -8.0, 0.0);
    app.scene.spawn("camera", (middle, Camera::orthographic(VIEW.y as f32)));
    for _ in 0..3 {
        app.host().wait_for_assets();
        app.update(0.0);
    }
    move || {
        let time = nanoseconds(|| {
            app.update(1.0 / 60.0);
            black_box(renderer.capture(&app, VIEW, 1.0).unwrap());
        });
        assert!((1..=4).contains(&renderer.draw_calls()));
        time
    }
}
