//! A moddable game in a trial: what it offers to mods, and whether a mod's types are its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rekindle::outline::changes_between;
use rekindle::prelude::*;
use rekindle::schema::Schema;
use rekindle::{
    ModFolder, ModuleInfo, Plugins, ProblemState, Runner, RunnerOptions, ServiceInfo, outline,
};
use rekindle_process::moddable::{ModdableGame, OWN_PLUGINS};

use super::report::{Finding, Verdict};

/// All that a mod can build on.
#[derive(Reflect, Default)]
pub struct Survey {
    /// What built the game, as `rustc --version` gives it.
    pub compiler: String,
    pub modules: Vec<String>,
    /// Each with its phase.
    pub systems: Vec<(String, String)>,
    pub prefabs: Vec<String>,
    pub services: Vec<ServiceInfo>,
    pub types: Vec<GameType>,
}

#[derive(Reflect)]
pub struct GameType {
    pub schema: Schema,
    /// The packed value of its `Default`.
    pub default: Option<Vec<u8>>,
    pub is_resource: bool,
}

/// Gives a game the settings, the assets and the folder of plugins of an export. Nothing is stored for any player.
/// `files` is the folder of any mod that has no library.
pub fn set_up(mut app: App, game: &Path, files: Option<&Path>) -> Result<(App, Plugins)> {
    app.add_module(rekindle_media::Media::default());
    // This keeps the game silent.
    app.host().set_seeking(true);
    let mut options = RunnerOptions::default();
    (options.home, options.watch) = (Some(game.into()), false);
    options.mods = Some(ModdableGame::at(game)?.with_mods(Vec::new()));
    let Runner { mut app, plugins, .. } = Runner::new(app, options)?;
    if let Some(folder) = files.and_then(ModFolder::at) {
        app.host().set_mods_without_code(vec![folder]);
    }
    Ok((app, plugins))
}

fn own_modules(app: &App, game: &Path) -> Vec<ModuleInfo> {
    let is_own = |path: &String| Path::new(path).starts_with(game.join(OWN_PLUGINS));
    app.modules().into_iter().filter(|module| module.path.as_ref().is_some_and(is_own)).collect()
}

/// The types that these modules' libraries hold, by identity.
fn types_of(app: &mut App, modules: &[ModuleInfo]) -> BTreeMap<String, Arc<Schema>> {
    let held = modules.iter().flat_map(|module| app.host().types_held_by(&module.name));
    held.map(|schema| (schema.root().name.clone(), schema)).collect()
}

pub fn survey(app: &mut App, plugins: &mut Plugins, game: &Path) -> Result<Survey> {
    plugins.load(app);
    let mut problems =
        plugins.problems().into_iter().filter(|it| it.state != ProblemState::Ignored);
    if let Some(problem) = problems.next() {
        anyhow::bail!("{}: {}", problem.path.display(), problem.reason);
    }
    let modules = own_modules(app, game);
    ensure!(!modules.is_empty(), "it has no plugins for this system");
    let linkages = modules.iter().filter_map(|it| plugins.linkage(app, it.path.as_ref()?.as_ref()));
    let compiler = linkages.map(|it| it.compiler).find(|it| it.starts_with("rustc"));

    app.host().register_held_types();
    let registered = app.types.list();
    let mut schemas = types_of(app, &modules);
    schemas
        .extend(registered.iter().map(|info| (info.name.clone(), Arc::new(info.schema.clone()))));
    let described = |(name, schema): (String, Arc<Schema>)| GameType {
        schema: (*schema).clone(),
        default: app.host().packed_default(&name),
        is_resource: registered.iter().any(|info| info.name == name && info.resource),
    };
    let types = schemas.into_iter().map(described).collect();
    let systems = app.systems().all().into_iter().map(|it| (it.name, format!("{:?}", it.phase)));
    Ok(Survey {
        compiler: compiler.unwrap_or_default(),
        modules: modules.into_iter().map(|module| module.name).collect(),
        systems: systems.collect(),
        prefabs: app.prefabs(),
        services: app.services(),
        types,
    })
}

/// The game's types of which a mod that has loaded holds another version, or that the game no longer has.
///
/// A mod's library holds all the types that the game had, so only those that it is seen to use are certain to matter.
pub fn misfits(app: &mut App, module: &str, game: &Path) -> Vec<Finding> {
    let games = types_of(app, &own_modules(app, game));
    let crate_of = |name: &str| name.split_once("::").map(|(krate, _)| krate.to_owned());
    let crates = Vec::from_iter(games.keys().filter_map(|name| crate_of(name)));
    let mut findings = Vec::new();
    for own in app.host().types_held_by(module) {
        let name = &own.root().name;
        let change = match games.get(name) {
            // A generic type is held only as a part of others, which are compared whole.
            None if name.contains('<') => continue,
            Some(now) if now.nodes.iter().any(|node| node.hides_fields) => continue,
            Some(now) if outline::parts_of(now) == outline::parts_of(&own) => continue,
            Some(now) => format!("in the game's `{name}`, {}", changes_between(&own, now)),
            None if crate_of(name)
                .is_some_and(|it| crates.contains(&it) && !it.starts_with("rekindle")) =>
            {
                format!("the game no longer has `{name}`")
            }
            None => continue,
        };
        let is_used =
            app.types.get(name).is_some_and(|info| info.modules.iter().any(|it| it == module));
        findings.push(match is_used && !games.contains_key(name) {
            true => Verdict::Failed.because(format!("{change}, which the mod uses")),
            false => {
                Verdict::Warning.because(format!("{change}; that has not shown in these frames"))
            }
        });
    }
    findings
}

/// The scenes that do not fit the game, and the files that their loaders refuse.
pub fn unusable_files(app: &mut App) -> Vec<Finding> {
    app.host().wait_for_assets();
    let files = app.host().unusable_files().into_iter();
    files
        .map(|(file, reason)| Verdict::Failed.because(format!("{}: {reason}", file.display())))
        .collect()
}
