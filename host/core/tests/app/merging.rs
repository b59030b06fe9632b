//! What a reload makes of the resources and entities that `build` declares.

use crate::support::*;

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
struct Top {
    speed: f32,
    turns: u32,
}

fn top(speed: f32, turns: u32) -> Top {
    Top { speed, turns }
}

/// A module that spawns a `Top` with each name and speed.
fn tops(all: &'static [(&str, f32)]) -> Closures {
    module("game", move |app| {
        app.register_type::<Top>();
        all.iter().for_each(|&(name, speed)| _ = app.scene.spawn(name, top(speed, 0)));
    })
}

fn entities(app: &App) -> Vec<Entity> {
    app.scene.entities().collect()
}

#[test]
fn systems_are_exactly_those_of_the_new_build() {
    let mut app = game_of(
        module("m", |app| ["kept", "old"].into_iter().for_each(|name| _ = named(app, name)))
            .on_start(|app| _ = named(app, "started")),
    );
    let new = module("m", |app| ["new", "kept"].into_iter().for_each(|name| _ = named(app, name)));
    let report = reload(&mut app, new);
    assert_eq!(frame(&mut app), "new kept");
    assert_eq!(subjects(&report, ChangeKind::SystemAdded), ["new"]);
    assert_eq!(subjects(&report, ChangeKind::SystemRemoved), ["old"]);
}

#[test]
fn captured_values_start_afresh() {
    let counter = || {
        module("m", |app| {
            let mut runs = 0..;
            app.add_system(Schedule::Update, move |_| note(runs.next().unwrap()));
        })
    };
    let mut app = game_of(counter());
    assert_eq!([frame(&mut app), frame(&mut app)], ["0", "1"]);
    reload(&mut app, counter());
    assert_eq!(frame(&mut app), "0");
}

#[test]
fn an_unchanged_build_changes_nothing_and_reports_nothing() {
    let build = || {
        module("m", |app| {
            app.insert_resource(top(f32::NAN, 0)).scene.spawn("top", top(1.0, 0));
        })
    };
    let mut app = game_of(build());
    *app.get_resource_mut::<Top>().unwrap() = top(3.0, 4);
    app.set_value("top/Top.speed", &Value::Int(9)).unwrap();
    let before = app.snapshot().unwrap();
    for _ in 0..5 {
        assert_eq!(reload(&mut app, build()), []);
        assert!(app.snapshot().unwrap() == before);
    }
}

#[test]
fn an_edit_to_a_resource_wins_and_its_other_fields_live_on() {
    let mut app = game_of(with_resource(|| top(2.0, 0)));
    *app.get_resource_mut::<Top>().unwrap() = top(3.0, 40);
    let report = reload(&mut app, with_resource(|| top(5.0, 0)));
    assert_eq!(app.get_resource(), Some(&top(5.0, 40)));
    assert_eq!(subjects(&report, ChangeKind::ValueEdited), ["Top.speed"]);
}

#[test]
fn an_edit_wins_only_once() {
    let mut app = game_of(with_resource(|| top(2.0, 0)));
    reload(&mut app, with_resource(|| top(5.0, 0)));
    app.get_resource_mut::<Top>().unwrap().speed = 6.0;
    reload(&mut app, with_resource(|| top(5.0, 0)));
    assert_eq!(app.get_resource(), Some(&top(6.0, 0)));
}

#[test]
fn an_edit_to_an_entity_wins_and_its_other_fields_live_on() {
    let mut app = game_of(tops(&[("a", 2.0), ("b", 2.0)]));
    app.scene.query::<&mut Top>().for_each(|live| *live = top(3.0, 40));
    let report = reload(&mut app, tops(&[("a", 5.0), ("b", 2.0)]));
    assert_eq!(all::<Top>(&app), [top(5.0, 40), top(3.0, 40)]);
    assert_eq!(subjects(&report, ChangeKind::ValueEdited), ["a/Top.speed"]);
}

#[test]
fn structs_merge_by_field_and_collections_enums_and_vectors_whole() {
    #[derive(Reflect, Debug, PartialEq)]
    enum Gait {
        Run(u8, u8),
    }
    #[derive(Reflect, Debug, PartialEq)]
    struct All(Box<(u8, u8)>, Vec<u8>, Gait, UVec2, Option<(u8, u8)>);
    let all = |parts: (u8, u8), (a, b): (u8, u8)| {
        All(parts.into(), vec![a, b], Gait::Run(a, b), UVec2::new(a.into(), b.into()), Some((a, b)))
    };
    let mut app = game_of(with_resource(move || all((1, 1), (1, 1))));
    *app.get_resource_mut().unwrap() = all((1, 9), (1, 9));
    reload(&mut app, with_resource(move || all((2, 1), (2, 1))));
    assert_eq!(app.get_resource(), Some(&all((2, 9), (2, 1))));
}

#[test]
fn a_literal_is_no_edit_when_only_its_type_changes() {
    versions! { "t::Rate": struct Narrow(f32, u8); struct Wide(f64, Option<i64>); }
    let mut app = game_of(with_resource(|| Narrow(0.1, 1)));
    *app.get_resource_mut().unwrap() = Narrow(0.5, 7);
    reload(&mut app, with_resource(|| Wide(0.1, Some(1))));
    assert_eq!(app.get_resource(), Some(&Wide(0.5, Some(7))));
    reload(&mut app, with_resource(|| Narrow(0.1, 1)));
    assert_eq!(app.get_resource(), Some(&Narrow(0.5, 7)));
}

#[test]
fn a_new_field_takes_the_value_that_build_gave_it() {
    versions! { "t::Lamp": struct Old { on: bool } #[derive(Default)] struct New { on: bool, watts: u8 } }
    let mut app = game_of(
        module("m", |app| {
            _ = app.insert_resource(Old { on: false }).scene.spawn("a", Old { on: false })
        })
        .on_start(|app| _ = app.scene.spawn("b", Old { on: true })),
    );
    app.get_resource_mut::<Old>().unwrap().on = true;
    let new = |on, watts| New { on, watts };
    let build = move |app: &mut App| {
        _ = app.insert_resource(new(false, 40)).scene.spawn("a", new(false, 60))
    };
    reload(&mut app, module("m", build));
    assert_eq!(app.get_resource(), Some(&new(true, 40)));
    assert_eq!(all::<New>(&app), [new(false, 60), new(true, 0)]);
}

#[test]
fn an_edit_mends_a_live_value_that_would_not_fit() {
    versions! { "t::Count": struct Wide(u32); struct Narrow(u8); }
    let mut app = game_of(with_resource(|| Wide(1)));
    app.get_resource_mut::<Wide>().unwrap().0 = 1000;
    assert_mentions(refused(&mut app, with_resource(|| Narrow(1))), &["Count.0", "1000"]);
    let report = reload(&mut app, with_resource(|| Narrow(2)));
    assert_eq!(report.last().unwrap().to_string(), "value edited Count.0: 2");
    assert_eq!(app.get_resource(), Some(&Narrow(2)));
    reload(&mut app, with_resource(|| Wide(1)));
    assert_eq!(app.get_resource(), Some(&Wide(1000)));
}

#[test]
fn a_resource_that_the_game_removed_stays_gone() {
    let mut app = game_of(with_resource(|| top(1.0, 0)));
    app.remove_resource::<Top>();
    reload(&mut app, with_resource(|| top(2.0, 0)));
    assert_eq!(app.get_resource::<Top>(), None);
}

#[test]
fn entities_are_matched_by_name_and_then_by_order() {
    let mut app = game_of(tops(&[("twin", 1.0), ("solo", 2.0), ("twin", 3.0), ("", 4.0)]));
    let ids = entities(&app);
    (10..).zip(app.scene.query::<&mut Top>()).for_each(|(turns, live)| live.turns = turns);
    reload(&mut app, tops(&[("", 4.0), ("solo", 2.0), ("twin", 1.0), ("twin", 7.0)]));
    assert_eq!(entities(&app), ids);
    assert_eq!(all::<Top>(&app), [top(1.0, 10), top(2.0, 11), top(7.0, 12), top(4.0, 13)]);
}

#[test]
fn entities_come_and_go_with_what_build_spawns() {
    let mut app = game_of(tops(&[("old", 1.0), ("kept", 2.0)]));
    let [old, kept] = entities(&app)[..] else { panic!("there should be two") };
    let report = reload(&mut app, tops(&[("new", 3.0), ("kept", 2.0)]));
    assert!(!app.scene.contains(old) && app.scene.len() == 2);
    assert_eq!((app.scene.find("kept"), &*shown(&app, "new/Top.speed")), (Some(kept), "3.0"));
    assert_eq!(subjects(&report, ChangeKind::EntityAdded), ["new"]);
    assert_eq!(subjects(&report, ChangeKind::EntityRemoved), ["old"]);
}

#[test]
fn an_entity_or_component_that_the_game_removed_stays_gone() {
    let mut app = game_of(tops(&[("despawned", 1.0), ("stripped", 1.0)]));
    let [despawned, stripped] = entities(&app)[..] else { panic!("there should be two") };
    app.scene.despawn(despawned);
    app.scene.remove::<Top>(stripped);
    let heir = app.scene.spawn("heir", ());
    for _ in 0..2 {
        reload(&mut app, tops(&[("despawned", 2.0), ("stripped", 2.0)]));
        assert_eq!((entities(&app), all::<Top>(&app)), (vec![stripped, heir], vec![]));
    }
}

#[test]
fn components_come_and_go_with_what_build_gives() {
    let mut app = game_of(module("m", |app| _ = app.scene.spawn("a", (1u8, 1u16))));
    let a = app.scene.find("a").unwrap();
    app.scene.insert(a, 9i8);
    let new = module("m", |app| _ = app.register_type::<u8>().scene.spawn("a", (1u16, 1u32)));
    let report = reload(&mut app, new);
    assert_eq!(app.host().components(a), ["i8", "u16", "u32"]);
    assert_eq!(subjects(&report, ChangeKind::ComponentAdded), ["a/u32"]);
    assert_eq!(subjects(&report, ChangeKind::ComponentRemoved), ["a/u8"]);
}

#[test]
fn ids_that_build_stores_or_captures_hold() {
    let build = || {
        module("m", |app| {
            let target = app.scene.spawn("target", ());
            app.insert_resource(target);
            app.add_system(Schedule::Update, move |app| note(app.scene.name(target).unwrap()));
        })
    };
    let mut app = game_of(build());
    assert_eq!(reload(&mut app, build()), []);
    assert_eq!(app.get_resource::<Entity>().copied(), app.scene.find("target"));
    assert_eq!(frame(&mut app), "target");
}

#[test]
fn a_name_that_the_game_gave_holds() {
    let mut app = game_of(tops(&[("a", 1.0)]));
    app.scene.set_name(entities(&app)[0], "renamed");
    reload(&mut app, tops(&[("a", 2.0)]));
    assert_eq!((app.scene.len(), &*shown(&app, "renamed/Top.speed")), (1, "2.0"));
}

#[test]
fn a_parent_is_merged_like_a_field() {
    let under = |parent: usize| {
        module("m", move |app| {
            let all = ["a", "b", "child"].map(|name| app.scene.spawn(name, ()));
            app.scene.set_parent(all[2], all[parent]);
        })
    };
    let mut app = game_of(under(0));
    let [a, b, child] = ["a", "b", "child"].map(|name| app.scene.find(name).unwrap());
    assert_eq!(app.scene.parent(child), Some(a));
    reload(&mut app, under(1));
    assert_eq!(app.scene.parent(child), Some(b));
    app.scene.set_parent(child, None);
    reload(&mut app, under(1));
    assert_eq!(app.scene.parent(child), None);
}

#[test]
fn an_entity_that_build_still_spawns_outlasts_a_parent_that_it_does_not() {
    let mut app = game_of(tops(&[("parent", 1.0), ("child", 1.0)]));
    let [parent, child] = entities(&app)[..] else { panic!("there should be two") };
    app.scene.set_parent(child, parent);
    reload(&mut app, tops(&[("child", 1.0)]));
    assert_eq!(entities(&app), [child]);
}

#[test]
fn other_entities_keep_their_ids_order_and_memory() {
    let mut app = game_with((0..50).map(|n| vec![n.to_string()]));
    app.scene.despawn(entities(&app)[7]);
    let look = |app: &App| {
        let all = app.scene.query_ref::<(Entity, &Vec<String>)>();
        all.map(|(id, own)| (id, std::ptr::from_ref(own), own.clone())).collect::<Vec<_>>()
    };
    let before = look(&app);
    reload(&mut app, with_type::<Vec<String>>());
    assert_eq!(look(&app), before);
}

#[test]
fn the_last_module_gives_a_resources_initial_value() {
    let configures = |speed| module("config", move |app| _ = app.insert_resource(top(speed, 0)));
    let mut app = game_of(with_resource(|| top(1.0, 0)));
    app.add_module(configures(2.0));
    reload(&mut app, with_resource(|| top(3.0, 0)));
    assert_eq!(shown(&app, "Top.speed"), "2.0");
    reload(&mut app, configures(4.0));
    assert_eq!(shown(&app, "Top.speed"), "4.0");
}

#[test]
fn init_resource_gives_way_in_either_order() {
    let modest = || module("modest", |app| _ = app.init_resource::<Top>());
    let firm = || with_resource(|| top(1.0, 0));
    for modules in [(modest(), firm()), (firm(), modest())] {
        let mut app = game();
        app.add_modules(modules);
        assert_eq!(app.get_resource(), Some(&top(1.0, 0)));
    }
}

#[test]
fn init_resource_gives_way_to_the_embedder() {
    let mut app = game();
    app.insert_resource(top(1.0, 0));
    app.add_module(module("modest", |app| _ = app.init_resource::<Top>()));
    assert_eq!(app.get_resource(), Some(&top(1.0, 0)));
}

#[test]
fn a_module_that_joins_keeps_the_value_that_the_embedder_inserted() {
    let mut app = game();
    app.insert_resource(top(1.0, 0));
    app.add_module(with_resource(|| top(2.0, 0)));
    assert_eq!(app.get_resource(), Some(&top(1.0, 0)));
}

#[test]
fn an_override_goes_before_every_module() {
    let mut app = game();
    app.host().set_overrides(vec![("Top.speed".into(), Value::Int(7))]).unwrap();
    app.add_module(with_resource(|| top(1.0, 1)));
    reload(&mut app, with_resource(|| top(2.0, 2)));
    assert_eq!(app.get_resource(), Some(&top(7.0, 2)));
    app.host().set_overrides(vec![]).unwrap();
    assert_eq!(app.get_resource(), Some(&top(2.0, 2)));
}
