//! Brings a stored moment up to the running builds, beside the game.
//!
//! A snapshot that is restored after several reloads skips the builds in between, and with them a
//! `was` or a `migrate` hook that has come and gone. One that is upgraded after each reload does not.

use std::collections::BTreeMap;

use rekindle_abi::Entity;
use rekindle_api::Error;
use rustc_hash::FxHashMap;

use super::plan::Scope;
use super::report::Report;
use crate::game::{Game, State};
use crate::modules::{Declared, DeclaredEntity};
use crate::reconcile::{Reconciled, identify};
use crate::store::NONE;
use crate::types::Values;

impl Game {
    /// Migrates a state that is not the game's, and merges the edits to initial values into it.
    /// Values that fit nowhere are parked. New entities are left to the restore, which can build them.
    pub fn upgrade(&self, state: &mut State) -> Result<(), Error> {
        let builds = self.modules.all();
        let present = builds.iter().filter(|build| state.records[build.id].joined);
        let scenes: Vec<_> =
            present.filter_map(|it| Some((it.id, &it.declaration.get()?.scene))).collect();
        let ids = identify(state, &scenes);
        let known: Vec<_> =
            scenes.iter().zip(ids).map(|(scene, ids)| with_ids(scene.1, &ids)).collect();
        let scenes: Vec<_> = scenes.iter().map(|scene| scene.0).zip(&known).collect();

        let scope = Scope {
            state,
            candidates: &[],
            leaving: &[],
            next: &builds,
            forget: &[],
            overrides: &self.overrides.borrow(),
            force: true,
            fresh: false,
            restoring: true,
            activity: &self.activity.0.frame,
        };
        let reconciled = scope.reconcile(&scenes, &mut Report::default());
        let Reconciled { types, edits } =
            reconciled.map_err(|refusal| Error::new(refusal.reason))?;
        let changed = state.change_types(types);
        state.apply(edits, changed.merged, BTreeMap::new());
        state.sweep_types();
        Ok(())
    }
}

/// A declaration with other ids, less the entities that get `NONE`.
fn with_ids(declared: &Declared, ids: &[Entity]) -> Declared {
    let own = declared.entities.iter().map(|entity| entity.id);
    if own.clone().eq(ids.iter().copied()) {
        return declared.clone();
    }
    let ids: FxHashMap<_, _> = own.zip(ids.iter().copied()).filter(|&(_, id)| id != NONE).collect();
    let entities = declared.entities.iter().filter_map(|entity| {
        let parent = ids.get(&entity.parent).copied().unwrap_or(NONE);
        Some(DeclaredEntity { id: *ids.get(&entity.id)?, parent, ..entity.clone() })
    });
    let mut columns = BTreeMap::new();
    for (&ty, column) in &declared.columns {
        let mut values = Values::new(&column.schema, column.node);
        for (id, packed) in column.iter().filter_map(|(key, packed)| Some((ids.get(&key)?, packed)))
        {
            values.extend(&[*id], packed);
        }
        if !values.keys().is_empty() {
            columns.insert(ty, values.into());
        }
    }
    Declared { entities: entities.collect(), columns, source: declared.source }
}
