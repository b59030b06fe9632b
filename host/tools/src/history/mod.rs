//! Follows the game into its history and its recording, and decides where each frame comes from.
//!
//! With neither, and no replay, a frame costs two comparisons here.

mod commands;
mod replay;
mod travel;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rekindle::prelude::Embed;

use super::recovery::Recovery;
use super::{Changed, Game};
use crate::control::Command;
use crate::game::HostArgs;
use crate::history::{Break, FaultMark, Frame, Recorder, Timeline};
use crate::output::Event;
use replay::Replay;

const MEGABYTE: usize = 1_000_000;

#[derive(Default)]
pub struct Rewind {
    /// Absent until the game is ready.
    timeline: Option<Timeline>,
    recorder: Option<Recorder>,
    replay: Option<Replay>,
    /// Where the supervisor keeps what outlasts this process.
    folder: Option<PathBuf>,
    /// The faulting frame, while it is to be the next.
    retry: Option<Frame>,
    /// Whether the loop's pass has been overtaken by new code.
    pass_is_stale: bool,
    running: Option<Running>,
    seeking: bool,
}

/// The frame that is running.
#[derive(Clone, Copy)]
enum Running {
    /// It adds to the history, and began then.
    New(Instant),
    /// It is in the history already.
    Again,
}

/// What a command would mean for the history.
pub enum Deed {
    /// With the request, and whether even a failure may change the game.
    Edit(String, bool),
    Jump,
    /// Modules are suspended and resumed, which may change the game.
    Interruption,
}

impl Rewind {
    /// Refuses files that cannot be used, before any plugin runs.
    pub fn new(args: &HostArgs, recovery: Option<&Recovery>) -> Result<Self> {
        let mut rewind = Self { folder: recovery.map(Recovery::folder), ..Self::default() };
        if let Some((file, verify)) = &args.replay {
            ensure!(
                !recovery.is_some_and(Recovery::follows_fault),
                "the replay cannot go on after a crash or a hang"
            );
            let real = |path: &PathBuf| path.canonicalize().ok();
            rewind.replay = Some(Replay::open(file, *verify)?);
            ensure!(
                args.record.as_ref().and_then(real) != real(file),
                "a replay cannot be recorded over itself; give `--record` another name"
            );
        }
        rewind.recorder = args.record.as_deref().map(Recorder::new).transpose()?;
        Ok(rewind)
    }

    fn is_on(&self) -> bool {
        self.timeline.is_some() || self.recorder.is_some() || self.replay.is_some()
    }

    fn is_looping(&self) -> bool {
        self.timeline.as_ref().is_some_and(|timeline| timeline.marks.looping.is_some())
    }

    /// Whether the game is in a state that it has already left behind once.
    pub fn is_in_past(&self) -> bool {
        self.is_looping() || self.timeline.as_ref().is_some_and(Timeline::is_in_past)
    }

    /// Whether frames come from the history. A replay has no other future to offer.
    fn is_following(&self) -> bool {
        let in_past = self.timeline.as_ref().is_some_and(Timeline::is_in_past);
        self.is_looping() || (self.replay.is_some() && in_past)
    }

    pub fn deed_of(&self, command: &Command) -> Option<Deed> {
        match command {
            _ if !self.is_on() => None,
            Command::Load { .. } | Command::Remove { .. } | Command::Discard { .. } => {
                Some(Deed::Jump)
            }
            Command::Reload { fresh: true, .. } | Command::Unpark { .. } => Some(Deed::Jump),
            Command::Save { .. } => Some(Deed::Interruption),
            _ if command.is_edit() => {
                let regardless = matches!(command, Command::Spawn { .. } | Command::Call { .. });
                Some(Deed::Edit(serde_json::to_string(command).ok()?, regardless))
            }
            _ => None,
        }
    }

    /// Notes a command that has been carried out.
    pub fn note(&mut self, deed: Option<Deed>, succeeded: bool) {
        match deed {
            Some(Deed::Edit(text, regardless)) if succeeded || regardless => self.note_edit(text),
            Some(Deed::Jump) if succeeded => self.note_jump(),
            Some(Deed::Interruption) => {
                self.recorder.iter_mut().for_each(Recorder::note_interruption);
                self.timeline.iter_mut().for_each(|timeline| timeline.note_break(Break::Seam));
            }
            _ => {}
        }
    }

    /// Gives the latest moment a snapshot of its own, by which it can be reached under any later code.
    pub fn keep_present(&mut self, app: &mut rekindle::App) {
        let is_in_past = self.is_in_past();
        if let Some(timeline) = self.timeline.as_mut().filter(|_| !is_in_past) {
            timeline.note_break(Break::Seam);
            timeline.keep_present(app);
        }
    }

    /// Has the whole history outlast this process.
    pub fn keep_all(&mut self) {
        self.timeline.iter_mut().for_each(Timeline::mirror_all);
    }

    fn note_edit(&mut self, text: String) {
        self.recorder.iter_mut().for_each(|recorder| recorder.edit(&text));
        let (looping, following) = (self.is_looping(), self.is_following());
        match &mut self.timeline {
            Some(timeline) if looping => timeline.add_tweak(text),
            Some(timeline) if following => timeline.note_break(Break::Jump),
            Some(timeline) => timeline.add_edit(&text),
            None => {}
        }
    }

    fn note_jump(&mut self) {
        self.recorder.iter_mut().for_each(Recorder::note_jump);
        self.end_plans();
        if let Some(timeline) = &mut self.timeline {
            timeline.note_break(Break::Jump);
            timeline.mirror();
        }
    }

    /// Ends any loop, and forgets any frame that was to run again.
    fn end_plans(&mut self) {
        self.retry = None;
        if let Some(timeline) = &mut self.timeline {
            timeline.marks.tweaks.clear();
            (timeline.marks.looping, timeline.marks.retrying) = (None, None);
        }
    }
}

impl Game {
    /// Starts all that is asked for, once the first plugins are in. A process that follows a
    /// crash goes on where the last one was.
    pub(super) fn start_history(&mut self, follows_crash: bool) -> Result<()> {
        self.advance_replay()?;
        let code = self.code();
        let Self { rewind, app, .. } = self;
        if let Some(megabytes) = self.args.history.filter(|&megabytes| megabytes > 0) {
            let budget = (megabytes as usize).saturating_mul(MEGABYTE);
            let timeline = Timeline::new(app.time.frame, budget, rewind.folder.as_deref());
            let timeline = rewind.timeline.insert(timeline);
            if follows_crash && let Err(error) = timeline.recall(app) {
                log::warn!("the history before the crash is lost: {error:#}");
            }
            timeline.note_code(code);
            let retry = timeline.frame_after(timeline.position());
            rewind.retry = retry.filter(|_| timeline.marks.retrying.is_some()).cloned();
            timeline.marks.retrying.take_if(|_| rewind.retry.is_none());
            rewind.pass_is_stale = true;
            timeline.keep_present(app);
        }
        match &mut rewind.recorder {
            Some(recorder) if follows_crash => recorder.resume(),
            Some(recorder) => recorder.start(app)?,
            None => {}
        }
        Ok(())
    }

    pub(super) fn finish_recording(&mut self) -> Result<()> {
        self.rewind.recorder.take().map_or(Ok(()), |recorder| recorder.finish(&mut self.app))
    }

    /// Chooses the next frame. `delta` is that of one which is played for the first time.
    pub(super) fn begin_frame(&mut self, delta: f32) -> Frame {
        if !self.rewind.is_on() {
            return Frame { delta, input: self.input.take(&self.app), assets: Vec::new() };
        }
        self.heed_asset_edits();
        let again = self.frame_from_history();
        let Self { rewind, app, input, .. } = self;
        let (is_new, retry) = (again.is_none(), rewind.retry.take());
        rewind.timeline.iter_mut().for_each(|timeline| timeline.marks.retrying = None);
        app.host().set_repeating(!is_new || rewind.replay.is_some());
        app.host().take_loads();
        let mut timeline = rewind.timeline.as_mut().filter(|_| is_new);
        timeline.iter_mut().for_each(|timeline| timeline.prepare(app));
        rewind.recorder.iter_mut().for_each(|recorder| recorder.prepare(app));

        let frame = match again.or_else(|| rewind.replay.as_mut()?.take_frame()).or(retry) {
            Some(frame) => {
                input.resync();
                app.host().impose_assets(&frame.assets, false);
                frame
            }
            None => Frame { delta, input: input.take(app), assets: app.host().note_assets() },
        };
        timeline.iter_mut().for_each(|timeline| timeline.begin_frame(&frame));
        rewind.recorder.iter_mut().for_each(|recorder| recorder.begin_frame(&frame));
        rewind.running = Some(if is_new { Running::New(Instant::now()) } else { Running::Again });
        if let Some(replay) = &rewind.replay {
            let repeating = replay.is_repeating();
            self.clock.pace_by(frame.delta);
            self.set_seeking(repeating);
        }
        frame
    }

    pub(super) fn end_frame(&mut self) -> Result<()> {
        let Some(running) = self.rewind.running else { return Ok(()) };
        let Self { rewind, app, .. } = self;
        if let (Running::New(start), Some(timeline)) = (running, &mut rewind.timeline) {
            timeline.end_frame(start.elapsed());
            // The file may hold something else by the time this frame runs again.
            if app.host().take_loads() {
                timeline.note_break(Break::Jump);
            }
            self.growth.excuse(timeline.bytes() as u64);
        }
        rewind.recorder.iter_mut().for_each(|recorder| recorder.end_frame(app));
        self.settle(Changed::Nothing);
        self.rewind.running = None;
        match running {
            Running::New(_) => self.advance_replay().context("the replay has failed"),
            Running::Again => {
                self.follow_history();
                Ok(())
            }
        }
    }

    /// Follows up on modules that have come, gone or faulted.
    pub(super) fn heed(&mut self, news: &[Event]) {
        for event in news {
            let Rewind { timeline, recorder, running, seeking, .. } = &mut self.rewind;
            if let (
                Event::Reloaded { changes, .. } | Event::Loaded { changes, .. },
                Some(timeline),
            ) = (event, &mut *timeline)
            {
                timeline.note_changes(changes);
            }
            match (event, *running) {
                (Event::Faulted { module, .. }, running) => {
                    recorder.iter_mut().for_each(Recorder::note_fault);
                    let Some(timeline) = timeline else { continue };
                    timeline.note_break(Break::Seam);
                    if let Some(Running::New(_)) = running {
                        let (position, module) = (timeline.position() - 1, module.clone());
                        timeline.marks.fault = Some(FaultMark { position, module });
                        timeline.mirror();
                    }
                }
                _ if *seeking => {}
                // A snapshot does not bring back the modules that a system has added or removed.
                (Event::Loaded { .. } | Event::Removed { .. }, Some(Running::New(_))) => {
                    timeline.iter_mut().for_each(Timeline::begin_era);
                }
                (_, Some(_)) => {}
                (Event::Reloaded { module, .. }, None) => {
                    recorder.iter_mut().for_each(|recorder| recorder.note_reload(module));
                    self.note_code();
                    self.run_retry();
                }
                (Event::Loaded { .. }, None) => {
                    recorder.iter_mut().for_each(Recorder::note_jump);
                    self.note_code();
                    self.run_retry();
                }
                (Event::Removed { .. }, None) => {
                    recorder.iter_mut().for_each(Recorder::note_jump);
                    self.note_code();
                }
                _ => {}
            }
        }
    }

    /// Has the history follow the last migration, until a `deadline`, and says whether all of it has.
    pub(super) fn upgrade_history(&mut self, deadline: Option<Instant>) -> bool {
        self.rewind
            .timeline
            .as_mut()
            .is_none_or(|timeline| timeline.upgrade(&mut self.app, deadline))
    }

    fn code(&mut self) -> u64 {
        let (builds, _) = self.plugins.builds(&mut self.app);
        builds.iter().fold(0, |code, build| code ^ build.hash as u64)
    }

    fn note_code(&mut self) {
        if self.rewind.timeline.is_some() {
            let code = self.code();
            self.rewind.timeline.iter_mut().for_each(|timeline| timeline.note_code(code));
            self.rewind.pass_is_stale = true;
        }
    }

    pub(super) fn note_new_settings(&mut self) {
        self.rewind.recorder.iter_mut().for_each(Recorder::note_jump);
        self.begin_era();
        self.run_retry();
    }

    fn heed_asset_edits(&mut self) {
        if self.app.host().take_asset_edits() {
            self.begin_era();
        }
    }

    fn begin_era(&mut self) {
        self.rewind.pass_is_stale = true;
        self.rewind.timeline.iter_mut().for_each(Timeline::begin_era);
    }
}
