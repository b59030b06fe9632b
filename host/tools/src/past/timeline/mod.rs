//! The recent past, within a budget of memory.
//!
//! A position counts the frames that have been played, whatever became of the game's clock. The
//! state at a position includes the edits that were made there.

mod find;
mod upgrade;

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rekindle::App;
use rekindle::prelude::Embed;
use serde::{Deserialize, Serialize};

use super::mirror::{Mirror, Remains};
use super::pages::{Index, Meter, Pager};
use super::segment::Label;
use super::{Backdrop, Frame, HashChanges, Record, Segment};
use crate::Edit;
use crate::units::size;

/// The frames between two snapshots.
const INTERVAL: usize = 60;
/// There are fewer, down to the shortest interval, once they have taken this long to run.
const LONGEST_SEEK: Duration = Duration::from_millis(40);
const SHORTEST_INTERVAL: usize = 15;
/// There are more if snapshots would come to more than so many bytes a frame.
const BYTES_A_FRAME: usize = 100_000;
/// There are also more if snapshots would take longer than this for each, 1% of a sixtieth of a second.
const TIME_A_FRAME: Duration = Duration::from_micros(167);
/// How many of the last segments outlast a crash, if they fit the budget.
const MIRRORED: usize = 6;

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub struct Stretch {
    pub from: u64,
    pub to: u64,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct FaultMark {
    /// Just before the frame.
    pub position: u64,
    pub module: String,
}

/// Why the frames and edits so far would not lead to the game as it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    /// They led to it under other code, or through a fault.
    Seam,
    /// Its state has come from elsewhere.
    Jump,
}

/// What outlasts a crash, beside the segments.
#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Marks {
    era: u64,
    /// A hash of the builds that run.
    code: u64,
    next_id: u64,
    /// How many reloads have changed the state, and the former and present names of what they renamed.
    migrations: u64,
    renamings: Vec<(String, String)>,
    /// Where the game is, if that is in the past.
    past: Option<u64>,
    pub looping: Option<Stretch>,
    /// The edits that were made during the loop, which each pass starts with.
    pub tweaks: Vec<String>,
    pub fault: Option<FaultMark>,
    /// Present while the next frame is to be the faulting one, with whether the game was paused.
    pub retrying: Option<bool>,
}

pub struct Timeline {
    /// In order. There is a gap only after that of a fault.
    segments: VecDeque<Segment>,
    position: u64,
    pub marks: Marks,
    /// The next frame needs a snapshot first.
    pub broken: Option<Break>,
    budget: usize,
    meter: Meter,
    index: Index,
    /// How many migrations all segments have followed, and the pages of the one that did so last.
    upgraded: u64,
    upgraded_pages: Index,
    mirror: Option<Mirror>,
    /// The frames since the last try at a snapshot, the time that they took, and its size.
    since: (usize, Duration, usize),
    /// What the last two snapshots took. The lesser counts, since the thread may have been preempted.
    costs: [Duration; 2],
    /// Why the last try failed.
    pub failure: Option<String>,
}

impl Timeline {
    /// With a `folder`, it keeps there what the next process would need.
    pub fn new(position: u64, budget: usize, folder: Option<&Path>) -> Self {
        Self {
            segments: VecDeque::new(),
            // A snapshot may claim any frame, and positions must not wrap.
            position: position.min(u64::MAX / 2),
            marks: Marks::default(),
            broken: Some(Break::Jump),
            budget,
            meter: Meter::default(),
            index: Index::default(),
            upgraded: 0,
            upgraded_pages: Index::default(),
            mirror: folder.map(Mirror::new),
            since: Default::default(),
            costs: Default::default(),
            failure: None,
        }
    }

    /// Takes up what the last process kept, and marks the frame that it died in.
    pub fn recall(&mut self, app: &mut App) -> Result<()> {
        let remains = self.mirror.as_mut().map(|mirror| mirror.read(&self.meter)).transpose()?;
        let Some(Remains { segments, marks, in_frame }) = remains.flatten() else { return Ok(()) };
        (self.segments, self.marks) = (segments.into(), marks);
        let Some(last) = self.segments.back() else { return Ok(()) };
        self.position = self.marks.past.unwrap_or(last.end());
        if in_frame && self.marks.past.is_none() {
            let (then, now) = (&last.backdrop, Backdrop::of(app));
            let runs =
                |at: &Backdrop, name| at.plugins.contains(name) && at.fault_of(name).is_none();
            let module = then.plugins.iter().find(|name| runs(then, name) && !runs(&now, name));
            let module = module.cloned().unwrap_or_default();
            self.marks.fault = Some(FaultMark { position: last.end() - 1, module });
        }
        self.trim();
        Ok(())
    }

    pub fn set_position(&mut self, position: u64) {
        self.position = position;
    }

    pub fn note_break(&mut self, kind: Break) {
        self.broken = self.broken.max(Some(kind));
    }

    /// From now on, frames of the past may not run as they did.
    pub fn begin_era(&mut self) {
        self.marks.era += 1;
        self.note_break(Break::Seam);
        self.mirror();
    }

    /// Notes that builds have come or gone. The same bytes, as after a reset, run as they did.
    pub fn note_code(&mut self, code: u64) {
        match std::mem::replace(&mut self.marks.code, code) == code {
            true => self.note_break(Break::Seam),
            false => self.begin_era(),
        }
    }

    /// Makes ready for a frame that is played for the first time.
    pub fn prepare(&mut self, app: &mut App) {
        self.drop_future();
        let (frames, work, bytes) = self.since;
        let due = frames >= INTERVAL || (frames >= SHORTEST_INTERVAL && work >= LONGEST_SEEK);
        let cost = self.costs[0].min(self.costs[1]);
        let is_affordable = frames >= bytes / BYTES_A_FRAME && TIME_A_FRAME * frames as u32 >= cost;
        if (due && is_affordable) || self.is_newly_broken() {
            self.cut(app);
        }
    }

    /// Sees that the game as it is now can be reached again, if this is the latest moment.
    pub fn keep_present(&mut self, app: &mut App) {
        if self.is_newly_broken() && !self.is_in_past() && self.marks.looping.is_none() {
            self.cut(app);
        }
    }

    fn is_newly_broken(&self) -> bool {
        self.broken.is_some() && self.failure.is_none()
    }

    pub fn begin_frame(&mut self, frame: &Frame) {
        self.position += 1;
        if let Some(last) = self.segments.back_mut() {
            last.add_frame(frame.clone());
            self.append(|| Record::Frame(frame.clone()));
        }
    }

    pub fn end_frame(&mut self, took: Duration) {
        self.since = (self.since.0 + 1, self.since.1 + took, self.since.2);
        self.append(|| Record::Done(HashChanges::default()));
    }

    pub fn add_edit(&mut self, text: &str) {
        self.drop_future();
        if let Some(last) = self.segments.back_mut() {
            last.add_edit(text.into());
            self.append(|| Record::Edit(text.into()));
        }
    }

    /// Adds an edit to each pass of the loop. A later value for an address replaces an earlier one.
    pub fn add_tweak(&mut self, text: String) {
        let address = |text: &str| match Edit::from_text(text) {
            Ok(Edit::Set { address, .. }) => Some(address),
            _ => None,
        };
        let replaced = address(&text);
        self.marks.tweaks.retain(|other| replaced.is_none() || address(other) != replaced);
        self.marks.tweaks.push(text);
        self.mirror();
    }

    fn append(&mut self, record: impl FnOnce() -> Record) {
        if let Some(mirror) = self.mirror.as_mut().filter(|_| !self.segments.is_empty()) {
            let outcome = mirror.append(&record());
            self.check_mirror(outcome);
        }
        if self.trim() {
            self.mirror();
        }
    }

    fn drop_future(&mut self) {
        if !self.is_in_past() {
            return;
        }
        let (position, id) = (self.position, self.next_id());
        self.segments.retain(|segment| segment.label.start <= position);
        if let Some(last) = self.segments.back_mut() {
            last.split(position, None);
            last.label.id = id;
            self.since.0 = last.frames().len();
        }
        self.marks.fault.take_if(|fault| fault.position >= position);
        self.mirror();
    }

    /// Starts a segment with the game as it is.
    fn cut(&mut self, app: &mut App) {
        let jump = self.broken == Some(Break::Jump);
        match self.take(app, self.marks.era, jump) {
            Ok(segment) => {
                (self.broken, self.failure) = (None, None);
                self.segments.push_back(segment);
                self.trim();
            }
            Err(error) => {
                while self.drop_oldest() {}
                if self.failure.replace(error.to_string()).is_none() {
                    log::warn!("no history is being kept: {error}");
                }
            }
        }
        self.mirror();
    }

    /// Gives the position that the game is at a snapshot of its own, for a loop to start from.
    pub fn pin(&mut self, app: &mut App) -> Result<()> {
        let position = self.position;
        let label = self.holder(position).map(|segment| segment.label);
        let Some(label) = label.filter(|label| label.start < position) else { return Ok(()) };
        let (mut heir, id) = (self.take(app, label.era, false)?, self.next_id());
        let at = self.segments.iter().position(|segment| segment.label.id == label.id);
        let Some(at) = at else { bail!(self.too_small()) };
        self.segments[at].split(position, Some(&mut heir));
        self.segments[at].label.id = id;
        self.segments.insert(at + 1, heir);
        self.trim();
        Ok(())
    }

    /// Takes a snapshot, and makes room for it as it grows.
    fn take(&mut self, app: &mut App, era: u64, jump: bool) -> Result<Segment> {
        let mut pager = Some(Pager::new(&self.meter, std::mem::take(&mut self.index)));
        self.since = Default::default();
        let start = Instant::now();
        app.host().snapshot_parts(&mut |part| {
            self.since.2 += part.len();
            pager.iter_mut().for_each(|pager| pager.add(part));
            self.trim();
            pager.take_if(|_| self.meter.bytes() > self.budget);
        })?;
        self.costs = [self.costs[1], start.elapsed()];
        let Some((pages, index)) = pager.map(Pager::finish) else { bail!(self.too_small()) };
        let label = Label {
            id: self.next_id(),
            start: self.position,
            era,
            migrations: self.marks.migrations,
            jump,
        };
        let segment = Segment::new(label, Backdrop::of(app), pages, &self.meter);
        self.trim();
        ensure!(self.meter.bytes() <= self.budget, self.too_small());
        self.index = index;
        Ok(segment)
    }

    fn too_small(&self) -> String {
        let (needed, budget) = (size(self.since.2 as u64), size(self.budget as u64));
        format!("a snapshot takes {needed}, which {budget} have no room for; raise `--history`")
    }

    fn next_id(&mut self) -> u64 {
        self.marks.next_id += 1;
        self.marks.next_id
    }

    /// Keeps to the budget, and says whether that took anything.
    fn trim(&mut self) -> bool {
        let over = self.meter.bytes() > self.budget;
        while self.meter.bytes() > self.budget && self.drop_oldest() {}
        over
    }

    /// Those of the fault and the loop go only just before the last.
    fn drop_oldest(&mut self) -> bool {
        let older = self.segments.len().saturating_sub(1);
        let unmarked = self.segments.iter().take(older).position(|it| !self.is_marked(it));
        let dropped = self.segments.remove(unmarked.unwrap_or(0)).is_some();
        if unmarked.is_none() {
            (self.marks.fault, self.marks.looping) = (None, None);
        }
        if self.segments.is_empty() {
            self.note_break(Break::Jump);
        }
        dropped
    }

    fn is_marked(&self, segment: &Segment) -> bool {
        let Marks { fault, looping, .. } = &self.marks;
        fault.as_ref().is_some_and(|fault| segment.frame_after(fault.position).is_some())
            || looping.is_some_and(|it| segment.label.start < it.to && segment.end() >= it.from)
    }

    /// Brings the copy that outlasts a crash up to date.
    pub fn mirror(&mut self) {
        self.mirror_last(MIRRORED, self.budget);
    }

    /// Has that copy hold as much as it can. Segments share no pages there, so it has a limit.
    pub fn mirror_all(&mut self) {
        self.mirror_last(usize::MAX, self.budget.saturating_mul(MIRRORED));
    }

    fn mirror_last(&mut self, count: usize, budget: usize) {
        let Some(mut mirror) = self.mirror.take() else { return };
        self.marks.past = self.is_in_past().then_some(self.position);
        let (mut kept, mut bytes) = (Vec::new(), 0);
        for (age, segment) in self.segments.iter().rev().enumerate() {
            bytes += if age < count { segment.snapshot.len() } else { 0 };
            let recent = age == 0 || (age < count && bytes <= budget);
            if recent || self.is_marked(segment) {
                kept.push(segment);
            }
        }
        kept.reverse();
        let outcome = mirror.keep(&kept, &self.marks);
        self.mirror = Some(mirror);
        self.check_mirror(outcome);
    }

    fn check_mirror(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            log::warn!("the history will not outlast a crash: {error:#}");
            self.mirror.take().into_iter().for_each(Mirror::discard);
        }
    }
}
