//! What a query can ask for.

use std::marker::PhantomData;
use std::ops::Range;

use super::search::{Columns, Filter, Ids, Maybe, Question, Search};
use crate::link::registry::Key;
use crate::{Entity, Reflect};

/// What to visit: `&T`, `&mut T`, [`Entity`], `Option<Q>`, [`With<T>`], [`Without<T>`], [`Filtered`],
/// or a tuple of these.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query",
    note = "ask for `&T`, `&mut T`, `Entity`, `Option<&T>`, `With<T>`, `Without<T>` or a tuple of these"
)]
pub unsafe trait Query {
    /// What it gives for one entity.
    type Item<'a>;
    /// What it gives for a run of entities, from [`chunks`](crate::QueryIter::chunks).
    type Chunk<'a>;

    /// Its form.
    #[doc(hidden)]
    type State: Search<Fetch = Self::Fetch>;
    /// Where its columns in one table are.
    #[doc(hidden)]
    type Fetch: Copy;

    /// The types that it names.
    #[doc(hidden)]
    const TERMS: <Self::State as Search>::Terms;

    /// The row must be in the table, and the caller must hold the borrows for `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a>;
    /// As `item`.
    #[doc(hidden)]
    unsafe fn chunk<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Chunk<'a>;
}

/// A [`Query`] that writes to nothing.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query that only reads",
    note = "to write, use `query` on the scene, or `iter_mut` and `get_mut` on a view"
)]
pub unsafe trait ReadOnly: Query {}

pub(super) const fn question<Q: Query>() -> Question<<Q::State as Search>::Terms> {
    Question { terms: Q::TERMS, name: std::any::type_name::<Q> }
}

macro_rules! borrow {
    ($writes:literal $($mut:ident)?) => {
        // SAFETY: the terms name what `item` and `chunk` borrow, here and below.
        unsafe impl<T: Reflect> Query for &$($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Chunk<'a> = &'a $($mut)? [T];
            type State = Columns;
            type Fetch = *mut u8;

            const TERMS: (Key, bool) = (Key::of::<T>(), $writes);

            #[inline]
            unsafe fn item<'a>(column: *mut u8, row: usize) -> Self::Item<'a> {
                // SAFETY: the row is in the column, and nothing else has a borrow of it that
                // conflicts.
                unsafe { &$($mut)? *(column as *mut T).add(row) }
            }

            #[inline]
            unsafe fn chunk<'a>(column: *mut u8, rows: Range<usize>) -> Self::Chunk<'a> {
                let column = column.cast::<T>();
                // SAFETY: the rows are in the column, and nothing else has a borrow of them that
                // conflicts.
                unsafe { &$($mut)? *std::ptr::slice_from_raw_parts_mut(column.add(rows.start), rows.len()) }
            }
        }
    };
}

borrow!(false);
borrow!(true mut);

// SAFETY: it writes to nothing, as do the others below.
unsafe impl<T: Reflect> ReadOnly for &T {}

// SAFETY: it borrows no component.
unsafe impl Query for Entity {
    type Item<'a> = Entity;
    type Chunk<'a> = &'a [Entity];
    type State = Ids;
    type Fetch = *const Entity;

    const TERMS: () = ();

    #[inline]
    unsafe fn item<'a>(entities: *const Entity, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is in the table, which has an id for each.
        unsafe { *entities.add(row) }
    }

    #[inline]
    unsafe fn chunk<'a>(entities: *const Entity, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: the rows are in the table, which has an id for each.
        unsafe { std::slice::from_raw_parts(entities.add(rows.start), rows.len()) }
    }
}

// SAFETY: as above.
unsafe impl ReadOnly for Entity {}

// SAFETY: it borrows what `Q` does.
unsafe impl<Q: Query> Query for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Chunk<'a> = Option<Q::Chunk<'a>>;
    type State = Maybe<Q::State>;
    type Fetch = Option<Q::Fetch>;

    const TERMS: <Q::State as Search>::Terms = Q::TERMS;

    #[inline]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is in the table that `fetch` is from, and is given out once.
        fetch.map(|fetch| unsafe { Q::item(fetch, row) })
    }

    #[inline]
    unsafe fn chunk<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: the rows are in the table that `fetch` is from, and are given out once.
        fetch.map(|fetch| unsafe { Q::chunk(fetch, rows) })
    }
}

// SAFETY: as above.
unsafe impl<Q: ReadOnly> ReadOnly for Option<Q> {}

/// In a query, matches the entities that have a `T`, without borrowing it. It gives `()`.
pub struct With<T>(PhantomData<T>);

/// In a query, matches the entities that have no `T`. It gives `()`.
pub struct Without<T>(PhantomData<T>);

macro_rules! filter {
    ($filter:ident, $present:literal) => {
        // SAFETY: it borrows no component.
        unsafe impl<T: Reflect> Query for $filter<T> {
            type Item<'a> = ();
            type Chunk<'a> = ();
            type State = Filter<$present>;
            type Fetch = ();

            const TERMS: Key = Key::of::<T>();

            #[inline]
            unsafe fn item<'a>((): (), _: usize) -> Self::Item<'a> {}

            #[inline]
            unsafe fn chunk<'a>((): (), _: Range<usize>) -> Self::Chunk<'a> {}
        }

        // SAFETY: as above.
        unsafe impl<T: Reflect> ReadOnly for $filter<T> {}
    };
}

filter!(With, true);
filter!(Without, false);

/// The query `Q`, for the entities that also match `F`, such as `With<Hero>` or a tuple of filters.
/// It gives only what `Q` gives. [`with`](crate::QueryIter::with) and
/// [`without`](crate::QueryIter::without) make one.
pub struct Filtered<Q, F>(PhantomData<(Q, F)>);

// SAFETY: it borrows what `Q` does, and its terms name that.
unsafe impl<Q: Query, F: ReadOnly> Query for Filtered<Q, F> {
    type Item<'a> = Q::Item<'a>;
    type Chunk<'a> = Q::Chunk<'a>;
    type State = (Q::State, F::State);
    type Fetch = (Q::Fetch, F::Fetch);

    const TERMS: <Self::State as Search>::Terms = (Q::TERMS, F::TERMS);

    #[inline]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is in the table that `fetch` is from, and is given out once.
        unsafe { Q::item(fetch.0, row) }
    }

    #[inline]
    unsafe fn chunk<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Chunk<'a> {
        // SAFETY: the rows are in the table that `fetch` is from, and are given out once.
        unsafe { Q::chunk(fetch.0, rows) }
    }
}

// SAFETY: neither part writes.
unsafe impl<Q: ReadOnly, F: ReadOnly> ReadOnly for Filtered<Q, F> {}

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        // SAFETY: it borrows what its parts do.
        unsafe impl<$($part: Query),+> Query for ($($part,)+) {
            type Item<'a> = ($($part::Item<'a>,)+);
            type Chunk<'a> = ($($part::Chunk<'a>,)+);
            type State = ($($part::State,)+);
            type Fetch = ($($part::Fetch,)+);

            const TERMS: <Self::State as Search>::Terms = ($($part::TERMS,)+);

            #[inline]
            unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
                // SAFETY: the row is in the table, and no two parts of a checked query conflict.
                unsafe { ($($part::item(fetch.$index, row),)+) }
            }

            #[inline]
            unsafe fn chunk<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Chunk<'a> {
                // SAFETY: the rows are in the table, and no two parts of a checked query conflict.
                unsafe { ($($part::chunk(fetch.$index, rows.clone()),)+) }
            }
        }

        // SAFETY: as above.
        unsafe impl<$($part: ReadOnly),+> ReadOnly for ($($part,)+) {}
    };
}

for_tuples!(tuple);
