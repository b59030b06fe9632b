//! What the user has changed and not kept.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;
use rekindle::prelude::*;
use rekindle::{Origin, Provenance, Value};

use super::changes::{Aspect, Change, address, name_of, short_name};
use super::items;
use super::spelling::Additions;
use super::values::{is_same, redirect, same_part};
use crate::edit::{Edit, find};

/// It follows from the others, and is declared nowhere.
const DERIVED: &str = "rekindle::WorldTransform";

#[derive(Reflect, Default)]
pub struct Marks {
    /// In the order of their first changes.
    pub all: Vec<Mark>,
    /// The entities that the editor has made, with their descendants.
    pub drafts: BTreeMap<Entity, Draft>,
    /// How many changes have been noted.
    count: u64,
    /// The latest marks on values that have been kept. Like the steps that could undo them, they end with the process.
    #[reflect(skip)]
    pub kept: Vec<Mark>,
    /// The entities that the editor has deleted. Once that is kept they are drafts, since an undo leaves them without a declaration.
    #[reflect(skip)]
    pub deleted: BTreeMap<Entity, Draft>,
    /// What has been added to the TOML of each entity's component.
    #[reflect(skip)]
    pub additions: BTreeMap<(Entity, String), Rc<RefCell<Additions>>>,
}

/// The sum of the changes to one thing.
#[derive(Reflect, Clone)]
pub struct Mark {
    pub change: Change,
    /// The value's path in its declaration, unless play has left no telling.
    pub path: Option<String>,
    /// What the declaration of a value said at the first change.
    declared: Option<Value>,
    /// What it is to say. After an undo, that may be other than the value which play had made.
    pub meant: Option<Value>,
    /// When the last change was, for marks that overlap, as those on a list and on one of its items do.
    last: u64,
    /// For an entity that is deleted, its descendants.
    pub descendants: Vec<Provenance>,
}

/// An entity as the editor has made it, before play.
#[derive(Reflect, Clone, Default)]
pub struct Draft {
    /// `prefab` or `scene`, and a name.
    pub starting_point: Option<(String, String)>,
    /// By their types' identities.
    pub components: BTreeMap<String, Value>,
}

impl Marks {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.all.iter().map(|mark| &mark.change)
    }

    /// The drafts stay, since an undo may bring their entities back.
    pub fn clear(&mut self) {
        self.all.clear();
    }

    /// Notes a change that has been made.
    pub fn note(&mut self, app: &mut App, change: &Change) {
        self.note_meaning(app, change, change.after.clone());
    }

    /// The same for an undo or a redo. Back at a value from before a Keep, it means the declaration of that time.
    pub fn note_return(&mut self, app: &mut App, change: &Change) {
        let is_it = |kept: &&Mark| {
            kept.change.has_subject_of(change)
                && is_same(kept.change.before.as_ref(), change.after.as_ref())
        };
        let meant = self.kept.iter().rfind(is_it).map_or(&change.after, |kept| &kept.declared);
        self.note_meaning(app, change, meant.clone());
    }

    fn note_meaning(&mut self, app: &mut App, change: &Change, meant: Option<Value>) {
        self.count += 1;
        let position = self.all.iter().position(|mark| mark.change.has_subject_of(change));
        // What has been done since to parts of the value is now in the mark on the whole.
        let later = position.map_or(self.all.len(), |at| at + 1)..;
        self.all.extract_if(later, |mark| change.covers(&mark.change)).for_each(drop);
        match position {
            Some(at) if is_same(self.all[at].change.before.as_ref(), change.after.as_ref()) => {
                self.all.remove(at);
            }
            Some(at) => {
                let mark = &mut self.all[at];
                (mark.change.after, mark.meant) = (change.after.clone(), meant);
                mark.last = self.count;
            }
            None => {
                let is_deletion = change.aspect == Aspect::Existence && change.after.is_none();
                let descendants = is_deletion.then(|| app.host().deleted_with(change.of.entity));
                let descendants = descendants.into_iter().flatten();
                let mut mark = Mark {
                    change: change.clone(),
                    path: self.declared_path(app, change),
                    declared: None,
                    meant,
                    last: self.count,
                    descendants: descendants.map(|it| app.host().provenance(it)).collect(),
                };
                mark.declared = declared(app, &mark);
                self.all.push(mark);
            }
        }
    }

    /// Where a value that has just been changed is in its declaration. Play may have moved the items of a list.
    fn declared_path(&self, app: &mut App, change: &Change) -> Option<String> {
        let Aspect::Value { ty, path } = &change.aspect else { return None };
        if !path.split('.').any(|key| key.parse::<usize>().is_ok()) {
            return Some(path.clone());
        }
        let initial = app.host().declared_value(change.of, ty, "");
        let drafted = || self.drafts.get(&change.of.entity)?.components.get(ty).cloned();
        let declared = self.intended(change.of.entity, ty, drafted().or(initial))?;
        let mut live = app.host().shown_value(&address(change.of.entity, ty, "")).ok()?;
        *live.get_mut(path)? = change.before.clone()?;
        same_part(path, &live, &declared)
    }

    /// Drafts of an entity and its descendants as they are declared, with their marks.
    pub fn drafts_of_family(&self, app: &mut App, entity: Entity) -> BTreeMap<Entity, Draft> {
        let members = family(app, entity);
        let draft = |member| {
            let of = app.host().provenance(member);
            (member, self.draft_of(app, of, false))
        };
        members.into_iter().map(draft).collect()
    }

    /// Has the marks on items of lists name the positions that those have now, as far as that can be told.
    pub fn follow_items(&mut self, app: &mut App) {
        self.all.iter_mut().for_each(|mark| _ = items::follow(app, &mut mark.change));
    }

    /// Drops the marks on values whose declarations have been edited. That is how a mark ends once it is kept or
    /// pasted, and an edit to the file wins over one that was not kept.
    pub fn drop_overtaken(&mut self, app: &mut App) {
        self.all.retain(|mark| is_same(mark.declared.as_ref(), declared(app, mark).as_ref()));
    }

    /// A whole component or resource as the user means it: `initial`, with the marked changes. There is none if it
    /// is removed, or if a change has no place in it.
    pub fn intended(&self, entity: Entity, ty: &str, initial: Option<Value>) -> Option<Value> {
        let mut marks =
            Vec::from_iter(self.all.iter().filter(|mark| mark.change.of.entity == entity));
        marks.sort_by_key(|mark| mark.last);
        marks.retain(|it| matches!(&it.change.aspect, Aspect::Value { ty: own, .. } if own == ty));
        let is_overwritten = |mark: &Mark| {
            marks.iter().any(|it| it.last > mark.last && it.change.covers(&mark.change))
        };
        marks.iter().filter(|mark| !is_overwritten(mark)).fold(initial, |value, mark| {
            let path = mark.path.as_ref()?;
            if path.is_empty() {
                return mark.meant.clone();
            }
            let mut value = value?;
            *value.get_mut(path)? = mark.meant.clone()?;
            Some(value)
        })
    }

    /// Drafts an entity that an edit has just spawned or copied, with its descendants.
    pub fn draft(&mut self, app: &mut App, made: Entity, edit: &Edit) -> Result<()> {
        let original =
            if let Edit::Duplicate { entity } = edit { find(app, entity)? } else { made };
        let pairs = Vec::from_iter(family(app, original).into_iter().zip(family(app, made)));
        let sources =
            Vec::from_iter(pairs.iter().map(|&(source, _)| (app.host().provenance(source), None)));
        let (origins, copies) = (app.host().origins(&sources), BTreeMap::from_iter(pairs.clone()));
        for (((_, copy), (source, _)), origin) in pairs.into_iter().zip(sources).zip(origins) {
            let mut draft = self.draft_of(app, source, made == original || origin == Origin::Play);
            draft.components.values_mut().for_each(|value| redirect(value, &copies));
            self.drafts.insert(copy, draft);
        }
        Ok(())
    }

    /// Gives up drafts and their marks, for the changes that make the same of the declared entities in their places.
    pub fn hand_over(&mut self, app: &mut App, heirs: &BTreeMap<Entity, Entity>) -> Vec<Change> {
        let mut changes = Vec::new();
        for (&entity, &heir) in heirs {
            let (draft, of) =
                (self.drafts.remove(&entity).unwrap_or_default(), app.host().provenance(heir));
            let mut types = BTreeSet::from_iter(app.host().components(entity));
            types.extend(app.host().components(heir));
            for ty in types.into_iter().filter(|ty| ty != DERIVED) {
                let before = app.host().declared_value(of, &ty, "");
                let after = self.intended(entity, &ty, draft.components.get(&ty).cloned());
                let label = format!("{}/{}", name_of(app, heir), short_name(&ty));
                changes.push(Change {
                    of,
                    aspect: Aspect::Value { ty, path: String::new() },
                    before,
                    after,
                    label,
                    list_length: None,
                });
            }
        }
        self.all.retain(|mark| !heirs.contains_key(&mark.change.of.entity));
        let marked = self.all.iter_mut().flat_map(|mark| [&mut mark.change.after, &mut mark.meant]);
        let values = marked.chain(changes.iter_mut().map(|change| &mut change.after));
        values.flatten().for_each(|value| redirect(value, heirs));
        changes.retain(|change| !is_same(change.before.as_ref(), change.after.as_ref()));
        changes
    }

    /// What an entity is apart from play. One that `is_only_live` has no declaration that could tell.
    fn draft_of(&self, app: &mut App, of: Provenance, is_only_live: bool) -> Draft {
        let (entity, earlier) = (of.entity, self.drafts.get(&of.entity));
        let mut components = BTreeMap::new();
        for ty in app.host().components(entity).into_iter().filter(|ty| ty != DERIVED) {
            let initial = match earlier {
                Some(earlier) => earlier.components.get(&ty).cloned(),
                None if is_only_live => app.host().shown_value(&address(entity, &ty, "")).ok(),
                None => app.host().declared_value(of, &ty, ""),
            };
            components.extend(self.intended(entity, &ty, initial).map(|value| (ty, value)));
        }
        let starting_point = match earlier {
            Some(earlier) => earlier.starting_point.clone(),
            None => app.host().starting_point(of).map(|(key, name)| (key.into(), name)),
        };
        Draft { starting_point, components }
    }
}

/// What the declaration of a marked value says now.
pub fn declared(app: &mut App, mark: &Mark) -> Option<Value> {
    let Aspect::Value { ty, .. } = &mark.change.aspect else { return None };
    app.host().declared_value(mark.change.of, ty, mark.path.as_ref()?)
}

/// An entity and its descendants, with parents before their children.
fn family(app: &App, entity: Entity) -> Vec<Entity> {
    let (mut all, mut next) = (vec![entity], 0);
    while let Some(&parent) = all.get(next) {
        all.extend(app.scene.children(parent));
        next += 1;
    }
    all
}
