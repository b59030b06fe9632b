//! What is wrong with a game, and the exit code that tells of it.

use rekindle_api::{Error, ErrorKind, ModuleState};

use super::Runner;
use crate::Embed;
use crate::problem::{Problem, ProblemState};

impl Runner {
    /// The plugins, the settings and the scenes whose files are not in force as they stand.
    pub fn problems(&mut self) -> Vec<Problem> {
        #[cfg(feature = "plugins")]
        let plugins = self.plugins.problems();
        #[cfg(not(feature = "plugins"))]
        let plugins = Vec::new();
        plugins
            .into_iter()
            .chain(self.settings.problem())
            .chain(self.app.host().scene_problems())
            .collect()
    }

    /// The code for the process to end with, once the game has called `App::exit` or has had its
    /// [frames](super::RunnerOptions::frame_limit).
    ///
    /// A run with a limit that would end with 0 fails instead if anything is wrong with it.
    pub fn exit_code(&mut self) -> Result<Option<u8>, Error> {
        let code = match self.app.exit_code() {
            // The system keeps only eight bits, and a failure must not become a success.
            Some(code) => u8::try_from(code).unwrap_or(1),
            None if self.is_started() && self.pace.is_over() => 0,
            None => return Ok(None),
        };
        if code == 0 && self.pace.is_limited() {
            self.check_health()?;
        }
        Ok(Some(code))
    }

    fn check_health(&mut self) -> Result<(), Error> {
        let broken_assets = self.app.host().broken_assets();
        let mut ailments = Vec::new();
        for dir in self.settings.missing_dirs() {
            ailments.push(format!("no folder {}", dir.display()));
        }
        for Problem { path, state, .. } in self.problems() {
            if state != ProblemState::Ignored {
                ailments.push(format!("{} {}", path.display(), state.as_str()));
            }
        }
        for module in self.app.modules() {
            if let ModuleState::Faulted(_) = module.state {
                ailments.push(format!("`{}` faulted", module.name));
            }
        }
        ailments.extend(broken_assets.iter().map(|path| format!("`{path}` refused")));
        if ailments.is_empty() {
            return Ok(());
        }
        Err(Error::of(ErrorKind::Fault, format!("the run ended with {}", ailments.join(", "))))
    }
}
