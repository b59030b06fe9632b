//! Looks after the player of a moddable game: its own modules must load, and a mod that fails is turned off.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rekindle::loader::{mod_folder, scan_plugins};
use rekindle::{ModuleInfo, ModuleState, ProblemState, Runner, folders_in, mods_without_code};

/// What players are told wherever they meet mods.
pub const WARNING: &str = "Mods are native code: a mod can do anything on this computer that you can. Use only \
                           those whose makers you trust.";

pub struct Mods {
    /// The folder of the game's own plugins.
    own_dir: PathBuf,
}

impl Mods {
    pub fn new(own_dir: PathBuf) -> Self {
        Self { own_dir }
    }

    /// The file of a module, if it is a mod's.
    fn file_of<'a>(&self, module: &'a ModuleInfo) -> Option<&'a Path> {
        module.path.as_deref().map(Path::new).filter(|path| !path.starts_with(&self.own_dir))
    }

    /// Fails unless the game itself is whole, and says which mods have loaded.
    pub fn check_start(&self, runner: &mut Runner) -> Result<()> {
        let is_own =
            |path: &Path| path.starts_with(&self.own_dir) || path == runner.settings.path();
        let problems = runner.plugins.problems().into_iter().chain(runner.settings.problem());
        if let Some(problem) =
            problems.filter(|it| it.state != ProblemState::Ignored).find(|it| is_own(&it.path))
        {
            bail!("{}: {}", problem.path.display(), problem.reason);
        }
        let modules = runner.app.modules();
        if !modules.iter().any(|it| it.path.is_some() && self.file_of(it).is_none()) {
            bail!("its modules are not in {}; install the game again", self.own_dir.display());
        }
        runner.settings.mods().into_iter().for_each(|mods| warn_of_strays(&mods.dirs));
        let without_code =
            mods_without_code(&runner.settings.plugin_dirs()).into_iter().map(|it| it.name);
        let with_code =
            modules.iter().filter(|it| self.file_of(it).is_some()).map(|it| it.name.clone());
        let names = Vec::from_iter(without_code.chain(with_code));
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
                log::error!(
                    target: "rekindle",
                    "The mod `{}` has failed, and is turned off until the next start\n{cause}",
                    module.name
                );
                runner.plugins.take_out(&mut runner.app, file.into());
            }
        }
    }
}

/// A player who has unpacked a mod under another name, or one for another system, would see nothing happen.
fn warn_of_strays(dirs: &[PathBuf]) {
    let (libraries, without_code) = (scan_plugins(dirs), mods_without_code(dirs));
    let with_code = libraries.iter().filter_map(|library| mod_folder(library));
    let mods = Vec::from_iter(with_code.chain(without_code.iter().map(|it| &*it.path)));
    for stray in folders_in(dirs).filter(|folder| !mods.contains(&&**folder)) {
        log::warn!(
            target: "rekindle",
            "{} is not loaded\nA mod's folder is called NAME and has {DLL_PREFIX}NAME{DLL_SUFFIX} in it, or it has no \
             library and a folder `overrides`. This one is in {}",
            stray.file_name().unwrap_or_default().display(),
            stray.parent().unwrap_or(&stray).display()
        );
    }
}
