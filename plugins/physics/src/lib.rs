//! Rigid bodies, characters, colliders and raycasts, simulated by rapier.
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

mod before;
mod bullets;
mod casts;
mod character;
mod collisions;
mod contacts;
mod engine;
mod geometry;
mod mirror;
mod outlines;
mod parts;
mod raycast;
mod records;
mod shapes;
mod simulate;
mod space;
mod step;
mod tags;
mod tiles;
mod valid;
mod write_back;

use rekindle_api::prelude::*;
use rekindle_physics_types::{
    CharacterController, Collider, CollisionChange, CollisionEnded, CollisionStarted, Force,
    Impulse, MeshCollider, OneWay, PhysicsSettings, PhysicsSpace, RigidBody, TileCollider,
    Velocity,
};

use collisions::Touch;
use contacts::Seams;
use engine::Engine;
use records::Records;
use space::Space;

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
        app.register_type::<CharacterController>().register_type::<OneWay>();
        app.register_type::<MeshCollider>().register_type::<TileCollider>();
        app.events.register::<Impulse>();
        app.events.register::<CollisionStarted>();
        app.events.register::<CollisionEnded>();
        app.events.register::<CollisionChange>();
        app.init_resource::<PhysicsSettings>().init_resource::<PhysicsSpace>();
        app.insert_resource(Simulation::default());

        app.add_system(Schedule::PostFixed, step::step).named("physics.step");
        app.add_system(Schedule::PostUpdate, outlines::system()).named("physics.debug_lines");
        app.add_service(raycast::cast);
    }
}

export_module!(Physics);

/// Compiles the examples of the manual's page.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
struct Manual;

/// All that one step hands to the next. Contacts, sleep and the solver's last guesses are in it, so
/// a game that is reloaded or restored goes on exactly as it would have.
#[derive(Reflect, Default)]
struct Simulation {
    #[reflect(serde)]
    engine: Engine,
    records: Records,
    /// The part of the settings that was last reported as wrong.
    bad_setting: Option<String>,
    /// The space that the bodies and colliders were made for, once a step has seen to that.
    space: Option<PhysicsSpace>,
    /// The pairs whose collision has started and not ended, in order.
    touching: Vec<Touch>,
    #[reflect(skip)]
    seams: Option<Seams>,
}

impl Simulation {
    /// The game's simulation, which is made anew if someone has removed it.
    fn of(resources: &mut rekindle_api::Resources) -> &mut Self {
        if !resources.contains::<Self>() {
            resources.insert(Self::default());
        }
        resources.get_mut().expect("it is there now")
    }

    fn space(&self) -> Space {
        Space::new(self.space.unwrap_or_default())
    }

    fn open(&mut self) -> (&mut rapier3d::prelude::PhysicsWorld, &mut Records) {
        let world = self.engine.open(|| (self.records, self.seams) = (Records::default(), None));
        self.records.index();
        (world, &mut self.records)
    }
}
