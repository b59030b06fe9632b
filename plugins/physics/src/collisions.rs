//! Which entities touch, and the events when that changes.
//!
//! Rapier's own events tell of colliders that are only near, and of each piece of a tile map.

use std::sync::Mutex;

use rapier3d::math::Vector;
use rapier3d::prelude::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactPair, EventHandler, PhysicsWorld,
    RigidBodySet, SoftBodySet, SoftBodyTearEvent,
};
use rekindle_api::Events;
use rekindle_api::prelude::*;
use rekindle_physics_types::{CollisionChange, CollisionEnded, CollisionStarted};

use crate::before::Before;
use crate::space::{Space, from_rapier};
use crate::tags;

/// Colliders come to touch within this many metres.
const NEAR: f32 = 0.005;
/// They part beyond this many, so that a gap which wavers gives no flood of events.
const APART: f32 = 0.01;

/// Two entities that touch. `a` is the lesser.
#[derive(Reflect, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Touch {
    a: Entity,
    b: Entity,
    sensor: bool,
}

impl Touch {
    fn new(colliders: &ColliderSet, one: ColliderHandle, other: ColliderHandle) -> Self {
        let (one, other) = (&colliders[one], &colliders[other]);
        let [a, b] = [one, other].map(|it| tags::entity(it.user_data));
        Self { a: a.min(b), b: a.max(b), sensor: one.is_sensor() || other.is_sensor() }
    }
}

/// A meeting in this step that rapier's contacts need not show.
#[derive(Clone, Copy)]
pub struct Impact {
    pub colliders: [ColliderHandle; 2],
    pub point: Vector,
    /// From the first collider to the second.
    pub normal: Vector,
    pub speed: f32,
}

/// Where the details of a touch are found, should it be a new one.
#[derive(Clone, Copy)]
enum Source<'a> {
    Impact(&'a Impact),
    Contact(&'a ContactPair),
    Sensor,
}

/// What a step has found.
pub struct Findings<'a> {
    pub world: &'a PhysicsWorld,
    pub before: &'a Before,
    pub impacts: &'a [Impact],
    pub space: Space,
}

impl Findings<'_> {
    /// Brings `touching`, which is in order, up to date, and sends an event for each difference.
    pub fn report(&self, touching: &mut Vec<Touch>, events: &Events) {
        let found = self.gather(touching);
        let mut old =
            std::mem::replace(touching, Vec::with_capacity(found.len())).into_iter().peekable();
        let (mut ended, mut started) = (Vec::new(), Vec::new());
        for (touch, source) in found {
            let pair = |it: &Touch| (it.a, it.b);
            while let Some(gone) = old.next_if(|it| pair(it) < pair(&touch)) {
                ended.push(gone);
            }
            match old.next_if(|it| pair(it) == pair(&touch)) {
                Some(known) if known == touch => touching.push(touch),
                // One has become a sensor, or ceased to be. The new touch starts in the next step,
                // so that its event cannot be taken to come before this end.
                Some(known) => ended.push(known),
                None => {
                    touching.push(touch);
                    started.push(self.start(touch, source));
                }
            }
        }
        for Touch { a, b, sensor } in ended.into_iter().chain(old) {
            let mut event = CollisionEnded::default();
            (event.a, event.b, event.sensor) = (a, b, sensor);
            events.send(event);
            events.send(CollisionChange::Ended(event));
        }
        for event in started {
            events.send(event);
            events.send(CollisionChange::Started(event));
        }
    }

    /// The contacts that touch now, which a further part of the step may end.
    pub fn contacts(&self) -> impl Iterator<Item = Impact> {
        let pairs = self.world.narrow_phase.contact_pairs();
        pairs.filter(|pair| self.gap(pair) <= NEAR).filter_map(|pair| self.deepest(pair))
    }

    /// All that touch now, in order.
    fn gather(&self, touching: &[Touch]) -> Vec<(Touch, Source<'_>)> {
        let PhysicsWorld { colliders, narrow_phase, .. } = self.world;
        let mut found = Vec::with_capacity(touching.len());
        for impact in self.impacts {
            let [one, other] = impact.colliders;
            found.push((Touch::new(colliders, one, other), Source::Impact(impact)));
        }
        for pair in narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            let touch = Touch::new(colliders, pair.collider1, pair.collider2);
            let gap = self.gap(pair);
            if gap <= NEAR || (gap <= APART && touching.binary_search(&touch).is_ok()) {
                found.push((touch, Source::Contact(pair)));
            }
        }
        for (one, other, _) in narrow_phase.intersection_pairs().filter(|pair| pair.2) {
            found.push((Touch::new(colliders, one, other), Source::Sensor));
        }
        found.sort_by_key(|(touch, _)| (touch.a, touch.b));
        found.dedup_by_key(|(touch, _)| (touch.a, touch.b));
        found
    }

    /// The metres between two colliders when the step began, or 0 if one has pushed the other since.
    fn gap(&self, pair: &ContactPair) -> f32 {
        let contacts = || {
            pair.solver_manifolds().iter().flat_map(|manifold| {
                let solved = manifold.data.solver_contacts.iter();
                solved.map(move |it| (manifold, &manifold.points[it.contact_indices()[0] as usize]))
            })
        };
        if contacts().any(|(_, contact)| contact.data.impulse > 0.0) {
            return 0.0;
        }
        // The distance in a contact is stale, since rapier keeps contacts while their bodies move little.
        let [one, other] =
            [pair.collider1, pair.collider2].map(|it| self.before.pose(&self.world.colliders[it]));
        let gaps = contacts().map(|(manifold, contact)| {
            (other * contact.local_p2 - one * contact.local_p1).dot(manifold.data.normal)
        });
        gaps.fold(f32::MAX, f32::min)
    }

    fn start(&self, touch: Touch, source: Source<'_>) -> CollisionStarted {
        let mut event = CollisionStarted::default();
        (event.a, event.b, event.sensor) = (touch.a, touch.b, touch.sensor);
        let impact = match source {
            Source::Impact(impact) if !touch.sensor => Some(*impact),
            Source::Contact(pair) => self.deepest(pair),
            Source::Impact(_) | Source::Sensor => None,
        };
        if let Some(Impact { colliders: [first, _], point, normal, speed }) = impact {
            let is_from_a = tags::entity(self.world.colliders[first].user_data) == touch.a;
            event.point = self.space.game_vector(point);
            event.normal = from_rapier(if is_from_a { normal } else { -normal });
            event.speed = self.space.units(speed.max(0.0));
        }
        event
    }

    fn deepest(&self, pair: &ContactPair) -> Option<Impact> {
        let (manifold, deepest) = pair.find_deepest_contact()?;
        let colliders = [pair.collider1, pair.collider2];
        let both = colliders.map(|it| &self.world.colliders[it]);
        let pose = self.before.pose(both[0]);
        let (point, normal) = (pose * deepest.local_p1, pose.rotation * manifold.local_n1);
        let [first, second] = both.map(|it| self.before.velocity(&self.world.bodies, it, point));
        Some(Impact { colliders, point, normal, speed: (first - second).dot(normal) })
    }
}

/// The touches of a world that comes without a list of them: those for which rapier has sent a start.
pub fn known_to_rapier(world: &PhysicsWorld) -> Vec<Touch> {
    let contacts = world.narrow_phase.contact_pairs();
    let contacts = contacts.map(|it| (it.collider1, it.collider2, it.has_any_active_contact()));
    let mut all: Vec<_> = (contacts.chain(world.narrow_phase.intersection_pairs()))
        .filter(|&(a, b, met)| met && world.colliders.contains(a) && world.colliders.contains(b))
        .map(|(one, other, _)| Touch::new(&world.colliders, one, other))
        .collect();
    all.sort_unstable();
    all
}

/// Gathers the sensors that are entered during a step. Those that a fast body has left again by its end
/// show nowhere else.
#[derive(Default)]
pub struct Entries(Mutex<Vec<Impact>>);

impl Entries {
    pub fn into_impacts(self) -> Vec<Impact> {
        self.0.into_inner().expect("a panic has ended the step")
    }
}

impl EventHandler for Entries {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        if event.started() && event.sensor() {
            let colliders = [event.collider1(), event.collider2()];
            let entry = Impact { colliders, point: Vector::ZERO, normal: Vector::ZERO, speed: 0.0 };
            self.0.lock().expect("a panic has ended the step").push(entry);
        }
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        _: f32,
    ) {
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
