//! What Cargo's configuration files say, where its metadata does not.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::environment;

/// What this program was built for, and so what it can load.
const TARGET: &str = env!("REKINDLE_TARGET");

/// It is empty where the files cannot be read. Cargo will say why.
pub struct Config(Option<cargo_config2::Config>);

impl Config {
    pub fn read(dir: &Path) -> Self {
        Self(cargo_config2::Config::load_with_cwd(dir).ok())
    }

    /// The target to build for, if the configured ones are for other systems.
    pub fn target_override(&self) -> Option<&'static str> {
        // On Windows, the libraries of either toolchain can be loaded.
        let system = |triple: &str| triple.replace("windows-gnu", "windows-msvc");
        match &self.0.as_ref()?.build.target.as_ref()?[..] {
            [only] if system(only.triple()) == system(TARGET) => None,
            _ => Some(TARGET),
        }
    }

    /// The folder that paths in dep-info files start from, if it is not the workspace's.
    pub fn dep_info_base(&self) -> Option<&Path> {
        self.0.as_ref()?.build.dep_info_basedir.as_deref()
    }

    /// The entries of `[env]` that apply.
    pub fn variables(&self) -> impl Iterator<Item = (String, OsString)> {
        let all = self.0.iter().flat_map(|config| &config.env);
        let applying =
            all.filter(|(name, entry)| entry.force || environment::users(name).is_none());
        applying.map(|(name, entry)| (name.clone(), entry.value.clone()))
    }

    /// Where the project's toolchain has Rust's standard library as a dynamic one.
    pub fn std_folder(&self, dir: &Path) -> Option<PathBuf> {
        let rustc = self.0.as_ref().and_then(|config| config.build.rustc.as_deref());
        let mut command = Command::new(rustc.unwrap_or("rustc".as_ref()));
        super::cargo::run_as_user(&mut command, dir);
        let output = command.args(["--print", "target-libdir"]).output().ok()?;
        let folder = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
        Some(folder.trim_end().into())
    }
}
