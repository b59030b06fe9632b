//! `rekindle check`: describes a compiled plugin, and puts it through what a host would.
//!
//! None of the plugin's code runs in this process. Each [`Trial`] has a child of its own.

mod child;
mod compare;
mod describe;
mod game;
mod report;
mod trial;
mod wire;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rekindle::ModOptions;
use rekindle::loader::{PrivateDir, is_library, mod_folder, scan};
use rekindle_process::moddable::ModdableGame;
use rekindle_process::output;

pub use game::{GameType, Survey};
use report::{Report, Step, Verdict};
use trial::Trial;

pub const EXAMPLES: &str = "\
Examples:
  rekindle check target/release/libspinner.so
  rekindle check libgame.so --with libphysics.so --assets assets
  rekindle check libspinner.so --against released/libspinner.so --json
  rekindle check mods/yeti --against embers-1.1";

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The compiled plugin, or a mod's folder
    library: PathBuf,
    /// An earlier version: see whether its saved state migrates, and whether its users would break. Or the
    /// folder of a moddable game: see whether this mod fits it
    #[arg(long, value_name = "OLD|DIR")]
    against: Option<PathBuf>,
    /// Another plugin that it needs; may be repeated
    #[arg(long, value_name = "LIBRARY")]
    with: Vec<PathBuf>,
    /// Start from a snapshot; with --against, it is the old version that does
    #[arg(long, value_name = "SNAPSHOT")]
    load: Option<PathBuf>,
    /// The asset folder
    #[arg(long, value_name = "DIR", default_value = "assets")]
    assets: PathBuf,
    /// Frames to run after each step
    #[arg(long, value_name = "N", default_value_t = 60, allow_negative_numbers = true)]
    frames: u64,
    /// How long a step may take; 0 is no limit
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    #[arg(value_parser = crate::units::duration, allow_hyphen_values = true)]
    timeout: Duration,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// Runs the trial that this process was started for, if it was.
pub fn run_assignment() -> Option<Result<ExitCode>> {
    child::assignment().transpose().map(|trial| trial?.run())
}

/// Starts a game in a process of its own, to see what it offers.
pub fn survey(game: &ModdableGame) -> Result<Survey> {
    const PATIENCE: Duration = Duration::from_secs(120);

    let scratch = PrivateDir::new()?;
    let trial = Trial {
        purpose: trial::Purpose::Survey,
        library: PathBuf::new(),
        others: Vec::new(),
        start: None,
        assets: game.dir().join("assets"),
        game: Some(game.dir().into()),
        scratch: scratch.path().into(),
        frames: 0,
    };
    let findings = child::run(&trial, PATIENCE)?.steps.into_iter().flat_map(|step| step.findings);
    let failures =
        Vec::from_iter(findings.filter(|it| it.verdict == Verdict::Failed).map(|it| it.message));
    let packed = std::fs::read(trial.survey_file()).map_err(|_| {
        anyhow::anyhow!(
            "the game in {} does not start: {}",
            game.dir().display(),
            failures.join("\n")
        )
    })?;
    Ok(rekindle::__host::unpack(&packed)?)
}

pub fn check(args: &CheckArgs) -> Result<ExitCode> {
    let scratch = PrivateDir::new()?;
    let is_game = |path: &&PathBuf| path.is_dir() && library_of(path).is_err();
    let game =
        args.against.as_ref().filter(is_game).map(|dir| ModdableGame::at(dir)).transpose()?;
    let earlier = args.against.as_ref().filter(|_| game.is_none());
    let trial = |library: &Path, purpose, start: Option<&PathBuf>| -> Result<Trial> {
        Ok(Trial {
            purpose,
            library: match purpose {
                trial::Purpose::Files => dunce::canonicalize(library)?,
                _ => library_of(library)?,
            },
            others: args.with.iter().map(|path| library_of(path)).collect::<Result<_>>()?,
            start: start.map(std::path::absolute).transpose()?,
            assets: std::path::absolute(&args.assets)?,
            game: game.as_ref().map(|game| game.dir().into()),
            scratch: scratch.path().into(),
            frames: args.frames,
        })
    };
    let start = args.load.as_ref();
    start.map(|path| file(path)).transpose()?;
    let own_start = start.filter(|_| earlier.is_none());
    let has_only_files =
        args.library.join(ModOptions::OVERRIDES).is_dir() && library_of(&args.library).is_err();
    let purpose =
        if game.is_some() && has_only_files { trial::Purpose::Files } else { trial::Purpose::Test };
    let own = trial(&args.library, purpose, own_start)?;
    let old = earlier.map(|old| trial(old, trial::Purpose::Save, start)).transpose()?;

    let child::TrialResult { plugin, mut steps } = child::run(&own, args.timeout)?;
    let mut against = None;
    if let (Some(old), Some(new)) = (old, &plugin) {
        let saved = child::run(&old, args.timeout)?;
        let has_saved = saved.steps.iter().all(|step| step.verdict != Verdict::Failed);
        steps.extend(saved.steps);
        if has_saved {
            let heir = trial(&args.library, trial::Purpose::Inherit, Some(&old.saved_state()))?;
            steps.extend(child::run(&heir, args.timeout)?.steps);
        }
        against = saved.plugin;
        steps.extend(against.iter().map(|old| Step::of("users", compare::breaks(old, new))));
    }

    let worst = steps.iter().map(|step| step.verdict).max().unwrap_or(Verdict::Failed);
    let passed = worst == Verdict::Ok || worst == Verdict::Warning && !args.strict;
    let report = Report { passed, plugin, against, steps };
    output::print(&match args.json {
        true => serde_json::to_string(&report)? + "\n",
        false => output::printable(&report.to_string()),
    })?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The absolute path of a file that must be there.
fn file(path: &Path) -> Result<PathBuf> {
    let metadata = path.metadata().with_context(|| format!("{} cannot be read", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    Ok(std::path::absolute(path)?)
}

/// The same for a library, or for that of a mod's folder.
fn library_of(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return file(path);
    }
    let mut libraries = scan(&[dunce::canonicalize(path)?], false, is_library).into_iter();
    let library = libraries.find(|library| mod_folder(library).is_some());
    library.with_context(|| {
        format!("{} is not a file, nor a folder with a library of its name", path.display())
    })
}
