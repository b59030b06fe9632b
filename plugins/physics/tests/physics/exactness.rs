//! Reloads and snapshots change nothing about what happens next.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::time::Duration;

use rekindle::{Plugins, loader};

use crate::support::*;

/// Bodies of every shape that tumble onto each other.
fn pile(app: &mut App, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    floor(app);
    for at in 0..12u8 {
        let shapes = [Collider::default(), Collider::sphere(0.5), Collider::capsule(0.3, 1.2)];
        let place = vec3(random.f32(), 1.0 + f32::from(at) * 1.3, random.f32());
        let body = body(app, place, shapes[usize::from(at % 3)]);
        edit::<Velocity>(app, body).angular = vec3(random.f32(), random.f32(), random.f32());
        if at == 5 {
            let arm = app.scene.spawn("arm", (Transform::from_xyz(0.8, 0.0, 0.0), shapes[1]));
            app.scene.set_parent(arm, body);
        }
    }
}

/// Every place and speed, to the bit, and the collisions on the way there.
fn outcome(app: &mut App, steps: u32) -> String {
    let seen = run(app, steps);
    let bodies = Vec::from_iter(app.scene.query_ref::<(Entity, &Transform, Option<&Velocity>)>());
    format!("{bodies:?} {seen:?}")
}

/// A pile in mid-fall, with some bodies on the floor already.
fn falling(mut app: App) -> App {
    pile(&mut app, 1);
    assert!(!run(&mut app, 50).started.is_empty());
    app
}

#[test]
fn a_reload_or_a_restore_in_mid_fall_gives_the_same_300_steps_later() {
    let mut undisturbed = falling(game());
    let saved = undisturbed.snapshot().unwrap();
    let expected = outcome(&mut undisturbed, 300);

    let mut reloaded = falling(game());
    reloaded.host().reload_module(Physics, false).unwrap();
    assert_eq!(outcome(&mut reloaded, 300), expected);

    let mut restored = game();
    restored.restore(&saved).unwrap();
    assert_eq!(outcome(&mut restored, 300), expected);
    assert_eq!(logged(), [""; 0]);
}

#[test]
fn so_does_a_reload_of_the_compiled_plugin_and_the_old_build_leaves() {
    let file = format!("{DLL_PREFIX}rekindle_physics{DLL_SUFFIX}");
    let (mut app, mut plugins) = (App::new(), Plugins::unwatched([]).unwrap());
    app.add_modules(DefaultModules);
    plugins.set_files([std::env::current_exe().unwrap().with_file_name(file)]);
    plugins.load(&mut app);

    let mut app = falling(app);
    plugins.reload(&mut app, Some("physics"), false).unwrap();
    assert_eq!(app.modules().last().unwrap().reloads, 1);
    assert!(loader::wait_for_unloads(Duration::from_secs(60)));
    assert_eq!(outcome(&mut app, 300), outcome(&mut falling(game()), 300));
}

/// One of the things that a game does to its bodies.
fn meddle(app: &mut App, random: &mut fastrand::Rng) {
    let bodies = Vec::from_iter(app.scene.query_ref::<(Entity, &RigidBody)>().map(|it| it.0));
    let (entity, push) = (random.choice(bodies).unwrap(), vec3(random.f32(), 2.0, random.f32()));
    match random.u8(..40) {
        0 => _ = app.scene.despawn(entity),
        1 | 2 => _ = ball(app, push * 2.0),
        3 => app.events.send(Impulse::new(entity, push)),
        4 => edit::<Transform>(app, entity).translation = push,
        5 => edit::<Collider>(app, entity).sensor ^= true,
        6 => edit::<Collider>(app, entity).density = random.choice([0.0, 3.0]).unwrap(),
        7 => app.scene.insert(entity, Collider::sphere(0.2 + random.f32())),
        8 => app.scene.insert(entity, RigidBody::FIXED),
        9 => app.scene.insert(entity, RigidBody::KINEMATIC),
        10 | 11 => app.scene.insert(entity, RigidBody::DYNAMIC),
        _ => {}
    }
}

#[test]
fn a_game_that_is_restored_at_random_has_the_same_state_in_every_frame() {
    for seed in 0..3 {
        let mut games = [game(), game()].map(|mut app| {
            pile(&mut app, seed);
            (app, fastrand::Rng::with_seed(seed))
        });
        let mut random = fastrand::Rng::with_seed(!seed);
        for frame in 0..150 {
            games.iter_mut().for_each(|(app, random)| meddle(app, random));
            if random.u8(..8) == 0 {
                let saved = games[1].0.snapshot().unwrap();
                games[1].0.restore(&saved).unwrap();
            }
            let [kept, restored] = games.each_mut().map(|(app, _)| {
                let outcome = outcome(app, 1);
                (outcome, (frame % 25 == 24).then(|| app.get_value("Simulation.engine").unwrap()))
            });
            assert!(kept == restored, "seed {seed} differs in frame {frame}");
        }
    }
}

#[test]
fn a_world_from_another_version_of_rapier_is_made_again_from_the_components() {
    let mut app = game();
    floor(&mut app);
    let ball = ball(&mut app, Vec3::Y * 10.0);
    run(&mut app, 30);
    let Ok(Value::Serde(mut packed)) = app.get_value("Simulation.engine") else { panic!() };
    let version = packed.windows(9).position(|text| text == b"rapier3d ").unwrap() + 9;
    packed[version] = b'9';
    app.set_value("Simulation.engine", &Value::Serde(packed)).unwrap();

    run(&mut app, 30);
    assert!(matches!(&logged()[..], [warning] if warning.contains("another version")));
    assert_near(place(&app, ball), Vec3::Y * (10.0 - 9.81 / 2.0));
    run(&mut app, 90);
    assert_near(place(&app, ball), Vec3::Y * 0.5);
}

/// The file is from the physics of 0.1.0, 45 steps into a game. A ball sleeps on the floor in a sensor,
/// and two cubes fall: one without a `Velocity`, and one with a large sensor.
#[test]
fn a_game_of_the_first_release_goes_on_from_where_it_was() {
    let mut app = game();
    app.restore(include_bytes!("first-release.snap")).unwrap();
    let [resting, falling, player] =
        ["resting", "falling", "player"].map(|it| app.scene.find(it).unwrap());
    app.events.send(Impulse::new(player, Vec3::X * 5.0));
    let seen = run(&mut app, 15);
    assert!(seen.started.is_empty() && seen.ended.is_empty(), "{seen:?}");
    assert_near(place(&app, falling), Vec3::Y * (10.0 - 9.81 / 2.0));
    assert_near(velocity(&app, player).linear, vec3(5.0, -9.81, 0.0));

    app.scene.despawn(resting);
    assert_eq!(run(&mut app, 1).ended.len(), 2);
    assert_eq!(logged(), [""; 0]);
}

/// The benchmark relies on this, and so does a recorded game in which none of our corrections is needed.
#[test]
fn an_ordinary_pile_tumbles_to_the_bit_as_in_plain_rapier() {
    use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};

    let (mut app, mut plain) = (game(), PhysicsWorld::new());
    for at in 0..27u8 {
        let cell = Vec3::from([at % 3, at / 9, at / 3 % 3].map(f32::from));
        let place = cell * 1.2 + vec3((cell.y * 2.0).sin(), 2.5, cell.y.cos()) * 0.5;
        body(&mut app, place, Collider::default());
        let body = RigidBodyBuilder::dynamic().translation(place.to_array().into());
        plain.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
    }
    block(&mut app, Vec3::ZERO, vec3(200.0, 1.0, 200.0));
    plain.insert_collider(ColliderBuilder::cuboid(100.0, 0.5, 100.0), None);
    run(&mut app, 160);
    (0..160).for_each(|_| plain.step());
    let ours =
        app.scene.query_ref::<(&Transform, &RigidBody)>().map(|it| it.0.translation.to_array());
    assert!(ours.eq(plain.rigid_bodies().map(|(_, it)| it.translation().to_array())));
}
