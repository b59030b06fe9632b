//! A small game with every part in it keeps its place through a reload, a restore, a rewind and a replay.

use std::time::Instant;

use rekindle::RunnerOptions;
use rekindle_tools::{Command, DevHost, HistoryOptions};

use crate::support::*;

/// All that has collided, as one number.
#[derive(Reflect, Default)]
struct Journal {
    collisions: u32,
    digest: u64,
}

struct Platformer;

impl Module for Platformer {
    fn name(&self) -> &'static str {
        "platformer"
    }

    fn build(&self, app: &mut App) {
        app.insert_resource(PhysicsSpace::flat(12.0));
        app.insert_resource(PhysicsSettings::with_gravity(600.0)).init_resource::<Journal>();
        let rows = [
            "#......................................#",
            "#......................................#",
            "#....----........---............--.....#",
            "#.........../##\\..........#............#",
            "########################################",
            "########################################",
        ];
        let at = |x, y| Transform::from_xyz(x, y, 0.0);
        let level = app.scene.spawn("level", (at(0.0, 48.0), TileCollider::new(12.0, rows)));
        let hill = [Vec3::ZERO, vec3(40.0, 0.0, 0.0), vec3(20.0, 9.0, 0.0)];
        app.scene.spawn("hill", (at(220.0, 0.0), MeshCollider::new(hill, [[0, 1, 2]])));
        let drifting = (RigidBody::KINEMATIC, Velocity::linear(Vec3::X * 15.0));
        let cloud =
            app.scene.spawn("cloud", (at(200.0, 3.0), MeshCollider::new(hill, [[0, 1, 2]])));
        let lift =
            app.scene.spawn("lift", (at(20.0, 14.0), Collider::rectangle(40.0, 3.0), OneWay));
        app.scene.insert(cloud, drifting);
        app.scene.insert(lift, drifting);
        app.scene.spawn("rock", (at(230.0, 30.0), RigidBody::DYNAMIC, MeshCollider::hull(hill)));
        app.scene.spawn("coin", (at(100.0, 8.0), Collider::sphere(3.0).sensing()));
        for (x, shape) in
            [(30.0, Collider::rectangle(8.0, 11.0)), (280.0, Collider::capsule(4.0, 11.0))]
        {
            app.scene.spawn("walker", (at(x, 25.0), shape, CharacterController::default()));
            app.scene.spawn("crate", (at(x + 60.0, 30.0), shape, RigidBody::DYNAMIC));
            let shot = (
                RigidBody { bullet: true, ..RigidBody::DYNAMIC },
                Velocity::linear(Vec3::X * (155.0 - x) * 9.0),
            );
            let bullet = app.scene.spawn("bullet", (at(x, 42.0), Collider::sphere(1.0)));
            app.scene.insert(bullet, shot);
        }

        app.add_system(Schedule::FixedUpdate, move |app| {
            let (random, journal) =
                app.resources.get_many::<(&mut Random, &mut Journal)>().unwrap();
            for walker in app.scene.query::<&mut CharacterController>() {
                let is_turned = walker.wall_normal.x < 0.0 || walker.velocity.x < 0.0;
                walker.velocity.x =
                    if is_turned && walker.wall_normal.x <= 0.0 { -90.0 } else { 90.0 };
                if walker.grounded && random.chance(0.05) {
                    walker.velocity.y = 190.0;
                }
            }
            if random.chance(0.1) {
                let cell = IVec2::new(random.range(1..39), 4);
                app.scene.get_mut::<TileCollider>(level).unwrap().set(cell, TileShape::Empty);
            }
            for collision in app.events.read::<CollisionChange>() {
                journal.collisions += 1;
                for byte in format!("{collision:?}").bytes() {
                    journal.digest = journal.digest.wrapping_mul(31).wrapping_add(byte.into());
                }
            }
        });
    }
}

fn platformer() -> App {
    let mut app = game();
    app.add_module(Platformer);
    app
}

/// Every place and character to the bit, all collisions so far, and rapier's whole world.
fn outcome(app: &App) -> (String, Value) {
    let journal = app.get_resource::<Journal>().unwrap();
    let all =
        app.scene.query_ref::<(&Transform, Option<&CharacterController>, Option<&TileCollider>)>();
    (format!("{:?} {}", Vec::from_iter(all), journal.digest), app.get_value("Simulation").unwrap())
}

#[test]
fn reloads_and_restores_change_nothing() {
    let (mut kept, mut disturbed) = (platformer(), platformer());
    for frame in 0..300 {
        match frame % 21 {
            1 => disturbed.host().reload_module(Physics, false).unwrap(),
            8 => disturbed.host().reload_module(Platformer, false).unwrap(),
            15 => {
                let saved = disturbed.snapshot().unwrap();
                disturbed = platformer();
                disturbed.restore(&saved).unwrap();
            }
            _ => {}
        }
        kept.update(STEP);
        disturbed.update(STEP);
        let (expected, found) = (outcome(&kept), outcome(&disturbed));
        assert_eq!(found.0, expected.0, "frame {frame}");
        assert!(found.1 == expected.1, "the simulation differs in frame {frame}");
    }
    assert!(kept.get_resource::<Journal>().unwrap().collisions > 30);
    assert_eq!(logged(), [""; 0]);
}

#[test]
fn a_rewind_and_a_verified_replay_come_to_the_same_state() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("played");
    let host = |choose: &dyn Fn(&mut HistoryOptions)| {
        let (mut options, mut history) = (RunnerOptions::default(), HistoryOptions::default());
        (options.home, options.watch) = (Some(folder.path().into()), false);
        (options.fps, options.constant_delta) = (0, Some(STEP));
        choose(&mut history);
        let mut host = DevHost::new(platformer(), options, history, |_| {}).unwrap();
        host.start().unwrap();
        host
    };
    let play = |host: &mut DevHost, frames| {
        host.execute(Command::Step { frames: Some(frames) }).unwrap();
        outcome(&host.runner.app)
    };

    let mut played =
        host(&|history| (history.megabytes, history.record) = (64, Some(file.clone())));
    let (middle, end) = (play(&mut played, 100), play(&mut played, 100));
    played.execute(Command::Seek { position: 100 }).unwrap();
    assert!(outcome(&played.runner.app) == middle && middle != end);
    assert!(play(&mut played, 100) == end);
    played.finish().unwrap();

    let mut replay = host(&|history| (history.replay, history.verify) = (Some(file.clone()), true));
    while replay.exit_code().unwrap().is_none() {
        replay.turn(Instant::now()).unwrap();
    }
    assert!(outcome(&replay.runner.app) == end);
}
