//! Changes that the user makes to the running game, and can undo, revert or keep.
//!
//! Say a wall is dragged from x = 4 to x = 6. Each frame of the drag is an [`Edit`], and all of them are one *step*
//! with one [`Change`]: the wall's `Transform.translation.x`, from 4 to 6. That is *marked* until it is undone or
//! reverted, or until the wall's declaration says something else than it did. `keep` brings that about, by writing
//! the 6 into the scene file. It writes from the marks and never from the game, so nothing of play gets in.

mod adding;
mod arrays;
mod changes;
mod component;
mod items;
mod keep;
mod keep_values;
mod marks;
mod rust_text;
mod spelling;
mod structure;
mod toml_file;
mod toml_value;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Context;
use rekindle::__host::{pack, unpack};
use rekindle::Runner;
use rekindle::prelude::*;
use serde_json::{Value as Json, json};

use crate::control::Outcome;
use crate::{Edit, files};
use changes::{Aspect, Change};
use marks::Marks;

/// How many steps can be undone.
const MAX_STEPS: usize = 1000;

/// The game, as the editor's host lends it.
pub trait Workbench {
    fn runner(&mut self) -> &mut Runner;
    fn apply(&mut self, edit: &Edit) -> Outcome;
    /// Has the game follow the scene files, or `rekindle.toml`, as they are now.
    fn merge_scenes(&mut self);
    fn merge_settings(&mut self);

    fn app(&mut self) -> &mut App {
        &mut self.runner().app
    }
}

/// The steps that can be undone and redone, and what has not been kept.
#[derive(Default)]
pub struct Editor {
    done: Vec<Vec<Change>>,
    undone: Vec<Vec<Change>>,
    marks: Marks,
    /// Where the marks outlast this process, as the changes themselves do.
    file: Option<PathBuf>,
    /// Whether no declaration has changed since the marks were compared with them.
    is_checked: bool,
    view: Option<EditorView>,
}

/// What an inspector shows of an [`Editor`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditorView {
    /// Each thing that is marked: an entity or `NONE`, and for a value its type and its path.
    pub marks: Rc<[(Entity, String, String)]>,
    /// Whether there is a step to undo.
    pub can_undo: bool,
    /// Whether there is one to redo.
    pub can_redo: bool,
}

impl Editor {
    /// One with the marks that an earlier process has left in a folder.
    pub(crate) fn stored_in(folder: Option<&Path>) -> Self {
        let file = folder.map(|folder| folder.join("marks"));
        let stored = file.as_ref().and_then(|file| std::fs::read(file).ok());
        let marks = stored.and_then(|bytes| unpack(&bytes).ok()).unwrap_or_default();
        Self { marks, file, ..Self::default() }
    }

    /// Follows up on a command.
    pub(crate) fn store(&mut self) {
        self.view = None;
        if let Some(Err(error)) =
            self.file.as_ref().map(|file| files::replace(file, &pack(&self.marks)))
        {
            log::warn!("after a crash, `keep` would not know what you have changed: {error:#}");
        }
    }

    /// Forgets all, since the game is another.
    pub(crate) fn clear(&mut self) {
        *self = Self { file: self.file.take(), ..Self::default() };
        self.store();
    }

    pub(crate) fn note_new_declarations(&mut self) {
        self.is_checked = false;
    }

    fn check_marks(&mut self, app: &mut App) {
        if !std::mem::replace(&mut self.is_checked, true) {
            self.marks.drop_overtaken(app);
            self.view = None;
        }
    }

    /// What is so now.
    pub fn view(&mut self, app: &mut App) -> EditorView {
        self.check_marks(app);
        let mark = |change: &Change| match change.aspect.clone() {
            Aspect::Value { ty, path } => (change.of.entity, ty, path),
            _ => (change.of.entity, String::new(), String::new()),
        };
        let view = self.view.get_or_insert_with(|| EditorView {
            marks: self.marks.changes().map(mark).collect(),
            can_undo: !self.done.is_empty(),
            can_redo: !self.undone.is_empty(),
        });
        view.clone()
    }

    /// The marks, for `ctl status`.
    pub(crate) fn describe(&mut self, app: &mut App) -> Json {
        self.check_marks(app);
        self.marks.changes().map(Change::to_json).collect()
    }

    /// Makes edits as one step, up to the first that fails. It gives the id of any entity that it has made.
    pub(crate) fn edit(
        &mut self,
        bench: &mut dyn Workbench,
        edits: Vec<Edit>,
        continues: bool,
    ) -> Outcome {
        self.check_marks(bench.app());
        self.marks.follow_items(bench.app());
        let (mut step, mut made) = (Vec::new(), Json::Null);
        let outcome = edits.into_iter().try_for_each(|mut edit| {
            if let (Edit::Reparent { entity, .. }, Json::String(id)) = (&mut edit, &made)
                && entity.is_empty()
            {
                entity.clone_from(id);
            }
            let mut deleted = match &edit {
                Edit::Delete { entity } => {
                    let entity = crate::edit::find(bench.app(), entity)?;
                    self.marks.drafts_of_family(bench.app(), entity)
                }
                _ => BTreeMap::new(),
            };
            for change in changes::make(bench, &edit)? {
                if change.aspect == Aspect::Existence && change.after.is_some() {
                    self.marks.draft(bench.app(), change.of.entity, &edit)?;
                    made = json!(change.of.entity.to_string());
                }
                self.marks.note(bench.app(), &change);
                self.marks.deleted.append(&mut deleted);
                step.push(change);
            }
            anyhow::Ok(())
        });
        self.add_step(step, continues);
        outcome.map(|()| made)
    }

    fn add_step(&mut self, changes: Vec<Change>, continues: bool) {
        if changes.is_empty() {
            return;
        }
        self.undone.clear();
        let mut step = self.done.pop_if(|_| continues).unwrap_or_default();
        for change in changes {
            match step.iter_mut().find(|other| other.has_subject_of(&change)) {
                Some(earlier) => earlier.after = change.after,
                None => step.push(change),
            }
        }
        self.done.push(step);
        self.done.drain(..self.done.len().saturating_sub(MAX_STEPS));
    }

    pub(crate) fn undo(&mut self, bench: &mut dyn Workbench) -> Outcome {
        let step = self.done.pop().context("there is nothing to undo")?;
        let (taken_back, outcome) = self.take_back(bench, step);
        self.undone.extend((!taken_back.is_empty()).then_some(taken_back));
        outcome
    }

    pub(crate) fn redo(&mut self, bench: &mut dyn Workbench) -> Outcome {
        let step = self.undone.pop().context("there is nothing to redo")?;
        let (taken_back, outcome) = self.take_back(bench, step);
        self.done.extend((!taken_back.is_empty()).then_some(taken_back));
        outcome
    }

    /// Takes back all that is marked, as a step that can be undone.
    pub(crate) fn revert(&mut self, bench: &mut dyn Workbench) -> Outcome {
        self.check_marks(bench.app());
        let (taken_back, outcome) = self.take_back(bench, self.marks.changes().cloned().collect());
        self.marks.clear();
        self.add_step(taken_back, false);
        outcome
    }

    pub(crate) fn keep(&mut self, bench: &mut dyn Workbench) -> Outcome {
        self.marks.follow_items(bench.app());
        let report = keep::keep(bench, &mut self.marks);
        if report.has_replaced_entities {
            (self.done, self.undone) = (Vec::new(), Vec::new());
        }
        report.into_outcome()
    }

    /// Makes the opposite of each change, the last first, and gives those with a description of them. What cannot
    /// be put back is passed over, and the first cause is the outcome.
    fn take_back(
        &mut self,
        bench: &mut dyn Workbench,
        step: Vec<Change>,
    ) -> (Vec<Change>, Outcome) {
        self.check_marks(bench.app());
        self.marks.follow_items(bench.app());
        let (mut made, mut failure) = (Vec::new(), None);
        for mut change in step.into_iter().rev() {
            let followed = items::follow(bench.app(), &mut change);
            let change = change.opposite();
            // An entity that play has despawned still has its declaration, and so its marks.
            let is_gone = change.aspect != Aspect::Existence && !change.is_in_game(bench.app());
            let apply = |()| if is_gone { Ok(Json::Null) } else { bench.apply(&change.edit()) };
            match followed.and_then(apply) {
                Ok(_) => {
                    self.marks.note_return(bench.app(), &change);
                    made.push(change);
                }
                Err(error) => {
                    failure
                        .get_or_insert(error.context(format!("`{}` stays as it is", change.label)));
                }
            }
        }
        let described = made.iter().map(Change::to_json).collect();
        (made, failure.map_or(Ok(described), Err))
    }
}
