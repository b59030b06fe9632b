//! Modules made of closures, and ways to see what they did.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rekindle::__derive::{Code, Described, Packing, Reader, Writer, field};
pub use rekindle::prelude::*;
pub use rekindle::{Change, ChangeKind, Error, Fault, ModuleState, Notice};

use crate::snapshots::Forgery;

pub const STEP: f32 = 1.0 / 60.0;

/// The logger panics at a record with this in it.
pub const UNLOGGABLE: &str = "unloggable";

thread_local! {
    static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static CHANGES: RefCell<Vec<Change>> = const { RefCell::new(Vec::new()) };
    static TOKENS: RefCell<Tokens> = RefCell::default();
}

/// An empty game. Its notes, log records and reports are kept for this thread.
pub fn game() -> App {
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            let line = format!("{} {}: {}", record.level(), record.target(), record.args());
            assert!(!line.contains(UNLOGGABLE), "the logger was told to panic");
            LOGGED.with_borrow_mut(|all| all.push(line));
        }
        fn flush(&self) {}
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        log::set_logger(&Logger).unwrap();
        log::set_max_level(log::LevelFilter::Info);
    });

    drop((notes(), logged()));
    let mut app = App::new();
    app.host().on_notice(|notice| {
        if let Notice::Reloaded { changes, .. }
        | Notice::Loaded { changes, .. }
        | Notice::Merged { changes, .. } = notice
        {
            CHANGES.with_borrow_mut(|all| all.extend_from_slice(changes));
        }
    });
    app
}

/// A game with one module.
pub fn game_of(module: impl Module) -> App {
    let mut app = game();
    app.add_module(module);
    app
}

/// Gives a game an error boundary, and returns what reaches it.
pub fn boundary(app: &mut App) -> Rc<RefCell<Vec<Fault>>> {
    let faults = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&faults);
    app.host().set_error_boundary(move |fault| seen.borrow_mut().push(fault.clone()));
    faults
}

pub fn note(text: impl Display) {
    NOTES.with_borrow_mut(|all| all.push(text.to_string()));
}

/// The notes since the last call, with spaces between them.
pub fn notes() -> String {
    NOTES.take().join(" ")
}

/// The log records since the last call.
pub fn logged() -> Vec<String> {
    LOGGED.take()
}

/// A system, a hook or a stage that only leaves a note.
pub fn says(text: impl Display + 'static) -> impl Fn(&mut App) + 'static {
    move |_| note(&text)
}

/// Adds a system to `Update` that notes its own name.
#[track_caller]
pub fn named<'a>(app: &'a mut App, name: &str) -> rekindle::SystemBuilder<'a> {
    app.add_system(Schedule::Update, says(name.to_owned())).named(name)
}

/// Runs one frame, and gives its notes.
#[track_caller]
pub fn frame(app: &mut App) -> String {
    drop(notes());
    app.update(STEP);
    notes()
}

/// Reloads a module, and gives the report.
pub fn try_reload(app: &mut App, module: impl Module, force: bool) -> Result<Vec<Change>, Error> {
    CHANGES.take();
    app.host().reload_module(module, force).map(|()| CHANGES.take())
}

/// What has been reported since the last call or the last reload.
pub fn last_report() -> Vec<Change> {
    CHANGES.take()
}

#[track_caller]
pub fn reload(app: &mut App, module: impl Module) -> Vec<Change> {
    try_reload(app, module, false).unwrap()
}

/// Tries a reload that must be refused and change nothing, and gives the reason.
#[track_caller]
pub fn refused(app: &mut App, module: impl Module) -> Error {
    let before = app.snapshot().unwrap();
    let error = try_reload(app, module, false).unwrap_err();
    assert_unchanged(app, &before, &error);
    error
}

/// Checks that a game which refused something is still as in a snapshot.
#[track_caller]
pub fn assert_unchanged(app: &App, before: &[u8], refusal: &Error) {
    let after = app.snapshot().unwrap();
    if after != before {
        let [before, after] = [before, &after].map(|bytes| Value::of(&Forgery::of(bytes)));
        panic!("the game changed at {}, though: {refusal}", difference(&before, &after));
    }
}

fn difference(one: &Value, other: &Value) -> String {
    let keys = one.keys();
    match keys.iter().find(|key| one.get(key) != other.get(key)).filter(|_| keys == other.keys()) {
        Some(key) => {
            format!(".{key}{}", difference(one.get(key).unwrap(), other.get(key).unwrap()))
        }
        None => format!(" from {one} to {other}"),
    }
}

/// The subjects of a report's lines of one kind.
pub fn subjects(report: &[Change], kind: ChangeKind) -> Vec<&str> {
    report.iter().filter(|change| change.kind == kind).map(|change| &*change.subject).collect()
}

/// The details of a report's hints.
pub fn hints(report: &[Change]) -> Vec<&str> {
    report.iter().filter(|it| it.kind == ChangeKind::Hint).map(|it| &*it.detail).collect()
}

/// The same game in another process, as `--state` makes it.
pub fn restarted(app: &App, module: impl Module) -> App {
    let mut next = game();
    next.restore(&app.snapshot().unwrap()).unwrap();
    next.add_module(module);
    next
}

/// Sets the number at an address.
#[track_caller]
pub fn set(app: &mut App, address: &str, number: i128) {
    app.set_value(address, &Value::Int(number)).unwrap();
}

/// The value at an address, as text.
#[track_caller]
pub fn shown(app: &App, address: &str) -> String {
    app.get_value(address).unwrap().to_string()
}

pub fn parked_names(app: &mut App) -> Vec<String> {
    app.host().parked().into_iter().map(|parked| parked.name).collect()
}

#[track_caller]
pub fn state_of(app: &App, module: &str) -> ModuleState {
    app.modules().into_iter().find(|info| info.name == module).unwrap().state
}

#[track_caller]
pub fn assert_mentions(text: impl Display, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

#[track_caller]
pub fn assert_fails<T: Debug>(outcome: Result<T, Error>, words: &[&str]) {
    assert_mentions(outcome.unwrap_err(), words);
}

/// The message of the panic that `call` must end in.
#[track_caller]
pub fn panic_of<T>(call: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(call)).err().expect("it should panic");
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap().to_owned()
}

/// Runs a case for each seed, and says which ones failed. `REKINDLE_TEST_SCALE` multiplies their
/// number, and `REKINDLE_TEST_SEED` gives the first.
pub fn for_seeds(count: u64, mut case: impl FnMut(&mut fastrand::Rng)) {
    let setting = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let first = setting("REKINDLE_TEST_SEED").unwrap_or(0);
    let count = if cfg!(miri) { 1 } else { count };
    let seeds = first..first + count * setting("REKINDLE_TEST_SCALE").unwrap_or(1);
    let fails = |&seed: &u64| {
        TOKENS.take();
        catch_unwind(AssertUnwindSafe(|| case(&mut fastrand::Rng::with_seed(seed)))).is_err()
    };
    let failed: Vec<_> = seeds.filter(fails).take(8).collect();
    assert!(failed.is_empty(), "the cases of these seeds failed: {failed:?}");
}

/// Runs a test with the stack that a thread has unless it asks for more. A sanitizer's frames are
/// larger, so `RUST_MIN_STACK` goes first.
pub fn on_a_small_stack(test: fn()) {
    std::thread::spawn(test).join().unwrap();
}

type Stage = Box<dyn Fn(&mut App)>;

/// A module made of closures.
pub struct Closures {
    name: &'static str,
    was: &'static [&'static str],
    stages: [Stage; 4],
}

pub fn module(name: &'static str, build: impl Fn(&mut App) + 'static) -> Closures {
    let idle = || Box::new(|_: &mut App| {});
    Closures { name, was: &[], stages: [Box::new(build), idle(), idle(), idle()] }
}

/// A module called `game` that only inserts a resource.
pub fn with_resource<R: Reflect>(make: impl Fn() -> R + 'static) -> Closures {
    module("game", move |app| _ = app.insert_resource(make()))
}

/// A module called `game` that only registers a type.
pub fn with_type<T: Reflect>() -> Closures {
    module("game", |app| _ = app.register_type::<T>())
}

/// A game whose module `game` has spawned one entity for each value in `start`, named `e0`, `e1`
/// and so on.
pub fn game_with<T: Reflect>(values: impl IntoIterator<Item = T>) -> App {
    let values = RefCell::new(Vec::from_iter(values));
    game_of(with_type::<T>().on_start(move |app| {
        for (at, value) in values.take().into_iter().enumerate() {
            app.scene.spawn(&format!("e{at}"), (value,));
        }
    }))
}

/// Every component of a type, in the scene's order.
pub fn all<T: Reflect + Clone>(app: &App) -> Vec<T> {
    app.scene.query_ref::<&T>().cloned().collect()
}

impl Closures {
    pub fn formerly(self, was: &'static [&'static str]) -> Self {
        Self { was, ..self }
    }

    pub fn on_start(mut self, stage: impl Fn(&mut App) + 'static) -> Self {
        self.stages[1] = Box::new(stage);
        self
    }

    pub fn on_resume(mut self, stage: impl Fn(&mut App) + 'static) -> Self {
        self.stages[2] = Box::new(stage);
        self
    }

    pub fn on_suspend(mut self, stage: impl Fn(&mut App) + 'static) -> Self {
        self.stages[3] = Box::new(stage);
        self
    }
}

impl Module for Closures {
    fn name(&self) -> &'static str {
        self.name
    }

    fn was(&self) -> &'static [&'static str] {
        self.was
    }

    fn build(&self, app: &mut App) {
        self.stages[0](app);
    }

    fn start(&self, app: &mut App) {
        self.stages[1](app);
    }

    fn resume(&self, app: &mut App) {
        self.stages[2](app);
    }

    fn suspend(&self, app: &mut App) {
        self.stages[3](app);
    }
}

/// Leaves a note when it is dropped.
pub struct Farewell(pub &'static str);

impl Drop for Farewell {
    fn drop(&mut self) {
        note(self.0);
    }
}

#[derive(Default)]
struct Tokens {
    made: u32,
    alive: HashSet<u32>,
    dropped_again: u32,
}

/// A number that must be dropped exactly once, whether it was made here or unpacked by the host.
#[derive(Debug)]
#[repr(C)]
pub struct Token {
    pub number: u32,
    serial: u32,
}

impl Token {
    pub fn new(number: u32) -> Self {
        TOKENS.with_borrow_mut(|tokens| {
            tokens.made += 1;
            tokens.alive.insert(tokens.made);
            Self { number, serial: tokens.made }
        })
    }

    /// How many this thread has, given that none was dropped twice.
    #[track_caller]
    pub fn alive() -> usize {
        let (alive, again) = TOKENS.with_borrow(|all| (all.alive.len(), all.dropped_again));
        assert_eq!(again, 0, "values were dropped twice");
        alive
    }
}

impl Default for Token {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        TOKENS.with_borrow_mut(|all| {
            all.dropped_again += u32::from(!all.alive.remove(&self.serial));
        });
    }
}

#[allow(unsafe_code)]
// SAFETY: the offset is true, and the host makes values of a type with a `Drop` only by `decode`.
unsafe impl Reflect for Token {
    const REFLECT_CODE: &'static Code = &Code::handwritten::<Self>(
        || "app::Token".into(),
        |schema| Described::structure(vec![field("number", &[], schema.node::<u32>(), 0)]),
    );
}

impl Packing for Token {
    fn write(&self, out: &mut Writer) {
        self.number.encode(out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        u32::decode(input).map(Self::new)
    }
}

impl rekindle::Component for Token {}

/// Declares versions of one type: Rust types that share an identity.
macro_rules! versions {
    ($identity:literal: $($item:item)*) => {$(
        #[derive(Reflect, Clone, Debug, PartialEq)]
        #[reflect(name = $identity)]
        $item
    )*};
}
pub(crate) use versions;
