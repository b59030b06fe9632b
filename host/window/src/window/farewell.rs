//! The ends that a window system would bring about by calling `exit`: the loss of the X display, and
//! Quit on macOS. Here they close the window instead, so that the game ends in good order.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use winit::window::Window;

/// Whether the display or the window has gone, so that it must not be touched again.
static IS_LOST: AtomicBool = AtomicBool::new(false);

thread_local!(static IN_GUARD: Cell<bool> = const { Cell::new(false) });

pub fn is_lost() -> bool {
    IS_LOST.load(Relaxed)
}

/// Runs code that talks to the display, unless that is lost. winit panics when the display or the
/// window goes in the middle of a call, which counts as the loss.
pub fn guarded<T>(talk: impl FnOnce() -> T) -> Option<T> {
    if is_lost() {
        return None;
    }
    let outer = IN_GUARD.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(talk));
    IN_GUARD.set(outer);
    match outcome {
        Err(payload) if !is_lost() => panic::resume_unwind(payload),
        outcome => outcome.ok(),
    }
}

/// Call it once, when the window has been made.
pub fn intercept(window: &Window) {
    let former = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_winits = info.location().is_some_and(|at| at.file().contains("winit-0."));
        if IN_GUARD.get() && (is_winits || is_lost()) {
            IS_LOST.store(true, Relaxed);
            log::debug!("the window is lost: {info}");
        } else {
            former(info);
        }
    }));
    intercept_exit(window);
}

/// Xlib has had a way to do this since 1.7.
#[cfg(target_os = "linux")]
fn intercept_exit(window: &Window) {
    use std::ffi::{c_int, c_void};

    use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};

    type Display = *mut c_void;
    type OnError = extern "C" fn(Display) -> c_int;
    type OnExit = extern "C" fn(Display, *mut c_void);

    extern "C" fn on_error(_: Display) -> c_int {
        IS_LOST.store(true, Relaxed);
        0
    }
    extern "C" fn stay(_: Display, _: *mut c_void) {}

    let handle = window.display_handle().map(|handle| handle.as_raw());
    let Ok(RawDisplayHandle::Xlib(handle)) = handle else { return };
    let Some(display) = handle.display else { return };
    // SAFETY: winit has loaded this library for good and keeps the display open, and these are the
    // signatures in `Xlib.h`.
    unsafe {
        let Ok(xlib) = libloading::Library::new("libX11.so.6") else { return };
        let set_on_error =
            xlib.get::<unsafe extern "C" fn(OnError) -> *const c_void>("XSetIOErrorHandler");
        let set_on_exit = xlib
            .get::<unsafe extern "C" fn(Display, OnExit, *mut c_void)>("XSetIOErrorExitHandler");
        if let (Ok(set_on_error), Ok(set_on_exit)) = (set_on_error, set_on_exit) {
            set_on_error(on_error);
            set_on_exit(display.as_ptr(), stay, std::ptr::null_mut());
        }
    }
}

/// The menu, the Dock and the end of a session all ask the application's delegate first.
#[cfg(target_os = "macos")]
fn intercept_exit(_: &Window) {
    use std::ffi::{c_char, c_void};

    type Object = *mut c_void;
    type Method = extern "C" fn(Object, Object, Object) -> usize;

    #[link(name = "objc")]
    unsafe extern "C" {
        fn objc_getClass(name: *const c_char) -> Object;
        fn sel_registerName(name: *const c_char) -> Object;
        fn class_addMethod(class: Object, name: Object, method: Method, types: *const c_char)
        -> i8;
    }
    extern "C" fn should_terminate(_: Object, _: Object, _: Object) -> usize {
        const CANCEL: usize = 0;
        IS_LOST.store(true, Relaxed);
        CANCEL
    }

    // SAFETY: the texts end in zeros, the method has the types that are stated, and a class that is
    // not found is nil, which `class_addMethod` takes.
    unsafe {
        let delegate = objc_getClass(c"WinitApplicationDelegate".as_ptr());
        let name = sel_registerName(c"applicationShouldTerminate:".as_ptr());
        class_addMethod(delegate, name, should_terminate, c"Q@:@".as_ptr());
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn intercept_exit(_: &Window) {}
