//! Running cargo.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript, Message, PackageId};
use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::{environment, sys};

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

/// `cargo build`, with artifacts as JSON on its output and diagnostics as usual on its error
/// stream.
pub fn build_command(dir: &Path) -> Command {
    let mut command = command(dir);
    command.args(["build", "--message-format=json-render-diagnostics"]);
    command
}

/// The artifact that a line of a build's output announces.
pub fn artifact(line: &str) -> Option<Artifact> {
    match serde_json::from_str(line) {
        Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
        _ => None,
    }
}

/// A line that a running build printed.
pub enum Line {
    /// Such as `Compiling glam v0.34.4`.
    Status(String),
    /// Part of an error or a warning.
    Diagnostic(String),
    /// A library or another product is ready.
    Artifact(Box<Artifact>),
    /// A build script has run, now or in an earlier build.
    Script(Box<BuildScript>),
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
            _ => Self::Diagnostic(line),
        })
    }

    fn of_stdout(line: String) -> Option<Self> {
        // Parsing the others would delay every reload.
        const MATTERS: [&str; 3] = [LOCAL, r#""linked_paths":[""#, r#""dylib""#];
        let matters = MATTERS.iter().any(|words| line.contains(words));
        match matters.then(|| serde_json::from_str(&line))?.ok()? {
            Message::CompilerArtifact(artifact) => Some(Self::Artifact(artifact.into())),
            Message::BuildScriptExecuted(script) => Some(Self::Script(script.into())),
            _ => None,
        }
    }
}

/// Whether a package is the user's own, and from no registry or repository.
pub fn is_local(package: &PackageId) -> bool {
    package.repr.contains(LOCAL)
}

/// What cargo has kept of a build script's last run.
pub struct ScriptRun {
    /// Without any, cargo runs the script after any change to its package.
    pub names_inputs: bool,
    pub ended: Option<SystemTime>,
}

impl ScriptRun {
    pub fn of(script: &BuildScript) -> Option<Self> {
        // These are the two layouts of the build folder.
        let files = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let stdout = files.iter().find(|file| file.is_file())?;
        let printed = std::fs::read(stdout).ok()?;
        let names_inputs = String::from_utf8_lossy(&printed).contains(":rerun-if-");
        // Cargo dates the other file back to the start.
        let ended = stdout.with_file_name("stderr").metadata().and_then(|it| it.modified()).ok();
        Some(Self { names_inputs, ended })
    }
}

/// A build in the background. Dropping it ends cargo and the compilers that it started.
pub struct Running {
    group: sys::Group,
    /// Closed when cargo has ended.
    pub lines: Receiver<Line>,
}

impl Running {
    pub fn start(mut command: Command) -> Result<Self> {
        command.arg("--color=always").env("CARGO_TERM_PROGRESS_WHEN", "never");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = sys::Group::spawn(&mut command).context(MISSING)?;
        let child = &mut group.leader;
        let (sender, lines) = unbounded();
        forward(child.stdout.take().expect("it is piped"), Line::of_stdout, sender.clone());
        forward(child.stderr.take().expect("it is piped"), Line::of_stderr, sender);
        Ok(Self { group, lines })
    }

    /// Waits for the end.
    pub fn succeeded(mut self) -> bool {
        self.group.leader.wait().is_ok_and(|status| status.success())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.group.leader.try_wait(), Ok(None)) {
            self.group.kill();
            let _ = self.group.leader.wait();
        }
    }
}

fn forward(pipe: impl Read + Send + 'static, parse: fn(String) -> Option<Line>, to: Sender<Line>) {
    std::thread::spawn(move || {
        let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
        let mut parsed = lines.filter_map(|line| parse(String::from_utf8_lossy(&line).into()));
        parsed.try_for_each(|line| to.send(line))
    });
}

/// The source files that cargo lists beside a library that it has built.
pub fn sources_of(library: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(library.with_extension("d")).unwrap_or_default();
    let list = text.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
    let list = list.replace("\\ ", "\0");
    list.split(' ').filter(|it| !it.is_empty()).map(|it| it.replace('\0', " ").into()).collect()
}
