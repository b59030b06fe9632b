//! How two versions of a type differ, in words.

use std::collections::BTreeMap;

use rekindle_api::schema::{Field, Kind, Schema};

/// A type's fields and variants at every depth, as in `Spin.speed`, each with its type.
pub type Parts = BTreeMap<String, String>;

/// The parts of a type.
pub fn parts_of(schema: &Schema) -> Parts {
    let mut parts = Parts::new();
    let typed = |holder: &str, field: &Field| {
        (format!("{holder}.{}", field.name), schema.node(field.node).short_name())
    };
    for node in &schema.nodes {
        let owner = node.short_name();
        match &node.kind {
            Kind::Struct(fields) => parts.extend(fields.iter().map(|field| typed(&owner, field))),
            Kind::Enum(variants) => {
                for variant in variants {
                    let holder = format!("{owner}::{}", variant.name);
                    parts.extend(variant.fields.iter().map(|field| typed(&holder, field)));
                    parts.insert(holder, "variant".into());
                }
            }
            _ => {}
        }
    }
    parts
}

/// What the old parts have lost, and what has joined them.
pub fn differences(old: &Parts, new: &Parts) -> [Vec<String>; 2] {
    let lost = old.iter().filter_map(|(part, was)| match new.get(part) {
        None => Some(format!("`{part}` is gone")),
        Some(now) => (now != was).then(|| format!("`{part}` was `{was}` and is `{now}`")),
    });
    let added = new.keys().filter(|part| !old.contains_key(*part));
    [lost.collect(), added.map(|part| format!("`{part}` is new")).collect()]
}

/// All that differs between two versions that are known to differ.
pub fn changes_between(old: &Schema, new: &Schema) -> String {
    match differences(&parts_of(old), &parts_of(new)).concat() {
        all if all.is_empty() => "its parts are in another order".into(),
        all => all.join(", "),
    }
}
