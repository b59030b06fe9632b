//! Snapshots in memory, in pages that each shares with the one before where they are equal.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use xxhash_rust::xxh3::xxh3_128;

const PAGE: usize = 4096;
/// Smaller parts are gathered into one page.
const SMALL: usize = 256;
/// What a page costs beyond its bytes: two allocations, and its place in an index.
const OVERHEAD: usize = 160;

/// Counts the bytes of all [`Charge`]s on it.
#[derive(Clone, Default)]
pub struct Meter(Rc<Cell<usize>>);

/// Bytes that count until this is dropped.
pub struct Charge(Meter, usize);

impl Meter {
    pub fn bytes(&self) -> usize {
        self.0.get()
    }

    pub fn charge(&self, bytes: usize) -> Charge {
        let mut charge = Charge(self.clone(), 0);
        charge.set(bytes);
        charge
    }
}

impl Charge {
    pub fn set(&mut self, bytes: usize) {
        self.0.0.update(|all| all - self.1 + bytes);
        self.1 = bytes;
    }

    pub fn add(&mut self, bytes: usize) {
        self.set(self.1 + bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

pub struct Page {
    bytes: Box<[u8]>,
    _charge: Charge,
}

/// The pages of the latest snapshot, by their hashes.
pub type Index = HashMap<u128, Weak<Page>>;

pub struct Pages {
    pages: Vec<Rc<Page>>,
    charge: Charge,
}

impl Pages {
    pub fn parts(&self) -> Vec<&[u8]> {
        self.pages.iter().map(|page| &*page.bytes).collect()
    }

    pub fn len(&self) -> usize {
        self.pages.iter().map(|page| page.bytes.len()).sum()
    }
}

/// Cuts a snapshot into pages as it is written. Each part starts a page, so a column that grows
/// does not shift those after it.
pub struct Pager {
    pages: Pages,
    before: Index,
    index: Index,
    small: Vec<u8>,
}

impl Pager {
    pub fn new(meter: &Meter, before: Index) -> Self {
        let pages = Pages { pages: Vec::new(), charge: meter.charge(0) };
        Self { pages, index: Index::with_capacity(before.len()), before, small: Vec::new() }
    }

    pub fn add(&mut self, part: &[u8]) {
        if part.len() >= SMALL || self.small.len() >= PAGE {
            self.flush();
        }
        match part.len() {
            ..SMALL => self.small.extend_from_slice(part),
            _ => part.chunks(PAGE).for_each(|bytes| self.add_page(bytes)),
        }
    }

    pub fn finish(mut self) -> (Pages, Index) {
        self.flush();
        self.pages.pages.shrink_to_fit();
        (self.pages, self.index)
    }

    fn flush(&mut self) {
        let small = std::mem::take(&mut self.small);
        if !small.is_empty() {
            self.add_page(&small);
        }
    }

    fn add_page(&mut self, bytes: &[u8]) {
        let (hash, Pages { pages, charge }) = (xxh3_128(bytes), &mut self.pages);
        let known = self.index.get(&hash).or(self.before.get(&hash)).and_then(Weak::upgrade);
        let page = known.unwrap_or_else(|| {
            Rc::new(Page { bytes: bytes.into(), _charge: charge.0.charge(bytes.len() + OVERHEAD) })
        });
        self.index.insert(hash, Rc::downgrade(&page));
        charge.add(size_of_val(&page));
        pages.push(page);
    }
}
