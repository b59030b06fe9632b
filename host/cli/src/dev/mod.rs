//! What `rekindle dev` adds to the usual host: a builder that feeds it, an optimiser, and the terminal's keys.

mod copied_statics;
mod edit_clock;
mod keys;
mod optimiser;
mod statics;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, unbounded};
use rekindle::{Embed, Runner};
use rekindle_process::environment::Environment;
use rekindle_process::{Delivery, KeyCommand, Project, output, sys};
use rekindle_tools::{Event, Waker};

use crate::project::{self, BuildOptions, Builder, Built, Report, plain};
use copied_statics::CopiedStatics;
use edit_clock::EditClock;
use keys::Keys;
use optimiser::Optimiser;

/// A project that is built as it changes.
pub struct Dev {
    dir: PathBuf,
    options: BuildOptions,
    manner: Manner,
    builder: Option<(Builder, Receiver<Report>)>,
    optimiser: Option<Optimiser>,
    copied_statics: Option<CopiedStatics>,
    clock: Rc<EditClock>,
    /// A supervisor has these too, and so puts the terminal back however the game ends.
    keys: Option<Keys>,
    has_built: bool,
    /// Whether the user has been told that this process has other variables than the project needs.
    has_warned: bool,
}

/// How `dev` has been asked to work.
#[derive(Clone, Copy)]
pub struct Manner {
    /// Whether cargo's diagnostics go out only as events.
    pub json: bool,
    pub watch: bool,
    /// Whether heavy plugins are optimised.
    pub optimise: bool,
}

impl Dev {
    /// For the project at or above `path`.
    pub fn new(path: &Path, options: BuildOptions, manner: Manner) -> Result<Self> {
        Ok(Self {
            dir: project::locate(path)?,
            options,
            manner,
            builder: None,
            optimiser: None,
            copied_statics: None,
            clock: Rc::default(),
            keys: sys::Terminal::find().map(Keys::new),
            has_built: false,
            has_warned: false,
        })
    }

    /// The next build that has finished. One that has failed is an error if no other can follow.
    fn next_build(&mut self) -> Result<Option<Built>> {
        for report in self.builder.iter().flat_map(|(_, reports)| reports.try_iter()) {
            match report {
                Report::Started => self.optimiser.iter_mut().for_each(Optimiser::note_edit),
                Report::Progress(_) => {}
                Report::Finished(built) => return Ok(Some(*built)),
                Report::Failed { .. } => ensure!(self.manner.watch, "the project does not build"),
            }
        }
        Ok(None)
    }

    /// `can_renew` says whether the game could go on in a fresh process.
    fn deliver(
        &mut self,
        Built { libraries, local_crates, unoptimised, environment, timeline, .. }: Built,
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
        self.clock.note_build(timeline, libraries.clone());
        if let Some(optimiser) = &mut self.optimiser {
            optimiser.note_build(unoptimised);
        }
        if let Some(copied_statics) = &self.copied_statics {
            copied_statics.note_build(&libraries, local_crates);
        }
        Delivery::Libraries(libraries)
    }
}

impl Project for Dev {
    fn dir(&self) -> &Path {
        &self.dir
    }

    fn foresee_environment(&self) -> Option<Environment> {
        project::foresee(&self.dir, &self.options)
    }

    /// It shows only how the build is getting on. The game's own build tells the rest.
    fn find_environment(&self) -> Option<Environment> {
        let (sender, results) = unbounded();
        let report = move |report| match report {
            Report::Finished(built) => drop(sender.send(built.environment)),
            Report::Progress(_) => tell(&report, false),
            Report::Started | Report::Failed { .. } => {}
        };
        let _builder = Builder::start(self.dir.clone(), self.options.clone(), false, report);
        results.recv().ok().or_else(|| self.foresee_environment())
    }

    fn start(&mut self, runner: &mut Runner, waker: &Waker) -> Result<()> {
        if let Some(keys) = &mut self.keys {
            keys.start(waker.clone())?;
        }
        let (sender, results) = unbounded();
        let (waker, Manner { json, watch, optimise }) = (waker.clone(), self.manner);
        let report = move |report| {
            tell(&report, json);
            let _ = sender.send(report);
            waker.wake();
        };
        let builder = Builder::start(self.dir.clone(), self.options.clone(), watch, report);
        self.builder = Some((builder, results));
        self.copied_statics = Some(CopiedStatics::start()?);
        self.optimiser = optimise.then(|| Optimiser::new(runner.app.host().activity()));
        Ok(())
    }

    fn optimise(&mut self, frame: Option<Duration>, runner: &mut Runner) {
        let Some(optimiser) = &mut self.optimiser else { return };
        optimiser.poll(runner);
        if let Some(took) = frame {
            optimiser.note_frame(took, runner);
        }
    }

    fn has_built(&self) -> bool {
        self.has_built
    }

    fn next_key(&self, is_paused: bool) -> Option<KeyCommand> {
        self.keys.as_ref()?.next(is_paused)
    }

    fn next_delivery(&mut self, can_renew: &mut dyn FnMut() -> bool) -> Result<Option<Delivery>> {
        Ok(self.next_build()?.map(|built| self.deliver(built, can_renew())))
    }

    fn stamper(&self) -> Box<dyn Fn(Event) -> Event> {
        let clock = Rc::clone(&self.clock);
        Box::new(move |event| clock.stamp(event))
    }

    fn during_poll(&self, poll: &mut dyn FnMut()) {
        self.clock.during_poll(poll);
    }
}

/// Cargo's own words go to standard error, as they would from cargo.
fn tell(report: &Report, json: bool) {
    let pass_on = |text: &str| drop(anstream::stderr().write_all(text.as_bytes()));
    let (text, event) = match report {
        Report::Progress(line) => return pass_on(&format!("{line}\n")),
        Report::Started => ("", Event::BuildStarted),
        Report::Finished(built) => {
            let Built { warnings, is_direct, timeline, .. } = &**built;
            let took_ms = (timeline.ended - timeline.began).as_millis() as u64;
            let diagnostics = plain(warnings);
            (warnings.as_str(), Event::BuildFinished { took_ms, diagnostics, direct: *is_direct })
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
