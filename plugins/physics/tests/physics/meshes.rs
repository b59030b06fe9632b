//! Colliders from points and triangles.

use crate::support::*;

/// A trough along Z, with its bottom at the origin and sides at 45°.
fn trough() -> MeshCollider {
    let points = [-3.0f32, 0.0, 3.0].map(|x| [-3.0, 3.0].map(|z| vec3(x, x.abs(), z)));
    MeshCollider::new(points.as_flattened(), [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]])
}

fn corners() -> Vec<Vec3> {
    let side = |bits: u8, bit: u8| f32::from(bits >> bit & 1) - 0.5;
    (0..8).map(|bits| vec3(side(bits, 0), side(bits, 1), side(bits, 2))).collect()
}

#[test]
fn triangles_hold_a_body_in_a_hollow_from_either_side_and_follow_an_edit() {
    for winding in [[0, 1, 2], [2, 1, 0]] {
        let (mut app, mut mesh) = (game(), trough());
        mesh.triangles.iter_mut().for_each(|it| *it = winding.map(|at| it[at]));
        let mesh = app.scene.spawn("trough", (Transform::IDENTITY, mesh));
        let ball = ball(&mut app, vec3(0.2, 2.0, 0.0));
        assert_eq!(run(&mut app, 240).started[0].other(ball), Some(mesh));
        assert_near(place(&app, ball), Vec3::Y * 0.5f32.sqrt());
        let hit = app.call(&Raycast::new(vec3(2.0, 9.0, 0.0), Vec3::NEG_Y)).unwrap().unwrap();
        assert_near(hit.point, vec3(2.0, 2.0, 0.0));

        edit::<MeshCollider>(&mut app, mesh).points.iter_mut().for_each(|it| it.y -= 1.0);
        run(&mut app, 120);
        assert_near(place(&app, ball), Vec3::Y * (0.5f32.sqrt() - 1.0));
    }
}

#[test]
fn a_dynamic_mesh_is_its_hull_and_weighs_as_that_does() {
    for triangles in [vec![], vec![[0, 1, 2]]] {
        let mut app = game();
        let ground = [vec3(-9.0, 0.0, -9.0), vec3(0.0, 0.0, 9.0), vec3(9.0, 0.0, -9.0)];
        app.scene.spawn("", (Transform::IDENTITY, MeshCollider::new(ground, [[0, 1, 2]])));
        let high = Transform::from_xyz(0.0, 3.0, 0.0).with_scale(Vec3::splat(2.0));
        let rock = MeshCollider::new(corners(), triangles);
        let rock = app.scene.spawn("rock", (high, RigidBody::DYNAMIC, rock, Velocity::default()));
        run(&mut app, 120);
        assert_near(place(&app, rock), Vec3::Y);
        app.events.send(Impulse::new(rock, Vec3::Y * 40.0));
        run(&mut app, 1);
        assert_near(velocity(&app, rock).linear, Vec3::Y * (5.0 - 9.81 * STEP));
    }
}

#[test]
fn a_polygon_in_a_plane_is_its_outline_and_can_be_mirrored() {
    let ramp = [Vec3::ZERO, vec3(64.0, 0.0, 0.0), vec3(64.0, 32.0, 0.0), vec3(0.0, 16.0, 0.0)];
    for mesh in [MeshCollider::hull(ramp), MeshCollider::new(ramp, [[0, 1, 2], [3, 2, 0]])] {
        let mut app = flat(16.0);
        let ramp = app.scene.spawn("ramp", (Transform::from_xyz(0.0, 0.0, 5.0), mesh));
        for side in [1.0, -1.0] {
            edit::<Transform>(&mut app, ramp).scale.x = side;
            let hero =
                character(&mut app, vec3(32.0 * side, 50.0, 0.0), Collider::rectangle(8.0, 16.0));
            run(&mut app, 60);
            assert_near(place(&app, hero) / 16.0, vec3(32.0 * side, 25.0 + 8.0, 0.0) / 16.0);
            app.scene.despawn(hero);
        }
    }
}

#[test]
fn a_bad_mesh_grid_or_character_is_named_once() {
    type Spoil = fn(&mut App, Entity);
    fn walker(app: &mut App, entity: Entity, character: CharacterController) {
        app.scene.insert(entity, (character, Collider::default()));
    }
    let cases: [(&str, Spoil); 13] = [
        ("only 8 points", |app, it| {
            app.scene.insert(it, MeshCollider::new(corners(), [[0, 1, 8]]))
        }),
        ("no area", |app, it| app.scene.insert(it, MeshCollider::new(corners(), [[0, 1, 1]]))),
        ("no volume", |app, it| app.scene.insert(it, MeshCollider::hull(&corners()[..4]))),
        ("no volume", |app, it| app.scene.insert(it, MeshCollider::hull([Vec3::ONE; 9]))),
        ("MeshCollider.points", |app, it| app.scene.insert(it, MeshCollider::hull([Vec3::NAN]))),
        ("another kind", |app, it| app.scene.insert(it, (trough(), Collider::default()))),
        ("cell_size.x` is 0", |app, it| app.scene.insert(it, TileCollider::new(0.0, ["#"]))),
        ("row 1 of", |app, it| {
            let rows = vec!["#".into(), "♥#".into()];
            app.scene.insert(it, TileCollider { rows, ..TileCollider::default() });
        }),
        ("`Collider` is missing", |app, it| app.scene.insert(it, CharacterController::default())),
        ("CharacterController.velocity` is", |app, it| {
            walker(
                app,
                it,
                CharacterController { velocity: Vec3::NAN, ..CharacterController::default() },
            )
        }),
        ("max_slope` is 45", |app, it| {
            walker(
                app,
                it,
                CharacterController { max_slope: 45.0, ..CharacterController::default() },
            )
        }),
        ("would fight", |app, it| {
            app.scene.insert(
                it,
                (CharacterController::default(), Collider::default(), RigidBody::DYNAMIC),
            )
        }),
        ("set `CharacterController.velocity`", |app, it| {
            app.scene.insert(
                it,
                (CharacterController::default(), Collider::default(), Velocity::default()),
            )
        }),
    ];
    for (complaint, spoil) in cases {
        let (mut app, _, ball) = at_rest();
        let bad = app.scene.spawn("thing", Transform::from_xyz(9.0, 5.0, 0.0));
        app.scene.spawn("unfinished", (Transform::IDENTITY, MeshCollider::default()));
        app.scene.spawn("unfinished", (Transform::IDENTITY, TileCollider::default()));
        spoil(&mut app, bad);
        run(&mut app, 5);
        let reports = logged();
        let is_right = |report: &str| report.contains("`thing`") && report.contains(complaint);
        assert!(matches!(&reports[..], [report] if is_right(report)), "{complaint}: {reports:?}");
        assert_near(place(&app, ball), Vec3::Y * 0.5);
    }
}
