//! What becomes of each type when its users change.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rustc_hash::FxHashSet;

use super::agreement::agree;
use super::lane::{Lane, Misfits, values};
use super::plan::Scope;
use super::report::Report;
use super::{Refusal, Verdict};
use crate::game::State;
use crate::logging::say;
use crate::migrate::base_name;
use crate::modules::{ModuleId, ROOT};
use crate::notice::{Change, ChangeKind};
use crate::store::{Column, NONE, Repr};
use crate::types::{User, include};

pub struct TypeChange {
    pub ty: TypeIndex,
    pub users: Vec<User>,
    pub fate: Fate,
}

pub enum Fate {
    /// Its values go to the first user's code, from each of these types. Where an entity has
    /// several of them, the first counts.
    Carried(Vec<Lane>),
    /// No build has it. The columns are absent if the values stay in place.
    Parked(Arc<Repr>, Option<Vec<Column>>),
    Dropped,
}

/// The identities that a type may have had, by its own and its generic arguments' `was`.
fn former_names(repr: &Repr) -> Vec<String> {
    let words = || repr.name().split_inclusive(|c: char| "<>()[],; ".contains(c));
    let mut names = Vec::new();
    for node in &repr.schema.nodes {
        let present = base_name(&node.name);
        for was in &node.was {
            let swap = |word: &str| match word.strip_prefix(present) {
                Some(end)
                    if end.len() <= 1
                        && !end.starts_with(|c: char| c.is_alphanumeric() || c == '_') =>
                {
                    format!("{was}{end}")
                }
                _ => word.to_owned(),
            };
            names.push(if present == repr.name() {
                was.clone()
            } else {
                words().map(swap).collect()
            });
        }
    }
    names.retain(|name| name != repr.name());
    names
}

impl State {
    /// The known types that this one names as its former selves.
    pub(super) fn formers(&self, repr: &Repr) -> Vec<TypeIndex> {
        let mut formers = Vec::new();
        for ty in former_names(repr).iter().filter_map(|name| self.types.find(name)) {
            formers.extend((self.world.repr(ty).is_some() && !formers.contains(&ty)).then_some(ty));
        }
        formers
    }

    /// Converts the values of a type, and of its former selves, for `target`.
    pub(super) fn carry(
        &self,
        ty: TypeIndex,
        formers: &[TypeIndex],
        target: &Arc<Repr>,
        retiring: bool,
        excused: &dyn Fn(Entity) -> bool,
        force: bool,
    ) -> Result<(Vec<Lane>, Vec<Change>), Error> {
        let (mut lanes, mut changes, mut misfits) = (Vec::new(), Vec::new(), Misfits::new(force));
        for &from in formers.iter().chain([&ty]) {
            let Some(old) = self.world.repr(from) else { continue };
            let count = self.world.count(from);
            if from != ty {
                changes.push(Change::new(
                    ChangeKind::TypeRenamed,
                    target.short_name(),
                    format!("was {}", old.name()),
                ));
            } else if old.code().is_none() && count > 0 {
                changes.push(Change::new(
                    ChangeKind::TypeRestored,
                    target.short_name(),
                    values(count),
                ));
            }
            let mut lane = Lane::plan(self, from, target)?;
            lane.convert(&self.world, retiring, excused, &mut misfits)?;
            changes.append(&mut lane.changes);
            lanes.push(lane);
        }
        changes.extend(misfits.into_changes());
        Ok((lanes, changes))
    }

    /// Puts a change into effect, and returns the old values.
    pub(super) fn change_type(
        &mut self,
        TypeChange { ty, users, fate }: TypeChange,
    ) -> Vec<Column> {
        let mut old = Vec::new();
        self.types.relays.clear();
        match fate {
            Fate::Dropped => self.types[ty].homes.clear(),
            Fate::Parked(repr, columns) => old = self.world.retype(ty, &repr, columns),
            Fate::Carried(lanes) => {
                let target = &users[0].repr;
                if self.world.repr(ty).is_none() {
                    self.world.retype(ty, target, None);
                }
                for Lane { from, columns, fields, .. } in lanes.into_iter().rev() {
                    old.extend(self.world.retype(from, target, columns));
                    self.types[from].fields = fields;
                    if from != ty {
                        self.rename_type(from, ty);
                    }
                }
            }
        }
        let origins = || users.iter().filter_map(|user| user.repr.code()).map(|code| &code.origin);
        if users.first().is_some_and(|user| user.repr.traits.maps) {
            let shared = origins().any(|one| origins().any(|other| one.image() != other.image()));
            origins()
                .filter(|_| shared)
                .flat_map(|origin| &origin.library)
                .for_each(|l| l.keep_empty_maps());
        }
        let entry = &mut self.types[ty];
        for user in users.iter().filter(|user| user.strong) {
            include(&mut entry.homes, user.module);
        }
        entry.users = users;
        old
    }

    fn rename_type(&mut self, from: TypeIndex, to: TypeIndex) {
        self.world.merge_types(from, to);
        let old = self.types[from].clone();
        self.types.free(from);
        let entry = &mut self.types[to];
        old.homes.into_iter().for_each(|module| _ = include(&mut entry.homes, module));
        old.owners.into_iter().for_each(|module| _ = include(&mut entry.owners, module));
        entry.base = old.base.or(entry.base.take());
        entry.fields.retain(|field| old.fields.iter().all(|other| other.name != field.name));
        entry.fields.extend(old.fields);
        for record in self.records.iter_mut() {
            let column = record.base.columns.remove(&from);
            record.base.columns.extend(column.map(|column| (to, column)));
        }
    }

    /// Forgets the types that no module has and that left nothing which could come back.
    pub(super) fn sweep_types(&mut self) {
        let declared =
            |ty| self.records.iter().any(|(_, record)| record.base.columns.contains_key(&ty));
        let unused = self.types.iter().filter(|&(ty, entry)| {
            let left = || {
                self.world.mentions(ty)
                    || !entry.fields.is_empty()
                    || entry.base.is_some()
                    || declared(ty)
            };
            entry.users.is_empty() && (entry.homes.is_empty() || !left())
        });
        for ty in unused.map(|(ty, _)| ty).collect::<Vec<_>>() {
            self.world.drop_type(ty);
            self.types.free(ty);
            self.records.iter_mut().for_each(|record| drop(record.base.columns.remove(&ty)));
        }
        self.world.compact();
    }
}

impl Scope<'_> {
    pub fn plan_types(&self, report: &mut Report) -> Result<Vec<TypeChange>, Refusal> {
        let mut users = BTreeMap::new();
        for (ty, _) in self.state.types.iter() {
            users.extend(self.next_users(ty)?.map(|next| (ty, next)));
        }
        let mut renamed = BTreeMap::new();
        for (&ty, next) in &users {
            let Some(first) = next.first() else { continue };
            for from in self.state.formers(&first.repr) {
                if self.is_vacated(from, users.get(&from), first)? {
                    renamed.entry(from).or_insert(ty);
                }
            }
        }

        let mut changes = Vec::new();
        for (ty, users) in users.into_iter().filter(|(ty, _)| !renamed.contains_key(ty)) {
            let formers = users.first().map(|first| self.state.formers(&first.repr));
            let formers: Vec<_> = formers
                .into_iter()
                .flatten()
                .filter(|from| renamed.get(from) == Some(&ty))
                .collect();
            let fate = match users.first() {
                Some(first) => self.carried(ty, &formers, first, &users, report)?,
                None => self.parked(ty, report)?,
            };
            changes.push(TypeChange { ty, users, fate });
        }
        self.hint_at_renames(&changes, report);
        Ok(changes)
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
            let mut selves = state.formers(&user.repr).into_iter().chain([ty]);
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
        let users = agree(
            state,
            live,
            users,
            self.next,
            |module| self.candidate(module).is_some(),
            varies,
        )?;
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

    fn carried(
        &self,
        ty: TypeIndex,
        formers: &[TypeIndex],
        first: &User,
        users: &[User],
        report: &mut Report,
    ) -> Result<Fate, Refusal> {
        // What `build` declares is merged afterwards, and an edit may mend a value that did not fit.
        let declared = LazyCell::new(|| {
            let declarations = self.merging().filter_map(|build| build.declaration.get());
            let components = declarations.filter_map(|all| all.scene.columns.get(&ty));
            let mut resources =
                self.next.iter().filter_map(|b| b.declaration.get()).flat_map(|all| &all.resources);
            let resource = resources.any(|initial| initial.ty == ty).then_some(NONE);
            components
                .flat_map(|column| column.keys())
                .copied()
                .chain(resource)
                .collect::<FxHashSet<_>>()
        });
        let retiring = formers.iter().chain([&ty]).any(|&ty| self.retires_image_of(ty));
        let carry = |retiring| {
            self.state.carry(
                ty,
                formers,
                &first.repr,
                retiring,
                &|key| declared.contains(&key),
                self.force,
            )
        };
        let carried = self.migrating(first.module, || carry(retiring)).or_else(|error| {
            // Where another module has the type too, empty maps outlive the library that made them.
            if self.is_inevitable() && !first.repr.traits.opaque {
                carry(false)
            } else {
                Err(error)
            }
        });
        let (lanes, changes) = match carried {
            Ok(carried) => carried,
            Err(error) => return Err(Refusal::of(first.module, Verdict::Rejected, error)),
        };
        for user in
            users.iter().filter(|user| self.restoring || self.candidate(user.module).is_some())
        {
            let news = changes
                .iter()
                .filter(|change| !(self.restoring && change.kind == ChangeKind::TypeRestored));
            news.for_each(|change| report.add(user.module, change.clone()));
        }
        Ok(Fate::Carried(lanes))
    }

    fn parked(&self, ty: TypeIndex, report: &mut Report) -> Result<Fate, Refusal> {
        let (world, entry) = (&self.state.world, &self.state.types[ty]);
        let wanted = entry.homes.iter().any(|home| !self.forget.contains(home));
        let Some(old) = world.repr(ty).filter(|_| wanted) else { return Ok(Fate::Dropped) };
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
                    report.add(module, Change::new(ChangeKind::TypeParked, name, values(count)));
                }
                Ok(Fate::Parked(repr, columns))
            }
            Err(error) if self.force || self.is_inevitable() => {
                say!(error, target: "rekindle", "{} of `{name}` cannot be parked, and are lost: {error}", values(count));
                Ok(Fate::Dropped)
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

    /// Where a module has lost one type and gained another, tells how to join them.
    fn hint_at_renames(&self, changes: &[TypeChange], report: &mut Report) {
        let world = &self.state.world;
        let parked = changes.iter().filter(|change| matches!(change.fate, Fate::Parked(..)));
        for TypeChange { ty, .. } in parked.filter(|change| world.count(change.ty) > 0) {
            let Some(old) = world.repr(*ty).filter(|old| old.code().is_some() && is_listable(old))
            else {
                continue;
            };
            let had = |module: ModuleId| {
                self.state.types[*ty].users.iter().any(|user| user.module == module)
            };
            let unheard_of = |change: &&TypeChange| matches!(&change.fate, Fate::Carried(lanes) if lanes.is_empty());
            let users = changes.iter().filter(unheard_of).flat_map(|change| &change.users);
            let new: Vec<_> =
                users.filter(|user| had(user.module) && is_listable(&user.repr)).collect();
            let fields = |repr: &Repr| {
                repr.schema.fields().iter().map(|f| f.name.clone()).collect::<Vec<_>>()
            };
            let Some(heir) =
                new.iter().find(|user| fields(&user.repr) == fields(old)).or(new.first())
            else {
                continue;
            };
            let was = match (old.name().split_once("::"), heir.repr.name().split_once("::")) {
                (Some((one, name)), Some((other, _))) if one == other => name,
                _ => old.name(),
            };
            let hint = format!("if this is `{was}` renamed, give it #[reflect(was = \"{was}\")]");
            report.add(heir.module, Change::new(ChangeKind::Hint, heir.repr.short_name(), hint));
        }
    }
}

/// Whether a library's catalogue would list the type. Any other may just not have been used yet.
pub fn is_listable(repr: &Repr) -> bool {
    let root = repr.schema.root();
    let derived = matches!(
        root.kind,
        rekindle_api::schema::Kind::Struct(_) | rekindle_api::schema::Kind::Enum(_)
    );
    derived && !root.whole && !root.name.contains(['<', '('])
}
