//! A process together with all that it starts.
#![allow(unsafe_code)]

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, IDLE_PRIORITY_CLASS};

use super::own;

/// Processes that the terminal's Ctrl-C does not reach.
pub struct Group {
    pub leader: Child,
    job: OwnedHandle,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with(command, 0)
    }

    /// A group that gets only the processor time that nothing else wants.
    pub fn spawn_idle(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with(command, IDLE_PRIORITY_CLASS)
    }

    fn spawn_with(command: &mut Command, flags: u32) -> io::Result<Self> {
        // SAFETY: the handle is new.
        let job = unsafe { own(CreateJobObjectW(ptr::null(), ptr::null())) }?;
        let leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP | flags).spawn()?;
        // SAFETY: both handles are open. If this fails, only the leader can be killed.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), leader.as_raw_handle()) };
        Ok(Self { leader, job })
    }

    pub fn kill(&mut self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        let _ = self.leader.kill();
    }
}
