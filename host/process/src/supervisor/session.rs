//! The folder that a supervisor shares with its children.

use std::path::{Path, PathBuf};
use std::process::Child;
use std::{env, fs, io};

use anyhow::{Result, anyhow};

use crate::environment::Environment;
use crate::sys::{self, Listener};

const FOLDER: &str = "REKINDLE_SESSION";
const SUPERVISOR: &str = "REKINDLE_SUPERVISOR";
const FINISHED: &str = "finished";
const SUCCESSOR: &str = "successor";

/// The supervisor's private folder, which outlasts each child.
#[derive(Clone)]
pub struct Session(PathBuf);

impl Session {
    pub fn new(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    /// The session of this process's supervisor, if that is what its parent is.
    pub fn inherited() -> Option<Self> {
        // A program that a plugin starts has the same variables, and another parent.
        let supervisor = env::var(SUPERVISOR).ok()?.parse::<u32>().ok()?;
        env::var_os(FOLDER).filter(|_| supervisor == sys::parent_id()).map(|it| Self(it.into()))
    }

    /// The file for the next child's report, emptied.
    pub(super) fn new_report(&self) -> io::Result<fs::File> {
        fs::File::options().read(true).write(true).create(true).truncate(true).open(self.report())
    }

    /// Makes the folder again if the journal has gone with it, and says whether it had.
    pub fn mend(&self) -> bool {
        !self.journal().exists()
            && rekindle::loader::user_dir().and_then(|_| fs::create_dir_all(&self.0)).is_ok()
    }

    pub(super) fn spawn(
        &self,
        environment: &Environment,
        listener: Option<&Listener>,
    ) -> io::Result<Child> {
        let _ = fs::remove_file(self.stack());
        let mut command = sys::this_command()?;
        environment.give_to(&mut command);
        command.env(FOLDER, &self.0).env(SUPERVISOR, std::process::id().to_string());
        sys::spawn_child(command, listener)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.0.join("checkpoint")
    }

    /// Where the build with this hash is kept.
    pub fn build(&self, hash: u128) -> PathBuf {
        self.0.join(format!("build-{hash:032x}"))
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub(super) fn report(&self) -> PathBuf {
        self.0.join("report")
    }

    pub(super) fn stack(&self) -> PathBuf {
        self.0.join("stack")
    }

    /// Says that the game is over, and that the child's exit code is the one to pass on.
    pub fn finish(&self) {
        self.mend();
        // An empty file needs no room on a full disk.
        let _ = fs::File::create(self.0.join(FINISHED));
        sys::expect_exit();
    }

    /// Says that another child is to go on with the game, with other variables or with the same.
    pub fn ask_for_successor(&self, environment: Option<&Environment>) -> Result<()> {
        rekindle_tools::files::replace(
            &self.0.join(SUCCESSOR),
            &serde_json::to_vec(&environment)?,
        )?;
        sys::expect_exit();
        Ok(())
    }

    /// What the last child gave [`ask_for_successor`](Self::ask_for_successor), if it asked.
    pub(super) fn take_successor(&self) -> Option<Option<Environment>> {
        let bytes = fs::read(self.0.join(SUCCESSOR)).ok()?;
        fs::remove_file(self.0.join(SUCCESSOR)).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    pub(super) fn is_finished(&self) -> bool {
        self.0.join(FINISHED).exists()
    }

    /// Moves the checkpoint out of this folder, which is about to go, and says where to.
    pub(super) fn keep_checkpoint(&self) -> Option<PathBuf> {
        let kept = self.0.with_file_name(format!("checkpoint-{}.snapshot", std::process::id()));
        fs::rename(self.checkpoint(), &kept).ok().map(|()| kept)
    }

    /// Keeps the checkpoint, and adds its place to the error that ends the host.
    pub(super) fn give_up(&self, error: &anyhow::Error) -> anyhow::Error {
        match self.keep_checkpoint() {
            Some(kept) => anyhow!(
                "{error:#}\nThe last checkpoint is {}; `--load` goes on from it.",
                kept.display()
            ),
            None => anyhow!("{error:#}\nThere is no checkpoint."),
        }
    }
}
