//! What a module keeps outside the game's state, and so would lose to another build of itself.
//!
//! The host asks before it puts an optimised build in the place of a running one. It does so only if
//! both hold the same bytes. Pointers differ between two builds, so equal bytes are equal values.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::any::type_name;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::ManuallyDrop;
use std::rc::Rc;

use rekindle_abi::{Bytes, Str};

use super::{Link, raw_call};
use crate::Module;
use crate::reflect::code::{End, drop_of};

#[derive(Default)]
pub(crate) struct Holdings {
    /// The closures that have captured something, oldest first.
    closures: RefCell<BTreeMap<u64, (&'static HeldType, *const u8)>>,
    /// Reasons that rule a swap out, whatever the other build holds.
    notes: RefCell<BTreeSet<String>>,
}

impl Holdings {
    /// Notes something that no other build can have the same of.
    pub fn note(&self, reason: String) {
        self.notes.borrow_mut().insert(reason);
    }
}

/// Tells the host all that a module holds, beginning with the module's own value.
pub(super) fn show(link: &Link, module: &dyn Module) {
    let Some(table) = link.host.continuity else { return };
    let show = |reason: &str, bytes: Bytes, is_comparable: bool| {
        // SAFETY: each of the calls below passes the memory of a value that is alive.
        let _ = unsafe { raw_call!(link, table.holds(Str::of(reason), bytes, is_comparable)) };
    };
    let own = Bytes { ptr: std::ptr::from_ref(module).cast(), len: size_of_val(module) };
    show("its `Module` has fields that a new one would not have the same of", own, true);
    for &(ty, ptr) in link.holdings.closures.borrow().values() {
        let reason = format!("`{}` has captured values that would start afresh", (ty.name)());
        show(&reason, Bytes { ptr, len: ty.layout.size() }, true);
    }
    if !link.transients.is_empty() {
        show("it has a `Transient`", Bytes::EMPTY, false);
    }
    link.holdings.notes.borrow().iter().for_each(|reason| show(reason, Bytes::EMPTY, false));
}

/// A closure of the module's, on the heap and without its type, so that the code around it is compiled
/// once.
pub(crate) struct Held {
    pub link: Rc<Link>,
    pub value: *mut u8,
    ty: &'static HeldType,
    /// Its key among the holdings, unless it takes no room.
    serial: Option<u64>,
}

struct HeldType {
    name: fn() -> &'static str,
    layout: Layout,
    drop: Option<End>,
}

impl Held {
    pub fn new<F: 'static>(link: Rc<Link>, closure: F) -> Self {
        let ty = const {
            &HeldType { name: type_name::<F>, layout: Layout::new::<F>(), drop: drop_of::<F>() }
        };
        let closure = ManuallyDrop::new(closure);
        // SAFETY: this is an `F`, and nothing else drops it.
        unsafe { Self::take(link, &raw const closure as *const u8, ty) }
    }

    /// # Safety
    /// `from` must be a value of this type, which is not used again.
    unsafe fn take(link: Rc<Link>, from: *const u8, ty: &'static HeldType) -> Self {
        if ty.layout.size() == 0 {
            let value = std::ptr::without_provenance_mut(ty.layout.align());
            return Self { link, value, ty, serial: None };
        }
        // SAFETY: the layout has a size.
        let value = unsafe { alloc(ty.layout) };
        if value.is_null() {
            handle_alloc_error(ty.layout);
        }
        // SAFETY: the block is new, and of the value's size.
        unsafe { value.copy_from_nonoverlapping(from, ty.layout.size()) };
        let mut closures = link.holdings.closures.borrow_mut();
        let serial = closures.last_key_value().map_or(0, |(last, _)| last + 1);
        closures.insert(serial, (ty, value));
        drop(closures);
        Self { link, value, ty, serial: Some(serial) }
    }

    /// The path of its function or closure, and the size of what that captures.
    pub fn made_from(&self) -> (&'static str, usize) {
        ((self.ty.name)(), self.ty.layout.size())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        /// Frees the block, also when the closure's `Drop` panics.
        struct Block(*mut u8, Layout);
        impl Drop for Block {
            fn drop(&mut self) {
                // SAFETY: `take` allocated it so.
                unsafe { dealloc(self.0, self.1) }
            }
        }

        let _block = self.serial.map(|serial| {
            self.link.holdings.closures.borrow_mut().remove(&serial);
            Block(self.value, self.ty.layout)
        });
        if let Some(drop) = self.ty.drop {
            // SAFETY: this is the value's only owner.
            unsafe { drop(self.value) }
        }
    }
}
