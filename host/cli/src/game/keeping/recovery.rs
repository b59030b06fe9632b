//! The game's part in being supervised: it keeps what its successor would need, and takes up what
//! its predecessor kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rekindle::prelude::Embed;
use rekindle::{App, ModuleState, PluginBuild, loader};
use xxhash_rust::xxh3::xxh3_128;

use super::saver::{Intervals, Saver};
use super::{Changed, Game};
use crate::output::Event;
use crate::supervisor::{self, Awaited, Journal, KeptBuild, Renewal, Session};

/// The longer leaves time to write the checkpoint before a second of play is at risk.
const CHECKPOINT_INTERVALS: Intervals =
    Intervals { shortest: Duration::from_millis(500), longest: Duration::from_millis(800) };

pub struct Recovery {
    pub checkpoints: Saver,
    session: Session,
    /// As it stands in the session's folder.
    journal: Journal,
    follows_fault: bool,
    /// The last reason given for not keeping up.
    complaint: String,
}

impl Recovery {
    pub fn start(session: Session, app: &mut App) -> Result<Self> {
        supervisor::prepare_report(&session, app.host().activity())?;
        let journal = Journal::read(&session)?;
        journal.warned_of.iter().for_each(|module| _ = loader::take_warning(module));
        let checkpoint = session.checkpoint();
        Ok(Self {
            checkpoints: Saver::new(CHECKPOINT_INTERVALS, move |bytes| {
                Session::replace(&checkpoint, bytes)
            })?,
            session,
            follows_fault: journal.recovering,
            journal,
            complaint: String::new(),
        })
    }

    /// The last snapshot that an earlier process wrote. Checkpoints may have failed while `--state`
    /// went on being saved.
    pub fn latest_snapshot(&self, state: Option<&Path>) -> Option<PathBuf> {
        let files = state
            .filter(|_| self.was_ready())
            .map(Path::to_owned)
            .into_iter()
            .chain([self.session.checkpoint()]);
        let dated = files.filter_map(|path| {
            Some((fs::metadata(&path).and_then(|it| it.modified()).ok()?, path))
        });
        dated.max_by_key(|&(written, _)| written).map(|(_, path)| path)
    }

    /// Makes the session's folder again if it has been deleted, and says whether it had.
    pub fn mend_folder(&mut self) -> bool {
        let was_deleted = self.journal.ready && self.session.mend();
        if was_deleted {
            let written = self.journal.write(&self.session);
            self.warn(written);
        }
        was_deleted
    }

    /// Whether this process or an earlier one has been ready.
    pub fn was_ready(&self) -> bool {
        self.journal.ready
    }

    pub fn follows_fault(&self) -> bool {
        self.follows_fault
    }

    /// Why the last process handed the game on, until this one is ready.
    pub fn renewal(&self) -> Option<&Renewal> {
        self.journal.renewal.as_ref()
    }

    /// A folder that outlasts this process.
    pub fn folder(&self) -> PathBuf {
        self.session.folder().to_owned()
    }

    /// What the last process has told already, and this one would tell again as it starts.
    pub fn old_news(&self) -> Vec<Event> {
        let loaded = self.journal.builds.iter().filter_map(|kept| {
            let (module, path, changes) = (kept.module.clone(), None, Vec::new());
            match (kept.replaced, self.renewal()) {
                (false, _) => Some(Event::Loaded { module, path, changes }),
                (true, Some(_)) => Some(Event::Reloaded { module, path, changes, pause_ms: 0.0 }),
                (true, None) => None,
            }
        });
        let problems = (self.journal.problems.iter())
            .map(|(path, reason)| Event::Rejected { path: path.into(), reason: reason.clone() });
        loaded.chain(problems).collect()
    }

    /// Links each running build into the session's folder, where it outlasts this process.
    fn keep_builds(&self, builds: Vec<PluginBuild>) -> Result<Vec<KeptBuild>> {
        let keep = |build: PluginBuild| {
            let known = self.journal.builds.iter().find(|kept| kept.hash == build.hash);
            let path = self.session.build(build.hash);
            // If its copy has been deleted, what its file holds at the time will have to do.
            let is_lost = !path.exists() && !build.file.exists();
            if !path.exists() && !is_lost {
                fs::hard_link(&build.file, &path)
                    .or_else(|_| fs::copy(&build.file, &path).map(drop))
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            Ok(KeptBuild {
                module: build.module,
                source: build.source.into(),
                hash: build.hash,
                strikes: known.map_or(0, |kept| kept.strikes),
                replaced: is_lost,
            })
        };
        builds.into_iter().map(keep).collect()
    }

    fn amend(&mut self, change: impl FnOnce(&mut Journal)) {
        let mut journal = self.journal.clone();
        change(&mut journal);
        let outcome = self.write(journal);
        self.warn(outcome);
    }

    fn write(&mut self, journal: Journal) -> Result<()> {
        if journal != self.journal {
            journal.write(&self.session)?;
            for old in std::mem::replace(&mut self.journal, journal).builds {
                if self.journal.builds.iter().all(|kept| kept.hash != old.hash) {
                    let _ = fs::remove_file(self.session.build(old.hash));
                }
            }
        }
        Ok(())
    }

    fn warn(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome
            && self.complaint != error.root_cause().to_string()
        {
            self.complaint = error.root_cause().to_string();
            log::warn!("after a crash, the game would go back further than usual: {error:#}");
        }
    }
}

impl Game {
    /// Brings back the builds and switches that the last process had.
    pub(super) fn recall(&mut self) {
        let Some(Recovery { session, journal, follows_fault: true, .. }) = &self.recovery else {
            return;
        };
        self.clock.paused |= journal.paused;
        if journal.ready {
            self.clock.frames = self.app.time.frame.wrapping_sub(journal.frame_origin);
        }
        for (module, message) in &journal.faulted {
            self.app.host().pause_module(module, message);
            journal.barred.get(module).iter().for_each(|what| self.app.host().bar(module, what));
        }
        let builds = journal.builds.iter().map(|kept| PluginBuild {
            module: kept.module.clone(),
            source: kept.source.clone().into(),
            file: if kept.replaced { kept.source.clone().into() } else { session.build(kept.hash) },
            hash: kept.hash,
        });
        let refusals = journal.refusals.iter().map(|it| (it.hash, it.reason.clone()));
        self.plugins.recall(&mut self.app, builds.collect(), refusals.collect());
        for module in &journal.disabled_modules {
            self.app.set_module_enabled(module, false);
        }
        for system in &journal.disabled_systems {
            // It may have been a paused module's.
            let _ = self.app.systems().set_enabled(system, false);
        }
    }

    pub(super) fn remember_builds(&mut self) {
        let Some(recovery) = &mut self.recovery else { return };
        let (builds, removed) = self.plugins.builds(&mut self.app);
        let mut journal = recovery.journal.clone();
        removed.into_iter().for_each(|hash| journal.refuse(hash, None));
        journal.refusals.retain(|refusal| builds.iter().all(|build| build.hash != refusal.hash));
        let kept = recovery.keep_builds(builds);
        let outcome = kept.and_then(|builds| recovery.write(Journal { builds, ..journal }));
        recovery.warn(outcome);
    }

    /// Brings the journal up to date, and the checkpoint too if the last one no longer fits.
    pub(super) fn remember(&mut self, changed: Changed) {
        // This comes first, because a checkpoint runs the builds' code.
        self.remember_builds();
        let Some(recovery) = self.recovery.as_mut().filter(|_| self.ready) else { return };
        let mut journal = Journal {
            ready: true,
            builds: recovery.journal.builds.clone(),
            refusals: recovery.journal.refusals.clone(),
            barred: recovery.journal.barred.clone(),
            warned_of: loader::warned_of(),
            paused: self.clock.paused,
            frame_origin: self.app.time.frame.wrapping_sub(self.clock.frames),
            ..Journal::default()
        };
        for problem in self.plugins.problems() {
            journal.problems.insert(problem.path.display().to_string(), problem.reason);
        }
        for module in self.app.modules() {
            match module.state {
                ModuleState::Running => {}
                ModuleState::Faulted(message) => drop(journal.faulted.insert(module.name, message)),
                _ => journal.disabled_modules.push(module.name),
            }
        }
        journal.barred.retain(|module, _| journal.faulted.contains_key(module));
        let systems = self.app.systems().all().into_iter();
        journal.disabled_systems = systems.filter(|it| !it.enabled).map(|it| it.name).collect();

        let saved = match changed {
            Changed::Everything => recovery.checkpoints.save_now(&mut self.app),
            _ => Ok(()),
        };
        let written = recovery.write(journal);
        recovery.warn(written.and(saved));
    }

    /// Tells the next process why it has the game.
    pub(super) fn note_renewal(&mut self, renewal: Renewal) {
        let Some(recovery) = &mut self.recovery else { return };
        recovery.amend(|journal| {
            for kept in journal.builds.iter_mut().filter(|_| renewal.awaited == Awaited::BuildsOnly)
            {
                if fs::read(&kept.source).is_ok_and(|bytes| xxh3_128(&bytes) != kept.hash) {
                    kept.replaced = true;
                    journal.faulted.remove(&kept.module);
                }
            }
            (journal.recovering, journal.renewal) = (true, Some(renewal));
        });
    }

    /// Notes that the user wants a module to run, whatever it has done.
    pub(super) fn forgive(&mut self, module: &str) {
        let Some(recovery) = &mut self.recovery else { return };
        recovery.amend(|journal| {
            journal
                .builds
                .iter_mut()
                .filter(|it| it.module == module)
                .for_each(|it| it.strikes = 0);
        });
    }

    /// Notes that a module is about to be removed, in case its teardown ends the process.
    pub(super) fn forget(&mut self, module: &str) {
        let Some(recovery) = &mut self.recovery else { return };
        let build = recovery.journal.builds.iter().find(|kept| kept.module == module);
        if let Some(hash) = build.map(|kept| kept.hash) {
            recovery.amend(|journal| journal.refuse(hash, None));
        }
    }
}
