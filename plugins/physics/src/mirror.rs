//! Brings rapier's world in line with the scene.

use rapier3d::math::Vector;
use rapier3d::prelude as rapier;
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, CoefficientCombineRule, ColliderBuilder, ColliderHandle,
    MassProperties, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
};
use rekindle_api::Scene;
use rekindle_api::prelude::*;
use rekindle_physics_types::{Collider, RigidBody};

use crate::convert::{self, vector};
use crate::parts::{Components, Found, Mount, Parts};
use crate::records::{Record, Records};
use crate::valid::{self, Problem};

/// A scale that differs by less than this share is the same one, seen through a turning parent.
const SAME_SCALE: f32 = 1e-5;

pub struct Mirror<'a> {
    world: &'a mut PhysicsWorld,
    records: &'a mut Records,
    scene: &'a Scene,
    /// The bodies whose colliders have changed.
    to_weigh: Vec<RigidBodyHandle>,
}

impl<'a> Mirror<'a> {
    pub fn new(world: &'a mut PhysicsWorld, records: &'a mut Records, scene: &'a Scene) -> Self {
        Self { world, records, scene, to_weigh: Vec::new() }
    }

    /// Makes every edit, spawn and despawn since the last step take effect.
    pub fn run(mut self) {
        let (scene, mut present) = (self.scene, 0);
        let mut visit = |found: Found<'_>| {
            let known = self.records.get(found.0);
            if !known.is_some_and(|record| record.parts.are(found, scene, self.records)) {
                self.update(found.0, Parts::read(found, scene, self.records));
            }
            present += 1;
        };
        // Bodies come first, since colliders are mounted on them.
        scene.query_ref::<(Components, With<RigidBody>)>().for_each(|it| visit(it.0));
        let loose = scene.query_ref::<(Components, With<Collider>, Without<RigidBody>)>();
        loose.for_each(|it| visit(it.0));

        if present < self.records.len() {
            let gone = |entity| !scene.has::<RigidBody>(entity) && !scene.has::<Collider>(entity);
            for mut record in self.records.extract(gone) {
                self.remove(&mut record);
            }
        }
        self.weigh();
    }

    /// Takes out an entity that rapier could not simulate, until its components change.
    pub fn expel(mut self, entity: Entity, problem: &Problem) {
        let mut record = self.records.entry(entity).clone();
        self.leave_out(&mut record, problem);
        *self.records.entry(entity) = record;
        self.weigh();
    }

    fn update(&mut self, entity: Entity, parts: Parts) {
        let mut record = self.records.entry(entity).clone();
        match valid::parts(&parts) {
            Ok(place) => {
                record.problem = None;
                self.update_body(&mut record, &parts, &place);
                self.update_collider(&mut record, &parts, &place);
            }
            Err(problem) => self.leave_out(&mut record, &problem),
        }
        record.parts = parts;
        *self.records.entry(entity) = record;
    }

    fn leave_out(&mut self, record: &mut Record, problem: &Problem) {
        self.remove(record);
        if problem.is_news(&mut record.problem) {
            let entity = valid::label(self.scene, record.entity);
            error!("{entity} is left out of the simulation until it is mended: {problem}");
        }
    }

    fn update_body(&mut self, record: &mut Record, parts: &Parts, place: &Transform) {
        let (Some(settings), Some(body_type)) = (parts.body, parts.body_type()) else {
            return self.remove_body(record);
        };
        let is_new = record.body.is_none();
        let handle = record.body.map_or_else(
            || {
                let body = RigidBodyBuilder::new(body_type).pose(convert::pose(place));
                self.world.insert_body(body.user_data(convert::user_data(record.entity)))
            },
            Into::into,
        );
        record.body = Some(handle.into());
        if is_new {
            self.to_weigh.push(handle);
        }
        let (body, before) = (&mut self.world.bodies[handle], &record.parts);

        let reset = is_new || before.body != parts.body || body.body_type() != body_type;
        if reset {
            configure_body(body, &settings, body_type);
        }
        if moved(before, parts) {
            match body_type {
                RigidBodyType::KinematicPositionBased => {
                    body.set_next_kinematic_position(convert::pose(place));
                }
                _ => body.set_position(convert::pose(place), true),
            }
        }
        if let Some(velocity) = parts.velocity {
            body.set_linvel(vector(velocity.linear), true);
            body.set_angvel(vector(velocity.angular), true);
        }
        if reset || before.force != parts.force {
            body.reset_forces(true);
            body.reset_torques(true);
            body.add_force(vector(parts.force.linear), true);
            body.add_torque(vector(parts.force.angular), true);
        }
    }

    fn update_collider(&mut self, record: &mut Record, parts: &Parts, place: &Transform) {
        let rescaled = (place.scale - record.scale).abs().cmpgt(place.scale * SAME_SCALE).any();
        if rescaled {
            record.scale = place.scale;
        }
        let (parent, place) = match (record.body, parts.frame.as_ref().map(|frame| frame.mount)) {
            (Some(own), _) => (Some(own.into()), &Transform::IDENTITY),
            (None, Some(Mount::Body(ancestor))) => (Some(ancestor.into()), place),
            (None, Some(Mount::World) | None) => (None, place),
            (None, Some(Mount::Absent)) => return self.remove_collider(record),
        };
        let Some(settings) = &parts.collider else { return self.remove_collider(record) };
        let shape = || convert::shape(settings.shape, record.scale);

        let existing = record.collider.map(ColliderHandle::from);
        let is_mounted = |it: &rapier::Collider| it.parent() == parent;
        let Some(handle) =
            existing.filter(|&it| self.world.colliders.get(it).is_some_and(is_mounted))
        else {
            let mut collider = new_collider(record.entity, shape(), place);
            configure_collider(&mut collider, settings, parts.layer);
            self.remove_collider(record);
            record.collider = Some(self.world.insert_collider(collider, parent).into());
            return self.to_weigh.extend(parent);
        };

        let before = &record.parts;
        if rescaled || before.collider != parts.collider || before.layer != parts.layer {
            let collider = &mut self.world.colliders[handle];
            // A new shape also has rapier work out the contacts again, with the new material.
            collider.set_shape(shape());
            configure_collider(collider, settings, parts.layer);
            self.to_weigh.extend(parent);
        }
        if record.body.is_none() && moved(before, parts) {
            let collider = &mut self.world.colliders[handle];
            match parent {
                Some(_) => collider.set_position_wrt_parent(convert::pose(place)),
                None => collider.set_position(convert::pose(place)),
            }
            self.to_weigh.extend(parent);
        }
    }

    fn remove(&mut self, record: &mut Record) {
        self.remove_collider(record);
        self.remove_body(record);
    }

    /// Its descendants' colliders go too. Their mounts have changed, so they are made again.
    fn remove_body(&mut self, record: &mut Record) {
        let Some(handle) = record.body.take().map(RigidBodyHandle::from) else { return };
        for collider in self.world.bodies[handle].colliders().to_vec() {
            self.discard(collider);
        }
        self.world.remove_body(handle);
    }

    fn remove_collider(&mut self, record: &mut Record) {
        if let Some(id) = record.collider.take() {
            self.discard(id.into());
        }
    }

    fn discard(&mut self, handle: ColliderHandle) {
        if let Some(collider) = self.world.remove_collider(handle) {
            self.records.removed.push((handle.into(), convert::from_user_data(collider.user_data)));
            self.to_weigh.extend(collider.parent());
        }
    }

    /// Rapier would leave this to the step, but impulses come before that.
    fn weigh(mut self) {
        self.to_weigh.sort_unstable_by_key(|handle| handle.into_raw_parts());
        self.to_weigh.dedup();
        for handle in self.to_weigh {
            let Some(body) = self.world.bodies.get_mut(handle) else { continue };
            // Rapier does not move a body without mass.
            let is_bare = body.colliders().is_empty();
            if is_bare || body.mass_properties().additional_local_mprops.is_some() {
                let mass = f32::from(is_bare);
                let own = MassProperties::new(Vector::ZERO, mass, Vector::splat(mass));
                body.set_additional_mass_properties(own, true);
            }
            body.recompute_mass_properties_from_colliders(&self.world.colliders);
            body.wake_up(true);
        }
    }
}

fn moved(before: &Parts, now: &Parts) -> bool {
    before.transform != now.transform || before.frame != now.frame
}

fn configure_body(body: &mut rapier::RigidBody, settings: &RigidBody, body_type: RigidBodyType) {
    body.set_body_type(body_type, true);
    body.set_gravity_scale(settings.gravity_scale, true);
    body.set_linear_damping(settings.linear_damping);
    body.set_angular_damping(settings.angular_damping);
    body.set_locked_axes(convert::locked_axes(settings), true);
    body.enable_ccd(settings.bullet);
    body.wake_up(true);
}

fn new_collider(entity: Entity, shape: rapier::SharedShape, place: &Transform) -> rapier::Collider {
    ColliderBuilder::new(shape)
        .position(convert::pose(place))
        .user_data(convert::user_data(entity))
        .active_events(ActiveEvents::COLLISION_EVENTS)
        .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
        .friction_combine_rule(CoefficientCombineRule::Min)
        .restitution_combine_rule(CoefficientCombineRule::Max)
        .build()
}

fn configure_collider(collider: &mut rapier::Collider, settings: &Collider, layer: Layer) {
    collider.set_sensor(settings.sensor);
    collider.set_friction(settings.friction);
    collider.set_restitution(settings.restitution);
    collider.set_density(settings.density);
    collider.set_collision_groups(convert::groups(layer, settings.collides_with));
}
