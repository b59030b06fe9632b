//! The folder that an export fills.
//!
//! A list in the folder records what was put there. The next export replaces exactly that, so
//! that no stale asset or plugin is shipped and no other file is touched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};

use crate::project::resolve;

const LIST: &str = ".rekindle-export";

/// The refusal to overwrite a file of the user's.
pub fn in_the_way(path: &Path) -> Error {
    anyhow!(
        "{} is in the way, and no export wrote it; move it, or give `--out` another folder",
        path.display()
    )
}

enum Content {
    Copy(PathBuf),
    Text(String),
}

pub struct Bundle {
    dir: PathBuf,
    /// What the last export wrote. These paths and the next are relative to `dir`.
    former: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, Content>,
    /// Those that are made even if no file is in them.
    folders: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Bundle {
    pub fn new(dir: &Path) -> Result<Self> {
        let dir = resolve(dir)?;
        if let Some(file) = dir.ancestors().find(|path| path.is_file()) {
            bail!(
                "{} is a file, so it cannot hold the game; give `--out` a folder",
                file.display()
            );
        }
        let list = fs::read(dir.join(LIST)).unwrap_or_default();
        let mut former: BTreeSet<PathBuf> = serde_json::from_slice(&list).unwrap_or_default();
        former.retain(|path| path.components().all(|part| matches!(part, Component::Normal(_))));
        Ok(Self { dir, former, files: BTreeMap::new(), folders: Vec::new(), warnings: Vec::new() })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// All that it is to have, relative to its folder.
    pub fn entries(&self) -> Vec<PathBuf> {
        self.folders.iter().chain(self.files.keys()).cloned().collect()
    }

    /// Fails if the bundle would lie in a folder that is copied into it.
    pub fn keep_out_of(&self, source: &Path) -> Result<()> {
        if self.dir.starts_with(resolve(source)?) {
            let (dir, source) = (self.dir.display(), source.display());
            bail!("{dir} is in {source}, which is copied to it; give `--out` another folder");
        }
        Ok(())
    }

    /// Fails if a file of this name would overwrite one that no export wrote.
    pub fn check(&self, name: &Path) -> Result<()> {
        let path = self.dir.join(name);
        if path.symlink_metadata().is_ok() && !self.former.contains(name) {
            return Err(in_the_way(&path));
        }
        Ok(())
    }

    pub fn copy(&mut self, source: &Path, name: &Path) -> Result<()> {
        if let Some(Content::Copy(other)) = self.files.get(name) {
            let (other, source, name) = (other.display(), source.display(), name.display());
            bail!("{other} and {source} would both become {name}; rename one");
        }
        self.add(Content::Copy(source.to_owned()), name)
    }

    pub fn text(&mut self, text: String, name: &Path) -> Result<()> {
        self.add(Content::Text(text), name)
    }

    pub fn folder(&mut self, name: &Path) {
        self.folders.push(name.to_owned());
    }

    fn add(&mut self, content: Content, name: &Path) -> Result<()> {
        if name.to_str().is_none() {
            bail!("the name {name:?} is not valid Unicode; rename the file");
        }
        self.check(name)?;
        self.files.insert(name.to_owned(), content);
        Ok(())
    }

    /// Writes all files aside first, so that a full disk leaves the former export whole.
    pub fn write(&self) -> Result<()> {
        let failed = || format!("{} could not be written", self.dir.display());
        fs::create_dir_all(&self.dir).with_context(failed)?;
        let drafts = tempfile::tempdir_in(&self.dir).with_context(failed)?;
        let draft = |at: usize| drafts.path().join(at.to_string());
        for (at, content) in self.files.values().enumerate() {
            match content {
                Content::Text(text) => fs::write(draft(at), text).with_context(failed)?,
                Content::Copy(source) => fs::copy(source, draft(at))
                    .map(drop)
                    .with_context(|| format!("{} could not be copied", source.display()))?,
            }
        }
        self.install(draft).with_context(failed)
    }

    fn install(&self, draft: impl Fn(usize) -> PathBuf) -> Result<()> {
        for stale in self.former.iter().filter(|name| !self.files.contains_key(*name)) {
            let _ = fs::remove_file(self.dir.join(stale));
            let folders = stale.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
            let _ = folders.map(|dir| self.dir.join(dir)).try_for_each(fs::remove_dir);
        }
        fs::write(self.dir.join(LIST), serde_json::to_vec(&Vec::from_iter(self.files.keys()))?)?;
        for (at, name) in self.files.keys().enumerate() {
            let path = self.dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&self.dir))?;
            fs::rename(draft(at), path)?;
        }
        self.folders.iter().try_for_each(|name| fs::create_dir_all(self.dir.join(name)))?;
        Ok(())
    }
}
