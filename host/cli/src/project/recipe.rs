//! What cargo is told, to build a project's plugins as the user has them or optimised.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime};

use cargo_metadata::Package;
use crossbeam_channel::Receiver;
use rekindle_process::sys::Group;

use super::cargo::{self, BuildOptions};
use super::progress::{Progress, Stopped};
use super::run::BuildRun;
use super::workspace::Workspace;

/// The target folder of optimised builds, within the project's own.
const OPTIMISED: &str = "rekindle-optimised";
/// The file in it that is written as each of them begins.
const BEGAN: &str = "began";

/// When the last optimised build of a project began.
pub fn last_optimised(workspace: &Workspace) -> Option<SystemTime> {
    workspace.target_dir().join(OPTIMISED).join(BEGAN).metadata().ok()?.modified().ok()
}

#[derive(Clone, Debug)]
pub struct Recipe {
    dir: PathBuf,
    options: BuildOptions,
    pub plugins: Vec<Package>,
    target: Option<&'static str>,
    target_dir: PathBuf,
    /// The folder that cargo's lists of sources start from.
    source_base: PathBuf,
}

impl Recipe {
    pub fn new(workspace: &Workspace, options: &BuildOptions, plugins: &[&Package]) -> Self {
        Self {
            dir: workspace.dir().into(),
            options: options.clone(),
            plugins: plugins.iter().map(|&plugin| plugin.clone()).collect(),
            target: workspace.config().target_override(),
            target_dir: workspace.target_dir().into(),
            source_base: workspace.config().dep_info_base().unwrap_or(workspace.root()).into(),
        }
    }

    /// `cargo build` for these plugins.
    pub fn build_command(&self, plugins: &[Package]) -> Command {
        let mut command = self.command("build", plugins);
        command.arg("--lib").args(self.options.profile().map(|name| format!("--profile={name}")));
        command
    }

    fn command(&self, subcommand: &str, plugins: &[Package]) -> Command {
        let mut command = cargo::command(&self.dir);
        command.arg(subcommand);
        command.args(plugins.iter().map(|plugin| format!("--package={}", plugin.id)));
        command.args(self.options.feature_arguments());
        command.args(self.target.map(|target| format!("--target={target}")));
        command
    }

    /// The plugins to build for the sake of one. Cargo gives a dependency the features that any of them asks
    /// for, so that is all of them unless it makes no difference.
    fn company_of<'a>(&'a self, plugin: &'a Package) -> &'a [Package] {
        let features = |plugins| {
            let mut tree = self.command("tree", plugins);
            tree.args(["--offline", "--edges=no-dev", "--prefix=none", "--format={p} {f}"]);
            let output = tree.output().ok().filter(|output| output.status.success())?;
            let text = String::from_utf8(output.stdout).ok()?;
            Some(BTreeSet::from_iter(text.lines().map(|it| it.trim_end_matches(" (*)").to_owned())))
        };
        let alone = std::slice::from_ref(plugin);
        let is_same = self.plugins.len() > 1
            && features(alone)
                .zip(features(&self.plugins))
                .is_some_and(|(own, all)| own.is_subset(&all));
        if is_same { alone } else { &self.plugins }
    }
}

/// The libraries of a build that their profile does not optimise.
#[derive(Clone, Debug)]
pub struct Unoptimised {
    recipe: Recipe,
    /// Each with its position among the recipe's plugins.
    libraries: BTreeMap<PathBuf, usize>,
    /// When that build began.
    began: SystemTime,
}

/// Why there is no optimised library.
pub enum NotOptimised {
    /// There has been an edit.
    Overtaken,
    Failed(String),
}

impl Unoptimised {
    pub(super) fn of(run: &BuildRun, recipe: Recipe, began: SystemTime) -> Self {
        let mut libraries = BTreeMap::new();
        for artifact in run.artifacts.iter().filter(|it| it.profile.opt_level == "0") {
            let library = artifact.filenames.iter().find(|it| run.libraries.contains(&it.into()));
            let plugin = recipe.plugins.iter().position(|it| it.id == artifact.package_id);
            libraries.extend(library.map(PathBuf::from).zip(plugin));
        }
        Self { recipe, libraries, began }
    }

    pub fn libraries(&self) -> impl Iterator<Item = &PathBuf> {
        self.libraries.keys()
    }

    /// Builds one of them optimised, at the lowest priority and until `stopped` is closed.
    ///
    /// All but the optimisation is as in the profile, so overflow checks and debug assertions stay. The build has
    /// a target folder of its own, and so holds no lock that an edit would wait for.
    pub fn optimise(
        &self,
        library: &Path,
        stopped: &Receiver<()>,
    ) -> Result<PathBuf, NotOptimised> {
        let recipe = &self.recipe;
        let plugin =
            &recipe.plugins[*self.libraries.get(library).ok_or(NotOptimised::Overtaken)?];
        let plugins = recipe.company_of(plugin);
        let folder = recipe.target_dir.join(OPTIMISED);
        let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(BEGAN), "\n"));
        let profile = format!("profile.{:?}", recipe.options.profile().unwrap_or("dev"));
        let mut command = recipe.build_command(plugins);
        command.arg("--offline").arg("--target-dir").arg(&folder);
        command.env("CARGO_BUILD_BUILD_DIR", &folder);
        command.arg(format!("--config={profile}.opt-level=3"));
        // The API asserts nothing that way, and takes the setting to mean that it should not be inlined.
        command.arg(format!("--config={profile}.package.rekindle-api.debug-assertions=false"));

        let failed = |error: anyhow::Error| NotOptimised::Failed(format!("{error:#}"));
        let cargo = cargo::start(command, Group::spawn_idle).map_err(failed)?;
        let mut progress = Progress::new(Instant::now(), stopped, &|_| {});
        let run = BuildRun::of_cargo(cargo, plugins, &mut progress)
            .map_err(|Stopped| NotOptimised::Overtaken)?;
        let Some(file) = run.libraries.iter().find(|it| it.file_name() == library.file_name())
        else {
            return Err(NotOptimised::Failed(cargo::plain(&run.remarks)));
        };
        // A save may not have been noticed yet. What build scripts write is always newer.
        let sources = cargo::sources_of(file).into_iter().map(|it| recipe.source_base.join(it));
        let mut sources = sources.filter(|source| source.is_file() && !source.starts_with(&folder));
        let is_newer = |source: PathBuf| {
            source.metadata().and_then(|it| it.modified()).is_ok_and(|time| time > self.began)
        };
        if sources.any(is_newer) { Err(NotOptimised::Overtaken) } else { Ok(file.clone()) }
    }
}
