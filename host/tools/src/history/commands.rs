//! The commands `history`, `seek`, `rewind` and `loop`.

use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::bounded;
use serde::Serialize;
use serde_json::json;

use super::travel::Faults;
use super::{Changed, Game};
use crate::control::Outcome;
use crate::history::{Backdrop, Break, FaultMark, Stretch, Timeline};

/// The history at a glance. `docs/history.md` describes the fields.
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

impl Game {
    /// Absent while history is off.
    pub fn history(&self) -> Option<HistoryView> {
        let timeline = self.rewind.timeline.as_ref()?;
        let seconds = |position| (timeline.seconds_after(position) * 1e3).round() / 1e3;
        Some(HistoryView {
            position: timeline.position(),
            frame: self.app.time.frame,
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
        ensure!(self.ready, "the first plugins have not been loaded yet");
        let off = "history is off; start the host with `--history MEGABYTES`";
        self.rewind.timeline.as_mut().context(off)
    }

    pub(in crate::game) fn describe_history(&mut self) -> Outcome {
        self.timeline()?;
        Ok(json!(self.history()))
    }

    /// The timeline, with all in it that is needed to leave the present and come back.
    fn ready_to_leave(&mut self) -> Result<&mut Timeline> {
        self.heed_asset_edits();
        self.rewind.keep_present(&mut self.app);
        let timeline = self.timeline()?;
        if timeline.is_empty() {
            let cause = timeline.failure.as_deref().unwrap_or("it has outgrown `--history`");
            bail!("there is no history: {cause}");
        }
        Ok(timeline)
    }

    fn go_to(&mut self, position: u64) -> Result<()> {
        self.save_present();
        self.travel(position, Faults::Then)?;
        self.rewind.end_plans();
        Ok(())
    }

    /// Keeps what a command has changed in case of a crash, and replies to it.
    fn arrive(&mut self) -> Outcome {
        self.timeline()?.mirror();
        self.settle(Changed::Everything);
        self.describe_history()
    }

    pub(in crate::game) fn seek(&mut self, position: u64) -> Outcome {
        let landing = self.ready_to_leave()?.landing(position, u64::MAX);
        self.go_to(landing)?;
        self.set_paused(true);
        self.arrive()
    }

    pub(in crate::game) fn go_back(&mut self, seconds: Option<f64>, fault: bool) -> Outcome {
        ensure!(seconds.is_some() != fault, "give either the seconds to go back, or `--fault`");
        let Some(seconds) = seconds else { return self.back_to_fault() };
        let timeline = self.ready_to_leave()?;
        let target = timeline.seconds_ago(checked(seconds)?);
        if target != timeline.position() {
            let landing = timeline.landing(target, timeline.position());
            self.go_to(landing)?;
        }
        self.arrive()
    }

    fn back_to_fault(&mut self) -> Outcome {
        let (paused, now) = (self.clock.paused, Backdrop::of(&mut self.app));
        let timeline = self.ready_to_leave()?;
        let FaultMark { position, module } =
            timeline.marks.fault.clone().context("the history has no faulting frame")?;
        let same_code = timeline.holder(position).is_some_and(|it| timeline.is_exact(it));
        let mended = !same_code && now.fault_of(&module).is_none();
        let paused = timeline.marks.retrying.unwrap_or(paused);
        let frame = timeline.frame_after(position).cloned();

        self.go_to(position)?;
        self.rewind.retry = frame;
        self.timeline()?.marks.retrying = Some(paused);
        if !mended {
            self.set_paused(true);
        }
        self.arrive()
    }

    /// Runs the faulting frame, if the game waits before it for new code.
    pub(super) fn run_retry(&mut self) {
        match self.rewind.timeline.as_ref().and_then(|timeline| timeline.marks.retrying) {
            Some(true) if self.stepping.is_empty() => self.stepping.push((1, bounded(1).0)),
            Some(false) => drop(self.set_paused(false)),
            _ => {}
        }
    }

    pub(in crate::game) fn start_loop(
        &mut self,
        from: Option<u64>,
        to: Option<u64>,
        last: Option<f64>,
    ) -> Outcome {
        let timeline = self.ready_to_leave()?;
        let (from, to) = match (from, to, last) {
            (Some(from), to, None) => (from, to.unwrap_or(u64::MAX).min(timeline.last())),
            (None, None, Some(last)) => (timeline.seconds_ago(checked(last)?), timeline.position()),
            _ => bail!("give the position to loop from, or `--last SECONDS`, or `--off`"),
        };
        let from = from.max(timeline.reach_back(to, |_| true));
        let (first, last) = (timeline.first(), timeline.last());
        ensure!(from < to, "that stretch has no frames; the history is from {first} to {last}");

        self.go_to(from)?;
        let Some(timeline) = &mut self.rewind.timeline else { return self.arrive() };
        timeline.marks.looping = Some(Stretch { from, to });
        let pinned = timeline.pin(&mut self.app);
        if pinned.is_err() || timeline.marks.looping.is_none() {
            self.rewind.note_jump();
            pinned?;
            bail!("the history has no room for that loop; raise `--history`");
        }
        self.rewind.pass_is_stale = false;
        self.set_paused(false);
        self.arrive()
    }

    /// The game goes on from where the pass has got to.
    pub(in crate::game) fn end_loop(&mut self) -> Outcome {
        let timeline = self.timeline()?;
        if timeline.marks.looping.is_some() {
            timeline.note_break(Break::Jump);
            self.rewind.end_plans();
        }
        self.arrive()
    }
}

fn checked(seconds: f64) -> Result<f64> {
    ensure!(seconds >= 0.0, "the seconds cannot be negative");
    Ok(seconds)
}
