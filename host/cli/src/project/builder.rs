//! Builds a project's plugins, and again whenever one of their inputs changes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use cargo_metadata::Package;
use crossbeam_channel::{Receiver, Sender, bounded, never, select_biased, unbounded};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cargo::{self, BuildOptions, Running};
use super::echoes::{Changed, Echoes, Evidence};
use super::inputs::{Inputs, Places, is_configuration};
use super::run::CargoRun;
use super::variables::{self, Products};
use super::workspace::Workspace;
use crate::environment::Environment;

/// The time between looks at the inputs when no event comes.
const POLL: Duration = Duration::from_millis(500);
/// Where there are very many inputs, it is so many times as long as a look takes, within a limit.
const POLL_SHARE: u32 = 100;
const LONGEST_POLL: Duration = Duration::from_secs(10);
/// How long the inputs must rest before a build: enough for the few writes of one save.
const SAVE: Duration = Duration::from_millis(3);
/// The same, once a save has come during a build, which suggests that more are on their way.
const BURST: Duration = Duration::from_millis(150);
/// How often a result is withheld because it is already out of date.
const MAX_REPEATS: usize = 3;
/// The age from which a build shows its progress.
const LONG: Duration = Duration::from_secs(1);
/// How long such a build may be silent.
const SILENCE: Duration = Duration::from_secs(5);

/// What a [`Builder`] is doing. Text may have colours, as terminal escapes.
#[derive(Debug)]
pub enum Report {
    /// A build has begun. It ends with `Finished` or `Failed`.
    Started,
    /// A line that tells how a long build is getting on.
    Progress(String),
    /// These are now all of the project's plugins.
    Finished { libraries: Vec<PathBuf>, environment: Environment, warnings: String, took: Duration },
    /// The errors, as cargo shows them.
    Failed { diagnostics: String },
}

/// A thread that builds a project. Dropping it ends any build that is running.
pub struct Builder(Option<(Sender<()>, JoinHandle<()>)>);

impl Builder {
    /// Builds the project in `dir` now and, if it is to `watch`, after every change.
    pub fn start(
        dir: PathBuf,
        options: BuildOptions,
        watch: bool,
        report: impl Fn(Report) + Send + 'static,
    ) -> Self {
        let (stop, stopped) = bounded(0);
        let thread = std::thread::Builder::new().name("rekindle-build".into()).spawn(move || {
            let mut places = Places::default();
            places.add_configuration(&dir);
            let (watcher, events) = file_events();
            let mut worker = Worker {
                inputs: Inputs::new(places.clone()),
                good: places,
                workspace: None,
                echoes: Echoes::default(),
                built: None,
                watched: BTreeSet::new(),
                report: Box::new(report),
                dir,
                options,
                watcher,
                events,
                stopped,
            };
            while worker.build().is_ok() && watch && worker.wait().is_ok() {}
        });
        Self(Some((stop, thread.expect("the system has a thread to spare"))))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Events only say when to look. Without them, the poll works alone.
fn file_events() -> (Option<RecommendedWatcher>, Receiver<PathBuf>) {
    let (sender, events) = unbounded();
    let handler = move |event: notify::Result<notify::Event>| {
        let _ = event.into_iter().flat_map(|it| it.paths).try_for_each(|path| sender.send(path));
    };
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    RecommendedWatcher::new(handler, config).map_or((None, never()), |it| (Some(it), events))
}

/// The [`Builder`] was dropped.
struct Stopped;

struct Worker {
    dir: PathBuf,
    options: BuildOptions,
    report: Box<dyn Fn(Report)>,
    stopped: Receiver<()>,
    /// `None` when it must be read again.
    workspace: Option<Workspace>,
    /// The inputs of the last build that succeeded.
    good: Places,
    inputs: Inputs,
    echoes: Echoes,
    /// A hash of the last build's libraries, where `echoes` may need that.
    built: Option<u64>,
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    events: Receiver<PathBuf>,
}

impl Worker {
    /// One build as the user sees it. Saves that come meanwhile are part of it, so that neither
    /// half of an edit nor its errors are ever shown.
    fn build(&mut self) -> Result<(), Stopped> {
        let began = Instant::now();
        (self.report)(Report::Started);
        let mut outcome = self.attempt(began)?;
        for _ in 0..MAX_REPEATS {
            if !self.echoes.is_build_due() {
                break;
            }
            self.settle(BURST)?;
            outcome = self.attempt(began)?;
        }
        (self.report)(outcome);
        Ok(())
    }

    /// Runs cargo once, and follows the inputs that it turned out to have.
    fn attempt(&mut self, began: Instant) -> Result<Report, Stopped> {
        let stamp = SystemTime::now();
        let workspace = self.workspace.take().map_or_else(|| Workspace::read(&self.dir), Ok);
        let (run, workspace) = match workspace {
            Ok(workspace) => (self.run_in(&workspace, began)?, Some(workspace)),
            Err(error) => (CargoRun::refused(error), None),
        };
        let mut evidence = Evidence { scripts_ended: run.scripts_ended(), had_no_effect: false };
        let report = match &workspace {
            Some(workspace) if run.succeeded => {
                self.good = run.inputs(workspace);
                self.inputs.follow(self.good.clone(), stamp);
                let hash = (!self.good.trees.is_empty()).then(|| hash_of(&run.libraries));
                evidence.had_no_effect = std::mem::replace(&mut self.built, hash) == hash;

                let CargoRun { libraries, artifacts, scripts, text, .. } = run;
                let plugins = workspace.plugins(&self.options).unwrap_or_default();
                let products =
                    Products { plugins: &libraries, artifacts: &artifacts, scripts: &scripts };
                let environment = variables::of(workspace, &plugins, products);
                Report::Finished { libraries, environment, warnings: text, took: began.elapsed() }
            }
            _ => {
                let places = run.suspects(self.good.clone(), &self.dir, workspace.as_ref());
                self.inputs.follow(places, stamp);
                Report::Failed { diagnostics: run.text }
            }
        };
        self.workspace = workspace;
        let changes = self.changes();
        self.echoes.note_run(changes, &evidence);
        Ok(report)
    }

    fn run_in(&self, workspace: &Workspace, began: Instant) -> Result<CargoRun, Stopped> {
        let plugins = match workspace.plugins(&self.options) {
            Ok(plugins) if plugins.is_empty() => {
                let text = format!("warning: {}\n", workspace.no_plugins());
                return Ok(CargoRun { succeeded: true, text, ..CargoRun::default() });
            }
            Ok(plugins) => plugins,
            Err(error) => return Ok(CargoRun::refused(error)),
        };
        let mut command = self.command(&plugins);
        command.args(workspace.config().target_override().map(|it| format!("--target={it}")));
        match Running::start(command) {
            Ok(running) => self.run(running, &plugins, began),
            Err(error) => Ok(CargoRun::refused(error)),
        }
    }

    fn command(&self, plugins: &[&Package]) -> Command {
        let mut command = cargo::build_command(&self.dir);
        command.arg("--lib");
        command.args(plugins.iter().map(|plugin| format!("--package={}", plugin.id)));
        command.args(self.options.profile().map(|name| format!("--profile={name}")));
        command.args(self.options.features().map(|name| format!("--features={name}")));
        command.args(self.options.all_features.then_some("--all-features"));
        command.args(self.options.no_default_features.then_some("--no-default-features"));
        command
    }

    fn run(
        &self,
        running: Running,
        plugins: &[&Package],
        began: Instant,
    ) -> Result<CargoRun, Stopped> {
        let mut run = CargoRun::default();
        let mut unshown = None;
        let mut due = began + LONG;
        loop {
            select_biased! {
                recv(self.stopped) -> _ => return Err(Stopped),
                recv(running.lines) -> line => match line {
                    Ok(line) => unshown = run.take(line).or(unshown),
                    Err(_) => break,
                },
                default(due.saturating_duration_since(Instant::now())) => {}
            }
            if began.elapsed() >= LONG && (unshown.is_some() || Instant::now() >= due) {
                let waiting = || format!("{:>12} for {} s", "Building", began.elapsed().as_secs());
                (self.report)(Report::Progress(unshown.take().unwrap_or_else(waiting)));
                due = Instant::now() + SILENCE;
            }
        }
        run.finish(running.succeeded(), plugins);
        Ok(run)
    }

    /// The inputs that have changed since the last look.
    fn changes(&mut self) -> Vec<Changed> {
        let paths = self.inputs.changes();
        let config_files = self.workspace.as_ref().map_or(&[][..], |it| it.config().files());
        if paths.iter().any(|path| is_configuration(path) || config_files.contains(path)) {
            self.workspace = None;
        }
        paths.into_iter().map(|path| Changed { is_named: self.inputs.names(&path), path }).collect()
    }

    /// Takes note of what has changed while cargo was not running, and says whether a source has.
    fn look(&mut self) -> bool {
        let changes = self.changes();
        let has_save = changes.iter().any(|change| change.is_named);
        self.echoes.note_saves(changes);
        has_save
    }

    /// Returns when the inputs have changed and come to rest.
    fn wait(&mut self) -> Result<(), Stopped> {
        self.watch();
        loop {
            let start = Instant::now();
            self.look();
            if self.echoes.is_build_due() {
                return self.settle(SAVE);
            }
            self.pause((start.elapsed() * POLL_SHARE).clamp(POLL, LONGEST_POLL))?;
        }
    }

    /// Waits until the inputs have rested for `quiet`, but not for ever.
    fn settle(&mut self, quiet: Duration) -> Result<(), Stopped> {
        let limit = Instant::now() + 20 * quiet;
        while (self.pause(quiet)? | self.look()) && Instant::now() < limit {}
        Ok(())
    }

    /// Waits for an event that concerns an input, and says whether one came in time.
    fn pause(&self, time: Duration) -> Result<bool, Stopped> {
        let end = Instant::now() + time;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            select_biased! {
                recv(self.stopped) -> _ => return Err(Stopped),
                recv(self.events) -> path => if path.is_ok_and(|it| self.inputs.concerns(&it) && !self.echoes.ignores(&it)) {
                    self.events.try_iter().for_each(drop);
                    return Ok(true);
                },
                default(left) => {}
            }
        }
        Ok(false)
    }

    /// Watches every folder anew, since one that was replaced has lost its watch.
    fn watch(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        for folder in std::mem::take(&mut self.watched) {
            let _ = watcher.unwatch(&folder);
        }
        for folder in self.inputs.folders() {
            if watcher.watch(folder, RecursiveMode::NonRecursive).is_ok() {
                self.watched.insert(folder.to_owned());
            }
        }
    }
}

fn hash_of(libraries: &[PathBuf]) -> u64 {
    let files = libraries.iter().map(|library| std::fs::read(library).unwrap_or_default());
    files.fold(0, |hash, bytes| xxh3_64_with_seed(&bytes, hash))
}
