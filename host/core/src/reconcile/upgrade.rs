//! Brings a state up to the running builds and the files, with no change of modules.
//!
//! A snapshot that is restored after several reloads skips the builds in between, and with them a
//! `was` or a `migrate` hook that has come and gone. One that is upgraded after each reload does not.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::{Error, ErrorKind};
use rustc_hash::FxHashMap;

use super::{
    Edits, Overrides, ReadScene, Reconciled, Report, SceneNews, Scope, TypePlan, effective,
    identify, merge_resources,
};
use crate::code::activity::Current;
use crate::modules::Build;
use crate::notice::Change;
use crate::state::templates::Use;
use crate::state::types::Values;
use crate::state::{Declared, DeclaredEntity, ROOT, State};
use crate::store::NONE;

/// Migrates a state that is not the game's, and merges the edits to initial values into it.
/// A value that fits nowhere fails it, unless the reload was forced.
pub fn upgrade(
    state: &mut State,
    builds: &[Rc<Build>],
    overrides: &Overrides,
    activity: &Current,
    read_scene: ReadScene<'_>,
) -> Result<(), Error> {
    let present = builds.iter().filter(|build| state.records[build.id].joined);
    let scenes: Vec<_> =
        present.filter_map(|it| Some((it.id, &it.declaration.get()?.scene))).collect();
    let mut ids = identify(state, &scenes, builds);
    for ((_, scene), ids) in scenes.iter().zip(&mut ids) {
        for (_, id) in
            scene.entities.iter().zip(ids).filter(|(it, id)| it.id != NONE && **id == NONE)
        {
            *id = state.world.reserve();
        }
    }
    let known: Vec<_> =
        scenes.iter().zip(ids).map(|(scene, ids)| with_ids(scene.1, &ids)).collect();
    let with_other_ids =
        scenes.iter().zip(&known).filter(|(own, it)| own.1.entities != it.entities);
    let with_other_ids: Vec<_> = with_other_ids.map(|(own, _)| Some(own.0)).collect();
    let scenes: Vec<_> = scenes.iter().map(|scene| scene.0).zip(&known).collect();

    let scope = Scope {
        force: builds.iter().any(|build| build.forced.get()),
        restoring: true,
        ..with_the_same_builds(state, builds, overrides, (activity, read_scene))
    };
    let reconciled = scope.reconcile(&scenes, &mut Report::default());
    let Reconciled { types, edits } =
        reconciled.map_err(|refusal| Error::of(ErrorKind::Rejected, refusal.reason))?;
    let changed = state.change_types(types);
    state.apply(edits, changed.merged, BTreeMap::new());
    // The ids in those modules' resources are the live game's too, as in `with_ids`.
    let bases = state.types.iter_mut().filter_map(|entry| entry.base.as_mut());
    bases.filter(|base| with_other_ids.contains(&base.module)).for_each(|base| base.source = 0);
    state.sweep_types();
    Ok(())
}

/// As [`upgrade`], for a state that has only some resources, and gains no others. Values that fit nowhere are parked
/// and reset.
pub fn upgrade_resources(
    state: &mut State,
    builds: &[Rc<Build>],
    overrides: &Overrides,
    activity: &Current,
) -> Result<Vec<Change>, Error> {
    let no_scenes = |_: &str| unreachable!("no template is planned");
    let scope = Scope {
        force: true,
        restoring: true,
        ..with_the_same_builds(state, builds, overrides, (activity, &no_scenes))
    };
    let mut report = Report::default();
    let mut types = scope.plan_types(&mut report)?;
    let (mut initials, _) =
        effective(state, builds, overrides, |_, ty| Arc::clone(types.target(state, ty)));
    let has_value = |&from: &TypeIndex| state.world.value(NONE, from).is_some();
    initials.retain(|&ty, _| types.sources(ty).iter().any(has_value));
    let mut resources =
        merge_resources(state, &mut types, &initials, &scope).map_err(|(_, error)| error)?;
    scope.convert(&mut types, &mut report)?;
    resources.changes.drain(..).for_each(|(module, change)| report.add(module, change));

    let changed = state.change_types(types);
    state.apply(Edits { resources, ..Edits::default() }, changed.merged, BTreeMap::new());
    Ok(builds.iter().flat_map(|build| report.of(build.id)).collect())
}

/// Has a state follow the scene files as they are now, and the types that have come. It also makes the templates
/// that are `wanted`.
pub fn follow_templates(
    state: &mut State,
    builds: &[Rc<Build>],
    (activity, read_scene): (&Current, ReadScene<'_>),
    wanted: &[Use],
) -> Result<(SceneNews, Vec<Change>), Error> {
    let overrides = Overrides::default();
    let scope = with_the_same_builds(state, builds, &overrides, (activity, read_scene));
    let (mut reconciled, mut report) =
        (Reconciled { types: TypePlan::unchanged(), edits: Edits::default() }, Report::default());
    let Some(templates) = scope.plan_templates(&reconciled.types, &[], wanted, &mut report)? else {
        return Ok(Default::default());
    };
    let wishes = scope.follow_wishes(&templates, &mut reconciled);
    scope.merge_instances(templates, wishes, &mut reconciled, &mut report)?;
    scope.convert(&mut reconciled.types, &mut Report::default())?;

    let Reconciled { types, mut edits } = reconciled;
    let (news, changed) = (edits.take_news(), state.change_types(types));
    state.apply(edits, changed.merged, BTreeMap::new());
    state.join_versions(|_| false);
    Ok((news, report.of(ROOT)))
}

/// A declaration with other ids. Those in its values stay, so it has no source: the restore, which
/// builds the module again, then takes the right ones for edits.
fn with_ids(declared: &Declared, ids: &[Entity]) -> Declared {
    let own = declared.entities.iter().map(|entity| entity.id);
    if own.clone().eq(ids.iter().copied()) {
        return declared.clone();
    }
    let ids: FxHashMap<_, _> = own.zip(ids.iter().copied()).collect();
    let other = |id| ids.get(&id).copied().unwrap_or(NONE);
    let entities = declared.entities.iter();
    let entities = entities.map(|it| DeclaredEntity {
        id: other(it.id),
        parent: other(it.parent),
        ..it.clone()
    });
    let columns = declared.columns.iter().map(|(&ty, column)| {
        let mut values = Values::new(&column.schema, column.node);
        values
            .extend(&column.keys().iter().copied().map(other).collect::<Vec<_>>(), column.packed());
        (ty, values.into())
    });
    Declared { entities: entities.collect(), columns: columns.collect(), source: 0 }
}

/// A scope in which no module comes, goes or starts afresh.
fn with_the_same_builds<'a>(
    state: &'a State,
    builds: &'a [Rc<Build>],
    overrides: &'a Overrides,
    (activity, read_scene): (&'a Current, ReadScene<'a>),
) -> Scope<'a> {
    Scope {
        state,
        candidates: &[],
        leaving: &[],
        next: builds,
        forget: &[],
        overrides,
        force: false,
        fresh: false,
        restoring: false,
        wipes: false,
        activity,
        read_scene,
    }
}
