//! What an edit has changed, in a form that can be made backwards.

use anyhow::{Result, bail};
use rekindle::prelude::*;
use rekindle::{Provenance, Value};
use serde_json::{Value as Json, json};

use super::values::is_same;
use super::{Workbench, items};
use crate::edit::{Edit, find};
use crate::json;

#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct Change {
    pub of: Provenance,
    pub aspect: Aspect,
    /// Both are `None` where there is no such entity, parent or component.
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Its subject for people, such as `gate/Transform.translation.x`.
    pub label: String,
    /// For a part of an item, how long its list was.
    pub list_length: Option<usize>,
}

#[derive(Reflect, Clone, Debug, PartialEq)]
pub enum Aspect {
    Existence,
    Name,
    Parent,
    /// A part of a component or a resource, by its type's identity.
    Value {
        ty: String,
        path: String,
    },
}

impl Change {
    pub fn has_subject_of(&self, other: &Self) -> bool {
        self.of.entity == other.of.entity && self.aspect == other.aspect
    }

    /// Whether it is to any part of this component or resource.
    pub fn is_to(&self, of: Provenance, ty: &str) -> bool {
        self.of == of && matches!(&self.aspect, Aspect::Value { ty: other, .. } if other == ty)
    }

    /// Whether the other is to a smaller part of the value that this is to.
    pub fn covers(&self, other: &Self) -> bool {
        let (Aspect::Value { ty, path }, Aspect::Value { path: inner, .. }) =
            (&self.aspect, &other.aspect)
        else {
            return false;
        };
        let is_within = |rest: &str| rest.starts_with('.') || (path.is_empty() && !rest.is_empty());
        other.is_to(self.of, ty) && inner.strip_prefix(path).is_some_and(is_within)
    }

    pub fn opposite(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    pub fn is_in_game(&self, app: &App) -> bool {
        self.of.entity == Entity::NONE || app.scene.contains(self.of.entity)
    }

    /// The edit that makes it.
    pub fn edit(&self) -> Edit {
        let (entity, after) =
            (self.of.entity.to_string(), self.after.as_ref().map(json::from_value));
        let text = after.as_ref().and_then(Json::as_str).map(str::to_owned);
        match (&self.aspect, after) {
            (Aspect::Existence, Some(_)) => Edit::Undelete { entity },
            (Aspect::Existence, None) => Edit::Delete { entity },
            (Aspect::Name, _) => Edit::Rename { entity, name: text.unwrap_or_default() },
            (Aspect::Parent, _) => Edit::Reparent { entity, parent: text },
            (Aspect::Value { ty, path }, after) => {
                let address = address(self.of.entity, ty, path);
                match after {
                    Some(value) => Edit::Set { address, value },
                    None => Edit::Unset { address },
                }
            }
        }
    }

    pub fn to_json(&self) -> Json {
        let [from, to] = [&self.before, &self.after].map(|it| it.as_ref().map(json::from_value));
        let kind = match (&self.aspect, &self.before, &self.after) {
            (Aspect::Name, ..) => "renamed",
            (Aspect::Parent, ..) => "reparented",
            (_, None, _) => "added",
            (_, _, None) => "removed",
            _ => "set",
        };
        json!({ "kind": kind, "subject": self.label, "from": from, "to": to })
    }
}

pub fn joined(path: &str, more: &str) -> String {
    if path.is_empty() || more.is_empty() {
        format!("{path}{more}")
    } else {
        format!("{path}.{more}")
    }
}

pub fn address(entity: Entity, ty: &str, path: &str) -> String {
    if entity == Entity::NONE { joined(ty, path) } else { format!("{entity}/{}", joined(ty, path)) }
}

/// An entity's name, or else its id.
pub fn name_of(app: &App, entity: Entity) -> String {
    app.scene
        .name(entity)
        .filter(|name| !name.is_empty())
        .map_or_else(|| entity.to_string(), str::to_owned)
}

/// Makes an edit, and says what it has changed.
pub fn make(bench: &mut dyn Workbench, edit: &Edit) -> Result<Vec<Change>> {
    let (name, aspect) = match edit {
        Edit::Set { address, .. } | Edit::Unset { address } => return set(bench, edit, address),
        Edit::Spawn { .. } | Edit::Duplicate { .. } => {
            let entity = bench.apply(edit)?.as_str().unwrap_or_default().parse()?;
            return Ok(vec![Change {
                before: None,
                ..as_it_is(bench.app(), entity, Aspect::Existence)
            }]);
        }
        Edit::Delete { entity } => (entity, Aspect::Existence),
        Edit::Rename { entity, .. } => (entity, Aspect::Name),
        Edit::Reparent { entity, .. } => (entity, Aspect::Parent),
        _ => bail!("this edit cannot be undone; send it as a command of its own"),
    };
    let entity = find(bench.app(), name)?;
    let mut change = as_it_is(bench.app(), entity, aspect.clone());
    bench.apply(edit)?;
    change.after = as_it_is(bench.app(), entity, aspect).after;
    Ok(Vec::from_iter((change.before != change.after).then_some(change)))
}

/// A change that leaves an entity's existence, name or parent as it is.
fn as_it_is(app: &mut App, entity: Entity, aspect: Aspect) -> Change {
    let now = match aspect {
        Aspect::Name => app.scene.name(entity).map(|name| Value::String(name.into())),
        Aspect::Parent => app.scene.parent(entity).map(Value::Entity),
        _ => app.scene.contains(entity).then_some(Value::Bool(true)),
    };
    let (of, label) = (app.host().provenance(entity), name_of(app, entity));
    Change { of, aspect, before: now.clone(), after: now, label, list_length: None }
}

fn set(bench: &mut dyn Workbench, edit: &Edit, given: &str) -> Result<Vec<Change>> {
    let app = bench.app();
    let (entity, ty, mut path) = app.host().locate(given)?;
    let entity = entity.unwrap_or(Entity::NONE);
    // A new key is a change to its map.
    while !path.is_empty() && !app.has_value(&address(entity, &ty, &path))? {
        path.truncate(path.rfind('.').unwrap_or(0));
    }
    let read = |app: &mut App| app.host().shown_value(&address(entity, &ty, &path)).ok();
    let before = read(app);
    bench.apply(edit)?;

    let app = bench.app();
    let (of, short) = (app.host().provenance(entity), short_name(&ty));
    let whole = if entity == Entity::NONE {
        short.into()
    } else {
        format!("{}/{short}", name_of(app, entity))
    };
    let mut changes = changes_between((of, &ty, &path), &whole, [before, read(app)]);
    changes.iter_mut().for_each(|change| items::note_length(app, change));
    Ok(changes)
}

/// The changes from one value to another, at a path within a component or a resource that people know as `whole`.
pub fn changes_between(
    (of, ty, path): (Provenance, &str, &str),
    whole: &str,
    [before, after]: [Option<Value>; 2],
) -> Vec<Change> {
    let mut parts = Vec::new();
    add_differences(path.into(), before, after, &mut parts);
    let change = |(path, before, after): (String, _, _)| {
        let label = joined(whole, &path);
        let aspect = Aspect::Value { ty: ty.into(), path };
        Change { of, aspect, before, after, label, list_length: None }
    };
    parts.into_iter().map(change).collect()
}

/// A type's identity without its crate, unless it is generic.
pub fn short_name(ty: &str) -> &str {
    ty.rsplit("::").next().filter(|_| !ty.contains(['<', '(', '['])).unwrap_or(ty)
}

/// Adds the smallest parts that differ, so that the others stay play's. A rotation's numbers mean nothing apart.
fn add_differences(
    path: String,
    before: Option<Value>,
    after: Option<Value>,
    all: &mut Vec<(String, Option<Value>, Option<Value>)>,
) {
    match (before, after) {
        (before, after) if is_same(before.as_ref(), after.as_ref()) => {}
        (Some(Value::Struct(old)), Some(Value::Struct(new)))
            if !old.iter().map(|it| &it.0).eq(["x", "y", "z", "w"]) =>
        {
            for ((name, before), (_, after)) in old.into_iter().zip(new) {
                add_differences(joined(&path, &name), Some(before), Some(after), all);
            }
        }
        (before, after) => all.push((path, before, after)),
    }
}
