//! Carries out the commands of `ctl`. A new command gets its arm here.

use std::path::Path;

use anyhow::{anyhow, bail, ensure};
use crossbeam_channel::Sender;
use rekindle::event::Event;
use rekindle::{App, Embed, Error, ErrorKind, nearest};
use serde_json::{Value as Json, json};

use super::{DevHost, Extent};
use crate::control::{Command, Outcome, Request};
use crate::editor::{Editor, Workbench};
use crate::history::HistoryEffect;
use crate::{Edit, describe, json};

const NOT_STARTED: &str = "the first plugins have not been loaded yet";

/// A command's outcome, which has not been sent yet.
pub struct Answer {
    /// The result, or why the command was refused.
    pub outcome: Outcome,
    /// Where it is to go.
    pub reply: Sender<Outcome>,
}

impl Answer {
    /// The client may have left by now.
    pub fn send(self) {
        let _ = self.reply.send(self.outcome);
    }
}

/// How much a command may change.
fn extent_of(command: &Command) -> Extent {
    use Command::*;

    match command {
        Status | Systems | Entities { .. } | Types | Services | Get { .. } => Extent::Unchanged,
        History | Save { .. } | Screenshot { .. } | Input(_) => Extent::Unchanged,
        Load { .. } | Remove { .. } | Discard { .. } | Unpark { .. } => Extent::Replaced,
        Reload { fresh: true, .. } | Seek { .. } | Rewind { .. } | Loop { .. } => Extent::Replaced,
        Call { .. } | Set { .. } | Spawn { .. } | Despawn { .. } => Extent::Edited,
        Enable { .. } | Disable { .. } | Reload { .. } => Extent::Edited,
        Edit { .. } | Keep | Revert | Undo | Redo => Extent::Edited,
        // A checkpoint says whether the game is paused, and at which frame.
        Pause | Step { .. } | Resume | Quit => Extent::Edited,
    }
}

/// What a command that is no edit means for the history, if it succeeds.
fn history_effect_of(command: &Command) -> Option<HistoryEffect> {
    use Command::{Discard, Load, Reload, Remove, Save, Unpark};

    match command {
        Load { .. } | Remove { .. } | Discard { .. } | Unpark { .. } => Some(HistoryEffect::Jump),
        Reload { fresh: true, .. } => Some(HistoryEffect::Jump),
        Save { .. } => Some(HistoryEffect::Interruption),
        _ => None,
    }
}

impl DevHost {
    /// Carries out a request. There is no answer if the command replies by itself, after some frames.
    #[doc(hidden)]
    pub fn carry_out(&mut self, Request { command, reply }: Request) -> Option<Answer> {
        self.settle(Extent::Unchanged);
        let (extent, effect) = (extent_of(&command), history_effect_of(&command));
        let runs_frames = self.runner.is_started() && !self.is_paused;
        let outcome = match command {
            Command::Step { frames } if frames != Some(0) => {
                self.is_paused = true;
                self.waiting.add_steps(frames.unwrap_or(1), reply);
                self.settle(extent);
                return None;
            }
            Command::Systems if runs_frames => {
                self.waiting.timings.push(reply);
                return None;
            }
            Command::Input(_) if runs_frames => match self.carry_out_now(command) {
                Ok(_) => {
                    self.waiting.inputs.push(reply);
                    return None;
                }
                refusal => refusal,
            },
            _ => self.carry_out_now(command),
        };
        if let Some(effect) = effect.filter(|_| outcome.is_ok()) {
            self.history.note(effect);
        }
        self.settle(extent);
        Some(Answer { outcome, reply })
    }

    /// Does as much of a command as takes no frame.
    #[doc(hidden)]
    pub fn carry_out_now(&mut self, command: Command) -> Outcome {
        let Self { runner, history, .. } = self;
        let is_started = runner.is_started();
        let app = &mut runner.app;
        match command {
            Command::Status => {
                let changed = self.editor.describe(app);
                Ok(describe::status(runner, self.is_paused, changed))
            }
            Command::Systems => Ok(describe::systems(app)),
            Command::Entities { name, limit } => {
                Ok(describe::entities(app, name.as_deref(), limit))
            }
            Command::Types => Ok(describe::types(app)),
            Command::Services => Ok(describe::services(app)),
            Command::Get { address } => {
                check_address(app, &address)?;
                Ok(json::from_value(&app.host().shown_value(&address)?))
            }

            Command::Call { service, request } => self.apply(&Edit::Call { service, request }),
            Command::Set { address, value } => {
                check_address(app, &address)?;
                self.with_editor(|editor, host| {
                    editor.edit(host, vec![Edit::Set { address, value }], false)
                })
            }
            Command::Spawn { name, components, prefab } => {
                self.apply(&Edit::Spawn { name, components, prefab })
            }
            Command::Despawn { entity } => {
                check_name(app, &entity)?;
                self.apply(&Edit::Despawn { entity })
            }
            Command::Edit { edits, continues } => {
                self.with_editor(|editor, host| editor.edit(host, edits, continues))
            }
            Command::Keep => self.with_editor(Editor::keep),
            Command::Revert => self.with_editor(Editor::revert),
            Command::Undo => self.with_editor(Editor::undo),
            Command::Redo => self.with_editor(Editor::redo),
            Command::Enable { name } => self.apply(&Edit::Enable { name }),
            Command::Disable { name } => self.apply(&Edit::Disable { name }),

            Command::Reload { module, fresh: true, .. } => self.reset(module.as_deref()),
            Command::Reload { module, force, .. } => {
                self.reload(module.as_deref(), force)?;
                if module.is_none() {
                    self.history.catch_up(&mut self.runner);
                    self.history.upgrade(&mut self.runner.app, None);
                    self.runner.app.host().reload_scenes();
                }
                Ok(self.events_so_far())
            }
            Command::Remove { module } => self.remove(&module),
            Command::Discard { name } => {
                Ok(json!({ "discarded": app.host().discard_parked(name.as_deref())? }))
            }
            Command::Unpark { entity } => Ok(json!({ "unparked": app.host().unpark(&entity)? })),
            Command::Save { file } => self.save(&file),
            Command::Load { file } => self.load(&file),
            Command::Screenshot { .. } => {
                bail!("no screenshot can be taken: this host draws nothing")
            }

            Command::Pause | Command::Step { .. } | Command::Resume => {
                self.set_paused(!matches!(command, Command::Resume));
                Ok(json!({ "frame": self.runner.app.time.frame }))
            }
            Command::Input(gesture) => {
                for event in gesture.events(app)? {
                    runner.input.push(event);
                }
                Ok(json!({ "frame": app.time.frame }))
            }
            Command::Quit => {
                self.waker.stop();
                Ok(Json::Null)
            }

            Command::History
            | Command::Seek { .. }
            | Command::Rewind { .. }
            | Command::Loop { .. }
                if !is_started =>
            {
                bail!(NOT_STARTED)
            }
            Command::History => history.describe(app),
            Command::Seek { position } => history.seek(runner, position),
            Command::Rewind { seconds: Some(seconds), fault: false } => {
                history.rewind(runner, seconds)
            }
            Command::Rewind { seconds: None, fault: true } => {
                history.rewind_to_fault(runner, self.is_paused)
            }
            Command::Rewind { .. } => bail!("give either the seconds to go back, or `--fault`"),
            Command::Loop { off: true, .. } => history.end_loop(app),
            Command::Loop { from, to, last, .. } => history.start_loop(runner, from, to, last),
        }
    }

    fn reload(&mut self, module: Option<&str>, force: bool) -> anyhow::Result<()> {
        ensure!(self.runner.is_started(), NOT_STARTED);
        self.history.upgrade(&mut self.runner.app, None);
        Ok(self.runner.plugins.reload(&mut self.runner.app, module, force)?)
    }

    fn reset(&mut self, module: Option<&str>) -> Outcome {
        ensure!(self.runner.is_started(), NOT_STARTED);
        let modules = self.runner.app.modules();
        let is_linked = modules.iter().any(|it| Some(&*it.name) == module && it.path.is_none());
        if !is_linked {
            self.reload(module, true)?;
        }
        let app = &mut self.runner.app;
        self.history.keep_present(app);
        match module {
            Some(name) => drop(app.try_reset_module(name)?),
            None => app.try_reset()?,
        }
        self.editor.clear();
        Ok(self.events_so_far())
    }

    /// The events of the command that is being carried out, which are then followed up on.
    fn events_so_far(&mut self) -> Json {
        let events: Vec<_> = self.inbox.try_iter().collect();
        let listed = events.iter().map(Event::to_json).collect();
        self.editor.note_new_declarations();
        for event in events {
            self.changes.note(event);
        }
        listed
    }

    fn remove(&mut self, name: &str) -> Outcome {
        let app = &mut self.runner.app;
        if app.try_remove_module(name)? {
            return Ok(Json::Null);
        }
        let names = app.modules().into_iter().map(|module| module.name);
        Err(anyhow!("there is no module `{name}`{}", nearest(name, names)))
    }

    fn save(&mut self, file: &Path) -> Outcome {
        let mut host = self.runner.app.host();
        host.set_repeating(false);
        host.save(file)?;
        Ok(Json::Null)
    }

    fn load(&mut self, file: &Path) -> Outcome {
        let app = &mut self.runner.app;
        self.history.keep_present(app);
        app.host().set_repeating(false);
        app.load(file)?;
        self.editor.clear();
        Ok(Json::Null)
    }
}

/// Refuses an address whose entity is given by a name that several have.
fn check_address(app: &mut App, address: &str) -> Result<(), Error> {
    let (entity, ..) = app.host().locate(address)?;
    let name = entity.and_then(|entity| app.scene.name(entity)).unwrap_or_default().to_owned();
    let is_by_name = address.strip_prefix(&name).is_some_and(|rest| rest.starts_with('/'));
    if is_by_name { check_name(app, &name) } else { Ok(()) }
}

fn check_name(app: &mut App, name: &str) -> Result<(), Error> {
    const LISTED: usize = 8;

    let namesakes = app.host().namesakes(name, LISTED + 1);
    if namesakes.len() < 2 {
        return Ok(());
    }
    let ids = Vec::from_iter(namesakes.iter().take(LISTED).map(ToString::to_string)).join(", ");
    let more = if namesakes.len() > LISTED { ", …" } else { "" };
    let message = format!(
        "several entities are called `{name}`; give one's id in place of the name: {ids}{more}"
    );
    Err(Error::of(ErrorKind::Conflict, message))
}
