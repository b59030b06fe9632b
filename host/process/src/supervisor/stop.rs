//! Passes requests to stop on to the child, and sees that the host ends whatever becomes of them.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crossbeam_channel::{Receiver, unbounded};

use super::Session;
use crate::sys::{self, Signal, Signals};

const NAP: Duration = Duration::from_millis(100);
/// How long the supervisor may take to end without a child. It may be waiting for a reader.
const OWN_TIME: Duration = Duration::from_secs(3);
/// How long a child may take. Its own watchdog ends it much sooner, unless it is saving.
const CHILDS_TIME: Duration = Duration::from_secs(120);

pub struct Requests {
    signals: Receiver<Signal>,
    flags: Arc<Flags>,
}

#[derive(Default)]
struct Flags {
    stopping: AtomicBool,
    has_child: AtomicBool,
}

impl Requests {
    pub fn follow(mut signals: Signals, session: Session) -> io::Result<Self> {
        let ((sender, received), flags) = (unbounded(), Arc::new(Flags::default()));
        let shared = Arc::clone(&flags);
        std::thread::Builder::new().name("rekindle-signal".into()).spawn(move || {
            loop {
                let signal = signals.wait();
                if !matches!(signal, Signal::Child) && !shared.stopping.swap(true, SeqCst) {
                    let (flags, session) = (Arc::clone(&shared), session.clone());
                    std::thread::spawn(move || end_at_the_latest(&flags, &session));
                }
                let _ = sender.send(signal);
            }
        })?;
        Ok(Self { signals: received, flags })
    }

    pub fn is_stopping(&self) -> bool {
        self.flags.stopping.load(SeqCst)
    }

    /// Waits for the child to end.
    pub fn wait(&self, mut child: Child) -> io::Result<ExitStatus> {
        self.flags.has_child.store(true, SeqCst);
        loop {
            if let Some(status) = child.try_wait()? {
                self.flags.has_child.store(false, SeqCst);
                return Ok(status);
            }
            match self.signals.recv().map_err(io::Error::other)? {
                Signal::Stop => sys::ask_to_stop(&child),
                Signal::StopNow => child.kill()?,
                Signal::Child => {}
            }
        }
    }
}

fn end_at_the_latest(flags: &Flags, session: &Session) -> ! {
    let (mut own, mut childs) = (Duration::ZERO, Duration::ZERO);
    while own < OWN_TIME && childs < CHILDS_TIME {
        std::thread::sleep(NAP);
        if flags.has_child.load(SeqCst) {
            childs += NAP;
        } else {
            own += NAP;
        }
    }
    session.keep_checkpoint();
    sys::exit_now(1)
}
