//! Writes an entity's name or its parent into a scene file.

use anyhow::{Context, Result, anyhow, ensure};
use rekindle::prelude::*;
use rekindle::schema::Schema;
use rekindle::{Origin, Step, Value};
use toml_edit::{Item, TableLike};

use super::changes::Change;
use super::component::is_called;
use super::spelling;
use super::toml_file::TomlFile;

pub type Write = Box<dyn FnOnce(&mut TomlFile) -> Result<()>>;
/// From a change to an entity that a file declares, with the steps to its table.
pub type PlanStructure = fn(&mut App, &Change, &str, Vec<Step>) -> Result<Write>;

fn set_text(table: &mut dyn TableLike, key: &str, text: &str) -> Result<()> {
    match table.get_mut(key) {
        _ if text.is_empty() => drop(table.remove(key)),
        Some(item) => spelling::replace(item, &Value::String(text.into()))?,
        None => spelling::insert(table, key, text.into()),
    }
    Ok(())
}

pub fn rename(app: &mut App, change: &Change, _: &str, steps: Vec<Step>) -> Result<Write> {
    let name = change.after.as_ref().map_or(Ok(String::new()), Value::to)?;
    let referring = Vec::from_iter(app.types.list().into_iter().map(|info| info.schema));
    Ok(Box::new(move |file| {
        let table = file.table(&steps)?;
        let former = table.get("name").and_then(Item::as_str).map(str::to_owned);
        set_text(table, "name", &name)?;
        // Names count within one prefab, or among the scene's entities.
        let scope = if steps[0] == Step::Key("prefab".into()) { &steps[..2] } else { &[] };
        former.map_or(Ok(()), |former| {
            rename_references(file.table(scope)?, &referring, [&former, &name])
        })
    }))
}

/// Has the `parent`s and the components in and below a table name an entity by its new name.
fn rename_references(table: &mut dyn TableLike, types: &[Schema], names: [&str; 2]) -> Result<()> {
    for (key, item) in table.iter_mut() {
        match key.get() {
            "parent" if item.as_str() == Some(names[0]) => {
                spelling::replace(item, &Value::String(names[1].into()))?
            }
            "entity" | "children" => {
                for at in 0..spelling::length(item).unwrap_or(0) {
                    item[at]
                        .as_table_like_mut()
                        .map(|it| rename_references(it, types, names))
                        .transpose()?;
                }
            }
            ty if let Some(schema) = types.iter().find(|schema| is_called(schema, ty)) => {
                spelling::rename_entity(item, (schema, 0), names)?;
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn reparent(app: &mut App, change: &Change, file: &str, steps: Vec<Step>) -> Result<Write> {
    let elsewhere = || anyhow!("its new parent is no entity of {file}; move its lines by hand");
    let Some(Value::Entity(parent)) = change.after else { return Err(elsewhere()) };
    let of = app.host().provenance(parent);
    let name = match app.host().origins(&[(of, None)]).pop() {
        Some(Origin::Table(other, its)) if other == file && its.is_empty() => String::new(),
        Some(Origin::Table(other, its)) if other == file && its[0] == steps[0] => {
            let name = app.scene.name(parent).filter(|name| !name.is_empty());
            name.context("its new parent has no name; give it one")?.into()
        }
        _ => return Err(elsewhere()),
    };
    ensure!(
        steps.len() == 2,
        "it is among the `children` of another in {file}; move its lines by hand"
    );
    Ok(Box::new(move |file| set_text(file.table(&steps)?, "parent", &name)))
}
