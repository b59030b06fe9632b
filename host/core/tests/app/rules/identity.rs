//! A thing is known by what it is, not by its place.

use crate::support::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Orc(u8);

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Chest {
    gold: u32,
}

fn dungeon(orcs: usize) -> Closures {
    module("game", move |app| {
        app.scene.spawn_batch((0..orcs).map(|_| Orc(10)));
        app.scene.spawn_batch((0..4).map(|_| Chest { gold: 50 }));
    })
}

fn chests(app: &App) -> Vec<(Entity, u32)> {
    app.scene.query_ref::<(Entity, &Chest)>().map(|(id, chest)| (id, chest.gold)).collect()
}

#[test]
fn one_more_orc_in_a_batch_is_one_more_orc() {
    let mut app = game_of(dungeon(2));
    let ids = chests(&app);
    app.scene.get_mut::<Chest>(ids[0].0).unwrap().gold = 0;
    app.scene.get_mut::<Chest>(ids[2].0).unwrap().gold = 7;
    app.scene.despawn(ids[1].0);
    let before = chests(&app);

    let report = reload(&mut app, dungeon(3));
    assert_eq!((report.len(), report[0].kind), (1, ChangeKind::EntityAdded));
    assert_eq!((all::<Orc>(&app).len(), chests(&app)), (3, before.clone()));
    reload(&mut app, dungeon(1));
    assert_eq!((all::<Orc>(&app).len(), chests(&app)), (1, before));
}

#[test]
fn ids_in_values_and_closures_follow_their_entities() {
    #[derive(Reflect)]
    struct Guards(Entity);
    let build = |orcs: u8| {
        module("game", move |app| {
            app.scene.spawn_batch((0..orcs).map(Orc));
            let chest = app.scene.spawn("", Chest { gold: 1 });
            app.scene.spawn("guard", Guards(chest));
            app.add_system(Schedule::Update, move |_| note(chest));
        })
    };
    let mut app = game_of(build(1));
    let chest = chests(&app)[0].0.to_string();
    assert_eq!(subjects(&reload(&mut app, build(3)), ChangeKind::ValueEdited), [""; 0]);
    assert_eq!([frame(&mut app), shown(&app, "guard/Guards.0")], [&*chest; 2]);
}

fn named_chest(name: &'static str) -> Closures {
    module("game", move |app| _ = app.scene.spawn(name, Chest { gold: 1 }))
}

#[test]
fn a_renamed_entity_is_the_same_one() {
    let mut app = game_of(named_chest("box"));
    set(&mut app, "box/Chest.gold", 9);
    assert_eq!(
        reload(&mut app, named_chest("crate"))[0].to_string(),
        "entity moved crate: was box"
    );
    assert_eq!((shown(&app, "crate/Chest.gold"), app.scene.len()), ("9".into(), 1));
}

fn chest(name: &'static str, gold: u32) -> Closures {
    module("game", move |app| _ = app.scene.spawn(name, (Chest { gold }, Orc(1))))
}

#[test]
fn an_entity_that_is_renamed_as_the_hint_says_is_the_same_one() {
    let mut app = game_of(chest("box", 1));
    set(&mut app, "box/Orc.0", 9);
    assert_mentions(hints(&reload(&mut app, chest("crate", 2)))[0], &["undo", "first rename"]);
    for (name, gold) in [("box", 1), ("crate", 1), ("crate", 2)] {
        reload(&mut app, chest(name, gold));
        assert_eq!((all::<Chest>(&app), all::<Orc>(&app)), (vec![Chest { gold }], vec![Orc(9)]));
    }
}

#[test]
fn the_advice_to_unpark_can_be_pasted_whatever_the_name() {
    let mut app = game_of(named_chest("old box"));
    let report = reload(&mut app, module("game", |_| {}));
    assert_mentions(format!("{report:?}"), &["`rekindle ctl unpark 'old box'`"]);
}

#[test]
fn a_renaming_with_other_changes_is_undone_in_two_steps() {
    for between in [("box", 2), ("crate", 1)] {
        let mut app = game_of(chest("box", 1));
        set(&mut app, "box/Orc.0", 9);
        for (name, gold) in [("crate", 2), between, ("box", 1)] {
            reload(&mut app, chest(name, gold));
        }
        assert_eq!(all::<Orc>(&app), [Orc(9)]);
    }
}

#[test]
fn a_spawn_that_moves_to_another_module_takes_its_entity_along() {
    let mut app = game_of(named_chest("box"));
    app.add_module(module("loot", |app| _ = app.register_type::<Chest>()));
    set(&mut app, "box/Chest.gold", 9);
    reload(&mut app, module("game", |_| {}));
    reload(&mut app, module("loot", |app| _ = app.scene.spawn("box", Chest { gold: 1 })));
    app.remove_module("game");
    assert_eq!((shown(&app, "box/Chest.gold"), app.scene.len()), ("9".into(), 1));
}

#[test]
fn a_module_that_is_taken_in_while_the_game_is_stored_keeps_its_entities() {
    let spawn_all = |app: &mut App, orc| {
        app.scene.spawn("box", Chest { gold: 1 });
        app.scene.spawn("guard", Orc(orc));
        app.scene.spawn("", Chest { gold: 2 });
    };
    let camp = || module("camp", move |app| spawn_all(app, 6));
    let mut app = game_of(module("hud", move |app| spawn_all(app, 5)));
    app.add_module(module("camp", |_| {}));
    app.scene.query::<&mut Chest>().for_each(|chest| chest.gold += 10);
    let snapshot = app.snapshot().unwrap();

    let mut loaded = game_of(camp());
    loaded.restore(&snapshot).unwrap();
    for app in [restarted(&app, camp()), loaded] {
        assert_eq!(all::<Chest>(&app), [Chest { gold: 11 }, Chest { gold: 12 }]);
        assert_eq!(all::<Orc>(&app), [Orc(6)]);
    }
}

#[test]
fn a_namesake_takes_nothing_from_a_module_that_is_missing() {
    let mut app = game_of(chest("box", 1));
    set(&mut app, "box/Orc.0", 9);
    app.add_module(module("other", |_| {}));
    let mut app = restarted(&app, module("other", |app| _ = app.scene.spawn("box", Orc(2))));
    app.add_module(chest("box", 1));
    let mut orcs = Vec::from_iter(all::<Orc>(&app).into_iter().map(|orc| orc.0));
    orcs.sort_unstable();
    assert_eq!(orcs, [2, 9]);
}

#[test]
fn a_spawn_that_moves_between_build_and_start_leaves_one_hero() {
    let in_start =
        || with_type::<Chest>().on_start(|app| _ = app.scene.spawn("hero", Chest { gold: 1 }));
    let mut app = game_of(in_start());
    set(&mut app, "hero/Chest.gold", 9);
    for build in [named_chest("hero"), in_start()] {
        reload(&mut app, build);
        assert_eq!(all::<Chest>(&app), [Chest { gold: 9 }]);
    }

    let mut app = game_of(named_chest("hero"));
    set(&mut app, "hero/Chest.gold", 9);
    assert_mentions(&reload(&mut app, in_start())[0], &["`start`", "ctl unpark hero"]);
    assert_fails(app.host().unpark("her"), &["did you mean `hero`"]);
    assert_eq!(app.host().unpark("hero"), Ok(1));
    for build in [in_start(), named_chest("hero")] {
        reload(&mut app, build);
        assert_eq!(all::<Chest>(&app), [Chest { gold: 9 }]);
    }
}

fn touch(_: &mut App) {
    note("touch");
}

fn hop(_: &mut App) {
    note("hop");
}

fn systems(all: &'static [&'static str]) -> Closures {
    module("game", move |app| {
        for &name in all {
            match name {
                "touch" => app.add_system(Schedule::Update, touch),
                "hop" => app.add_system(Schedule::Update, hop),
                "first" => app.add_system(Schedule::Update, |_| note("first")).priority(-1),
                _ => app.add_system(Schedule::Update, |_| note("closure")),
            };
        }
    })
}

#[test]
fn an_unnamed_system_that_is_off_stays_off() {
    let mut app = game_of(systems(&["touch", "closure"]));
    app.systems().set_enabled("game#1", false).unwrap();
    let report = reload(&mut app, systems(&["hop", "touch", "closure"]));
    assert_eq!((report[0].to_string(), report.len()), ("system added hop".into(), 1));
    assert_eq!(frame(&mut app), "hop closure");

    app.systems().set_enabled("game#3", false).unwrap();
    reload(&mut app, systems(&["first", "hop", "closure"]));
    assert_eq!(frame(&mut app), "first hop");
    reload(&mut app, systems(&["touch", "hop", "closure"]));
    assert_eq!(frame(&mut app), "hop");
}

#[test]
fn a_system_is_called_after_its_function() {
    fn trip(_: &mut App) {
        panic!("tripped");
    }
    let mut app = game_of(systems(&["touch", "hop", "closure"]));
    let names: Vec<_> = app.systems().all().into_iter().map(|system| system.name).collect();
    assert_eq!(names, ["touch", "hop", "game#3"]);
    app.add_module(module("mod", |app| {
        app.add_system(Schedule::Update, says("between")).after("touch").before("game#2");
        app.systems().replace("hop", says("skip")).unwrap();
    }));
    assert_eq!(frame(&mut app), "touch closure between skip");

    let faults = boundary(&mut app);
    app.add_module(module("clumsy", |app| _ = app.add_system(Schedule::Last, trip)));
    app.update(STEP);
    assert_eq!(faults.borrow()[0].system, "trip");
}

#[test]
fn a_function_that_makes_two_systems_names_neither() {
    let mut app = game_of(systems(&["touch", "touch"]));
    assert_fails(app.systems().set_enabled("touch", false), &["several", "`game#1`, `game#2`"]);
    app.add_system(Schedule::Update, says("named")).named("touch");
    app.systems().set_enabled("touch", false).unwrap();
    assert_eq!(frame(&mut app), "touch touch");
}

#[test]
fn a_type_that_moves_to_another_crate_keeps_its_values() {
    versions!("old::Hero": struct Here { hp: u8, xp: u8 });
    versions!("new::Hero": struct There { hp: u8, xp: u8, mana: u8 });
    let mut app = game_with([Here { hp: 1, xp: 2 }]);
    reload(&mut app, with_type::<There>());
    assert_eq!(all::<There>(&app), [There { hp: 1, xp: 2, mana: 0 }]);
}

#[test]
fn a_hint_goes_by_shape_and_never_pairs_unrelated_types() {
    versions!("t::Stats": struct Stats { hp: u8, xp: u8 });
    versions!("t::Weather": struct Weather { rain: f32 });
    versions!("t::Traits": struct Traits { hp: u8, xp: u8 });
    let played = || game_with([Stats { hp: 1, xp: 2 }]);
    assert_eq!(hints(&reload(&mut played(), with_type::<Weather>())), [""; 0]);
    let both = module("game", |app| _ = app.register_type::<Weather>().register_type::<Traits>());
    let report = reload(&mut played(), both);
    assert_eq!(subjects(&report, ChangeKind::Hint), ["Traits"]);
}

#[test]
fn a_renamed_module_is_told_how_to_keep_its_state_and_then_does() {
    let renamed = |was| {
        let vault = module("vault", |app| _ = app.scene.spawn("box", Chest { gold: 1 }));
        vault.formerly(was).on_start(|_| note("start"))
    };
    let mut app = game_of(named_chest("box"));
    set(&mut app, "box/Chest.gold", 9);

    let mut told = restarted(&app, renamed(&["game"]));
    assert_eq!((all::<Chest>(&told), notes()), (vec![Chest { gold: 9 }], String::new()));
    assert_eq!(parked_names(&mut told), [""; 0]);
    assert_eq!(all::<Chest>(&restarted(&told, named_chest("box"))), [Chest { gold: 9 }]);

    drop(last_report());
    let mut app = restarted(&app, renamed(&[]));
    assert_mentions(hints(&last_report())[0], &["`Module::was`", r#"&["game"]"#]);
    let report = reload(&mut app, renamed(&["game"]));
    assert_eq!(subjects(&report, ChangeKind::ModuleRenamed), ["vault"]);
    assert_eq!((all::<Chest>(&app), parked_names(&mut app)), (vec![Chest { gold: 9 }], vec![]));
}

fn closures(all: &'static str) -> Closures {
    module("game", move |app| {
        if all.contains('a') {
            app.add_system(Schedule::Update, |_| note("a")).priority(-1);
        }
        if all.contains('b') {
            app.add_system(Schedule::Update, |_| note("b"));
        }
    })
}

#[test]
fn of_two_closures_that_come_back_the_same_one_is_off() {
    let mut app = game_of(closures("ab"));
    app.systems().set_enabled("game#2", false).unwrap();
    reload(&mut app, closures(""));
    reload(&mut app, closures("ab"));
    assert_eq!(frame(&mut app), "a");
}

#[test]
fn a_new_function_is_not_off_for_a_deleted_namesake() {
    mod foes {
        pub fn update(_: &mut super::App) {}
    }
    mod hero {
        pub fn update(_: &mut super::App) {
            super::note("hero");
        }
    }
    let mut app = game_of(module("game", |app| _ = app.add_system(Schedule::Update, foes::update)));
    app.systems().set_enabled("update", false).unwrap();
    reload(&mut app, module("game", |_| {}));
    reload(&mut app, module("game", |app| _ = app.add_system(Schedule::Update, hero::update)));
    assert_eq!(frame(&mut app), "hero");
}

#[test]
fn a_type_that_moves_leaves_a_parked_namesake_alone() {
    versions!("camp::Pair": struct Own { a: u8 });
    versions!("camp::ai::Pair": struct Other { a: u8 });
    versions!("types::Pair": struct Moved { a: u8 });
    let both = module("game", |app| {
        _ = app.insert_resource(Own { a: 1 }).insert_resource(Other { a: 70 })
    });
    let mut app = game_of(both);
    app.get_resource_mut::<Own>().unwrap().a = 9;
    reload(&mut app, with_resource(|| Own { a: 1 }));
    reload(&mut app, with_resource(|| Moved { a: 1 }));
    assert_eq!(app.get_resource(), Some(&Moved { a: 9 }));
    assert_eq!(parked_names(&mut app), ["camp::ai::Pair"]);
}

#[test]
fn equal_entities_are_told_apart_by_the_namesakes_that_they_refer_to() {
    #[derive(Reflect)]
    struct Guard {
        of: Entity,
        alarms: u32,
    }
    let camp = |golds: &'static [u32]| {
        module("game", move |app| {
            for &gold in golds {
                let of = app.scene.spawn("chest", Chest { gold });
                app.scene.spawn("guard", Guard { of, alarms: 0 });
            }
        })
    };
    let mut app = game_of(camp(&[1, 2, 3]));
    (1..).zip(app.scene.query::<&mut Guard>()).for_each(|(gold, guard)| guard.alarms = gold);
    reload(&mut app, camp(&[2, 3]));
    for guard in app.scene.query_ref::<&Guard>() {
        assert_eq!(guard.alarms, app.scene.get::<Chest>(guard.of).unwrap().gold);
    }
    assert_eq!(app.scene.len(), 4);
}

#[test]
fn a_module_that_has_taken_another_in_keeps_its_own_state_when_it_says_so() {
    let merged = |was| module("vault", |app| _ = app.scene.spawn("guard", Orc(10))).formerly(was);
    let mut app = restarted(&game_of(named_chest("box")), merged(&[]));
    set(&mut app, "guard/Orc.0", 3);
    reload(&mut app, merged(&["game"]));
    assert_eq!(all::<Orc>(&app), [Orc(3)]);
}
