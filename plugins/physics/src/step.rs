//! One fixed step: from the scene to rapier, and back.

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};
use rekindle_api::prelude::*;
use rekindle_physics_types::{Impulse, PhysicsSettings, PhysicsSpace};

use crate::collisions::{self, Findings};
use crate::contacts::{self, Seams};
use crate::mirror::{Mirror, Scope};
use crate::records::Records;
use crate::simulate::Outcome;
use crate::space::Space;
use crate::valid::{self, Problem};
use crate::{Simulation, bullets, character, simulate, tags, tiles, write_back};

/// In metres a second. Rapier's own limit of 400 is within reach of a game that is not in metres.
pub const MAX_SPEED: f32 = 1e6;

pub fn step(app: &mut App) {
    let settings = app.resources.get::<PhysicsSettings>().copied().unwrap_or_default();
    let space = app.resources.get::<PhysicsSpace>().copied().unwrap_or_default();
    let simulation = Simulation::of(&mut app.resources);
    let scope = configure(simulation, &settings, space);
    let space = simulation.space();
    let Simulation { engine, records, touching, seams, .. } = simulation;
    let world = engine.open(|| ());
    world.integration_parameters.dt = app.time.fixed_delta;

    let mut changed = Mirror::new(world, records, &app.scene, space).run(scope);
    for impulse in app.events.read::<Impulse>() {
        match valid::impulse(impulse) {
            Ok(()) => push(world, records, impulse, space),
            Err(problem) => {
                let entity = valid::label(&app.scene, impulse.entity);
                error!("an impulse on {entity} is ignored: {problem}");
            }
        }
    }
    tiles::update(world, records, &app.scene, space, &mut changed);
    let seams = seams.get_or_insert_with(|| Seams::new(world));
    seams.update(world, &changed);
    contacts::watch_bullets(world, &changed);

    let Outcome { before, mut impacts, overflowed } = simulate::run(world, seams, space);
    character::move_all(world, records, &mut app.scene, (&before, space), &mut impacts);
    bullets::sweep(world, &before, &mut impacts);
    Findings { world, before: &before, impacts: &impacts, space }.report(touching, &app.events);

    for entity in overflowed {
        let complaint = "would overflow; give it less extreme sizes, speeds and forces";
        Mirror::new(world, records, &app.scene, space)
            .expel(entity, &Problem::new("Transform", complaint));
    }
    write_back::run(world, records, &mut app.scene, space);
}

/// Takes over the settings, unless they are wrong, and says which entities that concerns.
fn configure(
    simulation: &mut Simulation,
    settings: &PhysicsSettings,
    space: PhysicsSpace,
) -> Scope {
    let former = simulation.space;
    let checked = valid::settings(settings).and(valid::space(&space));
    match &checked {
        Ok(()) => (simulation.bad_setting, simulation.space) = (None, Some(space)),
        Err(problem) => {
            if problem.is_news(&mut simulation.bad_setting) {
                error!("the last good settings stay: {problem}");
            }
            simulation.space.get_or_insert_default();
        }
    }
    let space = simulation.space();
    let (world, _) = simulation.open();
    world.integration_parameters.normalized_max_linear_velocity = MAX_SPEED;
    if checked.is_ok() {
        world.integration_parameters.num_solver_iterations = settings.substeps as usize;
        if world.gravity != space.vector(settings.gravity) {
            world.gravity = space.vector(settings.gravity);
            world.wake_up_all(true);
        }
    }
    if former.is_none() {
        simulation.touching = collisions::known_to_rapier(world);
    }
    if former == simulation.space { Scope::Edited } else { Scope::All }
}

fn push(world: &mut PhysicsWorld, records: &mut Records, impulse: &Impulse, space: Space) {
    let Some(record) = records.get(impulse.entity) else { return };
    let mount = || world.colliders.get(record.collider?.into())?.parent();
    let Some(handle) = record.body.map(RigidBodyHandle::from).or_else(mount) else { return };
    let (body, linear) = (&mut world.bodies[handle], space.vector(impulse.linear));
    if let Some(character) = &mut records.entry(tags::entity(body.user_data)).parts.character {
        character.velocity += impulse.linear / body.mass();
    }
    match impulse.point {
        Some(point) => body.apply_impulse_at_point(linear, space.vector(point), true),
        None => body.apply_impulse(linear, true),
    }
    body.apply_torque_impulse(space.torque(impulse.angular), true);
}
