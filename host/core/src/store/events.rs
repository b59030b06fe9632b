//! Events, and which phase sees which.
//!
//! While there are events, each run of a phase takes a tick, and an event is stamped with the tick
//! at which it was sent. A run sees the stamps from its phase's previous run up to its own.

use std::ops::Range;
use std::sync::Arc;

use rekindle_abi::{Entity, Slice, TypeIndex};
use rekindle_api::{Error, Reflect, Schedule};
use xxhash_rust::xxh3::xxh3_64;

use super::{Column, Repr, World};
use crate::code::logging::say;

/// How many events of a type may be sent between two phases.
const MAX_SENT: usize = 1 << 24;
/// How many events of a type wait for a fixed step, once all other phases have seen them.
const MAX_BACKLOG: usize = 1 << 16;

#[derive(Reflect, Clone, Copy, Default)]
pub struct EventClock {
    tick: u64,
    /// By phase.
    last_run: [u64; 10],
    /// The tick at which the frame began.
    frame_start: u64,
    /// The stamps that are seen now, from the first up to the second.
    pub window: (u64, u64),
}

pub struct EventQueue {
    /// What can be read, with a stamp for each, in rising order.
    log: Column,
    stamps: Vec<u64>,
    /// Sent at the present tick. They stand apart so that sending moves nothing that is being read.
    sent: Column,
    warned: bool,
}

/// Whether a key is one from [`World::event_keys`].
pub fn is_event_key(key: Entity) -> bool {
    key.generation == 0 && key.index != 0
}

impl EventQueue {
    fn new(repr: &Arc<Repr>) -> Self {
        Self { log: Column::new(repr), stamps: Vec::new(), sent: Column::new(repr), warned: false }
    }

    /// A queue from a snapshot.
    pub fn restored(
        log: Column,
        stamps: Vec<u64>,
        sent: Column,
        clock: &EventClock,
    ) -> Result<Self, Error> {
        if stamps.len() != log.len() || !stamps.iter().chain([&clock.tick]).is_sorted() {
            return Err(Error::new("some events are out of order"));
        }
        Ok(Self { log, stamps, sent, warned: false })
    }

    pub fn stamps(&self) -> &[u64] {
        &self.stamps
    }

    /// What can be read, and what has been sent since.
    pub fn columns(&self) -> [&Column; 2] {
        [&self.log, &self.sent]
    }

    pub(super) fn columns_mut(&mut self) -> [&mut Column; 2] {
        [&mut self.log, &mut self.sent]
    }

    pub fn is_empty(&self) -> bool {
        self.log.len() + self.sent.len() == 0
    }

    /// Each event's stamp and packed value, oldest first. `now` stamps those that have none yet.
    pub fn packed(&self, now: &EventClock) -> Result<Vec<(u64, Vec<u8>)>, Error> {
        let rows =
            self.columns().into_iter().flat_map(|all| (0..all.len()).map(move |row| (all, row)));
        let pack = |(stamp, (column, row)): (u64, (&Column, usize))| {
            let mut packed = Vec::new();
            column.encode(row..row + 1, &mut packed).map(|()| (stamp, packed))
        };
        self.all_stamps(now).zip(rows).map(pack).collect()
    }

    /// The stamps that [`packed`](Self::packed) gives.
    pub fn all_stamps(&self, now: &EventClock) -> impl Iterator<Item = u64> {
        self.stamps.iter().copied().chain(std::iter::repeat_n(now.tick, self.sent.len()))
    }

    #[inline]
    fn check_room(&self) -> Result<(), Error> {
        if self.sent.len() < MAX_SENT {
            return Ok(());
        }
        Err(Error::new(format!(
            "{MAX_SENT} `{}` events have been sent with no phase between; send fewer",
            self.sent.repr().short_name()
        )))
    }

    fn between(&self, from: u64, to: u64) -> Range<usize> {
        let at = |stamp| self.stamps.partition_point(|&other| other < stamp);
        at(from.min(to))..at(to)
    }
}

impl World {
    /// # Safety
    /// `value` must be a value of the type. It is moved, unless this fails.
    pub unsafe fn send(&mut self, ty: TypeIndex, value: *const u8) -> Result<(), Error> {
        let store = &mut self.stores[ty as usize];
        let repr = store.repr.as_ref().expect("the type has been registered");
        let queue = store.events.get_or_insert_with(|| EventQueue::new(repr));
        queue.check_room()?;
        if queue.is_empty() {
            self.eventful.push(ty);
        }
        queue.sent.reserve(1);
        // SAFETY: there is room, and `value` is of the queue's type and is moved.
        unsafe { queue.sent.push(value) };
        Ok(())
    }

    /// The event of this type that has just been sent, packed.
    pub fn last_sent(&self, ty: TypeIndex) -> Result<Vec<u8>, Error> {
        let (sent, mut packed) = (&self.events(ty).expect("one was sent").sent, Vec::new());
        sent.encode(sent.len() - 1..sent.len(), &mut packed).map(|()| packed)
    }

    /// Adds a packed event that was sent at `stamp`, or now. No event of the type may be later, and
    /// one of the past moves those that can be read.
    pub fn add_event(
        &mut self,
        ty: TypeIndex,
        stamp: Option<u64>,
        packed: &[u8],
    ) -> Result<(), Error> {
        let repr = Arc::clone(self.known(ty));
        let mut value = Column::decode(&repr, packed, 1)?;
        let queue = self.stores[ty as usize].events.get_or_insert_with(|| EventQueue::new(&repr));
        queue.check_room()?;
        if queue.is_empty() {
            self.eventful.push(ty);
        }
        match stamp.filter(|&stamp| stamp < self.event_clock.tick) {
            Some(stamp) => {
                queue.log.append(&mut value);
                queue.stamps.push(stamp);
            }
            None => queue.sent.append(&mut value),
        }
        Ok(())
    }

    /// The events that are seen now. The length counts values.
    pub fn read_events(&self, ty: TypeIndex) -> Slice<u8> {
        self.events(ty).map_or(Slice::EMPTY, |queue| {
            let seen = queue.between(self.event_clock.window.0, self.event_clock.window.1);
            Slice { ptr: queue.log.at(seen.start), len: seen.len() }
        })
    }

    /// How many events are seen now, and those events packed.
    pub fn pack_seen_events(&self, ty: TypeIndex) -> Result<(usize, Vec<u8>), Error> {
        let Some(queue) = self.events(ty) else { return Ok((0, Vec::new())) };
        let (from, to) = self.event_clock.window;
        let (seen, mut packed) = (queue.between(from, to), Vec::new());
        queue.log.encode(seen.clone(), &mut packed).map(|()| (seen.len(), packed))
    }

    pub fn events(&self, ty: TypeIndex) -> Option<&EventQueue> {
        self.stores[ty as usize].events.as_ref().filter(|queue| !queue.is_empty())
    }

    /// A key for each pending event, by column, under which parts of it can be parked. No entity has
    /// such an id, and an event keeps it for as long as it is pending.
    pub fn event_keys(&self, ty: TypeIndex) -> Vec<(&Column, Vec<Entity>)> {
        let Some(queue) = self.events(ty) else { return Vec::new() };
        let stamps: Vec<_> = queue.all_stamps(&self.event_clock).collect();
        let key = |stamp: u64, turn: usize| {
            let index = (xxh3_64(&stamp.to_le_bytes()) as u32).wrapping_add(turn as u32);
            Entity { index: index.max(1), generation: 0 }
        };
        let batches = stamps.chunk_by(|a, b| a == b);
        let mut keys = batches.flat_map(|batch| (0..batch.len()).map(|turn| key(batch[0], turn)));
        queue.columns().map(|column| (column, keys.by_ref().take(column.len()).collect())).into()
    }

    pub fn set_events(&mut self, ty: TypeIndex, mut queue: Option<EventQueue>) {
        for column in queue.iter_mut().flat_map(EventQueue::columns_mut) {
            column.relabel(self.known(ty));
        }
        self.stores[ty as usize].events = queue;
        self.eventful.retain(|&other| other != ty);
        self.eventful.extend(self.events(ty).map(|_| ty));
    }

    pub(super) fn list_eventful(&mut self) {
        let all = 0..self.stores.len() as TypeIndex;
        self.eventful = all.filter(|&ty| self.events(ty).is_some()).collect();
    }

    pub fn has_events(&self) -> bool {
        !self.eventful.is_empty()
    }

    /// Makes what has been sent readable, and takes a tick.
    fn tick(&mut self) -> u64 {
        let tick = self.event_clock.tick;
        for &ty in &self.eventful {
            let Some(queue) = &mut self.stores[ty as usize].events else { continue };
            queue.log.append(&mut queue.sent);
            queue.stamps.resize(queue.log.len(), tick);
        }
        self.event_clock.tick = tick.saturating_add(1);
        self.event_clock.tick
    }

    pub fn begin_phase(&mut self, phase: Schedule) {
        let tick = self.tick();
        let clock = &mut self.event_clock;
        clock.window = (std::mem::replace(&mut clock.last_run[phase as usize], tick), tick);
    }

    /// Drops the events that every phase has seen.
    pub fn begin_frame(&mut self) {
        let clock = &mut self.event_clock;
        clock.frame_start = clock.tick;
        let seen_by = |fixed: bool| {
            let phases = Schedule::ALL.into_iter().filter(|phase| fixed || !phase.is_fixed());
            phases.map(|phase| clock.last_run[phase as usize]).min().unwrap_or(0)
        };
        let (by_all, by_most) = (seen_by(true), seen_by(false));
        self.eventful.retain(|&ty| {
            let Some(queue) = &mut self.stores[ty as usize].events else { return false };
            let backlog = queue.between(by_all, by_most);
            let lost = backlog.len().saturating_sub(MAX_BACKLOG);
            if lost > 0 && !std::mem::replace(&mut queue.warned, true) {
                say!(
                    warn,
                    target: "rekindle",
                    "more than {MAX_BACKLOG} `{}` events wait for a fixed step; the oldest are dropped",
                    queue.log.repr().short_name()
                );
            }
            queue.log.drop_front(backlog.start + lost);
            queue.stamps.drain(..backlog.start + lost);
            !queue.is_empty()
        });
    }

    /// Shows the frame's events to code that runs between frames.
    pub fn end_frame(&mut self) {
        self.event_clock.window = (self.event_clock.frame_start, self.tick());
    }
}
