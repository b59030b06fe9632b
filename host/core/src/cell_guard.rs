//! A value that a cell has for one scope.

use std::cell::Cell;

/// Gives a cell another value until this is dropped.
pub struct CellGuard<'a, T: Copy>(&'a Cell<T>, T);

impl<'a, T: Copy> CellGuard<'a, T> {
    #[inline]
    pub fn to(cell: &'a Cell<T>, value: T) -> Self {
        Self(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for CellGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
