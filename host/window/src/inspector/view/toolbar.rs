//! The bar above the view: the tools, undo and keep.

use egui::{Button, Key, KeyboardShortcut, Label, Modifiers, Panel, RichText, ScrollArea, Ui};
use rekindle::Entity;

use super::View;
use super::gizmo::Tool;
use crate::inspector::{Action, Edit, Status, theme};

impl View {
    pub(super) fn show_toolbar(
        &mut self,
        ui: &mut Ui,
        status: &Status,
        chosen: Option<Entity>,
        out: &mut Vec<Action>,
    ) {
        Panel::top("tools").frame(theme::panel()).resizable(false).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                self.show_tools(ui);
                ui.separator();
                show_history(ui, status, out);
            });
            if let Some(text) = self.leftovers.as_ref().filter(|_| !status.marks.is_empty()) {
                let text = Label::new(RichText::new(text.trim_end()).monospace()).selectable(true);
                ScrollArea::vertical().max_height(160.0).show(ui, |ui| ui.add(text));
                self.leftovers.take_if(|_| ui.button("Close").clicked());
            } else {
                self.leftovers = None;
            }
        });
        if !ui.ctx().text_edit_focused() {
            let all = shortcuts(chosen).into_iter();
            out.extend(
                all.filter(|(keys, _)| ui.input_mut(|input| input.consume_shortcut(keys)))
                    .map(|it| it.1),
            );
        }
    }

    fn show_tools(&mut self, ui: &mut Ui) {
        let play = ui.selectable_label(self.is_playing, "Play");
        self.is_playing |= play.on_hover_text("The mouse is the game's").clicked();
        for tool in [Tool::Move, Tool::Turn, Tool::Scale] {
            if ui
                .selectable_label(!self.is_playing && self.tool == tool, format!("{tool:?}"))
                .clicked()
            {
                (self.is_playing, self.tool) = (false, tool);
            }
        }
        ui.separator();
        ui.toggle_value(&mut self.snaps, "Snap").on_hover_text("Holding Ctrl does the opposite");
        let camera = ui.selectable_label(self.free_camera.is_some(), "Free camera");
        let help = "Drag with the right or the middle button, or turn the wheel";
        if camera.on_hover_text(help).clicked() && self.free_camera.take().is_none() {
            self.viewer_at(self.middle).inspect(|&viewer| _ = self.free_camera(viewer));
        }
    }
}

fn show_history(ui: &mut Ui, status: &Status, out: &mut Vec<Action>) {
    let has_marks = !status.marks.is_empty();
    let keep = if has_marks { RichText::new("Keep").color(theme::DOUBTFUL) } else { "Keep".into() };
    let buttons = [
        ("Undo".into(), status.can_undo, Action::Undo, "Ctrl+Z"),
        ("Redo".into(), status.can_redo, Action::Redo, "Ctrl+Y"),
        (keep, has_marks, Action::Keep, "Write the marked changes to their files (Ctrl+S)"),
        ("Revert".into(), has_marks, Action::Revert, "Take back the marked changes"),
    ];
    for (text, is_enabled, action, help) in buttons {
        if ui.add_enabled(is_enabled, Button::new(text)).on_hover_text(help).clicked() {
            out.push(action);
        }
    }
}

/// Those with more keys come first, since egui lets an extra Shift pass.
fn shortcuts(chosen: Option<Entity>) -> Vec<(KeyboardShortcut, Action)> {
    let with_command = |key| KeyboardShortcut::new(Modifiers::COMMAND, key);
    let mut all = vec![
        (KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z), Action::Redo),
        (with_command(Key::Y), Action::Redo),
        (with_command(Key::Z), Action::Undo),
        (with_command(Key::S), Action::Keep),
    ];
    if let Some(entity) = chosen {
        all.push((with_command(Key::D), Edit::Duplicate(entity).into()));
        all.push((
            KeyboardShortcut::new(Modifiers::NONE, Key::Delete),
            Edit::Delete(entity).into(),
        ));
    }
    all
}
