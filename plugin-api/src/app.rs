//! The game, as a module sees it.

use std::path::Path;

use crate::error::OrPanic;
use crate::link::instance::add_module;
use crate::link::{Access, Link, answer, call, fetch, fetch_list};
use crate::reflect::pack_value;
use crate::reflect::packed::pack;
use crate::{
    AssetServer, Commands, CurrentInput, Entity, Error, ErrorKind, Events, LayerRegistry, Module,
    ModuleGroup, ModuleInfo, Reflect, Resource, Resources, Scene, Time, TypeRegistry, Value,
};

/// The game: its state, its schedule and its modules.
///
/// The fields borrow separately, so one system can hold resources, run queries, send events and
/// queue commands all at once. A method of the `App` itself borrows all of them, so inside a query
/// use the fields: `app.resources`, `app.input` and `app.commands`.
///
/// The fields must stay in place: a field that is moved out or swapped
/// panics when it is used. An `App` stays on its thread.
///
/// An embedder or a test makes one with `App::new()`, from the `rekindle` crate's prelude.
pub struct App {
    /// Entities and their components.
    pub scene: Scene,
    /// State of which there is one.
    pub resources: Resources,
    /// Messages between systems.
    pub events: Events,
    /// Changes that wait for the end of the system.
    pub commands: Commands,
    /// The clock.
    pub time: Time,
    /// What the player is doing.
    pub input: CurrentInput,
    /// Files from the asset folder.
    pub assets: AssetServer,
    /// The types that the game knows.
    pub types: TypeRegistry,
    /// Named layers.
    pub layers: LayerRegistry,
    pub(crate) access: Access,
}

impl App {
    pub(crate) fn assemble(time: Time, access: impl Fn() -> Access) -> Self {
        Self {
            scene: Scene(access()),
            resources: Resources(access()),
            events: Events(access()),
            commands: Commands(access()),
            time,
            input: CurrentInput(access()),
            assets: AssetServer(access()),
            types: TypeRegistry(access()),
            layers: LayerRegistry(access()),
            access: access(),
        }
    }

    /// The link, if every field is still this `App`'s own.
    #[inline]
    #[track_caller]
    pub(crate) fn link(&self) -> &Link {
        let Self {
            scene, resources, events, commands, input, assets, types, layers, access, ..
        } = self;
        access.whole([
            &scene.0,
            &resources.0,
            &events.0,
            &commands.0,
            &input.0,
            &assets.0,
            &types.0,
            &layers.0,
        ])
    }
}

/// Frames.
impl App {
    /// Runs the systems' register hooks. The first [`update`](Self::update) does this by itself.
    pub fn start(&mut self) -> Result<(), Error> {
        self.exclusive(|link| answer(call!(link.app.start()))).map(drop)
    }

    /// Runs one frame of `delta` seconds.
    ///
    /// # Panics
    /// Where [`try_update`](Self::try_update) fails.
    #[inline]
    #[track_caller]
    pub fn update(&mut self, delta: f32) {
        self.try_update(delta).or_panic();
    }

    /// Runs one frame of `delta` seconds.
    ///
    /// It fails if `delta` is negative or not finite, if a frame is already running, if the order
    /// of systems cannot be resolved, or if a system panics and there is no error boundary.
    #[inline]
    #[track_caller]
    pub fn try_update(&mut self, delta: f32) -> Result<(), Error> {
        self.apply_commands();
        self.exclusive(|link| answer(call!(link.app.update(delta)))).map(drop)
    }

    /// Sets the length of a fixed step, which is 1/60 s at first. A frame runs at most eight
    /// steps, and drops the time that is left beyond them.
    #[track_caller]
    pub fn set_fixed_timestep(&mut self, seconds: f32) {
        self.try_set_fixed_timestep(seconds).or_panic();
    }

    /// As [`set_fixed_timestep`](Self::set_fixed_timestep). It fails unless `seconds` is positive
    /// and finite.
    pub fn try_set_fixed_timestep(&mut self, seconds: f32) -> Result<(), Error> {
        self.exclusive(|link| answer(call!(link.app.set_fixed_timestep(seconds)))).map(drop)
    }

    /// Ends the game in good order after this frame. The first code that is given counts.
    #[track_caller]
    pub fn exit(&self, code: i32) {
        let link = self.link();
        answer(call!(link.app.exit(code))).or_panic();
    }

    /// The code that [`exit`](Self::exit) was given, if it has been called.
    pub fn exit_code(&self) -> Option<i32> {
        let (link, mut code) = (self.link(), 0);
        answer(call!(link.app.exit_code(&mut code))).or_panic().then_some(code)
    }

    /// Whether the host is running past frames again, on its way to another moment. They are not
    /// shown, and should make no sound and touch no file. The game's state must not depend on it.
    #[track_caller]
    pub fn is_seeking(&self) -> bool {
        let link = self.link();
        answer(call!(link.app.is_seeking())).or_panic()
    }
}

/// Modules.
impl App {
    /// Builds and starts a module. One that another module adds goes when that build does, and
    /// finds its state again when it is added anew.
    #[track_caller]
    pub fn add_module(&mut self, module: impl Module) -> &mut Self {
        self.try_add_module(module).or_panic();
        self
    }

    /// As [`add_module`](Self::add_module). If the name is taken or `build` fails, the game is as
    /// it was.
    pub fn try_add_module(&mut self, module: impl Module) -> Result<(), Error> {
        let module = Box::new(module);
        self.exclusive(|link| add_module(link, module))
    }

    /// Adds several modules, in order.
    #[track_caller]
    pub fn add_modules(&mut self, modules: impl ModuleGroup) -> &mut Self {
        modules.add_to(self).or_panic();
        self
    }

    /// Removes a module for good, with all that it registered and spawned, and says whether there
    /// was one. Types and resources that another module also registered stay.
    ///
    /// A module that removes itself runs no further system, and goes when the running one returns.
    #[track_caller]
    pub fn remove_module(&mut self, name: &str) -> bool {
        self.try_remove_module(name).or_panic()
    }

    /// As [`remove_module`](Self::remove_module).
    pub fn try_remove_module(&mut self, name: &str) -> Result<bool, Error> {
        self.exclusive(|link| answer(call!(link.app.remove_module(name))))
    }

    /// Lets a module's systems run, or skips them, and says whether there is such a module.
    /// Enabling also ends the pause after a fault.
    #[track_caller]
    pub fn set_module_enabled(&mut self, name: &str, enabled: bool) -> bool {
        let link = self.link();
        answer(call!(link.app.set_module_enabled(name, enabled))).or_panic()
    }

    /// The modules, in module order.
    pub fn modules(&self) -> Vec<ModuleInfo> {
        let link = self.link();
        fetch_list(|sink| call!(link.app.modules(sink))).or_panic()
    }

    /// Whether there is a module of this name.
    pub fn has_module(&self, name: &str) -> bool {
        self.modules().iter().any(|module| module.name == name)
    }

    /// Despawns what a module spawned, resets its resources and runs its `start` again. It says
    /// whether there is such a module. From a system, this happens when the frame ends.
    #[track_caller]
    pub fn reset_module(&mut self, name: &str) -> bool {
        self.try_reset_module(name).or_panic()
    }

    /// As [`reset_module`](Self::reset_module). If its `build` fails now, the game is as it was.
    pub fn try_reset_module(&mut self, name: &str) -> Result<bool, Error> {
        self.exclusive(|link| answer(call!(link.app.reset(name))))
    }

    /// Resets every module, and the clock. From a system, this happens when the frame ends.
    #[track_caller]
    pub fn reset(&mut self) {
        self.try_reset().or_panic();
    }

    /// As [`reset`](Self::reset). If a module's `build` fails now, the game is as it was.
    pub fn try_reset(&mut self) -> Result<(), Error> {
        self.exclusive(|link| answer(call!(link.app.reset(None)))).map(drop)
    }
}

/// State.
impl App {
    /// Makes a type known to the host and its tools before any use of it.
    #[track_caller]
    pub fn register_type<T: Reflect>(&mut self) -> &mut Self {
        self.types.register::<T>();
        self
    }

    /// Inserts a resource, in place of any other of its type.
    #[track_caller]
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> &mut Self {
        self.resources.insert(resource);
        self
    }

    /// Inserts a resource's default, unless another module has inserted one.
    #[track_caller]
    pub fn init_resource<R: Resource + Default>(&mut self) -> &mut Self {
        self.resources.init::<R>();
        self
    }

    /// A resource. This borrows the whole `App`, where `app.resources.get` works inside a query too.
    #[inline]
    #[track_caller]
    pub fn get_resource<R: Resource>(&self) -> Option<&R> {
        self.resources.get()
    }

    /// A resource, for writing. Inside a query, use `app.resources.get_mut`.
    #[inline]
    #[track_caller]
    pub fn get_resource_mut<R: Resource>(&mut self) -> Option<&mut R> {
        self.resources.get_mut()
    }

    /// Takes a resource out of the game.
    #[track_caller]
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.resources.remove()
    }

    /// The value at an address, whatever its Rust type: `Stats.turns` for a resource, and
    /// `top/Spin.speed` for a component, with the entity's name or id.
    pub fn get_value(&self, address: &str) -> Result<Value, Error> {
        let link = self.link();
        fetch(|sink| call!(link.types.get(address, sink)))?.ok_or_else(|| {
            Error::of(ErrorKind::NotFound, format!("there is nothing at `{address}`"))
        })
    }

    /// Puts a value at an address, as in [`get_value`](Self::get_value). It is converted as by
    /// [`Value::to`]. The address of a whole component or resource may be one that is not there
    /// yet.
    pub fn set_value(&mut self, address: &str, value: &Value) -> Result<(), Error> {
        let value = pack_value(value)?;
        self.exclusive(|link| answer(call!(link.types.set(address, &*value)))).map(drop)
    }

    /// Whether there is a value at an address. It fails if the entity or the type is unknown.
    pub fn has_value(&self, address: &str) -> Result<bool, Error> {
        let link = self.link();
        answer(call!(link.types.has(address)))
    }

    /// Drops the whole component or resource at an address, and says whether it was there.
    pub fn remove_value(&mut self, address: &str) -> Result<bool, Error> {
        self.exclusive(|link| answer(call!(link.types.remove(address))))
    }

    /// The entities that have all these components, in a query's order. Types are named as in
    /// [`get_value`](Self::get_value).
    pub fn entities_with(&self, components: &[&str]) -> Result<Vec<Entity>, Error> {
        let names: Vec<_> = components.iter().map(|&name| name.to_owned()).collect();
        let (link, names) = (self.link(), pack(&names));
        fetch_list(|sink| call!(link.types.holders(&*names, sink)))
    }
}

/// Snapshots.
impl App {
    /// The game's whole state. Taken between frames or at the end of `Last`, a game that is
    /// restored from it goes on exactly as this one does.
    pub fn snapshot(&self) -> Result<Vec<u8>, Error> {
        let (link, mut bytes) = (self.link(), Vec::new());
        answer(call!(link.app.snapshot(&mut bytes))).map(|_| bytes)
    }

    /// Replaces the game's state by a snapshot, migrating it to today's types. If that fails, the
    /// game is as it was.
    ///
    /// From a system, the snapshot is checked at once and restored when the frame ends. A failure
    /// to migrate it is then logged.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        self.apply_commands();
        self.exclusive(|link| answer(call!(link.app.restore(snapshot)))).map(drop)
    }

    /// Writes a [`snapshot`](Self::snapshot) to a file. The file's former content stays whole
    /// until the new one is, and a file that is no snapshot is refused.
    ///
    /// From a system, the place is checked at once and the game is saved when the frame ends, so
    /// that no event is half handled. A failure to write it is then logged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let link = self.link();
        answer(call!(link.app.save(path_bytes(path.as_ref())))).map(drop)
    }

    /// [Restores](Self::restore) a snapshot from a file.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.apply_commands();
        self.exclusive(|link| answer(call!(link.app.load(path_bytes(path.as_ref()))))).map(drop)
    }
}

fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
