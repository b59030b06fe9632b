//! Named pipes, in the place of local sockets.
//!
//! A pipe has no path among files, so the file at a socket's path holds the pipe's name. Only its
//! maker, administrators and the system can write to a pipe, and other machines are turned away.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::Path;
use std::ptr;
use std::sync::{Arc, OnceLock};

use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX, SECURITY_IDENTIFICATION,
};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
    WaitNamedPipeW,
};

/// A pipe's name is this and 32 hexadecimal digits.
const PREFIX: &str = r"\\.\pipe\rekindle-";
const NAME_LENGTH: usize = PREFIX.len() + 32;
const BUFFER: u32 = 64 << 10;
/// The milliseconds between checks that a busy pipe still exists.
const RECHECK: u32 = 50;

pub struct Listener {
    /// What another process needs for [`joining`](Self::joining).
    pub name: String,
    /// Both ends of an instance that serves nobody. While it lasts the name is ours, and a client
    /// that finds no other instance waits for one.
    _anchor: Option<Arc<[File; 2]>>,
}

impl Listener {
    /// Listens at a name that another process keeps.
    pub fn joining(name: String) -> Self {
        Self { name, _anchor: None }
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { name: self.name.clone(), _anchor: self._anchor.clone() })
    }

    pub fn incoming(&self) -> impl Iterator<Item = io::Result<Stream>> {
        std::iter::repeat_with(|| {
            let pipe = instance(&self.name, 0)?;
            // SAFETY: the handle is open, and not for overlapped use.
            if unsafe { ConnectNamedPipe(pipe.as_raw_handle(), ptr::null_mut()) } == 0 {
                let error = io::Error::last_os_error();
                // These say that a client came before the call, and may have left again.
                if !is(&error, ERROR_PIPE_CONNECTED) && !is(&error, ERROR_NO_DATA) {
                    return Err(error);
                }
            }
            Ok(Stream { name: String::new(), pipe: pipe.into() })
        })
    }
}

pub struct Stream {
    name: String,
    /// Empty while a client has yet to find the host free.
    pipe: OnceLock<File>,
}

impl Stream {
    fn pipe(&self) -> io::Result<&File> {
        loop {
            if let Some(pipe) = self.pipe.get() {
                return Ok(pipe);
            }
            // SAFETY: the name ends in a zero.
            unsafe { WaitNamedPipeW(wide(&self.name).as_ptr(), RECHECK) };
            open(&self.name)?.map(|pipe| self.pipe.set(pipe));
        }
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pipe()?.read(buffer)
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pipe()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn listen(path: &Path) -> io::Result<Listener> {
    let [high, low] = [0, 1].map(|half| RandomState::new().hash_one(half));
    let name = format!("{PREFIX}{high:016x}{low:016x}");
    let server = instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?;
    let client = open(&name)?.ok_or(ErrorKind::ResourceBusy)?;
    match File::create_new(path) {
        Err(_) if fs::symlink_metadata(path).is_ok() => Err(ErrorKind::AddrInUse.into()),
        file => file?.write_all(name.as_bytes()),
    }?;
    Ok(Listener { name, _anchor: Some(Arc::new([server, client])) })
}

/// Like a socket, it does not wait for the host to be ready. The first read or write does.
pub fn connect(path: &Path) -> io::Result<Stream> {
    let name = name_at(path)?;
    let pipe = open(&name)?.map(OnceLock::from).unwrap_or_default();
    Ok(Stream { name, pipe })
}

pub fn is_socket(path: &Path) -> bool {
    name_at(path).is_ok()
}

/// Makes `link` another way to `socket`.
pub fn link_socket(socket: &Path, link: &Path) -> io::Result<()> {
    fs::write(link, name_at(socket)?)
}

/// Windows has checked it: others can open the pipe, but not send a request.
pub fn is_same_user(_: &Stream) -> bool {
    true
}

fn name_at(path: &Path) -> io::Result<String> {
    let mut name = Vec::new();
    File::open(path)?.take(NAME_LENGTH as u64 + 1).read_to_end(&mut name)?;
    let digits = name.strip_prefix(PREFIX.as_bytes()).filter(|_| name.len() == NAME_LENGTH);
    match digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)) {
        true => Ok(String::from_utf8_lossy(&name).into_owned()),
        false => Err(io::Error::other("the file does not name a host's pipe")),
    }
}

fn instance(name: &str, flags: u32) -> io::Result<File> {
    // SAFETY: the name ends in a zero, and the handle is new.
    let pipe = unsafe {
        HandleOrInvalid::from_raw_handle(CreateNamedPipeW(
            wide(name).as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER,
            BUFFER,
            0,
            ptr::null(),
        ))
    };
    OwnedHandle::try_from(pipe).map(File::from).map_err(|_| io::Error::last_os_error())
}

/// The client's end, or `None` if no instance is free.
fn open(name: &str) -> io::Result<Option<File>> {
    // Whoever listens may learn who calls, but not act as them.
    let mut options = File::options();
    match options.read(true).write(true).security_qos_flags(SECURITY_IDENTIFICATION).open(name) {
        Err(error) if is(&error, ERROR_PIPE_BUSY) => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(ErrorKind::ConnectionRefused.into())
        }
        pipe => pipe.map(Some),
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// The text as Windows takes it.
fn wide(text: &str) -> Vec<u16> {
    std::ffi::OsStr::new(text).encode_wide().chain([0]).collect()
}
