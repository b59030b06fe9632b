//! Has the stored moments follow each migration that the live game has been through.
//!
//! The work is spread over the frames after a reload, and must be done before the next build comes.

use std::time::Instant;

use rekindle::prelude::Embed;
use rekindle::{App, Change, ChangeKind};
use serde_json::Value as Json;

use super::Timeline;
use crate::Edit;
use crate::json;
use crate::past::Segment;
use crate::past::pages::{Index, Pager};

/// How many renamings are remembered for the edits of the past.
const MAX_RENAMINGS: usize = 256;

impl Timeline {
    /// Notes what a reload has reported.
    pub fn note_changes(&mut self, changes: &[Change]) {
        use ChangeKind::*;

        if changes.iter().any(|change| !matches!(change.kind, SystemAdded | SystemRemoved | Hint)) {
            self.marks.migrations += 1;
        }
        let last_word = |text: &str| text.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
        let renamed = changes.iter().filter(|it| {
            matches!(it.kind, FieldRenamed | VariantRenamed | TypeRenamed | EntityMoved)
        });
        let renamings = &mut self.marks.renamings;
        renamings.extend(renamed.filter_map(|it| {
            Some((last_word(it.detail.strip_prefix("was ")?), last_word(&it.subject)))
        }));
        renamings.drain(..renamings.len().saturating_sub(MAX_RENAMINGS));
    }

    /// An edit of the past under the names that its things may have by now, if it has any of those.
    pub fn present_edit(&self, edit: &Edit) -> Option<Edit> {
        let present = match edit {
            Edit::Set { address, value } => Edit::Set {
                address: self.present_address(address),
                value: self.present_value(value),
            },
            Edit::Unset { address } => Edit::Unset { address: self.present_address(address) },
            Edit::Spawn { name, components, prefab } => Edit::Spawn {
                name: name.clone(),
                prefab: prefab.clone(),
                components: components.as_ref().map(|all| self.present_value(all)),
            },
            Edit::Despawn { entity } => Edit::Despawn { entity: self.present_address(entity) },
            _ => return None,
        };
        (present != *edit).then_some(present)
    }

    fn present_value(&self, value: &Json) -> Json {
        let field =
            |(name, value): (&String, _)| (self.present_address(name), self.present_value(value));
        match value {
            Json::Object(fields) => fields.iter().map(field).collect(),
            Json::Array(items) => items.iter().map(|item| self.present_value(item)).collect(),
            other => other.clone(),
        }
    }

    fn present_address(&self, address: &str) -> String {
        const SEPARATORS: [char; 3] = ['/', '.', ':'];
        let renamed = |word: &str| {
            let name = word.trim_end_matches(SEPARATORS);
            self.present_name(name).to_owned() + &word[name.len()..]
        };
        address.split_inclusive(SEPARATORS).map(renamed).collect()
    }

    /// What a type, a field, a variant or an entity of this name may be called by now.
    fn present_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.marks
            .renamings
            .iter()
            .fold(name, |name, (from, to)| if name == from { to } else { name })
    }

    /// Upgrades the segments that lag behind, the latest first, until a `deadline` if there is one.
    /// It says whether all are done.
    pub fn upgrade(&mut self, app: &mut App, deadline: Option<Instant>) -> bool {
        while self.upgraded != self.marks.migrations
            && deadline.is_none_or(|end| Instant::now() < end)
        {
            app.host().activity().progress().beat();
            match self.segments.iter().rposition(|it| it.label.migrations != self.marks.migrations)
            {
                Some(at) => self.upgrade_segment(app, at),
                None => {
                    (self.upgraded, self.upgraded_pages) =
                        (self.marks.migrations, Index::default());
                    self.mirror();
                }
            }
        }
        self.upgraded == self.marks.migrations
    }

    /// Upgrades the segments that start at a position or later, which are about to be played.
    pub fn upgrade_from(&mut self, app: &mut App, start: u64) {
        let migrations = self.marks.migrations;
        let is_due = |it: &Segment| it.label.migrations != migrations && it.label.start >= start;
        while let Some(at) = self.segments.iter().rposition(is_due) {
            app.host().activity().progress().beat();
            self.upgrade_segment(app, at);
        }
    }

    fn upgrade_segment(&mut self, app: &mut App, at: usize) {
        let mut pager = Pager::new(&self.meter, std::mem::take(&mut self.upgraded_pages));
        let snapshot = self.segments[at].snapshot();
        let outcome = app.host().upgrade_snapshot(&snapshot, &mut |part| pager.add(part));
        let id = self.next_id();
        let loop_start = self.marks.looping.and_then(|stretch| self.holder(stretch.from));
        if outcome.is_ok() && loop_start.is_some_and(|it| it.label.id == self.segments[at].label.id)
        {
            self.marks.tweaks = upgrade_edits(app, &snapshot, &self.marks.tweaks).concat();
        }
        let segment = &mut self.segments[at];
        segment.label.migrations = self.marks.migrations;
        match outcome {
            Ok(()) => {
                (segment.snapshot, self.upgraded_pages) = pager.finish();
                segment.label.id = id;
                segment.rewrite_edits(|edits| upgrade_edits(app, &snapshot, edits));
            }
            // It is tried again after the next reload. Until then, going there tells what is wrong.
            Err(error) => log::debug!("a moment of the past was not migrated: {error}"),
        }
        self.trim();
    }
}

/// What each edit that was made soon after a snapshot has become, by the migrations that have come since.
fn upgrade_edits(app: &mut App, snapshot: &[u8], edits: &[String]) -> Vec<Vec<String>> {
    let assignment = |(at, text): (usize, &String)| match Edit::from_text(text) {
        Ok(Edit::Set { address, value }) => Some((at, (address, json::to_value(&value)))),
        _ => None,
    };
    let (positions, assignments): (Vec<_>, Vec<_>) =
        edits.iter().enumerate().filter_map(assignment).unzip();
    let upgraded = app.host().upgrade_assignments(snapshot, &assignments).unwrap_or_default();
    let mut all: Vec<_> = edits.iter().map(|text| vec![text.clone()]).collect();
    for (at, assignments) in
        positions.into_iter().zip(upgraded).filter_map(|(at, it)| Some((at, it?)))
    {
        let edit = |(address, value)| Edit::Set { address, value: json::from_value(&value) };
        all[at] = assignments.into_iter().map(|it| edit(it).to_text()).collect();
    }
    all
}
