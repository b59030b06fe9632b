//! The host's functions.
//!
//! A function marked *exclusive* may run modules' callbacks and move any state, so the caller
//! must hold no pointer into the game across it. Lists are written to a [`Sink`] in packed form,
//! as the `rekindle-api` type that each function names.

use crate::{
    Bytes, Callback, Context, Dismantle, Entity, LoaderDesc, ModuleDesc, Need, Registration,
    ServiceDesc, Sink, Slice, Slot, Status, Str, SystemDesc, Task, TypeDesc, TypeIndex,
};

/// A table of functions that the host offers by name.
#[cfg(feature = "layouts")]
pub trait Table: abi_stable::StableAbi + 'static {
    /// Its name and revision.
    const NAME: &'static str;
    /// What a plugin that needs it lists in its entry.
    const NEED: Need =
        Need { name: Str::of(Self::NAME), layout: std::ptr::from_ref(Self::LAYOUT).cast() };
}

/// A table of functions that the host offers by name.
#[cfg(not(feature = "layouts"))]
pub trait Table: 'static {
    /// Its name and revision.
    const NAME: &'static str;
    /// What a plugin that needs it lists in its entry.
    const NEED: Need = Need { name: Str::of(Self::NAME), layout: std::ptr::null() };
}

macro_rules! tables {
    ($($table:ident = $name:literal,)*) => {
        $(impl Table for $table {
            const NAME: &'static str = $name;
        })*

        /// Every table of this version.
        pub const ALL: &[Need] = &[$($table::NEED),*];
    };
}

tables! {
    Report = "rekindle.report/1",
    App = "rekindle.app/1",
    Schedule = "rekindle.schedule/1",
    Types = "rekindle.types/1",
    Scene = "rekindle.scene/1",
    Resources = "rekindle.resources/1",
    Events = "rekindle.events/1",
    Assets = "rekindle.assets/1",
    Layers = "rekindle.layers/1",
    Services = "rekindle.services/1",
    Continuity = "rekindle.continuity/1",
    Errors = "rekindle.errors/1",
    Prefabs = "rekindle.prefabs/1",
    Saves = "rekindle.saves/1",
    Files = "rekindle.files/1",
    Contents = "rekindle.contents/1",
}

/// The tables of version 1.0, which every host has.
pub const BASIC: &[Need] = ALL.split_at(10).0;

/// Errors and logs. Any thread.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Report {
    /// Why this thread's last call into the host failed. Valid until its next call.
    pub last_error: unsafe extern "C" fn() -> Str,
    /// Says why the running callback is about to return `FAILED`.
    pub fail: unsafe extern "C" fn(message: Str),
    /// Says that a panic has begun, while its stack is still there. `fatal` if it cannot unwind.
    pub panicked: unsafe extern "C" fn(module: Str, message: Str, location: Str, fatal: bool),
    /// Logs a line. Levels run from 1, error, to 5, trace.
    pub log: unsafe extern "C" fn(module: Str, level: u32, message: Str),
    /// The highest level that may be shown.
    pub log_level: unsafe extern "C" fn() -> u32,
}

/// Frames, modules and snapshots.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct App {
    /// Runs the register hooks, if that has not happened. Exclusive.
    pub start: unsafe extern "C" fn(Context) -> Status,
    /// Runs a frame. Exclusive.
    pub update: unsafe extern "C" fn(Context, delta: f32) -> Status,
    /// Sets the length of a fixed step.
    pub set_fixed_timestep: unsafe extern "C" fn(Context, seconds: f32) -> Status,
    /// Asks for the game to end after this frame.
    pub exit: unsafe extern "C" fn(Context, code: i32) -> Status,
    /// The code that `exit` was given, or `ABSENT`.
    pub exit_code: unsafe extern "C" fn(Context, out: *mut i32) -> Status,
    /// Adds a module, which goes when the calling build does. Exclusive.
    pub add_module: unsafe extern "C" fn(Context, module: *const ModuleDesc) -> Status,
    /// Removes a module for good. Exclusive.
    pub remove_module: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Lets a module's systems run, or skips them.
    pub set_module_enabled: unsafe extern "C" fn(Context, name: Str, enabled: bool) -> Status,
    /// Starts a module's state afresh, or with a null name the whole game's. Exclusive.
    pub reset: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Writes a `Vec<ModuleInfo>`.
    pub modules: unsafe extern "C" fn(Context, out: Sink) -> Status,
    /// Writes a snapshot. It reads all state.
    pub snapshot: unsafe extern "C" fn(Context, out: Sink) -> Status,
    /// Replaces the game's state by a snapshot. Exclusive.
    pub restore: unsafe extern "C" fn(Context, snapshot: Bytes) -> Status,
    /// `snapshot`, to a file.
    pub save: unsafe extern "C" fn(Context, path: Bytes) -> Status,
    /// `restore`, from a file. Exclusive.
    pub load: unsafe extern "C" fn(Context, path: Bytes) -> Status,
    /// `OK` while the host runs frames that are not to be seen or heard, and else `ABSENT`.
    pub is_seeking: unsafe extern "C" fn(Context) -> Status,
}

/// Systems.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Schedule {
    /// Adds a system. Exclusive.
    pub add: unsafe extern "C" fn(Context, system: *const SystemDesc) -> Status,
    /// Removes a system. Exclusive.
    pub remove: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Replaces what a system runs.
    pub replace: unsafe extern "C" fn(Context, name: Str, run: Callback) -> Status,
    /// Lets one system run, or skips it.
    pub set_enabled: unsafe extern "C" fn(Context, name: Str, enabled: bool) -> Status,
    /// Runs one phase. Exclusive.
    pub run_phase: unsafe extern "C" fn(Context, phase: u32) -> Status,
    /// Refuses all changes from now on.
    pub freeze: unsafe extern "C" fn(Context) -> Status,
    /// Whether changes are refused.
    pub is_frozen: unsafe extern "C" fn(Context) -> Status,
    /// Switches the measuring of systems.
    pub set_timing: unsafe extern "C" fn(Context, on: bool) -> Status,
    /// Whether systems are measured.
    pub is_timing: unsafe extern "C" fn(Context) -> Status,
    /// Sets all times to zero.
    pub reset_times: unsafe extern "C" fn(Context) -> Status,
    /// A system's phase, or `ABSENT`.
    pub phase_of: unsafe extern "C" fn(Context, name: Str, out: *mut u32) -> Status,
    /// Writes a `Vec<SystemInfo>` in running order, of one phase or with `NO_PHASE` of all. If
    /// `strict`, it fails where the order cannot be resolved.
    pub list: unsafe extern "C" fn(Context, phase: u32, strict: bool, out: Sink) -> Status,
}

/// Types, and values by address.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Types {
    /// Registers a type for the calling build.
    pub register: unsafe extern "C" fn(
        Context,
        desc: *const TypeDesc,
        why: Registration,
        out: *mut TypeIndex,
    ) -> Status,
    /// Whether the game knows a type of this name, so that it is worth offering.
    pub knows: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Writes a `Vec<TypeInfo>`.
    pub list: unsafe extern "C" fn(Context, out: Sink) -> Status,
    /// Writes the `Value` at an address. It may read any state.
    pub get: unsafe extern "C" fn(Context, address: Str, out: Sink) -> Status,
    /// Puts a packed `Value` at an address. Exclusive.
    pub set: unsafe extern "C" fn(Context, address: Str, value: Bytes) -> Status,
    /// Whether there is a value at an address. It may read any state.
    pub has: unsafe extern "C" fn(Context, address: Str) -> Status,
    /// Drops the component or the resource at an address, or returns `ABSENT`. Exclusive.
    pub remove: unsafe extern "C" fn(Context, address: Str) -> Status,
    /// Writes a `Vec<Entity>` of those that have all the components in a packed `Vec<String>`.
    pub holders: unsafe extern "C" fn(Context, names: Bytes, out: Sink) -> Status,
}

/// Entities and components. Values are moved into the host on `OK`, and otherwise stay the
/// caller's. All types must have been registered by the calling build.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Scene {
    /// Sets an id aside for `spawn`. It leaves the scene's structure alone.
    pub reserve: unsafe extern "C" fn(Context, name: Str, out: *mut Entity) -> Status,
    /// Spawns an entity with one value of each type. `entity` holds zeros or a reserved id.
    pub spawn: unsafe extern "C" fn(
        Context,
        name: Str,
        types: Slice<TypeIndex>,
        values: *const *mut u8,
        entity: *mut Entity,
    ) -> Status,
    /// Makes room for `count` more rows in the table of these types, and gives its number.
    pub begin_batch: unsafe extern "C" fn(
        Context,
        types: Slice<TypeIndex>,
        count: usize,
        out: *mut u32,
    ) -> Status,
    /// Makes unnamed entities of the `count` rows that the caller wrote past the table's end.
    pub end_batch: unsafe extern "C" fn(Context, table: u32, count: usize) -> Status,
    /// Despawns an entity and its descendants.
    pub despawn: unsafe extern "C" fn(Context, entity: Entity) -> Status,
    /// Adds or replaces components.
    pub insert: unsafe extern "C" fn(
        Context,
        entity: Entity,
        types: Slice<TypeIndex>,
        values: *const *mut u8,
    ) -> Status,
    /// Moves a component out to `out`.
    pub remove:
        unsafe extern "C" fn(Context, entity: Entity, ty: TypeIndex, out: *mut u8) -> Status,
    /// Finds an entity that the view's slots do not cover.
    pub locate: unsafe extern "C" fn(Context, entity: Entity, out: *mut Slot) -> Status,
    /// An entity's name, valid until it is renamed or despawned.
    pub name: unsafe extern "C" fn(Context, entity: Entity, out: *mut Str) -> Status,
    /// Renames an entity. An empty name is no name.
    pub set_name: unsafe extern "C" fn(Context, entity: Entity, name: Str) -> Status,
    /// The entity of this name with the lowest index.
    pub find: unsafe extern "C" fn(Context, name: Str, out: *mut Entity) -> Status,
    /// Makes `child` the last child of `parent`, or with zeros a root.
    pub set_parent: unsafe extern "C" fn(Context, child: Entity, parent: Entity) -> Status,
    /// An entity's parent.
    pub parent: unsafe extern "C" fn(Context, entity: Entity, out: *mut Entity) -> Status,
    /// An entity's children, valid until the hierarchy changes.
    pub children: unsafe extern "C" fn(Context, entity: Entity, out: *mut Slice<Entity>) -> Status,
    /// Runs a task on the host's workers, and returns when no part is running.
    pub parallel: unsafe extern "C" fn(Context, task: Task) -> Status,
}

/// Resources. Values are moved as in [`Scene`].
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Resources {
    /// Inserts a resource. Unless `replace`, it returns `ABSENT` where there is one already.
    pub insert:
        unsafe extern "C" fn(Context, ty: TypeIndex, value: *mut u8, replace: bool) -> Status,
    /// Moves a resource out to `out`.
    pub remove: unsafe extern "C" fn(Context, ty: TypeIndex, out: *mut u8) -> Status,
    /// Finds a resource that the view lacks: during `BUILD`, another module's.
    pub borrow:
        unsafe extern "C" fn(Context, ty: TypeIndex, write: bool, out: *mut *mut u8) -> Status,
}

/// Events. Values are moved as in [`Scene`].
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Events {
    /// Sends an event.
    pub send: unsafe extern "C" fn(Context, ty: TypeIndex, value: *mut u8) -> Status,
    /// The events that this phase sees, with `len` counting values. Valid until the next exclusive
    /// call or the end of the callback.
    pub read: unsafe extern "C" fn(Context, ty: TypeIndex, out: *mut Slice<u8>) -> Status,
    /// Sends a packed `Value` as the event with this name.
    pub send_value: unsafe extern "C" fn(Context, name: Str, event: Bytes) -> Status,
    /// Writes the events with this name that this phase sees, as a `Value` that is a list.
    pub read_values: unsafe extern "C" fn(Context, name: Str, out: Sink) -> Status,
}

/// Assets.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Assets {
    /// Adds a loader. One for the ending `/` reads folders: it is given the paths of their files,
    /// sorted, each with a zero byte after it.
    pub add_loader: unsafe extern "C" fn(Context, loader: *const LoaderDesc) -> Status,
    /// Asks for a file in the asset folder, and gives its id.
    pub load: unsafe extern "C" fn(Context, ty: TypeIndex, path: Str, out: *mut u64) -> Status,
    /// The last good value. Valid until the next exclusive call or the end of the callback.
    pub get: unsafe extern "C" fn(Context, ty: TypeIndex, id: u64, out: *mut *const u8) -> Status,
    /// Writes an `AssetInfo`.
    pub info: unsafe extern "C" fn(Context, ty: TypeIndex, id: u64, out: Sink) -> Status,
}

/// Named layers.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Layers {
    /// The number of the layer with this name, which is added if it is new.
    pub register: unsafe extern "C" fn(Context, name: Str, out: *mut u32) -> Status,
    /// The number of the layer with this name, or `ABSENT`.
    pub find: unsafe extern "C" fn(Context, name: Str, out: *mut u32) -> Status,
    /// Writes a `Vec<(u32, String)>`.
    pub list: unsafe extern "C" fn(Context, out: Sink) -> Status,
}

/// Calls between modules. Each side describes its own version of the two types, and the host
/// converts between versions that differ only by additions.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Services {
    /// Offers a service, for as long as the calling build is there.
    pub add: unsafe extern "C" fn(Context, service: *const ServiceDesc) -> Status,
    /// Hands over the caller's types of a service, which need not be there yet, and gives the
    /// number to `call` it by. That holds for as long as the calling build.
    pub bind: unsafe extern "C" fn(
        Context,
        request: *const TypeDesc,
        reply: *const TypeDesc,
        out: *mut u32,
    ) -> Status,
    /// Calls whichever build offers the service now. The request stays the caller's, and on `OK`
    /// so is the value that has been written to `reply`. Exclusive.
    pub call:
        unsafe extern "C" fn(Context, binding: u32, request: *const u8, reply: *mut u8) -> Status,
    /// Calls a service by name with a packed `Value`, and writes the reply as one. Exclusive.
    pub call_value: unsafe extern "C" fn(Context, name: Str, request: Bytes, out: Sink) -> Status,
    /// Whether a running module offers the service with this full name.
    pub has: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Writes a `Vec<ServiceInfo>`.
    pub list: unsafe extern "C" fn(Context, out: Sink) -> Status,
}

/// What lets the host follow a thing from one build to the next. Since 1.1; a plugin can do without.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Continuity {
    /// As `Schedule::add`, and says what the system is made from: the path of its function or
    /// closure, the size of what that captures, and the line at which it is added. Exclusive.
    pub add_system: unsafe extern "C" fn(
        Context,
        system: *const SystemDesc,
        path: Str,
        captured: usize,
        line: u32,
    ) -> Status,
    /// As `Types::register`, with a second way to be rid of values.
    pub register_type: unsafe extern "C" fn(
        Context,
        desc: *const TypeDesc,
        dismantle: Dismantle,
        why: Registration,
        out: *mut TypeIndex,
    ) -> Status,
    /// Gives a former name of the module, whose state it takes over. Only during `BUILD`.
    pub module_was: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Whether the game has values of a type that this module had and has not registered. If so, the
    /// module should offer all its types, since that one may have moved. Only at the end of `BUILD`.
    pub misses_types: unsafe extern "C" fn(Context) -> Status,
    /// Tells of one thing that the module keeps for itself. Another build of the same source takes its
    /// place unseen only if each thing is `comparable`, and has the same bytes there. If not, the user
    /// is given the `reason`. Only during `SHOW_HOLDINGS`.
    pub holds: unsafe extern "C" fn(Context, reason: Str, bytes: Bytes, comparable: bool) -> Status,
}

/// More about a call that has failed. Since 1.1; a plugin can do without. Any thread.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Errors {
    /// The kind of this thread's last error: 0 other, 1 not found, 2 invalid, 3 not allowed, 4 conflict,
    /// 5 rejected, 6 unavailable, 7 fault, 8 input or output, 9 bad file. Any other number counts as 0.
    pub last_kind: unsafe extern "C" fn() -> u32,
}

/// Prefabs and scene files. Since 1.1; a plugin can do without. Values are moved as in [`Scene`].
///
/// A prefab is a tree of *nodes*. A node's id is no entity's. In a value of the same prefab, it stands for
/// the entity that each instance makes of that node.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Prefabs {
    /// Declares a prefab, or if it `amends`, changes to another module's, and gives its first node. Only
    /// during `BUILD`.
    pub add: unsafe extern "C" fn(Context, name: Str, amends: bool, out: *mut Entity) -> Status,
    /// Gives a node a child, or changes to the child of this name that it inherits.
    pub add_child:
        unsafe extern "C" fn(Context, parent: Entity, name: Str, out: *mut Entity) -> Status,
    /// Has a node start from the components and children of another prefab.
    pub extend: unsafe extern "C" fn(Context, node: Entity, prefab: Str) -> Status,
    /// Adds or replaces a node's components.
    pub insert: unsafe extern "C" fn(
        Context,
        node: Entity,
        types: Slice<TypeIndex>,
        values: *const *mut u8,
    ) -> Status,
    /// Gives a node a packed `Value` for a part of a component, such as `Slime.speed`.
    pub set: unsafe extern "C" fn(Context, node: Entity, address: Str, value: Bytes) -> Status,
    /// Says where in the source a node or an entity is declared. Only during `BUILD`.
    pub place: unsafe extern "C" fn(Context, entity: Entity, file: Str, line: u32) -> Status,
    /// Spawns an instance of a prefab, with these components as its own. `entity` holds zeros or a
    /// reserved id.
    pub spawn: unsafe extern "C" fn(
        Context,
        prefab: Str,
        types: Slice<TypeIndex>,
        values: *const *mut u8,
        entity: *mut Entity,
    ) -> Status,
    /// The same, with a packed `Value` that has the instance's own fields, by the names of their types. Not
    /// during `BUILD`.
    pub spawn_with:
        unsafe extern "C" fn(Context, prefab: Str, overrides: Bytes, out: *mut Entity) -> Status,
    /// Spawns a scene file, and gives the entity above all of it. Where the file cannot be used yet, this
    /// fails unless that entity `waits` for it. Exclusive.
    pub spawn_scene:
        unsafe extern "C" fn(Context, path: Str, waits: bool, out: *mut Entity) -> Status,
    /// Writes a `Vec<String>` of the prefabs that can be spawned.
    pub list: unsafe extern "C" fn(Context, out: Sink) -> Status,
    /// Writes a `Vec<String>` of the types that scene files name and no module has registered.
    pub wanted_types: unsafe extern "C" fn(Context, out: Sink) -> Status,
}

/// What a player keeps from one run to the next. Since 1.1; a plugin can do without.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Saves {
    /// During `BUILD`, makes a resource that the module inserts persistent. At any other time, it fails
    /// unless a module has done so. Exclusive.
    pub persist: unsafe extern "C" fn(Context, ty: TypeIndex) -> Status,
    /// As `App::save`, to the slot of this name.
    pub save_slot: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// As `App::load`, from the slot of this name. Exclusive.
    pub load_slot: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Deletes a slot, if there is one, at the moment when a save would be written.
    pub delete_slot: unsafe extern "C" fn(Context, name: Str) -> Status,
    /// Writes a `Vec<Slot>`, the newest first.
    pub slots: unsafe extern "C" fn(Context, out: Sink) -> Status,
}

/// The further files that an asset is made from. Since 1.1; a plugin can do without. Any thread, but only
/// within the `load` of a loader, and on the thread that the host has called it on.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Files {
    /// Writes the path of the file that is being loaded, as plain UTF-8.
    pub asset_path: unsafe extern "C" fn(out: Sink) -> Status,
    /// Writes what follows the `#` in the asset's path, in the same way. It is `ABSENT` for a whole file.
    pub part: unsafe extern "C" fn(out: Sink) -> Status,
    /// Makes an asset of the type with this identity from packed contents, as `Contents` takes them, and
    /// writes it packed. It is of use only as the loader's own result.
    pub make: unsafe extern "C" fn(ty: Str, contents: Bytes, out: Sink) -> Status,
    /// Writes the bytes of a file as they are. The path starts at the folder that the asset is in, unless it
    /// is a mod's `name:path`. The asset is loaded again when that file is saved, even if this call fails.
    pub read: unsafe extern "C" fn(path: Str, out: Sink) -> Status,
}

/// Assets that are made and read in code. Since 1.1; a plugin can do without.
///
/// The contents of a `Mesh` are a packed `MeshData`, those of a `Texture` a `TextureData`, those of an
/// `Animation` an `AnimationData`, and those of a `Shader` a string. The loader for the ending `*` turns them into the asset.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Contents {
    /// Makes the asset of this name, or changes it, and gives its id. What `get` has given of it is then invalid.
    /// A `transient` one is no part of the state, and goes with the build and at a restore.
    pub insert: unsafe extern "C" fn(
        Context,
        ty: TypeIndex,
        name: Str,
        contents: Bytes,
        transient: bool,
        out: *mut u64,
    ) -> Status,
    /// Frees one that `insert` has made, or is `ABSENT`. What `get` has given of it is then invalid.
    pub remove: unsafe extern "C" fn(Context, ty: TypeIndex, id: u64) -> Status,
    /// Writes an asset's contents, whether it is made in code or loaded, or is `ABSENT`.
    pub read: unsafe extern "C" fn(Context, ty: TypeIndex, id: u64, out: Sink) -> Status,
}
