//! Describes the game, for the commands of `ctl` that only look.

use std::collections::BTreeMap;

use rekindle::prelude::Embed;
use rekindle::schema::{Kind, Schema};
use rekindle::{ModuleInfo, ModuleState, TypeInfo, loader};
use serde_json::{Value as Json, json};

use super::Game;

/// How many entities are listed where no limit is given.
const USUAL_LIMIT: usize = 1000;

impl Game {
    pub(super) fn status(&mut self) -> Json {
        let problems = self.plugins.problems().into_iter().map(|problem| {
            let path = problem.path.display().to_string();
            json!({ "path": path, "state": problem.state.as_str(), "reason": problem.reason })
        });
        let settings = self.settings.rejected().map(|(path, reason)| {
            json!({ "path": path.display().to_string(), "state": "rejected", "reason": reason })
        });
        let problems = problems.chain(settings);
        let parked = self.app.host().parked().into_iter().map(|parked| {
            let kind = format!("{:?}", parked.kind).to_lowercase();
            json!({ "name": parked.name, "kind": kind, "values": parked.values, "bytes": parked.bytes })
        });
        json!({
            "pid": std::process::id(),
            "frame": self.app.time.frame,
            "paused": self.clock.paused,
            "entities": self.app.scene.len(),
            "modules": self.app.modules().iter().map(module).collect::<Json>(),
            "problems": problems.collect::<Json>(),
            "parked": parked.collect::<Json>(),
            "lingering": lingering(),
            "checkpoint": self.recovery.as_ref().and_then(|it| it.checkpoints.describe()),
        })
    }

    pub(super) fn systems(&mut self) -> Json {
        let timed = self.app.systems().is_timing();
        let systems = self.app.systems().all().into_iter().map(|system| {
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

    /// Says whether timing was off and is now on.
    pub(super) fn start_timing(&mut self) -> bool {
        !self.app.systems().is_timing() && self.app.systems().set_timing(true).is_ok()
    }

    /// Answers those who wait for `systems`.
    pub(super) fn answer_timing(&mut self) {
        for reply in std::mem::take(&mut self.timing) {
            let _ = reply.send(Ok(self.systems()));
        }
    }

    pub(super) fn entities(&mut self, part: Option<&str>, limit: Option<usize>) -> Json {
        let scene = &self.app.scene;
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
            let components = self.app.host().components(entity);
            json!({
                "id": entity.to_string(),
                "name": self.app.scene.name(entity).filter(|name| !name.is_empty()),
                "parent": self.app.scene.parent(entity).map(|parent| parent.to_string()),
                "components": components,
            })
        });
        json!({ "count": count, "entities": entities.collect::<Json>() })
    }

    pub(super) fn types(&self) -> Json {
        self.app.types.list().iter().map(kind).collect()
    }

    pub(super) fn services(&self) -> Json {
        let services = self.app.services().into_iter().map(|service| {
            json!({
                "name": service.name,
                "module": service.module,
                "fields": fields(&service.request),
                "reply": service.reply.root().short_name(),
            })
        });
        services.collect()
    }
}

fn module(module: &ModuleInfo) -> Json {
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
    let describe = |((module, cause, permanent), builds): ((String, String, bool), u64)| json!({ "module": module, "builds": builds, "cause": cause, "permanent": permanent });
    counts.into_iter().map(describe).collect()
}
