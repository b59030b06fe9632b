//! `rekindle add`: one of Rekindle's own plugins, for a project.
//!
//! The project gets a package that only passes the engine's module on. So `dev` and `export` find
//! it like any other plugin, while the game's own packages depend on its types alone.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cargo_metadata::Package;
use clap::ValueEnum;
use toml_edit::{DocumentMut, InlineTable, value};

use super::manifest::{Manifest, inherited};
use super::plan::Plan;
use super::{check_unused, fill};
use crate::project::api_source::ApiSource;
use crate::project::lock::add_tested_versions;
use crate::project::workspace::{self, Workspace};

/// A plugin that comes with Rekindle.
#[derive(ValueEnum, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    /// Animations of models and sprite sheets
    Animation,
    /// Rigid bodies, characters, colliders and raycasts
    Physics,
    /// Sound and music
    Audio,
    /// Systems in Rhai, from the asset folder
    Scripts,
    /// Tile maps, from code and from Tiled's files
    Tiles,
    /// Menus and panels
    Ui,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Animation => "animation",
            Self::Physics => "physics",
            Self::Audio => "audio",
            Self::Scripts => "scripts",
            Self::Tiles => "tiles",
            Self::Ui => "ui",
        }
    }

    /// The member that makes this engine a plugin of the project.
    fn package(self, workspace: &Workspace) -> Option<&Package> {
        let krate = format!("rekindle-{}", self.name());
        let library = krate.replace('-', "_");
        (workspace.members().iter())
            .find(|it| it.name.as_str() == krate || workspace::reexported(it) == Some(&library))
    }

    fn optimise(self, top: &mut Manifest) -> Result<()> {
        let mut keys = InlineTable::from_iter([("opt-level", 3)]);
        keys.insert("debug-assertions", false.into());
        self.hot_crates()
            .iter()
            .try_for_each(|hot| top.add(&["profile", "dev", "package"], hot, keys.clone()))
    }

    /// The crates that are too slow to play with unless they are optimised.
    fn hot_crates(self) -> &'static [&'static str] {
        match self {
            Self::Animation => &["rekindle-animation"],
            Self::Physics => &["rekindle-physics", "rapier3d", "parry3d"],
            Self::Audio => &[
                "rekindle-audio",
                "kira",
                "symphonia-core",
                "symphonia-bundle-flac",
                "symphonia-bundle-mp3",
                "symphonia-codec-adpcm",
                "symphonia-codec-pcm",
                "symphonia-codec-vorbis",
            ],
            Self::Scripts => &["rekindle-scripts", "rhai"],
            Self::Tiles => &["rekindle-tiles", "tiled"],
            Self::Ui => &["rekindle-ui", "taffy"],
        }
    }
}

/// Adds engines to the project around `dir`. The package that `dir` is in gets their types, and its
/// name is returned. What is already there stays as it is.
pub fn add(dir: &Path, engines: &[Engine]) -> Result<Option<String>> {
    let workspace = Workspace::read(dir)?;
    let root = workspace.root();
    let api = workspace.members().iter().find_map(|member| workspace.api_of(member));
    let source = ApiSource::of(api.with_context(|| workspace.no_plugins())?);
    let user = (workspace.members().iter())
        .filter(|it| dir.starts_with(workspace::folder(it)) && workspace::reexported(it).is_none())
        .max_by_key(|it| workspace::folder(it).components().count());

    let mut files = vec![Manifest::read(root.join("Cargo.toml"))?];
    if let Some(user) = user.filter(|it| workspace::folder(it) != root) {
        files.push(Manifest::read(user.manifest_path.clone().into())?);
    }
    let mut plan = Plan::default();
    for &engine in BTreeSet::from_iter(engines) {
        let (name, top) = (engine.name(), &mut files[0]);
        let (krate, types) = (format!("rekindle-{name}"), format!("rekindle-{name}-types"));
        for (package, folder) in [(&krate, name.to_owned()), (&types, format!("{name}/types"))] {
            let keys = source.beside(package, &format!("plugins/{folder}"), root)?;
            top.add(&["workspace", "dependencies"], package, keys)?;
        }
        if engine.package(&workspace).is_none() {
            add_package(&workspace, &source, engine, top, &mut plan)?;
        }
        engine.optimise(top)?;
        if user.is_some() {
            let own = files.last_mut().expect("the workspace's is there");
            own.add(&["dependencies"], &types, inherited())?;
        }
    }
    if root.join("Cargo.lock").is_file() && !plan.is_empty() {
        let mut lock = Manifest::read(root.join("Cargo.lock"))?;
        add_tested_versions(&mut lock.document)?;
        // A running `dev` builds as soon as the manifest is there.
        files.insert(0, lock);
    }
    plan.write(|| Manifest::save_all(&files))?;
    Ok(user.map(|package| package.name.to_string()))
}

/// Has the workspace optimise all that its engines need today.
pub fn optimise_present(top: &mut Manifest) -> Result<()> {
    for engine in Engine::value_variants() {
        if top.shares(&format!("rekindle-{}", engine.name())) {
            engine.optimise(top)?;
        }
    }
    Ok(())
}

/// Fails if one of the project's engines has a module of this name.
pub fn check_no_engine(workspace: &Workspace, name: &str) -> Result<()> {
    let engine = Engine::value_variants().iter().find(|engine| engine.name() == name);
    if let Some(package) = engine.and_then(|engine| engine.package(workspace)) {
        let place = workspace::folder(package).display();
        bail!("the project already has the module `{name}`, from {place}; choose another name");
    }
    Ok(())
}

fn add_package(
    workspace: &Workspace,
    source: &ApiSource,
    engine: Engine,
    top: &mut Manifest,
    plan: &mut Plan,
) -> Result<()> {
    let (name, folder) = (engine.name(), format!("engines/{}", engine.name()));
    check_unused(workspace, &format!("{name}-engine"), "rename that package")?;
    // `new` names a module like its package.
    let is_namesake = |it: &&Package| it.name.as_str() == name && workspace::library(it).is_some();
    if let Some(own) = workspace.members().iter().find(is_namesake) {
        bail!(
            "the engine's module is `{name}`, and so is the plugin in {}; rename that package and \
             its module",
            workspace::folder(own).display()
        );
    }
    let dir = workspace.root().join(&folder);
    if dir.symlink_metadata().is_ok() {
        bail!("{} is in the way, and is never overwritten; move it", dir.display());
    }
    let mut manifest: DocumentMut = fill(template!("engine/Cargo.toml.in"), name).parse()?;
    let api = if top.shares("rekindle-api") { inherited() } else { source.api(&dir) };
    manifest["dependencies"]["rekindle-api"] = value(api);
    plan.add(dir.join("src/lib.rs"), fill(template!("engine/lib.rs"), name).into_bytes());
    plan.add(dir.join("Cargo.toml"), manifest.to_string().into_bytes());

    top.add_member(&folder)?;
    Ok(())
}
