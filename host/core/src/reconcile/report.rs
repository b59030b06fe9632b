//! Collects what a transaction changes, by module.

use crate::notice::Change;
use crate::state::ModuleId;

/// Beyond so many lines of one kind, the rest are only counted.
const MAX_OF_A_KIND: usize = 32;

#[derive(Default)]
pub struct Report {
    lines: Vec<(ModuleId, Change)>,
    /// For each module and kind: the first line that was left out, and how many were.
    more: Vec<(ModuleId, Change, usize)>,
}

impl Report {
    pub fn add(&mut self, module: ModuleId, change: Change) {
        let alike =
            || self.lines.iter().filter(|(id, line)| *id == module && line.kind == change.kind);
        if let Some(more) =
            self.more.iter_mut().find(|more| more.0 == module && more.1.kind == change.kind)
        {
            more.2 += 1;
        } else if alike().count() == MAX_OF_A_KIND {
            self.more.push((module, change, 1));
        } else if alike().all(|(_, line)| *line != change) {
            self.lines.push((module, change));
        }
    }

    /// Adds lines of other kinds after its own.
    pub fn append(&mut self, later: Self) {
        self.lines.extend(later.lines);
        self.more.extend(later.more);
    }

    pub fn of(&self, module: ModuleId) -> Vec<Change> {
        let lines = self.lines.iter().filter(|line| line.0 == module).map(|line| line.1.clone());
        let more =
            self.more.iter().filter(|more| more.0 == module).map(|(_, first, count)| match count {
                1 => first.clone(),
                _ => {
                    Change::new(first.kind, format!("{} and {} more", first.subject, count - 1), "")
                }
            });
        lines.chain(more).collect()
    }
}
