//! The instances that `build` spawns.
//!
//! Such an instance's top is its module's entity, and the components that the module declares for it are its
//! overrides. So an edit to `build` can move a component from the one merge to the other. Its base moves along, and
//! its live value stays.

use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rustc_hash::FxHashMap;

use super::Side;
use crate::migrate::Precedence;
use crate::reconcile::templates::TemplatePlan;
use crate::reconcile::{Reconciled, Scope};
use crate::state::templates::{Override, TOP, Template, TemplateId, local};
use crate::state::types::Values;
use crate::state::{Declared, SceneBase};
use crate::store::NONE;

#[derive(Default)]
pub struct Wishes {
    /// The instances whose tops are new to the game.
    pub(super) fresh: Vec<(Entity, TemplateId, Rc<[Override]>)>,
    /// The entities that are to be other instances than they are, or none.
    pub(super) changed: BTreeMap<Entity, Wish>,
    /// By top: the bases of the components that are its overrides no longer.
    pub(super) inherited: BTreeMap<Entity, Declared>,
}

pub(super) struct Wish {
    pub template: Option<TemplateId>,
    pub overrides: Rc<[Override]>,
    precedence: Precedence,
}

impl Wish {
    /// What becomes an override is the module's to merge at once.
    pub fn sides(&self, from: Side, has_members: bool) -> (Side, Side, Precedence) {
        let both = from.overrides.iter().chain(&*self.overrides).cloned().collect();
        let to =
            Side { template: self.template, overrides: Rc::clone(&self.overrides), has_members };
        (Side { overrides: both, ..from }, to, self.precedence)
    }
}

/// The types that a declaration has for each of the chosen entities, in rising order.
fn types_by_entity(
    declared: &Declared,
    chosen: impl Fn(Entity) -> bool,
) -> FxHashMap<Entity, Vec<TypeIndex>> {
    let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (&ty, column) in &declared.columns {
        column
            .keys()
            .iter()
            .filter(|&&key| chosen(key))
            .for_each(|&key| all.entry(key).or_default().push(ty));
    }
    all
}

/// What a template says of one component of its top, as a value of an entity.
fn top_value(template: &Template, ty: TypeIndex, top: Entity) -> Option<Values> {
    let column = template.base.declared.columns.get(&ty)?;
    let (_, packed) = column.iter().next().filter(|&(node, _)| node == local(TOP))?;
    let mut value = Values::new(&column.schema, 0);
    value.extend(&[top], packed);
    Some(value)
}

/// The bases that go from templates to one module, and those that go the other way.
#[derive(Default)]
struct Exchange {
    gained: Vec<(TypeIndex, Values)>,
    lost: FxHashMap<TypeIndex, Vec<Entity>>,
}

impl Scope<'_> {
    /// Finds the instances that `build` has added or changed. This comes before the modules' merges.
    pub(in crate::reconcile) fn follow_wishes(
        &self,
        plan: &TemplatePlan,
        into: &mut Reconciled,
    ) -> Wishes {
        let (state, mut wishes) = (self.state, Wishes::default());
        let tag_of = |entity| state.tag(entity).filter(|tag| tag.node == TOP && !self.wipes);
        for (module, scene, wished) in
            plan.wishes.iter().filter(|it| !it.2.is_empty() || !state.templates.tags.is_empty())
        {
            let is_involved = |entity| {
                entity != NONE && (wished.contains_key(&entity) || tag_of(entity).is_some())
            };
            let (declared, mut exchange) =
                (types_by_entity(scene, is_involved), Exchange::default());
            let base = into.edits.bases.get(module).unwrap_or(&state.records[*module].base);
            let before = types_by_entity(&base.declared, is_involved);
            for top in scene.entities.iter().map(|entity| entity.id).filter(|&id| is_involved(id)) {
                let types = declared.get(&top).map_or(&[][..], Vec::as_slice);
                let overrides: Rc<[_]> =
                    types.iter().map(|&ty| Override { ty, path: "".into() }).collect();
                let (tag, template) = (tag_of(top), wished.get(&top).copied());
                if state.world.entities().is_reserved(top) {
                    wishes.fresh.extend(template.map(|template| (top, template, overrides)));
                    continue;
                }
                let side = self.side_of(tag, true, &into.types);
                let mut own = side.overrides.to_vec();
                own.sort_unstable();
                if !state.world.remembers(top) || (side.template == template && own == *overrides) {
                    continue;
                }
                if let Some(old) = tag.map(|tag| &state.templates.all[tag.template as usize]) {
                    let is_gained = |&ty: &TypeIndex| {
                        types.contains(&into.types.heir(ty))
                            && !own.iter().any(|it| it.ty == into.types.heir(ty))
                    };
                    let gained = old.base.declared.columns.keys().copied().filter(is_gained);
                    exchange
                        .gained
                        .extend(gained.filter_map(|ty| Some((ty, top_value(old, ty, top)?))));
                }
                for &ty in before.get(&top).into_iter().flatten() {
                    let heir = into.types.heir(ty);
                    let is_inherited = template
                        .is_some_and(|id| top_value(&plan.all[id as usize], heir, top).is_some());
                    if is_inherited && !types.contains(&heir) && into.types.has_users(state, heir) {
                        exchange.lost.entry(ty).or_default().push(top);
                    }
                }
                wishes
                    .changed
                    .insert(top, Wish { template, overrides, precedence: base.precedence });
            }
            if !(exchange.gained.is_empty() && exchange.lost.is_empty()) && self.merges(*module) {
                let base = exchange.carry_out(base.clone(), &mut wishes.inherited);
                into.edits.bases.insert(*module, base);
            }
        }
        wishes
    }
}

impl Exchange {
    /// A base that is handed over is a withdrawn one, which the merge uses up since it is declared again.
    fn carry_out(
        self,
        mut base: SceneBase,
        inherited: &mut BTreeMap<Entity, Declared>,
    ) -> SceneBase {
        let mut layers: Vec<(TypeIndex, Values)> = Vec::new();
        for (ty, value) in self.gained {
            match layers.iter_mut().find(|(other, all)| *other == ty && all.schema == value.schema)
            {
                Some((_, all)) => all.extend(value.keys(), value.packed()),
                None => layers.push((ty, value)),
            }
        }
        let layer = |(ty, values)| Declared {
            columns: [(ty, Rc::new(values))].into(),
            ..Declared::default()
        };
        base.withdrawn.extend(layers.into_iter().map(layer));

        for (ty, mut tops) in self.lost {
            let Some(column) = base.declared.columns.get_mut(&ty) else { continue };
            tops.sort_unstable();
            let is_lost = |key: Entity| tops.binary_search(&key).is_ok();
            for (top, packed) in column.iter().filter(|&(key, _)| is_lost(key)) {
                let mut value = Values::new(&column.schema, 0);
                value.extend(&[top], packed);
                inherited.entry(top).or_default().columns.insert(ty, Rc::new(value));
            }
            *column = Rc::new(column.filtered(|key| !is_lost(key)));
        }
        base
    }
}
