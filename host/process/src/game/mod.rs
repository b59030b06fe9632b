//! The process that runs a game: its start, its loop and its end.
//!
//! The game itself is a [`DevHost`]. This folder adds what only a whole process has: the window, saving and
//! recovery, and the move to a fresh process.

mod args;
mod growth;
mod hosting;
mod keeping;
mod mods;
mod old_news;
mod project;
mod renewal;
mod required;
mod runtime_folder;
#[cfg_attr(not(feature = "window"), path = "no_screen.rs")]
mod screen;
mod start;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::bounded;
use rekindle::Tick;
use rekindle_tools::control::sys::Listener;
use rekindle_tools::control::{Request, Server};
use rekindle_tools::{Answer, Command, DevHost, Extent, Waker};

pub use args::HostArgs;
pub use hosting::{Audience, Hosting};
pub use mods::WARNING as MODS_WARNING;
pub use project::{Delivery, KeyCommand, Project};
pub use renewal::Successor;

use crate::output;
use crate::supervisor::{self, Session};
use keeping::Keeper;
use mods::Mods;
use renewal::Renewer;
use required::Required;
use runtime_folder::RuntimeFolder;
use screen::Screen;

/// How long the end waits for builds whose threads still run.
const UNLOAD_PATIENCE: Duration = Duration::from_millis(200);

/// How a game's process ends, if in good order.
pub enum End {
    Exit(u8),
    Renewal(Successor),
}

/// A game's lines to the world outside its process.
pub struct Connections {
    /// The socket for `ctl`, and its path. A player has none unless they ask for it.
    pub control: Option<(Listener, PathBuf)>,
    /// Told of signals.
    pub waker: Waker,
    /// Present under a supervisor.
    pub session: Option<Session>,
}

/// The parts of the loop. They drop in this order, so the modules go before all that serves them.
struct Process {
    /// Present under `rekindle dev`.
    dev: Option<Box<dyn Project>>,
    host: DevHost,
    screen: Screen,
    keeper: Keeper,
    /// Present for a player.
    mods: Option<Mods>,
    renewer: Renewer,
    required: Required,
    runtime_folder: RuntimeFolder,
    server: Server,
}

/// Runs a game for as long as this process has it.
pub fn run(args: &HostArgs, hosting: Hosting, connections: Connections) -> Result<End> {
    let (mut process, old_news) = Process::new(args, hosting, connections)?;
    let outcome = process.set_up(args).and_then(|()| {
        loop {
            process.follow_project()?;
            if process.is_due_to_start() {
                process.start(args, &old_news)?;
            }
            if let Some(end) = process.turn()? {
                return Ok(end);
            }
        }
    });
    let mut saved = Ok(());
    if !matches!(outcome, Ok(End::Renewal(_))) {
        supervisor::mark_quitting();
        saved = supervisor::as_last_save(|| process.keeper.save_at_exit(&mut process.host));
    }
    let copies = process.host.runner.plugins.private_dir();
    let waker = process.host.waker.clone();
    drop(process);
    // The libraries' own destructors are still to come, and must not keep the process for ever.
    waker.stop();
    // Unloading flushes what a plugin has printed.
    rekindle::loader::wait_for_unloads(UNLOAD_PATIENCE);
    copies.remove_now();
    saved.and(outcome)
}

impl Process {
    /// One turn of the loop. It runs a frame or waits for one, unless it is time to end.
    fn turn(&mut self) -> Result<Option<End>> {
        match &self.dev {
            Some(dev) => dev.during_poll(&mut || self.host.poll()),
            None => self.host.poll(),
        }
        self.follow_changes();
        self.screen.poll(&mut self.host);
        for request in self.server.take() {
            self.serve(request);
        }

        let now = Instant::now();
        if self.host.runner.is_started() {
            self.required.check(&self.host.runner.app, now)?;
            self.mods.iter_mut().for_each(|mods| mods.turn_off_broken(&mut self.host.runner, now));
            self.runtime_folder.mend(&mut self.host, &mut self.keeper, &self.server, now);
            self.keeper.save_if_due(&mut self.host, now);
        }
        if let Some(code) = self.host.exit_code()?.or(output::is_closed().then_some(0)) {
            return Ok(Some(End::Exit(code)));
        }
        if let Some(successor) = self.renew_if_due(now) {
            return Ok(Some(End::Renewal(successor)));
        }

        let began = self.dev.is_some().then(Instant::now);
        let tick = self.host.advance(now)?;
        if let Some((dev, began)) = self.dev.as_mut().zip(began) {
            let frame = matches!(tick, Tick::Frame(_)).then(|| began.elapsed());
            dev.optimise(frame, &mut self.host.runner);
        }
        self.follow_changes();
        let commands = match tick {
            Tick::Frame(_) => self.screen.show_frame(&mut self.host),
            Tick::Wait(time) => self.screen.rest(&mut self.host, time),
        };
        for command in commands {
            // The inspector waits for nothing. A step answers later, and cannot fail.
            let answer = self.carry_out(Request { command, reply: bounded(1).0 });
            answer.inspect(|answer| self.screen.show_outcome(&answer.outcome));
        }
        Ok(None)
    }

    /// Takes in what the project's builder has made, and the keys that were pressed in the terminal.
    fn follow_project(&mut self) -> Result<()> {
        let Some(dev) = &mut self.dev else { return Ok(()) };
        while let Some(delivery) = dev.next_delivery(&mut || {
            self.renewer.note_build();
            self.renewer.is_ready()
        })? {
            match delivery {
                Delivery::Libraries(files) => self.host.runner.plugins.set_files(files),
                Delivery::Environment(environment) => self.renewer.ask_for(environment),
            }
        }
        while let Some(key) = self.dev.as_ref().and_then(|it| it.next_key(self.host.is_paused())) {
            let (reply, outcome) = bounded(1);
            self.serve(Request { command: key.command, reply });
            match outcome.try_recv() {
                Ok(Err(error)) => log::warn!("{error:#}"),
                _ => log::info!("{}", key.done),
            }
        }
        Ok(())
    }

    /// Carries out a request, and replies once it has taken effect and would outlast a crash.
    fn serve(&mut self, request: Request) {
        // Edits and reloads are answered after a checkpoint. Other commands change no value, or take
        // their own.
        let edits = request.command.is_edit() || matches!(request.command, Command::Reload { .. });
        match self.carry_out(request) {
            Some(answer) if edits => self.keeper.send_once_saved(&mut self.host, answer),
            Some(answer) => answer.send(),
            None => {}
        }
    }

    /// As [`DevHost::carry_out`], with the parts that the host does not know of.
    fn carry_out(&mut self, Request { command, reply }: Request) -> Option<Answer> {
        if let Command::Screenshot { file, size } = &command {
            let outcome = self.screen.screenshot(&mut self.host.runner, file, *size);
            return Some(Answer { outcome, reply });
        }
        if let Command::Reload { .. } = command {
            self.renewer.growth.arrival().note();
        }
        let answer = self.keeper.carry_out(&mut self.host, Request { command, reply });
        self.follow_changes();
        answer
    }

    /// Passes on what has happened to the game since the last call.
    fn follow_changes(&mut self) {
        let changes = self.host.take_changes();
        if let Some(mods) = self.mods.as_ref().filter(|_| changes.extent != Extent::Unchanged) {
            mods.turn_off_faulted(&mut self.host.runner);
        }
        self.renewer.follow(&changes, self.host.history.bytes());
        self.keeper.follow(&mut self.host, &changes);
        if changes.extent != Extent::Unchanged {
            self.required.note_change();
        }
        if changes.extent != Extent::Unchanged || changes.has_new_assets {
            self.screen.note_change();
        }
    }

    /// Makes all ready for a fresh process, if there is a reason for one.
    fn renew_if_due(&mut self, now: Instant) -> Option<Successor> {
        let renewal = self.renewer.reason_if_due(&mut self.host, now)?;
        if self.host.runner.is_started() {
            // This finds a full disk while there is still a way back.
            if let Err(error) = self.keeper.checkpoint_now(&mut self.host.runner.app) {
                self.renewer.postpone(&mut self.host, &error, now);
                return None;
            }
            self.serve_last_requests();
            if self.host.waker.is_stopping() {
                return None;
            }
            self.keeper.hand_over(&mut self.host, renewal);
        }
        Some(self.renewer.successor(&mut self.host.runner.app))
    }

    /// Gives the clients that have connected a moment to ask what they came for. Later ones wait for the
    /// next process.
    fn serve_last_requests(&mut self) {
        const PATIENCE: Duration = Duration::from_millis(200);

        let Some(control) = &self.runtime_folder.control else { return };
        self.server.stop_accepting(control);
        let deadline = Instant::now() + PATIENCE;
        while self.server.has_clients() && Instant::now() < deadline {
            for Request { command, reply } in self.server.take() {
                // This process runs no more frames.
                let outcome = match command {
                    Command::Step { .. } | Command::Input(_) => {
                        Err(anyhow!("the game is moving to a fresh process; try again"))
                    }
                    Command::Systems => self.host.carry_out_now(command),
                    _ => {
                        self.serve(Request { command, reply });
                        continue;
                    }
                };
                Answer { outcome, reply }.send();
            }
            self.host.waker.sleep(Duration::from_millis(1));
        }
    }
}
