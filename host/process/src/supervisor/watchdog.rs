//! Notices plugin code that does not return, and a game that does not end when it is asked to.
//!
//! It counts its own naps, not the time. A breakpoint, Ctrl-Z or a laptop's sleep stops it too, and
//! so counts as one nap.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rekindle::{Activity, CodeSite, loader};

use super::report::{self, Stuck};
use crate::{output, sys};
use rekindle_tools::Waker;

const LONGEST_NAP: Duration = Duration::from_millis(100);
/// A timeout is at least so many naps.
const FEWEST_NAPS: u32 = 10;
/// What a job gets beyond the timeout for each megabyte of its data. Unoptimised code fills a hash
/// map in about a fifth of this.
const TIME_A_MEGABYTE: Duration = Duration::from_secs(2);
/// A loader holds up no frame, so it gets this many timeouts.
const LOADER_TIMEOUTS: u32 = 6;
/// The longest timeout, once the game has been asked to stop.
const STOPPING_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the game may then take to end, apart from saving.
const TIME_TO_STOP: Duration = Duration::from_secs(8);

/// The memory that was in use when all of the game's data was last packed.
static MEASURED_MEMORY: AtomicU64 = AtomicU64::new(0);
static SAVING: AtomicBool = AtomicBool::new(false);

/// Says that each type's code has just been seen to pack its values, so that their sizes are known.
/// What the process grows by from now on may belong to any type.
pub fn note_measured() {
    MEASURED_MEMORY.store(sys::private_memory().unwrap_or(0), Relaxed);
}

/// Runs the game's last save, which may take as long as the game is large.
pub fn as_last_save<R>(save: impl FnOnce() -> R) -> R {
    SAVING.store(true, Relaxed);
    let result = save();
    SAVING.store(false, Relaxed);
    result
}

/// From now on, plugin code that runs for `timeout` ends the process. Zero is never, until the `waker`
/// is told to stop. The plugins in `trusted_dir` may take any time until then.
pub fn start_watchdog(
    activity: Activity,
    timeout: Duration,
    trusted_dir: Option<PathBuf>,
    waker: Waker,
) -> io::Result<()> {
    let timeout = if timeout.is_zero() { Duration::MAX } else { timeout };
    let nap = (timeout / FEWEST_NAPS).clamp(Duration::from_millis(1), LONGEST_NAP);
    let mut watch = Watch {
        activity,
        nap,
        trusted_dir,
        usual_signals: sys::main_threads_blocked_signals(),
        ..Watch::default()
    };
    let run = move || {
        loop {
            std::thread::sleep(nap);
            let is_stopping = waker.is_stopping();
            let timeout = if is_stopping { timeout.min(STOPPING_TIMEOUT) } else { timeout };
            if let Some((stuck, limit)) = watch.look(timeout, is_stopping) {
                report::hang(&stuck, limit);
            }
        }
    };
    std::thread::Builder::new().name("rekindle-guard".into()).spawn(run).map(drop)
}

#[derive(Default)]
struct Watch {
    activity: Activity,
    nap: Duration,
    trusted_dir: Option<PathBuf>,
    beats: u64,
    /// How long each piece of code has been seen on the frame thread in this turn of the loop. Code
    /// that loops may call into other modules.
    turn: Vec<(&'static CodeSite, Duration)>,
    opening: Streak,
    cleanup: Streak,
    type_code: Streak,
    /// What the process had grown by when that call was first seen.
    unmeasured: u64,
    loader: Streak,
    stopping: Duration,
    /// How long the loop has not come round.
    stalled: Duration,
    /// The signals that the frame thread blocks outside any handler.
    usual_signals: Option<String>,
    in_handler: Streak,
}

impl Watch {
    /// Finds code that has run for longer than its limit, and gives that limit too.
    fn look(&mut self, timeout: Duration, is_stopping: bool) -> Option<(Stuck, Duration)> {
        let nap = self.nap;
        if is_stopping && !SAVING.load(Relaxed) {
            self.stopping += nap;
            if self.stopping > TIME_TO_STOP {
                return Some((Stuck::Frame, TIME_TO_STOP));
            }
        }
        // Any code may be waiting to print, for as long as the reader likes.
        if output::is_writing() || sys::is_output_full() {
            return None;
        }
        // These come first, since the frame thread may only be waiting for one of them.
        let cleanup = loader::cleanups().into_iter().next();
        if self.cleanup.add(cleanup.as_ref().map(|it| it.serial), nap) > timeout {
            return cleanup.map(|it| (Stuck::Cleanup(it.thread), timeout));
        }
        let opening = self
            .activity
            .opening()
            .filter(|site| self.suspects(site))
            .map(|site| std::ptr::from_ref(site).addr() as u64);
        if self.opening.add(opening, nap) > timeout {
            return Some((Stuck::Opening, timeout));
        }
        let loading = self.activity.loading().filter(|job| self.suspects(job.site));
        let time = self.loader.add(loading.map(|job| job.serial), nap);
        let limit =
            limit_of(loading.map_or(0, |job| job.bytes), timeout.saturating_mul(LOADER_TIMEOUTS));
        if time > limit {
            return Some((Stuck::Loader, limit));
        }
        self.look_at_frame_thread(timeout)
    }

    fn suspects(&self, site: &CodeSite) -> bool {
        self.trusted_dir
            .as_ref()
            .is_none_or(|dir| site.path.as_ref().is_some_and(|path| !path.starts_with(dir)))
    }

    fn look_at_frame_thread(&mut self, timeout: Duration) -> Option<(Stuck, Duration)> {
        if std::mem::replace(&mut self.beats, self.activity.progress().beats()) != self.beats {
            self.turn.clear();
            self.stalled = Duration::ZERO;
        }
        self.stalled += self.nap;
        // A plugin's signal handler may have interrupted the host's own code.
        let is_in_handler =
            self.stalled > timeout / 2 && sys::main_threads_blocked_signals() != self.usual_signals;
        if self.in_handler.add(is_in_handler.then_some(self.beats), self.nap) > timeout
            && self.activity.current().is_none()
        {
            return Some((Stuck::Frame, timeout));
        }
        let job = self.activity.type_code().filter(|job| self.suspects(job.site));
        let time = self.type_code.add(job.map(|job| job.serial), self.nap);
        if time == self.nap {
            let memory = sys::private_memory().unwrap_or(0);
            self.unmeasured = memory.saturating_sub(MEASURED_MEMORY.load(Relaxed));
        }
        // A long call to a type's code is not charged to the system that has caused it.
        if time > self.nap {
            // An asset that was freed is loaded again on this thread.
            let is_load = job.is_some_and(|job| job.site.what == CodeSite::LOADER);
            let least = timeout.saturating_mul(if is_load { LOADER_TIMEOUTS } else { 1 });
            let limit = limit_of(job.map_or(0, |job| job.bytes) + self.unmeasured, least);
            return (time > limit).then_some((Stuck::TypeCode, limit));
        }
        let site =
            self.activity.current().filter(|site| !site.is_hosts_work() && self.suspects(site))?;
        let at = self.turn.iter().position(|(seen, _)| std::ptr::eq(*seen, site));
        let at = at.unwrap_or_else(|| {
            self.turn.push((site, Duration::ZERO));
            self.turn.len() - 1
        });
        self.turn[at].1 += self.nap;
        (self.turn[at].1 > timeout).then_some((Stuck::Frame, timeout))
    }
}

/// The time for a job on so much data, in whole tenths of a second beyond the `least`.
fn limit_of(bytes: u64, least: Duration) -> Duration {
    let extra = TIME_A_MEGABYTE.as_secs_f64() * bytes as f64 / 1e6;
    least.saturating_add(Duration::from_millis(100).saturating_mul((extra * 10.0) as u32))
}

/// How long one and the same thing has been seen, by a number that stands for it.
#[derive(Default)]
struct Streak {
    seen: Option<u64>,
    time: Duration,
}

impl Streak {
    fn add(&mut self, seen: Option<u64>, nap: Duration) -> Duration {
        if std::mem::replace(&mut self.seen, seen) != seen {
            self.time = Duration::ZERO;
        }
        if seen.is_some() {
            self.time += nap;
        }
        self.time
    }
}
