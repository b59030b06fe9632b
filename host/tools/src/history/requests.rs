//! The commands `history`, `seek`, `rewind` and `loop`.

use anyhow::{Context, Result, bail, ensure};
use rekindle::{App, Runner};
use serde::Serialize;
use serde_json::json;

use super::travel::Faults;
use super::{History, PaceRequest};
use crate::control::Outcome;
use crate::past::{Backdrop, Break, FaultMark, Stretch, Timeline};

/// The history at a glance. `docs/history.md` describes the fields.
#[allow(missing_docs)]
#[derive(Serialize, Clone, PartialEq, Debug)]
pub struct HistoryView {
    pub position: u64,
    pub frame: u64,
    pub first: u64,
    pub last: u64,
    pub exact_from: u64,
    pub seconds: f64,
    pub behind: f64,
    pub bytes: u64,
    pub budget: u64,
    #[serde(rename = "loop")]
    pub looping: Option<Stretch>,
    pub fault: Option<FaultMark>,
}

impl History {
    /// Absent while history is off.
    pub fn view(&self, app: &App) -> Option<HistoryView> {
        let timeline = self.timeline.as_ref()?;
        let seconds = |position| (timeline.seconds_after(position) * 1e3).round() / 1e3;
        Some(HistoryView {
            position: timeline.position(),
            frame: app.time.frame,
            first: timeline.first(),
            last: timeline.last(),
            exact_from: timeline.exact_from(),
            seconds: seconds(timeline.first()),
            behind: seconds(timeline.position()),
            bytes: timeline.bytes() as u64,
            budget: timeline.budget() as u64,
            looping: timeline.marks.looping,
            fault: timeline.marks.fault.clone(),
        })
    }

    pub(super) fn timeline(&mut self) -> Result<&mut Timeline> {
        self.timeline.as_mut().context("history is off; start the host with `--history MEGABYTES`")
    }

    pub(crate) fn describe(&mut self, app: &App) -> Outcome {
        self.timeline()?;
        Ok(json!(self.view(app)))
    }

    pub(crate) fn seek(&mut self, runner: &mut Runner, position: u64) -> Outcome {
        let landing = self.ready_to_leave(&mut runner.app)?.landing(position, u64::MAX);
        self.go_to(runner, landing)?;
        self.pace_request = Some(PaceRequest::Pause);
        self.arrive(&mut runner.app)
    }

    pub(crate) fn rewind(&mut self, runner: &mut Runner, seconds: f64) -> Outcome {
        let timeline = self.ready_to_leave(&mut runner.app)?;
        let target = timeline.seconds_ago(checked(seconds)?);
        if target != timeline.position() {
            let landing = timeline.landing(target, timeline.position());
            self.go_to(runner, landing)?;
        }
        self.arrive(&mut runner.app)
    }

    pub(crate) fn rewind_to_fault(&mut self, runner: &mut Runner, is_paused: bool) -> Outcome {
        let now = Backdrop::of(&mut runner.app);
        let timeline = self.ready_to_leave(&mut runner.app)?;
        let FaultMark { position, module } =
            timeline.marks.fault.clone().context("the history has no faulting frame")?;
        let has_same_code = timeline.holder(position).is_some_and(|it| timeline.is_exact(it));
        let is_mended = !has_same_code && now.fault_of(&module).is_none();
        let was_paused = timeline.marks.retrying.unwrap_or(is_paused);
        let frame = timeline.frame_after(position).cloned();

        self.go_to(runner, position)?;
        self.retry = frame;
        self.timeline()?.marks.retrying = Some(was_paused);
        if !is_mended {
            self.pace_request = Some(PaceRequest::Pause);
        }
        self.arrive(&mut runner.app)
    }

    pub(crate) fn start_loop(
        &mut self,
        runner: &mut Runner,
        from: Option<u64>,
        to: Option<u64>,
        last: Option<f64>,
    ) -> Outcome {
        let timeline = self.ready_to_leave(&mut runner.app)?;
        let (from, to) = match (from, to, last) {
            (Some(from), to, None) => (from, to.unwrap_or(u64::MAX).min(timeline.last())),
            (None, None, Some(last)) => (timeline.seconds_ago(checked(last)?), timeline.position()),
            _ => bail!("give the position to loop from, or `--last SECONDS`, or `--off`"),
        };
        let from = from.max(timeline.reach_back(to, |_| true));
        let (first, last) = (timeline.first(), timeline.last());
        ensure!(from < to, "that stretch has no frames; the history is from {first} to {last}");

        self.go_to(runner, from)?;
        let timeline = self.timeline()?;
        timeline.marks.looping = Some(Stretch { from, to });
        let pinned = timeline.pin(&mut runner.app);
        if pinned.is_err() || timeline.marks.looping.is_none() {
            self.note_jump();
            pinned?;
            bail!("the history has no room for that loop; raise `--history`");
        }
        self.pass_is_stale = false;
        self.pace_request = Some(PaceRequest::Resume);
        self.arrive(&mut runner.app)
    }

    /// The game goes on from where the pass has got to.
    pub(crate) fn end_loop(&mut self, app: &mut App) -> Outcome {
        let timeline = self.timeline()?;
        if timeline.marks.looping.is_some() {
            timeline.note_break(Break::Jump);
            self.end_plans();
        }
        self.arrive(app)
    }

    /// The timeline, with all in it that is needed to leave the present and come back.
    fn ready_to_leave(&mut self, app: &mut App) -> Result<&mut Timeline> {
        self.follow_asset_edits(app);
        self.keep_present(app);
        let timeline = self.timeline()?;
        if timeline.is_empty() {
            let cause = timeline.failure.as_deref().unwrap_or("it has outgrown `--history`");
            bail!("there is no history: {cause}");
        }
        Ok(timeline)
    }

    fn go_to(&mut self, runner: &mut Runner, position: u64) -> Result<()> {
        self.travel(runner, position, Faults::Then)?;
        self.end_plans();
        Ok(())
    }

    /// Keeps what a command has changed in case of a crash, and gives the reply to it.
    fn arrive(&mut self, app: &mut App) -> Outcome {
        self.return_to_present(app);
        self.timeline()?.mirror();
        self.describe(app)
    }
}

fn checked(seconds: f64) -> Result<f64> {
    ensure!(seconds >= 0.0, "the seconds cannot be negative");
    Ok(seconds)
}
