//! What walks: on each kind of ground, with each shape, in 3D and in a plane.

use crate::support::*;

/// Runs a test for a box and a capsule, each 0.6 wide and 1 high, in both spaces.
fn each(test: impl Fn(&mut App, Collider)) {
    for shape in [Collider::rectangle(0.6, 1.0), Collider::capsule(0.3, 1.0)] {
        for (space, mut app) in [("3D", game()), ("2D", flat(1.0))] {
            println!("{:?} in {space}", shape.shape);
            test(&mut app, shape);
            assert_eq!(logged(), [""; 0]);
        }
    }
}

/// Keeps up a speed along X, and gives the number of steps after which it was in the air.
fn walk(app: &mut App, hero: Entity, speed: f32, steps: u32) -> usize {
    let mut is_airborne = || {
        edit::<CharacterController>(app, hero).velocity.x = speed;
        run(app, 1);
        !state(app, hero).grounded
    };
    (0..steps).filter(|_| is_airborne()).count()
}

#[track_caller]
fn assert_feet(app: &App, hero: Entity, x: f32, y: f32) {
    assert_near(place(app, hero), vec3(x, y + 0.5, 0.0));
}

#[test]
fn it_falls_lands_exactly_on_the_ground_and_stays_still() {
    each(|app, shape| {
        let ground = block(app, Vec3::Y * -0.5, vec3(2000.0, 1.0, 2000.0));
        let hero = character(app, Vec3::Y * 6.0, shape);
        run(app, 60);
        assert_feet(app, hero, 0.0, 6.0 - 9.81 / 2.0);
        assert!((state(app, hero).air_time - 1.0).abs() < 1e-3);
        let Seen { started, ended } = run(app, 30);
        let ([hit], []) = (&started[..], &ended[..]) else { panic!("{started:?} {ended:?}") };
        assert_near(hit.normal_towards(hero), Vec3::Y);
        assert!((hit.speed - (12.0f32 * 9.81).sqrt()).abs() < 0.2, "{hit:?}");

        let (rest, now) = (place(app, hero), state(app, hero));
        assert!((rest.y - 0.5).abs() < 1e-3, "{rest}");
        assert_eq!(
            (now.grounded, now.ground, now.velocity, now.air_time),
            (true, ground, Vec3::ZERO, 0.0)
        );
        run(app, 100);
        assert_eq!(place(app, hero), rest);
        let ray = Raycast::new(Vec3::Y * 5.0, Vec3::NEG_Y);
        assert_eq!(app.call(&ray).unwrap().unwrap().entity, hero);
    });
}

#[test]
fn it_runs_over_seams_at_its_full_speed_and_stops_at_a_wall() {
    each(|app, shape| {
        level(app, [&(".".repeat(39) + "#"), &"#-".repeat(20)]);
        let hero = character(app, Vec3::X * 0.5, shape);
        assert_eq!(walk(app, hero, 7.0, 300), 0);
        assert_feet(app, hero, 35.5, 0.0);
        assert_eq!(state(app, hero).wall_normal, Vec3::ZERO);
        assert_eq!(walk(app, hero, 7.0, 60), 0);
        assert_feet(app, hero, 38.7, 0.0);
        assert_near(state(app, hero).wall_normal, Vec3::NEG_X);
        assert_near(state(app, hero).velocity, Vec3::ZERO);
    });
}

#[test]
fn a_jump_along_a_wall_of_blocks_is_whole_and_a_ceiling_ends_one() {
    each(|app, shape| {
        floor(app);
        (0..12).for_each(|at| {
            _ = block(app, vec3(0.8, at as f32 / 2.0 + 0.25, 0.0), vec3(1.0, 0.5, 1.0))
        });
        let hero = character(app, Vec3::ZERO, shape);
        edit::<CharacterController>(app, hero).velocity.y = 9.81;
        assert_eq!(walk(app, hero, 5.0, 60), 60);
        assert_feet(app, hero, 0.0, 9.81 / 2.0);
        assert_eq!(walk(app, hero, 5.0, 59), 59);
        assert!(walk(app, hero, 5.0, 5) < 2);

        block(app, Vec3::Y * 2.0, Vec3::ONE);
        edit::<CharacterController>(app, hero).velocity.y = 9.81;
        run(app, 4);
        assert_feet(app, hero, 0.0, 0.5);
        assert!(state(app, hero).velocity.y <= 0.0);
    });
}

#[test]
fn it_keeps_to_ramps_up_and_down_and_does_not_slide_on_them() {
    each(|app, shape| {
        level(app, ["..../##\\....", ".../####\\...", "############"]);
        let hero = character(app, Vec3::X, shape);
        for speed in [0.5f32, 3.0, 10.0] {
            let steps = (300.0 / speed) as u32;
            for (way, x, y) in
                [(1.0, 6.0, 2.0), (1.0, 11.0, 0.0), (-1.0, 6.0, 2.0), (-1.0, 1.0, 0.0)]
            {
                assert_eq!(walk(app, hero, speed * way, steps), 0, "{speed}");
                let at = place(app, hero);
                assert!(at.abs_diff_eq(vec3(x, y + 0.5, 0.0), 0.15), "{speed}: {at}");
                edit::<Transform>(app, hero).translation.x = x;
            }
        }
        walk(app, hero, 3.0, 60);
        let on_ramp = place(app, hero);
        assert_eq!(walk(app, hero, 0.0, 120), 0);
        assert_eq!(place(app, hero), on_ramp);
        assert_near(state(app, hero).ground_normal, vec3(-1.0, 1.0, 0.0).normalize());
    });
}

#[test]
fn a_slope_that_is_too_steep_stops_it_and_lets_it_slide_down() {
    each(|app, shape| {
        level(app, ["..../##", ".../###", "#######"]);
        let hero = character(app, Vec3::X, shape);
        edit::<CharacterController>(app, hero).max_slope = 30f32.to_radians();
        assert_eq!(walk(app, hero, 3.0, 120), 0);
        assert!(place(app, hero).y < 0.52, "{}", place(app, hero));

        edit::<Transform>(app, hero).translation = vec3(4.0, 2.5, 0.0);
        walk(app, hero, 0.0, 120);
        assert!(place(app, hero).y < 0.52 && state(app, hero).grounded, "{}", place(app, hero));
    });
}

#[test]
fn between_two_steep_slopes_it_can_still_jump() {
    each(|app, shape| {
        level(app, ["\\/", "##"]);
        let hero = character(app, vec3(0.9, 1.0, 0.0), shape);
        edit::<CharacterController>(app, hero).max_slope = 30f32.to_radians();
        run(app, 60);
        assert_eq!(walk(app, hero, 0.0, 60), 0);
    });
}

#[test]
fn it_walks_up_and_down_stairs_at_any_speed_but_not_up_a_higher_one() {
    for speed in [0.3f32, 4.0] {
        each(|app, shape| {
            floor(app);
            for (x, top) in [(1.0, 0.2), (1.5, 0.4), (2.0, 0.6), (3.0, 0.9)] {
                block(app, vec3(x + 2.0, top - 0.5, 0.0), vec3(4.0, 1.0, 4.0));
            }
            let hero = character(app, Vec3::ZERO, shape);
            assert_eq!(walk(app, hero, speed, (240.0 / speed) as u32), 0);
            assert_feet(app, hero, 2.7, 0.6);
            assert_eq!(walk(app, hero, -speed, (160.0 / speed) as u32), 0);
            assert!((place(app, hero).y - 0.5).abs() < 0.01 && place(app, hero).x < 0.5);
        });
    }
}

#[test]
fn it_fits_a_passage_of_its_own_height_and_falls_off_a_ledge() {
    each(|app, shape| {
        level(app, ["..###.", "......", "######"]);
        let hero = character(app, Vec3::X, shape);
        assert_eq!(walk(app, hero, 4.0, 70), 0);
        assert!(place(app, hero).x > 5.5, "{}", place(app, hero));
        assert!(walk(app, hero, 4.0, 60) > 45);
        assert!(place(app, hero).y < -2.0);
    });
}

#[test]
fn it_rides_on_a_platform_however_that_is_moved_and_jumps_off() {
    let ways = [vec3(2.0, 0.0, 0.0), vec3(-1.0, 3.0, 0.0), vec3(1.0, -6.0, 0.0)];
    for (way, kind) in ways
        .into_iter()
        .flat_map(|way| ["velocity", "transform", "no body", "one-way"].map(|it| (way, it)))
    {
        each(|app, shape| {
            let platform = block(app, Vec3::Y * -0.1, vec3(4.0, 0.2, 4.0));
            let hero = character(app, Vec3::ZERO, shape);
            match kind {
                "no body" => {}
                "one-way" => app.scene.insert(platform, (RigidBody::KINEMATIC, OneWay)),
                _ => app.scene.insert(platform, RigidBody::KINEMATIC),
            }
            run(app, 2);
            if matches!(kind, "velocity" | "one-way") {
                app.scene.insert(platform, Velocity::linear(way));
            }
            for _ in 0..60 {
                if !app.scene.has::<Velocity>(platform) {
                    edit::<Transform>(app, platform).translation += way * STEP;
                }
                assert_eq!(walk(app, hero, 1.0, 1), 0, "{kind} {way}");
            }
            assert_feet(app, hero, way.x + 1.0, way.y);
            edit::<CharacterController>(app, hero).velocity.y = 6.0;
            assert_eq!(walk(app, hero, 0.0, 10), 10, "{kind} {way}");
        });
    }
}

#[test]
fn a_moving_wall_shoves_it_but_not_through_the_floor() {
    each(|app, shape| {
        block(app, Vec3::Y * -0.05, vec3(40.0, 0.1, 40.0));
        let hero = character(app, Vec3::ZERO, shape);
        let ram = block(app, vec3(-2.0, 1.0, 0.0), Vec3::splat(2.0));
        app.scene.insert(ram, (RigidBody::KINEMATIC, Velocity::linear(Vec3::X * 2.0)));
        assert!(run(app, 120).started.iter().any(|it| it.other(hero) == Some(ram)));
        assert_feet(app, hero, 3.3, 0.0);

        app.scene.insert(ram, (Transform::from_xyz(3.3, 2.5, 0.0), Velocity::linear(Vec3::NEG_Y)));
        run(app, 240);
        assert!(place(app, hero).y > 0.48, "{}", place(app, hero));
    });
}

#[test]
fn it_jumps_up_through_a_one_way_platform_and_drops_down_through_it() {
    each(|app, shape| {
        level(app, ["---", "...", "###"]);
        let hero = character(app, Vec3::X * 1.5, shape);
        for (jump, height) in [(5.0, 0.0), (7.0, 2.0)] {
            edit::<CharacterController>(app, hero).velocity.y = jump;
            run(app, 90);
            assert_feet(app, hero, 1.5, height);
        }
        for _ in 0..2 {
            edit::<CharacterController>(app, hero).drop_through = true;
            run(app, 1);
            edit::<CharacterController>(app, hero).drop_through = false;
            run(app, 60);
            assert_feet(app, hero, 1.5, 0.0);
        }
    });
}

#[test]
fn it_misses_no_sensor_at_any_speed_and_passes_what_its_layers_allow() {
    for speed in [3.0, 90.0] {
        each(|app, shape| {
            floor(app);
            let coin = app.scene.spawn(
                "coin",
                (Transform::from_xyz(2.2, 0.5, 0.0), Collider::sphere(0.05).sensing()),
            );
            let mist = block(app, vec3(4.0, 0.5, 0.0), Vec3::ONE);
            edit::<Collider>(app, mist).collides_with = LayerMask::NONE;
            let hero = character(app, Vec3::ZERO, shape);
            run(app, 2);
            edit::<CharacterController>(app, hero).velocity.x = speed;
            let Seen { started, ended } = run(app, (540.0 / speed) as u32);
            let ([came], [went]) = (&started[..], &ended[..]) else {
                panic!("{started:?} {ended:?}")
            };
            assert_eq!(
                (came.other(hero), came.sensor, went.other(hero)),
                (Some(coin), true, Some(coin))
            );
            assert_feet(app, hero, 9.0, 0.0);
        });
    }
}

#[test]
fn it_pushes_a_light_crate_but_not_a_heavy_one_and_takes_impulses() {
    for (density, gives_way) in [(1.0, true), (1e4, false)] {
        each(|app, shape| {
            floor(app);
            let hero = character(app, Vec3::ZERO, shape);
            let cube = body(app, vec3(1.5, 0.5, 0.0), Collider { density, ..Collider::default() });
            assert_eq!(walk(app, hero, 2.0, 120), 0);
            let (hero, cube) = (place(app, hero).x, place(app, cube).x);
            assert!(
                cube - hero > 0.78 && if gives_way { cube > 3.5 } else { cube < 1.52 },
                "{hero} {cube}"
            );
        });
    }
    let mut app = weightless();
    let hero = character(&mut app, Vec3::ZERO, Collider { density: 2.0, ..Collider::default() });
    app.events.send(Impulse::new(hero, Vec3::X * 4.0));
    app.scene.insert(hero, Force::linear(Vec3::Z * 2.0));
    run(&mut app, 60);
    assert_near(state(&app, hero).velocity, vec3(2.0, 0.0, 1.0));
}

#[test]
fn characters_meet_and_stand_on_each_other() {
    let mut app = flat(1.0);
    floor(&mut app);
    let shape = Collider::rectangle(0.6, 1.0);
    let (hero, slime) =
        (character(&mut app, Vec3::Y * 2.0, shape), character(&mut app, Vec3::ZERO, shape));
    let stomp = *run(&mut app, 60).started.last().unwrap();
    assert_eq!((stomp.other(hero), state(&app, hero).ground), (Some(slime), slime));
    assert_near(stomp.normal_towards(hero), Vec3::Y);
    walk(&mut app, slime, 1.0, 60);
    assert_feet(&app, hero, 1.0, 1.0);
}

#[test]
fn seen_from_above_it_slides_along_every_wall() {
    let mut app = flat(1.0);
    settings(&mut app).gravity = Vec3::ZERO;
    level(&mut app, ["######", "#....#", "#....#", "######"]);
    let hero = character(&mut app, Vec3::X * 2.0, Collider::sphere(0.5));
    for (way, corner) in
        [(vec3(3.0, 3.0, 0.0), vec3(4.5, 1.5, 0.0)), (vec3(-3.0, -3.0, 0.0), vec3(1.5, 0.5, 0.0))]
    {
        for _ in 0..65 {
            edit::<CharacterController>(&mut app, hero).velocity = way;
            run(&mut app, 1);
            assert!(!state(&app, hero).grounded);
        }
        assert_near(place(&app, hero), corner);
    }
}

#[test]
fn no_play_gets_it_into_a_wall_or_out_of_a_closed_level() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tiles = TileCollider::new(16.0, vec!["#".repeat(24); 20]);
        for cell in (1..23).flat_map(|x| (1..19).map(move |y| IVec2::new(x, y))) {
            let kinds = [
                TileShape::Solid,
                TileShape::Solid,
                TileShape::OneWay,
                TileShape::SlopeUp,
                TileShape::SlopeDown,
            ];
            let tile = kinds.get(random.usize(..24)).filter(|_| cell.y > 2);
            tiles.set(cell, tile.copied().unwrap_or_default());
        }
        // Far from the origin, and for half of the seeds without a length unit.
        let (corner, mut app) =
            (vec3(9000.0, -7000.0, 0.0), flat([16.0, 1.0][seed as usize / 2 % 2]));
        settings(&mut app).gravity.y = -900.0;
        app.scene.spawn("", (Transform::from_translation(corner), tiles.clone()));
        let shape =
            [Collider::rectangle(10.0, 14.0), Collider::capsule(5.0, 14.0)][seed as usize % 2];
        let hero = character(&mut app, corner + vec3(200.0, -30.0, 0.0), shape);
        let (mut speed, mut stood) = (0.0, 0);
        for step in 0..1200 {
            let hero_state = edit::<CharacterController>(&mut app, hero);
            if random.u8(..25) == 0 {
                speed = random.choice([-400.0, -90.0, -20.0, 0.0, 20.0, 90.0, 400.0]).unwrap();
            }
            (hero_state.velocity.x, hero_state.drop_through) = (speed, random.u8(..60) == 0);
            stood += u32::from(hero_state.grounded);
            if hero_state.grounded && random.u8(..15) == 0 {
                hero_state.velocity.y = 330.0;
            }
            run(&mut app, 1);
            let at = (place(&app, hero) - corner).truncate();
            assert!(
                at.cmpgt(vec2(16.0, -304.0)).all() && at.cmplt(vec2(368.0, -16.0)).all(),
                "{seed}: {at}"
            );
            for point in [vec2(4.8, 0.0), vec2(-4.8, 0.0), vec2(0.0, 6.8), vec2(0.0, -6.8)] {
                let cell = tiles.cell_at(at + point);
                let within = at + point - tiles.center(cell);
                let is_inside = match tiles.get(cell) {
                    TileShape::SlopeUp => within.y < within.x,
                    TileShape::SlopeDown => within.y < -within.x,
                    tile => tile == TileShape::Solid,
                };
                assert!(!is_inside, "seed {seed}, step {step}: {at} is in {cell}");
            }
        }
        assert!(stood > 200, "seed {seed} stood in {stood} steps");
    }
}

#[test]
fn it_gets_out_of_the_ground_that_it_is_put_in() {
    each(|app, shape| {
        level(app, [&"#".repeat(20)]);
        // The second is on a seam.
        for x in [5.0, 16.0] {
            let hero = character(app, vec3(x, -0.4, 0.0), shape);
            run(app, 30);
            assert!((place(app, hero).y - 0.5).abs() < 0.01, "{x}: {}", place(app, hero));
        }
    });
}

#[test]
fn it_stays_where_it_is_buried_until_it_is_dug_out() {
    let mut app = flat(1.0);
    let row = "#".repeat(32);
    let map = app.scene.spawn("", (Transform::IDENTITY, TileCollider::new(1.0, [&row; 32])));
    let hero = character(&mut app, vec3(16.0, -16.9, 0.0), Collider::rectangle(0.6, 1.0));
    run(&mut app, 60);
    assert_feet(&app, hero, 16.0, -16.9);
    for cell in [[15, 15], [16, 15], [15, 16], [16, 16]] {
        edit::<TileCollider>(&mut app, map).set(cell.into(), TileShape::Empty);
    }
    run(&mut app, 30);
    assert_feet(&app, hero, 16.0, -17.0);
}

#[test]
fn it_does_not_follow_a_platform_that_is_reset_along_with_it() {
    let mut app = game();
    floor(&mut app);
    let platform = block(&mut app, vec3(9.0, 2.5, 0.0), Vec3::ONE);
    let hero = character(&mut app, vec3(9.0, 3.0, 0.0), Collider::default());
    run(&mut app, 5);
    edit::<Transform>(&mut app, platform).translation.x = 4.0;
    edit::<Transform>(&mut app, hero).translation = Vec3::Y * 0.5;
    run(&mut app, 5);
    assert_feet(&app, hero, 0.0, 0.0);
}

#[test]
fn it_rides_on_a_turntable_a_moving_grid_and_a_sliding_crate() {
    let shape = Collider::capsule(0.3, 1.0);
    let mut app = game();
    let table = block(&mut app, Vec3::Y * -0.5, vec3(9.0, 1.0, 9.0));
    let grid = (Transform::from_xyz(20.0, 0.0, 0.0), TileCollider::new(1.0, ["##"]));
    let grid = app.scene.spawn("grid", grid);
    let sled =
        body(&mut app, vec3(40.0, -0.5, 0.0), Collider { friction: 0.0, ..Collider::default() });
    block(&mut app, vec3(45.0, -1.5, 0.0), vec3(20.0, 1.0, 9.0));
    app.scene.insert(table, RigidBody::KINEMATIC);
    let riders = [3.0, 21.0, 40.0].map(|x| character(&mut app, Vec3::X * x, shape));
    run(&mut app, 30);
    app.scene
        .insert(table, Velocity { angular: Vec3::Y * std::f32::consts::PI, ..Velocity::default() });
    edit::<Velocity>(&mut app, sled).linear.x = 2.0;
    for _ in 0..60 {
        edit::<Transform>(&mut app, grid).translation.x += STEP;
        run(&mut app, 1);
    }
    for (rider, x) in riders.into_iter().zip([-3.0, 22.0, 42.0]) {
        assert_feet(&app, rider, x, 0.0);
    }
}

#[test]
fn it_walks_on_the_ceiling_and_turns_round_with_its_sword() {
    each(|app, shape| {
        block(app, Vec3::Y * 3.5, vec3(40.0, 1.0, 40.0));
        let hero = character(app, Vec3::ZERO, shape);
        let sword = app
            .scene
            .spawn("sword", (Transform::from_xyz(1.0, 0.0, 0.0), Collider::sphere(0.2).sensing()));
        app.scene.set_parent(sword, hero);
        let bat = block(app, vec3(1.0, 2.5, 0.0), Vec3::splat(0.1));
        edit::<Collider>(app, bat).sensor = true;
        edit::<CharacterController>(app, hero).gravity_scale = -1.0;
        run(app, 60);
        assert_eq!(walk(app, hero, 2.0, 60), 0);
        assert_feet(app, hero, 2.0, 2.0);
        walk(app, hero, 0.0, 2);
        edit::<Transform>(app, hero).scale.x = -1.0;
        let Seen { started, .. } = run(app, 3);
        assert!(matches!(started[..], [hit] if hit.other(sword) == Some(bat)), "{started:?}");
    });
}

#[test]
fn no_mix_of_extreme_values_faults_the_step_or_leaves_a_nan() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut app =
            if random.bool() { flat(random.choice([1e-3, 16.0, 1e4]).unwrap()) } else { game() };
        let mut size = || random.choice([1e-6f32, 1e-3, 1.0, 1.0, 1.0, 1e6]).unwrap();
        floor(&mut app);
        app.scene.spawn("", (Transform::IDENTITY, TileCollider::new(size(), ["#/-", "\\##"])));
        let corners = [Vec3::ZERO, Vec3::X * size(), Vec3::Y * size(), Vec3::Z * size()];
        app.scene.spawn("", (Transform::IDENTITY, MeshCollider::hull(corners), RigidBody::DYNAMIC));
        app.scene
            .spawn("", (Transform::IDENTITY, MeshCollider::new(corners, [[0, 1, 2], [1, 2, 3]])));
        for shape in [Collider::rectangle(size(), size()), Collider::capsule(size(), size())] {
            let hero = character(&mut app, Vec3::ZERO, Collider { density: size(), ..shape });
            let hero = edit::<CharacterController>(&mut app, hero);
            (hero.velocity, hero.gravity_scale) =
                (vec3(size(), -size(), size()) * size(), size() * size());
        }
        println!("seed {seed}");
        run(&mut app, 4);
        app.call(&Raycast::new(Vec3::splat(size() * size()), Vec3::NEG_ONE)).unwrap();
        for (place, character) in app.scene.query_ref::<(&Transform, &CharacterController)>() {
            assert!(
                place.matrix().is_finite() && character.velocity.is_finite(),
                "{place:?} {character:?}"
            );
        }
    }
}
