//! Tells how to keep state that a renaming may have left behind.

use std::rc::Rc;

use super::Transaction;
use super::identities::resembles;
use super::plan::Scope;
use super::report::Report;
use super::staging::Candidate;
use super::users::is_listable;
use crate::migrate::{likeness, same_members};
use crate::modules::Build;
use crate::notice::{Change, ChangeKind};
use crate::reconcile::{Fate, TypePlan};
use crate::store::Repr;

/// How alike two types are, if one may well be the other renamed. The greater is the closer.
fn resemblance(old: &Repr, new: &Repr) -> Option<f32> {
    let alike = likeness(old.schema.root(), new.schema.root());
    let has_names = old.schema.fields().first().is_none_or(|field| field.name != "0");
    let is_near = old.name().split("::").next() == new.name().split("::").next();
    match same_members(&old.schema, &new.schema) {
        true => Some(2.0),
        false => Some(alike).filter(|&alike| has_names && is_near && alike > 0.5),
    }
}

impl Scope<'_> {
    /// Where a module has lost one type and gained another of its shape, tells how to join them.
    pub fn hint_at_renamed_types(&self, plan: &TypePlan, report: &mut Report) {
        let (world, types) = (&self.state.world, &self.state.types);
        let parked = plan.changes.values().filter(|change| matches!(change.fate, Fate::Parked(..)));
        for ty in parked.map(|change| change.ty).filter(|&ty| world.count(ty) > 0) {
            let is_news = |old: &&_| Repr::code(old).is_some() && is_listable(old);
            let Some(old) = world.repr(ty).map(|old| &**old).filter(is_news) else { continue };
            let successors = types[ty].users.iter().filter_map(|user| self.candidate(user.module));
            let unheard_of = successors.flat_map(|it| &it.staged.types).filter(|&(&ty, user)| {
                let is_heir = plan.renames.values().any(|&heir| heir == ty);
                types[ty].homes.is_empty() && !is_heir && is_listable(&user.repr)
            });
            let rated =
                unheard_of.filter_map(|(_, user)| Some((resemblance(old, &user.repr)?, user)));
            let best = rated.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.strong.cmp(&b.1.strong)));
            let Some((_, heir)) = best else { continue };

            let was = match (old.name().split_once("::"), heir.repr.name().split_once("::")) {
                (Some((one, name)), Some((other, _))) if one == other => name,
                _ => old.name(),
            };
            let hint = format!("if this is `{was}` renamed, give it #[reflect(was = \"{was}\")]");
            report.add(heir.module, Change::new(ChangeKind::Hint, heir.repr.short_name(), hint));
        }
    }
}

impl Transaction<'_> {
    /// Where a new module resembles one that has gone, tells how to join them.
    pub(super) fn hint_at_renamed_modules(&self, next: &[Rc<Build>], report: &mut Report) {
        let state = self.game.own_state();
        let is_new = |it: &&Candidate| !state.records[it.build.id].joined;
        for candidate in self.candidates.iter().filter(is_new) {
            let runs = |id| next.iter().any(|build| build.id == id);
            let mut gone = state.records.iter().filter(|&(id, record)| record.joined && !runs(id));
            if let Some((_, record)) = gone.find(|&(id, _)| resembles(&state, candidate, id)) {
                let hint = format!(
                    "if this is `{0}` renamed, have its `Module::was` return `&[{0:?}]`",
                    record.name
                );
                report.add(
                    candidate.build.id,
                    Change::new(ChangeKind::Hint, candidate.build.name(), hint),
                );
            }
        }
    }
}
