//! What rapier's bodies and colliders carry for us: their entity, and flags above its 64 bits.

use rapier3d::prelude::{Collider, RigidBody};
use rekindle_api::prelude::*;

/// A collider that stops only what comes down on it.
pub const ONE_WAY: u128 = 1 << 64;
/// A collider that is one of the pieces of a `TileCollider`.
pub const TILE: u128 = 1 << 65;
/// The body of a `CharacterController`.
pub const CHARACTER: u128 = 1 << 66;

pub fn of(entity: Entity) -> u128 {
    entity.to_bits().into()
}

pub fn entity(user_data: u128) -> Entity {
    Entity::from_bits(user_data as u64)
}

pub fn is_one_way(collider: &Collider) -> bool {
    collider.user_data & ONE_WAY != 0 && !collider.is_sensor()
}

pub fn is_tile(collider: &Collider) -> bool {
    collider.user_data & TILE != 0
}

pub fn is_character(body: &RigidBody) -> bool {
    body.user_data & CHARACTER != 0
}
