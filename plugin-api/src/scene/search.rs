//! Finding a query's tables and columns, without its types.
//!
//! The code here depends only on a query's form, such as "two borrows and a filter". So a plugin has it
//! once for all its queries of one form, and each of those adds only the code that gives its items their
//! types. An optimised build inlines it, and so works out at compile time what it can of the terms.

use std::any::TypeId;
use std::ops::Range;

use rekindle_abi::{Slice, Slot, TableView};

use crate::error::OrPanic;
use crate::link::Link;
use crate::link::registry::Key;
use crate::{Entity, Error, ErrorKind};

/// A query's form. A value of it says where the columns of one such query are.
pub trait Search: Copy {
    /// The types that a query of this form names.
    type Terms: Copy;
    /// Where its columns in one table are.
    type Fetch: Copy;

    /// Names each type that it borrows, and whether it writes.
    fn access(_terms: Self::Terms, _visit: &mut dyn FnMut(TypeId, bool)) {}

    /// As `access`, for what it borrows in one table.
    fn access_in(terms: Self::Terms, _fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
        Self::access(terms, visit);
    }

    /// Names each type that a match must have (true), or must not have (false).
    fn demands(_terms: Self::Terms, _visit: &mut dyn FnMut(TypeId, bool)) {}

    fn resolve(terms: Self::Terms, link: &Link) -> Result<Self, Error>;

    /// The shortest list of tables that holds all its matches, if it needs any component.
    #[inline]
    fn tables(&self) -> Option<Slice<u32>> {
        None
    }

    /// A search that has `tables` matches no number past the last table.
    fn fetch(&self, table: u32, tables: &[TableView]) -> Option<Self::Fetch>;
}

/// Whether a set of borrows names a type twice and writes to it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn aliases(access: impl Fn(&mut dyn FnMut(TypeId, bool))) -> bool {
    let mut aliased = false;
    access(&mut |id, writes| {
        let mut uses = 0;
        access(&mut |other, _| uses += u32::from(other == id));
        aliased |= writes && uses > 1;
    });
    aliased
}

/// Whether an entity could match two searches, so that one would write to what the other borrows.
#[inline]
pub(super) fn may_overlap<A: Search, B: Search>(one: A::Terms, other: B::Terms) -> bool {
    let mut are_apart = false;
    A::demands(one, &mut |id, is_present| {
        B::demands(other, &mut |its_id, its| are_apart |= its_id == id && its != is_present);
    });
    !are_apart && aliases(|visit| <(A, B)>::access((one, other), visit))
}

/// Where one type's columns are. It holds while the scene is borrowed.
#[derive(Clone, Copy)]
pub struct Columns {
    by_table: Slice<*mut u8>,
    tables: Slice<u32>,
}

impl Columns {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[cfg_attr(debug_assertions, inline)]
    pub(super) fn of(link: &Link, key: Key) -> Result<Self, Error> {
        let index = link.number(key)?;
        // SAFETY: the view covers every registered type.
        let view = unsafe { *link.world().types.ptr.add(index as usize) };
        Ok(Self { by_table: view.columns, tables: view.tables })
    }

    #[inline]
    pub(super) fn in_table(&self, table: u32) -> Option<*mut u8> {
        if table as usize >= self.by_table.len {
            return None;
        }
        // SAFETY: the number is within the array.
        let column = unsafe { *self.by_table.ptr.add(table as usize) };
        (!column.is_null()).then_some(column)
    }
}

/// A borrow of a component.
impl Search for Columns {
    /// The type, and whether it is written to.
    type Terms = (Key, bool);
    type Fetch = *mut u8;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn access((key, writes): (Key, bool), visit: &mut dyn FnMut(TypeId, bool)) {
        visit((key.id)(), writes);
    }

    #[inline]
    fn demands((key, _): (Key, bool), visit: &mut dyn FnMut(TypeId, bool)) {
        visit((key.id)(), true);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resolve((key, _): (Key, bool), link: &Link) -> Result<Self, Error> {
        Self::of(link, key)
    }

    #[inline]
    fn tables(&self) -> Option<Slice<u32>> {
        Some(self.tables)
    }

    #[inline]
    fn fetch(&self, table: u32, _: &[TableView]) -> Option<*mut u8> {
        self.in_table(table)
    }
}

/// The entities' ids.
#[derive(Clone, Copy)]
pub struct Ids;

impl Search for Ids {
    type Terms = ();
    type Fetch = *const Entity;

    #[inline]
    fn resolve((): (), _: &Link) -> Result<Self, Error> {
        Ok(Self)
    }

    #[inline]
    fn fetch(&self, table: u32, tables: &[TableView]) -> Option<*const Entity> {
        Some(tables.get(table as usize)?.entities.ptr.cast())
    }
}

/// A part that need not match.
#[derive(Clone, Copy)]
pub struct Maybe<S>(S);

impl<S: Search> Search for Maybe<S> {
    type Terms = S::Terms;
    type Fetch = Option<S::Fetch>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn access(terms: S::Terms, visit: &mut dyn FnMut(TypeId, bool)) {
        S::access(terms, visit);
    }

    fn access_in(terms: S::Terms, fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
        if let Some(fetch) = fetch {
            S::access_in(terms, fetch, visit);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resolve(terms: S::Terms, link: &Link) -> Result<Self, Error> {
        S::resolve(terms, link).map(Self)
    }

    #[inline]
    fn fetch(&self, table: u32, tables: &[TableView]) -> Option<Self::Fetch> {
        Some(self.0.fetch(table, tables))
    }
}

/// A component that must be there, or must not.
#[derive(Clone, Copy)]
pub struct Filter<const PRESENT: bool>(Columns);

impl<const PRESENT: bool> Search for Filter<PRESENT> {
    type Terms = Key;
    type Fetch = ();

    #[inline]
    fn demands(key: Key, visit: &mut dyn FnMut(TypeId, bool)) {
        visit((key.id)(), PRESENT);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resolve(key: Key, link: &Link) -> Result<Self, Error> {
        Columns::of(link, key).map(Self)
    }

    #[inline]
    fn tables(&self) -> Option<Slice<u32>> {
        PRESENT.then_some(self.0.tables)
    }

    #[inline]
    fn fetch(&self, table: u32, _: &[TableView]) -> Option<()> {
        (self.0.in_table(table).is_some() == PRESENT).then_some(())
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        impl<$($part: Search),+> Search for ($($part,)+) {
            type Terms = ($($part::Terms,)+);
            type Fetch = ($($part::Fetch,)+);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn access(terms: Self::Terms, visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::access(terms.$index, visit);)+
            }

            fn access_in(terms: Self::Terms, fetch: Self::Fetch, visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::access_in(terms.$index, fetch.$index, visit);)+
            }

            #[inline]
            fn demands(terms: Self::Terms, visit: &mut dyn FnMut(TypeId, bool)) {
                $($part::demands(terms.$index, visit);)+
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn resolve(terms: Self::Terms, link: &Link) -> Result<Self, Error> {
                Ok(($($part::resolve(terms.$index, link)?,)+))
            }

            #[inline]
            fn tables(&self) -> Option<Slice<u32>> {
                let mut shortest = None;
                $(shortest = shorter(shortest, self.$index.tables());)+
                shortest
            }

            #[inline]
            fn fetch(&self, table: u32, tables: &[TableView]) -> Option<Self::Fetch> {
                Some(($(self.$index.fetch(table, tables)?,)+))
            }
        }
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

/// What a query is, for the code here.
#[derive(Clone, Copy)]
pub(super) struct Question<Terms> {
    pub terms: Terms,
    /// Its Rust name, for errors.
    pub name: fn() -> &'static str,
}

/// A search that is ready to run.
#[derive(Clone, Copy)]
pub(super) struct Found<'a, S> {
    pub link: &'a Link,
    pub slots: Slice<Slot>,
    tables: &'a [TableView],
    search: S,
}

impl<'a, S: Search> Found<'a, S> {
    /// # Safety
    /// For `'a`, the scene's structure must stay as it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn new(link: &'a Link, question: Question<S::Terms>) -> Result<Self, Error> {
        if aliases(|visit| S::access(question.terms, visit)) {
            return Err(aliased((question.name)()));
        }
        let search = S::resolve(question.terms, link)?;
        // SAFETY: the caller keeps the scene borrowed, so its tables stay where they are.
        let tables = unsafe { link.world().tables.get() };
        Ok(Self { link, slots: link.world().slots, tables, search })
    }

    #[inline]
    pub fn matches(&self) -> Matches<'a, S> {
        // SAFETY: like `tables`, the list holds while the scene's structure does.
        let numbers = self.search.tables().map(|numbers| unsafe { numbers.get() });
        Matches { tables: self.tables, search: self.search, numbers, next: 0 }
    }

    /// The columns in one table, if that matches.
    #[inline]
    pub fn fetch(&self, table: u32) -> Option<S::Fetch> {
        let exists = self.search.tables().is_some() || (table as usize) < self.tables.len();
        exists.then(|| self.search.fetch(table, self.tables))?
    }
}

#[cold]
fn aliased(query: &str) -> Error {
    Error::of(
        ErrorKind::Conflict,
        format!("the query `{query}` borrows a component twice, and writes to it"),
    )
}

/// The tables that have rows and match a search.
#[derive(Clone, Copy)]
pub(super) struct Matches<'a, S> {
    tables: &'a [TableView],
    search: S,
    /// The numbers of the tables to try, if not all.
    numbers: Option<&'a [u32]>,
    next: usize,
}

impl<'a, S: Search> Matches<'a, S> {
    /// The remaining tables that also pass a filter. `rows` are left of the table that was given last,
    /// and come back if that passes.
    #[inline]
    #[track_caller]
    pub fn filtered<const PRESENT: bool>(
        self,
        link: &Link,
        key: Key,
        rows: Range<usize>,
    ) -> (Matches<'a, (S, Filter<PRESENT>)>, Range<usize>) {
        let filter = Filter::resolve(key, link).or_panic();
        let Self { tables, search, mut numbers, next } = self;
        let search = (search, filter);
        let passes = match next.checked_sub(1) {
            Some(last) => {
                let table = numbers.map_or(last as u32, |numbers| numbers[last]);
                filter.fetch(table, tables).is_some()
            }
            None => {
                // SAFETY: like `tables`, the list holds while the scene's structure does.
                numbers = search.tables().map(|numbers| unsafe { numbers.get() });
                false
            }
        };
        (Matches { tables, search, numbers, next }, if passes { rows } else { 0..0 })
    }

    /// A table's number, columns and length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_table(&mut self) -> Option<(u32, S::Fetch, usize)> {
        loop {
            let number = match self.numbers {
                Some(numbers) => *numbers.get(self.next)?,
                None => self.next as u32,
            };
            let entities = self.tables.get(number as usize)?.entities;
            self.next += 1;
            if entities.len != 0
                && let Some(fetch) = self.search.fetch(number, self.tables)
            {
                return Some((number, fetch, entities.len));
            }
        }
    }
}
