//! A thread's stack, written by a dying process and read by its parent.
//!
//! The file has the process's memory map, an empty line, the caller of any wild jump, and then one
//! return address a line.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::sys::process_end::MAX_FRAMES;

/// Safe in a signal handler. What it has written stands if it crashes half-way.
#[allow(unsafe_code)]
pub fn write_stack(mut out: &File, context: Option<&libc::ucontext_t>) {
    let Ok(map) = rustix::fs::open(c"/proc/self/maps", OFlags::RDONLY, Mode::empty()) else {
        return;
    };
    let (mut map, mut buffer) = (File::from(map), [0; 512]);
    while let Ok(length @ 1..) = map.read(&mut buffer) {
        let _ = out.write_all(&buffer[..length]);
    }
    let _ = writeln!(out);
    let _ = writeln!(out, "{:x}", context.map_or(0, caller_of_wild_jump));
    let mut count = 0;
    let write_frame = |frame: &backtrace::Frame| {
        count += 1;
        writeln!(out, "{:x}", frame.ip().addr()).is_ok() && count < MAX_FRAMES
    };
    // SAFETY: the lock that this skips guards nothing that Linux's unwinder uses.
    unsafe { backtrace::trace_unsynchronized(write_frame) };
}

/// Where a call returns to that has gone to an address with no code, or else 0. No unwinder gets past such a
/// call.
#[allow(unsafe_code)]
fn caller_of_wild_jump(context: &libc::ucontext_t) -> u64 {
    let registers = &context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    if registers.gregs[libc::REG_RIP as usize] == registers.gregs[libc::REG_CR2 as usize] {
        // SAFETY: the call has just pushed its return address. If it was a jump and the stack pointer is
        // wild too, the process only ends sooner.
        return unsafe { (super::stack_pointer(context) as *const u64).read_unaligned() };
    }
    #[cfg(target_arch = "aarch64")]
    if registers.pc == registers.fault_address {
        return registers.regs[30];
    }
    0
}

/// The frames from the fault outwards, as files and the return addresses that those state.
pub fn read_stack(file: &Path) -> Vec<(PathBuf, u64)> {
    let bytes = std::fs::read(file).unwrap_or_default();
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let map: Vec<_> =
        lines.by_ref().take_while(|line| !line.is_empty()).filter_map(mapping).collect();
    let place = |address: u64| {
        let (_, path) = map.iter().find(|(range, _)| range.contains(&address))?;
        let (first, _) = map.iter().find(|(_, other)| other == path)?;
        Some((path.to_path_buf(), address - first.start))
    };
    let wild_caller = lines.next().and_then(hexadecimal).and_then(place);
    let frames: Vec<_> = lines.filter_map(hexadecimal).filter_map(place).collect();

    // First come the handler's own frames, then the one that called it.
    let handler = frames.iter().take_while(|frame| frame.0 == frames[0].0).count();
    let mut frames: Vec<_> = frames.into_iter().skip(handler + 1).collect();
    if let Some((_, fault)) = frames.first_mut() {
        // This one is the address of an instruction, not the one after it.
        *fault += 1;
    } else {
        frames.extend(wild_caller);
    }
    frames
}

fn mapping(line: &[u8]) -> Option<(Range<u64>, &Path)> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut bounds = fields.next()?.split(|&byte| byte == b'-').map(hexadecimal);
    let path = fields.nth(4)?.trim_ascii_start();
    let path = Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)));
    path.is_absolute().then_some((bounds.next()??..bounds.next()??, path))
}

fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
