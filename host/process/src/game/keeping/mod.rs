//! Keeps the game across processes: in the file of `--state`, and in a supervisor's checkpoints.

mod recovery;
mod saver;
mod state_file;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use rekindle::{Activity, App, Embed, Runner, Snapshot};
use rekindle_tools::control::Request;
use rekindle_tools::{Answer, Changes, Command, DevHost, Event, Extent};

use crate::file_lock::FileLock;
use crate::supervisor::{self, Renewal, Session};
use recovery::Recovery;
use state_file::StateFile;

/// Saves a game at the right moments.
pub struct Keeper {
    state: Option<StateFile>,
    /// Present under a supervisor.
    recovery: Option<Recovery>,
    /// Whether the game has been ready, in this process or an earlier one. Until then nothing is saved.
    has_begun: bool,
}

/// What is known of the process that had the game before this one.
#[derive(Default)]
pub struct Predecessor {
    pub exists: bool,
    /// Whether it, or one before it, has been ready.
    pub was_ready: bool,
    /// Why it handed the game on, if it did so in good order.
    pub renewal: Option<Renewal>,
}

/// Starting.
impl Keeper {
    pub fn new(
        state: Option<&Path>,
        session: Option<Session>,
        activity: &Activity,
    ) -> Result<Self> {
        let recovery = session.map(|it| Recovery::start(it, activity.clone())).transpose()?;
        let follows_crash = recovery.as_ref().is_some_and(|it| it.predecessor().exists);
        let state = state.map(|path| StateFile::new(path, follows_crash)).transpose()?;
        Ok(Self { state, recovery, has_begun: false })
    }

    pub fn is_supervised(&self) -> bool {
        self.recovery.is_some()
    }

    /// It is only right until this process is ready.
    pub fn predecessor(&self) -> Predecessor {
        self.recovery.as_ref().map(Recovery::predecessor).unwrap_or_default()
    }

    /// What the last process has told already, and this one would tell again as it starts.
    pub fn old_news(&self) -> Vec<Event> {
        self.recovery.as_ref().map(Recovery::old_news).unwrap_or_default()
    }

    /// Brings in the state to start from. Its values are parked until their plugins come.
    pub fn restore(&self, runner: &mut Runner, load: Option<&Path>) -> Result<()> {
        let state = self.state.as_ref().filter(|it| it.path.try_exists().unwrap_or(true));
        let latest =
            self.recovery.as_ref().and_then(|it| it.latest_snapshot(state.map(|it| &*it.path)));
        let app = &mut runner.app;
        let outcome = match (latest, load, state) {
            (Some(path), ..) => app.host().restore_past(&std::fs::read(path)?),
            (None, Some(path), state) => {
                if let Some(state) = state {
                    state.note_branch();
                }
                app.load(path)
            }
            (None, None, Some(state)) => app.load(&state.path),
            (None, None, None) => Ok(()),
        };
        outcome.context("the game cannot start from its snapshot")?;
        app.host().return_to_present();
        runner.progress.set_frame(app.time.frame);
        Ok(())
    }

    /// Brings back the builds and switches that the last process had.
    pub fn recall(&self, host: &mut DevHost) {
        if let Some(recovery) = &self.recovery {
            recovery.recall(host);
        }
    }

    /// Notes that the first plugins are in.
    pub fn note_first_builds(&mut self, runner: &mut Runner) {
        // A game that has been played is saved, even if it cannot go on.
        self.has_begun = self.predecessor().was_ready;
        if let Some(recovery) = &mut self.recovery {
            recovery.remember_builds(runner);
        }
    }

    /// Saves the game from now on.
    pub fn begin(&mut self, app: &mut App) -> Result<()> {
        if let Some(state) = self.state.as_mut().filter(|_| !self.has_begun) {
            // A file that cannot be written is better found now than after hours of play.
            state.saver.save_now(app)?;
        }
        self.has_begun = true;
        Ok(())
    }
}

/// Following the game.
impl Keeper {
    pub fn follow(&mut self, host: &mut DevHost, changes: &Changes) {
        if let Some(state) = &mut self.state {
            if changes.has_migrated && host.history.is_in_past() {
                state.upgrade_present(&mut host.runner.app);
            }
            if changes.has_played || changes.extent != Extent::Unchanged {
                state.saver.note_change();
            }
        }
        if let Some(recovery) = &mut self.recovery {
            if changes.has_played || changes.extent != Extent::Unchanged {
                recovery.checkpoints.note_change();
            }
            if changes.extent != Extent::Unchanged {
                self.remember(host, changes.extent);
            }
        }
    }

    pub fn save_if_due(&mut self, host: &mut DevHost, now: Instant) {
        if let Some(state) = self.present_state(host) {
            state.saver.save_if_due(&mut host.runner.app, now);
        }
        let app = &mut host.runner.app;
        if self.recovery.as_mut().is_some_and(|it| it.checkpoints.save_if_due(app, now)) {
            self.remember(host, Extent::Unchanged);
        }
    }

    /// Makes the supervisor's folder again, if it has been deleted.
    pub fn mend_folder(&mut self, host: &mut DevHost) {
        if self.recovery.as_mut().is_some_and(Recovery::mend_folder) {
            self.remember(host, Extent::Replaced);
        }
    }

    /// Brings the journal up to date, and the checkpoint too if the last one no longer fits.
    fn remember(&mut self, host: &mut DevHost, extent: Extent) {
        let Some(recovery) = &mut self.recovery else { return };
        // This comes first, because a checkpoint runs the builds' code.
        recovery.remember_builds(&mut host.runner);
        if self.has_begun {
            recovery.remember_game(host, extent);
        }
    }

    /// The file of `--state`, unless the game is in its past, which is not saved there.
    fn present_state(&mut self, host: &DevHost) -> Option<&mut StateFile> {
        self.state.as_mut().filter(|_| self.has_begun && !host.history.is_in_past())
    }
}

/// Commands.
impl Keeper {
    /// Has the host carry out a request, and keeps what that would otherwise lose.
    pub fn carry_out(&mut self, host: &mut DevHost, request: Request) -> Option<Answer> {
        let is_status = matches!(request.command, Command::Status);
        let (mut _lock, mut switched, mut leaves_present) = (None, None, false);
        match &request.command {
            Command::Save { file } => match self.lock_for_saving(file) {
                Ok(lock) => _lock = lock,
                Err(error) => return Some(Answer { outcome: Err(error), reply: request.reply }),
            },
            Command::Remove { module } => {
                if let Some(recovery) = &mut self.recovery {
                    recovery.note_removal(module);
                }
            }
            Command::Enable { name } | Command::Disable { name } => switched = Some(name.clone()),
            Command::Load { .. }
            | Command::Reload { fresh: true, .. }
            | Command::Seek { .. }
            | Command::Rewind { .. }
            | Command::Loop { off: false, .. } => leaves_present = self.save_present(host),
            _ => {}
        }

        let mut answer = host.carry_out(request)?;
        let Ok(result) = &mut answer.outcome else { return Some(answer) };
        if let Some(state) = self.state.as_ref().filter(|_| leaves_present) {
            state.note_branch();
        }
        if let Some(recovery) = &mut self.recovery {
            if let Some(module) = switched {
                recovery.clear_strikes(&module);
            }
            if is_status {
                result["checkpoint"] = recovery.checkpoints.describe().into();
            }
        }
        Some(answer)
    }

    /// Replies to an edit once that would outlast a crash.
    pub fn send_once_saved(&mut self, host: &mut DevHost, answer: Answer) {
        if let Err(error) = host.runner.app.host().store_persistent() {
            log::warn!("a crash would lose this command: {error}");
        }
        let saver = match &mut self.recovery {
            Some(recovery) => Some(&mut recovery.checkpoints).filter(|_| self.has_begun),
            None => self.present_state(host).map(|state| &mut state.saver),
        };
        match saver.filter(|saver| saver.has_changes()) {
            Some(saver) => saver.save_and(&mut host.runner.app, move |saved| {
                if let Err(error) = saved {
                    log::warn!("a crash would lose this command: {error:#}");
                }
                answer.send();
            }),
            None => answer.send(),
        }
    }

    /// Keeps other hosts from a file, unless it is this one's `--state`, which is locked already.
    fn lock_for_saving(&self, file: &Path) -> Result<Option<FileLock>> {
        Snapshot::check_place(file)?;
        let is_own =
            |state: &StateFile| same_file::is_same_file(&state.path, file).unwrap_or(false);
        if self.state.as_ref().is_some_and(is_own) { Ok(None) } else { FileLock::take(file) }
    }

    /// Saves the present before the game leaves it, and says whether the game is there.
    fn save_present(&mut self, host: &mut DevHost) -> bool {
        if let Some(state) = self.present_state(host).filter(|it| it.saver.has_changes())
            && let Err(error) = state.saver.save_now(&mut host.runner.app)
        {
            log::warn!("{error:#}");
        }
        !host.history.is_in_past()
    }
}

/// Ending.
impl Keeper {
    pub fn checkpoint_now(&mut self, app: &mut App) -> Result<()> {
        self.recovery.as_mut().context("there is no supervisor")?.checkpoints.save_now(app)
    }

    /// Suspends the game, and leaves all of it for the next process.
    pub fn hand_over(&mut self, host: &mut DevHost, renewal: Renewal) {
        host.history.upgrade(&mut host.runner.app, None);
        host.runner.app.host().suspend();
        self.remember(host, Extent::Replaced);
        host.history.mirror_all();
        if let Some(state) = self.present_state(host) {
            let saved = supervisor::as_last_save(|| state.saver.save_now(&mut host.runner.app));
            saved.unwrap_or_else(|error| log::warn!("{error:#}"));
        }
        if let Some(recovery) = &mut self.recovery {
            recovery.note_renewal(renewal);
        }
    }

    /// Saves the game as it ends, and again if `suspend` adds to it. Any recording is finished between the
    /// two, since it is to end where the last frame did.
    pub fn save_at_exit(&mut self, host: &mut DevHost) -> Result<()> {
        let Some(state) = self.present_state(host) else { return Ok(host.finish()?) };
        let mut saved = state.saver.save_now(&mut host.runner.app);
        let recorded = host.finish();
        if host.runner.app.host().suspend() {
            saved = state.saver.save_now(&mut host.runner.app);
        }
        saved.and(recorded.map_err(Into::into))
    }
}
