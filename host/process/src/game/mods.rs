//! Looks after the player of a moddable game: its own modules must load, and a mod that fails is turned off.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rekindle::loader::{is_library, mod_folder, scan, scan_plugins};
use rekindle::{
    Embed, ModFolder, ModOptions, ModuleInfo, ModuleState, Problem, ProblemState, Runner,
    folders_in, mods_without_code,
};

/// What players are told wherever they meet mods.
pub const WARNING: &str = "Mods are native code: a mod can do anything on this computer that you can. Use only \
                           those whose makers you trust.";
/// The time between looks at the files that mods have brought.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

pub struct Mods {
    /// The folder of the game's own plugins.
    own_dir: PathBuf,
    /// Those that are still on.
    without_code: Vec<ModFolder>,
    due: Instant,
}

impl Mods {
    pub fn new(own_dir: PathBuf, runner: &Runner) -> Self {
        Self {
            own_dir,
            without_code: mods_without_code(&runner.settings.plugin_dirs()),
            due: Instant::now(),
        }
    }

    /// The library of a module, if it is a mod's.
    fn file_of<'a>(&self, module: &'a ModuleInfo) -> Option<&'a Path> {
        module.path.as_deref().map(Path::new).filter(|path| !path.starts_with(&self.own_dir))
    }

    /// Fails unless the game itself is whole, and says which mods have loaded and which have not.
    pub fn check_start(&self, runner: &mut Runner) -> Result<()> {
        let problems = runner.plugins.problems().into_iter().chain(runner.settings.problem());
        for Problem { path, state, reason, .. } in problems {
            match path.starts_with(&self.own_dir) || path == runner.settings.path() {
                true if state == ProblemState::Ignored => {}
                true => bail!("{}: {reason}", path.display()),
                false => tell(
                    &format!(
                        "The mod `{}` is not loaded",
                        name_of(mod_folder(&path).unwrap_or(&path))
                    ),
                    &reason,
                ),
            }
        }
        let modules = runner.app.modules();
        if !modules.iter().any(|it| it.path.is_some() && self.file_of(it).is_none()) {
            bail!("its modules are not in {}; install the game again", self.own_dir.display());
        }
        runner.settings.mods().into_iter().for_each(|mods| warn_of_strays(&mods.dirs));
        let with_code = modules.iter().filter(|it| self.file_of(it).is_some()).map(|it| &*it.name);
        let names = Vec::from_iter(self.without_code.iter().map(|it| &*it.name).chain(with_code));
        if !names.is_empty() {
            log::warn!(target: "rekindle", "Playing with mods: {}\n{WARNING}", names.join(", "));
        }
        Ok(())
    }

    /// Takes out each mod that has panicked, crashed or hung. A paused one would keep its hold on the game's systems,
    /// prefabs and files.
    pub fn turn_off_faulted(&self, runner: &mut Runner) {
        for module in runner.app.modules() {
            if let (ModuleState::Faulted(cause), Some(file)) =
                (&module.state, self.file_of(&module))
            {
                tell_turned_off(&module.name, cause);
                runner.plugins.take_out(&mut runner.app, file.into());
            }
        }
    }

    /// Takes out a mod that has put a file which cannot be used in the place of one of the game's.
    pub fn turn_off_broken(&mut self, runner: &mut Runner, now: Instant) {
        if now < self.due {
            return;
        }
        self.due = now + BETWEEN_LOOKS;
        for (file, reason) in runner.app.host().unusable_files() {
            let has_it = |folder: &Path| file.starts_with(folder.join(ModOptions::OVERRIDES));
            let cause = format!("{}: {reason}", name_of(&file));
            let modules = runner.app.modules();
            let mut libraries =
                modules.iter().filter_map(|module| Some((module, self.file_of(module)?)));
            if let Some((module, library)) =
                libraries.rfind(|(_, library)| mod_folder(library).is_some_and(has_it))
            {
                tell_turned_off(&module.name, &cause);
                return runner.plugins.take_out(&mut runner.app, library.into());
            }
            if let Some(at) = self.without_code.iter().position(|it| has_it(&it.path)) {
                tell_turned_off(&self.without_code.remove(at).name, &cause);
                return runner.app.host().set_mods_without_code(self.without_code.clone());
            }
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// Logs what the window then shows. Any backtrace after the cause is in the log already.
fn tell(title: &str, cause: &str) {
    log::error!(target: "rekindle", "{title}\n{}", cause.lines().next().unwrap_or_default());
}

fn tell_turned_off(name: &str, cause: &str) {
    tell(&format!("The mod `{name}` has failed, and is turned off until the next start"), cause);
}

/// A player who has not unpacked a mod, or has done so under another name, would see nothing happen.
fn warn_of_strays(dirs: &[PathBuf]) {
    let warn = |stray: &Path, advice: &str| log::warn!(target: "rekindle", "{} is not loaded\n{advice}", name_of(stray));
    for archive in scan(dirs, false, |path| path.extension().is_some_and(|it| it == "zip")) {
        if !archive.with_extension("").is_dir() {
            warn(&archive, "Unpack it where it is");
        }
    }
    let (libraries, without_code) = (scan_plugins(dirs), mods_without_code(dirs));
    let with_code = libraries.iter().filter_map(|library| mod_folder(library));
    let mods = Vec::from_iter(with_code.chain(without_code.iter().map(|it| &*it.path)));
    for stray in folders_in(dirs).filter(|folder| !mods.contains(&&**folder)) {
        match &scan(std::slice::from_ref(&stray), false, is_library)[..] {
            [library] => {
                let file = name_of(library);
                let name =
                    file.strip_prefix(DLL_PREFIX).unwrap_or(&file).trim_end_matches(DLL_SUFFIX);
                warn(&stray, &format!("It has {file}, so rename the folder to `{name}`"));
            }
            _ => warn(
                &stray,
                &format!(
                    "It has no {DLL_PREFIX}{}{DLL_SUFFIX}, which a mod for this system has",
                    name_of(&stray)
                ),
            ),
        }
    }
}
