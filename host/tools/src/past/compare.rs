//! Where two snapshots differ.

use std::collections::HashMap;

use anyhow::Result;
use rekindle::Snapshot;
use serde_json::Value as Json;

use crate::Difference;
use crate::json;

/// The most characters of a value that are shown.
const BRIEF: usize = 80;

/// The first value that differs, of one of these types if any does.
pub fn first_difference(
    recorded: Vec<u8>,
    replayed: Vec<u8>,
    types: &[String],
) -> Result<Option<Difference>> {
    let read = |bytes| anyhow::Ok(json::from_value(&Snapshot::from_bytes(bytes)?.to_value()?));
    let sides = [&read(recorded)?, &read(replayed)?];
    let of_type = |name: &String| among(sides, Some(name));
    Ok(types.iter().find_map(of_type).or_else(|| among(sides, None)))
}

fn among(sides: [&Json; 2], ty: Option<&str>) -> Option<Difference> {
    let by_type = |sides: [Option<&Json>; 2], prefix: &str| {
        let names = sides.iter().flat_map(|side| side.and_then(Json::as_object)).flatten();
        let mut names = names.map(|(name, _)| name).filter(|name| ty.is_none_or(|ty| ty == *name));
        names.find_map(|name| {
            within(sides.map(|side| side?.get(name)), &|| format!("{prefix}{name}"))
        })
    };
    let of_entity = |sides: [Option<&Json>; 2]| {
        let either = sides[0].or(sides[1])?;
        let (id, label) = (either["id"].as_str()?, either["name"].as_str());
        let (label, part) = (label.unwrap_or(id), |key| sides.map(|side| side?.get(key)));
        let place = |key| within(part(key), &|| format!("{label} ({key})"));
        let found = by_type(part("components"), &format!("{label}/")).or_else(|| {
            ["id", "name", "parent"].into_iter().filter(|_| ty.is_none()).find_map(place)
        });
        Some(Difference { entity: Some(id.into()), ..found? })
    };

    let lists = sides.map(|side| side["entities"].as_array().map_or(&[][..], Vec::as_slice));
    let by_id = lists.map(|list| list.iter().map(|it| (&it["id"], it)).collect::<HashMap<_, _>>());
    let pair = |entity: &Json| by_id.each_ref().map(|side| side.get(&entity["id"]).copied());
    let mut pairs = lists.into_iter().flatten().map(pair).filter(|[a, b]| a != b);
    (pairs.find_map(of_entity))
        .or_else(|| by_type(sides.map(|side| side.get("resources")), ""))
        .or_else(|| by_type(sides.map(|side| side.get("events")), "the events of "))
}

/// Goes down to the first leaf that differs.
fn within(sides: [Option<&Json>; 2], address: &dyn Fn() -> String) -> Option<Difference> {
    let inner = match sides {
        [recorded, replayed] if recorded == replayed => return None,
        [Some(Json::Object(a)), Some(Json::Object(b))] => a
            .keys()
            .chain(b.keys())
            .find_map(|key| within([a.get(key), b.get(key)], &|| format!("{}.{key}", address()))),
        [Some(Json::Array(a)), Some(Json::Array(b))] => (0..a.len().max(b.len()))
            .find_map(|at| within([a.get(at), b.get(at)], &|| format!("{}.{at}", address()))),
        _ => None,
    };
    inner.or_else(|| {
        let [recorded, replayed] = sides.map(|side| side.map_or("absent".into(), brief));
        Some(Difference { entity: None, address: address(), recorded, replayed })
    })
}

fn brief(value: &Json) -> String {
    let text = value.to_string();
    match text.char_indices().nth(BRIEF) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
