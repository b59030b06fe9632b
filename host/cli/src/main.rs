//! The `rekindle` command.

mod args;
mod check;
mod ctl;
mod dev;
mod modding;
mod project;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use rekindle::Snapshot;
use rekindle_process::{HostArgs, Hosting, Project, output};
use rekindle_tools::{json, units};

use args::{Cli, Subcommand};
use dev::{Dev, Manner};
use project::{BuildOptions, Created, Language, ModProject};

/// The megabytes of history that `dev` keeps unless `--history` says otherwise.
const DEV_HISTORY: u32 = 64;

fn main() -> ExitCode {
    let done = |()| ExitCode::SUCCESS;
    if let Some(outcome) = project::stand_in() {
        let outcome = outcome.context("the compiler or the linker could not be run");
        return outcome.map_or_else(|error| output::fail(&error), done);
    }
    if let Some(outcome) = check::run_assignment() {
        return outcome.unwrap_or_else(|error| output::fail(&error));
    }
    let outcome = match Cli::parse().command {
        Subcommand::Run { dirs, host } => rekindle_process::host(&host, Hosting::of(dirs)),
        Subcommand::Dev { project, host, no_optimise, build } => {
            dev(&project, build, host, !no_optimise)
        }
        Subcommand::Replay { file, dirs, verify, host } => {
            let (headless, replay) = (host.headless || verify, Some((file, verify)));
            let hosting = with_game_of(".".as_ref(), Hosting::of(dirs));
            hosting
                .and_then(|it| rekindle_process::host(&HostArgs { headless, replay, ..host }, it))
        }
        Subcommand::New { path, name, mod_for: Some(game), .. } => {
            new_mod(&game, &path, name.as_deref()).map(done)
        }
        Subcommand::New { path, name, plugin, lang, mod_for: None } => {
            new(&path, name.as_deref(), plugin, lang).map(done)
        }
        Subcommand::Add { engines, project } => add(&project, &engines).map(done),
        Subcommand::Upgrade { project } => upgrade(&project).map(done),
        Subcommand::Export { project, options } => export(&project, &options).map(done),
        Subcommand::Completions { shell } => print_completions(shell).map(done),
        Subcommand::Check(args) => check::check(&args),
        Subcommand::Ctl(args) => ctl::ctl(args).map(done),
        Subcommand::Snapshot { file } => print_snapshot(&file).map(done),
    };
    outcome.unwrap_or_else(|error| output::fail(&error))
}

fn dev(path: &Path, options: BuildOptions, args: HostArgs, optimise: bool) -> Result<ExitCode> {
    // Under a debugger any code looks slow, and optimised code is hard to follow.
    let is_debugged = args.no_supervisor || args.hang_timeout.is_zero();
    let optimise = optimise && !is_debugged && !args.no_watch;
    let dev = Dev::new(path, options, Manner { json: args.json, watch: !args.no_watch, optimise })?;
    let history = args.history.or(Some(DEV_HISTORY));
    let mut hosting =
        with_game_of(dev.dir(), Hosting { home: Some(dev.dir().into()), ..Hosting::default() })?;
    hosting.dev = Some(Box::new(dev));
    rekindle_process::host(&HostArgs { history, ..args }, hosting)
}

/// Adds the game to what is hosted, if `dir` is a mod's project.
fn with_game_of(dir: &Path, hosting: Hosting) -> Result<Hosting> {
    let Some(project) = ModProject::at(&std::path::absolute(dir)?) else { return Ok(hosting) };
    let game = modding::refresh(&project)?;
    Ok(Hosting { home: Some(game.dir().into()), mods: Some(project.options(&game)), ..hosting })
}

fn new(path: &Path, name: Option<&str>, plugin: bool, lang: Language) -> Result<()> {
    let text = match project::create(path, name, plugin, lang)? {
        Created::CPlugin { name } => {
            let path = path.to_string_lossy();
            let word = shlex::try_quote(&path)?;
            format!("Made the C plugin `{name}`. Run it with:\n\n    make -C {word} run\n")
        }
        Created::Project { name } => {
            let path = path.to_string_lossy();
            let word = shlex::try_quote(&path)?;
            format!("Made the project `{name}`. Run it with:\n\n    rekindle dev {word}\n")
        }
        Created::Plugin { name, project } => {
            format!("Added the plugin `{name}` to the project in {}.\n", project.display())
        }
    };
    output::print(&output::printable(&text))
}

fn new_mod(game: &Path, path: &Path, name: Option<&str>) -> Result<()> {
    let modding::Started { name, toolchain } = modding::start(game, path, name)?;
    let path = path.to_string_lossy();
    let remark = toolchain
        .map(|it| format!(" It asks for Rust {it}, which built the game."))
        .unwrap_or_default();
    let text = format!(
        "Made the mod `{name}`.{remark} Run the game with it:\n\n    rekindle dev {}\n",
        shlex::try_quote(&path)?
    );
    output::print(&output::printable(&text))
}

fn add(path: &Path, engines: &[project::Engine]) -> Result<()> {
    let package = project::add(&project::locate(path)?, engines)?;
    engines.iter().map(|engine| engine.name()).try_for_each(|name| {
        let types = match &package {
            Some(package) => format!("`{package}` can use `rekindle_{name}_types`"),
            None => format!("a package gets its types by `rekindle-{name}-types.workspace = true`"),
        };
        output::print(&format!("The project has the module `{name}`, and {types}.\n"))
    })
}

fn upgrade(path: &Path) -> Result<()> {
    let version = env!("CARGO_PKG_VERSION");
    let text = match project::upgrade(path)? {
        Some(backup) => format!(
            "The project has Rekindle {version} now. Its former files are in {}, which you can delete.\n",
            backup.display()
        ),
        None => format!("The project has Rekindle {version} already.\n"),
    };
    output::print(&output::printable(&text))
}

fn export(path: &Path, options: &project::ExportOptions) -> Result<()> {
    let dir = project::locate(path)?;
    let exported = match ModProject::at(&dir) {
        Some(project) => {
            modding::refresh(&project).and_then(|_| project::export_mod(&project, options))?
        }
        None => project::export(&dir, options)?,
    };
    let mut text = String::from_iter(exported.warnings.iter().map(|it| format!("warning: {it}\n")));
    for file in [exported.program].into_iter().chain(exported.archive) {
        text +=
            &format!("Exported {} ({}).\n", file.display(), units::size(file.metadata()?.len()));
    }
    output::print(&output::printable(&text))
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rekindle", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

fn print_snapshot(file: &Path) -> Result<()> {
    Snapshot::read(file)?.with_outline(|outline| {
        output::print_with(|out| {
            serde_json::to_writer_pretty(&mut *out, &json::Streamed::new(outline))?;
            writeln!(out)
        })
    })?
}
