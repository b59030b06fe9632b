//! Several edits that are undone in one save, as by `git checkout`, and hooks that come and go.

use crate::support::*;

fn number(old: &Value, field: &str) -> Option<u64> {
    old.get(field)?.to().ok()
}

fn after<const N: usize>(app: &mut App, builds: [Closures; N]) {
    builds.into_iter().for_each(|build| drop(reload(app, build)));
}

#[test]
fn an_initial_value_that_is_tuned_many_times_and_put_back_gives_the_live_one() {
    versions! { "t::Quarry": struct Plain { mined: u32 } struct Optional { mined: Option<u32> } }
    let mined = |mined| with_resource(move || Plain { mined });
    let mut app = game_of(mined(0));
    set(&mut app, "Quarry.mined", 9);
    after(&mut app, [mined(1), mined(2), mined(3), mined(0)]);
    assert_eq!((shown(&app, "Quarry.mined"), parked_names(&mut app)), ("9".into(), vec![]));
    after(&mut app, [mined(1), with_resource(|| Optional { mined: Some(1) }), mined(0)]);
    assert_eq!(shown(&app, "Quarry.mined"), "9");

    after(&mut app, [mined(1)]);
    set(&mut app, "Quarry.mined", 5);
    after(&mut app, [mined(2), mined(0)]);
    assert_eq!(shown(&app, "Quarry.mined"), "0", "play has gone on from the first edit");
}

versions! { "t::Bag":
    struct First { coins: u32, slots: [u8; 2], uses: u8 }
    struct Fewer { coins: u32, slots: [u8; 2] }
    #[reflect(migrate = fewer_tenfold)] struct FewerTenfold { coins: u64, slots: [u8; 2] }
    #[reflect(migrate = tenfold)] struct Tenfold { coins: u64, slots: [u8; 2], uses: u8 }
    struct Unhooked { coins: u64, slots: [u8; 2], uses: u8 }
    struct Renamed { #[reflect(was = "coins")] cents: u64, slots: [u8; 2], uses: u8 }
    #[reflect(migrate = reversed)] struct Reversed { coins: u64, slots: [u16; 2], uses: u8 }
    #[reflect(migrate = careless)] struct Careless { coins: u64, slots: [u8; 2], uses: u8 }
}

const BAG: First = First { coins: 17, slots: [1, 2], uses: 9 };

fn tenfold(old: &Value) -> Option<Tenfold> {
    let tenfold = old.to::<Tenfold>().ok()?;
    Some(Tenfold { coins: tenfold.coins * 10, ..tenfold })
}

fn careless(old: &Value) -> Option<Careless> {
    Some(Careless { coins: number(old, "coins")? * 10, slots: [0; 2], uses: 0 })
}

fn fewer_tenfold(old: &Value) -> Option<FewerTenfold> {
    Some(FewerTenfold { coins: number(old, "coins")? * 10, slots: old.get("slots")?.to().ok()? })
}

fn reversed(old: &Value) -> Option<Reversed> {
    let mut bag = old.to::<Reversed>().ok()?;
    bag.slots.reverse();
    Some(bag)
}

#[test]
fn a_hook_is_undone_together_with_the_edits_around_it() {
    let series: [Vec<Closures>; 4] = [
        vec![with_type::<Tenfold>(), with_type::<Renamed>()],
        vec![with_type::<Tenfold>(), with_type::<Reversed>()],
        vec![with_type::<Fewer>(), with_type::<FewerTenfold>()],
        vec![with_type::<Fewer>(), with_type::<FewerTenfold>(), with_type::<Unhooked>()],
    ];
    for (at, builds) in series.into_iter().enumerate() {
        let mut app = game_with([BAG]);
        builds.into_iter().for_each(|build| drop(reload(&mut app, build)));
        assert_eq!(all::<First>(&restarted(&app, with_type::<First>())), [BAG], "series {at}");
        after(&mut app, [with_type::<First>(), with_type::<Tenfold>()]);
        assert_eq!(shown(&app, "e0/Bag"), "{ coins: 170, slots: [1, 2], uses: 9 }", "series {at}");
    }
}

#[test]
fn a_field_that_is_parked_while_a_hook_runs_comes_back() {
    let mut app = game_with([BAG]);
    after(&mut app, [with_type::<Fewer>(), with_type::<FewerTenfold>(), with_type::<Unhooked>()]);
    assert_eq!(all::<Unhooked>(&app), [Unhooked { coins: 170, slots: [1, 2], uses: 9 }]);
}

#[test]
fn a_hook_that_is_undone_and_mended_runs_again_and_play_stays() {
    let mut app = game_with([BAG]);
    after(&mut app, [with_type::<Careless>()]);
    set(&mut app, "e0/Bag.coins", 175);
    for _ in 0..2 {
        after(&mut app, [with_type::<First>(), with_type::<Tenfold>()]);
        assert_eq!(all::<Tenfold>(&app), [Tenfold { coins: 175, slots: [1, 2], uses: 9 }]);
    }
}

#[test]
fn what_a_hook_has_added_outlasts_the_hook_and_being_commented_out() {
    fn with_worth(old: &Value) -> Option<Hooked> {
        number(old, "life").map(|life| Hooked { life, worth: life })
    }
    versions! { "t::Spark":
        struct Bare { life: u64 }
        #[reflect(migrate = with_worth)] struct Hooked { life: u64, worth: u64 }
        struct Worthy { life: u64, worth: u64 }
    }
    for played in [None, Some(778)] {
        let mut app = game_with([Bare { life: 100 }]);
        after(&mut app, [with_type::<Hooked>(), with_type::<Worthy>()]);
        played.into_iter().for_each(|worth| set(&mut app, "e0/Spark.worth", worth));
        after(&mut app, [with_type::<Bare>()]);
        set(&mut app, "e0/Spark.life", 40);
        after(&mut app, [with_type::<Worthy>()]);
        assert_eq!(all::<Worthy>(&app), [Worthy { life: 40, worth: played.unwrap_or(100) as u64 }]);
    }
}

#[test]
fn a_hook_beside_an_initial_value_that_is_left_alone_is_no_edit() {
    let tenfold = |coins| with_resource(move || Tenfold { coins, slots: [1, 2], uses: 9 });
    let first = || with_resource(|| First { coins: 3, ..BAG });
    let mut app = game_of(first());
    set(&mut app, "Bag.coins", 17);
    after(&mut app, [tenfold(3)]);
    assert_eq!(shown(&app, "Bag.coins"), "170");
    after(&mut app, [tenfold(30), first()]);
    assert_eq!(shown(&app, "Bag.coins"), "17");
}

#[test]
fn a_was_takes_nothing_from_a_type_that_stays() {
    versions! { "t::Purse": struct Purse { coins: u32 } #[reflect(was = "t::Bag")] struct Told { coins: u32 } }
    let mut app = game_with([BAG]);
    let beside = module("game", |app| _ = app.register_type::<First>().register_type::<Purse>());
    let told = module("game", |app| _ = app.register_type::<First>().register_type::<Told>());
    after(&mut app, [beside, told]);
    assert_eq!(all::<First>(&app), [BAG]);
}

versions! { "t::Torch":
    struct Torch { oil: u32, height: u8 }
    struct Tall { oil: u32, #[reflect(was = "height")] tall: u8 }
}

#[test]
fn a_batch_comes_back_though_a_field_was_renamed_while_it_was_parked() {
    let torches =
        |app: &mut App| _ = app.scene.spawn_batch([1, 2].map(|oil| Torch { oil, height: 2 }));
    let mut app = game_of(module("game", torches));
    app.scene.query::<&mut Torch>().for_each(|torch| torch.oil += 10);
    let again = |app: &mut App| _ = app.scene.spawn_batch([1, 2].map(|oil| Tall { oil, tall: 2 }));
    after(&mut app, [with_type::<Torch>(), with_type::<Tall>(), module("game", again)]);
    assert_eq!(all::<Tall>(&app), [11, 12].map(|oil| Tall { oil, tall: 2 }));
}

#[test]
fn the_renamings_of_an_entity_and_of_a_field_are_undone_together() {
    let first =
        |name| module("game", move |app| _ = app.scene.spawn(name, Torch { oil: 1, height: 2 }));
    let mut app = game_of(first("wheel"));
    set(&mut app, "wheel/Torch.height", 5);
    let tall = module("game", |app| _ = app.scene.spawn("tyre", Tall { oil: 1, tall: 2 }));
    after(&mut app, [first("tyre"), tall, first("wheel")]);
    assert_eq!(shown(&app, "wheel/Torch.height"), "5");
}

#[test]
fn a_field_that_was_renamed_and_then_parked_comes_back_under_its_first_name() {
    versions! { "t::Torch": struct Short { oil: u32 } }
    let mut app = game_with([Torch { oil: 1, height: 42 }]);
    after(&mut app, [with_type::<Tall>(), with_type::<Short>(), with_type::<Torch>()]);
    assert_eq!(all::<Torch>(&app), [Torch { oil: 1, height: 42 }]);
    assert_eq!(parked_names(&mut app), [""; 0]);
}

#[test]
fn a_batch_that_grew_and_was_moved_goes_back_to_its_own_entities() {
    let torches = |places: &'static [u32], height| {
        module("game", move |app| {
            for &oil in places {
                app.scene.spawn("torch", (Torch { oil, height }, 0u16));
            }
        })
    };
    let mut app = game_of(torches(&[1, 2, 4, 5], 4));
    let played = |app: &mut App| {
        let all = app.scene.query::<(&Torch, &u16)>().map(|(torch, &mark)| (torch.oil, mark));
        Vec::from_iter(std::collections::BTreeSet::from_iter(all))
    };
    app.scene.query::<(&Torch, &mut u16)>().for_each(|(torch, mark)| *mark = torch.oil as u16);
    after(&mut app, [torches(&[1, 2, 3, 4, 5], 4), torches(&[2, 3, 4, 5, 6], 5)]);
    let mut later = restarted(&app, torches(&[2, 3, 4, 5, 6], 5));
    for app in [&mut app, &mut later] {
        after(app, [torches(&[1, 2, 4, 5], 4)]);
        assert_eq!(played(app), [(1, 1), (2, 2), (4, 4), (5, 5)]);
    }
}

versions! { "t::Fire":
    struct Share { fuel: u32 }
    #[reflect(migrate = in_percent)] struct Percent { percent: u32 }
    struct Unhelped { percent: u32 }
}

fn in_percent(old: &Value) -> Option<Percent> {
    old.get("fuel")?.to::<u32>().ok().map(|fuel| Percent { percent: fuel * 100 })
}

#[test]
fn a_hook_that_is_redone_takes_what_play_has_made_of_the_old_field() {
    let mut app = game_with([Share { fuel: 2 }]);
    after(&mut app, [with_type::<Percent>()]);
    set(&mut app, "e0/Fire.percent", 250);
    after(&mut app, [with_type::<Share>()]);
    set(&mut app, "e0/Fire.fuel", 3);
    after(&mut app, [with_type::<Percent>()]);
    assert_eq!(all::<Percent>(&app), [Percent { percent: 300 }]);
}

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Lives {
    left: u32,
    deaths: u32,
}

versions! { "t::Balance":
    struct Flat { lives: u32, deaths: u32 }
    #[reflect(migrate = grouped)] struct Grouped { lives: Lives }
}

fn grouped(old: &Value) -> Option<Grouped> {
    let [left, deaths] = ["lives", "deaths"].map(|field| old.get(field)?.to().ok());
    Some(Grouped { lives: Lives { left: left?, deaths: deaths? } })
}

#[test]
fn a_redone_hook_takes_a_played_field_into_one_that_has_kept_its_name() {
    let mut app = game_with([Flat { lives: 3, deaths: 5 }]);
    after(&mut app, [with_type::<Grouped>()]);
    set(&mut app, "e0/Balance.lives.deaths", 6);
    after(&mut app, [with_type::<Flat>()]);
    set(&mut app, "e0/Balance.deaths", 50);
    after(&mut app, [with_type::<Grouped>()]);
    assert_eq!(all::<Grouped>(&app), [Grouped { lives: Lives { left: 3, deaths: 50 } }]);
}

#[test]
fn a_hook_gets_no_hint_at_a_was_but_one_if_it_comes_late() {
    let hints = |app: &mut App, build| {
        let changes = reload(app, build).into_iter().filter(|it| it.kind == ChangeKind::Hint);
        Vec::from_iter(changes.map(|it| it.detail))
    };
    assert_eq!(hints(&mut game_with([Share { fuel: 2 }]), with_type::<Percent>()), [""; 0]);
    let mut app = game_with([Share { fuel: 2 }]);
    after(&mut app, [with_type::<Unhelped>()]);
    let late = hints(&mut app, with_type::<Percent>());
    assert!(matches!(&late[..], [hint] if hint.contains("has not run")), "{late:?}");
}

#[test]
fn a_type_that_is_cut_and_pasted_in_two_saves_is_followed() {
    versions! { "camp::Lamp": struct InCamp { oil: u32 } }
    versions! { "lamps::Lamp": struct Alone { oil: u32 } }
    let spawn_camp = |app: &mut App| _ = app.scene.spawn("camp", Transform::IDENTITY);
    let mut app = game_of(module("game", move |app| {
        spawn_camp(app);
        app.scene.spawn("lamp", InCamp { oil: 100 });
    }));
    set(&mut app, "lamp/Lamp.oil", 85);
    after(&mut app, [module("game", spawn_camp)]);
    app.add_module(module("lamps", |app| _ = app.scene.spawn("lamp", Alone { oil: 100 })));
    assert_eq!(all::<Alone>(&app), [Alone { oil: 85 }]);
}

#[test]
fn unparking_a_name_takes_the_entities_of_the_last_edit_first() {
    let torches = |count| {
        module("game", move |app| (0..count).for_each(|at: u8| _ = app.scene.spawn("torch", at)))
    };
    let mut app = game_of(torches(5));
    after(&mut app, [torches(3), torches(0)]);
    assert_eq!([app.host().unpark("torch"), app.host().unpark("torch")], [Ok(3), Ok(2)]);
}

#[test]
fn an_entity_is_unparked_with_its_descendants() {
    let mut app = game_of(module("game", |app| {
        let [cart, wheel, bolt] = ["cart", "wheel", "bolt"].map(|name| app.scene.spawn(name, ()));
        app.scene.set_parent(wheel, cart);
        app.scene.set_parent(bolt, wheel);
    }));
    after(&mut app, [module("game", |_| {})]);
    assert_eq!(app.host().unpark("cart"), Ok(3));
    assert_eq!(app.scene.parent(app.scene.find("bolt").unwrap()), app.scene.find("wheel"));
}

#[test]
fn a_tuned_list_is_put_back_after_its_items_have_changed_shape() {
    versions! { "t::Slot":
        struct Counted { count: u8 }
        struct Weighed { #[reflect(was = "count")] amount: u8, weight: u8 }
    }
    versions! { "t::Chest": struct Old { slots: Vec<Counted> } struct New { slots: Vec<Weighed> } }
    let old = |count| with_resource(move || Old { slots: vec![Counted { count }] });
    let new = |amount| with_resource(move || New { slots: vec![Weighed { amount, weight: 3 }] });
    let mut app = game_of(old(1));
    set(&mut app, "Chest.slots.0.count", 9);
    after(&mut app, [old(2), new(2), new(1)]);
    assert_eq!(shown(&app, "Chest.slots.0.amount"), "9");
}

#[test]
fn a_struct_that_is_wrapped_and_tuned_at_once_is_merged_field_by_field() {
    versions! { "t::Lantern": struct Lantern { oil: u32, reach: u32 } }
    versions! { "t::Hero":
        struct Bare { lantern: Lantern }
        struct Optional { lantern: Option<Lantern> }
        struct Listed { lantern: Vec<Lantern> }
    }
    const TUNED: Lantern = Lantern { oil: 100, reach: 6 };
    let bare = || with_resource(|| Bare { lantern: Lantern { reach: 5, ..TUNED } });
    for (wrapped, path) in [
        (with_resource(|| Optional { lantern: Some(TUNED) }), "Hero.lantern"),
        (with_resource(|| Listed { lantern: vec![TUNED] }), "Hero.lantern.0"),
    ] {
        let mut app = game_of(bare());
        set(&mut app, "Hero.lantern.oil", 40);
        set(&mut app, "Hero.lantern.reach", 8);
        after(&mut app, [wrapped]);
        assert_mentions(shown(&app, path), &["oil: 40, reach: 6"]);
        set(&mut app, &format!("{path}.oil"), 30);
        after(&mut app, [bare()]);
        assert_eq!(shown(&app, "Hero.lantern"), "{ oil: 30, reach: 8 }");
    }
}

#[test]
fn a_field_goes_back_to_its_first_name_though_one_from_between_is_in_use() {
    versions! { "t::Pump":
        struct First { rate: u8 }
        struct Second { #[reflect(was = "rate")] flow: u8 }
        struct Third { #[reflect(was = "flow")] litres: u8 }
        struct Both { flow: u8, litres: u8 }
    }
    let mut app = game_with([First { rate: 7 }]);
    after(&mut app, [with_type::<Second>(), with_type::<Third>(), with_type::<First>()]);
    after(&mut app, [with_type::<Both>()]);
    assert_eq!(all::<Both>(&app), [Both { flow: 0, litres: 7 }]);
}

#[test]
fn an_initial_value_that_is_converted_by_hand_as_the_hook_does_is_no_edit() {
    fn in_radians(old: &Value) -> Option<Radians> {
        Some(Radians { radians: old.get("degrees")?.to::<f32>().ok()?.to_radians() })
    }
    versions! { "t::Vane":
        struct Degrees { degrees: f32 }
        #[reflect(migrate = in_radians)] struct Radians { radians: f32 }
    }
    for (radians, expected) in [(0.61087, 10f32.to_radians()), (0.7, 0.7)] {
        let mut app = game_of(with_resource(|| Degrees { degrees: 35.0 }));
        set(&mut app, "Vane.degrees", 10);
        after(&mut app, [with_resource(move || Radians { radians })]);
        assert_eq!(app.get_resource(), Some(&Radians { radians: expected }));
    }
}

#[test]
fn a_type_that_becomes_generic_is_followed_on_its_authors_word() {
    #[derive(Reflect, Clone, Debug, PartialEq)]
    struct Stock {
        amount: u32,
    }
    #[derive(Reflect, Clone, Debug, PartialEq)]
    #[reflect(was = "Stock")]
    struct Pool<T> {
        amount: T,
    }
    let mut app = game_with([Stock { amount: 7 }]);
    after(&mut app, [with_type::<Pool<u32>>()]);
    assert_eq!(all::<Pool<u32>>(&app), [Pool { amount: 7 }]);
    after(&mut app, [with_type::<Stock>()]);
    assert_eq!(all::<Stock>(&app), [Stock { amount: 7 }]);
}

#[test]
fn an_array_that_was_cut_and_then_made_a_list_comes_back_whole() {
    versions! { "t::Belt":
        struct Long { slots: [u8; 4] }
        struct Short { slots: [u8; 2] }
        struct Listed { slots: Vec<u8> }
    }
    let mut app = game_with([Long { slots: [1, 2, 3, 4] }]);
    after(&mut app, [with_type::<Short>(), with_type::<Listed>(), with_type::<Long>()]);
    assert_eq!(all::<Long>(&app), [Long { slots: [1, 2, 3, 4] }]);
}
