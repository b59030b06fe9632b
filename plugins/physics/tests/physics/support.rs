use std::cell::RefCell;

use rekindle::log::{self, Log, Metadata, Record};
pub use rekindle::prelude::*;
pub use rekindle_physics::Physics;
pub use rekindle_physics_types::*;

pub const STEP: f32 = 1.0 / 60.0;

thread_local! {
    static LOGGED: RefCell<Vec<String>> = RefCell::default();
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        LOGGED.with_borrow_mut(|all| all.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

/// The warnings and errors of this test since the last call.
pub fn logged() -> Vec<String> {
    LOGGED.take()
}

pub fn game() -> App {
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Warn);
    let mut app = App::new();
    app.add_modules(DefaultModules).add_module(Physics);
    app
}

pub fn weightless() -> App {
    let mut app = game();
    settings(&mut app).gravity = Vec3::ZERO;
    app
}

pub fn settings(app: &mut App) -> &mut PhysicsSettings {
    app.get_resource_mut().unwrap()
}

/// Its top is at a height of 0.
pub fn floor(app: &mut App) -> Entity {
    let slab = Collider::cuboid(vec3(40.0, 1.0, 40.0));
    app.scene.spawn("floor", (Transform::from_xyz(0.0, -0.5, 0.0), slab))
}

pub fn body(app: &mut App, place: Vec3, collider: Collider) -> Entity {
    let place = Transform::from_translation(place);
    app.scene.spawn("body", (place, RigidBody::DYNAMIC, collider, Velocity::default()))
}

pub fn ball(app: &mut App, place: Vec3) -> Entity {
    body(app, place, Collider::sphere(0.5))
}

/// A ball that has come to rest on the floor and fallen asleep.
pub fn at_rest() -> (App, Entity, Entity) {
    let mut app = game();
    let (floor, ball) = (floor(&mut app), ball(&mut app, Vec3::Y * 0.5));
    run(&mut app, 200);
    assert_eq!(velocity(&app, ball), Velocity::default());
    (app, floor, ball)
}

pub fn edit<T: Reflect>(app: &mut App, entity: Entity) -> &mut T {
    app.scene.get_mut(entity).unwrap()
}

pub fn place(app: &App, entity: Entity) -> Vec3 {
    app.scene.world_matrix(entity).w_axis.truncate()
}

pub fn velocity(app: &App, entity: Entity) -> Velocity {
    *app.scene.get(entity).unwrap()
}

#[derive(Default, Debug)]
pub struct Seen {
    pub started: Vec<CollisionStarted>,
    pub ended: Vec<CollisionEnded>,
}

pub fn run(app: &mut App, steps: u32) -> Seen {
    let mut seen = Seen::default();
    for _ in 0..steps {
        app.update(STEP);
        seen.started.extend(app.events.read::<CollisionStarted>());
        seen.ended.extend(app.events.read::<CollisionEnded>());
    }
    seen
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 0.03), "{found} is not {expected}");
}

/// A game in the plane, with so many units in a metre and the gravity of the earth.
pub fn flat(length_unit: f32) -> App {
    let mut app = game();
    *app.get_resource_mut::<PhysicsSpace>().unwrap() = PhysicsSpace::flat(length_unit);
    settings(&mut app).gravity *= length_unit;
    app
}

pub fn block(app: &mut App, center: Vec3, size: Vec3) -> Entity {
    app.scene.spawn("block", (Transform::from_translation(center), Collider::cuboid(size)))
}

/// Cells with sides of 1. The top of the last row is at a height of 0, and the left edge at 0.
pub fn level<const N: usize>(app: &mut App, rows: [&str; N]) -> Entity {
    let corner = Transform::from_xyz(0.0, N as f32 - 1.0, 0.0);
    app.scene.spawn("level", (corner, TileCollider::new(1.0, rows)))
}

/// It is to be 1 high, and its feet are put at `feet`.
pub fn character(app: &mut App, feet: Vec3, shape: Collider) -> Entity {
    let place = Transform::from_translation(feet + Vec3::Y * 0.5);
    app.scene.spawn("hero", (place, shape, CharacterController::default()))
}

pub fn state(app: &App, entity: Entity) -> CharacterController {
    *app.scene.get(entity).unwrap()
}
