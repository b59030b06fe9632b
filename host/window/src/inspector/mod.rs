//! The inspector, and the notices and errors that lie over a game while it is being made.
//!
//! It reads the game through the `App`, and changes nothing by itself: what the user asks for comes
//! back as [`Action`]s, which the host carries out as it does the commands of `ctl`.

mod entities;
mod fields;
mod fresh;
mod gui;
mod handles;
mod modules;
mod news;
mod panels;
mod resources;
mod rows;
mod systems;
mod theme;
mod timeline;
mod values;

use std::ops::RangeInclusive;
use std::time::Instant;

use rekindle::{App, Entity, InputQueue, Value};
use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

pub use egui;

use crate::Window;
use gui::Gui;
use news::News;
use panels::Panels;

/// What the user has asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Stop running frames.
    Pause,
    /// Run frames again.
    Resume,
    /// Pause, and run one frame.
    Step,
    /// Switch a module or a system on.
    Enable(String),
    /// Switch a module or a system off.
    Disable(String),
    /// Read a module's file again.
    Reload(String),
    /// Reset a module's state.
    Reset(String),
    /// Remove a module for good.
    Remove(String),
    /// Put a value at an address.
    Set(String, Value),
    /// Despawn an entity and its descendants.
    Despawn(Entity),
    /// Go to a position in the [`Timeline`], and pause.
    Seek(u64),
    /// Play these positions over and over, or stop doing so.
    Loop(Option<RangeInclusive<u64>>),
    /// Go back to just before the last fault.
    BackToFault,
}

/// What the host knows and the `App` does not.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// Whether the game is paused.
    pub paused: bool,
    /// Whether the plugins are being compiled.
    pub building: bool,
    /// The game's history, if one is kept.
    pub timeline: Option<Timeline>,
}

/// The frames that the game can go back to, by position.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Timeline {
    /// The oldest.
    pub first: u64,
    /// The newest.
    pub last: u64,
    /// Where the game is.
    pub position: u64,
    /// The time from the oldest to the newest, in seconds.
    pub seconds: f64,
    /// The time from where the game is to the newest, in seconds.
    pub behind: f64,
    /// What is being played over and over.
    pub looping: Option<RangeInclusive<u64>>,
    /// Where the last fault was.
    pub fault: Option<u64>,
}

/// How a notice or a problem is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// It only informs.
    Plain,
    /// Something worked.
    Good,
    /// Something is missing, or was lost.
    Doubtful,
    /// Something failed.
    Bad,
}

/// A notice or a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// How it is meant.
    pub tone: Tone,
    /// One line.
    pub title: String,
    /// Any number of lines.
    pub detail: String,
}

/// All that lies over the game. F1 opens and closes its panels. While they are closed and there is
/// nothing to tell, it does no work at all.
#[derive(Default)]
pub struct Inspector {
    open: bool,
    panels: Panels,
    news: News,
    /// Made when it is first needed.
    context: Option<egui::Context>,
    gui: Option<Gui>,
    /// The status that it was last drawn with, while it is on the screen.
    drawn: Option<Status>,
    /// Whether it has been touched since.
    needs_repaint: bool,
    /// When it changes by itself, as when a notice goes.
    due: Option<Instant>,
}

impl Inspector {
    /// Whether the panels are open.
    pub fn is_open(&self) -> bool {
        self.open
    }

    /// Opens or closes the panels.
    pub fn set_open(&mut self, open: bool) {
        (self.open, self.needs_repaint) = (open, true);
    }

    /// Shows a message for a few seconds.
    pub fn notify(&mut self, notice: Message) {
        self.news.notify(notice);
        self.needs_repaint = true;
    }

    /// Shows these messages, in place of the former ones, until they are replaced.
    pub fn set_problems(&mut self, problems: Vec<Message>) {
        self.needs_repaint |= self.news.set_problems(problems);
    }

    /// As [`Window::poll`], keeping from the game what is meant for the inspector.
    pub fn poll(&mut self, window: &mut Window, input: &mut InputQueue) {
        window.poll_under(input, |native, event| {
            if let WindowEvent::KeyboardInput { event, is_synthetic, .. } = event
                && event.physical_key == KeyCode::F1
            {
                if event.state.is_pressed() && !event.repeat && !is_synthetic {
                    self.set_open(!self.open);
                }
                return true;
            }
            let Some(gui) = self.gui.as_mut().filter(|_| self.drawn.is_some()) else {
                return false;
            };
            let response = gui.offer(native, event);
            self.needs_repaint |= response.repaint;
            response.consumed
        });
    }

    /// As [`Window::show_frame`], with the inspector over it.
    pub fn show_frame(
        &mut self,
        window: &mut Window,
        app: &mut App,
        status: &Status,
    ) -> Vec<Action> {
        self.panels.count_frame(self.open);
        if status.paused {
            self.panels.expire();
        }
        self.draw(window, app, status)
    }

    /// As [`Window::show_still`], with the inspector over it.
    pub fn show_still(
        &mut self,
        window: &mut Window,
        app: &mut App,
        status: &Status,
        changed: bool,
    ) -> Vec<Action> {
        let wanted = Some(status).filter(|_| self.has_something_to_show(status));
        let is_due = self.due.is_some_and(|due| due <= Instant::now());
        if changed {
            self.panels.expire();
        }
        if !(changed
            || window.is_stale()
            || self.needs_repaint
            || is_due
            || self.drawn.as_ref() != wanted)
        {
            return Vec::new();
        }
        window.gather(app);
        self.draw(window, app, status)
    }

    fn has_something_to_show(&self, status: &Status) -> bool {
        self.open || self.news.has_something_to_show(status)
    }

    fn draw(&mut self, window: &mut Window, app: &mut App, status: &Status) -> Vec<Action> {
        let mut actions = Vec::new();
        (self.needs_repaint, self.due) = (false, None);
        if !self.open {
            self.panels.close(app);
        }
        if !self.has_something_to_show(status) {
            if let (Some(_), Some(gui)) = (self.drawn.take(), &mut self.gui) {
                gui.let_go();
            }
            window.show_frame();
            return actions;
        }
        window.draw_under(|native, gpu, target| {
            let mut gui =
                self.gui.take().filter(|gui| gui.suits(gpu, target)).unwrap_or_else(|| {
                    // The old context's textures went with its device.
                    Gui::new(self.context.insert(theme::context()), native, gpu, target)
                });
            let output;
            (output, actions) = self.run(gui.take_input(native), app, status);
            self.due = Instant::now().checked_add(gui.paint(output, native, target));
            self.gui = Some(gui);
        });
        self.drawn = Some(status.clone());
        actions
    }

    /// Lays everything out, without a window. For tests and benchmarks.
    pub fn run(
        &mut self,
        input: egui::RawInput,
        app: &mut App,
        status: &Status,
    ) -> (egui::FullOutput, Vec<Action>) {
        let mut actions = Vec::new();
        let output = self.context.get_or_insert_with(theme::context).run_ui(input, |ui| {
            if self.open {
                self.panels.show(ui, app, status, &mut actions);
            }
            self.news.show(ui, status, self.open, &mut actions);
        });
        (output, actions)
    }
}
