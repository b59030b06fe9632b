//! The process that runs a game: its start, its loop and its end.

mod args;
mod clock;
mod commands;
mod growth;
mod input;
mod inspect;
mod news;
mod recovery;
mod renewal;
mod rewind;
mod runtime_folder;
mod saver;
#[cfg_attr(not(feature = "window"), path = "no_screen.rs")]
mod screen;
mod settings;
mod state_file;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::Sender;
use rekindle::prelude::{DefaultModules, Embed};
use rekindle::{App, ModuleState, Plugins, ProblemState, nearest};
use serde_json::json;

pub use args::HostArgs;
pub use renewal::Successor;

use crate::control::{Outcome, Server};
use crate::environment::Environment;
use crate::history::Frame;
use crate::output::{self, Event};
use crate::supervisor::{self, Awaited, Renewal, Session};
use crate::sys::Listener;
use crate::waker::Waker;
use clock::Clock;
use growth::Growth;
use news::News;
use recovery::Recovery;
use renewal::Renewer;
use rewind::Rewind;
use runtime_folder::RuntimeFolder;
use saver::Saver;
use settings::LiveSettings;
use state_file::StateFile;

/// How much of a turn of the loop may go to migrating the history.
const UPGRADE_TIME: Duration = Duration::from_millis(2);
/// The time between checks of `--require`, when no event gives a reason for one.
const REQUIRE_INTERVAL: Duration = Duration::from_millis(250);
/// How long the end waits for builds whose threads still run.
const UNLOAD_PATIENCE: Duration = Duration::from_millis(200);

/// What a command adds to the loop. It runs in the game's process, and so starts anew after a
/// crash.
pub trait Driver {
    /// The folder of the project, which holds its settings and its assets.
    fn project(&self) -> Option<&Path> {
        None
    }

    /// The variables that the game's process is to start with. This is asked before there is one.
    fn environment(&self, _foresight: Foresight) -> Option<Environment> {
        None
    }

    /// Runs once, before any plugin is loaded.
    fn start(&mut self, _game: &mut Game) -> Result<()> {
        Ok(())
    }

    /// Runs at each turn of the loop: between frames, while paused, and when woken.
    fn between_frames(&mut self, _game: &mut Game) -> Result<()> {
        Ok(())
    }

    /// Until this holds, the first plugins are not loaded and no frame runs.
    fn is_ready(&self) -> bool {
        true
    }
}

impl Driver for () {}

/// How much trouble an [`Environment`] is worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Foresight {
    /// A later process can have what is missing.
    Quick,
    /// There will be no other process.
    Whole,
}

/// How a game's process ends, if in good order.
pub enum End {
    Exit(u8),
    Renewal(Successor),
}

/// What a game is given by the process around it.
pub struct Surroundings {
    pub listener: Listener,
    pub control: PathBuf,
    pub waker: Waker,
    /// Present under a supervisor.
    pub session: Option<Session>,
}

/// A running game. Its fields drop in this order, so the modules go before all that serves them.
pub struct Game {
    pub app: App,
    pub plugins: Plugins,
    pub waker: Waker,
    /// All that the player does, in the window or through `ctl`.
    input: rekindle::InputQueue,
    args: HostArgs,
    control: PathBuf,
    clock: Clock,
    ready: bool,
    news: Rc<News>,
    /// Replies that wait for frames.
    stepping: Vec<(u64, Sender<Outcome>)>,
    timing: Vec<Sender<Outcome>>,
    injecting: Vec<Sender<Outcome>>,
    require_due: Instant,
    growth: Growth,
    settings: LiveSettings,
    screen: screen::Screen,
    state: Option<StateFile>,
    rewind: Rewind,
    recovery: Option<Recovery>,
    renewer: Renewer,
    runtime_folder: RuntimeFolder,
    server: Server,
}

/// How much has changed, other than by running a frame.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Changed {
    Nothing,
    /// Values or modules have, and an earlier checkpoint still fits the game.
    Something,
    /// The state was replaced or migrated.
    Everything,
}

/// Runs a game for as long as this process has it.
pub fn run(
    args: &HostArgs,
    dirs: Vec<PathBuf>,
    mut driver: impl Driver,
    surroundings: Surroundings,
) -> Result<End> {
    let settings = LiveSettings::new(args, driver.project(), &dirs)?;
    let mut game = Game::new(args, settings, surroundings)?;
    let outcome = game.play(&mut driver);
    let mut saved = Ok(());
    if !matches!(outcome, Ok(End::Renewal(_))) {
        supervisor::mark_quitting();
        saved = supervisor::as_last_save(|| game.save_at_exit());
    }
    let copies = game.plugins.private_dir();
    let waker = game.waker.clone();
    drop((driver, game));
    // The libraries' own destructors are still to come, and must not keep the process for ever.
    waker.stop();
    // Unloading flushes what a plugin has printed.
    rekindle::loader::wait_for_unloads(UNLOAD_PATIENCE);
    copies.remove_now();
    saved.and(outcome)
}

impl Game {
    fn new(
        args: &HostArgs,
        mut settings: LiveSettings,
        surroundings: Surroundings,
    ) -> Result<Self> {
        let Surroundings { listener, control, waker, session } = surroundings;
        let mut app = App::new();
        let session_folder = session.as_ref().map(|it| it.folder().to_owned());
        let recovery = session.map(|it| Recovery::start(it, &mut app)).transpose()?;
        // Without a supervisor, ending a process that hangs would bring nothing back.
        let timeout = if recovery.is_some() { args.hang_timeout } else { Duration::ZERO };
        supervisor::start_watchdog(app.host().activity(), timeout, waker.clone())?;
        let rewind = Rewind::new(args, recovery.as_ref())?;
        app.host().set_asset_watching(!args.no_watch);
        let follows_crash = recovery.as_ref().is_some_and(Recovery::follows_fault);
        let state =
            args.state.as_ref().map(|path| StateFile::new(path, follows_crash)).transpose()?;
        app.add_modules(DefaultModules);
        let screen = screen::Screen::new(&mut app, session_folder.as_deref());

        let news = News::follow(&mut app);
        news.old.replace(recovery.as_ref().map(Recovery::old_news).unwrap_or_default());

        settings.load(&mut app);
        let dirs = settings.plugin_dirs();
        let mut plugins =
            if args.no_watch { Plugins::unwatched(dirs) } else { Plugins::watch(dirs) }?;
        let growth = Growth::default();
        let (arrival, wake) = (growth.arrival(), waker.clone());
        plugins.set_waker(move || {
            arrival.note();
            wake.wake();
        });
        Ok(Self {
            renewer: Renewer::new(app.host().activity()),
            app,
            plugins,
            args: args.clone(),
            control,
            clock: Clock::new(args.fps, args.dt),
            ready: false,
            news,
            stepping: Vec::new(),
            timing: Vec::new(),
            injecting: Vec::new(),
            input: rekindle::InputQueue::default(),
            require_due: Instant::now(),
            growth,
            settings,
            screen,
            state,
            runtime_folder: RuntimeFolder::new(follows_crash),
            rewind,
            recovery,
            server: Server::start(listener, waker.clone())?,
            waker,
        })
    }

    pub fn is_paused(&self) -> bool {
        self.clock.paused
    }

    /// Brings in the state to start from. Its values are parked until their plugins come.
    fn restore(&mut self) -> Result<()> {
        let state = self.state.as_ref().filter(|it| it.path.try_exists().unwrap_or(true));
        let latest =
            self.recovery.as_ref().and_then(|it| it.latest_snapshot(state.map(|it| &*it.path)));
        let outcome = match (latest, &self.args.load, state) {
            (Some(path), ..) => self.app.host().restore_past(&std::fs::read(path)?),
            (None, Some(path), state) => {
                state.into_iter().for_each(StateFile::note_branch);
                self.app.load(path)
            }
            (None, None, Some(state)) => self.app.load(&state.path),
            (None, None, None) => Ok(()),
        };
        outcome.context("the game cannot start from its snapshot")?;
        output::set_frame(self.app.time.frame);
        Ok(())
    }

    fn play(&mut self, driver: &mut impl Driver) -> Result<End> {
        self.restore()?;
        self.open_window(driver.project());
        driver.start(self)?;
        supervisor::note_measured();
        self.recall();
        self.begin_renewing();
        loop {
            supervisor::beat();
            driver.between_frames(self)?;
            self.follow_settings();
            if self.ready {
                // The history must be up to these builds before the next come.
                let deadline = (!self.plugins.has_news()).then(|| Instant::now() + UPGRADE_TIME);
                if self.upgrade_history(deadline) {
                    self.plugins.poll(&mut self.app);
                }
            } else if driver.is_ready() || self.recovery.as_ref().is_some_and(Recovery::was_ready) {
                self.become_ready()?;
            }
            self.poll_window();
            for request in self.server.take() {
                self.serve(request);
            }
            self.settle(Changed::Nothing);

            let now = Instant::now();
            if self.ready {
                self.look_after(now)?;
            }
            if let Some(code) = self.exit_code()? {
                return Ok(End::Exit(code));
            }
            if let Some(successor) = self.renew_if_due(now) {
                return Ok(End::Renewal(successor));
            }
            match self.clock.tick(now, self.ready, !self.stepping.is_empty()) {
                Ok(delta) => self.frame(delta).map(|()| self.show_frame())?,
                Err(time) => self.rest(time),
            }
        }
    }

    fn become_ready(&mut self) -> Result<()> {
        let was_ready = self.recovery.as_ref().is_some_and(Recovery::was_ready);
        let renewal = self.recovery.as_ref().and_then(Recovery::renewal).cloned();
        let has_new_builds = renewal.as_ref().is_some_and(|it| it.awaited != Awaited::Nothing);
        if !was_ready || !self.args.no_watch || has_new_builds {
            self.plugins.load(&mut self.app);
        }
        self.news.old.take();
        // A game that has been played is saved, even if it cannot go on.
        self.ready = was_ready;
        self.remember_builds();
        self.settings.enforce(&mut self.app);
        self.check_required()?;
        if let Some(state) = self.state.as_mut().filter(|_| !was_ready) {
            // A file that cannot be written is better found now than after hours of play.
            state.saver.save_now(&mut self.app)?;
        }
        self.ready = true;
        self.settle(if was_ready { Changed::Something } else { Changed::Everything });
        if self.args.frames.is_some() {
            // However short the run is, it then gets to what a folder holds, such as scripts.
            self.app.host().keep_assets_in_step();
        }
        self.start_history(was_ready)?;
        let pid = std::process::id();
        if let Some(Renewal { reason, .. }) = renewal {
            output::emit(&Event::Renewed { pid, reason });
        } else if self.recovery.as_ref().is_some_and(Recovery::follows_fault) {
            output::emit(&Event::Recovered { pid });
        }
        if !was_ready {
            self.remark_on_emptiness();
            output::emit(&Event::Ready { pid, control: self.control.clone() });
        }
        Ok(())
    }

    fn frame(&mut self, delta: f32) -> Result<()> {
        let borrowed_timing = !self.timing.is_empty() && self.start_timing();
        if self.args.fps == 0 && self.args.dt.is_some() {
            self.app.host().keep_assets_in_step();
        }
        let frame = self.begin_frame(delta);
        self.update(frame)?;
        self.end_frame()?;

        self.answer_timing();
        self.answer_input();
        if borrowed_timing {
            self.app.systems().set_timing(false)?;
        }
        let frame = self.app.time.frame;
        self.stepping.retain_mut(|(left, reply)| {
            *left -= 1;
            if *left == 0 {
                let _ = reply.send(Ok(json!({ "frame": frame })));
            }
            *left > 0
        });
        self.savers().for_each(Saver::note_change);
        self.settle(Changed::Nothing);
        Ok(())
    }

    fn update(&mut self, Frame { delta, input, .. }: Frame) -> Result<()> {
        output::set_frame(self.app.time.frame.wrapping_add(1));
        input.into_iter().for_each(|event| self.app.events.send(event));
        self.app.try_update(delta)?;
        output::set_frame(self.app.time.frame);
        Ok(())
    }

    fn savers(&mut self) -> impl Iterator<Item = &mut Saver> {
        self.state
            .iter_mut()
            .map(|it| &mut it.saver)
            .chain(self.recovery.as_mut().map(|it| &mut it.checkpoints))
    }

    /// Follows up on the news, and on a change that made none.
    fn settle(&mut self, mut changed: Changed) {
        let news = self.news.fresh.take();
        self.heed(&news);
        if self.ready && (changed == Changed::Everything || !news.is_empty()) {
            if news.iter().any(|it| matches!(it, Event::Reloaded { .. } | Event::Loaded { .. })) {
                self.retry_settings();
            }
            self.settings.enforce(&mut self.app);
        }
        let mut has_migrated = false;
        for event in news {
            let migrated = matches!(&event, Event::Reloaded { changes, .. } if !changes.is_empty());
            has_migrated |= migrated;
            if migrated {
                changed = Changed::Everything;
            } else if changed == Changed::Nothing {
                changed = Changed::Something;
            }
            if let Event::Reloaded { module, .. } = event {
                self.growth.note_reload(module);
                self.renewer.note_reload();
            }
        }
        if has_migrated {
            self.upgrade_present();
        }
        if changed != Changed::Nothing {
            output::set_frame(self.app.time.frame);
            self.require_due = Instant::now();
            self.screen.note_change();
            self.savers().for_each(Saver::note_change);
            self.remember(changed);
        }
    }

    /// The chores that go by the clock.
    fn look_after(&mut self, now: Instant) -> Result<()> {
        if !self.args.require.is_empty() && now >= self.require_due {
            self.require_due = now + REQUIRE_INTERVAL;
            self.check_required()?;
        }
        if self.clock.paused && self.app.host().follow_assets() {
            self.screen.note_change();
        }
        self.mend_runtime_folder(now);
        if let Some(state) = self.state.as_mut().filter(|_| !self.rewind.is_in_past()) {
            state.saver.save_if_due(&mut self.app, now);
        }
        if self.recovery.as_mut().is_some_and(|it| it.checkpoints.save_if_due(&mut self.app, now)) {
            self.remember(Changed::Nothing);
        }
        Ok(())
    }

    fn check_required(&self) -> Result<()> {
        let modules = self.app.modules();
        for name in &self.args.require {
            let reason = match modules.iter().find(|it| it.name == *name).map(|it| &it.state) {
                Some(ModuleState::Running) => continue,
                Some(ModuleState::Faulted(message)) => format!("has faulted: {message}"),
                Some(_) => "is disabled".to_owned(),
                None => {
                    format!("is not loaded{}", nearest(name, modules.iter().map(|it| &it.name)))
                }
            };
            bail!("the required module `{name}` {reason}");
        }
        Ok(())
    }

    /// The code to end with, if it is time.
    fn exit_code(&mut self) -> Result<Option<u8>> {
        if let Some(code) = self.app.exit_code() {
            // The system keeps only eight bits, and a failure must not become a success.
            let code = u8::try_from(code).unwrap_or(1);
            if code == 0 && self.args.frames.is_some() {
                self.check_health()?;
            }
            return Ok(Some(code));
        }
        if self.replay_is_over() {
            return Ok(Some(0));
        }
        if self.ready && self.args.frames.is_some_and(|limit| self.clock.frames >= limit) {
            return self.check_health().map(|()| Some(0));
        }
        Ok((self.waker.is_stopping() || output::is_closed()).then_some(0))
    }

    fn check_health(&mut self) -> Result<()> {
        let assets =
            self.app.host().broken_assets().into_iter().map(|it| format!("`{it}` refused"));
        let files = (self.plugins.problems().into_iter())
            .filter(|problem| problem.state != ProblemState::Ignored)
            .map(|problem| format!("{} {}", problem.path.display(), problem.state.as_str()));
        let faulted = (self.app.modules().into_iter())
            .filter(|module| matches!(module.state, ModuleState::Faulted(_)))
            .map(|module| format!("`{}` faulted", module.name));
        let settings = self.settings.rejected().map(|it| format!("{} rejected", it.0.display()));
        let folders =
            self.settings.missing_dirs().map(|dir| format!("no folder {}", dir.display()));
        let ailing: Vec<_> =
            folders.chain(files).chain(settings).chain(faulted).chain(assets).collect();
        ensure!(ailing.is_empty(), "the run ended with {}", ailing.join(", "));
        Ok(())
    }
}
