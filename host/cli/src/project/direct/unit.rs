//! One crate, as cargo has had it compiled.

use std::collections::BTreeSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::wrapper::Call;
use crate::project::cargo;
use crate::project::inputs::Stamps;

pub struct Unit {
    call: Call,
    pub package: String,
    /// Its first source file.
    pub root: PathBuf,
    /// Where cargo has its files written, and the name that they share.
    out_dir: PathBuf,
    stem: String,
    /// The libraries that it is given.
    externs: Vec<PathBuf>,
    /// The files that it was last compiled from, as it names them and without links.
    pub sources: BTreeSet<(PathBuf, PathBuf)>,
    /// The state of the compiler and of cargo's files for it, when cargo last ran.
    stamps: Stamps,
    /// Whether its sources have changed since it last compiled.
    pub is_dirty: bool,
    /// Whether its latest files are in our folder, and not in cargo's.
    pub is_ours: bool,
}

impl Unit {
    pub fn of(call: Call) -> Option<Self> {
        let name_at = call.words.iter().position(|word| word == "--crate-name")? + 1;
        let root = call.words.get(name_at + 1..)?.iter().find(|word| !word.starts_with('-'))?;
        let extra = call.values("-C").find_map(|option| option.strip_prefix("extra-filename="));
        let externs = call.values("--extern").filter_map(|it| Some(it.split_once('=')?.1.into()));
        let (externs, out_dir) = (externs.collect(), call.values("--out-dir").next()?.into());
        let mut unit = Self {
            package: call.variable("CARGO_PKG_NAME")?.to_str()?.into(),
            root: call.dir.join(root),
            out_dir,
            stem: format!("{}{}", call.words[name_at], extra.unwrap_or_default()),
            externs,
            sources: BTreeSet::new(),
            stamps: Stamps::default(),
            is_dirty: false,
            is_ours: false,
            call,
        };
        unit.note_stamps();
        Some(unit)
    }

    /// The file in which the compiler has listed its sources for cargo. No two units share one.
    pub fn dep_info(&self) -> PathBuf {
        self.out_dir.join(format!("{}.d", self.stem))
    }

    fn crate_types(&self) -> impl Iterator<Item = &str> {
        self.call.values("--crate-type")
    }

    /// Whether nothing but other crates depends on it. A build script or a macro has to be run, too.
    pub fn is_plain_library(&self) -> bool {
        self.crate_types().all(|kind| ["lib", "rlib", "cdylib"].contains(&kind))
    }

    /// The name of its dynamic library, if it makes one.
    pub fn library_name(&self) -> Option<String> {
        let makes_one = self.crate_types().any(|kind| kind == "cdylib");
        makes_one.then(|| format!("{DLL_PREFIX}{}{DLL_SUFFIX}", self.stem))
    }

    fn makes(&self, library: &Path) -> bool {
        let stem = library.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
        library.parent() == Some(&self.out_dir)
            && (stem == self.stem || stem.strip_prefix("lib") == Some(&self.stem))
    }

    pub fn needs(&self, other: &Self) -> bool {
        self.externs.iter().any(|library| other.makes(library))
    }

    pub fn out_dir(&self) -> &Path {
        &self.out_dir
    }

    /// Reads the list of its sources from the folder that it was last compiled into.
    pub fn read_sources(&mut self, folder: &Path) -> Option<()> {
        let listed = cargo::sources_in(&folder.join(format!("{}.d", self.stem)))?;
        let named = listed.into_iter().map(|file| self.call.dir.join(file));
        let both = named.map(|file| Some((dunce::canonicalize(&file).ok()?, file)));
        self.sources =
            both.map(|it| it.map(|(real, named)| (named, real))).collect::<Option<_>>()?;
        Some(())
    }

    pub fn reads(&self, real_path: &Path) -> bool {
        self.sources.iter().any(|(_, real)| real == real_path)
    }

    /// Notes the files as they are now, for [`is_as_cargo_left_it`](Self::is_as_cargo_left_it).
    fn note_stamps(&mut self) {
        let programs = self.call.words.iter().take_while(|word| !word.starts_with('-'));
        let mut files = Vec::from_iter(programs.filter_map(|program| self.find(program)));
        files.extend(self.call.variable("RUSTUP_HOME").map(|home| home.join("settings.toml")));
        files.push(self.dep_info());
        files.extend(self.externs.iter().cloned());
        self.stamps = Stamps::of(files);
    }

    /// Whether the toolchain is the same, and no other cargo has compiled this crate or those that it needs.
    pub fn is_as_cargo_left_it(&self) -> bool {
        self.stamps.hold()
    }

    fn find(&self, program: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.call.variable("PATH").unwrap_or("".as_ref()));
        let folders = folders.chain([self.call.dir.clone()]);
        folders.map(|folder| folder.join(program)).find(|file| file.is_file())
    }

    /// Cargo's call, but into `folder`, which has the latest files of the `rebuilt` units.
    pub fn command(&self, folder: &str, rebuilt: &[&Self]) -> Command {
        let mut words = self.call.words.clone();
        for at in 1..words.len() {
            if words[at - 1] == "--out-dir" {
                words[at] = folder.into();
            } else if words[at - 1] == "--extern"
                && let Some((name, library)) = words[at].split_once('=')
                && rebuilt.iter().any(|unit| unit.makes(library.as_ref()))
            {
                let file = Path::new(library).file_name().unwrap_or_default();
                words[at] = format!("{name}={}", Path::new(folder).join(file).display());
            }
        }
        // Of a crate that it needs only through others, rustc takes the file that those were compiled with.
        words.extend(["-L".into(), format!("dependency={folder}")]);
        self.call.command(&words)
    }

    /// The line with which cargo would announce it.
    pub fn announcement(&self) -> String {
        let text = |name| self.call.variable(name).unwrap_or("".as_ref()).display();
        let (version, folder) = (text("CARGO_PKG_VERSION"), text("CARGO_MANIFEST_DIR"));
        format!("{:>12} {} v{version} ({folder})", "Compiling", self.package)
    }

    pub fn package_folder(&self) -> Option<PathBuf> {
        self.call.variable("CARGO_MANIFEST_DIR").map(Path::to_owned)
    }
}
