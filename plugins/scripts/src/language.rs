//! Rhai as scripts get it: its syntax, its limits and its library.

use rekindle_api::prelude::*;
use rhai::packages::{Package, StandardPackage};
use rhai::{Engine, EvalAltResult};

use crate::{game, limits, math};

pub type ScriptResult<T> = Result<T, Box<EvalAltResult>>;

/// An engine that can compile a script, and has no functions.
pub fn parser() -> Engine {
    let mut engine = Engine::new_raw();
    // Rhai's own depths differ between debug and release builds.
    engine.set_max_expr_depths(64, 64).set_max_call_levels(24);
    engine.set_fail_on_invalid_map_property(true).disable_symbol("eval");
    game::add_syntax(&mut engine);
    engine
}

pub fn engine() -> Engine {
    let mut engine = parser();
    StandardPackage::new().register_into_engine(&mut engine);
    engine.on_print(|text| info!("{text}")).on_debug(|text, _, _| debug!("{text}"));
    engine.register_fn("sleep", |_: i64| no_sleep()).register_fn("sleep", |_: f64| no_sleep());
    limits::add_functions(&mut engine);
    math::add_functions(&mut engine);
    game::add_functions(&mut engine);
    engine
}

fn no_sleep() -> ScriptResult<()> {
    Err("`sleep` would stop the whole game; count `time.delta` up in `state` instead".into())
}
