//! The `main` of a moddable game, which `rekindle export --moddable` calls from the program that it writes.
//!
//! Every later `rekindle` writes that call for a project with this version's crates, so the signature of [`run`] and the
//! features `shipped` and `window` must stay.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser};
use rekindle::standalone::Watcher;
use rekindle_tools::units::{delta, duration};

use crate::game::{Audience, HostArgs, Hosting, MODS_WARNING};
use crate::moddable::{self, ModdableGame};

#[cfg(feature = "window")]
type Frontend = rekindle_window::Window;
#[cfg(not(feature = "window"))]
type Frontend = rekindle::Headless<rekindle_media::Media>;

/// In the player's folder for the game.
const PLAYERS_MODS: &str = "mods";

#[derive(Parser)]
struct Args {
    /// Open no window
    #[arg(long)]
    headless: bool,
    /// Write one JSON event a line; what the game prints goes to standard error
    #[arg(long)]
    json: bool,
    /// Frames a second; 0 is flat out
    #[arg(long, value_name = "N", default_value_t = 60)]
    fps: u32,
    /// End after so many frames, and fail if a module is rejected, waiting or paused
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// A constant frame delta, in place of the time that has passed
    #[arg(long, value_name = "SECONDS", value_parser = delta)]
    dt: Option<f32>,
    /// Play without any mod
    #[arg(long)]
    no_mods: bool,
    /// Answer `rekindle ctl`, at this path if one is given, and have F1 open the inspector
    #[arg(long, value_name = "PATH")]
    control: Option<Option<PathBuf>>,
    /// Start from a snapshot
    #[arg(long, value_name = "SNAPSHOT")]
    load: Option<PathBuf>,
    /// How long a mod's code may run before it counts as hung; 0 is off
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = duration)]
    hang_timeout: Duration,
    /// Run the game in this process, as a debugger needs; there is then no log, and a crash ends it
    #[arg(long)]
    no_supervisor: bool,
}

/// Runs the game of this name, from the folder of the executable.
pub fn run(name: &'static str) -> ExitCode {
    if let Some(code) = Watcher::begin::<Frontend>(name) {
        return code;
    }
    let players_mods = Watcher::new(name, false).folder().map(|dir| dir.join(PLAYERS_MODS));
    let also = players_mods.iter().map(|dir| format!(", and from {}", dir.display()));
    let help = format!(
        "Mods load from `{}` beside this program{}.\n{MODS_WARNING}",
        moddable::MODS,
        String::from_iter(also)
    );
    let matches = Args::command().name(name).after_help(help).get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    let watcher = Watcher::new(name, !args.headless && !args.json && args.frames.is_none());
    if !args.no_supervisor
        && let Some(code) = watcher.watch()
    {
        return code;
    }
    play(name, args, players_mods, watcher.folder())
        .unwrap_or_else(|error| watcher.fail(&format!("{error:#}")))
}

fn play(
    name: &'static str,
    args: Args,
    players_mods: Option<PathBuf>,
    saves: Option<PathBuf>,
) -> Result<ExitCode> {
    let program = std::env::current_exe()?;
    let game = ModdableGame::at(program.parent().context("the program has no folder")?)?;
    players_mods.iter().for_each(|dir| make_mods_folder(dir, name));
    let dirs = [game.dir().join(moddable::MODS)].into_iter().chain(players_mods);
    let hosting = Hosting {
        home: Some(game.dir().into()),
        mods: Some(game.with_mods(dirs.filter(|_| !args.no_mods).collect())),
        audience: Audience::Player { game: name, has_tools: args.control.is_some() },
        ..Hosting::default()
    };
    let Args {
        headless, json, fps, frames, dt, control, load, hang_timeout, no_supervisor, ..
    } = args;
    let args = HostArgs {
        headless,
        json,
        fps,
        frames,
        dt,
        saves,
        control: control.flatten(),
        load,
        no_watch: true,
        hang_timeout,
        no_supervisor,
        ..HostArgs::default()
    };
    crate::host(&args, hosting)
}

/// Shows the player where mods go. The game runs all the same if that fails.
fn make_mods_folder(dir: &Path, game: &str) {
    if !dir.exists() && fs::create_dir_all(dir).is_ok() {
        let _ = fs::write(dir.join(moddable::README), moddable::readme(game));
    }
}
