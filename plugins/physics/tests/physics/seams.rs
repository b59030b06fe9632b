//! A floor of many parts is as smooth as one slab.

use crate::support::*;

type Floor = fn(&mut App);

/// Each has its top at 0, from -2 to 38.
const FLOORS: [(&str, Floor); 5] = [
    ("blocks", |app| {
        (-2..38).for_each(|x| _ = block(app, vec3(x as f32 + 0.5, -0.5, 0.0), Vec3::ONE))
    }),
    ("a barge", |app| {
        let barge = app.scene.spawn("barge", (Transform::IDENTITY, RigidBody::KINEMATIC));
        for x in -2..38 {
            let plank = block(app, vec3(x as f32 + 0.5, -0.5, 0.0), Vec3::ONE);
            app.scene.set_parent(plank, barge);
        }
    }),
    ("tiles", |app| {
        let rows = ["#".repeat(40), "#.".repeat(20)];
        app.scene.spawn("", (Transform::from_xyz(-2.0, 0.0, 0.0), TileCollider::new(1.0, rows)));
    }),
    ("planks among tiles", |app| {
        let rows = ["#-".repeat(20)];
        app.scene.spawn("", (Transform::from_xyz(-2.0, 0.0, 0.0), TileCollider::new(1.0, rows)));
    }),
    ("a mesh", |app| {
        let section =
            |x| [(0.0, 1.0), (0.0, -1.0), (-1.0, -1.0)].map(|(y, z)| vec3(x as f32, y, z));
        let quad = |a: u32, b: u32| [[a, a + 3, b + 3], [a, b + 3, b]];
        let triangles =
            (0..40).flat_map(|at| [quad(3 * at, 3 * at + 1), quad(3 * at + 1, 3 * at + 2)]);
        let mesh = MeshCollider::new(
            Vec::from_iter((-2..=38).flat_map(section)),
            Vec::from_iter(triangles.flatten()),
        );
        app.scene.spawn("", (Transform::IDENTITY, mesh));
    }),
];

fn slab(app: &mut App) {
    block(app, vec3(18.0, -0.5, 0.0), vec3(40.0, 1.0, 1.0));
}

/// How far a body gets in five seconds at 5 m/s, and how high it hops.
fn drive(mut app: App, floor: Floor, (shape, height): (Collider, f32)) -> (f32, f32) {
    floor(&mut app);
    let driven = body(&mut app, vec3(0.5, height, 0.0), shape);
    edit::<RigidBody>(&mut app, driven).lock_rotation = BVec3::TRUE;
    let mut hop = 0f32;
    for _ in 0..300 {
        edit::<Velocity>(&mut app, driven).linear.x = 5.0;
        run(&mut app, 1);
        hop = hop.max(place(&app, driven).y - height);
    }
    (place(&app, driven).x - 0.5, hop)
}

#[test]
fn a_driven_body_goes_as_far_as_on_one_slab_and_does_not_hop() {
    let shapes = [
        (Collider::default(), 0.5),
        (Collider::capsule(0.3, 1.0), 0.5),
        (Collider::sphere(0.2), 0.2),
        // So small that rapier sweeps it.
        (Collider::cuboid(Vec3::splat(0.1)), 0.05),
    ];
    let mut faults = Vec::new();
    for (space, start) in [("3D", game as fn() -> App), ("2D", || flat(1.0))] {
        for shape in shapes {
            let (expected, _) = drive(start(), slab, shape);
            assert!((expected - 24.7).abs() < 0.2, "{expected}");
            for (name, floor) in FLOORS {
                let (distance, hop) = drive(start(), floor, shape);
                if (distance - expected).abs() > 0.1 || hop > 0.005 {
                    faults.push(format!(
                        "{:?} on {name} in {space}: {distance} m, hops {hop}",
                        shape.0.shape
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_box_that_is_pressed_to_a_wall_of_blocks_falls_freely_and_stops_in_the_corner() {
    let mut app = game();
    for at in -1..8 {
        block(&mut app, vec3(1.0, at as f32 + 0.5, 0.0), Vec3::ONE);
        block(&mut app, vec3(-at as f32, -0.5, 0.0), Vec3::ONE);
    }
    let pressed = body(&mut app, Vec3::Y * 6.5, Collider { friction: 0.0, ..Collider::default() });
    app.scene.insert(pressed, Force::linear(Vec3::X * 20.0));
    run(&mut app, 60);
    assert_near(place(&app, pressed), Vec3::Y * (6.5 - 9.81 / 2.0));
    run(&mut app, 120);
    assert_near(place(&app, pressed), Vec3::Y * 0.5);
}

#[test]
fn a_real_step_still_stops_a_box() {
    let raised = |app: &mut App| {
        block(app, vec3(0.0, -0.5, 0.0), vec3(6.0, 1.0, 1.0));
        block(app, vec3(6.0, -0.4, 0.0), vec3(6.0, 1.0, 1.0));
    };
    let (distance, _) = drive(game(), raised, (Collider::default(), 0.5));
    assert!((distance - 2.0).abs() < 0.03, "{distance}");
}
