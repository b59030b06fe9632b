//! Describes the game, for the commands of `ctl` that only look.

use std::collections::BTreeMap;

use rekindle::schema::{Kind, Schema};
use rekindle::{App, Embed, ModuleInfo, ModuleState, Runner, TypeInfo, loader};
use serde_json::{Value as Json, json};

/// How many entities are listed where no limit is given.
const USUAL_LIMIT: usize = 1000;

/// `changed` is what has not been kept.
pub fn status(runner: &mut Runner, is_paused: bool, changed: Json) -> Json {
    let problems = runner.problems().into_iter().map(|problem| {
        let path = problem.path.display().to_string();
        json!({ "path": path, "state": problem.state.as_str(), "reason": problem.reason })
    });
    let Runner { app, plugins, .. } = runner;
    let modules = app.modules().into_iter().map(|info| {
        let is_optimised =
            info.path.as_ref().is_some_and(|it| plugins.is_optimised(app, it.as_ref()));
        module(&info, is_optimised)
    });
    let modules: Json = modules.collect();
    let parked = app.host().parked().into_iter().map(|parked| {
        let kind = format!("{:?}", parked.kind).to_lowercase();
        json!({ "name": parked.name, "kind": kind, "values": parked.values, "bytes": parked.bytes })
    });
    json!({
        "pid": std::process::id(),
        "frame": app.time.frame,
        "paused": is_paused,
        "entities": app.scene.len(),
        "modules": modules,
        "problems": problems.collect::<Json>(),
        "parked": parked.collect::<Json>(),
        "changed": changed,
        "lingering": lingering(),
        // A host that takes checkpoints fills this in.
        "checkpoint": null,
    })
}

pub fn systems(app: &mut App) -> Json {
    let timed = app.systems().is_timing();
    let systems = app.systems().all().into_iter().map(|system| {
        json!({
            "name": system.name,
            "module": system.module,
            "phase": format!("{:?}", system.phase),
            "enabled": system.enabled,
            "time_us": timed.then_some(system.time.as_nanos() as f64 / 1e3),
        })
    });
    systems.collect()
}

pub fn entities(app: &mut App, part: Option<&str>, limit: Option<usize>) -> Json {
    let scene = &app.scene;
    let matches = |entity: &_| {
        part.is_none_or(|part| scene.name(*entity).is_some_and(|name| name.contains(part)))
    };
    let mut found: Vec<_> = scene.entities().filter(matches).collect();
    let (count, limit) = (found.len(), limit.unwrap_or(USUAL_LIMIT));
    if limit < count {
        found.select_nth_unstable_by_key(limit, |entity| entity.index());
        found.truncate(limit);
    }
    found.sort_unstable_by_key(|entity| entity.index());
    let entities = found.into_iter().map(|entity| {
        let components = app.host().components(entity);
        json!({
            "id": entity.to_string(),
            "name": app.scene.name(entity).filter(|name| !name.is_empty()),
            "parent": app.scene.parent(entity).map(|parent| parent.to_string()),
            "components": components,
        })
    });
    json!({ "count": count, "entities": entities.collect::<Json>() })
}

pub fn types(app: &App) -> Json {
    app.types.list().iter().map(kind).collect()
}

pub fn services(app: &App) -> Json {
    let services = app.services().into_iter().map(|service| {
        json!({
            "name": service.name,
            "module": service.module,
            "fields": fields(&service.request),
            "reply": service.reply.root().short_name(),
        })
    });
    services.collect()
}

fn module(module: &ModuleInfo, is_optimised: bool) -> Json {
    let (state, fault) = match &module.state {
        ModuleState::Running => ("running", None),
        ModuleState::Faulted(message) => ("faulted", Some(message)),
        _ => ("disabled", None),
    };
    let ModuleInfo { name, path, reloads, metadata, .. } = module;
    let version = Some(&metadata.version).filter(|version| !version.is_empty());
    json!({
        "name": name,
        "version": version,
        "state": state,
        "fault": fault,
        "path": path,
        "reloads": reloads,
        "optimised": is_optimised,
    })
}

fn fields(schema: &Schema) -> Json {
    (schema.fields().iter())
        .map(|field| json!({ "name": field.name, "type": schema.node(field.node).short_name() }))
        .collect()
}

fn kind(info: &TypeInfo) -> Json {
    let schema = &info.schema;
    let variants = match &schema.root().kind {
        Kind::Enum(variants) => variants.iter().map(|variant| &variant.name).collect(),
        _ => Vec::new(),
    };
    json!({
        "name": info.name,
        "fields": fields(schema),
        "variants": variants,
        "modules": info.modules,
        "components": info.components,
        "resource": info.resource,
        "parked": info.parked,
    })
}

/// The old builds that are still mapped, counted by module and cause.
fn lingering() -> Json {
    let mut counts = BTreeMap::<_, u64>::new();
    for old in loader::lingering() {
        *counts.entry((old.module, old.cause, old.permanent)).or_default() += 1;
    }
    let items = counts.into_iter().map(|((module, cause, permanent), builds)| {
        json!({ "module": module, "builds": builds, "cause": cause, "permanent": permanent })
    });
    items.collect()
}
