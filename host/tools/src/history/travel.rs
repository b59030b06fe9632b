//! Puts the game into a past state, and runs the frames of the history again.

use anyhow::{Context, Result};
use rekindle::{App, Embed, Runner};

use super::{History, PaceRequest};
use crate::Edit;
use crate::past::{Backdrop, Break, Frame, Recorder, Segment, Timeline};

/// Which modules are paused after going back.
#[derive(Clone, Copy)]
pub enum Faults {
    /// Those that were then, unless they have been mended since.
    Then,
    /// Those that are now.
    Now,
}

impl History {
    /// Does work that the player is not to see or hear.
    fn unseen<R>(
        &mut self,
        runner: &mut Runner,
        work: impl FnOnce(&mut Self, &mut Runner) -> R,
    ) -> R {
        let was_seeking = runner.progress.is_seeking();
        runner.app.host().set_seeking(true);
        let outcome = work(self, runner);
        runner.app.host().cancel_exit();
        self.catch_up(runner);
        runner.app.host().set_seeking(was_seeking);
        runner.progress.set_frame(runner.app.time.frame);
        outcome
    }

    /// Restores a snapshot with its backdrop. If that fails, the game is as it was.
    pub(super) fn enter(
        &mut self,
        runner: &mut Runner,
        backdrop: &Backdrop,
        snapshot: &[u8],
    ) -> Result<()> {
        self.unseen(runner, |history, Runner { app, input, .. }| {
            let former = Backdrop::of(app);
            backdrop.impose(app);
            app.host().restore_past(snapshot).inspect_err(|_| former.impose(app))?;
            // The restore may have sent assets to be loaded anew.
            app.host().impose_assets(&[], false);
            input.resync();
            history.record(Recorder::note_jump);
            Ok(())
        })
    }

    /// Brings back the player's persistent resources, unless the next frames are the past's.
    pub(super) fn return_to_present(&mut self, app: &mut App) {
        if !self.is_looping() && self.replay.is_none() && app.host().return_to_present() {
            self.record(Recorder::note_jump);
            self.mark(|timeline| timeline.note_break(Break::Jump));
        }
    }

    /// Carries out an edit again. One that fails now did so then, or no longer fits the code.
    pub(super) fn redo(&self, app: &mut App, text: &str) {
        let mut redo = || -> Result<_> {
            let edit = Edit::from_text(text)?;
            let renamed = || self.timeline.as_ref()?.present_edit(&edit);
            Ok(edit.apply(app).or_else(|error| renamed().ok_or(error)?.apply(app))?)
        };
        if let Err(error) = redo() {
            log::debug!("an edit of the past has failed: {error:#}");
        }
    }

    /// Restores the segment that is `chosen`, and gives the position of its snapshot.
    fn enter_segment(
        &mut self,
        runner: &mut Runner,
        chosen: impl Fn(&Timeline) -> Option<&Segment>,
        faults: Faults,
    ) -> Result<u64> {
        let now = Backdrop::of(&mut runner.app);
        let timeline = self.timeline()?;
        if let Some(start) = chosen(timeline).map(|segment| segment.label.start) {
            timeline.upgrade_from(&mut runner.app, start);
        }
        let segment = chosen(timeline).context("the history no longer has that moment")?;
        let (start, mut backdrop) = (segment.label.start, segment.backdrop.clone());
        match faults {
            Faults::Then if timeline.is_exact(segment) => {}
            Faults::Then => backdrop.faulted.retain(|(module, _)| now.fault_of(module).is_some()),
            Faults::Now => backdrop.faulted = now.faulted,
        }
        let snapshot = segment.snapshot();
        self.enter(runner, &backdrop, &snapshot).context("the game cannot go back there")?;
        Ok(start)
    }

    /// Goes to a position, by way of the snapshot before it and today's code.
    pub(super) fn travel(
        &mut self,
        runner: &mut Runner,
        target: u64,
        faults: Faults,
    ) -> Result<()> {
        let start = self.enter_segment(runner, |timeline| timeline.holder(target), faults)?;
        let timeline = self.timeline()?;
        let segment = timeline.holder(target).context("the history no longer has that moment")?;
        let step = |position| {
            let edits: Vec<_> = segment.edits_at(position).map(str::to_owned).collect();
            (edits, segment.frame_after(position).filter(|_| position < target).cloned())
        };
        let steps: Vec<_> = (start..=target).map(step).collect();
        timeline.broken = (!timeline.is_exact(segment)).then_some(Break::Seam);
        timeline.set_position(target);

        let outcome = self.unseen(runner, |history, runner| {
            for (edits, frame) in steps {
                for text in edits {
                    history.redo(&mut runner.app, &text);
                }
                if let Some(frame) = frame {
                    run_again(runner, frame)?;
                }
            }
            Ok(())
        });
        outcome.inspect_err(|_| self.note_jump())
    }

    /// The next frame, if it is one that the history has. A loop may start a pass for it.
    pub(super) fn frame_from_history(&mut self, runner: &mut Runner) -> Option<Frame> {
        let timeline = self.timeline.as_ref()?;
        if let Some(stretch) = timeline.marks.looping
            && (timeline.position() >= stretch.to || self.pass_is_stale)
            && let Err(error) = self.start_pass(runner, stretch.from)
        {
            self.abandon_loop(&error);
        }
        let timeline = self.timeline.as_ref().filter(|_| self.is_following())?;
        timeline.frame_after(timeline.position()).cloned()
    }

    fn start_pass(&mut self, runner: &mut Runner, from: u64) -> Result<()> {
        // A module that faults in the loop stays paused until it is mended.
        self.travel(runner, from, Faults::Now)?;
        runner.enforce_settings();
        for text in self.timeline()?.marks.tweaks.clone() {
            self.redo(&mut runner.app, &text);
        }
        self.pass_is_stale = false;
        Ok(())
    }

    fn abandon_loop(&mut self, error: &anyhow::Error) {
        log::warn!("the game goes on from here, and not as it did: {error:#}");
        self.note_jump();
        self.pace_request = Some(PaceRequest::Pause);
    }

    /// Does what came after the frame of the history that has just run again.
    pub(super) fn follow_history(&mut self, runner: &mut Runner) {
        runner.app.host().cancel_exit();
        let Some(timeline) = &mut self.timeline else { return };
        let position = timeline.position() + 1;
        timeline.set_position(position);
        let part = |segment: &Segment| {
            let jumps = segment.label.jump && segment.label.start == position;
            (jumps, segment.edits_at(position).map(str::to_owned).collect::<Vec<_>>())
        };
        let parts: Vec<_> = timeline.meeting_at(position).map(part).collect();
        for (at, (jumps, edits)) in parts.into_iter().enumerate() {
            if jumps
                && let Err(error) =
                    self.enter_segment(runner, |it| it.meeting_at(position).nth(at), Faults::Now)
            {
                return self.abandon_loop(&error);
            }
            for text in edits {
                self.redo(&mut runner.app, &text);
                self.record(|recorder| recorder.edit(&text));
            }
        }
    }
}

fn run_again(runner: &mut Runner, frame: Frame) -> Result<()> {
    runner.progress.beat();
    runner.app.host().set_repeating(true);
    runner.app.host().impose_assets(&frame.assets, false);
    Ok(runner.run_frame(&frame.into())?)
}
