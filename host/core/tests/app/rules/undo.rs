//! Undo is whole, and what is parked stays bounded and is listed.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use rekindle::ParkedKind;

use crate::support::*;

/// Checks that an edit makes one value of the other, and that undoing it gives the first back, in the
/// same process and in the next. It returns the edit's report.
#[track_caller]
fn there_and_back<A, B>(before: A, after: B) -> Vec<Change>
where
    A: Reflect + Clone + Debug + PartialEq,
    B: Reflect + Clone + Debug + PartialEq,
{
    let mut app = game_with([before.clone()]);
    let report = reload(&mut app, with_type::<B>());
    assert_eq!(all::<B>(&app), [after]);
    let mut next = restarted(&app, with_type::<B>());
    for app in [&mut app, &mut next] {
        reload(app, with_type::<A>());
        assert_eq!(all::<A>(app), std::slice::from_ref(&before));
    }
    report
}

#[test]
fn an_array_keeps_its_items_at_any_length() {
    versions! { "t::Bag": struct Three([u32; 3]); struct Four([u32; 4]); struct Two([u32; 2]); }
    there_and_back(Three([7, 8, 9]), Four([7, 8, 9, 0]));
    there_and_back(Three([7, 8, 9]), Two([7, 8]));

    let mut app = game_of(with_resource(|| Three([0; 3])));
    app.get_resource_mut::<Three>().unwrap().0 = [7, 8, 9];
    reload(&mut app, with_resource(|| Four([0; 4])));
    assert_eq!(app.get_resource(), Some(&Four([7, 8, 9, 0])));
}

#[test]
fn a_struct_within_a_type_can_be_renamed() {
    versions!("t::Stats": #[derive(Default)] struct Stats { xp: u32 });
    versions!("t::Attributes": #[derive(Default)] struct Attributes { xp: u32 });
    versions! { "t::Hero": #[derive(Default)] struct Old(Stats); #[derive(Default)] struct New(Attributes); }
    there_and_back(Old(Stats { xp: 900 }), New(Attributes { xp: 900 }));

    let mut app = game_of(with_resource(Old::default));
    set(&mut app, "Hero.0.xp", 900);
    reload(&mut app, with_resource(New::default));
    assert_eq!(shown(&app, "Hero.0.xp"), "900");
}

#[test]
fn renaming_the_initial_variant_leaves_the_live_one() {
    versions! { "t::Screen": enum Old { Menu, Level(u8) } enum New { Title, Level(u8) } }
    let mut app = game_of(with_resource(|| Old::Menu));
    *app.get_resource_mut().unwrap() = Old::Level(9);
    reload(&mut app, with_resource(|| New::Title));
    assert_eq!(shown(&app, "Screen"), "Level(9)");
}

#[test]
fn a_field_deep_in_a_list_is_parked_with_a_hint() {
    versions! { "t::Item": struct Item { id: u8, count: u32 } struct Renamed { id: u8, amount: u32 } }
    versions! { "t::Bag": struct Old(Vec<Item>); struct New(Vec<Renamed>); }
    let report = there_and_back(
        Old(vec![Item { id: 1, count: 64 }]),
        New(vec![Renamed { id: 1, amount: 0 }]),
    );
    assert_mentions(hints(&report)[0], &[r#"was = "count""#]);

    // Each item gets its own back, wherever play has moved it.
    let mut app =
        game_with([Old((1..4).map(|id| Item { id, count: u32::from(id) * 10 }).collect())]);
    reload(&mut app, with_type::<New>());
    assert_eq!(parked_names(&mut app), ["t::Bag.0.count"]);
    app.set_value("e0/Bag.0", &Value::of(&[3, 1].map(|id| Renamed { id, amount: 0 }).to_vec()))
        .unwrap();
    reload(&mut app, with_type::<Old>());
    assert_eq!(shown(&app, "e0/Bag.0"), "[{ id: 3, count: 30 }, { id: 1, count: 10 }]");
}

#[test]
fn a_parked_field_outlasts_another_of_its_name() {
    versions! { "t::Purse":
        struct Number { id: u8, gold: u32 }
        struct Without { id: u8 }
        struct Text { id: u8, gold: String }
    }
    let mut app = game_with([Number { id: 1, gold: 900 }]);
    for build in
        [with_type::<Without>(), with_type::<Text>(), with_type::<Without>(), with_type::<Number>()]
    {
        reload(&mut app, build);
    }
    assert_eq!(shown(&app, "e0/Purse.gold"), "900");
}

#[test]
fn keys_that_become_equal_refuse_the_reload() {
    versions!("t::Key": #[derive(Eq, Hash)] struct Exact(String););
    #[derive(Reflect, Eq)]
    #[reflect(name = "t::Key")]
    struct Caseless(String);
    impl PartialEq for Caseless {
        fn eq(&self, other: &Self) -> bool {
            self.0.eq_ignore_ascii_case(&other.0)
        }
    }
    impl Hash for Caseless {
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.0.to_ascii_lowercase().hash(state);
        }
    }
    let mut app = game_with([HashMap::from([(Exact("a".into()), 1u8), (Exact("A".into()), 2)])]);
    assert_mentions(refused(&mut app, with_type::<HashMap<Caseless, u8>>()), &["two keys"]);
    let mut next = game_of(with_type::<HashMap<Caseless, u8>>());
    assert_fails(next.restore(&app.snapshot().unwrap()), &["two keys"]);
}

#[test]
fn renaming_a_type_can_be_undone() {
    versions!("t::Old": struct Old(u8););
    versions!("t::New": #[reflect(was = "t::Old")] struct New(u8););
    there_and_back(Old(7), New(7));
}

#[test]
fn two_types_can_swap_names() {
    versions!("t::Left": struct Left { a: u8 } #[reflect(was = "t::Right")] struct WasRight { b: String });
    versions!("t::Right": struct Right { b: String } #[reflect(was = "t::Left")] struct WasLeft { a: u8 });
    let straight =
        || module("game", |app| _ = app.register_type::<Left>().register_type::<Right>());
    let swapped =
        || module("game", |app| _ = app.register_type::<WasLeft>().register_type::<WasRight>());
    let mut app = game_of(
        straight()
            .on_start(|app| _ = app.scene.spawn("e", (Left { a: 1 }, Right { b: "b".into() }))),
    );
    let both = |app: &App| [shown(app, "e/Left"), shown(app, "e/Right")];
    for _ in 0..2 {
        reload(&mut app, swapped());
        assert_eq!(both(&app), [r#"{ b: "b" }"#, "{ a: 1 }"]);
    }
    reload(&mut app, straight());
    assert_eq!(both(&app), ["{ a: 1 }", r#"{ b: "b" }"#]);
}

#[test]
fn drop_does_not_run_on_values_that_live_on() {
    #[derive(Reflect)]
    #[reflect(name = "t::Lease")]
    struct Lease(String);
    #[derive(Reflect)]
    #[reflect(name = "t::Lease")]
    struct Longer(String, u8);
    impl Drop for Lease {
        fn drop(&mut self) {
            note("ended");
        }
    }
    impl Drop for Longer {
        fn drop(&mut self) {
            note("ended");
        }
    }
    let mut app = game_of(module("game", |app| _ = app.scene.spawn("e", Lease("a".into()))));
    reload(&mut app, module("game", |app| _ = app.scene.spawn("e", Longer("a".into(), 1))));
    app.set_value("e/Lease.1", &Value::Int(2)).unwrap();
    assert_eq!(notes(), "");
    app.scene.despawn(app.scene.find("e").unwrap());
    assert_eq!(notes(), "ended");
}

#[test]
fn an_edit_to_an_initial_value_can_be_undone() {
    let mut app = game_of(with_resource(|| (1u32, 1u32)));
    set(&mut app, "(u32, u32).0", 900);
    reload(&mut app, with_resource(|| (2u32, 1u32)));
    assert_eq!(app.host().parked()[0].kind, ParkedKind::Value);
    let report = reload(&mut app, with_resource(|| (1u32, 1u32)));
    assert_eq!(
        (report[0].kind, shown(&app, "(u32, u32).0")),
        (ChangeKind::ValueRestored, "900".into())
    );
    assert_eq!(parked_names(&mut app), [""; 0]);
}

#[test]
fn a_forced_reload_can_be_undone() {
    versions! { "t::Count": struct Wide(u32); struct Narrow(u8); }
    let mut app = game_with([Wide(1000)]);
    try_reload(&mut app, with_type::<Narrow>(), true).unwrap();
    reload(&mut app, with_type::<Wide>());
    assert_eq!(all::<Wide>(&app), [Wide(1000)]);
}

/// An army with a soldier. `parts` says whether it has a knight too, and he his armour.
fn knight(parts: &'static str) -> Closures {
    module("game", move |app| {
        let [army, first] = ["army", "first"].map(|name| app.scene.spawn(name, (0u32, 0i8)));
        app.scene.set_parent(first, army);
        if parts.contains("knight") {
            let knight = app.scene.spawn("knight", 10u32);
            app.scene.set_parent(knight, army);
            if parts.contains("armour") {
                app.scene.insert(knight, 5i8);
            }
        }
    })
}

#[test]
fn an_entity_and_a_component_come_back_as_they_were() {
    let mut app = game_of(knight("knight armour"));
    let [army, id] = ["army", "knight"].map(|name| app.scene.find(name).unwrap());
    let [sword, last] = ["sword", "last"].map(|name| app.scene.spawn(name, ()));
    app.scene.set_parent(sword, id);
    app.scene.set_parent(last, army);
    set(&mut app, "knight/u32", 3);
    set(&mut app, "knight/i8", 4);
    let family = |app: &App| (app.scene.children(army).to_vec(), app.scene.parent(sword));
    let before = family(&app);

    reload(&mut app, knight("knight"));
    assert_eq!(app.host().parked()[0].kind, ParkedKind::Component);
    reload(&mut app, knight(""));
    assert_eq!((app.scene.contains(id), parked_names(&mut app)), (false, vec!["knight".into()]));
    app.scene.spawn("newcomer", ());

    let mut app = restarted(&app, knight(""));
    reload(&mut app, knight("knight"));
    assert_eq!((app.scene.find("knight"), app.has_value("knight/i8")), (Some(id), Ok(false)));
    reload(&mut app, knight("knight armour"));
    assert_eq!([shown(&app, "knight/u32"), shown(&app, "knight/i8")], ["3", "4"]);
    assert_eq!((family(&app), parked_names(&mut app)), (before, vec![]));
}

#[test]
fn a_discarded_entity_starts_afresh() {
    let mut app = game_of(knight("knight"));
    set(&mut app, "knight/u32", 3);
    reload(&mut app, knight(""));
    assert_eq!(app.host().discard_parked(Some("knight")), Ok(1));
    reload(&mut app, knight("knight"));
    assert_eq!(shown(&app, "knight/u32"), "10");
}

#[test]
fn parked_state_stops_growing() {
    let build = |turn: u32| {
        module("game", move |app| {
            app.insert_resource(turn).scene.spawn(&format!("e{turn:03}"), turn);
        })
    };
    let (mut app, mut sizes) = (game_of(build(0)), Vec::new());
    for turn in 1..=200 {
        set(&mut app, "u32", 1000 + i128::from(turn));
        reload(&mut app, build(turn));
        sizes.push(app.snapshot().unwrap().len());
    }
    assert_eq!(sizes[199], sizes[99]);
}

#[test]
fn a_swap_of_fields_of_two_types_can_be_undone() {
    versions! { "t::Stash":
        struct Old { gold: u32, ratio: f64 }
        struct New { #[reflect(was = "ratio")] gold: f64, #[reflect(was = "gold")] ratio: u32 }
    }
    there_and_back(Old { gold: 1000, ratio: 1.5 }, New { gold: 1.5, ratio: 1000 });
}

#[test]
fn a_number_gets_a_type_of_its_own() {
    versions!("t::Gold": struct Gold(u64););
    versions! { "t::Stash": struct Old { gold: u32 } struct New { gold: Gold } }
    there_and_back(Old { gold: 1000 }, New { gold: Gold(1000) });

    let mut app = game_of(with_resource(|| Old { gold: 5 }));
    set(&mut app, "Stash.gold", 1000);
    reload(&mut app, with_resource(|| New { gold: Gold(5) }));
    assert_eq!(app.get_resource(), Some(&New { gold: Gold(1000) }));
}
