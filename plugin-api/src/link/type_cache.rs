//! Remembers the host's numbers for Rust types. Every typed access to state looks here.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use rekindle_abi::TypeIndex;

const HOMES: usize = 256;

pub(super) struct TypeCache {
    /// Indexed by a hash that the compiler folds, so a hit costs one comparison. The first type to
    /// come keeps its home: two that took turns in one would both miss every time.
    homes: [Cell<(TypeId, TypeIndex)>; HOMES],
    all: RefCell<HashMap<TypeId, TypeIndex, BuildHasherDefault<Bits>>>,
    /// The Rust name behind each identity.
    pub names: RefCell<HashMap<String, (TypeId, &'static str)>>,
}

impl TypeCache {
    fn vacant() -> (TypeId, TypeIndex) {
        (TypeId::of::<Self>(), 0)
    }

    pub fn new() -> Self {
        let homes = std::array::from_fn(|_| Cell::new(Self::vacant()));
        Self { homes, all: RefCell::default(), names: RefCell::default() }
    }

    pub fn clear(&self) {
        self.homes.iter().for_each(|home| home.set(Self::vacant()));
        self.all.take();
        self.names.take();
    }

    #[inline]
    fn home(&self, id: TypeId) -> &Cell<(TypeId, TypeIndex)> {
        // The map goes by the lowest bits, and should tell apart the types of one home.
        &self.homes[(bits(id) >> 32) as usize % HOMES]
    }

    #[inline]
    pub fn at_home(&self, id: TypeId) -> Option<TypeIndex> {
        let (occupant, index) = self.home(id).get();
        (occupant == id).then_some(index)
    }

    #[inline]
    pub fn get(&self, id: TypeId) -> Option<TypeIndex> {
        self.all.borrow().get(&id).copied()
    }

    pub fn insert(&self, id: TypeId, index: TypeIndex) {
        self.all.borrow_mut().insert(id, index);
        if [Self::vacant().0, id].contains(&self.home(id).get().0) {
            self.home(id).set((id, index));
        }
    }
}

#[inline]
pub(super) fn bits(id: TypeId) -> u64 {
    BuildHasherDefault::<Bits>::new().hash_one(id)
}

/// A `TypeId` is a hash already.
#[derive(Default)]
struct Bits(u64);

impl Hasher for Bits {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists 2ⁿ types, for n marks.
    macro_rules! types {
        ($all:ident, $ty:ty,) => { $all.push(TypeId::of::<$ty>()) };
        ($all:ident, $ty:ty, * $($more:tt)*) => {{
            types!($all, [$ty; 0], $($more)*);
            types!($all, [$ty; 1], $($more)*);
        }};
    }

    #[test]
    fn a_type_is_never_driven_from_its_home() {
        let (cache, mut ids) = (TypeCache::new(), Vec::new());
        types!(ids, u8, * * * * * * * * *);
        let mut housed = Vec::new();
        for (index, &id) in (0..).zip(&ids) {
            cache.insert(id, index);
            housed.push(cache.at_home(id));
        }
        assert!(housed.contains(&None) && housed.iter().flatten().count() > HOMES / 2);
        for ((index, &id), housed) in (0..).zip(&ids).zip(housed) {
            assert_eq!((cache.get(id), cache.at_home(id)), (Some(index), housed));
        }
    }
}
