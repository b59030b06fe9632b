//! A thread's stack, written by a dying process and read by its parent.
//!
//! The file is UTF-16. Each frame is an offset of two units, a library's path, and a zero.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{ptr, slice};

use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, RtlLookupFunctionEntry, RtlPcToFileHeader, RtlVirtualUnwind, UNW_FLAG_NHANDLER,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleFileNameW, GetModuleHandleW};

use crate::sys::process_end::MAX_FRAMES;

/// A longer path is cut short, and its frames show as offsets alone.
const MAX_PATH: usize = 1024;

#[derive(Default)]
#[repr(align(16))]
pub(super) struct Registers(pub CONTEXT);

/// It allocates nothing. What it has written stands if it crashes half-way. If the registers
/// are from `in_handler`, the program's own frames are left out until another's comes.
///
/// # Safety
/// The registers must be those of a frame that stays on its stack meanwhile.
pub(super) unsafe fn write_stack(
    out: &File,
    Registers(frame): &mut Registers,
    mut in_handler: bool,
) {
    // SAFETY: with no name it gives the program's own address.
    let program = unsafe { GetModuleHandleW(ptr::null()) };
    for depth in 0..MAX_FRAMES {
        // The first is the address of an instruction, not the one after it.
        let (address, mut module) = (frame.Rip as usize + usize::from(depth == 0), ptr::null_mut());
        // SAFETY: the address is only looked up.
        let module =
            unsafe { RtlPcToFileHeader(ptr::without_provenance(address), &raw mut module) };
        in_handler &= module == program;
        if !in_handler && !module.is_null() {
            write_frame(out, module, address - module.addr());
        }
        let (mut base, mut data, mut start) = (0, ptr::null_mut(), 0);
        // SAFETY: the context is that of a stack which stands still. Only the innermost function
        // can lack an entry, and then
        // has its return address on top of the stack.
        unsafe {
            let function = RtlLookupFunctionEntry(frame.Rip, &raw mut base, ptr::null_mut());
            if !function.is_null() {
                let (data, start, none) = (&raw mut data, &raw mut start, ptr::null_mut());
                let at = frame.Rip;
                RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, at, function, frame, data, start, none);
            } else if depth == 0 {
                frame.Rip =
                    ptr::with_exposed_provenance::<u64>(frame.Rsp as usize).read_unaligned();
                frame.Rsp += 8;
            } else {
                return;
            }
        }
    }
}

fn write_frame(mut out: &File, module: HMODULE, offset: usize) {
    let mut record = [0u16; 2 + MAX_PATH];
    // SAFETY: the path has the stated room, and one more unit that stays zero.
    unsafe { GetModuleFileNameW(module, record[2..].as_mut_ptr(), MAX_PATH as u32 - 1) };
    let length = record[2..].iter().take_while(|unit| **unit != 0).count();
    (record[0], record[1]) = (offset as u16, (offset >> 16) as u16);
    // SAFETY: these are the record's own bytes.
    let _ =
        out.write_all(unsafe { slice::from_raw_parts(record.as_ptr().cast(), 2 * (length + 3)) });
}

/// The frames from the fault outwards, as files and the offsets of return addresses in them.
pub fn read_stack(file: &Path) -> Vec<(PathBuf, u64)> {
    let bytes = fs::read(file).unwrap_or_default();
    let mut units = bytes.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
    let frames = std::iter::from_fn(|| {
        let offset = u64::from(units.next()?) | u64::from(units.next()?) << 16;
        let path: Vec<_> = units.by_ref().take_while(|unit| *unit != 0).collect();
        let path = PathBuf::from(OsString::from_wide(&path));
        Some((path.canonicalize().unwrap_or(path), offset))
    });
    frames.collect()
}
