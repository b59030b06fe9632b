//! Values as Rust source, to paste into `build`.

use rekindle::Value;
use rekindle::schema::{Field, Kind, Schema};

use super::values::is_same;

/// The fields of a component in which `new` differs, or the whole of it where it has no named ones.
pub fn changed_fields(schema: &Schema, old: Option<&Value>, new: &Value) -> String {
    let (Kind::Struct(fields), Some(Value::Struct(old)), Value::Struct(values)) =
        (&schema.root().kind, old, new)
    else {
        return expression(schema, 0, new);
    };
    if is_tuple(fields) {
        return expression(schema, 0, new);
    }
    let parts = fields
        .iter()
        .zip(values)
        .zip(old)
        .filter(|((_, new), old)| !is_same(Some(&old.1), Some(&new.1)));
    let texts = parts.map(|((field, (name, value)), _)| {
        format!("{name}: {}", expression(schema, field.node, value))
    });
    Vec::from_iter(texts).join(", ")
}

fn is_tuple(fields: &[Field]) -> bool {
    fields.first().is_some_and(|field| field.name == "0")
}

fn expression(schema: &Schema, at: u32, value: &Value) -> String {
    let (node, part) = (schema.node(at), |at, value| expression(schema, at, value));
    let list = |item, items: &[Value]| {
        Vec::from_iter(items.iter().map(|it| expression(schema, item, it))).join(", ")
    };
    match (&node.kind, value) {
        (&Kind::Box(inner), _) => format!("Box::new({})", part(inner, value)),
        (Kind::Struct(_), Value::String(text))
            if let Some(asset) = node.short_name().strip_prefix("Handle<") =>
        {
            match text.as_str() {
                "" => "Handle::NONE".into(),
                file if file.contains(['.', '/']) => format!("app.assets.load({file:?})"),
                built_in => format!("{}::{}", asset.trim_end_matches('>'), built_in.to_uppercase()),
            }
        }
        (Kind::Struct(fields), Value::Struct(values)) if node.name.starts_with("glam::") => {
            let parts =
                fields.iter().zip(values).map(|(field, (_, value))| part(field.node, value));
            let name = node.short_name();
            let maker = if name.contains("Quat") {
                "from_xyzw"
            } else if name.contains("Mat") {
                "from_cols"
            } else {
                "new"
            };
            format!("{name}::{maker}({})", Vec::from_iter(parts).join(", "))
        }
        (Kind::Struct(fields), Value::Struct(ends))
            if let Some((name @ ("Range" | "RangeInclusive"), _)) = node.name.split_once('<')
                && let ([end, _], [(_, low), (_, high)]) = (&fields[..], &ends[..]) =>
        {
            let dots = if name == "Range" { ".." } else { "..=" };
            format!("{}{dots}{}", part(end.node, low), part(end.node, high))
        }
        (Kind::Struct(fields), Value::Struct(values)) => {
            literal(schema, &node.short_name(), fields, values)
        }
        (Kind::Enum(variants), Value::Variant(name, values)) => {
            let fields =
                variants.iter().find(|it| it.name == *name).map_or(&[][..], |it| &it.fields);
            literal(schema, &format!("{}::{name}", node.short_name()), fields, values)
        }
        (&Kind::Option(inner), Value::Option(Some(value))) => {
            format!("Some({})", part(inner, value))
        }
        (_, Value::Option(None)) => "None".into(),
        (&Kind::Array(item, _), Value::List(items)) => format!("[{}]", list(item, items)),
        (&(Kind::List(item) | Kind::Set(item)), Value::List(items)) => {
            format!("[{}].into()", list(item, items))
        }
        (&Kind::Map(key, item), Value::Map(entries)) => {
            let pairs = entries
                .iter()
                .map(|entry| format!("({}, {})", part(key, &entry.0), part(item, &entry.1)));
            format!("[{}].into()", Vec::from_iter(pairs).join(", "))
        }
        (_, Value::String(text)) => format!("{text:?}.into()"),
        _ => value.to_string(),
    }
}

fn literal(schema: &Schema, name: &str, fields: &[Field], values: &[(String, Value)]) -> String {
    let part = |(field, (name, value)): (&Field, &(String, Value))| match is_tuple(fields) {
        true => expression(schema, field.node, value),
        false => format!("{name}: {}", expression(schema, field.node, value)),
    };
    let parts = Vec::from_iter(fields.iter().zip(values).map(part)).join(", ");
    match fields {
        [] => name.into(),
        _ if name.starts_with('(') => format!("({parts})"),
        _ if is_tuple(fields) => format!("{name}({parts})"),
        _ => format!("{name} {{ {parts} }}"),
    }
}
