//! The one type that knows all the tools. They never call each other.

mod changes;
mod commands;
mod waiting;
mod workbench;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded, unbounded};
use rekindle::event::Event;
use rekindle::loader::PrivateDir;
use rekindle::{App, Embed, Error, ErrorKind, Runner, RunnerOptions, Tick};
use serde_json::Value as Json;

use crate::Waker;
use crate::control::{Command, Request, Server, Socket};
use crate::editor::Editor;
use crate::history::{History, HistoryOptions, PaceRequest};
pub use changes::{Changes, Extent};
pub use commands::Answer;
use waiting::WaitingReplies;

/// How much of a turn may go to migrating the history.
const UPGRADE_TIME: Duration = Duration::from_millis(2);
/// The time between turns of a loop that runs no frames.
const IDLE: Duration = Duration::from_millis(100);

/// A [`Runner`] that can be paused, edited, rewound and recorded, by [`Command`]s from its owner or from
/// `rekindle ctl`.
///
/// It belongs to the thread that made it, whose loop is:
///
/// ```no_run
/// # fn run(host: &mut rekindle_tools::DevHost) -> Result<(), rekindle::Error> {
/// host.listen(None)?;
/// host.start()?;
/// while host.exit_code()?.is_none() {
///     if let rekindle::Tick::Wait(time) = host.turn(std::time::Instant::now())? {
///         host.waker.sleep(time);
///     }
/// }
/// host.finish()
/// # }
/// ```
pub struct DevHost {
    /// The game. Change it through [`execute`](Self::execute), or the history cannot repeat the change.
    pub runner: Runner,
    /// Ends a sleep when a request or a build comes.
    pub waker: Waker,
    #[doc(hidden)]
    pub history: History,
    #[doc(hidden)]
    pub editor: Editor,
    is_paused: bool,
    waiting: WaitingReplies,
    /// The events that have not been followed up on.
    inbox: Receiver<Event>,
    changes: Changes,
    /// This is dropped last, so that a client sees its connection close once the game has ended.
    control: Option<Control>,
}

/// A socket with its server.
struct Control {
    server: Server,
    _socket: Socket,
    _folder: Arc<PrivateDir>,
}

impl DevHost {
    /// Takes over a game, with its listener and its error boundary. `listener` is told of each event as it
    /// happens.
    ///
    /// It fails if a recording cannot be read or written.
    pub fn new(
        mut app: App,
        options: RunnerOptions,
        history: HistoryOptions,
        listener: impl Fn(&Event) + 'static,
    ) -> Result<Self, Error> {
        let listener: Rc<dyn Fn(&Event)> = Rc::new(listener);
        let ((to_host, inbox), (to_history, history_inbox)) = (unbounded(), unbounded());
        let editor = Editor::stored_in(history.mirror_dir.as_deref());
        let history =
            History::new(history, history_inbox, Rc::clone(&listener)).map_err(flatten)?;
        let tell = move |event: Event| {
            listener(&event);
            let _ = to_history.send(event.clone());
            let _ = to_host.send(event);
        };
        let tell_of_fault = tell.clone();
        app.host().set_error_boundary(move |fault| tell_of_fault(fault.into()));
        app.host().on_notice(move |notice| tell(notice.into()));

        let (mut runner, waker) = (Runner::new(app, options)?, Waker::for_this_thread());
        let for_plugins = waker.clone();
        runner.plugins.set_waker(move || for_plugins.wake());
        Ok(Self {
            runner,
            waker,
            history,
            editor,
            is_paused: false,
            waiting: WaitingReplies::default(),
            inbox,
            changes: Changes::default(),
            control: None,
        })
    }

    /// Answers `rekindle ctl` from now on, which finds this host as it finds any other. The socket is at
    /// `path` if there is one, and its path is returned.
    pub fn listen(&mut self, path: Option<&Path>) -> Result<PathBuf, Error> {
        let listen = || -> anyhow::Result<_> {
            let folder = PrivateDir::new()?;
            let socket = Socket::listen(folder.path(), path)?;
            let server = Server::start(socket.listener.try_clone()?, self.waker.clone())?;
            Ok((socket.path.clone(), Control { server, _socket: socket, _folder: folder }))
        };
        let (path, control) = listen().map_err(flatten)?;
        self.control = Some(control);
        Ok(path)
    }

    /// Loads the plugins that are there now, and begins the history. No frame runs before this.
    pub fn start(&mut self) -> Result<(), Error> {
        self.runner.start();
        self.start_history().map_err(flatten)
    }

    /// Takes in what has changed, serves requests, and runs a frame if one is due.
    pub fn turn(&mut self, now: Instant) -> Result<Tick, Error> {
        self.poll();
        for request in self.control.as_ref().map(|it| it.server.take()).unwrap_or_default() {
            if let Some(answer) = self.carry_out(request) {
                answer.send();
            }
        }
        // Only a host that saves the game has a use for these.
        self.take_changes();
        if self.waker.is_stopping() {
            return Ok(Tick::Wait(Duration::ZERO));
        }
        self.advance(now).map_err(flatten)
    }

    /// Carries out a command as `rekindle ctl` would, and gives its result. Any frames that it takes, as
    /// a step does, run before this returns.
    pub fn execute(&mut self, command: Command) -> Result<Json, Error> {
        let (reply, outcome) = bounded(1);
        if let Some(answer) = self.carry_out(Request { command, reply }) {
            answer.send();
        }
        loop {
            if let Ok(outcome) = outcome.try_recv() {
                return outcome.map_err(flatten);
            }
            if !self.runner.is_started() {
                return Err(Error::of(
                    ErrorKind::NotAllowed,
                    "no frame runs before `DevHost::start`",
                ));
            }
            if let Tick::Wait(time) = self.advance(Instant::now()).map_err(flatten)? {
                self.waker.sleep(time);
            }
        }
    }

    /// The code for the process to end with, once it is time. That is as for a
    /// [`Runner`](Runner::exit_code), and also 0 after `quit` and at the end of a replay.
    pub fn exit_code(&mut self) -> Result<Option<u8>, Error> {
        let may_be_replayed = self.runner.is_started() && self.runner.app.exit_code().is_none();
        if may_be_replayed && self.history.tell_if_replayed() {
            return Ok(Some(0));
        }
        Ok(self.runner.exit_code()?.or(self.waker.is_stopping().then_some(0)))
    }

    /// Completes any recording. Without this, it reads as one that was cut short.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.history.finish_recording(&mut self.runner.app).map_err(flatten)
    }

    /// Whether frames run only by steps.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }
}

/// The steps that the above are made of, for a host that does work of its own between them.
#[doc(hidden)]
impl DevHost {
    /// Begins the history of a runner that has been started.
    pub fn start_history(&mut self) -> anyhow::Result<()> {
        self.settle(Extent::Unchanged);
        self.history.start(&mut self.runner)?;
        self.settle(Extent::Unchanged);
        Ok(())
    }

    /// Takes in the settings, scene files, plugins and assets that have changed.
    pub fn poll(&mut self) {
        let Self { runner, history, .. } = self;
        runner.progress.beat();
        runner.tend_saves();
        if runner.settings.is_due() {
            history.upgrade(&mut runner.app, None);
            runner.poll_settings();
            self.settle(Extent::Replaced);
        }
        if self.runner.is_started() && self.runner.app.host().are_scenes_due() {
            self.history.upgrade(&mut self.runner.app, None);
            self.runner.app.host().follow_scene_files();
            self.settle(Extent::Unchanged);
        }
        let Self { runner, history, .. } = self;
        let deadline = (!runner.plugins.has_news()).then(|| Instant::now() + UPGRADE_TIME);
        if history.upgrade(&mut runner.app, deadline) {
            runner.poll_plugins();
        }
        if self.is_paused && runner.is_started() && runner.app.host().follow_assets() {
            self.changes.has_new_assets = true;
        }
        self.settle(Extent::Unchanged);
    }

    /// Runs a frame if one is due.
    pub fn advance(&mut self, now: Instant) -> anyhow::Result<Tick> {
        let tick = match self.runner.is_started() {
            true if self.waiting.has_steps() => Tick::Frame(self.runner.step()),
            true if !self.is_paused => self.runner.tick(now),
            _ => {
                self.runner.pace.interrupt();
                Tick::Wait(IDLE)
            }
        };
        if let Tick::Frame(delta) = tick {
            self.waiting.before_frame(&mut self.runner.app);
            let frame = self.history.begin_frame(&mut self.runner, delta);
            self.runner.run_frame(&frame)?;
            self.history.end_frame(&mut self.runner)?;
            self.waiting.after_frame(&mut self.runner.app)?;
            self.changes.has_played = true;
            self.settle(Extent::Unchanged);
        }
        Ok(tick)
    }

    /// All that has changed since this was last called.
    pub fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    /// Whether a client's reply waits for frames.
    pub fn owes_replies(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Also ends any steps that are under way.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.waiting.cut_short(&mut self.runner.app);
    }

    /// Follows up on the events so far, and on a change of this `extent` that made none.
    pub fn settle(&mut self, extent: Extent) {
        self.history.catch_up(&mut self.runner);
        if extent == Extent::Replaced && self.runner.is_started() {
            self.runner.enforce_settings();
        }
        match self.history.take_pace_request() {
            Some(PaceRequest::Pause) => self.set_paused(true),
            Some(PaceRequest::Resume) => self.set_paused(false),
            Some(PaceRequest::StepOnce) if !self.waiting.has_steps() => {
                self.waiting.add_steps(1, bounded(1).0);
            }
            _ => {}
        }
        self.changes.extent = self.changes.extent.max(extent);
        if extent == Extent::Replaced || !self.inbox.is_empty() {
            self.editor.note_new_declarations();
        }
        for event in self.inbox.try_iter() {
            self.changes.note(event);
        }
        self.runner.progress.set_frame(self.runner.app.time.frame);
    }
}

impl std::fmt::Debug for DevHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DevHost").finish_non_exhaustive()
    }
}

/// One error with the text of a whole chain, and the kind of its cause.
fn flatten(error: anyhow::Error) -> Error {
    let kind = match error.downcast_ref::<Error>() {
        Some(cause) => cause.kind(),
        None if error.root_cause().is::<std::io::Error>() => ErrorKind::Io,
        None => ErrorKind::Other,
    };
    Error::of(kind, format!("{error:#}"))
}
