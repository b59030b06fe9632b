//! The tab of resources.

use egui::{ScrollArea, TextEdit, Ui};
use rekindle::App;

use super::values::Values;
use super::{Action, Mark};

#[derive(Default)]
pub struct Resources {
    filter: String,
    values: Values,
}

impl Resources {
    pub fn expire(&mut self) {
        self.values.expire();
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut App, marks: &[Mark], out: &mut Vec<Action>) {
        let field = TextEdit::singleline(&mut self.filter).hint_text("Find a resource");
        ui.add(field.desired_width(f32::INFINITY));
        let filter = self.filter.to_lowercase();
        let all = self.values.types(app).iter().filter(|info| info.resource && !info.parked);
        let mut names: Vec<_> = all.map(|info| info.name.clone()).collect();
        names.retain(|name| name.to_lowercase().contains(&filter));
        // The game's own come first.
        names.sort_by_key(|name| name.starts_with("rekindle::"));
        ScrollArea::vertical().id_salt("resources").auto_shrink(false).show(ui, |ui| {
            for name in &names {
                let open = !name.starts_with("rekindle::");
                out.extend(self.values.show(ui, app, marks, None, name, open).map(Action::from));
            }
        });
    }
}
