//! The host's end. Each client has a thread, so the frame loop only ever sees whole requests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::protocol::{Command, MAX_REQUEST, Outcome, Reply};
use crate::sys::{self, Listener, Stream};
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
}

impl Server {
    /// Serves clients for as long as the process lives.
    pub fn start(listener: Listener, waker: Waker) -> io::Result<Self> {
        let (sender, requests) = unbounded();
        let owed = Arc::new(());
        let desk = Arc::new(Desk { requests: sender, owed: Arc::downgrade(&owed), waker });
        let server = Self { requests, owed, desk };
        server.accept_from(listener).map(|()| server)
    }

    pub fn accept_from(&self, listener: Listener) -> io::Result<()> {
        let (thread, desk) =
            (thread::Builder::new().name("rekindle-ctl".into()), Arc::clone(&self.desk));
        thread.spawn(move || accept(&listener, &desk)).map(drop)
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
        // The server and this thread hold the desk too.
        if Arc::strong_count(desk) > MAX_CLIENTS + 1 {
            let full = anyhow!("the host has {MAX_CLIENTS} clients already; close some");
            let _ = send(&stream, Err(full));
            continue;
        }
        let desk = Arc::clone(desk);
        let _ =
            thread::Builder::new().name("rekindle-ctl".into()).spawn(move || desk.serve(&stream));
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
