//! A process together with all that it starts.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};

/// Processes that the terminal's Ctrl-C does not reach.
pub struct Group {
    pub leader: Child,
}

impl Group {
    /// They have no terminal, so a prompt fails at once. In a background group it would stop them.
    #[allow(unsafe_code)]
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let detach = || Ok(rustix::process::setsid().map(drop)?);
        // SAFETY: `detach` makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(detach) }.spawn().map(|leader| Self { leader })
    }

    /// A group that gets only the processor time that nothing else wants. It stays in this session, since
    /// Linux shares time equally between sessions.
    #[allow(unsafe_code)]
    pub fn spawn_idle(command: &mut Command) -> std::io::Result<Self> {
        let yield_to_all = || Ok(rustix::process::setpriority_process(None, 19)?);
        command.process_group(0);
        // SAFETY: `yield_to_all` makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(yield_to_all) }.spawn().map(|leader| Self { leader })
    }

    pub fn kill(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
    }
}
