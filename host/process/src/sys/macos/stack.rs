//! A thread's stack, written by a dying process and read by its parent.
//!
//! Each frame in the file is an offset in hexadecimal, a space, a library's path, and a zero.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr};

use super::threads::registers;
use crate::sys::process_end::MAX_FRAMES;

/// The system's libraries sign return addresses in the bits above these.
const ADDRESS: usize = (1 << 47) - 1;
/// The address that a program's file gives its header. A library's gives zero.
const PROGRAM_START: u64 = 1 << 32;

/// Writes the stack that a signal interrupted, or else the caller's. It allocates nothing, and what
/// it has written stands if it crashes half-way.
pub fn write_stack(out: &File, interrupted: Option<&libc::ucontext_t>) {
    let Some(context) = interrupted else {
        let mut frames = [ptr::null_mut(); MAX_FRAMES];
        // SAFETY: there is room for so many.
        let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MAX_FRAMES as _) };
        return frames[..count as usize].iter().for_each(|frame| write_frame(out, frame.addr()));
    };
    let [instruction, _, mut frame] = registers(context);
    // This one is the address of an instruction, not the one after it.
    write_frame(out, instruction + 1);
    for _ in 1..MAX_FRAMES {
        if frame == 0 || !frame.is_multiple_of(align_of::<usize>()) {
            return;
        }
        // SAFETY: Apple's ABI has each function keep its caller's frame and address there. If the
        // stack is damaged, the process dies here a moment sooner than it would have.
        let [outer, address] = unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read() };
        write_frame(out, address & ADDRESS);
        frame = if outer > frame { outer } else { 0 };
    }
}

fn write_frame(mut out: &File, address: usize) {
    // SAFETY: zeroes are a valid `Dl_info`, the address is only looked up, and an answer has a name.
    let (name, start) = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        if libc::dladdr(ptr::without_provenance(address), &raw mut info) == 0 {
            return;
        }
        (CStr::from_ptr(info.dli_fname), info.dli_fbase.addr())
    };
    let _ = write!(out, "{:x} ", address - start)
        .and_then(|()| out.write_all(name.to_bytes_with_nul()));
}

/// The frames from the fault outwards, as files and the return addresses that those state.
pub fn read_stack(file: &Path) -> Vec<(PathBuf, u64)> {
    let program = std::env::current_exe().and_then(std::fs::canonicalize).unwrap_or_default();
    let frame = |record: &[u8]| {
        let (offset, path) = record.split_at(record.iter().position(|&byte| byte == b' ')?);
        let offset = u64::from_str_radix(str::from_utf8(offset).ok()?, 16).ok()?;
        let path = Path::new(OsStr::from_bytes(&path[1..]));
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let start = if path == program { PROGRAM_START } else { 0 };
        Some((path, start + offset))
    };
    std::fs::read(file).unwrap_or_default().split(|&byte| byte == 0).filter_map(frame).collect()
}
