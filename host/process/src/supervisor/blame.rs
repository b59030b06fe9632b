//! Finds who ended a child, tells the user, and decides how the next child differs.
//!
//! Each verdict takes something out of the game, so restarts cannot go on without end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Result, bail, ensure};
use rekindle::CodeSite;
use rekindle::loader::{Backtrace, is_copy_of, needed_by};
use rekindle_abi::ENTRY_PREFIX;
use rekindle_tools::{Event, FaultKind};
use xxhash_rust::xxh3::xxh3_128;

use super::report::{Cause, Fault, Suspect};
use super::{Journal, Session};
use crate::{output, sys};

/// A build that ends the process so often, though it is paused each time, is rejected.
const MAX_STRIKES: u32 = 3;

/// What happened, in the user's words.
struct Account {
    kind: FaultKind,
    message: String,
    backtrace: Option<String>,
}

/// Fails if there is to be no next child.
pub fn deal_with(session: &Session, fault: &Fault<'_>, status: ExitStatus) -> Result<()> {
    output::set_frame(fault.frame);
    let before = Journal::read(session)?;
    let mut stack = sys::read_stack(&session.stack());
    let private = session.folder().canonicalize()?;
    // On Windows, the libraries that a plugin needs are copied there too, under their own names.
    let in_plugin = |(file, _): &(PathBuf, u64)| {
        file.starts_with(&private) && file.to_string_lossy().contains(".build-")
    };
    let owner = stack.iter().find(|frame| in_plugin(frame)).map(|frame| frame.0.clone());
    let owner = owner.or_else(|| build_that_links(&stack, session, &before));
    // The frames beneath are the host's, whose symbols take long to read and tell little.
    if let Some(last) = stack.iter().rposition(in_plugin) {
        stack.truncate(last + 1);
    }
    let mut account = Account::new(&fault.cause, status, stack);

    let Some(mut culprit) = culprit(fault, owner.as_deref(), &before) else {
        let Account { kind, message, backtrace } = account;
        let (did, stack) = (kind.past_tense(), backtrace.unwrap_or_default());
        bail!("{}", format!("the host {did} outside any plugin: {message}\n{stack}").trim_end());
    };
    let is_running = |build| before.builds.iter().any(|kept| kept.hash as u64 == build);
    culprit.leaving |=
        culprit.newcomer.is_none() && culprit.build.is_some_and(|it| !is_running(it));
    if let Some(asset) = fault.asset.as_ref().filter(|_| culprit.what == CodeSite::LOADER) {
        account.message += &format!(", while it loaded `{asset}`");
    }
    if fault.quitting {
        account.tell_fault(&culprit, "");
        bail!("`{}` kept the game from ending in good order", culprit.module);
    }
    let mut journal = before.clone();
    journal.builds.retain(|build| !build.replaced);
    sentence(&culprit, &account, &mut journal);
    ensure!(
        !before.recovering || journal != before,
        "the game cannot recover: `{}` fails at each start",
        culprit.module
    );
    (journal.recovering, journal.renewal) = (true, None);
    journal.write(session)
}

/// For a thread that runs only a native library's code: the copy of a running build that links that
/// library. Those that all plugins link, such as the C library, tell nothing.
fn build_that_links(
    stack: &[(PathBuf, u64)],
    session: &Session,
    journal: &Journal,
) -> Option<PathBuf> {
    let on_stack = stack.iter().filter_map(|(file, _)| file.file_name()?.to_str());
    let on_stack: Vec<_> = on_stack.filter(|name| !sys::is_runtime_library(name)).collect();
    // A library's file may have a longer version than the name that it is linked by.
    let is_on_stack = |needed: &String| {
        let needed = Path::new(needed).file_name().unwrap_or_default().to_string_lossy();
        on_stack.iter().any(|name| name.starts_with(&*needed))
    };
    let mut copies = journal.builds.iter().map(|kept| session.build(kept.hash));
    copies.find(|copy| needed_by(copy, ENTRY_PREFIX).is_ok_and(|all| all.iter().any(is_on_stack)))
}

/// `owner` is the private copy of the innermost plugin on the stack of the thread that failed.
fn culprit<'a>(fault: &Fault<'a>, owner: Option<&Path>, journal: &Journal) -> Option<Suspect<'a>> {
    if fault.on_main_thread && fault.current.is_some() {
        return fault.current.clone();
    }
    let Some(owner) = owner else {
        let is_hang = matches!(fault.cause, Cause::Hang(_));
        let suspect = fault.opening.as_ref().or(fault.loading.as_ref().filter(|_| is_hang));
        return suspect.filter(|_| !fault.on_main_thread).cloned();
    };
    // The copy of a build that has been closed, or never can be, is deleted.
    let hash = fs::read(owner).ok().map(|bytes| xxh3_128(&bytes));
    let kept = journal.builds.iter().find(|kept| Some(kept.hash) == hash);
    // A worker, or a thread of its own, may have failed on behalf of code that is known.
    let is_it = |suspect: &&Suspect<'_>| match (suspect.newcomer, suspect.build) {
        (Some(newcomer), _) => Some(newcomer) == hash,
        (None, Some(build)) => Some(build) == hash.map(|hash| hash as u64),
        (None, None) => kept.is_some_and(|kept| kept.is_from(&suspect.source)),
    };
    let known = [&fault.opening, &fault.loading, &fault.current].into_iter().flatten().find(is_it);
    let successor = || journal.builds.iter().find(|it| is_copy_of(owner, it.source.as_ref()));
    let file_name = || owner.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Some(known.cloned().unwrap_or_else(|| Suspect {
        module: kept.or_else(successor).map_or_else(file_name, |it| it.module.clone()).into(),
        what: if fault.on_main_thread { "callback" } else { "thread" }.into(),
        leaving: kept.is_none(),
        source: kept.map_or(owner, |kept| kept.source.as_ref()).to_owned().into(),
        newcomer: hash.filter(|_| kept.is_none()),
        build: None,
    }))
}

fn sentence(culprit: &Suspect<'_>, account: &Account, journal: &mut Journal) {
    let kept = journal.builds.iter_mut().find(|kept| kept.is_from(&culprit.source));
    match (kept, culprit.newcomer) {
        (Some(kept), _) if culprit.leaving => {
            account.tell_fault(culprit, ", in the old build as it was leaving");
            if culprit.build.is_none_or(|build| build == kept.hash as u64) {
                kept.replaced = true;
                journal.faulted.remove(&kept.module);
            }
        }
        (None, newcomer) if culprit.leaving => {
            account.tell_fault(culprit, ", in a build that was not in use");
            if let Some(hash) = newcomer {
                journal.refuse(hash, Some(account.reason(culprit)));
            }
        }
        (_, Some(hash)) => reject(&culprit.source, hash, account.reason(culprit), journal),
        (kept, None) => {
            account.tell_fault(culprit, "");
            journal.faulted.insert(culprit.module.to_string(), account.message.clone());
            journal.barred.insert(culprit.module.to_string(), culprit.what.to_string());
            let Some(kept) = kept else { return };
            kept.strikes += 1;
            if kept.strikes == MAX_STRIKES {
                let reason = format!(
                    "it has ended the game's process {MAX_STRIKES} times, though it was paused; \
                     mend it, or try again with `rekindle ctl reload`"
                );
                reject(&culprit.source, kept.hash, reason, journal);
                journal.faulted.remove(&*culprit.module);
            }
        }
    }
}

fn reject(path: &Path, hash: u128, reason: String, journal: &mut Journal) {
    output::emit(&Event::Rejected { path: path.to_owned(), reason: reason.clone() });
    journal.problems.insert(path.display().to_string(), reason.clone());
    journal.refuse(hash, Some(reason));
}

impl Account {
    fn new(cause: &Cause<'_>, status: ExitStatus, stack: Vec<(PathBuf, u64)>) -> Self {
        let (kind, message) = match cause {
            Cause::Crash(text) => (FaultKind::Crash, text.to_string()),
            Cause::Exit => {
                (FaultKind::Crash, format!("the process exited ({status}) without `app.exit`"))
            }
            Cause::Hang(limit) => (
                FaultKind::Hang,
                format!("no return after {limit:?}; if it is only slow, raise `--hang-timeout`"),
            ),
        };
        let backtrace = Some(Backtrace::from_places(stack).resolve()).filter(|it| !it.is_empty());
        Self { kind, message, backtrace }
    }

    fn tell_fault(&self, culprit: &Suspect<'_>, remark: &str) {
        output::emit(&Event::Faulted {
            module: culprit.module.to_string(),
            system: culprit.what.to_string(),
            kind: self.kind,
            message: format!("{}{remark}", self.message),
            location: None,
            backtrace: self.backtrace.clone(),
        });
    }

    fn reason(&self, culprit: &Suspect<'_>) -> String {
        let (did, stack) = (self.kind.past_tense(), self.backtrace.as_deref().unwrap_or_default());
        format!("it {did} in `{}`: {}\n{stack}", culprit.what, self.message).trim_end().to_owned()
    }
}
