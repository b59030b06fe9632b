//! Stands for `screen` in a build without the feature `window`.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use rekindle::{App, Runner};
use rekindle_tools::control::Outcome;
use rekindle_tools::{Command, DevHost};

use super::Hosting;

const REASON: &str = "this program was built without the feature `window`";

pub struct Screen;

impl Screen {
    /// Meshes, pictures and fonts are still loaded, so that the game can read their sizes.
    pub fn new(app: &mut App, _: &Hosting, _: Option<&Path>) -> Self {
        app.add_module(rekindle_media::Media::default());
        Self
    }

    pub fn note_change(&mut self) {}

    pub fn open_window(&mut self, _: &Runner) -> Result<()> {
        log::info!("running headless: {REASON}");
        Ok(())
    }

    pub fn poll(&mut self, DevHost { runner, .. }: &mut DevHost) {
        runner.stand_in_for_window();
    }

    pub fn show_frame(&mut self, _: &mut DevHost) -> Vec<Command> {
        Vec::new()
    }

    pub fn rest(&mut self, host: &mut DevHost, time: Duration) -> Vec<Command> {
        host.waker.sleep(time);
        Vec::new()
    }

    pub fn show_outcome(&mut self, _: &Outcome) {}

    pub fn screenshot(&mut self, _: &mut Runner, _: &Path, _: Option<[u32; 2]>) -> Outcome {
        bail!("no screenshot can be taken: {REASON}")
    }
}
