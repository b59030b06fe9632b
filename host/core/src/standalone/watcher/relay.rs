//! The watcher's loop.

use std::io::{self, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use super::log_file::LogFile;
use super::system;

/// The time between looks at the child and at signals.
const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Errors,
}

/// Passes on what a child writes, and the requests to stop, until it has ended.
pub fn relay(
    child: &mut Child,
    is_stopping: &AtomicBool,
    log: &mut Option<LogFile>,
) -> io::Result<ExitStatus> {
    let (sender, parts) = bounded(0);
    read_on(child.stdout.take().expect("it is piped"), Stream::Output, sender.clone())?;
    read_on(child.stderr.take().expect("it is piped"), Stream::Errors, sender)?;
    // A program that the game has started may keep the pipes open, so silence after its end counts too.
    let mut has_ended = false;
    loop {
        match parts.recv_timeout(GLANCE) {
            Ok((stream, bytes)) => {
                log.iter_mut().for_each(|log| log.write(&bytes));
                let written = match stream {
                    Stream::Output => {
                        io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
                    }
                    Stream::Errors => io::stderr().write_all(&bytes),
                };
                let has_lost_reader =
                    written.is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
                if has_lost_reader && matches!(stream, Stream::Output) {
                    is_stopping.store(true, Relaxed);
                }
            }
            Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = child.try_wait()?.is_some(),
            Err(_) => return child.wait(),
        }
        if is_stopping.swap(false, Relaxed) && !has_ended {
            system::ask_to_stop(child);
        }
    }
}

fn read_on(
    mut pipe: impl Read + Send + 'static,
    stream: Stream,
    parts: Sender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let read = move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if parts.send((stream, buffer[..length].to_vec())).is_ok() => {}
                _ => return,
            }
        }
    };
    std::thread::Builder::new().spawn(read).map(drop)
}
