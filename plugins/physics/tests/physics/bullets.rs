//! Bullets hit whatever is in their way, and nothing else.

use crate::support::*;

fn bullet(app: &mut App, kind: RigidBody, place: Vec3, speed: f32) -> Entity {
    let entity = body(app, place, Collider::sphere(0.1));
    app.scene
        .insert(entity, (RigidBody { bullet: true, ..kind }, Velocity::linear(Vec3::X * speed)));
    entity
}

/// Distances that end at different points of a step.
fn distances() -> impl Iterator<Item = f32> {
    (0..20u8).map(|at| 10.0 + f32::from(at) * 0.53)
}

#[test]
fn two_bullets_hit_each_other_unless_they_pass_side_by_side() {
    for (distance, aside) in distances().flat_map(|it| [(it, 0.0), (it, 0.25)]) {
        let mut app = weightless();
        let left = bullet(&mut app, RigidBody::DYNAMIC, Vec3::ZERO, 300.0);
        let right = bullet(&mut app, RigidBody::DYNAMIC, vec3(distance, aside, 0.0), -300.0);
        let Seen { started, .. } = run(&mut app, 6);
        if aside > 0.0 {
            assert!(started.is_empty());
            assert_eq!(velocity(&app, left).linear, Vec3::X * 300.0);
        } else {
            assert!(matches!(started[..], [hit] if hit.speed > 590.0), "{distance}: {started:?}");
            assert!(place(&app, left).x < place(&app, right).x, "{distance}");
            assert!(velocity(&app, left).linear.length() < 3.0, "{:?}", velocity(&app, left));
        }
    }
}

#[test]
fn a_kinematic_bullet_tells_of_all_that_it_passes_and_pushes_what_is_dynamic() {
    let plate = Collider::cuboid(vec3(0.1, 4.0, 4.0));
    let targets = [
        (RigidBody::FIXED, plate),
        (RigidBody::FIXED, plate.sensing()),
        (RigidBody::KINEMATIC, plate),
        (RigidBody::DYNAMIC, plate),
    ];
    for (distance, (kind, collider)) in
        distances().flat_map(|it| targets.map(|target| (it, target)))
    {
        let mut app = weightless();
        let shot = bullet(&mut app, RigidBody::KINEMATIC, Vec3::ZERO, 300.0);
        let target = body(&mut app, Vec3::X * distance, collider);
        app.scene.insert(target, kind);
        let Seen { started, .. } = run(&mut app, 8);
        assert!(
            matches!(started[..], [hit] if hit.other(shot) == Some(target)),
            "{kind:?} {started:?}"
        );
        assert_near(place(&app, shot), Vec3::X * 40.0);
        assert_eq!(place(&app, target).x > 40.0, kind == RigidBody::DYNAMIC, "{distance}");
    }
}

#[test]
fn a_fast_kinematic_body_strikes_a_bullet() {
    for (distance, speed) in distances().flat_map(|it| [(it, 0.0), (it, 100.0)]) {
        let mut app = weightless();
        let ball = bullet(&mut app, RigidBody::DYNAMIC, Vec3::ZERO, speed);
        let bat = body(&mut app, Vec3::X * distance, Collider::cuboid(vec3(0.1, 4.0, 4.0)));
        app.scene.insert(bat, (RigidBody::KINEMATIC, Velocity::linear(Vec3::X * -200.0)));
        assert_eq!(run(&mut app, 10).started.len(), 1, "{distance}");
        assert!(place(&app, ball).x < place(&app, bat).x, "{distance}");
    }
}
