//! Components that are added together.

use std::mem::offset_of;

use rekindle_abi::{Slice, Status, TypeIndex};

use crate::link::registry::Key;
use crate::link::{Link, answer};
use crate::reflect::code::{End, drop_of};
use crate::{Component, Error, Reflect};

/// Something for each part of a bundle, and then room to spare.
pub type Each<T> = [T; 12];

/// A component, or a tuple of up to twelve. Tuples do not nest:
///
/// ```compile_fail,E0080
/// # use rekindle_api::prelude::*;
/// let spawn: fn(&mut App) -> Entity = |app| app.scene.spawn("", ((Node::default(), Layer(1)), Tags::default()));
/// # std::hint::black_box(spawn);
/// ```
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, nor a tuple of components",
    note = "if it is your own struct or enum, add `#[derive(Reflect)]` to it"
)]
pub unsafe trait Bundle: Sized + 'static {
    #[doc(hidden)]
    const PARTS: &'static [Part];
    /// Moves the parts to a row of the columns, which must have room.
    #[doc(hidden)]
    unsafe fn write(self, columns: &Each<*mut u8>, row: usize);
}

/// One component of a bundle.
pub struct Part {
    key: Key,
    offset: usize,
    drop: Option<End>,
}

/// The host's numbers for the parts' types.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn types_of(link: &Link, parts: &[Part]) -> Result<Each<TypeIndex>, Error> {
    let mut types = Each::default();
    for (ty, part) in types.iter_mut().zip(parts) {
        *ty = link.number(part.key)?;
    }
    Ok(types)
}

/// Offers the parts to the host, and drops them unless it takes them.
///
/// # Safety
/// `bundle` must have these parts, and not be used again.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn hand_over(
    link: &Link,
    parts: &[Part],
    bundle: *mut u8,
    call: impl FnOnce(Slice<TypeIndex>, *const *mut u8) -> Status,
) -> Result<(), Error> {
    let mut values: Each<*mut u8> = [bundle; 12];
    for (value, part) in values.iter_mut().zip(parts) {
        // SAFETY: the bundle has a part at this offset.
        *value = unsafe { bundle.add(part.offset) };
    }
    let taken = match types_of(link, parts) {
        Ok(types) => answer(call(Slice::new(&types[..parts.len()]), values.as_ptr())),
        Err(error) => Err(error),
    };
    if !matches!(taken, Ok(true)) {
        for (&value, part) in values.iter().zip(parts) {
            if let Some(drop) = part.drop {
                // SAFETY: the host has left the parts, and the caller has given them up.
                unsafe { drop(value) }
            }
        }
    }
    taken.map(drop)
}

/// Where these types' columns in a table are.
pub(super) fn columns_of(link: &Link, types: &[TypeIndex], table: u32) -> Each<*mut u8> {
    let mut columns = [std::ptr::null_mut(); 12];
    for (column, &ty) in columns.iter_mut().zip(types) {
        // SAFETY: the view's arrays are valid until the next call into the host.
        *column = unsafe { link.world().types.get()[ty as usize].columns.get()[table as usize] };
    }
    columns
}

// SAFETY: the parts are the bundle's, and in the order of the columns, here and below.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const PARTS: &'static [Part] = &[Part { key: Key::of::<T>(), offset: 0, drop: drop_of::<T>() }];

    #[inline]
    unsafe fn write(self, columns: &Each<*mut u8>, row: usize) {
        // SAFETY: a tuple of one has the same column, with room at `row`.
        unsafe { Bundle::write((self,), columns, row) }
    }
}

const fn has_any(flags: &[bool]) -> bool {
    match flags {
        [] => false,
        [first, rest @ ..] => *first || has_any(rest),
    }
}

macro_rules! bundle {
    ($($part:ident $index:tt),*) => {
        // SAFETY: as above.
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl<$($part: Reflect),*> Bundle for ($($part,)*) {
            const PARTS: &'static [Part] = {
                // No query for its parts would find them. Only `((a, b),)` says that this is meant.
                let are_tuples: &[bool] = &[$($part::REFLECT_IS_TUPLE),*];
                assert!(
                    are_tuples.len() == 1 || !has_any(are_tuples),
                    "a bundle has a tuple in it; list its components in the outer one"
                );
                &[$(Part {
                    key: Key::of::<$part>(),
                    offset: offset_of!(Self, $index),
                    drop: drop_of::<$part>(),
                }),*]
            };

            #[inline]
            unsafe fn write(self, columns: &Each<*mut u8>, row: usize) {
                // SAFETY: each column is of its part's type, and has room at `row`.
                unsafe { $(columns[$index].cast::<$part>().add(row).write(self.$index);)* }
            }
        }
    };
}

bundle!();
for_tuples!(bundle);
