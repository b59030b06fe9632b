//! Merges one declaration of entities into the scene, given the one before.
//!
//! What is no longer declared is parked, and its declaration is kept as a *withdrawn* one, so that
//! it is known when it comes back. What play has removed has a base and no value, and stays gone.
//!
//! Say the last `build` spawned `hero` and `torch`, the player has since despawned `torch`, and the new
//! `build` spawns `torch` and `gate`. Then `hero` is parked, `gate` is added, and `torch` stays gone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::column_migration::Base;
use super::{TypePlan, casts, hint_if_unsteady};
use crate::migrate::Precedence;
use crate::notice::{Change, ChangeKind};
use crate::state::types::Values;
use crate::state::{Cast, Declared, DeclaredEntity, Overruled, SceneBase, State};
use crate::store::{Link, NONE};

/// How many edits' worth of entities and components stay parked for one source.
pub(super) const MAX_WITHDRAWN: usize = 64;

/// What is to be done to the scene once its types have changed, in this order. The declared values
/// themselves have gone down their types' column migrations.
#[derive(Default)]
pub struct SceneEdits {
    pub unparked_entities: Vec<Entity>,
    pub unparked_components: Vec<(Entity, TypeIndex)>,
    /// The entities that are new to the game.
    pub added: Vec<DeclaredEntity>,
    /// The declared components that entities of the game lack. New entities come whole.
    pub additions: Vec<(Entity, TypeIndex)>,
    pub names: Vec<(Entity, Rc<str>)>,
    /// A position of `u32::MAX` is that of the declaration.
    pub links: Vec<Link>,
    pub parked_components: Vec<(Entity, TypeIndex)>,
    pub parked_entities: Vec<Entity>,
    /// The withdrawn declarations that there is no more room for.
    pub discarded: Vec<Declared>,
    /// For next time.
    pub base: SceneBase,
    pub changes: Vec<Change>,
}

/// `new` has the ids that its entities have in the game, and reserved ones for the rest.
pub fn merge_scene(
    state: &State,
    types: &mut TypePlan,
    old: &SceneBase,
    new: &Declared,
) -> Result<SceneEdits, Error> {
    let casts = match old.declared.says_the_same(new) {
        true => old.casts.clone(),
        false => casts::with_replaced(&old.casts, &old.declared),
    };
    let mut edits = merge_declarations(state, types, old, new, casts, false)?;
    edits.keep_withdrawn(MAX_WITHDRAWN);
    Ok(edits)
}

/// The merge alone. It looks only at what either declaration mentions, so both may leave out what they agree on.
pub(super) fn merge_declarations(
    state: &State,
    types: &mut TypePlan,
    old: &SceneBase,
    new: &Declared,
    casts: Vec<Cast>,
    is_withdrawn: bool,
) -> Result<SceneEdits, Error> {
    let found =
        old.found.iter().map(|&(entity, ty)| (entity, ty.map(|ty| types.heir(ty)))).collect();
    let base = SceneBase {
        declared: new.clone(),
        found,
        names: old.names.clone(),
        parents: old.parents.clone(),
        casts,
        ..SceneBase::default()
    };
    let edits = SceneEdits { base, ..SceneEdits::default() };
    let mut merge = Merge {
        state,
        types,
        old,
        new,
        edits,
        withdrawn: Vec::new(),
        positions: FxHashMap::default(),
        has_news: false,
        last_noted: None,
        is_withdrawn,
    };
    if old.declared.entities != new.entities {
        merge.entities();
    }
    for (&ty, declared) in &new.columns {
        merge.components(ty, declared)?;
    }
    merge.withdraw();
    Ok(merge.edits)
}

impl SceneEdits {
    /// Discards all but the last so many withdrawn declarations.
    pub(super) fn keep_withdrawn(&mut self, count: usize) {
        let layers = &mut self.base.withdrawn;
        self.discarded = layers.drain(..layers.len().saturating_sub(count)).collect();
        let oldest =
            self.discarded.iter().flat_map(|layer| &*layer.entities).map(DeclaredEntity::label);
        let detail =
            format!("only the last {MAX_WITHDRAWN} edits that removed something can be undone");
        self.changes
            .extend(oldest.map(|name| Change::new(ChangeKind::ParkedDropped, name, &*detail)));
    }
}

struct Merge<'a> {
    state: &'a State,
    types: &'a mut TypePlan,
    old: &'a SceneBase,
    new: &'a Declared,
    edits: SceneEdits,
    /// The entities that are no longer declared.
    withdrawn: Vec<DeclaredEntity>,
    /// Where entities are among their siblings, for the families that have been looked at.
    positions: FxHashMap<Entity, u32>,
    /// Whether any entity or component is declared that was not in the last declaration.
    has_news: bool,
    /// The entity's name, the type, the kind and a hash of the rest of the last change to a component.
    last_noted: Option<(Option<&'a str>, TypeIndex, ChangeKind, u64)>,
    /// Whether the values are those of instances that `build` no longer spawns, and that follow their prefabs while
    /// they are parked.
    is_withdrawn: bool,
}

impl Merge<'_> {
    fn note(&mut self, kind: ChangeKind, subject: String, detail: impl Into<String>) {
        self.edits.changes.push(Change::new(kind, subject, detail));
    }

    /// Notes a change to a part of a component, unless it reads as the last did, as those of a prefab's instances do.
    fn note_value(
        &mut self,
        kind: ChangeKind,
        (key, ty): (Entity, TypeIndex),
        path: &str,
        detail: &str,
    ) {
        let world = &self.state.world;
        let parked =
            || world.parked_entities().get(&key).map(|it| &*it.name).filter(|it| !it.is_empty());
        let name = world.names.get(key).or_else(parked);
        let line = xxh3_64_with_seed(detail.as_bytes(), xxh3_64(path.as_bytes()));
        if name.is_some()
            && self.last_noted.replace((name, ty, kind, line)) == Some((name, ty, kind, line))
        {
            return;
        }
        let entity = name.map_or_else(|| world.label(key), str::to_owned);
        let ty = self.types.target(self.state, ty).short_name();
        self.note(kind, format!("{entity}/{ty}{path}"), detail);
    }

    fn entities(&mut self) {
        let (world, old, new) = (&self.state.world, self.old, self.new);
        let mut former: FxHashMap<_, _> = old
            .layers()
            .flat_map(|layer| &*layer.entities)
            .map(|entity| (entity.id, entity))
            .collect();
        let mut added = Vec::new();
        self.has_news = true;
        for entity in new.entities.iter().filter(|entity| entity.id != NONE) {
            match former.remove(&entity.id) {
                Some(before) => self.entity(before, entity),
                None if world.contains(entity.id) => {
                    self.edits.base.found.insert((entity.id, None));
                    self.note(
                        ChangeKind::EntityMoved,
                        entity.label(),
                        "it was spawned outside `build`",
                    );
                }
                None => {
                    if !entity.name.is_empty() {
                        self.edits.names.push((entity.id, Rc::clone(&entity.name)));
                    }
                    if entity.parent != NONE {
                        self.edits.links.push(Link {
                            child: entity.id,
                            parent: entity.parent,
                            position: u32::MAX,
                        });
                    }
                    added.push(entity.clone());
                }
            }
        }

        for entity in
            old.declared.entities.iter().filter(|it| it.id != NONE && former.contains_key(&it.id))
        {
            if self.edits.base.found.remove(&(entity.id, None)) {
                let detail = format!(
                    "it stays, since it was there before `build` spawned it; `rekindle ctl despawn {}` removes it",
                    shell_word(&entity.label())
                );
                self.note(ChangeKind::EntityMoved, entity.label(), detail);
                continue;
            }
            self.withdrawn.push(entity.clone());
            if world.contains(entity.id) {
                self.edits.parked_entities.push(entity.id);
                self.note_removal(entity, &added);
            } else if world.is_deleted(entity.id) {
                self.edits.parked_entities.push(entity.id);
            }
        }
        self.edits.added = added;
    }

    /// Says that an entity is parked, and how to keep it if it has only been moved or renamed.
    fn note_removal(&mut self, entity: &DeclaredEntity, added: &[DeclaredEntity]) {
        /// Hints are for the few entities that a person edits by hand.
        const FEW: usize = 8;

        let name = entity.label();
        let word = shell_word(&name);
        let detail = match self.state.tag(entity.id) {
            Some(tag) if tag.top != entity.id => "it is parked".into(),
            _ => format!(
                "it is parked; if its spawn has moved to `start`, `rekindle ctl unpark {word}` brings it back"
            ),
        };
        self.note(ChangeKind::EntityRemoved, name.clone(), detail);
        if entity.name.is_empty() || added.len() > FEW || self.edits.parked_entities.len() > FEW {
            return;
        }
        let world = &self.state.world;
        let mut owners =
            world.names.bearers(&entity.name).take(FEW).filter_map(|other| world.owner(other));
        if let Some(other) = owners.find(|&owner| Some(owner) != world.owner(entity.id)) {
            let other = &self.state.records[other].name;
            let hint = format!(
                "if its spawn has been copied to `{other}`, undo both edits, and cut it before you paste it"
            );
            self.note(ChangeKind::Hint, name.clone(), hint);
        }
        let types_of = |declared: &Declared, id| -> Vec<_> {
            let columns = declared.columns.iter().filter(|(_, column)| column.keys().contains(&id));
            columns.map(|(&ty, _)| self.types.heir(ty)).collect()
        };
        let types = types_of(&self.old.declared, entity.id);
        let is_alike =
            |new: &&DeclaredEntity| !new.name.is_empty() && types_of(self.new, new.id) == types;
        if let Some(heir) = added.iter().find(is_alike) {
            let hint = format!(
                "if this is `{name}` renamed, undo the edit, and first rename it in an edit of its own"
            );
            self.note(ChangeKind::Hint, heir.label(), hint);
        }
    }

    /// Merges the name and the parent of an entity that has been declared before.
    fn entity(&mut self, before: &DeclaredEntity, now: &DeclaredEntity) {
        let (world, id, precedence) = (&self.state.world, now.id, self.old.precedence);
        let is_parked = world.is_parked(id);
        if is_parked && !world.is_deleted(id) {
            self.edits.unparked_entities.push(id);
            self.note(ChangeKind::EntityRestored, now.label(), "");
        }
        if before.name != now.name && world.remembers(id) {
            let live = if is_parked {
                Rc::clone(&before.name)
            } else {
                world.names.get(id).unwrap_or_default().into()
            };
            let edit = Edit { entity: id, base: &before.name, declared: &now.name, precedence };
            if let Some(name) = edit.apply(&mut self.edits.base.names, live, 0) {
                self.edits.names.push((id, name.0));
            }
            self.note(ChangeKind::EntityMoved, now.label(), format!("was {}", before.label()));
            self.forget_stand_ins(now);
        }
        if before.parent != now.parent && world.remembers(id) {
            let live = world.hierarchy.parent(id).unwrap_or(NONE);
            if !self.positions.contains_key(&id) {
                self.positions.extend(world.hierarchy.children(live).iter().copied().zip(0..));
            }
            let position = self.positions.get(&id).copied().unwrap_or(0);
            let parent = if is_parked { before.parent } else { live };
            let edit = Edit { entity: id, base: &before.parent, declared: &now.parent, precedence };
            if let Some((parent, position)) =
                edit.apply(&mut self.edits.base.parents, parent, position)
            {
                self.edits.links.push(Link { child: id, parent, position });
                self.note(ChangeKind::EntityMoved, now.label(), "it has another parent");
            }
        }
    }

    /// A parked entity may have stood in for one that now has its name. No later declaration is to be taken
    /// for one that had the stand-in.
    fn forget_stand_ins(&mut self, renamed: &DeclaredEntity) {
        let parked = self.old.withdrawn.iter().flat_map(|layer| &*layer.entities);
        for other in parked.filter(|other| !other.key.is_empty() && other.key == renamed.key) {
            if casts::replaced(&self.old.casts, renamed.id, other.id) {
                self.edits.base.casts.retain(|cast| !cast.ids.contains(&other.id));
            }
        }
    }

    /// Merges the declared values of one type, but for those of new entities.
    fn components(&mut self, ty: TypeIndex, declared: &Values) -> Result<(), Error> {
        let (state, old) = (self.state, self.old);
        let sources = self.types.sources(ty);
        let last: Vec<_> =
            sources.iter().filter_map(|from| old.declared.columns.get(from)).collect();
        if !self.types.reshapes(ty) && matches!(last[..], [last] if **last == *declared) {
            return Ok(());
        }
        self.has_news |= !matches!(last[..], [last] if last.keys() == declared.keys());
        if self.new.has_source_of(&old.declared) {
            self.edits
                .changes
                .extend(last.first().and_then(|last| hint_if_unsteady(last, declared)));
        }
        let mut bases = FxHashMap::default();
        for from in sources.iter().rev() {
            for column in old.layers().filter_map(|layer| layer.columns.get(from)) {
                bases.extend(
                    column
                        .iter()
                        .map(|(key, packed)| (key, Base { schema: &column.schema, packed })),
                );
            }
        }

        for (key, value) in declared.iter().filter(|&(key, _)| state.world.remembers(key)) {
            let base = bases.get(&key).copied();
            let Some(migration) = self.types.migration_of(state, key, ty) else {
                if base.is_none() {
                    self.edits.additions.push((key, ty));
                    self.note_value(ChangeKind::ComponentAdded, (key, ty), "", "");
                }
                continue;
            };
            let is_in_scene = state.world.value(key, migration.from).is_some();
            let edited_from = base.filter(|_| !self.new.has_source_of(&old.declared));
            let stays_parked =
                state.world.is_deleted(key) || (self.is_withdrawn && state.world.is_parked(key));
            let remarks = migration.merge(
                &state.world,
                (key, stays_parked),
                edited_from,
                value,
                old.precedence,
            )?;
            if is_in_scene && base.is_none() {
                self.edits.base.found.insert((key, Some(ty)));
            } else if !is_in_scene && state.world.contains(key) {
                self.edits.unparked_components.push((key, ty));
                self.note_value(ChangeKind::ComponentRestored, (key, ty), "", "");
            }
            for remark in remarks {
                self.note_value(remark.kind, (key, ty), &remark.path, &remark.detail);
            }
        }
        Ok(())
    }

    /// Parks the components that are no longer declared, and brings the withdrawn declarations up to
    /// date.
    fn withdraw(&mut self) {
        let mut layers = self.earlier_withdrawn();
        let leaving: FxHashSet<_> = self.withdrawn.iter().map(|entity| entity.id).collect();
        self.note_components_from_play(&leaving);
        let mut columns = BTreeMap::new();
        for (&from, base) in &self.old.declared.columns {
            let ty = self.types.heir(from);
            // The values of a type that has gone stay on their entities, and so does their base.
            if !self.types.has_users(self.state, ty) {
                let staying = base.filtered(|key| !leaving.contains(&key));
                let gone = base.filtered(|key| leaving.contains(&key));
                for (values, columns) in
                    [(staying, &mut self.edits.base.declared.columns), (gone, &mut columns)]
                {
                    if !values.keys().is_empty() {
                        columns.insert(ty, Rc::new(values));
                    }
                }
                continue;
            }
            let kept = self.new.columns.get(&ty).map_or(&[][..], |declared| declared.keys());
            if kept == base.keys() {
                continue;
            }
            let mut stays: FxHashSet<_> = kept.iter().copied().collect();
            for &key in base.keys() {
                if stays.contains(&key) || leaving.contains(&key) {
                    continue;
                }
                if self.edits.base.found.remove(&(key, Some(ty))) {
                    stays.insert(key);
                } else if self.state.world.value(key, from).is_some() {
                    self.edits.parked_components.push((key, ty));
                    self.note_value(ChangeKind::ComponentRemoved, (key, ty), "", "it is parked");
                } else if self.state.world.is_parked(key) {
                    self.edits.parked_components.push((key, ty));
                }
            }
            let gone = base.filtered(|key| !stays.contains(&key));
            if !gone.keys().is_empty() {
                columns.entry(ty).or_insert(Rc::new(gone));
            }
        }
        layers.push(Declared {
            entities: std::mem::take(&mut self.withdrawn).into(),
            columns,
            source: 0,
        });
        layers.retain(|layer| !layer.is_empty());
        self.edits.base.withdrawn = layers;
    }

    /// Notes the components that play has given to entities which leave, in the place of withdrawn ones.
    /// Those come back with their entities.
    fn note_components_from_play(&mut self, leaving: &FxHashSet<Entity>) {
        let layers = self.old.withdrawn.iter().filter(|_| !leaving.is_empty());
        for (&from, column) in layers.flat_map(|layer| &layer.columns) {
            let has_another = |key: &&Entity| {
                leaving.contains(key) && self.state.world.value(**key, from).is_some()
            };
            let ty = Some(self.types.heir(from));
            self.edits
                .base
                .found
                .extend(column.keys().iter().filter(has_another).map(|&key| (key, ty)));
        }
    }

    /// The earlier withdrawn declarations, less all that is declared again.
    fn earlier_withdrawn(&mut self) -> Vec<Declared> {
        let (old, new) = (self.old, self.new);
        if old.withdrawn.is_empty() || (!self.has_news && self.types.renames.is_empty()) {
            return old.withdrawn.clone();
        }
        let ids: FxHashSet<_> = new.entities.iter().map(|entity| entity.id).collect();
        let keys: BTreeMap<_, FxHashSet<_>> =
            new.columns.iter().map(|(&ty, column)| (ty, column.keys().iter().collect())).collect();
        let mut layers = Vec::new();
        for layer in &old.withdrawn {
            let mut columns = BTreeMap::new();
            for (&from, column) in &layer.columns {
                let ty = self.types.heir(from);
                let rest =
                    column.filtered(|key| keys.get(&ty).is_none_or(|all| !all.contains(&key)));
                // An entity comes back with all its parked components, even those not declared now.
                let back = rest
                    .keys()
                    .iter()
                    .filter(|key| ids.contains(key) && self.state.world.is_parked(**key));
                if self.types.has_users(self.state, ty) {
                    let back = back.filter(|&&key| !old.found.contains(&(key, Some(from))));
                    self.edits.parked_components.extend(back.map(|&key| (key, ty)));
                }
                if !rest.keys().is_empty() {
                    columns.insert(ty, Rc::new(rest));
                }
            }
            let entities = layer.entities.iter().filter(|entity| !ids.contains(&entity.id));
            layers.push(Declared { entities: entities.cloned().collect(), columns, source: 0 });
        }
        layers
    }
}

/// A name as one argument of a command that the user may paste.
fn shell_word(name: &str) -> Cow<'_, str> {
    shlex::try_quote(name).unwrap_or(name.into())
}

/// An edit to an entity's name or to its parent.
struct Edit<'a, T> {
    entity: Entity,
    base: &'a T,
    declared: &'a T,
    precedence: Precedence,
}

impl<T: Clone + Ord> Edit<'_, T> {
    /// What the entity gets in place of `live`, which is at `position` among its like. It is what an
    /// earlier edit took, if this one undoes that.
    fn apply(
        &self,
        taken: &mut BTreeMap<(Entity, T), Overruled<T>>,
        live: T,
        position: u32,
    ) -> Option<(T, u32)> {
        let earlier = taken.remove(&(self.entity, self.declared.clone()));
        let next = match earlier.filter(|earlier| earlier.successor == live) {
            Some(earlier) => (earlier.live, earlier.position),
            None if self.precedence == Precedence::Edit || live == *self.base => {
                (self.declared.clone(), u32::MAX)
            }
            None => return None,
        };
        if live != *self.base || position != 0 || next.1 == u32::MAX {
            taken.insert(
                (self.entity, self.base.clone()),
                Overruled { live, position, successor: next.0.clone() },
            );
        }
        Some(next)
    }
}
