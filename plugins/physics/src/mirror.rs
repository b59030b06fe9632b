//! Brings rapier's world in line with the scene.

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude as rapier;
use rapier3d::prelude::{
    ColliderHandle, LockedAxes, MassProperties, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle,
    RigidBodyType, SharedShape,
};
use rekindle_api::Scene;
use rekindle_api::prelude::*;
use rekindle_physics_types::{
    CharacterController, Collider, MeshCollider, RigidBody, TileCollider,
};

use crate::parts::{Components, Found, Kind, Mount, Parts};
use crate::records::{Record, Records};
use crate::space::Space;
use crate::tiles::{Grid, TileMap};
use crate::valid::{self, Problem};
use crate::{geometry, shapes, tags};

/// A scale that differs by less than this share is the same one, seen through a turning parent.
const SAME_SCALE: f32 = 1e-5;

/// The entities that are handed to rapier again.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those whose components have changed.
    Edited,
    /// All, because their numbers have another meaning now.
    All,
}

pub struct Mirror<'a> {
    world: &'a mut PhysicsWorld,
    records: &'a mut Records,
    scene: &'a Scene,
    space: Space,
    scope: Scope,
    /// The bodies whose colliders have changed.
    to_weigh: Vec<RigidBodyHandle>,
    /// The colliders that may have gained or lost a seam.
    changed: Vec<ColliderHandle>,
}

impl<'a> Mirror<'a> {
    pub fn new(
        world: &'a mut PhysicsWorld,
        records: &'a mut Records,
        scene: &'a Scene,
        space: Space,
    ) -> Self {
        let (to_weigh, changed) = (Vec::new(), Vec::new());
        Self { world, records, scene, space, scope: Scope::Edited, to_weigh, changed }
    }

    /// Makes every edit, spawn and despawn since the last step take effect. Gives the colliders that are
    /// new, gone, or changed in their shape or their place among the others.
    pub fn run(mut self, scope: Scope) -> Vec<ColliderHandle> {
        self.scope = scope;
        let (scene, mut present) = (self.scene, 0);
        let mut visit = |found: Found<'_>| {
            let known = self.records.get(found.0).filter(|_| scope == Scope::Edited);
            if !known.is_some_and(|record| record.parts.are(found, scene, self.records)) {
                self.update(found.0, Parts::read(found, scene, self.records));
            }
            present += 1;
        };
        // Bodies come first, since colliders are mounted on them.
        type NoBody = (Without<RigidBody>, Without<CharacterController>);
        type Meshes = (With<MeshCollider>, NoBody, Without<Collider>);
        type Tiles = (With<TileCollider>, NoBody, Without<Collider>, Without<MeshCollider>);
        scene.query_ref::<(Components, With<RigidBody>)>().for_each(|it| visit(it.0));
        let characters =
            scene.query_ref::<(Components, With<CharacterController>, Without<RigidBody>)>();
        characters.for_each(|it| visit(it.0));
        scene.query_ref::<(Components, With<Collider>, NoBody)>().for_each(|it| visit(it.0));
        scene.query_ref::<(Components, Meshes)>().for_each(|it| visit(it.0));
        scene.query_ref::<(Components, Tiles)>().for_each(|it| visit(it.0));

        if present < self.records.len() {
            for mut record in self.records.extract(|entity| !takes_part(scene, entity)) {
                self.remove(&mut record);
            }
        }
        self.weigh();
        self.changed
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
        let outcome = valid::parts(&parts).and_then(|place| {
            self.update_body(&mut record, &parts, &place);
            self.update_collider(&mut record, &parts, &place)
        });
        match outcome {
            Ok(()) => record.problem = None,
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

    fn moved(&self, before: &Parts, now: &Parts) -> bool {
        self.scope == Scope::All || before.transform != now.transform || before.frame != now.frame
    }

    fn update_body(&mut self, record: &mut Record, parts: &Parts, place: &Transform) {
        let Some((settings, body_type)) = parts.body_settings() else {
            return self.remove_body(record);
        };
        let (space, pose, is_new) = (self.space, self.space.pose(place), record.body.is_none());
        let handle = record.body.map_or_else(
            || self.world.insert_body(RigidBodyBuilder::new(body_type).pose(pose)),
            Into::into,
        );
        record.body = Some(handle.into());
        if is_new {
            self.to_weigh.push(handle);
        }
        let (before, is_character) = (&record.parts, parts.character.is_some());
        let moved = self.moved(before, parts);
        let body = &mut self.world.bodies[handle];

        let reset = is_new
            || self.scope == Scope::All
            || before.body_settings() != parts.body_settings()
            || before.character.is_some() != is_character;
        let locked_before = if is_new { LockedAxes::all() } else { body.locked_axes() };
        if reset {
            body.user_data =
                tags::of(record.entity) | if is_character { tags::CHARACTER } else { 0 };
            configure_body(body, &settings, body_type, space);
            record.footing = None;
        }
        if moved {
            let is_sent = body_type == RigidBodyType::KinematicPositionBased && !is_character;
            if is_sent && self.scope == Scope::Edited {
                body.set_next_kinematic_position(pose);
            } else {
                body.set_position(pose, true);
            }
        }
        if reset || (moved && body.is_fixed()) {
            self.changed.extend(body.colliders());
        }
        if let Some(velocity) = parts.velocity {
            body.set_linvel(space.vector(velocity.linear), true);
            body.set_angvel(space.spin(velocity.angular), true);
        }
        if reset && body.is_dynamic() {
            stop(body, body.locked_axes() - locked_before);
        }
        if reset || before.force != parts.force {
            body.reset_forces(true);
            body.reset_torques(true);
            body.add_force(space.vector(parts.force.linear), true);
            body.add_torque(space.torque(parts.force.angular), true);
        }
    }

    fn update_collider(
        &mut self,
        record: &mut Record,
        parts: &Parts,
        place: &Transform,
    ) -> Result<(), Problem> {
        let rescaled = (place.scale - record.scale).abs().cmpgt(place.scale * SAME_SCALE).any();
        if rescaled {
            record.scale = place.scale;
        }
        let mount = match (record.body, parts.frame.as_ref().map(|frame| frame.mount)) {
            (Some(own), _) => Some((Some(own), Pose::IDENTITY)),
            (None, Some(Mount::Body(ancestor))) => Some((Some(ancestor), self.space.pose(place))),
            (None, Some(Mount::World) | None) => Some((None, self.space.pose(place))),
            (None, Some(Mount::Absent)) => None,
        };
        let (Some((parent, pose)), Some(surface)) = (mount, parts.surface()) else {
            self.remove_colliders(record);
            return Ok(());
        };
        let before = &record.parts;
        let reshaped = rescaled
            || self.scope == Scope::All
            || (before.collider, &before.form) != (parts.collider, &parts.form)
            || before.surface() != Some(surface)
            || (parts.form.is_some() && before.mirroring() != parts.mirroring());
        let moved = record.body.is_none() && self.moved(before, parts);

        if let Some(Kind::Tiles { cell_size }) = parts.form.as_ref().map(|form| form.kind) {
            let grid =
                Grid::new(parent, pose, cell_size * record.scale * parts.mirroring(), self.space);
            if record.tiles.is_none() {
                valid::warn_of_wide_characters(self.scene, record.entity);
            }
            match record.tiles.as_mut().filter(|map| !reshaped && map.grid.body == parent) {
                Some(map) => map.move_to(grid, self.world, &mut self.changed),
                None => {
                    self.remove_colliders(record);
                    record.tiles = Some(TileMap::new(grid));
                }
            }
            return Ok(());
        }

        let parent = parent.map(RigidBodyHandle::from);
        let is_mounted = |it: &rapier::Collider| it.parent() == parent;
        let mut existing = (record.collider.map(ColliderHandle::from))
            .filter(|&it| self.world.colliders.get(it).is_some_and(is_mounted));
        if reshaped || existing.is_none() {
            let Some(shape) = self.shape(record, parts)? else {
                self.remove_colliders(record);
                return Ok(());
            };
            // Rapier notes how thin a body is, for its sweeps, only when it gets a new collider. A
            // mesh's contacts cannot be carried over to another shape.
            existing = existing.filter(|&it| {
                let old = self.world.colliders[it].shape();
                let has_shrunk = parent.is_some() && shape.ccd_thickness() < old.ccd_thickness();
                !has_shrunk && old.as_trimesh().is_none() && shape.as_trimesh().is_none()
            });
            let Some(handle) = existing else {
                let mut collider = shapes::collider(shape, pose);
                shapes::configure(&mut collider, record.entity, &surface, self.space);
                self.remove_colliders(record);
                let handle = self.world.insert_collider(collider, parent);
                record.collider = Some(handle.into());
                self.note_change(handle, parent);
                return Ok(());
            };
            let collider = &mut self.world.colliders[handle];
            // A new shape also has rapier work out the contacts again, with the new material.
            collider.set_shape(shape);
            shapes::configure(collider, record.entity, &surface, self.space);
            self.note_change(handle, parent);
        }
        if let Some(handle) = existing.filter(|_| moved) {
            geometry::place(&mut self.world.colliders[handle], pose);
            self.note_change(handle, parent);
        }
        Ok(())
    }

    /// The shape of an entity's `Collider` or `MeshCollider`.
    fn shape(&self, record: &Record, parts: &Parts) -> Result<Option<SharedShape>, Problem> {
        match (&parts.form, self.scene.get::<MeshCollider>(record.entity)) {
            (Some(form), Some(mesh)) => {
                shapes::mesh(mesh, record.scale * parts.mirroring(), form.is_dynamic, self.space)
            }
            _ => Ok(parts.collider.map(|it| shapes::simple(it.shape, record.scale, self.space))),
        }
    }

    fn note_change(&mut self, collider: ColliderHandle, body: Option<RigidBodyHandle>) {
        self.changed.push(collider);
        self.to_weigh.extend(body);
    }

    fn remove(&mut self, record: &mut Record) {
        self.remove_colliders(record);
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

    fn remove_colliders(&mut self, record: &mut Record) {
        let pieces = record.tiles.take().into_iter().flat_map(TileMap::into_colliders);
        for id in record.collider.take().into_iter().chain(pieces) {
            self.discard(id.into());
        }
    }

    fn discard(&mut self, handle: ColliderHandle) {
        if let Some(collider) = self.world.remove_collider(handle) {
            self.note_change(handle, collider.parent());
        }
    }

    /// Rapier would leave this to the step, but impulses come before that.
    fn weigh(&mut self) {
        self.to_weigh.sort_unstable_by_key(|handle| handle.into_raw_parts());
        self.to_weigh.dedup();
        for handle in self.to_weigh.drain(..) {
            let Some(body) = self.world.bodies.get_mut(handle) else { continue };
            // Rapier does not move a body without mass.
            let is_bare =
                body.colliders().iter().all(|&it| self.world.colliders[it].density() == 0.0);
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

fn takes_part(scene: &Scene, entity: Entity) -> bool {
    scene.has::<RigidBody>(entity)
        || scene.has::<Collider>(entity)
        || scene.has::<CharacterController>(entity)
        || scene.has::<MeshCollider>(entity)
        || scene.has::<TileCollider>(entity)
}

/// The axes of translation, and then those of rotation.
const AXES: [[LockedAxes; 3]; 2] = [
    [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
    ],
    [LockedAxes::ROTATION_LOCKED_X, LockedAxes::ROTATION_LOCKED_Y, LockedAxes::ROTATION_LOCKED_Z],
];

fn configure_body(
    body: &mut rapier::RigidBody,
    settings: &RigidBody,
    body_type: RigidBodyType,
    space: Space,
) {
    let along = settings.lock_translation & BVec3::new(true, true, !space.is_flat);
    let around = settings.lock_rotation | BVec3::new(space.is_flat, space.is_flat, false);
    let locks = [along, around].into_iter().flat_map(<[bool; 3]>::from).zip(AXES.as_flattened());
    body.set_body_type(body_type, true);
    body.set_gravity_scale(settings.gravity_scale, true);
    body.set_linear_damping(settings.linear_damping);
    body.set_angular_damping(settings.angular_damping);
    body.set_locked_axes(
        locks.filter(|(is_locked, _)| *is_locked).map(|(_, axis)| *axis).collect(),
        true,
    );
    body.enable_ccd(settings.bullet);
    // Rapier would cap the spin at an eighth of a turn in a step, which a small ball passes as it rolls.
    body.set_allow_fast_rotation(true);
    body.wake_up(true);
}

/// Rapier's locks only keep forces away, and leave a body the speed that it has.
fn stop(body: &mut rapier::RigidBody, axes: LockedAxes) {
    let [along, around] =
        AXES.map(|three| Vector::from_array(three.map(|axis| f32::from(!axes.contains(axis)))));
    body.set_linvel(body.linvel() * along, true);
    body.set_angvel(body.angvel() * around, true);
}
