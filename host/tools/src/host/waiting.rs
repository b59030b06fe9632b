//! The replies that wait for frames.

use anyhow::{Result, anyhow};
use crossbeam_channel::Sender;
use rekindle::App;
use serde_json::json;

use crate::control::Outcome;
use crate::describe;

#[derive(Default)]
pub struct WaitingReplies {
    /// For `step`, each with the number of frames that are still to run before it.
    steps: Vec<(u64, Sender<Outcome>)>,
    /// For `systems`, which tells their times in one frame.
    pub timings: Vec<Sender<Outcome>>,
    /// For `input`, which is answered once a frame has seen it.
    pub inputs: Vec<Sender<Outcome>>,
    /// Whether systems are timed only for the frame that is running.
    has_started_timing: bool,
}

impl WaitingReplies {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.timings.is_empty() && self.inputs.is_empty()
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Steps that several clients ask for add up.
    pub fn add_steps(&mut self, frames: u64, reply: Sender<Outcome>) {
        let ahead = self.steps.last().map_or(0, |(left, _)| *left);
        self.steps.push((ahead.saturating_add(frames), reply));
    }

    pub fn before_frame(&mut self, app: &mut App) {
        self.has_started_timing = !self.timings.is_empty()
            && !app.systems().is_timing()
            && app.systems().set_timing(true).is_ok();
    }

    pub fn after_frame(&mut self, app: &mut App) -> Result<()> {
        self.answer_timings_and_inputs(app);
        if self.has_started_timing {
            app.systems().set_timing(false)?;
        }
        for (left, _) in &mut self.steps {
            *left -= 1;
        }
        for (_, reply) in self.steps.extract_if(.., |(left, _)| *left == 0) {
            let _ = reply.send(Ok(json!({ "frame": app.time.frame })));
        }
        Ok(())
    }

    /// Answers all, since the frames that they wait for may not come.
    pub fn cut_short(&mut self, app: &mut App) {
        self.answer_timings_and_inputs(app);
        let frame = app.time.frame;
        for (left, reply) in self.steps.drain(..) {
            let error = anyhow!("another command ended the steps at frame {frame}, {left} early");
            let _ = reply.send(Err(error));
        }
    }

    fn answer_timings_and_inputs(&mut self, app: &mut App) {
        for reply in self.timings.drain(..) {
            let _ = reply.send(Ok(describe::systems(app)));
        }
        for reply in self.inputs.drain(..) {
            let _ = reply.send(Ok(json!({ "frame": app.time.frame })));
        }
    }
}
