//! Where a project gets Rekindle's crates from.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cargo_metadata::Dependency;
use toml_edit::InlineTable;

/// The source of a project's `rekindle-api`. Its `rekindle` must come from the same.
pub enum ApiSource {
    /// A checkout, or the copy that `new` unpacks, with the folder of `rekindle-api` in it.
    Path(PathBuf),
    /// A git repository or a registry, as the keys of a dependency.
    Remote(InlineTable),
}

impl ApiSource {
    pub fn of(api: &Dependency) -> Self {
        if let Some(path) = &api.path {
            return Self::Path(path.into());
        }
        let mut keys = InlineTable::new();
        match api.source.as_ref().and_then(|source| source.repr.strip_prefix("git+")) {
            Some(address) => {
                // The query names the branch, tag or revision.
                let (address, query) = address.split_once('?').unwrap_or((address, ""));
                keys.insert("git", address.into());
                keys.extend(form_urlencoded::parse(query.as_bytes()).into_owned());
            }
            None => {
                keys.insert("version", api.req.to_string().into());
                keys.extend(api.registry.iter().map(|index| ("registry-index", index)));
            }
        }
        Self::Remote(keys)
    }

    /// The dependency on `rekindle-api`, for a manifest in the folder `from`.
    pub fn api(&self, from: &Path) -> InlineTable {
        match self {
            Self::Path(api) => by_path(api, from),
            Self::Remote(keys) => keys.clone(),
        }
    }

    /// The dependency on `rekindle` without its default features, for a manifest in `from`.
    pub fn host(&self, from: &Path) -> Result<InlineTable> {
        self.host_crate("rekindle", "core", from)
    }

    /// The same for any of the host's crates, which a checkout has in this folder of `host`.
    pub fn host_crate(&self, name: &str, folder: &str, from: &Path) -> Result<InlineTable> {
        let mut keys = self.beside(name, &format!("host/{folder}"), from)?;
        keys.insert("default-features", false.into());
        Ok(keys)
    }

    /// The dependency on another of Rekindle's crates, which a checkout has in `folder`.
    pub fn beside(&self, package: &str, folder: &str, from: &Path) -> Result<InlineTable> {
        let api = match self {
            Self::Path(api) => api,
            Self::Remote(keys) => return Ok(keys.clone()),
        };
        let dir = api.parent().unwrap_or(api).join(folder);
        if !dir.join("Cargo.toml").is_file() {
            bail!(
                "the project takes rekindle-api from {}, but the `{package}` crate is not beside it \
                 in {}; point the dependency into a whole copy of Rekindle",
                api.display(),
                dir.display()
            );
        }
        Ok(by_path(&dir, from))
    }
}

/// A dependency on the package in `dir`, for a manifest in `from`.
pub fn by_path(dir: &Path, from: &Path) -> InlineTable {
    InlineTable::from_iter([("path", relative(dir, from))])
}

/// The way from one absolute folder to another, with forward slashes.
pub fn relative(dir: &Path, from: &Path) -> String {
    let path = pathdiff::diff_paths(dir, from).unwrap_or_else(|| dir.to_owned());
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
