//! The picker for a handle, which is shown as its asset's path.

use egui::{ComboBox, Ui};
use rekindle::schema::Node;
use rekindle::{App, Embed, Value};

/// The type of the asset, if a node is a handle.
pub fn asset_type(node: &Node) -> Option<&str> {
    node.name.strip_prefix("Handle<")?.strip_suffix('>')
}

/// Gives the path that the user has chosen.
pub fn choose(ui: &mut Ui, app: &mut App, asset_type: &str, old: &Value) -> Option<Value> {
    let shown = |path: &str| if path.is_empty() { "none".to_owned() } else { path.to_owned() };
    let old = if let Value::String(path) = old { Some(path) } else { None };
    // The folder is listed once each time that the list opens.
    let id = ui.make_persistent_id("choices");
    let listed: Option<Vec<String>> = ui.data_mut(|data| data.remove_temp(id));
    let list = ComboBox::from_id_salt("handle")
        .truncate()
        .height(420.0)
        .selected_text(old.map_or("unknown".into(), |it| shown(it)));
    let chosen = list.show_ui(ui, |ui| {
        let all = listed.unwrap_or_else(|| {
            [vec![String::new()], app.host().asset_choices(asset_type)].concat()
        });
        let chosen = all
            .iter()
            .filter(|&path| ui.selectable_label(old == Some(path), shown(path)).clicked())
            .last()
            .cloned();
        ui.data_mut(|data| data.insert_temp(id, all));
        chosen
    });
    chosen.inner?.filter(|new| old != Some(new)).map(Value::String)
}
