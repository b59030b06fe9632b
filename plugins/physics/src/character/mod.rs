//! Moves each `CharacterController`, after rapier's step has moved all that it can stand on.

mod surroundings;
mod walk;

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, RigidBodyHandle};
use rekindle_api::Scene;
use rekindle_api::prelude::*;
use rekindle_physics_types::CharacterController;

use crate::before::Before;
use crate::collisions::Impact;
use crate::contacts::one_way;
use crate::records::{Id, Records};
use crate::space::{Space, from_rapier, to_rapier};
use crate::step::MAX_SPEED;
use crate::{geometry, tags};
use surroundings::{Hit, Surroundings};
use walk::{Legs, Stance};

/// What a character stood on after its last step, by which it follows that.
#[derive(Reflect, Clone, Copy)]
pub struct Footing {
    collider: Id,
    /// Its feet, in that collider's space.
    local: Vec3,
    /// The same point in the world, at that time.
    world: Vec3,
}

pub fn move_all(
    world: &mut PhysicsWorld,
    records: &mut Records,
    scene: &mut Scene,
    (before, space): (&Before, Space),
    impacts: &mut Vec<Impact>,
) {
    for (entity, component) in scene.query::<(Entity, &mut CharacterController)>() {
        let record = records.entry(entity);
        let (Some(body), Some(collider), Some(character)) =
            (record.body, record.collider, record.parts.character.as_deref_mut())
        else {
            continue;
        };
        let (body, collider) = (RigidBodyHandle::from(body), ColliderHandle::from(collider));
        let pushed = space.vector(record.parts.force.linear) / world.bodies[body].mass();
        let walker = Walker { world, before, space, body, collider };
        walker.step(character, pushed, &mut record.footing, impacts);
        *component = *character;
    }
}

/// One character in one step.
struct Walker<'a> {
    world: &'a mut PhysicsWorld,
    before: &'a Before,
    space: Space,
    body: RigidBodyHandle,
    collider: ColliderHandle,
}

impl Walker<'_> {
    /// `pushed` is its acceleration besides gravity.
    fn step(
        mut self,
        character: &mut CharacterController,
        pushed: Vector,
        footing: &mut Option<Footing>,
        impacts: &mut Vec<Impact>,
    ) {
        let (dt, up) = (self.world.integration_parameters.dt, self.up(character));
        let own = &self.world.colliders[self.collider];
        let (origin, skin) = (own.translation(), surroundings::skin(own.shape()));
        let height = geometry::extent(own.shape(), own.position(), up)
            + geometry::extent(own.shape(), own.position(), -up);

        let gained = (self.world.gravity * character.gravity_scale + pushed) * dt;
        let velocity = (self.space.vector(character.velocity) + gained).clamp_length_max(MAX_SPEED);
        let way = (velocity - gained / 2.0).clamp_length_max(MAX_SPEED) * dt;
        let (mut rise, level) = (way.dot(up), way.reject_from_normalized(up));

        // One that the game has put elsewhere must not follow its old ground, which may have been too.
        let feet = origin - up * height / 2.0;
        footing.take_if(|it| to_rapier(it.world).distance(feet) > height / 2.0);
        let platform =
            footing.and_then(|it| Some((self.world.colliders.get(it.collider.into())?, it)));
        let carried = platform.map_or(Vector::ZERO, |(collider, footing)| {
            self.space
                .flatten(collider.position() * to_rapier(footing.local) - to_rapier(footing.world))
        });
        if character.drop_through
            && rise <= 0.0
            && platform.is_some_and(|it| tags::is_one_way(it.0))
        {
            // Deep enough that the platform does not catch it again in the next step.
            rise -= 2.0 * skin;
        }

        let reach =
            carried.length() + way.length() * (1.0 + character.max_slope.tan()) + 2.0 * height;
        let solid = |it: &Collider| self.is_solid(it, character, carried);
        let around =
            Surroundings::new(self.world, own, reach, (up, character.max_slope), self.space, solid);
        let max_step = character.max_step * height;
        let legs = Legs { around: &around, up, max_slope: character.max_slope, max_step };

        let mut shoves = Vec::new();
        let at = around.slide(
            Vector::ZERO,
            carried,
            footing.map(|it| it.collider.into()),
            &mut Vec::new(),
        );
        let freed = self.leave_overlaps(&around, at, &mut shoves);
        // Inside a seam, each side's shortest way out leads into the other. Up is the next best.
        let lifts = (1..=8u8).map(|eighths| at + up * height * f32::from(eighths) / 8.0);
        let Some(at) = std::iter::once(freed).chain(lifts).find(|&at| !self.is_buried(&around, at))
        else {
            (character.velocity, character.wall_normal, *footing) = (Vec3::ZERO, Vec3::ZERO, None);
            impacts.extend(shoves.iter().map(|hit| self.impact(hit, origin, velocity)));
            return self.tell_of_ground(character, None);
        };
        let stands = footing.is_some() && rise <= 0.0;
        let stance = match stands.then(|| legs.settle(at, skin)).flatten() {
            Some((at, ground)) => legs.walk(at, ground, level),
            None => legs.fly(at, level, rise),
        };

        for hit in stance.ground.iter().chain(&stance.hits).chain(&shoves) {
            impacts.push(self.impact(hit, origin, velocity));
        }
        let mut walls = stance.hits.iter().filter_map(|hit| legs.wall(hit.normal));
        character.wall_normal = walls.next_back().map_or(Vec3::ZERO, from_rapier);
        let velocity = self.run_into(&legs, &stance, velocity);
        character.velocity = self.space.game_vector(velocity);
        *footing = self.arrive(&stance, feet, skin);
        self.tell_of_ground(character, stance.ground);
    }

    /// Pushes what the character has met with this velocity, and gives what is left of it.
    fn run_into(&mut self, legs: &Legs<'_>, stance: &Stance, arrival: Vector) -> Vector {
        let mut velocity = arrival;
        for hit in &stance.hits {
            let wall = legs.wall(hit.normal);
            let Some(normal) = wall.or(legs.is_ceiling(hit.normal).then_some(-legs.up)) else {
                continue;
            };
            let gives_way = self.push(hit.collider, -normal, arrival);
            if wall.is_none() || !gives_way {
                velocity -= normal * velocity.dot(normal).min(0.0);
            }
        }
        if stance.ground.is_some() { velocity.reject_from_normalized(legs.up) } else { velocity }
    }

    /// Against its gravity. In a plane without gravity, as seen from above, all obstacles are walls.
    fn up(&self, character: &CharacterController) -> Vector {
        let sign = if character.gravity_scale < 0.0 { 1.0 } else { -1.0 };
        let weightless = if self.space.is_flat { Vector::Z } else { Vector::Y };
        (self.world.gravity * sign).normalize_or(weightless)
    }

    /// Whether a collider stops the character in this step.
    fn is_solid(&self, other: &Collider, character: &CharacterController, carried: Vector) -> bool {
        let own = &self.world.colliders[self.collider];
        let holds_it = || {
            let velocity = self.before.velocity(&self.world.bodies, other, own.translation());
            let travel = velocity * self.world.integration_parameters.dt;
            let slack = surroundings::skin(own.shape())
                + (travel - carried).dot(one_way::up(other)).max(0.0);
            let pose = Pose::from_translation(carried) * own.position();
            !character.drop_through && one_way::is_above(other, own.shape(), &pose, slack)
        };
        other.parent() != Some(self.body)
            && !own.is_sensor()
            && !other.is_sensor()
            && own.collision_groups().test(other.collision_groups())
            && (!tags::is_one_way(other) || holds_it())
    }

    /// Gets out of what has moved into the character, or what it has been put in. It is never pushed
    /// into anything else, and rapier moves dynamic bodies out of it instead.
    fn leave_overlaps(
        &self,
        around: &Surroundings,
        mut at: Vector,
        shoves: &mut Vec<Hit>,
    ) -> Vector {
        for _ in 0..4 {
            let counts = |(depth, hit): &(f32, Hit)| {
                let body =
                    self.world.colliders[hit.collider].parent().map(|it| &self.world.bodies[it]);
                match body {
                    Some(body) if body.is_dynamic() => false,
                    Some(body) if body.is_kinematic() => *depth > around.skin / 8.0,
                    // At the foot of a ramp, the skin is squeezed a little.
                    _ => *depth > around.skin / 2.0,
                }
            };
            let deepest = around.overlaps(at).filter(counts).max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((depth, hit)) = deepest else { break };
            at = around.slide(at, hit.normal * depth, Some(hit.collider), &mut Vec::new());
            shoves.push(hit);
        }
        at
    }

    /// Whether something fixed reaches through the character's skin.
    fn is_buried(&self, around: &Surroundings, at: Vector) -> bool {
        around.overlaps(at).any(|(depth, hit)| {
            depth > around.skin
                && geometry::is_fixed(&self.world.bodies, &self.world.colliders[hit.collider])
        })
    }

    fn impact(&self, hit: &Hit, origin: Vector, velocity: Vector) -> Impact {
        let (other, point) = (&self.world.colliders[hit.collider], origin + hit.point);
        let speed =
            (self.before.velocity(&self.world.bodies, other, point) - velocity).dot(hit.normal);
        Impact { colliders: [hit.collider, self.collider], point, normal: hit.normal, speed }
    }

    /// Gives a collider's body the push of a character that runs into it, and says whether it is dynamic.
    fn push(&mut self, other: ColliderHandle, direction: Vector, velocity: Vector) -> bool {
        let own_mass = self.world.bodies[self.body].mass();
        let other = self.world.colliders[other].parent();
        let Some(other) = other.filter(|&it| self.world.bodies[it].is_dynamic()) else {
            return false;
        };
        let other = &mut self.world.bodies[other];
        let closing = (velocity - other.linvel()).dot(direction).max(0.0);
        let shared_mass = own_mass * other.mass() / (own_mass + other.mass());
        other.apply_impulse(direction * closing * shared_mass, true);
        true
    }

    /// Moves the body, whose feet were at `feet`, and gives its new footing.
    fn arrive(&mut self, stance: &Stance, feet: Vector, skin: f32) -> Option<Footing> {
        // Finding the same ground again gives a slightly different answer each time.
        let way = if stance.at.length() > skin / 200.0 { stance.at } else { Vector::ZERO };
        if way != Vector::ZERO {
            let pose = Pose::from_translation(way) * self.world.bodies[self.body].position();
            geometry::put(self.world, self.body, pose);
        }
        let collider = stance.ground?.collider;
        let pose = self.world.colliders[collider].position();
        let local = pose.inverse_transform_point(feet + way);
        Some(Footing {
            collider: collider.into(),
            local: from_rapier(local),
            world: from_rapier(pose * local),
        })
    }

    fn tell_of_ground(&self, character: &mut CharacterController, ground: Option<Hit>) {
        let entity = |hit: Hit| tags::entity(self.world.colliders[hit.collider].user_data);
        let dt = self.world.integration_parameters.dt;
        character.grounded = ground.is_some();
        character.ground = ground.map_or(Entity::NONE, entity);
        character.ground_normal = ground.map_or(Vec3::ZERO, |hit| from_rapier(hit.normal));
        character.air_time = if character.grounded { 0.0 } else { character.air_time + dt };
    }
}
