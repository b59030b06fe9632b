//! The command line.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::Parser;
use rekindle_process::HostArgs;

use crate::ctl::CtlArgs;
use crate::project::{BuildOptions, Language};

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (ABI {})", env!("CARGO_PKG_VERSION"), rekindle_abi::VERSION));

/// A game host that reloads plugins without losing the game's state.
#[derive(Parser)]
#[command(name = "rekindle", version = VERSION.as_str(), after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Subcommand,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Start a project, or add a plugin to one
    #[command(after_help = NEW_EXAMPLES)]
    New {
        /// The folder to make. Inside a project from `new`, it becomes a plugin of that project
        path: PathBuf,
        /// The name of the package and its module [default: the folder's]
        #[arg(long)]
        name: Option<String>,
        /// Add a plugin to the Cargo project around PATH, however that was made
        #[arg(long)]
        plugin: bool,
        /// The language. In C it is one plugin, with a Makefile and the headers
        #[arg(long, default_value = "rust")]
        lang: Language,
        /// Start a mod for the game in this folder, which `export --moddable` has made
        #[arg(long, value_name = "DIR", conflicts_with_all = ["plugin", "lang"])]
        mod_for: Option<PathBuf>,
    },
    /// Add an engine to a project, such as physics, audio or a UI
    #[command(after_help = ADD_EXAMPLES)]
    Add {
        #[arg(value_name = "ENGINE", required = true)]
        engines: Vec<crate::project::Engine>,
        /// The folder of the package that is to use them
        #[arg(long, value_name = "DIR", default_value = ".")]
        project: PathBuf,
    },
    /// Move a project to this version of Rekindle
    Upgrade {
        /// The project's folder, or that of a plugin in C
        #[arg(default_value = ".")]
        project: PathBuf,
    },
    /// Build and run a project, and rebuild its plugins whenever you save
    #[command(after_help = DEV_EXAMPLES)]
    Dev {
        /// The project's folder
        #[arg(default_value = ".")]
        project: PathBuf,
        #[command(flatten)]
        host: HostArgs,
        /// Do not swap in optimised builds of slow plugins
        #[arg(long)]
        no_optimise: bool,
        #[command(flatten)]
        build: BuildOptions,
    },
    /// Build a project into one optimised executable, with its assets beside it
    #[command(after_help = EXPORT_EXAMPLES)]
    Export {
        /// The project's folder
        #[arg(default_value = ".")]
        project: PathBuf,
        #[command(flatten)]
        options: crate::project::ExportOptions,
    },
    /// Host the plugins in some folders, reloading them as they change
    #[command(after_help = RUN_EXAMPLES)]
    Run {
        /// Folders of compiled plugins
        #[arg(value_name = "DIR", default_value = "plugins")]
        dirs: Vec<PathBuf>,
        #[command(flatten)]
        host: HostArgs,
    },
    /// Run a recording against the plugins in some folders
    #[command(after_help = REPLAY_EXAMPLES)]
    #[command(mut_args = for_replay)]
    Replay {
        /// A file from `--record`
        #[arg(conflicts_with_all = ["load", "state", "dt"])]
        file: PathBuf,
        /// Folders of compiled plugins
        #[arg(value_name = "DIR", default_value = "plugins")]
        dirs: Vec<PathBuf>,
        /// Compare the state after each frame, with no window, and exit with 1 if it differs
        #[arg(long, conflicts_with_all = ["record", "history", "frames"])]
        verify: bool,
        #[command(flatten)]
        host: HostArgs,
    },
    /// Describe and test a compiled plugin
    #[command(after_help = crate::check::EXAMPLES)]
    Check(crate::check::CheckArgs),
    /// Look into and steer a running host
    #[command(after_help = CTL_EXAMPLES)]
    Ctl(CtlArgs),
    /// Print a snapshot as JSON
    Snapshot {
        /// A file from `ctl save`, `--state` or `App::save`
        file: PathBuf,
    },
    /// Print the script that completes this command in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

const EXAMPLES: &str = "\
Examples:
  rekindle new game                  start a project
  rekindle dev game                  run it, and edit it while it runs
  rekindle export game --out dist    ship it";

const NEW_EXAMPLES: &str = "\
Examples:
  rekindle new game                  a project
  rekindle new game/enemies          another plugin in it
  rekindle new . --name game         a project in this folder
  rekindle new --mod-for embers yeti a mod for an exported game";

const ADD_EXAMPLES: &str = "\
Examples:
  rekindle add physics
  rekindle add audio scripts --project game";

const DEV_EXAMPLES: &str = "\
Examples:
  rekindle dev game
  rekindle dev --release --features cheats
  rekindle dev --no-watch --frames 600 --fps 0 --dt 0.01    build once, and test

Keys:
  space pauses, s steps, r resets the state, f forces a refused reload, q quits";

const EXPORT_EXAMPLES: &str = "\
Examples:
  rekindle export game --out dist
  rekindle export --out dist --exclude cheats
  rekindle export --out windows --target x86_64-pc-windows-gnu --zip
  rekindle export --out server --headless
  rekindle export --out dist --moddable
  rekindle export yeti --out embers/plugins    a mod";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(rekindle completions bash)
  rekindle completions fish > ~/.config/fish/completions/rekindle.fish";

const RUN_EXAMPLES: &str = "\
Examples:
  rekindle run target/debug                          follow `cargo build`
  rekindle run --frames 600 --fps 0 --dt 0.01        a repeatable test
  rekindle run --no-watch --state world.snapshot     a server";

const REPLAY_EXAMPLES: &str = "\
Examples:
  rekindle replay bug.recording target/debug --history 64    watch it, and go back and forth
  rekindle replay level1.recording target/debug --verify     a regression test";

/// The recording has the state to start from, and the frames' deltas.
fn for_replay(arg: clap::Arg) -> clap::Arg {
    match arg.get_id().as_str() {
        "load" | "state" | "dt" => arg.hide(true),
        "history" => arg.help("Keep so much of the past for `ctl rewind`"),
        "fps" => arg
            .help("0 is flat out, as is usual with no window; any other keeps the recording's pace")
            .hide_default_value(true)
            .default_value_ifs([("headless", "true", "0"), ("verify", "true", "0")]),
        _ => arg,
    }
}

const CTL_EXAMPLES: &str = "\
Examples:
  rekindle ctl get Stats.turns
  rekindle ctl set top/Spin.speed 5
  rekindle ctl spawn extra '{\"Spin\": {\"speed\": 1}}'
  rekindle ctl input tap Space
  rekindle ctl screenshot now.png
  rekindle ctl rewind 2
  rekindle ctl reload --fresh spinner";
