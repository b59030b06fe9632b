//! Types and values by name, without their Rust types.

use std::collections::BTreeMap;

use crate::support::*;

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
enum Mood {
    #[default]
    Calm,
    Angry {
        at: Entity,
    },
}

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
struct Hero {
    level: u8,
    mood: Mood,
    bag: Vec<(String, u16)>,
    skills: BTreeMap<String, f32>,
    pet: Option<Vec2>,
    #[reflect(skip)]
    cache: u32,
}

fn heroes() -> App {
    game_of(module("heroes", |app| {
        let bag = vec![("rope".into(), 2)];
        app.insert_resource(Hero { level: 3, bag, pet: Some(Vec2::X), ..Hero::default() });
        app.scene.spawn("ann", Hero { level: 7, cache: 5, ..Hero::default() });
        app.scene.spawn("props/crate.1", Transform::IDENTITY);
    }))
}

fn text(text: &str) -> Value {
    Value::String(text.into())
}

#[test]
fn types_are_listed_with_their_fields_and_uses() {
    let info = heroes().types.get("Hero").unwrap();
    let fields: Vec<_> = info.schema.fields().iter().map(|field| &field.name).collect();
    assert_eq!(fields, ["level", "mood", "bag", "skills", "pet"]);
    assert_eq!((&*info.name, info.components, info.resource), ("app::Hero", 1, true));
    assert_eq!((info.modules, info.parked), (vec!["heroes".to_owned()], false));
}

#[test]
fn any_part_is_read_by_its_address() {
    let app = heroes();
    let by_id = format!("{}/Hero.level", app.scene.find("ann").unwrap());
    for (address, value) in [
        ("Hero.level", "3"),
        ("app::Hero.bag.0.0", "\"rope\""),
        ("Hero.pet.x", "1.0"),
        ("ann/Hero.mood", "Calm"),
        (&by_id, "7"),
        ("props/crate.1/Transform.scale.y", "1.0"),
    ] {
        assert_eq!(shown(&app, address), value);
    }
}

#[test]
fn any_part_is_written_by_its_address() {
    let mut app = heroes();
    app.set_value("Hero.bag.0.1", &Value::F64(9.0)).unwrap();
    app.set_value("Hero.skills.swim", &Value::Int(2)).unwrap();
    app.set_value("Hero.pet", &Value::Option(None)).unwrap();
    app.set_value("Hero.mood", &Value::of(&Mood::Angry { at: Entity::NONE })).unwrap();
    let hero = app.get_resource::<Hero>().unwrap();
    assert_eq!((hero.level, hero.bag[0].1, hero.skills["swim"], hero.pet), (3, 9, 2.0, None));
    assert_eq!(hero.mood, Mood::Angry { at: Entity::NONE });
}

#[test]
fn writing_a_field_leaves_skipped_ones_as_they_are() {
    let mut app = heroes();
    app.set_value("ann/Hero.level", &Value::Int(8)).unwrap();
    assert_eq!(all::<Hero>(&app), [Hero { level: 8, cache: 5, ..Hero::default() }]);
}

#[test]
fn a_whole_component_is_added_from_some_of_its_fields() {
    let mut app = heroes();
    let some = Value::Struct(vec![("level".into(), Value::Int(1))]);
    app.set_value("props/crate.1/Hero", &some).unwrap();
    assert_eq!(all::<Hero>(&app)[1], Hero { level: 1, ..Hero::default() });
}

#[test]
fn a_module_reaches_anothers_values_without_its_types() {
    let mut app = heroes();
    app.add_module(module("tool", |app| {
        app.add_system(Schedule::Update, |app| {
            let level = app.get_value("ann/Hero.level").unwrap();
            app.set_value("Hero.level", &level).unwrap();
        });
    }));
    app.update(STEP);
    assert_eq!(shown(&app, "Hero.level"), "7");
}

#[test]
fn a_wrong_address_gets_the_nearest_names() {
    let app = heroes();
    assert_fails(app.get_value("Herro.level"), &["`Herro`", "`Hero`"]);
    assert_fails(app.get_value("Hero.levle"), &["`levle`", "`level`"]);
    assert_fails(app.get_value("anne/Hero"), &["`anne`", "`ann`"]);
    assert_fails(app.get_value("ann/Transform"), &["`ann` has no `Transform`"]);
    assert_fails(app.get_value("Transform"), &["entity/Transform"]);
    assert_fails(app.get_value("ann.Hero.level"), &["`ann/Hero.level`"]);
    for address in ["", ".", "/", "Hero..", "Hero.bag.1", "Hero.bag.-1", "ann/", "0v0/Hero"] {
        assert!(app.get_value(address).is_err(), "{address:?}");
    }
}

#[test]
fn a_value_that_does_not_fit_changes_nothing() {
    let mut app = heroes();
    let before = app.snapshot().unwrap();
    assert_fails(app.set_value("Hero.level", &Value::Int(256)), &["Hero.level", "256", "u8"]);
    assert_fails(app.set_value("Hero.level", &Value::F64(1.5)), &["1.5"]);
    assert_fails(app.set_value("Hero.mood", &text("Glad")), &["`Glad`", "Calm"]);
    assert_fails(app.set_value("Hero.bag.4", &text("x")), &["`4`"]);
    assert!(app.snapshot().unwrap() == before);
}

#[test]
fn a_short_name_that_two_crates_have_must_be_written_out() {
    versions! { "other::Hero": struct Other(u8); }
    let mut app = heroes();
    app.insert_resource(Other(1));
    assert_fails(app.get_value("Hero"), &["`app::Hero`", "`other::Hero`"]);
    assert_eq!(shown(&app, "other::Hero.0"), "1");
}

#[test]
fn values_are_found_and_removed_by_name() {
    let mut app = heroes();
    let ann = app.scene.find("ann").unwrap();
    assert_eq!(app.entities_with(&["Hero"]), Ok(vec![ann]));
    assert_eq!(app.entities_with(&["Hero", "Transform"]), Ok(vec![]));
    assert_eq!(app.entities_with(&[]).unwrap().len(), 2);
    assert!(app.entities_with(&["Herp"]).unwrap_err().message().contains("`Hero`"));

    let found = ["ann/Hero", "ann/Transform", "Hero.bag.0", "Hero.bag.1"];
    assert_eq!(found.map(|at| app.has_value(at).unwrap()), [true, false, true, false]);
    assert!(app.remove_value("ann/Hero.level").unwrap_err().message().contains("whole"));
    for address in ["ann/Hero", "Hero"] {
        assert_eq!([app.remove_value(address), app.remove_value(address)], [Ok(true), Ok(false)]);
    }
    assert!(!app.scene.has::<Hero>(ann) && !app.resources.contains::<Hero>());
}

#[test]
fn events_are_sent_and_read_by_name() {
    let mut app = game_of(module("heroes", |app| {
        app.events.register::<Hero>();
        app.add_system(Schedule::Update, |app| {
            app.events.read::<Hero>().iter().for_each(|hero| note(hero.level));
        });
    }));
    let level = |level| Value::Struct(vec![("level".into(), Value::Int(level))]);
    app.events.send_value("Hero", &level(4)).unwrap();
    let error = app.events.send_value("Hero", &level(400)).unwrap_err();
    assert!(error.message().contains("cannot send `Hero`"), "{error}");
    assert_eq!(frame(&mut app), "4");

    let sent = Value::of(&Hero { level: 4, ..Hero::default() });
    assert_eq!(app.events.read_values("Hero"), Ok(vec![sent]));
    assert_eq!((frame(&mut app), app.events.read_values("Hero")), (String::new(), Ok(vec![])));
}

#[derive(Reflect, Default)]
struct Ledger {
    by_file: std::collections::BTreeMap<String, (u32, u32)>,
    log: Vec<String>,
    inner: (bool, Vec2, [u8; 2]),
    wait: std::time::Duration,
}

#[test]
fn a_key_with_dots_in_it_has_an_address() {
    let mut app = game();
    app.init_resource::<Ledger>();
    let pair = |a, b| Value::List(vec![Value::Int(a), Value::Int(b)]);
    app.set_value("Ledger.by_file.a.txt", &pair(1, 2)).unwrap();
    app.set_value("Ledger.by_file.b", &pair(3, 4)).unwrap();
    set(&mut app, "Ledger.by_file.a.txt.1", 9);
    app.get_resource_mut::<Ledger>().unwrap().by_file.insert("a".into(), (5, 6));
    let at = |path: &str| shown(&app, &format!("Ledger.by_file.{path}"));
    assert_eq!([at("a.txt"), at("a.1"), at("b.0")], ["(1, 9)", "6", "3"]);
    assert_eq!(app.get_value("Ledger").unwrap().get("by_file.a.txt.0"), Some(&Value::Int(1)));
    assert_fails(app.set_value("Ledger.by_file.bb.0", &Value::Int(1)), &["has no part `bb`"]);
}

#[test]
fn a_field_beside_large_ones_is_read_where_it_lies() {
    let mut app = game();
    let wait = std::time::Duration::new(3, 4);
    let inner = (true, vec2(1.5, 2.0), [7, 8]);
    app.insert_resource(Ledger {
        log: vec!["a".into(), "b".into()],
        inner,
        wait,
        ..Ledger::default()
    });
    let at = |path: &str| shown(&app, &format!("Ledger.{path}"));
    assert_eq!(at("inner"), "(true, { x: 1.5, y: 2.0 }, [7, 8])");
    assert_eq!(
        [at("inner.1.y"), at("inner.2.1"), at("log.1"), at("wait.nanos")],
        ["2.0", "8", "\"b\"", "4"]
    );
    assert_eq!(app.has_value("Ledger.log.2"), Ok(false));
    assert_fails(app.get_value("Ledger.inner.1.z"), &["`Ledger.inner.1` has no part `z`"]);
}
