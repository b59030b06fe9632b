//! The host's end. Each client has a thread, so the frame loop only ever sees whole requests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::protocol::{Command, MAX_REQUEST, Outcome, Reply};
use super::sys::{self, Listener, Stream};
use crate::waker::Waker;

const MAX_CLIENTS: usize = 256;
/// How long a host that ends waits for its last replies to be taken.
const FAREWELL: Duration = Duration::from_millis(500);

/// A command, and where its outcome goes.
pub struct Request {
    pub command: Command,
    pub reply: Sender<Outcome>,
}

pub struct Server {
    requests: Receiver<Request>,
    /// Cloned by each client that has a reply coming.
    owed: Arc<()>,
    desk: Arc<Desk>,
}

/// What the clients' threads share.
struct Desk {
    requests: Sender<Request>,
    owed: std::sync::Weak<()>,
    waker: Waker,
    /// Whether further clients are left for the next process.
    is_closing: AtomicBool,
    clients: AtomicUsize,
}

impl Server {
    /// Serves clients for as long as the process lives.
    pub fn start(listener: Listener, waker: Waker) -> io::Result<Self> {
        let server = Self::idle(waker);
        server.accept_from(listener).map(|()| server)
    }

    /// One that has no socket yet.
    pub fn idle(waker: Waker) -> Self {
        let (sender, requests) = unbounded();
        let owed = Arc::new(());
        let (is_closing, clients) = Default::default();
        let desk =
            Desk { requests: sender, owed: Arc::downgrade(&owed), waker, is_closing, clients };
        Self { requests, owed, desk: Arc::new(desk) }
    }

    pub fn accept_from(&self, listener: Listener) -> io::Result<()> {
        let (thread, desk) =
            (thread::Builder::new().name("rekindle-ctl".into()), Arc::clone(&self.desk));
        thread.spawn(move || accept(&listener, &desk)).map(drop)
    }

    /// Leaves clients that connect to `socket` from now on waiting for the next process.
    pub fn stop_accepting(&self, socket: &Path) {
        self.desk.is_closing.store(true, SeqCst);
        // The thread that accepts needs a client to notice.
        let _ = sys::connect(socket);
        thread::sleep(Duration::from_millis(5));
    }

    pub fn has_clients(&self) -> bool {
        self.desk.clients.load(SeqCst) > 0
    }

    /// The requests that have come in, at most one for each client.
    pub fn take(&self) -> Vec<Request> {
        self.requests.try_iter().take(self.requests.len()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let start = Instant::now();
        while Arc::strong_count(&self.owed) > 1 && start.elapsed() < FAREWELL {
            self.requests.try_iter().for_each(drop);
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn accept(listener: &Listener, desk: &Arc<Desk>) {
    for stream in listener.incoming() {
        let Ok(stream) = stream else {
            // Out of descriptors, most likely, which trying again at once will not mend.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        if !sys::is_same_user(&stream) {
            continue;
        }
        if desk.clients.load(SeqCst) >= MAX_CLIENTS {
            let full = anyhow!("the host has {MAX_CLIENTS} clients already; close some");
            let _ = send(&stream, Err(full));
            continue;
        }
        desk.clients.fetch_add(1, SeqCst);
        let its_desk = Arc::clone(desk);
        let serve = move || {
            let _ = its_desk.serve(&stream);
            its_desk.clients.fetch_sub(1, SeqCst);
        };
        if thread::Builder::new().name("rekindle-ctl".into()).spawn(serve).is_err() {
            desk.clients.fetch_sub(1, SeqCst);
        }
        if desk.is_closing.load(SeqCst) {
            return;
        }
    }
}

impl Desk {
    fn serve(&self, stream: &Stream) -> io::Result<()> {
        let mut input = BufReader::new(stream);
        loop {
            let mut line = Vec::new();
            let length = input.by_ref().take(MAX_REQUEST + 1).read_until(b'\n', &mut line)?;
            if length == 0 {
                return Ok(());
            }
            if length as u64 > MAX_REQUEST {
                let limit = MAX_REQUEST >> 20;
                send(stream, Err(anyhow!("the request is longer than {limit} MiB")))?;
                input.skip_until(b'\n')?;
                continue;
            }
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !line.is_empty() {
                let _owed = self.owed.upgrade();
                send(stream, self.ask(line))?;
            }
        }
    }

    fn ask(&self, line: &[u8]) -> Outcome {
        let command = serde_json::from_slice(line).context("the request is not understood")?;
        let (reply, outcome) = bounded(1);
        drop(self.requests.send(Request { command, reply }));
        self.waker.wake();
        outcome.recv().unwrap_or_else(|_| Err(anyhow!("the host ended before this was done")))
    }
}

fn send(mut stream: &Stream, outcome: Outcome) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Reply::from(outcome))?;
    line.push(b'\n');
    stream.write_all(&line)
}
