//! Debug lines around the colliders, as the simulation has them.

use rapier3d::math::Vector;
use rapier3d::prelude::{
    DebugColor, DebugRenderBackend, DebugRenderMode, DebugRenderObject, DebugRenderPipeline,
    DebugRenderStyle, RigidBodySet,
};
use rekindle_api::Events;
use rekindle_api::prelude::*;
use rekindle_physics_types::PhysicsSettings;

use crate::Simulation;
use crate::space::Space;

pub fn system() -> impl FnMut(&mut App) {
    let mut shapes =
        DebugRenderPipeline::new(DebugRenderStyle::default(), DebugRenderMode::COLLIDER_SHAPES);
    move |app| {
        if app.resources.get::<PhysicsSettings>().is_some_and(|settings| settings.debug_lines) {
            let simulation = Simulation::of(&mut app.resources);
            let (space, (world, _)) = (simulation.space(), simulation.open());
            let mut pen = Pen { events: &app.events, bodies: &world.bodies, space };
            shapes.render_colliders(&mut pen, &world.bodies, &world.colliders);
        }
    }
}

struct Pen<'a> {
    events: &'a Events,
    bodies: &'a RigidBodySet,
    space: Space,
}

impl DebugRenderBackend for Pen<'_> {
    fn draw_line(&mut self, object: DebugRenderObject, a: Vector, b: Vector, _: DebugColor) {
        let DebugRenderObject::Collider(_, collider) = object else { return };
        let color = match collider.parent().map(|body| &self.bodies[body]) {
            _ if collider.is_sensor() => Color::YELLOW,
            Some(body) if body.is_kinematic() => Color::BLUE,
            Some(body) if body.is_dynamic() && body.is_sleeping() => Color::GREEN,
            Some(body) if body.is_dynamic() => Color::RED,
            _ => Color::WHITE,
        };
        let (from, to) = (self.space.game_vector(a), self.space.game_vector(b));
        if from != to {
            self.events.send(DebugLine::new(from, to, color));
        }
    }
}
