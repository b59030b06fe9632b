//! What a migration has to report.
//!
//! The plan knows which fields came and went. Only the runs know whether any values were parked or
//! came back for them, so they count that here.

use std::cell::Cell;

use super::Migration;
use crate::notice::{Change, ChangeKind};

pub(super) enum Note {
    Always(Change),
    /// A field of the new version, with its type if it is new, and how many values came back to it.
    Present {
        subject: String,
        added: Option<String>,
        restored: Cell<usize>,
    },
    /// A field that the new version lacks, with a guess at its new name, and how many of its values
    /// were parked.
    Gone {
        subject: String,
        hint: Option<Change>,
        parked: Cell<usize>,
    },
}

pub fn count_of_values(count: usize) -> String {
    if count == 1 { "1 value".into() } else { format!("{count} values") }
}

impl Migration {
    /// Counts a value that was parked or restored for the field of this note.
    pub(super) fn count(&self, note: usize) {
        if let Note::Present { restored: count, .. } | Note::Gone { parked: count, .. } =
            &self.notes[note]
        {
            count.update(|count| count + 1);
        }
    }

    /// What differs between the two versions, and what the runs so far have made of that.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for note in &self.notes {
            match note {
                Note::Always(change) => changes.push(change.clone()),
                Note::Present { subject, restored, .. } if restored.get() > 0 => {
                    let detail = count_of_values(restored.get());
                    changes.push(Change::new(ChangeKind::FieldRestored, subject, detail));
                }
                Note::Present { subject, added: Some(ty), .. } => {
                    changes.push(Change::new(ChangeKind::FieldAdded, subject, ty));
                }
                Note::Present { .. } => {}
                Note::Gone { subject, parked, .. } if parked.get() == 0 => {
                    changes.push(Change::new(
                        ChangeKind::FieldDropped,
                        subject,
                        count_of_values(0),
                    ));
                }
                Note::Gone { subject, hint, parked } => {
                    let detail = count_of_values(parked.get());
                    changes.push(Change::new(ChangeKind::FieldParked, subject, detail));
                    changes.extend(hint.clone());
                }
            }
        }
        changes
    }
}
