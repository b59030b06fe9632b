//! Runs an image's thread-local destructors on each thread, before the image goes.
//!
//! Windows runs them only on a thread that ends, and on the one that unloads the library. Nothing
//! shows which threads have used an image's thread-locals, so each thread that has ever called
//! [`run_retired_destructors`] owes them to every image that retires.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

use windows_sys::Wdk::System::Threading::{
    NtQueryInformationThread, ThreadQuerySetWin32StartAddress,
};
use windows_sys::Win32::Foundation::{INVALID_HANDLE_VALUE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Threading::{
    OpenThread, THREAD_QUERY_INFORMATION, THREAD_SYNCHRONIZE, WaitForSingleObject,
};

use super::slots;
use crate::lock;
use crate::usage::{Hold, Need, Usage};

const DLL_THREAD_DETACH: u32 = 3;

pub type ThreadCallback = unsafe extern "system" fn(*mut c_void, u32, *mut c_void);

/// What an image has for its threads.
#[derive(Debug)]
pub struct Locals {
    pub usage: Arc<Usage>,
    pub base: usize,
    /// What the system calls when a thread starts or ends.
    pub callbacks: Vec<ThreadCallback>,
}

/// Keeps an image mapped until one thread has run its destructors.
struct Debt {
    image: Arc<Locals>,
    _hold: Hold,
}

type Debts = Mutex<Vec<Debt>>;

static HOST_THREADS: Mutex<Vec<Weak<Debts>>> = Mutex::new(Vec::new());

enum Role {
    /// What it still owes when it ends, Windows pays.
    Host(Arc<Debts>),
    /// An image started it.
    Own(Debt),
}

thread_local!(static ROLE: OnceCell<Role> = const { OnceCell::new() });

impl Drop for Role {
    fn drop(&mut self) {
        // The image may go as soon as this is over, and Windows may not have got round to it.
        if let Self::Own(debt) = self {
            debt.pay();
        }
    }
}

impl Debt {
    /// Does for this image what Windows does when the thread ends.
    fn pay(&self) {
        // SAFETY: the hold keeps the image mapped, and it has no frame on this thread's stack. Each
        // function gets the arguments that the system would give it.
        unsafe {
            slots::destroy_fiber_locals(&self.image.usage);
            let module = ptr::with_exposed_provenance_mut(self.image.base);
            for callback in &self.image.callbacks {
                callback(module, DLL_THREAD_DETACH, ptr::null_mut());
            }
        }
    }
}

/// Marks this thread as one that the held image started.
pub fn hold_until_exit(image: Arc<Locals>, hold: Hold) {
    let _ = ROLE.with(|role| role.set(Role::Own(Debt { image, _hold: hold })));
}

/// Has each of the host's threads, this one too, owe an image its destructors.
pub fn charge_all(image: &Arc<Locals>) {
    own_debts();
    let threads: Vec<_> = lock(&HOST_THREADS).iter().filter_map(Weak::upgrade).collect();
    for debts in threads {
        let hold = image.usage.hold(Need::Destructors);
        lock(&debts).extend(hold.map(|hold| Debt { image: Arc::clone(image), _hold: hold }));
    }
}

pub fn run_retired_destructors() {
    let debts = own_debts().map(|debts| std::mem::take(&mut *lock(&debts)));
    debts.into_iter().flatten().for_each(|debt| debt.pay());
}

/// Counts this thread as the host's, unless an image started it or it is ending.
fn own_debts() -> Option<Arc<Debts>> {
    let enlist = || {
        let (debts, mut threads) = (Arc::default(), lock(&HOST_THREADS));
        threads.retain(|thread| thread.strong_count() > 0);
        threads.push(Arc::downgrade(&debts));
        Role::Host(debts)
    };
    let debts = ROLE.try_with(|role| match role.get_or_init(enlist) {
        Role::Host(debts) => Some(Arc::clone(debts)),
        Role::Own(_) => None,
    });
    debts.ok()?
}

/// Whether a thread is running that began at one of these addresses. It takes milliseconds.
pub fn any_began_in(code: &Range<usize>) -> bool {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the snapshot is ours to close, and `entry` states its own size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
        if snapshot == INVALID_HANDLE_VALUE {
            return false;
        }
        let snapshot = OwnedHandle::from_raw_handle(snapshot);
        let mut more = Thread32First(snapshot.as_raw_handle(), &raw mut entry);
        while more != 0 {
            if entry.th32OwnerProcessID == std::process::id()
                && start_of(entry.th32ThreadID).is_some_and(|start| code.contains(&start))
            {
                return true;
            }
            more = Thread32Next(snapshot.as_raw_handle(), &raw mut entry);
        }
    }
    false
}

/// The function that a thread was started with, if it is still running.
fn start_of(thread: u32) -> Option<usize> {
    let mut start = 0usize;
    // SAFETY: the handle is ours to close, and this kind of answer is one address.
    unsafe {
        let thread = OpenThread(THREAD_QUERY_INFORMATION | THREAD_SYNCHRONIZE, 0, thread);
        let thread = (!thread.is_null()).then(|| OwnedHandle::from_raw_handle(thread))?;
        let status = NtQueryInformationThread(
            thread.as_raw_handle(),
            ThreadQuerySetWin32StartAddress,
            (&raw mut start).cast(),
            size_of::<usize>() as u32,
            ptr::null_mut(),
        );
        let running = WaitForSingleObject(thread.as_raw_handle(), 0) == WAIT_TIMEOUT;
        (status == 0 && running).then_some(start)
    }
}
