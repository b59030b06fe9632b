//! The game's part in being supervised: it keeps what its successor would need, and takes up what
//! its predecessor kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rekindle::{Activity, Embed, ModuleState, PluginBuild, Runner, loader};
use rekindle_tools::{DevHost, Event, Extent, files};
use xxhash_rust::xxh3::xxh3_128;

use super::Predecessor;
use super::saver::{Intervals, Saver};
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
    pub fn start(session: Session, activity: Activity) -> Result<Self> {
        supervisor::prepare_report(&session, activity)?;
        let journal = Journal::read(&session)?;
        journal.warned_of.iter().for_each(|module| _ = loader::take_warning(module));
        let checkpoint = session.checkpoint();
        Ok(Self {
            checkpoints: Saver::new(CHECKPOINT_INTERVALS, move |bytes| {
                files::replace(&checkpoint, bytes)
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
            .filter(|_| self.journal.ready)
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

    pub fn predecessor(&self) -> Predecessor {
        let Journal { ready, ref renewal, .. } = self.journal;
        Predecessor { exists: self.follows_fault, was_ready: ready, renewal: renewal.clone() }
    }

    /// What the last process has told already, and this one would tell again as it starts.
    pub fn old_news(&self) -> Vec<Event> {
        let loaded = self.journal.builds.iter().filter_map(|kept| {
            let (module, path, changes) = (kept.module.clone(), None, Vec::new());
            match (kept.replaced, &self.journal.renewal) {
                (false, _) => Some(Event::Loaded { module, path, changes }),
                (true, Some(_)) => {
                    Some(Event::Reloaded { module, path, changes, pause_ms: 0.0, edit: None })
                }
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

/// The journal.
impl Recovery {
    /// Brings back the builds and switches that the last process had.
    pub fn recall(&self, host: &mut DevHost) {
        let Self { session, journal, follows_fault: true, .. } = self else { return };
        host.set_paused(journal.paused);
        let Runner { app, plugins, pace, .. } = &mut host.runner;
        if journal.ready {
            pace.frames = app.time.frame.wrapping_sub(journal.frame_origin);
        }
        for (module, message) in &journal.faulted {
            app.host().pause_module(module, message);
            if let Some(what) = journal.barred.get(module) {
                app.host().bar(module, what);
            }
        }
        let builds = journal.builds.iter().map(|kept| PluginBuild {
            module: kept.module.clone(),
            source: kept.source.clone().into(),
            file: if kept.replaced { kept.source.clone().into() } else { session.build(kept.hash) },
            hash: kept.hash,
        });
        let refusals = journal.refusals.iter().map(|it| (it.hash, it.reason.clone()));
        plugins.recall(app, builds.collect(), refusals.collect());
        for module in &journal.disabled_modules {
            app.set_module_enabled(module, false);
        }
        for system in &journal.disabled_systems {
            // It may have been a paused module's.
            let _ = app.systems().set_enabled(system, false);
        }
    }

    /// Notes which builds are running.
    pub fn remember_builds(&mut self, runner: &mut Runner) {
        let (builds, removed) = runner.plugins.builds(&mut runner.app);
        let mut journal = self.journal.clone();
        for hash in removed {
            journal.refuse(hash, None);
        }
        journal.refusals.retain(|refusal| builds.iter().all(|build| build.hash != refusal.hash));
        let kept = self.keep_builds(builds);
        let outcome = kept.and_then(|builds| self.write(Journal { builds, ..journal }));
        self.warn(outcome);
    }

    /// Notes the rest, and takes a checkpoint if the last one no longer fits.
    pub fn remember_game(&mut self, host: &mut DevHost, extent: Extent) {
        let paused = host.is_paused();
        let Runner { app, plugins, pace, .. } = &mut host.runner;
        let mut journal = Journal {
            ready: true,
            builds: self.journal.builds.clone(),
            refusals: self.journal.refusals.clone(),
            barred: self.journal.barred.clone(),
            warned_of: loader::warned_of(),
            paused,
            frame_origin: app.time.frame.wrapping_sub(pace.frames),
            ..Journal::default()
        };
        for problem in plugins.problems() {
            journal.problems.insert(problem.path.display().to_string(), problem.reason);
        }
        for module in app.modules() {
            match module.state {
                ModuleState::Running => {}
                ModuleState::Faulted(message) => drop(journal.faulted.insert(module.name, message)),
                _ => journal.disabled_modules.push(module.name),
            }
        }
        journal.barred.retain(|module, _| journal.faulted.contains_key(module));
        let systems = app.systems().all().into_iter();
        journal.disabled_systems = systems.filter(|it| !it.enabled).map(|it| it.name).collect();

        let saved = match extent {
            Extent::Replaced => self.checkpoints.save_now(app),
            _ => Ok(()),
        };
        let written = self.write(journal);
        self.warn(written.and(saved));
    }

    /// Tells the next process why it has the game.
    pub fn note_renewal(&mut self, renewal: Renewal) {
        self.amend(|journal| {
            if renewal.awaited == Awaited::BuildsOnly {
                // A linked library has changed, and that may be the mend of any module's fault.
                journal.faulted.clear();
                journal.barred.clear();
                for kept in &mut journal.builds {
                    kept.strikes = 0;
                    kept.replaced |=
                        fs::read(&kept.source).is_ok_and(|it| xxh3_128(&it) != kept.hash);
                }
            }
            (journal.recovering, journal.renewal) = (true, Some(renewal));
        });
    }

    /// Notes that the user has switched a module, so that its crashes so far no longer count.
    pub fn clear_strikes(&mut self, module: &str) {
        self.amend(|journal| {
            for kept in journal.builds.iter_mut().filter(|it| it.module == module) {
                kept.strikes = 0;
            }
        });
    }

    /// Notes that a module is about to be removed, in case its teardown ends the process.
    pub fn note_removal(&mut self, module: &str) {
        let build = self.journal.builds.iter().find(|kept| kept.module == module);
        if let Some(hash) = build.map(|kept| kept.hash) {
            self.amend(|journal| journal.refuse(hash, None));
        }
    }
}
