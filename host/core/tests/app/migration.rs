//! What a reload makes of values whose type has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use rekindle::__derive::{Code, Described, Packing, Reader, Writer, field};

use crate::support::*;

/// Checks what an edit makes of some components, and gives the report.
#[track_caller]
fn becomes<Old: Reflect, New: Reflect + Clone + Debug + PartialEq, const N: usize>(
    old: [Old; N],
    new: [New; N],
) -> Vec<Change> {
    let mut app = game_with(old);
    let report = reload(&mut app, with_type::<New>());
    assert_eq!(all::<New>(&app), new);
    report
}

/// Why an edit is refused.
#[track_caller]
fn misfit<Old: Reflect, New: Reflect>(old: Old) -> Error {
    refused(&mut game_with([old]), with_type::<New>())
}

/// A struct of one identity, whatever the type of its field.
#[derive(Clone, Debug, PartialEq)]
struct Holder<T>(T);

#[allow(unsafe_code)]
// SAFETY: the offset is the compiler's.
unsafe impl<T: Reflect> Reflect for Holder<T> {
    const REFLECT_CODE: &'static Code = &Code::handwritten::<Self>(
        || "t::Holder".into(),
        |schema| {
            let (node, offset) = (schema.node::<T>(), std::mem::offset_of!(Self, 0));
            Described::structure(vec![field("value", &[], node, offset)])
        },
    );
}

impl<T: Reflect> Packing for Holder<T> {
    fn write(&self, out: &mut Writer) {
        self.0.encode(out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        T::decode(input).map(Self)
    }
}

#[track_caller]
fn converts<Old: Reflect, New: Reflect + Clone + Debug + PartialEq>(old: Old, new: New) {
    becomes([Holder(old)], [Holder(new)]);
}

#[track_caller]
fn does_not_convert<Old: Reflect, New: Reflect>(old: Old, _: New) {
    assert_mentions(misfit::<_, Holder<New>>(Holder(old)), &["Holder.value", "`e0`", "--force"]);
}

#[test]
fn fields_follow_their_names() {
    versions! { "t::Body":
        struct Old { a: u8, b: u32, c: [u16; 3] }
        struct Plain { c: [u16; 3], fresh: u64, b: u32, a: u8 }
        struct Retyped { fresh: String, b: f32, a: u8 }
    }
    let old = |n: u8| Old { a: n, b: 1000 + u32::from(n), c: [n.into(), 7, 8] };
    let plain = |n: u8| Plain { c: old(n).c, fresh: 0, b: old(n).b, a: n };
    becomes([1, 2, 3].map(old), [1, 2, 3].map(plain));
    let report = becomes([old(1)], [Retyped { fresh: String::new(), b: 1001.0, a: 1 }]);
    assert_eq!(subjects(&report, ChangeKind::FieldAdded), ["Body.fresh"]);
    assert_eq!(subjects(&report, ChangeKind::FieldConverted), ["Body.b"]);
}

#[test]
fn a_long_plain_column_is_converted_to_its_end() {
    versions! { "t::Dot": struct Old { x: u16, on: bool } struct New { on: bool, y: u128, x: u16 } }
    let mut app = game_of(with_type::<Old>().on_start(|app| {
        app.scene.spawn_batch((0..3000).map(|x| Old { x, on: x % 3 == 0 }));
    }));
    reload(&mut app, with_type::<New>());
    assert!(all::<New>(&app).into_iter().eq((0..3000).map(|x| New { on: x % 3 == 0, y: 0, x })));
}

#[test]
fn a_field_is_never_matched_by_position_or_by_guess() {
    versions! { "t::Body": struct Old { health: u8 } struct New { healths: u8 } }
    becomes([Old { health: 5 }], [New { healths: 0 }]);
}

#[test]
fn tuple_fields_match_by_position() {
    versions! { "t::Pair": struct Old(u8, (u8, u8)); struct New(u16, (u8,), bool); }
    becomes([Old(1, (2, 3))], [New(1, (2,), false)]);
}

#[test]
fn was_renames_a_field_once_even_in_a_swap() {
    versions! { "t::Pair":
        struct Old { a: u8, b: u8 }
        struct New { #[reflect(was = "b")] a: u8, #[reflect(was = "a")] b: u8 }
        struct Later { #[reflect(was = "b")] a: u8, #[reflect(was = "a")] b: u8, c: u8 }
    }
    let mut app = game_with([Old { a: 1, b: 2 }]);
    reload(&mut app, with_type::<New>());
    assert_eq!(all::<New>(&app), [New { a: 2, b: 1 }]);
    reload(&mut app, with_type::<New>());
    reload(&mut app, with_type::<Later>());
    assert_eq!(all::<Later>(&app), [Later { a: 2, b: 1, c: 0 }]);
}

#[test]
fn was_renames_a_type_at_the_top_and_inside_others() {
    versions! { "old_crate::Bat": struct Bat { width: u8 } }
    versions! { "t::Paddle": #[reflect(was = "old_crate::Bat")] struct Paddle { width: u16 } }
    let report = becomes([Bat { width: 3 }], [Paddle { width: 3 }]);
    assert_eq!(subjects(&report, ChangeKind::TypeRenamed), ["Paddle"]);
    becomes([vec![Bat { width: 3 }]], [vec![Paddle { width: 3 }]]);
    converts(Some(Bat { width: 3 }), Some(Paddle { width: 3 }));
}

#[test]
fn a_field_of_another_struct_is_not_converted_by_guess() {
    versions! { "t::Metres": struct Metres(u8); }
    versions! { "t::Feet": struct Feet(u8); }
    assert_mentions(misfit::<_, Holder<Feet>>(Holder(Metres(1))), &["was = \"t::Metres\""]);
}

#[test]
fn a_type_keeps_its_identity_in_another_rust_module() {
    mod moved {
        #[derive(rekindle::Reflect, Clone, Debug, PartialEq)]
        pub struct Wanderer(pub u8);
    }
    #[derive(Reflect)]
    struct Wanderer(u8);
    becomes([Wanderer(1)], [moved::Wanderer(1)]);
}

versions! { "t::Gait":
    enum Gait { Idle, Run { speed: u8 } }
    enum MoreGaits { Jump, Run { tired: bool, speed: f32 }, #[reflect(was = "Idle")] Rest }
    #[derive(Default)]
    enum FewerGaits { Jump, #[default] Idle }
}

#[test]
fn variants_and_their_payloads_follow_their_names() {
    let new = [MoreGaits::Rest, MoreGaits::Run { tired: false, speed: 4.0 }];
    becomes([Gait::Idle, Gait::Run { speed: 4 }], new);
}

#[test]
fn a_variant_may_go_only_if_no_value_has_it() {
    becomes([Gait::Idle], [FewerGaits::Idle]);
    let error = misfit::<_, FewerGaits>(Gait::Run { speed: 1 });
    assert_mentions(error, &["Gait", "`Run`", "was = ", "migrate", "--force"]);
}

#[test]
fn force_resets_just_the_values_that_do_not_fit_and_lists_them() {
    versions! { "t::Pet": struct Old { age: u32, gait: Gait } struct New { age: u8, gait: FewerGaits } }
    let run = Gait::Run { speed: 1 };
    let mut app = game_with([Old { age: 300, gait: Gait::Idle }, Old { age: 3, gait: run }]);
    let report = try_reload(&mut app, with_type::<New>(), true).unwrap();
    assert_eq!(all::<New>(&app), [0, 3].map(|age| New { age, gait: FewerGaits::Idle }));
    assert_eq!(subjects(&report, ChangeKind::ValueReset), ["Pet.age", "Pet.gait"]);
}

#[test]
fn a_new_field_takes_its_structs_default_before_its_own_types() {
    versions! { "t::Lamp": struct Old { on: bool } struct New { on: bool, watts: u8 } }
    impl Default for New {
        fn default() -> Self {
            Self { on: false, watts: 40 }
        }
    }
    becomes([Old { on: true }], [New { on: true, watts: 40 }]);
    converts(vec![Old { on: true }], vec![New { on: true, watts: 40 }]);
}

#[test]
fn a_new_field_takes_its_own_types_default() {
    versions! { "t::Bare":
        struct Old;
        struct New { place: Transform, turn: Quat, gait: FewerGaits, friend: Entity, all: Vec<u8> }
    }
    let (place, turn, friend) = (Transform::IDENTITY, Quat::IDENTITY, Entity::NONE);
    becomes([Old], [New { place, turn, gait: FewerGaits::Idle, friend, all: vec![] }]);
}

#[test]
fn a_new_field_without_any_default_is_refused() {
    versions! { "t::Bare": struct Old; struct New { gait: Gait } }
    assert_mentions(misfit::<_, New>(Old), &["Bare.gait", "Default"]);
}

#[test]
fn a_generic_type_says_that_it_has_a_default() {
    versions! { "t::Slot":
        struct Old<T> { item: T }
        #[reflect(default)]
        struct New<T> { item: T, count: u8 }
    }
    impl<T: Default> Default for New<T> {
        fn default() -> Self {
            Self { item: T::default(), count: 1 }
        }
    }
    becomes([Old { item: 'x' }], [New { item: 'x', count: 1 }]);
}

#[test]
fn numbers_convert_when_the_value_fits() {
    converts(255i64, 255u8);
    converts(-128i128, -128i8);
    converts(u64::MAX, i128::from(u64::MAX));
    converts(-3.0f32, -3i8);
    converts(16_777_217u32, 16_777_216f32);
    converts(0.1f64, 0.1f32);
    converts(f64::INFINITY, f32::INFINITY);
}

#[test]
fn numbers_are_refused_when_the_value_does_not_fit() {
    does_not_convert(256u16, 0u8);
    does_not_convert(-1i8, 0u128);
    does_not_convert(u128::MAX, 0i128);
    does_not_convert(0.5f32, 0i32);
    does_not_convert(f32::NAN, 0i32);
    does_not_convert(f64::INFINITY, 0u128);
    does_not_convert(1e300f64, 0f32);
}

#[test]
fn other_kinds_do_not_convert() {
    does_not_convert(String::from("1"), 0u8);
    does_not_convert(1u8, String::new());
    does_not_convert(1u8, true);
    does_not_convert(1u64, Entity::NONE);
}

#[test]
fn a_value_converts_to_an_option_a_box_or_a_list_of_it_and_back() {
    fn both_ways<A, B>(one: A, other: B)
    where
        A: Reflect + Clone + Debug + PartialEq,
        B: Reflect + Clone + Debug + PartialEq,
    {
        converts(one.clone(), other.clone());
        converts(other, one);
    }
    both_ways(5u8, Some(5u16));
    both_ways(5u8, Box::new(5u8));
    both_ways(String::from("x"), vec![String::from("x")]);
    both_ways([1u8, 2], vec![1u8, 2]);
    both_ways(vec![1u8, 2], Some(vec![1u8, 2]));
    both_ways(vec![1u8, 2], vec![vec![1u8, 2]]);
    both_ways(None::<u8>, Some(None::<u8>));
    both_ways(vec![1u8, 2], VecDeque::from([1u8, 2]));
    both_ways(BTreeSet::from([1u8]), Some(BTreeSet::from([1u8])));
    both_ways(BTreeSet::from([1u8]), vec![BTreeSet::from([1u8])]);
    both_ways(BTreeMap::from([(1u8, 2u8)]), Some(Box::new(HashMap::<_, _>::from([(1u8, 2u8)]))));
}

#[test]
fn the_way_back_is_refused_when_the_value_does_not_fit() {
    does_not_convert(None::<u8>, 0u8);
    does_not_convert(vec![1u8, 2], 0u8);
    does_not_convert(Vec::<u8>::new(), 0u8);
    does_not_convert(vec![1u8], [0u8; 2]);
}

#[test]
fn edits_reach_into_every_container() {
    versions! { "t::Item":
        #[derive(Eq, Hash, PartialOrd, Ord)] struct Old { id: u8, gone: bool }
        #[derive(Eq, Hash, PartialOrd, Ord)] struct New { fresh: char, id: u32 }
    }
    macro_rules! containers {
        ($item:expr) => {
            (
                vec![Some(Box::new([$item(1), $item(2)]))],
                HashMap::<_, _>::from([($item(3), VecDeque::from([$item(4)]))]),
                HashSet::<_>::from([$item(5), $item(6)]),
                BTreeMap::from([(String::from("key"), BTreeSet::from([$item(7)]))]),
            )
        };
    }
    let old = containers!(|id| Old { id, gone: true });
    let report = becomes([Holder(old)], [Holder(containers!(|id| New { fresh: '\0', id }))]);
    assert_eq!(subjects(&report, ChangeKind::FieldParked), ["Item.gone"]);
}

#[test]
fn keys_that_would_become_one_are_refused() {
    does_not_convert(BTreeSet::from([(1u8, 1u8), (1, 2)]), BTreeSet::from([(1u8,)]));
}

#[test]
fn a_recursive_type_is_migrated_all_the_way_down() {
    versions! { "t::Tree":
        struct Old { n: u8, below: Vec<Old> }
        struct New { below: Vec<New>, n: f64 }
    }
    // Miri cannot follow a migration onto another stack.
    let depth = if cfg!(miri) { 10 } else { 100 };
    let old = (1..depth).fold(Old { n: 0, below: vec![] }, |one, n| Old { n, below: vec![one] });
    let leaf = New { n: 0.0, below: vec![] };
    becomes([old], [(1..depth).fold(leaf, |one, n| New { n: n.into(), below: vec![one] })]);
}

versions! { "t::Vitals":
    struct Percent { percent: u8 }
    #[reflect(migrate = from_percent)]
    struct Share { share: f32 }
}

fn from_percent(old: &Value) -> Option<Share> {
    let percent: f32 = old.get("percent")?.to().ok()?;
    assert!(percent <= 100.0, "more than all");
    (percent > 1.0).then_some(Share { share: percent / 100.0 })
}

#[test]
fn a_hook_gets_each_old_value_and_may_leave_it_to_the_rules() {
    let (old, new) = (|percent| Percent { percent }, |share| Share { share });
    becomes([old(50), old(1)], [new(0.5), new(0.0)]);
    converts(vec![old(25)], vec![new(0.25)]);
}

#[test]
fn a_hook_that_panics_refuses_the_reload() {
    assert_mentions(misfit::<_, Share>(Percent { percent: 200 }), &["hook", "more than all"]);
}

#[test]
fn a_default_that_panics_refuses_the_reload() {
    versions! { "t::Lamp": struct Old; struct New { watts: u8 } }
    impl Default for New {
        fn default() -> Self {
            panic!("no default today")
        }
    }
    assert_mentions(misfit::<_, New>(Old), &["`Default`", "Lamp", "no default today"]);
}

#[test]
fn a_skipped_field_is_dropped_and_starts_as_its_default() {
    #[derive(Reflect)]
    struct Cached(u8, #[reflect(skip)] Option<Farewell>);
    let mut app = game_with([Cached(1, Some(Farewell("dropped")))]);
    reload(&mut app, with_type::<Cached>());
    let Cached(kept, cache) = app.scene.query_ref::<&Cached>().next().unwrap();
    assert_eq!((*kept, cache.is_none(), notes().as_str()), (1, true, "dropped"));
}

#[test]
fn a_serde_field_is_carried_while_it_deserialises() {
    use std::net::Ipv4Addr;
    versions! { "t::Peer":
        struct Old { #[reflect(serde)] at: Ipv4Addr }
        struct New { port: u16, #[reflect(serde)] at: Ipv4Addr }
        struct Other { #[reflect(serde)] at: bool }
    }
    let at = Ipv4Addr::LOCALHOST;
    becomes([Old { at }], [New { port: 0, at }]);
    assert_mentions(misfit::<_, Other>(Old { at }), &["Peer.at", "deserialise"]);
}
