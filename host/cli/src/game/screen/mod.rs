//! Shows the game: in a window with the inspector over it, and in screenshots.

mod actions;
mod bulletin;
mod screenshot;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle::glam::{IVec2, UVec2};
use rekindle::{App, InputEvent};
use rekindle_window::inspector::{Inspector, Status};
use rekindle_window::{Placement, Renderer, Window};
use serde::{Deserialize, Serialize};

use super::Game;
use crate::supervisor::Session;
use bulletin::Bulletin;

/// The time between looks at the window, while no frame is due.
const GLANCE: Duration = Duration::from_millis(16);

pub struct Screen {
    view: Option<View>,
    renderer: Renderer,
    /// Where the window's [`Memento`] is kept, under a supervisor.
    memento_file: Option<PathBuf>,
    /// Whether the game has changed other than by a frame, since it was last shown.
    changed: bool,
}

struct View {
    inspector: Inspector,
    window: Window,
    bulletin: Bulletin,
    memento: Option<Memento>,
}

/// What lets the window of the next process look like this one, after a crash.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
struct Memento {
    position: Option<[i32; 2]>,
    size: [u32; 2],
    inspecting: bool,
}

impl Screen {
    /// Adds the renderer, which a headless game needs too, for its loaders and for screenshots.
    pub fn new(app: &mut App, session_folder: Option<&Path>) -> Self {
        let renderer = Renderer::default();
        app.add_module(renderer.clone());
        let memento_file = session_folder.map(|folder| folder.join("window"));
        Self { view: None, renderer, memento_file, changed: true }
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }
}

impl View {
    fn remember(&mut self, file: &Path) {
        let Placement { position, size } = self.window.placement();
        let (position, inspecting) = (position.map(Into::into), self.inspector.is_open());
        let now = Memento { position, size: size.into(), inspecting };
        if size.min_element() > 0 && self.memento.replace(now) != Some(now) {
            // Without it, the next window only opens in the usual place.
            let _ = serde_json::to_vec(&now).map(|bytes| Session::replace(file, &bytes));
        }
    }
}

impl Game {
    /// Opens the window, unless the user or the machine rules that out.
    pub(super) fn open_window(&mut self, project: Option<&Path>) {
        if self.args.headless {
            return;
        }
        let kept = self.screen.memento_file.as_ref().and_then(|file| std::fs::read(file).ok());
        let memento: Option<Memento> = kept.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let placement = memento.map(|Memento { position, size, .. }| Placement {
            position: position.map(IVec2::from),
            size: UVec2::from(size),
        });
        let name = project.and_then(Path::file_name).map(|name| name.to_string_lossy());
        let name = name.as_deref().unwrap_or("Rekindle");
        match Window::open_at(name, self.settings.window(), placement, self.screen.renderer.clone())
        {
            Ok(window) => {
                let mut inspector = Inspector::default();
                inspector.set_open(memento.is_some_and(|it| it.inspecting));
                self.screen.view =
                    Some(View { inspector, window, bulletin: Bulletin::new(), memento });
            }
            Err(error) => log::info!("running headless: {error}"),
        }
    }

    /// Takes in what the player has done.
    pub(super) fn poll_window(&mut self) {
        let Some(view) = &mut self.screen.view else {
            return self.input.push(InputEvent::Resize(self.settings.window().size.as_vec2()));
        };
        view.window.configure(self.settings.window());
        view.inspector.poll(&mut view.window, &mut self.input);
        self.screen.memento_file.iter().for_each(|file| view.remember(file));
        if view.window.is_closed() {
            self.waker.stop();
        }
    }

    /// Shows the frame that has just run.
    pub(super) fn show_frame(&mut self) {
        self.show(true);
    }

    /// Waits for at most `time`, and keeps the window alive meanwhile.
    pub(super) fn rest(&mut self, time: Duration) {
        if self.screen.view.is_none() || time < GLANCE * 2 {
            return self.waker.sleep(time);
        }
        let start = std::time::Instant::now();
        self.show(false);
        self.waker.sleep(GLANCE.saturating_sub(start.elapsed()));
    }

    fn show(&mut self, after_frame: bool) {
        if self.screen.view.is_none() {
            return;
        }
        let mut status = Status::default();
        (status.paused, status.timeline) = (self.clock.paused, self.shown_history());
        let changed = std::mem::take(&mut self.screen.changed);
        let Some(View { inspector, window, bulletin, .. }) = &mut self.screen.view else { return };
        if bulletin.follow(inspector) || changed {
            inspector.set_problems(bulletin.problems(&self.app, &self.plugins, &self.settings));
        }
        status.building = bulletin.is_building();
        let actions = match after_frame {
            true => inspector.show_frame(window, &mut self.app, &status),
            false => inspector.show_still(window, &mut self.app, &status, changed),
        };
        for action in actions {
            if let (Err(error), Some(view)) = (self.act(action), &mut self.screen.view) {
                view.inspector.notify(bulletin::refusal(&error));
            }
        }
    }
}
