//! The chosen entity: its name, its parent and its components.

use egui::{Align, Layout, ScrollArea, TextEdit, Ui};
use rekindle::schema::Kind;
use rekindle::{App, Embed, Entity, Value};

use super::entities::reparent;
use super::values::{Values, blank};
use super::{Action, Edit, Mark, fields};

pub fn show(
    ui: &mut Ui,
    app: &mut App,
    (values, marks): (&mut Values, &[Mark]),
    entity: Entity,
    out: &mut Vec<Action>,
) {
    // What is half typed must not go to the next entity that is chosen.
    ui.push_id(entity, |ui| {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                show_name(ui, app, entity, out)
            })
        });
        let parent = app.scene.parent(entity).unwrap_or_default();
        let new = ui
            .push_id("parent", |ui| {
                fields::row(ui, "parent", |ui| fields::entity(ui, &app.scene, parent))
            })
            .inner;
        out.extend(
            new.map(|new| reparent(&app.scene, entity, Some(new).filter(|&it| it != Entity::NONE))),
        );
    });

    let mut components = app.host().components(entity);
    // The place comes first, then the game's own.
    components.sort_by_key(|name| (name != "rekindle::Transform", name.starts_with("rekindle::")));
    ScrollArea::vertical().id_salt("components").auto_shrink(false).show(ui, |ui| {
        for name in &components {
            let open = name != "rekindle::WorldTransform";
            out.extend(values.show(ui, app, marks, Some(entity), name, open).map(Action::from));
        }
        ui.menu_button("Add component", |ui| {
            let new = choose_component(ui, app, values, &components);
            out.extend(
                new.map(|(name, value)| Edit::Set(format!("{entity}/{name}"), value).into()),
            );
        });
    });
}

fn show_name(ui: &mut Ui, app: &App, entity: Entity, out: &mut Vec<Action>) {
    if ui.button("Delete").clicked() {
        out.push(Edit::Delete(entity).into());
    }
    if ui.button("Duplicate").clicked() {
        out.push(Edit::Duplicate(entity).into());
    }
    let name = fields::text(ui, f32::INFINITY, app.scene.name(entity).unwrap_or_default());
    out.extend(name.map(|name| Edit::Rename(entity, name).into()));
}

/// Lists the types that an entity lacks, and gives the one that is clicked with a value to begin with.
fn choose_component(
    ui: &mut Ui,
    app: &mut App,
    values: &mut Values,
    present: &[String],
) -> Option<(String, Value)> {
    let id = ui.make_persistent_id("filter");
    let mut filter: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    ui.add(TextEdit::singleline(&mut filter).hint_text("Find a type")).request_focus();
    ui.data_mut(|data| data.insert_temp(id, filter.clone()));

    let filter = filter.to_lowercase();
    let mut types = Vec::from_iter(values.types(app).iter().filter(|info| {
        let is_own_type = matches!(info.schema.root().kind, Kind::Struct(_) | Kind::Enum(_));
        let is_only_resource = info.resource && info.components == 0;
        is_own_type
            && !info.parked
            && !is_only_resource
            && !present.contains(&info.name)
            && info.name.to_lowercase().contains(&filter)
    }));
    // Those that other entities have come first.
    types.sort_by_key(|info| (info.components == 0, info.schema.root().short_name()));
    let list = ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
        types
            .into_iter()
            .filter(|info| {
                ui.button(info.schema.root().short_name()).on_hover_text(&info.name).clicked()
            })
            .last()
    });
    let info = list.inner?;
    Some((
        info.name.clone(),
        app.host().default_value(&info.name).or_else(|| blank(&info.schema, 0, 0))?,
    ))
}
