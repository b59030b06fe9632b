//! What a script can do to the game.

use std::collections::BTreeMap;

use crate::support::*;

#[test]
fn the_manuals_script_runs() {
    let page = include_str!("../../../../docs/scripts.md");
    let script = page.split("```rhai").nth(1).unwrap().split("```").next().unwrap();
    let mut game = Game::after(script);
    let top = game.app.scene.find("top").unwrap();
    let rotation = game.app.scene.get::<Transform>(top).unwrap().rotation;
    assert!(rotation.abs_diff_eq(Quat::from_rotation_y(0.5), 1e-6), "{rotation}");

    (0..5).for_each(|_| _ = game.frame());
    assert_eq!((game.app.get_resource::<Stats>().unwrap().tops, game.app.scene.len()), (1, 2));
    game.app.events.send(InputEvent::Press(Key::Space));
    game.frame();
    let places = game.app.scene.query::<&Transform>().map(|it| it.translation.x.to_bits());
    assert_eq!(places.collect::<std::collections::BTreeSet<_>>().len(), 3);
}

#[test]
fn a_component_of_no_entity_is_an_error_that_says_so() {
    let mut game = Game::with(&[("a.rhai", r#"find("tpo")?.Spin; find("tpo").Transform;"#)]);
    game.frame();
    let [(1, message)] = &game.failures()[..] else { panic!("{:?}", game.failures()) };
    assert!(message.contains("has no `Transform`") && message.contains("wrong name"), "{message}");
}

#[test]
fn parts_of_components_are_read_and_written() {
    let game = Game::after(
        r#"
        let top = find("top");
        top.Transform.translation += vec3(1, 2, 3) * 2;
        top.Transform.translation.y = -1;
        top["game::Spin"].speed *= get("top/Transform.translation").z;
        set("Stats.tops", 7);
        "#,
    );
    let top = game.app.scene.find("top").unwrap();
    assert_eq!(game.app.scene.get::<Transform>(top).unwrap().translation, vec3(2.0, -1.0, 6.0));
    assert_eq!(game.app.scene.get(top), Some(&Spin { speed: 12.0 }));
    assert_eq!(game.app.get_resource::<Stats>().unwrap().tops, 7);
}

#[test]
fn entities_come_and_go() {
    let script = r#"
        let child = spawn("child", #{ Spin: #{} });
        child.set_parent(find("top"));
        child.Transform = #{ scale: [2, 2, 2] };
        let had = [child.has("Spin"), child.remove("Spin"), child.has("Spin")];
        let gone = spawn("", #{});
        gone.despawn();
        let seen = [gone.exists(), gone.has("Spin"), find("none") == (), child.parent() != ()];
    "#;
    let notes = note("${had} ${seen} ${find(\"top\").children()[0].name()}");
    let mut game = Game::with(&[("a.rhai", &format!("{script}{notes}"))]);
    assert_eq!(game.frame(), "[true, true, false] [false, false, true, true] child");
    let child = game.app.scene.find("child").unwrap();
    assert_eq!(game.app.scene.get::<Transform>(child).unwrap().scale, Vec3::splat(2.0));
}

#[test]
fn prefabs_and_scenes_are_spawned_by_name() {
    let script = r#"
        let plain = spawn_prefab("wheel");
        let fast = spawn_prefab("wheel", #{ Spin: #{ speed: 9 } });
        let yard = spawn_scene("scripts/yard.scene.toml");
    "#;
    let notes = note("${plain.Spin.speed} ${fast.Spin.speed} ${yard.children()[0].Spin.speed}");
    let yard = ("yard.scene.toml", "[[entity]]\nprefab = 'wheel'");
    let mut game = Game::with(&[("a.rhai", &format!("{script}{notes}")), yard]);
    assert_eq!(game.frame(), "3.0 9.0 3.0");
}

#[test]
fn a_spawn_that_fails_leaves_no_entity() {
    let mut game = Game::with(&[("a.rhai", "\nspawn(\"x\", #{ Spin: #{}, Transfrom: #{} });")]);
    game.frame();
    let [(2, message)] = &game.failures()[..] else { panic!("{:?}", game.failures()) };
    assert!(message.contains("`Transfrom`") && message.contains("`Transform`"), "{message}");
    assert_eq!(game.app.scene.len(), 1);
}

#[test]
fn events_and_services_go_by_name() {
    let sender = r#"send("Scored", #{ points: service("Double", 21) });"#;
    let reader = note(r#"${events("Scored").map(|it| it.points)}"#);
    let reader = format!("const PHASE = \"Last\"; {reader}");
    let mut game = Game::with(&[("a.rhai", &reader), ("b.rhai", sender)]);
    assert_eq!(game.frame(), "[42]");
    assert_eq!(game.app.events.read::<Scored>(), [Scored { points: 42, by: String::new() }]);
}

#[test]
fn writing_one_field_leaves_every_other_as_it_was() {
    let mut game = Game::with(&[(
        "a.rhai",
        "if \"all\" in state { res.Hoard = state.all; res.Hoard.touched = true; }
         else { state.all = res.Hoard; res.remove(\"Hoard\"); }",
    )]);
    let at = game.app.scene.find("top").unwrap();
    let hoard = Hoard {
        touched: false,
        floats: (0.1, 0.1, vec2(f32::INFINITY, f32::MIN_POSITIVE), Vec4::splat(f32::MAX)),
        integers: (u64::MAX, i128::MIN, u128::MAX, -1),
        moods: vec![Mood::Calm, Mood::Angry { at }, Mood::Rich(3)],
        options: (Some(None), Some(Some(1)), Some('é')),
        by_name: BTreeMap::from([("x".into(), 1.0), ("y".into(), 2.0), ("0".into(), 3.0)]),
        by_number: BTreeMap::from([(1, "1".into())]),
        empty: Default::default(),
    };
    game.app.insert_resource(hoard.clone());
    game.frame();
    assert!(!game.app.resources.contains::<Hoard>());
    game.frame();
    assert_eq!(logged(), [""; 0]);
    assert_eq!(game.app.get_resource(), Some(&Hoard { touched: true, ..hoard }));
}

#[test]
fn state_outlasts_a_reload_and_a_restore() {
    let count = "if \"n\" in state { state.n.x += 1.0 } else { state.n = #{ x: 1.0, y: 0.0 } }";
    let mut game = Game::with(&[("a.rhai", &format!("{count} {}", note("${state.n.values()}")))]);
    assert_eq!(game.frame(), "[1.0, 0.0]");
    let snapshot = game.app.snapshot().unwrap();
    game.app.host().reload_module(Scripts, false).unwrap();
    assert_eq!([game.frame(), game.frame()], ["[2.0, 0.0]", "[3.0, 0.0]"]);
    game.app.restore(&snapshot).unwrap();
    assert_eq!(game.frame(), "[2.0, 0.0]");
}
