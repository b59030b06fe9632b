//! Components that are added together.

use std::mem::ManuallyDrop;

use rekindle_abi::{Slice, Status, TypeIndex};

use crate::link::{Link, answer};
use crate::{Component, Error, Reflect};

/// A component, or a tuple of up to twelve.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, nor a tuple of components",
    note = "if it is your own struct or enum, add `#[derive(Reflect)]` to it"
)]
pub unsafe trait Bundle: Sized + 'static {
    #[doc(hidden)]
    type Each<X: Copy>: AsRef<[X]>;
    #[doc(hidden)]
    fn types(link: &Link) -> Result<Self::Each<TypeIndex>, Error>;
    #[doc(hidden)]
    fn parts(&mut self) -> Self::Each<*mut u8>;
    #[doc(hidden)]
    fn columns(link: &Link, types: &Self::Each<TypeIndex>, table: u32) -> Self::Each<*mut u8>;
    /// Moves the parts to a row of the columns, which must have room.
    #[doc(hidden)]
    unsafe fn write(self, columns: &Self::Each<*mut u8>, row: usize);
}

/// Offers the parts to the host, and drops them unless it takes them.
#[inline]
pub(super) fn hand_over<B: Bundle>(
    link: &Link,
    bundle: B,
    call: impl FnOnce(Slice<TypeIndex>, *const *mut u8) -> Status,
) -> Result<(), Error> {
    let types = B::types(link)?;
    let mut bundle = ManuallyDrop::new(bundle);
    let parts = bundle.parts();
    let taken = answer(call(Slice::new(types.as_ref()), parts.as_ref().as_ptr()));
    if !matches!(taken, Ok(true)) {
        drop(ManuallyDrop::into_inner(bundle));
    }
    taken.map(drop)
}

fn column(link: &Link, ty: TypeIndex, table: u32) -> *mut u8 {
    // SAFETY: the view's arrays are valid until the next call into the host.
    unsafe { link.world().types.get()[ty as usize].columns.get()[table as usize] }
}

// SAFETY: types, parts and columns are in one order, here and below.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    type Each<X: Copy> = [X; 1];

    #[inline]
    fn types(link: &Link) -> Result<[TypeIndex; 1], Error> {
        <(T,)>::types(link)
    }

    #[inline]
    fn parts(&mut self) -> [*mut u8; 1] {
        [std::ptr::from_mut(self).cast()]
    }

    fn columns(link: &Link, types: &[TypeIndex; 1], table: u32) -> [*mut u8; 1] {
        <(T,)>::columns(link, types, table)
    }

    #[inline]
    unsafe fn write(self, columns: &[*mut u8; 1], row: usize) {
        // SAFETY: a tuple of one has the same column, with room at `row`.
        unsafe { (self,).write(columns, row) }
    }
}

macro_rules! bundle {
    ($($part:ident $index:tt),*) => {
        // SAFETY: as above.
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl<$($part: Reflect),*> Bundle for ($($part,)*) {
            type Each<X: Copy> = [X; <[usize]>::len(&[$($index),*])];

            #[inline]
            fn types(link: &Link) -> Result<Self::Each<TypeIndex>, Error> {
                Ok([$(link.index::<$part>()?),*])
            }

            #[inline]
            fn parts(&mut self) -> Self::Each<*mut u8> {
                [$((&raw mut self.$index).cast()),*]
            }

            fn columns(link: &Link, types: &Self::Each<TypeIndex>, table: u32) -> Self::Each<*mut u8> {
                types.map(|ty| column(link, ty, table))
            }

            #[inline]
            unsafe fn write(self, columns: &Self::Each<*mut u8>, row: usize) {
                // SAFETY: each column is of its part's type, and has room at `row`.
                unsafe { $(columns[$index].cast::<$part>().add(row).write(self.$index);)* }
            }
        }
    };
}

bundle!();
for_tuples!(bundle);
