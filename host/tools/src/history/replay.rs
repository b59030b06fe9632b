//! `rekindle replay`: takes the frames from a recording, and compares the state with it.
//!
//! `--verify` plays it twice. A plugin's statics and hidden values give the same game in a new
//! process, but not in one that has been restored, as the second pass often is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use rekindle::prelude::Embed;

use super::{Changed, Game};
use crate::history::{
    Backdrop, Frame, HashChanges, Hashes, Reader, Record, Summary, first_difference,
};
use crate::output::{self, Event};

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
}

fn cannot_replay(path: &Path) -> String {
    format!("{} cannot be replayed", path.display())
}

impl Game {
    /// Whether the last frame has run. If so, it says how that went.
    pub(in crate::game) fn replay_is_over(&self) -> bool {
        let over = |replay: &&Replay| replay.next.is_none() && !self.rewind.is_following();
        let replay = self.rewind.replay.as_ref().filter(|_| self.ready).filter(over);
        let tell =
            |replay: &Replay| Event::Replayed { frames: replay.frames, verified: replay.verify };
        replay.map(tell).inspect(output::emit).is_some()
    }

    /// Checks any frame that has just run, and does all that the recording has before the next.
    pub(super) fn advance_replay(&mut self) -> Result<()> {
        let Some(mut replay) = self.rewind.replay.take() else { return Ok(()) };
        let outcome = self.check_frame(&mut replay).and_then(|()| self.read_on(&mut replay));
        self.rewind.replay = Some(replay);
        self.app.host().cancel_exit();
        self.set_seeking(false);
        outcome
    }

    fn check_frame(&mut self, replay: &mut Replay) -> Result<()> {
        let Some(changes) = replay.outcome.take() else { return Ok(()) };
        replay.frames += 1;
        if replay.verify && replay.strayed.is_none() {
            replay.hashes.apply(changes)?;
            let types = replay.hashes.differences(&mut self.app)?;
            replay.strayed = (!types.is_empty()).then_some((self.app.time.frame, types));
        }
        if replay.repeating && replay.frames.is_power_of_two() {
            self.restore_in_place()?;
        }
        Ok(())
    }

    fn restore_in_place(&mut self) -> Result<()> {
        let (backdrop, snapshot) = (Backdrop::of(&mut self.app), self.app.snapshot()?);
        self.enter(&backdrop, &snapshot)
    }

    fn read_on(&mut self, replay: &mut Replay) -> Result<()> {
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
                Record::Check(_) if strayed => return Err(self.verdict(replay, Some(snapshot))),
                Record::Jump(_) | Record::End if strayed => return Err(self.verdict(replay, None)),
                Record::Check(_) if replay.repeating => self.restore_in_place()?,
                Record::Jump(backdrop) => {
                    let jumped = self.jump(backdrop, &snapshot, &replay.summary);
                    jumped.with_context(|| cannot_replay(&replay.path))?;
                    replay.hashes = Hashes::default();
                }
                Record::Edit(text) => {
                    self.redo(&text);
                    self.rewind.note_edit(text);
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

    fn jump(&mut self, mut backdrop: Backdrop, snapshot: &[u8], summary: &Summary) -> Result<()> {
        // These came later, or had gone by then.
        let absent = summary.plugins.iter().filter(|name| !backdrop.plugins.contains(name));
        backdrop.disabled_modules.extend(absent.cloned());
        self.enter(&backdrop, snapshot)?;
        self.rewind.note_jump();
        self.settle(Changed::Something);

        let modules = self.app.modules();
        backdrop.plugins.retain(|name| modules.iter().all(|module| module.name != *name));
        if !backdrop.plugins.is_empty() {
            let dirs = self.settings.plugin_dirs();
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
    fn verdict(&mut self, replay: &mut Replay, recorded: Option<Vec<u8>>) -> anyhow::Error {
        let (frame, types) = replay.strayed.take().unwrap_or_default();
        let snapshot_frame = recorded.as_ref().map(|_| self.app.time.frame);
        let compare = |recorded| first_difference(recorded, self.app.snapshot()?, &types);
        let difference = match recorded.map(compare).transpose() {
            Ok(difference) => difference.flatten(),
            Err(error) => {
                log::error!("the snapshots cannot be compared: {error:#}");
                None
            }
        };
        let error =
            anyhow!("it differs from the recording at frame {frame}, in {}", listed(&types));
        let hint = self.hint(replay);
        output::set_frame(frame);
        output::emit(&Event::Diverged { types, snapshot_frame, difference, hint });
        error
    }

    /// The likely cause, if it is not simply other code.
    fn hint(&self, Replay { repeating, summary, .. }: &Replay) -> Option<String> {
        let plugins = self.app.modules().into_iter().filter(|module| module.path.is_some());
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

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
