//! Makes this process a supervisor or a game.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use rekindle::loader::PrivateDir;
use rekindle_tools::Waker;
use rekindle_tools::control::Socket;
use rekindle_tools::control::sys::Listener;

use crate::file_lock::FileLock;
use crate::game::{self, Connections, End, HostArgs, Project, Successor};
use crate::supervisor::{Session, supervise};
use crate::sys::{self, Signal, Signals};
use crate::{environment, output};

/// Hosts the plugins in `dirs`, and those that `dev` builds, as `args` say.
///
/// Under a supervisor, the command line runs again in each child, and only there is `dev` started.
pub fn host(
    args: &HostArgs,
    dirs: Vec<PathBuf>,
    dev: Option<Box<dyn Project>>,
) -> Result<ExitCode> {
    if args.no_supervisor
        && !environment::is_given()
        && let Some(environment) = dev.as_deref().and_then(Project::find_environment)
    {
        let mut command = sys::this_command()?;
        environment.give_to(&mut command);
        return Err(sys::become_command(command).into());
    }
    output::start(args.json)?;
    let signals = Signals::catch()?;
    if let Some(session) = Session::inherited() {
        PrivateDir::nest_in(session.folder());
        let control = Socket::path(session.folder(), args.control.as_deref())?;
        let connections =
            connect(args, signals, sys::join_parent()?, control, Some(session.clone()))?;
        let outcome = game::run(args, dirs, dev, connections).and_then(|end| match end {
            End::Exit(code) => Ok(Some(code)),
            End::Renewal(Successor(environment)) => {
                session.ask_for_successor(environment.as_ref()).map(|()| None)
            }
        });
        if !matches!(outcome, Ok(None)) {
            session.finish();
        }
        return outcome.map(|code| ExitCode::from(code.unwrap_or(0)));
    }
    let written = [&args.state, &args.record].into_iter().flatten();
    let _locks = written.map(|path| FileLock::take(path)).collect::<Result<Vec<_>>>()?;
    let private = PrivateDir::new()?;
    let socket = Socket::listen(private.path(), args.control.as_deref())?;
    if args.no_supervisor {
        let connections =
            connect(args, signals, socket.listener.try_clone()?, socket.path.clone(), None)?;
        match game::run(args, dirs, dev, connections)? {
            End::Exit(code) => Ok(code.into()),
            End::Renewal(_) => unreachable!("only a supervised game is renewable"),
        }
    } else {
        let environment = dev.as_deref().and_then(Project::foresee_environment).unwrap_or_default();
        supervise(&private, &socket.listener, signals, environment)
    }
}

/// Readies this process for running a game on this thread.
fn connect(
    args: &HostArgs,
    mut signals: Signals,
    listener: Listener,
    control: PathBuf,
    session: Option<Session>,
) -> Result<Connections> {
    if args.json {
        rekindle::console::divert_stdout()?;
    }
    sys::sharpen_timers();
    let (waker, alone) = (Waker::for_this_thread(), session.is_none());
    let game = waker.clone();
    std::thread::Builder::new().name("rekindle-signal".into()).spawn(move || {
        loop {
            match signals.wait() {
                Signal::StopNow if alone => sys::exit_now(1),
                Signal::Stop | Signal::StopNow => game.stop(),
                Signal::Child => {}
            }
        }
    })?;
    Ok(Connections { listener, control, waker, session })
}
