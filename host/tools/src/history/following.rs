//! Notes what happens to the game between frames: edits, jumps, new code and faults.

use rekindle::event::Event;
use rekindle::{App, Embed, Runner};

use super::{History, PaceRequest, Running, hash_of_code};
use crate::past::{Break, FaultMark, Recorder, Timeline};

/// What a command other than an edit means for the history.
#[derive(Clone, Copy)]
pub enum HistoryEffect {
    /// The state is replaced by one that no frame has led to.
    Jump,
    /// Modules are suspended and resumed, which may change the game.
    Interruption,
}

impl History {
    /// Notes a command that has been carried out.
    pub(crate) fn note(&mut self, effect: HistoryEffect) {
        match effect {
            HistoryEffect::Jump => self.note_jump(),
            HistoryEffect::Interruption => {
                self.record(Recorder::note_interruption);
                self.mark(|timeline| timeline.note_break(Break::Seam));
            }
        }
    }

    /// Notes an edit that has been made, given by a function that makes its text.
    pub(crate) fn note_edit(&mut self, text: impl FnOnce() -> String) {
        if !self.is_on() {
            return;
        }
        let text = text();
        self.record(|recorder| recorder.edit(&text));
        let (is_looping, is_following) = (self.is_looping(), self.is_following());
        match &mut self.timeline {
            Some(timeline) if is_looping => timeline.add_tweak(text),
            Some(timeline) if is_following => timeline.note_break(Break::Jump),
            Some(timeline) => timeline.add_edit(&text),
            None => {}
        }
    }

    /// Gives the latest moment a snapshot of its own, by which it can be reached under any later code.
    pub(crate) fn keep_present(&mut self, app: &mut App) {
        if !self.is_in_past() {
            self.mark(|timeline| {
                timeline.note_break(Break::Seam);
                timeline.keep_present(app);
            });
        }
    }

    /// Follows up on the modules that have come, gone or faulted, and on new settings.
    pub(crate) fn catch_up(&mut self, runner: &mut Runner) {
        while let Ok(event) = self.inbox.try_recv() {
            self.on_event(runner, &event);
        }
        runner.follow_modules();
        if runner.take_new_settings() {
            self.record(Recorder::note_jump);
            self.begin_era();
            self.ask_for_retry();
        }
    }

    fn on_event(&mut self, runner: &mut Runner, event: &Event) {
        use Event::{Faulted, Loaded, Merged, Reloaded, Removed};

        if let Reloaded { changes, .. } | Loaded { changes, .. } | Merged { changes, .. } = event {
            self.mark(|timeline| timeline.note_changes(changes));
        }
        match (event, self.running) {
            (Faulted { module, .. }, _) => self.note_fault(module),
            _ if runner.progress.is_seeking() => {}
            // A snapshot does not bring back the modules that a system has added or removed.
            (Loaded { .. } | Removed { .. }, Some(Running::New(_))) => {
                self.mark(Timeline::begin_era)
            }
            (_, Some(_)) => {}
            (Reloaded { module, .. }, None) => {
                self.record(|recorder| recorder.note_reload(module));
                self.note_code(runner);
                self.ask_for_retry();
            }
            (Loaded { .. }, None) => {
                self.record(Recorder::note_jump);
                self.note_code(runner);
                self.ask_for_retry();
            }
            (Merged { .. }, None) => {
                self.record(Recorder::note_jump);
                self.begin_era();
                self.ask_for_retry();
            }
            (Removed { .. }, None) => {
                self.record(Recorder::note_jump);
                self.note_code(runner);
            }
            _ => {}
        }
    }

    fn note_fault(&mut self, module: &str) {
        self.record(Recorder::note_fault);
        let Some(timeline) = &mut self.timeline else { return };
        timeline.note_break(Break::Seam);
        if let Some(Running::New(_)) = self.running {
            let position = timeline.position() - 1;
            timeline.marks.fault = Some(FaultMark { position, module: module.into() });
            timeline.mirror();
        }
    }

    fn note_code(&mut self, runner: &mut Runner) {
        if let Some(timeline) = &mut self.timeline {
            timeline.note_code(hash_of_code(runner));
            self.pass_is_stale = true;
        }
    }

    /// Has the faulting frame run, if the game waits before it for new code.
    fn ask_for_retry(&mut self) {
        if let Some(was_paused) = self.timeline.as_ref().and_then(|it| it.marks.retrying) {
            self.pace_request =
                Some(if was_paused { PaceRequest::StepOnce } else { PaceRequest::Resume });
        }
    }

    pub(super) fn note_jump(&mut self) {
        self.record(Recorder::note_jump);
        self.end_plans();
        self.mark(|timeline| {
            timeline.note_break(Break::Jump);
            timeline.mirror();
        });
    }

    /// Ends any loop, and forgets any frame that was to run again.
    pub(super) fn end_plans(&mut self) {
        self.retry = None;
        self.mark(|timeline| {
            timeline.marks.tweaks.clear();
            timeline.marks.looping = None;
            timeline.marks.retrying = None;
        });
    }

    pub(super) fn follow_asset_edits(&mut self, app: &mut App) {
        if app.host().take_asset_edits() {
            self.begin_era();
        }
    }

    /// Says that frames of the past may no longer lead to what they did.
    fn begin_era(&mut self) {
        self.pass_is_stale = true;
        self.mark(Timeline::begin_era);
    }
}
