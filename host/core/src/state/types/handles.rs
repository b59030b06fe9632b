//! Handles as people see them: by their assets' paths, or by the names of what is built in.

use rekindle_api::schema::{Kind, Node, Schema};
use rekindle_api::{Error, Value};

use crate::asset_path::{id_of, normal};
use crate::state::State;

/// The identity of an asset's type, and its path.
pub type AssetRequest = (String, String);

/// The handles of each type that need no file, from number 1 on. No path is mistaken for one, since a loader needs
/// an ending, and code cannot make an asset with such a name.
const BUILT_IN: [(&str, &[&str]); 3] = [
    (
        "rekindle::Mesh",
        &["cube", "sphere", "cylinder", "cone", "capsule", "torus", "plane", "quad"],
    ),
    ("rekindle::Texture", &["disc", "glow"]),
    ("rekindle::Font", &["monospace"]),
];

/// The names of the assets of a type that are built in.
pub fn built_in(asset_type: &str) -> &'static [&'static str] {
    BUILT_IN.iter().find(|(ty, _)| *ty == asset_type).map_or(&[], |(_, names)| names)
}

/// The type of the asset, if a node is a handle.
pub(super) fn asset_type(node: &Node) -> Option<&str> {
    node.name.strip_prefix("Handle<")?.strip_suffix('>')
}

/// The number of the handle that a text stands for. A file is added to `requests`.
pub(super) fn number_of(
    ty: &str,
    text: &str,
    requests: &mut Vec<AssetRequest>,
) -> Result<u64, Error> {
    if let Some(at) = [""].iter().chain(built_in(ty)).position(|name| *name == text) {
        return Ok(at as u64);
    }
    let request = (ty.to_owned(), normal(text)?);
    let id = id_of(&request.1);
    if requests.last() != Some(&request) {
        requests.push(request);
    }
    Ok(id)
}

impl State {
    fn text_of_handle(&self, ty: &str, id: u64) -> Option<String> {
        let named = [""].iter().chain(built_in(ty)).nth(id.try_into().ok()?);
        let loaded = || Some(&self.world.assets(self.types.find(ty)?).get(&id)?.path);
        let wanted = || self.wanted_assets.iter().map(|it| &it.1).find(|path| id_of(path) == id);
        named.map(|name| name.to_string()).or_else(|| loaded().or_else(wanted).cloned())
    }

    /// Puts text in the place of each handle in a value of a node, where the game knows the asset.
    pub fn show_handles(&self, schema: &Schema, at: u32, value: &mut Value) {
        let node = schema.node(at);
        if let (Some(ty), Some(&Value::Int(id))) = (asset_type(node), value.get("id")) {
            if let Some(text) = self.text_of_handle(ty, id as u64) {
                *value = Value::String(text);
            }
            return;
        }
        let show = |node, part: &mut Value| self.show_handles(schema, node, part);
        match (&node.kind, value) {
            (Kind::Struct(fields), Value::Struct(parts)) => {
                fields.iter().zip(parts).for_each(|(field, (_, part))| show(field.node, part));
            }
            (Kind::Enum(variants), Value::Variant(name, parts)) => {
                let fields =
                    variants.iter().filter(|it| it.name == *name).flat_map(|it| &it.fields);
                fields.zip(parts).for_each(|(field, (_, part))| show(field.node, part));
            }
            (&Kind::Box(inner), value) => show(inner, value),
            (&Kind::Option(inner), Value::Option(Some(part))) => show(inner, part),
            (&(Kind::Array(item, _) | Kind::List(item) | Kind::Set(item)), Value::List(items)) => {
                items.iter_mut().for_each(|part| show(item, part));
            }
            (&Kind::Map(key, item), Value::Map(entries)) => {
                for (its_key, part) in entries {
                    show(key, its_key);
                    show(item, part);
                }
            }
            _ => {}
        }
    }
}
