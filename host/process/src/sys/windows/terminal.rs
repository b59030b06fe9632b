//! Single keys from the console.
#![allow(unsafe_code)]

use std::io::{self, IsTerminal, stdin};
use std::os::windows::io::AsRawHandle;
use std::sync::Arc;

use windows_sys::Win32::System::Console::{INPUT_RECORD, KEY_EVENT, ReadConsoleInputW};

/// The user's console. Its events are read as they come, so it has no mode to put back.
pub struct Terminal(Arc<()>);

impl Terminal {
    /// The console, if both input and output are one.
    pub fn find() -> Option<Self> {
        (stdin().is_terminal() && io::stdout().is_terminal()).then(|| Self(Arc::default()))
    }

    /// Passes on each key, from a thread, until this is dropped. Ctrl-C keeps its meaning.
    pub fn listen(&self, pressed: impl Fn(u8) + Send + 'static) -> io::Result<()> {
        let terminal = Arc::downgrade(&self.0);
        let listen = move || {
            while let Some(key) = next_key().filter(|_| terminal.strong_count() > 0) {
                pressed(key);
            }
        };
        std::thread::Builder::new().name("rekindle-keys".into()).spawn(listen).map(drop)
    }
}

fn next_key() -> Option<u8> {
    let (mut record, mut count) = (INPUT_RECORD::default(), 0);
    loop {
        // SAFETY: there is room for one record, and any bits are valid for a key's event.
        let (is_down, letter) = unsafe {
            if ReadConsoleInputW(stdin().as_raw_handle(), &raw mut record, 1, &raw mut count) == 0 {
                return None;
            }
            (record.Event.KeyEvent.bKeyDown != 0, record.Event.KeyEvent.uChar.UnicodeChar)
        };
        if u32::from(record.EventType) == KEY_EVENT && is_down && (1..128).contains(&letter) {
            return Some(letter as u8);
        }
    }
}
