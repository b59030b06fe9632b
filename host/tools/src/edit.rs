//! Changes to a game, by the names of its things.

use rekindle::{App, Entity, Error, ErrorKind, nearest};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::json;

/// How many entities' names are compared with a wrong one. All of a large scene would hold up the frame.
const MAX_COMPARED_NAMES: usize = 10_000;

/// A change to the game and to nothing else, which the history can therefore make again.
///
/// Its JSON is that of the [`Command`](crate::Command) of the same name, and is what recordings store.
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
}

impl Edit {
    /// Makes the change. A call gives the service's reply, a spawn the entity's id, and the others null.
    pub fn apply(&self, app: &mut App) -> Result<Json, Error> {
        match self {
            Self::Call { service, request } => return call(app, service, request.as_ref()),
            Self::Spawn { name, components } => {
                return spawn(app, name.as_deref().unwrap_or_default(), components.as_ref());
            }
            Self::Set { address, value } => app.set_value(address, &json::to_value(value))?,
            Self::Despawn { entity } => despawn(app, entity)?,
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

fn spawn(app: &mut App, name: &str, components: Option<&Json>) -> Result<Json, Error> {
    let none = json!({});
    let Json::Object(components) = components.unwrap_or(&none) else {
        return Err(Error::of(
            ErrorKind::Invalid,
            r#"give the components as an object by type, such as {"Layer": 1}"#,
        ));
    };
    let entity = app.scene.try_spawn(name, ())?;
    for (kind, value) in components {
        if let Err(error) = app.set_value(&format!("{entity}/{kind}"), &json::to_value(value)) {
            app.scene.despawn(entity);
            return Err(Error::of(error.kind(), format!("nothing was spawned: {error}")));
        }
    }
    Ok(json!(entity.to_string()))
}

fn despawn(app: &mut App, name: &str) -> Result<(), Error> {
    let scene = &mut app.scene;
    let by_id = name.parse::<Entity>().ok().filter(|&entity| scene.contains(entity));
    let Some(entity) = by_id.or_else(|| scene.find(name)) else {
        let names = scene.entities().filter_map(|it| scene.name(it)).filter(|it| !it.is_empty());
        let hint = nearest(name, names.take(MAX_COMPARED_NAMES));
        return Err(Error::of(ErrorKind::NotFound, format!("there is no entity `{name}`{hint}")));
    };
    scene.despawn(entity);
    Ok(())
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
