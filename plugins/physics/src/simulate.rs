//! Runs rapier for the time of one step, and makes up for what it gets wrong by itself.

use std::f32::consts::FRAC_PI_4;

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle, RigidBodyType};
use rekindle_api::prelude::*;

use crate::before::Before;
use crate::collisions::{Entries, Findings, Impact};
use crate::contacts::{Hooks, Seams};
use crate::space::Space;
use crate::{bullets, geometry, tags};

/// A body that touches nothing is at rest below this many metres or radians a second.
const STILL: f32 = 1e-5;
/// Rapier follows a contact as a point on each body. When a ball turns by more than this between two
/// looks, that point rises so far that the ball sinks into its floor.
const MAX_TURN: f32 = FRAC_PI_4;
/// The step is then split into parts with this much of a turn, but no more than so many.
const PART_TURN: f32 = 0.35;
const MAX_PARTS: u8 = 8;
/// How many metres a body may stray from the plane.
const STRAY: f32 = 1e-4;

pub struct Outcome {
    /// The bodies before the step's last part, whose bullets are still to be swept.
    pub before: Before,
    pub impacts: Vec<Impact>,
    /// The entities that rapier has stopped, because their numbers overflow together.
    pub overflowed: Vec<Entity>,
}

pub fn run(world: &mut PhysicsWorld, seams: &Seams, space: Space) -> Outcome {
    keep_awake(world);
    let (dt, parts) = (world.integration_parameters.dt, parts_needed(world));
    let mut sent = Vec::new();
    if parts > 1 {
        let all = world.bodies.iter();
        let all = all.filter(|(_, it)| it.body_type() == RigidBodyType::KinematicPositionBased);
        sent.extend(all.map(|(handle, it)| (handle, *it.position(), *it.next_position())));
        sent.retain(|(_, from, to)| from != to);
    }
    world.integration_parameters.dt = dt / f32::from(parts);
    let hooks = Hooks { seams, is_flat: space.is_flat, dt: world.integration_parameters.dt };

    let (mut part, mut impacts, mut overflowed) = (0, Vec::new(), Vec::new());
    loop {
        part += 1;
        for &(body, from, to) in &sent {
            let pose =
                if part < parts { from.lerp(&to, f32::from(part) / f32::from(parts)) } else { to };
            world.bodies[body].set_next_kinematic_position(pose);
        }
        let (before, entries) = (Before::note(world), Entries::default());
        world.step_with_events(&hooks, &entries);
        impacts.extend(entries.into_impacts());
        if space.is_flat {
            return_to_plane(world);
        }
        let bodies = world.quarantine().bodies().iter().map(|&it| world.bodies[it].user_data);
        let colliders =
            world.quarantine().colliders().iter().map(|&it| world.colliders[it].user_data);
        overflowed.extend(bodies.chain(colliders).map(tags::entity));
        if part == parts {
            world.integration_parameters.dt = dt;
            return Outcome { before, impacts, overflowed };
        }
        bullets::sweep(world, &before, &mut impacts);
        impacts.extend(Findings { world, before: &before, impacts: &[], space }.contacts());
    }
}

fn awake(world: &PhysicsWorld) -> impl Iterator<Item = (RigidBodyHandle, &RigidBody)> {
    world.active_bodies().filter(|(_, body)| body.is_dynamic())
}

fn touches_something(world: &PhysicsWorld, body: &RigidBody) -> bool {
    let mut pairs = body.colliders().iter().flat_map(|&it| world.contact_pairs_with(it));
    pairs.any(|pair| pair.has_any_active_contact())
}

fn parts_needed(world: &PhysicsWorld) -> u8 {
    let dt = world.integration_parameters.dt;
    let turns = awake(world).map(|(_, body)| (body, body.angvel().length() * dt));
    let too_fast = turns.filter(|&(body, turn)| turn > MAX_TURN && touches_something(world, body));
    too_fast.map(|(_, turn)| ((turn / PART_TURN).ceil() as u8).min(MAX_PARTS)).max().unwrap_or(1)
}

/// Rapier stops any body that has been slow for a while, even if it is speeding up or nothing brakes it.
fn keep_awake(world: &mut PhysicsWorld) {
    let soon = 2.0 * world.integration_parameters.dt;
    let must_stay_awake = |body: &RigidBody| {
        let rest = body.activation();
        let is_dozing = rest.time_since_can_sleep + soon >= rest.time_until_sleep;
        let is_pushed = || body.user_force() != Vector::ZERO || body.user_torque() != Vector::ZERO;
        let is_moving = || body.linvel().length().max(body.angvel().length()) > STILL;
        is_dozing && (is_pushed() || (is_moving() && !touches_something(world, body)))
    };
    let restless = awake(world).filter(|(_, body)| must_stay_awake(body));
    for body in Vec::from_iter(restless.map(|(handle, _)| handle)) {
        world.wake_up(body, true);
    }
}

/// Only rounding pushes a body along Z. That axis is not locked, because rapier has no friction on a
/// surface along which a body is locked.
fn return_to_plane(world: &mut PhysicsWorld) {
    let astray = awake(world).filter(|(_, body)| body.translation().z.abs() > STRAY);
    for handle in Vec::from_iter(astray.map(|(handle, _)| handle)) {
        let body = &mut world.bodies[handle];
        body.set_linvel(body.linvel().with_z(0.0), true);
        let pose = Pose::from_parts(body.translation().with_z(0.0), *body.rotation());
        geometry::put(world, handle, pose);
    }
}
