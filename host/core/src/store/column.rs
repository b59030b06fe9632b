//! An array of values of one type.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use rekindle_api::__host::Reader;
use rekindle_api::Error;

use super::flat::{ByteRun, Flat, Strided, copy_runs, copy_value};
use super::repr::{Form, Repr};

/// Like a `Vec`. It holds its type's code, so its values can always be dropped.
pub struct Column {
    data: NonNull<u8>,
    /// Of one value. A copy of the repr's, to spare a load.
    size: usize,
    len: usize,
    capacity: usize,
    needs_drop: bool,
    /// Whether its values live on in copies, so that their end is not the end of what they stand for.
    copied: bool,
    repr: Arc<Repr>,
}

impl Column {
    pub fn new(repr: &Arc<Repr>) -> Self {
        let align = repr.layout.align().try_into().expect("an alignment is not zero");
        Self {
            data: NonNull::without_provenance(align),
            size: repr.layout.size(),
            len: 0,
            capacity: 0,
            needs_drop: repr.needs_drop(),
            copied: false,
            repr: Arc::clone(repr),
        }
    }

    pub fn with_capacity(repr: &Arc<Repr>, capacity: usize) -> Self {
        let mut column = Self::new(repr);
        column.grow_to(capacity);
        column
    }

    /// # Safety
    /// `value` must be a value of `repr`, which is moved.
    pub unsafe fn of(repr: &Arc<Repr>, value: *const u8) -> Self {
        let mut column = Self::with_capacity(repr, 1);
        // SAFETY: there is room, and `value` is of the column's type and is moved.
        unsafe { column.push(value) };
        column
    }

    pub fn repr(&self) -> &Arc<Repr> {
        &self.repr
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Has the values that are left in it freed without their types' own `Drop`, since they live on
    /// elsewhere.
    pub fn mark_as_copied(&mut self) {
        self.copied = true;
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    /// The address of a row.
    #[inline]
    pub fn at(&self, row: usize) -> *mut u8 {
        self.data.as_ptr().wrapping_add(row * self.size)
    }

    fn strided(&self, row: usize) -> Strided {
        Strided { first: self.at(row), stride: self.size }
    }

    fn allocation(&self, capacity: usize) -> Layout {
        let size = self.size.checked_mul(capacity);
        let layout =
            size.and_then(|size| Layout::from_size_align(size, self.repr.layout.align()).ok());
        layout.expect("a column should fit the address space")
    }

    pub(super) fn grow_to(&mut self, capacity: usize) {
        if capacity <= self.capacity {
            return;
        }
        let (old, new) = (self.allocation(self.capacity), self.allocation(capacity));
        if new.size() != 0 {
            // SAFETY: the size is not zero, and `old` is the layout of the present block.
            let data = unsafe {
                match old.size() {
                    0 => alloc::alloc(new),
                    _ => alloc::realloc(self.data.as_ptr(), old, new.size()),
                }
            };
            self.data = NonNull::new(data).unwrap_or_else(|| alloc::handle_alloc_error(new));
        }
        self.capacity = capacity;
    }

    #[inline]
    pub(super) fn reserve(&mut self, more: usize) {
        if self.capacity - self.len < more {
            self.grow_to((self.len + more).max(self.capacity * 2));
        }
    }

    /// # Safety
    /// Exactly the first `len` rows must hold values.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// # Safety
    /// There must be room, and `value` must be a value of the column's type, which is moved.
    #[inline]
    pub(super) unsafe fn push(&mut self, value: *const u8) {
        // SAFETY: there is room at `len`, and `value` is of the column's type.
        unsafe { copy_value(value, self.at(self.len), self.size) };
        self.len += 1;
    }

    /// # Safety
    /// The row must be there, and `value` must be a value of the column's type, which is moved.
    #[inline]
    pub(super) unsafe fn replace(&mut self, row: usize, value: *const u8) {
        // SAFETY: the row holds a value, and `value` is another of its type that is moved.
        unsafe {
            self.drop_rows(row, 1);
            copy_value(value, self.at(row), self.size);
        }
    }

    /// Moves a row's value to `out`, and the last row into its place.
    ///
    /// # Safety
    /// The row must be there, and `out` must have room.
    #[inline]
    pub unsafe fn move_out(&mut self, row: usize, out: *mut u8) {
        // SAFETY: the row holds a value, and `out` has room for it.
        unsafe {
            copy_value(self.at(row), out, self.size);
            self.close_gap(row);
        }
    }

    /// Moves a row's value to a column of its own, and the last row into its place.
    pub(super) fn take_row(&mut self, row: usize) -> Self {
        assert!(row < self.len);
        let mut value = Self::with_capacity(&self.repr, 1);
        // SAFETY: the row is there, and the new column has room for its value.
        unsafe { self.move_out(row, value.at(0)) };
        value.len = 1;
        value
    }

    /// Moves the last row into the place of one whose value has been moved or dropped.
    ///
    /// # Safety
    /// The row must be there.
    #[inline]
    pub(super) unsafe fn close_gap(&mut self, row: usize) {
        self.len -= 1;
        if row != self.len {
            // SAFETY: both rows are there, and differ.
            unsafe { copy_value(self.at(self.len), self.at(row), self.size) };
        }
    }

    /// A panic in a value's `Drop` is logged.
    ///
    /// # Safety
    /// The rows must hold values, which are not used again.
    #[inline]
    pub(super) unsafe fn drop_rows(&self, first: usize, count: usize) {
        if !self.needs_drop || count == 0 {
            return;
        }
        if let Form::Boxed = self.repr.form {
            let boxes =
                std::ptr::slice_from_raw_parts_mut(self.at(first).cast::<Box<[u8]>>(), count);
            // SAFETY: these rows hold boxes, which are not used again.
            return unsafe { boxes.drop_in_place() };
        }
        let code = self.repr.native();
        // SAFETY: these rows hold values of the code's type, which are not used again.
        let outcome = unsafe {
            match self.copied {
                true => code.dismantle_values(self.at(first), count),
                false => code.drop_values(self.at(first), count),
            }
        };
        if let Err(failure) = outcome {
            failure.log(&code.origin.module, &format!("dropping a `{}`", self.repr.short_name()));
        }
    }

    /// Drops the first `count` values.
    pub(super) fn drop_front(&mut self, count: usize) {
        let rest = self.len.checked_sub(count).expect("there are so many");
        // SAFETY: the rows are there, and the rest move over them.
        unsafe {
            self.drop_rows(0, count);
            self.at(0).copy_from(self.at(count), rest * self.size);
        }
        self.len = rest;
    }

    /// Moves all of `other`'s values to the end.
    pub fn append(&mut self, other: &mut Self) {
        assert!(self.repr.shares_with(&other.repr), "columns of different types");
        self.reserve(other.len);
        // SAFETY: there is room, the types share their values, and `other` gives them up.
        unsafe { self.at(self.len).copy_from_nonoverlapping(other.at(0), other.len * self.size) };
        self.len += std::mem::take(&mut other.len);
    }

    /// Hands the values to a world, and to the code that it has for their type.
    pub fn relabel(&mut self, repr: &Arc<Repr>) {
        assert!(self.repr.shares_with(repr), "columns of different types");
        (self.repr, self.needs_drop, self.copied) = (Arc::clone(repr), repr.needs_drop(), false);
    }

    /// Swaps a row with `other`'s first, but for the skipped fields. Neither may be borrowed.
    pub(super) fn swap_visible(&mut self, row: usize, other: &mut Self) -> Result<(), Error> {
        assert!(self.repr.shares_with(&other.repr) && row < self.len && other.len > 0);
        // SAFETY: these are two values of one type, in two columns.
        unsafe {
            if let Form::Native = self.repr.form {
                self.repr.native().swap_hidden(self.at(row), other.at(0))?;
            }
            std::ptr::swap_nonoverlapping(self.at(row), other.at(0), self.size);
        }
        Ok(())
    }

    /// One row, packed.
    pub fn packed_row(&self, row: usize) -> Result<Vec<u8>, Error> {
        let mut out = Vec::new();
        self.encode(row..row + 1, &mut out).map(|()| out)
    }

    /// One field of a row, packed, if it can be had without packing the rest. `offset` is where the
    /// schema says that this node lies in a value.
    pub fn packed_field(&self, row: usize, node: u32, offset: usize) -> Option<Vec<u8>> {
        assert!(row < self.len);
        let Form::Native = self.repr.form else { return None };
        let flat = Flat::of_part(&self.repr.schema, node, offset)?;
        if flat.runs.iter().any(|run| run.from + run.len > self.size) {
            return None;
        }
        let mut out = vec![0; flat.packed_size];
        let to = Strided { first: out.as_mut_ptr(), stride: flat.packed_size };
        // SAFETY: the runs lie within a value on both sides, and cover only its numbers.
        unsafe { copy_runs(&flat.runs, self.strided(row), to, 1) };
        Some(out)
    }

    /// Appends some rows to `out`, packed.
    pub fn encode(&self, rows: Range<usize>, out: &mut Vec<u8>) -> Result<(), Error> {
        assert!(rows.start <= rows.end && rows.end <= self.len);
        match &self.repr.form {
            Form::Flat(flat) => {
                let start = out.len();
                out.resize(start + rows.len() * flat.packed_size, 0);
                let to = Strided { first: out[start..].as_mut_ptr(), stride: flat.packed_size };
                // SAFETY: the runs lie within a value on both sides, and cover no padding.
                unsafe { copy_runs(&flat.runs, self.strided(rows.start), to, rows.len()) };
            }
            Form::Native => {
                // SAFETY: the rows are there.
                unsafe { self.repr.native().encode(self.at(rows.start), rows.len(), out) }?
            }
            Form::Boxed => rows.for_each(|row| {
                // SAFETY: the row is there, and holds a box.
                out.extend_from_slice(unsafe { &*self.at(row).cast::<Box<[u8]>>() });
            }),
        }
        Ok(())
    }

    /// All rows, packed.
    pub fn packed(&self) -> Result<Vec<u8>, Error> {
        let mut out = Vec::new();
        self.encode(0..self.len, &mut out).map(|()| out)
    }

    /// All rows, if they lie in memory just as they are packed.
    pub fn as_packed(&self) -> Option<&[u8]> {
        let Form::Flat(flat) = &self.repr.form else { return None };
        let whole = [ByteRun { from: 0, to: 0, len: self.size }];
        // SAFETY: one run covers each value, so there is no padding.
        (flat.runs == whole && flat.packed_size == self.size)
            .then(|| unsafe { std::slice::from_raw_parts(self.at(0), self.len * self.size) })
    }

    /// Unpacks exactly `count` values, from bytes that may come from anywhere.
    pub fn decode(repr: &Arc<Repr>, packed: &[u8], count: usize) -> Result<Self, Error> {
        if count > packed.len() {
            return Err(Error::new(format!("{} bytes are not {count} values", packed.len())));
        }
        let mut column = Self::new(repr);
        match &repr.form {
            Form::Flat(flat) => {
                flat.validate(packed, count)?;
                column.grow_to(count);
                let from = Strided { first: packed.as_ptr().cast_mut(), stride: flat.packed_size };
                let runs: Vec<_> = flat.runs.iter().map(|run| run.reversed()).collect();
                let gaps = runs.iter().map(|run| run.len).sum::<usize>() < column.size;
                // SAFETY: there is room, and the runs give each leaf a valid value. The rest is
                // zeroed, since it need not be padding: a `Vec3A` has a fourth lane.
                unsafe {
                    column.at(0).write_bytes(0, if gaps { count * column.size } else { 0 });
                    copy_runs(&runs, from, column.strided(0), count);
                }
            }
            Form::Native => {
                column.grow_to(count);
                // SAFETY: there is room.
                unsafe { repr.native().decode(packed, column.at(0), count) }?;
            }
            Form::Boxed => {
                column.grow_to(count);
                let mut input = Reader::new(packed);
                while column.len < count {
                    let value: Box<[u8]> = repr.schema.skip(0, &mut input)?.into();
                    // SAFETY: there is room for a box.
                    unsafe { column.at(column.len).cast::<Box<[u8]>>().write(value) };
                    column.len += 1;
                }
                input.finish()?;
            }
        }
        column.len = count;
        Ok(column)
    }

    /// As [`decode`](Self::decode), for values that are only looked at and are no part of the game.
    pub fn decode_copy(repr: &Arc<Repr>, packed: &[u8], count: usize) -> Result<Self, Error> {
        let mut column = Self::decode(repr, packed, count)?;
        column.mark_as_copied();
        Ok(column)
    }

    /// Makes a value of another plain type for each row: `moves` copies leaves from the row, and
    /// the rest comes from the one value of `template`.
    ///
    /// # Safety
    /// Each run must lead from leaves of this type to leaves of the same kinds in the other.
    pub unsafe fn rearranged(&self, moves: &[ByteRun], template: &Self) -> Self {
        assert!(self.repr.is_plain() && template.repr.is_plain() && template.len == 1);
        let mut fresh = vec![true; template.size];
        moves.iter().for_each(|run| fresh[run.to..][..run.len].fill(false));
        let mut fills = Vec::new();
        for at in (0..fresh.len()).filter(|&at| fresh[at]) {
            ByteRun { from: at, to: at, len: 1 }.join(&mut fills);
        }

        let mut column = Self::with_capacity(&template.repr, self.len);
        let constant = Strided { first: template.at(0), stride: 0 };
        // Both passes go over one stretch while it is in the cache.
        for start in (0..self.len).step_by(1024) {
            let (to, rows) = (column.strided(start), 1024.min(self.len - start));
            // SAFETY: there is room, and the two lists together fill every leaf.
            unsafe {
                copy_runs(moves, self.strided(start), to, rows);
                copy_runs(&fills, constant, to, rows);
            }
        }
        column.len = self.len;
        column
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        let allocation = self.allocation(self.capacity);
        // SAFETY: the rows hold values, and the block was allocated with this layout.
        unsafe {
            self.drop_rows(0, self.len);
            if allocation.size() != 0 {
                alloc::dealloc(self.data.as_ptr(), allocation);
            }
        }
    }
}
