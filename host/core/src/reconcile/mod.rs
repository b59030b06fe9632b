//! Makes a state and what builds declare become one. Nothing here runs a system.
//!
//! 1. `identify` says which entity of the state each declared one is, and `renames` the same of types.
//! 2. A [`TypePlan`] has a column migration for each type's values.
//! 3. [`merge_resources`] and [`merge_scene`] send the declared values down those column migrations, and say
//!    which entities and components come and go. `templates` and `instances` do so for prefabs and scene files.
//! 4. The column migrations convert all other values.
//! 5. Only now does the state change, which cannot fail (`apply`).

mod agreement;
mod apply;
mod candidate;
mod casts;
mod column_migration;
mod hints;
mod identify;
mod instances;
mod late;
mod overrides;
mod renames;
mod report;
mod resources;
mod scene;
mod scope;
mod sketch;
mod templates;
mod types;
mod upgrade;
mod users;

use crate::migrate::unordered_digest;
use crate::notice::{Change, ChangeKind};
use crate::state::types::Values;
pub use apply::{Edits, Reconciled};
pub use candidate::{Candidate, only_repeats, resembles};
pub use column_migration::Misfits;
pub use identify::identify;
pub use late::Registrar;
pub use overrides::{Overrides, Unused, effective};
pub use renames::{find_renames, formers};
pub use report::Report;
pub use resources::{ResourceEdits, Sources, merge_resources};
pub use scene::{SceneEdits, merge_scene};
pub use scope::{ReadScene, Scope};
pub use templates::{SceneNews, sources_of};
pub use types::{TypeChange, TypeOutcome, TypePlan};
pub use upgrade::{follow_templates, upgrade, upgrade_resources};

/// What to say if the same code has declared other values than last time. The live ones stay now, but
/// the next build's would pass for an edit.
fn hint_if_unsteady(before: &Values, now: &Values) -> Option<Change> {
    let digests = |all: &Values| {
        Vec::from_iter(all.iter().map(|(_, one)| unordered_digest(&all.schema, one)))
    };
    let hint = "`build` gave it another initial value though the code is the same; set what varies in `start`";
    (before != now && digests(before) != digests(now))
        .then(|| Change::new(ChangeKind::Hint, now.schema.root().short_name(), hint))
}
