//! A snapshot, and the frames and edits that followed it.

use rekindle::__host::pack;
use rekindle::{AssetStanding, InputEvent};
use serde::{Deserialize, Serialize};

use super::pages::{Charge, Meter, Pages};
use super::{Backdrop, Frame};

/// What a small allocation costs beyond its bytes.
const OVERHEAD: usize = 32;

#[derive(Serialize, Deserialize, Clone, Copy)]
pub struct Label {
    /// Changes whenever the segment does, other than by growing.
    pub id: u64,
    /// The position of its snapshot.
    pub start: u64,
    /// Stands for the code, settings and assets that it was played with.
    pub era: u64,
    /// How many migrations the game had been through when its snapshot was taken or last upgraded.
    pub migrations: u64,
    /// Whether its state came from elsewhere than the frames before it.
    pub jump: bool,
}

pub struct Segment {
    pub label: Label,
    pub backdrop: Backdrop,
    pub(super) snapshot: Pages,
    /// The first leads to the position after `start`.
    frames: Vec<Frame>,
    /// Each with the position at which it was made.
    edits: Vec<(u64, String)>,
    seconds: f64,
    charge: Charge,
}

impl Segment {
    pub(super) fn new(label: Label, backdrop: Backdrop, snapshot: Pages, meter: &Meter) -> Self {
        let (frames, edits, charge) = (Vec::new(), Vec::new(), meter.charge(0));
        let mut segment = Self { label, backdrop, snapshot, frames, edits, seconds: 0.0, charge };
        segment.take_all();
        segment
    }

    pub fn snapshot(&self) -> Vec<u8> {
        self.snapshot.parts().concat()
    }

    /// The position after its last frame.
    pub fn end(&self) -> u64 {
        self.label.start + self.frames.len() as u64
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The frame that leads on from a position.
    pub fn frame_after(&self, position: u64) -> Option<&Frame> {
        self.frames.get(usize::try_from(position.checked_sub(self.label.start)?).ok()?)
    }

    pub fn edits_at(&self, position: u64) -> impl Iterator<Item = &str> {
        let first = self.edits.partition_point(|(at, _)| *at < position);
        self.edits[first..].iter().take_while(move |(at, _)| *at == position).map(|it| &*it.1)
    }

    /// How long its frames after a position last.
    pub fn seconds_after(&self, position: u64) -> f64 {
        match position.saturating_sub(self.label.start) {
            0 => self.seconds,
            past => self.frames.iter().skip(past as usize).map(|it| f64::from(it.delta)).sum(),
        }
    }

    pub(super) fn add_frame(&mut self, frame: Frame) {
        // A list has room for up to twice what it holds.
        let input = frame.input.capacity() * size_of::<InputEvent>();
        self.charge.add(2 * size_of::<Frame>() + OVERHEAD + input + weight(&frame.assets));
        self.seconds += f64::from(frame.delta);
        self.frames.push(frame);
    }

    pub(super) fn add_edit(&mut self, text: String) {
        self.charge.add(2 * size_of::<(u64, String)>() + OVERHEAD + text.capacity());
        self.edits.push((self.end(), text));
    }

    /// Has `rewrite` say which edits take the place of each.
    pub(super) fn rewrite_edits(&mut self, rewrite: impl FnOnce(&[String]) -> Vec<Vec<String>>) {
        let (positions, texts): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.edits).into_iter().unzip();
        for (position, texts) in positions.into_iter().zip(rewrite(&texts)) {
            self.edits.extend(texts.into_iter().map(|text| (position, text)));
        }
    }

    /// Moves what follows a position to the `heir`, if there is one. The edits at it stay.
    pub(super) fn split(&mut self, position: u64, mut heir: Option<&mut Self>) {
        let (frames, edits) = self.take_all();
        let mut edits = edits.into_iter().peekable();
        let frames = [None].into_iter().chain(frames.into_iter().map(Some));
        for (at, frame) in (self.label.start..).zip(frames) {
            let owner = if at <= position { Some(&mut *self) } else { heir.as_deref_mut() };
            let Some(owner) = owner else { break };
            frame.into_iter().for_each(|frame| owner.add_frame(frame));
            while let Some((_, text)) = edits.next_if(|(made, _)| *made == at) {
                owner.add_edit(text);
            }
        }
    }

    fn take_all(&mut self) -> (Vec<Frame>, Vec<(u64, String)>) {
        let Backdrop { plugins, faulted, disabled_modules, disabled_systems, assets } =
            &self.backdrop;
        let texts =
            plugins.len() + 2 * faulted.len() + disabled_modules.len() + disabled_systems.len();
        let texts = texts * (2 * size_of::<String>() + OVERHEAD) + pack(&self.backdrop).len();
        self.charge.set(2 * size_of::<Self>() + texts + weight(assets));
        self.seconds = 0.0;
        (std::mem::take(&mut self.frames), std::mem::take(&mut self.edits))
    }
}

fn weight(assets: &Vec<AssetStanding>) -> usize {
    let texts = assets.iter().map(|asset| pack(asset).len() + 2 * OVERHEAD).sum::<usize>();
    assets.capacity() * size_of::<AssetStanding>() + texts
}
