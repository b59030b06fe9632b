//! One run of one script: its variables, its limits and its errors.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rekindle_api::prelude::*;
use rhai::{AST, Dynamic, Engine, EvalAltResult, Map, Scope};

use crate::convert::{self, Maps};
use crate::language::{self, Outcome};
use crate::script::Script;
use crate::{ScriptFailed, ScriptSettings, game};

/// Stops a script whose few operations are slow ones, well before the host would call it a hang.
const MAX_TIME: Duration = Duration::from_secs(2);
/// The most that counts between two looks at the clock, so that a pause of the process stops none.
const MAX_INTERVAL: Duration = Duration::from_millis(250);
const OPERATIONS_BETWEEN_LOOKS: u64 = 64;

/// What scripts keep between their runs, by path.
#[derive(Reflect, Default)]
pub struct ScriptState {
    pub variables: BTreeMap<String, Value>,
    /// The text that was stopped by the limit, and that limit. It runs again once either differs.
    stopped: BTreeMap<String, (String, u64)>,
}

/// The engine that all scripts share, since making one takes as long as thousands of runs.
#[derive(Clone)]
pub struct Interpreter(Rc<RefCell<Engine>>);

impl Default for Interpreter {
    fn default() -> Self {
        Self(Rc::new(RefCell::new(language::engine())))
    }
}

pub struct Runner {
    path: String,
    script: Handle<Script>,
    interpreter: Interpreter,
    source: String,
    program: AST,
    /// The lines of this source at which an error has been logged.
    reported: BTreeSet<u32>,
}

impl Runner {
    pub fn new(path: &str, script: Handle<Script>, interpreter: Interpreter) -> Self {
        let (source, program, reported) = (String::new(), AST::empty(), BTreeSet::new());
        Self { path: path.into(), script, interpreter, source, program, reported }
    }

    pub fn run(&mut self, app: &mut App) {
        let interpreter = self.interpreter.clone();
        // It is in use only if a script has called a service that runs a phase.
        let Ok(mut engine) = interpreter.0.try_borrow_mut() else { return };
        let settings = app.get_resource::<ScriptSettings>();
        let limit = settings
            .map_or_else(|| ScriptSettings::default().max_operations, |it| it.max_operations);
        if let Err(error) =
            self.compile(app, &engine).and_then(|()| self.evaluate(app, &mut engine, limit))
        {
            self.fail(app, *error, limit);
        }
    }

    fn compile(&mut self, app: &App, engine: &Engine) -> Outcome<()> {
        if let Some(Script { source, .. }) = app.assets.get(self.script)
            && *source != self.source
        {
            self.reported.clear();
            self.source.clone_from(source);
            self.program = engine.compile(source)?;
        }
        Ok(())
    }

    fn evaluate(&self, app: &mut App, engine: &mut Engine, limit: u64) -> Outcome<()> {
        let kept = kept(app);
        if kept.stopped.get(&self.path).is_some_and(|by| by.0 == self.source && by.1 == limit) {
            return Ok(());
        }
        kept.stopped.remove(&self.path);
        let state = kept.variables.get(&self.path).cloned();

        let mut scope = Scope::new();
        scope.push_dynamic("state", state.map_or_else(|| Map::new().into(), convert::to_script));
        scope.push("res", game::Resources).push_constant("time", app.time);
        engine.set_max_operations(limit.max(1)).on_progress(stopwatch());
        let outcome = game::lend(app, || engine.run_ast_with_scope(&mut scope, &self.program));

        // What it did to the game before an error stays, and so does what it noted of that.
        scope.rewind(1);
        let state = convert::to_game(scope.get("state").expect("it is the first"), Maps::AsMaps);
        let state = state.map(|state| self::kept(app).variables.insert(self.path.clone(), state));
        outcome.and(state.map(drop).map_err(|error| format!("`state` is wrong: {error}").into()))
    }

    fn fail(&mut self, app: &mut App, error: EvalAltResult, limit: u64) {
        let (line, mut cause) = innermost(error);
        let stop = match cause {
            EvalAltResult::ErrorTooManyOperations(_) => Some(format!("{limit} operations")),
            EvalAltResult::ErrorTerminated(..) => Some(format!("{MAX_TIME:?}")),
            _ => None,
        };
        let message = match (stop, cause.clear_position()) {
            (Some(reached), _) => {
                kept(app).stopped.insert(self.path.clone(), (self.source.clone(), limit));
                self.reported.clear();
                format!(
                    "it was still running after {reached}, and is stopped; mend the loop, or raise \
                     `ScriptSettings.max_operations`"
                )
            }
            (_, EvalAltResult::ErrorRuntime(thrown, _)) => thrown.to_string(),
            (_, other) => other.to_string(),
        };
        if self.reported.insert(line) {
            let place = if line == 0 { String::new() } else { format!(", line {line}") };
            error!("{}{place}: {message}", self.path);
        }
        let mut failed = ScriptFailed::default();
        (failed.path, failed.line, failed.message) = (self.path.clone(), line, message);
        app.events.send(failed);
    }
}

pub fn kept(app: &mut App) -> &mut ScriptState {
    if !app.resources.contains::<ScriptState>() {
        app.init_resource::<ScriptState>();
    }
    app.get_resource_mut().expect("it was just made")
}

/// The cause within any calls, and the innermost line that is known.
fn innermost(error: EvalAltResult) -> (u32, EvalAltResult) {
    let line = error.position().line().unwrap_or(0) as u32;
    let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = error else { return (line, error) };
    match innermost(*inner) {
        (0, cause) => (line, cause),
        placed => placed,
    }
}

fn stopwatch() -> impl Fn(u64) -> Option<Dynamic> {
    let (last, spent) = (Cell::new(Instant::now()), Cell::new(Duration::ZERO));
    move |operations| {
        if operations.is_multiple_of(OPERATIONS_BETWEEN_LOOKS) {
            let now = Instant::now();
            spent.update(|spent| spent + (now - last.replace(now)).min(MAX_INTERVAL));
        }
        (spent.get() > MAX_TIME).then_some(Dynamic::UNIT)
    }
}
