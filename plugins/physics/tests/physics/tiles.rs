//! Grids of cells, and one-way platforms.

use crate::support::*;

#[test]
fn cells_are_read_and_written_by_their_column_and_row() {
    let mut tiles = TileCollider::new(2.0, "é#\n\n-/\\".lines());
    let row = [0, 1, 2, 3].map(|x| tiles.get(IVec2::new(x, 2)));
    assert_eq!(
        row,
        [TileShape::OneWay, TileShape::SlopeUp, TileShape::SlopeDown, TileShape::Empty]
    );
    assert_eq!(
        (tiles.get(IVec2::X), tiles.get(IVec2::NEG_ONE)),
        (TileShape::Solid, TileShape::Empty)
    );
    assert_eq!(
        (tiles.center(IVec2::new(1, 2)), tiles.cell_at(vec2(-0.1, -5.0))),
        (vec2(3.0, -5.0), IVec2::new(-1, 2))
    );

    tiles.rows[1] = "♥#".into();
    assert!(
        tiles.set(IVec2::new(2, 3), TileShape::Solid)
            && tiles.set(IVec2::new(2, 1), TileShape::OneWay)
    );
    assert!(!tiles.set(IVec2::NEG_X, TileShape::Solid) && !tiles.set(IVec2::MAX, TileShape::Solid));
    assert_eq!(tiles.rows, [".#", ".#-", "-/\\", "..#"]);
}

#[test]
fn an_edit_of_a_cell_counts_at_once_even_under_a_sleeping_body() {
    let mut app = game();
    let map = level(&mut app, ["###", "...", "###"]);
    let cube = body(&mut app, vec3(1.5, 2.4, 0.0), Collider::cuboid(Vec3::splat(0.8)));
    assert_eq!(run(&mut app, 200).started[0].other(cube), Some(map));
    assert_eq!(velocity(&app, cube), Velocity::default());

    edit::<TileCollider>(&mut app, map).set(IVec2::ZERO, TileShape::Empty);
    let seen = run(&mut app, 200);
    assert!(seen.started.is_empty() && seen.ended.is_empty(), "{seen:?}");
    app.set_value("level/TileCollider.rows.0", &Value::String("..#".into())).unwrap();
    run(&mut app, 90);
    assert_near(place(&app, cube), vec3(1.5, 0.4, 0.0));

    app.scene.despawn(map);
    assert_eq!(run(&mut app, 60).ended.len(), 1);
    assert!(place(&app, cube).y < -3.0);
}

#[test]
fn rapier_has_as_little_of_a_million_cells_as_of_a_few_thousand() {
    let saved_world = |side: usize| {
        let mut app = flat(1.0);
        let rows = (0..side).map(|row| ["#.", "..", "..", ".#"][row % 4].repeat(side / 2));
        app.scene.spawn("", (Transform::IDENTITY, TileCollider::new(1.0, rows)));
        let ball = body(&mut app, vec3(25.5, -22.0, 0.0), Collider::sphere(0.25));
        run(&mut app, 90);
        assert_near(place(&app, ball), vec3(25.5, -22.75, 0.0));
        app.get_value("Simulation.engine").unwrap()
    };
    assert!(saved_world(1000) == saved_world(64));
}

#[test]
fn a_fast_body_meets_far_cells_and_leaves_no_trail_in_the_state() {
    let mut app = weightless();
    let row = ".".repeat(3000) + "#";
    level(&mut app, [&row, &"#".repeat(3001)]);
    let shot = body(&mut app, vec3(0.5, 0.5, 0.0), Collider::sphere(0.1));
    edit::<Velocity>(&mut app, shot).linear.x = 300.0;
    run(&mut app, 200);
    let early = app.snapshot().unwrap().len();
    run(&mut app, 350);
    assert!(app.snapshot().unwrap().len() < early + early / 10);
    run(&mut app, 100);
    assert_near(place(&app, shot), vec3(2999.9, 0.5, 0.0));
}

#[test]
fn a_ray_finds_each_kind_of_cell_with_no_body_near() {
    let mut app = game();
    let map = level(&mut app, ["-...#", "./\\..", "#####"]);
    run(&mut app, 1);
    let slant = 0.5f32.sqrt();
    for (from, direction, expected) in [
        (vec2(0.5, 9.0), Vec3::NEG_Y, Some((vec2(0.5, 2.0), Vec3::Y))),
        (vec2(0.5, 0.5), Vec3::Y, None),
        (vec2(-9.0, 1.9), Vec3::X, Some((vec2(4.0, 1.9), Vec3::NEG_X))),
        (vec2(9.0, 1.5), Vec3::NEG_X, Some((vec2(5.0, 1.5), Vec3::X))),
        (vec2(1.25, 9.0), Vec3::NEG_Y, Some((vec2(1.25, 0.25), vec3(-slant, slant, 0.0)))),
        (vec2(2.25, 9.0), Vec3::NEG_Y, Some((vec2(2.25, 0.75), vec3(slant, slant, 0.0)))),
        (vec2(3.0, 1.5), vec3(1.0, -1.0, 0.0), Some((vec2(4.5, 0.0), Vec3::Y))),
        (vec2(3.5, 1.5), Vec3::Z, None),
    ] {
        let hit = app.call(&Raycast::new(from.extend(0.0), direction)).unwrap();
        assert_eq!(hit.map(|hit| hit.entity), expected.map(|_| map), "{from}");
        if let (Some(hit), Some((point, normal))) = (hit, expected) {
            assert_near(hit.point, point.extend(0.0));
            assert_near(hit.normal, normal);
        }
    }
    let down = Raycast::new(vec3(3.5, 5.0, 0.0), Vec3::NEG_Y);
    for ray in [down.within(4.9), down.excluding(map), down.on_layers(LayerMask::NONE)] {
        assert_eq!(app.call(&ray), Ok(None));
    }
}

#[test]
fn a_grid_is_scaled_mirrored_and_carried_like_any_collider() {
    let mut app = game();
    let lift = (Transform::IDENTITY, RigidBody::KINEMATIC, Velocity::linear(Vec3::Y));
    let lift = app.scene.spawn("lift", lift);
    let mirrored = Transform::IDENTITY.with_scale(vec3(-2.0, 1.0, 2.0));
    let map = app.scene.spawn("", (mirrored, TileCollider::new(1.0, [".#"])));
    app.scene.set_parent(map, lift);
    let cube = body(&mut app, vec3(-3.0, 0.5, 0.0), Collider::default());
    run(&mut app, 120);
    assert_near(place(&app, cube), vec3(-3.0, 2.5, 0.0));
    let ray = Raycast::new(vec3(-3.9, 9.0, 0.0), Vec3::NEG_Y);
    assert_near(app.call(&ray).unwrap().unwrap().point, vec3(-3.9, 2.0, 0.0));

    app.scene.insert(lift, RigidBody::DYNAMIC);
    run(&mut app, 5);
    assert!(matches!(&logged()[..], [report] if report.contains("on a dynamic body")));
}

#[test]
fn a_grid_of_sensors_is_entered_and_left_once() {
    let mut app = weightless();
    let water = level(&mut app, [&"#".repeat(40)]);
    edit::<TileCollider>(&mut app, water).sensor = true;
    let fish = ball(&mut app, vec3(-2.0, -0.5, 0.0));
    edit::<Velocity>(&mut app, fish).linear.x = 25.0;
    let Seen { started, ended } = run(&mut app, 120);
    assert!(
        matches!((&started[..], &ended[..]), ([came], [_]) if came.sensor),
        "{started:?} {ended:?}"
    );
    assert_near(place(&app, fish), vec3(48.0, -0.5, 0.0));
}

#[test]
fn a_body_jumps_up_through_a_one_way_platform_and_lands_on_it() {
    let shapes = [(Collider::default(), 0.5), (Collider::sphere(0.05), 0.05)];
    for (as_tile, (shape, half)) in
        [true, false].into_iter().flat_map(|it| shapes.map(|shape| (it, shape)))
    {
        let mut app = game();
        if as_tile {
            level(&mut app, ["---"]);
        } else {
            let plank = block(&mut app, vec3(1.5, -0.1, 0.0), vec3(3.0, 0.2, 3.0));
            app.scene.insert(plank, OneWay);
        }
        let jumper = body(&mut app, vec3(1.5, -3.0, 0.0), shape);
        edit::<Velocity>(&mut app, jumper).linear.y = 9.81;
        assert!(run(&mut app, 60).started.is_empty());
        assert_near(place(&app, jumper), vec3(1.5, 9.81 / 2.0 - 3.0, 0.0));
        assert_eq!(run(&mut app, 120).started.len(), 1);
        assert_near(place(&app, jumper), vec3(1.5, half, 0.0));

        // A jump that is too low falls back.
        app.scene
            .insert(jumper, (Transform::from_xyz(1.5, -3.0, 0.0), Velocity::linear(Vec3::Y * 7.6)));
        run(&mut app, 120);
        assert!(place(&app, jumper).y < -3.0);
    }
}

#[test]
fn a_level_can_be_written_in_a_scene_file() {
    let scene = r#"
        [[entity]]
        Transform = {}
        TileCollider = { cell_size = [16, 16], rows = ['', '', '\##'] }

        [[entity]]
        Transform = { translation = [100, -20, 0] }
        MeshCollider = { points = [[-9, 0, 0], [9, 0, 0], [0, -5, 0]] }
        OneWay = {}

        [prefab.walker]
        Collider = { shape = { Sphere = { radius = 4 } } }
        CharacterController = {}

        [[entity]]
        name = "left"
        prefab = "walker"
        Transform = { translation = [24, 0, 0] }

        [[entity]]
        name = "right"
        prefab = "walker"
        Transform = { translation = [100, 0, 0] }
    "#;
    let (mut app, assets) = (flat(16.0), tempfile::tempdir().unwrap());
    std::fs::write(assets.path().join("level.scene.toml"), scene).unwrap();
    app.host().set_asset_dir(assets.path());
    app.spawn_scene("level.scene.toml");
    app.host().wait_for_assets();
    run(&mut app, 60);
    assert_eq!(logged(), [""; 0]);
    assert_near(place(&app, app.scene.find("left").unwrap()), vec3(24.0, -28.0, 0.0));
    assert_near(place(&app, app.scene.find("right").unwrap()), vec3(100.0, -16.0, 0.0));
}

#[test]
fn a_box_slides_down_a_ramp_of_tiles_as_down_one_plane() {
    let mut app = flat(1.0);
    let rows = (0..24).map(|row| "#".repeat(row) + "\\");
    app.scene.spawn("", (Transform::IDENTITY, TileCollider::new(1.0, rows)));
    let sled =
        body(&mut app, vec3(1.5, -0.5, 0.0), Collider { friction: 0.0, ..Collider::default() });
    edit::<RigidBody>(&mut app, sled).lock_rotation = BVec3::TRUE;
    run(&mut app, 165);
    assert_near(velocity(&app, sled).linear / 10.0, vec3(1.0, -1.0, 0.0) * 9.81 / 2.0 * 0.275);
}

#[test]
fn no_throw_gets_a_body_out_of_a_closed_level() {
    for seed in 0..6 {
        let (mut app, mut random) = (flat(1.0), fastrand::Rng::with_seed(seed));
        let mut tiles = TileCollider::new(1.0, vec!["#".repeat(20); 20]);
        for cell in (1..19).flat_map(|x| (1..19).map(move |y| IVec2::new(x, y))) {
            let kinds =
                [TileShape::Solid, TileShape::OneWay, TileShape::SlopeUp, TileShape::SlopeDown];
            let tile = kinds.get(random.usize(..20)).filter(|_| cell.y > 2);
            tiles.set(cell, tile.copied().unwrap_or_default());
        }
        app.scene.spawn("", (Transform::IDENTITY, tiles.clone()));
        let shapes =
            [Collider::rectangle(0.8, 0.5), Collider::sphere(0.2), Collider::capsule(0.2, 0.9)];
        let bodies =
            [0, 1, 2].map(|at| body(&mut app, vec3(4.0 + 5.0 * at as f32, -2.0, 0.0), shapes[at]));
        for step in 0..400 {
            for entity in bodies {
                if random.u8(..40) == 0 {
                    edit::<Velocity>(&mut app, entity).linear =
                        vec3(random.f32() - 0.5, random.f32() - 0.5, 0.0) * 60.0;
                }
                let at = place(&app, entity).truncate();
                let is_within =
                    at.cmpgt(vec2(1.0, -19.0)).all() && at.cmplt(vec2(19.0, -1.0)).all();
                assert!(
                    is_within && tiles.get(tiles.cell_at(at)) != TileShape::Solid,
                    "seed {seed}, step {step}: {entity} at {at}"
                );
            }
            run(&mut app, 1);
        }
    }
}
