//! Entities are known by what they are, whatever is edited around them.

use crate::support::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Hp(u32);

/// Gives the entities with an `Hp` 1, 2 and so on.
fn wound_all(app: &mut App) {
    app.scene.query::<&mut Hp>().zip(1..).for_each(|(hp, left)| hp.0 = left);
}

#[test]
fn a_new_variant_leaves_unnamed_entities_who_they_are() {
    versions! { "t::Kind": enum Old { Orc, Elf, Imp } enum New { Bat, Orc, Elf, Imp } }
    fn foes<K: rekindle::Component + Clone>(kinds: [K; 3]) -> Closures {
        module("game", move |app| _ = app.scene.spawn_batch(kinds.clone().map(|it| (it, Hp(10)))))
    }
    let mut app = game_of(foes([Old::Orc, Old::Elf, Old::Imp]));
    wound_all(&mut app);
    reload(&mut app, foes([New::Orc, New::Elf, New::Imp]));
    let mut foes: Vec<_> =
        all::<Hp>(&app).into_iter().map(|hp| hp.0).zip(all::<New>(&app)).collect();
    foes.sort_by_key(|it| it.0);
    assert_eq!(foes, [(1, New::Orc), (2, New::Elf), (3, New::Imp)]);
}

#[test]
fn reordering_nested_fields_leaves_unnamed_entities_who_they_are() {
    versions! { "t::Cell": struct Xy { x: u8, y: u8 } struct Yx { y: u8, x: u8 } }
    versions! { "t::Tile": struct Old { at: Xy } struct New { at: Yx } }
    fn grid<T: rekindle::Component>(tile: fn(u8, u8) -> T) -> Closures {
        module("game", move |app| _ = app.scene.spawn_batch((0..4).map(|at| tile(at % 2, at / 2))))
    }
    let mut app = game_of(grid(|x, y| Old { at: Xy { x, y } }));
    let second = app.scene.entities().nth(1).unwrap();
    reload(&mut app, grid(|x, y| New { at: Yx { x, y } }));
    assert_eq!(app.scene.get(second), Some(&New { at: Yx { x: 1, y: 0 } }));
}

#[test]
fn the_only_unnamed_entity_of_a_type_comes_back() {
    let boss = || module("game", |app| _ = app.scene.spawn("", Hp(10)));
    let mut app = game_of(boss());
    wound_all(&mut app);
    reload(&mut app, module("game", |_| {}));
    reload(&mut app, boss());
    assert_eq!((all::<Hp>(&app), parked_names(&mut app)), (vec![Hp(1)], vec![]));
}

#[test]
fn a_parked_unnamed_entity_comes_back_after_its_type_has_gained_a_field() {
    versions! { "t::Boss": struct Old { hp: u32 } struct New { hp: u32, rage: u8 } }
    let mut app = game_of(module("game", |app| _ = app.scene.spawn("", Old { hp: 10 })));
    app.scene.query::<&mut Old>().for_each(|boss| boss.hp = 3);
    reload(&mut app, with_type::<Old>());
    reload(&mut app, with_type::<New>());
    reload(&mut app, module("game", |app| _ = app.scene.spawn("", New { hp: 10, rage: 0 })));
    assert_eq!(all::<New>(&app), [New { hp: 3, rage: 0 }]);
}

#[test]
fn a_was_keeps_an_unnamed_entity_whose_type_also_gains_a_field() {
    versions!("t::Foe": struct Foe { hp: u32 });
    versions!("t::Enemy": #[reflect(was = "t::Foe")] struct Enemy { hp: u32, rage: u8 });
    let mut app = game_of(module("game", |app| _ = app.scene.spawn("", Foe { hp: 10 })));
    app.scene.query::<&mut Foe>().for_each(|foe| foe.hp = 3);
    reload(&mut app, module("game", |app| _ = app.scene.spawn("", Enemy { hp: 10, rage: 0 })));
    assert_eq!(all::<Enemy>(&app), [Enemy { hp: 3, rage: 0 }]);
}

#[test]
fn a_grandchild_stays_in_its_own_tree() {
    let build = |names: &'static [&str]| {
        module("game", move |app| {
            for name in names {
                let [body, arm] = [name, "arm"].map(|name| app.scene.spawn(name, ()));
                let sword = app.scene.spawn("sword", Hp(10));
                app.scene.set_parent(arm, body);
                app.scene.set_parent(sword, arm);
            }
        })
    };
    let mut app = game_of(build(&["guard", "hero"]));
    wound_all(&mut app);
    reload(&mut app, build(&["hero"]));
    assert_eq!(all::<Hp>(&app), [Hp(2)]);
}

#[test]
fn unnamed_entities_are_told_apart_by_the_entities_that_they_name() {
    #[derive(Reflect)]
    struct Guards(Entity);
    let build = |first: usize| {
        module("game", move |app| {
            let posts = ["gate", "tower"].map(|name| app.scene.spawn(name, ()));
            app.scene.spawn_batch(posts[first..].iter().map(|&post| (Guards(post), Hp(10))));
        })
    };
    let mut app = game_of(build(0));
    wound_all(&mut app);
    reload(&mut app, build(1));
    assert_eq!(all::<Hp>(&app), [Hp(2)]);
}

#[test]
fn a_spawn_moves_to_another_module_together_with_its_type() {
    let chest = |name| module(name, |app| _ = app.scene.spawn("box", Hp(10)));
    let mut app = game_of(chest("game"));
    app.add_module(module("loot", |_| {}));
    wound_all(&mut app);
    reload(&mut app, module("game", |_| {}));
    reload(&mut app, chest("loot"));
    assert_eq!(all::<Hp>(&app), [Hp(1)]);
}

fn knight(parts: &'static str) -> Closures {
    module("game", move |app| {
        app.register_type::<Hp>();
        if parts.contains("knight") {
            let knight = app.scene.spawn("knight", ());
            if parts.contains("hp") {
                app.scene.insert(knight, Hp(10));
            }
        }
    })
}

#[test]
fn an_entity_comes_back_with_a_component_that_play_gave_it_after_build_stopped() {
    let mut app = game_of(knight("knight hp"));
    reload(&mut app, knight("knight"));
    app.scene.insert(app.scene.find("knight").unwrap(), Hp(3));
    reload(&mut app, knight(""));
    reload(&mut app, knight("knight"));
    assert_eq!(all::<Hp>(&app), [Hp(3)]);
}

#[test]
fn a_parked_entity_takes_its_own_place_beside_an_edited_one() {
    let eyes = |all: &'static [i8]| {
        module("game", move |app| all.iter().for_each(|&x| _ = app.scene.spawn("eye", x)))
    };
    let places = |app: &App| {
        let mut all =
            Vec::from_iter(app.scene.query_ref::<(&i8, Entity)>().map(|(&x, id)| (x, id)));
        all.sort_by_key(|&(x, _)| x);
        all
    };
    let mut app = game_of(eyes(&[-1, 1]));
    let before = places(&app);
    for all in [&[1][..], &[2], &[-1, 1]] {
        reload(&mut app, eyes(all));
    }
    assert_eq!(places(&app), before);
}
