//! Builds a project's plugins, and again whenever one of their inputs changes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, bounded, never, select_biased, unbounded};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rekindle_process::environment::Environment;
use rekindle_process::sys::Group;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cargo::{self, BuildOptions};
use super::direct::{Direct, Listener};
use super::echoes::{Changed, Echoes, Evidence};
use super::inputs::{Inputs, Places, is_configuration};
use super::progress::{Progress, Stopped};
use super::recipe::{Recipe, Unoptimised, last_optimised};
use super::run::BuildRun;
use super::variables::{self, Products};
use super::workspace::Workspace;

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

/// What a [`Builder`] is doing. Text may have colours, as terminal escapes.
#[derive(Debug)]
pub enum Report {
    /// A build has begun. It ends with `Finished` or `Failed`.
    Started,
    /// A line that tells how a long build is getting on.
    Progress(String),
    Finished(Box<Built>),
    /// The errors, as cargo shows them.
    Failed {
        diagnostics: String,
    },
}

/// What a build has made.
#[derive(Debug)]
pub struct Built {
    /// These are now all of the project's plugins.
    pub libraries: Vec<PathBuf>,
    /// The crates that are from no registry or repository.
    pub local_crates: BTreeSet<String>,
    pub unoptimised: Unoptimised,
    pub environment: Environment,
    pub warnings: String,
    /// Whether it did without cargo.
    pub is_direct: bool,
    pub timeline: Timeline,
}

/// When a build's steps were taken.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    /// The last save that it has in it. The first build has none.
    pub saved: Option<SystemTime>,
    /// With any attempts that a further save overtook.
    pub began: Instant,
    pub compiling: Instant,
    /// The start of the last linker, or else the end.
    pub linking: Instant,
    pub ended: Instant,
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
                changed: BTreeSet::new(),
                direct: Direct::default(),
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
    /// The inputs that have changed since the last attempt began.
    changed: BTreeSet<PathBuf>,
    direct: Direct,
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

    /// Builds once, and follows the inputs that this turned out to have.
    fn attempt(&mut self, began: Instant) -> Result<Report, Stopped> {
        let (stamp, compiling) = (SystemTime::now(), Instant::now());
        let changed = std::mem::take(&mut self.changed);
        let saved = last_save(&changed, stamp);
        let workspace = self.workspace.take().map_or_else(|| Workspace::read(&self.dir), Ok);
        let (run, recipe, workspace) = match workspace {
            Ok(workspace) => match workspace.plugins(&self.options) {
                Ok(plugins) => {
                    let recipe = Recipe::new(&workspace, &self.options, &plugins);
                    (self.run(&recipe, &workspace, &changed, began)?, Some(recipe), Some(workspace))
                }
                Err(error) => (self.refused(error), None, Some(workspace)),
            },
            Err(error) => (self.refused(error), None, None),
        };
        let mut evidence = Evidence { scripts_ended: run.scripts_ended(), had_no_effect: false };
        let report = match (&workspace, recipe) {
            (Some(workspace), Some(recipe)) if run.succeeded => {
                let ended = Instant::now();
                self.good = run.inputs(workspace);
                self.inputs.follow(self.good.clone(), stamp);
                let hash = (!self.good.trees.is_empty()).then(|| hash_of(&run.libraries));
                evidence.had_no_effect = std::mem::replace(&mut self.built, hash) == hash;

                let BuildRun { libraries, artifacts, scripts, .. } = &run;
                let products = Products { plugins: libraries, artifacts, scripts };
                let linking = run.linking.unwrap_or(ended);
                Report::Finished(Box::new(Built {
                    libraries: libraries.clone(),
                    local_crates: run.local_packages().map(|it| it.0.target.name.clone()).collect(),
                    environment: variables::of(
                        workspace,
                        &Vec::from_iter(&recipe.plugins),
                        products,
                    ),
                    unoptimised: Unoptimised::of(&run, recipe, stamp),
                    warnings: run.text(),
                    is_direct: run.is_direct,
                    timeline: Timeline { saved, began, compiling, linking, ended },
                }))
            }
            _ => {
                let places = run.suspects(self.good.clone(), &self.dir, workspace.as_ref());
                self.inputs.follow(places, stamp);
                Report::Failed { diagnostics: run.text() }
            }
        };
        self.workspace = workspace;
        let changes = self.changes();
        self.echoes.note_run(changes, &evidence);
        Ok(report)
    }

    fn refused(&mut self, error: anyhow::Error) -> BuildRun {
        self.direct.forget();
        BuildRun::refused(error)
    }

    /// Runs the compilers that the `changed` files call for, or else cargo.
    fn run(
        &mut self,
        recipe: &Recipe,
        workspace: &Workspace,
        changed: &BTreeSet<PathBuf>,
        began: Instant,
    ) -> Result<BuildRun, Stopped> {
        if recipe.plugins.is_empty() {
            self.direct.forget();
            let remarks = format!("warning: {}\n", workspace.no_plugins());
            return Ok(BuildRun { succeeded: true, remarks, ..BuildRun::default() });
        }
        let show = |line| (self.report)(Report::Progress(line));
        let mut progress = Progress::new(began, &self.stopped, &show);
        if let Some(run) = self.direct.build(changed, &mut progress)? {
            return Ok(run);
        }
        let mut command = recipe.build_command(&recipe.plugins);
        let listener = Listener::on(&mut command, workspace);
        let run = match cargo::start(command, Group::spawn) {
            Ok(cargo) => BuildRun::of_cargo(cargo, &recipe.plugins, &mut progress)?,
            Err(error) => BuildRun::refused(error),
        };
        self.direct.note_cargo(&run, listener.and_then(Listener::calls), changed, workspace);
        Ok(run)
    }

    /// The inputs that have changed since the last look.
    fn changes(&mut self) -> Vec<Changed> {
        if let Some(began) = self.workspace.as_ref().and_then(last_optimised) {
            self.inputs.note_other_build(began);
        }
        let paths = self.inputs.changes();
        self.changed.extend(paths.iter().cloned());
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

/// When the last of these files was written. For one that is gone, or dated otherwise, that is `now`.
fn last_save(changed: &BTreeSet<PathBuf>, now: SystemTime) -> Option<SystemTime> {
    let is_recent =
        |time: &SystemTime| now.duration_since(*time).is_ok_and(|age| age < 2 * LONGEST_POLL);
    let written =
        |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok().filter(is_recent);
    changed.iter().map(|file| written(file).unwrap_or(now)).max()
}

fn hash_of(libraries: &[PathBuf]) -> u64 {
    let files = libraries.iter().map(|library| std::fs::read(library).unwrap_or_default());
    files.fold(0, |hash, bytes| xxh3_64_with_seed(&bytes, hash))
}
