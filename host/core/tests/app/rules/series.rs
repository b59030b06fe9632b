//! Several edits in a row, of which only some are undone, or with play in between.

use std::collections::BTreeMap;

use crate::support::*;

#[test]
fn an_untouched_field_that_comes_back_takes_its_new_initial_value() {
    versions! { "t::Rules": struct With { id: u8, speed: u32 } struct Without { id: u8 } }
    let mut app = game_of(with_resource(|| With { id: 1, speed: 100 }));
    reload(&mut app, with_resource(|| Without { id: 1 }));
    reload(&mut app, with_resource(|| With { id: 1, speed: 150 }));
    assert_eq!(shown(&app, "Rules.speed"), "150");
}

#[test]
fn an_edit_to_an_initial_value_is_undone_after_its_type_has_widened() {
    versions! { "t::Purse": struct Narrow { gold: u32 } struct Wide { gold: u64 } }
    let mut app = game_of(with_resource(|| Narrow { gold: 100 }));
    set(&mut app, "Purse.gold", 900);
    reload(&mut app, with_resource(|| Narrow { gold: 150 }));
    reload(&mut app, with_resource(|| Wide { gold: 150 }));
    reload(&mut app, with_resource(|| Wide { gold: 100 }));
    assert_eq!(shown(&app, "Purse.gold"), "900");
}

#[test]
fn a_new_field_in_a_played_map_gets_what_build_gives_it() {
    versions! { "t::Gun": struct Gun { ammo: u32 } struct Ranged { ammo: u32, range: u32 } }
    versions! { "t::Guns": struct Old(BTreeMap<u8, Gun>); struct New(BTreeMap<u8, Ranged>); }
    let mut app = game_of(with_resource(|| Old([(1, Gun { ammo: 10 })].into())));
    app.get_resource_mut::<Old>().unwrap().0.insert(1, Gun { ammo: 3 });
    reload(&mut app, with_resource(|| New([(1, Ranged { ammo: 10, range: 7 })].into())));
    assert_eq!(app.get_resource::<New>().unwrap().0[&1], Ranged { ammo: 3, range: 7 });
}

#[test]
fn reordered_keys_and_a_new_field_are_no_edit_to_a_map() {
    versions! { "t::Key":
        #[derive(Eq, PartialOrd, Ord)] enum Ab { A, B }
        #[derive(Eq, PartialOrd, Ord)] enum Ba { B, A }
    }
    versions! { "t::Gun": struct Gun { ammo: u32 } struct Ranged { ammo: u32, range: u32 } }
    versions! { "t::Guns": struct Old(BTreeMap<Ab, Gun>); struct New(BTreeMap<Ba, Ranged>); }
    let mut app =
        game_of(with_resource(|| Old([Ab::A, Ab::B].map(|key| (key, Gun { ammo: 10 })).into())));
    app.get_resource_mut::<Old>().unwrap().0.insert(Ab::A, Gun { ammo: 3 });
    let gun = |(key, range)| (key, Ranged { ammo: 10, range });
    reload(&mut app, with_resource(move || New([(Ba::A, 1), (Ba::B, 2)].map(gun).into())));
    assert_eq!(app.get_resource::<New>().unwrap().0[&Ba::A].ammo, 3);
}

#[test]
fn a_chain_of_renames_beside_a_new_field_can_be_undone() {
    versions! { "t::Stats":
        struct Old { hp: u32, max: u32 }
        struct New { id: u8, #[reflect(was = "hp")] max: u32, #[reflect(was = "max")] cap: u32 }
    }
    let mut app = game_with([Old { hp: 3, max: 9 }]);
    reload(&mut app, with_type::<New>());
    reload(&mut app, with_type::<Old>());
    assert_eq!(all::<Old>(&app), [Old { hp: 3, max: 9 }]);
}

#[test]
fn a_parked_field_finds_its_item_after_play_has_moved_all_and_removed_one() {
    versions! { "t::Unit":
        struct Unit { id: u32, x: u32, y: u32, xp: u32 }
        struct Less { id: u32, x: u32, y: u32 }
    }
    versions! { "t::Army": struct Old(Vec<Unit>); struct New(Vec<Less>); }
    let mut app =
        game_with([Old((1..4).map(|id| Unit { id, x: id, y: id, xp: id * 10 }).collect())]);
    reload(&mut app, with_type::<New>());
    for army in app.scene.query::<&mut New>() {
        army.0.pop();
        army.0.iter_mut().for_each(|unit| (unit.x, unit.y) = (unit.x + 50, unit.y + 50));
    }
    reload(&mut app, with_type::<Old>());
    assert_eq!(all::<Old>(&app)[0].0.iter().map(|unit| unit.xp).collect::<Vec<_>>(), [10, 20]);
}

versions! { "t::Blow":
    struct Timed { at: u32, chain: u32, when: u32 }
    struct Untimed { at: u32, chain: u32 }
    struct Retimed { at: u32, chain: u32, time: u32 }
    struct Explained { at: u32, chain: u32, #[reflect(was = "when")] time: u32 }
}

#[derive(Reflect, Clone)]
#[reflect(name = "t::Log")]
struct TimedLog(Vec<Timed>);

fn game_with_log() -> App {
    game_with([TimedLog((1..4).map(|at| Timed { at, chain: 1, when: at * 10 }).collect())])
}

#[test]
fn a_parked_field_stays_with_its_item_in_a_queue() {
    versions! { "t::Log": struct Log(Vec<Untimed>); }
    let mut app = game_with_log();
    reload(&mut app, with_type::<Log>());
    for Log(log) in app.scene.query::<&mut Log>() {
        log.splice(..0, [8, 9].map(|at| Untimed { at, chain: 1 }));
        log.truncate(3);
    }
    reload(&mut app, with_type::<TimedLog>());
    assert_eq!(Vec::from_iter(all::<TimedLog>(&app)[0].0.iter().map(|it| it.when)), [0, 0, 10]);
}

#[test]
fn a_late_was_takes_nothing_from_the_new_items_of_a_list() {
    versions! { "t::Log": struct Log(Vec<Retimed>); struct ExplainedLog(Vec<Explained>); }
    let mut app = game_with_log();
    reload(&mut app, with_type::<Log>());
    for Log(log) in app.scene.query::<&mut Log>() {
        *log = (7..10).map(|at| Retimed { at, chain: 1, time: at * 10 }).collect();
    }
    reload(&mut app, with_type::<ExplainedLog>());
    let times = all::<ExplainedLog>(&app)[0].0.iter().map(|it| it.time).collect::<Vec<_>>();
    assert_eq!(times, [70, 80, 90]);
}

#[test]
fn a_parked_field_follows_a_was_that_has_come_and_gone() {
    versions! { "t::Tank":
        #[derive(Default)] struct Fuel { fuel: u32 }
        #[derive(Default)] struct Told { #[reflect(was = "fuel")] level: u32 }
        #[derive(Default)] struct Level { level: u32 }
    }
    versions! { "t::Ship":
        struct Both { main: Fuel, spare: Fuel }
        struct A { main: Fuel }
        struct B { main: Told }
        struct C { main: Level }
        struct Again { main: Level, spare: Level }
    }
    let mut app = game_with([Both { main: Fuel { fuel: 1 }, spare: Fuel { fuel: 70 } }]);
    for build in [with_type::<A>(), with_type::<B>(), with_type::<C>(), with_type::<Again>()] {
        reload(&mut app, build);
    }
    assert_eq!(shown(&app, "e0/Ship.spare.level"), "70");
}

#[test]
fn pending_events_each_get_their_own_field_back() {
    versions! { "t::Hit": struct With { id: u32, harm: u32 } struct Without { id: u32 } }
    let send = |app: &mut App| (1..=200_000).for_each(|id| app.events.send(With { id, harm: id }));
    let mut app = game_of(module("game", |app| app.events.register::<With>()).on_start(send));
    reload(&mut app, module("game", |app| app.events.register::<Without>()));
    reload(
        &mut app,
        module("game", |app| {
            app.events.register::<With>();
            app.add_system(Schedule::Update, |app| {
                let hits = app.events.read::<With>();
                note(format!(
                    "{} {}",
                    hits.len(),
                    hits.iter().filter(|hit| hit.id != hit.harm).count()
                ));
            });
        }),
    );
    assert_eq!(frame(&mut app), "200000 0");
}

#[test]
fn a_field_renamed_by_following_the_hint_can_be_undone_step_by_step() {
    versions! { "t::Ship":
        struct Fuel { fuel: u32 }
        struct Tank { tank: u32 }
        struct Told { #[reflect(was = "fuel")] tank: u32 }
    }
    let mut app = game_with([Fuel { fuel: 70 }]);
    for build in
        [with_type::<Tank>(), with_type::<Told>(), with_type::<Tank>(), with_type::<Fuel>()]
    {
        reload(&mut app, build);
    }
    assert_eq!(all::<Fuel>(&app), [Fuel { fuel: 70 }]);
}

#[test]
fn a_type_renamed_by_following_the_hint_can_be_undone_step_by_step() {
    versions!("t::Old": struct Old { xp: u8 });
    versions!("t::New": struct New { xp: u8 } #[reflect(was = "t::Old")] struct Told { xp: u8 });
    let mut app = game_with([Old { xp: 7 }]);
    for build in [with_type::<New>(), with_type::<Told>(), with_type::<New>(), with_type::<Old>()] {
        reload(&mut app, build);
    }
    assert_eq!(all::<Old>(&app), [Old { xp: 7 }]);
}

#[test]
fn a_parked_entity_is_not_edited_by_a_hook_that_has_come_and_gone() {
    fn to_share(old: &Value) -> Option<Hooked> {
        Some(Hooked { hp: old.get("hp")?.to::<f32>().ok()? / 100.0 })
    }
    versions! { "t::Health":
        struct Points { hp: u32 }
        #[reflect(migrate = to_share)] struct Hooked { hp: f32 }
        struct Share { hp: f32 }
    }
    let mut app = game_of(module("game", |app| _ = app.scene.spawn("e", Points { hp: 100 })));
    set(&mut app, "e/Health.hp", 50);
    for build in [with_type::<Points>(), with_type::<Hooked>(), with_type::<Share>()] {
        reload(&mut app, build);
    }
    reload(&mut app, module("game", |app| _ = app.scene.spawn("e", Share { hp: 1.0 })));
    assert_eq!(all::<Share>(&app), [Share { hp: 0.5 }]);
}

#[test]
fn an_edit_that_play_went_before_in_a_stored_game_is_undone_live() {
    let mut app = game_of(with_resource(|| 5u32));
    set(&mut app, "u32", 1002);
    let mut app = restarted(&app, with_resource(|| 7u32));
    reload(&mut app, with_resource(|| 5u32));
    assert_eq!((shown(&app, "u32"), parked_names(&mut app)), ("1002".into(), vec![]));
}

#[test]
fn a_finished_renaming_is_reverted_at_once() {
    versions! { "t::Ship":
        struct Fuel { fuel: u32 }
        struct Told { #[reflect(was = "fuel")] tank: u32 }
        struct Tank { tank: u32 }
    }
    let mut app = game_with([Fuel { fuel: 70 }]);
    reload(&mut app, with_type::<Told>());
    reload(&mut app, with_type::<Tank>());
    assert_eq!(all::<Fuel>(&restarted(&app, with_type::<Fuel>())), [Fuel { fuel: 70 }]);
}

#[test]
fn an_edit_to_a_field_and_its_removal_are_undone_in_one_save() {
    versions! { "t::Tune": struct Tune { speed: u32, grip: u32 } }
    versions! { "t::Shop": struct With { id: u8, gold: u32, tune: Tune } struct Without { id: u8 } }
    let shop = |first| {
        with_resource(move || With { id: 1, gold: first, tune: Tune { speed: first, grip: 1 } })
    };
    let mut app = game_of(shop(50));
    ["Shop.gold", "Shop.tune.speed", "Shop.tune.grip"].iter().for_each(|it| set(&mut app, it, 777));
    reload(&mut app, shop(99));
    reload(&mut app, with_resource(|| Without { id: 1 }));
    reload(&mut app, shop(50));
    assert_eq!(shown(&app, "Shop"), "{ id: 1, gold: 777, tune: { speed: 777, grip: 777 } }");
}

#[test]
fn a_played_value_that_a_patch_happens_to_declare_outlasts_the_patchs_undo() {
    let lives = |first: u32| with_resource(move || first);
    let mut app = game_of(lives(3));
    set(&mut app, "u32", 2);
    let mut app = restarted(&app, lives(2));
    reload(&mut app, lives(3));
    assert_eq!(shown(&app, "u32"), "2");
}

#[test]
fn a_new_field_in_a_played_list_gets_what_build_gives_each_item() {
    versions! { "t::Item": struct Item { id: u8, stock: u32 } struct Heavy { id: u8, stock: u32, weight: u32 } }
    versions! { "t::Shop": struct Old(Vec<Item>); struct New(Vec<Heavy>); }
    let (item, heavy) =
        (|id, stock| Item { id, stock }, |id, stock, weight| Heavy { id, stock, weight });
    let mut app = game_of(with_resource(move || Old(vec![item(1, 10), item(2, 20)])));
    app.get_resource_mut::<Old>().unwrap().0 = vec![item(9, 90), item(2, 19), item(1, 10)];
    reload(&mut app, with_resource(move || New(vec![heavy(1, 10, 5), heavy(2, 20, 6)])));
    assert_eq!(
        app.get_resource::<New>().unwrap().0,
        [heavy(9, 90, 0), heavy(2, 19, 6), heavy(1, 10, 5)]
    );
}

#[test]
fn an_entity_is_renamed_after_one_of_its_types_has_gone() {
    #[derive(Reflect)]
    struct Smoke;
    let cat = |name| module("game", move |app| _ = app.scene.spawn(name, (1u32,)));
    let mut app = game_of(module("game", |app| _ = app.scene.spawn("cat", (1u32, Smoke))));
    set(&mut app, "cat/u32", 5);
    reload(&mut app, cat("cat"));
    reload(&mut app, cat("kitten"));
    assert_eq!(shown(&app, "kitten/u32"), "5");
}

#[test]
fn a_resource_is_renamed_in_the_settings_before_its_build_comes() {
    versions! { "t::Shop": struct Shop { gold: u32 } }
    versions! { "t::Store": #[reflect(was = "t::Shop")] struct Store { gold: u32 } }
    let settings = |address: &str| vec![(address.to_owned(), Value::Int(200))];
    let mut app = game_of(with_resource(|| Shop { gold: 50 }));
    app.host().set_overrides(settings("Shop.gold")).unwrap();
    set(&mut app, "Shop.gold", 5000);
    app.host().set_overrides(settings("Store.gold")).unwrap();
    assert_eq!(shown(&app, "Shop.gold"), "5000");
    reload(&mut app, with_resource(|| Store { gold: 50 }));
    assert_eq!(shown(&app, "Store.gold"), "5000");
    app.host().set_overrides(settings("Other.size")).unwrap();
    assert_eq!(shown(&app, "Store.gold"), "50");
}

#[test]
fn a_spawn_that_is_pasted_before_it_is_cut_gets_a_hint() {
    let torch = |name| module(name, |app| _ = app.scene.spawn("torch", (1u32,)));
    let mut app = game_of(torch("game"));
    app.add_module(torch("camp"));
    let report = reload(&mut app, with_type::<u32>());
    assert_mentions(hints(&report)[0], &["copied to `camp`", "cut it before"]);
}
