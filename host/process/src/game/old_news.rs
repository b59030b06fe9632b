//! Keeps a process that takes over a game from telling again what the last one has told.

use std::cell::RefCell;

use rekindle_tools::Event;

use crate::output;

/// What an earlier process has told. A `Reloaded` among it stands for a module whose new build was left to
/// this process, and which is loaded here.
pub struct OldNews(RefCell<Vec<Event>>);

impl OldNews {
    pub fn new(told: Vec<Event>) -> Self {
        Self(told.into())
    }

    /// From now on, all is news.
    pub fn forget(&self) {
        self.0.take();
    }

    /// Writes an event, unless it has been told.
    pub fn tell(&self, event: &Event) {
        let told = self.0.borrow_mut().extract_if(.., |old| repeats(event, old)).last();
        match (event, told) {
            (Event::Loaded { module, path, changes }, Some(Event::Reloaded { .. })) => {
                let (module, path, changes) = (module.clone(), path.clone(), changes.clone());
                output::emit(&Event::Reloaded { module, path, changes, pause_ms: 0.0, edit: None });
            }
            (_, Some(_)) => {}
            (_, None) => output::emit(event),
        }
    }
}

fn repeats(event: &Event, old: &Event) -> bool {
    use Event::{Loaded, Rejected, Reloaded, Waiting};

    match (event, old) {
        (Loaded { module, .. }, Loaded { module: told, .. } | Reloaded { module: told, .. }) => {
            module == told
        }
        (
            Rejected { path, reason } | Waiting { path, reason },
            Rejected { path: file, reason: told },
        ) => path == file && reason == told,
        _ => false,
    }
}
