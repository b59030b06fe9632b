//! `rekindle dev`: the usual host, fed by a builder.

mod keys;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, unbounded};

use crate::environment::Environment;
use crate::game::{Driver, Foresight, Game, HostArgs};
use crate::output::{self, Event};
use crate::project::{self, BuildOptions, Builder, Report, plain};
use crate::{launch, sys};
use keys::Keys;

/// The megabytes of history that are kept unless `--history` says otherwise.
const HISTORY: u32 = 64;

/// Builds and runs the project at `path`, and rebuilds it as it changes.
pub fn dev(path: &Path, options: BuildOptions, args: &HostArgs) -> Result<ExitCode> {
    let dir = project::locate(path)?;
    // A supervisor has this too, and so puts the terminal back however the game ends.
    let terminal = sys::Terminal::find();
    let driver = Dev {
        dir,
        options,
        json: args.json,
        watch: !args.no_watch,
        keys: terminal.as_ref().map(Keys::new),
        builder: None,
        built: false,
        has_warned: false,
    };
    let args = HostArgs { history: args.history.or(Some(HISTORY)), ..args.clone() };
    launch::host(&args, Vec::new(), driver)
}

struct Dev<'a> {
    dir: PathBuf,
    options: BuildOptions,
    json: bool,
    watch: bool,
    keys: Option<Keys<'a>>,
    /// With what each build has made, or `None` for one that failed.
    builder: Option<(Builder, Receiver<Option<Built>>)>,
    built: bool,
    /// Whether the user has been told that this process has other variables than the project needs.
    has_warned: bool,
}

struct Built {
    libraries: Vec<PathBuf>,
    environment: Environment,
}

impl Dev<'_> {
    /// Builds the project, and shows only how that is getting on. The game's own build tells the rest.
    fn environment_after_build(&self) -> Option<Environment> {
        let (sender, results) = unbounded();
        let report = move |report| match report {
            Report::Finished { environment, .. } => drop(sender.send(environment)),
            Report::Progress(_) => tell(&report, false),
            Report::Started | Report::Failed { .. } => {}
        };
        let _builder = Builder::start(self.dir.clone(), self.options.clone(), false, report);
        results.recv().ok()
    }

    fn deliver(&mut self, Built { libraries, environment }: Built, game: &mut Game) {
        game.note_build();
        if !environment.is_in_force() {
            if game.is_renewable() {
                return game.renew_with(environment);
            }
            if !std::mem::replace(&mut self.has_warned, true) {
                log::warn!("the project now needs another environment, which takes a restart");
            }
        }
        game.plugins.set_files(libraries);
        self.built = true;
    }
}

impl Driver for Dev<'_> {
    fn project(&self) -> Option<&Path> {
        Some(&self.dir)
    }

    fn environment(&self, foresight: Foresight) -> Option<Environment> {
        let built = (foresight == Foresight::Whole).then(|| self.environment_after_build());
        built.flatten().or_else(|| project::foresee(&self.dir, &self.options))
    }

    fn start(&mut self, game: &mut Game) -> Result<()> {
        let (sender, results) = unbounded();
        let (waker, json) = (game.waker.clone(), self.json);
        let report = move |report| {
            tell(&report, json);
            let _ = match report {
                Report::Finished { libraries, environment, .. } => {
                    sender.send(Some(Built { libraries, environment }))
                }
                Report::Failed { .. } => sender.send(None),
                Report::Started | Report::Progress(_) => return,
            };
            waker.wake();
        };
        if let Some(keys) = &mut self.keys {
            keys.start(game.waker.clone())?;
        }
        let builder = Builder::start(self.dir.clone(), self.options.clone(), self.watch, report);
        self.builder = Some((builder, results));
        Ok(())
    }

    fn between_frames(&mut self, game: &mut Game) -> Result<()> {
        while let Some(result) =
            self.builder.as_ref().and_then(|(_, results)| results.try_recv().ok())
        {
            ensure!(result.is_some() || self.watch, "the project does not build");
            if let Some(built) = result {
                self.deliver(built, game);
            }
        }
        if let Some(keys) = &mut self.keys {
            keys.obey(game);
        }
        Ok(())
    }

    fn is_ready(&self) -> bool {
        self.built
    }
}

/// Cargo's own words go to standard error, as they would from cargo.
fn tell(report: &Report, json: bool) {
    let pass_on = |text: &str| drop(anstream::stderr().write_all(text.as_bytes()));
    let (text, event) = match report {
        Report::Progress(line) => return pass_on(&format!("{line}\n")),
        Report::Started => ("", Event::BuildStarted),
        Report::Finished { warnings, took, .. } => {
            let took_ms = took.as_millis() as u64;
            (warnings.as_str(), Event::BuildFinished { took_ms, diagnostics: plain(warnings) })
        }
        Report::Failed { diagnostics } => {
            (diagnostics.as_str(), Event::BuildFailed { diagnostics: plain(diagnostics) })
        }
    };
    if !json {
        pass_on(text);
    }
    output::emit(&event);
}
