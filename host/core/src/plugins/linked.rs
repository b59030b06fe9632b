//! The plugins that an exported game has linked in.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rekindle_api::__host::linked_module;
use rekindle_api::{Error, ErrorKind};

use super::admission::{Applicants, admit};
use crate::code::Instance;
use crate::game::Exclusive;
use crate::modules::{Arrival, Rank, Refusal, Verdict};

/// The crates whose modules are not in the game yet.
pub struct LinkedCrates {
    /// Each crate's name, and why its module was last refused.
    outside: Vec<(&'static str, Option<Refusal>)>,
    on_module: Box<dyn Fn(&'static str, &'static str)>,
}

impl LinkedCrates {
    /// `on_module` is given each crate's name and that of its module, before the module is built.
    pub fn new(
        crates: &[&'static str],
        on_module: impl Fn(&'static str, &'static str) + 'static,
    ) -> Self {
        let outside = crates.iter().map(|&name| (name, None)).collect();
        Self { outside, on_module: Box::new(on_module) }
    }

    /// Brings the modules in, for a game that has no compiled plugins.
    #[cfg_attr(feature = "plugins", expect(dead_code))]
    pub fn load(&mut self, game: &Exclusive<'_>) {
        admit(game, &mut [self], false, Instant::now());
    }

    /// Fails unless every crate's module has come in.
    pub fn check(&self) -> Result<(), Error> {
        match self.outside.first() {
            Some((name, Some(Refusal { reason, .. }))) => {
                Err(Error::of(ErrorKind::Rejected, format!("`{name}` cannot run: {reason}")))
            }
            _ => Ok(()),
        }
    }
}

impl Applicants for LinkedCrates {
    fn arrivals(&mut self, _: &Exclusive<'_>) -> Vec<(PathBuf, Arrival)> {
        let mut arrivals = Vec::new();
        for (name, refusal) in &mut self.outside {
            if refusal.as_ref().is_some_and(|it| it.verdict == Verdict::Rejected) {
                continue;
            }
            let Some(module) = linked_module(name) else {
                let reason = "it exports no module; add `export_module!`";
                *refusal = Some(Refusal::new(Verdict::Rejected, reason));
                continue;
            };
            (self.on_module)(name, module.name());
            let (rank, instance) = (Rank::plugin(module.name()), Instance::boxed(module));
            let arrival = Arrival { instance, rank, ancestors: Vec::new(), replaces: None };
            arrivals.push((PathBuf::from(*name), arrival));
        }
        arrivals
    }

    fn note_verdict(&mut self, path: &Path, refusal: Option<Refusal>) {
        let at = self.outside.iter().position(|(name, _)| Path::new(name) == path);
        let at = at.expect("it was outside");
        match refusal {
            Some(refusal) => self.outside[at].1 = Some(refusal),
            None => drop(self.outside.remove(at)),
        }
    }
}
