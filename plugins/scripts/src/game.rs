//! The game, as a script reaches it.

use rekindle_api::Error;
use rekindle_api::prelude::*;
use rhai::{Array, Dynamic, Engine, EvalContext, Expression, ImmutableString, Map};
use scoped_tls_hkt::scoped_thread_local;

use crate::convert::{self, Maps, Opaque, to_script};
use crate::language::ScriptResult;
use crate::math::number;

scoped_thread_local!(static mut APP: App);

/// Lets scripts' functions use the `App` during `run`. Rhai's functions cannot borrow it.
pub fn lend<T>(app: &mut App, run: impl FnOnce() -> T) -> T {
    APP.set(app, run)
}

fn with<T>(work: impl FnOnce(&mut App) -> Result<T, Error>) -> ScriptResult<T> {
    APP.with(work).map_err(|error| error.message().into())
}

fn to_game(value: &Dynamic) -> ScriptResult<Value> {
    convert::to_game(value, Maps::AsStructs)
}

/// The variable `res`.
#[derive(Clone, Copy)]
pub struct Resources;

pub fn add_functions(engine: &mut Engine) {
    values(engine);
    entities(engine);
    messages(engine);
    surroundings(engine);
}

fn get(address: &str) -> ScriptResult<Dynamic> {
    with(|app| app.get_value(address)).map(to_script)
}

fn set(address: &str, value: Dynamic) -> ScriptResult<()> {
    let value = to_game(&value)?;
    with(|app| app.set_value(address, &value))
}

fn has(address: &str) -> ScriptResult<bool> {
    with(|app| app.has_value(address))
}

fn remove(address: &str) -> ScriptResult<bool> {
    with(|app| app.remove_value(address))
}

/// Rhai takes `entity.Transform` for `entity["Transform"]`, and writes a changed value back.
fn values(engine: &mut Engine) {
    let at = |entity: Entity, name: &str| format!("{entity}/{name}");
    engine
        .register_fn("get", get)
        .register_fn("set", set)
        .register_type_with_name::<Resources>("Resources")
        .register_indexer_get(|_: &mut Resources, name: &str| get(name))
        .register_indexer_set(|_: &mut Resources, name: &str, value| set(name, value))
        .register_fn("has", |_: Resources, name: &str| has(name))
        .register_fn("remove", |_: Resources, name: &str| remove(name))
        .register_indexer_get(move |it: &mut Entity, name: &str| get(&at(*it, name)))
        .register_indexer_set(move |it: &mut Entity, name: &str, value| set(&at(*it, name), value))
        .register_indexer_get(|(): &mut (), name: &str| {
            ScriptResult::<()>::Err(of_nothing(name).into())
        })
        .register_fn("has", move |it, name: &str| {
            ScriptResult::Ok(exists(it) && has(&at(it, name))?)
        })
        .register_fn("remove", move |it, name: &str| remove(&at(it, name)))
        .register_type_with_name::<Opaque>("Opaque")
        .register_fn("==", |a: Opaque, b: Opaque| a == b)
        .register_fn("!=", |a: Opaque, b: Opaque| a != b);
    for show in ["to_string", "to_debug"] {
        engine.register_fn(show, |it: Entity| it.to_string());
        engine.register_fn(show, |Opaque(value)| value.to_string());
    }
}

fn of_nothing(name: &str) -> String {
    format!("`()` has no `{name}`; it is what a missing field gives, or `find` with a wrong name")
}

fn exists(entity: Entity) -> bool {
    APP.with(|app| app.scene.contains(entity))
}

fn optional(entity: Option<Entity>) -> Dynamic {
    entity.map_or(Dynamic::UNIT, Dynamic::from)
}

fn list(entities: &[Entity]) -> Array {
    entities.iter().copied().map(Dynamic::from).collect()
}

fn query(components: &[&str]) -> ScriptResult<Array> {
    with(|app| app.entities_with(components)).map(|found| list(&found))
}

fn entities(engine: &mut Engine) {
    engine
        .register_type_with_name::<Entity>("Entity")
        .register_fn("==", |a: Entity, b: Entity| a == b)
        .register_fn("!=", |a: Entity, b: Entity| a != b)
        // Rhai makes no comparison of its own between a registered type and `()`.
        .register_fn("==", |_: Entity, (): ()| false)
        .register_fn("!=", |_: Entity, (): ()| true)
        .register_fn("query", |a: &str| query(&[a]))
        .register_fn("query", |a: &str, b: &str| query(&[a, b]))
        .register_fn("query", |a: &str, b: &str, c: &str| query(&[a, b, c]))
        .register_fn("query", |a: &str, b: &str, c: &str, d: &str| query(&[a, b, c, d]))
        .register_fn("find", |name: &str| optional(APP.with(|app| app.scene.find(name))))
        .register_fn("exists", exists)
        .register_fn("spawn_prefab", |name: &str| spawn_prefab(name, Map::new()))
        .register_fn("spawn_prefab", spawn_prefab)
        .register_fn("spawn_scene", |path: &str| with(|app| app.try_spawn_scene(path)))
        .register_fn("despawn", |it| APP.with(|app| app.scene.despawn(it)))
        .register_fn("name", |it| APP.with(|app| app.scene.name(it).unwrap_or("").to_owned()))
        .register_fn("parent", |it| optional(APP.with(|app| app.scene.parent(it))))
        .register_fn("children", |it| APP.with(|app| list(app.scene.children(it))))
        .register_fn("set_parent", |it, to: Entity| with(|app| app.scene.try_set_parent(it, to)))
        .register_fn("set_parent", |it, (): ()| with(|app| app.scene.try_set_parent(it, None)));
}

/// `spawn` is a reserved word in Rhai, so it cannot be a function's name.
pub fn add_syntax(engine: &mut Engine) {
    let call = |context: &mut EvalContext, parts: &[Expression]| {
        let name = parts[0].eval_with_context(context)?.try_cast::<ImmutableString>();
        let components = parts[1].eval_with_context(context)?.try_cast::<Map>();
        let spawned = match name.zip(components) {
            Some((name, components)) => spawn(&name, &components).map(Dynamic::from),
            None => Err("write `spawn(\"name\", #{Component: value})`".into()),
        };
        spawned.map_err(|mut error| {
            error.set_position(parts[0].position());
            error
        })
    };
    engine
        .register_custom_syntax(["spawn", "(", "$expr$", ",", "$expr$", ")"], false, call)
        .expect("a reserved word may begin custom syntax");
}

fn spawn(name: &str, components: &Map) -> ScriptResult<Entity> {
    let entity = with(|app| app.scene.try_spawn(name, ()))?;
    let mut all = components.iter();
    let added = all.try_for_each(|(ty, value)| set(&format!("{entity}/{ty}"), value.clone()));
    added.map(|()| entity).inspect_err(|_| _ = APP.with(|app| app.scene.despawn(entity)))
}

fn spawn_prefab(name: &str, overrides: Map) -> ScriptResult<Entity> {
    let overrides = to_game(&overrides.into())?;
    with(|app| app.scene.spawn_prefab_with(name, &overrides))
}

fn send(name: &str, event: Dynamic) -> ScriptResult<()> {
    let event = to_game(&event)?;
    with(|app| app.events.send_value(name, &event))
}

fn messages(engine: &mut Engine) {
    engine
        .register_fn("send", send)
        .register_fn("send", |name: &str| send(name, Map::new().into()))
        .register_fn("events", |name: &str| {
            with(|app| app.events.read_values(name)).map(Value::List).map(to_script)
        })
        .register_fn("service", |name: &str, request: Dynamic| {
            let request = to_game(&request)?;
            with(|app| app.call_value(name, &request)).map(to_script)
        });
}

/// Time, input and chance.
fn surroundings(engine: &mut Engine) {
    engine
        .register_type_with_name::<Time>("Time")
        .register_get("delta", |time: &mut Time| f64::from(time.delta))
        .register_get("elapsed", |time: &mut Time| time.elapsed)
        .register_get("frame", |time: &mut Time| time.frame as i64)
        .register_get("fixed_step", |time: &mut Time| time.fixed_step as i64)
        .register_fn("held", |key: &str| with(|app| Ok(app.input().held(key.parse()?))))
        .register_fn("pressed", |key: &str| with(|app| Ok(app.input().pressed(key.parse()?))))
        .register_fn("released", |key: &str| with(|app| Ok(app.input().released(key.parse()?))))
        .register_fn("random", random)
        .register_fn("random", |low: Dynamic, high: Dynamic| -> ScriptResult<_> {
            let (low, high) = (number(&low)?, number(&high)?);
            Ok(low + (high - low) * random()?)
        });
}

fn random() -> ScriptResult<f64> {
    let drawn = APP.with(|app| app.get_resource_mut::<Random>().map(Random::f64));
    drawn.ok_or_else(|| "there is no resource `Random`; add `DefaultModules` to the game".into())
}
