//! One run of one script: its variables, its limits and its errors.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use rekindle_api::prelude::*;
use rhai::{AST, Engine, EvalAltResult, Map, Position, Scope};

use crate::convert::{self, Maps};
use crate::language::{self, ScriptResult};
use crate::script::Script;
use crate::{ScriptFailed, ScriptSettings, game, limits};

/// What scripts keep between their runs, by path.
#[derive(Reflect, Default)]
pub struct ScriptState {
    pub variables: BTreeMap<String, Value>,
    /// The text that was stopped by the limit, and that limit. It runs again once either differs.
    stopped: BTreeMap<String, (String, u64)>,
}

/// The engine that all scripts share, since making one takes as long as thousands of runs.
#[derive(Clone)]
pub struct Interpreter(Rc<RefCell<Machine>>);

struct Machine {
    engine: Engine,
    /// The stack that scripts run on, and its size.
    stack: Option<(DefaultStack, usize)>,
}

impl Machine {
    /// Runs `work` so that neither a deep value nor a panic in Rhai reaches other scripts.
    fn isolate(
        &mut self,
        limit: u64,
        work: impl FnOnce(&mut Engine) -> ScriptResult<()>,
    ) -> ScriptResult<()> {
        let size = limits::stack_size(limit);
        let stack = match self.stack.take().filter(|(_, its)| *its == size) {
            Some((stack, _)) => stack,
            None => DefaultStack::new(size).map_err(|error| format!("it has no stack: {error}"))?,
        };
        let (stack, _) = self.stack.insert((stack, size));
        let work = || catch_unwind(AssertUnwindSafe(|| work(&mut self.engine)));
        corosensei::on_stack(stack, work).unwrap_or_else(|_| {
            Err(EvalAltResult::ErrorTerminated("made Rhai panic".into(), Position::NONE).into())
        })
    }
}

impl Default for Interpreter {
    fn default() -> Self {
        Self(Rc::new(RefCell::new(Machine { engine: language::engine(), stack: None })))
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
        let Ok(mut machine) = interpreter.0.try_borrow_mut() else { return };
        let settings = app.get_resource::<ScriptSettings>();
        let limit = settings
            .map_or_else(|| ScriptSettings::default().max_operations, |it| it.max_operations);
        let run = |engine: &mut Engine| {
            self.compile(app, engine)?;
            self.evaluate(app, engine, limit).map_err(flatten)
        };
        if let Err(error) = machine.isolate(limit, run) {
            self.fail(app, *error, limit);
        }
    }

    fn compile(&mut self, app: &App, engine: &Engine) -> ScriptResult<()> {
        if let Some(Script { source, .. }) = app.assets.get(self.script)
            && *source != self.source
        {
            self.reported.clear();
            self.source.clone_from(source);
            self.program = engine.compile(source)?;
        }
        Ok(())
    }

    fn evaluate(&self, app: &mut App, engine: &mut Engine, limit: u64) -> ScriptResult<()> {
        let kept = kept(app);
        if kept.stopped.get(&self.path).is_some_and(|by| by.0 == self.source && by.1 == limit) {
            return Ok(());
        }
        kept.stopped.remove(&self.path);
        let state = kept.variables.get(&self.path).cloned();

        let mut scope = Scope::new();
        scope.push_dynamic("state", state.map_or_else(|| Map::new().into(), convert::to_script));
        scope.push("res", game::Resources).push_constant("time", app.time);
        engine.set_max_operations(limit.max(1)).on_progress(limits::overseer());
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
            EvalAltResult::ErrorTooManyOperations(_) => {
                Some(format!("was still running after {limit} operations"))
            }
            EvalAltResult::ErrorTerminated(ref deed, _) => Some(deed.to_string()),
            _ => None,
        };
        let message = match (stop, cause.clear_position()) {
            (Some(deed), _) => {
                kept(app).stopped.insert(self.path.clone(), (self.source.clone(), limit));
                self.reported.clear();
                format!(
                    "it {deed}, and is stopped until it is mended or `ScriptSettings.max_operations` \
                     is raised"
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

/// Turns a thrown value into text, while there is the stack to drop it on.
fn flatten(mut error: Box<EvalAltResult>) -> Box<EvalAltResult> {
    let mut cause = &mut *error;
    while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = cause {
        cause = inner;
    }
    if let EvalAltResult::ErrorRuntime(thrown, _) = cause {
        *thrown = thrown.to_string().into();
    }
    error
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
