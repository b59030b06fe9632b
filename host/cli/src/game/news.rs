//! Tells the user what the host reports, and keeps it for the loop to follow up on.

use std::cell::RefCell;
use std::rc::Rc;

use rekindle::App;
use rekindle::prelude::Embed;

use crate::output::{self, Event};

#[derive(Default)]
pub struct News {
    /// The events that have not been followed up on.
    pub fresh: RefCell<Vec<Event>>,
    /// What an earlier process has told, and is not to be told again. A `Reloaded` among it stands for a
    /// module whose new build was left to this process, and which is loaded here.
    pub old: RefCell<Vec<Event>>,
}

impl News {
    pub fn follow(app: &mut App) -> Rc<Self> {
        let news = Rc::new(Self::default());
        let (faults, notices) = (Rc::clone(&news), Rc::clone(&news));
        app.host().set_error_boundary(move |fault| faults.tell(Event::from_panic(fault)));
        app.host().on_notice(move |notice| {
            if let Some(event) = Event::from_notice(notice) {
                notices.tell(event);
            }
        });
        news
    }

    fn tell(&self, mut event: Event) {
        if let Event::Loaded { module, path, changes } = &event {
            let is_left_to_us =
                |old: &mut Event| matches!(old, Event::Reloaded { module: it, .. } if it == module);
            if self.old.borrow_mut().extract_if(.., is_left_to_us).count() > 0 {
                let (module, path, changes) = (module.clone(), path.clone(), changes.clone());
                event = Event::Reloaded { module, path, changes, pause_ms: 0.0 };
            }
        }
        let repeated = self.old.borrow_mut().extract_if(.., |old| repeats(&event, old)).count();
        if repeated == 0 {
            output::emit(&event);
        }
        self.fresh.borrow_mut().push(event);
    }
}

fn repeats(event: &Event, old: &Event) -> bool {
    use Event::{Loaded, Rejected, Waiting};

    match (event, old) {
        (Loaded { module, .. }, Loaded { module: told, .. }) => module == told,
        (
            Rejected { path, reason } | Waiting { path, reason },
            Rejected { path: file, reason: told },
        ) => path == file && reason == told,
        _ => false,
    }
}
