//! Follows the game into its history and its recording, and decides where each frame comes from.
//!
//! A frame is *new* if it adds to the history, and runs *again* if it is in the history already. After
//! `seek 40` in a game of 100 frames, the game has been restored from the snapshot before frame 40 and
//! has run the frames from there again, *unseen*. The next frame is new, and drops frames 41 to 100. In
//! a loop it would run again instead.
//!
//! With no history, recording or replay, a frame costs two comparisons here.

mod following;
mod frames;
mod replay;
mod requests;
mod travel;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, ensure};
use crossbeam_channel::Receiver;
use rekindle::event::Event;
use rekindle::{App, Runner};

use crate::past::{Frame, Recorder, Timeline};
pub use following::HistoryEffect;
use replay::Replay;
pub use requests::HistoryView;

const MEGABYTE: usize = 1_000_000;

/// What a [`DevHost`](crate::DevHost) keeps of the game's past. By default that is nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HistoryOptions {
    /// The memory for moments to go back to. With 0, the game cannot be rewound.
    pub megabytes: u32,
    /// A file to write all that happens to.
    pub record: Option<PathBuf>,
    /// A recording to take the frames from. The game ends with it.
    pub replay: Option<PathBuf>,
    /// Whether the replay fails at the first frame that differs from the recording.
    pub verify: bool,
    /// A folder that keeps the history for a process that follows this one.
    #[doc(hidden)]
    pub mirror_dir: Option<PathBuf>,
    /// Whether this process goes on with the history and the recording of an earlier one.
    #[doc(hidden)]
    pub is_continued: bool,
}

/// The past of a game: in memory, in a recording that is being written, and in one that is being played.
pub struct History {
    options: HistoryOptions,
    /// Absent until the game has started, and with no memory for it.
    timeline: Option<Timeline>,
    recorder: Option<Recorder>,
    replay: Option<Replay>,
    /// The events that have not been followed up on.
    inbox: Receiver<Event>,
    listener: Rc<dyn Fn(&Event)>,
    /// The faulting frame, while it is to be the next.
    retry: Option<Frame>,
    /// Whether the loop's pass has been overtaken by new code.
    pass_is_stale: bool,
    running: Option<Running>,
    pace_request: Option<PaceRequest>,
}

/// The frame that is running.
#[derive(Clone, Copy)]
enum Running {
    /// It began then.
    New(Instant),
    Again,
}

/// What the history needs of the host's pace, which it does not steer itself.
#[derive(Clone, Copy)]
pub enum PaceRequest {
    Pause,
    Resume,
    StepOnce,
}

impl History {
    /// Refuses files that cannot be used, before any plugin runs. The game's events are to be sent to
    /// `inbox`, and `listener` is told how a replay went.
    pub(crate) fn new(
        options: HistoryOptions,
        inbox: Receiver<Event>,
        listener: Rc<dyn Fn(&Event)>,
    ) -> Result<Self> {
        let replay = options.replay.as_deref().map(|file| Replay::open(file, options.verify));
        let replay = replay.transpose()?;
        let real = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        ensure!(
            replay.is_none() || real(&options.record) != real(&options.replay),
            "a replay cannot be recorded over itself; give `--record` another name"
        );
        Ok(Self {
            timeline: None,
            recorder: options.record.as_deref().map(Recorder::new).transpose()?,
            replay,
            options,
            inbox,
            listener,
            retry: None,
            pass_is_stale: false,
            running: None,
            pace_request: None,
        })
    }

    /// Starts all that is asked for, once the first plugins are in.
    pub(crate) fn start(&mut self, runner: &mut Runner) -> Result<()> {
        self.advance_replay(runner)?;
        let HistoryOptions { megabytes, ref mirror_dir, is_continued, .. } = self.options;
        if megabytes > 0 {
            let budget = (megabytes as usize).saturating_mul(MEGABYTE);
            let timeline = Timeline::new(runner.app.time.frame, budget, mirror_dir.as_deref());
            let timeline = self.timeline.insert(timeline);
            if is_continued && let Err(error) = timeline.recall(&mut runner.app) {
                log::warn!("the history before the crash is lost: {error:#}");
            }
            timeline.note_code(hash_of_code(runner));
            let next = timeline.frame_after(timeline.position());
            self.retry = next.filter(|_| timeline.marks.retrying.is_some()).cloned();
            if self.retry.is_none() {
                timeline.marks.retrying = None;
            }
            self.pass_is_stale = true;
            timeline.keep_present(&mut runner.app);
        }
        match &mut self.recorder {
            Some(recorder) if is_continued => recorder.resume(),
            Some(recorder) => recorder.start(&mut runner.app)?,
            None => {}
        }
        Ok(())
    }

    /// Ends any recording where the last frame did.
    pub fn finish_recording(&mut self, app: &mut App) -> Result<()> {
        self.recorder.take().map_or(Ok(()), |recorder| recorder.finish(app))
    }

    /// Whether the game is in a state that it has already left behind once.
    pub fn is_in_past(&self) -> bool {
        self.is_looping() || self.timeline.as_ref().is_some_and(Timeline::is_in_past)
    }

    /// The memory that the stored moments take.
    pub fn bytes(&self) -> usize {
        self.timeline.as_ref().map_or(0, Timeline::bytes)
    }

    /// Has the whole history outlast this process.
    pub fn mirror_all(&mut self) {
        if let Some(timeline) = &mut self.timeline {
            timeline.mirror_all();
        }
    }

    /// Has the stored moments follow the last migration, until a `deadline`, and says whether all have.
    /// That must be so before the next build comes.
    pub fn upgrade(&mut self, app: &mut App, deadline: Option<Instant>) -> bool {
        self.timeline.as_mut().is_none_or(|timeline| timeline.upgrade(app, deadline))
    }

    pub(crate) fn take_pace_request(&mut self) -> Option<PaceRequest> {
        self.pace_request.take()
    }

    fn is_on(&self) -> bool {
        self.timeline.is_some() || self.recorder.is_some() || self.replay.is_some()
    }

    fn is_looping(&self) -> bool {
        self.timeline.as_ref().is_some_and(|timeline| timeline.marks.looping.is_some())
    }

    /// Whether frames come from the history. A replay has no other future to offer.
    fn is_following(&self) -> bool {
        self.is_looping() || (self.replay.is_some() && self.is_in_past())
    }

    /// Does something with the recorder, if there is one.
    fn record(&mut self, note: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.recorder {
            note(recorder);
        }
    }

    /// Does something with the timeline, if there is one.
    fn mark(&mut self, note: impl FnOnce(&mut Timeline)) {
        if let Some(timeline) = &mut self.timeline {
            note(timeline);
        }
    }
}

/// A number that stands for the builds that are running.
fn hash_of_code(runner: &mut Runner) -> u64 {
    let (builds, _) = runner.plugins.builds(&mut runner.app);
    builds.iter().fold(0, |code, build| code ^ build.hash as u64)
}
