//! Prefabs that `build` declares, and how their instances follow edits.

use crate::support::*;

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
struct Slime {
    speed: u32,
    health: u32,
}

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
struct Hat(u32);

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Watches(Entity);

fn slimes(speed: u32) -> Closures {
    module("game", move |app| _ = app.add_prefab("slime", Slime { speed, health: 10 }))
}

/// A slime with these children, each with a hat of its own.
fn family(children: &'static [(&'static str, u32)]) -> Closures {
    module("game", move |app| {
        app.register_type::<Hat>();
        let mut slime = app.add_prefab("slime", Slime::default());
        children.iter().for_each(|&(name, hat)| _ = slime.with_child(name, Hat(hat)));
    })
}

fn slime(app: &App, entity: Entity) -> (u32, u32) {
    app.scene.get::<Slime>(entity).map(|it| (it.speed, it.health)).unwrap()
}

fn hat(app: &App, entity: Entity) -> Option<u32> {
    app.scene.get::<Hat>(entity).map(|hat| hat.0)
}

fn child_names(app: &App, entity: Entity) -> Vec<&str> {
    app.scene.children(entity).iter().map(|&child| app.scene.name(child).unwrap()).collect()
}

fn fields(all: &[(&str, Value)]) -> Value {
    Value::Struct(all.iter().map(|(name, value)| (name.to_string(), value.clone())).collect())
}

#[test]
fn an_edited_field_reaches_each_instance_and_the_others_keep_their_values() {
    let mut app = game_of(slimes(1));
    let [calm, hurt, slowed] = [(); 3].map(|()| app.scene.spawn_prefab("slime", ()));
    let own = app.scene.spawn_prefab("slime", Slime { speed: 7, health: 7 });
    app.scene.get_mut::<Slime>(hurt).unwrap().health = 3;
    app.scene.get_mut::<Slime>(slowed).unwrap().speed = 0;
    let all = |app: &App| [calm, hurt, slowed, own].map(|it| slime(app, it));
    assert_eq!(app.scene.name(calm), Some("slime"));

    assert_eq!(reload(&mut app, slimes(1)), []);
    let report = reload(&mut app, slimes(2));
    assert_eq!(all(&app), [(2, 10), (2, 3), (2, 10), (7, 7)]);
    assert_eq!(subjects(&report, ChangeKind::ValueEdited)[0], "slime/Slime.speed");
    let late = app.scene.spawn_prefab("slime", ());
    assert_eq!(slime(&app, late), (2, 10));

    reload(&mut app, slimes(1));
    assert_eq!(all(&app), [(1, 10), (1, 3), (0, 10), (7, 7)]);
}

#[test]
fn overrides_by_name_own_only_their_fields() {
    let stats = |speed, health| {
        module("game", move |app| _ = app.add_prefab("slime", Slime { speed, health }))
    };
    let mut app = game_of(stats(1, 1));
    let overrides = fields(&[("Slime", fields(&[("health", Value::Int(50))]))]);
    let boss = app.scene.spawn_prefab_with("slime", &overrides).unwrap();
    reload(&mut app, stats(2, 2));
    assert_eq!(slime(&app, boss), (2, 50));
    let mut app = restarted(&app, stats(3, 3));
    assert_eq!(slime(&app, boss), (3, 50));

    let wrong = fields(&[("Slime", fields(&[("helth", Value::Int(50))]))]);
    assert_fails(app.scene.spawn_prefab_with("slime", &wrong), &["nothing was spawned", "health"]);
    assert_eq!(app.scene.len(), 1);
}

#[test]
fn components_come_and_go_with_undo() {
    let dressed = |is_dressed: bool| {
        module("game", move |app| {
            app.register_type::<Hat>();
            let mut slime = app.add_prefab("slime", Slime::default());
            if is_dressed {
                slime.insert(Hat(1));
            }
        })
    };
    let mut app = game_of(dressed(false));
    let [one, other] = [(); 2].map(|()| app.scene.spawn_prefab("slime", ()));
    let own = app.scene.spawn_prefab("slime", Hat(9));
    let hats = |app: &App| [one, other, own].map(|it| hat(app, it));
    reload(&mut app, dressed(true));
    assert_eq!(hats(&app), [Some(1), Some(1), Some(9)]);

    app.scene.get_mut::<Hat>(one).unwrap().0 = 5;
    app.scene.remove::<Hat>(other);
    reload(&mut app, dressed(false));
    assert_eq!(hats(&app), [None, None, Some(9)]);
    let app = restarted(&app, dressed(true));
    assert_eq!(hats(&app), [Some(5), None, Some(9)]);
}

#[test]
fn children_come_and_go_with_undo() {
    let mut app = game_of(family(&[("eye", 1)]));
    let [one, blind] = [(); 2].map(|()| app.scene.spawn_prefab("slime", ()));
    let eye = app.scene.children(one)[0];
    app.scene.get_mut::<Hat>(eye).unwrap().0 = 5;
    app.scene.despawn(app.scene.children(blind)[0]);

    reload(&mut app, family(&[("eye", 1), ("tail", 2)]));
    assert_eq!([one, blind].map(|it| child_names(&app, it)), [vec!["eye", "tail"], vec!["tail"]]);
    reload(&mut app, family(&[("tail", 2)]));
    assert!(!app.scene.contains(eye));
    reload(&mut app, family(&[("eye", 1), ("tail", 2)]));
    assert_eq!([one, blind].map(|it| child_names(&app, it)), [vec!["eye", "tail"], vec!["tail"]]);
    assert_eq!(hat(&app, eye), Some(5));

    reload(&mut app, family(&[("left eye", 1), ("tail", 2)]));
    assert_eq!((app.scene.name(eye), hat(&app, eye)), (Some("left eye"), Some(5)));
}

#[test]
fn a_despawned_instance_takes_no_edit() {
    let mut app = game_of(family(&[]));
    let gone = app.scene.spawn_prefab("slime", ());
    app.scene.despawn(gone);
    let plain = app.scene.spawn("plain", Slime { speed: 4, health: 4 });
    assert_eq!(plain.index(), gone.index());
    reload(&mut app, family(&[("eye", 1)]));
    assert_eq!(app.scene.len(), 1);
}

#[test]
fn prefabs_nest_and_extend_one_another() {
    let army = |speed| {
        module("game", move |app| {
            app.add_prefab("king", Hat(1))
                .extends("slime")
                .set("Slime.health", Value::Int(99))
                .with_child("eye", Hat(8))
                .child("pet", ())
                .extends("slime");
            app.add_prefab("slime", Slime { speed, health: speed }).with_child("eye", Hat(2));
        })
    };
    let mut app = game_of(army(1));
    let king = app.scene.spawn_prefab("king", ());
    assert_eq!(child_names(&app, king), ["eye", "pet"]);
    let [eye, pet] = app.scene.children(king).try_into().unwrap();
    assert_eq!([eye, app.scene.children(pet)[0]].map(|it| hat(&app, it)), [Some(8), Some(2)]);
    reload(&mut app, army(5));
    assert_eq!([king, pet].map(|it| slime(&app, it)), [(5, 99), (5, 5)]);
    assert_eq!(app.prefabs(), ["king", "slime"]);
}

#[test]
fn each_instance_refers_to_its_own_parts() {
    let watcher = |speed| {
        module("game", move |app| {
            let mut slime = app.add_prefab("slime", Slime { speed, health: 0 });
            let top = slime.id();
            let eye = slime.child("eye", Watches(top)).id();
            slime.insert(Watches(eye));
        })
    };
    let mut app = game_of(watcher(1));
    let all = [(); 2].map(|()| app.scene.spawn_prefab("slime", ()));
    reload(&mut app, watcher(2));
    for top in all {
        let eye = app.scene.children(top)[0];
        let watched = [top, eye].map(|it| app.scene.get::<Watches>(it).unwrap().0);
        assert_eq!(watched, [eye, top]);
    }
}

#[test]
fn a_mod_amends_a_prefab_and_takes_that_along_when_it_goes() {
    let mut app = game_of(slimes(1));
    let [calm, slowed] = [(); 2].map(|()| app.scene.spawn_prefab("slime", ()));
    app.scene.get_mut::<Slime>(slowed).unwrap().speed = 0;
    app.add_module(module("hats", |app| {
        app.amend_prefab("slime").insert(Hat(3)).set("Slime.speed", Value::Int(9));
    }));
    assert_eq!((slime(&app, calm), hat(&app, calm)), ((9, 10), Some(3)));
    assert_eq!(slime(&app, slowed), (0, 10));
    app.remove_module("hats");
    assert_eq!([calm, slowed].map(|it| slime(&app, it)), [(1, 10), (0, 10)]);
    assert_eq!(app.host().components(calm).len(), 1);
}

#[test]
fn instances_of_build_follow_their_prefab_and_their_overrides() {
    let level = |speed, own: Option<u32>| {
        module("game", move |app| {
            match own {
                Some(speed) => app.scene.spawn_prefab("slime", Slime { speed, health: 10 }),
                None => app.scene.spawn_prefab("slime", ()),
            };
            app.add_prefab("slime", Slime { speed, health: 10 }).with_child("eye", Hat(1));
        })
    };
    let mut app = game_of(level(1, None));
    let only = app.scene.find("slime").unwrap();
    app.scene.get_mut::<Slime>(only).unwrap().health = 3;
    for (speed, own, expected) in [(2, None, 2), (2, Some(7), 7), (3, Some(7), 7), (4, None, 4)] {
        reload(&mut app, level(speed, own));
        assert_eq!((slime(&app, only), app.scene.len()), ((expected, 3), 2));
    }

    reload(&mut app, family(&[("eye", 1)]));
    assert_eq!(app.scene.len(), 0);
    reload(&mut app, level(4, None));
    assert_eq!((slime(&app, only), child_names(&app, only)), ((4, 3), vec!["eye"]));
}

#[test]
fn commands_spawn_a_prefab_from_a_query() {
    let mut app = game_of(slimes(1));
    app.scene.spawn("nest", Hat(4));
    app.add_system(Schedule::Update, |app| {
        for nest in app.scene.query::<&Hat>() {
            app.commands.spawn_prefab("slime", Hat(nest.0));
        }
    });
    app.update(STEP);
    let born = app.scene.find("slime").unwrap();
    reload(&mut app, slimes(2));
    assert_eq!((slime(&app, born), hat(&app, born)), ((2, 10), Some(4)));
}

#[test]
fn a_stored_game_keeps_what_play_changed() {
    let mut app = game_of(slimes(1));
    let [calm, slowed] = [(); 2].map(|()| app.scene.spawn_prefab("slime", ()));
    app.scene.get_mut::<Slime>(slowed).unwrap().speed = 0;
    let saved = app.snapshot().unwrap();
    let speeds = |app: &App| [calm, slowed].map(|it| slime(app, it).0);
    assert_eq!(speeds(&restarted(&app, slimes(2))), [2, 0]);

    reload(&mut app, slimes(2));
    app.restore(&saved).unwrap();
    assert_eq!(speeds(&app), [2, 0]);
    app.host().restore_past(&saved).unwrap();
    assert_eq!(speeds(&app), [2, 2]);
}

#[test]
fn a_prefab_that_is_renamed_or_away_keeps_its_instances() {
    let called = |name, speed| {
        module("game", move |app| _ = app.add_prefab(name, Slime { speed, health: 10 }))
    };
    let mut app = game_of(called("slime", 1));
    let one = app.scene.spawn_prefab("slime", ());
    reload(&mut app, called("blob", 1));
    reload(&mut app, called("blob", 2));
    assert_eq!(slime(&app, one), (2, 10));
    reload(&mut app, with_type::<Slime>());
    assert_eq!(slime(&app, one), (2, 10));
    assert_fails(app.scene.try_spawn_prefab("blob", ()), &["no prefab `blob`"]);
    reload(&mut app, called("blob", 3));
    assert_eq!(slime(&app, one), (3, 10));
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let mut app = game_of(slimes(1));
    assert_fails(app.scene.try_spawn_prefab("slme", ()), &["no prefab `slme`", "`slime`"]);
    assert_mentions(panic_of(|| _ = app.add_prefab("late", ())), &["only in `build`"]);
    assert_eq!(app.scene.len(), 0);

    type Mistake = fn(&mut App);
    let mistakes: [(Mistake, &[&str]); 3] = [
        (|app| _ = app.add_prefab("slime", ()), &["declares the prefab `slime` twice"]),
        (|app| _ = app.add_prefab("knot", ()).child("end", ()).extends("knot"), &["never end"]),
        (
            |app| _ = app.amend_prefab("slime").set("Slime.sped", Value::Int(1)),
            &["the prefab `slime`", "`speed`"],
        ),
    ];
    for (mistake, words) in mistakes {
        let wrong = module("game", move |app| {
            slimes(2).build(app);
            mistake(app);
        });
        assert_mentions(refused(&mut app, wrong), words);
    }
}

#[test]
fn values_that_own_something_are_dropped_once() {
    let tokens = |number| {
        module("game", move |app| {
            app.add_prefab("coin", Token::new(number)).with_child("shine", Token::new(number));
        })
    };
    let mut app = game_of(tokens(1));
    app.scene.spawn_prefab("coin", ());
    app.scene.spawn_prefab("coin", Token::new(7));
    assert!(app.scene.try_spawn_prefab("none", Token::new(8)).is_err());
    reload(&mut app, tokens(2));
    let mut numbers = Vec::from_iter(app.scene.query_ref::<&Token>().map(|it| it.number));
    numbers.sort_unstable();
    assert_eq!(numbers, [2, 2, 2, 7]);
    drop(app);
    assert_eq!(Token::alive(), 0);
}

/// Has the fields of a [`Slime`]. The one that is skipped keeps the host from writing them in place.
#[derive(Reflect)]
struct Twin {
    speed: u32,
    health: u32,
    #[reflect(skip)]
    _unseen: (),
}

#[test]
fn an_edit_that_is_made_in_place_has_the_outcome_of_the_merge() {
    let twins = |[speed, health]: [u32; 2]| {
        module("game", move |app| {
            app.add_prefab("slime", (Slime { speed, health }, Twin { speed, health, _unseen: () }));
        })
    };
    for_seeds(100, |rng| {
        let (mut declared, mut slimes) = ([0; 2], Vec::new());
        let mut app = game_of(twins(declared));
        // More edits could fill a place, and the two ways then drop different former values.
        let mut edits_left = 8;
        while edits_left > 0 {
            match (rng.u8(..12), rng.choice(slimes.clone())) {
                (0, _) | (_, None) => slimes.push(app.scene.spawn_prefab("slime", ())),
                (1, _) => slimes.push(app.scene.spawn_prefab("slime", Hat(1))),
                (2..8, Some(entity)) => {
                    let (field, number) =
                        (["speed", "health"][rng.usize(..5) / 4], rng.i128(3..1000));
                    for ty in ["Slime", "Twin"] {
                        set(&mut app, &format!("{entity}/{ty}.{field}"), number);
                    }
                }
                (step, _) => {
                    declared[0] = rng.u32(..3);
                    declared[1] ^= u32::from(rng.u8(..6) == 0);
                    match step == 8 {
                        true => app = restarted(&app, twins(declared)),
                        false => _ = reload(&mut app, twins(declared)),
                    }
                    edits_left -= 1;
                }
            }
            for entity in &slimes {
                assert_eq!(
                    shown(&app, &format!("{entity}/Slime")),
                    shown(&app, &format!("{entity}/Twin"))
                );
            }
        }
    });
}

#[test]
fn what_edits_in_place_have_parked_stays_bounded() {
    let mut app = game_of(slimes(0));
    let one = app.scene.spawn_prefab("slime", ());
    for speed in 1..20 {
        app.scene.get_mut::<Slime>(one).unwrap().speed = 100;
        reload(&mut app, slimes(speed));
    }
    assert_eq!(app.host().parked().iter().map(|it| it.values).sum::<u64>(), 8);
}
