//! The input as a field of the `App`, so that it can be read while other fields are borrowed.
//!
//! The input is kept in a resource, which a system may be writing to while it reads `app.input`. So
//! the field gives a copy. That is made at the first read, or before the resource is lent for writing,
//! and holds until the next callback or exclusive call, when nothing of the `App` is borrowed.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::ops::Deref;

use super::state::has;
use super::{Bindings, Control, DeviceState, Input, InputState, Key, gather};
use crate::error::OrPanic;
use crate::link::{Access, Link};
use crate::{Resource, Resources};

/// The player's [`Input`], as it stood when this system began. It has all methods of that, and those
/// for keys also take an [`Action`](crate::Action).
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

impl CurrentInput {
    /// Whether a key is down, or any of an action's. A tap counts for one frame or step, however short it was.
    #[track_caller]
    pub fn held(&self, control: impl Into<Control>) -> bool {
        self.any(control.into(), Input::held)
    }

    /// Whether a key has just gone down, or any of an action's.
    #[track_caller]
    pub fn pressed(&self, control: impl Into<Control>) -> bool {
        self.any(control.into(), Input::pressed)
    }

    /// Whether a key has just gone up, or the last of an action's.
    #[track_caller]
    pub fn released(&self, control: impl Into<Control>) -> bool {
        let control = control.into();
        let is_still_down = || self.any(control, |input, key| has(&input.held, key));
        self.any(control, Input::released)
            && (matches!(control, Control::Key(_)) || !is_still_down())
    }

    /// How far a key is down, or the farthest of an action's: 0 or 1, or anything between for a trigger or a stick.
    #[track_caller]
    pub fn value(&self, control: impl Into<Control>) -> f32 {
        self.greatest(control.into(), &Input::value)
    }

    /// The [`value`](Self::value) of the second less that of the first, so from -1 to 1.
    #[track_caller]
    pub fn axis(&self, negative: impl Into<Control>, positive: impl Into<Control>) -> f32 {
        self.value(positive) - self.value(negative)
    }

    #[track_caller]
    fn any(&self, control: Control, holds: fn(&Input, Key) -> bool) -> bool {
        self.greatest(control, &|input, key| holds(input, key).into()) > 0.0
    }

    #[track_caller]
    fn greatest(&self, control: Control, measure: &dyn Fn(&Input, Key) -> f32) -> f32 {
        let action = match control {
            Control::Key(key) => return measure(self, key),
            Control::Action(action) => action,
        };
        let (link, input) = (self.0.link(), &**self);
        link.input.with_bindings(link, |bindings| {
            action.keys_by(bindings).iter().fold(0.0, |most, &key| measure(input, key).max(most))
        })
    }
}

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

/// It has a copy of its own, so that a game without actions never uses the type.
impl Source for Bindings {}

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
pub(crate) struct InputCopy {
    input: UnsafeCell<OnceCell<Input>>,
    /// Whether the bindings have been lent for writing, and what they were before that.
    are_bindings_lent: Cell<bool>,
    bindings: RefCell<Option<Bindings>>,
}

impl InputCopy {
    #[track_caller]
    fn get(&self, link: &Link) -> &Input {
        // SAFETY: only `forget` writes to the cell, and then this borrow has ended.
        let copy = unsafe { &*self.input.get() };
        // While there is no copy, no source has been lent for writing.
        copy.get_or_init(|| gather(&Sources(link), &link.time()))
    }

    #[track_caller]
    fn with_bindings<T>(&self, link: &Link, read: impl FnOnce(Option<&Bindings>) -> T) -> T {
        match self.are_bindings_lent.get() {
            true => read(self.bindings.borrow().as_ref()),
            false => read(Sources(link).get()),
        }
    }

    #[cold]
    fn copy_bindings(&self, link: &Link) {
        self.bindings.replace(self.with_bindings(link, |it| it.cloned()));
        self.are_bindings_lent.set(true);
    }

    /// Must be called before a resource is lent for writing.
    #[inline]
    pub fn before_writing(&self, link: &Link, resource: TypeId) {
        if is_source(resource) {
            self.get(link);
        } else if resource == TypeId::of::<Bindings>() {
            self.copy_bindings(link);
        }
    }

    /// Has the next read make a new copy.
    ///
    /// # Safety
    /// No field of the module's `App` may be borrowed.
    #[inline]
    pub unsafe fn forget(&self) {
        // SAFETY: each reference to the copy borrows a field of the `App`.
        unsafe { *self.input.get() = OnceCell::new() };
        self.are_bindings_lent.set(false);
    }
}
