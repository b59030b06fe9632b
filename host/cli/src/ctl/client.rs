//! `rekindle ctl`.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rekindle_process::output;
use rekindle_tools::control::sys::{self, Stream};
use rekindle_tools::control::{self, Command, Outcome, Reply};
use serde::Deserialize;

use super::text;

/// How long `quit` waits for the socket to go, once the game's process has ended.
const CLEARING_UP: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct CtlArgs {
    /// The host's socket; needed where several hosts run
    #[arg(long, value_name = "PATH", global = true)]
    pub control: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

pub fn ctl(CtlArgs { control, json, mut command }: CtlArgs) -> Result<()> {
    if let Command::Save { file } | Command::Load { file } | Command::Screenshot { file, .. } =
        &mut command
    {
        *file = std::path::absolute(&file)?;
    }
    let path = control.map_or_else(control::find, Ok)?;
    let stream = sys::connect(&path)
        .with_context(|| format!("no host is listening at {}", path.display()))?;
    let result = exchange(&stream, &command)?;
    if matches!(command, Command::Quit) {
        wait_for_exit(&stream, &path);
    }
    output::print(&if json { format!("{result}\n") } else { text::describe(&command, &result) })
}

fn exchange(mut stream: &Stream, command: &Command) -> Outcome {
    let request = serde_json::to_string(command)? + "\n";
    // A host that turns a client away says why, so the reply counts for more than these errors.
    let _ = stream.write_all(request.as_bytes());
    let mut line = String::new();
    let _ = BufReader::new(stream).read_line(&mut line);
    ensure!(
        line.ends_with('\n'),
        "the game's process ended before it answered; the host's output says why"
    );
    let mut reader = serde_json::Deserializer::from_str(&line);
    // The host has its own limit on how deeply values nest.
    reader.disable_recursion_limit();
    Reply::deserialize(&mut reader).context("the reply is not a Rekindle host's")?.into()
}

fn wait_for_exit(mut stream: &Stream, socket: &Path) {
    let _ = io::copy(&mut stream, &mut io::sink());
    let start = Instant::now();
    while sys::is_socket(socket) && start.elapsed() < CLEARING_UP {
        std::thread::sleep(Duration::from_millis(2));
    }
}
