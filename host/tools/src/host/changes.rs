//! What has happened to a game, for a host that saves it or shows it.

use rekindle::event::Event;

/// How much has changed, other than by running a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// Only frames have run, if anything.
    #[default]
    Unchanged,
    /// Values or modules have changed, and an earlier snapshot still fits the game.
    Edited,
    /// The state was replaced or migrated.
    Replaced,
}

/// The sum of some turns and commands.
#[derive(Debug, Default)]
pub struct Changes {
    /// The greatest change among them.
    pub extent: Extent,
    /// Whether a frame has run.
    pub has_played: bool,
    /// Whether a reload or a scene file has changed more than code.
    pub has_migrated: bool,
    /// Whether an asset has come while the game was paused.
    pub has_new_assets: bool,
    /// The modules that have new builds, in order.
    pub reloaded: Vec<String>,
}

impl Changes {
    pub(super) fn note(&mut self, event: Event) {
        self.extent = self.extent.max(Extent::Edited);
        if let Event::Reloaded { changes, .. } | Event::Merged { changes, .. } = &event
            && !changes.is_empty()
        {
            self.extent = Extent::Replaced;
            self.has_migrated = true;
        }
        if let Event::Reloaded { module, .. } = event {
            self.reloaded.push(module);
        }
    }
}
