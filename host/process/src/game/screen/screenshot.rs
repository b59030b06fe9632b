//! `ctl screenshot`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rekindle::glam::UVec2;
use rekindle::{Embed, Runner, WindowSettings};
use rekindle_tools::control::Outcome;
use serde_json::json;

use super::Screen;

const PNG_MAGIC: &[u8] = b"\x89PNG";

/// Refuses to replace a file that is no picture.
fn check_place(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
        read.with_context(|| format!("cannot read {}", path.display()))?;
    }
    let path = path.display();
    ensure!(
        PNG_MAGIC.starts_with(&start),
        "{path} exists and is no PNG file, so it is left alone; give another name"
    );
    Ok(())
}

impl Screen {
    /// Draws the game as it is now, without the inspector. At another size than the window's, what
    /// is laid out in pixels is scaled along with the height.
    pub fn screenshot(
        &mut self,
        runner: &mut Runner,
        file: &Path,
        size: Option<[u32; 2]>,
    ) -> Outcome {
        let window = self.view.as_ref().map(|view| &view.window);
        let real = window.map(|window| (window.placement().size, window.scale()));
        let real = real.filter(|(size, _)| size.min_element() > 0);
        let (usual, scale) =
            real.unwrap_or((runner.settings.window().as_changed_by(&runner.app).size, 1.0));
        let most = WindowSettings::MAX_SIDE;
        let fits = size.iter().flatten().all(|side| (1..=most).contains(side));
        ensure!(fits, "give a width and a height from 1 to {most}");
        let size = size.map_or(usual, UVec2::from);
        check_place(file)?;

        runner.app.host().wait_for_assets();
        let scale = scale * size.y as f32 / usual.y as f32;
        let image = self.renderer.capture(&runner.app, size, scale);
        let image = image.context("no screenshot can be taken")?;
        self.note_change();
        std::fs::write(file, image.to_png())
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(json!({ "width": image.width, "height": image.height, "frame": runner.app.time.frame }))
    }
}
