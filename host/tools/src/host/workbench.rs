//! What the editor does to the game, with the history following.

use rekindle::{Embed, Runner};

use super::{DevHost, Extent};
use crate::Edit;
use crate::control::Outcome;
use crate::editor::{Editor, Workbench};

impl DevHost {
    pub(super) fn with_editor(
        &mut self,
        work: impl FnOnce(&mut Editor, &mut dyn Workbench) -> Outcome,
    ) -> Outcome {
        let mut editor = std::mem::take(&mut self.editor);
        let outcome = work(&mut editor, self);
        editor.store();
        self.editor = editor;
        outcome
    }
}

impl Workbench for DevHost {
    fn runner(&mut self) -> &mut Runner {
        &mut self.runner
    }

    fn apply(&mut self, edit: &Edit) -> Outcome {
        let outcome = edit.apply(&mut self.runner.app);
        if outcome.is_ok() || edit.acts_when_it_fails() {
            self.history.note_edit(|| edit.to_text());
        }
        Ok(outcome?)
    }

    fn merge_scenes(&mut self) {
        self.history.upgrade(&mut self.runner.app, None);
        self.runner.app.host().reload_scenes();
        self.settle(Extent::Unchanged);
    }

    fn merge_settings(&mut self) {
        self.history.upgrade(&mut self.runner.app, None);
        self.runner.reload_settings();
        self.settle(Extent::Replaced);
    }
}
