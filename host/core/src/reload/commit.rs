//! Puts a plan into effect. Nothing here can fail.

use std::rc::Rc;

use rekindle_abi::Stage;

use super::initial::Edits;
use super::plan::Plan;
use super::report::Report;
use super::staging::{Candidate, Staged};
use super::{Occasion, Transaction};
use crate::activity::Stage::Leaving;
use crate::game::State;
use crate::logging::say;
use crate::modules::{Build, ModuleId, ROOT};
use crate::notice::Notice;
use crate::store::NONE;
use crate::types::include;

impl Transaction<'_> {
    pub(super) fn commit(&mut self, plan: Plan, leaving: Vec<Rc<Build>>) -> Vec<Notice> {
        let (game, Plan { builds, types, edits, report }) = (self.game, plan);
        let mut notices = self.hand_over(&leaving, &report);
        let replaced = self.candidates.iter().filter_map(|candidate| candidate.replaces.as_ref());
        let heads: Vec<_> = replaced.chain(&self.request.departures).map(|old| old.id).collect();
        notices.extend(game.hold_dependents(&leaving, &builds, |old| heads.contains(&old.id)));
        let resets: Vec<_> =
            self.candidates.iter().filter(|_| self.is_reset()).map(|c| c.build.id).collect();
        let used = self.candidates.iter().flat_map(|candidate| &candidate.staged.types);
        let exact: Vec<_> = used.filter(|(_, user)| user.strong).map(|(&ty, _)| ty).collect();
        let staged = self.candidates.drain(..).map(|c| (c.build.id, c.staged)).collect();
        self.request.departures.clear();

        let doing = leaving.last().map(|build| build.doing("teardown", Leaving));
        let outer = game.activity.0.frame.get();
        game.activity.0.frame.set(doing.or(outer));
        let mut state = game.own_state();
        let old_values: Vec<_> =
            types.into_iter().flat_map(|change| state.change_type(change)).collect();
        exact.into_iter().for_each(|ty| state.types[ty].exact = true);
        if let Occasion::ResetAll(_) = self.request.occasion {
            state.wipe(&builds);
        }
        state.forget(&self.request.forget, &resets);
        state.apply(staged, edits);
        for build in builds.iter().filter(|build| !build.is_root()) {
            state.records[build.id].joined = true;
            for initial in
                build.declaration.get().iter().flat_map(|declaration| &declaration.resources)
            {
                include(&mut state.types[initial.ty].owners, build.id);
            }
        }
        if let Occasion::Restore(former, _) = &mut self.request.occasion {
            state.keep_assets(former);
            **former = State::default();
        }
        state.give_up_spent_versions();
        state.sweep_types();
        state.join_versions(|_| true);
        drop((old_values, state));
        game.activity.0.frame.set(outer);

        game.modules.set(builds);
        game.modules.epoch.update(|epoch| epoch + 1);
        game.forget_types(&game.modules.root());
        leaving
            .iter()
            .filter(|old| self.request.forget.contains(&old.id))
            .for_each(|old| game.forget_switches(old));
        game.retire(leaving);
        if let Occasion::ResetAll(clock) | Occasion::Restore(_, clock) = self.request.occasion {
            game.set_clock(clock);
            game.schedule.notice_events();
        }
        for build in game.modules.all().iter().filter(|build| self.is_restore() && !build.is_root())
        {
            game.forget_types(build);
            if let Err(failure) = build.instance.invoke(Stage::DROP_TRANSIENTS) {
                failure.log(build.name(), "dropping a `Transient`");
            }
        }
        game.unregister_hidden();
        notices
    }

    /// Passes on what outlasts a build, and says what is about to happen.
    fn hand_over(&self, leaving: &[Rc<Build>], report: &Report) -> Vec<Notice> {
        let mut notices = Vec::new();
        for old in
            leaving.iter().rev().filter(|old| self.candidates.iter().all(|c| c.build.id != old.id))
        {
            notices.push(Notice::Removed { module: old.name().into() });
        }
        for Candidate { build, .. } in &self.candidates {
            let old = leaving.iter().find(|old| old.id == build.id);
            let restored = old.filter(|_| self.is_restore());
            build
                .reloads
                .set(old.map_or(0, |old| old.reloads.get() + u64::from(restored.is_none())));
            build.fault.replace(
                restored.and_then(|old| old.fault.take()).or(self.game.take_pause(build.name())),
            );
            let (module, path) = (build.name().into(), build.origin().path().map(Into::into));
            let changes = report.of(build.id);
            notices.extend(match old {
                _ if restored.is_some() => None,
                Some(_) => {
                    Some(Notice::Reloaded { module, path, pause: Default::default(), changes })
                }
                None => Some(Notice::Loaded { module, path, changes }),
            });
        }
        for build in self.game.modules.builds().iter().filter(|_| self.is_restore()) {
            report
                .of(build.id)
                .iter()
                .for_each(|change| say!(info, target: build.name(), "{change}"));
        }
        notices
    }
}

impl State {
    /// Drops all entities, events and parked state.
    fn wipe(&mut self, builds: &[Rc<Build>]) {
        self.world.despawn_owned(|_| true);
        let absent = |id: &ModuleId| builds.iter().all(|build| build.id != *id);
        let absent: Vec<_> = self.records.iter().map(|(id, _)| id).filter(absent).collect();
        for ty in self.world.types().map(|(ty, _)| ty).collect::<Vec<_>>() {
            self.world.set_events(ty, None);
            let entry = &mut self.types[ty];
            (entry.fields, entry.base) = (Vec::new(), None);
            if !entry.owners.contains(&ROOT) {
                self.world.delete(NONE, ty);
            }
            if entry.users.is_empty() {
                entry.homes.clear();
            }
        }
        self.forget(&absent, &[]);
    }

    /// Drops what belongs to modules that are `gone` for good, and to those that start afresh.
    fn forget(&mut self, gone: &[ModuleId], resets: &[ModuleId]) {
        if gone.is_empty() && resets.is_empty() {
            return;
        }
        let chosen = |module: ModuleId| gone.contains(&module) || resets.contains(&module);
        self.world.despawn_owned(chosen);
        for entry in self.types.iter_mut() {
            entry.homes.retain(|home| !gone.contains(home));
            let reset = entry.owners.iter().any(|owner| resets.contains(owner));
            let abandoned = entry.owners.extract_if(.., |owner| chosen(*owner)).count() > 0
                && entry.owners.is_empty();
            if abandoned {
                entry.base = None;
            }
            let stays =
                |key| if key == NONE { !(reset || abandoned) } else { self.world.contains(key) };
            entry.fields.retain_mut(|field| {
                field.values = Rc::new(field.values.filtered(stays));
                !field.values.keys().is_empty()
            });
        }
        gone.iter().chain(resets).for_each(|&module| self.records.clear(module));
        gone.iter().for_each(|&module| self.layers.release(module, |_| true));
    }

    fn apply(&mut self, staged: Vec<(ModuleId, Staged)>, edits: Edits) {
        let Edits {
            deletions,
            adoptions,
            values,
            names,
            parents,
            despawns,
            resource_bases,
            scene_bases,
        } = edits;
        let world = &mut self.world;
        for (key, ty) in deletions {
            if world.repr(ty).is_some() {
                world.delete(key, ty);
            }
        }
        for (module, Staged { world: mut own, assets, reserved, .. }) in staged {
            for &(_, _, ty) in
                adoptions.iter().filter(|&&(from, key, _)| (from, key) == (module, NONE))
            {
                world.set_resource(ty, own.set_resource(ty, None));
            }
            world.absorb(own, |entity, ty| adoptions.contains(&(module, entity, ty)));
            reserved.into_iter().rev().for_each(|unused| world.unreserve(unused));
            assets.into_iter().for_each(|(ty, path)| _ = crate::assets::request(world, ty, path));
        }
        for (key, ty, value) in values {
            // It fails only for an entity that has gone with its parent.
            let _ = world.edit(key, ty, value);
        }
        names.into_iter().for_each(|(entity, name)| _ = world.rename(entity, &name));
        // The game may have despawned either, or made the child an ancestor.
        parents.into_iter().for_each(|(child, parent)| _ = world.set_parent(child, parent));
        despawns.into_iter().for_each(|entity| world.despawn_alone(entity));
        resource_bases.into_iter().for_each(|(ty, base)| self.types[ty].base = Some(base));
        scene_bases.into_iter().for_each(|(module, base)| self.records[module].base = base);
    }
}
