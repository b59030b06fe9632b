//! Host memory that modules read in place, so that iteration and lookups cross no boundary.

use crate::{Entity, Slice};

/// The value of [`Time::phase`] between phases.
pub const NO_PHASE: u32 = u32::MAX;

/// The clock.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Time {
    /// Seconds in this frame, or the fixed step in a fixed phase.
    pub delta: f32,
    /// The running phase, or [`NO_PHASE`].
    pub phase: u32,
    /// Seconds in a fixed step.
    pub fixed_delta: f32,
    /// The part of a step that no fixed step has used yet.
    pub overstep: f32,
    /// The sum of all frames' deltas.
    pub elapsed: f64,
    /// Frames started.
    pub frame: u64,
    /// Fixed steps started.
    pub fixed_step: u64,
}

/// The scene and the resources. Any call into the host may move the three arrays.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct WorldView {
    /// By entity index. Ask `locate` about an entity past the end. When it moves, the former array
    /// can still be read until the scene's structure changes.
    pub slots: Slice<Slot>,
    /// By table number. It moves only when the scene's structure changes.
    pub tables: Slice<TableView>,
    /// By type index.
    pub types: Slice<TypeView>,
}

/// Where an entity is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Slot {
    /// The generation of the entity that has the slot.
    pub generation: u32,
    /// Its table. A number past the last table means that no entity is here.
    pub table: u32,
    /// Its row in that table.
    pub row: u32,
    /// The host's own.
    pub owner: u32,
}

/// The entities that have one set of components.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct TableView {
    /// By row.
    pub entities: Slice<Entity>,
}

/// Where the values of a type are. For a type that the module has registered, the two arrays and
/// the columns move only when the scene's structure changes.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct TypeView {
    /// By table number: the first value of the column. Null, or past the end, where there is none.
    pub columns: Slice<*mut u8>,
    /// The tables that have a column of it, in rising order.
    pub tables: Slice<u32>,
    /// The resource. If it is null, ask `borrow`.
    pub resource: *mut u8,
}
