//! Chooses each frame, and notes what came of it.

use std::time::Instant;

use anyhow::{Context, Result};
use rekindle::{Embed, FrameInput, Runner};

use super::{History, Running};
use crate::past::{Break, Frame, Recorder};

impl History {
    /// Chooses the next frame. `delta` is that of one which is played for the first time.
    pub(crate) fn begin_frame(&mut self, runner: &mut Runner, delta: f32) -> FrameInput {
        if !self.is_on() {
            return runner.next_frame(delta);
        }
        self.follow_asset_edits(&mut runner.app);
        let again = self.frame_from_history(runner);
        let is_new = again.is_none();
        let retry = self.retry.take();
        self.mark(|timeline| timeline.marks.retrying = None);
        runner.app.host().set_repeating(!is_new || self.replay.is_some());
        runner.app.host().take_loads();
        if is_new {
            self.return_to_present(&mut runner.app);
            self.mark(|timeline| timeline.prepare(&mut runner.app));
        }
        self.record(|recorder| recorder.prepare(&mut runner.app));

        let frame = match again.or_else(|| self.replay.as_mut()?.take_frame()).or(retry) {
            Some(frame) => {
                runner.input.resync();
                runner.app.host().impose_assets(&frame.assets, false);
                frame
            }
            None => {
                let FrameInput { delta, input, .. } = runner.next_frame(delta);
                Frame { delta, input, assets: runner.app.host().note_assets() }
            }
        };
        if is_new {
            self.mark(|timeline| timeline.begin_frame(&frame));
        }
        self.record(|recorder| recorder.begin_frame(&frame));
        self.running = Some(if is_new { Running::New(Instant::now()) } else { Running::Again });
        if let Some(replay) = &self.replay {
            runner.pace.stretch_frame(frame.delta);
            runner.app.host().set_seeking(replay.is_repeating());
        }
        frame.into()
    }

    /// Notes that the frame from [`begin_frame`](Self::begin_frame) has run.
    pub(crate) fn end_frame(&mut self, runner: &mut Runner) -> Result<()> {
        let Some(running) = self.running else { return Ok(()) };
        // The file may hold something else by the time this frame runs again.
        let has_loaded = runner.app.host().take_loads();
        if let (Running::New(start), Some(timeline)) = (running, &mut self.timeline) {
            timeline.end_frame(start.elapsed());
            if has_loaded {
                timeline.note_break(Break::Jump);
            }
        }
        match has_loaded {
            true => self.record(Recorder::end_unrepeatable_frame),
            false => self.record(|recorder| recorder.end_frame(&mut runner.app)),
        }
        self.catch_up(runner);
        self.running = None;
        match running {
            Running::New(_) => self.advance_replay(runner).context("the replay has failed"),
            Running::Again => {
                self.follow_history(runner);
                Ok(())
            }
        }
    }
}
