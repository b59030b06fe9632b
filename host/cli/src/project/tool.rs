//! Cargo or rustc, running in the background.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crossbeam_channel::Sender;
use rekindle_process::sys::Group;

/// Dropping it ends the tool, and the compilers and linkers that it has started.
pub struct Tool(Group);

/// Makes a message of a line that a tool has printed, unless it is of no interest.
pub trait Reading<M>: Fn(String) -> Option<M> + Send + 'static {}

impl<M, F: Fn(String) -> Option<M> + Send + 'static> Reading<M> for F {}

impl Tool {
    /// Starts a command by `spawn`. What it prints is sent `to` a channel, and after all of that `last`.
    pub fn start<M: Send + 'static>(
        mut command: Command,
        spawn: fn(&mut Command) -> io::Result<Group>,
        (of_stdout, of_stderr): (impl Reading<M>, impl Reading<M>),
        last: M,
        to: Sender<M>,
    ) -> io::Result<Self> {
        let mut group = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let stdout = group.leader.stdout.take().expect("it is piped");
        let stderr = group.leader.stderr.take().expect("it is piped");
        std::thread::spawn(move || {
            let also_to = to.clone();
            let errors = std::thread::spawn(move || forward(stderr, of_stderr, &also_to));
            forward(stdout, of_stdout, &to);
            let _ = errors.join();
            let _ = to.send(last);
        });
        Ok(Self(group))
    }

    /// Waits for the end.
    pub fn succeeded(mut self) -> bool {
        self.0.leader.wait().is_ok_and(|status| status.success())
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        if matches!(self.0.leader.try_wait(), Ok(None)) {
            self.0.kill();
            let _ = self.0.leader.wait();
        }
    }
}

fn forward<M>(pipe: impl Read, read: impl Reading<M>, to: &Sender<M>) {
    let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
    // A tool that is finishing unheeded must still be able to write.
    for message in lines.filter_map(|line| read(String::from_utf8_lossy(&line).into())) {
        let _ = to.send(message);
    }
}
