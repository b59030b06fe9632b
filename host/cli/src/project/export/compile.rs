//! Has cargo build for an export.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Artifact, Message, Package};

use super::toolchain;
use crate::project::cargo::{self, BuildOptions};
use crate::project::config::TARGET;
use crate::project::resolve;
use crate::project::workspace::Workspace;

/// Builds the parts of one export.
pub struct Compiler<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a BuildOptions,
    /// The system to build for, unless it is this one.
    pub triple: Option<&'a str>,
    /// Where the dynamic libraries are that the builds so far have made, or that are the project's or Rust's own.
    pub library_folders: Vec<PathBuf>,
    /// Keeps another export from replacing what has been built.
    _turn: File,
}

impl<'a> Compiler<'a> {
    /// Fails if nothing can be built for that system.
    pub fn new(
        workspace: &'a Workspace,
        options: &'a BuildOptions,
        triple: Option<&'a str>,
    ) -> Result<Self> {
        let target = target_dir(workspace, "export")?;
        let lock = || {
            let turn =
                fs::create_dir_all(&target).and_then(|()| File::create(target.join("lock")))?;
            turn.lock().map(|()| turn)
        };
        let _turn = lock().with_context(|| format!("{} could not be written", target.display()))?;
        if let Some(triple) = triple {
            toolchain::check(workspace.dir(), &target.join("probe"), triple)?;
        }
        let library_folders =
            Vec::from_iter(workspace.config().std_folder(workspace.dir(), triple));
        Ok(Self { workspace, options, triple, library_folders, _turn })
    }

    /// Whether the system that is built for has this in its name.
    pub fn is_for(&self, system: &str) -> bool {
        self.triple.unwrap_or(TARGET).contains(system)
    }

    /// Cargo's `build` or `rustc`, into a folder below the project's target folder.
    ///
    /// A plugin's library has the same file name in every build, so each kind of build has a folder of its own.
    pub fn command(&self, verb: &str, folder: &str) -> Result<Command> {
        let mut command = cargo::command(self.workspace.dir());
        command.args([verb, "--message-format=json-render-diagnostics"]);
        command.arg(format!("--profile={}", self.options.profile().unwrap_or("release")));
        command.args(self.triple.map(|triple| format!("--target={triple}")));
        command.arg("--target-dir").arg(target_dir(self.workspace, folder)?);
        Ok(command)
    }

    /// Runs such a command, with cargo's output on standard error.
    pub fn run(&mut self, command: &mut Command) -> Result<Vec<Artifact>> {
        let output = command.stderr(Stdio::inherit()).output().context(cargo::MISSING)?;
        if !output.status.success() {
            bail!("the project did not build, so nothing was exported");
        }
        let (mut artifacts, mut searched) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(&*output.stdout).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => searched
                    .extend(cargo::searched_folders(&script).filter_map(|it| resolve(it).ok())),
                _ => {}
            }
        }
        // The others are the system's.
        let (root, target) =
            (resolve(self.workspace.root())?, resolve(self.workspace.target_dir())?);
        searched.retain(|it| {
            it.starts_with(&target) || it.starts_with(&root) || self.workspace.is_built(it)
        });
        let dylibs =
            artifacts.iter().filter(|it| it.target.is_dylib()).flat_map(|it| &it.filenames);
        self.library_folders.extend(searched);
        self.library_folders.extend(dylibs.filter_map(|file| Some(file.parent()?.into())));
        Ok(artifacts)
    }

    /// Builds plugins as libraries, as `dev` would.
    pub fn libraries(&mut self, plugins: &[&Package]) -> Result<Vec<PathBuf>> {
        let mut command = self.command("build", "export-plugins")?;
        self.run_for_libraries(&mut command, plugins, &[])
    }

    /// Builds a mod's library, which finds those that it links in its own folder.
    pub fn mod_library(&mut self, plugin: &Package) -> Result<Vec<PathBuf>> {
        let search: &[&str] = match (self.is_for("windows"), self.is_for("apple")) {
            (true, _) => &[],
            (_, true) => &["--", "-Clink-arg=-Wl,-rpath,@loader_path"],
            _ => &["--", "-Clink-arg=-Wl,-rpath,$ORIGIN"],
        };
        let mut command = self.command("rustc", "export-plugins")?;
        self.run_for_libraries(&mut command, &[plugin], search)
    }

    fn run_for_libraries(
        &mut self,
        command: &mut Command,
        plugins: &[&Package],
        last: &[&str],
    ) -> Result<Vec<PathBuf>> {
        command.arg("--lib").args(plugins.iter().map(|plugin| format!("--package={}", plugin.id)));
        let artifacts = self.run(command.args(self.options.feature_arguments()).args(last))?;
        let is_plugin = |it: &Artifact| {
            it.target.is_cdylib() && plugins.iter().any(|plugin| plugin.id == it.package_id)
        };
        let files = artifacts.into_iter().filter(is_plugin).flat_map(|artifact| artifact.filenames);
        Ok(files
            .filter(|file| matches!(file.extension(), Some("so" | "dll" | "dylib")))
            .map(Into::into)
            .collect())
    }
}

pub fn target_dir(workspace: &Workspace, folder: impl AsRef<Path>) -> Result<PathBuf> {
    Ok(resolve(&workspace.target_dir().join(folder))?)
}
