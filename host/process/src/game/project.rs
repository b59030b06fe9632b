//! What the game's process needs of a project that is being built.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rekindle::Runner;
use rekindle_tools::{Command, Event, Waker};

use crate::environment::Environment;

/// What `rekindle dev` adds to a host. Only the game's process starts it, and so anew after a crash.
pub trait Project {
    /// Its folder.
    fn dir(&self) -> &Path;

    /// The variables for the game's process, as far as they are known without a build.
    fn foresee_environment(&self) -> Option<Environment>;

    /// All of them, for a game that will have no other process. This builds the project.
    fn find_environment(&self) -> Option<Environment>;

    /// Begins to build, and to read keys. Each wakes the loop.
    fn start(&mut self, runner: &mut Runner, waker: &Waker) -> Result<()>;

    /// What comes of the next build that has finished. `can_renew` is called once for such a build, and says whether
    /// the game could go on in a fresh process. A build that has failed is an error if no other can follow.
    fn next_delivery(&mut self, can_renew: &mut dyn FnMut() -> bool) -> Result<Option<Delivery>>;

    /// Whether any libraries have been delivered.
    fn has_built(&self) -> bool;

    /// What the next key that was pressed in the terminal asks for.
    fn next_key(&self, is_paused: bool) -> Option<KeyCommand>;

    /// Lets the optimiser get on. `frame` is how long the frame took that has just run, if one has.
    fn optimise(&mut self, frame: Option<Duration>, runner: &mut Runner);

    /// What adds to a reload the time since its save.
    fn stamper(&self) -> Box<dyn Fn(Event) -> Event>;

    /// Runs the host's look at its files. A reload at any other time was asked for, and has no save.
    fn during_poll(&self, poll: &mut dyn FnMut());
}

/// What the game is to do about a build.
pub enum Delivery {
    /// Take these in.
    Libraries(Vec<PathBuf>),
    /// Go on in a process with these variables, which builds again.
    Environment(Environment),
}

/// What a key asks for.
pub struct KeyCommand {
    pub command: Command,
    /// What to tell the user once it is carried out.
    pub done: &'static str,
}
