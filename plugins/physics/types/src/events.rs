//! Events to and from the simulation.

use rekindle_api::prelude::*;

/// Send this to push a dynamic body or a character once, at the next step. Impulses add up.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Impulse {
    /// The body, or one of its colliders. If it is neither, nothing happens.
    pub entity: Entity,
    /// Newton seconds.
    pub linear: Vec3,
    /// Newton metre seconds, around this axis.
    pub angular: Vec3,
    /// Where `linear` strikes, if not at the centre of mass.
    pub point: Option<Vec3>,
}

impl Impulse {
    /// A push through the centre of mass.
    pub const fn new(entity: Entity, linear: Vec3) -> Self {
        Self { entity, linear, angular: Vec3::ZERO, point: None }
    }

    /// The same, striking at a point of the world.
    #[must_use]
    pub const fn at(self, point: Vec3) -> Self {
        Self { point: Some(point), ..self }
    }

    /// The same, with a twist.
    #[must_use]
    pub const fn with_angular(self, angular: Vec3) -> Self {
        Self { angular, ..self }
    }
}

/// Two colliders have come to touch, and at least one of them is not fixed.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CollisionStarted {
    /// One collider's entity.
    pub a: Entity,
    /// The other's.
    pub b: Entity,
    /// Whether either is a sensor. If so, the fields below are zero.
    pub sensor: bool,
    /// Where they touch.
    pub point: Vec3,
    /// The direction from `a` to `b` there, of length 1.
    pub normal: Vec3,
    /// How fast they were closing along it.
    pub speed: f32,
}

/// Two colliders no longer touch. Either entity may be gone by now.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CollisionEnded {
    /// One collider's entity.
    pub a: Entity,
    /// The other's.
    pub b: Entity,
    /// Whether either is a sensor.
    pub sensor: bool,
}

/// Each [`CollisionStarted`] and [`CollisionEnded`] again, in one line.
///
/// A pair has at most one of those in a step. A frame can have several steps, so a system outside the
/// fixed phases reads this to know their order.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub enum CollisionChange {
    /// Two colliders have come to touch.
    Started(CollisionStarted),
    /// They no longer do.
    Ended(CollisionEnded),
}

impl CollisionStarted {
    /// The normal, turned so that it points at `entity`. It points up for one that has landed.
    pub fn normal_towards(&self, entity: Entity) -> Vec3 {
        if entity == self.a { -self.normal } else { self.normal }
    }

    /// What `entity` has met, if it is one of the two.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        other(self.a, self.b, entity)
    }
}

impl CollisionEnded {
    /// What `entity` has left, if it is one of the two.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        other(self.a, self.b, entity)
    }
}

fn other(a: Entity, b: Entity, entity: Entity) -> Option<Entity> {
    if entity == a { Some(b) } else { (entity == b).then_some(a) }
}
