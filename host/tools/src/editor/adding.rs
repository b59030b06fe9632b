//! Writes the entities that the editor has made into the scene files of their parents.
//!
//! Say a `coin` was placed under `gate`. The file first gets a table with only the name and the prefab, from which the
//! game spawns a second coin. That one takes over: the first one's values become marks on it, which the round of
//! values then writes where they differ from the prefab's. The first coin is despawned.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rekindle::prelude::*;
use rekindle::{Origin, Step};
use toml_edit::{Table, value};

use super::changes::{Aspect, Change, name_of};
use super::keep::{Keeping, Writing};
use super::toml_file::TomlFile;
use crate::Edit;

pub fn add_entities(keeping: &mut Keeping<'_>) {
    let (app, drafts) = (keeping.bench.app(), &keeping.marks.drafts);
    let is_top = |it: &Entity| {
        app.scene.contains(*it) && app.scene.parent(*it).is_none_or(|it| !drafts.contains_key(&it))
    };
    let mut round =
        Vec::from_iter(drafts.keys().copied().filter(is_top).map(|it| (it, app.scene.parent(it))));
    let mut heirs = BTreeMap::new();
    while !round.is_empty() {
        let added = add_tables(keeping, round);
        round = Vec::new();
        for (draft, heir) in added {
            pair_up(keeping, (draft, heir), &mut heirs, &mut round);
        }
    }
    for change in keeping.marks.hand_over(keeping.bench.app(), &heirs) {
        match keeping.bench.apply(&change.edit()) {
            Ok(_) => keeping.marks.note(keeping.bench.app(), &change),
            Err(error) => keeping.report.leave(&change.label, error),
        }
    }
    // The merge may have known a draft as an entity that its file once had.
    heirs.retain(|draft, heir| draft != heir);
    keeping.report.has_replaced_entities = !heirs.is_empty();

    for (draft, heir) in &heirs {
        for child in keeping
            .bench
            .app()
            .scene
            .children(*draft)
            .to_vec()
            .into_iter()
            .filter(|it| !heirs.contains_key(it))
        {
            let _ = keeping.bench.apply(&Edit::Reparent {
                entity: child.to_string(),
                parent: Some(heir.to_string()),
            });
        }
    }
    for draft in heirs.keys() {
        // One may have gone with its parent.
        let _ = keeping.bench.apply(&Edit::Despawn { entity: draft.to_string() });
    }
}

/// Adds a table for each draft under a declared parent, and gives the entities that the game makes of them.
fn add_tables(
    keeping: &mut Keeping<'_>,
    round: Vec<(Entity, Option<Entity>)>,
) -> Vec<(Entity, Entity)> {
    let (mut writings, mut places) = (Vec::new(), Vec::new());
    for (draft, parent) in round {
        let app = keeping.bench.app();
        let (subject, of) =
            (name_of(app, draft), app.host().provenance(parent.unwrap_or_default()));
        let (Some(parent), Some(Origin::Table(file, steps))) =
            (parent, app.host().origins(&[(of, None)]).pop())
        else {
            keeping
                .report
                .leave(&subject, "it is in no scene; give it a parent that a scene file declares");
            continue;
        };
        let mut table = Table::new();
        let name = app.scene.name(draft).filter(|name| !name.is_empty()).map(|name| ("name", name));
        let starting_point = keeping.marks.drafts[&draft]
            .starting_point
            .as_ref()
            .map(|(key, name)| (&**key, &**name));
        table.extend(name.into_iter().chain(starting_point).map(|(key, text)| (key, value(text))));

        let written: Rc<RefCell<Vec<Step>>> = Rc::default();
        places.push((draft, parent, file.clone(), Rc::clone(&written)));
        let write = move |file: &mut TomlFile| {
            let key = if steps.is_empty() { "entity" } else { "children" };
            file.append(&steps, key, table).map(|steps| *written.borrow_mut() = steps)
        };
        writings.push(Writing { file: Some(file), subject, write: Box::new(write) });
    }

    let are_done = keeping.write(writings);
    let app = keeping.bench.app();
    let heir = |(draft, parent, file, steps): (_, _, _, Rc<RefCell<_>>)| {
        let children = app.scene.children(parent).to_vec();
        let things =
            Vec::from_iter(children.iter().map(|&child| (app.host().provenance(child), None)));
        let wanted = Origin::Table(file, steps.take());
        Some((draft, children[app.host().origins(&things).iter().position(|it| *it == wanted)?]))
    };
    places
        .into_iter()
        .zip(are_done)
        .filter_map(|(place, is_done)| is_done.then_some(place))
        .filter_map(heir)
        .collect()
}

/// Gives a draft its heir, and each of its children the one that the heir inherits. The others are for a later round.
fn pair_up(
    keeping: &mut Keeping<'_>,
    (draft, heir): (Entity, Entity),
    heirs: &mut BTreeMap<Entity, Entity>,
    later: &mut Vec<(Entity, Option<Entity>)>,
) {
    heirs.insert(draft, heir);
    let app = keeping.bench.app();
    let children = app.scene.children(heir).to_vec();
    let things = Vec::from_iter(children.iter().map(|&child| (app.host().provenance(child), None)));
    let declared = children.into_iter().zip(app.host().origins(&things));
    let mut inherited = Vec::from_iter(declared.filter(|it| it.1 != Origin::Play).map(|it| it.0));
    let (scene, mut pairs) = (&app.scene, Vec::new());
    for &child in
        scene.children(draft).iter().filter(|child| keeping.marks.drafts.contains_key(child))
    {
        let is_its_name = |it: &&Change| it.of.entity == child && it.aspect == Aspect::Name;
        let first_name = keeping
            .marks
            .changes()
            .find(is_its_name)
            .and_then(|it| it.before.as_ref()?.to::<String>().ok());
        match inherited
            .iter()
            .position(|&other| scene.name(other) == first_name.as_deref().or(scene.name(child)))
        {
            Some(at) => pairs.push((child, inherited.remove(at))),
            None => later.push((child, Some(heir))),
        }
    }
    pairs.into_iter().for_each(|pair| pair_up(keeping, pair, heirs, later));
}
