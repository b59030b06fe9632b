//! `rekindle replay`: takes the frames from a recording, and compares the state with it.
//!
//! `--verify` plays it twice. A plugin's statics and hidden values give the same game in a new
//! process, but not in one that has been restored, as the second pass often is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use rekindle::event::Event;
use rekindle::{App, Embed, Runner};

use super::History;
use crate::past::{
    Backdrop, Frame, HashChanges, Hashes, Reader, Record, Summary, first_difference,
};

pub struct Replay {
    path: PathBuf,
    reader: Reader,
    summary: Summary,
    verify: bool,
    /// Whether this is the second pass.
    repeating: bool,
    next: Option<Frame>,
    /// What that frame, or the one that is running, should lead to.
    outcome: Option<HashChanges>,
    hashes: Hashes,
    /// How many frames this pass has had.
    frames: u64,
    /// The first frame that differed, and the types in which it did.
    strayed: Option<(u64, Vec<String>)>,
}

impl Replay {
    pub fn open(path: &Path, verify: bool) -> Result<Self> {
        let opened = Reader::open(path).and_then(|mut reader| Ok((reader.survey()?, reader)));
        let (summary, reader) = opened.with_context(|| cannot_replay(path))?;
        if !summary.ended {
            let (path, frames) = (path.display(), summary.frames);
            log::warn!("{path} was cut short; it has {frames} whole frames");
        }
        Ok(Self {
            path: path.to_owned(),
            reader,
            summary,
            verify,
            repeating: false,
            next: None,
            outcome: None,
            hashes: Hashes::default(),
            frames: 0,
            strayed: None,
        })
    }

    pub fn is_repeating(&self) -> bool {
        self.repeating
    }

    pub fn take_frame(&mut self) -> Option<Frame> {
        self.next.take()
    }

    /// The likely cause, if it is not simply other code.
    fn hint(&self, app: &App) -> Option<String> {
        let Self { repeating, summary, .. } = self;
        let plugins = app.modules().into_iter().filter(|module| module.path.is_some());
        let extra: Vec<_> =
            plugins.map(|it| it.name).filter(|name| !summary.plugins.contains(name)).collect();
        if *repeating {
            let hint = "it matched until it was played again with restores, so a plugin depends on \
                        a static, a captured value, a `Transient`, a skipped field, `resume` or \
                        `is_seeking`";
            Some(hint.into())
        } else if !extra.is_empty() {
            Some(format!("it was recorded without {}", listed(&extra)))
        } else if !summary.reloaded.is_empty() {
            Some(format!("{} had a reload while it was recorded", listed(&summary.reloaded)))
        } else {
            None
        }
    }
}

fn cannot_replay(path: &Path) -> String {
    format!("{} cannot be replayed", path.display())
}

impl History {
    /// Whether a replay's last frame has run. If so, the listener is told how that went.
    pub(crate) fn tell_if_replayed(&self) -> bool {
        let Some(replay) = &self.replay else { return false };
        let is_over = replay.next.is_none() && !self.is_following();
        if is_over {
            (self.listener)(&Event::Replayed { frames: replay.frames, verified: replay.verify });
        }
        is_over
    }

    /// Checks any frame that has just run, and does all that the recording has before the next.
    pub(super) fn advance_replay(&mut self, runner: &mut Runner) -> Result<()> {
        let Some(mut replay) = self.replay.take() else { return Ok(()) };
        let outcome =
            self.check_frame(runner, &mut replay).and_then(|()| self.read_on(runner, &mut replay));
        self.replay = Some(replay);
        runner.app.host().cancel_exit();
        runner.app.host().set_seeking(false);
        outcome
    }

    fn check_frame(&mut self, runner: &mut Runner, replay: &mut Replay) -> Result<()> {
        let Some(changes) = replay.outcome.take() else { return Ok(()) };
        replay.frames += 1;
        if replay.verify && replay.strayed.is_none() && !changes.is_unrepeatable() {
            replay.hashes.apply(changes)?;
            let types = replay.hashes.differences(&mut runner.app)?;
            replay.strayed = (!types.is_empty()).then_some((runner.app.time.frame, types));
        }
        if replay.repeating && replay.frames.is_power_of_two() {
            self.restore_in_place(runner)?;
        }
        Ok(())
    }

    fn restore_in_place(&mut self, runner: &mut Runner) -> Result<()> {
        let (backdrop, snapshot) = (Backdrop::of(&mut runner.app), runner.app.snapshot()?);
        self.enter(runner, &backdrop, &snapshot)
    }

    fn read_on(&mut self, runner: &mut Runner, replay: &mut Replay) -> Result<()> {
        loop {
            let mut read = || replay.reader.next().with_context(|| cannot_replay(&replay.path));
            let (record, snapshot) = read()?.unwrap_or((Record::End, Vec::new()));
            let strayed = replay.strayed.is_some();
            match record {
                Record::Frame(frame) => {
                    if let Some((Record::Done(changes), _)) = read()? {
                        (replay.next, replay.outcome) = (Some(frame), Some(changes));
                        return Ok(());
                    }
                }
                Record::Check(_) if strayed => {
                    return Err(self.verdict(runner, replay, Some(snapshot)));
                }
                Record::Jump(_) | Record::End if strayed => {
                    return Err(self.verdict(runner, replay, None));
                }
                Record::Check(_) if replay.repeating => self.restore_in_place(runner)?,
                Record::Jump(backdrop) => {
                    let jumped = self.jump(runner, backdrop, &snapshot, &replay.summary);
                    jumped.with_context(|| cannot_replay(&replay.path))?;
                    replay.hashes = Hashes::default();
                }
                Record::Edit(text) => {
                    self.redo(&mut runner.app, &text);
                    self.note_edit(|| text);
                }
                Record::End if replay.verify && !replay.repeating => {
                    (replay.repeating, replay.frames) = (true, 0);
                    replay.reader.start_over()?;
                }
                Record::End => return Ok(()),
                Record::Check(_) | Record::Done(_) | Record::Reload(_) => {}
            }
        }
    }

    fn jump(
        &mut self,
        runner: &mut Runner,
        mut backdrop: Backdrop,
        snapshot: &[u8],
        summary: &Summary,
    ) -> Result<()> {
        // These came later, or had gone by then.
        let absent = summary.plugins.iter().filter(|name| !backdrop.plugins.contains(name));
        backdrop.disabled_modules.extend(absent.cloned());
        self.enter(runner, &backdrop, snapshot)?;
        self.note_jump();
        self.catch_up(runner);

        let modules = runner.app.modules();
        backdrop.plugins.retain(|name| modules.iter().all(|module| module.name != *name));
        if !backdrop.plugins.is_empty() {
            let dirs = runner.settings.plugin_dirs();
            let dirs: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
            bail!(
                "it needs {}, which did not load from {}; name the folder of its plugins after the file",
                listed(&backdrop.plugins),
                dirs.join(", ")
            );
        }
        Ok(())
    }

    /// Tells where the replay differs, by any snapshot that the game should be equal to now.
    fn verdict(
        &mut self,
        runner: &mut Runner,
        replay: &mut Replay,
        recorded: Option<Vec<u8>>,
    ) -> anyhow::Error {
        let (frame, types) = replay.strayed.take().unwrap_or_default();
        let snapshot_frame = recorded.as_ref().map(|_| runner.app.time.frame);
        let compare = |recorded| first_difference(recorded, runner.app.snapshot()?, &types);
        let difference = match recorded.map(compare).transpose() {
            Ok(difference) => difference.flatten(),
            Err(error) => {
                log::error!("the snapshots cannot be compared: {error:#}");
                None
            }
        };
        let error =
            anyhow!("it differs from the recording at frame {frame}, in {}", listed(&types));
        let hint = replay.hint(&runner.app);
        runner.progress.set_frame(frame);
        (self.listener)(&Event::Diverged { types, snapshot_frame, difference, hint });
        error
    }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
