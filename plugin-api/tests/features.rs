//! The optional features.

use rekindle_api::prelude::*;

#[test]
fn a_serde_field_may_hold_glams_types() {
    #[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq)]
    struct Route(Vec<Vec2>);

    #[derive(Reflect, Debug, PartialEq)]
    struct Guard(#[reflect(serde)] Route);

    let guard = Guard(Route(vec![vec2(1.0, 2.0)]));
    assert_eq!(Value::of(&guard).to(), Ok(guard));
}

macro_rules! with_rand {
    ($test:ident, $rand:ident, $generator:ident) => {
        #[test]
        fn $test() {
            use $rand::seq::SliceRandom;
            use $rand::$generator;

            let (mut random, mut twin) = (Random::new(7), Random::new(7));
            let mut bytes = [0; 11];
            random.fill_bytes(&mut bytes);
            assert_eq!(bytes, [twin.u64(), twin.u64()].map(u64::to_le_bytes).as_flattened()[..11]);
            assert_eq!(random.next_u64(), twin.u64());

            let mut decks = [Vec::from_iter(0..52), Vec::from_iter(0..52)];
            decks[0].shuffle(&mut random);
            decks[1].shuffle(&mut twin);
            assert!(decks[0] == decks[1] && !decks[0].is_sorted());
        }
    };
}

with_rand!(rand_09_draws_from_random, rand_09, RngCore);
with_rand!(rand_010_draws_from_random, rand_010, Rng);
