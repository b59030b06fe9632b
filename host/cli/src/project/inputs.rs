//! The files that a build reads, and whether any has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rekindle::loader::{is_editor_draft, is_editor_litter, scan};

/// How far the clock that stamps files may lag behind the system's.
const CLOCK_LAG: Duration = Duration::from_millis(20);
/// The files that cargo and rustup look for in a folder and those above it.
const CONFIGURATION: &[&str] =
    &["Cargo.toml", ".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];

/// Where a build's inputs are. Paths are absolute, and need not exist.
#[derive(Clone, Default)]
pub struct Places {
    pub files: BTreeSet<PathBuf>,
    /// Folders in which every file counts that is not hidden.
    pub trees: BTreeSet<PathBuf>,
    /// Those of them that a build script names. Hidden files count there too.
    pub named_trees: BTreeSet<PathBuf>,
    /// Folders in which every Rust file and manifest counts, as any may mend a failed build.
    pub suspects: BTreeSet<PathBuf>,
    /// Patterns that match the workspace's manifests, also those still to come.
    pub patterns: Vec<String>,
    /// Nothing in these counts.
    pub output_dirs: Vec<PathBuf>,
}

impl Places {
    /// Adds the files that configure cargo when it runs in `dir`.
    pub fn add_configuration(&mut self, dir: &Path) {
        self.files.extend(
            dir.ancestors().flat_map(|dir| CONFIGURATION.iter().map(|name| dir.join(name))),
        );
        let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
        self.files.extend(home.map(|home| home.join("config.toml")));
    }

    /// Adds what a package is made of besides its sources.
    pub fn add_package(&mut self, dir: &Path) {
        self.files.extend([dir.join("Cargo.toml"), dir.join("build.rs")]);
    }

    /// Adds the lock file and the members of the workspace at `root`.
    pub fn add_workspace(&mut self, root: &Path) {
        self.files.insert(root.join("Cargo.lock"));
        let text = fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
        let manifest: toml_edit::DocumentMut = text.parse().unwrap_or_default();
        let members = manifest.get("workspace").and_then(|it| it.get("members")?.as_array());
        let root = glob::Pattern::escape(&root.to_string_lossy());
        self.patterns = (members.into_iter().flatten())
            .filter_map(|member| Some(format!("{root}/{}/Cargo.toml", member.as_str()?)))
            .collect();
    }

    /// Adds the files that a failed build's text names, such as an included one that is missing.
    pub fn add_mentioned(&mut self, root: &Path, text: &str) {
        for line in text.lines().map(str::trim) {
            let quoted = line.split('`').skip(1).step_by(2).filter(|it| it.contains(['/', '.']));
            let pointed = line.strip_prefix("--> ").and_then(|it| it.rsplitn(3, ':').last());
            for path in quoted.chain(pointed).map(|name| root.join(name)) {
                if let Some(package) = path.parent().filter(|_| path.ends_with("Cargo.toml")) {
                    self.suspects.insert(package.to_owned());
                    self.files.insert(package.to_owned());
                }
                self.files.insert(path);
            }
        }
        // A build script that fails has its output shown, with paths relative to its package.
        for (_, name) in text.lines().filter_map(|line| line.split_once(":rerun-if-changed=")) {
            self.files.extend(self.suspects.iter().map(|package| package.join(name)));
        }
    }

    fn list(&self) -> BTreeMap<PathBuf, Option<Stamp>> {
        let walk = |dirs: &BTreeSet<PathBuf>, filter| {
            scan(&Vec::from_iter(dirs.iter().cloned()), true, filter)
        };
        let globbed = self.patterns.iter().filter_map(|it| glob::glob(it).ok()).flatten().flatten();
        (self.files.iter().cloned())
            .chain(walk(&self.trees, |path| !is_editor_litter(path)))
            .chain(walk(&self.named_trees, |path| !is_editor_draft(path)))
            .chain(walk(&self.suspects, is_source))
            .chain(globbed)
            .filter(|path| !self.output_dirs.iter().any(|dir| path.starts_with(dir)))
            .map(|path| (path.clone(), Stamp::of(&path)))
            .collect()
    }
}

fn is_source(path: &Path) -> bool {
    let rust = path.extension() == Some(OsStr::new("rs"));
    (rust || path.ends_with("Cargo.toml")) && !is_editor_litter(path)
}

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Folder,
    File { modified: SystemTime, len: u64 },
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        if metadata.is_dir() {
            return Some(Self::Folder);
        }
        Some(Self::File { modified: metadata.modified().ok()?, len: metadata.len() })
    }
}

/// Some files as they were at one moment.
#[derive(Default)]
pub struct Stamps(Vec<(PathBuf, Option<Stamp>)>);

impl Stamps {
    pub fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(files.into_iter().map(|file| (file.clone(), Stamp::of(&file))).collect())
    }

    /// Whether none has changed, come or gone since.
    pub fn hold(&self) -> bool {
        self.0.iter().all(|(file, stamp)| Stamp::of(file) == *stamp)
    }
}

/// A build's inputs, as they were when they were last looked at.
pub struct Inputs {
    places: Places,
    seen: BTreeMap<PathBuf, Option<Stamp>>,
    /// When the latest build began.
    built: SystemTime,
}

impl Inputs {
    pub fn new(places: Places) -> Self {
        Self { seen: places.list(), places, built: SystemTime::UNIX_EPOCH }
    }

    /// Follows the inputs of a build that began at `began`. Those that were saved since then are
    /// among the next [`changes`](Self::changes), even if they were not known before.
    pub fn follow(&mut self, places: Places, began: SystemTime) {
        let mut seen = places.list();
        for (path, stamp) in &mut seen {
            match (self.seen.get(path), *stamp) {
                (Some(before), _) => *stamp = *before,
                (None, Some(Stamp::File { modified, .. })) if modified >= began => *stamp = None,
                (None, _) => {}
            }
        }
        // A file that went from a folder during the build is in no listing.
        let in_tree = |path: &PathBuf| places.trees.iter().any(|tree| path.starts_with(tree));
        for (path, stamp) in self.seen.iter().filter(|(path, _)| in_tree(path)) {
            seen.entry(path.clone()).or_insert(*stamp);
        }
        *self = Self { places, seen, built: began };
    }

    /// Notes that another build of the same inputs began at this time, in another target folder.
    pub fn note_other_build(&mut self, began: SystemTime) {
        self.built = self.built.max(began);
    }

    /// The files that have changed, come or gone since the last call.
    pub fn changes(&mut self) -> Vec<PathBuf> {
        let mut now = self.places.list();
        let mut changed = Vec::new();
        for (path, stamp) in &mut now {
            if self.seen.remove(path).flatten() == *stamp {
                continue;
            }
            // Cargo overlooks a file that is older than its last build, as a restored backup is.
            if let Some(Stamp::File { modified, .. }) = *stamp
                && modified + CLOCK_LAG < self.built
                && !is_configuration(path)
            {
                let file = File::options().append(true).open(path);
                let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
                *stamp = Stamp::of(path);
            }
            changed.push(path.clone());
        }
        let gone = std::mem::replace(&mut self.seen, now);
        changed.extend(gone.into_iter().filter_map(|(path, stamp)| stamp.map(|_| path)));
        changed
    }

    /// Whether a file is an input by name, and not only by a folder that it is in.
    pub fn names(&self, path: &Path) -> bool {
        self.places.files.contains(path)
            || is_source(path)
            || !self.places.trees.iter().any(|tree| path.starts_with(tree))
    }

    /// The folders whose events tell of changes.
    pub fn folders(&self) -> BTreeSet<&Path> {
        let present = self.seen.iter().filter(|(_, stamp)| stamp.is_some());
        present.filter_map(|(path, _)| path.parent()).collect()
    }

    /// Whether an event for this path is a reason to look. Only its name is compared, since a
    /// folder can have several paths.
    pub fn concerns(&self, path: &Path) -> bool {
        self.seen.keys().any(|input| input.file_name() == path.file_name())
            || (is_source(path) && !self.places.suspects.is_empty())
    }
}

/// Whether a change to this file can change the project's metadata.
pub fn is_configuration(path: &Path) -> bool {
    CONFIGURATION.iter().any(|ending| path.ends_with(ending))
}
