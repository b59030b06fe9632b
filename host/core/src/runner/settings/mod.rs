//! `rekindle.toml`.

mod parse;
mod window;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use rekindle_api::{App, Error, ErrorKind, ModuleInfo, ModuleState};

use crate::game::with_game;
use crate::reconcile::Overrides;
use crate::toml_text::At;
use crate::{Embed, nearest};
use parse::Entries;
pub use window::WindowSettings;

/// How many layers a game can have.
const LAYERS: usize = 32;
const MAX_MEBIBYTES: u64 = 16;

/// The settings of a `rekindle.toml`, and their hold on one game.
///
/// ```no_run
/// use rekindle::{Settings, prelude::*};
///
/// let mut app = App::new();
/// let mut settings = Settings::default();
/// settings.load("rekindle.toml", &mut app)?;
/// app.add_modules(DefaultModules);
/// settings.enforce(&mut app);
/// # Ok::<(), rekindle::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Settings {
    /// The folder that the file is in.
    dir: PathBuf,
    entries: Entries,
    /// That of the entries, with the whole path of the icon.
    window: WindowSettings,
    /// Whether any file has been accepted. Until then, nobody knows which values it would override.
    loaded: bool,
    /// The modules that have been disabled for being listed.
    disabled: BTreeSet<String>,
    /// The modules that were last seen. Each is disabled only when it or its entry comes, so that
    /// it can be enabled by hand.
    present: BTreeSet<String>,
    /// The timestep that the game would have without the setting.
    own_timestep: Option<f32>,
}

impl Settings {
    /// The name of the file in a project or a folder of plugins.
    pub const FILE_NAME: &str = "rekindle.toml";

    /// Reads a file and applies it to the game, in place of what was loaded before. A file that
    /// does not exist counts as empty. The folders that it names are left to the caller.
    ///
    /// An error names the line. The game and these settings are then as they were.
    pub fn load(&mut self, path: impl AsRef<Path>, app: &mut App) -> Result<(), Error> {
        let outcome = self.read(path.as_ref(), app);
        if outcome.is_err() && !self.loaded {
            app.host().doubt_overrides();
        }
        self.loaded |= outcome.is_ok();
        outcome
    }

    fn read(&mut self, path: &Path, app: &mut App) -> Result<(), Error> {
        let metadata = path.metadata();
        // Opening a pipe would wait for its writer.
        if metadata.as_ref().is_ok_and(|it| !it.is_file()) {
            return Err(Error::of(
                ErrorKind::Io,
                "it is a folder, a pipe or a device; put a file in its place",
            ));
        }
        if metadata.is_ok_and(|it| it.len() > MAX_MEBIBYTES << 20) {
            let way_out = "move large data to an asset";
            return Err(Error::of(
                ErrorKind::BadFile,
                format!("it has over {MAX_MEBIBYTES} MiB; {way_out}"),
            ));
        }
        let entries = match std::fs::read(path) {
            Ok(bytes) => parse::parse(&bytes).map_err(|flaw| on_line(flaw.line, flaw.value))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Entries::default(),
            Err(error) => {
                return Err(Error::of(ErrorKind::Io, format!("it cannot be read: {error}")));
            }
        };
        let mut layers: BTreeSet<_> = app.layers.list().into_iter().map(|it| it.1).collect();
        for At { line, value: name } in &entries.layers {
            layers.insert(name.clone());
            if layers.len() > LAYERS {
                let message =
                    format!("`{name}` is one layer too many; a game has at most {LAYERS}");
                return Err(on_line(*line, message));
            }
        }
        let mut overrides = entries.resources.iter().map(|entry| entry.value.clone()).collect();
        entries.window.add_initial_values(&mut overrides);
        let refused = |(at, error): (usize, Error)| match entries.resources.get(at) {
            Some(entry) => on_line(entry.line, error),
            None => error,
        };
        app.host().set_overrides(overrides).map_err(refused)?;

        self.dir = path.parent().unwrap_or(path).to_owned();
        self.entries = entries;
        self.find_icon_in(&self.asset_dir().unwrap_or_else(|| self.dir.join("assets")));
        self.enforce(app);
        Ok(())
    }

    /// Fails if a file with these bytes would be refused for its form or its `[resources]`.
    #[doc(hidden)]
    pub fn check_bytes(bytes: &[u8], app: &mut App) -> Result<(), Error> {
        let resources =
            parse::parse(bytes).map_err(|flaw| on_line(flaw.line, flaw.value))?.resources;
        let entries = resources.iter().map(|entry| entry.value.clone()).collect();
        let unused = with_game(app, |game| game.unused_of(&Overrides { entries, unknown: false }));
        let misfit = unused.into_iter().find(|it| it.misfits);
        misfit.map_or(Ok(()), |it| Err(on_line(resources[it.position].line, it.error)))
    }

    /// Applies the settings to the modules that have come or been reloaded since the last call.
    pub fn enforce(&mut self, app: &mut App) {
        for layer in &self.entries.layers {
            // There was room when the file was loaded. Only a restored snapshot can have taken it.
            let _ = app.layers.try_register(&layer.value);
        }

        let now = app.time.fixed_delta;
        match self.entries.timestep {
            Some(seconds) => {
                self.own_timestep.get_or_insert(now);
                app.set_fixed_timestep(seconds);
            }
            None => self.own_timestep.take().into_iter().for_each(|it| app.set_fixed_timestep(it)),
        }

        let present = std::mem::take(&mut self.present);
        for ModuleInfo { name, state, .. } in app.modules() {
            if self.entries.disabled.iter().any(|listed| listed.value == name) {
                if self.disabled.insert(name.clone()) || !present.contains(&name) {
                    app.set_module_enabled(&name, false);
                }
            } else if self.disabled.remove(&name) && state == ModuleState::Disabled {
                app.set_module_enabled(&name, true);
            }
            self.present.insert(name);
        }
    }

    /// Fails if a value does not fit its resource, which shows only once a module has declared that.
    /// None of the file's `[resources]` has an effect then.
    pub fn check(&self, app: &mut App) -> Result<(), Error> {
        let misfit = app.host().misfit_override();
        let misfit =
            misfit.and_then(|(at, error)| Some((self.entries.resources.get(at)?.line, error)));
        misfit.map_or(Ok(()), |(line, error)| Err(on_line(line, error)))
    }

    /// The entries that have no effect on the game as it is now, each with its line: modules that
    /// are not there, and values that match no resource. They take effect once they do.
    pub fn unused(&self, app: &mut App) -> Vec<Error> {
        let modules: Vec<_> = app.modules().into_iter().map(|module| module.name).collect();
        let absent = self.entries.disabled.iter().filter(|name| !modules.contains(&name.value));
        let absent = absent.map(|At { line, value: name }| {
            on_line(*line, format!("there is no module `{name}`{}", nearest(name, &modules)))
        });
        let unmatched = app.host().unused_overrides().into_iter();
        let unmatched = unmatched
            .filter_map(|(at, error)| Some(on_line(self.entries.resources.get(at)?.line, error)));
        absent.chain(unmatched).collect()
    }

    /// The asset folder, if the file names one.
    pub fn asset_dir(&self) -> Option<PathBuf> {
        self.entries.assets.as_deref().map(|dir| self.dir.join(dir))
    }

    /// The name of the game's export and of its players' folders, if the file gives one.
    pub fn name(&self) -> Option<&str> {
        self.entries.name.as_deref()
    }

    /// What the file says of the window.
    pub fn window(&self) -> &WindowSettings {
        &self.window
    }

    /// Says which asset folder is in force, for the path of the window's icon.
    pub(super) fn find_icon_in(&mut self, assets: &Path) {
        let icon = self.entries.window.icon.as_ref().map(|icon| assets.join(icon));
        self.window = WindowSettings { icon, ..self.entries.window.clone() };
    }

    /// The folders of compiled plugins.
    pub fn plugin_dirs(&self) -> Vec<PathBuf> {
        self.entries.plugins.iter().map(|dir| self.dir.join(&dir.value)).collect()
    }
}

fn on_line(line: usize, message: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::BadFile, format!("line {line}: {message}"))
}
