//! Carries out the commands of `ctl`.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use crossbeam_channel::Sender;
use rekindle::prelude::Embed;
use rekindle::{Entity, nearest};
use serde_json::{Value as Json, json};

use super::state_file::StateFile;
use super::{Changed, Game};
use crate::control::{Command, Outcome, Request};
use crate::file_lock::FileLock;
use crate::json;

impl Game {
    /// Carries out a command, and replies once it has taken effect and would outlast a crash. The
    /// reply may go unheard.
    pub fn serve(&mut self, request: Request) {
        // The others change no value, or take a checkpoint anyway.
        let edits = request.command.is_edit() || matches!(request.command, Command::Reload { .. });
        let Some((outcome, reply)) = self.carry_out(request) else { return };
        let state =
            self.state.as_mut().filter(|_| !self.rewind.is_in_past()).map(|it| &mut it.saver);
        let saver = self.recovery.as_mut().map(|it| &mut it.checkpoints).or(state);
        match saver.filter(|saver| self.ready && edits && saver.has_changes()) {
            Some(saver) => saver.save_and(&mut self.app, move |saved| {
                if let Err(error) = saved {
                    log::warn!("a crash would lose this command: {error:#}");
                }
                let _ = reply.send(outcome);
            }),
            None => drop(reply.send(outcome)),
        }
    }

    /// Gives the outcome with where it is to go, unless the command replies later, after some frames.
    pub(super) fn carry_out(
        &mut self,
        Request { command, reply }: Request,
    ) -> Option<(Outcome, Sender<Outcome>)> {
        let changed = match command {
            Command::Status | Command::Systems | Command::Entities { .. } => Changed::Nothing,
            Command::Types | Command::Get { .. } | Command::Save { .. } => Changed::Nothing,
            Command::Services | Command::Input(_) | Command::Screenshot { .. } => Changed::Nothing,
            // These follow up on their own changes.
            Command::History | Command::Seek { .. } => Changed::Nothing,
            Command::Rewind { .. } | Command::Loop { .. } => Changed::Nothing,
            Command::Load { .. } | Command::Remove { .. } | Command::Discard { .. } => {
                Changed::Everything
            }
            Command::Reload { fresh: true, .. } | Command::Unpark { .. } => Changed::Everything,
            _ => Changed::Something,
        };
        let done = |()| Json::Null;
        self.settle(Changed::Nothing);
        let deed = self.rewind.deed_of(&command);
        let outcome = match command {
            Command::Status => Ok(self.status()),
            Command::Systems if self.clock.paused || !self.ready => Ok(self.systems()),
            Command::Systems => {
                self.timing.push(reply);
                return None;
            }
            Command::Entities { name, limit } => Ok(self.entities(name.as_deref(), limit)),
            Command::Types => Ok(self.types()),
            Command::Services => Ok(self.services()),
            Command::Get { address } => self.get(&address),
            Command::Call { .. }
            | Command::Set { .. }
            | Command::Spawn { .. }
            | Command::Despawn { .. }
            | Command::Enable { .. }
            | Command::Disable { .. } => self.edit(command),
            Command::Reload { module, fresh, force } => {
                self.reload(module.as_deref(), fresh, force)
            }
            Command::Remove { module } => self.remove(&module).map(done),
            Command::Discard { name } => self.discard(name.as_deref()),
            Command::Unpark { entity } => self.unpark(&entity),
            Command::Pause | Command::Step { frames: Some(0) } => Ok(self.set_paused(true)),
            Command::Step { frames } => {
                self.clock.paused = true;
                self.settle(changed);
                // Steps that several clients ask for add up.
                let ahead = self.stepping.last().map_or(0, |(left, _)| *left);
                self.stepping.push((ahead.saturating_add(frames.unwrap_or(1)), reply));
                return None;
            }
            Command::Resume => Ok(self.set_paused(false)),
            Command::Save { file } => self.save(&file).map(done),
            Command::Load { file } => self.load(&file).map(done),
            Command::Screenshot { file, size } => self.screenshot(&file, size),
            Command::Input(gesture) => {
                self.inject(&gesture, reply);
                return None;
            }
            Command::History => self.describe_history(),
            Command::Seek { position } => self.seek(position),
            Command::Rewind { seconds, fault } => self.go_back(seconds, fault),
            Command::Loop { off: true, .. } => self.end_loop(),
            Command::Loop { from, to, last, .. } => self.start_loop(from, to, last),
            Command::Quit => {
                self.waker.stop();
                Ok(Json::Null)
            }
        };
        self.rewind.note(deed, outcome.is_ok());
        self.settle(changed);
        Some((outcome, reply))
    }

    /// Carries out a command that [is an edit](Command::is_edit).
    pub(super) fn edit(&mut self, command: Command) -> Outcome {
        let done = |()| Json::Null;
        match command {
            Command::Call { service, request } => self.call(&service, request),
            Command::Set { address, value } => self.set(&address, &value).map(done),
            Command::Spawn { name, components } => self.spawn(name, components),
            Command::Despawn { entity } => self.despawn(&entity).map(done),
            Command::Enable { name } => self.set_enabled(&name, true).map(done),
            Command::Disable { name } => self.set_enabled(&name, false).map(done),
            _ => bail!("that command is no edit"),
        }
    }

    fn get(&self, address: &str) -> Outcome {
        Ok(json::from_value(&self.app.get_value(address)?))
    }

    fn set(&mut self, address: &str, value: &Json) -> Result<()> {
        Ok(self.app.set_value(address, &json::to_value(value))?)
    }

    fn call(&mut self, service: &str, request: Option<Json>) -> Outcome {
        let request = json::to_value(&request.unwrap_or_else(|| json!({})));
        Ok(json::from_value(&self.app.call_value(service, &request)?))
    }

    fn spawn(&mut self, name: Option<String>, components: Option<Json>) -> Outcome {
        let Json::Object(components) = components.unwrap_or_else(|| json!({})) else {
            bail!(r#"give the components as an object by type, such as {{"Layer": 1}}"#);
        };
        let entity = self.app.scene.try_spawn(&name.unwrap_or_default(), ())?;
        for (kind, value) in components {
            if let Err(error) = self.set(&format!("{entity}/{kind}"), &value) {
                self.app.scene.despawn(entity);
                return Err(error.context("nothing was spawned"));
            }
        }
        Ok(json!(entity.to_string()))
    }

    fn despawn(&mut self, name: &str) -> Result<()> {
        let scene = &mut self.app.scene;
        let by_id = name.parse::<Entity>().ok().filter(|&entity| scene.contains(entity));
        let Some(entity) = by_id.or_else(|| scene.find(name)) else {
            // Comparing with every name of a large scene would hold up the frame.
            let names =
                scene.entities().filter_map(|it| scene.name(it)).filter(|it| !it.is_empty());
            bail!("there is no entity `{name}`{}", nearest(name, names.take(10_000)));
        };
        scene.despawn(entity);
        Ok(())
    }

    fn set_enabled(&mut self, name: &str, enabled: bool) -> Result<()> {
        if self.app.set_module_enabled(name, enabled) {
            self.forgive(name);
            return Ok(());
        }
        if self.app.systems().contains(name) {
            return Ok(self.app.systems().set_enabled(name, enabled)?);
        }
        let modules = self.app.modules().into_iter().map(|module| module.name);
        let systems = self.app.systems().all().into_iter().map(|system| system.name);
        bail!("there is no module or system `{name}`{}", nearest(name, modules.chain(systems)))
    }

    fn reload(&mut self, module: Option<&str>, fresh: bool, force: bool) -> Outcome {
        ensure!(self.ready, "the first plugins have not been loaded yet");
        let is_built_in =
            |name| self.app.modules().iter().any(|it| it.name == name && it.path.is_none());
        if !(fresh && module.is_some_and(is_built_in)) {
            self.upgrade_history(None);
            self.growth.arrival().note();
            self.plugins.reload(&mut self.app, module, force || fresh)?;
        }
        if fresh {
            self.rewind.keep_present(&mut self.app);
            self.save_present();
        }
        match module {
            Some(name) if fresh => drop(self.app.try_reset_module(name)?),
            None if fresh => self.app.try_reset()?,
            _ => {}
        }
        Ok(json!(*self.news.fresh.borrow()))
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.forget(name);
        if self.app.try_remove_module(name)? {
            return Ok(());
        }
        let names = self.app.modules().into_iter().map(|module| module.name);
        Err(anyhow!("there is no module `{name}`{}", nearest(name, names)))
    }

    fn discard(&mut self, name: Option<&str>) -> Outcome {
        Ok(json!({ "discarded": self.app.host().discard_parked(name)? }))
    }

    fn unpark(&mut self, entity: &str) -> Outcome {
        Ok(json!({ "unparked": self.app.host().unpark(entity)? }))
    }

    fn save(&mut self, file: &Path) -> Result<()> {
        let is_own =
            |state: &StateFile| same_file::is_same_file(&state.path, file).unwrap_or(false);
        rekindle::Snapshot::check_place(file)?;
        let _lock =
            if self.state.as_ref().is_some_and(is_own) { None } else { FileLock::take(file)? };
        self.app.host().set_repeating(false);
        Ok(self.app.host().save(file)?)
    }

    fn load(&mut self, file: &Path) -> Result<()> {
        self.rewind.keep_present(&mut self.app);
        self.save_present();
        self.app.host().set_repeating(false);
        Ok(self.app.load(file)?)
    }

    /// Also ends any steps that are under way.
    pub(super) fn set_paused(&mut self, paused: bool) -> Json {
        self.clock.paused = paused;
        self.answer_timing();
        self.answer_input();
        let frame = self.app.time.frame;
        for (left, reply) in self.stepping.drain(..) {
            let error = anyhow!("another command ended the steps at frame {frame}, {left} early");
            let _ = reply.send(Err(error));
        }
        json!({ "frame": frame })
    }
}
