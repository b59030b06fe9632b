//! The keys that steer a game from its terminal.

use anyhow::Result;
use crossbeam_channel::{Receiver, never, unbounded};
use log::info;
use rekindle_process::KeyCommand;
use rekindle_process::sys::Terminal;
use rekindle_tools::{Command, Waker};

const HELP: &str = "keys: space pauses, s steps, r resets the state, f forces a reload, q quits";

pub struct Keys {
    terminal: Terminal,
    pressed: Receiver<u8>,
}

impl Keys {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, pressed: never() }
    }

    pub fn start(&mut self, waker: Waker) -> Result<()> {
        let (sender, pressed) = unbounded();
        self.pressed = pressed;
        self.terminal.listen(move |key| {
            let _ = sender.send(key);
            waker.wake();
        })?;
        info!("{HELP}");
        Ok(())
    }

    /// The command of the next key that has been pressed.
    pub fn next(&self, is_paused: bool) -> Option<KeyCommand> {
        let reload = |fresh, force| Command::Reload { module: None, fresh, force };
        loop {
            let (command, done) = match self.pressed.try_recv().ok()? {
                b' ' | b'p' if is_paused => (Command::Resume, "resumed"),
                b' ' | b'p' => (Command::Pause, "paused"),
                b's' => (Command::Step { frames: None }, "one frame, then paused"),
                b'r' => (reload(true, false), "the state is reset"),
                b'f' => (reload(false, true), "the reload was forced"),
                b'q' => (Command::Quit, "quitting"),
                b'h' | b'?' => {
                    info!("{HELP}");
                    continue;
                }
                _ => continue,
            };
            return Some(KeyCommand { command, done });
        }
    }
}
