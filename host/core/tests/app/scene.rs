//! Entities, names, the hierarchy, commands and layers.

use crate::support::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
struct Health(u32);

#[test]
fn an_old_id_never_reaches_the_entity_that_has_its_index() {
    let mut app = game();
    let old = app.scene.spawn("old", Health(1));
    assert!(app.scene.despawn(old));
    let new = app.scene.spawn("new", Health(2));
    assert!(new.index() == old.index() && new != old);
    for gone in [old, Entity::NONE, Entity::from_bits(u64::MAX)] {
        assert!(!app.scene.contains(gone) && !app.scene.despawn(gone));
        assert!(!app.scene.set_name(gone, "ghost"));
        assert_eq!((app.scene.get::<Health>(gone), app.scene.name(gone)), (None, None));
        assert_eq!(app.scene.remove::<Health>(gone), None);
        assert_fails(app.scene.try_insert(gone, Health(3)), &[&gone.to_string()]);
    }
    assert_eq!(all::<Health>(&app), [Health(2)]);
}

#[test]
fn a_removed_component_is_handed_back_and_the_entity_stays() {
    let mut app = game();
    let hero = app.scene.spawn("hero", (Health(9), String::from("kept")));
    assert_eq!(app.scene.remove::<Health>(hero), Some(Health(9)));
    assert_eq!(app.scene.remove::<Health>(hero), None);
    assert_eq!(app.scene.remove::<String>(hero).unwrap(), "kept");
    assert!(app.scene.contains(hero));
}

#[test]
fn a_bundle_with_a_type_twice_is_refused_and_dropped() {
    let mut app = game();
    assert_fails(app.scene.try_spawn("", (Token::new(1), Token::new(2))), &["Token", "twice"]);
    assert_eq!((app.scene.len(), Token::alive()), (0, 0));
}

#[test]
fn a_batch_gives_its_entities_in_order_whatever_its_size_hint() {
    let mut app = game();
    app.scene.spawn("", Health(999));
    let batch = app.scene.spawn_batch((0..500).filter(|n| n % 2 == 0).map(Health)).to_vec();
    let values = batch.iter().map(|&entity| app.scene.get::<Health>(entity).unwrap().0);
    assert!(values.eq((0..500).step_by(2)));
    assert_eq!(app.scene.spawn_batch(Vec::<Health>::new()), []);
}

#[test]
fn a_batch_whose_iterator_panics_keeps_what_came_before() {
    let mut app = game();
    let token = |n| (assert!(n < 70, "dry"), Token::new(n)).1;
    panic_of(|| app.scene.spawn_batch((0..100).map(token)).len());
    assert_eq!((app.scene.len(), Token::alive()), (70, 70));
    drop(app);
    assert_eq!(Token::alive(), 0);
}

#[test]
fn an_endless_batch_is_refused() {
    let mut app = game();
    let endless = || app.scene.spawn_batch(std::iter::repeat(Health(1))).len();
    assert_mentions(panic_of(endless), &["must have an end"]);
}

#[test]
fn entities_are_found_by_name() {
    let mut app = game();
    let [first, second, nameless] = ["twin", "twin", ""].map(|name| app.scene.spawn(name, ()));
    assert_eq!(app.scene.find("twin"), Some(first));
    assert_eq!((app.scene.name(nameless), app.scene.find("")), (None, None));
    app.scene.set_name(first, "ünique / 名");
    assert_eq!(app.scene.find("twin"), Some(second));
    assert_eq!(app.scene.name(first), Some("ünique / 名"));
    app.scene.despawn(second);
    assert_eq!(app.scene.find("twin"), None);
}

/// A game with a chain of three entities, each one unit along X from its parent.
fn family() -> (App, [Entity; 3]) {
    let mut app = game();
    app.add_modules(DefaultModules);
    let place = Transform::from_xyz(1.0, 0.0, 0.0);
    let [top, middle, leaf] = ["top", "middle", "leaf"].map(|name| app.scene.spawn(name, place));
    app.scene.set_parent(leaf, middle);
    app.scene.set_parent(middle, top);
    (app, [top, middle, leaf])
}

fn world_x(app: &App, entity: Entity) -> f32 {
    app.scene.get::<WorldTransform>(entity).unwrap().translation().x
}

#[test]
fn world_transforms_follow_the_ancestors_in_post_update() {
    let (mut app, [top, _, leaf]) = family();
    app.update(STEP);
    app.add_system(Schedule::Update, move |app| {
        app.scene.get_mut::<Transform>(top).unwrap().scale = Vec3::splat(2.0);
        note(world_x(app, leaf));
        note(app.scene.world_matrix(leaf).w_axis.x);
    });
    app.add_system(Schedule::PostUpdate, move |app| note(world_x(app, leaf)))
        .after("core.world_transforms");
    assert_eq!(frame(&mut app), "3 5 5");
}

#[test]
fn an_entity_that_leaves_its_parent_is_placed_by_itself() {
    let (mut app, [top, middle, leaf]) = family();
    app.scene.set_parent(middle, None);
    app.update(STEP);
    assert_eq!((app.scene.parent(middle), app.scene.children(top)), (None, &[][..]));
    assert_eq!(world_x(&app, leaf), 2.0);
}

#[test]
fn the_hierarchy_refuses_cycles() {
    let (mut app, [top, middle, leaf]) = family();
    assert_fails(app.scene.try_set_parent(top, leaf), &["cycle", "`top`", "`leaf`"]);
    assert_fails(app.scene.try_set_parent(middle, middle), &["cycle"]);
    assert_eq!([app.scene.parent(top), app.scene.parent(middle)], [None, Some(top)]);
}

#[test]
fn despawning_takes_the_descendants_along() {
    let (mut app, [top, middle, _]) = family();
    app.scene.despawn(middle);
    assert_eq!(app.scene.entities().collect::<Vec<_>>(), [top]);
    assert_eq!((app.scene.children(top), app.scene.find("leaf")), (&[][..], None));
    assert_fails(app.scene.try_set_parent(top, middle), &["no entity"]);
}

#[test]
fn a_very_deep_hierarchy_needs_no_stack() {
    let (mut app, [top, _, mut last]) = family();
    for _ in 0..20_000 {
        let place = (Transform::from_xyz(1.0, 0.0, 0.0), WorldTransform::default());
        let next = app.scene.spawn("", place);
        app.scene.set_parent(next, last);
        last = next;
    }
    app.update(STEP);
    assert_eq!(world_x(&app, last), 20_003.0);
    app.scene.despawn(top);
    assert!(app.scene.is_empty());
}

#[test]
fn commands_are_applied_in_order_when_the_system_returns() {
    let mut app = game();
    app.add_system(Schedule::Update, |app| {
        let new = app.commands.spawn("new", (Health(1), 5u8));
        app.commands.insert(new, Health(2));
        app.commands.remove::<u8>(new);
        app.commands.add(|app| app.commands.add(says("nested")));
        note(app.scene.contains(new));
    });
    app.add_system(Schedule::Update, |app| note(shown(app, "new/Health.0")));
    assert_eq!(frame(&mut app), "false nested 2");
    assert!(all::<u8>(&app).is_empty());
}

#[test]
fn commands_for_an_entity_that_is_gone_do_nothing() {
    let mut app = game();
    let doomed = app.scene.spawn("", Health(1));
    app.commands.despawn(doomed);
    app.commands.despawn(doomed);
    app.commands.insert(doomed, Token::new(1));
    app.commands.remove::<Health>(doomed);
    app.apply_commands();
    assert_eq!((app.scene.len(), Token::alive()), (0, 0));
}

#[test]
fn a_command_that_panics_loses_none_of_the_others() {
    let mut app = game();
    app.add_system(Schedule::Update, |app| {
        app.commands.add(|_| panic!("boom"));
        app.commands.spawn("after", ());
    });
    assert_fails(app.try_update(STEP), &["boom"]);
    assert!(app.scene.find("after").is_some());
}

#[test]
fn commands_in_build_declare_as_direct_calls_do() {
    let build = || module("m", |app| _ = app.commands.spawn("one", Health(1)));
    let mut app = game_of(build());
    let one = app.scene.find("one").unwrap();
    reload(&mut app, build());
    assert_eq!(app.scene.entities().collect::<Vec<_>>(), [one]);
}

#[test]
fn commands_that_were_never_applied_are_dropped_with_the_game() {
    let app = game();
    app.commands.spawn("", Token::new(1));
    drop(app);
    assert_eq!(Token::alive(), 0);
}

#[test]
fn layers_have_names_and_make_masks() {
    let app = game();
    let [water, ui] = ["water", "ui"].map(|name| app.layers.register(name));
    assert_eq!(app.layers.register("water"), water);
    assert_eq!(app.layers.get("default"), Some(Layer(0)));
    assert_eq!(app.layers.name(ui).unwrap(), "ui");
    let mask = app.layers.mask(&["default", "ui"]).unwrap();
    assert_eq!([Layer(0), water, ui].map(|layer| mask.contains(layer)), [true, false, true]);
    assert_fails(app.layers.mask(&["lava"]), &["`lava`", "water"]);
}

#[test]
fn a_layer_needs_a_name_and_room() {
    let app = game();
    assert_fails(app.layers.try_register(""), &["name"]);
    (1..32).for_each(|n| _ = app.layers.register(&n.to_string()));
    assert_fails(app.layers.try_register("more"), &["`more`", "32"]);
}

#[test]
fn a_layer_keeps_its_number_until_all_its_modules_are_gone() {
    let layers = |name, all: &'static [&str]| {
        module(name, move |app| all.iter().for_each(|layer| _ = app.layers.register(layer)))
    };
    let mut app = game_of(layers("one", &["a", "b"]));
    app.add_module(layers("two", &["b"]));
    reload(&mut app, layers("one", &["new", "b", "a"]));
    assert_eq!(["a", "b"].map(|name| app.layers.get(name)), [Some(Layer(1)), Some(Layer(2))]);
    app.remove_module("one");
    assert_eq!(["a", "b"].map(|name| app.layers.get(name)), [None, Some(Layer(2))]);
    app.remove_module("two");
    assert_eq!(app.layers.list().len(), 1);
}

#[test]
fn siblings_keep_their_order_whichever_of_them_go() {
    for_seeds(20, |random| {
        let mut app = game();
        let (parent, mut expected) = (app.scene.spawn("", ()), Vec::new());
        for _ in 0..300 {
            if expected.is_empty() || random.u8(..100) < 55 {
                expected.push(app.scene.spawn("", ()));
                app.scene.set_parent(expected[expected.len() - 1], parent);
            } else {
                let at = [0, expected.len() - 1, random.usize(..expected.len())][random.usize(..3)];
                app.scene.despawn(expected.remove(at));
            }
            if random.bool() {
                assert_eq!(app.scene.children(parent), expected);
            }
        }
    });
}
