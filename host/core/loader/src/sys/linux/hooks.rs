//! The functions that a library calls in place of glibc's, so that glibc never keeps a pointer
//! into it.
//!
//! glibc will not unload a library that registered a thread-local destructor, never frees a
//! library's keys, and unmaps one under its running threads and its signal handlers.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex};

use libc::{pthread_attr_t, pthread_key_t, pthread_t};

use super::destructors::{self, Destructor};
use super::signals;
use crate::lock;
use crate::sys::owners::Owners;
use crate::usage::{Hold, Need, Usage};

/// It unwinds when the thread calls `pthread_exit` or is cancelled.
type ThreadMain = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    fn __cxa_thread_atexit_impl(run: Destructor, value: *mut c_void, dso: *mut c_void) -> c_int;
    fn pthread_create(
        thread: *mut pthread_t,
        attributes: *const pthread_attr_t,
        main: ThreadMain,
        argument: *mut c_void,
    ) -> c_int;
}

/// What the code at some addresses starts and registers counts towards their usage.
pub static IMAGES: Owners<Usage> = Owners::new();
static KEYS: Mutex<BTreeMap<pthread_key_t, Key>> = Mutex::new(BTreeMap::new());

struct Key {
    owner: Arc<Usage>,
    destructor: Option<Destructor>,
}

/// The address of the stand-in for an import.
pub fn hook_for(import: &[u8]) -> Option<usize> {
    let function = match import {
        b"__cxa_thread_atexit_impl" | b"__cxa_thread_atexit" => at_thread_exit as *const (),
        b"pthread_key_create" => create_key as *const (),
        b"pthread_key_delete" => delete_key as *const (),
        b"pthread_setspecific" => set_key as *const (),
        b"pthread_create" => create_thread as *const (),
        b"sigaction" => signals::set_action as *const (),
        b"signal" | b"bsd_signal" | b"__sysv_signal" => signals::set_handler as *const (),
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// Deletes the keys of an image whose code will not run again.
pub fn forget(usage: &Arc<Usage>) {
    IMAGES.remove(usage);
    for (key, _) in lock(&KEYS).extract_if(.., |_, key| Arc::ptr_eq(&key.owner, usage)) {
        // SAFETY: the key is live, and only that image knew it.
        unsafe { libc::pthread_key_delete(key) };
    }
}

/// The destructor of a key, if the key still exists and is this image's.
pub fn key_destructor(key: pthread_key_t, usage: &Arc<Usage>) -> Option<Destructor> {
    lock(&KEYS).get(&key).filter(|key| Arc::ptr_eq(&key.owner, usage))?.destructor
}

unsafe extern "C" fn at_thread_exit(
    run: Destructor,
    value: *mut c_void,
    dso: *mut c_void,
) -> c_int {
    match IMAGES.find(dso.addr()) {
        Some(usage) => {
            destructors::add_thread_local(&usage, run, value);
            0
        }
        // SAFETY: these are the caller's arguments to this very function.
        None => unsafe { __cxa_thread_atexit_impl(run, value, dso) },
    }
}

unsafe extern "C" fn create_key(key: *mut pthread_key_t, destructor: Option<Destructor>) -> c_int {
    let owner = IMAGES.find(destructor.map_or(key.addr(), |function| function as usize));
    // SAFETY: the caller passes a place for the key. An image's destructor is withheld from glibc,
    // which could call it while the image is being unmapped.
    unsafe {
        let status = libc::pthread_key_create(key, destructor.filter(|_| owner.is_none()));
        if let (0, Some(owner)) = (status, owner) {
            lock(&KEYS).insert(*key, Key { owner, destructor });
        }
        status
    }
}

unsafe extern "C" fn delete_key(key: pthread_key_t) -> c_int {
    lock(&KEYS).remove(&key);
    // SAFETY: this is the caller's argument to this very function.
    unsafe { libc::pthread_key_delete(key) }
}

unsafe extern "C" fn set_key(key: pthread_key_t, value: *const c_void) -> c_int {
    if !value.is_null() {
        let owner = lock(&KEYS).get(&key).and_then(|it| it.destructor.map(|_| it.owner.clone()));
        if let Some(owner) = owner {
            destructors::add_key(&owner, key);
        }
    }
    // SAFETY: these are the caller's arguments to this very function.
    unsafe { libc::pthread_setspecific(key, value) }
}

struct Launch {
    main: ThreadMain,
    argument: *mut c_void,
    hold: Hold,
}

unsafe extern "C" fn create_thread(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    main: ThreadMain,
    argument: *mut c_void,
) -> c_int {
    let Some(usage) = IMAGES.find(main as usize) else {
        // SAFETY: these are the caller's arguments to this very function.
        return unsafe { pthread_create(thread, attributes, main, argument) };
    };
    // A thread started while the library is being closed would lose its code.
    let Some(hold) = usage.hold(Need::OwnThread) else { return libc::EAGAIN };
    let launch = Box::into_raw(Box::new(Launch { main, argument, hold }));
    // SAFETY: `thread` and `attributes` are the caller's. The box goes to the new thread, or is
    // taken back if there is none.
    unsafe {
        let status = pthread_create(thread, attributes, run_thread, launch.cast());
        if status != 0 {
            drop(Box::from_raw(launch));
        }
        status
    }
}

unsafe extern "C-unwind" fn run_thread(launch: *mut c_void) -> *mut c_void {
    // SAFETY: `create_thread` gave this thread the box.
    let Launch { main, argument, hold } = *unsafe { Box::from_raw(launch.cast::<Launch>()) };
    super::signal_stack::provide();
    destructors::hold_until_exit(hold);
    // SAFETY: the library asked for this call, and is held. Nothing in this frame is left to drop,
    // so `pthread_exit` may unwind it.
    unsafe { main(argument) }
}
