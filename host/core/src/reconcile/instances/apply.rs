//! Changes templates and instances as it has been planned. Nothing here can fail.

use rekindle_api::Error;

use super::InstanceEdits;
use crate::code::logging::say;
use crate::reconcile::apply::{bring_in, take_out};
use crate::state::templates::{TOP, Tag};
use crate::state::{ROOT, State};
use crate::store::NONE;

/// Only a type's own code can refuse a value by now.
fn log_failure(outcome: Result<(), Error>) {
    if let Err(error) = outcome {
        say!(error, target: "rekindle", "a part of an instance was not spawned: {error}");
    }
}

impl InstanceEdits {
    /// This comes before anything else takes or gives back an id.
    pub(in crate::reconcile) fn reserve_ids(&self, state: &mut State) {
        state.world.reserve_unused(self.added.len());
    }

    /// Installs the templates, and adds and brings back members. The modules' own entities must be there.
    pub(in crate::reconcile) fn bring_in(&mut self, state: &mut State) {
        let templates = &mut state.templates;
        templates.forget_code();
        templates.all = std::mem::take(&mut self.templates.all);
        templates.offers = std::mem::take(&mut self.templates.offers);
        (templates.withdrawn, templates.despawned) =
            (std::mem::take(&mut self.withdrawn), std::mem::take(&mut self.despawned));
        state.wanted_assets.append(&mut self.templates.assets);
        for (top, template, overrides) in self.retagged.drain(..) {
            let overrides = templates.intern(&overrides);
            match template {
                Some(template) => {
                    templates.tags.insert(top, Tag { template, node: TOP, top, overrides })
                }
                None => drop(templates.tags.remove(top)),
            }
        }

        for &(entity, tag) in &self.added {
            let entity_of = |node| match node {
                TOP => tag.top,
                node => self.members.get(&(tag.top, tag.template, node)).copied().unwrap_or(NONE),
            };
            let owner = state.world.owner(tag.top).unwrap_or(ROOT);
            log_failure(state.spawn_member(entity, tag, owner, &entity_of));
        }
        self.scenes.iter_mut().for_each(|scene| bring_in(&mut state.world, ROOT, scene, None));
    }

    /// Gives members their values, parks what is withdrawn, and fills the new instances of `build`.
    pub(in crate::reconcile) fn finish(self, state: &mut State) {
        let world = &mut state.world;
        for (entity, ty, mut value) in self.values {
            value.relabel(world.repr(ty).expect("a declared type has a repr"));
            match world.is_parked(entity) {
                true => world.put_parked(entity, ty, value),
                false => world.put(entity, ty, value),
            }
        }
        self.in_place.into_iter().for_each(|edit| edit.apply(state));
        self.scenes.iter().for_each(|scene| take_out(&mut state.world, scene));
        state.place_in_world(&Vec::from_iter(self.added.iter().map(|(entity, _)| *entity)));
        for (top, template, overrides) in self.fresh {
            log_failure(state.fill_instance(template, top, &overrides));
        }
    }
}
