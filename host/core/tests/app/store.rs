//! The column store against a simple model.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::*;

/// A component that stands for a number.
trait Part: rekindle::Component {
    const KIND: usize;
    fn make(number: u8) -> Self;
    fn number(&self) -> u8;
}

#[derive(Reflect)]
struct Empty;

#[derive(Reflect)]
#[repr(align(256))]
struct Aligned(u8);

#[derive(Reflect)]
#[repr(align(64))]
struct AlignedEmpty;

macro_rules! parts {
    ($($kind:literal: $ty:ty, $make:expr, $number:expr;)*) => {
        $(impl Part for $ty {
            const KIND: usize = $kind;
            fn make(number: u8) -> Self {
                $make(number)
            }
            fn number(&self) -> u8 {
                assert!(std::hint::black_box(std::ptr::from_ref(self)).is_aligned());
                $number(self)
            }
        })*

        const INSERT: &[fn(&mut World, Entity, u8)] = &[$(World::insert::<$ty>),*];
        const REMOVE: &[fn(&mut World, Entity)] = &[$(World::remove::<$ty>),*];
        const BATCH: &[fn(&mut World, u8)] = &[$(World::batch::<$ty>),*];
        const CHECK: &[fn(&World)] = &[$(World::check::<$ty>),*];
    };
}

/// The one number that fills an array.
fn filler(bytes: &[u8]) -> u8 {
    assert!(bytes.iter().all(|&byte| byte == bytes[0]));
    bytes[0]
}

parts! {
    0: Empty, |_| Empty, |_| 0;
    1: AlignedEmpty, |_| AlignedEmpty, |_| 0;
    2: Aligned, Aligned, |own: &Aligned| own.0;
    3: String, |n: u8| n.to_string(), |own: &String| own.parse().unwrap();
    4: Token, |n: u8| Token::new(n.into()), |own: &Token| own.number as u8;
    5: [u8; 3], |n| [n; 3], |own: &[u8; 3]| filler(own);
    6: [u8; 7], |n| [n; 7], |own: &[u8; 7]| filler(own);
    7: [u8; 33], |n| [n; 33], |own: &[u8; 33]| filler(own);
}

const KINDS: usize = INSERT.len();

struct World {
    app: App,
    model: BTreeMap<Entity, [Option<u8>; KINDS]>,
    gone: Vec<Entity>,
}

impl World {
    fn born(&mut self, entity: Entity) {
        assert!(!self.gone.contains(&entity) && self.model.insert(entity, [None; KINDS]).is_none());
    }

    fn has<T: Part>(&mut self, entity: Entity, number: u8) {
        self.model.entry(entity).and_modify(|all| all[T::KIND] = Some(T::make(number).number()));
    }

    fn insert<T: Part>(&mut self, entity: Entity, number: u8) {
        let inserted = self.app.scene.try_insert(entity, T::make(number));
        assert_eq!(inserted.is_ok(), self.model.contains_key(&entity));
        self.has::<T>(entity, number);
    }

    fn remove<T: Part>(&mut self, entity: Entity) {
        let expected = self.model.get_mut(&entity).and_then(|all| all[T::KIND].take());
        assert_eq!(self.app.scene.remove::<T>(entity).map(|part| part.number()), expected);
    }

    fn batch<T: Part>(&mut self, count: u8) {
        let batch = self.app.scene.spawn_batch((0..count).map(T::make)).to_vec();
        for (number, entity) in (0..count).zip(batch) {
            self.born(entity);
            self.has::<T>(entity, number);
        }
    }

    fn check<T: Part>(&self) {
        let scene = &self.app.scene;
        let mut found: Vec<_> =
            scene.query_ref::<(Entity, &T)>().map(|(id, part)| (id, part.number())).collect();
        found.sort();
        let expected = self.model.iter().filter_map(|(&id, all)| Some((id, all[T::KIND]?)));
        assert_eq!(found, expected.collect::<Vec<_>>());
        for (&entity, all) in &self.model {
            assert_eq!(scene.get::<T>(entity).map(T::number), all[T::KIND]);
        }
    }

    fn step(&mut self, rng: &mut Rng) {
        let pool = if rng.u8(..10) == 0 {
            self.gone.clone()
        } else {
            self.model.keys().copied().collect()
        };
        let (entity, number) = (rng.choice(pool).unwrap_or_default(), rng.u8(..));
        let bundle = || (Token::make(number), Aligned(number), String::make(number), Empty);
        let has_bundle = |world: &mut Self, entity| {
            world.has::<Token>(entity, number);
            world.has::<Aligned>(entity, number);
            world.has::<String>(entity, number);
            world.has::<Empty>(entity, number);
        };
        match rng.u8(..40) {
            0..12 => INSERT[rng.usize(..KINDS)](self, entity, number),
            12..22 => REMOVE[rng.usize(..KINDS)](self, entity),
            22..30 => {
                let there = self.model.remove(&entity).is_some();
                assert_eq!(self.app.scene.despawn(entity), there);
                self.gone.push(entity);
            }
            30..33 => {
                self.app.commands.insert(entity, bundle());
                self.app.apply_commands();
                has_bundle(self, entity);
            }
            33..36 => {
                let entity = self.app.scene.spawn("", bundle());
                self.born(entity);
                has_bundle(self, entity);
            }
            36 => {
                let entity = self.app.scene.spawn("", ());
                self.born(entity);
            }
            37 | 38 => BATCH[rng.usize(..KINDS)](self, number % 12),
            _ => self.app.restore(&self.app.snapshot().unwrap()).unwrap(),
        }
    }
}

#[test]
fn any_sequence_of_changes_to_the_scene_matches_a_simple_model() {
    for_seeds(25, |rng| {
        let mut world = World { app: game(), model: BTreeMap::new(), gone: Vec::new() };
        for step in 0..if cfg!(miri) { 60 } else { 400 } {
            world.step(rng);
            let tokens = world.model.values().filter(|all| all[Token::KIND].is_some()).count();
            assert_eq!((world.app.scene.len(), Token::alive()), (world.model.len(), tokens));
            if step % 10 == 9 {
                CHECK.iter().for_each(|check| check(&world));
                assert!(world.gone.iter().all(|&entity| !world.app.scene.contains(entity)));
            }
        }
        drop(world);
        assert_eq!(Token::alive(), 0);
    });
}
