//! Rigid bodies, colliders and raycasts, simulated by rapier.
//!
//! Games depend on [`rekindle_physics_types`], and need this crate only to link the module into a
//! test or a program of their own.
//!
//! ```
//! use rekindle::prelude::*;
//! use rekindle_physics::Physics;
//! use rekindle_physics_types::RigidBody;
//!
//! let mut app = App::new();
//! app.add_module(Physics);
//! let stone = app.scene.spawn("stone", (Transform::IDENTITY, RigidBody::DYNAMIC));
//! app.update(0.1);
//! assert!(app.scene.get::<Transform>(stone).unwrap().translation.y < 0.0);
//! ```

mod collisions;
mod convert;
mod engine;
mod mirror;
mod outlines;
mod parts;
mod raycast;
mod records;
mod step;
mod valid;

use rekindle_api::prelude::*;
use rekindle_physics_types::{
    Collider, CollisionEnded, CollisionStarted, Force, Impulse, PhysicsSettings, RigidBody,
    Velocity,
};

use engine::Engine;
use records::Records;

/// The module `physics`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Physics;

impl Module for Physics {
    fn name(&self) -> &'static str {
        "physics"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<RigidBody>().register_type::<Collider>();
        app.register_type::<Velocity>().register_type::<Force>();
        app.events.register::<Impulse>();
        app.events.register::<CollisionStarted>();
        app.events.register::<CollisionEnded>();
        app.init_resource::<PhysicsSettings>().insert_resource(Simulation::default());

        app.add_system(Schedule::PostFixed, step::step).named("physics.step");
        app.add_system(Schedule::PostUpdate, outlines::system()).named("physics.debug_lines");
        app.add_service(raycast::cast);
    }
}

export_module!(Physics);

/// All that one step hands to the next. Contacts, sleep and the solver's last guesses are in it, so
/// a game that is reloaded or restored goes on exactly as it would have.
#[derive(Reflect, Default)]
struct Simulation {
    #[reflect(serde)]
    engine: Engine,
    records: Records,
    /// The part of the settings that was last reported as wrong.
    bad_setting: Option<String>,
}

impl Simulation {
    /// The game's simulation, which is made anew if someone has removed it.
    fn of(resources: &mut rekindle_api::Resources) -> &mut Self {
        if !resources.contains::<Self>() {
            resources.insert(Self::default());
        }
        resources.get_mut().expect("it is there now")
    }

    fn open(&mut self) -> (&mut rapier3d::prelude::PhysicsWorld, &mut Records) {
        let world = self.engine.open(|| self.records = Records::default());
        self.records.index();
        (world, &mut self.records)
    }
}
