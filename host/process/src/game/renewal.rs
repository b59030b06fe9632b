//! Decides when the game is to go on in a fresh process.
//!
//! That gives back what old builds hold and no process can free, and loads linked libraries anew.

use std::time::{Duration, Instant};

use rekindle::{Activity, App, Embed, Runner, Spent, loader};
use rekindle_tools::units::size;
use rekindle_tools::{Changes, DevHost};

use super::growth::Growth;
use crate::environment::Environment;
use crate::supervisor::{Awaited, Renewal};
use crate::sys;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// How much old builds may hold.
const MAX_OLD_BUILDS: usize = 32;
const MAX_OLD_THREADS: usize = 256;
const MAX_OLD_BYTES: u64 = 1_000_000_000;
/// How long a renewal that has failed is left alone.
const RETRY: Duration = Duration::from_secs(10);

/// How many processes in a row may need another after their very first build.
const MAX_STREAK: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Ready,
    /// The last try has failed, so builds make do with this process until the next is due.
    Resting,
    /// There is no supervisor, or the game is a replay, or each fresh process would only need another.
    Never,
}

pub struct Renewer {
    pub growth: Growth,
    standing: Standing,
    /// How many builds of the project this process has seen, and the streak that led to it.
    builds: u32,
    streak: u32,
    activity: Activity,
    /// How long a loader may take before the user is told. Zero is for ever.
    patience: Duration,
    due: Instant,
    /// What the project has asked for.
    environment: Option<Environment>,
    /// Whether a build has left since the last check.
    has_reloaded: bool,
    slow_load: Option<SlowLoad>,
}

/// The load that was under way at the last check.
struct SlowLoad {
    serial: u64,
    since: Instant,
    is_told: bool,
}

/// What the next process is to be started with.
pub struct Successor(pub Option<Environment>);

impl Renewer {
    /// It finds no reason for a renewal until that is [allowed](Self::allow).
    pub fn new(activity: Activity, patience: Duration) -> Self {
        Self {
            growth: Growth::default(),
            standing: Standing::Never,
            builds: 0,
            streak: 0,
            activity,
            patience,
            due: Instant::now(),
            environment: None,
            has_reloaded: false,
            slow_load: None,
        }
    }

    /// Says that a fresh process can take this one's place. `last` is why this one has the game.
    pub fn allow(&mut self, host: &mut DevHost, last: Option<&Renewal>) {
        self.streak = last.map_or(0, |it| it.streak);
        self.set_standing(host, Standing::Ready);
    }

    pub fn is_ready(&self) -> bool {
        self.standing == Standing::Ready
    }

    /// Notes that a build of the project has finished.
    pub fn note_build(&mut self) {
        self.builds += 1;
    }

    /// Has the game go on in a process with other variables, before it takes in any new build.
    pub fn ask_for(&mut self, environment: Environment) {
        self.environment = Some(environment);
    }

    /// Notes any reloads. What the history has grown by is no module's doing.
    pub fn follow(&mut self, changes: &Changes, history_bytes: usize) {
        self.growth.excuse(history_bytes as u64);
        for module in &changes.reloaded {
            self.growth.note_reload(module.clone());
            self.has_reloaded = true;
        }
    }

    /// Why the game is to move now, if it is.
    pub fn reason_if_due(&mut self, host: &mut DevHost, now: Instant) -> Option<Renewal> {
        let is_awaited = self.environment.is_some() || host.runner.plugins.spent().is_some();
        if host.owes_replies() || (now < self.due && !(is_awaited && self.is_ready())) {
            return None;
        }
        if self.standing == Standing::Resting {
            self.set_standing(host, Standing::Ready);
        }
        self.due = now + CHECK_INTERVAL;
        let renewal = self.reason(&mut host.runner, now).filter(|_| self.is_ready())?;
        if renewal.streak > MAX_STREAK {
            log::warn!(
                "{} at every build, so the game stays in this process, with its old code; have the \
                 build script write the same bytes each time",
                renewal.reason
            );
            self.set_standing(host, Standing::Never);
            return None;
        }
        Some(renewal)
    }

    /// Notes that the game could not be handed on. It is as it was, and is tried again later.
    pub fn postpone(&mut self, host: &mut DevHost, error: &anyhow::Error, now: Instant) {
        log::warn!("the game cannot go on in a fresh process for now: {error:#}");
        self.set_standing(host, Standing::Resting);
        self.due = now + RETRY;
    }

    /// Notes that the game's values live on in the next process.
    pub fn successor(&mut self, app: &mut App) -> Successor {
        app.host().hand_over();
        Successor(self.environment.take())
    }

    fn set_standing(&mut self, host: &mut DevHost, standing: Standing) {
        self.standing = standing;
        if !self.is_ready() {
            self.environment = None;
        }
        host.runner.plugins.set_renewable(self.is_ready());
    }

    fn reason(&mut self, runner: &mut Runner, now: Instant) -> Option<Renewal> {
        let (reason, awaited) = match runner.plugins.spent().cloned() {
            Some(Spent::Library(reason)) => (reason, Awaited::BuildsOnly),
            Some(Spent::Room(reason)) => (reason, Awaited::Builds),
            None if self.environment.is_some() => {
                ("the project needs another environment".into(), Awaited::Builds)
            }
            None => (self.stuck_old_loader(runner, now).or_else(|| self.pile())?, Awaited::Nothing),
        };
        let by_first_build = self.builds == 1 && awaited != Awaited::Nothing;
        let streak = if by_first_build { self.streak + 1 } else { 0 };
        Some(Renewal { reason, awaited, streak })
    }

    fn pile(&mut self) -> Option<String> {
        let loader::Pile { images, bytes, threads } = loader::pile();
        let bytes = bytes + self.growth.lost();
        if images >= MAX_OLD_BUILDS || threads >= MAX_OLD_THREADS || bytes >= MAX_OLD_BYTES {
            return Some(format!("old builds held {} and {threads} threads", size(bytes)));
        }
        let may_have_leaked = std::mem::take(&mut self.has_reloaded);
        (may_have_leaked && sys::is_short_of_files())
            .then(|| "the process had few file descriptors left".into())
    }

    /// Tells of a loader that takes long. If its build has gone meanwhile, its result is of no use.
    fn stuck_old_loader(&mut self, runner: &mut Runner, now: Instant) -> Option<String> {
        let (job, patience) = (self.activity.loading()?, self.patience);
        self.slow_load.take_if(|load| load.serial != job.serial);
        let fresh = SlowLoad { serial: job.serial, since: now, is_told: false };
        let load = self.slow_load.get_or_insert(fresh);
        if patience.is_zero() || now - load.since < patience {
            return None;
        }
        let (module, asset) = (&job.site.module, self.activity.asset()?.clone());
        if !std::mem::replace(&mut load.is_told, true) {
            log::warn!(target: module, "its loader has been at `{asset}` for {patience:?}, and other assets wait");
        }
        let (builds, _) = runner.plugins.builds(&mut runner.app);
        let is_old = job.site.path.is_some() && builds.iter().all(|it| it.hash as u64 != job.build);
        is_old.then(|| format!("a loader of an old build of `{module}` was stuck at `{asset}`"))
    }
}
