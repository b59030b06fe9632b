//! Running cargo.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message, PackageId};
use crossbeam_channel::{Receiver, unbounded};
use rekindle_process::environment;
use rekindle_process::sys::Group;

use super::tool::Tool;

pub const MISSING: &str = "cargo could not be run (it comes with Rust, from https://rustup.rs)";

/// What the id of a local package has in it.
const LOCAL: &str = "path+file:";

/// Which plugins of a project to build, and how.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Building")]
pub struct BuildOptions {
    /// Take this plugin package, in place of all in the project (may be repeated)
    #[arg(short, long, value_name = "NAME")]
    pub package: Vec<String>,
    /// Leave this plugin package out (may be repeated)
    #[arg(long, value_name = "NAME")]
    pub exclude: Vec<String>,
    /// Features to switch on, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Switch on all of the plugins' features
    #[arg(long)]
    pub all_features: bool,
    /// Switch off the plugins' default features
    #[arg(long)]
    pub no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile")]
    pub release: bool,
    /// Build with this Cargo profile
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

impl BuildOptions {
    /// The profile that was asked for, if any.
    pub(super) fn profile(&self) -> Option<&str> {
        self.profile.as_deref().or(self.release.then_some("release"))
    }

    /// The options for cargo that choose features.
    pub(super) fn feature_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from_iter(self.features().map(|it| format!("--features={it}")));
        arguments.extend(self.all_features.then(|| "--all-features".into()));
        arguments.extend(self.no_default_features.then(|| "--no-default-features".into()));
        arguments
    }

    pub(super) fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty())
    }
}

/// What cargo printed when it failed, with its colours.
#[derive(Debug)]
pub struct Refusal(pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(plain(&self.0).trim_end().trim_start_matches("error: "))
    }
}

impl std::error::Error for Refusal {}

/// `text` without its colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Cargo as the user would get it in `dir`, with that folder's configuration and toolchain.
pub fn command(dir: &Path) -> Command {
    let mut command = Command::new("cargo");
    run_as_user(&mut command, dir);
    command
}

/// What `rustc --version` says in `dir`.
pub fn compiler_version(dir: &Path) -> Option<String> {
    let mut command = Command::new("rustc");
    run_as_user(&mut command, dir);
    Some(String::from_utf8(command.arg("--version").output().ok()?.stdout).ok()?.trim().into())
}

/// Has one of Rust's tools run as the user would get it in `dir`.
pub fn run_as_user(command: &mut Command, dir: &Path) {
    command.current_dir(dir).stdin(Stdio::null());
    environment::take_from(command);
    // Under `cargo run`, this variable names the toolchain that built us, and would outrank the
    // project's `rust-toolchain.toml`.
    if environment::users("CARGO_MANIFEST_DIR").is_some() {
        command.env_remove("RUSTUP_TOOLCHAIN");
    }
}

/// The folders in which a build script has the linker look.
pub fn searched_folders(script: &BuildScript) -> impl Iterator<Item = &Path> {
    // A path may come after its kind, as in `native=/path`.
    let paths = script.linked_paths.iter().map(|path| path.as_str());
    paths.map(|path| Path::new(path.split_once('=').map_or(path, |it| it.1)))
}

/// A line that a running build printed.
pub enum Line {
    /// Such as `Compiling glam v0.34.4`.
    Status(String),
    /// Part of an error or a warning of cargo's own.
    Remark(String),
    /// An error or a warning of the compiler's.
    Diagnostic(Box<CompilerMessage>),
    /// The linker has been started on a plugin.
    Linking(Instant),
    /// A library or another product is ready.
    Artifact(Box<Artifact>),
    /// A build script has run, now or in an earlier build.
    Script(Box<BuildScript>),
    /// Nothing more will come.
    End,
}

impl Line {
    fn of_stderr(line: String) -> Option<Self> {
        const VERBS: &[&str] = &[
            "Adding",
            "Blocking",
            "Compiling",
            "Downloaded",
            "Downloading",
            "Fresh",
            "Locking",
            "Removing",
            "Running",
            "Updating",
        ];
        // Cargo aligns its verbs to the right of the first twelve columns.
        Some(match plain(&line).get(..12).map(str::trim_start) {
            Some("Finished") => return None,
            Some(verb) if VERBS.contains(&verb) => Self::Status(line),
            _ => Self::Remark(line),
        })
    }

    fn of_stdout(line: String) -> Option<Self> {
        if is_link_command(&line) {
            return Some(Self::Linking(Instant::now()));
        }
        // Parsing the others would delay every reload.
        const MATTERS: [&str; 4] =
            [LOCAL, r#""linked_paths":[""#, r#""dylib""#, r#""compiler-message""#];
        let matters = MATTERS.iter().any(|words| line.contains(words));
        match matters.then(|| serde_json::from_str(&line))?.ok()? {
            Message::CompilerArtifact(artifact) => Some(Self::Artifact(artifact.into())),
            Message::CompilerMessage(message) => Some(Self::Diagnostic(message.into())),
            Message::BuildScriptExecuted(script) => Some(Self::Script(script.into())),
            _ => None,
        }
    }
}

/// Whether a line is what `--print=link-args` has rustc print, just before it runs the linker.
pub fn is_link_command(line: &str) -> bool {
    !line.starts_with('{') && (line.contains(r#" "-o" "#) || line.contains(r#""/OUT:"#))
}

/// Whether a package is the user's own, and from no registry or repository.
pub fn is_local(package: &PackageId) -> bool {
    package.repr.contains(LOCAL)
}

/// What cargo has kept of a build script's last run.
pub struct ScriptRun {
    /// Without any, cargo runs the script after any change to its package.
    pub names_inputs: bool,
    /// The files and folders among them, from its package's folder.
    pub files: Vec<PathBuf>,
    pub ended: Option<SystemTime>,
}

impl ScriptRun {
    pub fn of(script: &BuildScript) -> Option<Self> {
        // These are the two layouts of the build folder.
        let files = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let stdout = files.iter().find(|file| file.is_file())?;
        let printed = std::fs::read(stdout).ok()?;
        let printed = String::from_utf8_lossy(&printed);
        let names_inputs = printed.contains(":rerun-if-");
        let named = printed.lines().filter_map(|line| line.split_once(":rerun-if-changed="));
        let files = named.map(|(_, file)| file.trim().into()).collect();
        // Cargo dates the other file back to the start.
        let ended = stdout.with_file_name("stderr").metadata().and_then(|it| it.modified()).ok();
        Some(Self { names_inputs, files, ended })
    }
}

/// Starts a `cargo build` by `spawn`, and gives its lines.
pub fn start(
    mut command: Command,
    spawn: fn(&mut Command) -> std::io::Result<Group>,
) -> Result<(Tool, Receiver<Line>)> {
    command.args(["--message-format=json-diagnostic-rendered-ansi", "--color=always"]);
    command.env("CARGO_TERM_PROGRESS_WHEN", "never");
    let (sender, lines) = unbounded();
    let tool = Tool::start(command, spawn, (Line::of_stdout, Line::of_stderr), Line::End, sender);
    Ok((tool.context(MISSING)?, lines))
}

/// The source files that cargo lists beside a library that it has built.
pub fn sources_of(library: &Path) -> Vec<PathBuf> {
    sources_in(&library.with_extension("d")).unwrap_or_default()
}

/// The source files in a dep-info file, which cargo and rustc write as a rule for `make`.
pub fn sources_in(dep_info: &Path) -> Option<Vec<PathBuf>> {
    let text = std::fs::read_to_string(dep_info).ok()?;
    let list = text.lines().next()?.split_once(": ")?.1.replace("\\ ", "\0");
    let files = list.split(' ').filter(|it| !it.is_empty());
    Some(files.map(|it| it.replace('\0', " ").into()).collect())
}
