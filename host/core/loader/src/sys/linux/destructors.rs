//! Each thread's list of the destructors that images registered on it.
//!
//! They run when the thread ends, or sooner if their image is retired, and in glibc's order:
//! thread-locals, newest first, then keys.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Arc, LazyLock};

use libc::pthread_key_t;

use super::hooks;
use crate::usage::{Hold, Need, Usage, advance_epoch};

pub type Destructor = unsafe extern "C" fn(*mut c_void);

/// How often keys that their destructors set again are revisited: `PTHREAD_DESTRUCTOR_ITERATIONS`.
const KEY_ROUNDS: usize = 4;

/// What one image has on one thread.
struct Share {
    hold: Hold,
    /// Whether the image may have frames on this thread's stack, retired or not: it started the
    /// thread, or its destructors are running.
    busy: bool,
    thread_locals: Vec<(Destructor, *mut c_void)>,
    keys: Vec<pthread_key_t>,
}

thread_local! {
    /// Has no destructor of its own, so it is usable at any point of a thread's exit.
    static SHARES: ManuallyDrop<RefCell<Vec<Share>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static AT_EXIT: AtExit = const { AtExit };
}

struct AtExit;

impl Drop for AtExit {
    fn drop(&mut self) {
        end_thread(ptr::null_mut());
    }
}

/// Catches what is registered after `AT_EXIT` has gone, since keys are destroyed last.
static LAST_CALL: LazyLock<Option<pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: `key` is a place for the result, and `end_thread` ignores its argument.
    (unsafe { libc::pthread_key_create(&raw mut key, Some(end_thread)) } == 0).then_some(key)
});

fn with_shares<T>(f: impl FnOnce(&mut Vec<Share>) -> T) -> T {
    SHARES.with(|shares| f(&mut shares.borrow_mut()))
}

fn with_share<T>(usage: &Arc<Usage>, f: impl FnOnce(&mut Share) -> T) -> Option<T> {
    with_shares(|shares| shares.iter_mut().find(|it| Arc::ptr_eq(it.hold.usage(), usage)).map(f))
}

fn add_share(hold: Hold, busy: bool) {
    let _ = AT_EXIT.try_with(|_| {});
    if let Some(key) = *LAST_CALL {
        // SAFETY: the key is live, and its value is never read.
        unsafe { libc::pthread_setspecific(key, ptr::dangling()) };
    }
    let share = Share { hold, busy, thread_locals: Vec::new(), keys: Vec::new() };
    with_shares(|shares| shares.push(share));
}

/// Does nothing if the image is being closed: its value leaks, since its code is about to go.
fn update(usage: &Arc<Usage>, change: impl FnOnce(&mut Share)) {
    if with_share(usage, |_| {}).is_none() {
        let Some(hold) = usage.hold(Need::Destructors) else { return };
        add_share(hold, false);
        if usage.is_retired() {
            advance_epoch();
        }
    }
    with_share(usage, change);
}

pub(super) fn add_thread_local(usage: &Arc<Usage>, run: Destructor, value: *mut c_void) {
    update(usage, |share| share.thread_locals.push((run, value)));
}

pub(super) fn add_key(usage: &Arc<Usage>, key: pthread_key_t) {
    update(usage, |share| {
        if !share.keys.contains(&key) {
            share.keys.push(key);
        }
    });
}

/// Marks this thread as one that the held image started.
pub(super) fn hold_until_exit(hold: Hold) {
    add_share(hold, true);
}

pub fn run_retired_destructors() {
    release_where(|share| !share.busy && share.hold.usage().is_retired());
}

extern "C" fn end_thread(_: *mut c_void) {
    release_where(|_| true);
    drop(with_shares(std::mem::take));
}

/// The list is never borrowed while an image's code runs, because that code may add to it.
fn release_where(due: fn(&Share) -> bool) {
    let next = |shares: &mut Vec<Share>| {
        let share = shares.iter_mut().rfind(|share| due(share))?;
        share.busy = true;
        Some(Arc::clone(share.hold.usage()))
    };
    while let Some(usage) = with_shares(next) {
        run_thread_locals(&usage);
        for _ in 0..KEY_ROUNDS {
            run_keys(&usage);
            run_thread_locals(&usage);
        }
        with_shares(|shares| shares.retain(|share| !Arc::ptr_eq(share.hold.usage(), &usage)));
    }
}

fn run_thread_locals(usage: &Arc<Usage>) {
    while let Some((run, value)) = with_share(usage, |it| it.thread_locals.pop()).flatten() {
        // SAFETY: the image registered this call on this thread, and the share keeps it mapped.
        unsafe { run(value) };
    }
}

fn run_keys(usage: &Arc<Usage>) {
    for key in with_share(usage, |share| std::mem::take(&mut share.keys)).unwrap_or_default() {
        let Some(run) = hooks::key_destructor(key, usage) else { continue };
        // SAFETY: the key is live and `run` is its destructor, in an image that the share keeps
        // mapped. The value is cleared first, as POSIX has it.
        unsafe {
            let value = libc::pthread_getspecific(key);
            if !value.is_null() {
                libc::pthread_setspecific(key, ptr::null());
                run(value);
            }
        }
    }
}
