//! Queries that are held, alone or several at once.

use std::any::type_name;
use std::marker::PhantomData;

use super::query::question;
use super::search::{Found, Search, may_overlap};
use super::{Query, QueryIter, ReadOnly, aliases, locate_among};
use crate::error::short_type_name;
use crate::link::Link;
use crate::{Entity, Error, ErrorKind};

/// A [`Query`] that can be run many times, and asked about single entities.
pub struct View<'a, Q: Query> {
    found: Found<'a, Q::State>,
    borrows: PhantomData<Q::Item<'a>>,
}

impl<'a, Q: Query> View<'a, Q> {
    /// # Safety
    /// For `'a`, the scene's structure must stay as it is, and nothing else may alias the query's
    /// borrows.
    #[inline]
    pub(super) unsafe fn new(link: &'a Link) -> Result<Self, Error> {
        // SAFETY: the caller keeps the scene's structure as it is.
        let found = unsafe { Found::new(link, const { question::<Q>() }) }?;
        Ok(Self { found, borrows: PhantomData })
    }

    /// Visits the matches.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, Q>
    where
        Q: ReadOnly,
    {
        // SAFETY: the query only reads.
        unsafe { QueryIter::new(&self.found) }
    }

    /// Visits the matches, for writing.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, Q> {
        // SAFETY: the view is borrowed exclusively.
        unsafe { QueryIter::new(&self.found) }
    }

    /// One entity, if it matches.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<Q::Item<'_>>
    where
        Q: ReadOnly,
    {
        // SAFETY: the query only reads.
        self.find(entity).map(|(fetch, row)| unsafe { Q::item(fetch, row) })
    }

    /// One entity, if it matches, for writing.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        // SAFETY: the view is borrowed exclusively.
        self.find(entity).map(|(fetch, row)| unsafe { Q::item(fetch, row) })
    }

    #[inline]
    fn find(&self, entity: Entity) -> Option<(Q::Fetch, usize)> {
        let (table, row) = locate_among(self.found.link, self.found.slots, entity)?;
        Some((self.found.fetch(table)?, row as usize))
    }

    /// Checks that no entity's component is written to by one view and reached by the other.
    fn apart_from<R: Query>(&self, other: &View<'_, R>) -> Result<(), Error> {
        if !may_overlap::<Q::State, R::State>(Q::TERMS, R::TERMS) {
            return Ok(());
        }
        let mut ours = self.found.matches();
        while let Some((table, fetch, _)) = ours.next_table() {
            let Some(theirs) = other.found.fetch(table) else { continue };
            if aliases(|visit| {
                Q::State::access_in(Q::TERMS, fetch, visit);
                R::State::access_in(R::TERMS, theirs, visit);
            }) {
                return Err(overlapping(type_name::<Q>(), type_name::<R>()));
            }
        }
        warn_once(self.found.link, [type_name::<Q>(), type_name::<R>()]);
        Ok(())
    }
}

/// Tells the author of two queries that do not overlap yet that they may.
fn warn_once(link: &Link, queries: [&'static str; 2]) {
    if link.risky_views.borrow().contains(&queries) {
        return;
    }
    link.risky_views.borrow_mut().push(queries);
    let [one, other] = queries.map(short_type_name);
    log::warn!(
        "the views `{one}` and `{other}` will fail as soon as an entity matches both, since one \
         writes to what the other borrows; keep them apart with `Without`"
    );
}

#[cold]
fn overlapping(one: &str, other: &str) -> Error {
    Error::of(
        ErrorKind::Conflict,
        format!(
            "the queries `{one}` and `{other}` reach a component of the same entity, and one writes \
         to it; keep them apart with `Without`"
        ),
    )
}

impl<'a, Q: Query> IntoIterator for View<'a, Q> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, Q>;

    #[inline]
    fn into_iter(self) -> QueryIter<'a, Q> {
        // SAFETY: the view's borrows pass to the iterator.
        unsafe { QueryIter::new(&self.found) }
    }
}

impl<'a, Q: ReadOnly> IntoIterator for &'a View<'_, Q> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, Q>;

    #[inline]
    fn into_iter(self) -> QueryIter<'a, Q> {
        self.iter()
    }
}

impl<'a, Q: Query> IntoIterator for &'a mut View<'_, Q> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, Q>;

    #[inline]
    fn into_iter(self) -> QueryIter<'a, Q> {
        self.iter_mut()
    }
}

/// A tuple of two to six queries, for [`Scene::views`](crate::Scene::views).
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait QuerySet {
    /// A [`View`] of each.
    type Views<'a>;

    /// The scene must be borrowed exclusively for as long as the link.
    #[doc(hidden)]
    unsafe fn views(link: &Link) -> Result<Self::Views<'_>, Error>;
}

macro_rules! all_apart {
    ($views:ident) => {};
    ($views:ident $first:tt $($rest:tt)*) => {
        $($views.$first.apart_from(&$views.$rest)?;)*
        all_apart!($views $($rest)*);
    };
}

macro_rules! set {
    ($($query:ident $index:tt),+) => {
        // SAFETY: the views are returned only if no two of them alias.
        unsafe impl<$($query: Query),+> QuerySet for ($($query,)+) {
            type Views<'a> = ($(View<'a, $query>,)+);

            unsafe fn views(link: &Link) -> Result<Self::Views<'_>, Error> {
                // SAFETY: the caller has borrowed the scene mutably, and the check below refuses
                // views that alias.
                let views = unsafe { ($(View::<$query>::new(link)?,)+) };
                all_apart!(views $($index)+);
                Ok(views)
            }
        }
    };
}

set!(A 0, B 1);
set!(A 0, B 1, C 2);
set!(A 0, B 1, C 2, D 3);
set!(A 0, B 1, C 2, D 3, E 4);
set!(A 0, B 1, C 2, D 3, E 4, F 5);
