//! The game's data, in memory that the host owns. It knows nothing of modules or reloads.
//!
//! Entities with the same set of components share a table, which has a [`Column`] for each.
//! Resources, events and assets are columns too, so whatever converts a column converts them all.

#![allow(unsafe_code)]

mod asset;
mod column;
mod entities;
mod entity_map;
mod events;
mod field_patch;
mod fingerprint;
mod flat;
mod hierarchy;
mod loader;
mod names;
mod parking;
mod repr;
mod retype;
mod rows;
mod siblings;
mod stamp;
mod table;
mod world;

pub use asset::{Asset, Contents, FurtherFiles, Presence};
pub use column::Column;
pub use entities::{Entities, NONE, Owner, raw, show};
pub use entity_map::EntityMap;
pub use events::{EventClock, EventQueue, is_event_key};
pub use field_patch::FieldPatch;
pub use fingerprint::Traits;
pub use flat::ByteRun;
pub use hierarchy::Link;
pub use loader::{Loaded, Loader};
pub use parking::ParkedEntity;
pub use repr::Repr;
pub use stamp::{Given, Mould};
pub use table::Table;
pub use world::{EMPTY_VIEW, World};
