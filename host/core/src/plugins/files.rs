//! Which file has given which module, and which files are held back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::admission::{Applicants, admit};
use super::carry_over::{PluginBuild, Spent};
use super::optimised::Swap;
use super::stager::{News, PrivateCopy};
use crate::code::Library;
use crate::code::activity::{BuildStatus, CodeSite};
use crate::game::{Exclusive, LOOKUP, Request};
use crate::modules::dependencies::Held;
use crate::modules::{Arrival, Build, Rank, Refusal, Verdict};
use crate::notice::Notice;
use crate::problem::{Problem, ProblemState};

#[derive(Default)]
struct File {
    /// The module that it last held.
    module: Option<String>,
    /// The id and the copy of the library of it that was last accepted.
    accepted: Option<(u64, PrivateCopy)>,
    /// A later library that has not been, and may yet be.
    pending: Option<(Arc<Library>, PrivateCopy)>,
    problem: Option<Problem>,
    /// Whether the problem is still to be told.
    untold: bool,
}

#[derive(Default)]
pub struct Files {
    files: BTreeMap<PathBuf, File>,
    /// The game's count of changes when the pending libraries were last tried.
    tried_at: u64,
    pub spent: Option<Spent>,
    pub swaps: Vec<Swap>,
}

/// How a batch of news is taken.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// Whether a library that has the running one's bytes is loaded all the same.
    pub again: bool,
    pub force: bool,
}

impl File {
    fn running(&self, game: &Exclusive<'_>) -> Option<Rc<Build>> {
        let &(id, _) = self.accepted.as_ref()?;
        let is_it = |build: &&Rc<Build>| build.origin().image() == id && build.ancestors.is_empty();
        game.modules().builds().iter().find(is_it).cloned()
    }

    fn refuse(
        &mut self,
        path: &Path,
        Refusal { verdict, reason, .. }: Refusal,
        not_a_plugin: bool,
    ) {
        if verdict == Verdict::Rejected {
            self.pending = None;
        }
        let state = match verdict {
            Verdict::Waiting => ProblemState::Waiting,
            _ if not_a_plugin => ProblemState::Ignored,
            _ => ProblemState::Rejected,
        };
        let problem = Problem { path: path.into(), state, reason };
        self.untold |= self.problem.as_ref() != Some(&problem);
        self.problem = Some(problem);
    }
}

impl Files {
    pub fn problems(&self) -> Vec<Problem> {
        self.files.values().filter_map(|file| file.problem.clone()).collect()
    }

    /// The accepted builds that are in the game, and the hashes of those that were removed from it.
    pub fn builds(&self, game: &Exclusive<'_>) -> (Vec<PluginBuild>, Vec<u128>) {
        let (mut running, mut removed) = (Vec::new(), Vec::new());
        for (path, file) in &self.files {
            let Some((id, copy)) = &file.accepted else { continue };
            let is_it = |held: &Held| held.instance.origin.image() == *id;
            match file.running(game) {
                Some(build) => running.push(PluginBuild {
                    module: build.name().to_owned(),
                    source: path.clone(),
                    file: copy.path.clone(),
                    hash: copy.hash,
                }),
                None if game.modules().held.borrow().iter().any(is_it) => {}
                None => removed.push(copy.hash),
            }
        }
        (running, removed)
    }

    /// The file that holds a module, or last did.
    pub fn path_of(&self, game: &Exclusive<'_>, module: &str) -> Option<PathBuf> {
        let running =
            game.modules().find(module).and_then(|build| build.origin().path().map(Into::into));
        let holds = |(_, file): &(_, &File)| file.module.as_deref() == Some(module);
        running.or_else(|| self.files.iter().find(holds).map(|(path, _)| path.clone()))
    }

    /// The running build of a file, unless that file has a newer one by now.
    pub fn settled_build(&self, game: &Exclusive<'_>, path: &Path) -> Option<Rc<Build>> {
        let file = self.files.get(path)?;
        file.running(game).filter(|_| file.pending.is_none() && file.problem.is_none())
    }

    /// Notes that an optimised library runs in the place of its file's own.
    pub fn note_stand_in(&mut self, library: &Library) {
        let file = self.files.get_mut(library.source());
        if let Some((id, _)) = file.and_then(|file| file.accepted.as_mut()) {
            *id = library.id();
        }
    }

    /// Whether a held library may have a chance that it did not have.
    pub fn is_worth_retrying(&self, game: &Exclusive<'_>) -> bool {
        self.tried_at != game.modules().epoch.get()
            && (self.files.values().any(|file| file.pending.is_some())
                || !game.modules().held.borrow().is_empty())
    }

    /// Takes over the plugins that have left with a dependency, so that they wait as new files do.
    fn adopt_held(&mut self, game: &Exclusive<'_>) {
        let mut all = game.modules().held.take();
        all.retain(|held| {
            let Some(library) = held.library() else { return true };
            let Some(file) = self.files.get_mut(library.source()) else { return true };
            let Some((_, copy)) = file.accepted.take_if(|it| it.0 == library.id()) else {
                return true;
            };
            // A later build that is already waiting goes first.
            file.pending.get_or_insert((Arc::clone(library), copy));
            let (path, reason) = (library.source().into(), held.reason.clone());
            file.problem = Some(Problem { path, state: ProblemState::Waiting, reason });
            false
        });
        game.modules().held.replace(all);
    }

    /// Lets the news take effect.
    pub fn take(&mut self, game: &Exclusive<'_>, news: Vec<News>, mode: Mode) {
        self.take_beside(game, news, mode, None);
    }

    /// As [`take`](Self::take), with `others` coming in at the same time.
    pub fn take_beside(
        &mut self,
        game: &Exclusive<'_>,
        news: Vec<News>,
        mode: Mode,
        others: Option<&mut dyn Applicants>,
    ) {
        let since = Instant::now();
        // A finished load holds its loader's library, and a paused game has no frame to take it in.
        game.assets().take_loaded(false);
        self.adopt_held(game);
        let mut gone = Vec::new();
        for news in news {
            match news {
                News::Staged(path, library, copy) => {
                    gone.retain(|other| *other != path);
                    let file = self.files.entry(path).or_default();
                    let same = file.accepted.as_ref().is_some_and(|old| old.1.hash == copy.hash)
                        && file.running(game).is_some();
                    (file.pending, file.problem) =
                        ((mode.again || !same).then_some((library, copy)), None);
                }
                News::Bad { path, reason, not_a_plugin } => {
                    gone.retain(|other| *other != path);
                    let file = self.files.entry(path.clone()).or_default();
                    file.problem = None;
                    file.refuse(&path, Refusal::new(Verdict::Rejected, reason), not_a_plugin);
                }
                News::Gone(path) => {
                    self.files.entry(path.clone()).or_default().pending = None;
                    gone.push(path);
                }
                News::Optimised(build) => self.swap_in(game, build),
                News::Spent(spent) => self.spent = Some(spent),
                News::Done => {}
            }
        }
        // A module whose file has only moved is taken over before it would go.
        let mut pending = Pending { files: self, gone: &gone };
        match others {
            Some(others) => admit(game, &mut [others, &mut pending], mode.force, since),
            None => admit(game, &mut [&mut pending], mode.force, since),
        }
        let departures: Vec<_> =
            gone.iter().filter_map(|path| self.files.remove(path)?.running(game)).collect();
        if !departures.is_empty() {
            game.transact(Request { departures, ..Request::default() }).log();
            admit(game, &mut [&mut Pending { files: self, gone: &[] }], mode.force, Instant::now());
        }
        game.activity().0.frame.set_newcomers(Vec::new());
        self.tried_at = game.modules().epoch.get();

        let untold = self
            .files
            .values_mut()
            .filter_map(|file| std::mem::take(&mut file.untold).then_some(&file.problem));
        for Problem { path, state, reason } in untold.flatten().cloned() {
            game.notify(&if state == ProblemState::Waiting {
                Notice::Waiting { path, reason }
            } else {
                Notice::Rejected { path, reason }
            });
        }
    }

    fn arrivals(&mut self, game: &Exclusive<'_>, gone: &[PathBuf]) -> Vec<(PathBuf, Arrival)> {
        let pending =
            self.files.iter().filter_map(|(path, file)| Some((path, file.pending.as_ref()?)));
        game.activity()
            .0
            .frame
            .set_newcomers(pending.map(|(path, (_, copy))| (path.clone(), copy.hash)).collect());
        let mut arrivals: Vec<(PathBuf, Arrival)> = Vec::new();
        for (path, file) in &mut self.files {
            let Some((library, _)) = &file.pending else { continue };
            let site = CodeSite::intern(
                file.module.as_deref().unwrap_or_default(),
                "open",
                BuildStatus::Arriving,
                Some(path),
            );
            let instance =
                match game.activity().0.frame.during(site, || library.instantiate(LOOKUP)) {
                    Ok(instance) => instance,
                    Err(failure) => {
                        let reason = format!("the plugin failed to make its module: {failure}");
                        file.refuse(path, Refusal::new(Verdict::Rejected, reason), false);
                        continue;
                    }
                };
            let name = file.module.insert(instance.origin.module.clone()).clone();
            let has_moved = |holder: &Rc<Build>| {
                let left = |from: &Path| gone.iter().any(|path| path == from) || !from.exists();
                holder.ancestors.is_empty() && holder.origin().path().is_some_and(left)
            };
            let replaces =
                file.running(game).or_else(|| game.modules().find(&name).filter(has_moved));
            let is_mod = game.modules().own_dir.borrow().iter().any(|own| !path.starts_with(own));
            let rank = if is_mod { Rank::of_mod(&name) } else { Rank::plugin(&name) };
            arrivals
                .push((path.clone(), Arrival { instance, rank, ancestors: Vec::new(), replaces }));
        }
        // Where one file goes as one comes, the transaction finds out whether it was only renamed.
        let is_taken = |old: &Rc<Build>| {
            arrivals.iter().flat_map(|it| &it.1.replaces).any(|it| it.id == old.id)
        };
        let leaving = gone.iter().filter_map(|path| self.files.get(path)?.running(game));
        let leaving: Vec<_> = leaving.filter(|old| !is_taken(old)).collect();
        let mut new: Vec<_> = arrivals.iter_mut().filter(|it| it.1.replaces.is_none()).collect();
        if let ([old], [(_, arrival)]) = (&leaving[..], &mut new[..]) {
            arrival.replaces = Some(Rc::clone(old));
        }
        arrivals
    }
}

/// The libraries that are to be tried.
struct Pending<'a> {
    files: &'a mut Files,
    /// The files that have just gone, whose modules a library may take over.
    gone: &'a [PathBuf],
}

impl Applicants for Pending<'_> {
    fn arrivals(&mut self, game: &Exclusive<'_>) -> Vec<(PathBuf, Arrival)> {
        self.files.adopt_held(game);
        self.files.arrivals(game, self.gone)
    }

    fn departures(&self, game: &Exclusive<'_>) -> Vec<Rc<Build>> {
        self.gone.iter().filter_map(|path| self.files.files.get(path)?.running(game)).collect()
    }

    fn note_verdict(&mut self, path: &Path, refusal: Option<Refusal>) {
        let file = self.files.files.get_mut(path).expect("it was pending");
        match refusal {
            Some(refusal) => file.refuse(path, refusal, false),
            None => {
                file.accepted = file.pending.take().map(|(library, copy)| (library.id(), copy));
                file.problem = None;
            }
        }
    }
}
