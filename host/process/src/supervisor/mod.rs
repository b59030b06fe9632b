//! Keeps a game going through its plugins' crashes and hangs.
//!
//! The process that the user starts only supervises. The game runs in a child, which keeps a
//! checkpoint and a [`Journal`] in their shared [`Session`] folder, and leaves a [`report`] there
//! when it dies. The supervisor reads that, [blames](blame) a plugin, notes the verdict in the
//! journal, and starts another child. A child may also ask for a successor, and end in good order.

mod blame;
mod journal;
mod report;
mod session;
mod stop;
mod watchdog;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use rekindle::loader::PrivateDir;

pub use journal::{Awaited, Journal, KeptBuild, Renewal};
pub use report::{mark_quitting, prepare_report};
pub use session::Session;
pub use watchdog::{as_last_save, note_measured, start_watchdog};

use crate::environment::Environment;
use crate::sys::{self, Listener, Signals};
use report::Fault;
use stop::Requests;

/// Runs the command line again in one child after another, until a game ends in good order.
pub fn supervise(
    folder: &PrivateDir,
    listener: Option<&Listener>,
    signals: Signals,
    mut environment: Environment,
) -> Result<ExitCode> {
    let session = &Session::new(folder.path());
    let requests = Requests::follow(signals, session.clone())?;
    let outcome = loop {
        // It is held open, since the folder may be deleted while the child runs.
        let report = session.new_report().context("the game's process cannot be started")?;
        let child = session.spawn(&environment, listener);
        let status = requests.wait(child.context("the game's process cannot be started")?)?;
        folder.mend()?;
        let successor = session.take_successor();
        match (Fault::read(report), status.code()) {
            (Some(mut fault), _) => {
                fault.quitting |= requests.is_stopping();
                if let Err(error) = blame::deal_with(session, &fault, status) {
                    break Err(error);
                }
            }
            (None, _) if successor.is_some() && requests.is_stopping() => break Ok(0),
            (None, _) if successor.is_some() => {
                environment = successor.flatten().unwrap_or(environment)
            }
            (None, Some(code)) if session.is_finished() => break Ok(code as u8),
            _ if sys::was_asked_to_stop(status) => break Ok(0),
            _ => {
                break Err(anyhow!(
                    "the game's process was ended with no plugin to blame ({status})"
                ));
            }
        }
    };
    if !session.is_finished() {
        // The child may have been reading single keys.
        drop(sys::Terminal::find());
    }
    outcome.map(ExitCode::from).map_err(|error| session.give_up(&error))
}
