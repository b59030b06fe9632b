//! The thread-local and fiber-local slots that images take.
//!
//! Windows does not free them with their library, and goes on calling a fiber slot's destructor
//! after its code has gone. No lock here is held across a call to the system, which holds its own
//! while it calls a destructor.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use windows_sys::Win32::System::Threading::{
    FLS_OUT_OF_INDEXES, FlsAlloc, FlsFree, FlsGetValue, FlsSetValue, TLS_OUT_OF_INDEXES, TlsAlloc,
    TlsFree,
};
use windows_sys::core::BOOL;

use super::hooks::IMAGES;
use crate::lock;
use crate::usage::{Need, Usage};

type Destructor = unsafe extern "system" fn(*const c_void);

macro_rules! relays {
    ($($index:literal)*) => { [$(relay::<$index>),*] };
}

/// What Windows calls in place of images' destructors. A destructor is not told its slot, so each
/// slot needs a function of its own.
const RELAYS: [Destructor; 32] = relays!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
);

static THREAD_SLOTS: Mutex<BTreeMap<u32, Arc<Usage>>> = Mutex::new(BTreeMap::new());
static FIBER_SLOTS: Mutex<BTreeMap<u32, FiberSlot>> = Mutex::new(BTreeMap::new());
/// Where each of [`RELAYS`] leads.
static TARGETS: Mutex<[Option<Target>; RELAYS.len()]> = Mutex::new([const { None }; _]);

type Target = (Arc<Usage>, Destructor);

struct FiberSlot {
    owner: Arc<Usage>,
    destructor: Option<Destructor>,
    /// With none to spare, Windows has the destructor itself.
    relay: Option<Relay>,
}

/// The use of one of [`RELAYS`].
struct Relay(usize);

impl Relay {
    fn to(target: Target) -> Option<Self> {
        let mut targets = lock(&TARGETS);
        let index = targets.iter().position(Option::is_none)?;
        targets[index] = Some(target);
        Some(Self(index))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        lock(&TARGETS)[self.0] = None;
    }
}

/// The value leaks if its image is being closed, or has gone.
unsafe extern "system" fn relay<const INDEX: usize>(value: *const c_void) {
    let Some((owner, destroy)) = lock(&TARGETS)[INDEX].clone() else { return };
    if let Some(_hold) = owner.hold(Need::Destructors) {
        // SAFETY: the image asked for this call, and is held.
        unsafe { destroy(value) };
    }
}

/// The image that holds `address`, or else the one that is calling.
fn owner_of(address: usize) -> Option<Arc<Usage>> {
    IMAGES.find(address).map(|image| Arc::clone(&image.usage))
}

pub extern "system" fn take_thread_slot() -> u32 {
    let owner = owner_of(0);
    // SAFETY: it has no preconditions.
    let slot = unsafe { TlsAlloc() };
    if let Some(owner) = owner.filter(|_| slot != TLS_OUT_OF_INDEXES) {
        lock(&THREAD_SLOTS).insert(slot, owner);
    }
    slot
}

pub unsafe extern "system" fn free_thread_slot(slot: u32) -> BOOL {
    lock(&THREAD_SLOTS).remove(&slot);
    // SAFETY: this is the caller's argument to this very function.
    unsafe { TlsFree(slot) }
}

pub unsafe extern "system" fn take_fiber_slot(destructor: Option<Destructor>) -> u32 {
    let owner = owner_of(destructor.map_or(0, |function| function as usize));
    let relay = owner.clone().zip(destructor).and_then(Relay::to);
    // SAFETY: this is the caller's argument to this very function, or a relay that leads to it.
    let slot = unsafe { FlsAlloc(relay.as_ref().map(|it| RELAYS[it.0]).or(destructor)) };
    if let Some(owner) = owner.filter(|_| slot != FLS_OUT_OF_INDEXES) {
        lock(&FIBER_SLOTS).insert(slot, FiberSlot { owner, destructor, relay });
    }
    slot
}

pub unsafe extern "system" fn free_fiber_slot(slot: u32) -> BOOL {
    // Its relay is called for each value that is left.
    let _record = lock(&FIBER_SLOTS).remove(&slot);
    // SAFETY: this is the caller's argument to this very function.
    unsafe { FlsFree(slot) }
}

/// Destroys this thread's values in an image's fiber slots.
///
/// # Safety
/// The image must be held, and have no frame on this thread's stack.
pub unsafe fn destroy_fiber_locals(image: &Arc<Usage>) {
    let slots: Vec<_> = (lock(&FIBER_SLOTS).iter())
        .filter(|(_, it)| Arc::ptr_eq(&it.owner, image))
        .filter_map(|(slot, it)| Some((*slot, it.destructor?)))
        .collect();
    for (slot, destroy) in slots {
        // SAFETY: the image that has the destructor is still mapped. The slot is emptied first, so
        // the value is destroyed once.
        unsafe {
            let value = FlsGetValue(slot);
            if !value.is_null() && FlsSetValue(slot, ptr::null()) != 0 {
                destroy(value);
            }
        }
    }
}

/// Whether Windows could call straight into an image at the end of any thread.
pub fn has_bare_destructor(image: &Arc<Usage>) -> bool {
    let is_bare = |it: &FiberSlot| it.destructor.is_some() && it.relay.is_none();
    lock(&FIBER_SLOTS).values().any(|it| Arc::ptr_eq(&it.owner, image) && is_bare(it))
}

/// Frees the slots of an image that is closed, and will not use them again.
pub fn free_all(image: &Arc<Usage>) {
    let slots: Vec<_> =
        lock(&THREAD_SLOTS).extract_if(.., |_, it| Arc::ptr_eq(it, image)).collect();
    for (slot, _) in slots {
        // SAFETY: the slot is taken, and only that image knew it.
        unsafe { TlsFree(slot) };
    }
    let is_its = |_: &u32, it: &mut FiberSlot| Arc::ptr_eq(&it.owner, image);
    let slots: Vec<_> = lock(&FIBER_SLOTS).extract_if(.., is_its).collect();
    for (slot, _) in slots.iter().filter(|(_, it)| it.destructor.is_none() || it.relay.is_some()) {
        // SAFETY: likewise, and a relay calls no image that is closed.
        unsafe { FlsFree(*slot) };
    }
}
