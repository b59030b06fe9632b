//! The thread that does all that is slow about a plugin: it copies, checks and opens the file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, at, bounded, never, select_biased};
use rekindle_abi::ENTRY_PREFIX;
use rekindle_loader::{
    Change, FileError, LibraryFile, PrivateDir, Watcher, is_plugin_of, scan_plugins,
};

use super::carry_over::{Recall, Recalled, Spent};
use super::optimised::Optimised;
use crate::code::activity::{Activity, BuildStatus, CodeSite};
use crate::code::logging::say;
use crate::code::{Library, failure};

/// How long a file may stay incomplete before it is rejected.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long a file may be missing, as it is while a tool replaces it, before its module goes.
const GRACE: Duration = Duration::from_secs(1);
/// The age from which a further write is sure to give a file another time, on any file system.
const REST: Duration = Duration::from_secs(2);
/// How many files are copied ahead of the one that is being opened.
const AHEAD: usize = 4;

pub enum StagerCommand {
    /// Whose staging thread this is. It comes first.
    Serve(Activity),
    /// Open another process's builds, and say `Done`. It is obeyed before any file is looked at.
    Recall(Recall),
    /// Stage the files that are there, and say `Done` once each is dealt with.
    Load,
    /// Stage one file or all now, even with the bytes that they had, and say `Done`.
    Reload(Option<PathBuf>),
    Files(Vec<PathBuf>),
    Dirs(Vec<PathBuf>),
    /// Open a file as the optimised build of a library.
    Optimised {
        file: PathBuf,
        original: Arc<Library>,
    },
    /// Whether a fresh process can take over. If so, say `Spent` where that would help.
    Renewable(bool),
    /// Run the destructors of libraries that have been dropped.
    Wake,
    Stop,
}

pub enum News {
    Staged(PathBuf, Arc<Library>, PrivateCopy),
    Bad {
        path: PathBuf,
        reason: String,
        not_a_plugin: bool,
    },
    Gone(PathBuf),
    Optimised(Optimised),
    /// This process cannot take in a build that a fresh one could.
    Spent(Spent),
    Done,
}

/// The file that a library was opened from. It is there for as long as the library is.
pub struct PrivateCopy {
    pub path: PathBuf,
    pub hash: u128,
}

pub type Waker = Arc<Mutex<Option<Box<dyn Fn() + Send + Sync>>>>;

/// What was last reported of a file, so that nothing is reported twice.
#[derive(PartialEq)]
enum Seen {
    Bytes(u128),
    /// These bytes could not be opened. The cause may be in a library that they link, so they are tried
    /// again when a linker writes them anew.
    Unopened(u128, Stamp),
    Bad(String, Stamp),
}

/// A file's length and when it was written.
type Stamp = Option<(u64, SystemTime)>;
type Copied = (Stamp, Result<LibraryFile, FileError>);

fn stamp_of(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)))
}

fn copy(private: &Arc<PrivateDir>, path: &Path) -> Copied {
    (stamp_of(path), LibraryFile::stage(private, path, ENTRY_PREFIX))
}

pub struct Stager {
    private: Arc<PrivateDir>,
    dirs: Vec<PathBuf>,
    watching: bool,
    watcher: Option<Watcher>,
    offered: BTreeSet<PathBuf>,
    /// Those of them that were at rest when they were last offered, as they were then.
    at_rest: BTreeMap<PathBuf, Stamp>,
    activity: Activity,
    seen: BTreeMap<PathBuf, Seen>,
    /// The files that are incomplete or missing, and when that becomes final.
    doubtful: BTreeMap<PathBuf, Instant>,
    /// Whether a `Done` is due once no file is in doubt.
    loading: bool,
    news: Vec<News>,
    recalled: Recalled,
    renewable: bool,
    spent: Option<Spent>,
}

impl Stager {
    pub fn new(private: Arc<PrivateDir>, dirs: Vec<PathBuf>, watching: bool) -> Self {
        let (offered, activity, seen, doubtful, news) = Default::default();
        Self {
            private,
            dirs,
            watching,
            watcher: None,
            offered,
            at_rest: BTreeMap::new(),
            activity,
            seen,
            doubtful,
            loading: false,
            news,
            recalled: Recalled::default(),
            renewable: false,
            spent: None,
        }
    }

    pub fn run(
        mut self,
        commands: &Receiver<StagerCommand>,
        out: &Sender<Vec<News>>,
        waker: &Waker,
    ) {
        failure::host_this_thread();
        let mut serving = false;
        let mut early = Vec::new();
        loop {
            let changes =
                self.watcher.as_ref().map_or_else(never, |watcher| watcher.changes().clone());
            let deadline = self.doubtful.values().min().map_or_else(never, |&first| at(first));
            select_biased! {
                recv(commands) -> command => match command {
                    Ok(StagerCommand::Stop) | Err(_) => return,
                    Ok(StagerCommand::Serve(activity)) => {
                        (self.activity, serving) = (activity, true);
                        self.watch();
                        early.drain(..).for_each(|command| self.obey(command));
                    }
                    Ok(command) if serving => self.obey(command),
                    Ok(command @ StagerCommand::Recall(_)) => early.insert(0, command),
                    Ok(command) => early.push(command),
                },
                recv(changes) -> changes => self.follow(changes.unwrap_or_default()),
                recv(deadline) -> _ => {
                    let due = self.doubtful.iter().filter(|(_, deadline)| **deadline <= Instant::now());
                    due.map(|(path, _)| path.clone()).collect::<Vec<_>>().iter().for_each(|path| self.stage(path, true));
                }
            }
            if self.loading && self.doubtful.is_empty() {
                self.loading = false;
                self.news.push(News::Done);
            }
            if let Some(spent) = &self.spent {
                // Builds that belong together must not come in one without the other.
                self.news.retain(|news| matches!(news, News::Done));
                self.news.insert(0, News::Spent(spent.clone()));
            }
            if !self.news.is_empty() {
                let _ = out.send(std::mem::take(&mut self.news));
                waker.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|wake| wake());
            }
            rekindle_loader::run_retired_destructors();
        }
    }

    fn watch(&mut self) {
        let watch = self.watching && !self.dirs.is_empty();
        self.watcher = watch.then(|| Watcher::of_plugins(&self.dirs));
    }

    fn obey(&mut self, command: StagerCommand) {
        match command {
            StagerCommand::Recall(Recall { builds, refusals }) => {
                self.recalled.refusals = refusals;
                for build in builds {
                    // If the copy is of no use, the file is looked at like any other.
                    let staged = LibraryFile::stage_as(
                        &self.private,
                        &build.file,
                        &build.source,
                        ENTRY_PREFIX,
                    );
                    if let Ok(file) = staged {
                        self.open(file, None);
                    }
                    self.recalled.homeless.insert(build.source);
                }
                self.recalled.settle_in(&self.dirs);
                self.news.push(News::Done);
                // `Load` will list the folders itself, and each look at a file copies it.
                if let Some(watcher) = self.watcher.as_ref().filter(|_| !self.seen.is_empty()) {
                    let _ = watcher.changes().recv_timeout(GRACE);
                }
            }
            StagerCommand::Load => {
                self.loading = true;
                // The watcher's first batch is a listing too, and takes the place of another.
                match self
                    .watcher
                    .as_ref()
                    .filter(|_| self.seen.is_empty())
                    .and_then(|w| w.changes().recv_timeout(GRACE).ok())
                {
                    Some(changes) => self.follow(changes),
                    None => self.stage_all(),
                }
            }
            StagerCommand::Reload(only) => {
                self.follow_linked_libraries();
                for path in only.map_or_else(|| self.all_files(), |path| BTreeSet::from([path])) {
                    self.recalled.forget_refusal(&path);
                    let known =
                        self.seen.insert(path.clone(), Seen::Bad(String::new(), None)).is_some();
                    if known || path.exists() {
                        self.stage(&path, true);
                    } else {
                        self.seen.remove(&path);
                    }
                }
                self.news.push(News::Done);
            }
            StagerCommand::Renewable(renewable) => {
                self.renewable = renewable;
                if self.spent.take_if(|_| !renewable).is_some() {
                    // Any of these may have been held back.
                    self.seen.values_mut().for_each(|seen| *seen = Seen::Bad(String::new(), None));
                    self.stage_all();
                }
            }
            StagerCommand::Files(files) => {
                self.offered = files.into_iter().collect();
                self.recalled.homeless.clear();
                self.drop_strays();
                let changed = self.changed_offers();
                self.stage_each(&changed);
            }
            StagerCommand::Dirs(dirs) => {
                self.dirs = dirs;
                self.recalled.settle_in(&self.dirs);
                self.drop_strays();
                self.watch();
                self.stage_all();
            }
            StagerCommand::Optimised { file, original } => {
                let path = original.source();
                let staged = LibraryFile::stage_as(&self.private, &file, path, ENTRY_PREFIX);
                let site = CodeSite::intern("", "open", BuildStatus::Arriving, Some(path));
                let opened = staged.map_err(|error| error.to_string()).and_then(|file| {
                    self.activity.0.staging.set_newcomers(vec![(path.into(), file.hash())]);
                    let open = || Library::open(file, Some(Arc::clone(&original)));
                    self.activity.0.staging.during(site, open)
                });
                self.news.push(News::Optimised(Optimised { original, opened }));
            }
            StagerCommand::Serve(_) | StagerCommand::Wake | StagerCommand::Stop => {}
        }
    }

    /// The offered files that may differ from what was seen of them. A build seldom changes all, and each look
    /// at one copies it.
    fn changed_offers(&mut self) -> Vec<PathBuf> {
        let before = std::mem::take(&mut self.at_rest);
        let mut changed = Vec::new();
        for path in &self.offered {
            let stamp = stamp_of(path);
            let was_opened = matches!(self.seen.get(path), Some(Seen::Bytes(_)));
            if !was_opened || before.get(path) != Some(&stamp) {
                changed.push(path.clone());
            }
            if stamp.is_some_and(|(_, written)| written.elapsed().is_ok_and(|age| age > REST)) {
                self.at_rest.insert(path.clone(), stamp);
            }
        }
        changed
    }

    fn all_files(&self) -> BTreeSet<PathBuf> {
        let known = self.seen.keys().chain(&self.offered).cloned();
        known.chain(scan_plugins(&self.dirs)).collect()
    }

    fn stage_all(&mut self) {
        for dir in self.dirs.iter().filter(|dir| !self.watching && !dir.is_dir()) {
            say!(warn, target: "rekindle", "there is no folder {}, so it has no plugins", dir.display());
        }
        self.stage_each(&Vec::from_iter(self.all_files()));
    }

    /// Lets go of the files that are neither offered nor in one of the folders.
    fn drop_strays(&mut self) {
        let belongs = |path: &PathBuf| {
            self.offered.contains(path)
                || self.recalled.homeless.contains(path)
                || self.dirs.iter().any(|dir| is_plugin_of(dir, path))
        };
        self.doubtful.retain(|path, _| belongs(path));
        let strays: Vec<_> = self.seen.extract_if(.., |path, _| !belongs(path)).collect();
        self.news.extend(strays.into_iter().map(|(path, _)| News::Gone(path)));
    }

    fn follow(&mut self, changes: Vec<Change>) {
        let file = |change| match change {
            Change::Changed(path) | Change::Removed(path) => Some(path),
            Change::DirMissing(dir) => {
                say!(warn, target: "rekindle", "there is no folder {}; waiting for it", dir.display());
                None
            }
        };
        self.stage_each(&changes.into_iter().filter_map(file).collect::<Vec<_>>());
    }

    /// Looks at files in order. Of many, the next are copied while one is opened.
    fn stage_each(&mut self, paths: &[PathBuf]) {
        self.follow_linked_libraries();
        if paths.len() <= AHEAD {
            return paths.iter().for_each(|path| self.stage(path, false));
        }
        let (private, (copies, copied)) = (Arc::clone(&self.private), bounded(AHEAD));
        std::thread::scope(|scope| {
            scope.spawn(move || paths.iter().all(|path| copies.send(copy(&private, path)).is_ok()));
            paths.iter().zip(copied).for_each(|(path, copy)| self.judge(path, copy, false));
        });
    }

    /// A library that plugins link is loaded once for the whole process.
    fn follow_linked_libraries(&mut self) {
        for library in rekindle_loader::take_changed_libraries() {
            let change = format!("the library {} has changed", library.display());
            if self.renewable {
                self.spent = Some(Spent::Library(change));
            } else {
                say!(warn, target: "rekindle", "{change}, and its old code runs until a restart");
            }
        }
    }

    fn stage(&mut self, path: &Path, now: bool) {
        self.judge(path, copy(&self.private, path), now);
    }

    /// Unless the answer is needed `now`, a file that is incomplete or missing is given time.
    fn judge(&mut self, path: &Path, (stamp, staged): Copied, now: bool) {
        self.doubtful.remove(path);
        let hash = staged.as_ref().ok().map(LibraryFile::hash);
        if let Some((hash, reason)) = self.recalled.refusal(path, hash) {
            let path = path.to_owned();
            let seen =
                if reason.is_some() { Seen::Unopened(hash, stamp) } else { Seen::Bytes(hash) };
            self.seen.insert(path.clone(), seen);
            self.news.extend(reason.map(|reason| News::Bad { path, reason, not_a_plugin: false }));
            return;
        }
        let known = self.seen.get(path);
        let error = match staged {
            Ok(file) if known == Some(&Seen::Bytes(file.hash())) => return,
            Ok(file) if known == Some(&Seen::Unopened(file.hash(), stamp)) => return,
            Ok(file) => return self.open(file, stamp),
            Err(error) => error,
        };
        let seen = Seen::Bad(error.to_string(), stamp);
        let wait = match error {
            _ if known == Some(&seen) => return,
            FileError::Gone if known.is_none() => return,
            FileError::Gone => GRACE,
            // A file that was there at the start may have been incomplete for long.
            FileError::Incomplete(_) if self.loading => PATIENCE.saturating_sub(
                stamp.and_then(|(_, written)| written.elapsed().ok()).unwrap_or_default(),
            ),
            FileError::Incomplete(_) => PATIENCE,
            _ => Duration::ZERO,
        };
        if !now && !wait.is_zero() {
            self.doubtful.insert(path.into(), Instant::now() + wait);
            return;
        }
        let (path, reason) = (path.to_owned(), error.to_string());
        self.seen.insert(path.clone(), seen);
        self.news.extend(match error {
            FileError::Gone => self.seen.remove(&path).map(|_| News::Gone(path)),
            FileError::NotAPlugin { proc_macro: true } => None,
            _ => Some(News::Bad {
                path,
                reason,
                not_a_plugin: matches!(error, FileError::NotAPlugin { .. }),
            }),
        });
    }

    fn open(&mut self, file: LibraryFile, stamp: Stamp) {
        if self.spent.is_some() {
            return;
        }
        let (path, hash) = (file.source().to_owned(), file.hash());
        self.seen.insert(path.clone(), Seen::Bytes(hash));
        let copy = PrivateCopy { path: file.copy_path().to_owned(), hash };
        self.activity.0.staging.set_newcomers(vec![(path.clone(), hash)]);
        let site = CodeSite::intern("", "open", BuildStatus::Arriving, Some(&path));
        match self.activity.0.staging.during(site, || Library::open(file, None)) {
            Ok(library) => self.news.push(News::Staged(path, library, copy)),
            Err(reason) => match rekindle_loader::used_up(&reason).filter(|_| self.renewable) {
                Some(what) => {
                    self.spent = Some(Spent::Room(format!("old builds have used up {what}")))
                }
                None => {
                    self.seen.insert(path.clone(), Seen::Unopened(hash, stamp));
                    self.news.push(News::Bad { path, reason, not_a_plugin: false });
                }
            },
        }
    }
}
