//! The keys that steer a game from its terminal.

use anyhow::Result;
use crossbeam_channel::{Receiver, bounded, never, unbounded};
use log::{info, warn};

use crate::control::{Command, Request};
use crate::game::Game;
use crate::sys::Terminal;
use crate::waker::Waker;

const HELP: &str = "keys: space pauses, s steps, r resets the state, f forces a reload, q quits";

pub struct Keys<'a> {
    terminal: &'a Terminal,
    pressed: Receiver<u8>,
}

impl<'a> Keys<'a> {
    pub fn new(terminal: &'a Terminal) -> Self {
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

    /// Does what the keys that have been pressed ask for, as `ctl` would.
    pub fn obey(&self, game: &mut Game) {
        let reload = |fresh, force| Command::Reload { module: None, fresh, force };
        for key in self.pressed.try_iter() {
            let (command, done) = match key {
                b' ' | b'p' if game.is_paused() => (Command::Resume, "resumed"),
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
            let (reply, outcome) = bounded(1);
            game.serve(Request { command, reply });
            match outcome.try_recv() {
                Ok(Err(error)) => warn!("{error:#}"),
                _ => info!("{done}"),
            }
        }
    }
}
