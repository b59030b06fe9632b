//! This process's memory, files and parent.

use std::io;

use rustix::process::{Signal, set_parent_process_death_signal};

/// The variable with the folders in which the system looks for libraries.
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// Has a process start with room for thread-locals of the initial-exec model, as allocators have.
/// glibc's own is too little for even one jemalloc. It comes out of each thread's stack.
pub fn make_room_for_thread_locals(command: &mut std::process::Command) {
    const TUNABLE: &str = "glibc.rtld.optional_static_tls";
    let others = std::env::var("GLIBC_TUNABLES").unwrap_or_default();
    if !others.contains(TUNABLE) {
        command.env("GLIBC_TUNABLES", format!("{TUNABLE}=32768:{others}").trim_end_matches(':'));
    }
}

/// The bytes of memory in use that no file backs.
pub fn private_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The files, sockets and pipes that this process has open.
pub fn open_files() -> Vec<String> {
    // Once the listing is over, its own descriptor is no longer among them.
    let links: Vec<_> = std::fs::read_dir("/proc/self/fd")
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    links.iter().filter_map(|link| Some(link.read_link().ok()?.display().to_string())).collect()
}

/// Has a process that has just been forked end when the thread that forked it does.
pub fn tie_to_parent() -> io::Result<()> {
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// [`tie_to_parent`] has left nothing to do.
pub fn follow_parent() -> io::Result<()> {
    Ok(())
}
