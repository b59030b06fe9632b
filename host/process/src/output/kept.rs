//! What `keep` has done, in words. The terminal and the inspector both show it.

use std::path::Path;

use serde_json::Value as Json;

use super::short;

pub fn kept(result: &Json) -> String {
    let items = |key| result[key].as_array().into_iter().flatten();
    let text = |item: &Json, key| item[key].as_str().unwrap_or("-").to_owned();
    let mut lines = String::new();
    for item in items("kept") {
        let (subject, file) = (text(item, "subject"), short(Path::new(&text(item, "file"))));
        lines += &format!("kept {subject} in {file}\n");
    }
    for item in items("paste") {
        let [subject, place, code] = ["subject", "place", "text"].map(|key| text(item, key));
        lines += &format!("paste for {subject} at {place}:\n    {code}\n");
    }
    for item in items("left") {
        lines += &format!("left {}: {}\n", text(item, "subject"), text(item, "reason"));
    }
    if lines.is_empty() { "nothing has been changed\n".into() } else { lines }
}
