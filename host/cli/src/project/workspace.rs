//! What cargo's metadata says about a project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::{CrateType, Dependency, DependencyKind, Metadata, Package, Target};

use super::cargo::{self, BuildOptions};
use super::config::Config;

/// The absolute folder of the project that `path` names: a folder in a Cargo workspace, or a
/// manifest.
///
/// A folder with packages below it stands for those, and any other for the package around it.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let mut dir = dunce::canonicalize(path).with_context(|| {
        format!("there is no project at {0} (`rekindle new {0}` starts one)", path.display())
    })?;
    if dir.ends_with("Cargo.toml") {
        dir.pop();
    }
    if !dir.is_dir() {
        bail!("{} is a file; name the project's folder", path.display());
    }
    let Some(nearest) = dir.ancestors().find(|dir| dir.join("Cargo.toml").is_file()) else {
        bail!(
            "there is no Cargo.toml in {} or above it; `rekindle new PATH` starts a project",
            dir.display()
        );
    };
    let has_packages = || {
        let is_manifest = |path: &Path| path.ends_with("Cargo.toml");
        !rekindle::loader::scan(std::slice::from_ref(&dir), true, is_manifest).is_empty()
    };
    Ok(if nearest == dir || has_packages() { dir.clone() } else { nearest.to_owned() })
}

/// The Cargo workspace around a project's folder.
pub struct Workspace {
    dir: PathBuf,
    metadata: Metadata,
    config: Config,
}

impl Workspace {
    /// Asks cargo, which needs no network for this. Its error is the text that cargo printed.
    pub fn read(dir: &Path) -> Result<Self> {
        let mut command = cargo::command(dir);
        command.args(["metadata", "--no-deps", "--format-version=1", "--color=always"]);
        let output = command.output().context(cargo::MISSING)?;
        if !output.status.success() {
            return Err(cargo::Refusal(String::from_utf8_lossy(&output.stderr).into()).into());
        }
        let metadata = serde_json::from_slice(&output.stdout)
            .context("`cargo metadata` printed something else than metadata")?;
        Ok(Self { dir: dir.to_owned(), metadata, config: Config::read(dir) })
    }

    /// The project's folder, which is the workspace's or below it.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The folders that cargo writes to.
    pub fn output_dirs(&self) -> impl Iterator<Item = &Path> {
        let build_dir = self.metadata.build_directory.iter().map(|dir| dir.as_std_path());
        build_dir.chain([self.target_dir()])
    }

    /// Whether a path is in one of those.
    pub fn is_built(&self, path: &Path) -> bool {
        self.output_dirs().any(|dir| path.starts_with(dir))
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn target_dir(&self) -> &Path {
        self.metadata.target_directory.as_std_path()
    }

    pub fn members(&self) -> &[Package] {
        &self.metadata.packages
    }

    /// The plugins that `options` name, or else all in the project's folder, less the excluded.
    pub fn plugins(&self, options: &BuildOptions) -> Result<Vec<&Package>> {
        let all: Vec<_> = (self.members().iter())
            .filter(|package| library(package).is_some() && self.api_of(package).is_some())
            .collect();
        let named = |names: &[String], package: &Package| names.contains(&package.name);
        for name in options.package.iter().chain(&options.exclude) {
            if !all.iter().any(|package| *package.name == *name) {
                let others = rekindle::nearest(name, all.iter().map(|it| it.name.as_str()));
                bail!("the project has no plugin `{name}`{others}");
            }
        }
        let chosen = |package: &&Package| match options.package.as_slice() {
            [] => package.manifest_path.starts_with(&self.dir),
            names => named(names, package),
        };
        Ok(all.into_iter().filter(chosen).filter(|it| !named(&options.exclude, it)).collect())
    }

    /// The dependency on `rekindle-api` that a package has, itself or through other members.
    pub fn api_of<'a>(&'a self, package: &'a Package) -> Option<&'a Dependency> {
        let mut reached = vec![package];
        let mut next = 0;
        while let Some(package) = reached.get(next) {
            next += 1;
            for needed in package.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal)
            {
                if needed.name == "rekindle-api" {
                    return Some(needed);
                }
                let is_needed = |member: &&Package| {
                    member.manifest_path.parent() == needed.path.as_deref()
                        && reached.iter().all(|other| other.id != member.id)
                };
                reached.extend(self.members().iter().find(is_needed));
            }
        }
        None
    }

    /// What to tell a user whose project has no plugins.
    pub fn no_plugins(&self) -> String {
        format!(
            "there is no plugin in {}: a plugin is a package that depends on rekindle-api and has \
             `crate-type = [\"cdylib\", \"rlib\"]` under `[lib]`",
            self.dir.display()
        )
    }
}

/// The target of a package that builds its dynamic library.
pub fn library(package: &Package) -> Option<&Target> {
    (package.targets.iter())
        .find(|it| it.crate_types.contains(&CrateType::CDyLib) && !it.is_example())
}

/// The crate whose module a plugin passes on, as those from `rekindle add` do.
pub fn reexported(package: &Package) -> Option<&str> {
    package.metadata["rekindle"]["reexports"].as_str()
}

/// The folder of a package.
pub fn folder(package: &Package) -> &Path {
    package.manifest_path.parent().expect("a manifest is in a folder").as_std_path()
}
