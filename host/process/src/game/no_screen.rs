//! Stands for `screen` in a build without the feature `window`.

use std::path::Path;
use std::time::Duration;

use anyhow::bail;
use rekindle::{App, InputEvent, Runner};
use rekindle_tools::control::Outcome;
use rekindle_tools::{Command, DevHost};

const REASON: &str = "this `rekindle` was built without its feature `window`";

pub struct Screen;

impl Screen {
    pub fn new(_: &mut App, _: Option<&Path>) -> Self {
        Self
    }

    pub fn note_change(&mut self) {}

    pub fn open_window(&mut self, _: &Runner, _: Option<&Path>) {
        log::info!("running headless: {REASON}");
    }

    pub fn poll(&mut self, DevHost { runner, .. }: &mut DevHost) {
        runner.input.push(InputEvent::Resize(runner.settings.window().size.as_vec2()));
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
