//! Runs a trial in a child process, and makes sense of however that ends.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{RecvTimeoutError, unbounded};
use rekindle_process::sys::LIBRARY_PATH;

use super::describe::Plugin;
use super::report::{Step, Verdict};
use super::trial::Trial;
use super::wire::{LAST_WORDS, Message};

/// The variable that holds a child's trial.
const TRIAL: &str = "REKINDLE_CHECK_TRIAL";

pub struct TrialResult {
    pub plugin: Option<Plugin>,
    pub steps: Vec<Step>,
}

/// The trial that this process was started for, if it is a child.
pub fn assignment() -> Result<Option<Trial>> {
    let trial = std::env::var(TRIAL).ok().map(|text| serde_json::from_str(&text));
    trial.transpose().with_context(|| format!("{TRIAL} is for `check` itself; unset it"))
}

/// Kills the child if one step takes longer than `limit`, unless that is zero.
pub fn run(trial: &Trial, limit: Duration) -> Result<TrialResult> {
    let assignment = serde_json::to_string(trial).context("rename it, or its folder")?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).stdin(Stdio::null()).stdout(Stdio::piped());
    command.env(TRIAL, assignment).env("REKINDLE_RUNTIME_DIR", &trial.scratch);
    rekindle_process::sys::make_room_for_thread_locals(&mut command);
    if let Some(game) = &trial.game {
        // The libraries that its plugins link are beside its executable.
        let others = std::env::var_os(LIBRARY_PATH);
        let folders =
            [game.clone()].into_iter().chain(others.iter().flat_map(std::env::split_paths));
        command.envs(std::env::join_paths(folders).map(|all| (LIBRARY_PATH, all)));
    }
    let mut child = command.spawn().context("a process for the plugin could not be started")?;

    let (pipe, (sender, lines)) = (child.stdout.take().expect("it is piped"), unbounded());
    std::thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let deadline = || Instant::now().checked_add(limit).filter(|_| !limit.is_zero());
    let (mut plugin, mut steps, mut until) = (None, Vec::<Step>::new(), deadline());
    let (mut site, mut process_end, mut done) = (None, None, false);
    loop {
        let line = match until {
            Some(until) if until <= Instant::now() => Err(RecvTimeoutError::Timeout),
            Some(until) => lines.recv_deadline(until),
            None => lines.recv().map_err(Into::into),
        };
        let line = match line {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                let place = site.map(|what| format!(", and was in `{what}`")).unwrap_or_default();
                let hint = "if it is only slow, raise `--timeout`";
                process_end
                    .get_or_insert(format!("it had not finished after {limit:?}{place}; {hint}"));
                child.kill()?;
                break;
            }
        };
        match serde_json::from_str(&line) {
            Ok(Message::Step(name)) => {
                steps.push(Step::of(&name, Vec::new()));
                until = deadline();
            }
            Ok(Message::Finding(finding)) => latest(&mut steps).add(finding),
            Ok(Message::Plugin(described)) => plugin = Some(*described),
            Ok(Message::Running(what)) => site = what,
            Ok(Message::Done) => done = true,
            Err(_) => process_end = process_end.or(line.strip_prefix(LAST_WORDS).map(Into::into)),
        }
    }
    let status = child.wait()?;
    if process_end.is_some() || !done || !status.success() {
        let process_end =
            process_end.unwrap_or_else(|| format!("its process ended early, with {status}"));
        latest(&mut steps).add(Verdict::Failed.because(process_end));
    }
    Ok(TrialResult { plugin, steps })
}

fn latest(steps: &mut Vec<Step>) -> &mut Step {
    if steps.is_empty() {
        steps.push(Step::of("start", Vec::new()));
    }
    steps.last_mut().expect("there is one")
}
