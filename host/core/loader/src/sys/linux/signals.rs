//! Stand-ins for `sigaction` and `signal`, so that the kernel never has a pointer into an image.
//!
//! The kernel calls [`dispatch`], which calls the handlers of the images that are in use and then the
//! host's own. Each image is told only of what it has set itself, or it would keep another's handler to
//! chain to. A signal whose handlers have all gone is ignored, since it was expected.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use libc::{SA_SIGINFO, SIG_DFL, SIG_ERR, SIG_IGN, sigaction, sighandler_t, siginfo_t};

use super::hooks::IMAGES;
use crate::lock;
use crate::usage::Usage;

/// An instruction raises these. A handler may mend the cause and return, so it goes alone, and is told
/// of the host's to chain to.
const FAULTS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];
/// One more than the highest signal.
const SIGNALS: usize = 65;
/// How long a handler that is running may hold up an unload.
const PATIENCE: Duration = Duration::from_secs(1);

/// What [`dispatch`] reads, since it may neither lock nor allocate.
static IMAGES_HANDLERS: [Handler; 256] = [const { Handler::new() }; 256];
static HOSTS_HANDLERS: [Handler; SIGNALS] = [const { Handler::new() }; SIGNALS];
static DISPATCHING: AtomicUsize = AtomicUsize::new(0);
/// The process that all this is about. A fork that is about to run another program is left alone.
static PROCESS: AtomicU32 = AtomicU32::new(0);

static BOOK: Mutex<Book> = Mutex::new(Book { actions: BTreeMap::new(), hosts: BTreeMap::new() });

struct Book {
    /// What images have set, by position in `IMAGES_HANDLERS`.
    actions: BTreeMap<usize, Action>,
    /// What the host had set, for each signal that is dispatched.
    hosts: BTreeMap<c_int, sigaction>,
}

struct Action {
    owner: Arc<Usage>,
    signal: c_int,
    action: sigaction,
}

struct Handler {
    signal: AtomicI32,
    /// `SIG_DFL` or `SIG_IGN` where there is nothing to call.
    function: AtomicUsize,
    wants_info: AtomicBool,
}

impl Handler {
    const fn new() -> Self {
        let (signal, wants_info) = (AtomicI32::new(0), AtomicBool::new(false));
        Self { signal, function: AtomicUsize::new(SIG_DFL), wants_info }
    }

    fn set(&self, signal: c_int, action: &sigaction) {
        self.clear();
        self.signal.store(signal, SeqCst);
        self.wants_info.store(action.sa_flags & SA_SIGINFO != 0, SeqCst);
        self.function.store(action.sa_sigaction, SeqCst);
    }

    fn clear(&self) {
        self.function.store(SIG_DFL, SeqCst);
    }

    fn handles(&self, signal: c_int) -> bool {
        self.signal.load(SeqCst) == signal
            && ![SIG_DFL, SIG_IGN].contains(&self.function.load(SeqCst))
    }

    /// # Safety
    /// The arguments must be the kernel's, and the function's code must stay mapped meanwhile.
    unsafe fn call(&self, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        type WithInfo = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
        let function = self.function.load(SeqCst);
        if [SIG_DFL, SIG_IGN].contains(&function) {
            return;
        }
        let function = ptr::with_exposed_provenance::<()>(function);
        // SAFETY: the function was registered with the signature that the flag names.
        unsafe {
            if self.wants_info.load(SeqCst) {
                mem::transmute::<*const (), WithInfo>(function)(signal, info, context);
            } else {
                mem::transmute::<*const (), unsafe extern "C" fn(c_int)>(function)(signal);
            }
        }
    }
}

unsafe extern "C" fn dispatch(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let host = &HOSTS_HANDLERS[signal as usize];
    let mut handlers = IMAGES_HANDLERS.iter().filter(|handler| handler.handles(signal));
    // SAFETY: the arguments are the kernel's. An image is not unmapped while `DISPATCHING` counts a
    // call. A fault's handler is not counted, since it may leave by `longjmp`, and is for the faults of
    // its image's own running code.
    unsafe {
        if FAULTS.contains(&signal) {
            match handlers.next().or(host.handles(signal).then_some(host)) {
                Some(handler) => handler.call(signal, info, context),
                // The instruction runs again, and ends the process.
                None => drop(libc::signal(signal, SIG_DFL)),
            }
            return;
        }
        DISPATCHING.fetch_add(1, SeqCst);
        handlers.for_each(|handler| handler.call(signal, info, context));
        DISPATCHING.fetch_sub(1, SeqCst);
        host.call(signal, info, context);
    }
}

fn default_action() -> sigaction {
    // SAFETY: zeroes are `SIG_DFL`, with no flags and an empty mask.
    unsafe { mem::zeroed() }
}

/// Calls the real `sigaction`, and gives the former action.
fn exchange(signal: c_int, new: Option<&sigaction>) -> Option<sigaction> {
    let mut old = default_action();
    // SAFETY: the pointers are to whole actions, whose functions are the host's.
    let status = unsafe { sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &raw mut old) };
    (status == 0).then_some(old)
}

impl Book {
    /// Gives the action that this image had, or `None` with `errno` set.
    fn exchange(
        &mut self,
        owner: Arc<Usage>,
        signal: c_int,
        new: Option<sigaction>,
    ) -> Option<sigaction> {
        let host = self.hosts.get(&signal).copied().or_else(|| exchange(signal, None))?;
        let is_its = |it: &Action| it.signal == signal && Arc::ptr_eq(&it.owner, &owner);
        let known = self.actions.iter().find(|(_, it)| is_its(it)).map(|(&at, it)| (at, it.action));
        let unset = if FAULTS.contains(&signal) { host } else { default_action() };
        let old = known.map_or(unset, |(_, action)| action);
        let Some(action) = new.filter(|_| !owner.is_retired()) else { return Some(old) };

        let free = || (0..IMAGES_HANDLERS.len()).find(|at| !self.actions.contains_key(at));
        let Some(at) = known.map(|(at, _)| at).or_else(free) else {
            // SAFETY: this is the calling thread's own `errno`.
            unsafe { *libc::__errno_location() = libc::ENOMEM };
            return None;
        };
        HOSTS_HANDLERS.get(signal as usize)?.set(signal, &host);
        if !self.hosts.contains_key(&signal) && action.sa_sigaction != SIG_DFL {
            let flags = (action.sa_flags | host.sa_flags | SA_SIGINFO) & !libc::SA_RESETHAND;
            let sa_sigaction = (dispatch as *const ()).expose_provenance();
            exchange(signal, Some(&sigaction { sa_sigaction, sa_flags: flags, ..action }))?;
            self.hosts.insert(signal, host);
        }
        IMAGES_HANDLERS[at].set(signal, &action);
        self.actions.insert(at, Action { owner, signal, action });

        // An image that asks for the default gets it, unless another still wants the signal.
        let wants_it = |it: &Action| it.signal == signal && it.action.sa_sigaction != SIG_DFL;
        if !self.actions.values().any(wants_it)
            && exchange(signal, None)?.sa_sigaction == (dispatch as *const ()).addr()
        {
            exchange(signal, self.hosts.remove(&signal).as_ref());
        }
        Some(old)
    }
}

/// Called before an image's code first runs.
pub fn prepare() {
    PROCESS.store(std::process::id(), SeqCst);
}

/// Takes back the handlers of an image that the host is done with.
pub fn withdraw(usage: &Arc<Usage>) {
    for (at, _) in lock(&BOOK).actions.extract_if(.., |_, it| Arc::ptr_eq(&it.owner, usage)) {
        IMAGES_HANDLERS[at].clear();
    }
}

/// Waits until no withdrawn handler can still be running, and says whether that came in time.
pub fn wait_for_handlers() -> bool {
    let start = Instant::now();
    while DISPATCHING.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
    start.elapsed() < PATIENCE
}

pub unsafe extern "C" fn set_action(
    signal: c_int,
    new: *const sigaction,
    old: *mut sigaction,
) -> c_int {
    // SAFETY: the caller passes actions or nulls, as to `sigaction` itself.
    let action = unsafe { new.as_ref() }.copied();
    let is_host = PROCESS.load(SeqCst) == std::process::id();
    let owner = is_host.then(|| IMAGES.find(action.map_or(0, |it| it.sa_sigaction))).flatten();
    // SAFETY: these are the caller's arguments to this very function.
    let Some(owner) = owner else { return unsafe { sigaction(signal, new, old) } };
    let Some(former) = lock(&BOOK).exchange(owner, signal, action) else { return -1 };
    if !old.is_null() {
        // SAFETY: the caller passes room for an action.
        unsafe { old.write(former) };
    }
    0
}

pub unsafe extern "C" fn set_handler(signal: c_int, handler: sighandler_t) -> sighandler_t {
    let new = sigaction { sa_sigaction: handler, sa_flags: libc::SA_RESTART, ..default_action() };
    let mut old = default_action();
    // SAFETY: both are whole actions, and the caller vouches for the handler.
    match unsafe { set_action(signal, &raw const new, &raw mut old) } {
        0 => old.sa_sigaction,
        _ => SIG_ERR,
    }
}
