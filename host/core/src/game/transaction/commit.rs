//! Puts a plan into effect. Nothing here can fail.

use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle_abi::{Entity, Stage};

use super::plan::Plan;
use super::{Occasion, Transaction};
use crate::code::activity::BuildStatus::Leaving;
use crate::code::activity::CodeSite;
use crate::code::logging::say;
use crate::modules::Build;
use crate::notice::Notice;
use crate::reconcile::{Candidate, Reconciled, Report};
use crate::state::types::include;
use crate::state::{ModuleId, ROOT, State};
use crate::store::{NONE, Presence, is_event_key};

impl Transaction<'_> {
    pub(super) fn commit(&mut self, plan: Plan, leaving: Vec<Rc<Build>>) -> Vec<Notice> {
        let (game, Plan { builds, reconciled, report: planned }) = (self.game, plan);
        let mut report = Report::default();
        self.hint_at_renamed_modules(&builds, &mut report);
        self.follow_systems(&leaving, &mut report);
        self.rename_modules(&mut report);
        report.append(planned);
        let mut notices = self.hand_over(&leaving, &report);
        let replaced = self.candidates.iter().filter_map(|candidate| candidate.replaces.as_ref());
        let heads: Vec<_> = replaced.chain(&self.request.departures).map(|old| old.id).collect();
        notices
            .extend(game.modules.hold_dependents(&leaving, &builds, |old| heads.contains(&old.id)));
        let resets: Vec<_> =
            self.candidates.iter().filter(|_| self.is_reset()).map(|c| c.build.id).collect();
        let used = self.candidates.iter().flat_map(|candidate| &candidate.staged.types);
        let exact: Vec<_> = used.filter(|(_, user)| user.strong).map(|(&ty, _)| ty).collect();
        let staged: Vec<_> = self.candidates.drain(..).map(|c| (c.build.id, c.staged)).collect();
        self.request.departures.clear();

        let site = leaving.last().map(|build| build.site(CodeSite::MIGRATE, Leaving));
        let outer = game.activity.0.frame.get();
        game.activity.0.frame.set(site.or(outer));
        let mut state = game.own_state();
        let Reconciled { types, mut edits } = reconciled;
        game.note_scene_news(edits.take_news());
        let changed = state.change_types(types);
        exact.into_iter().for_each(|ty| state.types[ty].exact = true);
        if let Occasion::ResetAll(_) = self.request.occasion {
            state.wipe(&builds);
        }
        state.forget(&self.request.forget, &resets);
        let (mut worlds, mut unused, mut assets) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (module, staged) in staged {
            worlds.insert(module, staged.world);
            unused.extend(staged.reserved);
            assets.extend(staged.assets.into_iter().map(|(ty, path)| (module, ty, path)));
            state.layers.keep_declared(module, &staged.declared_layers);
        }
        state.apply(edits, changed.merged, worlds);
        unused.into_iter().rev().for_each(|entity| state.world.unreserve(entity));
        for build in builds.iter().filter(|build| !build.is_root()) {
            state.records[build.id].joined = true;
            let Some(declaration) = build.declaration.get() else { continue };
            for initial in &declaration.resources {
                include(&mut state.types[initial.ty].owners, build.id);
            }
            for name in &declaration.former_names {
                // A module that still runs under that name can be taken over once it has gone.
                if builds.iter().all(|other| other.name() != name) {
                    state.records.add_former_name(build.id, name.clone());
                }
            }
        }
        if let Occasion::Restore(former, _) = &mut self.request.occasion {
            state.keep_assets(former);
            state.layers.keep_claims(&former.layers);
            **former = State::default();
        }
        state.forget_preloads(&Vec::from_iter(leaving.iter().map(|old| old.id)));
        for (module, ty, path) in assets {
            let asset = crate::assets::request(&mut state.world, ty, path);
            asset.presence = Presence::Kept;
            include(&mut asset.preloaders, module);
        }
        if self.is_reset() {
            state.free_assets_after_reset(matches!(self.request.occasion, Occasion::ResetAll(_)));
        }
        state.give_up_spent_versions();
        state.sweep_types();
        state.join_versions(|_| true);
        drop((changed.old, state));
        game.activity.0.frame.set(outer);

        game.modules.set(builds);
        game.modules.epoch.update(|epoch| epoch + 1);
        game.modules.root().instance.forget_types();
        for old in leaving.iter().filter(|old| self.request.forget.contains(&old.id)) {
            game.modules.schedule.switches.forget(old);
        }
        game.retire(leaving);
        if let Occasion::ResetAll(clock) | Occasion::Restore(_, clock) = self.request.occasion {
            game.set_clock(clock);
            game.modules.schedule.notice_events();
        }
        for build in game.modules.all().iter().filter(|build| self.is_restore() && !build.is_root())
        {
            build.instance.forget_types();
            build.ledger.borrow_mut().transient_assets.clear();
            if let Err(failure) = build.instance.invoke(Stage::DROP_TRANSIENTS, game.proof) {
                failure.log(build.name(), "dropping a `Transient`");
            }
        }
        if self.request.goes_back {
            game.enter_past();
        }
        game.unregister_hidden();
        notices
    }

    /// Finds each system of a leaving build in its successor, so that one that is off stays off.
    fn follow_systems(&self, leaving: &[Rc<Build>], report: &mut Report) {
        let switches = &self.game.modules.schedule.switches;
        leaving.iter().for_each(|old| switches.put_away(old));
        for Candidate { build, .. } in &self.candidates {
            let old = leaving.iter().find(|old| old.id == build.id);
            for change in switches.hand_to(build, old.map(|old| &**old)) {
                report.add(build.id, change);
            }
        }
    }

    /// Passes on what outlasts a build, and says what is about to happen.
    fn hand_over(&self, leaving: &[Rc<Build>], report: &Report) -> Vec<Notice> {
        let mut notices = Vec::new();
        for old in leaving
            .iter()
            .rev()
            .filter(|old| self.candidates.iter().all(|c| c.build.name() != old.name()))
        {
            notices.push(Notice::Removed { module: old.name().into() });
        }
        for Candidate { build, .. } in &self.candidates {
            let old = leaving.iter().find(|old| old.name() == build.name());
            let restored = old.filter(|_| self.is_restore());
            let is_news = restored.is_none() && !self.request.unseen;
            build.reloads.set(old.map_or(0, |old| old.reloads.get() + u64::from(is_news)));
            build.fault.replace(
                restored
                    .and_then(|old| old.fault.take())
                    .or(self.game.modules.take_pause(build.name())),
            );
            let barred = self.game.modules.barred.borrow_mut().remove(build.name());
            let inherited = restored.and_then(|old| old.origin().bars.get());
            build.origin().bars.set(inherited.or(barred.as_deref()));
            let (module, path) = (build.name().into(), build.origin().path().map(Into::into));
            let changes = report.of(build.id);
            notices.extend(match old {
                _ if !is_news => None,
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
        self.world.discard_parked(|_, _| true);
        self.templates = Default::default();
        self.made_assets.clear();
        let absent = |id: &ModuleId| builds.iter().all(|build| build.id != *id);
        let absent: Vec<_> = self.records.iter().map(|(id, _)| id).filter(absent).collect();
        for ty in self.world.types().map(|(ty, _)| ty).collect::<Vec<_>>() {
            self.world.set_events(ty, None);
            let entry = &mut self.types[ty];
            (entry.parked, entry.base, entry.dormant) = Default::default();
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
        self.made_assets.retain(|_, made| !chosen(made.module));
        self.world.discard_parked(|_, parked| chosen(parked.owner));
        for entry in self.types.iter_mut() {
            entry.homes.retain(|home| !gone.contains(home));
            let reset = entry.owners.iter().any(|owner| resets.contains(owner));
            let abandoned = entry.owners.extract_if(.., |owner| chosen(*owner)).count() > 0
                && entry.owners.is_empty();
            if abandoned {
                entry.base = None;
            }
            entry.dormant.retain(|base| !base.module.is_some_and(chosen));
            let stays = |key: Entity| match key {
                NONE => !(reset || abandoned),
                _ => self.world.remembers(key) || is_event_key(key),
            };
            entry.parked = entry.parked.iter().filter_map(|part| part.filtered(stays)).collect();
        }
        gone.iter().chain(resets).for_each(|&module| self.records.clear(module));
        gone.iter().for_each(|&module| self.layers.release(module, |_| true));
    }
}
