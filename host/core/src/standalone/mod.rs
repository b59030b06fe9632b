//! The `main` of an exported game, which `rekindle export` calls from the program that it writes.
//!
//! Every later `rekindle` writes that call for a project with this version's crates, so the
//! signature of [`main`] and the features `standalone` and `plugins` must stay.

mod args;
mod modules;
mod output;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rekindle_api::{App, InputEvent, ModuleState};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::embed::with_game;
use crate::{DefaultModules, Embed, Frontend, InputQueue, Settings};
use args::{Args, OPTIONS};
use output::Output;

/// The most that one frame advances the game by, after a breakpoint or a sleep.
const MAX_DELTA: Duration = Duration::from_millis(250);

/// How long the game may take to end, once it has been asked to.
const TIME_TO_STOP: Duration = Duration::from_secs(20);

/// Runs the modules that these crates export, with the settings and the assets that are beside the
/// executable, in a window of the type `F`.
pub fn main<F: Frontend>(crates: &[&'static str]) -> ExitCode {
    let fail = |code: u8, message: &dyn std::fmt::Display| {
        let _ = writeln!(io::stderr(), "error: {message}");
        code
    };
    ExitCode::from(match Args::parse() {
        Err(error) => fail(2, &format!("{error}\n\n{}", OPTIONS.trim_end())),
        Ok(args) if args.help => {
            let _ = io::stdout().write_all(OPTIONS.as_bytes());
            0
        }
        Ok(args) => run::<F>(&args, crates).unwrap_or_else(|error| fail(1, &error)),
    })
}

fn run<F: Frontend>(args: &Args, crates: &[&'static str]) -> Result<u8, Box<dyn Error>> {
    let stopping = Arc::new(AtomicBool::new(false));
    // A second Ctrl-C ends a game that is stuck.
    signal_hook::flag::register_conditional_shutdown(SIGINT, 1, Arc::clone(&stopping))?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stopping))?;
    }
    // With this caught, a save past `ulimit -f` fails as it does on a full disk.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    end_at_the_latest(Arc::clone(&stopping))?;
    let output = Output::start(args.json, Arc::clone(&stopping))?;
    let mut input = InputQueue::default();
    let (mut app, mut window, whole) = set_up::<F>(args, crates, output, &mut input)?;
    if args.frames.is_some() {
        app.host().keep_assets_in_step();
    }
    output.ready();

    let (mut pace, mut left) = (Pace::new(args.fps), args.frames);
    while left != Some(0) && app.exit_code().is_none() && !stopping.load(Relaxed) {
        let delta = pace.wait();
        if window.as_mut().is_some_and(|window| !window.poll(&mut input)) {
            stopping.store(true, Relaxed);
            break;
        }
        if args.fps == 0 && args.dt.is_some() {
            app.host().keep_assets_in_step();
        }
        input.take(&app).into_iter().for_each(|event| app.events.send(event));
        output.set_frame(app.time.frame + 1);
        app.try_update(args.dt.unwrap_or(delta))?;
        window.iter_mut().for_each(F::show_frame);
        left = left.map(|frames| frames - 1);
    }

    // The system keeps only eight bits, and a failure must not become a success.
    let code = u8::try_from(app.exit_code().unwrap_or(0)).unwrap_or(1);
    let faulted = app.modules().iter().any(|it| matches!(it.state, ModuleState::Faulted(_)));
    if code == 0 && args.frames.is_some() && !stopping.load(Relaxed) {
        if faulted || !whole {
            return Err("the run ended with a module rejected, waiting or faulted".into());
        }
        if let Some(asset) = app.host().broken_assets().first() {
            return Err(format!("the run ended with `{asset}` refused").into());
        }
    }
    Ok(code)
}

/// Ends a game that is stuck when it has been asked to stop.
fn end_at_the_latest(stopping: Arc<AtomicBool>) -> io::Result<()> {
    let watch = move || {
        while !stopping.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(500));
        }
        std::thread::sleep(TIME_TO_STOP);
        signal_hook::low_level::exit(1)
    };
    std::thread::Builder::new().name("rekindle-guard".into()).spawn(watch).map(drop)
}

/// Makes the game and its window, and says whether all of its compiled plugins are in.
fn set_up<F: Frontend>(
    args: &Args,
    crates: &[&'static str],
    output: &'static Output,
    input: &mut InputQueue,
) -> Result<(App, Option<F>, bool), Box<dyn Error>> {
    let program = std::env::current_exe()?;
    let dir = program.parent().unwrap_or(&program);
    let mut app = App::new();
    app.host().set_asset_watching(false);
    app.add_modules(DefaultModules);
    app.host().set_error_boundary(|fault| output.fault(fault));

    let (mut settings, file) = (Settings::default(), dir.join(Settings::FILE_NAME));
    settings.load(&file, &mut app).map_err(|error| format!("{}: {error}", file.display()))?;
    app.host().set_asset_dir(settings.asset_dir().unwrap_or_else(|| dir.join("assets")));

    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let wanted = Some(settings.window()).filter(|_| !args.headless);
    let window = F::start(&mut app, &name, wanted).unwrap_or_else(|error| {
        log::info!("running headless: {error}");
        None
    });
    input.push(InputEvent::Resize(settings.window().size.as_vec2()));

    app.host().on_notice(|notice| output.notice(notice));
    let whole =
        with_game(&mut app, |game| modules::load(game, crates, &settings.plugin_dirs(), output))?;
    settings.check(&mut app).map_err(|error| format!("{}: {error}", file.display()))?;
    settings.enforce(&mut app);
    for unused in settings.unused(&mut app) {
        log::warn!("{}: {unused}", file.display());
    }
    Ok((app, window, whole))
}

/// Spaces frames evenly.
struct Pace {
    period: Duration,
    /// When the last frame began, and when the next is due.
    times: Option<(Instant, Instant)>,
}

impl Pace {
    fn new(fps: u32) -> Self {
        Self { period: Duration::from_secs(1).checked_div(fps).unwrap_or_default(), times: None }
    }

    /// Waits for the next frame, and gives its delta.
    fn wait(&mut self) -> f32 {
        let Some((last, due)) = self.times else {
            self.times = Some((Instant::now(), Instant::now() + self.period));
            return if self.period.is_zero() { 1.0 / 60.0 } else { self.period.as_secs_f32() };
        };
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let now = Instant::now();
        // A late frame is made up for, but never by a burst.
        self.times = Some((now, (due + self.period).max(now)));
        (now - last).min(MAX_DELTA.max(self.period)).as_secs_f32()
    }
}
