//! The input as a field of the `App`, so that it can be read while other fields are borrowed.
//!
//! The input is kept in a resource, which a system may be writing to while it reads `app.input`. So
//! the field gives a copy. That is made at the first read, or before the resource is lent for writing,
//! and holds until the next callback or exclusive call, when nothing of the `App` is borrowed.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::{OnceCell, UnsafeCell};
use std::ops::Deref;

use super::{DeviceState, Input, InputState, gather};
use crate::error::OrPanic;
use crate::link::{Access, Link};
use crate::{Resource, Resources};

/// The player's [`Input`], as it stood when this system began. It has all methods of that.
///
/// ```
/// # use rekindle_api::prelude::*;
/// # fn steer(app: &mut App) {
/// for transform in app.scene.query::<&mut Transform>() {
///     transform.translation.x += app.input.axis(Key::Left, Key::Right) * app.time.delta;
/// }
/// # }
/// ```
pub struct CurrentInput(pub(crate) Access);

impl Deref for CurrentInput {
    type Target = Input;

    #[inline]
    #[track_caller]
    fn deref(&self) -> &Input {
        let link = self.0.link();
        link.input.get(link)
    }
}

/// A resource that the input is made from.
pub(super) trait Source: Resource {}

/// Lists each [`Source`] once, so that none can be read here without being guarded.
macro_rules! sources {
    ($($ty:ty),+) => {
        $(impl Source for $ty {})+

        #[inline]
        fn is_source(resource: TypeId) -> bool {
            $(resource == TypeId::of::<$ty>())||+
        }
    };
}

sources!(InputState, DeviceState);

/// Reads the sources, while none of them is lent for writing.
pub(super) struct Sources<'a>(&'a Link);

impl<'a> Sources<'a> {
    #[inline]
    #[track_caller]
    pub fn among(resources: &'a Resources) -> Self {
        Self(resources.0.link())
    }

    #[inline]
    #[track_caller]
    pub fn get<T: Source>(&self) -> Option<&T> {
        // SAFETY: a `Sources` exists only while no source is lent for writing.
        unsafe { T::find(self.0, false).or_panic().cast::<T>().as_ref() }
    }
}

/// A module's copy of the input.
#[derive(Default)]
pub(crate) struct InputCopy(UnsafeCell<OnceCell<Input>>);

impl InputCopy {
    #[track_caller]
    fn get(&self, link: &Link) -> &Input {
        // SAFETY: only `forget` writes to the cell, and then this borrow has ended.
        let copy = unsafe { &*self.0.get() };
        // While there is no copy, no source has been lent for writing.
        copy.get_or_init(|| gather(&Sources(link), &link.time()))
    }

    /// Must be called before a resource is lent for writing.
    #[inline]
    pub fn before_writing(&self, link: &Link, resource: TypeId) {
        if is_source(resource) {
            self.get(link);
        }
    }

    /// Has the next read make a new copy.
    ///
    /// # Safety
    /// No field of the module's `App` may be borrowed.
    #[inline]
    pub unsafe fn forget(&self) {
        // SAFETY: each reference to the copy borrows a field of the `App`.
        unsafe { *self.0.get() = OnceCell::new() };
    }
}
