//! What `rekindle dev` adds to the usual host: a builder that feeds it, and the terminal's keys.

mod keys;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, unbounded};
use rekindle_tools::{Event, Waker};

use crate::environment::Environment;
use crate::project::{self, BuildOptions, Builder, Report, plain};
use crate::{output, sys};
pub use keys::KeyCommand;
use keys::Keys;

/// A project that is built as it changes. Only the game's process starts it, and so anew after a crash.
pub struct Dev {
    dir: PathBuf,
    options: BuildOptions,
    /// Whether cargo's diagnostics go out only as events.
    json: bool,
    watch: bool,
    /// The builder, and the channel of its results, in which `None` is a failed build.
    builder: Option<(Builder, Receiver<Option<Built>>)>,
    /// A supervisor has these too, and so puts the terminal back however the game ends.
    keys: Option<Keys>,
    has_built: bool,
    /// Whether the user has been told that this process has other variables than the project needs.
    has_warned: bool,
}

/// What a build has made.
pub struct Built {
    libraries: Vec<PathBuf>,
    environment: Environment,
}

/// What the game is to do about a build.
pub enum Delivery {
    /// Take these in.
    Libraries(Vec<PathBuf>),
    /// Go on in a process with these variables, which builds again.
    Environment(Environment),
}

impl Dev {
    /// For the project at or above `path`.
    pub fn new(path: &Path, options: BuildOptions, json: bool, watch: bool) -> Result<Self> {
        Ok(Self {
            dir: project::locate(path)?,
            options,
            json,
            watch,
            builder: None,
            keys: sys::Terminal::find().map(Keys::new),
            has_built: false,
            has_warned: false,
        })
    }

    /// The project's folder, which holds its settings and its assets.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The variables for the game's process, as far as they are known without a build.
    pub fn foresee_environment(&self) -> Option<Environment> {
        project::foresee(&self.dir, &self.options)
    }

    /// All of them, for a game that will have no other process. This builds the project, and shows only how
    /// that is getting on. The game's own build tells the rest.
    pub fn find_environment(&self) -> Option<Environment> {
        let (sender, results) = unbounded();
        let report = move |report| match report {
            Report::Finished { environment, .. } => drop(sender.send(environment)),
            Report::Progress(_) => tell(&report, false),
            Report::Started | Report::Failed { .. } => {}
        };
        let _builder = Builder::start(self.dir.clone(), self.options.clone(), false, report);
        results.recv().ok().or_else(|| self.foresee_environment())
    }

    /// Begins to build, and to read keys. Each wakes the loop.
    pub fn start(&mut self, waker: &Waker) -> Result<()> {
        if let Some(keys) = &mut self.keys {
            keys.start(waker.clone())?;
        }
        let (sender, results) = unbounded();
        let (waker, json) = (waker.clone(), self.json);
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
        let builder = Builder::start(self.dir.clone(), self.options.clone(), self.watch, report);
        self.builder = Some((builder, results));
        Ok(())
    }

    /// The next build that has finished. One that has failed is an error if no other can follow.
    pub fn next_build(&mut self) -> Result<Option<Built>> {
        for result in self.builder.iter().flat_map(|(_, results)| results.try_iter()) {
            if result.is_some() {
                return Ok(result);
            }
            ensure!(self.watch, "the project does not build");
        }
        Ok(None)
    }

    /// `can_renew` says whether the game could go on in a fresh process.
    pub fn deliver(
        &mut self,
        Built { libraries, environment }: Built,
        can_renew: bool,
    ) -> Delivery {
        if !environment.is_in_force() {
            if can_renew {
                return Delivery::Environment(environment);
            }
            if !std::mem::replace(&mut self.has_warned, true) {
                log::warn!("the project now needs another environment, which takes a restart");
            }
        }
        self.has_built = true;
        Delivery::Libraries(libraries)
    }

    /// Whether any libraries have been delivered.
    pub fn has_built(&self) -> bool {
        self.has_built
    }

    /// What the next key that was pressed in the terminal asks for.
    pub fn next_key(&self, is_paused: bool) -> Option<KeyCommand> {
        self.keys.as_ref()?.next(is_paused)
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
