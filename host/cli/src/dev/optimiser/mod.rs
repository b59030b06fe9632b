//! Optimises heavy plugins while their author is not editing, and has them swapped in unseen.

mod load;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Sender, bounded};
use rekindle::{Activity, Runner};
use rekindle_process::output;
use rekindle_tools::Event;

use super::statics;
use crate::project::{NotOptimised, Unoptimised};
use load::Load;

pub struct Optimiser {
    load: Load,
    /// The last build, unless there has been an edit since.
    build: Option<Unoptimised>,
    /// Its libraries that have been tried, and are not running optimised.
    tried: BTreeSet<PathBuf>,
    job: Option<Job>,
    /// The reasons that the user has been given, with their libraries.
    told: BTreeSet<(PathBuf, String)>,
}

/// A build on a thread of its own. Dropping this ends it, and does not wait for that.
struct Job {
    library: PathBuf,
    thread: JoinHandle<Result<PathBuf, NotOptimised>>,
    stop: Sender<()>,
}

impl Optimiser {
    pub fn new(activity: Activity) -> Self {
        let (tried, told) = Default::default();
        Self { load: Load::new(activity), build: None, tried, job: None, told }
    }

    /// Gives up any work, since the code is about to change.
    pub fn note_edit(&mut self) {
        (self.build, self.job) = (None, None);
    }

    pub fn note_build(&mut self, build: Unoptimised) {
        self.build = Some(build);
        self.tried.clear();
        self.load.restart();
    }

    /// Notes how long a frame took, and starts a build if one is due.
    pub fn note_frame(&mut self, took: Duration, runner: &mut Runner) {
        let Some(build) = self.build.as_ref().filter(|_| self.job.is_none()) else { return };
        if build.libraries().all(|library| self.tried.contains(library)) {
            return;
        }
        let Some(heavy) = self.load.note_frame(took) else { return };
        let Runner { app, plugins, .. } = runner;
        let is_due = |library: &PathBuf| {
            build.libraries().any(|it| it == library)
                && !self.tried.contains(library)
                && !plugins.is_optimised(app, library)
        };
        let Some(library) = heavy.into_iter().find(is_due) else { return };
        self.tried.insert(library.clone());
        match plugins.obstacle_to_swap(app, &library) {
            Some(obstacle) => self.leave(&library, obstacle, runner),
            None => self.job = Job::start(build.clone(), library),
        }
    }

    /// Offers a build that has finished, and tells what has come of earlier ones.
    pub fn poll(&mut self, runner: &mut Runner) {
        if let Some(Job { library, thread, .. }) = self.job.take_if(|job| job.thread.is_finished())
            && let Ok(outcome) = thread.join()
        {
            self.load.restart();
            match outcome {
                Ok(file) => runner.plugins.offer_optimised(&mut runner.app, &library, file),
                Err(NotOptimised::Failed(reason)) => self.leave(&library, reason, runner),
                Err(NotOptimised::Overtaken) => {}
            }
        }
        for swap in runner.plugins.take_swaps() {
            match swap.outcome {
                Ok(()) => {
                    self.tried.remove(&swap.path);
                    let module = module_of(&swap.path, runner);
                    output::emit(&Event::Optimised { module, path: swap.path });
                }
                Err(reason) => self.leave(&swap.path, reason, runner),
            }
        }
    }

    fn leave(&mut self, library: &Path, reason: String, runner: &Runner) {
        let (module, cause) = (module_of(library, runner), reason.trim_end().to_owned());
        if self.told.insert((library.into(), reason)) {
            log::info!(
                "`{module}` is slow, and stays unoptimised: {cause}. To have each build of it optimised, \
                 put `opt-level = 1` under `[profile.dev.package.NAME]` in Cargo.toml"
            );
        }
    }
}

/// No compiler is to outlive the game.
impl Drop for Optimiser {
    fn drop(&mut self) {
        if let Some(Job { thread, stop, .. }) = self.job.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Job {
    fn start(build: Unoptimised, library: PathBuf) -> Option<Self> {
        let (stop, stopped) = bounded(0);
        let path = library.clone();
        let work = move || match obstacle_in_statics(&path) {
            Some(obstacle) => Err(NotOptimised::Failed(obstacle)),
            None => build.optimise(&path, &stopped),
        };
        let thread = std::thread::Builder::new().name("rekindle-optimise".into());
        Some(Self { library, thread: thread.spawn(work).ok()?, stop })
    }
}

/// The module that a library exports. Those that it adds come before it.
fn module_of(library: &Path, runner: &Runner) -> String {
    let mut modules = runner.app.modules().into_iter();
    let found = modules.rfind(|it| it.path.as_ref().is_some_and(|path| Path::new(path) == library));
    found.map_or_else(|| library.display().to_string(), |module| module.name)
}

/// Why a library cannot be swapped unseen, if its statics stand in the way.
fn obstacle_in_statics(library: &Path) -> Option<String> {
    match statics::of(library) {
        Some(names) => names.first().map(|name| format!("its static `{name}` would start afresh")),
        None => Some("its library has no symbols by which to tell whether it has statics".into()),
    }
}
