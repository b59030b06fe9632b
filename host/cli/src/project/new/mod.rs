//! `rekindle new`: a project, or one more plugin in a project.

macro_rules! template {
    ($file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", $file))
    };
}

mod engine;
mod manifest;
mod name;
mod plan;
mod upgrade;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::ModOptions;
use toml_edit::{DocumentMut, value};

use super::api_source::{ApiSource, by_path, relative};
use super::resolve;
use super::workspace::Workspace;
pub use engine::{Engine, add};
use manifest::{Manifest, inherited};
use plan::Plan;
pub use upgrade::upgrade;

/// The folder of a project that holds the sources of Rekindle's crates.
const SDK_DIR: &str = ".rekindle";
/// Those sources, by their paths in it.
pub(super) const SDK: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Language {
    Rust,
    C,
}

/// What [`create`] made.
pub enum Created {
    Project { name: String },
    Plugin { name: String, project: PathBuf },
    CPlugin { name: String },
}

/// Makes a package at `path`, named like its folder unless it is given a `name`.
///
/// It joins the project around it if `new` made that project, or if it is to be a `plugin`.
pub fn create(path: &Path, name: Option<&str>, plugin: bool, lang: Language) -> Result<Created> {
    let (dir, name) = place_and_name(path, name)?;
    match lang {
        Language::C if plugin => bail!("Cargo cannot build a plugin in C; leave out `--plugin`"),
        Language::C => return start_in_c(&dir, &name).map(|()| Created::CPlugin { name }),
        Language::Rust => {}
    }
    let mut around = dir.ancestors().skip(1).filter(|dir| dir.join("Cargo.toml").is_file());
    match around.find(|dir| plugin || dir.join(SDK_DIR).is_dir()) {
        Some(project) => {
            let project = add_plugin(&Workspace::read(project)?, &dir, &name)?;
            Ok(Created::Plugin { name, project })
        }
        None if plugin => bail!(
            "there is no Cargo project around {}; leave out `--plugin` to start one",
            dir.display()
        ),
        None => start_project(&dir, &name).map(|()| Created::Project { name }),
    }
}

fn place_and_name(path: &Path, name: Option<&str>) -> Result<(PathBuf, String)> {
    let dir = resolve(path).with_context(|| format!("{} cannot be used", path.display()))?;
    let name = name.map_or(dir.file_name().unwrap_or_default().to_string_lossy(), Into::into);
    if let Some(reason) = name::objection(&name) {
        bail!("`{name}` cannot be a package's name: {reason}; choose another with `--name`");
    }
    let name = name.into_owned();
    Ok((dir, name))
}

/// Makes a project that is a mod for the game in `game`, and gives its name. `taken` are the names that it cannot have,
/// and `more` are further files, by their paths in it.
pub fn create_mod(
    path: &Path,
    name: Option<&str>,
    game: &Path,
    taken: &[String],
    more: Vec<(PathBuf, String)>,
) -> Result<String> {
    let (dir, name) = place_and_name(path, name)?;
    if taken.contains(&name) {
        bail!("the game already has something called `{name}`; choose another name with `--name`");
    }
    let mut manifest: DocumentMut = fill(template!("mod/Cargo.toml.in"), &name).parse()?;
    manifest["package"]["metadata"]["rekindle"]["mod-for"] = value(relative(game, &dir));
    let mut plan = Plan::default();
    plan.add(dir.join("Cargo.toml"), manifest.to_string().into_bytes());
    plan.add(dir.join("src/lib.rs"), fill(template!("mod/lib.rs"), &name).into_bytes());
    for folder in [ModOptions::ASSETS, ModOptions::OVERRIDES] {
        plan.add_if_absent(dir.join(folder).join(".gitkeep"), Vec::new());
    }
    plan.add_if_absent(dir.join(".gitignore"), template!("project/gitignore").as_bytes());
    more.into_iter().for_each(|(file, text)| plan.add(dir.join(file), text.into_bytes()));
    add_sdk(&mut plan, &dir);
    plan.write(|| Ok(())).map(|()| name)
}

fn start_project(dir: &Path, name: &str) -> Result<()> {
    let mut plan = Plan::default();
    plan.add(dir.join("Cargo.toml"), fill(template!("project/Cargo.toml.in"), name).into_bytes());
    plan.add(dir.join("src/lib.rs"), fill(template!("project/lib.rs"), name).into_bytes());
    let settings = fill(template!("project/rekindle.toml"), name);
    plan.add_if_absent(dir.join("rekindle.toml"), settings.into_bytes());
    plan.add(dir.join("assets/stage.scene.toml"), template!("project/stage.scene.toml").as_bytes());
    plan.add_if_absent(dir.join(".gitignore"), template!("project/gitignore").as_bytes());
    add_sdk(&mut plan, dir);
    plan.write(|| Ok(()))
}

fn start_in_c(dir: &Path, name: &str) -> Result<()> {
    let mut plan = Plan::default();
    let source = template!("c/plugin.c").replace("SYMBOL", &name.replace('-', "_"));
    plan.add(dir.join("plugin.c"), fill(&source, name).into_bytes());
    plan.add(dir.join("Makefile"), fill(template!("c/Makefile"), name).into_bytes());
    plan.add_if_absent(dir.join(".gitignore"), template!("c/gitignore").as_bytes());
    for &(file, content) in SDK {
        if let Some(header) = file.strip_prefix("plugin-api/include/") {
            plan.add(dir.join("include").join(header), content);
        }
    }
    plan.write(|| Ok(()))
}

/// The lock file starts the project on the versions that Rekindle was tested with.
fn add_sdk(plan: &mut Plan, root: &Path) {
    for &(file, content) in SDK {
        match file {
            "Cargo.lock" => plan.add_if_absent(root.join(file), content),
            _ => plan.add(root.join(SDK_DIR).join(file), content),
        }
    }
}

/// Returns the workspace's folder.
fn add_plugin(workspace: &Workspace, dir: &Path, name: &str) -> Result<PathBuf> {
    let root = workspace.root();
    check_unused(workspace, name, "choose another name")?;
    engine::check_no_engine(workspace, name)?;
    let mut top = Manifest::read(root.join("Cargo.toml"))?;
    let mut plan = Plan::default();

    let (api, host) = if top.shares("rekindle-api") && top.shares("rekindle") {
        (inherited(), inherited())
    } else if let Some(api) = workspace.members().iter().find_map(|it| workspace.api_of(it)) {
        let source = ApiSource::of(api);
        (source.api(dir), source.host(dir)?)
    } else {
        add_sdk(&mut plan, root);
        top.list("exclude")?.push(SDK_DIR);
        let mut host = by_path(&root.join(SDK_DIR).join("host/core"), dir);
        host.insert("default-features", false.into());
        (by_path(&root.join(SDK_DIR).join("plugin-api"), dir), host)
    };
    let mut manifest: DocumentMut = fill(template!("plugin/Cargo.toml.in"), name).parse()?;
    manifest["dependencies"]["rekindle-api"] = value(api);
    manifest["dev-dependencies"]["rekindle"] = value(host);
    // The manifest comes last, so that a running `dev` never meets a package without sources.
    plan.add(dir.join("src/lib.rs"), fill(template!("plugin/lib.rs"), name).into_bytes());
    plan.add(dir.join("Cargo.toml"), manifest.to_string().into_bytes());

    top.add_member(&relative(dir, root))?;
    plan.write(|| Manifest::save_all(&[top]))?;
    Ok(root.to_owned())
}

/// Fails if the project has a package of this name.
fn check_unused(workspace: &Workspace, name: &str, way_out: &str) -> Result<()> {
    let same = |other: &str| other.replace('-', "_") == name.replace('-', "_");
    if let Some(other) = workspace.members().iter().find(|member| same(&member.name)) {
        let (other, place) = (&other.name, &other.manifest_path);
        bail!("the project already has `{other}`, in {place}; {way_out}");
    }
    Ok(())
}

fn fill(template: &str, name: &str) -> String {
    template.replace("{{package}}", name)
}
