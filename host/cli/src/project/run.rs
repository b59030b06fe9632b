//! What one run of cargo or of the compilers came to, and which files it read.

use std::collections::BTreeSet;
use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use cargo_metadata::{Artifact, BuildScript, Package};
use crossbeam_channel::Receiver;

use super::cargo::{self, Line, Refusal, ScriptRun};
use super::diagnostics::Diagnostics;
use super::inputs::Places;
use super::progress::{Progress, Stopped};
use super::tool::Tool;
use super::workspace::{self, Workspace};

/// What git and ssh say when they would have had to ask the user.
const PROMPTS: [&str; 4] =
    ["could not read Username", "could not read Password", "Host key verification", "(publickey"];

#[derive(Clone, Default)]
pub struct BuildRun {
    pub succeeded: bool,
    /// Whether rustc was run without cargo. What it does not touch is then as cargo last left it.
    pub is_direct: bool,
    /// What cargo has said itself.
    pub remarks: String,
    pub diagnostics: Diagnostics,
    /// When the last linker was started.
    pub linking: Option<Instant>,
    /// The sources of the crates that were compiled without cargo, which it does not list.
    pub direct_sources: BTreeSet<PathBuf>,
    /// The library of each plugin, as this very build named it.
    pub libraries: Vec<PathBuf>,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// The folders of the local packages that were compiled.
    pub compiled: Vec<PathBuf>,
}

impl BuildRun {
    /// One that did not come about.
    pub fn refused(error: anyhow::Error) -> Self {
        let remarks =
            error.downcast().map_or_else(|it| format!("error: {it:#}\n"), |Refusal(text)| text);
        Self { remarks, ..Self::default() }
    }

    /// Its errors and warnings, as cargo shows them.
    pub fn text(&self) -> String {
        match self.succeeded {
            true => self.remarks.clone() + &self.diagnostics.text(),
            false => self.diagnostics.text() + &self.remarks,
        }
    }

    /// Follows a cargo that is building these plugins, to its end.
    pub fn of_cargo(
        (cargo, lines): (Tool, Receiver<Line>),
        plugins: &[Package],
        progress: &mut Progress<'_>,
    ) -> Result<Self, Stopped> {
        let mut run = Self::default();
        loop {
            match progress.next(&lines)? {
                Line::End => break,
                line => run.take(line, progress),
            }
        }
        run.finish(cargo.succeeded(), plugins);
        Ok(run)
    }

    fn take(&mut self, line: Line, progress: &mut Progress<'_>) {
        match line {
            Line::Artifact(artifact) => self.artifacts.push(*artifact),
            Line::Script(script) => self.scripts.push(*script),
            Line::Remark(line) => self.remarks.extend([&line, "\n"]),
            Line::Diagnostic(message) => self.diagnostics.add_from_cargo(*message),
            Line::Linking(began) => self.linking = Some(began),
            Line::End => {}
            Line::Status(line) => {
                self.compiled.extend(compiled_folder(&line));
                progress.note(line);
            }
        }
    }

    /// Notes cargo's end.
    fn finish(&mut self, succeeded: bool, plugins: &[Package]) {
        self.succeeded = succeeded;
        if succeeded {
            self.find_libraries(plugins);
        } else if self.remarks.is_empty() {
            self.remarks =
                "error: cargo ended without a word, as it does when it is killed\n".into();
        } else if PROMPTS.iter().any(|words| self.remarks.contains(words)) {
            self.remarks +=
                "note: cargo cannot prompt from here; run `cargo fetch`, and save again\n";
        }
    }

    fn find_libraries(&mut self, plugins: &[Package]) {
        let mut libraries = BTreeSet::new();
        for plugin in plugins {
            let is_its = |it: &&Artifact| it.target.is_cdylib() && it.package_id == plugin.id;
            let mut files = self.artifacts.iter().filter(is_its).flat_map(|it| &it.filenames);
            match files.find(|file| file.extension() == Some(DLL_EXTENSION)) {
                Some(file) => _ = libraries.insert(PathBuf::from(file)),
                None => {
                    self.succeeded = false;
                    self.remarks += &format!(
                        "error: cargo made no `.{DLL_EXTENSION}` of `{}`; build it for this system\n",
                        plugin.name
                    );
                }
            }
        }
        self.libraries = libraries.into_iter().collect();
    }

    pub fn local_scripts(&self) -> impl Iterator<Item = (&BuildScript, ScriptRun)> {
        let local = self.scripts.iter().filter(|script| cargo::is_local(&script.package_id));
        local.filter_map(|script| Some((script, ScriptRun::of(script)?)))
    }

    pub fn local_packages(&self) -> impl Iterator<Item = (&Artifact, &Path)> {
        let local = self.artifacts.iter().filter(|it| cargo::is_local(&it.package_id));
        local.filter_map(|it| Some((it, it.manifest_path.parent()?.as_std_path())))
    }

    /// When the last of the project's own build scripts ended.
    pub fn scripts_ended(&self) -> Option<SystemTime> {
        self.local_scripts().filter_map(|(_, run)| run.ended).max()
    }

    /// The inputs of a run that succeeded.
    pub fn inputs(&self, workspace: &Workspace) -> Places {
        let mut places = Places::default();
        places.add_configuration(workspace.dir());
        self.add_manifests(&mut places, workspace);
        for (script, _) in self.local_scripts().filter(|(_, run)| !run.names_inputs) {
            let package = self.local_packages().find(|(it, _)| it.package_id == script.package_id);
            places.trees.extend(package.map(|(_, folder)| folder.to_owned()));
        }
        let base = workspace.config().dep_info_base().unwrap_or(workspace.root());
        for source in self.libraries.iter().flat_map(|library| cargo::sources_of(library)) {
            let source = base.join(source);
            if source.is_dir() {
                places.named_trees.insert(source.clone());
                places.trees.insert(source);
            } else {
                places.files.insert(source);
            }
        }
        places.files.extend(self.direct_sources.iter().cloned());
        places
    }

    /// Cargo does not list the inputs of a run that failed, so this adds many to the last known.
    pub fn suspects(
        &self,
        mut places: Places,
        dir: &Path,
        workspace: Option<&Workspace>,
    ) -> Places {
        places.suspects.insert(dir.to_owned());
        places.suspects.extend(self.compiled.iter().cloned());
        if let Some(workspace) = workspace {
            self.add_manifests(&mut places, workspace);
            places.suspects.extend(self.local_packages().map(|(_, folder)| folder.to_owned()));
        }
        let text = cargo::plain(&self.text());
        if text.contains("failed to run custom build command") {
            places.trees.extend(self.compiled.iter().cloned());
        }
        places.add_mentioned(workspace.map_or(dir, Workspace::root), &text);
        places
    }

    fn add_manifests(&self, places: &mut Places, workspace: &Workspace) {
        places.output_dirs = workspace.output_dirs().map(Path::to_owned).collect();
        places.add_workspace(workspace.root());
        places.files.extend(workspace.config().files().iter().cloned());
        let members = workspace.members().iter().map(workspace::folder);
        let built = self.local_packages().map(|(_, folder)| folder);
        members.chain(built).for_each(|package| places.add_package(package));
    }
}

/// The folder in `Compiling game v0.1.0 (/home/me/game)`.
fn compiled_folder(status: &str) -> Option<PathBuf> {
    let status = cargo::plain(status);
    let (_, folder) = status.trim().strip_prefix("Compiling ")?.split_once(" (")?;
    Some(Path::new(folder.strip_suffix(')')?)).filter(|it| it.is_absolute()).map(Path::to_owned)
}
