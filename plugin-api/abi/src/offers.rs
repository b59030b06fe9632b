//! Code that a module hands to the host.
//!
//! The host owns whatever has a `release` function from the call that hands it over, whether or
//! not that call succeeds, and releases it before it unloads the library.

use std::ffi::c_void;

use crate::{Bytes, Sink, Slice, Status, Str, TypeIndex};

/// A closure. The host never enters one that is already running.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Callback {
    /// Passed to both functions.
    pub data: *mut c_void,
    /// Runs it. Null stands for no callback.
    pub call: Option<unsafe extern "C" fn(data: *mut c_void) -> Status>,
    /// Frees it.
    pub release: Option<unsafe extern "C" fn(data: *mut c_void) -> Status>,
}

impl Callback {
    /// No callback.
    pub const NONE: Self = Self { data: std::ptr::null_mut(), call: None, release: None };
}

/// A system's place against another.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Constraint {
    /// The other system.
    pub other: Str,
    /// Run before it, not after.
    pub before: bool,
    /// It need not exist.
    pub optional: bool,
}

/// A system.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct SystemDesc {
    /// Its unique name. With a null pointer the host makes one up.
    pub name: Str,
    /// Its phase, counted from 0 in frame order.
    pub phase: u32,
    /// Lower runs first, where no constraint decides.
    pub priority: i32,
    /// Its constraints.
    pub constraints: Slice<Constraint>,
    /// The system itself.
    pub run: Callback,
    /// Returns `ABSENT` to skip a run.
    pub condition: Callback,
    /// Runs before it joins the schedule of a started game.
    pub on_register: Callback,
    /// Runs when a registered system goes.
    pub on_unregister: Callback,
}

/// A type: its schema, and the functions that handle values which the schema cannot lay out.
///
/// Values cross in the packed form that `docs/formats.md` describes. The functions are called on
/// any thread that holds values of the type.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct TypeDesc {
    /// The packed schema.
    pub schema: Bytes,
    /// Tells apart types of one library whose schemas hide fields.
    pub local_id: u64,
    /// Passed to `default_of`, `migrate` and `release`.
    pub data: *mut c_void,
    /// Drops `count` values. All are gone even if it fails. Null if they need no dropping.
    pub drop: Option<unsafe extern "C" fn(values: *mut u8, count: usize) -> Status>,
    /// Packs `count` values.
    pub encode: unsafe extern "C" fn(values: *const u8, count: usize, out: Sink) -> Status,
    /// Unpacks exactly `count` values into uninitialised memory, or none if it fails.
    pub decode: unsafe extern "C" fn(packed: Bytes, values: *mut u8, count: usize) -> Status,
    /// Swaps the fields of two values that the schema leaves out.
    pub swap_hidden: unsafe extern "C" fn(a: *mut u8, b: *mut u8) -> Status,
    /// Packs the default value of a node of the schema.
    pub default_of: unsafe extern "C" fn(data: *mut c_void, node: u32, out: Sink) -> Status,
    /// Runs a node's hook on a packed `Value` and packs the result. `ABSENT` declines.
    pub migrate:
        unsafe extern "C" fn(data: *mut c_void, node: u32, old: Bytes, out: Sink) -> Status,
    /// Frees `data`.
    pub release: unsafe extern "C" fn(data: *mut c_void),
}

/// Frees values that live on in a copy, as the old ones do after a migration.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Dismantle {
    /// Frees the memory of `count` values, and does nothing else that their end would. All are gone
    /// even if it fails.
    pub run: unsafe extern "C" fn(values: *mut u8, count: usize) -> Status,
}

/// Why a type is being registered.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Registration(pub u32);

impl Registration {
    /// The module is about to use it.
    pub const USE: Self = Self(0);
    /// The module asked for it to be registered.
    pub const DECLARE: Self = Self(1);
    /// The library holds it, and a system may use it later. Only during `BUILD`.
    pub const OFFER: Self = Self(2);
    /// The module is about to send or read it as an event, and uses the index for nothing else.
    /// Other modules may then have versions of it that differ by additions. During `BUILD` this is
    /// the same as `USE`.
    pub const EVENT: Self = Self(3);
}

/// Turns files into assets. Its functions are called on any thread.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct LoaderDesc {
    /// The type that it makes.
    pub asset: TypeIndex,
    /// The endings of the files that it reads, without the dot.
    pub extensions: Slice<Str>,
    /// Passed to both functions.
    pub data: *mut c_void,
    /// Writes one value to `out`, or none if it fails.
    pub load: unsafe extern "C" fn(data: *mut c_void, file: Bytes, out: *mut u8) -> Status,
    /// Frees `data`.
    pub release: unsafe extern "C" fn(data: *mut c_void) -> Status,
}

/// A call that a module offers to others. Its name is the identity of its request type.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct ServiceDesc {
    /// What it is asked.
    pub request: TypeDesc,
    /// What it answers.
    pub reply: TypeDesc,
    /// Passed to both functions.
    pub data: *mut c_void,
    /// Reads one request, which stays the caller's, and writes one reply, or none if it fails. It
    /// may do all that a system may. The host never enters one that is already running.
    pub call: unsafe extern "C" fn(data: *mut c_void, request: *const u8, reply: *mut u8) -> Status,
    /// Frees `data`.
    pub release: unsafe extern "C" fn(data: *mut c_void) -> Status,
}

/// Work in parts that may run at the same time, on any threads.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Task {
    /// Passed to `run`.
    pub data: *const c_void,
    /// The number of parts.
    pub parts: usize,
    /// Runs one part. Each runs at most once.
    pub run: unsafe extern "C" fn(data: *const c_void, part: usize) -> Status,
}
