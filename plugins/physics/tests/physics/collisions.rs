//! Events, sensors and layers.

use crate::support::*;

#[test]
fn a_landing_is_told_once_with_its_point_normal_and_speed() {
    let mut app = game();
    let (floor, ball) = (floor(&mut app), ball(&mut app, vec3(1.0, 2.5, 3.0)));
    let Seen { started, ended } = run(&mut app, 200);
    let ([hit], []) = (&started[..], &ended[..]) else { panic!("{started:?} {ended:?}") };
    assert_eq!((hit.other(ball), hit.other(floor), hit.sensor), (Some(floor), Some(ball), false));
    assert_eq!(hit.other(Entity::NONE), None);
    assert!(hit.point.distance(vec3(1.0, 0.0, 3.0)) < 0.15, "{hit:?}");
    assert_near(hit.normal, if hit.a == floor { Vec3::Y } else { Vec3::NEG_Y });
    assert!((hit.speed - (2.0f32 * 9.81 * 2.0).sqrt()).abs() < 0.3, "{hit:?}");

    app.events.send(Impulse::new(ball, Vec3::Y * 5.0));
    let seen = run(&mut app, 10);
    assert_eq!(Vec::from_iter(seen.ended.iter().map(|it| it.other(ball))), [Some(floor)]);
}

#[test]
fn a_sensor_tells_of_dynamic_and_kinematic_bodies_and_lets_them_through() {
    for kind in [RigidBody::DYNAMIC, RigidBody::KINEMATIC] {
        let mut app = weightless();
        let zone = Collider { sensor: true, ..Collider::default() };
        let zone = app.scene.spawn("zone", (Transform::IDENTITY, zone));
        app.scene.spawn("wall", (Transform::from_xyz(0.0, 0.9, 0.0), Collider::sphere(0.42)));
        let ball = body(&mut app, Vec3::X * -3.0, Collider::sphere(0.25));
        app.scene.insert(ball, (kind, Velocity::linear(Vec3::X * 6.0)));

        let Seen { started, ended } = run(&mut app, 60);
        assert_near(place(&app, ball), Vec3::X * 3.0);
        let ([came], [went]) = (&started[..], &ended[..]) else { panic!("{started:?} {ended:?}") };
        assert_eq!((came.other(zone), came.sensor), (Some(ball), true));
        assert_eq!((went.other(zone), went.sensor), (Some(ball), true));
    }
}

#[test]
fn two_meet_only_if_each_has_the_others_layer() {
    let (ground, ghosts) = (Layer(1), Layer(31));
    let all = LayerMask::ALL;
    for (of_floor, of_ball, meet) in [
        (all, all, true),
        (LayerMask::NONE.with(ghosts), LayerMask::NONE.with(ground), true),
        (all.without(ghosts), all, false),
        (all, all.without(ground), false),
    ] {
        let mut app = game();
        let (floor, ball) = (floor(&mut app), ball(&mut app, Vec3::Y));
        for (entity, layer, mask) in [(floor, ground, of_floor), (ball, ghosts, of_ball)] {
            app.scene.insert(entity, layer);
            edit::<Collider>(&mut app, entity).collides_with = mask;
        }
        let seen = run(&mut app, 60);
        assert_eq!((place(&app, ball).y > 0.0, seen.started.len()), (meet, usize::from(meet)));
    }
}

#[test]
fn despawning_removes_the_body_and_ends_its_collisions() {
    let (mut app, floor, ball) = at_rest();
    app.scene.despawn(floor);
    // This one may get the floor's index.
    let far = app.scene.spawn("far", (Transform::from_xyz(90.0, 0.0, 0.0), Collider::default()));
    let seen = run(&mut app, 30);
    assert_eq!(Vec::from_iter(seen.ended.iter().map(|it| it.other(ball))), [Some(floor)]);
    assert!(place(&app, ball).y < -0.5);
    let hit = app.call(&Raycast::new(vec3(90.0, 5.0, 0.0), Vec3::NEG_Y)).unwrap();
    assert_eq!(hit.map(|hit| hit.entity), Some(far));
}

#[test]
fn state_does_not_grow_while_bodies_come_and_go() {
    let mut app = game();
    floor(&mut app);
    let mut churn = |rounds| {
        for _ in 0..rounds {
            let ball = ball(&mut app, Vec3::Y * 0.5);
            run(&mut app, 2);
            app.scene.despawn(ball);
        }
        app.snapshot().unwrap().len()
    };
    let (early, late) = (churn(20), churn(200));
    assert!(late < early + 100, "{early} bytes became {late}");
}

#[test]
fn bodies_that_are_only_near_do_not_collide() {
    let mut app = weightless();
    body(&mut app, Vec3::ZERO, Collider::default());
    let other = body(&mut app, Vec3::X * 1.015, Collider::default());
    let mut events_at = |x: f32| {
        edit::<Transform>(&mut app, other).translation.x = x;
        let Seen { started, ended } = run(&mut app, 60);
        (started.len(), ended.len())
    };
    assert_eq!([1.015, 1.0, 1.007, 1.015].map(&mut events_at), [(0, 0), (1, 0), (0, 0), (0, 1)]);
}

#[test]
fn each_bounce_is_told() {
    let mut app = game();
    floor(&mut app);
    let ball = body(&mut app, Vec3::Y, Collider { restitution: 0.95, ..Collider::sphere(0.5) });
    let (mut bounces, mut told) = (0, 0);
    for _ in 0..240 {
        let was_falling = velocity(&app, ball).linear.y < 0.0;
        told += run(&mut app, 1).started.len();
        bounces += usize::from(was_falling && velocity(&app, ball).linear.y > 0.0);
    }
    assert!(bounces > 4 && told == bounces, "{told} of {bounces}");
}

/// What happens in each of some steps.
fn story(app: &mut App, steps: u32) -> Vec<&'static str> {
    let step = |_| match run(app, 1) {
        Seen { started, ended } if started.len() + ended.len() > 1 => "several",
        Seen { started, .. } if !started.is_empty() => {
            ["hit", "entered"][usize::from(started[0].sensor)]
        }
        Seen { ended, .. } if !ended.is_empty() => ["parted", "left"][usize::from(ended[0].sensor)],
        _ => "",
    };
    (0..steps).map(step).collect()
}

#[test]
fn the_events_of_a_pair_come_in_their_order_and_in_steps_of_their_own() {
    let mut app = weightless();
    app.scene.spawn("gate", (Transform::IDENTITY, Collider::cuboid(vec3(0.1, 4.0, 4.0)).sensing()));
    let fast = body(&mut app, Vec3::X * -2.0, Collider::sphere(0.1));
    edit::<Velocity>(&mut app, fast).linear.x = 300.0;
    assert_eq!(story(&mut app, 3), ["entered", "left", ""]);

    let (mut app, floor, _) = at_rest();
    settings(&mut app).gravity = Vec3::ZERO;
    edit::<Transform>(&mut app, floor).translation.y += 0.01;
    edit::<Collider>(&mut app, floor).sensor = true;
    assert_eq!(story(&mut app, 3), ["parted", "entered", ""]);
    edit::<Collider>(&mut app, floor).sensor = false;
    assert_eq!(story(&mut app, 2), ["left", "hit"]);

    edit::<Transform>(&mut app, floor).translation.y += 0.2;
    edit::<Collider>(&mut app, floor).sensor = true;
    app.update(STEP * 3.0);
    let in_one_frame = app.events.read::<CollisionChange>();
    assert!(
        matches!(in_one_frame, [CollisionChange::Ended(_), CollisionChange::Started(it)] if it.sensor)
    );
}
