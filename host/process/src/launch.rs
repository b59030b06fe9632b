//! Makes this process a supervisor or a game.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use rekindle::loader::PrivateDir;
use rekindle_tools::Waker;
use rekindle_tools::control::Socket;
use rekindle_tools::control::sys::Listener;

use crate::file_lock::FileLock;
use crate::game::{self, Connections, End, HostArgs, Hosting, Project, Successor};
use crate::supervisor::{Session, supervise};
use crate::sys::{self, Signal, Signals};
use crate::{environment, output};

/// Hosts a game as `args` say.
///
/// Under a supervisor, the command line runs again in each child, and only there is a project built.
pub fn host(args: &HostArgs, hosting: Hosting) -> Result<ExitCode> {
    if args.no_supervisor
        && !environment::is_given()
        && let Some(environment) = hosting.dev.as_deref().and_then(Project::find_environment)
    {
        let mut command = sys::this_command()?;
        environment.give_to(&mut command);
        return Err(sys::become_command(command).into());
    }
    output::start(args.json)?;
    let signals = Signals::catch()?;
    if let Some(session) = Session::inherited() {
        PrivateDir::nest_in(session.folder());
        let path = Socket::path(session.folder(), args.control.as_deref())?;
        let control = sys::join_parent()?.map(|listener| (listener, path));
        let connections = connect(args, signals, control, Some(session.clone()))?;
        let outcome = game::run(args, hosting, connections).and_then(|end| match end {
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
    let listen = || Socket::listen(private.path(), args.control.as_deref());
    let socket = hosting.audience.has_tools().then(listen).transpose()?;
    if args.no_supervisor {
        let control =
            socket.as_ref().map(|it| it.listener.try_clone().map(|own| (own, it.path.clone())));
        let connections = connect(args, signals, control.transpose()?, None)?;
        match game::run(args, hosting, connections)? {
            End::Exit(code) => Ok(code.into()),
            End::Renewal(_) => unreachable!("only a supervised game is renewable"),
        }
    } else {
        let environment =
            hosting.dev.as_deref().and_then(Project::foresee_environment).unwrap_or_default();
        supervise(&private, socket.as_ref().map(|it| &it.listener), signals, environment)
    }
}

/// Readies this process for running a game on this thread.
fn connect(
    args: &HostArgs,
    mut signals: Signals,
    control: Option<(Listener, PathBuf)>,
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
    Ok(Connections { control, waker, session })
}
