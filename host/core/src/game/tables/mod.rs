//! The tables that modules call. Each function only converts its arguments and its result.
//!
//! All are unsafe for one reason: their caller must keep the rules in `rekindle_abi::tables`.

#![allow(unsafe_code)]

mod app;
mod contents;
mod continuity;
mod files;
mod prefabs;
mod saves;
mod scene;
mod schedule;
mod services;
mod state;

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rekindle_abi::tables::{self, Table};
use rekindle_abi::{Connection, Context, Lookup, Sink, Status, Str};
use rekindle_api::__host::pack;
use rekindle_api::{Error, ErrorKind, Reflect};

use super::Game;
use crate::code::logging::say;
use crate::code::{Failure, failure};
use crate::modules::Build;

pub const LOOKUP: Lookup = Lookup { table: find };

impl Game {
    /// Connects the instance of one of this game's builds to the tables.
    pub(super) fn attach(&self, build: &Rc<Build>) -> Result<(), Failure> {
        let connection = Connection {
            lookup: LOOKUP,
            context: Context(Rc::as_ptr(build).cast()),
            world: self.view.as_ptr(),
            time: self.time.as_ptr(),
        };
        // SAFETY: the build owns the instance, and the game outlives its builds.
        unsafe { build.instance.attach(&connection) }
    }
}

unsafe extern "C" fn find(name: Str) -> *const c_void {
    fn entry<T: Table>(table: &'static T) -> (&'static str, *const c_void) {
        (T::NAME, std::ptr::from_ref(table).cast())
    }
    let all = [
        entry(&REPORT),
        entry(&app::APP),
        entry(&schedule::SCHEDULE),
        entry(&scene::SCENE),
        entry(&state::TYPES),
        entry(&state::RESOURCES),
        entry(&state::EVENTS),
        entry(&state::ASSETS),
        entry(&state::LAYERS),
        entry(&services::SERVICES),
        entry(&continuity::CONTINUITY),
        entry(&ERRORS),
        entry(&prefabs::PREFABS),
        entry(&saves::SAVES),
        entry(&files::FILES),
        entry(&contents::CONTENTS),
    ];
    // SAFETY: the name is valid for this call.
    let name = unsafe { name.get() };
    all.iter().find(|(other, _)| other.as_bytes() == name).map_or(std::ptr::null(), |found| found.1)
}

thread_local! {
    static LAST_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
}

/// What a call's body returns.
trait Answer {
    fn status(self) -> Status;
}

impl Answer for () {
    fn status(self) -> Status {
        Status::OK
    }
}

impl Answer for bool {
    fn status(self) -> Status {
        self.into()
    }
}

/// # Safety
/// `context` must be that of an attached instance, which stays so for `'a`.
#[inline]
unsafe fn caller<'a>(context: Context) -> (&'a Game, &'a Build) {
    // SAFETY: a context is the address of the build that owns the instance, and the game outlives
    // its builds.
    unsafe {
        let build = &*context.0.cast::<Build>();
        (&*build.game.cast::<Game>(), build)
    }
}

/// Runs a call's body for the build that `context` names.
///
/// # Safety
/// `context` must be that of an attached instance.
#[inline]
unsafe fn respond<A: Answer>(
    context: Context,
    body: impl FnOnce(&Game, &Build) -> Result<A, Error>,
) -> Status {
    // SAFETY: the context is one that this host gave to a build which is calling now.
    let (game, build) = unsafe { caller(context) };
    game.touched.set(true);
    match catch_unwind(AssertUnwindSafe(|| body(game, build))) {
        Ok(Ok(answer)) => answer.status(),
        Ok(Err(error)) => refuse(error),
        Err(payload) => refuse(failure::caught(&*payload)),
    }
}

#[cold]
fn refuse(error: Error) -> Status {
    let _ = LAST_ERROR.try_with(|last| last.replace(Some(error)));
    Status::FAILED
}

/// Makes a table of functions whose bodies see the game and the calling build, and return a
/// `Result` of `()` or `bool`.
macro_rules! table {
    (
        $name:ident: $table:ident, |$game:ident, $build:ident|
        $(fn $function:ident($($argument:ident: $ty:ty),* $(,)?) $body:block)*
    ) => {
        pub(super) static $name: rekindle_abi::tables::$table = rekindle_abi::tables::$table {
            $($function: {
                unsafe extern "C" fn $function(
                    context: rekindle_abi::Context,
                    $($argument: $ty),*
                ) -> rekindle_abi::Status {
                    #[allow(unused_variables)]
                    let body = |$game: &crate::game::Game, $build: &crate::modules::Build| $body;
                    // SAFETY: callers pass the context that they were attached with.
                    unsafe { super::respond(context, body) }
                }
                $function
            },)*
        };
    };
}
use table;

/// A text argument.
macro_rules! text {
    ($text:ident) => {
        // SAFETY: a pointer argument is valid for the call.
        &*unsafe { $text.text() }
    };
}
use text;

/// Writes an optional result through a pointer argument, and says whether there was one.
macro_rules! give {
    ($out:ident, $value:expr) => {{
        let value = $value;
        // SAFETY: a pointer argument is valid for the call.
        Ok(value.map(|value| unsafe { $out.write(value) }).is_some())
    }};
}
use give;

/// Writes a value to a sink argument, packed.
macro_rules! send {
    ($out:ident, $value:expr) => {{
        let value = $value;
        // SAFETY: a sink is valid for the call.
        Ok(unsafe { super::put($out, &value) })
    }};
}
use send;

/// # Safety
/// The call that the sink was passed to must not have returned.
unsafe fn put(out: Sink, value: &impl Reflect) -> bool {
    // SAFETY: the sink's call has not returned.
    unsafe { out.put(&pack(value)) };
    true
}

static REPORT: tables::Report = tables::Report { last_error, fail, panicked, log, log_level };

static ERRORS: tables::Errors = tables::Errors { last_kind };

unsafe extern "C" fn last_kind() -> u32 {
    let kind = LAST_ERROR.try_with(|last| last.borrow().as_ref().map(Error::kind));
    kind.ok().flatten().unwrap_or(ErrorKind::Other) as u32
}

unsafe extern "C" fn last_error() -> Str {
    let text = LAST_ERROR.try_with(|last| last.borrow().as_ref().map(|e| Str::of(e.message())));
    text.ok().flatten().unwrap_or(Str::of("the thread is ending"))
}

unsafe extern "C" fn fail(message: Str) {
    failure::set_reason(text!(message).to_owned());
}

unsafe extern "C" fn panicked(module: Str, message: Str, location: Str, fatal: bool) {
    failure::panicked(text!(module).into(), text!(message).into(), text!(location).into(), fatal);
}

unsafe extern "C" fn log(module: Str, level: u32, message: Str) {
    let level = log::Level::iter().nth(level.saturating_sub(1) as usize);
    say!(log, target: text!(module), level.unwrap_or(log::Level::Trace), "{}", text!(message));
}

unsafe extern "C" fn log_level() -> u32 {
    log::max_level() as u32
}
