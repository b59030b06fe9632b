//! Puts each instance's ids into a delta.

use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rustc_hash::FxHashSet;

use super::delta::{Delta, PlainEdit};
use super::in_place::InPlace;
use super::{Course, InstanceEdits, Side};
use crate::migrate::{brief, count_of_values};
use crate::notice::{Change, ChangeKind};
use crate::state::templates::{NodeId, TOP, Tag, with_references};
use crate::state::types::Values;
use crate::state::{Declared, DeclaredEntity, State};
use crate::store::{Link, NONE};

/// The declarations to merge, and the names and parents of the members that are new.
pub struct Gathered {
    pub old: Declared,
    pub new: Declared,
    pub names: Vec<(Entity, Rc<str>)>,
    pub links: Vec<Link>,
}

/// A declaration in the making.
#[derive(Default)]
struct Growing {
    entities: Vec<DeclaredEntity>,
    columns: BTreeMap<TypeIndex, Values>,
}

struct Gatherer<'a> {
    state: &'a State,
    course: &'a Course,
    edits: &'a mut InstanceEdits,
    changes: &'a mut Vec<Change>,
    old: Growing,
    new: Growing,
    names: Vec<(Entity, Rc<str>)>,
    links: Vec<Link>,
}

/// The new members and the edits that need no merge go straight to `edits`.
pub fn gather(
    state: &State,
    course: &Course,
    delta: Delta,
    tops: &[Entity],
    edits: &mut InstanceEdits,
    changes: &mut Vec<Change>,
) -> Gathered {
    let (old, new, names, links) = Default::default();
    let mut gatherer = Gatherer { state, course, edits, changes, old, new, names, links };
    if !(delta.old.entities.is_empty() && delta.new.entities.is_empty()) {
        let ids = |nodes: &[DeclaredEntity]| FxHashSet::from_iter(nodes.iter().map(|node| node.id));
        let mut in_both = &ids(&delta.old.entities) & &ids(&delta.new.entities);
        in_both.retain(|_| course.from.template == course.to.template);
        tops.iter().for_each(|&top| gatherer.entities(&delta, &in_both, top));
    }
    gatherer.old.add_values(state, (gatherer.edits, &course.from), &delta.old, tops);
    gatherer.new.add_values(state, (gatherer.edits, &course.to), &delta.new, tops);
    delta.plain.into_iter().for_each(|edit| gatherer.plain_edit(edit, tops));
    let Gatherer { old, new, names, links, .. } = gatherer;
    Gathered { old: old.finish(), new: new.finish(), names, links }
}

impl InstanceEdits {
    /// An instance's entity for a node, if it has one or is about to.
    #[inline]
    fn member(&self, top: Entity, side: &Side, node: NodeId) -> Option<Entity> {
        if node == TOP {
            Some(top)
        } else {
            self.members.get(&(top, side.template?, node)).copied()
        }
    }

    fn declared(&self, top: Entity, side: &Side, node: &DeclaredEntity) -> Option<DeclaredEntity> {
        let parent = self.member(top, side, node.parent.index).unwrap_or(NONE);
        Some(DeclaredEntity {
            id: self.member(top, side, node.id.index)?,
            key: "".into(),
            name: Rc::clone(&node.name),
            parent,
        })
    }
}

impl Gatherer<'_> {
    fn entities(&mut self, delta: &Delta, in_both: &FxHashSet<Entity>, top: Entity) {
        let Course { from, to, .. } = self.course;
        for node in &*delta.old.entities {
            match self.edits.declared(top, from, node) {
                Some(member) => self.old.entities.push(member),
                None if in_both.contains(&node.id) => {}
                None => self
                    .edits
                    .despawned
                    .extend(from.template.map(|template| (top, template, node.id.index))),
            }
        }
        for node in &*delta.new.entities {
            match self.edits.declared(top, to, node) {
                Some(member) => self.new.entities.push(member),
                None if in_both.contains(&node.id) => {}
                None => self.add_member(top, node),
            }
        }
    }

    /// Adds a member, unless play has despawned it or its parent.
    fn add_member(&mut self, top: Entity, node: &DeclaredEntity) {
        let (world, edits) = (&self.state.world, &mut *self.edits);
        let Some(template) = self.course.to.template else { return };
        let is_new = |entity: Entity| entity.index >= world.entities().unused(0).index;
        let will_be_there = |&parent: &Entity| {
            is_new(parent) || (world.remembers(parent) && !world.is_deleted(parent))
        };
        let parent = edits.member(top, &self.course.to, node.parent.index).filter(will_be_there);
        let was_despawned = edits.despawned.remove(&(top, template, node.id.index));
        let Some(parent) = parent.filter(|_| !was_despawned) else { return };

        let entity = world.entities().unused(edits.added.len());
        edits.added.push((entity, Tag { template, node: node.id.index, top, overrides: 0 }));
        edits.members.insert((top, template, node.id.index), entity);
        self.names.push((entity, Rc::clone(&node.name)));
        self.links.push(Link { child: entity, parent, position: u32::MAX });
        let label = DeclaredEntity { id: entity, ..node.clone() }.label();
        self.changes.push(Change::new(ChangeKind::EntityAdded, label, ""));
    }

    /// Plans to write an edit in place, and leaves to the merge the values that have more to them.
    fn plain_edit(&mut self, edit: PlainEdit, tops: &[Entity]) {
        let PlainEdit { node, ty, before, after, live, next } = edit;
        let (world, to) = (&self.state.world, &self.course.to);
        let mut members = match node {
            TOP => tops.to_vec(),
            _ => tops.iter().filter_map(|&top| self.edits.member(top, to, node)).collect(),
        };
        let repr = world.repr(ty).expect("a patch is for a type that the game has");
        let declared =
            &self.edits.templates.all[to.template.unwrap_or_default() as usize].base.declared;
        let schema = &declared.columns[&ty].schema;
        let plan = InPlace::plan(
            self.state,
            (ty, schema),
            [live, next],
            self.course.precedence,
            &mut members,
        );
        for member in members.into_iter().filter(|&member| world.remembers(member)) {
            for (side, packed) in [(&mut self.old, &before), (&mut self.new, &after)] {
                side.columns
                    .entry(ty)
                    .or_insert_with(|| Values::new(schema, 0))
                    .extend(&[member], packed);
            }
        }
        let reached = [
            (ChangeKind::ValueEdited, plan.edited.first(), plan.edited.len()),
            (ChangeKind::ValueRestored, plan.restored().next(), plan.restored().count()),
        ];
        for (kind, first, count) in reached {
            for (&first, (path, field, value)) in first.into_iter().cycle().zip(plan.patch.fields())
            {
                let subject = format!("{}/{}{path}", world.label(first), repr.short_name());
                let detail = match (kind, count) {
                    (ChangeKind::ValueRestored, _) => count_of_values(count),
                    (_, 1) => brief(schema, field, value),
                    _ => format!("{}, in {count} instances", brief(schema, field, value)),
                };
                self.changes.push(Change::new(kind, subject, detail));
            }
        }
        self.edits.in_place.push(plan);
    }
}

impl Growing {
    fn add_values(
        &mut self,
        state: &State,
        (edits, side): (&InstanceEdits, &Side),
        declared: &Declared,
        tops: &[Entity],
    ) {
        for (&ty, values) in declared.columns.iter().filter(|(_, values)| !values.keys().is_empty())
        {
            let all = self.columns.entry(ty).or_insert_with(|| Values::new(&values.schema, 0));
            for (node, packed) in values.iter() {
                for &top in tops {
                    let member =
                        edits.member(top, side, node.index).filter(|&it| state.world.remembers(it));
                    let entity_of = |node| edits.member(top, side, node).unwrap_or(NONE);
                    if let Some(member) = member {
                        all.extend(&[member], &with_references(&values.schema, packed, entity_of));
                    }
                }
            }
        }
    }

    fn finish(self) -> Declared {
        let columns = self.columns.into_iter().filter(|(_, values)| !values.keys().is_empty());
        Declared {
            entities: self.entities.into(),
            columns: columns.map(|(ty, values)| (ty, Rc::new(values))).collect(),
            source: 0,
        }
    }
}
