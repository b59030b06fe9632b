//! Calls to the host's functions.
//!
//! [`call!`] is safe, since it takes only [`Argument`]s: plain values, and borrows that last for the call. A
//! function that takes raw memory or a description needs [`raw_call!`], in an `unsafe` block with a reason of
//! its own. Either way, a function that the ABI marks "Exclusive" is called within
//! [`App::exclusive`](crate::App::exclusive).

use rekindle_abi::{Bytes, Entity, Sink, Slice, Slot, Status, Str};

use super::library;
use crate::reflect::packed::unpack;
use crate::{Error, Reflect};

/// A value that the host can do no harm with, as the `Raw` that it takes.
pub(crate) trait Argument<Raw> {
    fn lend(self) -> Raw;
}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        impl Argument<$ty> for $ty {
            #[inline]
            fn lend(self) -> $ty {
                self
            }
        }
    )*};
}

plain!(bool, i32, u32, u64, usize, f32, Entity);

/// Places that the host writes one value to.
macro_rules! outputs {
    ($($ty:ty),*) => {$(
        impl Argument<*mut $ty> for &mut $ty {
            #[inline]
            fn lend(self) -> *mut $ty {
                self
            }
        }
    )*};
}

outputs!(u8, i32, u32, u64, Entity, Slot, Bytes, Slice<Entity>, *const u8, *mut u8);

impl Argument<Str> for &str {
    #[inline]
    fn lend(self) -> Str {
        Str::of(self)
    }
}

/// No text at all is a null pointer, which an empty text is not.
impl Argument<Str> for Option<&str> {
    #[inline]
    fn lend(self) -> Str {
        self.map_or(Str::EMPTY, Str::of)
    }
}

impl<T> Argument<Slice<T>> for &[T] {
    #[inline]
    fn lend(self) -> Slice<T> {
        Slice::new(self)
    }
}

impl Argument<Sink> for &mut Vec<u8> {
    #[inline]
    fn lend(self) -> Sink {
        Sink::to(self)
    }
}

/// Calls a function of the host, as in `raw_call!(link.scene.parallel(task))`.
///
/// A table that a host may lack is given apart, as in `raw_call!(link, table.add_system(…))`.
macro_rules! raw_call {
    ($link:ident.$table:ident.$function:ident($($argument:expr),*)) => {
        ($link.host.$table.$function)($link.context $(, $argument)*)
    };
    ($link:ident, $table:ident.$function:ident($($argument:expr),*)) => {
        ($table.$function)($link.context $(, $argument)*)
    };
}
pub(crate) use raw_call;

/// As [`raw_call!`], for a function that takes only [`Argument`]s.
macro_rules! call {
    ($link:ident.$table:ident.$function:ident($($argument:expr),*)) => {{
        let table = $link.host.$table;
        call!($link, table.$function($($argument),*))
    }};
    ($link:ident, $table:ident.$function:ident($($argument:expr),*)) => {{
        let function = $table.$function;
        #[allow(unsafe_code, clippy::macro_metavars_in_unsafe)]
        // SAFETY: the link is live, and each `Argument` is plain or borrows what outlives the call.
        unsafe { function($link.context $(, $crate::link::calls::Argument::lend($argument))*) }
    }};
}
pub(crate) use call;

/// Whether a call said yes, or the host's reason for its failure.
#[inline]
pub(crate) fn answer(status: Status) -> Result<bool, Error> {
    match status {
        Status::OK => Ok(true),
        Status::ABSENT => Ok(false),
        _ => Err(library::last_error()),
    }
}

/// Makes a call that writes a packed `T`, unless there is no such thing.
pub(crate) fn fetch<T: Reflect>(
    call: impl FnOnce(&mut Vec<u8>) -> Status,
) -> Result<Option<T>, Error> {
    let mut bytes = Vec::new();
    answer(call(&mut bytes))?.then(|| unpack(&bytes)).transpose()
}

/// Makes a call that writes a packed list.
pub(crate) fn fetch_list<T: Reflect>(
    call: impl FnOnce(&mut Vec<u8>) -> Status,
) -> Result<Vec<T>, Error> {
    fetch(call).map(Option::unwrap_or_default)
}
