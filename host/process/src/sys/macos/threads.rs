//! Threads, as a signal handler sees them.
#![allow(unsafe_code)]

use std::ffi::c_int;

/// The lowest code of a signal that a process has sent.
const SI_USER: c_int = 0x10001;

unsafe extern "C" {
    safe fn pthread_main_thread_np() -> libc::pthread_t;
}

pub fn is_main_thread() -> bool {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_main_np() == 1 }
}

/// Says whether the thread of this name could be found, as only the main one can.
pub fn signal_thread(name: &str, signal: c_int) -> bool {
    // SAFETY: the main thread lasts as long as the process.
    name == crate::sys::MAIN_THREAD
        && unsafe { libc::pthread_kill(pthread_main_thread_np(), signal) } == 0
}

/// The kernel gives some signals a fault's code whoever sent them, but names only a real sender.
pub fn is_from_hardware(info: &libc::siginfo_t) -> bool {
    info.si_code < SI_USER && info.si_pid == 0
}

pub fn stack_pointer(context: &libc::ucontext_t) -> usize {
    registers(context)[1]
}

/// The instruction, stack and frame pointers.
pub(super) fn registers(context: &libc::ucontext_t) -> [usize; 3] {
    // SAFETY: the context that a handler gets has a machine's state.
    let state = unsafe { &(*context.uc_mcontext).__ss };
    #[cfg(target_arch = "x86_64")]
    let registers = [state.__rip, state.__rsp, state.__rbp];
    #[cfg(target_arch = "aarch64")]
    let registers = [state.__pc, state.__sp, state.__fp];
    registers.map(|register| register as usize)
}
