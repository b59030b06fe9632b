//! What a module keeps outside the game's state, and so would lose to another build of itself.
//!
//! The host asks before it puts an optimised build in the place of a running one. It does so only if
//! both hold the same bytes. Pointers differ between two builds, so equal bytes are equal values.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::mem::{ManuallyDrop, offset_of};
use std::rc::Rc;

use rekindle_abi::{Bytes, Status, Str};

use super::callback::guard_ok;
use super::{Link, raw_call};
use crate::Module;
use crate::flow::DECLARED_CLOSURES;
use crate::reflect::code::{End, drop_of};

#[derive(Default)]
pub(crate) struct Holdings {
    /// The closures that have captured something, each with its place in the order of their making.
    closures: RefCell<BTreeMap<*const Header, u64>>,
    made: Cell<u64>,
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
    let closures = link.holdings.closures.borrow();
    for header in
        BTreeMap::from_iter(closures.iter().map(|(&header, &at)| (at, header))).into_values()
    {
        // SAFETY: a closure leaves the list before it is freed, and lies at this offset.
        let (ty, ptr) = unsafe { ((*header).ty, header.cast::<u8>().add((*header).ty.offset)) };
        let reason = format!("`{}` has captured values that would start afresh", (ty.name)());
        show(&reason, Bytes { ptr, len: ty.size }, true);
    }
    if !link.transients.is_empty() {
        show("it has a `Transient`", Bytes::EMPTY, false);
    }
    link.holdings.notes.borrow().iter().for_each(|reason| show(reason, Bytes::EMPTY, false));
}

/// A closure of the module's, on the heap and without its type, so that the code around it is compiled
/// once. It points to a [`Block`].
pub(crate) struct Held(*mut Header);

#[repr(C)]
pub(crate) struct Block<F> {
    pub header: Header,
    pub closure: F,
}

pub(crate) struct Header {
    pub link: Rc<Link>,
    ty: &'static HeldType,
}

struct HeldType {
    name: fn() -> &'static str,
    /// The closure's size, and its offset in a block.
    size: usize,
    offset: usize,
    block: Layout,
    drop: Option<End>,
}

impl Held {
    pub fn new<F: 'static>(link: Rc<Link>, closure: F) -> Self {
        let ty = const {
            &HeldType {
                name: type_name::<F>,
                size: size_of::<F>(),
                offset: offset_of!(Block<F>, closure),
                block: Layout::new::<Block<F>>(),
                drop: drop_of::<F>(),
            }
        };
        let closure = ManuallyDrop::new(closure);
        // SAFETY: this is an `F`, and nothing else drops it.
        unsafe { Self::take(link, &raw const closure as *const u8, ty) }
    }

    /// # Safety
    /// `closure` must be a value of this type, which is not used again.
    unsafe fn take(link: Rc<Link>, closure: *const u8, ty: &'static HeldType) -> Self {
        // SAFETY: a block has a header, and so a size.
        let block = unsafe { alloc(ty.block) };
        if block.is_null() {
            handle_alloc_error(ty.block);
        }
        let header = block.cast::<Header>();
        if ty.size != 0 && !(ty.name)().trim_start_matches('<').starts_with(DECLARED_CLOSURES) {
            let Holdings { closures, made, .. } = &link.holdings;
            closures.borrow_mut().insert(header, made.replace(made.get() + 1));
        }
        // SAFETY: the block is new, and has room for these two at these places.
        unsafe {
            header.write(Header { link, ty });
            block.add(ty.offset).copy_from_nonoverlapping(closure, ty.size);
        }
        Self(header)
    }

    /// The address of its [`Block`].
    pub fn block(&self) -> *mut c_void {
        self.0.cast()
    }

    /// The same, for the host to [`release`](Self::release).
    pub fn into_block(self) -> *mut c_void {
        ManuallyDrop::new(self).block()
    }

    /// # Safety
    /// The block must be from [`into_block`](Self::into_block), and not be used again.
    pub unsafe extern "C" fn release(block: *mut c_void) -> Status {
        guard_ok(|| drop(Self(block.cast())))
    }

    /// The path of its function or closure, and the size of what that captures.
    pub fn made_from(&self) -> (&'static str, usize) {
        // SAFETY: it owns the block.
        let ty = unsafe { (*self.0).ty };
        ((ty.name)(), ty.size)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        /// Frees the block, also when the closure's `Drop` panics.
        struct Memory(*mut u8, Layout);
        impl Drop for Memory {
            fn drop(&mut self) {
                // SAFETY: `take` allocated it so.
                unsafe { dealloc(self.0, self.1) }
            }
        }

        // SAFETY: it owns the block, which is not used again.
        let Header { link, ty } = unsafe { self.0.read() };
        link.holdings.closures.borrow_mut().remove(&self.0.cast_const());
        let memory = Memory(self.0.cast(), ty.block);
        if let Some(drop) = ty.drop {
            // SAFETY: the closure lies at this offset, and is not used again.
            unsafe { drop(memory.0.add(ty.offset)) }
        }
    }
}
