//! What a plugin exports, and how the host reaches its module.

use std::ffi::c_void;

use crate::{Context, Slice, Status, Str, Time, WorldView};

/// The entry's symbol is this, followed by the name of the plugin's crate.
pub const ENTRY_PREFIX: &str = "rekindle_plugin_";

/// The first bytes of an entry.
pub const MAGIC: [u8; 8] = *b"REKINDLE";

/// The version of this interface.
pub const VERSION: Version = Version { major: 1, minor: 1 };

/// A version of the interface. The minor number grows with each new table.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Version {
    /// Must be equal on both sides.
    pub major: u32,
    /// For messages. The tables that a plugin needs decide whether it loads.
    pub minor: u32,
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The one symbol that a plugin exports. It is data, so the host reads `magic` and `version` from
/// the file before any of the plugin's code runs.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Entry {
    /// [`MAGIC`].
    pub magic: [u8; 8],
    /// The [`VERSION`] that the plugin was built against.
    pub version: Version,
    /// The tables without which it cannot run.
    pub needs: Slice<Need>,
    /// Makes an instance of the module. It may be called more than once.
    pub create: unsafe extern "C" fn(lookup: Lookup, out: *mut ModuleDesc) -> Status,
}

// SAFETY: an entry is constant, and points only to constants.
unsafe impl Sync for Entry {}

/// A table that a plugin needs.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Need {
    /// The table's name.
    pub name: Str,
    /// The plugin's idea of it, as an `abi_stable` type layout. Null skips the comparison.
    pub layout: *const c_void,
}

/// Finds the host's tables.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Lookup {
    /// The table with this name, or null. Tables live as long as the process. Any thread.
    pub table: unsafe extern "C" fn(name: Str) -> *const c_void,
}

/// A module's way to the game. All of it is valid until the module is released.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Connection {
    /// Finds the tables.
    pub lookup: Lookup,
    /// The first argument of their functions.
    pub context: Context,
    /// The scene and the resources.
    pub world: *const WorldView,
    /// The clock.
    pub time: *const Time,
}

/// One instance of a module. The host owns it from the call that hands it over.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct ModuleDesc {
    /// Passed to the functions below.
    pub data: *mut c_void,
    /// The module's name, valid until `release`.
    pub name: Str,
    /// Identifies the compiler, for types whose layout a schema cannot describe. Valid until
    /// `release`.
    pub compiler: Str,
    /// Whether its values' heap memory comes from anything but the system's allocator.
    pub own_allocator: bool,
    /// Called once, before `invoke`.
    pub attach: unsafe extern "C" fn(data: *mut c_void, connection: *const Connection) -> Status,
    /// Runs a stage. An unknown stage does nothing.
    pub invoke: unsafe extern "C" fn(data: *mut c_void, stage: Stage) -> Status,
    /// Makes another instance of the same module, which is not attached.
    pub sibling: unsafe extern "C" fn(data: *mut c_void, out: *mut ModuleDesc) -> Status,
    /// Frees the instance. None of its callbacks runs after this, except to be released.
    pub release: unsafe extern "C" fn(data: *mut c_void) -> Status,
    /// What it says of itself, valid until `release`.
    pub metadata: Metadata,
}

/// What a module says of itself. Any part may be empty.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Metadata {
    /// A semantic version, such as `1.2.0`.
    pub version: Str,
    /// What it is for.
    pub description: Str,
    /// Its licence, as an SPDX expression.
    pub license: Str,
    /// The modules that come before it.
    pub dependencies: Slice<Dependency>,
}

/// A module that another builds on.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Dependency {
    /// Its name.
    pub name: Str,
    /// The versions that will do, as Cargo writes them. `*`, or nothing, is any.
    pub versions: Str,
    /// It need not be there.
    pub optional: bool,
}

/// A moment in a module's life.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Stage(pub u32);

impl Stage {
    /// Declare systems, types, loaders and initial state.
    pub const BUILD: Self = Self(0);
    /// The module joins this game for the first time.
    pub const START: Self = Self(1);
    /// It has been loaded, reloaded or restored.
    pub const RESUME: Self = Self(2);
    /// It is about to go, or the game's state is about to be replaced.
    pub const SUSPEND: Self = Self(3);
    /// Drop the values that were made since `BUILD` and that the host cannot see.
    pub const DROP_TRANSIENTS: Self = Self(4);
    /// Register each type again before its next use.
    pub const FORGET_TYPES: Self = Self(5);
    /// The host's log level has changed.
    pub const LOG_LEVEL: Self = Self(6);
    /// It has been suspended for good: let go of ports, locks and devices, which its successor needs.
    pub const LET_GO: Self = Self(7);
    /// Tell `Continuity::holds` what the module keeps outside the game's state, and change nothing. A
    /// module that tells nothing is never swapped for an optimised build.
    pub const SHOW_HOLDINGS: Self = Self(8);
    /// Register those of `Prefabs::wanted_types` that the library has, and do nothing else.
    pub const REGISTER_WANTED: Self = Self(9);
}
