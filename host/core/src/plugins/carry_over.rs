//! Carries plugins over from one process to the next, for a supervisor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rekindle_api::App;
use rekindle_loader::is_plugin_of;

use super::Plugins;
use super::files::Mode;
use super::stager::{News, StagerCommand};
use crate::game::with_game;

/// One build of a plugin.
#[derive(Clone, Debug)]
pub struct PluginBuild {
    /// Its module.
    pub module: String,
    /// The file that it came from.
    pub source: PathBuf,
    /// A file that has its bytes, whatever has become of `source`.
    pub file: PathBuf,
    /// The hash of those.
    pub hash: u128,
}

/// Why new builds must wait for a fresh process, in the user's words.
#[derive(Clone, Debug)]
pub enum Spent {
    /// There is no room for another build.
    Room(String),
    /// A library that plugins link has changed, so the running builds may not fit it.
    Library(String),
}

/// Libraries by hash, each with the reason to reject it or with none to pass it over in silence.
type Refusals = BTreeMap<u128, Option<String>>;

pub struct Recall {
    pub builds: Vec<PluginBuild>,
    pub refusals: Refusals,
}

/// What the staging thread keeps of a [`Recall`].
#[derive(Default)]
pub struct Recalled {
    pub refusals: Refusals,
    /// The files of builds that are in none of the folders. They stay until the next `set_files`.
    pub homeless: BTreeSet<PathBuf>,
    looked_at: BTreeSet<PathBuf>,
}

impl Recalled {
    pub fn settle_in(&mut self, dirs: &[PathBuf]) {
        self.homeless.retain(|path| dirs.iter().all(|dir| !is_plugin_of(dir, path)));
    }

    /// A refusal holds only for what a file has in it when this process first looks.
    pub fn refusal(&mut self, path: &Path, hash: Option<u128>) -> Option<(u128, Option<String>)> {
        let is_first = !self.refusals.is_empty() && self.looked_at.insert(path.to_owned());
        let hash = hash.filter(|_| is_first)?;
        Some((hash, self.refusals.get(&hash)?.clone()))
    }

    pub fn forget_refusal(&mut self, path: &Path) {
        self.looked_at.insert(path.to_owned());
    }
}

#[doc(hidden)]
impl Plugins {
    /// The builds in the game, and the hashes of those that were removed though their files stay.
    pub fn builds(&self, app: &mut App) -> (Vec<PluginBuild>, Vec<u128>) {
        with_game(app, |game| self.files.builds(game))
    }

    /// Says whether a fresh process can take this one's place. If not, the builds that have waited
    /// for one are tried here.
    pub fn set_renewable(&mut self, renewable: bool) {
        self.files.spent.take_if(|_| !renewable);
        self.send(StagerCommand::Renewable(renewable));
    }

    /// Why one should. No new build comes in once there is a reason.
    pub fn spent(&self) -> Option<&Spent> {
        self.files.spent.as_ref()
    }

    /// Loads the builds that another process ran, as if their files still had them. It must be the
    /// first method that is given the `App`, and [`load`](Self::load) then looks at those files.
    pub fn recall(&mut self, app: &mut App, builds: Vec<PluginBuild>, refusals: Refusals) {
        with_game(app, |game| {
            self.send(StagerCommand::Recall(Recall { builds, refusals }));
            self.serve(game);
            // The same batch has what came of earlier commands, which counts as later news.
            let mut batch = self.news.recv().unwrap_or_default().into_iter();
            let recalled = batch.by_ref().take_while(|news| !matches!(news, News::Done)).collect();
            self.files.take(game, recalled, Mode::default());
            self.files.take(game, batch.collect(), Mode::default());
        });
    }
}
