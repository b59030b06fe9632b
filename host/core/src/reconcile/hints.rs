//! Tells how to keep state that a renaming may have left behind.

use super::{Report, Scope, TypeOutcome, TypePlan};
use crate::migrate::{likeness, same_members};
use crate::notice::{Change, ChangeKind};
use crate::state::types::is_listable;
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
        let parked = plan
            .changes
            .values()
            .filter(|change| matches!(change.outcome, TypeOutcome::Parked(..)));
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
