//! The tab of modules.

use std::time::Duration;

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};
use rekindle::{App, ModuleInfo, ModuleState};

use super::fresh::Fresh;
use super::{Action, theme};

#[derive(Default)]
pub struct Modules(Fresh<Vec<ModuleInfo>>);

impl Modules {
    pub fn expire(&mut self) {
        self.0.expire();
    }

    pub fn show(&mut self, ui: &mut Ui, app: &App, out: &mut Vec<Action>) {
        let modules = self.0.get(Duration::from_millis(100), || app.modules());
        ScrollArea::vertical().id_salt("modules").auto_shrink(false).show(ui, |ui| {
            for module in modules {
                ui.push_id(&module.name, |ui| show(ui, module, out));
                ui.separator();
            }
        });
    }
}

fn show(ui: &mut Ui, module: &ModuleInfo, out: &mut Vec<Action>) {
    let name = || module.name.clone();
    let (state, colour) = match module.state {
        ModuleState::Running => ("running", theme::GOOD),
        ModuleState::Faulted(_) => ("faulted", theme::BAD),
        _ => ("disabled", theme::DIM),
    };
    ui.horizontal(|ui| {
        out.extend(switch(ui, &module.name, module.state == ModuleState::Running));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            // The host's own modules have no file to come back from.
            if module.path.is_some() {
                let mut confirmed = |label, warning, action| {
                    ui.menu_button(label, |ui| {
                        if ui.button(warning).clicked() {
                            out.push(action);
                        }
                    });
                };
                confirmed("Remove", "Remove it, and all that it spawned", Action::Remove(name()));
                confirmed("Reset", "Start its state afresh", Action::Reset(name()));
                if ui.button("Reload").clicked() {
                    out.push(Action::Reload(name()));
                }
            }
        });
    });
    ui.horizontal(|ui| {
        ui.add_space(ui.spacing().icon_width + ui.spacing().icon_spacing);
        ui.label(RichText::new(state).small().color(colour));
        let origin = match (&module.path, module.reloads) {
            (None, _) => "built in".to_owned(),
            (_, 1) => "1 reload".to_owned(),
            (_, count) => format!("{count} reloads"),
        };
        let facts = format!("{origin}  {}", module.metadata.version);
        let facts = ui.add(Label::new(theme::dim(facts).small()).truncate());
        module.path.as_ref().map(|path| facts.on_hover_text(path));
    });
    if let ModuleState::Faulted(message) = &module.state {
        let message: String = message.chars().take(2000).collect();
        ui.label(RichText::new(message).monospace().color(theme::BAD));
    }
}

/// The checkbox of a module or a system.
pub fn switch(ui: &mut Ui, name: &str, mut on: bool) -> Option<Action> {
    let action = |on| if on { Action::Enable(name.into()) } else { Action::Disable(name.into()) };
    ui.checkbox(&mut on, name).changed().then(|| action(on))
}
