//! Puts the game into a past state, and runs the frames of the history again.

use anyhow::{Context, Result};
use rekindle::prelude::Embed;

use super::{Changed, Game};
use crate::control::Command;
use crate::history::{Backdrop, Break, Frame, Recorder, Segment, Timeline, parse_edit};
use crate::{output, supervisor};

/// Which modules are paused after going back.
#[derive(Clone, Copy)]
pub enum Faults {
    /// Those that were then, unless they have been mended since.
    Then,
    /// Those that are now.
    Now,
}

impl Game {
    pub(super) fn set_seeking(&mut self, seeking: bool) {
        if std::mem::replace(&mut self.rewind.seeking, seeking) != seeking {
            self.app.host().set_seeking(seeking);
            output::set_muted(seeking);
        }
    }

    /// Does work that the player is not to see or hear.
    fn unseen<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.rewind.seeking;
        self.set_seeking(true);
        let outcome = work(self);
        self.app.host().cancel_exit();
        self.settle(Changed::Nothing);
        self.set_seeking(outer);
        output::set_frame(self.app.time.frame);
        outcome
    }

    /// Restores a snapshot with its backdrop. If that fails, the game is as it was.
    pub(super) fn enter(&mut self, backdrop: &Backdrop, snapshot: &[u8]) -> Result<()> {
        self.unseen(|Self { app, input, rewind, .. }| {
            let former = Backdrop::of(app);
            backdrop.impose(app);
            app.host().restore_past(snapshot).inspect_err(|_| former.impose(app))?;
            // The restore may have sent assets to be loaded anew.
            app.host().impose_assets(&[], false);
            input.resync();
            rewind.recorder.iter_mut().for_each(Recorder::note_jump);
            Ok(())
        })
    }

    /// Carries out an edit again. One that fails now did so then, or no longer fits the code.
    pub(super) fn redo(&mut self, text: &str) {
        let mut outcome = parse_edit(text).and_then(|command| self.edit(command));
        if let (Err(_), Some(timeline)) = (&outcome, &self.rewind.timeline)
            && let Ok(Command::Set { address, value }) = parse_edit(text)
        {
            let words = address.split_inclusive(['/', '.', ':']);
            let renamed = |word: &str| {
                let name = word.trim_end_matches(['/', '.', ':']);
                timeline.present_name(name).to_owned() + &word[name.len()..]
            };
            outcome = self.edit(Command::Set { address: words.map(renamed).collect(), value });
        }
        if let Err(error) = outcome {
            log::debug!("an edit of the past has failed: {error:#}");
        }
    }

    /// Restores the segment that is `chosen`, and gives the position of its snapshot.
    fn enter_segment(
        &mut self,
        chosen: impl Fn(&Timeline) -> Option<&Segment>,
        faults: Faults,
    ) -> Result<u64> {
        let now = Backdrop::of(&mut self.app);
        let timeline = self.timeline()?;
        let segment = chosen(timeline).context("the history no longer has that moment")?;
        let (start, mut backdrop) = (segment.label.start, segment.backdrop.clone());
        match faults {
            Faults::Then if timeline.is_exact(segment) => {}
            Faults::Then => backdrop.faulted.retain(|(module, _)| now.fault_of(module).is_some()),
            Faults::Now => backdrop.faulted = now.faulted,
        }
        let snapshot = segment.snapshot();
        self.enter(&backdrop, &snapshot).context("the game cannot go back there")?;
        Ok(start)
    }

    /// Goes to a position, by way of the snapshot before it and today's code.
    pub(super) fn travel(&mut self, target: u64, faults: Faults) -> Result<()> {
        let start = self.enter_segment(|timeline| timeline.holder(target), faults)?;
        let timeline = self.timeline()?;
        let segment = timeline.holder(target).context("the history no longer has that moment")?;
        let step = |position| {
            let edits: Vec<_> = segment.edits_at(position).map(str::to_owned).collect();
            (edits, segment.frame_after(position).filter(|_| position < target).cloned())
        };
        let steps: Vec<_> = (start..=target).map(step).collect();
        timeline.broken = (!timeline.is_exact(segment)).then_some(Break::Seam);
        timeline.set_position(target);

        let outcome = self.unseen(|game| {
            steps.into_iter().try_for_each(|(edits, frame)| {
                edits.iter().for_each(|text| game.redo(text));
                frame.map_or(Ok(()), |frame| game.run_unseen(frame))
            })
        });
        outcome.inspect_err(|_| self.rewind.note_jump())
    }

    fn run_unseen(&mut self, frame: Frame) -> Result<()> {
        supervisor::beat();
        self.app.host().set_repeating(true);
        self.app.host().impose_assets(&frame.assets, false);
        self.update(frame)
    }

    /// The next frame, if it is one that the history has. A loop may start a pass for it.
    pub(super) fn frame_from_history(&mut self) -> Option<Frame> {
        let timeline = self.rewind.timeline.as_ref()?;
        if let Some(stretch) = timeline.marks.looping
            && (timeline.position() >= stretch.to || self.rewind.pass_is_stale)
            && let Err(error) = self.start_pass(stretch.from)
        {
            self.abandon_loop(&error);
        }
        let timeline = self.rewind.timeline.as_ref().filter(|_| self.rewind.is_following())?;
        timeline.frame_after(timeline.position()).cloned()
    }

    fn start_pass(&mut self, from: u64) -> Result<()> {
        // A module that faults in the loop stays paused until it is mended.
        self.travel(from, Faults::Now)?;
        self.settings.enforce(&mut self.app);
        self.timeline()?.marks.tweaks.clone().iter().for_each(|text| self.redo(text));
        self.rewind.pass_is_stale = false;
        Ok(())
    }

    fn abandon_loop(&mut self, error: &anyhow::Error) {
        log::warn!("the game goes on from here, and not as it did: {error:#}");
        self.rewind.note_jump();
        self.set_paused(true);
    }

    /// Does what came after the frame of the history that has just run again.
    pub(super) fn follow_history(&mut self) {
        self.app.host().cancel_exit();
        let Some(timeline) = &mut self.rewind.timeline else { return };
        let position = timeline.position() + 1;
        timeline.set_position(position);
        let part = |segment: &Segment| {
            let jumps = segment.label.jump && segment.label.start == position;
            (jumps, segment.edits_at(position).map(str::to_owned).collect::<Vec<_>>())
        };
        let parts: Vec<_> = timeline.meeting_at(position).map(part).collect();
        for (at, (jumps, edits)) in parts.into_iter().enumerate() {
            if jumps
                && let Err(error) = self
                    .enter_segment(|timeline| timeline.meeting_at(position).nth(at), Faults::Now)
            {
                return self.abandon_loop(&error);
            }
            for text in edits {
                self.redo(&text);
                self.rewind.recorder.iter_mut().for_each(|recorder| recorder.edit(&text));
            }
        }
    }
}
