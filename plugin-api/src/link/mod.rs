//! A module's connection to the host, and the rule that makes the [`App`] sound.
//!
//! The `App`'s fields are public handles, and Rust's borrows of them stand for borrows of the
//! host's memory. That holds as long as there is one usable handle of each kind for a game at any
//! moment, although safe code can swap handles about:
//!
//! - A module's callbacks all get one `App`, which stays at one address, its *home*. A handle
//!   outside its home is dead, so one that was moved out of a call cannot be used later.
//! - The embedder's `App` has no home. Its handles keep the game alive instead.
//! - Callbacks run, and state moves, only inside methods of the whole `App`, which first check that
//!   it still has all its own handles.

#![allow(unsafe_code)]

pub(crate) mod callback;
pub(crate) mod calls;
pub(crate) mod catalogue;
pub(crate) mod holdings;
pub(crate) mod instance;
pub(crate) mod library;
pub(crate) mod linked;
pub(crate) mod registry;
mod type_cache;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rekindle_abi::tables::{self, Table};
use rekindle_abi::{Connection, Context, Lookup, Status, Str, WorldView};

use crate::commands::Queue;
use crate::input::InputCopy;
use crate::resources::Transients;
use crate::{App, Time};
pub(crate) use calls::{answer, call, fetch, fetch_list, raw_call};

/// What all handles of one module instance share.
pub struct Link {
    pub(crate) context: Context,
    pub(crate) host: Tables,
    world: *const WorldView,
    time: *const rekindle_abi::Time,
    /// The address of the module's `App`, or 0 once the module is released.
    home: Cell<usize>,
    /// That `App`, derived from its innermost live borrow.
    app: Cell<*mut App>,
    types: type_cache::TypeCache,
    pub(crate) building: Cell<bool>,
    pub(crate) transients: Transients,
    pub(crate) commands: Queue,
    pub(crate) holdings: holdings::Holdings,
    pub(crate) input: InputCopy,
    /// The pairs of queries that the module has been warned may overlap.
    pub(crate) risky_views: RefCell<Vec<[&'static str; 2]>>,
}

pub(crate) struct Tables {
    pub app: &'static tables::App,
    pub schedule: &'static tables::Schedule,
    pub types: &'static tables::Types,
    pub scene: &'static tables::Scene,
    pub resources: &'static tables::Resources,
    pub events: &'static tables::Events,
    pub assets: &'static tables::Assets,
    pub layers: &'static tables::Layers,
    pub services: &'static tables::Services,
    /// These are absent in a host of ABI 1.0.
    pub continuity: Option<&'static tables::Continuity>,
    pub prefabs: Option<&'static tables::Prefabs>,
    pub saves: Option<&'static tables::Saves>,
    pub contents: Option<&'static tables::Contents>,
}

fn table_if_any<T: Table>(lookup: Lookup) -> Option<&'static T> {
    // SAFETY: the host keeps its tables for good, and a table's name fixes its layout.
    unsafe { (lookup.table)(Str::of(T::NAME)).cast::<T>().as_ref() }
}

fn table<T: Table>(lookup: Lookup) -> &'static T {
    table_if_any(lookup).expect("the host has the tables that the entry lists")
}

impl Link {
    fn new(&Connection { lookup, context, world, time }: &Connection) -> Self {
        library::connect(lookup);
        let host = Tables {
            app: table(lookup),
            schedule: table(lookup),
            types: table(lookup),
            scene: table(lookup),
            resources: table(lookup),
            events: table(lookup),
            assets: table(lookup),
            layers: table(lookup),
            services: table(lookup),
            continuity: table_if_any(lookup),
            prefabs: table_if_any(lookup),
            saves: table_if_any(lookup),
            contents: table_if_any(lookup),
        };
        Self {
            context,
            host,
            world,
            time,
            home: Cell::new(0),
            app: Cell::new(std::ptr::null_mut()),
            types: type_cache::TypeCache::new(),
            building: Cell::new(false),
            transients: Transients::default(),
            commands: Queue::default(),
            holdings: holdings::Holdings::default(),
            input: InputCopy::default(),
            risky_views: RefCell::default(),
        }
    }

    /// The host's view of the scene, as it is now.
    #[inline]
    pub(crate) fn world(&self) -> WorldView {
        // SAFETY: a link is reached only through a live handle or a callback, so it is connected.
        unsafe { *self.world }
    }

    #[inline]
    pub(crate) fn time(&self) -> Time {
        const { assert!(size_of::<Time>() == size_of::<rekindle_abi::Time>()) };
        // SAFETY: as in `world`, and the two are `repr(C)` with the same fields.
        unsafe { *self.time.cast::<Time>() }
    }

    /// The same, just after the host has written single fields, when a wider load would stall.
    #[inline]
    fn time_by_fields(&self) -> Time {
        let mut time = self.time();
        // SAFETY: as in `world`.
        unsafe {
            time.delta = (&raw const (*self.time).delta).read_volatile();
            time.phase = (&raw const (*self.time).phase).read_volatile();
            time.fixed_delta = (&raw const (*self.time).fixed_delta).read_volatile();
            time.overstep = (&raw const (*self.time).overstep).read_volatile();
            time.elapsed = (&raw const (*self.time).elapsed).read_volatile();
            time.frame = (&raw const (*self.time).frame).read_volatile();
            time.fixed_step = (&raw const (*self.time).fixed_step).read_volatile();
        }
        time
    }

    /// Runs a callback's body with the module's `App`, and then the commands that it queued.
    ///
    /// # Safety
    /// The host must be calling, so that no borrow of the `App` is in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn enter(&self, body: impl FnOnce(&mut App) -> Status) -> Status {
        let app = self.app.get();
        // SAFETY: no borrow of the `App` is in use, and `app` derives from the innermost suspended
        // one.
        let status = callback::guard(|| unsafe {
            (*app).time = self.time();
            self.input.forget();
            body(&mut *app)
        });
        if self.commands.is_empty() {
            return status;
        }
        // SAFETY: as above; the body's borrow has ended.
        self.commands.finish(unsafe { &mut *app }, status)
    }
}

/// One of the `App`'s fields.
pub(crate) struct Access {
    link: Rc<Link>,
    /// In the embedder's `App`, what keeps the game alive.
    owner: Option<Rc<dyn Any>>,
    /// Equal only in the handles of one `App`. A link has at most one with an owner and one without.
    app: usize,
}

impl Access {
    fn new(link: &Rc<Link>, owner: Option<&Rc<dyn Any>>) -> Self {
        let app = Rc::as_ptr(link).addr() | usize::from(owner.is_some());
        Self { link: Rc::clone(link), owner: owner.cloned(), app }
    }

    #[inline]
    fn is_live(&self) -> bool {
        let from_home = std::ptr::from_ref(self).addr().wrapping_sub(self.link.home.get());
        from_home < size_of::<App>() || self.owner.is_some()
    }

    /// The link, unless this handle has been moved out of its module's `App`.
    #[inline]
    #[track_caller]
    pub(crate) fn link(&self) -> &Link {
        if !self.is_live() {
            dead();
        }
        &self.link
    }

    #[track_caller]
    pub(crate) fn shared(&self) -> Rc<Link> {
        self.link();
        Rc::clone(&self.link)
    }

    /// The link of a whole `App`, of which this is the private handle and `others` the rest.
    #[inline]
    #[track_caller]
    pub(crate) fn whole<const N: usize>(&self, others: [&Self; N]) -> &Link {
        let differences = others.iter().fold(0, |all, other| all | (other.app ^ self.app));
        if differences != 0 {
            dead();
        }
        self.link()
    }

    pub(crate) fn owner(&self) -> Option<&Rc<dyn Any>> {
        self.owner.as_ref()
    }
}

#[cold]
#[track_caller]
fn dead() -> ! {
    panic!("a part of the `App` was moved out of it or swapped; leave its fields in place")
}

impl App {
    /// Makes a call that may run callbacks or move state.
    #[inline]
    #[track_caller]
    pub(crate) fn exclusive<R>(&mut self, call: impl FnOnce(&Link) -> R) -> R {
        self.exclusive_then(call, Link::time_by_fields)
    }

    /// The same, with the way to read the clock afterwards.
    #[inline]
    #[track_caller]
    pub(crate) fn exclusive_then<R>(
        &mut self,
        call: impl FnOnce(&Link) -> R,
        time: impl FnOnce(&Link) -> Time,
    ) -> R {
        struct Restore<'a>(&'a Link, *mut App);
        impl Drop for Restore<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.app.set(self.1);
            }
        }

        let link: *const Link = self.link();
        // SAFETY: the instance or the owner holds the link for longer than any call.
        let link = unsafe { &*link };
        let restore = Restore(link, link.app.get());
        if self.access.owner.is_none() {
            // Callbacks of this module now borrow from `self`.
            link.app.set(self);
        }
        let result = call(link);
        drop(restore);
        self.time = time(link);
        // SAFETY: this is the whole `App`, borrowed mutably.
        unsafe { link.input.forget() };
        result
    }
}
