//! Games in other units than metres, and games in a plane.

use std::f32::consts::PI;

use crate::support::*;

#[test]
fn a_velocity_in_pixels_is_kept_with_or_without_a_length_unit() {
    for space in [PhysicsSpace::default(), PhysicsSpace::flat(16.0)] {
        let mut app = weightless();
        *app.get_resource_mut().unwrap() = space;
        let ball = body(&mut app, Vec3::ZERO, Collider::sphere(8.0));
        let fast = Velocity::linear(vec3(300.0, -980.0, 0.0));
        app.scene.insert(ball, fast);
        run(&mut app, 60);
        assert_eq!(velocity(&app, ball), fast);
        assert_near(place(&app, ball), fast.linear);
    }
}

#[test]
fn a_game_in_other_units_is_the_same_game_at_another_size() {
    let play = |unit: f32| {
        let mut app = game();
        app.get_resource_mut::<PhysicsSpace>().unwrap().length_unit = unit;
        settings(&mut app).gravity *= unit;
        block(&mut app, Vec3::Y * -0.5 * unit, vec3(40.0, 1.0, 40.0) * unit);
        let cube = body(&mut app, Vec3::Y * 2.0 * unit, Collider::cuboid(Vec3::splat(unit)));
        app.scene
            .insert(cube, Force { linear: Vec3::Z * unit, angular: Vec3::X * 0.1 * unit * unit });
        let kick = Impulse::new(cube, Vec3::X * unit).at(vec3(0.0, 2.2, 0.0) * unit);
        app.events.send(kick.with_angular(Vec3::Y * unit * unit));
        let hit = run(&mut app, 90).started[0];
        let ray = Raycast::new(place(&app, cube) + Vec3::Y * unit * 3.0, Vec3::NEG_Y);
        let below = app.call(&ray.within(3.0 * unit)).unwrap().unwrap();
        let points = [place(&app, cube), velocity(&app, cube).linear, hit.point, below.point];
        (points.map(|it| it / unit), hit.speed / unit, velocity(&app, cube).angular)
    };
    assert_eq!(play(32.0), play(1.0));
}

#[test]
fn bodies_in_a_plane_stay_in_it_and_meet_whatever_their_z() {
    let mut app = flat(16.0);
    for (x, y, width, height) in
        [(0.0, -8.0, 200.0, 16.0), (-48.0, 200.0, 16.0, 400.0), (48.0, 200.0, 16.0, 400.0)]
    {
        block(&mut app, vec3(x, y, -50.0), vec3(width, height, 1.0));
    }
    let shapes = [
        Collider::cuboid(vec3(16.0, 12.0, 0.1)),
        Collider::sphere(8.0),
        Collider::capsule(6.0, 20.0),
    ];
    // They overlap at first, and are thrown at the camera.
    let bodies = Vec::from_iter((0..12u8).map(|at| {
        let place =
            vec3(f32::from(at % 4) * 9.0 - 15.0, 20.0 + f32::from(at) * 7.0, f32::from(at) * 30.0);
        let entity = body(&mut app, place, shapes[usize::from(at % 3)]);
        app.scene.insert(entity, Velocity { linear: Vec3::Z * 99.0, angular: Vec3::ONE });
        app.events.send(Impulse::new(entity, Vec3::ONE).at(place + Vec3::Z * 9.0));
        entity
    }));
    run(&mut app, 300);
    for (at, &entity) in bodies.iter().enumerate() {
        let Transform { translation, rotation, .. } = *edit(&mut app, entity);
        assert_eq!((translation.z, rotation.x, rotation.y), (at as f32 * 30.0, 0.0, 0.0));
        assert!(translation.y > 5.5 && translation.x.abs() < 35.0, "{translation}");
        for &other in &bodies[..at] {
            assert!((place(&app, other) - translation).truncate().length() > 11.0);
        }
    }
}

#[test]
fn a_body_in_a_plane_weighs_by_its_area_and_keeps_its_flip() {
    for (shape, area) in [
        (Collider::rectangle(32.0, 16.0), 2.0),
        (Collider::sphere(16.0), PI),
        (Collider::capsule(16.0, 48.0), PI + 2.0),
    ] {
        let mut app = flat(16.0);
        settings(&mut app).gravity = Vec3::ZERO;
        let sprite = body(&mut app, Vec3::ZERO, shape);
        let flip = Quat::from_rotation_y(PI);
        edit::<Transform>(&mut app, sprite).rotation = flip;
        edit::<Velocity>(&mut app, sprite).angular.z = 1.0;
        app.events.send(Impulse::new(sprite, Vec3::X * 10.0 * area));
        run(&mut app, 60);
        assert_near(place(&app, sprite), Vec3::X * 10.0);
        let turned = edit::<Transform>(&mut app, sprite).rotation;
        assert!(turned.angle_between(Quat::from_rotation_z(1.0) * flip) < 0.01, "{turned}");
    }
}

#[test]
fn a_ray_runs_in_the_plane_or_finds_what_is_at_its_point() {
    let mut app = flat(16.0);
    let wall = block(&mut app, vec3(40.0, 0.0, 99.0), Vec3::splat(16.0));
    let map =
        app.scene.spawn("", (Transform::from_xyz(-32.0, 0.0, 7.0), TileCollider::new(16.0, ["#"])));
    run(&mut app, 1);
    let hit = app.call(&Raycast::new(Vec3::Z * -99.0, vec3(1.0, 0.0, 5.0))).unwrap().unwrap();
    assert_eq!((hit.entity, hit.distance, hit.normal), (wall, 32.0, Vec3::NEG_X));
    for (x, y, expected) in
        [(41.0, 3.0, Some(wall)), (41.0, 30.0, None), (-20.0, -5.0, Some(map)), (-20.0, 5.0, None)]
    {
        let click = Raycast::new(vec3(x, y, 500.0), Vec3::NEG_Z);
        assert_eq!(app.call(&click).unwrap().map(|hit| hit.entity), expected);
    }
}

#[test]
fn the_space_can_be_edited_in_play_and_a_bad_one_is_ignored() {
    let (mut app, _, ball) = at_rest();
    for space in [PhysicsSpace::flat(4.0), PhysicsSpace::flat(0.0), PhysicsSpace::default()] {
        *app.get_resource_mut().unwrap() = space;
        let seen = run(&mut app, 60);
        assert!(seen.started.is_empty() && seen.ended.is_empty(), "{seen:?}");
        assert_near(place(&app, ball), Vec3::Y * 0.5);
    }
    assert!(matches!(&logged()[..], [report] if report.contains("length_unit` is 0")));
}

#[test]
fn friction_works_in_a_plane() {
    let mut app = flat(1.0);
    floor(&mut app);
    let sliding = body(&mut app, Vec3::Y * 0.5, Collider::default());
    let rolling = ball(&mut app, vec3(10.0, 0.5, 0.0));
    [sliding, rolling].into_iter().for_each(|it| edit::<Velocity>(&mut app, it).linear.x = 3.5);
    run(&mut app, 90);
    assert_near(place(&app, sliding), vec3(3.5 * 3.5 / 9.81, 0.5, 0.0));
    assert_near(velocity(&app, rolling).linear.with_y(0.0), Vec3::X * 2.5);
}
