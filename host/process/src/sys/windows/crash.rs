//! Catches the end of the process, for just long enough to write down what happened.
//!
//! The heap and every lock may be in any state by then, so this code uses neither. The failing
//! thread may have no stack left, so a thread that has been waiting for it does the writing.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::{io, ptr};

use windows_sys::Win32::Foundation as status;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, CONTEXT, CONTEXT_FULL_AMD64, EXCEPTION_CONTINUE_SEARCH,
    EXCEPTION_POINTERS, GetThreadContext, RtlCaptureContext, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{
    CreateEventW, GetCurrentThreadId, INFINITE, OpenThread, SetEvent, SuspendThread,
    THREAD_GET_CONTEXT, THREAD_SUSPEND_RESUME,
};

use super::process::wait_for;
use super::stack::{Registers, write_stack};
use super::{exit_now, own};
use crate::sys::process_end::{LAST_WORDS, ProcessEnd, is_exit_expected};

const FATAL: [(status::NTSTATUS, &str); 8] = [
    (status::STATUS_ACCESS_VIOLATION, "invalid memory access (STATUS_ACCESS_VIOLATION)"),
    (status::STATUS_IN_PAGE_ERROR, "invalid memory access (STATUS_IN_PAGE_ERROR)"),
    (status::STATUS_ILLEGAL_INSTRUCTION, "illegal instruction (STATUS_ILLEGAL_INSTRUCTION)"),
    (status::STATUS_INTEGER_DIVIDE_BY_ZERO, "arithmetic fault (STATUS_INTEGER_DIVIDE_BY_ZERO)"),
    (status::STATUS_INTEGER_OVERFLOW, "arithmetic fault (STATUS_INTEGER_OVERFLOW)"),
    (status::STATUS_BREAKPOINT, "trap (STATUS_BREAKPOINT)"),
    (status::STATUS_HEAP_CORRUPTION, "damaged heap (STATUS_HEAP_CORRUPTION)"),
    (status::STATUS_STACK_OVERFLOW, "stack overflow"),
];
const ABORT: &str = "abort, as after a panic during a panic or a failed allocation";
/// What an abort leaves in `rcx`. The loader makes a plugin's aborts illegal instructions.
const FAST_FAIL_FATAL_APP_EXIT: u64 = 7;
const SIGABRT: c_int = 22;
const PATIENCE: u32 = LAST_WORDS.as_millis() as u32;

static CATCHER: OnceLock<Catcher> = OnceLock::new();
static ENDING: AtomicBool = AtomicBool::new(false);
/// The thread that began the ending.
static FAILED: AtomicU32 = AtomicU32::new(0);
/// On that thread's stack, for as long as it waits.
static ORDER: AtomicPtr<Order> = AtomicPtr::new(ptr::null_mut());

unsafe extern "C" {
    fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn atexit(handler: extern "C" fn()) -> c_int;
}

struct Catcher {
    main: OwnedHandle,
    main_id: u32,
    /// Events: there is an order, and it has been carried out.
    ordered: OwnedHandle,
    written: OwnedHandle,
}

/// What to write down.
#[derive(Clone, Copy)]
struct Order {
    cause: Cause,
    registers: *const CONTEXT,
}

#[derive(Clone, Copy)]
enum Cause {
    Exception(status::NTSTATUS),
    Abort,
    Exit,
    /// It has been reported already.
    Hang,
}

/// Calls `report` for the first fault, and then writes the failing thread's stack to a file.
/// `report` must neither allocate nor lock.
///
/// Call it once, on the main thread.
pub fn catch_process_ends(stack: &Path, report: fn(ProcessEnd)) -> io::Result<()> {
    let stack = File::create(stack)?;
    // SAFETY: the handles are new.
    let catcher = unsafe {
        let event = || own(CreateEventW(ptr::null(), 1, 0, ptr::null()));
        let main_id = GetCurrentThreadId();
        let main = own(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, 0, main_id))?;
        Catcher { main, main_id, ordered: event()?, written: event()? }
    };
    let catcher = CATCHER.get_or_init(|| catcher);
    // A thread cannot start while a library's constructor runs, so this one must not be late.
    let (started, start) = crossbeam_channel::bounded::<()>(0);
    std::thread::Builder::new().name("rekindle-crash".into()).spawn(move || {
        drop(started);
        catcher.carry_out_order(&stack, report);
    })?;
    let _ = start.recv();
    // SAFETY: the handlers have the signatures that their registrations call for.
    unsafe {
        SetUnhandledExceptionFilter(Some(on_exception));
        AddVectoredExceptionHandler(1, Some(on_first_chance));
        signal(SIGABRT, on_abort);
        atexit(on_exit);
    }
    Ok(())
}

/// Whether the fault that is being reported befell the main thread.
pub fn is_main_thread() -> bool {
    CATCHER.get().is_some_and(|catcher| catcher.main_id == FAILED.load(SeqCst))
}

/// Ends a process that hangs, after calling `report` and, if asked, writing the main thread's
/// stack. It is for another thread to call.
pub fn abandon(thread: &str, report: impl FnOnce()) -> ! {
    if let Some(catcher) = begin_ending() {
        report();
        let (main, mut registers) = (catcher.main.as_raw_handle(), Registers::default());
        registers.0.ContextFlags = CONTEXT_FULL_AMD64;
        // SAFETY: the handle is open, and the registers are aligned as Windows needs them.
        let stopped = thread == crate::sys::MAIN_THREAD
            && unsafe {
                SuspendThread(main) != u32::MAX && GetThreadContext(main, &raw mut registers.0) != 0
            };
        if stopped {
            catcher.order(Order { cause: Cause::Hang, registers: &registers.0 });
        }
    }
    exit_now(1)
}

/// The catcher, for the first thread that asks. That one ends the process, and later ones wait.
fn begin_ending() -> Option<&'static Catcher> {
    let catcher = CATCHER.get()?;
    if ENDING.swap(true, SeqCst) {
        std::thread::sleep(2 * LAST_WORDS);
        return None;
    }
    // SAFETY: it has no preconditions.
    FAILED.store(unsafe { GetCurrentThreadId() }, SeqCst);
    Some(catcher)
}

impl Catcher {
    /// Returns when it is carried out. If that hangs, the process ends.
    fn order(&self, mut order: Order) {
        ORDER.store(&raw mut order, SeqCst);
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.ordered.as_raw_handle()) };
        if !wait_for(&self.written, PATIENCE) {
            exit_now(1)
        }
    }

    fn carry_out_order(&self, stack: &File, report: fn(ProcessEnd)) {
        wait_for(&self.ordered, INFINITE);
        // SAFETY: the thread that gave the order keeps it, and the stack that it describes, until
        // `written` is set.
        unsafe {
            let Order { cause, registers } = *ORDER.load(SeqCst);
            let mut registers = Registers(*registers);
            cause.process_end(&registers.0).into_iter().for_each(report);
            write_stack(stack, &mut registers, matches!(cause, Cause::Abort | Cause::Exit));
            SetEvent(self.written.as_raw_handle());
        }
    }
}

impl Cause {
    fn process_end(self, registers: &CONTEXT) -> Option<ProcessEnd> {
        Some(ProcessEnd::Crash(match self {
            Self::Hang => return None,
            Self::Exit => return Some(ProcessEnd::Exit),
            Self::Abort => ABORT,
            Self::Exception(status::STATUS_ILLEGAL_INSTRUCTION)
                if registers.Rcx == FAST_FAIL_FATAL_APP_EXIT =>
            {
                ABORT
            }
            Self::Exception(code) => match FATAL.iter().find(|fatal| fatal.0 == code) {
                Some((_, text)) => text,
                None => "an exception that nothing caught",
            },
        }))
    }
}

fn record_here(cause: Cause) {
    let Some(catcher) = begin_ending() else { return };
    let mut registers = Registers::default();
    // SAFETY: they are aligned as Windows needs them.
    unsafe { RtlCaptureContext(&raw mut registers.0) };
    catcher.order(Order { cause, registers: &registers.0 });
}

/// The loader has a plugin's `ExitProcess` come here too.
extern "C" fn on_exit() {
    if !is_exit_expected() {
        record_here(Cause::Exit);
    }
}

extern "C" fn on_abort(_: c_int) {
    record_here(Cause::Abort);
    exit_now(3)
}

/// Takes the exceptions that nothing recovers from at once. The search for a handler needs more
/// stack than an overflow leaves, and the heap ends the process without one.
unsafe extern "system" fn on_first_chance(pointers: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes both structures.
    unsafe {
        match (*(*pointers).ExceptionRecord).ExceptionCode {
            status::STATUS_STACK_OVERFLOW | status::STATUS_HEAP_CORRUPTION => {
                on_exception(pointers)
            }
            _ => EXCEPTION_CONTINUE_SEARCH,
        }
    }
}

unsafe extern "system" fn on_exception(pointers: *const EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes both structures.
    let (code, registers) =
        unsafe { ((*(*pointers).ExceptionRecord).ExceptionCode, (*pointers).ContextRecord) };
    if let Some(catcher) = begin_ending() {
        catcher.order(Order { cause: Cause::Exception(code), registers });
    }
    // Dying of the exception could mean seconds of reporting it to Microsoft.
    exit_now(code)
}
