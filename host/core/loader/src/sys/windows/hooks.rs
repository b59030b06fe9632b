//! The functions that a library calls in place of the system's.
//!
//! Windows unmaps a library under its running threads, and never frees its thread-local slots, of
//! which a process has 1,088.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use windows_sys::Win32::Foundation::{ERROR_DLL_INIT_FAILED, HANDLE, SetLastError};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::System::Threading::CreateThread;
use windows_sys::core::BOOL;

use super::slots;
use super::threads::{self, Locals};
use crate::sys::owners::Owners;
use crate::usage::{Hold, Need};

type ThreadMain = unsafe extern "system" fn(*mut c_void) -> u32;

unsafe extern "C" {
    fn exit(code: c_int) -> !;
}

pub static IMAGES: Owners<Locals> = Owners::new();

/// The address of the stand-in for an import.
pub fn hook_for(import: &[u8]) -> Option<usize> {
    let function = match import {
        // The C library's function has the same signature, and only adds what it can do later.
        b"CreateThread" | b"_beginthreadex" => create_thread as *const (),
        // A host's `atexit` handlers see only an exit through its own C library.
        b"ExitProcess" | b"exit" => exit as *const (),
        b"TlsAlloc" => slots::take_thread_slot as *const (),
        b"TlsFree" => slots::free_thread_slot as *const (),
        b"FlsAlloc" => slots::take_fiber_slot as *const (),
        b"FlsFree" => slots::free_fiber_slot as *const (),
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// The same for a library that stays loaded without its slots. Windows calls it whenever a thread
/// ends, and it would take what others now keep in those slots for its own.
pub fn dummy_for(import: &[u8]) -> Option<usize> {
    extern "system" fn get(_slot: u32) -> *mut c_void {
        ptr::null_mut()
    }
    extern "system" fn set(_slot: u32, _value: *mut c_void) -> BOOL {
        1
    }
    extern "system" fn free(_slot: u32) -> BOOL {
        1
    }

    let function = match import {
        b"TlsGetValue" | b"TlsGetValue2" | b"FlsGetValue" | b"FlsGetValue2" => get as *const (),
        b"TlsSetValue" | b"FlsSetValue" => set as *const (),
        b"TlsFree" | b"FlsFree" => free as *const (),
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// Frees the slots of an image that will not use them again.
pub fn forget(image: &Arc<Locals>) {
    IMAGES.remove(image);
    slots::free_all(&image.usage);
}

struct Launch {
    main: ThreadMain,
    argument: *mut c_void,
    image: Arc<Locals>,
    hold: Hold,
}

unsafe extern "system" fn create_thread(
    attributes: *const SECURITY_ATTRIBUTES,
    stack: usize,
    main: Option<ThreadMain>,
    argument: *mut c_void,
    flags: u32,
    id: *mut u32,
) -> HANDLE {
    // `_beginthreadex` takes 32 bits here, and leaves the others undefined.
    let stack = stack as u32 as usize;
    let Some((main, image)) = main.and_then(|main| Some((main, IMAGES.find(main as usize)?)))
    else {
        // SAFETY: these are the caller's arguments to this very function.
        return unsafe { CreateThread(attributes, stack, main, argument, flags, id) };
    };
    // A thread started while the library is being closed would lose its code.
    let Some(hold) = image.usage.hold(Need::OwnThread) else {
        // SAFETY: it has no preconditions.
        unsafe { SetLastError(ERROR_DLL_INIT_FAILED) };
        return ptr::null_mut();
    };
    let launch = Box::into_raw(Box::new(Launch { main, argument, image, hold }));
    // SAFETY: `attributes` and `id` are the caller's. The box goes to the new thread, or is taken
    // back if there is none.
    unsafe {
        let thread = CreateThread(attributes, stack, Some(run_thread), launch.cast(), flags, id);
        if thread.is_null() {
            drop(Box::from_raw(launch));
        }
        thread
    }
}

unsafe extern "system" fn run_thread(launch: *mut c_void) -> u32 {
    // SAFETY: `create_thread` gave this thread the box.
    let Launch { main, argument, image, hold } = *unsafe { Box::from_raw(launch.cast::<Launch>()) };
    threads::hold_until_exit(image, hold);
    // SAFETY: the library asked for this call, and is held.
    unsafe { main(argument) }
}
