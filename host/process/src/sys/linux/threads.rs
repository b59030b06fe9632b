//! Threads, as a signal handler sees them.

use std::ffi::c_int;
use std::fs;

pub fn is_main_thread() -> bool {
    rustix::thread::gettid() == rustix::process::getpid()
}

/// Says whether there is a thread of this name.
#[allow(unsafe_code)]
pub fn signal_thread(name: &str, signal: c_int) -> bool {
    let process = std::process::id();
    let thread = if name == crate::sys::MAIN_THREAD { Some(process) } else { thread_called(name) };
    // SAFETY: it only sends a signal, to a thread of this process.
    thread.is_some_and(
        |thread| unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) } == 0,
    )
}

fn thread_called(name: &str) -> Option<u32> {
    // The kernel keeps the first fifteen bytes.
    let name = name.get(..15).unwrap_or(name);
    let is_it = |thread: &fs::DirEntry| {
        fs::read_to_string(thread.path().join("comm")).is_ok_and(|its| its.trim_end() == name)
    };
    fs::read_dir("/proc/self/task").ok()?.flatten().find(is_it)?.file_name().to_str()?.parse().ok()
}

pub fn is_from_hardware(info: &libc::siginfo_t) -> bool {
    info.si_code > 0
}

pub fn stack_pointer(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    let register = context.uc_mcontext.gregs[libc::REG_RSP as usize];
    #[cfg(target_arch = "aarch64")]
    let register = context.uc_mcontext.sp;
    register as usize
}

/// The signals that the main thread blocks. A handler runs with its own signal among them.
pub fn main_threads_blocked_signals() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("SigBlk:")).map(Into::into)
}
