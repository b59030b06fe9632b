//! Tells, with each reload that a save has led to, how long that took.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use rekindle_tools::{EditTimes, Event};

use crate::project::Timeline;

#[derive(Default)]
pub struct EditClock {
    /// The build whose libraries are on their way in.
    coming: RefCell<Option<(Timeline, Vec<PathBuf>)>>,
    /// Whether the host is taking in changed files. Any other reload was asked for.
    is_polling: Cell<bool>,
}

impl EditClock {
    pub fn note_build(&self, timeline: Timeline, libraries: Vec<PathBuf>) {
        self.coming.replace(Some((timeline, libraries)));
    }

    /// Runs the host's look at its files.
    pub fn during_poll(&self, poll: impl FnOnce()) {
        self.is_polling.set(true);
        poll();
        self.is_polling.set(false);
    }

    /// The event, with its times if it is such a reload.
    pub fn stamp(&self, mut event: Event) -> Event {
        if let Event::Reloaded { path: Some(path), edit, .. } = &mut event
            && let Some((timeline, libraries)) = &*self.coming.borrow()
            && self.is_polling.get()
            && libraries.contains(path)
        {
            let Timeline { saved, compiling, linking, ended, .. } = *timeline;
            *edit = saved.and_then(|saved| saved.elapsed().ok()).map(|total| EditTimes {
                total,
                compile: linking - compiling,
                link: ended - linking,
                load: ended.elapsed(),
            });
        }
        event
    }
}
