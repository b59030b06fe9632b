//! What a query can ask for.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;

use rekindle_abi::{Slice, TableView};

use crate::link::Link;
use crate::{Entity, Error, Reflect};

/// What to visit: `&T`, `&mut T`, [`Entity`], `Option<Q>`, [`With<T>`], [`Without<T>`], or a tuple
/// of these.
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

    /// Where its types' columns are.
    #[doc(hidden)]
    type State: Copy;
    /// Where its columns in one table are.
    #[doc(hidden)]
    type Fetch: Copy;

    /// Names each type that it borrows, and whether it writes.
    #[doc(hidden)]
    fn access(visit: &mut dyn FnMut(TypeId, bool));
    /// As `access`, for what it borrows in one table.
    #[doc(hidden)]
    fn access_in(_fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
        Self::access(visit);
    }
    #[doc(hidden)]
    fn resolve(link: &Link) -> Result<Self::State, Error>;
    /// The shortest list of tables that holds all its matches, if it needs any component.
    #[doc(hidden)]
    #[inline]
    fn tables(_state: &Self::State) -> Option<Slice<u32>> {
        None
    }
    /// A query that has `tables` matches no number past the last table.
    #[doc(hidden)]
    fn fetch(state: &Self::State, table: u32, tables: &[TableView]) -> Option<Self::Fetch>;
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

/// Whether a set of borrows names a type twice and writes to it.
#[inline]
pub(crate) fn aliases(access: impl Fn(&mut dyn FnMut(TypeId, bool))) -> bool {
    let mut aliased = false;
    access(&mut |id, writes| {
        let mut uses = 0;
        access(&mut |other, _| uses += u32::from(other == id));
        aliased |= writes && uses > 1;
    });
    aliased
}

/// Where one type's columns are. It holds while the scene is borrowed.
#[derive(Clone, Copy)]
pub struct Columns {
    by_table: Slice<*mut u8>,
    tables: Slice<u32>,
}

impl Columns {
    #[inline]
    pub(super) fn of<T: Reflect>(link: &Link) -> Result<Self, Error> {
        let index = link.index::<T>()?;
        // SAFETY: the view covers every registered type.
        let view = unsafe { *link.world().types.ptr.add(index as usize) };
        Ok(Self { by_table: view.columns, tables: view.tables })
    }

    #[inline]
    pub(super) fn in_table<T>(&self, table: u32) -> Option<*mut T> {
        if table as usize >= self.by_table.len {
            return None;
        }
        // SAFETY: the number is within the array.
        let column = unsafe { *self.by_table.ptr.add(table as usize) };
        (!column.is_null()).then_some(column.cast())
    }
}

macro_rules! borrow {
    ($writes:literal $($mut:ident)?) => {
        // SAFETY: `access` names what `item` and `chunk` borrow, here and below.
        unsafe impl<T: Reflect> Query for &$($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Chunk<'a> = &'a $($mut)? [T];
            type State = Columns;
            type Fetch = *mut T;

            #[inline]
            fn access(visit: &mut dyn FnMut(TypeId, bool)) {
                visit(TypeId::of::<T>(), $writes);
            }

            #[inline]
            fn resolve(link: &Link) -> Result<Columns, Error> {
                Columns::of::<T>(link)
            }

            #[inline]
            fn tables(state: &Columns) -> Option<Slice<u32>> {
                Some(state.tables)
            }

            #[inline]
            fn fetch(state: &Columns, table: u32, _: &[TableView]) -> Option<*mut T> {
                state.in_table(table)
            }

            #[inline]
            unsafe fn item<'a>(column: *mut T, row: usize) -> Self::Item<'a> {
                // SAFETY: the row is in the column, and nothing else has a borrow of it that
                // conflicts.
                unsafe { &$($mut)? *column.add(row) }
            }

            #[inline]
            unsafe fn chunk<'a>(column: *mut T, rows: Range<usize>) -> Self::Chunk<'a> {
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
    type State = ();
    type Fetch = *const Entity;

    #[inline]
    fn access(_: &mut dyn FnMut(TypeId, bool)) {}

    #[inline]
    fn resolve(_: &Link) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn fetch((): &(), table: u32, tables: &[TableView]) -> Option<*const Entity> {
        Some(tables.get(table as usize)?.entities.ptr.cast())
    }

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
    type State = Q::State;
    type Fetch = Option<Q::Fetch>;

    #[inline]
    fn access(visit: &mut dyn FnMut(TypeId, bool)) {
        Q::access(visit);
    }

    fn access_in(fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
        fetch.into_iter().for_each(|fetch| Q::access_in(fetch, visit));
    }

    #[inline]
    fn resolve(link: &Link) -> Result<Q::State, Error> {
        Q::resolve(link)
    }

    #[inline]
    fn fetch(state: &Q::State, table: u32, tables: &[TableView]) -> Option<Self::Fetch> {
        Some(Q::fetch(state, table, tables))
    }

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
            type State = Columns;
            type Fetch = ();

            #[inline]
            fn access(_: &mut dyn FnMut(TypeId, bool)) {}

            #[inline]
            fn resolve(link: &Link) -> Result<Columns, Error> {
                Columns::of::<T>(link)
            }

            #[inline]
            fn tables(state: &Columns) -> Option<Slice<u32>> {
                $present.then_some(state.tables)
            }

            #[inline]
            fn fetch(state: &Columns, table: u32, _: &[TableView]) -> Option<()> {
                (state.in_table::<T>(table).is_some() == $present).then_some(())
            }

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

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        // SAFETY: it borrows what its parts do.
        unsafe impl<$($part: Query),+> Query for ($($part,)+) {
            type Item<'a> = ($($part::Item<'a>,)+);
            type Chunk<'a> = ($($part::Chunk<'a>,)+);
            type State = ($($part::State,)+);
            type Fetch = ($($part::Fetch,)+);

            #[inline]
            fn access(visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::access(visit);)+
            }

            fn access_in(fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::access_in(fetch.$index, visit);)+
            }

            #[inline]
            fn resolve(link: &Link) -> Result<Self::State, Error> {
                Ok(($($part::resolve(link)?,)+))
            }

            #[inline]
            fn tables(state: &Self::State) -> Option<Slice<u32>> {
                let mut shortest = None;
                $(shortest = shorter(shortest, $part::tables(&state.$index));)+
                shortest
            }

            #[inline]
            fn fetch(state: &Self::State, table: u32, tables: &[TableView]) -> Option<Self::Fetch> {
                Some(($($part::fetch(&state.$index, table, tables)?,)+))
            }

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

#[inline]
fn shorter(one: Option<Slice<u32>>, other: Option<Slice<u32>>) -> Option<Slice<u32>> {
    match (one, other) {
        (Some(one), Some(other)) if other.len < one.len => Some(other),
        _ => one.or(other),
    }
}
