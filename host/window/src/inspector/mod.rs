//! The inspector, and the notices and errors that lie over a game while it is being made.
//!
//! It reads the game through the `App`, and changes nothing by itself: what the user asks for comes
//! back as [`Action`]s, which the host carries out as it does the commands of `ctl`.

mod components;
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
mod view;

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Instant;

use rekindle::{App, Entity, InputQueue, Value};
use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

pub use egui;

use crate::{Renderer, Window};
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
    /// Change the game, in one step that can be undone.
    Edit {
        /// In order.
        edits: Vec<Edit>,
        /// Whether they add to the last step, as the frames of a drag do.
        continues: bool,
    },
    /// Take back the last step.
    Undo,
    /// Make it again.
    Redo,
    /// Write what is marked to the files that declare it.
    Keep,
    /// Take back what is marked.
    Revert,
    /// Go to a position in the [`Timeline`], and pause.
    Seek(u64),
    /// Play these positions over and over, or stop doing so.
    Loop(Option<RangeInclusive<u64>>),
    /// Go back to just before the last fault.
    BackToFault,
}

/// A change to the game.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Put a value at an address.
    Set(String, Value),
    /// Remove the component at an address.
    Unset(String),
    /// Spawn an instance of any prefab, with a struct of components by name.
    Spawn(Option<String>, Value),
    /// Copy an entity with its descendants.
    Duplicate(Entity),
    /// Take an entity and its descendants out of the scene.
    Delete(Entity),
    /// Give an entity a name.
    Rename(Entity, String),
    /// Give an entity, or else the one that this step has spawned, another parent or none.
    Reparent(Option<Entity>, Option<Entity>),
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit { edits: vec![edit], continues: false }
    }
}

/// Something that the user has changed and not kept: an entity or `NONE`, and for a value its type and its path.
pub type Mark = (Entity, String, String);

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
    /// What has been changed and not kept.
    pub marks: Rc<[Mark]>,
    /// Whether there is a step to undo.
    pub can_undo: bool,
    /// Whether there is one to redo.
    pub can_redo: bool,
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
    /// Whether F1 is the game's, so that only notices and problems show.
    is_locked: bool,
    panels: Panels,
    news: News,
    /// Made when it is first needed.
    context: Option<egui::Context>,
    gui: Option<Gui>,
    /// The status that it was last drawn with, while it is on the screen.
    drawn: Option<Status>,
    /// Whether it has been touched since.
    needs_repaint: bool,
    /// Whether the mouse has made an edit since its button went down.
    is_dragging: bool,
    /// When it changes by itself, as when a notice goes.
    due: Option<Instant>,
}

impl Inspector {
    /// One in which what this renderer draws can be clicked.
    pub fn over(renderer: Renderer) -> Self {
        let mut inspector = Self::default();
        inspector.panels.view.renderer = renderer;
        inspector
    }

    /// Shows an entity's components and its outline.
    pub fn choose(&mut self, entity: Entity) {
        self.panels.choose(Some(entity));
        self.needs_repaint = true;
    }

    /// Keeps the panels from a player.
    pub fn lock(&mut self) {
        self.is_locked = true;
    }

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

    /// Shows what `Keep` could not write, until it is dismissed, so that there is time to type it in.
    pub fn show_leftovers(&mut self, text: String) {
        (self.panels.view.leftovers, self.needs_repaint) = (Some(text), true);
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
                && !self.is_locked
            {
                if event.state.is_pressed() && !event.repeat && !is_synthetic {
                    self.set_open(!self.open);
                }
                return true;
            }
            let Some(gui) = self.gui.as_mut().filter(|_| self.drawn.is_some()) else {
                return false;
            };
            let response = gui.offer(native, event, self.open && self.panels.view.takes_mouse());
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
        let display = window.display();
        window.draw_under(
            self.panels.view.free_viewer().filter(|_| self.open),
            |native, gpu, target| {
                let mut gui =
                    self.gui.take().filter(|gui| gui.suits(gpu, target)).unwrap_or_else(|| {
                        // The old context's textures went with its device.
                        Gui::new(
                            self.context.insert(theme::context()),
                            native,
                            display,
                            gpu,
                            target,
                        )
                    });
                let output;
                (output, actions) = self.run(gui.take_input(native), app, status);
                self.due = Instant::now().checked_add(gui.paint(output, native, target));
                self.gui = Some(gui);
            },
        );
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
            self.is_dragging &= !ui.input(|input| input.pointer.any_pressed());
            for action in &mut actions {
                if let Action::Edit { continues, .. } = action {
                    *continues = std::mem::replace(&mut self.is_dragging, true);
                }
            }
            self.is_dragging &= ui.input(|input| input.pointer.any_down());
        });
        (output, actions)
    }
}
