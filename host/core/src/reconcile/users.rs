//! Which builds will have each type, and so what becomes of its values.
//!
//! Say `game` and `hud` both use `Score`. If `game` is reloaded, the type's users afterwards are the new
//! `game` and the running `hud`, which must agree on it. If both leave, it has no user, and its values are
//! parked in packed form, which needs no code.

use std::collections::BTreeMap;

use rekindle_abi::TypeIndex;

use super::agreement::agree;
use super::{Misfits, Report, Scope, TypeChange, TypeOutcome, TypePlan, find_renames, formers};
use crate::code::logging::say;
use crate::migrate::count_of_values;
use crate::modules::{Refusal, Verdict};
use crate::notice::{Change, ChangeKind};
use crate::state::ROOT;
use crate::state::types::{User, is_listable};
use crate::store::Column;

impl Scope<'_> {
    /// Plans the column migrations, and converts nothing but the values of types that are parked.
    pub fn plan_types(&self, report: &mut Report) -> Result<TypePlan, Refusal> {
        let mut next = BTreeMap::new();
        for (ty, _) in self.state.types.iter() {
            next.extend(self.next_users(ty)?.map(|users| (ty, users)));
        }
        let is_vacated = |from, heir: &User| self.is_vacated(from, next.get(&from), heir);
        let renames = find_renames(self.state, &next, is_vacated)?;
        let misfits = if self.force { Misfits::Reset } else { Misfits::Refuse };
        let mut plan = TypePlan { changes: BTreeMap::new(), renames, misfits };
        for (ty, users) in next {
            if !users.is_empty() {
                plan.carry(self.state, ty, users);
            } else if !plan.renames.contains_key(&ty) {
                plan.changes
                    .insert(ty, TypeChange { ty, users, outcome: self.parked(ty, report)? });
            }
        }
        Ok(plan)
    }

    /// Has each column migration convert its values, once the declared ones have been merged.
    pub fn convert(&self, plan: &mut TypePlan, report: &mut Report) -> Result<(), Refusal> {
        let world = &self.state.world;
        for change in plan.changes.values_mut().filter(|change| !change.users.is_empty()) {
            let User { module, repr, .. } = change.users[0].clone();
            for migration in change.migrations_mut() {
                let retiring = self.retires_image_of(migration.from);
                let mut outcome = self.migrating(module, || migration.convert(world, retiring));
                // Where another module has the type too, empty maps outlive the library that made them.
                if outcome.is_err() && self.is_inevitable() && !repr.traits.opaque {
                    outcome = migration.convert(world, false);
                }
                outcome.map_err(|error| Refusal::of(module, Verdict::Rejected, error))?;
            }
            let mut changes = change.changes(self.state);
            changes.retain(|change| !(self.restoring && change.kind == ChangeKind::TypeRestored));
            for user in change.users.iter().filter(|user| self.merges(user.module)) {
                changes.iter().for_each(|change| report.add(user.module, change.clone()));
            }
        }
        Ok(())
    }

    fn staying(&self, ty: TypeIndex) -> impl Iterator<Item = &User> {
        let stays =
            |user: &&User| !self.leaves(user.module) && (user.strong || user.module != ROOT);
        self.state.types[ty].users.iter().filter(stays)
    }

    fn retires_code_of(&self, ty: TypeIndex) -> bool {
        self.state.types[ty].users.iter().any(|user| self.leaves(user.module))
    }

    /// Whether a user leaves, and no user with the same code stays.
    fn retires_image_of(&self, ty: TypeIndex) -> bool {
        let image = |user: &User| user.repr.code().map(|code| code.origin.image());
        let mut leaving = self.state.types[ty].users.iter().filter(|user| self.leaves(user.module));
        leaving.any(|old| self.staying(ty).all(|user| image(user) != image(old)))
    }

    /// A type's users afterwards, the arriving ones first, unless the transaction leaves it alone.
    fn next_users(&self, ty: TypeIndex) -> Result<Option<Vec<User>>, Refusal> {
        let Self { state, .. } = self;
        let holding: Vec<_> =
            self.candidates.iter().filter_map(|c| c.staged.types.get(&ty)).collect();
        // A type that a library only holds is taken to be its own if it has been before.
        let at_home = |user: &User| {
            let mut selves = formers(state, ty, user).into_iter().map(|(from, _)| from).chain([ty]);
            selves.any(|ty| state.types[ty].homes.contains(&user.module))
        };
        let arriving = holding.iter().copied().filter(|user| user.strong || at_home(user));
        let mut users: Vec<_> = arriving.cloned().collect();
        let forgotten = state.types[ty].homes.iter().any(|home| self.forget.contains(home));
        let changes = !users.is_empty() || self.retires_code_of(ty) || self.restoring || forgotten;
        if !changes && holding.is_empty() {
            return Ok(None);
        }
        users.extend(self.staying(ty).cloned());
        let live = state.world.repr(ty).map(|repr| &**repr);
        let varies = holding.iter().all(|user| !user.strong) && state.may_vary(ty);
        let mut users = agree(
            state,
            live,
            users,
            self.next,
            |module| self.candidate(module).is_some(),
            varies,
        )?;
        // The first user's code migrates the values, and a mod's copy of a game's type lacks its hooks.
        users.sort_by_key(|user| self.next.iter().any(|it| it.id == user.module && it.rank.is_mod));
        Ok(changes.then_some(users))
    }

    /// Whether no build will have the type that `heir`'s says it was. Where the heir has given it
    /// up and another module has not, the heir waits.
    fn is_vacated(
        &self,
        from: TypeIndex,
        next: Option<&Vec<User>>,
        heir: &User,
    ) -> Result<bool, Refusal> {
        let entry = &self.state.types[from];
        let users = next.unwrap_or(&entry.users);
        let has = |users: &[User]| users.iter().any(|user| user.module == heir.module);
        match users.iter().find(|user| user.strong || user.module != ROOT) {
            Some(other)
                if has(&entry.users) && !has(users) && self.candidate(heir.module).is_some() =>
            {
                let [us, them] = [heir, other].map(|user| &self.state.records[user.module].name);
                let reason = format!(
                    "`{us}` has renamed `{}` to `{}`, and `{them}` has not; build both from the same \
                     source, and they swap in together",
                    entry.name,
                    heir.repr.name()
                );
                Err(Refusal::of(heir.module, Verdict::Waiting, reason))
            }
            other => Ok(other.is_none()),
        }
    }

    fn parked(&self, ty: TypeIndex, report: &mut Report) -> Result<TypeOutcome, Refusal> {
        let (world, entry) = (&self.state.world, &self.state.types[ty]);
        let wanted = entry.homes.iter().any(|home| !self.forget.contains(home));
        let Some(old) = world.repr(ty).filter(|_| wanted) else { return Ok(TypeOutcome::Dropped) };
        let (repr, module) = (old.parked(), entry.users.first().map_or(ROOT, |user| user.module));
        let pack =
            |(_, column): (_, &Column)| Column::decode(&repr, &column.packed()?, column.len());
        let columns = (!repr.shares_with(old)).then(|| {
            self.migrating(module, || {
                world.columns(ty).into_iter().map(pack).collect::<Result<_, _>>()
            })
        });
        let (name, count) = (old.short_name(), world.count(ty));
        match columns.transpose() {
            Ok(columns) => {
                if count > 0 && old.code().is_some() && is_listable(old) {
                    report.add(
                        module,
                        Change::new(ChangeKind::TypeParked, name, count_of_values(count)),
                    );
                }
                Ok(TypeOutcome::Parked(repr, columns))
            }
            Err(error) if self.force || self.is_inevitable() => {
                say!(error, target: "rekindle", "{} of `{name}` cannot be parked, and are lost: {error}", count_of_values(count));
                Ok(TypeOutcome::Dropped)
            }
            Err(error) => {
                let reason = format!(
                    "the values of `{name}` cannot be parked: {error}. Keep the type, or drop them \
                     with `rekindle ctl reload --force`"
                );
                Err(Refusal::of(module, Verdict::Rejected, reason))
            }
        }
    }
}
