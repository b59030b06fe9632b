//! What Cargo's configuration files say, where its metadata does not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_config2::de::{EnvConfigValue, Value};
use rekindle_process::environment;

/// What this program was built for, and so what it can load.
pub const TARGET: &str = env!("REKINDLE_TARGET");

/// It is empty where the files cannot be read. Cargo will say why.
pub struct Config {
    merged: Option<cargo_config2::Config>,
    /// Its files with those that they include, which `merged` lacks. Each goes before those that follow.
    files: Vec<PathBuf>,
    /// Those of them that are only included.
    included: Vec<PathBuf>,
}

/// The configuration does not say for certain.
pub struct Unknown;

impl Config {
    pub fn read(dir: &Path) -> Self {
        let found = Vec::from_iter(cargo_config2::Walk::new(dir));
        let mut files = Vec::new();
        found.iter().for_each(|file| add_with_includes(&mut files, file.clone()));
        let included = files.iter().filter(|file| !found.contains(file)).cloned().collect();
        Self { merged: cargo_config2::Config::load_with_cwd(dir).ok(), files, included }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The target to build for, if the configured ones are for other systems.
    pub fn target_override(&self) -> Option<&'static str> {
        // On Windows, the libraries of either toolchain can be loaded.
        let system = |triple: &str| triple.replace("windows-gnu", "windows-msvc");
        match &self.merged.as_ref()?.build.target.as_ref()?[..] {
            [only] if system(only.triple()) == system(TARGET) => None,
            _ => Some(TARGET),
        }
    }

    /// The folder that paths in dep-info files start from, if it is not the workspace's.
    pub fn dep_info_base(&self) -> Option<&Path> {
        self.merged.as_ref()?.build.dep_info_basedir.as_deref()
    }

    /// The user's wrapper of the compiler, if any. It is an error if that cannot be told, since the files
    /// cannot be read or one that is included may name it.
    pub fn rustc_wrapper(&self) -> Result<Option<&Path>, Unknown> {
        let wrapper = self.merged.as_ref().ok_or(Unknown)?.build.rustc_wrapper.as_deref();
        let names_one = |file: &PathBuf| {
            let config = cargo_config2::de::Config::load_file(file).unwrap_or_default();
            config.build.rustc_wrapper.is_some()
        };
        if self.included.iter().any(names_one) { Err(Unknown) } else { Ok(wrapper) }
    }

    /// The entries of `[env]` that apply.
    pub fn variables(&self) -> BTreeMap<String, OsString> {
        let mut entries = BTreeMap::new();
        for file in self.files.iter().rev() {
            let config = cargo_config2::de::Config::load_file(file).unwrap_or_default();
            entries.extend(config.env.into_iter().map(|(name, entry)| (name, (entry, file))));
        }
        let is_set = |flag: Option<Value<bool>>| flag.is_some_and(|it| it.val);
        let mut variables = BTreeMap::new();
        for (name, (entry, file)) in entries {
            let (value, is_forced, is_relative) = match entry {
                EnvConfigValue::Value(value) => (value.val, false, false),
                EnvConfigValue::Table { value, force, relative } => {
                    (value.val, is_set(force), is_set(relative))
                }
                _ => continue,
            };
            if is_forced || environment::users(&name).is_none() {
                // A relative path starts beside the folder that its file is in.
                let base = file.ancestors().nth(2).filter(|_| is_relative);
                variables
                    .insert(name, base.map_or(value.clone().into(), |it| it.join(value).into()));
            }
        }
        variables
    }

    /// Where the project's toolchain has Rust's standard library as a dynamic one.
    pub fn std_folder(&self, dir: &Path, target: Option<&str>) -> Option<PathBuf> {
        let rustc = self.merged.as_ref().and_then(|config| config.build.rustc.as_deref());
        let mut command = Command::new(rustc.unwrap_or("rustc".as_ref()));
        super::cargo::run_as_user(&mut command, dir);
        command.args(target.map(|target| format!("--target={target}")));
        let output = command.args(["--print", "target-libdir"]).output().ok()?;
        let folder = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
        Some(folder.trim_end().into())
    }
}

/// A file goes before those that it includes, and of those each goes before the ones listed ahead of it.
fn add_with_includes(files: &mut Vec<PathBuf>, file: PathBuf) {
    if files.iter().any(|known| same_file::is_same_file(known, &file).unwrap_or(false)) {
        return;
    }
    let text = std::fs::read_to_string(&file).unwrap_or_default();
    let document: toml_edit::DocumentMut = text.parse().unwrap_or_default();
    let list = document.get("include").cloned().and_then(|it| it.into_value().ok());
    let items: Vec<_> = list.iter().filter_map(|it| it.as_array()).flatten().collect();
    files.push(file.clone());
    for item in items.into_iter().rev() {
        if let Some(path) = item.as_str().or_else(|| item.as_inline_table()?.get("path")?.as_str())
        {
            add_with_includes(files, file.with_file_name("").join(path));
        }
    }
}
