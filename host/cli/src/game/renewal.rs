//! Hands the game on to a fresh process, in good order and with nothing lost.
//!
//! That gives back what old builds hold and no process can free, and loads linked libraries anew.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rekindle::prelude::Embed;
use rekindle::{Activity, Spent, loader};

use super::{Changed, Game};
use crate::control::{Command, Request};
use crate::environment::Environment;
use crate::output::size;
use crate::supervisor::{self, Awaited, Renewal};
use crate::sys;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// How much old builds may hold.
const MAX_OLD_BUILDS: usize = 32;
const MAX_OLD_THREADS: usize = 256;
const MAX_OLD_BYTES: u64 = 1_000_000_000;
/// How long clients that have connected are given to ask what they came for.
const LAST_REQUESTS: Duration = Duration::from_millis(200);
/// How long a renewal that has failed is left alone.
const RETRY: Duration = Duration::from_secs(10);

/// How many processes in a row may need another after their very first build.
const MAX_STREAK: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Ready,
    /// The last try has failed, so builds make do with this process until the next is due.
    Resting,
    /// Each fresh process would only need another.
    GivenUp,
}

pub struct Renewer {
    standing: Standing,
    /// How many builds a driver has made in this process, and the streak that led to it.
    builds: u32,
    streak: u32,
    activity: Activity,
    due: Instant,
    /// What a driver has asked for.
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
    pub fn new(activity: Activity) -> Self {
        Self {
            standing: Standing::Ready,
            builds: 0,
            streak: 0,
            activity,
            due: Instant::now(),
            environment: None,
            has_reloaded: false,
            slow_load: None,
        }
    }

    pub fn note_reload(&mut self) {
        self.has_reloaded = true;
    }
}

impl Game {
    /// Whether a fresh process can take this one's place.
    pub fn is_renewable(&self) -> bool {
        self.recovery.is_some()
            && self.args.replay.is_none()
            && self.renewer.standing == Standing::Ready
    }

    pub(super) fn begin_renewing(&mut self) {
        let renewal = self.recovery.as_ref().and_then(|it| it.renewal());
        self.renewer.streak = renewal.map_or(0, |it| it.streak);
        self.set_standing(Standing::Ready);
    }

    fn set_standing(&mut self, standing: Standing) {
        self.renewer.standing = standing;
        let is_renewable = self.is_renewable();
        self.renewer.environment.take_if(|_| !is_renewable);
        self.plugins.set_renewable(is_renewable);
    }

    /// Notes that a driver has finished a build.
    pub fn note_build(&mut self) {
        self.renewer.builds += 1;
    }

    /// Has the game go on in a process with other variables, before it takes in any new build.
    pub fn renew_with(&mut self, environment: Environment) {
        self.renewer.environment = Some(environment);
    }

    /// Makes all ready for a fresh process, if there is a reason for one.
    pub(super) fn renew_if_due(&mut self, now: Instant) -> Option<Successor> {
        let is_awaited = self.renewer.environment.is_some() || self.plugins.spent().is_some();
        let owes_replies = self.stepping.len() + self.injecting.len() + self.timing.len() > 0;
        if owes_replies || (now < self.renewer.due && !(is_awaited && self.is_renewable())) {
            return None;
        }
        if self.renewer.standing == Standing::Resting {
            self.set_standing(Standing::Ready);
        }
        self.renewer.due = now + CHECK_INTERVAL;
        let renewal = self.reason_to_renew(now).filter(|_| self.is_renewable())?;
        if renewal.streak > MAX_STREAK {
            log::warn!(
                "{} at every build, so the game stays in this process, with its old code; have the \
                 build script write the same bytes each time",
                renewal.reason
            );
            self.set_standing(Standing::GivenUp);
            return None;
        }
        match self.hand_over(renewal) {
            Ok(false) => None,
            Ok(true) => Some(Successor(self.renewer.environment.take())),
            Err(error) => {
                log::warn!("the game cannot go on in a fresh process for now: {error:#}");
                self.set_standing(Standing::Resting);
                self.renewer.due = now + RETRY;
                None
            }
        }
    }

    fn reason_to_renew(&mut self, now: Instant) -> Option<Renewal> {
        let (reason, awaited) = match self.plugins.spent().cloned() {
            Some(Spent::Library(reason)) => (reason, Awaited::BuildsOnly),
            Some(Spent::Room(reason)) => (reason, Awaited::Builds),
            None if self.renewer.environment.is_some() => {
                ("the project needs another environment".into(), Awaited::Builds)
            }
            None => (self.stuck_old_loader(now).or_else(|| self.pile())?, Awaited::Nothing),
        };
        let by_first_build = self.renewer.builds == 1 && awaited != Awaited::Nothing;
        let streak = if by_first_build { self.renewer.streak + 1 } else { 0 };
        Some(Renewal { reason, awaited, streak })
    }

    fn pile(&mut self) -> Option<String> {
        let loader::Pile { images, bytes, threads } = loader::pile();
        let bytes = bytes + self.growth.lost();
        if images >= MAX_OLD_BUILDS || threads >= MAX_OLD_THREADS || bytes >= MAX_OLD_BYTES {
            return Some(format!("old builds held {} and {threads} threads", size(bytes)));
        }
        let may_have_leaked = std::mem::take(&mut self.renewer.has_reloaded);
        (may_have_leaked && sys::is_short_of_files())
            .then(|| "the process had few file descriptors left".into())
    }

    /// Tells of a loader that takes long. If its build has gone meanwhile, its result is of no use.
    fn stuck_old_loader(&mut self, now: Instant) -> Option<String> {
        let (job, patience) = (self.renewer.activity.loading()?, self.args.hang_timeout);
        self.renewer.slow_load.take_if(|load| load.serial != job.serial);
        let fresh = SlowLoad { serial: job.serial, since: now, is_told: false };
        let load = self.renewer.slow_load.get_or_insert(fresh);
        if patience.is_zero() || now - load.since < patience {
            return None;
        }
        let (module, asset) = (&job.doing.module, self.renewer.activity.asset()?.clone());
        if !std::mem::replace(&mut load.is_told, true) {
            log::warn!(target: module, "its loader has been at `{asset}` for {patience:?}, and other assets wait");
        }
        let (builds, _) = self.plugins.builds(&mut self.app);
        let is_old =
            job.doing.path.is_some() && builds.iter().all(|it| it.hash as u64 != job.build);
        is_old.then(|| format!("a loader of an old build of `{module}` was stuck at `{asset}`"))
    }

    /// Says whether the game is to go on, since a last request may end it. If it fails, the game is
    /// as it was, and resumes in the next frame.
    fn hand_over(&mut self, renewal: Renewal) -> Result<bool> {
        if self.ready {
            // This finds a full disk while there is still a way back.
            self.checkpoint_now()?;
            self.server.stop_accepting(&self.control);
            let deadline = Instant::now() + LAST_REQUESTS;
            while self.server.has_clients() && Instant::now() < deadline {
                self.server.take().into_iter().for_each(|request| self.serve_last(request));
                self.waker.sleep(Duration::from_millis(1));
            }
            if self.waker.is_stopping() {
                return Ok(false);
            }
            self.upgrade_history(None);
            self.app.host().suspend();
            self.remember(Changed::Everything);
            self.rewind.keep_all();
            if let Some(state) = self.state.as_mut().filter(|_| !self.rewind.is_in_past()) {
                let saved = supervisor::as_last_save(|| state.saver.save_now(&mut self.app));
                saved.unwrap_or_else(|error| log::warn!("{error:#}"));
            }
            self.note_renewal(renewal);
        }
        self.app.host().hand_over();
        Ok(true)
    }

    /// This process runs no more frames, so it turns away what needs one.
    fn serve_last(&mut self, request: Request) {
        let outcome = match request.command {
            Command::Step { .. } | Command::Input(_) => {
                Err(anyhow!("the game is moving to a fresh process; try again"))
            }
            Command::Systems => Ok(self.systems()),
            _ => return self.serve(request),
        };
        let _ = request.reply.send(outcome);
    }

    fn checkpoint_now(&mut self) -> Result<()> {
        let recovery = self.recovery.as_mut().context("there is no supervisor")?;
        recovery.checkpoints.save_now(&mut self.app)
    }
}
