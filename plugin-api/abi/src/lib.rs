//! The C interface between the Rekindle host and its plugins. Plugin authors use `rekindle-api`,
//! which wraps all of this safely.
//!
//! A plugin exports one [`Entry`]. The host offers named [`tables`] of functions. A released table
//! never changes: the interface grows by new tables.
//!
//! Unless an item says otherwise:
//!
//! - it is used on the thread that runs the frames;
//! - a pointer argument is valid for that call only, and the receiver copies what it keeps;
//! - a function that can fail returns a [`Status`], and never unwinds.

// `StableAbi` is an unsafe trait, which the derive implements.
#![allow(unsafe_code)]

mod basic;
mod entry;
mod offers;
mod shared;
pub mod tables;

pub use basic::{Bytes, Context, Entity, Sink, Slice, Status, Str, TypeIndex};
pub use entry::{
    Connection, Dependency, ENTRY_PREFIX, Entry, Lookup, MAGIC, Metadata, ModuleDesc, Need, Stage,
    VERSION, Version,
};
pub use offers::{
    Callback, Constraint, Dismantle, LoaderDesc, Registration, ServiceDesc, SystemDesc, Task,
    TypeDesc,
};
pub use shared::{NO_PHASE, Slot, TableView, Time, TypeView, WorldView};
