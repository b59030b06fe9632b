//! What becomes of each type's values.

use std::collections::BTreeMap;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};

use super::column_migration::{ColumnMigration, Misfits};
use crate::migrate::count_of_values;
use crate::notice::{Change, ChangeKind};
use crate::state::types::User;
use crate::state::{Declared, State};
use crate::store::{Column, Repr};

pub struct TypeChange {
    pub ty: TypeIndex,
    pub users: Vec<User>,
    pub outcome: TypeOutcome,
}

pub enum TypeOutcome {
    /// Its values go to the first user's code, from each of these types. Where an entity has
    /// several of them, the first counts.
    Carried(Vec<ColumnMigration>),
    /// No build has it. The columns are absent if the values stay in place.
    Parked(Arc<Repr>, Option<Vec<Column>>),
    Dropped,
}

/// The changes to all types. One that is not listed stays as it is.
pub struct TypePlan {
    pub changes: BTreeMap<TypeIndex, TypeChange>,
    /// For each type that has been renamed, the one that it is now.
    pub renames: BTreeMap<TypeIndex, TypeIndex>,
    pub misfits: Misfits,
}

impl TypeChange {
    /// Plans the column migrations from a type's former selves, and from the type itself.
    fn carried(
        state: &State,
        ty: TypeIndex,
        sources: &[TypeIndex],
        users: Vec<User>,
        misfits: Misfits,
    ) -> Self {
        let known = sources.iter().filter(|&&from| state.world.repr(from).is_some());
        let migrations = known
            .map(|&from| ColumnMigration::plan(state, from, &users[0].repr, misfits))
            .collect();
        Self { ty, users, outcome: TypeOutcome::Carried(migrations) }
    }

    /// What is to be reported, once its column migrations have converted their values.
    pub fn changes(&self, state: &State) -> Vec<Change> {
        let mut changes = Vec::new();
        for migration in self.migrations() {
            let old = state.world.repr(migration.from).expect("a lane starts at a known type");
            let (name, count) =
                (self.users[0].repr.short_name(), state.world.count(migration.from));
            if migration.from != self.ty {
                changes.push(Change::new(
                    ChangeKind::TypeRenamed,
                    name,
                    format!("was {}", old.name()),
                ));
            } else if old.code().is_none() && count > 0 {
                changes.push(Change::new(ChangeKind::TypeRestored, name, count_of_values(count)));
            }
            changes.extend(migration.changes());
        }
        changes
    }

    pub fn migrations(&self) -> &[ColumnMigration] {
        if let TypeOutcome::Carried(migrations) = &self.outcome { migrations } else { &[] }
    }

    pub fn migrations_mut(&mut self) -> &mut [ColumnMigration] {
        if let TypeOutcome::Carried(migrations) = &mut self.outcome { migrations } else { &mut [] }
    }
}

impl TypePlan {
    pub fn unchanged() -> Self {
        Self { changes: BTreeMap::new(), renames: BTreeMap::new(), misfits: Misfits::Refuse }
    }

    /// Plans to carry the values of the types that become `ty` to its users.
    pub fn carry(&mut self, state: &State, ty: TypeIndex, users: Vec<User>) {
        let formers = self.renames.iter().filter(|&(_, &heir)| heir == ty).map(|(&from, _)| from);
        let itself = Some(ty).filter(|ty| !self.renames.contains_key(ty));
        let sources: Vec<_> = formers.chain(itself).collect();
        self.changes.insert(ty, TypeChange::carried(state, ty, &sources, users, self.misfits));
    }

    /// The repr that a type which has users will have.
    pub fn target<'a>(&'a self, state: &'a State, ty: TypeIndex) -> &'a Arc<Repr> {
        let first = self.changes.get(&ty).and_then(|change| change.users.first());
        first.map(|user| &user.repr).or(state.world.repr(ty)).expect("a declared type has a user")
    }

    pub fn has_users(&self, state: &State, ty: TypeIndex) -> bool {
        !self.changes.get(&ty).map_or(&state.types[ty].users, |change| &change.users).is_empty()
    }

    /// The type that the values of this one will have.
    pub fn heir(&self, from: TypeIndex) -> TypeIndex {
        self.renames.get(&from).copied().unwrap_or(from)
    }

    /// Files each column of a declaration under its heir.
    pub fn rename_in(&self, declared: &mut Declared) {
        let columns = std::mem::take(&mut declared.columns).into_iter();
        declared.columns = columns.map(|(ty, values)| (self.heir(ty), values)).collect();
    }

    /// The types whose values will be this one's, in order of precedence.
    pub fn sources(&self, ty: TypeIndex) -> Vec<TypeIndex> {
        match self.changes.get(&ty) {
            Some(change) => change.migrations().iter().map(|migration| migration.from).collect(),
            None => vec![ty],
        }
    }

    /// Whether any of a type's values may come out otherwise than it went in.
    pub fn reshapes(&self, ty: TypeIndex) -> bool {
        self.changes
            .get(&ty)
            .is_some_and(|change| change.migrations().iter().any(ColumnMigration::reshapes))
    }

    /// The column migration that has an entity's value of a type, or with `NONE` the resource, even a parked one.
    pub fn migration_of(
        &mut self,
        state: &State,
        key: Entity,
        ty: TypeIndex,
    ) -> Option<&mut ColumnMigration> {
        let unchanged =
            || TypeChange::carried(state, ty, &[ty], state.types[ty].users.clone(), self.misfits);
        let migrations = self.changes.entry(ty).or_insert_with(unchanged).migrations_mut();
        let world = &state.world;
        migrations
            .iter_mut()
            .find(|it| world.value(key, it.from).or(world.parked_value(key, it.from)).is_some())
    }
}
