//! The steps that a plugin is put through, in a child process.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rekindle::prelude::*;
use rekindle::{Change, ChangeKind, ModuleState, Notice, Plugins, ProblemState, Snapshot, loader};
use rekindle_process::sys;
use serde::{Deserialize, Serialize};

use super::describe::describe;
use super::game;
use super::report::Verdict;
use super::wire::{self, Message};

const DELTA: f32 = 1.0 / 60.0;
/// How long a removed plugin's threads are given to end.
const UNLOADING: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub purpose: Purpose,
    pub library: PathBuf,
    /// Plugins to load with it.
    pub others: Vec<PathBuf>,
    /// A snapshot to start from.
    pub start: Option<PathBuf>,
    pub assets: PathBuf,
    /// The folder of a moddable game, of which the plugin is a mod.
    pub game: Option<PathBuf>,
    pub scratch: PathBuf,
    pub frames: u64,
}

#[derive(Serialize, Deserialize, Clone, Copy)]
pub enum Purpose {
    /// A plugin's whole life.
    Test,
    /// An old version plays, and saves.
    Save,
    /// The new version goes on from there.
    Inherit,
    /// There is no plugin, and the game is described.
    Survey,
    /// The library is the folder of a mod that has only files.
    Files,
}

struct Bench<'a> {
    trial: &'a Trial,
    plugins: Plugins,
    app: App,
    /// The plugin's module, once it has loaded.
    module: String,
    /// What has happened to state, by module.
    changes: Rc<RefCell<Vec<(String, Change)>>>,
}

fn step(name: &str) {
    wire::send(&Message::Step(name.into()));
}

impl Trial {
    pub fn saved_state(&self) -> PathBuf {
        self.scratch.join("old.snapshot")
    }

    pub fn survey_file(&self) -> PathBuf {
        self.scratch.join("survey")
    }

    pub fn run(&self) -> Result<ExitCode> {
        let mut app = App::new();
        wire::connect(app.host().activity(), &self.scratch)?;
        if let Err(error) = Bench::new(self, app).and_then(Bench::run) {
            wire::find(Verdict::Failed, format!("{error:#}"));
        }
        wire::send(&Message::Done);
        sys::expect_exit();
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Bench<'a> {
    fn new(trial: &'a Trial, mut app: App) -> Result<Self> {
        let changes = Rc::<RefCell<Vec<_>>>::default();
        let heard = Rc::clone(&changes);
        app.add_modules(DefaultModules);
        let mut host = app.host();
        host.set_asset_watching(false);
        host.set_asset_dir(&trial.assets);
        host.set_error_boundary(|fault| wire::find(Verdict::Failed, fault));
        host.on_notice(move |notice| {
            if let Notice::Loaded { module, changes, .. }
            | Notice::Reloaded { module, changes, .. } = notice
            {
                heard.borrow_mut().extend(changes.iter().map(|it| (module.clone(), it.clone())));
            }
        });
        let (app, plugins) = match &trial.game {
            Some(dir) => game::set_up(
                app,
                dir,
                matches!(trial.purpose, Purpose::Files).then_some(&*trial.library),
            )?,
            None => (app, Plugins::unwatched([])?),
        };
        Ok(Self { trial, plugins, app, module: String::new(), changes })
    }

    fn run(mut self) -> Result<()> {
        match self.trial.purpose {
            Purpose::Test => self.test(),
            Purpose::Save => {
                step("old version");
                self.load()?;
                self.play()?;
                self.app.save(self.trial.saved_state())?;
                // How the old version ends is no concern of the new one's.
                std::mem::forget(self);
                Ok(())
            }
            Purpose::Survey => {
                let dir = self.trial.game.as_ref().context("there is no game")?;
                let survey = game::survey(&mut self.app, &mut self.plugins, dir)?;
                Ok(std::fs::write(self.trial.survey_file(), rekindle::__host::pack(&survey))?)
            }
            Purpose::Files => {
                step("frames");
                self.plugins.set_files(self.trial.others.clone());
                self.plugins.load(&mut self.app);
                self.run_frames()?;
                step("fit");
                game::unusable_files(&mut self.app)
                    .into_iter()
                    .for_each(|it| wire::send(&Message::Finding(it)));
                Ok(())
            }
            Purpose::Inherit => {
                step("migration");
                self.load().context("the old version's saved state does not load")?;
                self.play()?;
                self.tell_migration();
                Ok(())
            }
        }
    }

    fn test(mut self) -> Result<()> {
        let files = sys::open_files();
        step("load");
        self.load()?;
        step("frames");
        self.play()?;
        if let Some(dir) = &self.trial.game {
            step("fit");
            let misfits = game::misfits(&mut self.app, &self.module, dir);
            for finding in misfits.into_iter().chain(game::unusable_files(&mut self.app)) {
                wire::send(&Message::Finding(finding));
            }
        }

        step("reload");
        self.changes.take();
        self.plugins.reload(&mut self.app, Some(&self.module), false)?;
        for (_, change) in self.changes.take() {
            let hint = match change.kind {
                ChangeKind::Hint => "",
                ChangeKind::TypeParked => "; register the type in `build`",
                _ => "; `build` must give the same each time",
            };
            wire::find(
                Verdict::Warning,
                format!("the same file gave another game: {change}{hint}"),
            );
        }
        self.play()?;

        step("snapshot");
        self.round_trip()?;
        self.play()?;

        step("removal");
        self.remove(files)
    }

    fn load(&mut self) -> Result<()> {
        let Trial { library, others, start, .. } = self.trial;
        start.iter().try_for_each(|snapshot| self.app.load(snapshot))?;
        self.plugins.set_files(others.iter().chain([library]).cloned());
        self.plugins.load(&mut self.app);

        // A library that a game's plugins only link to is no plugin.
        let mut problems = self.plugins.problems();
        problems.retain(|it| {
            it.state != ProblemState::Ignored || it.path == *library || others.contains(&it.path)
        });
        let problems = problems.into_iter().map(|problem| {
            let hint = match problem.state {
                ProblemState::Waiting if self.trial.game.is_none() => {
                    "; `--with` adds a plugin that it needs"
                }
                _ => "",
            };
            format!("{}: {}{hint}", problem.path.display(), problem.reason)
        });
        let problems: Vec<_> = problems.collect();
        ensure!(problems.is_empty(), problems.join("\n"));
        self.tell_description()
    }

    fn tell_description(&mut self) -> Result<()> {
        let plugin = describe(&mut self.app, &self.plugins, &self.trial.library)?;
        self.module.clone_from(&plugin.name);
        wire::send(&Message::Plugin(Box::new(plugin)));
        Ok(())
    }

    fn run_frames(&mut self) -> Result<()> {
        for _ in 0..self.trial.frames {
            self.app.host().wait_for_assets();
            self.app.try_update(DELTA)?;
        }
        Ok(())
    }

    /// Runs the frames. Systems may register more, so the plugin is described again.
    fn play(&mut self) -> Result<()> {
        self.run_frames()?;
        self.tell_description()?;
        let mut modules = self.app.modules().into_iter();
        match modules.find(|module| matches!(module.state, ModuleState::Faulted(_))) {
            Some(module) => bail!("`{}` is paused, so the check ends here", module.name),
            None => Ok(()),
        }
    }

    fn round_trip(&mut self) -> Result<()> {
        let [before, after] = ["before", "after"].map(|name| self.trial.scratch.join(name));
        self.app.save(&before)?;
        self.app.load(&before)?;
        self.app.save(&after)?;
        let (before, after) = (Snapshot::read(before)?, Snapshot::read(after)?);
        if let Some(path) = difference(&before.to_value()?, &after.to_value()?) {
            let hint = "that is right only if `suspend` or `resume` changes it";
            wire::find(Verdict::Warning, format!("a restore changed `{}`; {hint}", path.join(".")));
        }
        Ok(())
    }

    fn remove(mut self, files_before: Vec<String>) -> Result<()> {
        let parked_before = self.app.host().parked();
        self.app.try_remove_module(&self.module)?;
        let mut parked = self.app.host().parked();
        // What a mod has changed in a game's scenes and prefabs is parked as after any edit.
        parked.retain(|it| !parked_before.contains(it) && self.trial.game.is_none());
        for parked in parked {
            let message = format!("{} values of `{}` stay parked", parked.values, parked.name);
            wire::find(Verdict::Warning, message);
        }
        let module = std::mem::take(&mut self.module);
        drop(self);

        loader::wait_for_unloads(UNLOADING);
        for old in loader::lingering().iter().filter(|old| old.module == module) {
            let verdict = if old.permanent { Verdict::Warning } else { Verdict::Failed };
            wire::find(verdict, format!("its code stays in memory: {}", old.cause));
        }
        // The loader keeps one for the builds that it has unloaded.
        let is_plugins =
            |file: &&String| !files_before.contains(file) && !file.contains("memfd:rekindle-");
        for file in sys::open_files().iter().filter(is_plugins) {
            wire::find(Verdict::Warning, format!("{file} is still open; close it in `suspend`"));
        }
        Ok(())
    }

    fn tell_migration(&mut self) {
        use ChangeKind::*;

        for (_, change) in self.changes.take().iter().filter(|(module, _)| *module == self.module) {
            match change.kind {
                TypeRestored => {}
                // Other saved games may hold values that this one lacks.
                FieldDropped | FieldConverted | VariantRemoved | Hint => {
                    wire::find(Verdict::Warning, change);
                }
                _ => wire::find(Verdict::Ok, change),
            }
        }
        // A former value has a successor, which the lines above have told of.
        for parked in
            self.app.host().parked().iter().filter(|it| it.kind != rekindle::ParkedKind::Value)
        {
            let message = format!("the saved `{}` has no place, and is parked", parked.name);
            wire::find(Verdict::Warning, message);
        }
    }
}

/// The path of the first part in which two values differ.
fn difference(a: &Value, b: &Value) -> Option<Vec<String>> {
    let inside = |key: String, a, b| Some([vec![key], difference(a, b)?].concat());
    match (a, b) {
        (Value::Struct(a), Value::Struct(b)) if a.len() == b.len() => {
            a.iter().find_map(|(key, a)| match b.iter().find(|(other, _)| other == key) {
                Some((_, b)) => inside(key.clone(), a, b),
                None => Some(vec![key.clone()]),
            })
        }
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(at, (a, b))| inside(at.to_string(), a, b))
        }
        // As text, a NaN equals itself.
        _ => (a != b && a.to_string() != b.to_string()).then(Vec::new),
    }
}
