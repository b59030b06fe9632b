//! What moves each kind of body.

use crate::support::*;

#[test]
fn a_dynamic_body_falls_by_the_law_of_gravity_with_or_without_a_collider() {
    let mut app = game();
    let ball = ball(&mut app, Vec3::ZERO);
    let bare = app.scene.spawn("bare", (Transform::IDENTITY, RigidBody::DYNAMIC));
    run(&mut app, 60);
    assert_near(place(&app, ball), Vec3::Y * -9.81 / 2.0);
    assert_near(velocity(&app, ball).linear, Vec3::Y * -9.81);
    assert_near(place(&app, bare), place(&app, ball));
}

#[test]
fn it_follows_the_fixed_steps_and_not_the_frames() {
    let fall = |timestep, frames: u16| {
        let mut app = game();
        app.set_fixed_timestep(timestep);
        let ball = ball(&mut app, Vec3::ZERO);
        (0..frames).for_each(|_| app.update(1.0 / f32::from(frames)));
        place(&app, ball)
    };
    assert_eq!(fall(1.0 / 64.0, 16), fall(1.0 / 64.0, 256));
    assert_near(fall(1.0 / 128.0, 32), fall(1.0 / 64.0, 32));
}

#[test]
fn each_shape_rests_at_its_scaled_height() {
    let tall = Collider::capsule(0.25, 2.0);
    for (collider, scale, height) in [
        (Collider::cuboid(vec3(2.0, 1.0, 2.0)), Vec3::ONE, 0.5),
        (Collider::default(), vec3(-2.0, 3.0, 2.0), 1.5),
        (Collider::sphere(0.25), Vec3::ONE, 0.25),
        (Collider::sphere(0.5), vec3(1.0, 1.0, 2.0), 1.0),
        (tall, Vec3::ONE, 1.0),
        (tall, vec3(2.0, 1.5, 1.0), 1.5),
        (Collider::capsule(0.5, 0.2), Vec3::ONE, 0.5),
    ] {
        let mut app = game();
        floor(&mut app);
        let body = body(&mut app, Vec3::Y * 2.0, collider);
        edit::<Transform>(&mut app, body).scale = scale;
        edit::<RigidBody>(&mut app, body).lock_rotation = BVec3::TRUE;
        run(&mut app, 90);
        assert_near(place(&app, body), Vec3::Y * height);
        assert_eq!(edit::<Transform>(&mut app, body).scale, scale);
    }
}

#[test]
fn a_fixed_body_stays_and_stops_even_a_fast_one() {
    let mut app = game();
    let thin = Collider::cuboid(vec3(4.0, 0.1, 4.0));
    let shelf = app.scene.spawn("shelf", (Transform::IDENTITY, RigidBody::FIXED, thin));
    let ball = ball(&mut app, Vec3::Y * 10.0);
    edit::<Velocity>(&mut app, ball).linear.y = -250.0;
    run(&mut app, 60);
    assert_eq!(place(&app, shelf), Vec3::ZERO);
    assert_near(place(&app, ball), Vec3::Y * 0.55);
}

#[test]
fn a_kinematic_body_lifts_a_sleeping_one_by_its_transform_or_its_velocity() {
    for by_velocity in [false, true] {
        let (mut app, floor, ball) = at_rest();
        app.scene.insert(floor, RigidBody::KINEMATIC);
        run(&mut app, 200);
        if by_velocity {
            app.scene.insert(floor, Velocity::linear(Vec3::Y));
        }
        for _ in 0..60 {
            if !by_velocity {
                edit::<Transform>(&mut app, floor).translation.y += STEP;
            }
            run(&mut app, 1);
        }
        assert_near(place(&app, floor), Vec3::Y * 0.5);
        assert_near(place(&app, ball), Vec3::Y * 1.5);
        assert_near(velocity(&app, ball).linear, Vec3::Y);
    }
}

#[test]
fn a_force_pushes_until_it_is_removed() {
    let mut app = weightless();
    let cube = body(&mut app, Vec3::ZERO, Collider { density: 2.0, ..Collider::default() });
    app.scene.insert(cube, Force { linear: Vec3::X * 4.0, angular: Vec3::Y });
    run(&mut app, 60);
    app.scene.remove::<Force>(cube);
    run(&mut app, 30);
    assert_near(velocity(&app, cube).linear, Vec3::X * 2.0);
    assert_near(velocity(&app, cube).angular, Vec3::Y * 3.0);
}

#[test]
fn impulses_add_up_and_act_once_even_on_a_new_body() {
    let mut app = weightless();
    let cube = body(&mut app, Vec3::ZERO, Collider { density: 2.0, ..Collider::default() });
    app.events.send(Impulse::new(cube, Vec3::X * 2.0).with_angular(Vec3::Y));
    app.events.send(Impulse::new(cube, Vec3::X * 2.0).at(Vec3::Z * 0.5));
    app.events.send(Impulse::new(Entity::NONE, Vec3::X));
    app.update(0.0);
    app.update(STEP * 4.0);
    assert_near(velocity(&app, cube).linear, Vec3::X * 2.0);
    assert_near(velocity(&app, cube).angular, Vec3::Y * 6.0);
}

#[test]
fn damping_gravity_scale_and_locks_apply() {
    let mut app = game();
    let mut with = |settings: RigidBody| {
        let moving = Velocity { linear: Vec3::X, angular: Vec3::Y };
        app.scene.spawn(
            "",
            (Transform::IDENTITY, settings, moving, Force { angular: Vec3::Y, ..Force::default() }),
        )
    };
    let plain = RigidBody::DYNAMIC;
    let rising = with(RigidBody { gravity_scale: -0.5, ..plain });
    let damped = with(RigidBody { linear_damping: 9.81, angular_damping: 50.0, ..plain });
    let lock_translation = BVec3::new(false, true, false);
    let locked = with(RigidBody { lock_translation, lock_rotation: BVec3::TRUE, ..plain });
    run(&mut app, 60);
    assert_near(velocity(&app, rising).linear, vec3(1.0, 9.81 / 2.0, 0.0));
    assert_near(velocity(&app, rising).angular, Vec3::Y * 2.0);
    assert_near(velocity(&app, damped).linear, Vec3::NEG_Y);
    assert_near(velocity(&app, damped).angular, Vec3::ZERO);
    assert_near(place(&app, locked), Vec3::X);
    assert_near(velocity(&app, locked).angular, Vec3::Y);
}

#[test]
fn the_higher_restitution_and_the_lower_friction_count() {
    let mut app = game();
    floor(&mut app);
    let rubber =
        body(&mut app, Vec3::Y * 2.0, Collider { restitution: 1.0, ..Collider::sphere(0.5) });
    let ice =
        body(&mut app, vec3(3.0, 0.5, 0.0), Collider { friction: 0.0, ..Collider::default() });
    edit::<Velocity>(&mut app, ice).linear.x = 2.0;
    run(&mut app, 66);
    assert!(place(&app, rubber).y > 1.8, "{}", place(&app, rubber));
    assert_near(velocity(&app, ice).linear, Vec3::X * 2.0);
}

#[test]
fn only_a_bullet_is_sure_to_hit_a_thin_moving_body() {
    for bullet in [false, true] {
        let mut app = weightless();
        let plate = Collider { density: 1e4, ..Collider::cuboid(vec3(0.1, 4.0, 4.0)) };
        body(&mut app, Vec3::X * 7.5, plate);
        let shot = body(&mut app, Vec3::ZERO, Collider::sphere(0.1));
        app.scene.insert(
            shot,
            (RigidBody { bullet, ..RigidBody::DYNAMIC }, Velocity::linear(Vec3::X * 300.0)),
        );
        run(&mut app, 5);
        assert_eq!(place(&app, shot).x < 8.0, bullet, "{}", place(&app, shot));
    }
}

#[test]
fn a_slow_body_does_not_fall_asleep_while_it_is_pushed_or_free() {
    let mut app = game();
    settings(&mut app).gravity = Vec3::Y * -0.15;
    floor(&mut app);
    let cube = Collider { friction: 0.0, ..Collider::default() };
    let pushed = body(&mut app, Vec3::Y * 0.5, cube);
    let sinking = body(&mut app, vec3(0.0, 20.0, 5.0), cube);
    let drifting = body(&mut app, vec3(0.0, 20.0, 10.0), cube);
    app.scene.insert(pushed, Force::linear(Vec3::X * 0.15));
    edit::<RigidBody>(&mut app, drifting).gravity_scale = 0.0;
    edit::<Velocity>(&mut app, drifting).linear.x = 0.05;
    run(&mut app, 600);
    assert_near(place(&app, pushed), vec3(7.5, 0.5, 0.0));
    assert_near(place(&app, sinking), vec3(0.0, 12.5, 5.0));
    assert_near(place(&app, drifting), vec3(0.5, 20.0, 10.0));
}

#[test]
fn a_sensor_weighs_nothing() {
    let mut app = weightless();
    let aura = Collider::sphere(5.0).sensing();
    let player = body(&mut app, Vec3::ZERO, Collider::default());
    let child = app.scene.spawn("aura", (Transform::from_xyz(2.0, 0.0, 0.0), aura));
    app.scene.set_parent(child, player);
    let ghost = body(&mut app, Vec3::Y * 20.0, aura);
    for entity in [player, ghost] {
        app.events.send(Impulse::new(entity, Vec3::Z * 5.0));
        run(&mut app, 1);
        assert_eq!(velocity(&app, entity), Velocity::linear(Vec3::Z * 5.0));
    }
}

#[test]
fn a_billiard_ball_rolls_on_at_five_sevenths_of_its_speed() {
    let mut app = game();
    floor(&mut app);
    let radius = 0.0286;
    let ball = body(&mut app, vec3(-15.0, radius, 0.0), Collider::sphere(radius));
    edit::<Velocity>(&mut app, ball).linear.x = 5.0;
    for _ in 0..3 {
        run(&mut app, 60);
        let Velocity { linear, angular } = velocity(&app, ball);
        assert!(linear.abs_diff_eq(Vec3::X * 3.57, 0.05), "{linear}");
        assert!((angular * radius).abs_diff_eq(Vec3::Z * -3.57, 0.1), "{angular}");
        assert!((place(&app, ball).y - radius).abs() < 0.002, "{}", place(&app, ball));
    }
}

#[test]
fn locking_an_axis_stops_a_body_along_it() {
    let mut app = game();
    let cube = body(&mut app, Vec3::ZERO, Collider::default());
    app.scene.insert(cube, Velocity { linear: Vec3::X, angular: Vec3::Z });
    run(&mut app, 30);
    let held = place(&app, cube);
    let locks = edit::<RigidBody>(&mut app, cube);
    (locks.lock_translation.y, locks.lock_rotation.z) = (true, true);
    run(&mut app, 60);
    assert_near(place(&app, cube), held + Vec3::X);
    assert_eq!(velocity(&app, cube), Velocity::linear(Vec3::X));
}

#[test]
fn a_body_that_shrinks_is_still_stopped_by_a_thin_wall() {
    let mut app = weightless();
    block(&mut app, Vec3::X * 10.0, vec3(0.02, 9.0, 9.0));
    let ball = body(&mut app, Vec3::ZERO, Collider::sphere(3.0));
    run(&mut app, 1);
    app.scene.insert(ball, (Collider::sphere(0.05), Velocity::linear(Vec3::X * 45.0)));
    run(&mut app, 30);
    assert_near(place(&app, ball), Vec3::X * 9.94);
}

#[test]
fn a_ball_that_spins_fast_changes_nothing_for_other_bodies() {
    let mut app = game();
    floor(&mut app);
    let top = ball(&mut app, vec3(9.0, 0.5, 0.0));
    edit::<Velocity>(&mut app, top).angular.y = 150.0;
    let lift = block(&mut app, vec3(-9.0, 1.0, 0.0), Vec3::ONE);
    app.scene.insert(lift, RigidBody::KINEMATIC);
    let rider = ball(&mut app, vec3(-9.0, 2.0, 0.0));
    let rubber =
        body(&mut app, Vec3::Y * 2.0, Collider { restitution: 1.0, ..Collider::sphere(0.5) });
    let mut bounces = 0;
    for _ in 0..120 {
        edit::<Transform>(&mut app, lift).translation.y += STEP;
        bounces += run(&mut app, 1).started.iter().filter(|it| it.other(rubber).is_some()).count();
    }
    assert_eq!((bounces, velocity(&app, top).angular.y.round()), (2, 150.0));
    assert_near(place(&app, rider), vec3(-9.0, 4.0, 0.0));
    assert_near(velocity(&app, rider).linear, Vec3::Y);
}
