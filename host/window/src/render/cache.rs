//! Keeps things on the device while they are drawn, and for a while after.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// For how many frames something that the game still has stays without being drawn.
const PATIENCE: u32 = 600;

/// What is made for each key, and for how many frames it has not been used.
pub struct Cache<K, T>(FxHashMap<K, (Rc<T>, u32)>);

impl<K: Hash + Eq, T> Cache<K, T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn get(&mut self, key: K, make: impl FnOnce() -> T) -> Rc<T> {
        let entry = self.0.entry(key).or_insert_with(|| (make().into(), 0));
        entry.1 = 0;
        Rc::clone(&entry.0)
    }

    /// Begins a frame. What the last one has not used goes at once, unless it `may_return`.
    pub fn sweep(&mut self, may_return: impl Fn(&K) -> bool) {
        self.0.retain(|key, (_, idle)| {
            *idle += 1;
            *idle == 1 || (*idle < PATIENCE && may_return(key))
        });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
