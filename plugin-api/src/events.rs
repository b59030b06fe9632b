//! Messages between systems.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use rekindle_abi::{Bytes, Slice, TypeIndex};

use crate::error::OrPanic;
use crate::link::registry::Key;
use crate::link::{Access, Link, answer, call, fetch, raw_call};
use crate::reflect::code::{End, drop_of};
use crate::reflect::pack_value;
use crate::{Error, Reflect, Value};

/// The game's events, by type.
///
/// Each phase sees each event once, at its first run after the phase that sent it, across reloads
/// and whatever the number of fixed steps. There is no backlog for a system that did not look.
///
/// Modules may have versions of an event that differ by added fields and variants, as long as the
/// type is used for nothing else and is not given to `register_type`. Each reads its own version: a
/// field that the sender lacks takes its default, and a variant that the reader lacks is not seen.
///
/// ```
/// use rekindle::prelude::*;
///
/// #[derive(Reflect)]
/// struct Scored(u32);
///
/// let mut app = App::new();
/// app.add_system(Schedule::Update, |app| app.events.send(Scored(3)));
/// app.update(1.0 / 60.0);
/// assert_eq!(app.events.read::<Scored>()[0].0, 3);
/// ```
pub struct Events(pub(crate) Access);

impl Events {
    /// Sends an event.
    #[track_caller]
    pub fn send<E: Reflect>(&self, event: E) {
        self.try_send(event).or_panic();
    }

    /// As [`send`](Self::send). It fails in `build`.
    #[track_caller]
    pub fn try_send<E: Reflect>(&self, event: E) -> Result<(), Error> {
        let link = self.0.link();
        let index = link.number(const { Key::of_event::<E>() })?;
        let mut event = ManuallyDrop::new(event);
        // SAFETY: this is a value of the type with that index, and nothing else drops it.
        unsafe { send(link, index, &raw mut event as *mut u8, const { drop_of::<E>() }) }
    }

    /// The events that this phase sees, oldest first. Between frames, those of the last frame.
    #[track_caller]
    pub fn read<E: Reflect>(&self) -> &[E] {
        let seen = seen(self.0.link(), const { Key::of_event::<E>() });
        // SAFETY: the host gives values of `E`, and moves them only in calls that need the whole
        // `App`. Sending leaves them alone.
        unsafe { Slice { ptr: seen.ptr.cast::<E>(), len: seen.len }.get() }
    }

    /// Makes an event known by its name before the first one is sent or read, as scripts need.
    /// Other modules may still have other versions of it.
    #[track_caller]
    pub fn register<E: Reflect>(&self) {
        self.0.link().number(const { Key::of_event::<E>() }).or_panic();
    }

    /// Sends an event without its Rust type, by its name with or without its crate's. It is
    /// converted as by [`Value::to`], and fields that it leaves out take the values of the type's
    /// `Default`.
    pub fn send_value(&self, name: &str, event: &Value) -> Result<(), Error> {
        let (link, event) = (self.0.link(), pack_value(event)?);
        answer(call!(link.events.send_value(name, &*event))).map(drop)
    }

    /// As [`read`](Self::read), by name. It fails in `build`.
    pub fn read_values(&self, name: &str) -> Result<Vec<Value>, Error> {
        let link = self.0.link();
        match fetch(|sink| call!(link.events.read_values(name, sink)))? {
            Some(Value::List(events)) => Ok(events),
            _ => Ok(Vec::new()),
        }
    }
}

/// Offers an event to the host, and drops it unless the host takes it.
///
/// # Safety
/// It must be of the type that `index` and `drop` are for, and not be used again.
#[inline]
unsafe fn send(
    link: &Link,
    index: TypeIndex,
    event: *mut u8,
    drop: Option<End>,
) -> Result<(), Error> {
    // SAFETY: the caller passes a value of the type with that index.
    let sent = answer(unsafe { raw_call!(link.events.send(index, event)) });
    if let (Err(_), Some(drop)) = (&sent, drop) {
        // SAFETY: the host has left it, and the caller has given it up.
        unsafe { drop(event) }
    }
    sent.map(|_| ())
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn seen(link: &Link, key: Key) -> Bytes {
    let (index, mut seen) = (link.number(key).or_panic(), Slice::EMPTY);
    answer(call!(link.events.read(index, &mut seen))).or_panic();
    seen
}
