//! This process's memory, files and parent.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::os::unix::process::parent_id;
use std::time::Duration;
use std::{io, mem};

use crate::sys::exit_now;

/// The time between checks that the parent lives.
const CHECK: Duration = Duration::from_millis(100);

/// The bytes of memory in use that no file backs.
pub fn private_memory() -> Option<u64> {
    // SAFETY: zeroes are valid for the structure, which is the one that this version fills.
    unsafe {
        let mut usage: libc::rusage_info_v2 = mem::zeroed();
        let result =
            libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
        (result == 0).then_some(usage.ri_phys_footprint)
    }
}

/// The files, sockets and pipes that this process has open.
pub fn open_files() -> Vec<String> {
    // Once the listing is over, its own descriptor is no longer among them.
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers: Vec<c_int> =
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    let describe = |number: c_int| {
        let mut path = [0u8; libc::PATH_MAX as usize];
        // SAFETY: both calls only ask, and `path` has the room that the second needs.
        let named = unsafe {
            (libc::fcntl(number, libc::F_GETFD) != -1)
                .then(|| libc::fcntl(number, libc::F_GETPATH, path.as_mut_ptr()) != -1)?
        };
        Some(match CStr::from_bytes_until_nul(&path) {
            Ok(path) if named => path.to_string_lossy().into_owned(),
            _ => format!("descriptor {number}"),
        })
    };
    numbers.into_iter().filter_map(describe).collect()
}

/// Nothing can be asked of the kernel between a fork and an exec: [`follow_parent`] does the work.
pub fn tie_to_parent() -> io::Result<()> {
    Ok(())
}

/// Has this process end when its parent does.
pub fn follow_parent() -> io::Result<()> {
    let parent = parent_id();
    let follow = move || {
        // An orphan's parent is the first process.
        while parent_id() == parent && parent != 1 {
            std::thread::sleep(CHECK);
        }
        exit_now(1)
    };
    std::thread::Builder::new().name("rekindle-parent".into()).spawn(follow).map(drop)
}
