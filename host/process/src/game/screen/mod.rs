//! Shows the game: in a window with the inspector over it, and in screenshots.

mod actions;
mod player_news;
mod problem_list;
mod screenshot;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use rekindle::glam::{IVec2, UVec2};
use rekindle::{App, Runner};
use rekindle_tools::control::Outcome;
use rekindle_tools::{Command, DevHost, EditorView, files};
use rekindle_window::inspector::{Inspector, Message, Status, Tone};
use rekindle_window::{Placement, Renderer, Window};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Audience, Hosting};
use problem_list::ProblemList;

/// The time between looks at the window, while no frame is due.
const GLANCE: Duration = Duration::from_millis(16);

pub struct Screen {
    view: Option<View>,
    renderer: Renderer,
    title: String,
    audience: Audience,
    /// Where the window's [`SavedWindow`] is kept, under a supervisor.
    placement_file: Option<PathBuf>,
    /// Whether the game has changed other than by a frame, since it was last shown.
    changed: bool,
}

struct View {
    inspector: Inspector,
    window: Window,
    problem_list: ProblemList,
    saved: Option<SavedWindow>,
}

/// What lets the window of the next process look like this one, after a crash.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
struct SavedWindow {
    position: Option<[i32; 2]>,
    size: [u32; 2],
    inspecting: bool,
}

impl Screen {
    /// Adds the renderer, which a headless game needs too, for its loaders and for screenshots.
    pub fn new(app: &mut App, hosting: &Hosting, session_folder: Option<&Path>) -> Self {
        let renderer = Renderer::default();
        app.add_module(renderer.clone());
        let placement_file = session_folder.map(|folder| folder.join("window"));
        let (title, audience) = (hosting.title(), hosting.audience);
        Self { view: None, renderer, title, audience, placement_file, changed: true }
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }
}

impl View {
    fn remember(&mut self, file: &Path) {
        let Placement { position, size } = self.window.placement();
        let (position, inspecting) = (position.map(Into::into), self.inspector.is_open());
        let now = SavedWindow { position, size: size.into(), inspecting };
        if size.min_element() > 0 && self.saved.replace(now) != Some(now) {
            // Without it, the next window only opens in the usual place.
            let _ = serde_json::to_vec(&now).map(|bytes| files::replace(file, &bytes));
        }
    }
}

impl Screen {
    /// Opens the window. If the machine rules that out, only a player's game fails.
    pub fn open_window(&mut self, runner: &Runner) -> Result<()> {
        let kept = self.placement_file.as_ref().and_then(|file| std::fs::read(file).ok());
        let saved: Option<SavedWindow> = kept.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let placement = saved.map(|SavedWindow { position, size, .. }| Placement {
            position: position.map(IVec2::from),
            size: UVec2::from(size),
        });
        match Window::open_at(
            &self.title,
            runner.settings.window(),
            placement,
            self.renderer.clone(),
        ) {
            Ok(window) => {
                let mut inspector = Inspector::over(self.renderer.clone());
                inspector.set_open(saved.is_some_and(|it| it.inspecting));
                if !self.audience.has_tools() {
                    inspector.lock();
                }
                let problem_list = ProblemList::new(self.audience);
                self.view = Some(View { inspector, window, problem_list, saved });
            }
            Err(error) if self.audience == Audience::Developer => {
                log::info!("running headless: {error}")
            }
            Err(error) => bail!(rekindle::no_window(&error)),
        }
        Ok(())
    }

    /// Takes in what the player has done.
    pub fn poll(&mut self, host: &mut DevHost) {
        let is_paused = host.is_paused();
        let DevHost { runner, waker, .. } = host;
        let Some(view) = &mut self.view else { return runner.stand_in_for_window() };
        view.window.keep_cursor_free(is_paused || view.inspector.is_open());
        view.window.follow(&runner.app, runner.settings.window());
        view.inspector.poll(&mut view.window, &mut runner.input);
        if let Some(file) = &self.placement_file {
            view.remember(file);
        }
        if view.window.is_closed() {
            waker.stop();
        }
    }

    /// Shows the frame that has just run, and gives what the user has asked for in the inspector.
    pub fn show_frame(&mut self, host: &mut DevHost) -> Vec<Command> {
        self.show(host, Picture::NewFrame)
    }

    /// Waits for at most `time`, and keeps the window and the inspector alive meanwhile.
    pub fn rest(&mut self, host: &mut DevHost, time: Duration) -> Vec<Command> {
        if self.view.is_none() || time < GLANCE * 2 {
            host.waker.sleep(time);
            return Vec::new();
        }
        let start = std::time::Instant::now();
        let commands = self.show(host, Picture::Still);
        if commands.is_empty() {
            host.waker.sleep(GLANCE.saturating_sub(start.elapsed()));
        }
        commands
    }

    /// Follows up on a command from the inspector: with why it has failed, what it has kept, or the entity that it
    /// has made.
    pub fn show_outcome(&mut self, outcome: &Outcome) {
        let Some(View { inspector, .. }) = &mut self.view else { return };
        match outcome {
            Err(error) => inspector.notify(problem_list::refusal(error)),
            Ok(result) if result.get("kept").is_some() => {
                let text = crate::output::kept(result);
                text.lines().for_each(|line| log::info!("{line}"));
                let is_whole = result["paste"] == json!([]) && result["left"] == json!([]);
                match is_whole {
                    true => inspector.notify(Message {
                        tone: Tone::Good,
                        title: "Kept".into(),
                        detail: text,
                    }),
                    false => inspector.show_leftovers(text),
                }
            }
            Ok(result) => result
                .as_str()
                .and_then(|id| id.parse().ok())
                .into_iter()
                .for_each(|it| inspector.choose(it)),
        }
    }

    fn show(&mut self, host: &mut DevHost, picture: Picture) -> Vec<Command> {
        let Some(View { inspector, window, problem_list, .. }) = &mut self.view else {
            return Vec::new();
        };
        let changed = std::mem::take(&mut self.changed);
        let has_other_shaders = problem_list.set_shader_problems(self.renderer.shader_problems());
        if problem_list.follow(inspector) || changed || has_other_shaders {
            inspector.set_problems(problem_list.problems(&mut host.runner));
        }
        let mut status = Status::default();
        status.paused = host.is_paused();
        status.timeline = host.history.view(&host.runner.app).map(actions::timeline_of);
        status.building = problem_list.is_building();
        let app = &mut host.runner.app;
        if inspector.is_open() {
            let EditorView { marks, can_undo, can_redo } = host.editor.view(app);
            (status.marks, status.can_undo, status.can_redo) = (marks, can_undo, can_redo);
        }
        let asked = match picture {
            Picture::NewFrame => inspector.show_frame(window, app, &status),
            Picture::Still => inspector.show_still(window, app, &status, changed),
        };
        let mut commands = Vec::new();
        for action in asked {
            match actions::command_for(action) {
                Ok(command) => commands.push(command),
                Err(error) => self.show_outcome(&Err(error)),
            }
        }
        commands
    }
}

enum Picture {
    NewFrame,
    Still,
}
