//! Runs the compiler on the units that have changed, in the order of their needs.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Instant;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use crossbeam_channel::{Sender, unbounded};
use rekindle_process::sys::Group;
use serde::Deserialize;

use super::unit::Unit;
use crate::project::cargo::is_link_command;
use crate::project::diagnostics::Diagnostics;
use crate::project::progress::{Progress, Stopped};
use crate::project::run::BuildRun;
use crate::project::tool::Tool;

/// The errors that say that a library is missing or does not fit, which is for cargo to mend.
const ABOUT_LIBRARIES: [&str; 8] =
    ["E0460", "E0461", "E0462", "E0463", "E0464", "E0514", "E0519", "E0786"];

/// How the compilers have done. A later one is worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Compiled,
    /// The source has errors.
    Failed,
    /// Something else went wrong.
    InDoubt,
}

/// What a compiler has printed.
enum Message {
    Diagnostic(Box<Diagnostic>),
    /// What a macro has printed.
    Text(String),
    Linking(Instant),
    /// It has written this file.
    Wrote(PathBuf),
    End,
}

struct Compiler {
    tool: Tool,
    diagnostics: Vec<Diagnostic>,
}

/// Compiles the dirty units into `folder`, and notes in `run` what is said of them.
///
/// A plugin is done once it is linked. Its compiler then has an `rlib` to write and files to delete, and is left
/// `finishing`.
pub fn compile(
    units: &mut [Unit],
    folder: &Path,
    finishing: &mut Vec<Tool>,
    run: &mut BuildRun,
    progress: &mut Progress<'_>,
) -> Result<Verdict, Stopped> {
    // With only one for each processor, the last compilers would leave the others idle.
    let jobs = 3 * std::thread::available_parallelism().map_or(1, NonZero::get);
    let (sender, messages) = unbounded();
    let mut running = BTreeMap::new();
    let mut verdict = Verdict::Compiled;
    loop {
        while verdict == Verdict::Compiled
            && running.len() < jobs
            && let Some(at) =
                (0..units.len()).find(|at| !running.contains_key(at) && is_due(units, *at))
        {
            let Some(tool) = start(units, at, folder, sender.clone()) else {
                return Ok(Verdict::InDoubt);
            };
            progress.note(units[at].announcement());
            run.compiled.extend(units[at].package_folder());
            running.insert(at, Compiler { tool, diagnostics: Vec::new() });
        }
        if running.is_empty() {
            return Ok(verdict);
        }
        let (at, message) = progress.next(&messages)?;
        let Some(compiler) = running.get_mut(&at) else { continue };
        let is_linked = match message {
            Message::Wrote(file) if is_final_product(units, at, &file) => true,
            Message::End => false,
            message => {
                note(message, compiler, run);
                continue;
            }
        };
        let Compiler { tool, diagnostics } = running.remove(&at).expect("it was there just now");
        let has_succeeded = if is_linked {
            finishing.push(tool);
            true
        } else {
            tool.succeeded()
        };
        verdict = verdict.max(conclude(has_succeeded, diagnostics, &mut units[at], folder, run));
    }
}

fn note(message: Message, compiler: &mut Compiler, run: &mut BuildRun) {
    match message {
        Message::Diagnostic(diagnostic) => compiler.diagnostics.push(*diagnostic),
        Message::Text(line) => run.remarks.extend([&line, "\n"]),
        Message::Linking(began) => run.linking = Some(began),
        Message::Wrote(_) | Message::End => {}
    }
}

/// Whether a file is a unit's dynamic library, and nothing else of that unit is needed.
fn is_final_product(units: &[Unit], at: usize, file: &Path) -> bool {
    units[at].library_name().is_some_and(|name| file.ends_with(name))
        && !units.iter().any(|other| other.needs(&units[at]))
}

fn is_due(units: &[Unit], at: usize) -> bool {
    units[at].is_dirty && !units.iter().any(|other| other.is_dirty && units[at].needs(other))
}

fn start(units: &[Unit], at: usize, folder: &Path, to: Sender<(usize, Message)>) -> Option<Tool> {
    let rebuilt = Vec::from_iter(units.iter().filter(|unit| unit.is_ours));
    let command = units[at].command(folder.to_str()?, &rebuilt);
    let of_stdout =
        move |line: String| is_link_command(&line).then(|| (at, Message::Linking(Instant::now())));
    let of_stderr = move |line| Some((at, read_stderr(line)?));
    Tool::start(command, Group::spawn, (of_stdout, of_stderr), (at, Message::End), to).ok()
}

fn read_stderr(line: String) -> Option<Message> {
    if !line.starts_with(r#"{"$message_type":"#) {
        return Some(Message::Text(line));
    }
    #[derive(Deserialize)]
    struct Written {
        artifact: PathBuf,
    }
    if let Ok(Written { artifact }) = serde_json::from_str(&line) {
        return Some(Message::Wrote(artifact));
    }
    let diagnostic: Diagnostic = serde_json::from_str(&line).ok()?;
    // Cargo leaves out the compiler's sums, and gives its own.
    let text = &diagnostic.message;
    let is_sum = text.starts_with("aborting due to")
        || text.ends_with("warning emitted")
        || text.ends_with("warnings emitted");
    (!is_sum).then(|| Message::Diagnostic(diagnostic.into()))
}

fn conclude(
    has_succeeded: bool,
    diagnostics: Vec<Diagnostic>,
    unit: &mut Unit,
    folder: &Path,
    run: &mut BuildRun,
) -> Verdict {
    let verdict = if has_succeeded {
        (unit.is_dirty, unit.is_ours) = (false, true);
        unit.read_sources(folder).map_or(Verdict::InDoubt, |()| Verdict::Compiled)
    } else if are_about_the_source(&diagnostics) {
        run.remarks += &Diagnostics::could_not_compile(&unit.package, &diagnostics);
        Verdict::Failed
    } else {
        Verdict::InDoubt
    };
    run.diagnostics.replace(&unit.root, &unit.package, diagnostics);
    verdict
}

fn are_about_the_source(diagnostics: &[Diagnostic]) -> bool {
    let errors = Vec::from_iter(diagnostics.iter().filter(|it| it.level == DiagnosticLevel::Error));
    let is_about_a_library = |error: &Diagnostic| {
        error.code.as_ref().is_some_and(|it| ABOUT_LIBRARIES.contains(&&*it.code))
    };
    !errors.is_empty() && errors.iter().all(|it| !it.spans.is_empty() && !is_about_a_library(it))
}
