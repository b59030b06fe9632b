//! Catches the end of the process, for just long enough to write down what happened.
//!
//! The heap and every lock may be in any state by then, so this code uses neither.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::{io, mem, ptr};

use corosensei::stack::DefaultStack;

use super::kernel::{self, write_stack};
use crate::sys::process_end::{LAST_WORDS, ProcessEnd, is_exit_expected};

const FATAL: [(c_int, &str); 7] = [
    (libc::SIGSEGV, "invalid memory access (SIGSEGV)"),
    (libc::SIGBUS, "invalid memory access (SIGBUS)"),
    (libc::SIGILL, "illegal instruction (SIGILL)"),
    (libc::SIGFPE, "arithmetic fault (SIGFPE)"),
    (libc::SIGTRAP, "trap (SIGTRAP)"),
    (libc::SIGSYS, "bad system call (SIGSYS)"),
    (libc::SIGABRT, "abort (SIGABRT), as after a panic during a panic or a failed allocation"),
];

/// Room for the handler when the main thread's stack is used up.
const SPARE_STACK: usize = 256 << 10;
/// How close to the stack pointer a bad access must be to count as an overflow.
const NEAR_STACK: usize = 64 << 10;

static CATCHER: OnceLock<Catcher> = OnceLock::new();
static ENDING: AtomicBool = AtomicBool::new(false);

struct Catcher {
    process: u32,
    stack: File,
    report: fn(ProcessEnd),
    /// Where the last words are written from. The signal stack that Rust gives a thread has no room for
    /// that, once a processor with wide registers has saved them there.
    room: Mutex<DefaultStack>,
}

/// Calls `report` on the thread of the first fault, and then writes that thread's stack to a
/// file. Signals from other processes are no faults. `report` must neither allocate nor lock.
///
/// Call it once, on the main thread.
pub fn catch_process_ends(stack: &Path, report: fn(ProcessEnd)) -> io::Result<()> {
    let (stack, room) = (File::create(stack)?, Mutex::new(DefaultStack::new(SPARE_STACK)?));
    let catcher = Catcher { process: std::process::id(), stack, report, room };
    CATCHER.get_or_init(|| catcher);
    let spare = Box::leak(Box::<[u8]>::new_uninit_slice(SPARE_STACK));
    let spare =
        libc::stack_t { ss_sp: spare.as_mut_ptr().cast(), ss_flags: 0, ss_size: SPARE_STACK };
    let check = |result| if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: the spare stack is never freed, zeroes are a valid `sigaction`, and the handlers have
    // the signatures that their registrations call for.
    unsafe {
        check(libc::sigaltstack(&spare, ptr::null_mut()))?;
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for (signal, _) in FATAL {
            check(libc::sigaction(signal, &action, ptr::null_mut()))?;
        }
        check(libc::atexit(on_exit))
    }
}

/// Ends a process that hangs, after calling `report` and writing the stack of the thread with
/// this name, if that can be found. It is for another thread to call.
pub fn abandon(thread: &str, report: impl FnOnce()) -> ! {
    if ENDING.swap(true, Ordering::SeqCst) {
        std::thread::sleep(LAST_WORDS);
    } else {
        report();
        if kernel::signal_thread(thread, libc::SIGTRAP) {
            std::thread::sleep(LAST_WORDS);
        }
    }
    super::exit_now(1)
}

/// The catcher, unless this is a fork that a plugin made.
fn catcher() -> Option<&'static Catcher> {
    CATCHER.get().filter(|catcher| catcher.process == std::process::id())
}

impl Catcher {
    fn record(&self, process_end: ProcessEnd, context: Option<&libc::ucontext_t>) {
        if ENDING.swap(true, Ordering::SeqCst) {
            // The thread that came first ends the process.
            std::thread::sleep(LAST_WORDS);
            return;
        }
        // SAFETY: it has no preconditions. The alarm ends the process if walking the stack hangs.
        unsafe { libc::alarm(LAST_WORDS.as_secs() as u32) };
        self.with_room(|| {
            (self.report)(process_end);
            write_stack(&self.stack, context);
        });
    }

    fn with_room(&self, work: impl FnOnce()) {
        if let Ok(mut room) = self.room.try_lock() {
            corosensei::on_stack(&mut *room, work);
        }
    }
}

extern "C" fn on_exit() {
    if let Some(catcher) = catcher().filter(|_| !is_exit_expected()) {
        catcher.record(ProcessEnd::Exit, None);
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: with `SA_SIGINFO` the kernel passes both structures. Which member of the union holds
    // is decided below by the code, and any bits are valid for either.
    let (info, sender, address, context) = unsafe {
        let info = &*info;
        (info, info.si_pid(), info.si_addr().addr(), &*context.cast::<libc::ucontext_t>())
    };
    let from_hardware = kernel::is_from_hardware(info);
    match catcher() {
        Some(catcher) if from_hardware || sender as u32 == catcher.process => {
            let overflow = matches!(signal, libc::SIGSEGV | libc::SIGBUS)
                && from_hardware
                && kernel::stack_pointer(context).abs_diff(address) < NEAR_STACK;
            if signal == libc::SIGTRAP && ENDING.load(Ordering::SeqCst) {
                // From `abandon`.
                catcher.with_room(|| write_stack(&catcher.stack, Some(context)));
            } else if overflow {
                catcher.record(ProcessEnd::Crash("stack overflow"), Some(context));
            } else if let Some((_, text)) = FATAL.iter().find(|fatal| fatal.0 == signal) {
                catcher.record(ProcessEnd::Crash(text), Some(context));
            }
            // Dying of the signal could mean seconds of writing a core file.
            super::exit_now(128 + signal)
        }
        _ => drop(signal_hook::low_level::emulate_default_handler(signal)),
    }
}
