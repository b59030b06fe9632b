//! What `rekindle dev` adds to a game, for any host: a history to rewind, recordings, edits by name, and
//! the server that `rekindle ctl` talks to.
//!
//! A [`DevHost`] is a [`Runner`](rekindle::Runner) with all of these.
//!
//! ```
//! use rekindle::{RunnerOptions, prelude::*};
//! use rekindle_tools::{Command, DevHost, HistoryOptions};
//!
//! let mut app = App::new();
//! app.add_modules(DefaultModules).insert_resource(0u64);
//! app.add_system(Schedule::Update, |app| *app.get_resource_mut::<u64>().unwrap() += 1);
//!
//! let mut history = HistoryOptions::default();
//! history.megabytes = 64;
//! let mut host = DevHost::new(app, RunnerOptions::default(), history, |event| println!("{event:?}"))?;
//! host.start()?;
//!
//! host.execute(Command::Step { frames: Some(100) })?;
//! host.execute(Command::Seek { position: 40 })?;
//! assert_eq!(host.runner.app.get_resource::<u64>(), Some(&40));
//! # Ok::<(), rekindle::Error>(())
//! ```

#[doc(hidden)]
pub mod control;
mod describe;
mod edit;
mod editor;
#[doc(hidden)]
pub mod files;
mod history;
mod host;
#[doc(hidden)]
pub mod json;
mod past;
#[doc(hidden)]
pub mod units;
mod waker;

pub use control::{Command, Gesture, Keys};
pub use edit::Edit;
pub use history::HistoryOptions;
pub use host::DevHost;
pub use rekindle::event::{Difference, EditTimes, Event, FaultKind};
pub use waker::Waker;

// For `rekindle-cli`, which asks for this very version. Not part of the API.
#[doc(hidden)]
pub use {
    editor::{Editor, EditorView},
    history::{History, HistoryView},
    host::{Answer, Changes, Extent},
};
