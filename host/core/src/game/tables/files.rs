//! What a running loader asks for. These calls have no context, since loaders run off the frame thread.

use rekindle_abi::{Bytes, Sink, Status, Str, tables};
use rekindle_api::Error;

use super::{refuse, text};
use crate::assets::further_files;

pub(super) static FILES: tables::Files = tables::Files { asset_path, part, make, read };

unsafe extern "C" fn asset_path(out: Sink) -> Status {
    // SAFETY: a sink is valid for the call.
    unsafe { write(out, further_files::asset_path().map(String::into_bytes)) }
}

unsafe extern "C" fn part(out: Sink) -> Status {
    let Some(part) = further_files::part().transpose() else { return false.into() };
    // SAFETY: a sink is valid for the call.
    unsafe { write(out, part.map(String::into_bytes)) }
}

unsafe extern "C" fn make(ty: Str, contents: Bytes, out: Sink) -> Status {
    let ty = text!(ty);
    // SAFETY: the bytes and the sink are valid for the call.
    unsafe { write(out, further_files::make(ty, contents.get())) }
}

unsafe extern "C" fn read(path: Str, out: Sink) -> Status {
    let bytes = further_files::read(text!(path));
    // SAFETY: a sink is valid for the call.
    unsafe { write(out, bytes) }
}

/// # Safety
/// The call that the sink was passed to must not have returned.
unsafe fn write(out: Sink, bytes: Result<Vec<u8>, Error>) -> Status {
    match bytes {
        Ok(bytes) => {
            // SAFETY: the sink's call has not returned.
            unsafe { out.put(&bytes) };
            Status::OK
        }
        Err(error) => refuse(error),
    }
}
