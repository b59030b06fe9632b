//! Has instances follow their templates.
//!
//! The instances that have the same way to go make a [`Course`]. What its two templates disagree on is a
//! [`Delta`]. With each instance's ids put in, that is an old and a new declaration like a module's, and the same
//! merge takes it from there.
//!
//! Say `slime` gets a hat and another speed, and 1,000 slimes have only their `Transform`s as their own. They are
//! one course. The speed is written [in place](in_place), since that is all that the merge would do, and the merge
//! gives each slime a hat.

mod apply;
mod delta;
mod gather;
mod in_place;
mod wishes;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scene::{MAX_WITHDRAWN, merge_declarations};
use super::templates::TemplatePlan;
use super::{Reconciled, Report, SceneEdits, Scope, Sources, TypePlan};
use crate::migrate::Precedence;
use crate::modules::{Refusal, Verdict};
use crate::notice::Change;
use crate::state::templates::{Member, Override, TOP, Tag, TemplateId};
use crate::state::{Declared, SceneBase};
use crate::store::Column;
use delta::Delta;
use in_place::InPlace;
pub(super) use wishes::Wishes;

/// What is to be done to templates and their instances, once the types have changed.
#[derive(Default)]
pub struct InstanceEdits {
    pub templates: TemplatePlan,
    /// The members that are new. Their ids are the first [`unused`](crate::store::Entities::unused) ones.
    added: Vec<(Entity, Tag)>,
    /// The members that are not their instances' tops, where any are needed.
    members: FxHashMap<Member, Entity>,
    scenes: Vec<SceneEdits>,
    values: Vec<(Entity, TypeIndex, Column)>,
    in_place: Vec<InPlace>,
    /// The entities of `build` that become other instances or none, and those that are new to the game.
    retagged: Vec<(Entity, Option<TemplateId>, Rc<[Override]>)>,
    fresh: Vec<(Entity, TemplateId, Rc<[Override]>)>,
    withdrawn: SceneBase,
    despawned: BTreeSet<Member>,
}

/// What some instances are, and what they are to be.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Course {
    from: Side,
    to: Side,
    precedence: Precedence,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// Absent for an entity that is no instance.
    template: Option<TemplateId>,
    overrides: Rc<[Override]>,
    /// False while `build` does not spawn the top, so that the other members are parked too.
    has_members: bool,
}

impl Scope<'_> {
    /// The modules' own entities must have been merged.
    pub(super) fn merge_instances(
        &self,
        templates: TemplatePlan,
        wishes: Wishes,
        into: &mut Reconciled,
        report: &mut Report,
    ) -> Result<(), Refusal> {
        let mut edits =
            InstanceEdits { templates, fresh: wishes.fresh.clone(), ..InstanceEdits::default() };
        if !self.wipes {
            let (module, mut changes) = (self.reporter(), Vec::new());
            let courses = self.courses(&wishes, into, &mut edits);
            let merged = self.migrating(module, || {
                self.follow(courses, &wishes.inherited, &mut into.types, &mut edits, &mut changes)
            });
            merged.map_err(|error| Refusal::of(module, Verdict::Rejected, error))?;
            changes.into_iter().for_each(|change| report.add(module, change));
        }
        into.edits.instances = Some(edits);
        Ok(())
    }

    /// The top of each instance that anything happens to, by its course.
    fn courses(
        &self,
        wishes: &Wishes,
        into: &Reconciled,
        edits: &mut InstanceEdits,
    ) -> BTreeMap<Course, Vec<Entity>> {
        let (state, plan) = (self.state, &edits.templates);
        let scenes = || into.edits.scenes.values();
        let leaving: FxHashSet<_> =
            scenes().flat_map(|scene| &scene.parked_entities).copied().collect();
        let coming: FxHashSet<_> =
            scenes().flat_map(|scene| &scene.unparked_entities).copied().collect();
        let is_withdrawn = |top| {
            !state.world.contains(top) && state.world.is_parked(top) && !state.world.is_deleted(top)
        };
        let course_of = |top: Entity, tag: Option<Tag>| {
            let from = self.side_of(tag, !is_withdrawn(top), &into.types);
            let has_members =
                coming.contains(&top) || (from.has_members && !leaving.contains(&top));
            let (from, to, precedence) = match wishes.changed.get(&top) {
                Some(wish) => wish.sides(from, has_members),
                None => (from.clone(), Side { has_members, ..from }, Precedence::Edit),
            };
            let edited = to.template.and_then(|id| plan.edited.get(&id));
            Course { from, to, precedence: precedence.max(edited.copied().unwrap_or_default()) }
        };

        let mut courses: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let is_top = |entity: &&Entity| state.tag(**entity).is_some_and(|tag| tag.node == TOP);
        let special: BTreeSet<_> =
            leaving.union(&coming).filter(is_top).chain(wishes.changed.keys()).copied().collect();
        for &top in &special {
            courses.entry(course_of(top, state.tag(top))).or_default().push(top);
        }
        if !plan.edited.is_empty() {
            for (tag, mut tops) in self.tops_of_edited(plan, &is_withdrawn) {
                if !special.is_empty() {
                    tops.retain(|top| !special.contains(top));
                }
                if let Some(&first) = tops.first() {
                    let all = courses.entry(course_of(first, Some(tag))).or_default();
                    tops.extend(std::mem::take(all));
                    *all = tops;
                }
            }
        }
        edits.retagged = wishes
            .changed
            .iter()
            .map(|(&top, wish)| (top, wish.template, Rc::clone(&wish.overrides)))
            .collect();
        courses
    }

    fn side_of(&self, tag: Option<Tag>, has_members: bool, types: &TypePlan) -> Side {
        let own = &self.state.templates.overrides[tag.map_or(0, |tag| tag.overrides) as usize];
        let overrides =
            own.iter().map(|it| Override { ty: types.heir(it.ty), path: it.path.clone() });
        Side { template: tag.map(|tag| tag.template), overrides: overrides.collect(), has_members }
    }

    /// The instances of the edited templates, in groups that one tag stands for. An instance lasts while any of its
    /// members does.
    fn tops_of_edited(
        &self,
        plan: &TemplatePlan,
        is_withdrawn: &impl Fn(Entity) -> bool,
    ) -> Vec<(Tag, Vec<Entity>)> {
        let world = &self.state.world;
        let is_edited =
            Vec::from_iter((0..).take(plan.all.len()).map(|id| plan.edited.contains_key(&id)));
        let may_be_dropped = self.fresh || !self.forget.is_empty();
        let is_dropped = |entity| {
            world
                .owner(entity)
                .is_some_and(|owner| self.is_reset(owner) || self.is_forgotten(owner))
        };
        let (mut groups, mut last): (Vec<(_, Tag, Vec<Entity>)>, _) = (Vec::new(), 0);
        let mut beheaded = FxHashSet::default();
        self.state.templates.tags.for_each(|entity, tag| {
            if !is_edited[tag.template as usize] {
                return;
            }
            let is_in_scene = world.contains(entity);
            let counts = match tag.node {
                TOP => is_in_scene || world.remembers(entity),
                _ => is_in_scene && !world.remembers(tag.top) && beheaded.insert(tag.top),
            };
            if !counts || (may_be_dropped && is_dropped(entity)) {
                return;
            }
            let key = (tag.template, tag.overrides, !is_in_scene && is_withdrawn(tag.top));
            if groups.get(last).is_none_or(|group| group.0 != key) {
                last = groups.iter().position(|group| group.0 == key).unwrap_or_else(|| {
                    groups.push((key, *tag, Vec::new()));
                    groups.len() - 1
                });
            }
            groups[last].2.push(tag.top);
        });
        groups.into_iter().map(|(_, tag, tops)| (tag, tops)).collect()
    }

    /// `inherited` has the bases of the components that `build` has left to a prefab.
    fn follow(
        &self,
        courses: BTreeMap<Course, Vec<Entity>>,
        inherited: &BTreeMap<Entity, Declared>,
        types: &mut TypePlan,
        edits: &mut InstanceEdits,
        changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        let state = self.state;
        (edits.withdrawn, edits.despawned) =
            (state.templates.withdrawn.clone(), state.templates.despawned.clone());
        if courses.is_empty() {
            edits.withdrawn.layers_mut().for_each(|layer| types.rename_in(layer));
        }
        let (earlier, mut has_members) = (edits.withdrawn.withdrawn.len(), false);
        for (course, tops) in courses {
            let delta = Delta::of(state, types, &edits.templates, &course);
            if delta.has_members() && !std::mem::replace(&mut has_members, true) {
                let members = state.tagged().filter(|(_, tag)| tag.node != TOP);
                edits.members = members
                    .map(|(entity, tag)| ((tag.top, tag.template, tag.node), entity))
                    .collect();
            }
            let gathered = gather::gather(state, &course, delta, &tops, edits, changes);

            let mut old = SceneBase {
                declared: gathered.old,
                precedence: course.precedence,
                ..std::mem::take(&mut edits.withdrawn)
            };
            if !inherited.is_empty() {
                old.withdrawn.extend(tops.iter().filter_map(|top| inherited.get(top)).cloned());
            }
            let mut scene = merge_declarations(
                state,
                types,
                &old,
                &gathered.new,
                Vec::new(),
                !course.to.has_members,
            )?;
            edits.add_components(self, types, &mut scene, &gathered.new)?;
            if course.to.has_members && !course.from.has_members {
                scene.keep_parked(&tops);
            }
            scene.added.clear();
            scene.links.extend(gathered.links);
            scene.names.extend(gathered.names);
            changes.append(&mut scene.changes);
            edits.withdrawn =
                SceneBase { declared: Declared::default(), ..std::mem::take(&mut scene.base) };
            edits.scenes.push(scene);
        }

        // All that one edit takes stays together, however many courses that has.
        let mut last =
            SceneEdits { base: std::mem::take(&mut edits.withdrawn), ..SceneEdits::default() };
        let added = last.base.withdrawn.len().saturating_sub(earlier);
        last.keep_withdrawn(if added == 0 { earlier } else { added + MAX_WITHDRAWN - 1 });
        changes.append(&mut last.changes);
        edits.withdrawn = std::mem::take(&mut last.base);
        edits.scenes.push(last);
        Ok(())
    }
}

impl InstanceEdits {
    /// Makes the components that a merge says are to be added.
    fn add_components(
        &mut self,
        scope: &Scope<'_>,
        types: &TypePlan,
        scene: &mut SceneEdits,
        new: &Declared,
    ) -> Result<(), Error> {
        let additions: FxHashSet<_> = scene.additions.drain(..).collect();
        for (&ty, column) in new.columns.iter().filter(|_| !additions.is_empty()) {
            for (entity, packed) in
                column.iter().filter(|&(entity, _)| additions.contains(&(entity, ty)))
            {
                self.values.push((
                    entity,
                    ty,
                    Column::decode_copy(types.target(scope.state, ty), packed, 1)?,
                ));
            }
        }
        Ok(())
    }
}

impl SceneEdits {
    /// An entity comes back with all its parked components. This parks again those of these tops that stay withdrawn.
    fn keep_parked(&mut self, tops: &[Entity]) {
        let tops: FxHashSet<_> = tops.iter().collect();
        for (&ty, column) in self.base.withdrawn.iter().flat_map(|layer| &layer.columns) {
            self.parked_components.extend(
                column.keys().iter().filter(|key| tops.contains(key)).map(|&top| (top, ty)),
            );
        }
    }
}
