//! The scene files of a program.

use std::fmt::Write;
use std::path::Path;

use super::program::{Form, Program};
use super::shapes::show;
use crate::support::*;

/// By module.
pub const SCENE_FILES: [&str; 2] = ["land.scene.toml", "sea.scene.toml"];

/// Writes both. A batch's values are in a prefab of the file, and those of a named entity are its own.
pub fn write_scene_files(program: &Program, assets: &Path) {
    let mut texts = [String::new(), String::new()];
    for spawn in program.spawns.iter().filter(|spawn| spawn.form == Form::Scene) {
        let component = |(&ty, value)| {
            let value = show(&program.types[ty], value).unwrap();
            format!("{:?} = {}\n", program.type_name(ty), toml(&value))
        };
        let components = String::from_iter(spawn.values.iter().map(component));
        let (text, prefab) = (&mut texts[spawn.module], spawn.prefab());
        if spawn.name.is_empty() {
            let entities = format!("[[entity]]\nprefab = {prefab:?}\n").repeat(spawn.things.len());
            write!(text, "[prefab.{prefab}]\n{components}{entities}").unwrap();
        } else {
            write!(text, "[[entity]]\nname = {:?}\n{components}", spawn.name).unwrap();
        }
    }
    for (file, text) in SCENE_FILES.into_iter().zip(texts) {
        std::fs::write(assets.join(file), text).unwrap();
    }
}

fn toml(value: &Value) -> String {
    let table = |fields: &[(String, Value)]| {
        let pairs = fields.iter().map(|(name, value)| format!("{name} = {}", toml(value)));
        format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
    };
    match value {
        Value::Option(None) => "{ none = true }".into(),
        Value::Option(Some(inner)) => toml(inner),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(toml)).join(", ")),
        Value::Map(entries) => {
            let pairs = entries.iter().map(|(key, it)| Value::List(vec![key.clone(), it.clone()]));
            toml(&Value::List(pairs.collect()))
        }
        Value::Struct(fields) => table(fields),
        Value::Variant(name, fields) => format!("{{ {name} = {} }}", table(fields)),
        plain => plain.to_string(),
    }
}
