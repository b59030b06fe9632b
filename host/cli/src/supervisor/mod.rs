//! Keeps a game going through its plugins' crashes and hangs.
//!
//! The process that the user starts only supervises. The game runs in a child, which keeps a
//! checkpoint and a [`Journal`] in their shared [`Session`] folder, and leaves a [`report`] there
//! when it dies. The supervisor reads that, [blames](blame) a plugin, notes the verdict in the
//! journal, and starts another child.

mod blame;
mod journal;
mod report;
mod session;
mod watchdog;

use std::process::{Child, ExitCode, ExitStatus};

use anyhow::{Context, Result, anyhow};
use rekindle::loader::PrivateDir;

pub use journal::{Journal, KeptBuild};
pub use report::{mark_quitting, prepare_report};
pub use session::Session;
pub use watchdog::{beat, start_watchdog};

use crate::sys::{self, Listener, Signal, Signals};
use report::Fault;

/// Runs the command line again in one child after another, until a game ends in good order.
pub fn supervise(
    folder: &PrivateDir,
    listener: &Listener,
    mut signals: Signals,
) -> Result<ExitCode> {
    let (session, mut stopping) = (&Session::new(folder.path()), false);
    let outcome = loop {
        // It is held open, since the folder may be deleted while the child runs.
        let report = session.new_report().context("the game's process cannot be started")?;
        let mut child = session.spawn(listener).context("the game's process cannot be started")?;
        let status = wait(&mut child, &mut signals, &mut stopping)?;
        folder.mend()?;
        match (Fault::read(report), status.code()) {
            (Some(mut fault), _) => {
                fault.quitting |= stopping;
                if let Err(error) = blame::deal_with(session, &fault, status) {
                    break Err(error);
                }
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
    // This clears any private copies that the child left.
    drop(PrivateDir::new());
    outcome.map(ExitCode::from).map_err(|error| session.give_up(&error))
}

/// Waits for the child to end, and passes on requests to stop.
fn wait(child: &mut Child, signals: &mut Signals, stopping: &mut bool) -> Result<ExitStatus> {
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        match signals.wait() {
            Signal::Stop => {
                *stopping = true;
                sys::ask_to_stop(child);
            }
            Signal::StopNow => child.kill()?,
            Signal::Child => {}
        }
    }
}
