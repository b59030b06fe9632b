//! Between reflected values and JSON.
//!
//! What JSON cannot hold exactly is written as text, which the host converts back by the type of
//! the place that it is put in.

mod stream;

use rekindle::Value;
use serde_json::{Map, Number, Value as Json, json};

pub use stream::Streamed;

/// The only key of an object that stands for a `#[reflect(serde)]` field.
pub(crate) const SERDE_KEY: &str = "$messagepack";

pub fn from_value(value: &Value) -> Json {
    match value {
        Value::Bool(value) => json!(value),
        Value::Int(number) => {
            Number::from_i128(*number).map_or_else(|| json!(number.to_string()), Json::Number)
        }
        Value::F32(number) => from_f32(*number),
        Value::F64(number) => from_f64(*number),
        Value::Char(letter) => json!(letter),
        Value::String(text) => json!(text),
        Value::Option(inner) => inner.as_deref().map_or(Json::Null, from_value),
        Value::List(items) => items.iter().map(from_value).collect(),
        Value::Map(entries) => from_entries(entries),
        Value::Struct(fields) => from_fields(fields),
        Value::Variant(name, fields) if fields.is_empty() => json!(name),
        Value::Variant(name, fields) => json!({ name: from_fields(fields) }),
        Value::Serde(bytes) => json!({ SERDE_KEY: hex::encode(bytes) }),
        other => json!(other.to_string()),
    }
}

/// Prefers the shortest digits, so that `0.1` does not become `0.10000000149011612`.
fn from_f32(number: f32) -> Json {
    let short = number.to_string().parse().ok().filter(|&short: &f64| short as f32 == number);
    from_f64(short.unwrap_or(number.into()))
}

fn from_f64(number: f64) -> Json {
    Number::from_f64(number).map_or_else(|| json!(number.to_string()), Json::Number)
}

fn from_fields(fields: &[(String, Value)]) -> Json {
    match fields {
        [(name, only)] if name == "0" => from_value(only),
        [(name, _), ..] if name == "0" => fields.iter().map(|(_, item)| from_value(item)).collect(),
        _ => fields.iter().map(|(name, value)| (name, from_value(value))).collect(),
    }
}

fn from_key(key: &Value) -> Option<String> {
    match from_value(key) {
        Json::String(text) if text != SERDE_KEY => Some(text),
        key @ (Json::Number(_) | Json::Bool(_)) => Some(key.to_string()),
        _ => None,
    }
}

/// An object where every key can be text, and else a list of pairs.
fn from_entries(entries: &[(Value, Value)]) -> Json {
    let entry = |(key, value): &(Value, Value)| Some((from_key(key)?, from_value(value)));
    entries.iter().map(entry).collect::<Option<Map<_, _>>>().map_or_else(
        || entries.iter().map(|(key, value)| json!([from_value(key), from_value(value)])).collect(),
        Json::Object,
    )
}

pub fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => Value::Option(None),
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => Value::Int(whole),
            None => Value::F64(number.as_f64().unwrap_or(f64::NAN)),
        },
        Json::String(text) => Value::String(text.clone()),
        Json::Array(items) => Value::List(items.iter().map(to_value).collect()),
        Json::Object(fields) => match serde_bytes(fields) {
            Some(bytes) => Value::Serde(bytes),
            None => Value::Struct(
                fields.iter().map(|(name, value)| (name.clone(), to_value(value))).collect(),
            ),
        },
    }
}

fn serde_bytes(fields: &Map<String, Json>) -> Option<Vec<u8>> {
    hex::decode(fields.get(SERDE_KEY).filter(|_| fields.len() == 1)?.as_str()?).ok()
}

/// Reads a value from the command line, where plain text needs no quotes.
pub fn from_argument(text: &str) -> Result<Json, String> {
    match serde_json::from_str(text) {
        // As a float, it would lose digits.
        Ok(Json::Number(number)) if number.is_f64() && !text.contains(['.', 'e', 'E']) => {
            Ok(json!(text.trim()))
        }
        Ok(json) => Ok(json),
        Err(error) if text.trim_start().starts_with(['{', '[', '"']) => {
            Err(format!("this is not JSON: {error}"))
        }
        Err(_) => Ok(json!(text)),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fmt::Debug;

    use rekindle::prelude::*;

    use super::*;

    #[derive(Reflect, Debug, PartialEq)]
    enum Shape {
        Dot,
        Circle(f32),
        Line(u8, u8),
        Box { side: i8 },
    }

    /// Compares printed forms, in which NaN equals itself and the zeros differ.
    #[track_caller]
    fn assert_both_ways<T: Reflect + Debug>(value: T, text: &str) {
        assert_eq!(from_value(&Value::of(&value)).to_string(), text);
        let back: T = to_value(&from_argument(text).unwrap()).to().unwrap();
        assert_eq!(format!("{back:?}"), format!("{value:?}"));
    }

    #[test]
    fn numbers_are_exact() {
        assert_both_ways(u64::MAX, "18446744073709551615");
        assert_both_ways(i64::MIN, "-9223372036854775808");
        assert_both_ways(u128::MAX, "\"340282366920938463463374607431768211455\"");
        assert_both_ways(i128::MIN, "\"-170141183460469231731687303715884105728\"");
        assert_both_ways(0.1f32, "0.1");
        assert_both_ways(-0.0f64, "-0.0");
        assert_both_ways([f32::NAN, f32::INFINITY, f32::NEG_INFINITY], r#"["NaN","inf","-inf"]"#);
    }

    #[test]
    fn a_float_whose_short_digits_round_twice_is_exact() {
        let number = 7.038531e-26f32;
        assert_eq!(to_value(&from_f32(number)).to(), Ok(number));
    }

    #[test]
    fn compound_values_have_their_usual_form() {
        assert_both_ways(
            vec![Shape::Dot, Shape::Circle(1.5), Shape::Line(1, 2), Shape::Box { side: -3 }],
            r#"["Dot",{"Circle":1.5},{"Line":[1,2]},{"Box":{"side":-3}}]"#,
        );
        assert_both_ways(
            (Some('é'), None::<u8>, "\"\n\0".to_owned()),
            r#"["é",null,"\"\n\u0000"]"#,
        );
        assert_both_ways(BTreeMap::from([(7u8, true)]), r#"{"7":true}"#);
        assert_both_ways(BTreeMap::from([((1u8, 2u8), true)]), "[[[1,2],true]]");
        let lookalike = BTreeMap::from([(SERDE_KEY.to_owned(), "00".to_owned())]);
        assert_both_ways(lookalike, r#"[["$messagepack","00"]]"#);
    }

    #[test]
    fn serde_fields_come_back() {
        let value = Value::Serde(vec![0x92, 1, 2]);
        assert_eq!(to_value(&from_value(&value)), value);
    }

    #[test]
    fn arguments_are_json_or_plain_text() {
        assert_eq!(from_argument("Run"), Ok(json!("Run")));
        assert_eq!(from_argument("18446744073709551617"), Ok(json!("18446744073709551617")));
        assert!(from_argument("{\"a\":").unwrap_err().contains("not JSON"));
    }
}
