//! Plugins from files.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, unbounded};
use rekindle_api::{App, Error, ErrorKind};
use rekindle_loader::{PrivateDir, RetireGuard};

use super::admission::Applicants;
use super::files::{Files, Mode};
use super::stager::{News, Stager, StagerCommand, Waker};
use crate::game::{Exclusive, with_game};
use crate::problem::{Problem, ProblemState};

/// The plugins in some folders, for one [`App`].
///
/// Files are copied, checked and opened on a thread of its own. They take effect only in the
/// methods that are given the `App`, and each outcome is a [`Notice`](crate::Notice). Dropping this
/// leaves the loaded modules in the game.
///
/// ```no_run
/// use rekindle::Plugins;
/// use rekindle::prelude::*;
///
/// let mut app = App::new();
/// app.add_modules(DefaultModules);
/// let mut plugins = Plugins::watch(["plugins".into()])?;
/// plugins.load(&mut app);
/// while app.exit_code().is_none() {
///     plugins.poll(&mut app);
///     app.update(1.0 / 60.0);
/// }
/// # Ok::<(), rekindle::Error>(())
/// ```
pub struct Plugins {
    pub(super) files: Files,
    private: Arc<PrivateDir>,
    commands: Sender<StagerCommand>,
    pub(super) news: Receiver<Vec<News>>,
    waker: Waker,
    serving: bool,
    thread: Option<JoinHandle<()>>,
    _on_retire: RetireGuard,
}

fn absolute(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path)).collect()
}

impl Plugins {
    /// Follows the libraries in these folders, which need not exist yet. A subfolder that holds a
    /// library of its own name is a plugin too, whose `assets` are reached as `name:path`.
    ///
    /// It fails if there is no place for private copies of them.
    pub fn watch(dirs: impl IntoIterator<Item = PathBuf>) -> Result<Self, Error> {
        Self::new(absolute(dirs), true)
    }

    /// As [`watch`](Self::watch), but files are read only by [`load`](Self::load) and
    /// [`reload`](Self::reload).
    pub fn unwatched(dirs: impl IntoIterator<Item = PathBuf>) -> Result<Self, Error> {
        Self::new(absolute(dirs), false)
    }

    fn new(dirs: Vec<PathBuf>, watching: bool) -> Result<Self, Error> {
        let failed = |error: std::io::Error| Error::of(ErrorKind::Io, error.to_string());
        let private = PrivateDir::new().map_err(failed)?;
        let stager = Stager::new(Arc::clone(&private), dirs, watching);
        let ((commands, queue), (out, news), waker) = (unbounded(), unbounded(), Waker::default());
        let (wake, shared) = (commands.clone(), Waker::clone(&waker));
        let thread = std::thread::Builder::new().name("rekindle-stage".into());
        let thread = Some(thread.spawn(move || stager.run(&queue, &out, &shared)).map_err(failed)?);
        let _on_retire = rekindle_loader::on_retire(move || drop(wake.send(StagerCommand::Wake)));
        Ok(Self {
            files: Files::default(),
            private,
            commands,
            news,
            waker,
            serving: false,
            thread,
            _on_retire,
        })
    }

    pub(super) fn send(&self, command: StagerCommand) {
        let _ = self.commands.send(command);
    }

    pub(super) fn serve(&mut self, game: &Exclusive<'_>) {
        if !std::mem::replace(&mut self.serving, true) {
            self.send(StagerCommand::Serve(game.activity().clone()));
        }
    }

    /// Loads the files that are there now, and returns when each is dealt with. One that is still
    /// being written is given five seconds.
    pub fn load(&mut self, app: &mut App) {
        self.load_beside(app, None);
    }

    /// As [`load`](Self::load), with `others` coming in at the same time.
    pub(crate) fn load_beside(&mut self, app: &mut App, others: Option<&mut dyn Applicants>) {
        with_game(app, |game| {
            self.serve(game);
            self.send(StagerCommand::Load);
            // They come in as one, so that timing has no say in the order in which they start.
            let mut news = Vec::new();
            while !news.iter().any(|news| matches!(news, News::Done))
                && let Ok(batch) = self.news.recv()
            {
                news.extend(batch);
            }
            self.files.take_beside(game, news, Mode::default(), others);
        });
    }

    /// Lets the changes that are ready take effect. Call it between frames. It never waits.
    pub fn poll(&mut self, app: &mut App) {
        rekindle_loader::run_retired_destructors();
        with_game(app, |game| {
            self.serve(game);
            if !self.news.is_empty() || self.files.is_worth_retrying(game) {
                self.files.take(game, self.news.try_iter().flatten().collect(), Mode::default());
            }
        });
    }

    /// Has `wake` called, on another thread, whenever [`poll`](Self::poll) has something to do.
    pub fn set_waker(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        *self.waker.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(wake));
    }

    /// Reads one module's file, or every file, again now and loads it even if it has not changed.
    /// With `force`, values that fit nowhere in the new build are reset.
    ///
    /// It fails if such a plugin is then rejected or waiting.
    pub fn reload(
        &mut self,
        app: &mut App,
        module: Option<&str>,
        force: bool,
    ) -> Result<(), Error> {
        with_game(app, |game| {
            self.serve(game);
            let path = |name| {
                self.files.path_of(game, name).ok_or_else(|| match game.modules().find(name) {
                    Some(_) => Error::of(
                        ErrorKind::Invalid,
                        format!("`{name}` is linked into the host, and has no file to reload"),
                    ),
                    None => game.modules().no_module(name),
                })
            };
            let only = module.map(path).transpose()?;
            self.send(StagerCommand::Reload(only.clone()));
            let batches = self.news.iter().flatten();
            let news = batches.take_while(|news| !matches!(news, News::Done)).collect();
            self.files.take(game, news, Mode { again: true, force });

            let mut problems = self.problems();
            problems.retain(|problem| {
                only.as_ref()
                    .map_or(problem.state != ProblemState::Ignored, |only| *only == problem.path)
            });
            let lines: Vec<_> =
                problems.iter().map(|p| format!("{}: {}", p.path.display(), p.reason)).collect();
            if lines.is_empty() {
                Ok(())
            } else {
                Err(Error::of(ErrorKind::Rejected, lines.join("\n")))
            }
        })
    }

    /// Sets the libraries that are plugins besides those in the folders, as a build tool knows
    /// them. Those that have changed swap in together, and those no longer listed are removed.
    pub fn set_files(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.send(StagerCommand::Files(absolute(files)));
    }

    /// Sets the folders anew. The plugins of those that are left out are removed.
    pub fn set_dirs(&mut self, dirs: impl IntoIterator<Item = PathBuf>) {
        self.send(StagerCommand::Dirs(absolute(dirs)));
    }

    /// The files that are not running, by path.
    pub fn problems(&self) -> Vec<Problem> {
        self.files.problems()
    }

    /// Whether a file has changed, so that the next [`poll`](Self::poll) may swap a build.
    #[doc(hidden)]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// Takes a plugin out as if its file had been deleted, so that its state is parked.
    #[doc(hidden)]
    pub fn take_out(&mut self, app: &mut App, file: PathBuf) {
        with_game(app, |game| self.files.take(game, vec![News::Gone(file)], Mode::default()));
    }

    /// The folder of private copies. A build that lingers keeps it, unless it is removed at exit.
    #[doc(hidden)]
    pub fn private_dir(&self) -> Arc<PrivateDir> {
        Arc::clone(&self.private)
    }
}

impl Drop for Plugins {
    fn drop(&mut self) {
        self.send(StagerCommand::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl std::fmt::Debug for Plugins {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plugins").finish_non_exhaustive()
    }
}
