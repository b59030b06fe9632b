//! A script as an asset: text that is known to compile, and its place in the schedule.

use rekindle_api::prelude::*;
use rhai::{Dynamic, ImmutableString};

use crate::language;

#[derive(Reflect)]
pub struct Script {
    pub source: String,
    pub place: Place,
    /// The paths that it says it has had.
    pub was: Vec<String>,
}

#[derive(Reflect, Clone, PartialEq)]
pub struct Place {
    pub phase: Schedule,
    pub priority: i32,
    pub after: Vec<String>,
    pub before: Vec<String>,
}

impl Script {
    /// It compiles the text only to check it, so that the host keeps the last version that did.
    pub fn load(file: &[u8]) -> Result<Self, String> {
        let text = std::str::from_utf8(file).map_err(|error| {
            let line = file[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("line {line} is not UTF-8; save the file in that encoding")
        })?;
        let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let program = language::parser().compile(&source).map_err(|error| {
            format!("line {}: {}", error.position().line().unwrap_or(1), error.err_type())
        })?;

        let mut place =
            Place { phase: Schedule::Update, priority: 0, after: Vec::new(), before: Vec::new() };
        let mut was = Vec::new();
        for (name, _, value) in program.iter_literal_variables(true, false) {
            match name {
                "PHASE" => place.phase = phase(&value)?,
                "PRIORITY" => place.priority = priority(&value)?,
                "AFTER" => place.after = names(name, "a system's name", value)?,
                "BEFORE" => place.before = names(name, "a system's name", value)?,
                "WAS" => was = names(name, "a script's path", value)?,
                _ => {}
            }
        }
        Ok(Self { source, place, was })
    }
}

fn phase(value: &Dynamic) -> Result<Schedule, String> {
    let phase = Value::String(value.to_string()).to();
    phase.map_err(|error| format!("`PHASE` is wrong: {error}"))
}

fn priority(value: &Dynamic) -> Result<i32, String> {
    let number = value.as_int().ok().and_then(|number| number.try_into().ok());
    number.ok_or_else(|| format!("`PRIORITY` is {value:?}; make it a whole number of 32 bits"))
}

fn names(constant: &str, what: &str, value: Dynamic) -> Result<Vec<String>, String> {
    let all = value.clone().into_array().unwrap_or_else(|_| vec![value]);
    let name = |one: Dynamic| {
        let name = one.try_cast::<ImmutableString>().map(Into::into);
        name.ok_or_else(|| format!("make `{constant}` {what} in quotes, or a list of them"))
    };
    all.into_iter().map(name).collect()
}
