//! Tells saves from the changes that building and running cause, which would make it build for ever.
//!
//! A build script may write one of the sources anew at each run, and the game may write a file in a
//! folder that a build script reads. The system does not say who wrote a file, so each file gathers
//! doubt from what its changes go with. One that is doubted is held back, and then no longer followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use same_file::Handle;

/// With this much doubt, a file starts a build only once it has rested.
const DOUBTED: u32 = 6;
const REST: Duration = Duration::from_secs(10);
/// With this much, it starts none, until both it and the builds have rested.
const CONDEMNED: u32 = 9;
/// A change that comes so soon after a build may be the reloaded game's.
const PROMPT: Duration = Duration::from_secs(1);

/// How the host's snapshots and recordings begin.
const OWN_MAGIC: [u8; 4] = *b"RKND";

/// A file that has changed.
pub struct Changed {
    pub path: PathBuf,
    /// Whether the build names it, and does not only read the folder that it is in.
    pub is_named: bool,
}

/// What one run of cargo says of the files that changed before and during it.
pub struct Evidence {
    /// When the last build script of the project's own ended.
    pub scripts_ended: Option<SystemTime>,
    /// Whether the plugins came out as they were.
    pub had_no_effect: bool,
}

#[derive(Default)]
pub struct Echoes {
    files: BTreeMap<PathBuf, Restless>,
    last_run: Option<Instant>,
    told: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct Restless {
    doubt: u32,
    is_named: bool,
    /// Whether no run of cargo has seen its last change yet.
    is_unbuilt: bool,
    came_promptly: bool,
    last_change: Option<Instant>,
}

impl Restless {
    fn is_due(&self) -> bool {
        self.last_change.filter(|_| self.is_unbuilt).is_some_and(|since| match self.doubt {
            ..DOUBTED => true,
            DOUBTED..CONDEMNED => since.elapsed() >= REST,
            _ => false,
        })
    }
}

impl Echoes {
    /// Notes changes that were made while cargo was not running.
    pub fn note_saves(&mut self, changes: Vec<Changed>) {
        let came_promptly = self.last_run.is_some_and(|end| end.elapsed() < PROMPT);
        let has_rested = |time: Option<Instant>| time.is_none_or(|it| it.elapsed() >= REST);
        if has_rested(self.last_run) {
            self.files.retain(|_, file| !has_rested(file.last_change) || file.is_due());
        }
        for change in changes {
            let Some(file) = self.note(change) else { continue };
            file.came_promptly = came_promptly;
            if file.is_named {
                file.doubt = 0;
            }
        }
    }

    /// Notes a run of cargo, and the changes that were made during it.
    pub fn note_run(&mut self, changes: Vec<Changed>, evidence: &Evidence) {
        self.last_run = Some(Instant::now());
        let restless: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
        self.files.retain(|path, file| {
            let was_cause = file.is_due();
            file.is_unbuilt = false;
            let doubt = match file.is_named {
                _ if restless.contains(path) => return true,
                true => return false,
                false if !was_cause => return true,
                false if evidence.had_no_effect => 3,
                false if file.came_promptly => 1,
                false => return false,
            };
            file.doubt += doubt;
            true
        });
        for change in changes {
            let written = change.path.metadata().and_then(|it| it.modified()).ok();
            let by_script = written.zip(evidence.scripts_ended).is_some_and(|(it, end)| it <= end);
            let Some(file) = self.note(change) else { continue };
            // An editor may well save a source during several builds in a row.
            let doubt = if by_script {
                5
            } else if file.is_named {
                1
            } else {
                3
            };
            file.doubt = file.doubt.saturating_add(doubt);
        }
        self.warn();
    }

    /// Whether a change calls for a build now.
    pub fn is_build_due(&self) -> bool {
        self.files.values().any(Restless::is_due)
    }

    /// Whether an event for this path is no reason to look. The poll still finds a source's changes.
    pub fn ignores(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|file| !file.is_named && file.doubt >= DOUBTED)
    }

    fn note(&mut self, Changed { path, is_named }: Changed) -> Option<&mut Restless> {
        if !is_named && is_hosts_own(&path) {
            return None;
        }
        let file = self.files.entry(path).or_default();
        (file.is_named, file.is_unbuilt, file.last_change) = (is_named, true, Some(Instant::now()));
        Some(file)
    }

    fn warn(&mut self) {
        for (path, file) in self.files.iter().filter(|(_, file)| file.doubt >= DOUBTED) {
            if !self.told.insert(path.clone()) {
                continue;
            }
            let path = path.display();
            if file.is_named {
                log::warn!(
                    "{path} changes during every build, so that no longer starts another; have the \
                     build script write to `OUT_DIR`, or only when the content differs"
                );
            } else {
                log::warn!(
                    "{path} keeps starting builds, and is no longer followed while it keeps \
                     changing; a build script depends on its whole folder, so have that print \
                     `cargo::rerun-if-changed=FILE` for just the files that it reads"
                );
            }
        }
    }
}

/// Whether a file is a snapshot, a recording or the host's output.
fn is_hosts_own(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let mut magic = [0; 4];
    let has_magic = File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    (has_magic && magic == OWN_MAGIC)
        || Handle::from_path(path).is_ok_and(|file| rekindle_process::output::goes_to(&file))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EFFECTIVE: Evidence = Evidence { scripts_ended: None, had_no_effect: false };
    const IDLE: Evidence = Evidence { scripts_ended: None, had_no_effect: true };

    fn change(is_named: bool) -> Vec<Changed> {
        vec![Changed { path: "file".into(), is_named }]
    }

    /// How many runs follow a first change, if `after_run` makes the others.
    fn runs(is_named: bool, after_run: impl Fn(&mut Echoes)) -> usize {
        let mut echoes = Echoes::default();
        echoes.note_saves(change(is_named));
        (0..50)
            .take_while(|_| echoes.is_build_due().then(|| after_run(&mut echoes)).is_some())
            .count()
    }

    #[test]
    fn an_author_may_save_without_end() {
        let between_builds = |echoes: &mut Echoes| {
            echoes.note_run(Vec::new(), &IDLE);
            echoes.note_saves(change(true));
        };
        let all_the_time = |echoes: &mut Echoes| {
            echoes.note_run(change(true), &EFFECTIVE);
            echoes.note_saves(change(true));
        };
        assert_eq!([runs(true, between_builds), runs(true, all_the_time)], [50, 50]);
    }

    #[test]
    fn a_file_that_has_rested_is_followed_again() {
        let mut echoes = Echoes::default();
        echoes.files.insert("file".into(), Restless { doubt: CONDEMNED, ..Restless::default() });
        for (rested, is_due) in [(Duration::ZERO, false), (REST, true)] {
            echoes.files.values_mut().for_each(|it| it.last_change = Some(Instant::now() - rested));
            echoes.note_saves(change(false));
            assert_eq!(echoes.is_build_due(), is_due);
        }
    }

    #[test]
    fn every_kind_of_circle_ends() {
        let by_macro = |echoes: &mut Echoes| echoes.note_run(change(true), &EFFECTIVE);
        let in_each_frame = |echoes: &mut Echoes| {
            echoes.note_run(change(false), &EFFECTIVE);
            echoes.note_saves(change(false));
        };
        let after = |evidence: &'static Evidence| {
            move |echoes: &mut Echoes| {
                echoes.note_run(Vec::new(), evidence);
                echoes.note_saves(change(false));
            }
        };
        assert_eq!([runs(true, by_macro), runs(false, in_each_frame)], [6, 2]);
        assert_eq!([runs(false, after(&IDLE)), runs(false, after(&EFFECTIVE))], [2, 7]);
    }
}
