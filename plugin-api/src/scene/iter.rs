//! Running a query: row by row, in chunks, or in parallel.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use rekindle_abi::{Status, Task};

use super::search::{Found, Matches};
use super::{Filtered, Query, With, Without};
use crate::Reflect;
use crate::link::callback::guard_ok;
use crate::link::registry::Key;
use crate::link::{Link, answer, raw_call};

/// Visits the entities that match a [`Query`].
pub struct QueryIter<'a, Q: Query> {
    link: &'a Link,
    matches: Matches<'a, Q::State>,
    /// The table that is being visited. It is set whenever `rows` is not empty.
    fetch: MaybeUninit<Q::Fetch>,
    rows: Range<usize>,
    borrows: PhantomData<Q::Item<'a>>,
}

impl<'a, Q: Query> QueryIter<'a, Q> {
    /// # Safety
    /// The caller must hold the query's borrows for `'a`.
    #[inline]
    pub(super) unsafe fn new(found: &Found<'a, Q::State>) -> Self {
        let (link, matches) = (found.link, found.matches());
        Self { link, matches, fetch: MaybeUninit::uninit(), rows: 0..0, borrows: PhantomData }
    }

    /// Takes the rest of the current table, or the whole of the next.
    #[inline]
    fn next_run(&mut self) -> Option<(Q::Fetch, Range<usize>)> {
        if self.rows.is_empty() {
            return self.matches.next_table().map(|(_, fetch, len)| (fetch, 0..len));
        }
        // SAFETY: there are rows, so it is set.
        Some((unsafe { self.fetch.assume_init() }, std::mem::take(&mut self.rows)))
    }

    /// A second iterator over the same rows. Only one of the two may give out any one item.
    fn fork(&self) -> Self {
        Self { rows: self.rows.clone(), ..*self }
    }

    /// Visits only the entities that have a `T`.
    #[inline]
    #[track_caller]
    pub fn with<T: Reflect>(self) -> QueryIter<'a, Filtered<Q, With<T>>> {
        let (matches, rows) = self.matches.filtered(self.link, const { Key::of::<T>() }, self.rows);
        let fetch = Self::beside_a_filter(self.fetch, &rows);
        QueryIter { link: self.link, matches, fetch, rows, borrows: PhantomData }
    }

    /// Visits only the entities that have no `T`.
    #[inline]
    #[track_caller]
    pub fn without<T: Reflect>(self) -> QueryIter<'a, Filtered<Q, Without<T>>> {
        let (matches, rows) = self.matches.filtered(self.link, const { Key::of::<T>() }, self.rows);
        let fetch = Self::beside_a_filter(self.fetch, &rows);
        QueryIter { link: self.link, matches, fetch, rows, borrows: PhantomData }
    }

    /// An iterator's `fetch` as the filtered one has it, given the rows that are left of the table.
    #[inline]
    fn beside_a_filter(
        fetch: MaybeUninit<Q::Fetch>,
        rows: &Range<usize>,
    ) -> MaybeUninit<(Q::Fetch, ())> {
        if rows.is_empty() {
            return MaybeUninit::uninit();
        }
        // SAFETY: there are rows, so it is set.
        MaybeUninit::new((unsafe { fetch.assume_init() }, ()))
    }

    /// The matches as slices of columns, one set for each table.
    #[inline]
    pub fn chunks(mut self) -> impl Iterator<Item = Q::Chunk<'a>> {
        std::iter::from_fn(move || {
            // SAFETY: each row is given out once.
            self.next_run().map(|(fetch, rows)| unsafe { Q::chunk(fetch, rows) })
        })
    }

    /// Visits the matches on the host's worker threads and this one, in no fixed order. A panic on
    /// a worker goes on from here.
    pub fn par_for_each<F>(self, visit: F)
    where
        F: Fn(Q::Item<'a>) + Sync,
        Q::Item<'a>: Send,
    {
        struct Job<'a, Q: Query, F> {
            all: QueryIter<'a, Q>,
            rows_per_part: usize,
            visit: F,
        }

        unsafe extern "C" fn run<'a, Q: Query, F: Fn(Q::Item<'a>)>(
            data: *const c_void,
            part: usize,
        ) -> Status {
            // SAFETY: `data` is the job below, which outlives the task. Parts only read it, `visit`
            // is `Sync`, and the link is not used.
            let job = unsafe { &*data.cast::<Job<'a, Q, F>>() };
            let (mut all, mut skip, mut take) =
                (job.all.fork(), part * job.rows_per_part, job.rows_per_part);
            guard_ok(|| {
                while let Some((fetch, rows)) = all.next_run().filter(|_| take > 0) {
                    let start = rows.start + skip.min(rows.len());
                    let end = rows.end.min(start + take);
                    (skip, take) = (skip - (start - rows.start), take - (end - start));
                    // SAFETY: no two parts have a row in common, and items are `Send`.
                    (start..end).for_each(|row| (job.visit)(unsafe { Q::item(fetch, row) }));
                }
            })
        }

        /// Enough for the threads to even out, and few enough to cost nothing.
        const PARTS: usize = 64;
        let (link, total) = (self.link, self.fork().count());
        let job = Job { all: self, rows_per_part: total.div_ceil(PARTS).max(1), visit };
        let parts = total.div_ceil(job.rows_per_part);
        let task = Task { data: (&raw const job).cast(), parts, run: run::<Q, F> };
        // SAFETY: `run` is for the job, which outlives the call.
        if let Err(error) = answer(unsafe { raw_call!(link.scene.parallel(task)) }) {
            // The worker's panic has been recorded, with its place.
            std::panic::resume_unwind(Box::new(error.to_string()));
        }
    }
}

impl<'a, Q: Query> Iterator for QueryIter<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Q::Item<'a>> {
        if self.rows.start == self.rows.end {
            // Each query would have a function of its own for a `?`.
            #[allow(clippy::question_mark)]
            let Some((_, fetch, len)) = self.matches.next_table() else { return None };
            (self.fetch, self.rows) = (MaybeUninit::new(fetch), 0..len);
        }
        let row = self.rows.start;
        self.rows.start += 1;
        // SAFETY: there was a row, so the table is set, and each row is given out once.
        Some(unsafe { Q::item(self.fetch.assume_init(), row) })
    }

    #[inline]
    fn fold<B, F: FnMut(B, Q::Item<'a>) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        for row in self.rows {
            // SAFETY: there is a row, so the table is set, and each row is given out once.
            folded = visit(folded, unsafe { Q::item(self.fetch.assume_init(), row) });
        }
        while let Some((_, fetch, len)) = self.matches.next_table() {
            for row in 0..len {
                // SAFETY: each row is given out once.
                folded = visit(folded, unsafe { Q::item(fetch, row) });
            }
        }
        folded
    }

    fn count(mut self) -> usize {
        std::iter::from_fn(|| self.next_run()).map(|(_, rows)| rows.len()).sum()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rows.len(), None)
    }
}
