//! Checks the builds that are to run, and has the next state worked out. All that can fail, fails here.

use std::rc::Rc;

use super::{Occasion, Transaction};
use crate::modules::dependencies::{check_all, sort_builds};
use crate::modules::services::check_providers;
use crate::modules::{Build, Refusal, Verdict};
use crate::notice::{Change, ChangeKind};
use crate::reconcile::{Candidate, Reconciled, Report, Scope, resembles};

pub(super) struct Plan {
    /// The builds that will be running, in module order.
    pub builds: Vec<Rc<Build>>,
    pub reconciled: Reconciled,
    pub report: Report,
}

impl Transaction<'_> {
    pub(super) fn plan(&self, force: bool) -> Result<Plan, Refusal> {
        let (game, leaving) = (self.game, self.leaving());
        if self.is_change() && !self.candidates.is_empty() {
            game.modules
                .frozen_but_for(&leaving)
                .map_err(|error| Refusal::new(Verdict::Clash, error))?;
        }
        let mut builds = game.modules.all();
        builds.retain(|build| leaving.iter().all(|old| old.id != build.id));
        builds.extend(self.candidates.iter().map(|candidate| Rc::clone(&candidate.build)));
        sort_builds(&mut builds);
        let arriving = |module| self.candidates.iter().any(|it| it.build.id == module);
        check_all(&builds, arriving)?;
        check_providers(&builds, arriving)?;

        // Scenes are planned as the mods will have them. Should these not come, the transaction's end undoes that.
        if game.assets().follow_mods(&builds) {
            game.assets.read_changed_scenes();
        }
        let (state, overrides) = (game.own_state(), game.overrides.borrow());
        let scope = Scope {
            state: &state,
            candidates: &self.candidates,
            leaving: &leaving,
            next: &builds,
            forget: &self.request.forget,
            overrides: &overrides,
            force,
            fresh: self.is_reset(),
            restoring: self.is_restore(),
            wipes: matches!(self.request.occasion, Occasion::ResetAll(_)),
            activity: &game.activity.0.frame,
            read_scene: &|path| game.assets.scene_file(path),
        };
        let mut report = Report::default();
        scope.check_schedule(self.is_change())?;
        let scenes = builds.iter().filter(|build| scope.merges(build.id));
        let scenes = scenes.filter_map(|build| Some((build.id, &build.declaration.get()?.scene)));
        let reconciled = scope.reconcile(&scenes.collect::<Vec<_>>(), &mut report)?;
        Ok(Plan { builds, reconciled, report })
    }
}

impl Transaction<'_> {
    /// Where a new module resembles one that has gone, tells how to join them.
    pub(super) fn hint_at_renamed_modules(&self, next: &[Rc<Build>], report: &mut Report) {
        let state = self.game.own_state();
        let is_new = |it: &&Candidate| !state.records[it.build.id].joined;
        for candidate in self.candidates.iter().filter(is_new) {
            let runs = |id| next.iter().any(|build| build.id == id);
            let mut gone = state.records.iter().filter(|&(id, record)| record.joined && !runs(id));
            if let Some((_, record)) = gone.find(|&(id, _)| resembles(&state, candidate, id)) {
                let hint = format!(
                    "if this is `{0}` renamed, have its `Module::was` return `&[{0:?}]`",
                    record.name
                );
                report.add(
                    candidate.build.id,
                    Change::new(ChangeKind::Hint, candidate.build.name(), hint),
                );
            }
        }
    }
}
