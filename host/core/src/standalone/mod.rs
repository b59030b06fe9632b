//! The `main` of an exported game, which `rekindle export` calls from the program that it writes.
//!
//! Every later `rekindle` writes that call for a project with this version's crates, so the
//! signature of [`run`] and the features `standalone` and `plugins` must stay.

mod args;
mod output;
mod watcher;

use std::error::Error;
use std::io::{self, Write};
use std::panic::catch_unwind;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rekindle_api::App;
use signal_hook::consts::SIGINT;

use crate::plugins::LinkedCrates;
use crate::runner::event::Event;
use crate::{
    DefaultModules, Embed, Frontend, Notice, Problem, ProblemState, Runner, RunnerOptions, Tick,
    no_window,
};
use args::{Args, OPTIONS};
use output::Output;
pub use watcher::Watcher;

/// How long the game may take to end, once it has been asked to.
const TIME_TO_STOP: Duration = Duration::from_secs(20);

/// Runs the game of this name, in a window of the type `F`: the modules that these crates export, with the settings
/// and the assets that are beside the executable.
pub fn run<F: Frontend>(name: &'static str, crates: &[&'static str]) -> ExitCode {
    if let Some(code) = Watcher::begin::<F>(name) {
        return code;
    }
    let args = match Args::parse() {
        Ok(args) if args.help => {
            let _ = io::stdout().write_all(OPTIONS.as_bytes());
            return ExitCode::SUCCESS;
        }
        Ok(args) => args,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error}\n\n{}", OPTIONS.trim_end());
            return ExitCode::from(2);
        }
    };
    let watcher = Watcher::new(name, !args.headless && !args.json && args.frames.is_none());
    if !args.no_supervisor
        && let Some(code) = watcher.watch()
    {
        return code;
    }
    match catch_unwind(|| play::<F>(name, &args, crates, &watcher)) {
        Ok(Ok(code)) => code.into(),
        Ok(Err(error)) => watcher.fail(&error.to_string()),
        Err(_) => watcher.fail("it has panicked outside its modules"),
    }
}

fn play<F: Frontend>(
    name: &str,
    args: &Args,
    crates: &[&'static str],
    watcher: &Watcher,
) -> Result<u8, Box<dyn Error>> {
    let is_stopping = catch_signals()?;
    let mut app = App::new();
    let output = Output::start(args.json, app.host().activity().progress().clone())?;
    app.add_modules(DefaultModules);
    let teller = watcher.clone();
    app.host().set_error_boundary(move |fault| {
        output.emit(&fault.into());
        teller.alert(&format!("A part of the game has stopped working: {fault}"));
    });

    let program = std::env::current_exe()?;
    let options = RunnerOptions {
        home: program.parent().map(Into::into),
        save_dir: watcher.folder(),
        watch: false,
        fps: args.fps,
        constant_delta: args.dt,
        frame_limit: args.frames,
        ..RunnerOptions::default()
    };
    let mut runner = Runner::new(app, options)?;
    check_settings(&runner)?;

    let wanted = Some(runner.settings.window()).filter(|_| !args.headless);
    let mut window = F::start(&mut runner.app, name, wanted).map_err(|error| no_window(&error))?;
    runner.stand_in_for_window();

    load(&mut runner, crates, output)?;
    check_settings(&runner)?;
    output.emit(&Event::Ready { pid: std::process::id(), control: None });

    loop {
        if let Some(code) = runner.exit_code()? {
            return Ok(code);
        }
        if window.is_none() {
            runner.stand_in_for_window();
        }
        let is_closed = window.as_mut().is_some_and(|window| !window.poll(&mut runner));
        if is_closed || is_stopping.load(Relaxed) || output.console.is_closed() {
            is_stopping.store(true, Relaxed);
            return Ok(0);
        }
        match (runner.turn(Instant::now())?, &mut window) {
            (Tick::Frame(_), Some(window)) => window.show_frame(),
            (Tick::Frame(_), None) => {}
            (Tick::Wait(time), _) => std::thread::sleep(time),
        }
    }
}

/// An export never reads its settings again, so ones that are wrong end it.
fn check_settings(runner: &Runner) -> Result<(), String> {
    match runner.settings.problem() {
        Some(problem) => Err(format!("{}: {}", problem.path.display(), problem.reason)),
        None => Ok(()),
    }
}

/// Starts the game with its own crates and any compiled plugins. It fails without one of its own.
fn load(
    runner: &mut Runner,
    crates: &[&'static str],
    output: &'static Output,
) -> Result<(), rekindle_api::Error> {
    // A library that plugins only link to is refused too, and that is no news to a player.
    runner.app.host().on_notice(|notice| {
        if !matches!(notice, Notice::Rejected { .. }) {
            output.emit(&notice.into());
        }
    });
    let mut crates = LinkedCrates::new(crates, |krate, module| output.name(krate, module));
    #[cfg(feature = "plugins")]
    runner.plugins.load_beside(&mut runner.app, Some(&mut crates));
    #[cfg(not(feature = "plugins"))]
    {
        if !runner.settings.plugin_dirs().is_empty() {
            log::warn!(
                "`plugins` is ignored, since the game was exported without compiled plugins"
            );
        }
        crate::game::with_game(&mut runner.app, |game| crates.load(game));
    }
    crates.check()?;
    let scenes = runner.app.host().scene_problems();
    for problem in runner.problems() {
        let (is_scene, Problem { path, state, reason }) = (scenes.contains(&problem), problem);
        match state {
            ProblemState::Rejected => output.emit(&Event::Rejected { path, reason }),
            ProblemState::Waiting if is_scene => output.emit(&Event::Waiting { path, reason }),
            _ => {}
        }
    }
    runner.start_as_loaded();
    runner.app.host().on_notice(|notice| output.emit(&notice.into()));
    Ok(())
}

/// Gives a flag that is set when the game is to stop. A game that is stuck is then ended by force.
fn catch_signals() -> io::Result<Arc<AtomicBool>> {
    let is_stopping = Arc::new(AtomicBool::new(false));
    // A second Ctrl-C ends the game at once.
    signal_hook::flag::register_conditional_shutdown(SIGINT, 1, Arc::clone(&is_stopping))?;
    for &signal in watcher::system::STOP_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&is_stopping))?;
    }
    catch_full_files()?;

    let flag = Arc::clone(&is_stopping);
    std::thread::Builder::new().name("rekindle-guard".into()).spawn(move || {
        while !flag.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(500));
        }
        std::thread::sleep(TIME_TO_STOP);
        signal_hook::low_level::exit(1)
    })?;
    Ok(is_stopping)
}

/// Has a write past `ulimit -f` fail as it does on a full disk.
fn catch_full_files() -> io::Result<()> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}
