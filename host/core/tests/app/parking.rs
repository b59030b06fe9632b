//! State that waits for code which is gone, and types that modules share.

use rekindle::ParkedKind;

use crate::support::*;

versions! { "t::Hero":
    struct Hero { name: String, gold: u32 }
    struct Poor { name: String }
    struct Guessed { name: String, coins: u32 }
    struct Told { name: String, #[reflect(was = "gold")] coins: u32 }
}
versions! { "t::Knight":
    struct Knight { name: String, gold: u32 }
    #[reflect(was = "t::Hero")]
    struct ToldKnight { name: String, gold: u32 }
}

fn hero(gold: u32) -> Hero {
    Hero { name: "ann".into(), gold }
}

fn nothing() -> Closures {
    module("game", |_| {})
}

#[test]
fn a_type_that_goes_is_parked_and_comes_back() {
    let mut app = game_with([hero(1), hero(2)]);
    let report = reload(&mut app, nothing());
    assert_eq!(subjects(&report, ChangeKind::TypeParked), ["Hero"]);
    let [parked] = &app.host().parked()[..] else { panic!("one thing should be parked") };
    assert_eq!((&*parked.name, parked.kind, parked.values), ("t::Hero", ParkedKind::Type, 2));
    reload(&mut app, with_type::<Hero>());
    assert_eq!((all::<Hero>(&app), app.host().parked()), (vec![hero(1), hero(2)], vec![]));
}

#[test]
fn a_parked_resource_comes_back_with_its_live_value() {
    let mut app = game_of(with_resource(|| hero(0)));
    app.get_resource_mut::<Hero>().unwrap().gold = 7;
    reload(&mut app, nothing());
    reload(&mut app, with_resource(|| hero(0)));
    assert_eq!(app.get_resource(), Some(&hero(7)));
}

#[test]
fn parked_values_follow_their_entities() {
    let mut app = game_with([hero(1), hero(2), hero(3)]);
    reload(&mut app, nothing());
    let [first, second] = ["e0", "e1"].map(|name| app.scene.find(name).unwrap());
    app.scene.despawn(first);
    app.scene.insert(second, 1u8);
    reload(&mut app, with_type::<Hero>());
    assert_eq!((all::<Hero>(&app).len(), app.scene.get(second)), (2, Some(&hero(2))));
}

#[test]
fn a_field_that_goes_is_parked_and_comes_back_to_the_same_entities() {
    let mut app = game_with([hero(1), hero(2)]);
    let report = reload(&mut app, with_type::<Poor>());
    assert_eq!(subjects(&report, ChangeKind::FieldParked), ["Hero.gold"]);
    assert_eq!(parked_names(&mut app), ["t::Hero.gold"]);
    app.scene.despawn(app.scene.find("e0").unwrap());
    app.scene.spawn("heir", ());
    app.set_value("heir/Hero", &Value::of(&Poor { name: "ann".into() })).unwrap();
    reload(&mut app, with_type::<Hero>());
    assert_eq!((all::<Hero>(&app), app.host().parked()), (vec![hero(2), hero(0)], vec![]));
}

#[test]
fn a_resources_parked_field_goes_before_what_build_gives() {
    let mut app = game_of(with_resource(|| hero(1)));
    app.get_resource_mut::<Hero>().unwrap().gold = 7;
    reload(&mut app, with_resource(|| Poor { name: "ann".into() }));
    reload(&mut app, with_resource(|| hero(1)));
    assert_eq!(app.get_resource(), Some(&hero(7)));
}

fn hints(report: &[Change]) -> String {
    report.iter().filter(|line| line.kind == ChangeKind::Hint).map(Change::to_string).collect()
}

#[test]
fn a_renamed_field_gets_a_hint_and_was_brings_it_back_later() {
    let mut app = game_with([hero(7)]);
    let report = reload(&mut app, with_type::<Guessed>());
    assert_mentions(hints(&report), &["Hero.coins", "#[reflect(was = \"gold\")]"]);
    reload(&mut app, with_type::<Told>());
    assert_eq!((&*shown(&app, "e0/Hero.coins"), app.host().parked()), ("7", vec![]));
}

#[test]
fn a_renamed_type_gets_a_hint_and_was_brings_it_back_later() {
    let mut app = game_with([hero(7)]);
    let report = reload(&mut app, with_type::<Knight>());
    assert_mentions(hints(&report), &["Knight", "#[reflect(was = \"Hero\")]"]);
    reload(&mut app, with_type::<ToldKnight>());
    assert_eq!((&*shown(&app, "e0/Knight.gold"), app.host().parked()), ("7", vec![]));
}

#[test]
fn was_brings_back_what_build_declares_over_the_values_of_the_meantime() {
    fn declaring<T: rekindle::Component>(make: fn(String) -> T) -> Closures {
        module("game", move |app| {
            app.insert_resource(make("ann".into())).scene.spawn("e0", make("ann".into()));
        })
    }
    let mut app = game_of(declaring(|name| Hero { name, gold: 0 }));
    ["Hero.gold", "e0/Hero.gold"].iter().for_each(|at| app.set_value(at, &Value::Int(7)).unwrap());
    reload(&mut app, declaring(|name| Knight { name, gold: 0 }));
    reload(&mut app, declaring(|name| ToldKnight { name, gold: 0 }));
    assert_eq!([shown(&app, "Knight.gold"), shown(&app, "e0/Knight.gold")], ["7", "7"]);
    assert_eq!((app.scene.len(), app.host().parked()), (1, vec![]));
}

#[test]
fn a_type_that_only_systems_use_survives_and_is_migrated_at_its_first_use() {
    let mut app = game_of(nothing().on_start(|app| _ = app.scene.spawn("", hero(7))));
    let reader = module("game", |app| {
        app.add_system(Schedule::Update, |app| note(all::<Told>(app)[0].coins));
    });
    reload(&mut app, reader);
    assert_eq!((frame(&mut app).as_str(), app.host().parked()), ("7", vec![]));
}

#[test]
fn a_type_that_suspend_first_uses_does_not_take_a_name_from_the_new_build() {
    let mut app = game_with([hero(7)]);
    reload(&mut app, nothing().on_suspend(|app| _ = app.register_type::<ToldKnight>()));
    reload(&mut app, with_resource(|| hero(1)));
    assert_eq!((all::<Hero>(&app), app.get_resource()), (vec![hero(7)], Some(&hero(1))));
}

#[test]
fn parked_state_does_not_grow_with_reloads() {
    let mut app = game_with([hero(1), hero(2)]);
    let edits = [with_type::<Guessed>, nothing, with_type::<Knight>, with_type::<Hero>];
    let mut round = || {
        edits.map(|edit| {
            reload(&mut app, edit());
            (app.host().parked(), app.snapshot().unwrap().len())
        })
    };
    let (_, second) = (round(), round());
    (0..10).for_each(|_| assert_eq!(round(), second));
    assert_eq!(all::<Hero>(&app), [hero(1), hero(2)]);
}

#[test]
fn a_parked_field_goes_with_its_entities_at_a_reset() {
    let mut app = game_with([hero(1), hero(2)]);
    reload(&mut app, with_type::<Poor>());
    app.reset_module("game");
    assert_eq!(app.host().parked(), []);
}

#[test]
fn a_reset_resource_does_not_get_a_parked_field_back() {
    let mut app = game_of(with_resource(|| hero(1)));
    app.get_resource_mut::<Hero>().unwrap().gold = 7;
    reload(&mut app, with_resource(|| Poor { name: "ann".into() }));
    app.reset_module("game");
    reload(&mut app, with_resource(|| hero(1)));
    assert_eq!(app.get_resource(), Some(&hero(1)));
}

#[test]
fn parked_state_is_discarded_by_name() {
    let mut app = game_with([hero(7)]);
    reload(&mut app, with_type::<Poor>());
    assert_fails(app.host().discard_parked(Some("Hero.golt")), &["t::Hero.gold"]);
    assert_eq!(app.host().discard_parked(Some("Hero.gold")), Ok(1));
    reload(&mut app, with_type::<Hero>());
    assert_eq!(all::<Hero>(&app), [hero(0)]);
    reload(&mut app, nothing());
    assert_eq!(app.host().discard_parked(None), Ok(1));
    reload(&mut app, with_type::<Hero>());
    assert_eq!((all::<Hero>(&app), app.scene.len()), (vec![], 1));
}

#[test]
fn removing_a_module_takes_its_parked_state_too() {
    let mut app = game_of(with_resource(|| hero(1)));
    reload(&mut app, with_resource(|| Poor { name: "ann".into() }));
    reload(&mut app, nothing());
    app.remove_module("game");
    assert_eq!((app.host().parked(), app.types.list()), (vec![], vec![]));
}

#[test]
fn parked_values_hold_nothing_of_their_code() {
    let mut app = game_with([1, 2].map(Token::new));
    reload(&mut app, nothing());
    assert_eq!((Token::alive(), &*shown(&app, "e1/Token.number")), (0, "2"));
    reload(&mut app, with_type::<Token>());
    assert_eq!(Token::alive(), 2);
}

#[test]
fn a_build_that_disagrees_on_a_shared_type_is_refused_by_name() {
    let mut app = game_with([hero(7)]);
    app.add_module(module("other", |app| _ = app.register_type::<Hero>()));
    assert_mentions(refused(&mut app, with_type::<Told>()), &["t::Hero", "`game`", "`other`"]);
    app.remove_module("other");
    reload(&mut app, with_type::<Told>());
    assert_eq!(shown(&app, "e0/Hero.coins"), "7");
}

#[test]
fn two_types_of_one_identity_in_a_build_are_refused_with_both_names() {
    let both = module("game", |app| _ = app.register_type::<Hero>().register_type::<Poor>());
    assert_fails(game().try_add_module(both), &["parking::Hero", "parking::Poor", "t::Hero"]);
}

#[test]
fn the_embedders_read_drops_nothing_of_a_parked_type() {
    versions!("app::Inner": struct Rich(u8, u8); struct Poor(u8););
    versions!("app::Outer": struct Kept(Rich); struct Read(Poor););
    let mut app = game_of(with_resource(|| Kept(Rich(1, 2))));
    app.set_value("Outer.0.1", &Value::Int(7)).unwrap();
    reload(&mut app, module("game", |_| {}));
    assert_eq!(app.get_resource(), Some(&Read(Poor(1))));
    reload(&mut app, with_resource(|| Kept(Rich(1, 2))));
    assert_eq!(shown(&app, "Outer"), "((1, 7))");
}
