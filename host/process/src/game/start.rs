//! From the command line to a game that is ready.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rekindle::{App, DefaultModules, Embed, Runner};
use rekindle_tools::control::Server;
use rekindle_tools::{DevHost, Event, Extent};

use super::keeping::{Keeper, Predecessor};
use super::old_news::OldNews;
use super::renewal::Renewer;
use super::required::Required;
use super::runtime_folder::RuntimeFolder;
use super::screen::Screen;
use super::{Connections, HostArgs, Hosting, Mods, Process, Project};
use crate::output;
use crate::supervisor::{self, Awaited, Renewal};

impl Process {
    /// Refuses files that cannot be used. No plugin runs yet.
    pub(super) fn new(
        args: &HostArgs,
        hosting: Hosting,
        Connections { control, waker, session }: Connections,
    ) -> Result<(Self, Rc<OldNews>)> {
        let mut app = App::new();
        let activity = app.host().activity();
        output::follow(activity.progress());
        let session_folder = session.as_ref().map(|it| it.folder().to_owned());
        // Without a supervisor, ending a process that hangs would bring nothing back.
        let timeout = if session.is_some() { args.hang_timeout } else { Duration::ZERO };
        let keeper = Keeper::new(args.state.as_deref(), session, &activity)?;
        supervisor::start_watchdog(
            activity.clone(),
            timeout,
            hosting.trusted_dir(),
            waker.clone(),
        )?;
        let predecessor = keeper.predecessor();
        ensure!(
            args.replay.is_none() || !predecessor.exists,
            "the replay cannot go on after a crash or a hang"
        );
        app.add_modules(DefaultModules);
        let screen = Screen::new(&mut app, &hosting, session_folder.as_deref());

        let mut history = args.history_options();
        (history.mirror_dir, history.is_continued) = (session_folder, predecessor.was_ready);
        let options = hosting.runner_options(args)?;
        let (trusted_dir, dev) = (hosting.trusted_dir(), hosting.dev);
        let old_news = Rc::new(OldNews::new(keeper.old_news()));
        let stamp = dev.as_ref().map_or_else(|| Box::new(|event| event) as _, |dev| dev.stamper());
        let filter = Rc::clone(&old_news);
        let tell = move |event: &Event| filter.tell(&stamp(event.clone()));
        let mut host = DevHost::new(app, options, history, tell)?;
        host.waker = waker.clone();

        let renewer = Renewer::new(activity, args.hang_timeout);
        let arrival = renewer.growth.arrival();
        let (server, (listener, control)) = (Server::idle(waker.clone()), control.unzip());
        listener.map_or(Ok(()), |listener| server.accept_from(listener))?;
        host.runner.plugins.set_waker(move || {
            arrival.note();
            waker.wake();
        });
        let mods = trusted_dir.map(|dir| Mods::new(dir, &host.runner));
        let required = Required::new(args.require.clone());
        let runtime_folder =
            RuntimeFolder::new(control, args.control.is_some(), predecessor.exists);
        let process =
            Self { dev, host, screen, keeper, mods, renewer, required, runtime_folder, server };
        Ok((process, old_news))
    }

    /// Brings in the state to start from, and the builds of any earlier process.
    pub(super) fn set_up(&mut self, args: &HostArgs) -> Result<()> {
        self.keeper.restore(&mut self.host.runner, args.load.as_deref())?;
        if !args.headless {
            self.screen.open_window(&self.host.runner)?;
        }
        if let Some(dev) = &mut self.dev {
            dev.start(&mut self.host.runner, &self.host.waker)?;
        }
        supervisor::note_measured();
        self.keeper.recall(&mut self.host);
        if self.keeper.is_supervised() && args.replay.is_none() {
            self.renewer.allow(&mut self.host, self.keeper.predecessor().renewal.as_ref());
        }
        Ok(())
    }

    /// Whether the game has yet to start, and has the plugins to start with.
    pub(super) fn is_due_to_start(&self) -> bool {
        !self.host.runner.is_started()
            && (self.dev.as_deref().is_none_or(Project::has_built)
                || self.keeper.predecessor().was_ready)
    }

    /// Loads the first plugins, and says that the game is ready.
    pub(super) fn start(&mut self, args: &HostArgs, old_news: &OldNews) -> Result<()> {
        let Predecessor { exists, was_ready, renewal } = self.keeper.predecessor();
        let has_new_builds = renewal.as_ref().is_some_and(|it| it.awaited != Awaited::Nothing);
        let runner = &mut self.host.runner;
        if !was_ready || !args.no_watch || has_new_builds {
            runner.plugins.load(&mut runner.app);
        }
        old_news.forget();
        self.keeper.note_first_builds(runner);
        runner.start_as_loaded();
        self.required.check(&runner.app, Instant::now())?;
        if let Some(mods) = self.mods.as_ref().filter(|_| !was_ready) {
            mods.check_start(runner)?;
        }
        self.keeper.begin(&mut runner.app)?;
        self.host.settle(if was_ready { Extent::Edited } else { Extent::Replaced });
        self.follow_changes();
        self.host.start_history()?;
        self.follow_changes();

        let pid = std::process::id();
        if let Some(Renewal { reason, .. }) = renewal {
            output::emit(&Event::Renewed { pid, reason });
        } else if exists {
            output::emit(&Event::Recovered { pid });
        }
        if !was_ready {
            remark_on_emptiness(&self.host.runner);
            output::emit(&Event::Ready { pid, control: self.runtime_folder.control.clone() });
        }
        Ok(())
    }
}

/// Says so if the folders from the command line have given nothing, not even a problem.
fn remark_on_emptiness(runner: &Runner) {
    let has_plugin = runner.app.modules().iter().any(|module| module.path.is_some());
    if has_plugin || !runner.plugins.problems().is_empty() {
        return;
    }
    for dir in runner.settings.given_plugin_dirs().iter().filter(|dir| dir.is_dir()) {
        let hint = match dir.join("Cargo.toml").exists() {
            true => "; it is a project, which `rekindle dev` builds and runs",
            false => "",
        };
        log::info!("there is no compiled plugin in {}{hint}", dir.display());
    }
}
