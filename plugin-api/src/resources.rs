//! State of which there is one.

#![allow(unsafe_code)]

use std::any::{Any, TypeId, type_name};
use std::cell::UnsafeCell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use rekindle_abi::{Status, TypeIndex};

use crate::error::{OrPanic, short_type_name};
use crate::link::callback::guard_ok;
use crate::link::registry::Key;
use crate::link::{Access, Link, answer, call, raw_call};
use crate::reflect::code::{End, drop_of};
use crate::{Error, ErrorKind, Reflect};

/// The game's resources, by type.
///
/// Reading and writing panic if the type cannot be shared with the module that has it, and in
/// `build` on writing to another module's resource.
pub struct Resources(pub(crate) Access);

impl Resources {
    /// A resource.
    #[inline]
    #[track_caller]
    pub fn get<R: Resource>(&self) -> Option<&R> {
        // SAFETY: this borrow of the handle is a borrow of all resources.
        unsafe { (R::find(self.0.link(), false).or_panic() as *const R).as_ref() }
    }

    /// As [`get`](Self::get).
    #[inline]
    #[track_caller]
    pub fn try_get<R: Resource>(&self) -> Result<Option<&R>, Error> {
        // SAFETY: this borrow of the handle is a borrow of all resources.
        unsafe { Ok(R::find(self.0.link(), false)?.cast::<R>().as_ref()) }
    }

    /// A resource, for writing.
    #[inline]
    #[track_caller]
    pub fn get_mut<R: Resource>(&mut self) -> Option<&mut R> {
        // SAFETY: this borrow of the handle is an exclusive borrow of all resources.
        unsafe { (R::find(self.0.link(), true).or_panic() as *mut R).as_mut() }
    }

    /// As [`get_mut`](Self::get_mut).
    #[inline]
    #[track_caller]
    pub fn try_get_mut<R: Resource>(&mut self) -> Result<Option<&mut R>, Error> {
        // SAFETY: this borrow of the handle is an exclusive borrow of all resources.
        unsafe { Ok(R::find(self.0.link(), true)?.cast::<R>().as_mut()) }
    }

    /// Several resources at once, as in `get_many::<(&mut Score, &Rules)>()`, if all are there.
    ///
    /// # Panics
    /// If one that is written to is named twice.
    #[inline]
    #[track_caller]
    pub fn get_many<S: ResourceSet>(&mut self) -> Option<S::Item<'_>> {
        assert!(
            !crate::scene::aliases(S::access),
            "`{}` borrows a resource twice, and writes to it",
            type_name::<S>()
        );
        // SAFETY: the handle is borrowed exclusively, and no written resource is named twice.
        unsafe { S::fetch(self.0.link()) }.or_panic()
    }

    /// As [`get`](Self::get), for systems that use `?`. It fails if there is none.
    #[inline]
    #[track_caller]
    pub fn require<R: Resource>(&self) -> Result<&R, Error> {
        match self.get() {
            Some(resource) => Ok(resource),
            None => Err(missing("there is no resource", type_name::<R>())),
        }
    }

    /// As [`require`](Self::require), for writing.
    #[inline]
    #[track_caller]
    pub fn require_mut<R: Resource>(&mut self) -> Result<&mut R, Error> {
        match self.get_mut() {
            Some(resource) => Ok(resource),
            None => Err(missing("there is no resource", type_name::<R>())),
        }
    }

    /// As [`get_many`](Self::get_many). It fails unless all are there.
    #[inline]
    #[track_caller]
    pub fn require_many<S: ResourceSet>(&mut self) -> Result<S::Item<'_>, Error> {
        match self.get_many::<S>() {
            Some(all) => Ok(all),
            None => Err(missing("a resource is missing of", type_name::<S>())),
        }
    }

    /// Whether there is a resource of this type.
    #[track_caller]
    pub fn contains<R: Resource>(&self) -> bool {
        self.get::<R>().is_some()
    }

    /// Inserts a resource, in place of any other of its type.
    #[track_caller]
    pub fn insert<R: Resource>(&mut self, resource: R) {
        self.try_insert(resource).or_panic();
    }

    /// As [`insert`](Self::insert).
    #[track_caller]
    pub fn try_insert<R: Resource>(&mut self, resource: R) -> Result<(), Error> {
        // SAFETY: the handle is borrowed exclusively.
        unsafe { resource.put(self.0.link(), true) }
    }

    /// Inserts a resource's default, unless there is one or another module inserts one.
    #[track_caller]
    pub fn init<R: Resource + Default>(&mut self) {
        // SAFETY: the handle is borrowed exclusively.
        unsafe { R::default().put(self.0.link(), false) }.or_panic();
    }

    /// Takes a resource out of the game.
    #[track_caller]
    pub fn remove<R: Resource>(&mut self) -> Option<R> {
        // SAFETY: the handle is borrowed exclusively.
        unsafe { R::take(self.0.link()) }.or_panic()
    }
}

#[cold]
#[track_caller]
fn missing(complaint: &str, types: &str) -> Error {
    let types = short_type_name(types);
    Error::here(ErrorKind::NotFound, format!("{complaint} `{types}`; insert it in `build`"))
}

/// A [`Reflect`] type, or any type inside a [`Transient`].
///
/// # Safety
/// Only this crate implements it. Its methods need the borrow of [`Resources`] that they stand for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be kept across reloads",
    note = "if it is your own struct or enum, add `#[derive(Reflect)]` to it",
    note = "`Transient(value)` has a resource dropped at each reload, for `build` or `resume` to make again"
)]
pub unsafe trait Resource: Sized + 'static {
    /// Null if there is none.
    #[doc(hidden)]
    unsafe fn find(link: &Link, write: bool) -> Result<*mut u8, Error>;
    #[doc(hidden)]
    unsafe fn put(self, link: &Link, replace: bool) -> Result<(), Error>;
    #[doc(hidden)]
    unsafe fn take(link: &Link) -> Result<Option<Self>, Error>;
}

// SAFETY: the host has checked that its values of this index have `T`'s layout.
#[diagnostic::do_not_recommend]
unsafe impl<T: Reflect> Resource for T {
    #[inline]
    unsafe fn find(link: &Link, write: bool) -> Result<*mut u8, Error> {
        find(link, const { Key::of::<T>() }, write)
    }

    unsafe fn put(self, link: &Link, replace: bool) -> Result<(), Error> {
        let index = link.index::<T>()?;
        let mut value = ManuallyDrop::new(self);
        // SAFETY: this is a value of the type with that index, and nothing else drops it.
        unsafe { put(link, index, &raw mut value as *mut u8, const { drop_of::<T>() }, replace) }
    }

    unsafe fn take(link: &Link) -> Result<Option<Self>, Error> {
        let (index, mut value) = (link.index::<T>()?, MaybeUninit::<T>::uninit());
        // SAFETY: this is room for a value of the type with that index.
        let found =
            answer(unsafe { raw_call!(link.resources.remove(index, value.as_mut_ptr().cast())) })?;
        // SAFETY: the host has moved a value in.
        Ok(found.then(|| unsafe { value.assume_init() }))
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[cfg_attr(debug_assertions, inline)]
fn find(link: &Link, key: Key, write: bool) -> Result<*mut u8, Error> {
    let index = link.number(key)?;
    if write {
        link.input.before_writing(link, (key.id)());
    }
    // SAFETY: the view covers every registered type.
    let found = unsafe { (*link.world().types.ptr.add(index as usize)).resource };
    if found.is_null() { borrow(link, index, write) } else { Ok(found) }
}

/// Offers a resource to the host, and drops it unless the host takes it.
///
/// # Safety
/// It must be of the type that `index` and `drop` are for, and not be used again.
unsafe fn put(
    link: &Link,
    index: TypeIndex,
    value: *mut u8,
    drop: Option<End>,
    replace: bool,
) -> Result<(), Error> {
    // SAFETY: the caller passes a value of the type with that index.
    let taken = answer(unsafe { raw_call!(link.resources.insert(index, value, replace)) });
    if let Some(drop) = drop.filter(|_| taken != Ok(true)) {
        // SAFETY: the host has left it, and the caller has given it up.
        unsafe { drop(value) }
    }
    taken.map(|_| ())
}

#[cold]
fn borrow(link: &Link, index: TypeIndex, write: bool) -> Result<*mut u8, Error> {
    let mut found = std::ptr::null_mut();
    answer(call!(link.resources.borrow(index, write, &mut found))).map(|_| found)
}

/// A resource that is not kept: a socket, a thread's handle, a closure.
///
/// The build that made it drops it when it goes, and `build` or `resume` makes it again. Each
/// module has its own `Transient<T>`.
///
/// If `build` panics because a port, a lock or a device is in use, the old build drops its own first,
/// and `build` runs again.
#[derive(Debug, Default)]
pub struct Transient<T>(pub T);

impl<T> std::ops::Deref for Transient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Transient<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A module's transient resources, oldest first.
#[derive(Default)]
pub(crate) struct Transients(UnsafeCell<Vec<Kept>>);

struct Kept {
    id: TypeId,
    /// A leaked box, so that looking through the list does not touch borrowed values.
    value: NonNull<dyn Any>,
    from_build: bool,
}

impl Transients {
    pub fn is_empty(&self) -> bool {
        // SAFETY: the list changes only within the methods here, and none of them calls this one.
        unsafe { (*self.0.get()).is_empty() }
    }

    /// Drops them, newest first.
    ///
    /// # Safety
    /// None may be borrowed.
    pub unsafe fn clear(&self, keep_builds: bool) -> Status {
        // SAFETY: none of them is borrowed, so this is the only reference.
        let all = unsafe { &mut *self.0.get() };
        let gone: Vec<_> = all.extract_if(.., |kept| !(keep_builds && kept.from_build)).collect();
        let mut status = Status::OK;
        for kept in gone.into_iter().rev() {
            // SAFETY: `put` leaked this box, and it has left the list.
            if guard_ok(|| drop(unsafe { Box::from_raw(kept.value.as_ptr()) })) != Status::OK {
                status = Status::FAILED;
            }
        }
        status
    }
}

// SAFETY: values are found by their `TypeId`, within one library.
unsafe impl<T: 'static> Resource for Transient<T> {
    unsafe fn find(link: &Link, _: bool) -> Result<*mut u8, Error> {
        // SAFETY: the list changes only under an exclusive borrow of the handle.
        let all = unsafe { &*link.transients.0.get() };
        let found = all.iter().find(|kept| kept.id == TypeId::of::<T>());
        Ok(found.map_or(std::ptr::null_mut(), |kept| kept.value.as_ptr().cast()))
    }

    unsafe fn put(self, link: &Link, replace: bool) -> Result<(), Error> {
        // SAFETY: the handle is borrowed exclusively, and no value is dropped while the list is.
        unsafe {
            if replace || Self::find(link, false)?.is_null() {
                let old = Self::take(link);
                let value = NonNull::from(Box::leak(Box::new(self) as Box<dyn Any>));
                let kept = Kept { id: TypeId::of::<T>(), value, from_build: link.building.get() };
                (*link.transients.0.get()).push(kept);
                drop(old);
            }
        }
        Ok(())
    }

    unsafe fn take(link: &Link) -> Result<Option<Self>, Error> {
        // SAFETY: the handle is borrowed exclusively, and `put` leaked a box of this type.
        unsafe {
            let all = &mut *link.transients.0.get();
            let at = all.iter().position(|kept| kept.id == TypeId::of::<T>());
            Ok(at.map(|at| *Box::from_raw(all.remove(at).value.cast::<Self>().as_ptr())))
        }
    }
}

/// What [`Resources::get_many`] takes: `&R`, `&mut R`, an `Option` of one, or a tuple of these.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait ResourceSet {
    /// The borrows.
    type Item<'a>;

    #[doc(hidden)]
    fn access(visit: &mut dyn FnMut(TypeId, bool));
    #[doc(hidden)]
    unsafe fn fetch<'a>(link: &Link) -> Result<Option<Self::Item<'a>>, Error>;
}

// SAFETY: `access` names what `fetch` borrows, here and below.
unsafe impl<R: Resource> ResourceSet for &R {
    type Item<'a> = &'a R;

    #[inline]
    fn access(visit: &mut dyn FnMut(TypeId, bool)) {
        visit(TypeId::of::<R>(), false);
    }

    #[inline]
    unsafe fn fetch<'a>(link: &Link) -> Result<Option<&'a R>, Error> {
        // SAFETY: the caller holds this borrow.
        unsafe { Ok(R::find(link, false)?.cast::<R>().as_ref()) }
    }
}

// SAFETY: as above.
unsafe impl<R: Resource> ResourceSet for &mut R {
    type Item<'a> = &'a mut R;

    #[inline]
    fn access(visit: &mut dyn FnMut(TypeId, bool)) {
        visit(TypeId::of::<R>(), true);
    }

    #[inline]
    unsafe fn fetch<'a>(link: &Link) -> Result<Option<&'a mut R>, Error> {
        // SAFETY: the caller holds this borrow.
        unsafe { Ok(R::find(link, true)?.cast::<R>().as_mut()) }
    }
}

// SAFETY: as above.
unsafe impl<S: ResourceSet> ResourceSet for Option<S> {
    type Item<'a> = Option<S::Item<'a>>;

    #[inline]
    fn access(visit: &mut dyn FnMut(TypeId, bool)) {
        S::access(visit);
    }

    #[inline]
    unsafe fn fetch<'a>(link: &Link) -> Result<Option<Self::Item<'a>>, Error> {
        // SAFETY: the caller holds this borrow.
        unsafe { S::fetch(link) }.map(Some)
    }
}

macro_rules! set {
    ($($part:ident $index:tt),+) => {
        // SAFETY: as above.
        unsafe impl<$($part: ResourceSet),+> ResourceSet for ($($part,)+) {
            type Item<'a> = ($($part::Item<'a>,)+);

            #[inline]
            fn access(visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::access(visit);)+
            }

            #[inline]
            unsafe fn fetch<'a>(link: &Link) -> Result<Option<Self::Item<'a>>, Error> {
                // SAFETY: the caller holds these borrows.
                Ok(Some(($(match unsafe { $part::fetch(link) }? {
                    Some(item) => item,
                    None => return Ok(None),
                },)+)))
            }
        }
    };
}

for_tuples!(set);
