//! Prefabs and scene files: declarations that any number of entities follow.

use std::fmt;
use std::mem::ManuallyDrop;
use std::panic::Location;

use rekindle_abi::{Str, tables};

use super::bundle::{self, Part};
use super::{Bundle, Scene};
use crate::error::OrPanic;
use crate::link::{Link, answer, call, fetch_list, raw_call};
use crate::reflect::pack_value;
use crate::{App, Commands, Entity, Error, ErrorKind, Value};

/// A prefab that `build` is declaring, or one of its children.
///
/// ```
/// # use rekindle_api::prelude::*;
/// # #[derive(Reflect)] struct Slime { speed: f32 }
/// # fn build(app: &mut App) {
/// app.add_prefab("slime", (Slime { speed: 1.0 }, Transform::IDENTITY))
///     .with_child("eye", Transform::from_xyz(0.0, 0.4, 0.5));
/// app.add_prefab("quick slime", ()).extends("slime").set("Slime.speed", Value::F32(3.0));
/// # }
/// ```
pub struct Prefab<'a> {
    link: &'a Link,
    node: Entity,
}

impl Prefab<'_> {
    /// Starts from the components and children of another prefab, which may be another module's.
    #[track_caller]
    pub fn extends(&mut self, prefab: &str) -> &mut Self {
        let (link, table) = (self.link, table(self.link).or_panic());
        answer(call!(link, table.extend(self.node.0, prefab))).or_panic();
        self
    }

    /// Adds or replaces a component, or a tuple of them.
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, components: B) -> &mut Self {
        let mut bundle = ManuallyDrop::new(components);
        // SAFETY: these are the bundle's parts, and nothing else drops it.
        unsafe { insert(self.link, self.node, B::PARTS, &raw mut bundle as *mut u8) }.or_panic();
        self
    }

    /// Changes a part of a component, such as `Slime.speed`, and leaves the rest as it is inherited. It needs no
    /// Rust type.
    #[track_caller]
    pub fn set(&mut self, address: &str, value: Value) -> &mut Self {
        let (link, table) = (self.link, table(self.link).or_panic());
        let value = pack_value(&value).or_panic();
        answer(call!(link, table.set(self.node.0, address, &*value))).or_panic();
        self
    }

    /// Adds a child, and returns that. A child with the name of an inherited one changes that one.
    #[track_caller]
    pub fn child(&mut self, name: &str, components: impl Bundle) -> Prefab<'_> {
        let mut child = self.bare_child(name);
        child.insert(components);
        child
    }

    /// As [`child`](Self::child), and returns the parent.
    #[track_caller]
    pub fn with_child(&mut self, name: &str, components: impl Bundle) -> &mut Self {
        self.child(name, components);
        self
    }

    /// In the components of this prefab, this id stands for the entity that each instance has in this place.
    pub fn id(&self) -> Entity {
        self.node
    }

    #[track_caller]
    fn bare_child(&mut self, name: &str) -> Prefab<'_> {
        let (link, table, mut node) = (self.link, table(self.link).or_panic(), Entity::NONE);
        answer(call!(link, table.add_child(self.node.0, name, &mut node.0))).or_panic();
        tell_place(link, node);
        Prefab { link, node }
    }
}

impl fmt::Debug for Prefab<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefab").finish_non_exhaustive()
    }
}

/// Prefabs and scene files.
impl App {
    /// Declares a prefab, in `build`. An edit to it reaches each of its instances.
    #[track_caller]
    pub fn add_prefab(&mut self, name: &str, components: impl Bundle) -> Prefab<'_> {
        let mut prefab = declare(self.link(), name, false);
        prefab.insert(components);
        prefab
    }

    /// Changes a prefab of another module or of a scene file, in `build`. Several modules' changes apply in
    /// module order.
    #[track_caller]
    pub fn amend_prefab(&mut self, name: &str) -> Prefab<'_> {
        declare(self.link(), name, true)
    }

    /// The names of the prefabs that can be spawned, sorted.
    pub fn prefabs(&self) -> Vec<String> {
        let link = self.link();
        let Some(table) = link.host.prefabs else { return Vec::new() };
        fetch_list(|sink| call!(link, table.list(sink))).or_panic()
    }

    /// Spawns the entities of a file in the asset folder, as the children of one that is named by its path.
    /// Despawning that one despawns the scene. Saving the file merges it into the game.
    ///
    /// If the file is missing or broken, that is reported, and the scene fills once it is mended. One that `build`
    /// spawns fills before `start` runs.
    #[track_caller]
    pub fn spawn_scene(&mut self, path: &str) -> Entity {
        spawn_scene(self, path, true).or_panic()
    }

    /// As [`spawn_scene`](Self::spawn_scene). Outside `build`, it fails if the file cannot be used.
    #[track_caller]
    pub fn try_spawn_scene(&mut self, path: &str) -> Result<Entity, Error> {
        spawn_scene(self, path, false)
    }
}

/// Instances of prefabs.
impl Scene {
    /// Spawns an instance of a prefab, under that name. `overrides` are components of its own, which take the
    /// place of the prefab's and which no edit to the prefab changes.
    ///
    /// An instance that `build` spawns has only those until that `build` is over.
    ///
    /// # Panics
    /// Outside `build`, if there is no such prefab.
    #[inline]
    #[track_caller]
    pub fn spawn_prefab(&mut self, prefab: &str, overrides: impl Bundle) -> Entity {
        self.spawn_prefab_as(Entity::NONE, prefab, overrides).or_panic()
    }

    /// As [`spawn_prefab`](Self::spawn_prefab).
    #[inline]
    #[track_caller]
    pub fn try_spawn_prefab(
        &mut self,
        prefab: &str,
        overrides: impl Bundle,
    ) -> Result<Entity, Error> {
        self.spawn_prefab_as(Entity::NONE, prefab, overrides)
    }

    /// As [`spawn_prefab`](Self::spawn_prefab), without the Rust types, and not in `build`. `overrides` is a struct
    /// of components by name, and only the fields that those give are the instance's own.
    pub fn spawn_prefab_with(&mut self, prefab: &str, overrides: &Value) -> Result<Entity, Error> {
        let (link, overrides, mut entity) = (self.0.link(), pack_value(overrides)?, Entity::NONE);
        let table = table(link)?;
        answer(call!(link, table.spawn_with(prefab, &*overrides, &mut entity.0))).map(|_| entity)
    }

    #[inline]
    #[track_caller]
    fn spawn_prefab_as<B: Bundle>(
        &mut self,
        entity: Entity,
        prefab: &str,
        overrides: B,
    ) -> Result<Entity, Error> {
        let link = self.0.link();
        let table = table(link)?;
        let mut bundle = ManuallyDrop::new(overrides);
        // SAFETY: these are the bundle's parts, and nothing else drops it.
        unsafe { spawn(link, table, entity, prefab, B::PARTS, &raw mut bundle as *mut u8) }
    }
}

impl Commands {
    /// Spawns an [instance of a prefab](Scene::spawn_prefab). Its id can be kept and used in further commands at
    /// once.
    #[track_caller]
    pub fn spawn_prefab(&self, prefab: &str, overrides: impl Bundle) -> Entity {
        let (link, mut entity) = (self.0.link(), Entity::NONE);
        answer(call!(link.scene.reserve(prefab, &mut entity.0))).or_panic();
        let prefab = prefab.to_owned();
        self.add(move |app| {
            app.scene.spawn_prefab_as(entity, &prefab, overrides).or_panic();
        });
        entity
    }
}

#[inline]
fn table(link: &Link) -> Result<&'static tables::Prefabs, Error> {
    link.host.prefabs.ok_or_else(|| {
        Error::of(
            ErrorKind::Unavailable,
            "this host has no prefabs or scene files; use a newer one",
        )
    })
}

#[track_caller]
fn declare<'a>(link: &'a Link, name: &str, amends: bool) -> Prefab<'a> {
    let (table, mut node) = (table(link).or_panic(), Entity::NONE);
    answer(call!(link, table.add(name, amends, &mut node.0))).or_panic();
    tell_place(link, node);
    Prefab { link, node }
}

#[track_caller]
fn spawn_scene(app: &mut App, path: &str, waits: bool) -> Result<Entity, Error> {
    let mut entity = Entity::NONE;
    app.exclusive(|link| {
        let table = table(link)?;
        answer(call!(link, table.spawn_scene(path, waits, &mut entity.0)))
    })?;
    if app.link().building.get() {
        tell_place(app.link(), entity);
    }
    Ok(entity)
}

/// Tells the host which line of `build` declares a node or an entity, so that the inspector can point to it.
#[cold]
#[track_caller]
pub(super) fn tell_place(link: &Link, entity: Entity) {
    let place = Location::caller();
    // A queued command runs from this crate.
    let sources = &file!()[..file!().len() - "scene/prefabs.rs".len()];
    let is_ours = place.file().starts_with(sources);
    if let Some(table) = link.host.prefabs.filter(|_| !is_ours) {
        let _ = call!(link, table.place(entity.0, place.file(), place.line()));
    }
}

/// # Safety
/// `bundle` must have these parts, and not be used again.
unsafe fn insert(link: &Link, node: Entity, parts: &[Part], bundle: *mut u8) -> Result<(), Error> {
    let table = table(link)?;
    // SAFETY: the caller gives up a bundle with these parts, and the host gets each with its type.
    unsafe {
        bundle::hand_over(link, parts, bundle, |types, values| {
            raw_call!(link, table.insert(node.0, types, values))
        })
    }
}

/// # Safety
/// `bundle` must have these parts, and not be used again.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
unsafe fn spawn(
    link: &Link,
    table: &tables::Prefabs,
    mut entity: Entity,
    prefab: &str,
    parts: &[Part],
    bundle: *mut u8,
) -> Result<Entity, Error> {
    // SAFETY: the caller gives up a bundle with these parts, and the host gets each with its type.
    unsafe {
        bundle::hand_over(link, parts, bundle, |types, values| {
            raw_call!(link, table.spawn(Str::of(prefab), types, values, &mut entity.0))
        })?;
    }
    if link.building.get() {
        tell_place(link, entity);
    }
    Ok(entity)
}
