//! Closures as the host calls them, and the one place where panics are caught.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rekindle_abi::{Callback, Status};

use super::holdings::{Block, Header, Held};
use super::{Link, library};
use crate::{App, SystemOutput};

/// Runs `body` for the host. A panic becomes a failure, with its message.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn guard(body: impl FnOnce() -> Status) -> Status {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(caught)
}

/// [`guard`], for a body that cannot fail otherwise.
#[inline]
pub(crate) fn guard_ok(body: impl FnOnce()) -> Status {
    guard(|| {
        body();
        Status::OK
    })
}

#[cold]
fn caught(payload: Box<dyn Any + Send>) -> Status {
    let status = library::fail(message_of(&*payload));
    // Even a payload's `Drop` may panic.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    status
}

pub(super) fn message_of(payload: &dyn Any) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// Frees a `Box<T>` that the host was given.
pub(crate) unsafe extern "C" fn release<T>(data: *mut c_void) -> Status {
    // SAFETY: the host releases what it was given exactly once.
    guard_ok(|| drop(unsafe { Box::from_raw(data.cast::<T>()) }))
}

/// Runs a closure with its module's `App`.
///
/// # Safety
/// The host must be calling, with the block of a [`Held`] closure that `run` is for. It never enters a
/// callback that is already running.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn enter(data: *mut c_void, run: unsafe fn(*mut c_void, &mut App) -> Status) -> Status {
    // SAFETY: the host is calling, with the closure that `run` is for.
    unsafe { (*data.cast::<Header>()).link.enter(|app| run(data, app)) }
}

#[inline]
fn status_of(output: impl SystemOutput) -> Status {
    match output.failure() {
        None => Status::OK,
        Some(message) => library::fail(&message),
    }
}

/// What a system is given by `run_if`.
pub(crate) struct Condition {
    body: Held,
    holds: unsafe fn(*mut c_void, &App) -> bool,
}

impl Condition {
    pub fn new<F: FnMut(&App) -> bool + 'static>(link: Rc<Link>, body: F) -> Self {
        unsafe fn holds<F: FnMut(&App) -> bool>(block: *mut c_void, app: &App) -> bool {
            // SAFETY: the caller passes the block of an `F`, which nothing else is using.
            unsafe { ((*(block as *mut Block<F>)).closure)(app) }
        }
        Self { body: Held::new(link, body), holds: holds::<F> }
    }
}

/// A callback that has not been handed to the host yet.
pub struct Closure {
    callback: Callback,
    /// The path of its function or closure, and the size of what that captures.
    pub(crate) made_from: (&'static str, usize),
}

impl Closure {
    pub(crate) const NONE: Self = Self { callback: Callback::NONE, made_from: ("", 0) };

    /// One that says how it ended.
    pub(crate) fn new<F: FnMut(&mut App) -> Status + 'static>(link: Rc<Link>, body: F) -> Self {
        unsafe fn run<F: FnMut(&mut App) -> Status>(block: *mut c_void, app: &mut App) -> Status {
            // SAFETY: `enter` passes the block of an `F`, which nothing else is using.
            unsafe { ((*(block as *mut Block<F>)).closure)(app) }
        }
        unsafe extern "C" fn call<F: FnMut(&mut App) -> Status>(data: *mut c_void) -> Status {
            // SAFETY: the host is calling, with the data that it was given beside this function.
            unsafe { enter(data, run::<F>) }
        }
        Self::of(Held::new(link, body), call::<F>)
    }

    /// One that may panic or return an error, as a system does.
    pub(crate) fn system<F: FnMut(&mut App) -> R + 'static, R: SystemOutput>(
        link: Rc<Link>,
        body: F,
    ) -> Self {
        unsafe fn run<F: FnMut(&mut App) -> R, R: SystemOutput>(
            block: *mut c_void,
            app: &mut App,
        ) -> Status {
            // SAFETY: `enter` passes the block of an `F`, which nothing else is using.
            status_of(unsafe { ((*(block as *mut Block<F>)).closure)(app) })
        }
        unsafe extern "C" fn call<F: FnMut(&mut App) -> R, R: SystemOutput>(
            data: *mut c_void,
        ) -> Status {
            // SAFETY: the host is calling, with the data that it was given beside this function.
            unsafe { enter(data, run::<F, R>) }
        }
        Self::of(Held::new(link, body), call::<F, R>)
    }

    /// One that says yes if all of the conditions hold.
    pub(crate) fn all(link: Rc<Link>, conditions: Vec<Condition>) -> Self {
        unsafe extern "C" fn call(data: *mut c_void) -> Status {
            // SAFETY: the host is calling, with the box made below, and never enters a callback that is
            // already running. Each condition's function is for the closure beside it.
            unsafe {
                let (link, all) = &*data.cast::<(Rc<Link>, Vec<Condition>)>();
                link.enter(|app| all.iter().all(|it| (it.holds)(it.body.block(), app)).into())
            }
        }
        let callback = Callback {
            data: Box::into_raw(Box::new((link, conditions))).cast(),
            call: Some(call),
            release: Some(release::<(Rc<Link>, Vec<Condition>)>),
        };
        Self { callback, made_from: ("", 0) }
    }

    fn of(body: Held, call: unsafe extern "C" fn(*mut c_void) -> Status) -> Self {
        let made_from = body.made_from();
        let data = body.into_block();
        let callback = Callback { data, call: Some(call), release: Some(Held::release) };
        Self { callback, made_from }
    }

    /// The callback, which the host must now release.
    pub(crate) fn hand_over(&mut self) -> Callback {
        std::mem::replace(&mut self.callback, Callback::NONE)
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        if let Some(release) = self.callback.release {
            // SAFETY: it was never handed over, so it is still ours.
            let _ = unsafe { release(self.callback.data) };
        }
    }
}
