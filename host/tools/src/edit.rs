//! Changes to a game, by the names of its things.

use rekindle::{App, Embed, Entity, Error, ErrorKind, nearest};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::json;

/// How many entities' names are compared with a wrong one. All of a large scene would hold up the frame.
const MAX_COMPARED_NAMES: usize = 10_000;

/// A change to the game and to nothing else, which the history can therefore make again.
///
/// Its JSON is that of any [`Command`](crate::Command) of the same name, and is what recordings store.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Edit {
    /// Calls a service.
    Call {
        /// The name of its request type.
        service: String,
        /// Fields that are left out take the type's defaults.
        request: Option<Json>,
    },
    /// Changes a value.
    Set {
        /// `Stats.turns` for a resource, `top/Spin.speed` for a component.
        address: String,
        /// The new value.
        value: Json,
    },
    /// Spawns an entity.
    Spawn {
        /// Its name.
        name: Option<String>,
        /// An object of components by type.
        components: Option<Json>,
        /// The prefab that it is an instance of. The fields in `components` are then its overrides.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        prefab: Option<String>,
    },
    /// Despawns an entity and its descendants.
    Despawn {
        /// Its name or id.
        entity: String,
    },
    /// Lets a module or a system run, also after a fault.
    Enable {
        /// The module or system.
        name: String,
    },
    /// Skips a module's systems, or one system.
    Disable {
        /// The module or system.
        name: String,
    },

    // These are the inspector's. It names entities by their ids.
    /// Parks an entity with its descendants.
    #[doc(hidden)]
    Delete { entity: String },
    #[doc(hidden)]
    Undelete { entity: String },
    /// Copies an entity with its descendants, under a name of its own.
    #[doc(hidden)]
    Duplicate { entity: String },
    #[doc(hidden)]
    Rename { entity: String, name: String },
    #[doc(hidden)]
    Reparent { entity: String, parent: Option<String> },
    /// Removes the component or the resource at an address.
    #[doc(hidden)]
    Unset { address: String },
}

impl Edit {
    /// Makes the change. A call gives the service's reply, a spawn or a copy the entity's id, and the others null.
    pub fn apply(&self, app: &mut App) -> Result<Json, Error> {
        match self {
            Self::Call { service, request } => return call(app, service, request.as_ref()),
            Self::Spawn { name, components, prefab } => {
                let entity = spawn(app, name.as_deref(), components.as_ref(), prefab.as_deref())?;
                return Ok(json!(entity.to_string()));
            }
            Self::Duplicate { entity } => return Ok(json!(duplicate(app, entity)?.to_string())),
            Self::Set { address, value } => app.set_value(address, &json::to_value(value))?,
            Self::Unset { address } => _ = app.remove_value(address)?,
            Self::Despawn { entity } => _ = find(app, entity).map(|it| app.scene.despawn(it))?,
            Self::Delete { entity } => find(app, entity).map(|it| app.host().delete(it))?,
            Self::Undelete { entity } => app.host().undelete(entity.parse()?)?,
            Self::Rename { entity, name } => {
                _ = find(app, entity).map(|it| app.scene.set_name(it, name))?
            }
            Self::Reparent { entity, parent } => {
                let parent = parent.as_ref().map(|parent| find(app, parent)).transpose()?;
                let child = find(app, entity)?;
                app.scene.try_set_parent(child, parent)?;
            }
            Self::Enable { name } => set_enabled(app, name, true)?,
            Self::Disable { name } => set_enabled(app, name, false)?,
        }
        Ok(Json::Null)
    }

    /// Whether the game may have changed though the edit has failed: an id is used up, or a service has
    /// run.
    pub(crate) fn acts_when_it_fails(&self) -> bool {
        matches!(self, Self::Spawn { .. } | Self::Call { .. })
    }

    /// The form that the history stores.
    pub(crate) fn to_text(&self) -> String {
        json!(self).to_string()
    }

    /// A recording may come from anywhere, so no other command is read.
    pub(crate) fn from_text(text: &str) -> anyhow::Result<Self> {
        anyhow::Context::context(serde_json::from_str(text), "it has a command that is no edit")
    }
}

fn call(app: &mut App, service: &str, request: Option<&Json>) -> Result<Json, Error> {
    let request = json::to_value(request.unwrap_or(&json!({})));
    Ok(json::from_value(&app.call_value(service, &request)?))
}

fn spawn(
    app: &mut App,
    name: Option<&str>,
    components: Option<&Json>,
    prefab: Option<&str>,
) -> Result<Entity, Error> {
    let none = json!({});
    let given @ Json::Object(components) = components.unwrap_or(&none) else {
        return Err(Error::of(
            ErrorKind::Invalid,
            r#"give the components as an object by type, such as {"Layer": 1}"#,
        ));
    };
    if let Some(prefab) = prefab {
        let entity = app.scene.spawn_prefab_with(prefab, &json::to_value(given))?;
        name.inspect(|name| _ = app.scene.set_name(entity, name));
        return Ok(entity);
    }
    let entity = app.scene.try_spawn(name.unwrap_or_default(), ())?;
    for (kind, value) in components {
        if let Err(error) = app.set_value(&format!("{entity}/{kind}"), &json::to_value(value)) {
            app.scene.despawn(entity);
            return Err(Error::of(error.kind(), format!("nothing was spawned: {error}")));
        }
    }
    Ok(entity)
}

/// The copy of `wall` or of `wall 2` is `wall 3`, if those two names are taken.
fn duplicate(app: &mut App, original: &str) -> Result<Entity, Error> {
    let original = find(app, original)?;
    let copy = app.host().duplicate(original)?;
    let name = app.scene.name(original).unwrap_or_default();
    let numbered = name.rsplit_once(' ').filter(|(_, last)| last.parse::<u32>().is_ok());
    let stem = numbered.map_or(name, |(stem, _)| stem);
    let free =
        (2u64..).map(|number| format!("{stem} {number}")).find(|it| app.scene.find(it).is_none());
    if let Some(free) = free.filter(|_| !name.is_empty()) {
        app.scene.set_name(copy, &free);
    }
    Ok(copy)
}

/// An entity of the scene, by its id or its name.
pub(crate) fn find(app: &App, name: &str) -> Result<Entity, Error> {
    let scene = &app.scene;
    let by_id = name.parse::<Entity>().ok().filter(|&entity| scene.contains(entity));
    by_id.or_else(|| scene.find(name)).ok_or_else(|| {
        let names = scene.entities().filter_map(|it| scene.name(it)).filter(|it| !it.is_empty());
        let hint = nearest(name, names.take(MAX_COMPARED_NAMES));
        Error::of(ErrorKind::NotFound, format!("there is no entity `{name}`{hint}"))
    })
}

fn set_enabled(app: &mut App, name: &str, enabled: bool) -> Result<(), Error> {
    if app.set_module_enabled(name, enabled) {
        return Ok(());
    }
    if app.systems().contains(name) {
        return app.systems().set_enabled(name, enabled);
    }
    let modules = app.modules().into_iter().map(|module| module.name);
    let systems = app.systems().all().into_iter().map(|system| system.name);
    let hint = nearest(name, modules.chain(systems));
    Err(Error::of(ErrorKind::NotFound, format!("there is no module or system `{name}`{hint}")))
}
