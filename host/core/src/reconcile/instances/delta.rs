//! What the two sides of a course disagree on, in their templates' own ids.

use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::Reader;
use rekindle_api::schema::{Kind, Schema};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Course, Side};
use crate::migrate::Renamings;
use crate::reconcile::TypePlan;
use crate::reconcile::templates::TemplatePlan;
use crate::state::templates::{NodeId, TOP, Template, has_references, local};
use crate::state::types::{Values, patched};
use crate::state::{Declared, DeclaredEntity, State};
use crate::store::FieldPatch;

/// Neither declaration lists the top among its entities, since that one's name and parent are the instance's.
pub struct Delta {
    pub old: Declared,
    pub new: Declared,
    /// The edits that are not in those, since most values can take them in place.
    pub plain: Vec<PlainEdit>,
}

pub struct PlainEdit {
    pub node: NodeId,
    pub ty: TypeIndex,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    /// For the values as they lie now, and as they will once the type has its next code.
    pub live: FieldPatch,
    pub next: FieldPatch,
}

impl Delta {
    pub fn of(state: &State, types: &TypePlan, plan: &TemplatePlan, course: &Course) -> Self {
        let Course { from, to, .. } = course;
        let view = |side: &Side, all: &[Rc<Template>]| {
            let template = side.template.and_then(|id| all.get(id as usize));
            template.map_or_else(Declared::default, |it| view_of(types, &it.base.declared, side))
        };
        let mut delta = Self {
            old: view(from, &state.templates.all),
            new: view(to, &plan.all),
            plain: Vec::new(),
        };
        // The old values of a type that has gone stay, as the bases of any members that are withdrawn now.
        delta.new.columns.retain(|&ty, _| types.has_users(state, types.heir(ty)));
        for own in to.overrides.iter().filter(|own| !own.path.is_empty()) {
            delta.hide_edit(state, types, own.ty, &own.path);
        }
        if from.template == to.template {
            delta.leave_out_equal_entities();
            for ty in Vec::from_iter(delta.new.columns.keys().copied()) {
                delta.leave_out_equal_values(state, types, ty);
            }
        }
        delta
    }

    /// Whether it has to do with any member but the top.
    pub fn has_members(&self) -> bool {
        let mentions_any = |values: &Rc<Values>| {
            values
                .iter()
                .any(|(node, packed)| node != local(TOP) || has_references(&values.schema, packed))
        };
        [&self.old, &self.new]
            .iter()
            .any(|it| !it.entities.is_empty() || it.columns.values().any(mentions_any))
            || self.plain.iter().any(|edit| edit.node != TOP)
    }

    /// Gives the old top the new value of a field, which is then no edit.
    fn hide_edit(
        &mut self,
        state: &State,
        types: &TypePlan,
        ty: TypeIndex,
        path: &str,
    ) -> Option<()> {
        let (&from, old) =
            self.old.columns.iter_mut().find(|(from, _)| types.heir(**from) == ty)?;
        let (new, renamings) = (self.new.columns.get(&ty)?, &state.types[from].renamings);
        let ((old_top, before), (new_top, after)) = (old.iter().next()?, new.iter().next()?);
        if [old_top, new_top] != [local(TOP); 2] {
            return None;
        }
        let value = new.schema.read(0, &mut Reader::new(after)).ok()?;
        let value = value.get(&present_path(&new.schema, renamings, path)?)?;
        let hidden =
            patched(&old.schema, before, &present_path(&old.schema, renamings, path)?, value)
                .ok()?;
        let mut values = Values::new(&old.schema, 0);
        values.extend(old.keys(), &[&hidden, &old.packed()[before.len()..]].concat());
        *old = Rc::new(values);
        Some(())
    }

    fn leave_out_equal_entities(&mut self) {
        let before: FxHashMap<_, _> =
            self.old.entities.iter().map(|node| (node.id, node)).collect();
        let equal = self.new.entities.iter().filter(|node| before.get(&node.id) == Some(node));
        let equal: FxHashSet<_> = equal.map(|node| node.id).collect();
        let differing = |all: &[DeclaredEntity]| {
            all.iter().filter(|node| !equal.contains(&node.id)).cloned().collect()
        };
        (self.old.entities, self.new.entities) =
            (differing(&self.old.entities), differing(&self.new.entities));
    }

    fn leave_out_equal_values(&mut self, state: &State, types: &TypePlan, ty: TypeIndex) {
        let (Some(old), Some(new)) = (self.old.columns.get_mut(&ty), self.new.columns.get_mut(&ty))
        else {
            return;
        };
        let (Some(live), next) = (state.world.repr(ty), types.target(state, ty)) else { return };
        if types.reshapes(ty)
            || types.sources(ty) != [ty]
            || old.schema != new.schema
            || new.schema != next.schema
        {
            return;
        }
        let (bases, mut settled): (FxHashMap<_, _>, _) =
            (old.iter().collect(), FxHashSet::<Entity>::default());
        for (node, after) in new.iter() {
            let Some(&before) = bases.get(&node) else { continue };
            let patch = |repr| FieldPatch::between(repr, before, after);
            if before == after {
                settled.insert(node);
            } else if let (Some(live), Some(next)) = (patch(live), patch(next))
                && ![before, after].iter().any(|packed| has_references(&new.schema, packed))
            {
                self.plain.push(PlainEdit {
                    node: node.index,
                    ty,
                    before: before.into(),
                    after: after.into(),
                    live,
                    next,
                });
                settled.insert(node);
            }
        }
        for values in [old, new] {
            *values = Rc::new(values.filtered(|node| !settled.contains(&node)));
        }
    }
}

/// What a template declares of an instance.
fn view_of(types: &TypePlan, declared: &Declared, side: &Side) -> Declared {
    let columns = declared.columns.iter().map(|(&ty, values)| {
        let is_own =
            side.overrides.iter().any(|own| own.ty == types.heir(ty) && own.path.is_empty());
        (
            ty,
            Rc::new(
                values.filtered(|node| if node == local(TOP) { !is_own } else { side.has_members }),
            ),
        )
    });
    let members = declared.entities.iter().skip(1).filter(|_| side.has_members);
    Declared { entities: members.cloned().collect(), columns: columns.collect(), source: 0 }
}

/// A path of fields under the names that a schema has for them, as far as those merge one by one.
fn present_path(schema: &Schema, renamings: &Renamings, path: &str) -> Option<String> {
    let (mut node, mut names) = (schema.root(), Vec::new());
    for name in path.split('.') {
        let (Kind::Struct(fields), false) = (&node.kind, node.whole) else { break };
        let renamed = || {
            fields
                .iter()
                .find(|it| it.was.iter().any(|was| was == name) || renamings.join(name, &it.name))
        };
        let field = fields.iter().find(|it| it.name == name).or_else(renamed)?;
        names.push(field.name.as_str());
        node = schema.node(field.node);
    }
    Some(names.join("."))
}
