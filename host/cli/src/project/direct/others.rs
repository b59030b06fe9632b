//! The files that a build reads for anything but the crates that can be compiled without cargo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;

use crate::project::cargo::sources_in;
use crate::project::run::BuildRun;
use crate::project::workspace::Workspace;

/// Files, and folders with all that is in them. Their paths are without links.
#[derive(Default)]
pub struct OtherInputs(BTreeSet<PathBuf>);

impl OtherInputs {
    /// The inputs of a run's build scripts, and the sources of these crates of it. It is `None` if the
    /// sources of one are not listed anywhere, or if an input is missing, for which cargo runs its script
    /// in every build.
    pub fn of(run: &BuildRun, crates: &[&Artifact], workspace: &Workspace) -> Option<Self> {
        let mut paths = Vec::new();
        for artifact in crates {
            // Beside a plugin, cargo lists the sources of all that it is made from.
            let is_plugin = artifact.filenames.iter().any(|it| run.libraries.contains(&it.into()));
            let base = workspace.config().dep_info_base().filter(|_| is_plugin);
            let sources = sources_in(&dep_info_of(artifact)?)?;
            paths.extend(sources.iter().map(|file| base.unwrap_or(workspace.root()).join(file)));
        }
        for (script, ran) in run.local_scripts() {
            let (_, folder) =
                run.local_packages().find(|it| it.0.package_id == script.package_id)?;
            paths.extend(ran.files.iter().map(|file| folder.join(file)));
            paths.extend((!ran.names_inputs).then(|| folder.to_owned()));
        }
        paths.iter().map(|path| dunce::canonicalize(path).ok()).collect::<Option<_>>().map(Self)
    }

    pub fn contains(&self, real_path: &Path) -> bool {
        real_path.ancestors().any(|path| self.0.contains(path))
    }
}

/// The file in which the sources of an artifact are listed.
pub fn dep_info_of(artifact: &Artifact) -> Option<PathBuf> {
    let file = artifact.filenames.first()?.as_std_path();
    if artifact.target.is_custom_build() {
        let mut neighbours = file.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        return neighbours.find(|path| path.extension().is_some_and(|it| it == "d"));
    }
    let stem = file.file_stem()?.to_str()?;
    let stems = [Some(stem), stem.strip_prefix("lib")].into_iter().flatten();
    stems.map(|stem| file.with_file_name(format!("{stem}.d"))).find(|path| path.is_file())
}
