//! Single keys from the terminal.

use std::io::{self, IsTerminal, stdin};
use std::sync::{Arc, Mutex, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

/// What a terminal does for a program that reads lines.
const LINES: LocalModes = LocalModes::ICANON.union(LocalModes::ECHO);
/// The time between checks that the terminal is ours, since a shell takes it back at Ctrl-Z.
const CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
const ESCAPE: u8 = 0x1b;

/// The user's terminal. It reads lines again once this is dropped.
pub struct Terminal {
    dropped: Arc<Mutex<bool>>,
}

impl Terminal {
    /// The terminal, if both input and output are one.
    pub fn find() -> Option<Self> {
        (stdin().is_terminal() && io::stdout().is_terminal())
            .then(|| Self { dropped: Arc::default() })
    }

    /// Passes on each key, from a thread, whenever this program is in the foreground. Ctrl-C and
    /// Ctrl-Z keep their meaning.
    pub fn listen(&self, pressed: impl Fn(u8) + Send + 'static) -> io::Result<()> {
        let dropped = Arc::clone(&self.dropped);
        let claim = move || {
            let dropped = dropped.lock().unwrap_or_else(PoisonError::into_inner);
            !*dropped && read_lines(false)
        };
        claim();
        let listen = move || {
            let (input, mut keys) = (stdin(), [0; 64]);
            loop {
                let mut waited = [PollFd::new(&input, PollFlags::IN)];
                let waited = if claim() { &mut waited[..] } else { &mut [] };
                if poll(waited, Some(&CHECK)) != Ok(1) || !is_foreground() {
                    continue;
                }
                match rustix::io::read(&input, &mut keys) {
                    Err(Errno::INTR | Errno::AGAIN) => {}
                    Ok(0) | Err(_) => return,
                    // The letters in an arrow's or a function key's sequence are no keys.
                    Ok(count) => {
                        keys[..count]
                            .iter()
                            .take_while(|it| **it != ESCAPE)
                            .for_each(|it| pressed(*it));
                    }
                }
            }
        };
        std::thread::Builder::new().name("rekindle-keys".into()).spawn(listen).map(drop)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        *self.dropped.lock().unwrap_or_else(PoisonError::into_inner) = true;
        read_lines(true);
    }
}

/// A group that leads from outside this process's container has the number 0, which rustix's `Pid` cannot hold.
#[allow(unsafe_code)]
fn is_foreground() -> bool {
    // SAFETY: neither function takes a pointer, and a descriptor that is no terminal gives -1.
    unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
}

/// Switches between lines and keys, and says whether the terminal is ours to switch.
fn read_lines(lines: bool) -> bool {
    let Some(mut modes) = tcgetattr(stdin()).ok().filter(|_| is_foreground()) else { return false };
    let before = modes.local_modes;
    modes.local_modes.set(LINES, lines);
    modes.local_modes == before || tcsetattr(stdin(), OptionalActions::Now, &modes).is_ok()
}
